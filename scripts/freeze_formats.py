"""Have a released commit write a small file of each stored format, into tests/released.

Run it once for each release that changes a format: `scripts/freeze_formats.py COMMIT FOLDER`.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from tooling import PROJECT, debian, tools
from tooling.blender import find_blenders


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("folder", help="its name under tests/released")
    options = parser.parse_args()
    [blender] = find_blenders(debian.OLDEST_SUITE)  # Older Blenders cannot open a newer one's file.
    with tempfile.TemporaryDirectory(prefix="traverse-") as scratch:
        source, profile = Path(scratch, "source"), Path(scratch, "profile")
        source.mkdir()
        archive = subprocess.check_output(["git", "archive", options.commit], cwd=PROJECT)
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        blender.install(profile, source)
        script = PROJECT / "scripts" / "in_blender" / "freeze_formats.py"
        output = PROJECT / "tests" / "released" / options.folder
        return blender.script(profile, script, tools.pytest_folder(), source / "tests", output)


if __name__ == "__main__":
    sys.exit(main())
