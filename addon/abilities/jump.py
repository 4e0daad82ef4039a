"""The jump, and the buffer and the cut that every jump by the button shares."""

import math
from typing import NamedTuple

from ..analysis.obstacles import gap_obstacle, wall_obstacle
from ..kinematics import ballistics
from ..navigation.moves import Move
from ..simulation.ability import Ability, Button, CallType, EventType, Figure, Memory, Setting
from ..simulation.context import TickContext
from ..simulation.settings import LONGEST, TOP_SPEED, Settings
from ..simulation.state import EXPIRED
from ..simulation.trace import Event

SAME_SPEED = 0.015
"""In m/s. A height that is typed to the centimetre is then within the limit that it stands for."""


class _Jump(NamedTuple):
    buffered: float = 0.0
    """Seconds for which an early press still counts."""
    can_cut: bool = False


class _Cooldown(NamedTuple):
    seconds: float = 0.0
    """Until it can jump again."""


MEMORY = Memory("jump", _Jump())
COOLDOWN = Memory("jump_cooldown", _Cooldown())


def buffer_press(context: TickContext) -> None:
    MEMORY.update(context.state, buffered=context.settings.jump_buffer)


def allow_cut(context: TickContext) -> None:
    """Call it after a launch by the button, so that letting go cuts it short."""
    MEMORY.update(context.state, can_cut=True)


def _jump(context: TickContext, speed: float) -> bool:
    state = context.state
    if not (state.grounded or state.ground_coyote > EXPIRED):
        return False
    context.launch(speed + state.base_velocity[2])
    context.emit("jump")
    return True


def _jump_out_of_mode(context: TickContext) -> bool:
    """A mode, such as a wall run, reads the button itself."""
    mode, pressed, before = context.mode, context.pressed, len(context.events)
    context.pressed = frozenset({"jump"})
    if mode and mode.on_input and mode.on_input(context):
        context.press("jump")
    context.pressed = pressed
    return not context.mode and len(context.events) > before and context.state.vertical_speed > 0


def _jump_to(context: TickContext, rise: float) -> bool:
    """Whichever jump the button would give, with this rise in place of its own."""
    state = context.state
    if not (_jump_out_of_mode(context) if context.mode else context.press("jump")):
        return False
    speed = min(math.sqrt(2 * context.settings.gravity * rise), TOP_SPEED)
    if speed > state.vertical_speed + SAME_SPEED:
        context.emit("boost")
    state.vertical_speed = speed
    MEMORY.update(state, can_cut=False)
    return True


def _on_press(context: TickContext, button: str) -> bool:
    if button != "jump":
        return False
    wait = COOLDOWN.read(context.state).seconds
    if not wait and _jump(context, context.settings.jump_speed):
        allow_cut(context)
        return True
    if "jump" in context.pressed:
        kept = wait if context.state.grounded else 0.0
        MEMORY.update(context.state, buffered=max(kept, context.settings.jump_buffer))
    return False


def _on_event(context: TickContext, event: Event) -> None:
    if event.type == "land" and context.settings.jump_cooldown:
        COOLDOWN.update(context.state, seconds=context.settings.jump_cooldown)


def _on_reset(context: TickContext) -> None:
    MEMORY.forget(context.state)
    COOLDOWN.forget(context.state)


def _on_input(context: TickContext) -> None:
    state = context.state
    if MEMORY.name in state.memory:
        _buffer_and_cut(context)
    if COOLDOWN.name in state.memory:
        left = COOLDOWN.read(state).seconds - context.dt
        COOLDOWN.update(state, seconds=left if left > EXPIRED else 0.0)


def _buffer_and_cut(context: TickContext) -> None:
    state = context.state
    if (buffered := MEMORY.read(state).buffered) and "jump" not in context.pressed:
        MEMORY.update(state, buffered=max(0.0, buffered - context.dt))
        if buffered > EXPIRED:
            context.press("jump")
    if MEMORY.read(state).can_cut and "jump" not in state.buttons:
        MEMORY.update(state, can_cut=False)
        if state.vertical_speed > 0:
            state.vertical_speed *= context.settings.jump_cut
            if not state.vertical_speed:
                context.emit("apex", 0.0)


def _distance(settings: Settings) -> float:
    return settings.walk_speed * ballistics.jump_time(settings) if settings.walk_speed else 0.0


def _shaped(settings: Settings, height: float, distance: float) -> dict[str, float]:
    """The gravity decides how long a jump of a height lasts, and so how far it goes."""
    has_length = 0 < distance < math.inf and 0 < height < math.inf and settings.walk_speed
    gravity = has_length and ballistics.gravity_for(
        height, distance / settings.walk_speed, settings
    )
    gravity = gravity or settings.gravity
    return {"gravity": gravity, "jump_speed": math.sqrt(2 * gravity * min(height, LONGEST))}


def _summary(settings: Settings) -> list[str]:
    time = ballistics.jump_time(settings)
    if math.isinf(time):
        return ["It never comes down"]
    return [f"{time:.2f} s in the air", f"{settings.sprint_speed * time:.2f} m far at a sprint"]


# fmt: off
PARTS = (
    Figure("jump_height", "Height", "Sets the jump speed and the gravity, and keeps the distance",
           "m", ballistics.jump_height, lambda old, height: _shaped(old, height, _distance(old))),
    Figure("jump_distance", "Distance",
           "At walking speed. Sets the jump speed and the gravity, and keeps the height",
           "m", _distance, lambda old, far: _shaped(old, ballistics.jump_height(old), far)),
    Setting("jump_speed", 7.5, "Jump Speed", "Upward speed at take-off", "m/s", 0, TOP_SPEED),
    Setting("jump_cut", 1.0, "Jump Cut",
            "The share of upward speed that is kept when jump is released. "
            "Under 1, a tap is a hop"),
    Setting("jump_buffer", 0.1, "Jump Buffer",
            "How long before reaching the ground or a wall a press counts", "s", 0, 10),
    Setting("jump_cooldown", 0.0, "Jump Cooldown",
            "How long after a landing it cannot jump. A press in that time jumps when it is over",
            "s", 0, 10),
    MEMORY,
    COOLDOWN,
    Button("jump", ("SPACE",), "Jump. In the air at a wall, wall jump", "TRIA_UP", is_tapped=True),
    EventType("jump", "It jumps from the ground or off a ladder", at_start=True, is_keyed=True),
    CallType("jump", {"speed": TOP_SPEED}, _jump),
    CallType("jump_to", {"rise": LONGEST}, _jump_to),
    Move("jump", rank=2, color=(245, 150, 50)),
    wall_obstacle("jump", "Highest jump", ("jump",)),
    gap_obstacle("walking_gap", "Widest gap, walking", ("jump",), sprints=False),
    gap_obstacle("sprinting_gap", "Widest gap, sprinting", ("jump",)),
)
# fmt: on

ABILITY = Ability(
    "jump",
    "Jump",
    PARTS,
    summary=_summary,
    on_press=_on_press,
    on_input=_on_input,
    on_support=lambda context: MEMORY.update(context.state, can_cut=False),
    on_event=_on_event,
    on_reset=_on_reset,
)
