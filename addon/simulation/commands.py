"""What a character is told to do for one tick."""

import functools
import math
from collections.abc import Collection
from typing import Any, NamedTuple

from ..core import checks
from ..core.vectors import Vec2, Vec3
from . import registry
from .ability import Button, CallType
from .settings import Settings

Buttons = frozenset[str]
NO_BUTTONS: Buttons = frozenset()
LISTED_FIRST = ("jump", "crouch", "sprint", "climb")
MOVE_STEPS = 1_000_000
"""A move is rounded to this many steps a unit, so that it is stored and typed without loss."""


class Call(NamedTuple):
    """A move asked for by name, which happens just before its tick."""

    name: str
    arguments: tuple[float, ...] = ()


class Command(NamedTuple):
    wish_direction: Vec2 = (0.0, 0.0)
    """In world space, and no longer than 1."""
    buttons: Buttons = NO_BUTTONS
    calls: tuple[Call, ...] = ()
    face: Vec2 = (0.0, 0.0)
    """A direction to face whichever way it moves. With none, it faces the way of its input."""


def rounded_move(x: float, y: float) -> Vec2:
    """Cut an input to length 1 and round it. Doing so twice changes nothing."""
    scale = MOVE_STEPS / max(1.0, math.hypot(x, y))
    steps_x, steps_y = round(x * scale), round(y * scale)
    if math.hypot(steps_x / MOVE_STEPS, steps_y / MOVE_STEPS) > 1:
        steps_x, steps_y = int(x * scale), int(y * scale)
    return steps_x / MOVE_STEPS, steps_y / MOVE_STEPS


def rounded_direction(x: float, y: float) -> Vec2:
    """Of length 1, or of none. Doing so twice changes nothing."""
    length = math.hypot(x, y)
    is_unit = abs(length - 1) < 2 / MOVE_STEPS
    return rounded_move(x, y) if is_unit or not length else rounded_move(x / length, y / length)


def direction_to(place: Vec3, feet: Vec3) -> Vec2:
    return rounded_direction(place[0] - feet[0], place[1] - feet[1])


def checked_move(value: Any) -> Vec2:
    return rounded_move(*checks.pair(value, "move"))


def checked_buttons(value: Any) -> Buttons:
    names = [value] if isinstance(value, str) else checks.sequence(value, "hold")
    return shared_buttons(*(checks.choice(n, "button", registry.declared(Button)) for n in names))


@functools.lru_cache(maxsize=1024)
def shared_buttons(*names: str) -> Buttons:
    """An hour's commands then hold a few sets, and not one each."""
    return frozenset(names)


def tapped_buttons(abilities: tuple[str, ...] | None = None) -> Buttons:
    """Those whose press makes a move. With `abilities`, only theirs."""
    buttons = registry.declared(Button, abilities)
    return frozenset(name for name, button in buttons.items() if button.is_tapped)


def button_names(buttons: Collection[str]) -> list[str]:
    """In an order that does not depend on what is installed."""
    rest = sorted(name for name in buttons if name not in LISTED_FIRST)
    return [name for name in LISTED_FIRST if name in buttons] + rest


def checked_call(name: Any, arguments: list[Any], settings: Settings) -> Call:
    kinds = registry.declared(CallType)
    kind = kinds[checks.choice(name, "call", kinds)]
    limits = kind.limits
    checks.sequence(arguments, f"the arguments of {kind.name}({', '.join(limits)})", len(limits))
    values = tuple(
        checks.number(value, argument, 0, limits[argument])
        for value, argument in zip(arguments, limits, strict=True)
    )
    if kind.check:
        kind.check(settings, *values)
    return Call(kind.name, values)
