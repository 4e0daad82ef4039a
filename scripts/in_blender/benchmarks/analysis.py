"""Maps and questions beside those of release 0.2.0, as `timed_analysis.py` measured them."""

import json

from . import table

DOOR_SECONDS = 15
"""Of CPU time, after which a corridor is given up. Release 0.2.0 never answers for some."""
DECIMALS = {"s": 2, "times": 2, "MB": 0}


def shown(value, unit, found):
    figure = (
        f"Stopped at {DOOR_SECONDS} s" if value is None else f"{value:,.{DECIMALS[unit]}f} {unit}"
    )
    return [figure, found]


def ratio(value, old, unit):
    if value is None or unit == "times":
        return ""
    return f"Under {value / DOOR_SECONDS:.2f}" if old is None else f"{value / old:.2f}"


def measure(folder):
    now, released = (folder / f"analysis_{name}.json" for name in ("now", "before"))
    results = json.loads(now.read_text())
    header = ["Job", "Result", "Found"]
    if not released.exists():
        return table(header, [[name, *shown(*row)] for name, row in results.items()])
    before = json.loads(released.read_text())
    rows = [
        [name, *shown(*row), *shown(*before[name]), ratio(row[0], *before[name][:2])]
        for name, row in results.items()
    ]
    return table([*header, "In 0.2.0", "Found in 0.2.0", "Ratio"], rows)
