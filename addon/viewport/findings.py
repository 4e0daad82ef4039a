"""The answers that are on show in each scene. None is saved: the level is their only source."""

from dataclasses import dataclass, field

import bpy
import numpy as np

from ..analysis.arcs import Arc, jump_arcs
from ..analysis.ledge_map import Stretch
from ..analysis.level_tests import Case
from ..analysis.metrics import Metrics
from ..analysis.reach import ReachMap
from ..analysis.route_search import Finding
from ..collision.results import Vec3
from ..collision.world import World
from ..errors import TraverseError
from ..movement.settings import Settings
from ..movement.trace import Trace
from ..scene import characters, geometry, take_tests, timeline
from ..scene.options import scene_options
from ..scene.takes import Take


@dataclass
class Findings:
    metrics: tuple[Settings, Metrics] | None = None
    ledges: list[Stretch] | None = None
    reach: ReachMap | None = None
    miss: tuple[Finding, Vec3] | None = None
    """A search that found nothing, and its goal."""
    arcs: list[Arc] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    causes: dict[str, object] = field(default_factory=dict)
    """For each map, the level and the settings that it was made from."""
    now: object = None
    tested: object = None
    """The level, the takes and the settings that `cases` came from, while they are unchanged."""

    def note(self, name: str, world: World, settings: Settings) -> None:
        self.causes[name] = self.now = (world.contents, settings)

    def is_stale(self, name: str) -> bool:
        return self.causes.get(name) != self.now

    def clear_maps(self) -> None:
        self.ledges = self.reach = self.miss = None
        self.causes.clear()

    def failed_run(self, take: Take) -> Trace | None:
        name = take_tests.name_of(take) if self.tested else None
        return next((c.trace for c in self.cases if c.test == name and not c.passed), None)


_by_scene: dict[int, Findings] = {}


def of(scene: bpy.types.Scene) -> Findings:
    return _by_scene.setdefault(scene.session_uid, Findings())


def follow_changes(scene: bpy.types.Scene) -> bool:
    """Whether there is anything on show that a change to the scene can affect."""
    return scene_options(scene).show_arcs or bool(of(scene).causes or of(scene).tested)


def show_cases(scene: bpy.types.Scene, cases: list[Case]) -> None:
    world = geometry.load_world(scene, timeline.current_frame(scene), stay_if_still=True)
    of(scene).cases, of(scene).tested = cases, _test_causes(scene, world)


def _test_causes(scene: bpy.types.Scene, world: World) -> object:
    marked = take_tests.marked_takes(scene)
    goals = [np.array(t.item.goal.matrix_basis).tolist() for t in marked if t.item.goal]
    return (
        world.contents,
        goals,
        [(t.revision, characters.settings_of(t.character)) for t in marked],
    )


def refresh(scene: bpy.types.Scene, root: bpy.types.Object) -> None:
    """Make the arcs again, and see whether the maps still hold."""
    found, frame = of(scene), timeline.current_frame(scene)
    found.arcs = []
    try:
        with timeline.excursion(scene):
            # Loading evaluates the scene, so the root's place is read after it.
            world = geometry.load_world(scene, frame, stay_if_still=True)
            settings, start = characters.settings_of(root), characters.place_of(scene, root)
            found.now = (world.contents, settings)
            if found.tested and found.tested != _test_causes(scene, world):
                found.tested = None
            if scene_options(scene).show_arcs:
                found.arcs = jump_arcs(world, settings, start, frame)
    except TraverseError:
        return  # It is being dragged through a wall, or there is no level yet.


def forget() -> None:
    _by_scene.clear()
