"""How a take is baked, and its camera."""

import bpy

from ..addon.camera.follow import Framing
from ..addon.scene.context import Context
from ..addon.scene.options import scene_options
from ..addon.scene.properties import character_data
from ..operators.bake import TRAVERSE_OT_bake_camera
from ..operators.base import active_take
from .base import CharacterPanel, TakePanel, settings_column
from .jobs import SHOT


class TRAVERSE_PT_bake_options(CharacterPanel):
    bl_label = "Bake Options"
    bl_parent_id = "TRAVERSE_PT_takes"
    bl_options = {"DEFAULT_CLOSED"}
    jobs = (SHOT,)

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        options = scene_options(context.scene)
        layout.prop(options, "key_spacing", text="")
        if options.key_spacing != "EVERY":
            tolerances = settings_column(layout)
            tolerances.prop(options, "tolerance")
            tolerances.prop(options, "angle_tolerance")
        switches = settings_column(layout)
        switches.prop(options, "blend")
        for name in (
            "polish_follows",
            "ease_visual",
            "ease_turns",
            "in_place",
            "as_strip",
            "timeline_markers",
        ):
            switches.prop(options, name)
        switches.prop_search(options, "camera_lead", context.scene, "objects")


class TRAVERSE_PT_camera(TakePanel):
    bl_label = "Camera"

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        bake = TRAVERSE_OT_bake_camera.bl_idname
        layout.operator(bake, text="Bake the Played View", icon="VIEW_CAMERA")
        column = settings_column(layout)
        for name in Framing._fields:
            column.prop(character_data(active_take(context).character).camera, name)
        column.operator(bake, text="Bake a Follow View", icon="CON_CAMERASOLVER").follow = True


CLASSES = (TRAVERSE_PT_bake_options, TRAVERSE_PT_camera)
