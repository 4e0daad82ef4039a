"""Find a Blender, and install the extension into a scratch profile of it."""

from __future__ import annotations  # macOS comes with Python 3.9.

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from . import CACHE, PROJECT, debian, tools, wheels

OLDEST_VERSION = (4, 2)
MANIFEST = "blender_manifest.toml"
ASSETS = Path(os.environ.get("TRAVERSE_ASSETS") or PROJECT.parent / "shared" / "assets").resolve()


@dataclass(frozen=True)
class Blender:
    command: list[str]
    version: tuple[int, ...]

    def __str__(self) -> str:
        return "Blender " + ".".join(map(str, self.version))

    def environment(self, profile: Path) -> dict[str, str]:
        return os.environ | {
            "BLENDER_USER_RESOURCES": str(profile),
            "TRAVERSE_ASSETS": str(ASSETS),
            "PYTHONPYCACHEPREFIX": str(CACHE / "bytecode"),
        }

    def run(self, profile: Path, *arguments: str | Path, output: IO[bytes] | None = None) -> int:
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment(profile), stdout=output, stderr=output
        ).returncode

    def script(
        self, profile: Path, script: Path, *arguments: str | Path, output: IO[bytes] | None = None
    ) -> int:
        """Run a Python file with no window."""
        options = ["--background", "--python-exit-code", "1", "--python"]
        return self.run(profile, *options, script, "--", *arguments, output=output)

    def build(
        self, profile: Path, archive: Path, source: Path = PROJECT, platform: str | None = None
    ) -> None:
        """With a platform, the zip holds its wheel."""
        with tempfile.TemporaryDirectory(prefix="traverse-") as folder:
            if platform:
                source = _with_wheel(source, Path(folder, "traverse"), platform)
            places = ["--source-dir", source, "--output-filepath", archive]
            self._command(profile, "extension", "build", *places)
        self._command(profile, "extension", "validate", archive)

    def install(self, profile: Path, source: Path = PROJECT, platform: str | None = None) -> None:
        """Build the zip in the profile's folder, and install it there."""
        profile.mkdir(parents=True, exist_ok=True)
        self.build(profile, archive := profile / "traverse.zip", source, platform)
        options = ["--repo", "user_default", "--enable"]
        self._command(profile, "extension", "install-file", *options, archive)
        self._command(profile, "traverse", "--help")  # install-file can fail and still exit with 0.

    def _command(self, profile: Path, *arguments: str | Path) -> None:
        command = [*self.command, "--command", *map(str, arguments)]
        done = subprocess.run(command, env=self.environment(profile), capture_output=True)
        if done.returncode:
            sys.exit(f"{self} failed:\n{(done.stdout + done.stderr).decode()}")


def _with_wheel(source: Path, copy: Path, platform: str) -> Path:
    """The project's own manifest lists no wheel, so that a fresh clone builds as it is."""
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns(".*", "build", "dist", "tests"))
    (copy / "wheels").mkdir()
    wheel = Path(shutil.copy(wheels.wheel_for(platform), copy / "wheels"))
    lines = f'platforms = ["{platform}"]\nwheels = ["./wheels/{wheel.name}"]\n'
    (copy / MANIFEST).write_text(lines + (source / MANIFEST).read_text("utf-8"), "utf-8")
    return copy


def find_blenders(*suites: str) -> list[Blender]:
    """The user's own Blender if there is one, or else one from each Debian suite."""
    if chosen := os.environ.get("BLENDER"):
        blender = _identify([chosen])
        if blender is None:
            sys.exit(f"BLENDER is set to {chosen}, which is not Blender 4.2 or later.")
        return [blender]
    for path in _usual_places():
        if blender := _identify([str(path)]):
            return [blender]
    if not debian.is_debian():
        sys.exit(
            "Blender 4.2 or later was not found. Get it from https://www.blender.org/download/, "
            "then put it on PATH or set BLENDER to the program."
        )
    found = [blender for suite in suites if (blender := _from_suite(suite))]
    return found or sys.exit("No Blender could be set up.")


def run_installed(script: str, *arguments: str | Path) -> int:
    """Run one of the scripts in `in_blender`, with the extension in a scratch profile.

    Its first argument is the folder that holds pytest, which the tests' helpers import.
    """
    [blender] = find_blenders(debian.OLDEST_SUITE)
    with tempfile.TemporaryDirectory(prefix="traverse-") as folder:
        blender.install(Path(folder), platform=wheels.this_platform())
        path = PROJECT / "scripts" / "in_blender" / script
        return blender.script(Path(folder), path, tools.pytest_folder(), *arguments)


def run_released(commit: str, script: str, *arguments: str | Path) -> int:
    """The same with an earlier commit installed. The second argument is that commit's tests."""
    [blender] = find_blenders(debian.OLDEST_SUITE)  # Older Blenders cannot open a newer one's file.
    with tempfile.TemporaryDirectory(prefix="traverse-") as scratch:
        source, profile = Path(scratch, "source"), Path(scratch, "profile")
        source.mkdir()
        archive = subprocess.check_output(["git", "archive", commit], cwd=PROJECT)
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        blender.install(profile, source)
        path = PROJECT / "scripts" / "in_blender" / script
        return blender.script(profile, path, tools.pytest_folder(), source / "tests", *arguments)


def _from_suite(suite: str) -> Blender | None:
    shared = [Path.home(), CACHE, PROJECT, ASSETS, Path(tempfile.gettempdir())]
    if authority := os.environ.get("XAUTHORITY"):
        shared.append(Path(authority))
    try:
        blender = _identify(debian.launcher(debian.unpack(suite), shared))
    except subprocess.CalledProcessError:
        blender = None
    if blender is None:
        message = f"Blender from Debian {suite} CANNOT BE INSTALLED OR STARTED"
        if suite != debian.NEWEST_SUITE:
            sys.exit(message)
        print(f"\n{'!' * 80}\n{message}; going on without it.\n{'!' * 80}\n", flush=True)
    return blender


def _usual_places() -> list[Path]:
    on_path = shutil.which("blender")
    programs = Path(os.environ.get("PROGRAMFILES", "C:/Program Files"))
    patterns = [
        (Path("/Applications"), "Blender*.app/Contents/MacOS/Blender"),
        (Path.home(), "Applications/Blender*.app/Contents/MacOS/Blender"),
        (programs, "Blender Foundation/Blender*/blender.exe"),
        (programs.parent, "Program Files*/Steam/steamapps/common/Blender/blender.exe"),
        (Path("/opt"), "blender*/blender"),
        (Path("/snap/bin"), "blender"),
        (Path.home(), "blender*/blender"),
    ]
    found = [path for base, glob in patterns for path in sorted(base.glob(glob), reverse=True)]
    return [Path(on_path), *found] if on_path else found


def _identify(command: list[str]) -> Blender | None:
    try:
        output = subprocess.run([*command, "--version"], capture_output=True, text=True).stdout
    except OSError:
        return None
    match = re.search(r"Blender (\d+)\.(\d+)\.(\d+)", output)
    version = tuple(map(int, match.groups())) if match else ()
    return Blender(command, version) if version >= OLDEST_VERSION else None
