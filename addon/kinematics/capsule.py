"""The capsule in the level, and what its contacts count as."""

import enum
import math
from dataclasses import dataclass

from ..collision.results import Contact, Level
from ..core.vectors import DOWN, UP, Vec2, Vec3, portable
from .limits import CapsuleLimits

WALL_NORMAL_Z = 0.5
"""Within 30 degrees of vertical, leaning either way."""
CLEARANCE = 2e-5
"""The gap that the capsule is pushed out to, so that float32 noise does not put it back inside."""
RESTING_GAP = 1e-5
OVERLAP = -3e-5
"""The least gap that is still clear. Being under zero lets an exact fit through."""
TOUCH = 1e-3
SLOPE_SLACK = 1e-6
"""Lets a ramp modelled at exactly the limit be walked, whichever way float32 rounded it."""
HEIGHT_SLACK = 1e-4
"""The same, for a step or a drop of exactly the limit."""
SHORTEST_TREAD = 0.5
"""In radii. A shelf any narrower, such as a skirting board, is part of the wall behind it."""
TREAD_INSET = 0.02


class Surface(enum.IntEnum):
    GROUND = 0
    WALL = 1
    CEILING = 2
    STEEP = 3


@dataclass(slots=True)
class Capsule:
    level: Level
    radius: float
    height: float
    ground_z: float
    """The least Z of a normal that is ground."""
    max_gradient: float
    step_height: float
    locked: Vec2 | None
    """The direction in which the capsule may not move."""
    wall: Vec2 | None = None

    @classmethod
    def of(cls, settings: CapsuleLimits, level: Level, height: float) -> "Capsule":
        slope = math.radians(settings.max_slope)
        ground_z, gradient = portable(math.cos(slope)) - SLOPE_SLACK, portable(math.tan(slope))
        locked = {"none": None, "x": (0.0, 1.0), "y": (1.0, 0.0)}[settings.lock_axis]
        return cls(level, settings.radius, height, ground_z, gradient, settings.step_height, locked)

    def resized(self, height: float) -> "Capsule":
        limits = self.ground_z, self.max_gradient, self.step_height, self.locked
        return Capsule(self.level, self.radius, height, *limits)

    def along(self, wall: Vec2) -> "Capsule":
        """Quicker for a move that is likely to slide along a wall with this normal."""
        limits = self.ground_z, self.max_gradient, self.step_height, self.locked
        return Capsule(self.level, self.radius, self.height, *limits, wall)

    def classify(self, normal_z: float) -> Surface:
        """Name a contact. Ground comes first, so nothing is both ground and wall."""
        if normal_z >= self.ground_z:
            return Surface.GROUND
        if normal_z <= -WALL_NORMAL_Z:
            return Surface.CEILING
        return Surface.WALL if normal_z < WALL_NORMAL_Z else Surface.STEEP

    def in_plane(self, x: float, y: float) -> Vec2:
        """A level vector, less its part along the locked direction."""
        if self.locked is None:
            return x, y
        return (0.0, y) if self.locked[0] else (x, 0.0)

    def obstacle(self, position: Vec3) -> str | None:
        """The name of an object that the capsule would overlap there, if there is one."""
        x, y, z = position
        for contact in self.level.contacts(x, y, z, self.radius, self.height, OVERLAP / 2):
            if contact.gap < OVERLAP:
                return contact.owner.name
        hit = self.level.ray((x, y, z + self.radius), UP, self.height - 2 * self.radius)
        return hit.owner.name if hit else None

    def is_step(self, contact: Contact, ground_level: float) -> bool:
        """Whether a contact belongs to an obstacle low enough to walk onto.

        The approach plays no part, so the limit holds at any speed and angle.
        """
        x, y, z = contact.point
        nx, ny, nz = contact.normal
        level_length = math.hypot(nx, ny)
        if nz <= -WALL_NORMAL_Z or not level_length:
            return False
        in_x, in_y = -nx / level_length, -ny / level_length
        top = ground_level + self.step_height + HEIGHT_SLACK
        if z > top:
            return False

        tread = SHORTEST_TREAD * self.radius
        for near in self.level.contacts(x, y, top, tread, 2 * tread, 0.0):
            # A tread that slopes up may pass the limit further on; its lip is what counts.
            if not (near.on_face and near.normal[2] >= self.ground_z):
                return False
        # The obstacle must level out: either there is a tread, or it stays under the steepest ramp.
        above_tread = (
            x + in_x * TREAD_INSET * self.radius,
            y + in_y * TREAD_INSET * self.radius,
            top,
        )
        hit = self.level.ray(above_tread, DOWN, top - z + TREAD_INSET * self.radius)
        if hit and hit.normal[2] >= self.ground_z:
            return self.level.ray((x, y, top), (in_x, in_y, 0.0), TREAD_INSET * self.radius) is None
        run = min((top - z) / max(self.max_gradient, 0.1), 2 * self.step_height)
        before = (x - in_x * TOUCH, y - in_y * TOUCH, top)
        return self.level.ray(before, (in_x, in_y, 0.0), run + 2 * TOUCH) is None

    def ground_before(self, contact: Contact, ground_level: float) -> float:
        """The height to measure an obstacle from: on a rising slope, that at its own foot."""
        x, y, z = contact.point
        nx, ny, _ = contact.normal
        hit = self.level.ray((x + nx * TOUCH, y + ny * TOUCH, z), DOWN, z - ground_level)
        return hit.point[2] if hit and hit.normal[2] >= self.ground_z else ground_level
