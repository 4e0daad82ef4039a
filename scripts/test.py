"""Lint, type-check, and run pytest inside Blender against the installed zip.

Other arguments go to pytest, so `scripts/test.py -k ledge -x` works.
"""

from __future__ import annotations  # So that Python 3.9 gets as far as its message.

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from tooling import CACHE, PROJECT, debian, imports, tools, wheels
from tooling.blender import Blender, find_blenders

SOURCE = ["addon", "operators", "panels"]
QUICK_SHARDS = 2
OLDEST_PYTHON = (3, 10)
"""For mypy and the import rules."""

Job = tuple[Blender, list[str]]


class Result(NamedTuple):
    passed: bool
    skips: Counter[str]
    """By reason."""


def lint() -> list[str]:
    """The names of the checks that failed."""
    python = tools.lint_python()
    failed = []
    for arguments in (["check"], ["format", "--check"]):
        if subprocess.run([python, "-m", "ruff", *arguments, "--no-cache"], cwd=PROJECT).returncode:
            failed.append(f"ruff {arguments[0]}")
    with tempfile.TemporaryDirectory() as folder:
        # mypy needs the package's folder to have the package's name.
        package = Path(folder, "traverse")
        for name in SOURCE:
            shutil.copytree(PROJECT / name, package / name)
        shutil.copy2(PROJECT / "__init__.py", package)
        options = ["--config-file", PROJECT / "pyproject.toml", "--cache-dir", CACHE / "mypy"]
        if subprocess.run(
            [python, "-m", "mypy", *options, "-p", "traverse"], cwd=folder
        ).returncode:
            failed.append("mypy")
    if broken := list(imports.violations(PROJECT)):
        print("\n".join(broken))
        failed.append("import rules")
    return failed


def run_tests(blender: Blender, arguments: list[str], output: IO[bytes] | None = None) -> Result:
    with tempfile.TemporaryDirectory(prefix="traverse-test-") as folder:
        profile, skips = Path(folder), Path(folder, "skips.json")
        blender.install(profile, platform=wheels.this_platform())
        runner = PROJECT / "scripts" / "in_blender" / "run_pytest.py"
        arguments = [str(tools.pytest_folder()), f"--skips={skips}", *arguments]
        code = blender.script(profile, runner, *arguments, output=output)
        return Result(code == 0, Counter(json.loads(skips.read_bytes()) if skips.exists() else {}))


def run_together(jobs: list[Job]) -> tuple[list[str], Counter[str]]:
    """What failed, and the skips. The first prints as it goes, and the others when it has ended."""
    tools.pytest_folder()  # Installed before the threads can race for it.
    if platform := wheels.this_platform():
        wheels.wheel_for(platform, tools.lint_python())
    failed, skips = [], Counter()
    with ExitStack() as stack:
        logs = [None, *(stack.enter_context(tempfile.TemporaryFile()) for _ in jobs[1:])]
        pool = stack.enter_context(ThreadPoolExecutor())
        runs = [pool.submit(run_tests, *job, log) for job, log in zip(jobs, logs)]
        for (blender, _), log, run in zip(jobs, logs, runs):
            print(f"\nTesting in {blender}", flush=True)
            if not run.result().passed:
                failed.append(str(blender))
            skips += run.result().skips
            if log:
                log.seek(0)
                shutil.copyfileobj(log, sys.stdout.buffer)
    return failed, skips


def closing_line(failed: list[str], blenders: list[Blender], skips: Counter[str]) -> str:
    verdict = f"FAILED: {', '.join(dict.fromkeys(failed))}." if failed else "Passed."
    if not blenders:
        return f"{verdict} No tests were run."
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in skips.most_common())
    skipped = f"Skipped: {reasons}" if skips else "Nothing was skipped"
    return f"{verdict} Tested in {' and '.join(map(str, blenders))}. {skipped}."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", choices=["lint", "oldest", "newest"], help="run one part")
    parser.add_argument("--quick", action="store_true", help="a minute's worth, in one Blender")
    parser.add_argument("--all", action="store_true", help="every case in every Blender")
    options, pytest_arguments = parser.parse_known_args()
    if sys.version_info < OLDEST_PYTHON:
        parser.error("the tests need Python 3.10 or later")
    suites = {"oldest": debian.OLDEST_SUITE, "newest": debian.NEWEST_SUITE}

    wanted = [suite for part, suite in suites.items() if options.only in (None, part)]
    blenders = find_blenders(*wanted[: 1 if options.quick else None]) if wanted else []
    jobs = [(blender, pytest_arguments) for blender in blenders]
    if len(blenders) > 1 and not options.all:
        shares = (f"--share={index}/{len(blenders)}" for index in range(len(blenders)))
        jobs = [(blender, [share, *pytest_arguments]) for blender, share in zip(blenders, shares)]
    if options.quick and blenders:
        shards = (f"--quick={index}/{QUICK_SHARDS}" for index in range(QUICK_SHARDS))
        jobs = [(blenders[0], [shard, *pytest_arguments]) for shard in shards]

    linted = lint() if options.only in (None, "lint") else []
    failed, skips = run_together(jobs) if jobs else ([], Counter())
    failed = linted + failed
    print(f"\n{closing_line(failed, blenders, skips)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
