"""The pinned development tools, each set installed once into a folder of the cache."""

from __future__ import annotations  # macOS comes with Python 3.9.

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from . import CACHE, PROJECT


def lint_python() -> Path:
    """A Python that has ruff, mypy and the Blender stubs."""
    requirements, folder = _place("lint")
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (folder / "finished").exists():
        print(f"Installing the lint tools into {folder}.", flush=True)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", requirements], check=True)
        (folder / "finished").touch()
    return python


def pytest_folder() -> Path:
    """A folder with pytest alone in it, for Blender's own Python to import from."""
    requirements, folder = _place("test")
    return packages_in(folder, "-r", requirements)


def packages_in(folder: Path, *wanted: str | Path) -> Path:
    """They are installed there once."""
    if not (folder / "finished").exists():
        print(f"Installing {folder}.", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        install = ["-m", "pip", "install", "-q", "--target", folder, *wanted]
        subprocess.run([lint_python(), *install], check=True)
        (folder / "finished").touch()
    return folder


def node_package(name: str) -> Path:
    """A copy of one of the scripts' folders, with what its package.json asks for installed."""
    if not (npm := shutil.which("npm")):
        sys.exit("This needs Node.js 20 or later, with npm, on PATH.")
    shutil.copytree(PROJECT / "scripts" / name, CACHE / name, dirs_exist_ok=True)
    subprocess.run([npm, "install", "--silent", "--ignore-scripts"], cwd=CACHE / name, check=True)
    return CACHE / name


def _place(purpose: str) -> tuple[Path, Path]:
    requirements = PROJECT / "scripts" / f"requirements-{purpose}.txt"
    digest = hashlib.sha256(requirements.read_bytes()).hexdigest()[:12]
    return requirements, CACHE / f"{purpose}-{digest}"
