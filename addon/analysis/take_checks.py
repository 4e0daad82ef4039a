"""A take as a test. It is replayed; failing that, one that is not exact is refitted or searched."""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..collision.movers import Timing
from ..collision.world import World
from ..core.errors import AbilityError, TraverseError, sentence
from ..core.vectors import ORIGIN
from ..core.work import Work
from ..directing import edits
from ..directing.anchors import Anchors
from ..directing.outcomes import ShortfallError
from ..directing.plans import Plan
from ..directing.solver import Solver
from ..navigation.goals import Goal
from ..navigation.moves import checked_moves, moves_by_event
from ..navigation.route_search import Finding, find_route
from ..navigation.terms import Terms
from ..replay.divergence import divergence
from ..replay.rerun import rerun
from ..replay.windows import PLAYABLE, too_tight, windows_of
from ..routes.expectations import EndAt, Expectation, Happens, Reach, StandOn, Verdict
from ..routes.level_tests import BROKEN, CHANGED, SAME, Case, cases_of
from ..routes.runner import Outcome
from ..routes.targets import Bounds, PlacedBox, Point
from ..simulation.settings import Settings
from ..simulation.trace import Trace


@dataclass(frozen=True)
class TakeTest:
    name: str
    take: Trace
    settings: Settings
    """Today's."""
    goal: EndAt | StandOn | Reach
    events: Sequence[Happens]
    is_exact: bool
    window: float = 0.0
    """That of the take's tightest press, up to `PLAYABLE`, in the level that it was marked in."""


def window_of(take: Trace, world: World) -> float:
    """Zero if that cannot be told, since it no longer replays."""
    if divergence(take, rerun(take, world, take.settings)):
        return 0.0
    return min([PLAYABLE, *(each.seconds for each in windows_of(take, world, enough=PLAYABLE))])


def check(test: TakeTest, world: World) -> Work[list[Case]]:
    cases = _replayed(test, world)
    if test.is_exact:
        return cases
    if all(case.passed for case in cases):
        left = cases[0].trace and divergence(test.take, cases[0].trace)
        return _with_status(cases, CHANGED if left else SAME, "the same inputs still work")

    plan = edits.refit(test.take, world, test.settings)
    with suppress(ShortfallError):
        solution = yield from Solver(plan).solve()
        if found := _instead(test, world, cases[0], solution.trace(), "the same moves still work"):
            return found
    finding = yield from _searched(test, plan)
    if finding.trace and (
        found := _instead(test, world, cases[0], finding.trace, "it takes another way")
    ):
        return found
    why = "Another way gets there, but fails too" if finding.trace else finding.why_not
    first = next(case for case in cases if not case.passed)
    broken = dataclasses.replace(
        first, status=BROKEN, cause=f"{first.cause}. No way was found. {why}"
    )
    return [broken if case is first else case for case in cases]


def _replayed(test: TakeTest, world: World) -> list[Case]:
    try:
        trace = rerun(test.take, world, test.settings)
    except AbilityError:
        raise
    except TraverseError as error:
        return [cannot_start(test.name, test.take, error)]
    return cases_of(test.name, _judged(test, world, trace), world.frame_rate, test.take)


def cannot_start(name: str, take: Trace, error: TraverseError) -> Case:
    """A level that has buried the start or lost the goal has failed. It is not bad input."""
    where = round(take.frame), take.start.position, str(error)
    return Case(name, "start", False, "it cannot start", *where, played=take)


def _judged(test: TakeTest, world: World, trace: Trace) -> Outcome:
    goal: Expectation = test.goal
    if isinstance(goal, EndAt) and not test.is_exact:
        end = Anchors(test.take, world, False).of(len(test.take.commands))
        goal = EndAt(end(trace.frame_of(len(trace.commands), world.frame_rate)), goal.within)
    verdicts = [each.judge(trace, world) for each in (goal, *test.events)]
    # A directed move keeps its height or its length, which today's settings may no longer allow.
    verdicts += [each for each in [Happens("boost", 0).judge(trace, world)] if not each.passed]
    is_unknown = not test.window and not divergence(test.take, trace)
    if all(each.passed for each in verdicts) and not (test.is_exact or is_unknown):
        # Only the presses on the way to the goal count.
        tight = too_tight(_window(test), trace, world)
        if tight and tight.tick <= verdicts[0].tick:
            said = f"its {tight.type.replace('_', ' ')} has only {tight.seconds:.2f} s"
            said += f", where {_window(test):.2f} s is needed"
            verdicts[0] = Verdict(verdicts[0].name, False, said, tight.tick)
    return Outcome(trace, verdicts)


def _window(test: TakeTest) -> float:
    """A stored float may have been rounded up."""
    return test.window - 1e-4 if test.window else PLAYABLE


def _instead(test: TakeTest, world: World, replay: Case, trace: Trace, how: str) -> list[Case]:
    """None unless it passes. What changed is told by where the replay went wrong."""
    outcome = _judged(test, world, trace)
    cases = cases_of(test.name, outcome, world.frame_rate) if outcome.passed else []
    cases[:1] = [
        dataclasses.replace(
            replay, name=case.name, passed=True, detail=case.detail, trace=trace, is_found=True
        )
        for case in cases[:1]
    ]
    return _with_status(cases, CHANGED, how)


def _with_status(cases: list[Case], status: str, how: str) -> list[Case]:
    said = [
        dataclasses.replace(case, status=status, detail=f"{how}, and {case.detail}")
        for case in cases[:1]
    ]
    return said + cases[1:]


def _searched(test: TakeTest, plan: Plan) -> Work[Finding]:
    never = {each.event for each in test.events if each.count == 0}
    barred = {move.name for event, move in moves_by_event().items() if event in never}
    before = None if isinstance(test.goal, EndAt) else test.goal.before
    terms = Terms(
        test.settings,
        plan.start,
        checked_moves(None) - barred,
        plan.frame,
        window=_window(test),
        before=before,
    )
    try:
        terms.check_start(plan.source.world)
        world, goal = plan.source.world, _goal_of(test, plan)
        found = yield from find_route(world, terms, goal)
        if found.is_too_tight:
            way = (yield from find_route(world, dataclasses.replace(terms, window=0.0), goal)).trace
            tight = way and too_tight(terms.window, way, world)
            if not tight:
                return dataclasses.replace(found, trace=way)
            said = f"The one that there is has a press that has only {tight.seconds:.2f} s"
            return dataclasses.replace(found, cause=said)
        return found
    except AbilityError:
        raise
    except TraverseError as error:
        return Finding(None, plan.start.position, 0.0, sentence(error))


def _goal_of(test: TakeTest, plan: Plan) -> Goal:
    """Where the take last stood on its goal or ended, which moves with what it is on."""
    goal, take, movers = test.goal, test.take, plan.source.world.movers
    if isinstance(goal, Reach):
        return Goal(goal.target, goal.within, must_stand=False)
    tick = len(take.commands) if isinstance(goal, EndAt) else goal.tick
    state, place = take.states[tick], plan.source.anchors.of(tick)
    within = goal.within if isinstance(goal, EndAt) else test.settings.radius
    if not (state.platform and movers):
        return Goal(Point(place(take.frame)), within, state.grounded)

    def box_on(frame: float) -> PlacedBox:
        matrix = np.eye(4)
        matrix[:3, 3] = place(frame)
        return PlacedBox(ORIGIN, ORIGIN, matrix)

    return Goal(
        Bounds("", frozenset(), box_on, Timing(take.frame)),
        max(within - test.settings.radius, within / 4),
    )
