"""Places that a route steers to or must reach, and how far the character is from them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..collision import affine
from ..collision.results import Floats, Vec3
from ..movement.checks import coordinates
from ..movement.state import State
from ..movement.vectors import blend

PROJECTIONS = 32
SETTLED = 1e-6


@dataclass(frozen=True)
class Point:
    position: Vec3

    @property
    def name(self) -> str:
        return coordinates(self.position, "g")

    def measure(self, state: State, radius: float, frame: float) -> tuple[float, Vec3]:
        """The distance from the feet, and the point to head for."""
        return math.dist(state.position, self.position), self.position


class PlacedBox(NamedTuple):
    low: Vec3
    high: Vec3
    matrix: Floats


@dataclass(frozen=True)
class Bounds:
    """An object's bounding box, which turns and moves with it. An empty's has no size."""

    object_name: str
    parts: frozenset[str]
    """The names of the object and of its children."""
    box_on: Callable[[float], PlacedBox]

    @property
    def name(self) -> str:
        return f'"{self.object_name}"'

    def measure(self, state: State, radius: float, frame: float) -> tuple[float, Vec3]:
        """The distance from the capsule, and the point to head for."""
        low, high, matrix = self.box_on(frame)
        reaches = (matrix[:3, :3] * np.subtract(high, low) / 2).T.tolist()
        x, y, z = state.position
        foot, head = z + radius, z + state.height - radius
        nearest = cx, cy, cz = affine.apply(affine.from_array(matrix), blend(low, high, 0.5))
        # Go back and forth between the box and the axis. An upright box needs one round.
        height = min(max(cz, foot), head)
        for _ in range(PROJECTIONS):
            px, py, pz = cx, cy, cz
            for ax, ay, az in reaches:
                if length := ax * ax + ay * ay + az * az:
                    along = ((x - cx) * ax + (y - cy) * ay + (height - cz) * az) / length
                    along = min(1.0, max(-1.0, along))
                    px, py, pz = px + ax * along, py + ay * along, pz + az * along
            nearest, before, height = (px, py, pz), height, min(max(pz, foot), head)
            if abs(height - before) < SETTLED:
                break
        return max(0.0, math.dist(nearest, (x, y, height)) - radius), nearest


Target = Point | Bounds
