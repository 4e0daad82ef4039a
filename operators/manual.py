"""Open the manual, which is installed with the extension."""

import bpy

from ..addon.scene import manual
from ..addon.scene.context import Context
from .base import TraverseOperator


class TRAVERSE_OT_open_manual(TraverseOperator):
    """Open the manual in your browser. It needs no network"""

    bl_idname = "traverse.open_manual"
    bl_label = "Manual"
    bl_options = set()

    def run(self, context: Context) -> str:
        bpy.ops.wm.path_open(filepath=str(first := manual.write_pages()))
        return f"The manual is at {first}"


CLASSES = (TRAVERSE_OT_open_manual,)
