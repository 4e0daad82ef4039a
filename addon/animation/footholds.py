"""Places off the ground where a move holds a foot still, such as a wall or a lip."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from mathutils import Quaternion, Vector

from ..simulation import registry
from ..simulation.ability import Part
from .motion_samples import MotionSample
from .procedural_poses import ProceduralPoses


class Wall(NamedTuple):
    """In the character's space."""

    normal: Vector
    distance: float
    top: float

    def outside(self, point: Vector, margin: float) -> Vector:
        depth = margin - self.distance - point.dot(self.normal)
        # Fading out over the top lets a limb go round a lip, and not jump.
        depth *= min(1.0, max(0.0, 1 + (self.top - point.z) / margin))
        return point + self.normal * depth if depth > 0 else point


class Foothold(NamedTuple):
    """One moment of it, in the character's space."""

    foot: int
    """0 is the left."""
    toe: Vector
    turn: Quaternion
    toe_turn: Quaternion
    weight: float
    """Under 1 while the foot reaches for it or leaves it."""
    wall: Wall | None = None
    shift: Vector | None = None
    yaw: float = 0.0
    """With `shift`, how the hips lag behind the capsule. In degrees."""


@dataclass(frozen=True)
class FootholdType(Part):
    find: Callable[[ProceduralPoses, MotionSample], Foothold | None]


def foothold_at(poses: ProceduralPoses, sample: MotionSample) -> Foothold | None:
    found = (each.find(poses, sample) for each in registry.declared(FootholdType).values())
    return max(filter(None, found), key=lambda hold: hold.weight, default=None)
