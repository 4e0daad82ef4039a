"""A pytest plugin for `scripts/test.py`: which tests `--quick` runs, and why any were skipped."""

import json
import zlib
from collections import Counter, defaultdict
from pathlib import Path

CASES_A_TEST = 2
skips = Counter()


def pytest_addoption(parser):
    parser.addoption("--quick", metavar="SHARD/COUNT", help="a few cases of each test but the slow")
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
        fast = [item for item in group if not item.get_closest_marker("slow")]
        chosen = set(fast[:: max(1, len(fast) - 1) // (CASES_A_TEST - 1)])
        skips["left out by --quick"] += len(group) - len(chosen)
        kept |= chosen
    items[:] = [item for item in items if item in kept]


def pytest_runtest_logreport(report):
    if report.skipped:
        skips[report.longrepr[2].removeprefix("Skipped: ")] += 1


def pytest_sessionfinish(session):
    if path := session.config.getoption("--skips"):
        path.write_text(json.dumps(+skips))
