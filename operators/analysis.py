"""Ask about the level: the character's limits, the maps, and a route to a goal."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import FloatVectorProperty

from ..addon.analysis import ledge_map, reach
from ..addon.collision.world import World
from ..addon.core import checks
from ..addon.core.errors import TraverseError
from ..addon.core.work import Work
from ..addon.formats.takes import Recording
from ..addon.live import findings
from ..addon.navigation import route_search
from ..addon.navigation.goals import Goal
from ..addon.navigation.moves import Moves, checked_moves
from ..addon.navigation.terms import Terms
from ..addon.replay import windows
from ..addon.routes.targets import Bounds, Point, Target, measure_from
from ..addon.scene import units
from ..addon.scene.character import characters
from ..addon.scene.context import Context, redraw_everywhere
from ..addon.scene.frames import timeline
from ..addon.scene.level import loading
from ..addon.scene.level.names import SceneNames
from ..addon.scene.options import scene_options
from ..addon.scene.samples import gym
from ..addon.scene.takes import store
from ..addon.scene.viewport import look_at_character
from ..addon.simulation import registry
from ..addon.simulation.settings import Settings
from ..addon.simulation.trace import Start
from .base import LocalCharacterOperator, Result, TakeOperator, TraverseOperator, active_take
from .long_work import LongOperator, is_navigation
from .pointer import ray_under


class QuestionOperator(LongOperator):
    """About the active character, from where it is on the current frame."""

    bl_options = {"REGISTER"}

    @classmethod
    def require(cls, context: Context) -> None:
        registry.check_installed(_settings(context).abilities)


def _situation(context: Context) -> tuple[World, Settings, Start, float]:
    scene, root = context.scene, characters.active_character(context)
    frame = timeline.current_frame(scene)
    with timeline.preserve_frame(scene):
        world = loading.load_whole_world(scene)
        start = characters.start_of(scene, root, world.at(frame))
    findings.note_hidden(scene)
    return world, characters.settings_of(root), start, frame


def _moves(context: Context) -> Moves:
    return checked_moves(sorted(scene_options(context.scene).moves))


def _settings(context: Context) -> Settings:
    return characters.settings_of(characters.active_character(context))


class TRAVERSE_OT_measure(QuestionOperator):
    """Find the character's limits by playing ever harder obstacles"""

    bl_idname = "traverse.measure"
    bl_label = "Measure"

    def work(self, context: Context) -> Work[str]:
        yield from findings.measured(context.scene, _settings(context))
        return "Measured"


class TRAVERSE_OT_add_gym(QuestionOperator):
    """Add a room with each obstacle just inside the character's limit, and just outside it"""

    bl_idname = "traverse.add_gym"
    bl_label = "Add Gym"
    bl_options = {"UNDO"}

    def work(self, context: Context) -> Work[str]:
        limits = yield from findings.measured(context.scene, settings := _settings(context))
        root = gym.add_gym(context.scene, settings, limits)
        characters.select(context, root)
        look_at_character(context, root)
        return f'Added a gym, and "{root.name}" to play it with'


class TRAVERSE_OT_ledge_map(QuestionOperator):
    """Mark every edge that the character can grab"""

    bl_idname = "traverse.ledge_map"
    bl_label = "Ledge Map"

    def work(self, context: Context) -> Work[str]:
        world, settings, _, frame = _situation(context)
        found = findings.of(context.scene)
        found.ledges = yield from ledge_map.ledge_map(world, settings, frame)
        causes = findings.map_causes(context.scene, world.contents, settings)
        found.note(findings.LEDGE_MAP, causes[findings.LEDGE_MAP])
        return f"{ledge_map.length_of(found.ledges):,.0f} m of ledge can be grabbed"


class TRAVERSE_OT_reach_map(QuestionOperator):
    """Colour every place to stand by the moves that it takes from where the character is"""

    bl_idname = "traverse.reach_map"
    bl_label = "Reach Map"

    def work(self, context: Context) -> Work[str]:
        world, settings, start, frame = _situation(context)
        found = findings.of(context.scene)
        causes = findings.map_causes(context.scene, world.contents, settings)[findings.REACH_MAP]

        def show(so_far: reach.ReachMap) -> None:
            found.show_reach(so_far, causes)
            redraw_everywhere()

        terms = Terms(settings, start, _moves(context), frame)
        whole = yield from reach.reach_map(world, terms, None if bpy.app.background else show)
        show(whole)
        return str(found.change or f"{whole.areas()['not_reached']:,.0f} m² were not reached")


class TRAVERSE_OT_compare_maps(TraverseOperator):
    """Keep this reach map, so that the next ones show what was gained and lost since"""

    bl_idname = "traverse.compare_maps"
    bl_label = "Compare With This"
    bl_options = {"REGISTER"}

    @classmethod
    def require(cls, context: Context) -> None:
        if not ((reach := findings.of(context.scene).reach) and reach.effort):
            raise TraverseError("make a reach map first")

    def run(self, context: Context) -> str:
        found = findings.of(context.scene)
        found.before, found.change = None if found.before else found.reach, None
        return "Change the level, and press Reach Map again" if found.before else ""


class TRAVERSE_OT_time_presses(LongOperator, TakeOperator):
    """Find how much sooner or later each press of the active take would still have worked"""

    bl_idname = "traverse.time_presses"
    bl_label = "Timing Windows"
    bl_options = {"REGISTER"}

    def work(self, context: Context) -> Work[str]:
        take, world = active_take(context), loading.load_whole_world(context.scene)
        with checks.error_context(f'"{take.name}"'):
            found = yield from windows.windows_in(take.trace, world)
        findings.of(context.scene).show_windows(take, found, world)
        return f"{sum(each.is_tight for each in found)} of {len(found)} presses are tight"


class TRAVERSE_OT_clear_maps(TraverseOperator):
    """Take the maps out of the viewport"""

    bl_idname = "traverse.clear_maps"
    bl_label = "Clear Maps"
    bl_options = {"REGISTER"}

    def run(self, context: Context) -> None:
        findings.of(context.scene).clear_maps()


class TRAVERSE_OT_find_route(LongOperator, LocalCharacterOperator):
    """Find inputs that get the character to the goal, and keep them as a take"""

    bl_idname = "traverse.find_route"
    bl_label = "Find Route"
    bl_options = {"UNDO"}

    if TYPE_CHECKING:
        point: Any
    else:
        point: FloatVectorProperty(
            description="A goal in metres, in place of the panel's", options={"SKIP_SAVE"}
        )

    def _goal(self, context: Context) -> Target:
        if self.properties.is_property_set("point"):
            return Point(checks.point([round(axis, 3) for axis in self.point], "point"))
        if obj := scene_options(context.scene).goal:
            characters.check_in_scene(context.scene, obj)
            return SceneNames(context.scene).bounds(obj.name)
        raise TraverseError("choose a goal first")

    def work(self, context: Context) -> Work[str]:
        world, settings, start, frame = _situation(context)
        goal, shown = self._goal(context), findings.of(context.scene)
        terms = Terms(settings, start, _moves(context), frame)
        found = yield from route_search.find_route(world, terms, Goal(goal))
        shown.miss = None
        if found.trace:
            root = characters.active_character(context)
            name = goal.object_name if isinstance(goal, Bounds) else goal.name
            timed = list(windows.windows_of(found.trace, world))
            take = store.add_take(root, Recording(found.trace), store.free_name(root, f"To {name}"))
            shown.show_windows(take, timed, world)
            if isinstance(goal, Bounds):
                take.item.goal = scene_options(context.scene).goal
        else:
            shown.miss = found, measure_from(found.nearest, goal, settings, frame)[1]
            causes = findings.map_causes(context.scene, world.contents, settings)
            shown.note(findings.MISS, causes[findings.REACH_MAP])
        return str(found)


class TRAVERSE_OT_pick_goal(LocalCharacterOperator):
    """Click a surface, and get a take that goes there"""

    bl_idname = "traverse.pick_goal"
    bl_label = "Click a Goal"
    bl_options = {"INTERNAL"}

    def run(self, context: Context) -> None:
        raise TraverseError("this needs a window; give find_route a point instead")

    def invoke(self, context: Any, event: bpy.types.Event) -> Result:
        context.window.cursor_modal_set("EYEDROPPER")
        context.workspace.status_text_set("Click the surface to go to.   Esc cancels")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: bpy.types.Event) -> Result:
        if event.type == "ESC" or (event.type == "RIGHTMOUSE" and not is_navigation(event)):
            self.cancel(context)
            return {"CANCELLED"}
        if is_navigation(event):
            return {"PASS_THROUGH"}
        if (event.type, event.value) == ("LEFTMOUSE", "PRESS") and (
            point := _surface_under(context, event)
        ):
            self.cancel(context)
            operators: Any = bpy.ops
            operators.traverse.find_route("INVOKE_DEFAULT", True, point=point)
            return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)


def _surface_under(context: Any, event: bpy.types.Event) -> Any:
    if (ray := ray_under(context, event)) is None:
        return None
    scale, depsgraph = units.metres_per_unit(context.scene), context.evaluated_depsgraph_get()
    hit, at, *_ = context.scene.ray_cast(depsgraph, ray.origin / scale, ray.way)
    return at * scale if hit else None


CLASSES = (
    TRAVERSE_OT_measure,
    TRAVERSE_OT_add_gym,
    TRAVERSE_OT_ledge_map,
    TRAVERSE_OT_reach_map,
    TRAVERSE_OT_compare_maps,
    TRAVERSE_OT_time_presses,
    TRAVERSE_OT_clear_maps,
    TRAVERSE_OT_find_route,
    TRAVERSE_OT_pick_goal,
)
