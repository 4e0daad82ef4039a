"""Wrap a user's functions, so that a fault in one stops the work with the ability's name."""

import dataclasses
import functools
import inspect
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

from ..animation.clip_types import clip_types
from ..animation.procedural_poses import Shape
from ..core import checks
from ..core.errors import AbilityError, TraverseError
from ..simulation import registry
from ..simulation.ability import Ability, Activity, Memory
from ..simulation.context import FASTEST, TickContext
from ..simulation.settings import LONGEST, Settings

OUR_FOLDER = Path(__file__).parents[1]
OUR_PACKAGE = __name__.rsplit(".", 2)[0] + "."
RESULTS = {"pose": Shape, "fit_settings": Settings, "summary": list, "fit": tuple}
"""What the functions of these names must give."""


def guarded(ability: Ability) -> Ability:
    parts = tuple(_with_guards(part, ability) for part in ability.parts)
    whole: Ability = _with_guards(ability, ability)
    return dataclasses.replace(whole, parts=parts)


def _with_guards(declared: Any, ability: Ability) -> Any:
    changes = {}
    for field in dataclasses.fields(declared):
        value = getattr(declared, field.name)
        if callable(value):
            # Ours stay as they are, since moves that share one are tried together.
            if not str(getattr(value, "__module__", "")).startswith(OUR_PACKAGE):
                changes[field.name] = _guard(value, field.name, ability)
        elif "Callable" in str(field.type) and (value is not None or "None" not in str(field.type)):
            said = f"{field.name} must be a function, not {checks.shown(value)}"
            raise TraverseError(f'the ability "{ability.id}": {said}')
    return dataclasses.replace(declared, **changes)


def _guard(function: Callable[..., Any], name: str, ability: Ability) -> Callable[..., Any]:
    memories = registry.parts_of(ability, Memory)

    def items(generator: Iterator[Any]) -> Iterator[Any]:
        try:
            yield from generator
        except Exception as error:
            _blame(ability, name, error)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        context = arguments[0] if isinstance(arguments[0], TickContext) else None
        if context and ability.id not in context.settings.abilities:
            return False  # A call, which comes even with the ability off.
        try:
            result = function(*arguments)
            if context:
                _check_tick(context, memories)
            if not isinstance(result, kind := RESULTS.get(name, object)):
                raise TraverseError(f"it must give a {kind.__name__}, not {checks.shown(result)}")
        except Exception as error:
            _blame(ability, name, error)
        return items(result) if inspect.isgenerator(result) else result

    return call


def _blame(ability: Ability, function: str, error: Exception) -> NoReturn:
    if isinstance(error, AbilityError):
        raise error
    cause = str(error)
    if not isinstance(error, TraverseError):
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not Path(frame.filename).is_relative_to(OUR_FOLDER)]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        cause = f"{type(error).__name__}: {error}{place}"
    raise AbilityError(f'the ability "{ability.id}" failed in {function}: {cause}') from error


def _check_tick(context: TickContext, memories: list[Memory[Any]]) -> None:
    """What would hang the next move, or make a take that cannot be stored."""
    state = context.state
    for name in ("input_velocity", "take_off_velocity", "impulse", "turning_to"):
        setattr(state, name, checks.like((0.0, 0.0), getattr(state, name), name, FASTEST))
    state.position = checks.like((0.0, 0.0, 0.0), state.position, "position")
    state.heading = checks.number(state.heading, "heading")
    state.vertical_speed = checks.number(state.vertical_speed, "vertical_speed", -FASTEST, FASTEST)
    checks.number(state.height, "height", 2 * context.settings.radius - 1e-9, LONGEST)
    checks.number(context.fastest_fall, "fastest_fall", 0, FASTEST)
    state.activity = checks.choice(state.activity, "state", registry.declared(Activity))
    state.clip = checks.choice(state.clip, "clip", clip_types())
    for event in context.events:
        checks.number(event.share or 0, "an event's share", 0, 1 + 1e-9)
        checks.number(event.speed or 0, "an event's speed")
        checks.text(event.object or "", "an event's name")
    for memory in memories:
        if record := state.memory.get(memory.name):
            values = zip(memory.blank, record, memory.blank._fields, strict=True)
            checked = memory.blank._make(checks.like(*each) for each in values)
            state.memory = {**state.memory, memory.name: checked}
