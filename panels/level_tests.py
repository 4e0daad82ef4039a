"""The level's tests as one list, with the fields and the result of the one that is chosen."""

from collections import Counter
from typing import Any

import bpy

from ..addon.core.errors import TraverseError, sentence, sentences
from ..addon.live import findings, listed_tests
from ..addon.live.listed_tests import NOT_RUN, OUT_OF_DATE, Test
from ..addon.reports.marks import FAILED, MARKS, PASSED, mark_of
from ..addon.routes.expectations import PROVED, SEARCHED, UNSURE, VACUOUS
from ..addon.routes.level_tests import CHANGED, Case
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.level_tests import take_tests
from ..addon.scene.properties import character_data
from ..addon.scene.takes import store
from ..operators.level_tests import TRAVERSE_OT_run_tests
from .analysis import hidden_meshes, move_switches
from .base import CharacterPanel, paragraph
from .jobs import LEVEL

MOST_RESULTS, MOST_ROWS = 12, 6
ICONS = {
    FAILED: "CANCEL",
    UNSURE: "QUESTION",
    CHANGED: "INFO",
    PASSED: "CHECKMARK",
    OUT_OF_DATE: "FILE_REFRESH",
    NOT_RUN: "RADIOBUT_OFF",
}
BASES = {PROVED: "Proved", SEARCHED: "Searched, not proved", VACUOUS: "This test shows nothing"}


class TRAVERSE_UL_tests(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, name: Any
    ) -> None:
        row = layout.row(align=True)
        mark = row.row()
        mark.alert = item.mark in (FAILED, UNSURE)
        mark.label(text="", icon=ICONS[item.mark])
        row.label(text=item.name, translate=False)

    def filter_items(self, context: Any, data: Any, name: Any) -> Any:
        helper: Any = bpy.types.UI_UL_list
        shown = helper.filter_items_by_name(self.filter_name, self.bitflag_filter_item, data.rows)
        keys = [row.name.lower() if self.use_filter_sort_alpha else row.rank for row in data.rows]
        return shown, helper.sort_items_helper(list(enumerate(keys)), lambda pair: pair[1])


class TRAVERSE_PT_tests(CharacterPanel):
    bl_label = "Tests"
    bl_order = 1
    jobs = (LEVEL,)

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        listing, test = listed_tests.listing(context)
        row = layout.row(align=True)
        row.operator(TRAVERSE_OT_run_tests.bl_idname, icon="PLAY")
        row.operator_menu_enum("traverse.add_question", "kind")
        take = store.active_take(characters.active_character(context))
        if take and not take.item.is_test:
            _test_switch(layout, context, take)
        if not listing.rows:
            paragraph(layout, context, "Add a question, or play a take and use it as a test.")
            return
        rows = min(len(listing.rows), MOST_ROWS)
        layout.template_list(
            "TRAVERSE_UL_tests", "", listing, "rows", listing, "active", rows=rows, maxrows=rows
        )
        counts = Counter(each.mark for each in listing.rows)
        paragraph(layout, context, ", ".join(f"{counts[m]} {m}" for m in ICONS if counts[m]))
        if findings.of(context.scene).has_true_cases:
            hidden_meshes(layout, context)
        if test:
            if isinstance(test, store.Take):
                _test_switch(layout, context, test)
                _expectations(layout, context, test.item)
            else:
                _question(layout, context, test)
            _results(layout, context, test)


def _results(layout: Any, context: Context, test: Test) -> None:
    found = findings.of(context.scene)
    results = [(index, case) for index, case in enumerate(found.cases) if case.take == test.key]
    if not results:
        return
    box = layout.box()
    if test.key in found.stale_tests:
        box.label(text="Out of date. It was:", icon=ICONS[OUT_OF_DATE])
    results.sort(key=lambda result: MARKS.index(mark_of(result[1])))
    for index, case in results[:MOST_RESULTS]:
        _result(box, context, index, case, len(results) == 1)
    if len(results) > MOST_RESULTS:
        box.label(text=f"And {len(results) - MOST_RESULTS} more")


def _result(box: Any, context: Context, index: int, case: Case, is_alone: bool) -> None:
    mark, is_in_full = mark_of(case), case.is_news or is_alone
    row, title = box.row(align=True), sentence(f"{mark}: Go There" if is_in_full else case.name)
    go = row.operator("traverse.go_to_failure", text=title, icon=ICONS[mark], translate=False)
    go.index = index
    if is_in_full:
        paragraph(box, context, sentence(case.name) if case.places else f"Expected: {case.name}")
        for said in [*sentences(case.message), *filter(None, [BASES.get(case.basis)])]:
            paragraph(box, context, sentence(said), "DOT")
    if case.is_found:
        place, words = (box, {}) if is_in_full else (row, {"text": ""})
        place.operator("traverse.keep_way", icon="CON_FOLLOWPATH", **words).index = index


def _question(layout: Any, context: Context, row: Any) -> None:
    index = list(character_data(row.id_data).questions).index(row)
    head = layout.row(align=True)
    head.prop(row, "kind", text="")
    head.operator("traverse.ask", text="", icon="PLAY").index = index
    head.operator("traverse.remove_question", text="", icon="X").index = index
    column = layout.column()
    column.prop(row, "name", placeholder="Optional")
    if row.is_search:
        _one_or_many(column, row, "is_about_many", "place", "places")
    elif row.kind == "INSIDE":
        column.prop(row, "place", text="Bounds")
    else:
        column.prop(row, "place", text="Goal", placeholder="The start")
    if row.is_search and (row.is_open or row.avoid_name or row.kind == "UNREACHABLE"):
        _one_or_many(column, row, "avoids_many", "avoid", "avoid_all")
    more = column.row()
    more.alignment = "LEFT"
    more.prop(row, "is_open", icon="DOWNARROW_HLT" if row.is_open else "RIGHTARROW", emboss=False)
    if row.is_open:
        limits = layout.column(align=True)
        if row.kind == "REACHABLE":
            limits.prop(row, "before")
            limits.prop(row, "window")
        if row.kind != "INSIDE":
            limits.prop(row, "fall")
        layout.label(text="Moves allowed:")
        move_switches(layout, context, row)


def _one_or_many(layout: Any, row: Any, switch: str, one: str, many: str) -> None:
    line = layout.row(align=True)
    line.prop(row, many if getattr(row, switch) else one)
    line.prop(row, switch, text="", icon="OUTLINER_COLLECTION")


def _test_switch(layout: Any, context: Context, take: store.Take) -> None:
    try:
        reason = take_tests.why_not_a_test(take)
    except TraverseError:
        reason = ""  # The Takes panel says what is wrong with it.
    row = layout.row()
    row.enabled = take.item.is_test or not reason
    row.alignment, icon = "LEFT", "CHECKBOX_HLT" if take.item.is_test else "CHECKBOX_DEHLT"
    words = f'Use "{take.name}" as a Test'
    row.operator("traverse.mark_test", text=words, icon=icon, emboss=False, translate=False)
    if reason:
        paragraph(layout, context, sentence(reason), "INFO")


def _expectations(layout: Any, context: Context, item: Any) -> None:
    layout.prop(item, "is_exact")
    layout.prop(item, "goal")
    if item.has_goal_point and not item.goal:
        layout.prop(item, "has_goal_point")
        layout.row().prop(item, "goal_point", text="")
    if item.goal_name and not item.goal:
        said = f'"{item.goal_name}" is gone. Choose another goal, or untick the test to forget it.'
        paragraph(layout, context, said, "ERROR")
    column = layout.column(align=True)
    column.prop(item, "within")
    if item.goal or item.has_goal_point:
        column.prop(item, "before")
    for index, expected in enumerate(item.expected):
        row = layout.row(align=True)
        row.prop(expected, "event", text="")
        row.prop(expected, "rule", text="")
        if expected.rule == "EXACTLY":
            row.prop(expected, "count", text="")
        row.operator("traverse.remove_expectation", text="", icon="X").index = index
    layout.operator("traverse.add_expectation", icon="ADD")


CLASSES = (TRAVERSE_UL_tests, TRAVERSE_PT_tests)
