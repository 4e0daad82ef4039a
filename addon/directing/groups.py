"""Legs that are solved together: a run or a wait, and the flights that follow from it."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

from .plans import Plan


class Due(NamedTuple):
    leg: int
    tick: int
    frame: float | None = None
    """If it is one that the user gave."""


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


def groups_of(plan: Plan, keeps_pins: bool) -> list[Group]:
    frames = [
        leg.beat.frame if goal.frame is None and goal.is_pinned and keeps_pins else goal.frame
        for leg, goal in zip(plan.legs, plan.goals, strict=True)
    ]
    firsts, has_frame = [0], False
    for index, (leg, goal, frame) in enumerate(zip(plan.legs, plan.goals, frames, strict=True)):
        if index and (leg.run or leg.wait or goal.hold or (has_frame and frame is not None)):
            firsts.append(index)
            has_frame = False
        has_frame |= frame is not None
    groups = []
    for legs in itertools.starmap(range, itertools.pairwise([*firsts, len(plan.legs)])):
        dues = (
            Due(n, plan.tick_on(frame), frame) for n in legs if (frame := frames[n]) is not None
        )
        groups.append(Group(legs, any(plan.goals[n].is_changed for n in legs), next(dues, None)))
    return groups
