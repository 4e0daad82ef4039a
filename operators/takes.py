"""Manage takes, and make new ones from old."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ..addon.core.checks import coordinates
from ..addon.core.errors import TraverseError
from ..addon.formats import blend
from ..addon.formats.takes import Recording
from ..addon.scene.bake import conforming, planning
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.enums import live_items
from ..addon.scene.properties import character_data
from ..addon.scene.takes import guides, inputs, retakes, store
from ..addon.simulation import registry
from ..addon.simulation.ability import Button
from .base import LocalCharacterOperator, Result, TakeOperator, active_take


class TRAVERSE_OT_duplicate_take(TakeOperator, LocalCharacterOperator):
    """Copy the active take"""

    bl_idname = "traverse.duplicate_take"
    bl_label = "Duplicate Take"

    def run(self, context: Context) -> None:
        store.duplicate(active_take(context))


class TRAVERSE_OT_delete_take(TakeOperator, LocalCharacterOperator):
    """Delete the active take. Its bake stays"""

    bl_idname = "traverse.delete_take"
    bl_label = "Delete Take"

    def run(self, context: Context) -> None:
        store.delete(active_take(context))


class TRAVERSE_OT_trim_take(TakeOperator, LocalCharacterOperator):
    """Keep only the part of the active take that is between two frames"""

    bl_idname = "traverse.trim_take"
    bl_label = "Trim Take"

    if TYPE_CHECKING:
        first: int
        last: int
    else:
        first: IntProperty(name="First Frame", default=-1_000_000, options={"SKIP_SAVE"})
        last: IntProperty(name="Last Frame", default=1_000_000, options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: bpy.types.Event) -> Result:
        """With no frames given, ask for them."""
        if self.properties.is_property_set("first") or self.properties.is_property_set("last"):
            return self.execute(context)
        try:
            conforming.follow_slides(active_take(context).character)
            clock = planning.clock_of(context.scene, active_take(context).shown_trace)
        except TraverseError as error:
            return self.refuse(error)
        self.first, self.last = clock.first, clock.last
        manager: bpy.types.WindowManager = context.window_manager
        return manager.invoke_props_dialog(self)

    def run(self, context: Context) -> None:
        retakes.trim(active_take(context), self.first, self.last)


class TRAVERSE_OT_delete_input(TakeOperator, LocalCharacterOperator):
    """Delete the chosen input, and run the take again without it"""

    bl_idname = "traverse.delete_input"
    bl_label = "Delete Input"

    def run(self, context: Context) -> None:
        inputs.edit(active_take(context), 0, 0)


class TRAVERSE_OT_edit_input_anyway(TakeOperator, LocalCharacterOperator):
    """Make the edit, and lose the moves that it names"""

    bl_idname = "traverse.edit_input_anyway"
    bl_label = "Do It Anyway"

    def run(self, context: Context) -> None:
        listing = inputs.listing(take := active_take(context))
        if not listing.is_waiting:
            raise TraverseError("no edit is waiting")
        first, ticks = listing.waiting
        inputs.edit(take, first, ticks, anyway=True)


class TRAVERSE_OT_resimulate(TakeOperator, LocalCharacterOperator):
    """Run the active take's inputs again with today's level and settings, as a new take"""

    bl_idname = "traverse.resimulate"
    bl_label = "Run Again"

    def run(self, context: Context) -> str:
        take = active_take(context)
        return retakes.resimulate(take.character, take).item.note


class GuideOperator(LocalCharacterOperator):
    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if character_data(characters.active_character(context)).guide is None:
            raise TraverseError("choose a curve to follow")


class TRAVERSE_OT_follow_curve(GuideOperator):
    """Make a take that follows the curve, and presses a button at each of its marks"""

    bl_idname = "traverse.follow_curve"
    bl_label = "Make Take"

    def run(self, context: Context) -> None:
        root = characters.active_character(context)
        trace, arrived = guides.follow_curve(root, character_data(root).guide)
        take = store.add_take(root, Recording(trace))
        if not arrived:
            place = coordinates(trace.states[-1].position, ".1f")
            take.item.note = f"Stuck at {place}, short of the curve's end"
            self.report({"WARNING"}, take.item.note)


class TRAVERSE_OT_add_mark(GuideOperator):
    """Add an empty at the 3D cursor that marks where this button is pressed"""

    bl_idname = "traverse.add_mark"
    bl_label = "Add Mark"

    if TYPE_CHECKING:
        button: str
    else:
        button: EnumProperty(
            name="Button",
            items=live_items(lambda: registry.declared(Button)),
            default=blend.number_of("jump"),
        )

    def run(self, context: Context) -> None:
        if curve := character_data(characters.active_character(context)).guide:
            guides.add_mark(context.scene, curve, self.button)


CLASSES = (
    TRAVERSE_OT_duplicate_take,
    TRAVERSE_OT_delete_take,
    TRAVERSE_OT_trim_take,
    TRAVERSE_OT_delete_input,
    TRAVERSE_OT_edit_input_anyway,
    TRAVERSE_OT_resimulate,
    TRAVERSE_OT_follow_curve,
    TRAVERSE_OT_add_mark,
)
