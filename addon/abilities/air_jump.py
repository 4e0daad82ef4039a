"""More jumps, in the air."""

from typing import NamedTuple

from ..analysis.obstacles import gap_obstacle, wall_obstacle
from ..animation.clip_types import ClipType, Playing
from ..animation.procedural_poses import Foot, Hand, ProceduralPoses, Shape
from ..navigation.air_moves import AirMove
from ..simulation.ability import Ability, EventType, Memory, Setting
from ..simulation.context import TickContext
from ..simulation.settings import TOP_SPEED, Settings
from ..simulation.state import State
from . import jump


class _AirJumps(NamedTuple):
    used: int = 0
    is_in_flight: bool = False


MEMORY = Memory("air_jump", _AirJumps())


def _is_ready(state: State, settings: Settings) -> bool:
    return bool(MEMORY.read(state).used < settings.air_jumps)


def _on_press(context: TickContext, button: str) -> bool:
    state = context.state
    if button != "jump" or not _is_ready(state, context.settings):
        return False
    context.launch(context.settings.air_jump_speed)
    MEMORY.update(state, used=MEMORY.read(state).used + 1, is_in_flight=True)
    jump.allow_cut(context)
    context.emit("air_jump")
    return True


def _describe(context: TickContext) -> None:
    if context.state.clip == "jump" and MEMORY.read(context.state).is_in_flight:
        context.state.clip = "air_jump"


def _pose(_poses: ProceduralPoses, playing: Playing) -> Shape:
    """With nothing to push off, the knees snap up and the arms beat down."""
    feet = (Foot(0.3, 0.55, 30, 0.06), Foot(0.12, 0.48, 45, 0.06))[:: playing.lead]
    hand = Hand(-0.1, -0.7, 0.55)
    return Shape((feet[0], feet[1]), (hand, hand), drop=0.0, lean=18)


# fmt: off
PARTS = (
    Setting("air_jumps", 0, "Air Jumps", "How many more jumps there are before it lands or hangs",
            "", 0, 100),
    Setting("air_jump_speed", 7.5, "Air Jump Speed", "Upward speed of an air jump",
            "m/s", 0, TOP_SPEED),
    MEMORY,
    EventType("air_jump", "It jumps in the air", at_start=True, is_keyed=True),
    ClipType("air_jump", "Rising from an air jump", stand_in="jump", is_take_off=True,
             is_quick=True, pose=_pose, spellings=[["double jump", "air jump", "jump double"]]),
    AirMove("air_jump", rank=5, color=(235, 90, 150), button="jump", is_ready=_is_ready),
    wall_obstacle("air_jump", "Highest air jump", ("jump", "air_jump")),
    gap_obstacle("air_jump_gap", "Widest gap, air jump", ("jump", "air_jump")),
)
# fmt: on

ABILITY = Ability(
    "air_jump",
    "Air Jump",
    PARTS,
    switch="air_jumps",
    on_press=_on_press,
    describe=_describe,
    on_support=lambda context: MEMORY.forget(context.state),
    on_reset=lambda context: MEMORY.update(context.state, is_in_flight=False),
)
