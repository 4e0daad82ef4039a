"""Argument: pytest's folder."""

import json
import sys
from pathlib import Path

sys.path += [sys.argv[-1], str(Path(__file__).resolve().parents[2] / "tests")]

from support import hashes

stored = {seed: hashes.hash_of(seed) for seed in hashes.SEEDS}
hashes.STORED.write_text(json.dumps(stored, indent=2) + "\n")
