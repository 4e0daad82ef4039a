"""What collides, where Play looks from, and what is drawn."""

from typing import Any

import bpy

from ..addon.scene.character.characters import active_character
from ..addon.scene.context import Context
from ..addon.scene.level.selection import rule_for
from ..addon.scene.options import scene_options
from ..addon.scene.properties import character_data, is_character
from .base import CharacterPanel, SidebarPanel, paragraph, settings_column
from .jobs import LEVEL

LAYERS = ("capsule", "flags", "state", "contacts", "ledges", "path", "roles")


class TRAVERSE_PT_collision(SidebarPanel):
    bl_label = "Collision"
    bl_order = 4
    jobs = (LEVEL,)
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        paragraph(layout, context, "What is visible collides, but not wire, or characters.")
        layout.prop(scene_options(context.scene), "show_colliders")
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in ("collide_only", "leave_out", "proxies"):
            layout.prop(scene_options(context.scene), name)
        obj = context.view_layer.objects.active
        if obj and not is_character(obj):
            layout.label(text=obj.name, icon="OBJECT_DATA")
            layout.prop(obj, "traverse_collision")
            if rule := rule_for(context.scene, obj):
                paragraph(layout, context, rule)


class TRAVERSE_PT_play_camera(CharacterPanel):
    bl_label = "Play Camera"
    bl_order = 5
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        column = settings_column(layout)
        for name in ("distance", "height", "lens"):
            column.prop(character_data(active_character(context)).play_camera, name)


class TRAVERSE_PT_overlays(SidebarPanel):
    bl_label = "Overlays"
    bl_order = 6  # Or it would stay over the panels that first show later.
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(scene_options(context.scene), "show_overlays", text="")

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        options = scene_options(context.scene)
        grid = layout.grid_flow(columns=2, row_major=True, even_columns=True)
        grid.active = options.show_overlays
        for layer in LAYERS:
            grid.prop(options, f"show_{layer}")
        if options.show_flags:
            grid.prop(options, "show_bits")


CLASSES = (TRAVERSE_PT_collision, TRAVERSE_PT_play_camera, TRAVERSE_PT_overlays)
