"""A take's data: the whole trace and the view that it was played with, to and from bytes."""

import dataclasses
import struct
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..collision.results import Contact, Owner
from ..core import checks
from ..core.errors import TraverseError
from ..kinematics.capsule import Surface
from ..kinematics.climb_path import Ledge
from ..kinematics.ledges import Probe, Refusal
from ..simulation.commands import MOVE_STEPS, Command, checked_call
from ..simulation.settings import DEFAULTS, with_values
from ..simulation.state import ACTIVITIES, CLIPS, FIELDS, State, values_of
from ..simulation.state_fields import state_from_dict
from ..simulation.trace import EVENT_TYPES, Event, Start, Touch, Trace
from .columns import Columns, from_blob, to_blob

FORMAT = 1
VIEW_WIDTH = 4
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


@dataclass(frozen=True)
class Recording:
    trace: Trace
    views: NDArray[np.float32] | None = None
    """For each tick, the `View` on screen. A run with no window has none."""


class _Table:
    """Stores a list of like values as columns of numbers. A sample value gives their shape."""

    def __init__(self, columns: Columns, words: Iterable[str] = ()) -> None:
        self.columns = columns
        self.words = {word: index for index, word in enumerate(words)}

    def put(self, name: str, sample: Any, values: Sequence[Any], dtype: str = "<f8") -> None:
        if isinstance(sample, Ledge):
            for index, part in enumerate(Ledge._fields):
                self.put(f"{name}.{part}", sample[index], [value[index] for value in values])
            return
        if isinstance(sample, str):
            values = [self.words.setdefault(word, len(self.words)) for word in values]
        width = len(sample) if isinstance(sample, tuple) else 1
        dtype = "<i4" if isinstance(sample, str | int) else dtype
        self.columns[name] = np.array(values, dtype).reshape(-1, width)

    def get(self, name: str, sample: Any) -> list[Any]:
        if isinstance(sample, Ledge):
            parts = (self.get(f"{name}.{part}", getattr(sample, part)) for part in Ledge._fields)
            return [sample if row == sample else Ledge(*row) for row in zip(*parts, strict=True)]
        column = self.columns[name]
        width = len(sample) if isinstance(sample, tuple) else 1
        kind = "i" if isinstance(sample, str | int) else "f"
        if (column.shape[1], column.dtype.kind) != (width, kind) or not np.isfinite(column).all():
            raise ValueError(name)
        if isinstance(sample, tuple):
            return list(zip(*column.T.tolist(), strict=True))
        if isinstance(sample, str):
            words = list(self.words)
            return [words[index] for index in column[:, 0].tolist()]
        values: list[Any] = column[:, 0].astype(type(sample)).tolist()
        return values


_VECTOR = (0.0, 0.0, 0.0)


def pack(recording: Recording) -> bytes:
    trace, table = recording.trace, _Table({})
    fields = zip(*map(values_of, trace.states), strict=True)
    for name, sample, values in zip(FIELDS, values_of(State()), fields, strict=True):
        table.put(name, sample, values)
    _swap_safe_positions(table.columns)
    moves = np.array([command.move for command in trace.commands]).reshape(-1, 2)
    table.columns["command.move"] = np.rint(moves * MOVE_STEPS).astype("<i4")
    table.put("command.buttons", 0, [command.buttons for command in trace.commands])
    _put_probes(table, trace.probes)
    _put_touches(table, trace.touches)
    if recording.views is not None:
        table.columns["views"] = recording.views.astype("<f4")
    header = {
        "start": trace.start.to_dict(),
        "frame": trace.frame,
        "frame_rate": trace.frame_rate,
        "unit_scale": trace.unit_scale,
        "settings": dataclasses.asdict(trace.settings),
        "events": trace.events,
        "calls": [[tick, c.calls] for tick, c in enumerate(trace.commands) if c.calls],
        "words": list(table.words),
    }
    return to_blob(FORMAT, header, table.columns)


def unpack(blob: bytes) -> Recording:
    try:
        header, columns = from_blob(blob, FORMAT)
        return _recording(header, _Table(columns, header["words"]))
    except (*_DAMAGE, struct.error, zlib.error):
        raise TraverseError("its data is damaged") from None


def _recording(header: dict[str, Any], table: _Table) -> Recording:
    settings, given = with_values(DEFAULTS, header["settings"]), header["start"]
    state = state_from_dict(given["state"], settings) if "state" in given else None
    position = checks.point(given["position"], "position")
    start = Start(
        position, checks.number(given["heading"], "heading"), state, bool(given.get("crouched"))
    )
    trace = Trace(start, settings, checks.frame(header["frame"]))
    trace.frame_rate, trace.unit_scale = (
        header.get(key) and checks.number(header[key], key) for key in ("frame_rate", "unit_scale")
    )

    _swap_safe_positions(table.columns)
    fields = [table.get(*field) for field in zip(FIELDS, values_of(State()), strict=True)]
    trace.states = [State(*row) for row in zip(*fields, strict=True)]
    count = len(trace.states)
    moves = zip(*(table.columns["command.move"] / MOVE_STEPS).T.tolist(), strict=True)
    trace.commands = [
        Command(*row) for row in zip(moves, table.get("command.buttons", 0), strict=True)
    ]
    for tick, calls in header["calls"]:
        checked = tuple(checked_call(name, arguments, settings) for name, arguments in calls)
        trace.commands[tick] = trace.commands[tick]._replace(calls=checked)
    trace.events = [_event(count, *row) for row in header["events"]]
    trace.probes, trace.touches = _get_probes(table, count), _get_touches(table, count)

    views = table.columns.get("views")
    words = {word for state in trace.states for word in (state.activity, state.clip)}
    if len(trace.commands) != count - 1 or not words <= {*ACTIVITIES, *CLIPS}:
        raise ValueError("states")
    if views is not None and (views.shape != (count, VIEW_WIDTH) or not np.isfinite(views).all()):
        raise ValueError("views")
    return Recording(trace, views)


def _event(count: int, tick: Any, kind: Any, share: Any, speed: Any, name: Any) -> Event:
    share, speed = (
        None if value is None else checks.number(value, "event") for value in (share, speed)
    )
    tick = checks.whole_number(tick, "an event's tick", 1, count - 1)
    return Event(
        tick,
        checks.choice(kind, "event", EVENT_TYPES),
        share,
        speed,
        name and checks.text(name, "object"),
    )


def _swap_safe_positions(columns: Columns) -> None:
    """The safe position mostly is the position, so store how their bits differ. Undoes itself."""
    bits = columns["safe_position"].view(np.uint64) ^ columns["position"].view(np.uint64)
    columns["safe_position"] = bits.view("<f8")


def _put_probes(table: _Table, probes: list[Probe | None]) -> None:
    made = [(tick, probe) for tick, probe in enumerate(probes) if probe]
    table.put("probe.tick", 0, [tick for tick, _ in made])
    table.put("probe.refusal", 0, [probe.refusal for _, probe in made])
    table.put("probe.sizes", (0.0, 0.0), [(probe.wall, probe.amount) for _, probe in made], "<f4")
    table.put("probe.ledge", Ledge(), [probe.ledge or Ledge() for _, probe in made])


def _get_probes(table: _Table, count: int) -> list[Probe | None]:
    probes: list[Probe | None] = [None] * count
    samples = {"tick": 0, "refusal": 0, "sizes": (0.0, 0.0), "ledge": Ledge()}
    rows = zip(*(table.get(f"probe.{name}", samples[name]) for name in samples), strict=True)
    for tick, refusal, (wall, amount), ledge in rows:
        probes[tick] = Probe(wall, ledge if ledge.clearance else None, Refusal(refusal), amount)
    return probes


def _put_touches(table: _Table, touches: list[tuple[Touch, ...]]) -> None:
    rows = [touch for tick in touches for touch in tick]
    table.put("touch.count", 0, [len(tick) for tick in touches])
    table.put("touch.surface", 0, [surface for surface, _ in rows])
    table.put("touch.normal", _VECTOR, [contact.normal for _, contact in rows], "<f4")
    table.put("touch.point", _VECTOR, [contact.point for _, contact in rows], "<f4")
    table.put("touch.owner", "", [contact.owner.name for _, contact in rows])


def _get_touches(table: _Table, count: int) -> list[tuple[Touch, ...]]:
    samples = {"surface": 0, "normal": _VECTOR, "point": _VECTOR, "owner": ""}
    rows = zip(*(table.get(f"touch.{name}", samples[name]) for name in samples), strict=True)
    surfaces, owners = list(Surface), {word: Owner(word) for word in table.words}
    flat = [
        (surfaces[kind], Contact(0.0, normal, point, True, owners[name]))
        for kind, normal, point, name in rows
    ]
    ends = np.cumsum([0, *table.get("touch.count", 0)]).tolist()
    return [tuple(flat[ends[tick] : ends[tick + 1]]) for tick in range(count)]
