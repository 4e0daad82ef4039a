"""Bake each capture's own path from a library that leaves that file out, and measure the result.

Each folder is one library. Prints a row for each, for the table in docs/performance.md.
"""

import argparse
import sys
from pathlib import Path

from tooling.blender import run_installed

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--rig", choices=["Mannequin", "Rigify"], default="Mannequin")
    options = parser.parse_args()
    folders = (folder.resolve() for folder in options.folders)
    sys.exit(run_installed("matching_trial.py", options.rig, *folders))
