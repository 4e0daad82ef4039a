"""Make the manual's pictures and its pages of names again. Arguments name single pictures."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tooling import PROJECT
from tooling.blender import run_installed

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        failed = run_installed("make_pictures.py", folder, *sys.argv[1:])
        # Blender writes no GIF, so ImageMagick joins the frames.
        for film in () if failed else Path(folder).iterdir():
            options = ["+dither", "-colors", "96", "-layers", "optimize"]
            joined = PROJECT / "docs" / "pictures" / f"{film.name}.gif"
            stills = sorted(film.iterdir())
            subprocess.run(["convert", "-delay", "8", *stills, *options, joined], check=True)
    sys.exit(failed)
