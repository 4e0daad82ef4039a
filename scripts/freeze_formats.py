"""Have a released commit write a small file of each stored format, into tests/released.

Run it once for each release that changes a format: `scripts/freeze_formats.py COMMIT FOLDER`.
"""

import argparse
import sys

from tooling import PROJECT
from tooling.blender import run_released


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("folder", help="its name under tests/released")
    options = parser.parse_args()
    output = PROJECT / "tests" / "released" / options.folder
    return run_released(options.commit, "freeze_formats.py", output)


if __name__ == "__main__":
    sys.exit(main())
