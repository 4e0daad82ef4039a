"""Hold the reach map and the route search against random play on the real levels."""

import argparse
import sys

from tooling.blender import run_installed

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="*", help="file names; by default all")
    parser.add_argument("--places", type=int, default=100, help="how many on each level")
    options = parser.parse_args()
    sys.exit(run_installed("reach_trial.py", str(options.places), *options.levels))
