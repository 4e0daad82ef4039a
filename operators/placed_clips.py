"""Put clips at frames of the active take."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty

from ..addon.core.errors import TraverseError
from ..addon.scene.bake import conforming
from ..addon.scene.character import characters
from ..addon.scene.context import Context, current
from ..addon.scene.rigs import binding, placed_clips
from .base import LocalCharacterOperator, Result, RowOperator, TakeOperator, active_take
from .rigs import RigOperator

_offered: list[tuple[str, str, str]] = []
"""Blender does not keep the strings of an enum's items alive."""


def _actions(_self: Any, context: Any) -> list[tuple[str, str, str]]:
    try:
        root = characters.active_character(context or current())
        rig, offered = binding.required_rig(root), placed_clips.offered_to(root)
    except TraverseError:
        return []
    _offered[:] = [
        (action.name_full, action.name + ("" if owner == rig else f"  (from {owner.name})"), "")
        for action, owner in offered.items()
    ]
    return _offered


class TRAVERSE_OT_place_clip(RigOperator, TakeOperator, LocalCharacterOperator):
    """Play an action from the current frame, at the next bake. It can be another humanoid's"""

    bl_idname = "traverse.place_clip"
    bl_label = "Place Clip"
    bl_options = {"UNDO"}
    bl_property = "action"

    if TYPE_CHECKING:
        action: str
    else:
        action: EnumProperty(name="Action", items=_actions)

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not bpy.data.actions:
            raise TraverseError("the file has no action to place")

    def invoke(self, context: Any, event: bpy.types.Event) -> Result:
        context.window_manager.invoke_search_popup(self)
        return {"CANCELLED"}

    def run(self, context: Context) -> str:
        action = next((each for each in bpy.data.actions if each.name_full == self.action), None)
        if action is None:
            raise TraverseError("no action in the file moves an armature")
        frame = round(conforming.frame_in(active_take(context)))
        placed = placed_clips.place(active_take(context), action, frame)
        return f'"{placed.name}" starts on frame {frame}. Bake to see it'


class TRAVERSE_OT_remove_placed_clip(RowOperator, TakeOperator, LocalCharacterOperator):
    """Take this clip out of the take. Its action stays in the file"""

    bl_idname = "traverse.remove_placed_clip"
    bl_label = "Remove Placed Clip"

    def run(self, context: Context) -> None:
        placed_clips.remove(active_take(context), self.index)


class TRAVERSE_OT_find_loop(RowOperator, RigOperator, TakeOperator, LocalCharacterOperator):
    """Move In and Out to the cleanest cycle that is between them, and loop that"""

    bl_idname = "traverse.find_loop"
    bl_label = "Find Loop"

    def run(self, context: Context) -> str:
        take = active_take(context)
        row = take.item.placed[self.checked_index(take.item.placed, "placed clip")]
        span = placed_clips.find_loop(take.character, row.action, (row.in_point, row.out_point))
        (row.in_point, row.out_point), row.loop = span, True
        return f"It loops frames {span[0]:g} to {span[1]:g} of its action. Bake to see it"


CLASSES = (TRAVERSE_OT_place_clip, TRAVERSE_OT_find_loop, TRAVERSE_OT_remove_placed_clip)
