"""Mark takes as tests, and run a scene's tests in today's level and with today's settings."""

import dataclasses
from contextlib import suppress

import bpy
import numpy as np

from ...analysis.take_checks import TakeTest, cannot_start, check, window_of
from ...core import caches, checks
from ...core.errors import TraverseError
from ...core.vectors import Vec3
from ...core.work import Work
from ...routes.expectations import EndAt, Happens, Reach, StandOn
from ...routes.level_tests import BROKEN, Case
from ...routes.targets import Point
from ...simulation import registry
from ...simulation.trace import Trace
from ..character import characters
from ..frames import timeline
from ..level import loading
from ..level.names import SceneNames
from ..properties import TraverseTake
from ..takes import store
from ..takes.store import Take
from ..units import as_typed
from . import questions
from .places import is_in_level, place_of


def marked_takes(scene: bpy.types.Scene) -> list[Take]:
    roots = characters.characters_in(scene)
    return [take for root in roots for take in store.takes_of(root) if take.item.is_test]


def has_tests(scene: bpy.types.Scene) -> bool:
    return bool(marked_takes(scene) or questions.rows_in(scene))


def mark(take: Take, goal: bpy.types.Object | Vec3 | None, is_exact: bool) -> None:
    characters.check_local(take.character)
    if reason := why_not_a_test(take):
        raise TraverseError(reason)
    item = take.item
    if isinstance(goal, bpy.types.Object):
        if not is_in_level(characters.scene_of(take.character), goal):
            raise TraverseError(f'"{goal.name}" is not in the scene')
        item.goal, item.has_goal_point = goal, False
    elif goal is not None:
        item.goal, item.goal_point, item.has_goal_point = None, goal, True
    item.is_test, item.is_exact, item.window = True, is_exact, 0.0
    # A level that will not load is refused when the test is run.
    with (
        suppress(TraverseError),
        timeline.preserve_frame(scene := characters.scene_of(take.character)),
    ):
        item.window = window_of(take.trace, loading.load_world(scene))


def why_not_a_test(take: Take) -> str:
    boosted = next((beat for beat in take.beats if beat.is_boosted), None)
    return f"{boosted.name} is {boosted.excess}, so it cannot be a test" if boosted else ""


def causes(scene: bpy.types.Scene, contents: object) -> object:
    """Equal while the tests would give the same results, in a world with those contents."""
    takes = [_causes_of(scene, take) for take in marked_takes(scene)]
    return contents, takes, [questions.causes_of(scene, row) for row in questions.rows_in(scene)]


def _causes_of(scene: bpy.types.Scene, take: Take) -> object:
    item = take.item
    place = item.goal and place_of(scene, item.goal, item.start_frame)
    expected = [(row.event, row.rule, row.count) for row in item.expected]
    point = item.has_goal_point and tuple(item.goal_point)
    terms = (
        item.goal_name,
        place,
        point,
        item.within,
        item.before,
        item.is_exact,
        item.window,
        expected,
    )
    return take.revision, characters.settings_of(take.character), terms


_results: dict[object, tuple[object, list[Case]]] = caches.of_the_file({})
"""The last of each test, with all that went into them."""


def run_all(scene: bpy.types.Scene) -> Work[list[Case]]:
    cases, rows, takes = [], questions.rows_in(scene), marked_takes(scene)
    for row in rows:
        questions.check(scene, row)
    with timeline.preserve_frame(scene):
        level = loading.load_whole_world(scene).contents if rows or takes else None
    for take in takes:
        yield f"Checking {take.name}"
        with checks.error_context(f'the test "{_name_of(take)}"'):
            given = level, _name_of(take), _causes_of(scene, take)
            found = yield from _unless_known(take.key, given, _run(scene, take))
        cases += [
            dataclasses.replace(case, take=take.key, character=take.character.name)
            for case in found
        ]
    for row in rows:
        given = level, questions.name_of(row), questions.causes_of(scene, row)
        cases += yield from _unless_known(row.key, given, questions.ask(scene, row))
    return cases


def _unless_known(key: object, causes: object, work: Work[list[Case]]) -> Work[list[Case]]:
    if key not in _results or _results[key][0] != causes:
        _results[key] = causes, (yield from work)
    return _results[key][1]


def _name_of(take: Take) -> str:
    return f"{take.character.name} / {take.name}"


def _run(scene: bpy.types.Scene, take: Take) -> Work[list[Case]]:
    old, item, settings = take.trace, take.item, characters.settings_of(take.character)
    registry.check_installed([*dict.fromkeys(old.settings.abilities + settings.abilities)])
    if reason := why_not_a_test(take):
        raise TraverseError(reason)
    if unknown := [row.event_name for row in item.expected if not row.event]:
        raise TraverseError(f'it expects the event "{unknown[0]}", whose ability is not installed')
    world = loading.load_whole_world(scene)
    if (item.goal or item.goal_name) and not (item.goal and is_in_level(scene, item.goal)):
        lost = TraverseError(
            f'"{item.goal.name if item.goal else item.goal_name}" is no longer in the scene'
        )
        case = cannot_start(_name_of(take), old, lost)
        return [case if item.is_exact else dataclasses.replace(case, status=BROKEN)]
    counts = ({"EVER": None, "NEVER": 0, "EXACTLY": row.count}[row.rule] for row in item.expected)
    events = list(map(Happens, (row.event for row in item.expected), counts))
    goal = _goal_of(scene, item, old)
    return (
        yield from check(
            TakeTest(
                _name_of(take), old, settings, goal, events, item.is_exact, as_typed(item.window)
            ),
            world,
        )
    )


def _goal_of(scene: bpy.types.Scene, item: TraverseTake, old: Trace) -> EndAt | StandOn | Reach:
    within, before = as_typed(item.within), as_typed(item.before) or None
    if item.goal is None and item.has_goal_point:
        x, y, z = map(as_typed, item.goal_point)
        return Reach(Point((x, y, z)), within, before)
    if item.goal is None:
        return EndAt(old.states[-1].position, within)
    goal = SceneNames(scene).bounds(item.goal.name)
    parts = goal.children | {goal.object_name}
    low, high, matrix = goal.box_on(old.frame)
    width = (np.abs(matrix[:2, :3]) @ np.subtract(high, low)).min()
    if not item.is_exact and 0 < width < 2 * old.settings.radius:
        return Reach(goal, within, before)  # A pickup that it happened to tread on.
    # The take knows what it stood on by the name that it had then.
    if ticks := StandOn(goal.object_name, parts | {item.goal_name}, None).ticks_on(old):
        return StandOn(goal.object_name, parts, before, ticks[-1])
    return Reach(goal, within, before)
