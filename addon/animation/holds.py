"""Places where a move holds a hand or a foot still, such as a wall or a lip."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from mathutils import Quaternion, Vector

from ..collision.results import Level
from ..simulation import registry
from ..simulation.ability import Part
from .humanoid_map import Limb
from .motion_samples import MotionSample
from .procedural_poses import ProceduralPoses
from .skeleton import PoseBuffer, Skeleton

HELD_STRETCH = 0.97
MOST_PULL = 0.4
"""In metres: how far the hips may be moved to keep a hold."""


class Goal(NamedTuple):
    """Where a limb is to end, in the character's space."""

    place: Vector
    """Of the wrist or the ankle."""
    turn: Quaternion | None = None
    """With none, a hand follows its forearm."""
    tip_turn: Quaternion | None = None
    weight: float = 0.0
    """How firmly it is held: under 1 while it reaches or leaves."""
    bears: bool = False
    """It bears the body, which is moved as far as it takes to reach it."""


Holds = dict[int, Goal]
"""By limb: the left foot, the right foot, the left hand, the right hand."""
Holder = Callable[[PoseBuffer, MotionSample, float, Level | None], Holds]
"""Takes each pose in turn, with the seconds since the last. It may move the trunk too."""


@dataclass(frozen=True)
class HoldType(Part):
    make: Callable[[ProceduralPoses], Holder]


def holders_of(poses: ProceduralPoses) -> list[Holder]:
    return [each.make(poses) for each in registry.declared(HoldType).values()]


def foot_on(
    skeleton: Skeleton,
    leg: Limb,
    toe: Vector,
    turn: Quaternion,
    toe_turn: Quaternion,
    weight: float,
) -> Goal:
    return Goal(toe - turn @ skeleton.instep(leg), turn, toe_turn, weight)


def pull_towards(buffer: PoseBuffer, hips: int, limb: Limb, goal: Goal) -> Vector:
    """The capsule's path is fixed, so the hips stay behind it to keep a hold that is below them."""
    way = goal.place - buffer.at(limb.upper)
    beyond = min(way.length - HELD_STRETCH * buffer.skeleton.length(limb), MOST_PULL)
    pull = way.normalized() * beyond * goal.weight if beyond > 0 and way.z < 0 else Vector()
    buffer.shift(hips, pull)
    return pull
