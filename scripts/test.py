"""Lint, type-check, and run pytest inside Blender against the installed zip.

Other arguments go to pytest, so `scripts/test.py -k ledge -x` works.
"""

from __future__ import annotations  # macOS comes with Python 3.9.

import argparse
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from tooling import CACHE, PROJECT, debian, imports, tools
from tooling.blender import Blender, find_blenders

SOURCE = ["addon", "operators", "panels"]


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


def passes(blender: Blender, pytest_arguments: list[str], output: IO[bytes] | None = None) -> bool:
    with tempfile.TemporaryDirectory(prefix="traverse-test-") as folder:
        profile = Path(folder)
        blender.install(profile)
        runner = PROJECT / "scripts" / "in_blender" / "run_pytest.py"
        arguments = [tools.pytest_folder(), *pytest_arguments]
        return blender.script(profile, runner, *arguments, output=output) == 0


def failures(blenders: list[Blender], pytest_arguments: list[str]) -> list[str]:
    """Tests them all at once. The first prints as it goes, and the others when it has finished."""
    tools.pytest_folder()  # Installed before the threads can race for it.
    failed = []
    with ExitStack() as stack:
        logs = [None, *(stack.enter_context(tempfile.TemporaryFile()) for _ in blenders[1:])]
        pool = stack.enter_context(ThreadPoolExecutor())
        runs = [
            (blender, log, pool.submit(passes, blender, pytest_arguments, log))
            for blender, log in zip(blenders, logs)
        ]
        for blender, log, run in runs:
            print(f"\nTesting in {blender}", flush=True)
            if not run.result():
                failed.append(str(blender))
            if log:
                log.seek(0)
                shutil.copyfileobj(log, sys.stdout.buffer)
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", choices=["lint", "oldest", "newest"], help="run one part")
    options, pytest_arguments = parser.parse_known_args()
    suites = {"oldest": debian.OLDEST_SUITE, "newest": debian.NEWEST_SUITE}

    failed = lint() if options.only in (None, "lint") else []
    if wanted := [suite for part, suite in suites.items() if options.only in (None, part)]:
        failed += failures(find_blenders(*wanted), pytest_arguments)
    print(f"\nFAILED: {', '.join(failed)}" if failed else "\nAll checks passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
