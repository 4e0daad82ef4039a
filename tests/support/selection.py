"""A pytest plugin for `scripts/test.py`: which tests `--quick` runs, and why any were skipped."""

import json
import zlib
from collections import Counter, defaultdict
from pathlib import Path

skips = Counter()


def pytest_addoption(parser):
    parser.addoption(
        "--quick", metavar="SHARD/COUNT", help="the first and last case of each quick test"
    )
    parser.addoption("--skips", type=Path, help="where to write how many were skipped, by reason")


def pytest_collection_modifyitems(config, items):
    if not (quick := config.getoption("--quick")):
        return
    shard, count = map(int, quick.split("/"))
    cases = defaultdict(list)
    for item in items:
        if zlib.crc32(item.nodeid.split("[")[0].encode()) % count == shard:
            cases[item.function].append(item)
    kept = set()
    for group in cases.values():
        is_slow = group[0].get_closest_marker("slow") or "window" in group[0].fixturenames
        chosen = set() if is_slow else {group[0], group[-1]}
        skips["left out by --quick"] += len(group) - len(chosen)
        kept |= chosen
    items[:] = [item for item in items if item in kept]


def pytest_runtest_logreport(report):
    if report.skipped:
        skips[report.longrepr[2].removeprefix("Skipped: ")] += 1


def pytest_sessionfinish(session):
    if path := session.config.getoption("--skips"):
        path.write_text(json.dumps(+skips))
