"""Write the hashes of the seeded runs again. Only a deliberate change to the rules calls for it."""

import sys

from tooling.blender import run_installed

if __name__ == "__main__":
    sys.exit(run_installed("store_hashes.py"))
