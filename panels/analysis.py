"""The level designer's questions, and the level's tests."""

from typing import Any

import bpy

from ..addon.analysis.obstacles import obstacles_of
from ..addon.core.errors import TraverseError
from ..addon.navigation.moves import WALK, all_moves, untried
from ..addon.overlay import findings
from ..addon.routes.level_tests import tally
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.options import scene_options
from ..addon.scene.takes import store, take_tests
from ..operators.base import sentence
from ..operators.level_tests import TRAVERSE_OT_run_tests
from .base import CharacterPanel, big_button, paragraph, shown_settings


class TRAVERSE_PT_level(CharacterPanel):
    bl_label = "Level"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        options, found = scene_options(context.scene), findings.of(context.scene)
        row = layout.row(align=True)
        row.operator("traverse.ledge_map")
        row.operator("traverse.reach_map")
        if found.has_maps:
            row.operator("traverse.clear_maps", text="", icon="X")
        row = layout.row()
        row.prop(options, "show_refused")
        row.prop(options, "show_arcs")
        layout.label(text="Moves allowed:")
        grid = layout.grid_flow(columns=2, row_major=True, even_columns=True, align=True)
        settings = shown_settings(context)
        for move in all_moves(settings):
            if move.name != WALK:
                grid.prop_enum(options, "moves", move.name)
        if settings and untried(settings):
            paragraph(layout, context, untried(settings), "INFO")
        layout.separator()
        layout.operator("traverse.pick_goal", icon="EYEDROPPER")
        layout.prop(options, "goal")
        row = layout.row()
        row.enabled = options.goal is not None
        row.operator("traverse.find_route", icon="CON_FOLLOWPATH")
        if found.miss:
            paragraph(layout, context, str(found.miss[0]), "INFO")


class TRAVERSE_PT_metrics(CharacterPanel):
    bl_label = "Metrics"
    bl_parent_id = "TRAVERSE_PT_level"

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        row = layout.row(align=True)
        row.operator("traverse.measure")
        row.operator("traverse.add_gym")
        measured = findings.of(context.scene).metrics
        if measured and measured[0] == shown_settings(context):
            column = layout.column(align=True)
            for obstacle in obstacles_of(measured[0]):
                size, split = measured[1][obstacle.name], column.split(factor=0.72)
                split.label(text=obstacle.label)
                split.label(text="none" if size is None else obstacle.shown(size))


class TRAVERSE_PT_tests(CharacterPanel):
    bl_label = "Tests"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        if take := store.active_take(characters.active_character(context)):
            _test_switch(layout, context, take)
            if take.item.is_test:
                _expectations(layout, context, take.item)
        big_button(layout, context, TRAVERSE_OT_run_tests, "CHECKMARK")
        found = findings.of(context.scene)
        if found.cases and findings.TESTS not in found.stale:
            layout.label(text=tally(found.cases))
        elif found.cases:
            layout.label(text=f"Out of date: {tally(found.cases)}", icon="ERROR")
        for index, case in enumerate(found.cases):
            if not case.passed:
                box = layout.box()
                box.operator("traverse.go_to_failure", text=case.test, icon="ERROR").index = index
                paragraph(box, context, f"Expected: {case.name}")
                paragraph(box, context, sentence(case.message))


def _test_switch(layout: Any, context: Context, take: store.Take) -> None:
    try:
        reason = take_tests.why_not_a_test(take)
    except TraverseError:
        reason = ""  # The Takes panel says what is wrong with it.
    row = layout.row()
    row.enabled = take.item.is_test or not reason
    row.prop(take.item, "is_test", text=f"Use {take.name} as a Test", translate=False)
    if reason:
        paragraph(layout, context, sentence(reason), "INFO")


def _expectations(layout: Any, context: Context, item: Any) -> None:
    layout.prop(item, "goal")
    if item.goal_name and not item.goal:
        said = f'"{item.goal_name}" is gone. Choose another goal, or untick the test to forget it.'
        paragraph(layout, context, said, "ERROR")
    column = layout.column(align=True)
    column.prop(item, "within")
    if item.goal:
        column.prop(item, "before")
    for index, expected in enumerate(item.expected):
        row = layout.row(align=True)
        row.prop(expected, "event", text="")
        row.prop(expected, "rule", text="")
        if expected.rule == "EXACTLY":
            row.prop(expected, "count", text="")
        row.operator("traverse.remove_expectation", text="", icon="X").index = index
    layout.operator("traverse.add_expectation", icon="ADD")


CLASSES = (TRAVERSE_PT_level, TRAVERSE_PT_metrics, TRAVERSE_PT_tests)
