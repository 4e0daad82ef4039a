"""Add, remove and ask the questions that a character keeps about the level."""

from typing import TYPE_CHECKING, Any

from bpy.props import EnumProperty

from ..addon.core.errors import sentence
from ..addon.core.work import Work
from ..addon.live import findings, listed_tests
from ..addon.reports.marks import mark_of
from ..addon.routes.level_tests import tally
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.level_tests import questions
from ..addon.scene.properties import character_data
from ..addon.scene.question_properties import KINDS
from .base import LocalCharacterOperator, RowOperator
from .level_tests import keep_way
from .long_work import LongOperator


def _rows(context: Context) -> Any:
    return character_data(characters.active_character(context)).questions


class TRAVERSE_OT_add_question(LocalCharacterOperator):
    """Add something that must hold of the level. It is asked along with the tests"""

    bl_idname = "traverse.add_question"
    bl_label = "Add Question"

    if TYPE_CHECKING:
        kind: str
    else:
        kind: EnumProperty(name="Question", items=KINDS)

    def run(self, context: Context) -> None:
        row = _rows(context).add()
        row.kind = self.kind
        listed_tests.choose(context, row)


class TRAVERSE_OT_remove_question(RowOperator, LocalCharacterOperator):
    """Remove this question"""

    bl_idname = "traverse.remove_question"
    bl_label = "Remove Question"

    def run(self, context: Context) -> None:
        _rows(context).remove(self.checked_index(_rows(context), "question"))


class TRAVERSE_OT_ask(RowOperator, LongOperator, LocalCharacterOperator):
    """Answer this question now. A way that should not be there is kept as a take"""

    bl_idname = "traverse.ask"
    bl_label = "Ask"
    bl_options = {"UNDO"}

    def work(self, context: Context) -> Work[str]:
        cases = yield from questions.ask(
            context.scene, _rows(context)[self.checked_index(_rows(context), "question")]
        )
        if skip := next((case for case in cases if case.is_found and not case.passed), None):
            keep_way(context, skip)
        findings.show_cases(context.scene, cases)
        said = f"{sentence(mark_of(cases[0]))}: {cases[0].message}"
        said = said if len(cases) == 1 else tally(cases)
        return f"{said}. The way is kept as a take" if skip else said


CLASSES = (TRAVERSE_OT_add_question, TRAVERSE_OT_remove_question, TRAVERSE_OT_ask)
