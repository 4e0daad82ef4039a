"""The clips that a state can name, as abilities declare them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass

from ...simulation import registry
from ...simulation.ability import Part
from ..body import Body
from ..solve.contacts import LimbContact
from .flight import airborne_pose
from .playing import Playing
from .shapes import Shape

GAITS = ("walk", "sprint", "crouch_walk")
RESTS = ("stand", "crouch")
POSED = "posed by Traverse"


@dataclass(frozen=True)
class ClipType(Part):
    description: str
    _: KW_ONLY
    spellings: Sequence[Sequence[str]] = ()
    """Names that a rig's action for it may have: groups with the best first. Each gives one."""
    stand_in: str = ""
    """The clip to play if a rig has no action for this one."""
    pose: Callable[[Body, Playing], Shape] = airborne_pose
    """For a humanoid that has neither."""
    contacts: Callable[[Body, Sequence[Playing]], Iterable[LimbContact]] | None = None
    """Where the hands and feet hold on, from all the frames of one move."""
    anticipation: float = 0.0
    follow_through: float = 0.0
    """Seconds by which it starts early and ends late, if the body has nothing else to do."""
    places_clip: bool = False
    """A rig's own action is moved and turned to where the pose would be."""
    prefers_pose: bool = False
    """A humanoid is posed, and plays no stand-in."""
    loops: bool = False
    lasts: str = ""
    """A setting, in seconds, that the action is stretched to."""
    is_take_off: bool = False
    """The action is entered where its legs have pushed off."""
    is_quick: bool = False
    """It is blended in as fast as a take-off or a landing."""
    is_low: bool = False
    """It fits a crouched capsule as it is, so the body does not squat for it."""


def clip_types() -> Mapping[str, ClipType]:
    return registry.declared(ClipType)


def source_of(clip: str, mapped: Collection[str], is_humanoid: bool) -> str | None:
    """The mapped clip that plays for a clip: itself, or a stand-in. Or `POSED`, or None."""
    types = clip_types()
    if is_humanoid and types[clip].prefers_pose and clip not in mapped:
        return POSED
    tried = []
    while clip not in mapped and clip not in tried:
        tried.append(clip)
        clip = types[clip].stand_in if types[clip].stand_in in types else clip
    if clip in mapped:
        return clip
    if is_humanoid:
        return POSED
    return "stand" if "stand" in mapped else None
