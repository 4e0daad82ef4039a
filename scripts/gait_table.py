"""Measure the built-in walk and run beside motion capture. Prints the table of docs/motion.md."""

import sys

from tooling.blender import run_installed

if __name__ == "__main__":
    sys.exit(run_installed("gait_table.py"))
