"""Set up a level's tests and questions, run them, and go to what they found."""

from ..addon.core.errors import TraverseError, sentence
from ..addon.core.work import Work
from ..addon.formats.takes import Recording
from ..addon.live import findings, listed_tests
from ..addon.replay.windows import windows_of
from ..addon.routes.level_tests import Case, tally
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.frames import timeline
from ..addon.scene.level import loading
from ..addon.scene.level.names import SceneNames
from ..addon.scene.level_tests import take_tests
from ..addon.scene.takes import store
from ..addon.scene.viewport import look_at_point
from .base import LocalCharacterOperator, RowOperator, TakeOperator, TraverseOperator, active_take
from .long_work import LongOperator


class TRAVERSE_OT_mark_test(TakeOperator, LocalCharacterOperator):
    """Check that the level still allows what this take does, or stop checking"""

    bl_idname = "traverse.mark_test"
    bl_label = "Use as Test"

    def run(self, context: Context) -> None:
        if (take := active_take(context)).item.is_test:
            take.item.is_test = False
        else:
            take_tests.mark(take, None, is_exact=False)
            listed_tests.choose(context, take)


class TRAVERSE_OT_add_expectation(TakeOperator, LocalCharacterOperator):
    """Expect an event to happen in this take, or not to"""

    bl_idname = "traverse.add_expectation"
    bl_label = "Expect an Event"

    def run(self, context: Context) -> None:
        active_take(context).item.expected.add()


class TRAVERSE_OT_remove_expectation(RowOperator, TakeOperator, LocalCharacterOperator):
    """Remove this expectation"""

    bl_idname = "traverse.remove_expectation"
    bl_label = "Remove Expectation"

    def run(self, context: Context) -> None:
        expected = active_take(context).item.expected
        expected.remove(self.checked_index(expected, "expectation"))


class TRAVERSE_OT_run_tests(LongOperator):
    """Check every take that is marked as a test, and ask every question, in today's level"""

    bl_idname = "traverse.run_tests"
    bl_label = "Run Tests"
    bl_options = {"REGISTER"}

    @classmethod
    def require(cls, context: Context) -> None:
        if not take_tests.has_tests(context.scene):
            raise TraverseError("no take is marked as a test, and there is no question")

    def work(self, context: Context) -> Work[str]:
        cases = yield from take_tests.run_all(context.scene)
        findings.show_cases(context.scene, cases)
        return tally(cases)


class TRAVERSE_OT_go_to_failure(RowOperator, TraverseOperator):
    """Go to the frame and the place of this result"""

    bl_idname = "traverse.go_to_failure"
    bl_label = "Go to Failure"
    bl_options = {"INTERNAL"}

    def run(self, context: Context) -> str:
        scene, case = context.scene, _result(context, self.index)
        for test in listed_tests.tests_in(scene):
            if test.key == case.take:
                listed_tests.choose(context, test)
        scene.frame_set(round(case.frame * timeline.stretch(scene)))
        look_at_point(context, case.position)
        return sentence(case.message)


def _result(context: Context, index: int) -> Case:
    if index >= len(cases := findings.of(context.scene).cases):
        raise TraverseError("run the tests first")
    return cases[index]


def keep_way(context: Context, case: Case) -> None:
    if not (case.trace and case.is_found):
        raise TraverseError("that result has no way to keep")
    root = characters.checked_character(SceneNames(context.scene).object(case.character))
    name = f"{'Against ' * (not case.passed)}{case.name}".replace('"', "")
    world, kept = loading.load_world(context.scene), store.takes_of(root)
    same = (each for each in kept if each.name == name and each.trace.states == case.trace.states)
    timed = list(windows_of(case.trace, world))
    store.activate(take := next(same, None) or store.add_take(root, Recording(case.trace), name))
    findings.of(context.scene).show_windows(take, timed, world)
    characters.select(context, root)


class TRAVERSE_OT_keep_way(RowOperator, TraverseOperator):
    """Keep the way that was found as a take, to watch it"""

    bl_idname = "traverse.keep_way"
    bl_label = "Keep as a Take"

    def run(self, context: Context) -> None:
        with timeline.preserve_frame(context.scene):
            keep_way(context, _result(context, self.index))


CLASSES = (
    TRAVERSE_OT_mark_test,
    TRAVERSE_OT_add_expectation,
    TRAVERSE_OT_remove_expectation,
    TRAVERSE_OT_run_tests,
    TRAVERSE_OT_go_to_failure,
    TRAVERSE_OT_keep_way,
)
