"""The ways in which a group of legs is tried, the plainest first."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .groups import Due, Group
from .inputs import Controls
from .plans import Plan
from .rehearsal import Played, Rehearsal
from .shooting import ACCEPTED, SIZES, Shooter, Shot
from .timing import Scheduler

QUICK = 0.4
"""A share of the usual time for easing. It keeps a run nearer to its old line."""
SHORT_RUN = 0.25
"""In seconds. A run this short can do little, so the flight before it is changed too."""
HASTES, EXTRAS = (0.8, 0.5), (0.0, 0.05, 0.2, 0.5)
LONGEST_WAIT, WAIT_STEP = 8.0, 0.25
"""In seconds, for a moving object."""
DETOURS = (0.22, -0.22, 0.55, -0.55, 1.1, -1.1)
"""In heights."""
RESTARTS, MOST_RETIMINGS = 24, 5
NOISE = 0.8
"""In `SIZES`."""


class Attempt(NamedTuple):
    haste: float = 1.0
    """From 1, on time, to 0, at its own pace."""
    ease: float = 1.0
    extra: float = 0.0
    """Seconds more."""
    detour: float = 0.0
    back: int = 0
    """How many earlier groups are solved again with it."""
    seed: int = 0
    """If not zero, it starts from a random guess."""
    is_bold: bool = False
    """Where the run seems to need a much slower pace, it is tried at its own all the same."""


class Earlier(NamedTuple):
    """From the start of an earlier group up to this one."""

    before: Played
    controls: list[Controls]


class Attempts:
    def __init__(
        self, plan: Plan, rehearsal: Rehearsal, shooter: Shooter, group: Group, pasts: list[Earlier]
    ) -> None:
        """`pasts` has an item for each value of `Attempt.back`."""
        self._plan, self._shooter, self._group, self._pasts = plan, shooter, group, pasts
        self._scheduler, self._step = Scheduler(plan, rehearsal), rehearsal.step
        self._due = group.due or self._scheduler.old_time(group)
        self._is_blocked = False
        """Its run has not got to its end in some try."""

    def __iter__(self) -> Iterator[tuple[Attempt, Shot]]:
        seen = set()
        for attempt in self._in_order():
            controls = self._first_controls(attempt)
            key = (
                controls[0].wait,
                controls[0].ticks,
                attempt._replace(haste=0, extra=0, is_bold=False),
            )
            if key not in seen:
                seen.add(key)
                shot = self._shoot(attempt, controls)
                is_timed = self._due and (self._group.due or attempt.haste or attempt.extra)
                yield attempt, self._retimed(shot) if is_timed and shot.error <= ACCEPTED else shot

    def _in_order(self) -> Iterator[Attempt]:
        plan, group, backs = self._plan, self._group, range(1, len(self._pasts))
        run = plan.legs[group.lead].run
        yield Attempt(is_bold=True)
        yield Attempt()
        if len(run) < SHORT_RUN * plan.source.trace.tick_rate:
            yield from (Attempt(back=back) for back in backs[:1])
        yield Attempt(ease=QUICK)
        yield from (Attempt(haste) for haste in (*(HASTES if group.due else ()), 0))
        yield from (Attempt(0, QUICK, extra) for extra in EXTRAS)
        yield from (Attempt(0, back=back) for back in backs)
        world, met = plan.source.world, {plan.legs[n].beat.object for n in group.legs}
        if world.moving_volumes or (
            world.movers and (self._is_blocked or met & world.movers.names)
        ):
            waits = np.arange(WAIT_STEP, LONGEST_WAIT + 1e-9, WAIT_STEP).tolist()
            yield from (Attempt(0, extra=wait) for wait in waits)
        if run and (self._is_blocked or not plan.leeway):
            yield from (Attempt(0, detour=detour * plan.settings.height) for detour in DETOURS)
        for seed in range(1, RESTARTS + 1):
            back = min(len(backs), seed % 2)
            yield Attempt(0, QUICK if seed % 3 else 1, EXTRAS[seed % 4], back=back, seed=seed)

    def _first_controls(self, attempt: Attempt) -> list[Controls]:
        group, before, spare = self._group, self._pasts[0].before, None
        guesses = self._shooter.first_guess(group.lead, len(group.legs))
        lead, *rest = (
            dataclasses.replace(self._scheduler.as_played(index, attempt.ease), values=guess)
            for index, guess in zip(group.legs, guesses, strict=True)
        )
        if self._due:
            leg, then = self._plan.legs[group.lead], self._plan.legs[self._due.leg].beat.tick
            fixed = (then - leg.first - len(leg.wait) - len(leg.run)) / self._step
            spare = self._due.tick - before.checkpoint.tick - round(fixed)
        lead = dataclasses.replace(lead, detour=attempt.detour)
        lead = self._scheduler.timed(group, before, lead, spare, attempt.haste, attempt.is_bold)
        extra = round(attempt.extra * self._plan.settings.tick_rate)
        can_wait = self._scheduler.least_wait(group.lead, before) is not None
        if lead.ticks and (attempt.ease == QUICK or not can_wait):
            return [dataclasses.replace(lead, ticks=lead.ticks + extra), *rest]
        return [dataclasses.replace(lead, wait=lead.wait + extra * can_wait), *rest]

    def _shoot(self, attempt: Attempt, own: list[Controls]) -> Shot:
        before, earlier = self._pasts[attempt.back]
        first, controls = self._group.lead - len(earlier), [*earlier, *own]
        rng = np.random.default_rng(attempt.seed)
        for index, each in enumerate(controls) if attempt.seed else ():
            free, values = self._shooter.free(first + index), each.values.copy()
            values[free] += rng.normal(0, NOISE * SIZES[free])
            controls[index] = dataclasses.replace(each, values=values)
        shot = self._shooter.fire(first, before, controls)
        self._is_blocked |= not earlier and shot.played[0].error > ACCEPTED
        return self._shooter.refined(shot, is_first=attempt == Attempt(is_bold=True))

    def _retimed(self, shot: Shot) -> Shot:
        """Only now is it known how long the flights take."""
        assert self._due
        group, lead, share = self._group, self._group.lead - shot.first, 1.0
        for _ in range(MOST_RETIMINGS):
            old, before = shot.controls[lead], [shot.before, *shot.played][lead]
            if not (change := round(share * _lateness(shot, self._due))):
                break
            new = self._scheduler.timed(group, before, old, old.wait + old.ticks - change)
            if (new.wait, new.ticks) == (old.wait, old.ticks):
                break
            controls = [*shot.controls[:lead], new, *shot.controls[lead + 1 :]]
            tried = self._shooter.fire(shot.first, shot.before, controls, shot.played[:lead])
            tried = self._shooter.refined(tried)
            is_made = tried.error <= ACCEPTED
            if is_made and abs(_lateness(tried, self._due)) < abs(_lateness(shot, self._due)):
                shot = tried
            else:
                share /= 2
        return shot


def _lateness(shot: Shot, due: Due) -> int:
    return shot.played[due.leg - shot.first].arrival.tick - due.tick
