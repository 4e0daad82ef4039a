"""What a character is told to do for one tick."""

import math
from typing import Any, NamedTuple

from ..core import checks
from ..core.vectors import Vec2
from .settings import LONGEST, TOP_SPEED, Settings, check_height

JUMP, CROUCH, SPRINT, CLIMB = 1, 2, 4, 8
BUTTONS = {"jump": JUMP, "crouch": CROUCH, "sprint": SPRINT, "climb": CLIMB}
MOVE_STEPS = 1_000_000
"""A move is rounded to this many steps a unit, so that it is stored and typed without loss."""

CALL_ARGUMENTS: dict[str, dict[str, float]] = {
    "jump": {"speed": TOP_SPEED},
    "wall_jump": {"speed": TOP_SPEED, "push": TOP_SPEED},
    "climb_ledge": {},
    "set_height": {"height": LONGEST, "seconds": 3600},
}
"""The arguments of each call in order, with their highest values."""


class Call(NamedTuple):
    """A move asked for by name, which happens just before its tick."""

    name: str
    arguments: tuple[float, ...] = ()


class Command(NamedTuple):
    move: Vec2 = (0.0, 0.0)
    """In world space, and no longer than 1."""
    buttons: int = 0
    calls: tuple[Call, ...] = ()


def rounded_move(x: float, y: float) -> Vec2:
    """Cut an input to length 1 and round it. Doing so twice changes nothing."""
    scale = MOVE_STEPS / max(1.0, math.hypot(x, y))
    steps_x, steps_y = round(x * scale), round(y * scale)
    if math.hypot(steps_x / MOVE_STEPS, steps_y / MOVE_STEPS) > 1:
        steps_x, steps_y = int(x * scale), int(y * scale)
    return steps_x / MOVE_STEPS, steps_y / MOVE_STEPS


def checked_move(value: Any) -> Vec2:
    return rounded_move(*checks.pair(value, "move"))


def checked_buttons(value: Any) -> int:
    buttons = 0
    for name in [value] if isinstance(value, str) else checks.sequence(value, "hold"):
        buttons |= BUTTONS[checks.choice(name, "button", BUTTONS)]
    return buttons


def button_names(buttons: int) -> list[str]:
    return [name for name, bit in BUTTONS.items() if buttons & bit]


def checked_call(name: Any, arguments: list[Any], settings: Settings) -> Call:
    name = checks.choice(name, "call", CALL_ARGUMENTS)
    limits = CALL_ARGUMENTS[name]
    checks.sequence(arguments, f"the arguments of {name}({', '.join(limits)})", len(limits))
    values = tuple(
        checks.number(value, argument, 0, limits[argument])
        for value, argument in zip(arguments, limits, strict=True)
    )
    if name == "set_height":
        check_height(values[0], settings.radius, "height")
    return Call(name, values)
