"""Wire shapes, as arrays in which each pair of points is a segment."""

import functools
import itertools
import math

import numpy as np

from ..core.vectors import Floats, Vec3

CIRCLE_SEGMENTS = 32
DASHES = 9


def segments(points: Floats) -> Floats:
    return np.repeat(points, 2, axis=0)[1:-1]


@functools.cache
def _circle() -> Floats:
    angles = np.linspace(0, math.tau, CIRCLE_SEGMENTS + 1)
    return np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])


def ring(centre: Vec3, radius: float) -> Floats:
    return segments(_circle() * radius + centre)


@functools.lru_cache(maxsize=8)
def capsule(radius: float, height: float) -> Floats:
    """Standing on the origin."""
    half = CIRCLE_SEGMENTS // 2
    circle = _circle()[:, :2] * radius
    outline = np.concatenate(
        [circle[: half + 1] + np.array([0, height - radius]), circle[half:] + np.array([0, radius])]
    )
    across, up = np.concatenate([outline, outline[:1]]).T
    zero = np.zeros_like(up)
    profiles = [
        segments(np.column_stack(axes)) for axes in ((across, zero, up), (zero, across, up))
    ]
    return np.concatenate(
        [*profiles, ring((0, 0, radius), radius), ring((0, 0, height - radius), radius)]
    )


def arrow(start: Vec3, direction: Vec3, length: float, head: float) -> Floats:
    """With four barbs, so that it is an arrow from every side."""
    (x, y, z), (dx, dy, dz) = start, direction
    level = math.hypot(dx, dy)
    side_x, side_y = (-dy / level, dx / level) if level > 0.1 else (1.0, 0.0)
    sides = ((side_x, side_y, 0.0), (-dz * side_y, dz * side_x, dx * side_y - dy * side_x))
    tip, neck = (x + dx * length, y + dy * length, z + dz * length), length - head
    points = [start, tip]
    for (sx, sy, sz), reach in itertools.product(sides, (0.4 * head, -0.4 * head)):
        points += (
            tip,
            (x + dx * neck + sx * reach, y + dy * neck + sy * reach, z + dz * neck + sz * reach),
        )
    return np.array(points)


def box(bounds: Floats) -> Floats:
    """Of the low corner and the high one, side by side."""
    corners = np.array(list(itertools.product(*zip(bounds[:3], bounds[3:], strict=True))))
    return corners[[end for a in range(8) for bit in (1, 2, 4) if a & bit for end in (a, a ^ bit)]]


def dashed(start: Vec3, end: Vec3) -> Floats:
    shares = np.linspace(0, 1, 2 * DASHES)[:, None]
    return np.add(start, np.subtract(end, start) * shares)


def cross(centre: Vec3, size: float) -> Floats:
    corners = [(x * end, y * end, end) for x in (1, -1) for y in (1, -1) for end in (1, -1)]
    return np.add(centre, np.multiply(corners, size))


def diamonds(centres: Floats, size: float) -> Floats:
    corners = np.concatenate([np.eye(3), -np.eye(3)]) * size
    edges = [corners[end] for a in range(6) for b in range(a) if a - b != 3 for end in (a, b)]
    points: Floats = (centres[:, None, :] + np.array(edges)).reshape(-1, 3)
    return points
