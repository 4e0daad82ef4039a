"""Write some runs for Godot or, once it has played them, compare. Arguments: two folders."""

import json
import sys
from pathlib import Path

import numpy as np

pytest_folder, folder = sys.argv[sys.argv.index("--") + 1 :]
sys.path += [str(Path(__file__).resolve().parents[2] / "tests"), pytest_folder]

from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS  # noqa: E402
from support.engines import JUMPS  # noqa: E402
from support.levels import block, box, floor, join, ramp, wall  # noqa: E402
from support.runs import Run, towards  # noqa: E402

SETTLING = 30


def inputs(*rows):
    """Each row is a count of ticks, a stick, and whether jump is pressed on the first."""
    rows = (SETTLING, (0, 0), False), *rows
    return [[*stick, jumps and not tick] for count, stick, jumps in rows for tick in range(count)]


EAST, GROUND = (1, 0), floor(40)
RUNS = {
    **{
        f"A jump, {name}": (GROUND, inputs((30, (before, 0), False), (80, (after, 0), True)))
        for name, (before, after) in JUMPS.items()
    },
    "Turns on level ground": (GROUND, inputs(*((20, towards(70 * n), False) for n in range(8)))),
    "Into a wall, and along it": (
        join(GROUND, wall((2, -9), (2, 30))),
        inputs((120, towards(40), False)),
    ),
    "A jump onto a 0.8 m block": (
        join(GROUND, block(4, 0.8)),
        inputs((24, EAST, False), (70, EAST, True)),
    ),
    "A jump under a ceiling": (join(GROUND, box(-3, 9, -3, 3, 2.5, 3)), inputs((60, EAST, True))),
    "Off a 2 m drop": (
        join(box(-3, 2, -3, 3, -2, 0), GROUND - (0, 0, 2)),
        inputs((100, EAST, False)),
    ),
    "Up a 20° slope": (ramp([(-9, 0), (2, 0), (22, 7.28)]), inputs((120, EAST, False))),
    "Down a 20° slope": (ramp([(-9, 0), (2, 0), (22, -7.28)]), inputs((120, EAST, False))),
}


def ours(triangles, commands):
    run = Run(triangles, **PRESETS["Godot"])
    for x, y, jumps in commands:
        run.tick((x, y), *["jump"] * jumps)
    return np.column_stack([run.path, run.grounded])[1:]


def flight(path):
    """Its length, from the last tick on the ground to the first."""
    aloft = np.flatnonzero(path[SETTLING:, 3] == 0) + SETTLING
    return f"{path[aloft[-1] + 1, 0] - path[aloft[0] - 1, 0]:.2f} m" if len(aloft) else ""


if (played := Path(folder, "paths.json")).exists():
    print("| Run | Furthest apart | At the end | Flight in Godot | Ours |")
    for name, theirs in json.loads(played.read_text(encoding="utf-8")).items():
        paths = np.array(theirs, float), ours(*RUNS[name])
        gaps = np.linalg.norm((paths[0] - paths[1])[SETTLING:, :3], axis=1)
        print(
            "|",
            " | ".join([name, f"{gaps.max():.3f} m", f"{gaps[-1]:.3f} m", *map(flight, paths)]),
            "|",
        )
else:
    runs = {
        name: {"corners": triangles.reshape(-1, 3).tolist(), "inputs": commands}
        for name, (triangles, commands) in RUNS.items()
    }
    Path(folder, "runs.json").write_text(json.dumps(runs), encoding="utf-8")
