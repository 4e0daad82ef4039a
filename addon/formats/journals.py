"""The inputs of a play, as lines of JSON that can be added to as it goes.

The first line is a route with no steps, and has the format's version. Each later one gives the
steps from some tick on, replacing any that a rewind has taken back, and the place that they led to.
"""

import dataclasses
import json
from typing import NamedTuple

from ..core import checks
from ..core.errors import TraverseError
from ..core.vectors import Vec3
from ..routes.route import Route
from ..simulation.commands import Command
from ..simulation.trace import Trace
from .routes import Names, read_route, route_of
from .traces import steps_of


class Played(NamedTuple):
    route: Route
    commands: list[Command]
    end: Vec3 | None


def first_line(trace: Trace) -> str:
    return json.dumps(route_of(dataclasses.replace(trace, commands=[])))


def line_from(trace: Trace, tick: int) -> str:
    return json.dumps([tick, steps_of(trace.commands[tick:]), trace.states[-1].position])


def read_journal(text: bytes, names: Names) -> Played:
    commands, end = list[Command](), None
    try:
        head, *parts = map(json.loads, text.split(b"\n")[:-1])  # The last is empty, or cut short.
        route = read_route(head, names)
        for first, steps, place in parts:
            end = checks.point(place, "its end")
            del commands[first:]
            for step in read_route(head | {"steps": steps}, names).steps:
                commands += [step.command, *[step.command._replace(calls=())] * (step.ticks - 1)]
    except (TypeError, ValueError):
        raise TraverseError("it is damaged") from None
    return Played(route, commands, end)
