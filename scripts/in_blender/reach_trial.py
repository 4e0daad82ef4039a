"""Arguments: pytest's folder, the number of places, and the levels."""

import sys
import time
from pathlib import Path

pytest_folder, count, *wanted = sys.argv[sys.argv.index("--") + 1 :]
sys.path += [str(Path(__file__).resolve().parents[2] / "tests"), pytest_folder]

from bl_ext.user_default.traverse import api  # noqa: E402
from bl_ext.user_default.traverse.addon.scene.level import level_files  # noqa: E402
from support import wandering  # noqa: E402
from support.scenes import ASSETS, REAL_LEVELS  # noqa: E402

print("| Level | Map | Stood on, and on the map | Of them, past a jump or climb | Routes found |")
for name in wanted or REAL_LEVELS:
    level_files.open_level(ASSETS / "levels" / name)
    world, start, began = api.load_world(), REAL_LEVELS[name][0], time.perf_counter()
    found = wandering.reach_map(world, start)
    row = [name, f"{time.perf_counter() - began:.0f} s"]
    plain, gained = wandering.places_stood_on(world, start, int(count))
    row += [f"{wandering.held(found, p)} of {len(p)}" for p in (plain + gained, gained)]
    print("|", " | ".join(row), end=" | ", flush=True)
    goals = wandering.reached_places(found, int(count))
    solved = sum(wandering.solve(world, start, goal) is not None for goal in goals)
    print(f"{solved} of {len(goals)} |", flush=True)
