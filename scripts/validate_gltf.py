"""Export plain and awkward characters as glTF, and give them to Khronos's validator."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tooling.blender import run_installed
from tooling.tools import node_package


def main() -> int:
    validator = node_package("gltf_validator") / "validate.js"
    with tempfile.TemporaryDirectory(prefix="traverse-gltf-") as folder:
        if failed := run_installed("export_samples.py", folder):
            return failed
        return subprocess.call(["node", validator, *sorted(Path(folder).glob("*.glb"))])


if __name__ == "__main__":
    sys.exit(main())
