"""The clips that a state can name, as abilities declare them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from ..simulation import registry
from ..simulation.ability import Part
from .motion_samples import MotionSample
from .procedural_poses import ProceduralPoses, Shape


class Playing(NamedTuple):
    """One moment of a clip."""

    sample: MotionSample
    time: float
    """Since it began."""
    lead: int
    """1 if the left foot was ahead then, and -1 if the right was."""


def airborne_pose(poses: ProceduralPoses, playing: Playing, stride: float | None = None) -> Shape:
    state, settings = playing.sample.state, playing.sample.trace.settings
    rise = min(max(state.velocity[2] / max(settings.jump_speed, 1.0), -1.0), 1.0)
    stride = min(1.0, math.hypot(*state.velocity[:2]) / 3) if stride is None else stride
    return poses.airborne(rise, playing.lead, stride, playing.time)


@dataclass(frozen=True)
class ClipType(Part):
    description: str
    _: KW_ONLY
    spellings: Sequence[Sequence[str]] = ()
    """Names that a rig's action for it may have: groups with the best first. Each gives one."""
    stand_in: str = ""
    """The clip to play if a rig has no action for this one."""
    pose: Callable[[ProceduralPoses, Playing], Shape] = airborne_pose
    """For a humanoid that has neither."""
    prefers_pose: bool = False
    """A humanoid is posed, and plays no stand-in."""
    loops: bool = False
    lasts: str = ""
    """A setting, in seconds, that the action is stretched to."""
    is_take_off: bool = False
    """The action is entered where its legs have pushed off."""
    is_quick: bool = False
    """It is blended in as fast as a take-off or a landing."""


def clip_types() -> Mapping[str, ClipType]:
    return registry.declared(ClipType)
