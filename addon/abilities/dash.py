"""A short, level burst of speed, on the ground or once in the air."""

from typing import NamedTuple

from ..analysis.obstacles import gap_obstacle
from ..animation.body import Body
from ..animation.sources.clip_types import ClipType
from ..animation.sources.playing import Playing
from ..animation.sources.shapes import Shape, key_poses
from ..core.vectors import STILL, Vec2, facing, portable
from ..navigation.moves import AirMove
from ..simulation.ability import Ability, Button, EventType, Memory, Mode, Setting
from ..simulation.context import TickContext
from ..simulation.settings import TOP_SPEED, Settings
from ..simulation.state import EXPIRED, State
from ..simulation.time_scale import mean_scale
from . import jump

POSES = key_poses(__file__)
DASHING = "DASHING"
GRAZING = 0.02
"""A sine. A wall that is all but parallel to the dash is not in its way."""


class _Dash(NamedTuple):
    direction: Vec2 = STILL
    time_left: float = 0.0
    is_spent: bool = False
    """It has dashed during this time in the air."""


MEMORY = Memory("dash", _Dash())


def _is_ready(state: State, _settings: Settings) -> bool:
    return state.activity != DASHING and not MEMORY.read(state).is_spent


def _on_press(context: TickContext, button: str) -> bool:
    state = context.state
    if button != "dash" or not _is_ready(state, context.settings):
        return False
    x, y = context.input_direction() or facing(state.heading)
    if context.capsule.locked:  # It may be facing out of its plane, so take the nearer way along.
        x, y = context.capsule.in_plane(-1.0 if x < 0 else 1.0, -1.0 if y < 0 else 1.0)
    context.start_mode(DASHING)
    state.turning_to = direction = portable(x), portable(y)
    MEMORY.update(state, direction=direction, time_left=context.settings.dash_time)
    context.emit("dash")
    return True


def _move(context: TickContext) -> None:
    state, ((x, y), time_left, _) = context.state, MEMORY.read(context.state)
    # The last tick is cut short, so that the distance is the same at any tick rate.
    speed = context.settings.dash_speed * min(1.0, time_left / context.dt)
    walls = context.move_and_slide((x * speed, y * speed, 0.0))
    is_stopped = any(x * nx + y * ny < -GRAZING for nx, ny in walls)
    time_left = 0.0 if is_stopped else max(0.0, time_left - context.dt)
    MEMORY.update(state, time_left=time_left, is_spent=not state.grounded)


def _on_input(context: TickContext) -> bool:
    time_left = MEMORY.read(context.state).time_left
    if time_left > EXPIRED:
        if "jump" in context.pressed and time_left <= context.settings.jump_buffer:
            jump.buffer_press(context)
        return False
    context.end_mode()
    return True


def _on_exit(context: TickContext) -> None:
    state = context.state
    (x, y), speed = state.wish_direction, context.gait_speed()
    state.input_velocity = state.take_off_velocity = x * speed, y * speed
    MEMORY.update(state, direction=STILL, time_left=0.0)


def _pose(_body: Body, playing: Playing) -> Shape:
    return POSES["dash"].at(playing.time * mean_scale(playing.last.state)).led_by(playing.lead)


# fmt: off
PARTS = (
    Setting("dash", False, "Dash", "A burst of speed, on the ground or once in the air"),
    Setting("dash_speed", 14.0, "Dash Speed", "Speed during a dash", "m/s", 0, TOP_SPEED),
    Setting("dash_time", 0.2, "Dash Time", "How long a dash lasts", "s", 0, 10),
    MEMORY,
    Button("dash", ("Q",), "Dash along the input, or the way that it faces", "FORWARD",
           is_tapped=True),
    Mode(DASHING, 6, "In a dash", "dash", _move, _on_input, on_exit=_on_exit),
    EventType("dash", "It starts a dash", at_start=True, is_keyed=True),
    ClipType("dash", "Dashing", stand_in="sprint", lasts="dash_time", is_quick=True, pose=_pose,
             prefers_pose=True, spellings=[["dash", "air dash", "dodge"]]),
    AirMove("dash", rank=6, color=(10, 95, 55), button="dash", is_ready=_is_ready),
    gap_obstacle("dash_gap", "Widest gap, dash", ("jump", "dash")),
)
# fmt: on

ABILITY = Ability(
    "dash",
    "Dash",
    PARTS,
    switch="dash",
    summary=lambda settings: [f"{settings.dash_speed * settings.dash_time:.2f} m far"],
    on_press=_on_press,
    on_support=lambda context: MEMORY.update(context.state, is_spent=False),
)
