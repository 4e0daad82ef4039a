"""Places where a move holds a hand or a foot still, such as a wall or a lip."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from mathutils import Matrix, Quaternion, Vector

from ..collision.results import Level
from ..core.vectors import eased
from ..simulation import registry
from ..simulation.ability import Part
from .hands import palm_down, palm_thickness
from .humanoid_map import Limb
from .motion_samples import MotionSample
from .procedural_poses import ProceduralPoses
from .skeleton import UPWARD, PoseBuffer, Skeleton

HELD_STRETCH, THINNEST_PALM = 0.97, 0.02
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


def hand_on(skeleton: Skeleton, arm: Limb, place: Vector, turn: Quaternion, weight: float) -> Goal:
    """Flat on a surface. With no turn, that is a floor and the fingers point ahead."""
    wrist = place + turn @ UPWARD * max(palm_thickness(skeleton, arm), THINNEST_PALM)
    return Goal(wrist, palm_down(skeleton, arm, turn), None, weight)


def turn_about(buffer: PoseBuffer, bone: int, pivot: Vector, turn: Quaternion) -> None:
    there, back = Matrix.Translation(pivot), Matrix.Translation(-pivot)
    buffer.carry(bone, there @ turn.to_matrix().to_4x4() @ back)


class Fade:
    """A weight that takes some seconds to come and to go."""

    def __init__(self, seconds_in: float, seconds_out: float) -> None:
        self._in, self._out, self._share = seconds_in, seconds_out, 0.0

    def __call__(self, is_on: bool, dt: float) -> float:
        change = (dt / self._in if is_on else -dt / self._out) if dt else float(is_on)
        self._share = min(max(self._share + change, 0.0), 1.0)
        return eased(self._share)


def pull_towards(buffer: PoseBuffer, hips: int, limb: Limb, goal: Goal) -> Vector:
    """The capsule's path is fixed, so the hips stay behind it to keep a hold that is below them."""
    way = goal.place - buffer.at(limb.upper)
    beyond = min(way.length - HELD_STRETCH * buffer.skeleton.length(limb), MOST_PULL)
    pull = way.normalized() * beyond * goal.weight if beyond > 0 and way.z < 0 else Vector()
    buffer.shift(hips, pull)
    return pull
