"""Wrap a user's functions, so that a fault in one stops the work with the ability's name."""

import dataclasses
import functools
import inspect
import operator
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

from ..animation.sources.clip_types import clip_types
from ..animation.sources.shapes import TRUNK, Foot, Hand, Shape
from ..core import checks
from ..core.errors import AbilityError, TraverseError
from ..kinematics.climb_path import Ledge
from ..simulation import registry
from ..simulation.ability import Ability, Activity, Memory
from ..simulation.context import FASTEST, TickContext
from ..simulation.settings import LONGEST, Settings
from ..simulation.state import State, limit_of
from .contacts import checked_contacts

OUR_FOLDER = Path(__file__).parents[1]
OUR_PACKAGE = __name__.rsplit(".", 2)[0] + "."
RESULTS = {"pose": Shape, "fit_settings": Settings, "summary": list, "fit": tuple}
"""What the functions of these names must give."""
SHIFTS, LONGEST_SHIFT = ("drop", "ahead", "sway", "advance", "aside", "rise"), 10.0
"""The numbers of a Shape that move the hips, and the most leg lengths of each.

The level is searched as far from the capsule as the body is, so more would all but hang a bake.
"""
FIELDS = [field.name for field in dataclasses.fields(State)]
_values_of = operator.attrgetter(*FIELDS)
_BLANKS = _values_of(State())


def guarded(ability: Ability) -> Ability:
    parts = tuple(_with_guards(part, ability) for part in ability.parts)
    whole: Ability = _with_guards(ability, ability)
    return dataclasses.replace(whole, parts=parts)


def _with_guards(declared: Any, ability: Ability) -> Any:
    changes = {}
    for field in dataclasses.fields(declared):
        value = getattr(declared, field.name)
        if callable(value):
            if not str(getattr(value, "__module__", "")).startswith(OUR_PACKAGE):
                changes[field.name] = _guard(value, field.name, ability)
        elif "Callable" in str(field.type) and (value is not None or "None" not in str(field.type)):
            said = f"{field.name} must be a function, not {checks.shown(value)}"
            raise TraverseError(f'the ability "{ability.id}": {said}')
    return dataclasses.replace(declared, **changes)


def _guard(function: Callable[..., Any], name: str, ability: Ability) -> Callable[..., Any]:
    def items(generator: Iterator[Any]) -> Iterator[Any]:
        try:
            yield from generator
        except (Exception, SystemExit) as error:
            _blame(ability, name, error)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        context = arguments[0] if isinstance(arguments[0], TickContext) else None
        if context and ability.id not in context.settings.abilities:
            return False  # A call, which comes even with the ability off.
        before = _values_of(context.state) if context else ()
        try:
            if name == "contacts":
                body, frames = arguments
                return checked_contacts(function(body, list(frames)), frames)
            result = function(*arguments)
            if context:
                if name == "on_start" and _values_of(context.state) != before:
                    raise TraverseError("it must not change the state, which a take may start from")
                _check_tick(context, before)
            if isinstance(result, Shape):
                result = _checked_shape(result)
            if not isinstance(result, kind := RESULTS.get(name, object)):
                raise TraverseError(f"it must give a {kind.__name__}, not {checks.shown(result)}")
        except (Exception, SystemExit) as error:
            _blame(ability, name, error)
        return items(result) if inspect.isgenerator(result) else result

    return call


def _blame(ability: Ability, function: str, error: BaseException) -> NoReturn:
    if isinstance(error, AbilityError):
        raise error
    cause = str(error)
    if not isinstance(error, TraverseError):
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not Path(frame.filename).is_relative_to(OUR_FOLDER)]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        cause = f"{type(error).__name__}: {error}{place}"
    raise AbilityError(f'the ability "{ability.id}" failed in {function}: {cause}') from error


def _checked_shape(shape: Shape) -> Shape:
    """A copy, since a function may change one Shape and give it again for the next frame."""
    for name, kind in (("feet", Foot), ("hands", Hand)):
        pair = getattr(shape, name)
        if not (len(pair) == 2 and all(isinstance(each, kind) for each in pair)):
            raise TraverseError(f"a Shape's {name} are two of {kind.__name__}: left, then right")
        checks.like((0.0,) * 2 * len(pair[0]), (*pair[0], *pair[1]), name)
    for name in TRUNK:
        checks.like(0.0, getattr(shape, name), name, LONGEST_SHIFT if name in SHIFTS else 1e15)
    return Shape.of(shape.numbers())


def _check_tick(context: TickContext, before: tuple[Any, ...]) -> None:
    """What would hang the next move, or make a take that cannot be stored or gone on from."""
    state = context.state
    for name, blank, old, new in zip(FIELDS, _BLANKS, before, _values_of(state), strict=True):
        if new is not old:
            setattr(state, name, _checked_field(context, name, blank, new))
    checks.number(context.fastest_fall, "fastest_fall", 0, FASTEST)
    if context.rules.modes.get(state.activity) is not context.mode:
        raise TraverseError("only start_mode and end_mode may change the state to or from a Mode")
    for event in context.events:
        checks.number(event.share or 0, "an event's share", 0, 1 + 1e-9)
        checks.number(event.speed or 0, "an event's speed")
        checks.text(event.object or "", "an event's name")


def _checked_field(context: TickContext, name: str, blank: Any, value: Any) -> Any:
    if name == "memory":
        return {key: _checked_record(key, record) for key, record in value.items()}
    if name == "activity":
        return checks.choice(value, "state", registry.declared(Activity))
    if name == "clip":
        return checks.choice(value, name, clip_types())
    if name == "buttons":
        raise TraverseError("the buttons are the player's, and cannot be set")
    if name == "ledge":
        parts = zip(Ledge(), value, Ledge._fields, strict=True) if value else ()
        return value and Ledge(*(checks.like(*part, limit_of(part[2])) for part in parts))
    if name.endswith("height"):
        return checks.number(value, name, 2 * context.settings.radius - 1e-9, LONGEST)
    is_speed = name.endswith(("velocity", "speed", "impulse"))
    return checks.like(blank, value, name, FASTEST if is_speed else limit_of(name))


def _checked_record(name: str, record: Any) -> Any:
    if (memory := registry.declared(Memory).get(name)) is None:
        raise TraverseError(f'the Memory "{name}" is not among its parts')
    values = zip(memory.blank, record, memory.blank._fields, strict=True)
    return memory.blank._make(checks.like(*each, limit_of(f"memory.{name}")) for each in values)
