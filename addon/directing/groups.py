"""Legs that are solved together: a run or a wait, and the flights that follow from it."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

from .plans import Plan


class Due(NamedTuple):
    leg: int
    tick: int


@dataclass
class Group:
    legs: range
    is_changed: bool
    due: Due | None
    """One that must be met: it was asked for, or a later group needs it."""
    shift: int = 0
    """How many ticks late all that follows it is."""
    early: int = 0
    """How many ticks early it should be at a bend, for the sake of the beat after that."""

    @property
    def lead(self) -> int:
        """The leg whose run or wait sets the time of the others."""
        return self.legs.start


def groups_of(plan: Plan) -> list[Group]:
    firsts, is_pinned = [0], False
    for index, (leg, goal) in enumerate(zip(plan.legs, plan.goals, strict=True)):
        if index and (leg.run or leg.wait or goal.hold or (is_pinned and goal.frame is not None)):
            firsts.append(index)
            is_pinned = False
        is_pinned |= goal.frame is not None
    groups = []
    for legs in itertools.starmap(range, itertools.pairwise([*firsts, len(plan.legs)])):
        goals = {index: plan.goals[index] for index in legs}
        dues = (
            Due(n, plan.tick_on(goal.frame)) for n, goal in goals.items() if goal.frame is not None
        )
        groups.append(
            Group(legs, any(goal.is_changed for goal in goals.values()), next(dues, None))
        )
    return groups
