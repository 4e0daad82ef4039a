"""Open the manual, which is installed with the extension."""

from pathlib import Path

import bpy

from ..addon.formats import manual
from ..addon.scene.context import Context
from ..addon.scene.profile import user_folder
from .base import TraverseOperator

MANUAL = Path(__file__).parents[1] / "docs"


def write_pages() -> Path:
    """Gives the first. They go in the profile, since the extension's folder may be read-only."""
    folder = user_folder("manual", create=True)
    for source in MANUAL.glob("*.md"):
        (folder / f"{source.stem}.html").write_text(manual.page_of(source), "utf-8")
    return folder / "index.html"


class TRAVERSE_OT_open_manual(TraverseOperator):
    """Open the manual in your browser. It needs no network"""

    bl_idname = "traverse.open_manual"
    bl_label = "Manual"
    bl_options = set()

    def run(self, context: Context) -> str:
        bpy.ops.wm.path_open(filepath=str(first := write_pages()))
        return f"The manual is at {first}"


CLASSES = (TRAVERSE_OT_open_manual,)
