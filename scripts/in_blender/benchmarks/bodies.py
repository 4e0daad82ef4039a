"""A body's bake and Play beside those of release 0.2.0, as `timed_bodies.py` measured them."""

import json

from . import table

DECIMALS = {"s": 2, "ms": 1, "MB": 0}


def measure(folder):
    now, before = (json.loads((folder / f"bodies_{n}.json").read_text()) for n in ("now", "before"))
    rows = []
    for name, (value, unit) in now.items():
        old, _ = before[name]
        figures = (f"{each:,.{DECIMALS[unit]}f} {unit}" for each in (value, old))
        rows.append([name, *figures, f"{value / old:.2f}" if old else ""])
    return table(["Measure", "Result", "In 0.2.0", "Ratio"], rows)
