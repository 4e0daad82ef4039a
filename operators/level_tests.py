"""Set up the takes that are tests, run them, and go to a failure."""

from typing import TYPE_CHECKING

from bpy.props import IntProperty
from mathutils import Vector

from ..addon.core.errors import TraverseError
from ..addon.core.work import Work
from ..addon.overlay import findings
from ..addon.routes.level_tests import tally
from ..addon.scene import units
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.frames import timeline
from ..addon.scene.properties import character_data
from ..addon.scene.takes import store, take_tests
from .base import LocalCharacterOperator, TakeOperator, TraverseOperator, active_take, sentence
from .long_work import LongOperator

VIEW_DISTANCE = 8
"""Metres."""


class TRAVERSE_OT_add_expectation(TakeOperator, LocalCharacterOperator):
    """Expect an event to happen in this take, or not to"""

    bl_idname = "traverse.add_expectation"
    bl_label = "Expect an Event"

    def run(self, context: Context) -> None:
        active_take(context).item.expected.add()


class TRAVERSE_OT_remove_expectation(TakeOperator, LocalCharacterOperator):
    """Remove this expectation"""

    bl_idname = "traverse.remove_expectation"
    bl_label = "Remove Expectation"

    if TYPE_CHECKING:
        index: int
    else:
        index: IntProperty(options={"HIDDEN"})

    def run(self, context: Context) -> None:
        expected = active_take(context).item.expected
        if not 0 <= self.index < len(expected):
            raise TraverseError("there is no such expectation")
        expected.remove(self.index)


class TRAVERSE_OT_run_tests(LongOperator):
    """Play every take that is marked as a test, in the level as it is now"""

    bl_idname = "traverse.run_tests"
    bl_label = "Run Tests"
    bl_options = {"REGISTER"}

    @classmethod
    def require(cls, context: Context) -> None:
        if not take_tests.marked_takes(context.scene):
            raise TraverseError("no take is marked as a test")

    def work(self, context: Context) -> Work[str]:
        cases = yield from take_tests.run_all(context.scene)
        findings.show_cases(context.scene, cases)
        return tally(cases)


class TRAVERSE_OT_go_to_failure(TraverseOperator):
    """Go to the take, the frame and the place where this test failed"""

    bl_idname = "traverse.go_to_failure"
    bl_label = "Go to Failure"
    bl_options = {"INTERNAL"}

    if TYPE_CHECKING:
        index: int
    else:
        index: IntProperty(min=0, options={"HIDDEN"})

    def run(self, context: Context) -> str:
        scene, cases = context.scene, findings.of(context.scene).cases
        if self.index >= len(cases):
            raise TraverseError("run the tests first")
        case = cases[self.index]
        for take in take_tests.marked_takes(scene):
            if take.key == case.take:
                characters.select(context, take.character)
                index = store.takes_of(take.character).index(take)
                character_data(take.character).active_take = index
        scene.frame_set(round(case.frame * timeline.stretch(scene)))
        if context.area and context.area.type == "VIEW_3D":
            view, scale = context.space_data.region_3d, units.metres_per_unit(scene)
            view.view_location = Vector(case.position) / scale
            view.view_distance = VIEW_DISTANCE / scale
        return sentence(case.message)


CLASSES = (
    TRAVERSE_OT_add_expectation,
    TRAVERSE_OT_remove_expectation,
    TRAVERSE_OT_run_tests,
    TRAVERSE_OT_go_to_failure,
)
