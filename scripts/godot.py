"""Run Debian's Godot beside the Godot preset, and say how far their paths differ."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tooling import PROJECT, debian
from tooling.blender import run_installed

PEER = PROJECT / "scripts" / "godot" / "peer.gd"


def main() -> int:
    suite = debian.unpack(debian.NEWEST_SUITE, "godot")
    with tempfile.TemporaryDirectory() as folder:
        if failed := run_installed("godot_runs.py", folder):
            return failed
        Path(folder, "project.godot").touch()
        godot = debian.launcher(suite, [PROJECT, Path(folder)], "godot")
        options = ["--headless", "--fixed-fps", "60", "--path", folder, "--script", str(PEER)]
        subprocess.run([*godot, *options], check=True, timeout=600)
        return run_installed("godot_runs.py", folder)


if __name__ == "__main__":
    sys.exit(main())
