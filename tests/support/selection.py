"""A pytest plugin for `scripts/test.py`: which tests a process runs, and why any were skipped."""

import json
import zlib
from collections import Counter, defaultdict
from pathlib import Path

skips = Counter()


def pytest_addoption(parser):
    parser.addoption(
        "--quick", metavar="SHARD/COUNT", help="the first and last case of each quick test"
    )
    parser.addoption("--share", metavar="SHARD/COUNT", help="its part of each test's cases")
    parser.addoption("--skips", type=Path, help="where to write how many were skipped, by reason")


def pytest_collection_modifyitems(config, items):
    for option, choose in (("--quick", keep_quick), ("--share", keep_share)):
        if value := config.getoption(option):
            choose(items, *map(int, value.split("/")))


def keep_share(items, shard, count):
    """The Blenders deal out the cases of a test that has enough, so each still runs every test."""
    cases = defaultdict(list)
    for item in items:
        cases[item.function].append(item)
    dropped = set()
    for group in cases.values():
        if len(group) >= count and not group[0].get_closest_marker("everywhere"):
            # Not in turn, or one Blender would get every case of a parameter with two values.
            dealt = sorted(group, key=lambda item: zlib.crc32(item.nodeid.encode()))
            dropped |= set(group) - set(dealt[shard::count])
    items[:] = [item for item in items if item not in dropped]


def keep_quick(items, shard, count):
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
