"""The extension's preferences: the keys of play."""

from collections import Counter
from typing import Any

import bpy

from ..addon.play import bindings
from ..addon.scene.profile import PACKAGE
from ..operators.manual import TRAVERSE_OT_open_manual
from ..operators.play import TRAVERSE_OT_reset_keys


class TraversePreferences(bpy.types.AddonPreferences):
    bl_idname = PACKAGE

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator(TRAVERSE_OT_open_manual.bl_idname, icon="HELP")
        layout.label(
            text="Keys during play. Click one, then press its new key. Enter and Esc are fixed."
        )
        column = layout.column(align=True)
        uses = Counter(key for keys in bindings.current_keys().values() for key in set(keys))
        for name, items in bindings.user_items().items():
            row = column.split(factor=0.3)
            row.label(text=bindings.actions()[name].label)
            keys = row.row(align=True)
            for item in items:
                cell = keys.row(align=True)
                cell.alert = uses[item.type] > 1
                cell.prop(item, "type", text="", event=True)
        if shared := [bindings.key_name(key) for key, count in uses.items() if count > 1]:
            layout.label(text=f"Bound to more than one action: {', '.join(shared)}", icon="ERROR")
        layout.operator(TRAVERSE_OT_reset_keys.bl_idname)


CLASSES = (TraversePreferences,)
