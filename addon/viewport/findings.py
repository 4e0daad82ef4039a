"""The answers that are on show in each scene. None is saved: the level is their only source."""

from dataclasses import dataclass, field

import bpy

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
from ..scene import characters, take_tests, timeline
from ..scene.level import loading
from ..scene.options import scene_options
from ..scene.takes import Take

MAPS = LEDGE_MAP, REACH_MAP = "ledge map", "reach map"
TESTS = "tests"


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
    """What went into each of `MAPS` and `TESTS` that is on show."""
    stale: set[str] = field(default_factory=set)

    def note(self, name: str, causes: object) -> None:
        self.causes[name] = causes
        self.stale.discard(name)

    @property
    def has_maps(self) -> bool:
        return bool(self.miss or self.causes.keys() & MAPS)

    def clear_maps(self) -> None:
        self.ledges = self.reach = self.miss = None
        self.causes = {name: each for name, each in self.causes.items() if name not in MAPS}
        self.stale -= {*MAPS}

    def failed_run(self, take: Take) -> Trace | None:
        cases = () if TESTS in self.stale else self.cases
        return next((c.trace for c in cases if c.take == take.key and not c.passed), None)


def map_causes(world: World, settings: Settings) -> object:
    return world.contents, settings


_by_scene: dict[int, Findings] = {}


def of(scene: bpy.types.Scene) -> Findings:
    return _by_scene.setdefault(scene.session_uid, Findings())


def follow_changes(scene: bpy.types.Scene) -> bool:
    """Whether there is anything on show that a change to the scene can affect."""
    return scene_options(scene).show_arcs or bool(of(scene).causes)


def show_cases(scene: bpy.types.Scene, cases: list[Case]) -> None:
    world = loading.load_world(scene)
    of(scene).cases = cases
    of(scene).note(TESTS, take_tests.causes(scene, world))


def refresh(scene: bpy.types.Scene, root: bpy.types.Object) -> None:
    """Make the arcs again, and see whether the maps and the results still hold."""
    found, frame = of(scene), timeline.current_frame(scene)
    found.arcs = []
    try:
        with timeline.excursion(scene):
            # Loading evaluates the scene, so the root's place is read after it.
            world = loading.load_world(scene)
            settings, start = characters.settings_of(root), characters.place_of(scene, root)
            today = dict.fromkeys(MAPS, map_causes(world, settings))
            today[TESTS] = take_tests.causes(scene, world) if found.cases else None
            found.stale = {name for name, then in found.causes.items() if then != today[name]}
            if scene_options(scene).show_arcs:
                found.arcs = jump_arcs(world, settings, start, frame)
    except TraverseError:
        return  # It is being dragged through a wall, or there is no level yet.


def forget() -> None:
    _by_scene.clear()
