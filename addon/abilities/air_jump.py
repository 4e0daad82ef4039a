"""More jumps, in the air."""

from typing import NamedTuple

from ..analysis.obstacles import gap_obstacle, wall_obstacle
from ..animation.body import Body
from ..animation.sources.clip_types import ClipType
from ..animation.sources.playing import Playing
from ..animation.sources.shapes import Shape, key_poses
from ..navigation.moves import AirMove
from ..simulation.ability import Ability, EventType, Memory, Setting
from ..simulation.context import TickContext
from ..simulation.settings import TOP_SPEED, Settings
from ..simulation.state import State
from . import jump

POSES = key_poses(__file__)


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


def _pose(_body: Body, playing: Playing) -> Shape:
    return POSES["air_jump"].at(playing.time).led_by(playing.lead)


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
    AirMove("air_jump", rank=5, color=(180, 130, 85), button="jump", is_ready=_is_ready),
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
