"""Make the manual's pictures and its settings page again. Arguments name pictures to limit it to."""

import sys
import tempfile
from pathlib import Path

from tooling import PROJECT, debian, tools
from tooling.blender import find_blenders


def main() -> int:
    [blender] = find_blenders(debian.OLDEST_SUITE)
    with tempfile.TemporaryDirectory(prefix="traverse-pictures-") as folder:
        blender.install(Path(folder))
        script = PROJECT / "scripts" / "in_blender" / "make_pictures.py"
        return blender.script(Path(folder), script, tools.pytest_folder(), *sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
