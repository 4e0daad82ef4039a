"""Play at random for a long time, with an independent judge watching every tick."""

import argparse
import sys

from tooling.blender import run_installed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ticks", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0, help="the first run's seed")
    parser.add_argument("--everything", action="store_true", help="with every move and role")
    options = parser.parse_args()
    return run_installed(
        "soak.py", str(options.ticks), str(options.seed), *["all"] * options.everything
    )


if __name__ == "__main__":
    sys.exit(main())
