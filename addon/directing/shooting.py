"""Adjust the controls of a few legs until each ends at its goal.

This is Levenberg-Marquardt on finite differences. The controller is a black box to it, so it
steers a user's own moves as it does ours.
"""

import dataclasses
from dataclasses import dataclass

import numpy as np

from ..core.vectors import Floats
from ..kinematics import ballistics
from ..simulation.time_scale import is_scaled
from .beats import is_along_a_wall
from .inputs import AIM, LAG, LAUNCH, STEER, SWERVE, Controls
from .plans import Plan
from .rehearsal import Played, Rehearsal

CLOSE, ROUGH, ACCEPTED = 0.008, 0.035, 0.045
"""In metres: near enough to stop looking, the same for a preview, and near enough to do."""
MOST_ROUNDS = 12
NUDGES = np.array([0.02, 0.02, 0.08, 0.08, 0.25, 0.25, 0.5, 0.5, 1.0])
SIZES = np.array([0.3, 0.3, 1.0, 1.0, 1.5, 1.5, 2.5, 2.5, 4.0])
"""For each of a leg's values: the step that measures its effect, and a change that is natural."""
FIRST_VALUES = range(LAUNCH.start, STEER.stop)
"""These are mostly enough, and take half the time to measure."""
DAMPINGS = (1e-4, 0.02, 0.3)
LONGEST_STEP = 2.5
"""In `SIZES`."""


@dataclass(frozen=True)
class Shot:
    """Some legs in a row. Playing ends at the first whose beat is not made."""

    first: int
    before: Played
    controls: list[Controls]
    played: list[Played]

    @property
    def is_made(self) -> bool:
        return self.played[-1].is_made

    @property
    def error(self) -> float:
        return max(each.error for each in self.played) if self.is_made else np.inf

    @property
    def misses(self) -> Floats:
        return np.concatenate([each.miss for each in self.played])

    @property
    def cost(self) -> tuple[int, float]:
        """Making one more beat counts for more than any distance."""
        unmade = len(self.controls) - len(self.played) + (not self.is_made)
        return unmade, float(np.linalg.norm(self.misses))


class Shooter:
    def __init__(self, plan: Plan, rehearsal: Rehearsal, close: float) -> None:
        self._plan, self._rehearsal, self._close = plan, rehearsal, close

    def fire(
        self,
        first: int,
        before: Played,
        controls: list[Controls],
        known: list[Played] | None = None,
    ) -> Shot:
        played = list(known or ())
        while len(played) < len(controls) and (not played or played[-1].is_made):
            last = played[-1] if played else before
            played.append(self._rehearsal.play(first + len(played), last, controls[len(played)]))
        return Shot(first, before, controls, played)

    def refined(self, shot: Shot, is_first: bool = False) -> Shot:
        if is_first and shot.error > self._close:
            shot = self._round(shot, FIRST_VALUES)
        for _ in range(MOST_ROUNDS):
            if shot.error <= self._close or self._rehearsal.is_exhausted:
                break
            better = self._round(shot, range(LAG.stop))
            is_stuck = better.cost > (
                shot.cost[0],
                (0.6 if shot.error < ACCEPTED else 0.9) * shot.cost[1],
            )
            shot = better
            if is_stuck:
                break
        return shot

    def _round(self, shot: Shot, allowed: range) -> Shot:
        legs = range(len(shot.played))
        free = [(leg, n) for leg in legs for n in self.free(shot.first + leg) if n in allowed]
        if not free:
            return shot
        sizes = SIZES[[value for _, value in free]]
        effects = np.column_stack([self._effect(shot, *each) for each in free]) * sizes
        for damping in DAMPINGS:
            solving = effects.T @ np.linalg.inv(
                effects @ effects.T + damping * np.eye(len(effects))
            )
            best = shot
            # The same effects serve for as long as they lead somewhere.
            while best.error > self._close and len(best.played) == len(shot.played):
                step = -solving @ best.misses
                step *= sizes * min(1.0, LONGEST_STEP / (np.abs(step).max() or 1))
                tried = self._changed(best, dict(zip(free, step.tolist(), strict=True)))
                is_quick = tried.cost < (best.cost[0], 0.6 * best.cost[1])
                best = tried if tried.cost < best.cost else best
                if not is_quick:
                    break
            if best is not shot:
                return best
        return shot

    def _effect(self, shot: Shot, leg: int, value: int) -> Floats:
        """On each miss. A nudge that changes what happens says nothing, so try the other way."""
        for nudge in () if self._rehearsal.is_exhausted else (NUDGES[value], -NUDGES[value]):
            tried = self._changed(shot, {(leg, value): nudge}, len(shot.played))
            if [each.arrival.type for each in tried.played] == [
                e.arrival.type for e in shot.played
            ]:
                effect: Floats = (tried.misses - shot.misses) / nudge
                return effect
        return np.zeros(len(shot.misses))

    def _changed(
        self, shot: Shot, changes: dict[tuple[int, int], float], count: int | None = None
    ) -> Shot:
        values = [each.values.copy() for each in shot.controls]
        for (leg, value), change in changes.items():
            values[leg][value] += change
        rows = zip(shot.controls[:count], values, strict=False)
        controls = [dataclasses.replace(each, values=row) for each, row in rows]
        return self.fire(shot.first, shot.before, controls, shot.played[: min(changes)[0]])

    def free(self, index: int) -> list[int]:
        """Which of a leg's values do anything."""
        leg, states, parts = self._plan.legs[index], self._plan.source.trace.states, []
        if leg.run:
            parts += [AIM, LAUNCH] if leg.is_flight or leg.beat.event else [AIM]
        # A press that ends a move with a set length cannot come sooner or later.
        can_lag = leg.press is not None and not is_scaled(states[leg.beat.tick])
        if leg.is_flight and leg.tail:
            parts += [STEER, SWERVE, LAG] if can_lag else [STEER, SWERVE]
        elif can_lag and is_along_a_wall(states[leg.beat.tick]):
            parts += [LAG]
        return [value for part in parts for value in range(part.start, part.stop)]

    def first_guess(self, first: int, count: int) -> list[Floats]:
        """Each flight gets the change of velocity that would carry it to its goal in open air."""
        plan, control = self._plan, max(self._plan.settings.air_share, 0.1)
        guesses, inherited = [np.zeros(LAG.stop) for _ in range(count)], np.zeros(2)
        for number, guess in enumerate(guesses):
            leg = plan.legs[first + number]
            if not (leg.is_flight and len(leg.tail) > 1):
                continue
            change = self._velocity_change(first + number)
            launcher = number if leg.run else number - 1
            if launcher == 0 and LAUNCH.start in self.free(first) and not inherited.any():
                guesses[0][LAUNCH] = inherited = change
            guess[STEER] = (change - (1 - control) * inherited) / control
        return guesses

    def _velocity_change(self, index: int) -> Floats:
        plan, leg, old = self._plan, self._plan.legs[index], self._plan.source.trace
        began, frame = old.states[leg.tail.start], leg.beat.frame
        if leg.run or index == 0:
            source = plan.source.anchors.of(leg.tail.start)(
                old.frame_of(leg.tail.start, plan.source.world.frame_rate)
            )
            start = np.subtract(source, began.position)
        else:
            earlier = plan.legs[index - 1].beat
            start = np.subtract(plan.goals[index - 1].place(earlier.frame), earlier.position)
        way = np.subtract(leg.beat.position, began.position)
        new_way = np.subtract(plan.goals[index].place(frame), began.position) - start
        time = new_time = len(leg.tail) / old.tick_rate
        if leg.beat.type == "land":
            speed, rise = began.vertical_speed, plan.goals[index - 1].rise if index else None
            new_speed = speed
            if rise is not None:
                new_speed = (
                    2 * plan.settings.gravity * rise
                ) ** 0.5 - plan.settings.gravity / old.tick_rate
            then = ballistics.time_to_fall(speed, way[2], old.settings)
            now = ballistics.time_to_fall(new_speed, new_way[2], plan.settings)
            if then is not None and now is not None:
                new_time = max(time + now - then, time / 4)
        change: Floats = new_way[:2] / new_time - way[:2] / time
        return change if np.abs(change).max() > 1e-4 else np.zeros(2)
