"""Shapes whose distances are worked out with none of the product's code, and their objects."""

import math
from typing import NamedTuple

import numpy as np

from .. import levels
from ..scenes import add_mesh, add_object

AXIS_SAMPLES = 17
"""Along a capsule's axis. A gap is then too large by at most 4 cm."""


class Box(NamedTuple):
    centre: tuple
    half_size: tuple
    yaw: float = 0.0

    def local(self, points):
        return (np.asarray(points, float) - self.centre) @ levels.turn_z(self.yaw)

    def distance(self, points):
        """Negative inside."""
        beyond = np.abs(self.local(points)) - self.half_size
        return np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(axis=-1), 0)

    def triangles(self):
        x, y, z = self.half_size
        return levels.box(-x, x, -y, y, -z, z) @ levels.turn_z(self.yaw).T + self.centre

    def add_to_scene(self, name):
        placement = {"location": self.centre, "rotation_euler": (0, 0, math.radians(self.yaw))}
        return add_object(name, empty_display_type="CUBE", scale=self.half_size, **placement)


class Sphere(NamedTuple):
    centre: tuple
    radius: float

    def distance(self, points):
        return np.linalg.norm(np.asarray(points, float) - self.centre, axis=-1) - self.radius

    def add_to_scene(self, name):
        size = {"empty_display_type": "SPHERE", "empty_display_size": self.radius}
        return add_object(name, location=self.centre, **size)


class Boxes(NamedTuple):
    """Boxes that do not touch, as one wire mesh."""

    boxes: list

    def distance(self, points):
        return np.min([box.distance(points) for box in self.boxes], axis=0)

    def add_to_scene(self, name):
        triangles = levels.join(*(box.triangles() for box in self.boxes))
        return add_mesh(name, triangles, display_type="WIRE")


def capsule_gaps(shape, states, radius):
    """How far the capsule is from a shape in each state. Negative where they overlap."""
    feet = np.array([state.position for state in states])
    heights = np.array([state.height for state in states])
    points = np.repeat(feet[None], AXIS_SAMPLES, axis=0)
    points[..., 2] += np.linspace(radius, heights - radius, AXIS_SAMPLES)
    return shape.distance(points).min(axis=0) - radius
