"""Judge the level's answers against random play, on seeded levels or on a folder of level files.

`scripts/oracle.py --seed 17 --count 1` runs one seed again, and prints the route of each finding.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tooling import PROJECT, debian, tools
from tooling.blender import find_blenders

SUFFIXES = (".blend", ".glb", ".gltf", ".obj", ".fbx")
SEED_TICKS, FILE_TICKS = 12_000, 100_000
SEED_SECONDS, FILE_SECONDS = 60, 900
MOST_NAMED = 12


def files_in(path: Path, seed: int, preset: str) -> list[dict]:
    folder = path if path.is_dir() else path.parent
    listed = folder / "starts.json"
    starts = json.loads(listed.read_bytes()) if listed.exists() else {}
    paths = sorted(folder.iterdir()) if path.is_dir() else [path]
    return [
        {"path": str(each), "start": starts.get(each.name), "seed": seed, "preset": preset}
        for each in paths
        if each.suffix.lower() in SUFFIXES and each.is_file()
    ]


def run(cases: list, job: dict, shares: int) -> list[dict]:
    """A row for each level that was judged to its end."""
    [blender] = find_blenders(debian.OLDEST_SUITE)
    script, pytest_folder = PROJECT / "scripts" / "in_blender" / "oracle.py", tools.pytest_folder()
    with tempfile.TemporaryDirectory(prefix="traverse-") as folder:
        blender.install(profile := Path(folder, "profile"))

        def run_share(share: int) -> list[dict]:
            path, results = Path(folder, f"{share}.json"), Path(folder, f"{share}.jsonl")
            results.touch()
            own = {"cases": cases[share::shares], "results": str(results)}
            path.write_text(json.dumps({**job, **own}))
            blender.script(profile, script, pytest_folder, path)
            return [json.loads(line) for line in results.read_text().splitlines()]

        with ThreadPoolExecutor(shares) as pool:
            return [row for rows in pool.map(run_share, range(shares)) for row in rows]


def print_tally(rows: list[dict], expected: int) -> None:
    counts, levels = Counter(), defaultdict(list)
    for row in sorted(rows, key=lambda row: (len(row["name"]), row["name"])):
        counts.update(row["counts"])
        for kind in row["findings"]:
            levels[kind].append(row["name"])
    print("\n| Answers | Count |\n|---|---|")
    for name, count in sorted(counts.items()):
        print(f"| {name} | {count:,.0f} |")
    if levels:
        print("\n| Finding | Levels | The first of them |\n|---|---|---|")
    for kind, names in sorted(levels.items()):
        print(f"| {kind} | {len(names):,} | {', '.join(names[:MOST_NAMED])} |")
    slowest = sorted(rows, key=lambda row: -row["seconds"])[:3]
    times = ", ".join(f"{row['name']} {row['seconds']:.1f} s" for row in slowest)
    print(f"\n{sum(row['seconds'] for row in rows):,.0f} s of CPU. The slowest: {times}.")
    faulty = sum(bool(row["findings"]) for row in rows)
    unsure = sum(count for name, count in counts.items() if "could not tell" in name)
    print(f"{len(rows):,} of {expected:,} levels judged, {faulty:,} with a finding.", end=" ")
    print(f"{unsure:,} answers could not tell.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("levels", nargs="?", type=Path, help="a level file or a folder; starts.json has the starts")
    add("--seed", type=int, default=0, help="the first level's, or for files that of the play")
    add("--count", type=int, default=2000, help="how many seeded levels")
    add("--preset", default="Action", help="for level files")
    add("--ticks", type=int, help="of random play on each level")
    add("--seconds", type=float, help="of CPU time, after which a level is given up")
    add("--jobs", type=int, default=os.cpu_count() or 1, help="how many Blenders at once")
    add("--keep", type=Path, help="a folder for each level that has a finding, and its routes")
    options = parser.parse_args()
    if options.levels:
        cases = files_in(options.levels.resolve(), options.seed, options.preset)
    else:
        cases = list(range(options.seed, options.seed + options.count))
    if not cases:
        parser.error("there is no level to judge")
    job = {
        "ticks": options.ticks or (FILE_TICKS if options.levels else SEED_TICKS),
        "seconds": options.seconds or (FILE_SECONDS if options.levels else SEED_SECONDS),
        "keep": options.keep and str(options.keep.resolve()),
        "with_routes": len(cases) == 1,
    }
    rows = run(cases, job, max(1, min(options.jobs, len(cases))))
    print_tally(rows, len(cases))
    return int(len(rows) < len(cases) or any(row["findings"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
