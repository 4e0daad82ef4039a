"""Build a zip for each platform into dist/, with the SDL wheel that reads gamepads."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tooling import PROJECT, debian, wheels
from tooling.blender import MANIFEST, find_blenders

PLAIN = "plain"
"""The zip with no wheel, which runs anywhere and reads no gamepad."""


def main() -> int:
    known = [PLAIN, *wheels.WHEELS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platforms", nargs="*", help=f"any of {', '.join(known)}; by default all")
    names = parser.parse_args().platforms or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"there is no platform {unknown[0]}: choose from {', '.join(known)}")
    [blender] = find_blenders(debian.OLDEST_SUITE)
    [version] = re.findall(r'^version = "(.*)"', (PROJECT / MANIFEST).read_text("utf-8"), re.M)
    (PROJECT / "dist").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="traverse-") as profile:
        for name in names:
            archive = PROJECT / "dist" / f"traverse-{version}-{name}.zip"
            try:
                blender.build(Path(profile), archive, platform=None if name == PLAIN else name)
            except subprocess.CalledProcessError:
                sys.exit(f"pip could not get SDL for {name}. The plain zip needs none.")
            print(archive)
    return 0


if __name__ == "__main__":
    sys.exit(main())
