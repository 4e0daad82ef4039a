"""A trace as JSON or CSV."""

import csv
import functools
from pathlib import Path
from typing import Any

from ..core.files import Writer, json_writer
from ..simulation.commands import Command, button_names
from ..simulation.trace import Event, Start, Trace
from .settings import settings_to_dict
from .states import state_to_dict

FORMAT = 1
SUFFIXES = (".json", ".csv")
CSV_COLUMNS = (
    *("tick", "time", "x", "y", "z", "vx", "vy", "vz", "heading", "height"),
    *("flags", "state", "clip", "ledge_x", "ledge_y", "ledge_z", "events"),
)


def trace_to_dict(trace: Trace) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "tick_rate": trace.tick_rate,
        **causes_of(trace),
        "events": [event_to_dict(trace, event) for event in trace.events],
        "ticks": [_tick_to_dict(trace, tick) for tick in range(len(trace.states))],
    }


def causes_of(trace: Trace) -> dict[str, Any]:
    """All that is needed to make the trace again, under the keys of a route."""
    return {
        "start": start_to_dict(trace.start),
        "frame": trace.frame,
        **settings_to_dict(trace.settings),
        "steps": steps_of(trace.commands),
    }


def start_to_dict(start: Start) -> dict[str, Any]:
    data: dict[str, Any] = {"position": list(start.position), "heading": start.heading}
    if start.crouched:
        data["crouched"] = True
    return data if start.state is None else data | {"state": state_to_dict(start.state)}


def steps_of(commands: list[Command]) -> list[dict[str, Any]]:
    """With equal neighbours joined."""
    steps: list[dict[str, Any]] = []
    previous = None
    for move, buttons, calls, face in commands:
        if calls or (move, buttons, face) != previous:
            step: dict[str, Any] = {"ticks": 0}
            if any(move):
                step["move"] = list(move)
            if any(face):
                step["face"] = list(face)
            if buttons:
                step["hold"] = button_names(buttons)
            if calls:
                step["call"] = [[call.name, *call.arguments] for call in calls]
            steps.append(step)
        steps[-1]["ticks"] += 1
        previous = (move, buttons, face)
    return steps


def event_to_dict(trace: Trace, event: Event) -> dict[str, Any]:
    time = None if event.share is None else trace.time_of(event)
    extras = {"time": time, "speed": event.speed, "object": event.object}
    given = {key: value for key, value in extras.items() if value is not None}
    return {"tick": event.tick, "type": event.type, **given}


def _tick_to_dict(trace: Trace, tick: int) -> dict[str, Any]:
    state, probe = trace.states[tick], trace.probes[tick]
    return {
        "time": tick / trace.tick_rate,
        "position": list(state.position),
        "velocity": list(state.velocity),
        "heading": state.heading,
        "height": state.height,
        "flags": state.flag_bits,
        "state": state.activity,
        "clip": state.clip,
        "ledge": list(probe.ledge.stand) if probe and probe.ledge else None,
    }


def trace_writer(trace: Trace, path: Path) -> Writer:
    if path.suffix.lower() == ".csv":
        return functools.partial(_write_csv, trace)
    return json_writer(trace_to_dict(trace))


def _write_csv(trace: Trace, path: Path) -> None:
    events: dict[int, list[str]] = {}
    for event in trace.events:
        events.setdefault(event.tick, []).append(event.type)
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(CSV_COLUMNS)
        for tick in range(len(trace.states)):
            row = _tick_to_dict(trace, tick)
            table.writerow(
                [
                    *(tick, row["time"], *row["position"], *row["velocity"]),
                    *(row[name] for name in ("heading", "height", "flags", "state", "clip")),
                    *(row["ledge"] or ("", "", "")),
                    " ".join(events.get(tick, ())),
                ]
            )
