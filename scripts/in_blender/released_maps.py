"""Time release 0.1.0's reach maps. Arguments: pytest's folder, its tests, and a scratch folder."""

import json
import sys
import time
from pathlib import Path

pytest_folder, tests, scratch = sys.argv[sys.argv.index("--") + 1 :]
sys.path += [tests, pytest_folder]

from bl_ext.user_default.traverse import api  # noqa: E402
from bl_ext.user_default.traverse.addon.scene import level_files  # noqa: E402
from support import wandering  # noqa: E402
from support.scenes import ASSETS, REAL_LEVELS  # noqa: E402

times = {}
for name in ("recast_nav_test.obj", "zdm2.blend") if ASSETS.is_dir() else ():
    level_files.open_level(ASSETS / "levels" / name)
    began = time.perf_counter()
    wandering.reach_map(api.load_world(), REAL_LEVELS[name][0])
    times[name] = time.perf_counter() - began
Path(scratch, "released.json").write_text(json.dumps(times))
