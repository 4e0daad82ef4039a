"""Run pytest in this Blender. Arguments: the folder that holds pytest, then pytest's own."""

import os
import sys
from pathlib import Path

pytest_folder, *arguments = sys.argv[sys.argv.index("--") + 1 :]
sys.path.insert(0, pytest_folder)

import pytest  # noqa: E402

# From inside tests/, pytest never sees the root __init__.py and imports no second copy of it.
os.chdir(Path(__file__).resolve().parents[2] / "tests")
sys.exit(int(pytest.main(arguments)))
