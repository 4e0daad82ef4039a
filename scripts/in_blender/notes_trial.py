"""Arguments: pytest's folder, the number of notes, the seed, and the levels."""

import sys
from pathlib import Path

pytest_folder, count, seed, *wanted = sys.argv[sys.argv.index("--") + 1 :]
sys.path += [str(Path(__file__).resolve().parents[2] / "tests"), pytest_folder]

from bl_ext.user_default.traverse import api  # noqa: E402
from bl_ext.user_default.traverse.addon.scene.level import level_files  # noqa: E402
from support import notes  # noqa: E402
from support.blind_search import can_be_done  # noqa: E402
from support.scenes import ASSETS, REAL_LEVELS  # noqa: E402

CHECKED = 5
"""The search is also given one in this many of those that were accepted, to show its strength."""

HEADS = "Notes", "Accepted", "Faulty", "Refused, but searched out", "The search on accepted ones"
print("| Level |", " | ".join(HEADS), "|")
for name in wanted or REAL_LEVELS:
    level_files.open_level(ASSETS / "levels" / name)
    faults, missed, found = [], [], []
    for note in notes.notes_on(api.load_world(), REAL_LEVELS[name], int(count), int(seed)):
        done = notes.directed(*note)
        if done:
            faults.append(bool(notes.faults(*note, *done)))
        if not done or len(faults) % CHECKED == 0:
            (found if done else missed).append(can_be_done(*note, notes.followers_of(*note)))
    row = name, count, len(faults), sum(faults), sum(missed), f"{sum(found)} of {len(found)}"
    print("|", " | ".join(map(str, row)), "|", flush=True)
