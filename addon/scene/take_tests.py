"""Run the takes that are marked as tests, in today's level and with today's settings."""

import dataclasses
import math

import bpy
import numpy as np

from ..analysis.level_tests import Case, cases_of
from ..analysis.work import Work
from ..collision.world import World
from ..errors import TraverseError
from ..movement import checks
from ..movement.rerun import rerun
from ..movement.trace import Trace
from ..routes.expectations import Happens, Reach, StandOn, Verdict
from ..routes.runner import Outcome
from . import characters, takes, timeline
from .level import loading
from .names import SceneNames
from .properties import TraverseTake
from .takes import Take
from .units import as_typed, frame_rate


def marked_takes(scene: bpy.types.Scene) -> list[Take]:
    roots = characters.characters_in(scene)
    return [take for root in roots for take in takes.takes_of(root) if take.item.is_test]


def causes(scene: bpy.types.Scene, world: World) -> object:
    """Equal while the tests would give the same results."""
    return world.contents, [_causes_of(scene, take) for take in marked_takes(scene)]


def _causes_of(scene: bpy.types.Scene, take: Take) -> object:
    item, goal = take.item, take.item.goal
    place = np.array(goal.matrix_world).tolist() if goal and scene in goal.users_scene else None
    expected = [(row.event, row.rule, row.count) for row in item.expected]
    terms = item.goal_name, place, item.within, item.before, expected
    return take.revision, characters.settings_of(take.character), terms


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
    with checks.place(f'the test "{name}"'), timeline.excursion(scene):
        world = loading.load_world(scene)
        try:
            if take.item.goal:
                characters.check_in_scene(scene, take.item.goal)
            elif take.item.goal_name:
                raise TraverseError(f'"{take.item.goal_name}" is no longer in the scene')
            trace = rerun(old, world, settings)
        except TraverseError as error:
            # A level that has buried the start or lost the goal has failed. It is not bad input.
            where = round(old.frame), old.start.position, str(error)
            return [Case(name, "start", False, "it cannot start", *where)]
        verdicts = [_goal_verdict(scene, take.item, old, trace)]
        for item in take.item.expected:
            count = {"EVER": None, "NEVER": 0, "EXACTLY": item.count}[item.rule]
            verdicts.append(Happens(item.event, count).judge(trace, world.frame_rate))
    return cases_of(name, Outcome(trace, verdicts), world.frame_rate, old)


def _goal_verdict(scene: bpy.types.Scene, item: TraverseTake, old: Trace, trace: Trace) -> Verdict:
    within, before = as_typed(item.within), as_typed(item.before) or None
    if item.goal:
        rate = frame_rate(scene)
        parts = frozenset(obj.name for obj in (item.goal, *item.goal.children_recursive))
        # The take knows what it stood on by the name that it had then.
        stood = StandOn(item.goal.name, parts | {item.goal_name}, None).judge(old, rate)
        if stood.passed:
            return StandOn(item.goal.name, parts, before).judge(trace, rate)
        goal = SceneNames(scene).bounds(item.goal.name)
        return Reach(goal, within, before).judge(trace, rate)
    away = math.dist(trace.states[-1].position, old.states[-1].position)
    name = f"end within {within:g} m of where the take does"
    return Verdict(name, away <= within, f"ended {away:.2f} m away", len(trace.commands))
