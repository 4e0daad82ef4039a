"""The level's tests: takes that are marked, questions, and their results."""

from typing import Any

import bpy

from ..addon.core.errors import TraverseError, sentence, sentences
from ..addon.live import findings
from ..addon.routes.level_tests import Case, tally
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.level_tests import take_tests
from ..addon.scene.properties import character_data
from ..addon.scene.takes import store
from ..operators.level_tests import TRAVERSE_OT_run_tests
from .analysis import move_switches
from .base import CharacterPanel, big_button, paragraph
from .jobs import LEVEL

MOST_RESULTS = 12


class TRAVERSE_PT_tests(CharacterPanel):
    bl_label = "Tests"
    jobs = (LEVEL,)

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        root = characters.active_character(context)
        if take := store.active_take(root):
            _test_switch(layout, context, take)
            if take.item.is_test:
                _expectations(layout, context, take.item)
        for index, row in enumerate(character_data(root).questions):
            _question(layout.box(), context, index, row)
        layout.operator_menu_enum("traverse.add_question", "kind", icon="QUESTION")
        big_button(layout, context, TRAVERSE_OT_run_tests, "CHECKMARK")
        found = findings.of(context.scene)
        if found.cases and findings.TESTS not in found.stale:
            layout.label(text=tally(found.cases))
        elif found.cases:
            layout.label(text=f"Out of date: {tally(found.cases)}", icon="ERROR")
        # A take that passes is listed once, whatever it expects.
        firsts = {case.test: n for n, case in reversed(list(enumerate(found.cases)))}
        numbered = enumerate(found.cases)
        results = [(n, e) for n, e in numbered if e.is_news or e.places or firsts[e.test] == n]
        results.sort(key=lambda result: (result[1].passed, not result[1].is_news))
        for index, case in results[:MOST_RESULTS]:
            _result(layout.box(), context, index, case, case.is_news or len(results) == 1)
        if len(results) > MOST_RESULTS:
            layout.label(text=f"And {len(results) - MOST_RESULTS} more")


def _result(box: Any, context: Context, index: int, case: Case, is_in_full: bool) -> None:
    icon = "ERROR" if not case.passed else "INFO" if case.is_news else "CHECKMARK"
    row, title = box.row(align=True), case.name if case.places and not is_in_full else case.test
    row.operator("traverse.go_to_failure", text=title, icon=icon, translate=False).index = index
    if is_in_full:
        paragraph(box, context, case.name if case.places else f"Expected: {case.name}")
        for said in sentences(case.message):
            paragraph(box, context, sentence(said), "DOT")
    if case.is_found:
        place, words = (box, {}) if is_in_full else (row, {"text": ""})
        place.operator("traverse.keep_way", icon="CON_FOLLOWPATH", **words).index = index


def _question(box: Any, context: Context, index: int, row: Any) -> None:
    head = box.row(align=True)
    number, arrow = head.row(), "DOWNARROW_HLT" if row.is_open else "RIGHTARROW"
    number.alignment = "LEFT"
    number.prop(row, "is_open", text=str(index + 1), icon=arrow, emboss=False)
    head.prop(row, "kind", text="")
    head.operator("traverse.ask", text="", icon="PLAY").index = index
    head.operator("traverse.remove_question", text="", icon="X").index = index
    is_search = row.kind in ("REACHABLE", "UNREACHABLE")
    if row.kind == "INSIDE":
        box.prop(row, "place", text="Bounds")
    elif is_search:
        _one_or_many(box, row, "is_about_many", "place", "places")
    if is_search and (row.is_open or row.avoid_name or row.kind == "UNREACHABLE"):
        _one_or_many(box, row, "avoids_many", "avoid", "avoid_all")
    if row.is_open:
        if row.kind == "REACHABLE":
            column = box.column(align=True)
            column.prop(row, "before")
            column.prop(row, "window")
        box.label(text="Moves allowed:")
        move_switches(box, context, row)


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


CLASSES = (TRAVERSE_PT_tests,)
