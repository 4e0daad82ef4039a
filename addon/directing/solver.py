"""Find inputs for a plan, a group of legs at a time, and share out the time among the groups."""

import math

from ..core.work import Work
from .attempts import Attempts, Earlier
from .beats import WAYPOINT
from .groups import Due, Group, groups_of
from .inputs import Controls
from .open_ends import carry_open_ends
from .outcomes import Shortfall, ShortfallError, Solution, late, missed
from .plans import Plan
from .rehearsal import Played, Rehearsal
from .shooting import ACCEPTED, CLOSE, ROUGH, Shooter, Shot
from .timing import Scheduler

REJOINED = 0.02, 0.1
"""In m and m/s. A group that begins this near to how it did may not need new inputs."""
BUDGET = 60_000
"""Plain ticks for one group, as `Effort` counts them: one to six seconds, by the level."""
OVERRUN = 0.5
"""The share of that by which a try that is under way may go over."""
SLOW_MOVER = 10.0
"""In plain ticks. A refusal names a mover that adds as many to one tick."""
ON_THE_FRAME = 0.45
MOST_GROUPS_BACK = 2
"""For a place. Time may be taken from any number."""
MOST_STEPS_BACK = 60


class Solver:
    def __init__(self, plan: Plan, is_preview: bool = False) -> None:
        """A preview is less exact, and stops where the run is back on the old one."""
        carry_open_ends(plan)
        self._plan, self._is_preview = plan, is_preview
        self._groups = groups_of(plan, plan.keeps_pins)
        self._rehearsal = Rehearsal(plan)
        self._scheduler = Scheduler(plan, self._rehearsal)
        self._shooter = Shooter(plan, self._rehearsal, ROUGH if is_preview else CLOSE)
        self._played: list[Played] = []
        self._controls: dict[int, Controls] = {}
        self._failed: Shot | None = None
        self._stopped_at = 0

    @property
    def shortfall(self) -> Shortfall | None:
        """Of the best try so far, at a group that has not been made yet."""
        return missed(self._plan, self._failed) if self._failed else None

    def solve(self) -> Work[Solution]:
        """Yields after each try that fails. An earlier note's frame gives way if it has to."""
        try:
            return (yield from self._solve())
        except ShortfallError:
            if not (self._plan.keeps_pins and any(goal.is_pinned for goal in self._plan.goals)):
                raise
        self._groups, self._controls, self._failed = groups_of(self._plan, False), {}, None
        return (yield from self._solve())

    def completed(self) -> Work[Solution]:
        """For a preview that is solved: go on from where it stopped, to the end of the take."""
        self._is_preview = False
        return self._solve_from(self._stopped_at)

    def _solve(self) -> Work[Solution]:
        plan, old = self._plan, self._plan.source.trace
        is_same_start = (plan.start, plan.frame) == (old.start, old.frame)
        number = self._changed[0] if plan.source.is_in_place and is_same_start else 0
        self._played = [self._rehearsal.recalled(n) for n in range(self._groups[number].lead)]
        return self._solve_from(number)

    @property
    def _changed(self) -> list[int]:
        """The groups with a new goal, or with commands that were spliced in."""
        legs, splice = self._plan.legs, self._plan.source.splice
        return [
            number
            for number, group in enumerate(self._groups)
            if group.is_changed
            or (
                splice
                and splice.first < legs[group.legs[-1]].end
                and legs[group.lead].first < splice.new_stop
            )
        ] or [0]

    def _solve_from(self, number: int) -> Work[Solution]:
        groups, last_changed, steps_back = self._groups, self._changed[-1], 0
        while number < len(groups):
            group = groups[number]
            del self._played[group.lead :]
            group.shift = self._wanted_shift(number)
            if number > last_changed and self._is_preview and self._has_rejoined(group):
                break
            if not self._repeat(group):
                yield from self._fit(number)
            if lateness := self._lateness(group.due):
                self._ask_earlier_group(number, lateness, steps_back := steps_back + 1)
                yield "Looking for time in earlier runs"
            number += -1 if lateness or self._share_time(number) else 1
        self._stopped_at = number
        return Solution.of(self._plan, self._played)

    def _wanted_shift(self, number: int) -> int:
        goals = (self._plan.goals[index] for index in self._groups[number].legs)
        earlier = self._groups[number - 1].shift if number else 0
        return earlier + sum(goal.delay + goal.hold for goal in goals)

    def _before(self, group: Group) -> Played:
        return self._played[group.lead - 1] if group.lead else self._rehearsal.start

    def _is_as_before(self, group: Group) -> bool:
        """Whether it begins as it did, and as late as it should."""
        plan, first = self._plan, self._plan.legs[group.lead].first
        (tick, state, _), old = self._before(group).checkpoint, plan.source.trace
        then = plan.tick_on(old.frame_of(first, plan.source.world.frame_rate))
        away = math.dist(state.position, plan.source.anchors.of(first)(plan.frame_of(tick)))
        slip = math.dist(state.input_velocity, old.states[first].input_velocity)
        owed = any(command.calls for command in old.commands[self._before(group).sent : first])
        is_on_time = self._rehearsal.step == 1 and tick == then + group.shift
        return is_on_time and away < REJOINED[0] and slip < REJOINED[1] and not owed

    def _has_rejoined(self, group: Group) -> bool:
        source = self._plan.source
        is_timed = source.world.is_timed or (source.pins and self._plan.keeps_pins)
        is_timeless = source.is_in_place and not (is_timed and group.shift)
        return is_timeless and self._is_as_before(group)

    def _repeat(self, group: Group) -> bool:
        """Keep the old inputs, if they still do."""
        due, plan = group.due, self._plan
        is_due = not due or due.tick == plan.tick_on(plan.legs[due.leg].beat.frame) + group.shift
        if not is_due or group.is_changed or not self._is_as_before(group):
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
        plan, group, effort = self._plan, self._groups[number], self._rehearsal.effort
        limit = effort.ticks + BUDGET
        self._rehearsal.limit = limit + OVERRUN * BUDGET
        pasts = [
            Earlier(
                self._before(earlier),
                [
                    self._controls.get(n) or self._scheduler.as_played(n)
                    for n in range(earlier.lead, group.lead)
                ],
            )
            for earlier in self._groups[max(0, number - MOST_GROUPS_BACK) : number + 1][::-1]
        ]
        for attempt, shot in Attempts(plan, self._rehearsal, self._shooter, group, pasts):
            if shot.error <= ACCEPTED or not self._failed or shot.cost < self._failed.cost:
                self._failed = shot
            is_spent = effort.ticks > limit
            if self._failed.error <= max(ACCEPTED, plan.leeway * bool(attempt.seed or is_spent)):
                return self._keep(group, self._failed)
            if is_spent:
                break
            yield f"Looking for a way to make {plan.legs[group.legs[-1]].beat.name}"
        assert self._failed
        shortfall, (cost, name) = missed(plan, self._failed), effort.slowest
        if effort.ticks > limit and cost > SLOW_MOVER:
            advice = (
                f'The search was cut short, since "{name}" is slow to collide with: '
                "set it to Never under Collision, or give it a simple proxy"
            )
            shortfall = shortfall._replace(message=f"{shortfall.message}. {advice}")
        raise ShortfallError(shortfall)

    def _keep(self, group: Group, shot: Shot) -> None:
        self._played[shot.first :], self._failed = shot.played, None
        self._controls |= enumerate(shot.controls, shot.first)
        # The run after a note makes up its time if it can. Only then does all else shift.
        if not (group.due or group.is_changed):
            group.shift = self._shift_at(group)
        elif group.due and group.due.frame == self._plan.legs[group.due.leg].beat.frame:
            group.shift = 0

    def _shift_at(self, group: Group) -> int:
        then = self._plan.tick_on(self._plan.legs[group.lead].beat.frame)
        return self._played[group.lead].arrival.tick - then

    def _share_time(self, number: int) -> bool:
        """Nobody minds when a bend is passed, so let the run before it help to keep the frames."""
        group, earlier = self._groups[number], self._groups[number - 1]
        bend = earlier.legs[-1]
        is_free = self._plan.legs[bend].beat.type == WAYPOINT and self._plan.goals[bend].is_asked
        if not (number and is_free) or group.due or earlier.due or earlier.early:
            return False
        # Twice the lateness, so that the run after the bend has time to spare.
        earlier.early = 2 * (self._shift_at(group) - self._wanted_shift(number))
        return earlier.early != 0

    def _lateness(self, due: Due | None) -> int:
        """In ticks, or zero if it is on its frame."""
        if due is None:
            return 0
        tick, frame = self._played[due.leg].arrival.tick, due.frame
        is_near = frame is not None and abs(self._plan.frame_of(tick) - frame) <= ON_THE_FRAME
        return 0 if is_near else tick - due.tick

    def _ask_earlier_group(self, number: int, lateness: int, steps_back: int) -> None:
        """Time that a group cannot make up or use must come from the one before it."""
        plan, earlier = self._plan, self._groups[number - 1]
        is_pinned = earlier.due and earlier.due.frame is not None
        if number == 0 or is_pinned or steps_back > MOST_STEPS_BACK:
            dues = (group.due for group in self._groups[number:] if group.due)
            leg, frame = next((due.leg, due.frame) for due in dues if due.frame is not None)
            raise ShortfallError(late(plan, leg, frame, lateness))
        lead = earlier.lead
        earlier.due = Due(lead, self._played[lead].arrival.tick - lateness)
