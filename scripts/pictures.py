"""Make the manual's pictures and its settings page again. Arguments pick out pictures."""

import sys

from tooling.blender import run_installed

if __name__ == "__main__":
    sys.exit(run_installed("make_pictures.py", *sys.argv[1:]))
