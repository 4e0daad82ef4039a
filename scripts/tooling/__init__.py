"""What the scripts share: finding Blender, installing the extension, and the development tools."""

import os
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "traverse"
