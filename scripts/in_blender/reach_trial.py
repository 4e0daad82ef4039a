"""Arguments: pytest's folder, the number of places, the number of routes, and the levels."""

import sys
from pathlib import Path

pytest_folder, places, routes, *wanted = sys.argv[sys.argv.index("--") + 1 :]
sys.path += [str(Path(__file__).resolve().parents[2] / "tests"), pytest_folder]

from bl_ext.user_default.traverse import api  # noqa: E402
from bl_ext.user_default.traverse.addon.scene.level import level_files  # noqa: E402
from support import nudges, wandering  # noqa: E402
from support.scenes import ASSETS, REAL_LEVELS  # noqa: E402

print("| Level | Places on the map | Of them, past a jump or climb | Climbs on the map | Routes |")
for name in wanted or REAL_LEVELS:
    level_files.open_level(ASSETS / "levels" / name)
    world, start = api.load_world(), REAL_LEVELS[name][0]
    found = wandering.reach_map(world, start)
    plain, gained, lips = wandering.places_stood_on(world, start, int(places))
    row = [name, *(f"{wandering.held(found, p)} of {len(p)}" for p in (plain + gained, gained))]
    row.append(f"{len(lips) - len(wandering.off_the_ledge_map(world, lips))} of {len(lips)}")
    print("|", " | ".join(row), end=" | ", flush=True)
    goals = wandering.reached_places(found, int(routes))
    solved = sum(wandering.solve(world, start, goal) is not None for goal in goals)
    print(f"{solved} of {len(goals)} |", flush=True)
if not wanted:
    print(nudges.trial())
