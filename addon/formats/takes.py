"""A take's data, to and from bytes. It holds three things apart.

- Inputs: the start, the settings, the abilities and the commands.
- Playback: what a bake, a pose and the overlay need. It is read with no ability installed.
- Resume: what only the next tick needs. A value that is missing takes its default.
"""

import dataclasses
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..collision.object_poses import ObjectPose
from ..core import checks
from ..core.vectors import ORIGIN
from ..kinematics.capsule import Surface
from ..kinematics.climb_path import Ledge
from ..kinematics.ledges import Probe, Refusal
from ..simulation import registry
from ..simulation.ability import EventType, Memory
from ..simulation.commands import MOVE_STEPS, NO_BUTTONS, Call, Command
from ..simulation.state import State
from ..simulation.trace import Event, Start, Touch, Trace
from . import format_1
from .columns import Columns, damage_as_an_error, from_blob, to_blob
from .settings import recall_settings, settings_to_dict
from .states import LEDGE, PLAYBACK, RESUME, blank_of, recall_state
from .tables import Table
from .traces import start_to_dict

FORMAT = 3
VIEW_WIDTH = 4
SURFACES = {
    "ground": Surface.GROUND,
    "wall": Surface.WALL,
    "ceiling": Surface.CEILING,
    "steep": Surface.STEEP,
}
REFUSALS = {
    "": Refusal.NONE,
    "no_top": Refusal.NO_TOP,
    "behind_wall": Refusal.BEHIND_WALL,
    "buried": Refusal.BURIED,
    "too_high": Refusal.TOO_HIGH,
    "steep": Refusal.STEEP,
    "no_room": Refusal.NO_ROOM,
    "no_way": Refusal.NO_WAY,
    "no_climb": Refusal.NO_CLIMB,
}
_STATE_COLUMNS = {
    **{f"playback.{name}": field for name, field in PLAYBACK.items()},
    **{f"resume.{name}": field for name, field in RESUME.items()},
}
_DIRECTIONS = {"inputs.move": "wish_direction", "inputs.face": "face"}
_LEDGE = {name: getattr(Ledge(), field) for name, field in LEDGE.items()}
_PROBE = {"refusal": "", "wall": 0.0, "amount": 0.0}
_TOUCH = {"surface": "", "normal": ORIGIN, "offset": ORIGIN, "object": ""}


@dataclass(frozen=True)
class Recording:
    trace: Trace
    views: NDArray[np.float32] | None = None
    """For each tick, the `View` on screen. A run with no window has none."""


def pack(recording: Recording) -> bytes:
    trace, table = recording.trace, Table({})
    for name, field in _DIRECTIONS.items():
        directions = np.reshape([getattr(command, field) for command in trace.commands], (-1, 2))
        table.columns[name] = np.rint(directions * MOVE_STEPS).astype("<i4")
    table.put("inputs.buttons", NO_BUTTONS, [command.buttons for command in trace.commands])
    _put_states(table, trace.states)
    _put_surroundings(table, trace)
    if recording.views is not None:
        table.columns["playback.view"] = recording.views.astype("<f4")
    header = {
        "start": start_to_dict(trace.start),
        "frame": trace.frame,
        "frame_rate": trace.frame_rate,
        "unit_scale": trace.unit_scale,
        **settings_to_dict(trace.settings),
        "calls": [[tick, each.calls] for tick, each in enumerate(trace.commands) if each.calls],
        "events": [_event_to_dict(event) for event in trace.events],
        "legend": _legend_to_dict(trace),
        "poses": _touched_poses(trace),
        "memory": _put_memory(table, trace.states),
        "words": table.words,
    }
    return to_blob(FORMAT, header, table.columns)


def unpack(blob: bytes) -> Recording:
    with damage_as_an_error():
        version, header, columns = from_blob(blob, FORMAT)
        if version == 1:
            header, columns = format_1.take(header, columns, PLAYBACK)
        if version < 3:  # It faced the way of its input throughout.
            columns["inputs.face"] = np.zeros_like(columns["inputs.move"])
        return _recording(header, Table(columns, header["words"]))


def _recording(header: dict[str, Any], table: Table) -> Recording:
    given = header["start"]
    start = Start(
        checks.point(given["position"], "position"),
        checks.number(given["heading"], "heading"),
        recall_state(given["state"]) if "state" in given else None,
        bool(given.get("crouched")),
    )
    trace = Trace(start, recall_settings(header), checks.frame(header["frame"]))
    trace.frame_rate, trace.unit_scale = (
        header.get(key) and checks.number(header[key], key) for key in ("frame_rate", "unit_scale")
    )
    trace.legend = _legend(header["legend"])
    trace.poses = {name: _pose(*pose) for name, pose in header.get("poses", {}).items()}
    trace.commands = _get_commands(table, header["calls"])
    trace.states = _get_states(table, len(trace.commands) + 1)
    trace.events = [_event(trace, each) for each in header["events"]]
    _get_memory(table, trace.states, header["memory"])
    _get_surroundings(table, trace)

    views, shape = table.columns.get("playback.view"), (len(trace.states), VIEW_WIDTH)
    if not {state.activity for state in trace.states} <= trace.legend.state_numbers.keys():
        raise ValueError("states")
    if views is not None and (views.shape != shape or not np.isfinite(views).all()):
        raise ValueError("views")
    return Recording(trace, views)


def _touched_poses(trace: Trace) -> dict[str, ObjectPose]:
    names = {touch.object for touches in trace.touches for touch in touches}
    return {name: trace.poses[name] for name in sorted(names) if name in trace.poses}


def _pose(matrix: Any, bounds: Any) -> ObjectPose:
    return ObjectPose(checks.like((0,) * 12, matrix, "pose"), checks.like((0,) * 6, bounds, "pose"))


def _get_commands(table: Table, calls: Iterable[Any]) -> list[Command]:
    moves, faces = (
        zip(*(table.columns[name] / MOVE_STEPS).T.tolist(), strict=True) for name in _DIRECTIONS
    )
    rows = zip(moves, table.get("inputs.buttons", NO_BUTTONS), faces, strict=True)
    commands = [Command(move, buttons, (), face) for move, buttons, face in rows]
    for tick, made in calls:
        checked = tuple(
            Call(checks.text(name, "call"), tuple(checks.number(each, name) for each in arguments))
            for name, arguments in made
        )
        commands[tick] = commands[tick]._replace(calls=checked)
    return commands


def _event_to_dict(event: Event) -> dict[str, Any]:
    extras = {"share": event.share, "speed": event.speed, "object": event.object}
    given = {key: value for key, value in extras.items() if value is not None}
    return {"tick": event.tick, "type": event.type, **given}


def _event(trace: Trace, data: Mapping[str, Any]) -> Event:
    share, speed = (
        None if data.get(key) is None else checks.number(data[key], key)
        for key in ("share", "speed")
    )
    tick = checks.whole_number(data["tick"], "an event's tick", 1, len(trace.commands))
    kind, name = checks.choice(data["type"], "event", trace.legend.events), data.get("object")
    return Event(tick, kind, share, speed, name and checks.text(name, "object"))


def _legend_to_dict(trace: Trace) -> dict[str, Any]:
    events, numbers = trace.legend
    kinds = (events[name] for name in sorted({event.type for event in trace.events}))
    states = sorted({state.activity for state in trace.states})
    return {
        "events": {k.name: {"at_start": k.at_start, "is_keyed": k.is_keyed} for k in kinds},
        "states": {name: numbers[name] for name in states},
    }


def _legend(data: Mapping[str, Any]) -> registry.Legend:
    today = registry.legend()
    events = {
        name: dataclasses.replace(
            today.events.get(name, EventType(name)),
            at_start=bool(each["at_start"]),
            is_keyed=bool(each["is_keyed"]),
        )
        for name, each in data["events"].items()
    }
    numbers = {name: checks.like(0, each, name) for name, each in data["states"].items()}
    return registry.Legend({**today.events, **events}, {**today.state_numbers, **numbers})


def _put_states(table: Table, states: list[State]) -> None:
    values_of = operator.attrgetter(*_STATE_COLUMNS.values())
    columns = zip(*map(values_of, states), strict=True)
    for name, sample, values in zip(_STATE_COLUMNS, values_of(State()), columns, strict=True):
        table.put(name, sample, values)
    _swap_safe_positions(table.columns)
    _put_ledges(table, "playback.ledge", (state.ledge for state in states))


def _get_states(table: Table, count: int) -> list[State]:
    _swap_safe_positions(table.columns)
    blank, columns = State(), {"ledge": _get_ledges(table, "playback.ledge", count)}
    for name, field in _STATE_COLUMNS.items():
        sample, is_needed = getattr(blank, field), name.startswith("playback.")
        columns[field] = (
            table.get(name, sample) if is_needed else table.get_or_sample(name, sample, count)
        )
    rows = zip(
        *(columns.get(each.name) or [blank.memory] * count for each in dataclasses.fields(State)),
        strict=True,
    )
    return [State(*row) for row in rows]


def _swap_safe_positions(columns: Columns) -> None:
    """The safe position mostly is the position, so store how their bits differ. Undoes itself."""
    if (safe := columns.get("resume.safe_position")) is not None:
        bits = safe.view(np.uint64) ^ columns["playback.position"].view(np.uint64)
        columns["resume.safe_position"] = bits.view("<f8")


def _put_ledges(table: Table, name: str, ledges: Iterable[Ledge | None]) -> None:
    values_of = operator.attrgetter(*LEDGE.values())
    table.put_rows(name, _LEDGE, [(n, *values_of(each)) for n, each in enumerate(ledges) if each])


def _get_ledges(table: Table, name: str, count: int) -> list[Any]:
    ledges: list[Ledge | None] = [None] * count
    for tick, *values in table.get_rows(name, _LEDGE):
        ledges[tick] = Ledge(**dict(zip(LEDGE.values(), values, strict=True)))
    return ledges


def _put_memory(table: Table, states: list[State]) -> dict[str, Any]:
    """Gives a sample of each, by which it can be read and kept with its ability gone."""
    rows: dict[str, list[Any]] = {}
    for tick, state in enumerate(states):
        for name, record in state.memory.items():
            rows.setdefault(name, []).append((tick, record))
    samples = {}
    for name, records in sorted(rows.items()):
        first, memory = records[0][1], registry.declared(Memory).get(name)
        is_current = memory and memory.blank._fields == first._fields
        samples[name] = (memory.blank if memory and is_current else first)._asdict()
        table.put_rows(f"resume.memory.{name}", samples[name], [(n, *each) for n, each in records])
    return samples


def _get_memory(table: Table, states: list[State], samples: Mapping[str, Any]) -> None:
    for name, sample in samples.items():
        blank, is_installed = blank_of(name, sample), name in registry.declared(Memory)
        for tick, *values in table.get_rows(f"resume.memory.{name}", blank._asdict()):
            if (record := blank._make(values)) != blank or not is_installed:
                states[tick].memory = {**states[tick].memory, name: record}


def _put_surroundings(table: Table, trace: Trace) -> None:
    """What the ledge probe saw, and what the capsule touched."""
    refusals, surfaces = ({v: name for name, v in each.items()} for each in (REFUSALS, SURFACES))
    probes = [(n, refusals[p.refusal], p.wall, p.amount) for n, p in enumerate(trace.probes) if p]
    table.put_rows("playback.probe", _PROBE, probes, "<f4")
    _put_ledges(table, "playback.found_ledge", (probe and probe.ledge for probe in trace.probes))
    touches = [
        (tick, surfaces[surface], normal, offset, name)
        for tick, touched in enumerate(trace.touches)
        for surface, normal, offset, name in touched
    ]
    table.put_rows("playback.touch", _TOUCH, touches, "<f4")


def _get_surroundings(table: Table, trace: Trace) -> None:
    count = len(trace.states)
    trace.probes, trace.touches = [None] * count, [()] * count
    ledges = _get_ledges(table, "playback.found_ledge", count)
    for tick, refusal, wall, amount in table.get_rows("playback.probe", _PROBE):
        trace.probes[tick] = Probe(wall, ledges[tick], REFUSALS[refusal], amount)
    for tick, surface, normal, offset, name in table.get_rows("playback.touch", _TOUCH):
        trace.touches[tick] += (Touch(SURFACES[surface], normal, offset, name),)
