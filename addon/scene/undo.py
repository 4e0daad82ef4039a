"""Undo steps for changes that an operator's own step would not hold."""

from typing import Any

import bpy

from .context import current


def is_editing() -> bool:
    return current().mode not in ("OBJECT", "POSE")


def push(message: str) -> None:
    """In an editing mode a step holds only what is being edited, so step out to make it."""
    obj = current().view_layer.objects.active
    mode: Any = obj.mode if obj else "OBJECT"
    steps_out = is_editing()
    if steps_out:
        bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.ed.undo_push(message=message)
    if steps_out:
        bpy.ops.object.mode_set(mode=mode)
