"""Random play at length. Arguments: pytest's folder, the ticks, the first seed, and maybe "all"."""

import sys
from collections import Counter
from pathlib import Path

pytest_folder, ticks, first_seed, *everything = sys.argv[sys.argv.index("--") + 1 :]
sys.path += [str(Path(__file__).resolve().parents[2] / "tests"), pytest_folder]

from support import random_play  # noqa: E402
from support.scenes import ASSETS, REAL_LEVELS  # noqa: E402

RUN_TICKS = 2000
REAL_SHARE = 0.3


def cases(seeds):
    names = list(REAL_LEVELS) if ASSETS.is_dir() else []
    each = int(len(seeds) * REAL_SHARE / len(REAL_LEVELS))
    for seed in seeds[: len(seeds) - each * len(names)]:
        make = random_play.case_with_everything if everything else random_play.random_case
        yield f"random level, seed {seed}", make(seed, RUN_TICKS)
    for name in names:
        runs = random_play.real_cases(name, seeds[:each], RUN_TICKS, bool(everything))
        yield from ((f"{name}, seed {seed}", run) for seed, run in zip(seeds, runs, strict=False))


done, faulty, fastest, events = 0, 0, 0.0, Counter()
for label, case in cases(range(int(first_seed), int(first_seed) + -(-int(ticks) // RUN_TICKS))):
    trace = case[0]
    done += len(trace.commands)
    fastest = max(fastest, *(sum(v * v for v in state.velocity) ** 0.5 for state in trace.states))
    events.update(event.type for event in trace.events)
    if found := random_play.faults(*case):
        faulty += 1
        print(f"FAULT {label}, at tick {'; '.join(found[:3])}", flush=True)
print(f"{done:,} ticks, at up to {fastest:.0f} m/s. Runs with a fault: {faulty}.")
print(", ".join(f"{count:,} {name}" for name, count in events.most_common()))
sys.exit(1 if faulty else 0)
