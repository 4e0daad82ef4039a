"""The panel's one list of a scene's tests, takes and questions alike, and which of them is chosen.

Blender lists only a collection, so one on the window manager mirrors the tests. The chosen test is
always the active character's, and a take is chosen by being the active one. So the buttons under
the list act on what it shows.
"""

from typing import TYPE_CHECKING, Any, NamedTuple, cast

import bpy
from bpy.props import CollectionProperty, IntProperty, PointerProperty, StringProperty

from ..core import caches
from ..reports.marks import MARKS, worst_mark
from ..scene.character import characters
from ..scene.context import Context, current, redraw_everywhere
from ..scene.level_tests import questions, take_tests
from ..scene.question_properties import TraverseQuestion
from ..scene.takes import store
from ..scene.takes.store import Take
from . import findings

NOT_RUN, OUT_OF_DATE = "not run", "out of date"

Test = Take | TraverseQuestion
_chosen: list[object] = caches.of_the_file([])
"""The key of the test that was chosen last."""


class Entry(NamedTuple):
    name: str
    mark: str
    rank: int
    """Worse results are listed first. One keeps its place when it goes out of date."""


def tests_in(scene: bpy.types.Scene) -> list[Test]:
    return [*take_tests.marked_takes(scene), *questions.rows_in(scene)]


def character_of(test: Test) -> bpy.types.Object:
    return test.character if isinstance(test, Take) else cast(bpy.types.Object, test.id_data)


def _entries(found: findings.Findings, tests: list[Test]) -> list[Entry]:
    entries, is_shared = [], len(set(map(character_of, tests))) > 1
    for test in tests:
        name = test.name if isinstance(test, Take) else test.title
        name += f" ({character_of(test).name})" * is_shared
        if cases := found.cases_of(test.key):
            worst = worst_mark(cases)
            mark = OUT_OF_DATE if test.key in found.stale_tests else worst
            entries.append(Entry(name, mark, MARKS.index(worst)))
        else:
            entries.append(Entry(name, NOT_RUN, len(MARKS)))
    return entries


def _chosen_among(context: Context, tests: list[Test]) -> Test | None:
    root = characters.active_character(context)
    own = [test for test in tests if character_of(test) == root]
    asked = [test for test in own if not isinstance(test, Take)]
    take = store.active_take(root)
    last = [question for question in asked if question.key in _chosen]
    return next(iter([*last, *(test for test in own if test == take), *asked]), None)


def choose(context: Context, test: Test) -> None:
    root, _chosen[:] = character_of(test), [test.key]
    if root != characters.selected_character(context):
        characters.select(context, root)
    if isinstance(test, Take) and test != store.active_take(root):
        store.activate(test)


def _set_active(stored: Any, index: int) -> None:
    if 0 <= index < len(tests := tests_in(current().scene)):
        choose(current(), tests[index])
        stored.shown = index
        redraw_everywhere()


class TraverseListedTest(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        mark: str
        rank: int
    else:
        mark: StringProperty()
        rank: IntProperty()


class TraverseListedTests(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        rows: Any
        shown: int
        active: int
    else:
        rows: CollectionProperty(type=TraverseListedTest)
        # Blender reads the active row many times in each redraw, too often to look for it.
        shown: IntProperty()
        active: IntProperty(name="Test", get=lambda stored: stored.shown, set=_set_active)


CLASSES = (TraverseListedTest, TraverseListedTests)


def listing(context: Context) -> tuple[TraverseListedTests, Test | None]:
    """The list, filled for this scene, and the test that is chosen in it."""
    stored: TraverseListedTests = cast(Any, context.window_manager).traverse_tests
    tests = tests_in(context.scene)
    entries, test = _entries(findings.of(context.scene), tests), _chosen_among(context, tests)
    stored.shown = [each.key for each in tests].index(test.key) if test else -1
    if entries != [(row.name, row.mark, row.rank) for row in stored.rows]:
        stored.rows.clear()
        for entry in entries:
            row = stored.rows.add()
            row.name, row.mark, row.rank = entry
    return stored, test


def attach() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    pointer = cast(Any, PointerProperty)(type=TraverseListedTests)
    cast(Any, bpy.types.WindowManager).traverse_tests = pointer


def detach() -> None:
    del cast(Any, bpy.types.WindowManager).traverse_tests
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
