"""The answers that are on show in each scene. None is saved: the level is their only source."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

import bpy

from ..analysis.arcs import Arc, jump_arcs
from ..analysis.changes import Change, change_between
from ..analysis.ledge_map import Stretch
from ..analysis.metrics import Metrics, comfortable, measure
from ..analysis.reach import ReachMap
from ..collision.mesh import Piece
from ..collision.movers import stopped
from ..collision.world import World
from ..core import caches
from ..core.errors import TraverseError
from ..core.vectors import Vec3
from ..core.work import Work
from ..navigation.route_search import Finding
from ..replay.windows import Window
from ..routes.level_tests import Case
from ..scene.character import characters
from ..scene.frames import timeline
from ..scene.level import loading
from ..scene.level.omissions import omissions
from ..scene.level_tests import questions, take_tests
from ..scene.options import scene_options
from ..scene.takes.store import Take
from ..simulation.settings import Settings
from ..simulation.trace import Trace

MAPS = LEDGE_MAP, REACH_MAP = "ledge map", "reach map"
TESTS, WINDOWS, MISS = "tests", "timing windows", "miss"
OMISSIONS_LAST = 3.0
"""Seconds."""


@dataclass
class Findings:
    metrics: tuple[Settings, Metrics, Metrics] | None = None
    """The limits, and what is comfortable."""
    ledges: list[Stretch] | None = None
    reach: ReachMap | None = None
    before: ReachMap | None = None
    """One to compare the next with."""
    change: Change | None = None
    windows: tuple[object, list[Window]] = (None, [])
    """Of one take, with its revision."""
    miss: tuple[Finding, Vec3] | None = None
    """A search that found nothing, and its goal."""
    arcs: list[Arc] = field(default_factory=list)
    colliders: Sequence[Piece] = ()
    moving_colliders: Sequence[Piece] = ()
    cases: list[Case] = field(default_factory=list)
    """The last results of each test. A case's `take` is the key of its take or its question."""
    stale_tests: set[object] = field(default_factory=set)
    """The keys of those whose results are out of date."""
    hidden: list[str] = field(default_factory=list)
    """The names of what the last answer left out for being hidden."""
    omissions: tuple[float, list[str]] = (-math.inf, [])
    """When it was last asked what the level lacks, and the answer."""
    causes: dict[str, object] = field(default_factory=dict)
    """What went into each of `MAPS`, `TESTS`, `WINDOWS` and `MISS` that is on show."""
    stale: set[str] = field(default_factory=set)

    def note(self, name: str, causes: object) -> None:
        self.causes[name] = causes
        self.stale.discard(name)

    @property
    def has_maps(self) -> bool:
        return bool(self.miss or self.causes.keys() & MAPS)

    @property
    def has_true_cases(self) -> bool:
        return any(case.take not in self.stale_tests for case in self.cases)

    def clear_maps(self) -> None:
        self.ledges = self.reach = self.before = self.change = self.miss = None
        self.causes = {name: each for name, each in self.causes.items() if name not in MAPS}
        self.stale -= {*MAPS}

    def show_reach(self, reach: ReachMap, causes: object) -> None:
        """Only a whole map is compared, since a part would seem to have lost the rest."""
        self.reach, self.change = reach, None
        self.note(REACH_MAP, causes)
        if self.before and reach.effort:
            self.change = change_between(self.before, reach)

    def windows_of(self, take: Take) -> list[Window]:
        is_true = self.windows[0] == (take.key, take.revision) and WINDOWS not in self.stale
        return self.windows[1] if is_true else []

    def show_windows(self, take: Take, windows: list[Window], world: World) -> None:
        self.windows = (take.key, take.revision), windows
        self.note(WINDOWS, world.contents)

    def failed_run(self, take: Take) -> Trace | None:
        cases = () if take.key in self.stale_tests else self.cases_of(take.key)
        return next((case.trace for case in cases if case.is_news), None)

    def cases_of(self, key: object) -> list[Case]:
        return [case for case in self.cases if case.take == key]

    def check_tests(self, today: dict[object, object]) -> None:
        """Drop the results of tests that are gone, and see which of the others still hold."""
        then = cast(dict[object, object], self.causes.get(TESTS, {}))
        self.cases = [case for case in self.cases if case.take in today]
        self.stale_tests = {c.take for c in self.cases if then[c.take] != today[c.take]}
        self.stale = self.stale - {TESTS} | ({TESTS} if self.stale_tests else set())


def map_causes(scene: bpy.types.Scene, contents: object, settings: Settings) -> dict[str, object]:
    moves = frozenset(scene_options(scene).moves)
    return {LEDGE_MAP: (contents, settings), REACH_MAP: (contents, settings, moves)}


_by_scene: dict[int, Findings] = caches.of_the_file({})


def of(scene: bpy.types.Scene) -> Findings:
    return _by_scene.setdefault(scene.session_uid, Findings())


def follow_changes(scene: bpy.types.Scene) -> bool:
    """Whether there is anything on show that a change to the scene can affect."""
    return follow_frames(scene) or bool(of(scene).causes)


def follow_frames(scene: bpy.types.Scene) -> bool:
    return scene_options(scene).show_arcs or scene_options(scene).show_colliders


def omissions_of(scene: bpy.types.Scene) -> list[str]:
    """For a panel, which is drawn far too often to look each time."""
    found = of(scene)
    if time.monotonic() > found.omissions[0] + OMISSIONS_LAST:
        found.omissions = time.monotonic(), omissions(scene)
    return found.omissions[1]


def measured(scene: bpy.types.Scene, settings: Settings) -> Work[Metrics]:
    """The character's limits. They are played again only if its settings have changed."""
    found = of(scene)
    if found.metrics is None or found.metrics[0] != settings:
        limits = yield from measure(settings)
        found.metrics = settings, limits, (yield from comfortable(settings, limits))
    return found.metrics[1]


def _test_causes(scene: bpy.types.Scene, contents: object) -> dict[object, object]:
    """By each test's key."""
    _, of_takes, of_questions = cast(Any, take_tests.causes(scene, contents))
    keys = [test.key for test in take_tests.marked_takes(scene)]
    keys += [row.key for row in questions.rows_in(scene)]
    return {key: (contents, own) for key, own in zip(keys, of_takes + of_questions, strict=True)}


def show_cases(scene: bpy.types.Scene, cases: list[Case]) -> None:
    """The tests that were not run this time keep their results."""
    found, keys = of(scene), {case.take for case in cases}
    with timeline.preserve_frame(scene):
        today = _test_causes(scene, loading.load_world(scene).contents)
    found.cases = cases + [case for case in found.cases if case.take not in keys]
    earlier = cast(dict[object, object], found.causes.get(TESTS, {}))
    found.note(TESTS, earlier | {key: today[key] for key in keys})
    found.check_tests(today)
    note_hidden(scene)


def note_hidden(scene: bpy.types.Scene) -> None:
    of(scene).hidden = [obj.name for obj in loading.hidden_from(scene)]


def refresh(scene: bpy.types.Scene, root: bpy.types.Object | None) -> None:
    """Make the tint and the arcs again, and see whether the maps and the results still hold."""
    found, frame, options = of(scene), timeline.current_frame(scene), scene_options(scene)
    found.arcs, found.colliders, found.moving_colliders = [], (), ()
    # No result holds of a level that can no longer be read.
    found.stale_tests = {case.take for case in found.cases}
    # It may be being dragged through a wall, or there may be no level yet.
    with suppress(TraverseError), timeline.preserve_frame(scene):
        # Loading evaluates the scene, so the root's place is read after it.
        world = loading.load_world(scene)
        if options.show_colliders:
            movers = world.movers_on(frame)
            found.colliders, found.moving_colliders = world.pieces, stopped(movers)
        contents = world.contents if found.causes else None
        if found.cases:
            found.check_tests(_test_causes(scene, contents))
        if root is None:
            return
        settings, start = characters.settings_of(root), characters.placement_of(scene, root)
        today = map_causes(scene, contents, settings)
        today[WINDOWS], today[MISS] = contents, today[REACH_MAP]
        if found.causes.get(MISS, today[MISS]) != today[MISS]:
            found.miss = None
        if found.miss is None:
            found.causes.pop(MISS, None)
        found.stale &= {TESTS}
        found.stale |= {name for name, now in today.items() if found.causes.get(name, now) != now}
        if options.show_arcs:
            found.arcs = jump_arcs(world, settings, start, frame)
