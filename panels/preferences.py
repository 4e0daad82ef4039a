"""The extension's preferences: the keys of play."""

from typing import Any

import bpy

from ..addon.scene.presets import PACKAGE
from ..addon.viewport import bindings


class TraversePreferences(bpy.types.AddonPreferences):
    bl_idname = PACKAGE

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.label(
            text="Keys during play. Click one, then press its new key. Enter and Esc are fixed."
        )
        column = layout.column(align=True)
        for name, items in bindings.user_items().items():
            row = column.split(factor=0.3)
            row.label(text=bindings.ACTIONS[name].label)
            keys = row.row(align=True)
            for item in items:
                keys.prop(item, "type", text="", event=True)


CLASSES = (TraversePreferences,)
