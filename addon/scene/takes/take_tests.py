"""Run the takes that are marked as tests, in today's level and with today's settings."""

import dataclasses

import bpy

from ...collision.world import World
from ...core import checks
from ...core.errors import AbilityError, TraverseError
from ...core.work import Work
from ...replay.rerun import rerun
from ...routes.expectations import EndAt, Happens, Reach, StandOn
from ...routes.level_tests import Case, cases_of
from ...routes.runner import Outcome
from ...simulation import registry
from ...simulation.trace import Trace
from .. import digests
from ..character import characters
from ..frames import timeline
from ..frames.evaluation import dependencies
from ..level import loading
from ..level.motion_detection import stays_put
from ..level.names import SceneNames
from ..level.selection import with_backgrounds
from ..properties import TraverseTake
from ..units import as_typed
from . import store
from .store import Take


def marked_takes(scene: bpy.types.Scene) -> list[Take]:
    roots = characters.characters_in(scene)
    return [take for root in roots for take in store.takes_of(root) if take.item.is_test]


def why_not_a_test(take: Take) -> str:
    boosted = next((beat for beat in take.beats if beat.is_boosted), None)
    return (
        f"{boosted.name} is higher than a player can jump, so it cannot be a test"
        if boosted
        else ""
    )


def causes(scene: bpy.types.Scene, contents: object) -> object:
    """Equal while the tests would give the same results, in a world with those contents."""
    return contents, [_causes_of(scene, take) for take in marked_takes(scene)]


def _causes_of(scene: bpy.types.Scene, take: Take) -> object:
    item, goal, place = take.item, take.item.goal, None
    if goal and _is_in_level(scene, goal):
        with timeline.preserve_frame(scene) as guard:
            low, high, matrix = SceneNames(scene).bounds(goal.name).box_on(item.start_frame)
            moves = not stays_put(goal) and digests.of_animation(
                dependencies(guard).upstream([goal])
            )
        place = low, high, matrix.tobytes(), moves
    expected = [(row.event, row.rule, row.count) for row in item.expected]
    terms = item.goal_name, place, item.within, item.before, expected
    return take.revision, characters.settings_of(take.character), terms


def _is_in_level(scene: bpy.types.Scene, obj: bpy.types.Object) -> bool:
    return not set(obj.users_scene).isdisjoint(with_backgrounds(scene))


def run_all(scene: bpy.types.Scene) -> Work[list[Case]]:
    cases = []
    for take in marked_takes(scene):
        yield f"Checking {take.name}"
        cases += [dataclasses.replace(case, take=take.key) for case in _run(scene, take)]
    return cases


def _run(scene: bpy.types.Scene, take: Take) -> list[Case]:
    name = f"{take.character.name} / {take.name}"
    old = take.trace
    settings = characters.settings_of(take.character)
    with checks.error_context(f'the test "{name}"'), timeline.preserve_frame(scene):
        registry.check_installed([*dict.fromkeys(old.settings.abilities + settings.abilities)])
        if reason := why_not_a_test(take):
            raise TraverseError(reason)
        if unknown := [item.event_name for item in take.item.expected if not item.event]:
            raise TraverseError(
                f'it expects the event "{unknown[0]}", whose ability is not installed'
            )
        world = loading.load_whole_world(scene)
        try:
            goal = take.item.goal
            if (goal or take.item.goal_name) and not (goal and _is_in_level(scene, goal)):
                lost = goal.name if goal else take.item.goal_name
                raise TraverseError(f'"{lost}" is no longer in the scene')
            trace = rerun(old, world, settings)
        except AbilityError:
            raise
        except TraverseError as error:
            # A level that has buried the start or lost the goal has failed. It is not bad input.
            where = round(old.frame), old.start.position, str(error)
            return [Case(name, "start", False, "it cannot start", *where)]
        verdicts = [_goal_of(scene, take.item, old, world).judge(trace, world)]
        for item in take.item.expected:
            count = {"EVER": None, "NEVER": 0, "EXACTLY": item.count}[item.rule]
            verdicts.append(Happens(item.event, count).judge(trace, world))
        # A directed jump keeps its height, which today's settings may no longer allow.
        verdicts += [each for each in [Happens("boost", 0).judge(trace, world)] if not each.passed]
    return cases_of(name, Outcome(trace, verdicts), world.frame_rate, old)


def _goal_of(
    scene: bpy.types.Scene, item: TraverseTake, old: Trace, world: World
) -> EndAt | StandOn | Reach:
    within, before = as_typed(item.within), as_typed(item.before) or None
    if item.goal is None:
        return EndAt(old.states[-1].position, within)
    goal = SceneNames(scene).bounds(item.goal.name)
    parts = goal.children | {goal.object_name}
    # The take knows what it stood on by the name that it had then.
    if StandOn(goal.object_name, parts | {item.goal_name}, None).judge(old, world).passed:
        return StandOn(goal.object_name, parts, before)
    return Reach(goal, within, before)
