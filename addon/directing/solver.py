"""Find inputs for a plan, a group of legs at a time.

A group is a run or a wait, and the flights that follow from it. Each is tried with its old
inputs, then on time, then late, and at last together with the group before.
"""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.vectors import Floats
from ..core.work import Work
from .beats import WAYPOINT, is_at_rest
from .inputs import Controls
from .outcomes import Shortfall, ShortfallError, Solution, late, missed
from .plans import Plan
from .rehearsal import Played, Rehearsal
from .shooting import ACCEPTED, CLOSE, ROUGH, SIZES, Shooter, Shot
from .timing import SHORTEST_WAIT, RunClock, Timing, on_time

EASE_TIME = 0.4
"""In seconds, for a change of speed or course. A low acceleration makes it longer."""
QUICK = 0.4
REJOINED = 0.02, 0.1
"""In m and m/s. A group that begins this near to how it did may not need new inputs."""
SHORT_RUN = 0.25
BUDGET = 60_000
"""Ticks for one group: one to three seconds, by the level."""
RESTARTS, MOST_RETIMINGS, MOST_STEPS_BACK = 24, 5, 60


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


class Due(NamedTuple):
    leg: int
    tick: int
    must: bool


@dataclass
class _Group:
    legs: range
    shift: int = 0
    """How many ticks late all that follows it is."""
    due: Due | None = None
    """One that was asked for, or that a later group needs."""
    lead: int = 0
    """How many ticks early it should be at a waypoint, for the sake of the beat after that."""


class Solver:
    def __init__(self, plan: Plan, is_preview: bool = False) -> None:
        """A preview is less exact, and stops where the run is back on the old one."""
        self._plan, self._is_preview = plan, is_preview
        self._rehearsal = Rehearsal(plan)
        self._shooter = Shooter(plan, self._rehearsal, ROUGH if is_preview else CLOSE)
        self._played: list[Played] = []
        self._controls: dict[int, Controls] = {}
        self._groups = list(self._grouped())
        self._failed: Shot | None = None
        self._is_blocked = False
        """The group's run has not got to its end in some try."""

    def _grouped(self) -> Iterator[_Group]:
        plan, firsts = self._plan, [0]
        for index, (leg, goal) in enumerate(zip(plan.legs, plan.goals, strict=True)):
            follows_pin = index and plan.goals[index - 1].frame is not None
            if index and (leg.run or leg.wait or goal.hold or (follows_pin and goal.frame)):
                firsts.append(index)
        for legs in itertools.starmap(range, itertools.pairwise([*firsts, len(plan.legs)])):
            frames = ((index, plan.goals[index].frame) for index in legs)
            dues = (Due(n, plan.tick_on(frame), True) for n, frame in frames if frame is not None)
            yield _Group(legs, due=next(dues, None))

    @property
    def shortfall(self) -> Shortfall | None:
        """Of the best try so far, at a group that has not been made yet."""
        return missed(self._plan, self._failed) if self._failed else None

    def solve(self) -> Work[Solution]:
        """Yields after each try that fails."""
        plan, groups, steps_back = self._plan, self._groups, 0
        changed = [n for n, group in enumerate(groups) if self._is_changed(group)] or [0]
        is_same_start = (plan.start, plan.frame) == (
            plan.source.trace.start,
            plan.source.trace.frame,
        )
        number = changed[0] if plan.source.is_in_place and is_same_start else 0
        self._played = [self._rehearsal.recalled(n) for n in range(groups[number].legs.start)]
        while number < len(groups):
            group = groups[number]
            del self._played[group.legs.start :]
            delays = sum(plan.goals[index].delay + plan.goals[index].hold for index in group.legs)
            group.shift = (groups[number - 1].shift if number else 0) + delays
            if number > changed[-1] and self._is_preview and self._has_rejoined(group):
                break
            if not self._repeat(group):
                yield from self._fit(number)
            if lateness := self._lateness(group.due, self._played):
                steps_back += 1
                self._ask_earlier_group(number, lateness, steps_back)
                yield "Looking for time in earlier runs"
            number += -1 if lateness or self._share_time(number) else 1
        return Solution.of(plan, self._played)

    def _is_changed(self, group: _Group) -> bool:
        return any(self._plan.goals[index].is_changed for index in group.legs)

    def _before(self, group: _Group) -> Played:
        return self._played[group.legs.start - 1] if group.legs.start else self._rehearsal.start

    def _is_as_before(self, group: _Group) -> bool:
        """Whether it begins as it did, and as late as it should."""
        plan, first = self._plan, self._plan.legs[group.legs.start].first
        (tick, state, _), old = self._before(group).checkpoint, plan.source.trace
        then = plan.tick_on(old.frame_of(first, plan.source.world.frame_rate))
        away = math.dist(state.position, plan.source.anchors.of(first)(plan.frame_of(tick)))
        slip = math.dist(state.input_velocity, old.states[first].input_velocity)
        is_on_time = self._rehearsal.step == 1 and tick == then + group.shift
        return is_on_time and away < REJOINED[0] and slip < REJOINED[1]

    def _has_rejoined(self, group: _Group) -> bool:
        source = self._plan.source
        is_timeless = source.is_in_place and not (source.world.movers and group.shift)
        return is_timeless and self._is_as_before(group)

    def _repeat(self, group: _Group) -> bool:
        """Keep the old inputs, if they still do."""
        if group.due or self._is_changed(group) or not self._is_as_before(group):
            return False
        played = [self._before(group)]
        for index in group.legs:
            leg = self._plan.legs[index]
            played.append(last := self._rehearsal.repeat(index, played[-1]))
            if not last.is_made or last.error > CLOSE or len(last.commands) != leg.end - leg.first:
                return False
            self._controls.pop(index, None)
        self._played += played[1:]
        return True

    def _fit(self, number: int) -> Work[None]:
        plan, group, seen = self._plan, self._groups[number], set()
        lead, limit = group.legs.start, self._rehearsal.ticks + BUDGET
        due = group.due or self._old_time(group)
        self._is_blocked = False
        for attempt in self._attempts(number):
            controls = self._first_controls(group, due, attempt)
            key = controls[0].wait, controls[0].ticks, attempt._replace(haste=0, extra=0)
            if key in seen:
                continue
            seen.add(key)
            shot = self._shoot(number, attempt, controls)
            if self._failed is None or shot.cost < self._failed.cost:
                self._failed = shot
            is_near = attempt.seed and self._failed.error <= plan.leeway
            if shot.error <= ACCEPTED or is_near:
                is_exact = shot.error <= ACCEPTED
                self._keep(self._retimed(group, attempt, shot) if is_exact else self._failed)
                # The run after a note makes up its time if it can. Only then does all else shift.
                if not (group.due or self._is_changed(group)):
                    then = plan.tick_on(plan.legs[lead].beat.frame)
                    group.shift = self._played[lead].arrival.tick - then
                return
            if self._rehearsal.ticks > limit:
                break
            yield f"Looking for a way to make {plan.legs[group.legs[-1]].beat.name}"
        assert self._failed
        raise ShortfallError(missed(plan, self._failed))

    def _keep(self, shot: Shot) -> None:
        self._played[shot.first :], self._failed = shot.played, None
        self._controls |= enumerate(shot.controls, shot.first)

    def _old_time(self, group: _Group) -> Due | None:
        plan, lead = self._plan, group.legs.start
        leg = plan.legs[lead]
        if plan.goals[lead].stops or (leg.run and self._rehearsal.usual_pace(leg) != 1):
            return None
        return Due(lead, plan.tick_on(leg.beat.frame) + group.shift - group.lead, False)

    def _attempts(self, number: int) -> Iterator[Attempt]:
        """The plainest first."""
        plan, group = self._plan, self._groups[number]
        run, backs = plan.legs[group.legs.start].run, range(1, min(number, 2) + 1)
        yield Attempt()
        if len(run) < SHORT_RUN * plan.source.trace.tick_rate:
            yield from (Attempt(back=back) for back in backs[:1])
        yield Attempt(ease=QUICK)
        for haste in (0.8, 0.5, 0.0) if group.due else (0.0,):
            yield Attempt(haste)
        for extra in (0.0, 0.05, 0.2, 0.5):
            yield Attempt(0, QUICK, extra)
        yield from (Attempt(0, back=back) for back in backs)
        movers = plan.source.world.movers
        met = {plan.legs[index].beat.object for index in group.legs}
        if movers and (self._is_blocked or met & movers.names):
            yield from (Attempt(0, extra=quarters / 4) for quarters in range(1, 33))
        may_help = run and (self._is_blocked or not plan.leeway)
        for detour in (0.4, -0.4, 1.0, -1.0, 2.0, -2.0) if may_help else ():
            yield Attempt(0, detour=detour * plan.settings.height / 1.8)
        for seed in range(1, RESTARTS + 1):
            back = min(number, seed % 2)
            yield Attempt(0, QUICK if seed % 3 else 1, seed % 4 / 10, back=back, seed=seed)

    def _usual(self, index: int, values: Floats, ease: float = 1.0) -> Controls:
        leg, settings, step = self._plan.legs[index], self._plan.settings, self._rehearsal.step
        is_hold = any(goal.stops for goal in self._plan.goals[max(index - 1, 0) : index + 1])
        time = 1.7 * settings.top_speed / max(settings.acceleration, 1e-9)
        if is_hold and leg.run:
            time *= float(np.hypot(*leg.velocities.T).max()) / (settings.top_speed or 1)
        ticks = ease * settings.tick_rate * (time if is_hold else max(EASE_TIME, time))
        count = max(1, round(len(leg.run) / step)) if leg.run else 0
        return Controls(round(len(leg.wait) / step), count, max(ticks, 2.0), values=values)

    def _first_controls(self, group: _Group, due: Due | None, attempt: Attempt) -> list[Controls]:
        guesses = self._shooter.first_guess(group.legs.start, len(group.legs))
        controls = [
            self._usual(*each, attempt.ease) for each in zip(group.legs, guesses, strict=True)
        ]
        lead = dataclasses.replace(controls[0], detour=attempt.detour)
        spare = None
        if due:
            leg, then = self._plan.legs[group.legs.start], self._plan.legs[due.leg].beat.tick
            fixed = (then - leg.first - len(leg.wait) - len(leg.run)) / self._rehearsal.step
            spare = due.tick - self._before(group).checkpoint.tick - round(fixed)
        return [self._timed(group, lead, spare, attempt), *controls[1:]]

    def _timed(
        self, group: _Group, lead: Controls, spare: int | None, attempt: Attempt
    ) -> Controls:
        plan, index = self._plan, group.legs.start
        leg, rate, clock = plan.legs[index], plan.settings.tick_rate, None
        now, state, _ = self._before(group).checkpoint
        if leg.run:
            shape = self._rehearsal.shape(index, state, leg.first, now + len(leg.head), lead)
            clock = RunClock(
                shape, plan.source.trace, plan.settings, self._rehearsal.usual_pace(leg)
            )
        hold = plan.goals[index].hold
        usual = Timing(
            max(0, round(len(leg.wait) / self._rehearsal.step) + hold),
            clock.natural if clock else 0,
        )
        least = 0 if hold or is_at_rest(state) or state.ledge else None
        if leg.wait and not hold:
            least = min(usual.wait, math.ceil(SHORTEST_WAIT * rate))
        timing = usual if spare is None else on_time(clock, usual, spare, least, bool(group.due))
        wait, ticks = (
            round(a + (b - a) * attempt.haste) for a, b in zip(usual, timing, strict=True)
        )
        extra = round(attempt.extra * rate)
        if clock and (least is None or attempt.ease == QUICK):
            return dataclasses.replace(lead, wait=wait, ticks=ticks + extra)
        return dataclasses.replace(lead, wait=wait + extra * (least is not None), ticks=ticks)

    def _shoot(self, number: int, attempt: Attempt, controls: list[Controls]) -> Shot:
        group = self._groups[number - attempt.back]
        first = group.legs.start
        earlier = range(first, self._groups[number].legs.start)
        blank = np.zeros(len(SIZES))
        controls = [*(self._controls.get(n) or self._usual(n, blank) for n in earlier), *controls]
        if attempt.seed:
            rng = np.random.default_rng(attempt.seed)
            for index, each in enumerate(controls):
                free, values = self._shooter.free(first + index), each.values.copy()
                values[free] += rng.normal(0, 0.8 * SIZES[free])
                controls[index] = dataclasses.replace(each, values=values)
        shot = self._shooter.fire(first, self._before(group), controls)
        self._is_blocked |= not attempt.back and shot.played[0].error > ACCEPTED
        return self._shooter.refined(shot, is_first=attempt == Attempt())

    def _retimed(self, group: _Group, attempt: Attempt, shot: Shot) -> Shot:
        """Only now is it known how long the flights take."""
        due, lead, share = group.due or self._old_time(group), group.legs.start - shot.first, 1.0
        if due is None or not (due.must or attempt.haste):
            return shot

        def lateness(shot: Shot) -> int:
            return shot.played[due.leg - shot.first].arrival.tick - due.tick

        for _ in range(MOST_RETIMINGS):
            old = shot.controls[lead]
            if not (change := round(share * lateness(shot))):
                break
            new = self._timed(
                group, old, old.wait + old.ticks - change, attempt._replace(haste=1, extra=0)
            )
            if (new.wait, new.ticks) == (old.wait, old.ticks):
                break
            controls = [*shot.controls[:lead], new, *shot.controls[lead + 1 :]]
            tried = self._shooter.fire(shot.first, shot.before, controls, shot.played[:lead])
            tried = self._shooter.refined(tried)
            if tried.error <= ACCEPTED and abs(lateness(tried)) < abs(lateness(shot)):
                shot = tried
            else:
                share /= 2
        return shot

    def _share_time(self, number: int) -> bool:
        """Nobody minds when a bend is passed, so let the run before it help to keep the frames."""
        group, earlier = self._groups[number], self._groups[number - 1]
        bend, due = earlier.legs[-1], self._old_time(group)
        is_free = self._plan.legs[bend].beat.type == WAYPOINT and self._plan.goals[bend].is_asked
        if not (number and is_free and due) or group.due or earlier.due or earlier.lead:
            return False
        wanted = self._plan.tick_on(self._plan.legs[due.leg].beat.frame) + earlier.shift
        wanted += sum(self._plan.goals[index].delay for index in group.legs)
        earlier.lead = 2 * (self._played[due.leg].arrival.tick - wanted)
        return earlier.lead != 0

    def _lateness(self, due: Due | None, played: list[Played]) -> int:
        """In ticks, or zero if it is within half a frame."""
        if due is None:
            return 0
        plan, tick = self._plan, played[due.leg].arrival.tick
        frame = plan.goals[due.leg].frame
        is_near = frame is not None and abs(plan.frame_of(tick) - frame) <= 0.45
        return 0 if is_near else tick - due.tick

    def _ask_earlier_group(self, number: int, lateness: int, steps_back: int) -> None:
        """Time that a group cannot make up or use must come from the one before it."""
        plan, earlier = self._plan, self._groups[number - 1]
        is_pinned = any(plan.goals[index].frame is not None for index in earlier.legs)
        if number == 0 or is_pinned or steps_back > MOST_STEPS_BACK:
            pins = (n for group in self._groups[number:] for n in group.legs)
            asked = next(n for n in pins if plan.goals[n].frame is not None)
            raise ShortfallError(late(plan, asked, lateness))
        lead = earlier.legs.start
        earlier.due = Due(lead, self._played[lead].arrival.tick - lateness, True)
