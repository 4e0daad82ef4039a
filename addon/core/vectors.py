"""Points, directions and headings. A heading is in degrees, and at 0 it faces -Y."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Vec2 = tuple[float, float]
Vec3 = tuple[float, float, float]
Place = Callable[[float], Vec3]
"""Gives a point on any frame."""
Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

STILL: Vec2 = (0.0, 0.0)
ORIGIN: Vec3 = (0.0, 0.0, 0.0)
UP: Vec3 = (0.0, 0.0, 1.0)
DOWN: Vec3 = (0.0, 0.0, -1.0)
BEHIND = 160.0
"""In degrees. A target that is further round is turned to by the left. A pursuer is as a rule
right behind, where the least change to its path would otherwise swap sides."""
SIDES: tuple[Vec3, ...] = ((1.0, 0.0, 0.0), (-1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, -1.0, 0.0))
_COARSE = 1.5 * 2.0**23


def portable(value: float) -> float:
    """A sine or an angle, rounded to 2⁻²⁹. Its last bits differ from one C library to another."""
    return value + _COARSE - _COARSE


def facing(heading: float) -> Vec2:
    return math.sin(math.radians(heading)), -math.cos(math.radians(heading))


def heading_of(x: float, y: float) -> float:
    return math.degrees(math.atan2(x, -y)) + _COARSE - _COARSE  # `portable`, on every tick.


def turn_between(heading: float, other: float) -> float:
    """The short way round, in degrees."""
    return (other - heading + 180) % 360 - 180


def eased(share: float) -> float:
    """From 0 to 1 with a gentle start and end."""
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)


def blend(a: Vec3, b: Vec3, share: float) -> Vec3:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share, a[2] + (b[2] - a[2]) * share


def along(point: Vec3, way: Vec2, distance: float, rise: float = 0.0) -> Vec3:
    return point[0] + way[0] * distance, point[1] + way[1] * distance, point[2] + rise


def dot(one: Sequence[float], other: Sequence[float]) -> float:
    """In plan."""
    return one[0] * other[0] + one[1] * other[1]


def unit(vector: Sequence[float]) -> Vec2:
    """In plan. Zero stays zero."""
    length = math.hypot(vector[0], vector[1]) or 1.0
    return vector[0] / length, vector[1] / length


def between(start: Vec3, end: Vec3) -> Vec3:
    return end[0] - start[0], end[1] - start[1], end[2] - start[2]


def fixed(point: Vec3) -> Place:
    """A place that is the same on every frame."""
    return lambda _frame: point
