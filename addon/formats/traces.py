"""A trace as JSON or CSV."""

import csv
import functools
from pathlib import Path

from ..core.files import Writer, json_writer
from ..simulation.trace import Trace

SUFFIXES = (".json", ".csv")
CSV_COLUMNS = (
    *("tick", "time", "x", "y", "z", "vx", "vy", "vz", "heading", "height"),
    *("flags", "state", "clip", "ledge_x", "ledge_y", "ledge_z", "events"),
)


def trace_writer(trace: Trace, path: Path) -> Writer:
    if path.suffix.lower() == ".csv":
        return functools.partial(_write_csv, trace)
    return json_writer(trace.to_dict())


def _write_csv(trace: Trace, path: Path) -> None:
    events: dict[int, list[str]] = {}
    for event in trace.events:
        events.setdefault(event.tick, []).append(event.type)
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(CSV_COLUMNS)
        for tick in range(len(trace.states)):
            row = trace.tick_to_dict(tick)
            table.writerow(
                [
                    *(tick, row["time"], *row["position"], *row["velocity"]),
                    *(row[name] for name in ("heading", "height", "flags", "state", "clip")),
                    *(row["ledge"] or ("", "", "")),
                    " ".join(events.get(tick, ())),
                ]
            )
