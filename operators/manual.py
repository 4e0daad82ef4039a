"""Open the manual, which is installed with the extension."""

from pathlib import Path

import bpy

from ..addon.scene.context import Context
from .base import TraverseOperator

MANUAL = Path(__file__).parents[1] / "docs"


class TRAVERSE_OT_open_manual(TraverseOperator):
    """Open the folder that holds the manual. Start with tutorial.md"""

    bl_idname = "traverse.open_manual"
    bl_label = "Manual"
    bl_options = set()

    def run(self, context: Context) -> str:
        bpy.ops.wm.path_open(filepath=str(MANUAL))
        return f"The manual is in {MANUAL}"


CLASSES = (TRAVERSE_OT_open_manual,)
