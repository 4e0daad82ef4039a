"""Measure Traverse, beside Jolt's CharacterVirtual where that has a like figure.

Prints the tables of docs/performance.md. The Jolt parts need Node, and install a pinned package.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tooling import PROJECT
from tooling.blender import run_installed, run_released
from tooling.tools import node_package

PARTS = ("ticks", "level_ticks", "agreement", "loading", "crowds", "overlays", "takes", "directing")
PARTS += ("analysis", "sizes", "clips", "matching", "bodies", "exports")
ANALYSIS_JOBS = ("boxes", "maps", "questions", "reruns", "doors")
LAST_RELEASE, SIDE_BY_SIDE = "811c009", ("analysis", "bodies", "exports")
"""0.2.0, and the parts that are timed against it."""
NEED_JOLT = {"ticks", "level_ticks", "agreement"}


def run_jolt(folder: Path) -> None:
    peer = node_package("jolt")
    jobs = json.loads((folder / "jobs.json").read_text())
    results = []
    # A process for each, since Jolt's heap is fixed and a large mesh fills it.
    for job in jobs.values():
        (folder / "job.json").write_text(json.dumps([job]))
        subprocess.run(["node", peer / "peer.js", folder / "job.json", folder / "out"], check=True)
        results += json.loads((folder / "out").read_text())
    (folder / "jolt.json").write_text(json.dumps(dict(zip(jobs, results))))


def time_side_by_side(part: str, folder: Path, options: argparse.Namespace) -> int:
    script, before = f"timed_{part}.py", folder / f"{part}_before.json"
    jobs = (options.job or ANALYSIS_JOBS) if part == "analysis" else ()
    is_alone = part == "analysis" and options.skip_release
    if not is_alone and (failed := run_released(LAST_RELEASE, script, before, *jobs)):
        return failed
    return run_installed(script, PROJECT / "tests", folder / f"{part}_now.json", *jobs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    add = parser.add_argument_group("for analysis").add_argument
    add("--job", nargs="+", action="extend", choices=ANALYSIS_JOBS, help="by default all")
    add("--skip-release", action="store_true", help="do not time release 0.2.0 as well")
    options = parser.parse_args()
    parts = options.parts or (["analysis"] if options.job else list(PARTS))
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown part {min(unknown)}")
    with tempfile.TemporaryDirectory(prefix="traverse-benchmark-") as folder:
        if shared := [part for part in parts if part in NEED_JOLT]:
            if failed := run_installed("benchmark.py", folder, "prepare", *shared):
                return failed
            run_jolt(Path(folder))
        for part in SIDE_BY_SIDE:
            if part in parts and (failed := time_side_by_side(part, Path(folder), options)):
                return failed
        return run_installed("benchmark.py", folder, "measure", *parts)


if __name__ == "__main__":
    sys.exit(main())
