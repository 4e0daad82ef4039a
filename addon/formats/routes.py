"""A route as plain data. Reading one checks every part, and looks up the names that it uses."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from ..analysis.questions import Inside, NoTraps, Question, questions_about
from ..core import checks
from ..core.errors import TraverseError
from ..core.vectors import ORIGIN, STILL, Vec2
from ..navigation.goals import WITHIN
from ..navigation.moves import checked_moves
from ..navigation.terms import Terms
from ..replay.windows import PLAYABLE, WIDEST
from ..routes.expectations import Expectation, Happens, Reach
from ..routes.route import FLAG_BITS, LONGEST_ROUTE, Route, Step
from ..routes.targets import Bounds, Point, Target, Volume
from ..simulation import registry
from ..simulation.ability import EventType
from ..simulation.commands import (
    Call,
    Command,
    checked_buttons,
    checked_call,
    checked_move,
    rounded_direction,
)
from ..simulation.settings import Settings
from ..simulation.trace import Start, Trace
from .settings import read_settings
from .states import read_state
from .traces import causes_of

FORMAT = 1
MOST_STEPS = 2_000_000
MOST_EXPECTATIONS = 1000

ROUTE_KEYS = (
    "format",
    "start",
    "character",
    "preset",
    "abilities",
    "settings",
    "frame",
    "steps",
    "expect",
)
START_KEYS = ("position", "heading", "crouched", "state")
STEP_KEYS = ("seconds", "ticks", "move", "toward", "face", "hold", "until", "height", "call")
QUESTION_KEYS = {
    "reachable": ("name", "within", "moves", "avoid", "before", "window", "fall"),
    "unreachable": ("name", "within", "moves", "avoid", "fall"),
    "no_traps": ("name", "moves", "fall"),
    "inside": ("name", "moves"),
}
EXPECT_KEYS = {"reach": ("within", "before"), "event": ("count",), "never": (), **QUESTION_KEYS}


class Names(Protocol):
    """What the names in a route stand for. Each lookup refuses a name that it does not know."""

    @property
    def first_frame(self) -> float: ...
    def start_of(self, name: str, frame: float) -> Start: ...
    def bounds(self, name: str) -> Bounds: ...
    def goal(self, name: str) -> Bounds: ...

    def volume(self, name: str, is_closed: bool = False) -> Volume: ...
    def volumes(self, names: list[str]) -> list[Volume]: ...
    def members(self, name: str) -> list[str]: ...
    def settings(self, character: str) -> Settings: ...
    def preset(self, name: str) -> Settings: ...


def route_of(trace: Trace) -> dict[str, Any]:
    """A route that gives the same trace again."""
    return {"format": FORMAT, **causes_of(trace)}


def read_route(data: Any, names: Names) -> Route:
    if isinstance(data, Mapping) and "format" in data:
        checks.format_version(data["format"], FORMAT)  # A newer format's keys would only confuse.
    route = checks.mapping(data, "a route", ROUTE_KEYS)
    if "steps" not in route and "expect" not in route:
        raise TraverseError('a route needs "steps", or questions in "expect"')
    frame = checks.frame(route.get("frame", names.first_frame))

    character, settings, start = None, Settings(), Start(ORIGIN)
    if "character" in route:
        character = checks.text(route["character"], "character")
        with checks.error_context("character"):
            settings, start = names.settings(character), names.start_of(character, frame)
    if "preset" in route:
        settings = names.preset(checks.text(route["preset"], "preset"))
    settings = read_settings(route, settings)
    registry.check_installed(settings.abilities)
    if "start" in route:
        with checks.error_context("start"):
            start = _start(
                route["start"], start, settings, lambda name: names.start_of(name, frame)
            )

    def target(value: Any, key: str) -> Target:
        return names.bounds(value) if isinstance(value, str) else Point(checks.point(value, key))

    steps = _each(
        route.get("steps", []), "steps", MOST_STEPS, lambda step: _step(step, settings, target)
    )
    seconds = sum(step.ticks for step in steps) / settings.tick_rate
    if seconds > LONGEST_ROUTE:
        raise TraverseError(f"steps: the route lasts {seconds:,.0f} s; the limit is an hour")

    def expected(value: Any) -> Sequence[Expectation]:
        kind, given = _kind_of(value)
        if kind in QUESTION_KEYS:
            return _questions(
                kind, given, Terms(settings, start, checked_moves(None), frame), names
            )
        if "steps" not in route:
            raise TraverseError(f'"{kind}" is about a run, so the route needs "steps"')
        return [_expectation(kind, given, target)]

    listed = _each(route.get("expect", []), "expect", MOST_EXPECTATIONS, expected)
    expectations = [each for group in listed for each in group]
    if len(expectations) > MOST_EXPECTATIONS:
        raise TraverseError(
            f"expect is about {len(expectations):,} objects; the limit is {MOST_EXPECTATIONS:,}"
        )
    return Route(start, settings, frame, steps, expectations, character)


def _each(values: Any, key: str, most: int, read: Callable[[Any], Any]) -> list[Any]:
    items = checks.sequence(values, key)
    if len(items) > most:
        raise TraverseError(f"{key} has {len(items):,} items; the limit is {most:,}")
    results = []
    try:
        for item in items:
            results.append(read(item))
    except TraverseError as error:
        raise TraverseError(f"{key}[{len(results)}]: {error}") from None
    return results


def _start(value: Any, default: Start, settings: Settings, place: Callable[[str], Start]) -> Start:
    if isinstance(value, str):
        return place(value)
    if not isinstance(value, Mapping):
        return default._replace(position=checks.point(value, "a position"))
    given = checks.mapping(value, "start", START_KEYS)
    if "state" not in given:
        position = checks.point(given.get("position", default.position), "position")
        heading = checks.number(given.get("heading", default.heading), "heading")
        return Start(
            position, heading, None, checks.boolean(given.get("crouched", False), "crouched")
        )
    with checks.error_context("state"):
        state = read_state(given["state"], settings)
    position = checks.point(given.get("position", state.position), "position")
    heading = checks.number(given.get("heading", state.heading), "heading")
    if (position, heading) != (state.position, state.heading):
        raise TraverseError('the position or heading differs from the one in "state"; remove one')
    return Start(position, heading, state)


def _step(value: Any, settings: Settings, target: Callable[[Any, str], Target]) -> Step:
    step = checks.mapping(value, "a step", STEP_KEYS)
    if ("seconds" in step) == ("ticks" in step):
        raise TraverseError('a step needs either "seconds" or "ticks"')
    if "move" in step and "toward" in step:
        raise TraverseError('a step takes either "move" or "toward", not both')
    if "seconds" in step:
        seconds = checks.number(step["seconds"], "seconds", 0)
        ticks = int(seconds * settings.tick_rate + 0.5)
    else:
        ticks = checks.whole_number(step["ticks"], "ticks", 0, 10**15)
    if ticks > LONGEST_ROUTE * settings.tick_rate:
        raise TraverseError(f"it lasts {ticks / settings.tick_rate:,.0f} s; the limit is an hour")

    listed = checks.sequence(step.get("call", []), "call")
    is_single = bool(listed) and isinstance(listed[0], str)
    calls = [_call(call, settings) for call in ([listed] if is_single else listed)]
    if "height" in step:
        calls.insert(0, checked_call("set_height", [step["height"], 0], settings))
    move, buttons = checked_move(step.get("move", (0, 0))), checked_buttons(step.get("hold", ()))
    toward = target(step["toward"], "toward") if "toward" in step else None
    until = None
    if "until" in step:
        until = checks.choice(
            step["until"], "flag or event", (*FLAG_BITS, *registry.declared(EventType))
        )
    face, faced = _facing(step["face"], target) if "face" in step else (STILL, None)
    return Step(ticks, Command(move, buttons, tuple(calls), face), toward, until, faced)


def _facing(value: Any, target: Callable[[Any, str], Target]) -> tuple[Vec2, Target | None]:
    """A direction, or else a place."""
    if isinstance(value, str) or len(checks.sequence(value, "face")) != 2:
        return STILL, target(value, '"face", if it is not a direction [x, y] or a name,')
    return rounded_direction(*checks.pair(value, "face")), None


def _call(value: Any, settings: Settings) -> Call:
    name, *arguments = checks.sequence(value, 'each call, such as ["jump", 5],') or [None]
    return checked_call(name, arguments, settings)


def _kind_of(value: Any) -> tuple[str, Mapping[str, Any]]:
    every_key = [key for kind, options in EXPECT_KEYS.items() for key in (kind, *options)]
    given = checks.mapping(value, "an expectation", list(dict.fromkeys(every_key)))
    kinds = [kind for kind in EXPECT_KEYS if kind in given]
    if len(kinds) != 1:
        listed = ", ".join(f'"{kind}"' for kind in EXPECT_KEYS)
        raise TraverseError(f"an expectation needs one of {listed}")
    [kind] = kinds
    if extra := given.keys() - {kind, *EXPECT_KEYS[kind]}:
        raise TraverseError(f'"{min(extra)}" does not go with "{kind}"')
    return kind, given


def _expectation(
    kind: str, given: Mapping[str, Any], target: Callable[[Any, str], Target]
) -> Expectation:
    if kind == "reach":
        within = checks.number(given.get("within", WITHIN), "within", 0)
        before = checks.number(given["before"], "before", 0) if "before" in given else None
        return Reach(target(given["reach"], "reach"), within, before)
    event = checks.choice(given[kind], "event", registry.declared(EventType))
    if kind == "never":
        return Happens(event, 0)
    count = checks.whole_number(given["count"], "count", 0, 10**9) if "count" in given else None
    return Happens(event, count)


def _questions(kind: str, given: Mapping[str, Any], terms: Terms, names: Names) -> list[Question]:
    """One for each object, if it is about a collection."""
    avoid, place = given.get("avoid", []), given[kind]
    avoid = [avoid] if isinstance(avoid, str) else checks.sequence(avoid, "avoid")
    avoided = (each for name in avoid for each in names.members(checks.text(name, "each of avoid")))
    terms = dataclasses.replace(
        terms,
        moves=checked_moves(given.get("moves")),
        avoid=names.volumes(list(avoided)),
        window=checks.number(
            given.get("window", PLAYABLE * (kind == "reachable")), "window", 0, 2 * WIDEST
        ),
        before=checks.number(given["before"], "before", 0) if "before" in given else None,
        fall=checks.number(given["fall"], "fall", 0) if "fall" in given else math.inf,
    )
    label = checks.text(given["name"], "name") if "name" in given else ""
    if kind == "inside":
        return [Inside(terms, names.volume(checks.text(place, kind), is_closed=True), label=label)]
    if kind == "no_traps" and not isinstance(place, str | list | tuple):
        if not checks.boolean(place, kind):
            raise TraverseError(
                '"no_traps" can only be true or a place; take it out to allow traps'
            )
        return [NoTraps(terms, label=label)]
    targets: Sequence[Target] = (
        [names.goal(name) for name in names.members(place)]
        if isinstance(place, str)
        else [Point(checks.point(place, kind))]
    )
    within = checks.number(given.get("within", WITHIN), "within", 0)
    return questions_about(kind, terms, targets, within, label)
