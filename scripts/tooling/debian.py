"""A program from a newer Debian suite, unpacked into a folder and run there with bubblewrap."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from . import CACHE

OLDEST_SUITE = "trixie"
NEWEST_SUITE = "sid"
HOST_PACKAGES = ["mmdebstrap", "debian-archive-keyring", "bubblewrap"]
BLENDER_PACKAGES = [
    "blender",
    "python3-numpy",
    "python3-cattr",  # Blender 5's extension manager needs these two.
    "python3-requests",
    "libgl1",
    "libegl1",
    "libgl1-mesa-dri",
    "xvfb",  # The window tests need a display and real keys.
    "xdotool",
]
PACKAGES = {"blender": BLENDER_PACKAGES, "godot": ["godot"]}


def is_debian() -> bool:
    return Path("/etc/debian_version").exists()


def unpack(suite: str, program: str = "blender") -> Path:
    """The folder that holds the suite, made on first use."""
    name = suite if program == "blender" else f"{suite}-{program}"
    mounts = '--customize-hook=ln -sf ../proc/self/mounts "$1/etc/mtab"'
    return _made(name, suite, PACKAGES[program], "--variant=apt", mounts)


def extract(name: str, suite: str, packages: list[str], *options: str) -> Path:
    """The same with nothing set up, which needs no program of the suite's to be run."""
    return _made(name, suite, packages, "--variant=extract", *options)


def _made(name: str, suite: str, packages: list[str], *options: str) -> Path:
    folder, finished = CACHE / name, CACHE / f"{name}.finished"
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    if not (shutil.which("mmdebstrap") and shutil.which("bwrap")):
        print(f"Installing {', '.join(HOST_PACKAGES)} with apt-get.", flush=True)
        subprocess.run([*as_root, "apt-get", "update"], check=True)
        subprocess.run([*as_root, "apt-get", "install", "-y", *HOST_PACKAGES], check=True)
    if finished.exists():
        return folder

    print(f"Unpacking Debian {suite}'s {packages[0]} into {folder} (up to 1.5 GB).", flush=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    # mmdebstrap does not read the host's apt settings, and wants an empty folder.
    apt_settings = CACHE / "apt.conf"
    dump = ["apt-config", "dump", "Acquire::Check-Valid-Until", "Acquire::Check-Date"]
    apt_settings.write_bytes(subprocess.check_output(dump))
    subprocess.run([*as_root, "rm", "-rf", "--one-file-system", folder], check=True)
    contents = [f"--aptopt={apt_settings}", f"--include={','.join(packages)}", *options]
    subprocess.run([*as_root, "mmdebstrap", "--quiet", *contents, suite, folder], check=True)
    finished.touch()
    return folder


def launcher(folder: Path, shared: Iterable[Path], program: str = "blender") -> list[str]:
    """The command that starts the folder's program, with the shared folders in their places."""
    command = ["bwrap", "--die-with-parent", "--dev", "/dev", "--proc", "/proc"]
    # Bound one by one, so that the root stays ours to put mount points in.
    for name in ("usr", "etc", "var", "bin", "sbin", "lib", "lib64"):
        command += ["--ro-bind-try", str(folder / name), f"/{name}"]
    command += ["--ro-bind", "/sys", "/sys", "--bind", "/tmp", "/tmp"]
    command += ["--tmpfs", "/var/lib/xkb"] * (program == "blender")  # For Xvfb.
    for path in shared:
        command += ["--bind-try", str(path), str(path)]
    return [*command, "--setenv", "PATH", "/usr/bin:/bin", program]
