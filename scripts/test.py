"""Lint, type-check, and run pytest inside Blender against the installed zip.

Other arguments go to pytest, so `scripts/test.py -k ledge -x` works.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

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


def passes(blender: Blender, pytest_arguments: list[str]) -> bool:
    print(f"\nTesting in {blender}", flush=True)
    with tempfile.TemporaryDirectory(prefix="traverse-test-") as folder:
        profile = Path(folder)
        blender.install(profile)
        runner = PROJECT / "scripts" / "in_blender" / "run_pytest.py"
        return blender.script(profile, runner, tools.pytest_folder(), *pytest_arguments) == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", choices=["lint", "oldest", "newest"], help="run one part")
    options, pytest_arguments = parser.parse_known_args()
    suites = {"oldest": debian.OLDEST_SUITE, "newest": debian.NEWEST_SUITE}

    failed = lint() if options.only in (None, "lint") else []
    if wanted := [suite for part, suite in suites.items() if options.only in (None, part)]:
        blenders = find_blenders(*wanted)
        failed += [str(blender) for blender in blenders if not passes(blender, pytest_arguments)]
    print(f"\nFAILED: {', '.join(failed)}" if failed else "\nAll checks passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
