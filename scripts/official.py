"""Test the zip on the official builds of Blender, which are PyPI's `bpy` wheels.

It needs a Debian host. They are for x86-64, so on any other processor they are emulated, which
takes a few minutes for each. Other arguments go to pytest.
"""

from __future__ import annotations  # macOS comes with Python 3.9.

import argparse
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tooling import CACHE, PROJECT, debian, tools
from tooling.blender import find_blenders

TESTS = [
    "released",
    "simulation/test_hashes.py",
    "scene/test_export.py::test_a_rigify_shot_is_exported_as_shown",
]
LIBRARIES = [
    *("libstdc++6", "libx11-6", "libxrender1", "libxxf86vm1", "libxfixes3", "libxi6", "libsm6"),
    *("libxkbcommon0", "libice6", "libgl1", "libegl1", "libxext6", "libxt6", "libgomp1"),
]


class Build(NamedTuple):
    suite: str
    """The Debian release that has its Python."""
    python: str
    numpy: str
    """As blender.org's download has it."""


BUILDS = {
    "4.2": Build("bookworm", "3.11", "1.24.3"),
    "4.5": Build("bookworm", "3.11", "1.26.4"),
    "5.2": Build("trixie", "3.13", "2.3.4"),
}


def packages_of(version: str) -> Path:
    """A folder that holds `bpy` and what it needs."""
    build, options = BUILDS[version], ["--only-binary=:all:", "--no-compile"]
    options.append("--ignore-requires-python")  # pip checks the Python that it runs in.
    wanted = [f"bpy=={version}.*", f"numpy=={build.numpy}", "--python-version", build.python]
    wanted += ["--platform=manylinux_2_28_x86_64", "--platform=manylinux2014_x86_64"]
    return tools.packages_in(CACHE / f"bpy-{version}", *options, *wanted)


def python_of(build: Build) -> tuple[Path, list[str | Path]]:
    """Its root, and the command that starts it."""
    packages = [f"python{build.python}", *LIBRARIES]
    root = debian.extract(f"{build.suite}-amd64", build.suite, packages, "--architectures=amd64")
    folders = [root / name / "x86_64-linux-gnu" for name in ("lib", "usr/lib")]
    loader = next(path for each in folders if (path := each / "ld-linux-x86-64.so.2").exists())
    command = [loader, "--library-path", ":".join(map(str, folders))]
    if platform.machine() != "x86_64":
        emulator = debian.extract("qemu", debian.OLDEST_SUITE, ["qemu-user"])
        command = [emulator / "usr/bin/qemu-x86_64", "-cpu", "max", *command]
    return root, [*command, root / f"usr/bin/python{build.python}"]


def passes(version: str, archive: Path, arguments: list[str]) -> bool:
    root, python = python_of(BUILDS[version])
    with tempfile.TemporaryDirectory(prefix="traverse-") as profile:
        shutil.unpack_archive(archive, Path(profile, "extensions/user_default/traverse"))
        # The host's OpenBLAS settings would be for another processor.
        inherited = {name: value for name, value in os.environ.items() if "OPENBLAS" not in name}
        environment = inherited | {
            "BLENDER_USER_RESOURCES": profile,
            "TRAVERSE_BPY_PYTHON": shlex.join(map(str, python)),
            "PYTHONHOME": str(root / "usr"),
            "PYTHONPATH": str(packages_of(version)),
            "PYTHONPYCACHEPREFIX": str(CACHE / "bytecode"),
            "PYTHONDONTWRITEBYTECODE": "",
        }
        script = PROJECT / "scripts" / "in_blender" / "as_module.py"
        command = [*python, script, "--", tools.pytest_folder(), *arguments]
        return subprocess.run(command, env=environment).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", choices=BUILDS, help="one version")
    options, arguments = parser.parse_known_args()
    versions = [options.only] if options.only else list(BUILDS)
    if not debian.is_debian():
        sys.exit("This needs Debian, or a system that is made from it.")
    [blender] = find_blenders(debian.OLDEST_SUITE)
    with tempfile.TemporaryDirectory(prefix="traverse-") as folder:
        blender.build(Path(folder), archive := Path(folder, "traverse.zip"))
        failed = [each for each in versions if not passes(each, archive, [*TESTS, *arguments])]
    print(f"FAILED on {', '.join(failed)}." if failed else f"Passed on {', '.join(versions)}.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
