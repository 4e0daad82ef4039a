"""Edit an armature's bones, and leave the user's mode and selection as they were."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from ..context import any_window, current


@contextmanager
def editing(data: bpy.types.Armature) -> Iterator[None]:
    """Bones can be made only in Edit Mode, which Blender enters with all that is selected."""
    context, holder = current(), bpy.data.objects.new("Holder", data)
    objects = context.view_layer.objects
    active, selected = objects.active, list(objects.selected)
    mode: Any = active.mode if active else "OBJECT"
    with ExitStack() as undo:
        window = any_window()
        undo.enter_context(bpy.context.temp_override(window=window))
        if mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
            undo.callback(bpy.ops.object.mode_set, mode=mode)
        undo.callback(setattr, objects, "active", active)
        for obj in selected:
            obj.select_set(False)
            undo.callback(obj.select_set, True)
        undo.callback(bpy.data.objects.remove, holder)
        context.scene.collection.objects.link(holder)
        objects.active = holder
        bpy.ops.object.mode_set(mode="EDIT")
        undo.callback(bpy.ops.object.mode_set, mode="OBJECT")
        yield
