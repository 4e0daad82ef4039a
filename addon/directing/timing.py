"""How long a leg waits and runs, so that it is on time if its speeds allow."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ..simulation.settings import Settings
from ..simulation.trace import Trace
from .beats import is_at_rest, is_cut_off
from .groups import Due, Group
from .inputs import Controls
from .plans import Plan
from .rehearsal import Played, Rehearsal
from .run_path import RunShape

EASE_TIME = 0.4
"""In seconds, for a change of speed or course. A low acceleration makes it longer."""
EASE_MARGIN = 1.7
"""A smooth change of speed peaks at 1.5 times its mean rate, and feedback needs a little more."""
SHORTEST_WAIT = 0.1
"""In seconds. A hold that is shortened to make up time stays a hold."""
SLOWEST_PACE = 0.4
"""One that begins at rest waits there, sooner than go slower than this."""
STALL = 1.3
"""Times its own length. A run that is slowed more than this looks like a stumble."""
MOST_TRIES = 24


class Timing(NamedTuple):
    wait: int
    ticks: int


class RunClock:
    def __init__(self, shape: RunShape, old: Trace, settings: Settings, pace: float) -> None:
        self._shape, self._settings = shape, settings
        states = old.states[shape.leg.run.start : shape.leg.run.stop + 1]
        tops = [settings.crouch_speed if each.crouched else settings.top_speed for each in states]
        # A landing or a dash can leave it faster than it can run.
        self._tops = np.maximum(tops, np.hypot(*shape.leg.velocities.T) * min(pace, 1))
        self.unchecked = self._at_pace(pace)
        """The ticks that it takes at the pace that was played."""
        self.natural = self.nearest(self.unchecked, 3 * self.unchecked + settings.tick_rate)
        """The same, or the fewest over that in which it can surely be run."""

    def strain(self, ticks: int) -> float:
        """Over 1, the path asks for more speed or acceleration than there is."""
        path, settings = self._shape.path(ticks), self._settings
        tops = self._tops[np.round(path.phases).astype(int)]
        ends = np.hypot(*path.velocities[[0, -1]].T).max()
        speed = (np.hypot(*path.velocities.T) / np.maximum(tops, max(ends, 1e-9))).max()
        change = np.hypot(*path.changes.T).max() * settings.tick_rate
        return max(float(speed) / 1.0001, float(change) / max(settings.least_acceleration, 1e-9))

    def _at_pace(self, pace: float) -> int:
        shape = self._shape
        usual = max(1, round(len(shape.leg.run) / shape.step / pace))
        played = shape.leg.length
        eased = sum(1 - each / pace for each in shape.end_paces(pace)) * min(shape.ease, usual / 2)
        longer = (shape.path(usual).length - played) / max(played, 0.5)
        return max(1, round(usual * (1 + longer) + eased / 2))

    def nearest(self, wanted: int, furthest: int) -> int:
        """The first that can be run, on the way from one count to another; or the least strain."""
        shares = np.linspace(0, 1, MOST_TRIES) ** 2
        strains = {}
        for ticks in dict.fromkeys(
            np.round(wanted + (furthest - wanted) * shares).astype(int).tolist()
        ):
            strains[ticks] = self.strain(ticks)
            if strains[ticks] <= 1:
                break
        return int(min(strains, key=strains.__getitem__))


class Scheduler:
    def __init__(self, plan: Plan, rehearsal: Rehearsal) -> None:
        self._plan, self._rehearsal = plan, rehearsal

    def old_time(self, group: Group) -> Due | None:
        """When its first beat should be, if nothing else is asked. A new gait sets its own."""
        plan, leg = self._plan, self._plan.legs[group.lead]
        if plan.goals[group.lead].stops or (leg.run and self._rehearsal.usual_pace(leg) != 1):
            return None
        if plan.leeway and is_cut_off(plan.source.trace, leg.beat):
            return None  # It may come down sooner.
        return Due(group.lead, plan.tick_on(leg.beat.frame) + group.shift - group.early)

    def as_played(self, index: int, ease: float = 1.0) -> Controls:
        """A hold is stopped for as quickly as can be, so that most of its time is spent still."""
        leg, settings, step = self._plan.legs[index], self._plan.settings, self._rehearsal.step
        is_hold = any(goal.stops for goal in self._plan.goals[max(index - 1, 0) : index + 1])
        speed = float(np.hypot(*leg.velocities.T).max()) if is_hold else settings.top_speed
        time = max(
            EASE_MARGIN * speed / (settings.least_acceleration or 1), EASE_TIME * (not is_hold)
        )
        count = max(1, round(len(leg.run) / step)) if leg.run else 0
        return Controls(
            round(len(leg.wait) / step), count, max(ease * time * settings.tick_rate, 2)
        )

    def least_wait(self, index: int, before: Played) -> int | None:
        """None if the leg has nowhere to wait."""
        leg, state = self._plan.legs[index], before.checkpoint.state
        if leg.wait and not self._plan.goals[index].hold:
            shortest = math.ceil(SHORTEST_WAIT * self._plan.settings.tick_rate)
            return min(self.as_played(index).wait, shortest)
        return 0 if self._plan.goals[index].hold or is_at_rest(state) or state.ledge else None

    def timed(
        self,
        group: Group,
        before: Played,
        lead: Controls,
        spare: int | None,
        haste: float = 1.0,
        is_bold: bool = False,
    ) -> Controls:
        """So that its wait and its run take `spare` ticks, or with none, their own time."""
        plan, index, (now, state, _) = self._plan, group.lead, before.checkpoint
        leg, clock = plan.legs[index], None
        if leg.run:
            shape = self._rehearsal.shape(index, state, leg.first, now + len(leg.head), lead)
            clock = RunClock(
                shape, plan.source.trace, plan.settings, self._rehearsal.usual_pace(leg)
            )
        wait = max(0, self.as_played(index).wait + plan.goals[index].hold)
        ticks = clock.natural if clock else 0
        if clock and is_bold and ticks > STALL * clock.unchecked:
            ticks = clock.unchecked + 1
        timing = usual = Timing(wait, ticks)
        if spare is not None:
            timing = _on_time(clock, usual, spare, self.least_wait(index, before), bool(group.due))
        wait, ticks = (round(a + (b - a) * haste) for a, b in zip(usual, timing, strict=True))
        return dataclasses.replace(lead, wait=wait, ticks=ticks)


def _on_time(
    clock: RunClock | None, usual: Timing, spare: int, least_wait: int | None, must: bool
) -> Timing:
    """To fill `spare` ticks. Failing that: as usual, or if it `must`, as near as can be."""
    if least_wait is None:
        wait = 0
    elif least_wait or usual.wait:
        wait = max(least_wait, spare - usual.ticks)
    else:
        wait = max(0, spare - math.ceil(usual.ticks / SLOWEST_PACE))
    if clock is None:
        return Timing(wait, 0) if must or wait == spare else usual
    ticks = max(spare - wait, 1)
    if must:
        return Timing(wait, ticks if ticks == usual.ticks else clock.nearest(ticks, usual.ticks))
    is_possible = ticks == spare - wait and (ticks == usual.ticks or clock.strain(ticks) <= 1)
    return Timing(wait, ticks) if is_possible else usual
