"""The level designer's maps, routes and measurements."""

from typing import Any

import bpy

from ..addon.analysis.obstacles import obstacles_of
from ..addon.live import findings
from ..addon.navigation.moves import WALK, moves_in
from ..addon.overlay import role_marks
from ..addon.replay.windows import WIDEST
from ..addon.reports.marks import hidden_note
from ..addon.scene import units
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.options import scene_options
from ..addon.scene.takes import store
from .base import CharacterPanel, paragraph, shown_settings
from .jobs import LEVEL

MOST_PRESSES = 10


class TRAVERSE_PT_level(CharacterPanel):
    bl_label = "Maps and Routes"
    jobs = (LEVEL,)

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        options, found = scene_options(context.scene), findings.of(context.scene)
        row = layout.row(align=True)
        row.operator("traverse.ledge_map")
        row.operator("traverse.reach_map")
        if found.has_maps:
            row.operator("traverse.clear_maps", text="", icon="X")
        if found.reach:
            layout.operator(
                "traverse.compare_maps", icon="ARROW_LEFTRIGHT", depress=bool(found.before)
            )
            paragraph(layout, context, found.reach.effort or "Still looking")
        row = layout.row()
        row.prop(options, "show_arcs")
        if found.ledges:
            row.prop(options, "show_refused")
        layout.operator("traverse.pick_goal", icon="EYEDROPPER")
        layout.prop(options, "goal")
        if options.goal:
            layout.operator("traverse.find_route", icon="CON_FOLLOWPATH")
        if found.miss:
            paragraph(layout, context, str(found.miss[0]), "INFO")
        is_true = found.miss or (found.causes.keys() & findings.MAPS) - found.stale
        if is_true and not found.has_true_cases:  # Or the Tests panel says it.
            hidden_meshes(layout, context)
        if take := store.active_take(characters.active_character(context)):
            _windows(layout, context, take)


class TRAVERSE_PT_moves(CharacterPanel):
    bl_label = "Moves Allowed"
    bl_parent_id = "TRAVERSE_PT_level"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        move_switches(layout, context, scene_options(context.scene))


class TRAVERSE_PT_metrics(CharacterPanel):
    bl_label = "Metrics"
    bl_parent_id = "TRAVERSE_PT_level"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        row = layout.row(align=True)
        row.operator("traverse.measure")
        row.operator("traverse.add_gym")
        measured = findings.of(context.scene).metrics
        if measured and measured[0] == shown_settings(context):
            column = layout.column(align=True)
            rows = [("", "Limit", "Comfort")]
            for obstacle in obstacles_of(measured[0]):
                sizes = (each[obstacle.name] for each in measured[1:])
                limit, easy = ("none" if size is None else obstacle.shown(size) for size in sizes)
                rows.append((obstacle.label, limit, easy))
            for label, limit, easy in rows:
                split = column.split(factor=0.54)
                split.label(text=label)
                figures = split.row()
                figures.label(text=limit)
                figures.label(text=easy)


def hidden_meshes(layout: Any, context: Context) -> None:
    if names := findings.of(context.scene).hidden:
        paragraph(layout, context, hidden_note(names), "HIDE_ON")
        layout.operator("traverse.collide_hidden")


def move_switches(layout: Any, context: Context, owner: Any) -> None:
    grid = layout.grid_flow(columns=2, row_major=True, even_columns=True, align=True)
    roles = role_marks.roles_in(context.scene).names
    for move in moves_in(shown_settings(context), roles):
        if move.name != WALK:
            grid.prop_enum(owner, "moves", move.name)


def _windows(layout: Any, context: Context, take: store.Take) -> None:
    layout.operator("traverse.time_presses", icon="TIME")
    windows, column = findings.of(context.scene).windows_of(take), layout.column(align=True)
    tightest = sorted(windows, key=lambda window: window.seconds)[:MOST_PRESSES]
    for window in sorted(tightest, key=lambda window: window.tick):
        split = column.split(factor=0.66)
        split.alert = window.is_tight
        frame = take.shown_trace.first_frame_showing(window.tick, units.frame_rate(context.scene))
        split.label(text=f"{window.type.replace('_', ' ').capitalize()}, frame {frame}")
        split.label(text=f"{window.seconds:.2f} s{'+' * (max(window[-2:]) >= WIDEST)}")
    if len(windows) > MOST_PRESSES:
        column.label(text=f"And {len(windows) - MOST_PRESSES} easier ones")


CLASSES = (TRAVERSE_PT_level, TRAVERSE_PT_moves, TRAVERSE_PT_metrics)
