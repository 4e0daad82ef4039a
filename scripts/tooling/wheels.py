"""The SDL wheel that each platform's zip holds, for gamepads."""

from __future__ import annotations  # macOS comes with Python 3.9.

import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from . import CACHE

NAME, VERSION = "pysdl2_dll", "2.32.10"
# fmt: off
WHEELS = {
    "windows-x64": ("win_amd64",
                    "65eba83d68c33b22aa5eca6c9a8521cff5044435ecd5b49521068df82674de6a"),
    "macos-arm64": ("macosx_11_0_universal2",
                    "5ccbd89cd2a032f4ac890606dfe5c33874c0e5e909b2e667438ad7d7fc7fcc5d"),
    "macos-x64": ("macosx_10_11_x86_64",
                  "cab126a82c2bd2cd79b6cb8da906916884789c9f4f1ae4cf861f26438ce651a4"),
    "linux-x64": ("manylinux_2_28_x86_64",
                  "1e6139e3ce832d95d8376b77f4c9288bef34d6b131f844f2a5fcc8873ce8e6da"),
    "linux-arm64": ("manylinux_2_28_aarch64",
                    "248b1c6c6ba1f43e964f2f9bc723ee4ce39892aca840aee6de25da90c46f685d"),
}
"""By Blender's name for the platform: the wheel's tag, and its SHA-256."""
# fmt: on


def this_platform() -> str | None:
    """None if there is no wheel for it."""
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    processor = "arm64" if platform.machine().lower() in ("arm64", "aarch64") else "x64"
    return name if (name := f"{system}-{processor}") in WHEELS else None


def wheel_for(name: str, python: str | Path = sys.executable) -> Path:
    """It is downloaded once, by that Python's pip."""
    tag, digest = WHEELS[name]
    wheel = CACHE / "wheels" / f"{NAME}-{VERSION}-py2.py3-none-{tag}.whl"
    if not wheel.exists():
        with tempfile.TemporaryDirectory() as folder:
            pinned = Path(folder, "requirements.txt")
            pinned.write_text(f"{NAME}=={VERSION} --hash=sha256:{digest}\n")
            options = ["-q", "--no-deps", "--only-binary=:all:", "--platform", tag, "-r", pinned]
            command = [python, "-m", "pip", "download", *options, "--dest", wheel.parent]
            subprocess.run(command, check=True)
    return wheel
