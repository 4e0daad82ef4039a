"""Give seeded notes on takes played in the real levels, and search for any that were refused."""

import argparse
import sys

from tooling.blender import run_installed

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="*", help="file names; by default all")
    parser.add_argument("--notes", type=int, default=34, help="how many on each level")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    sys.exit(
        run_installed("notes_trial.py", str(options.notes), str(options.seed), *options.levels)
    )
