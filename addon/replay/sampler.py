"""A trace at any time, between its ticks too. Every bake reads its motion from here."""

import numpy as np

from ..core.vectors import Floats, Integers
from ..simulation.state import JUMPING
from ..simulation.trace import Trace

KNOTS = ("apex", "land", "head_bump")
"""The events at which the height changes course."""
SAME_TIME = 1e-6
"""In ticks. A frame this near a tick is on it, however the rates rounded."""


class Sampler:
    """Between ticks the path is straight in plan, and in the air its height is a parabola.

    An apex or an impact falls between two ticks, so it is a knot of its own at its true time.
    """

    def __init__(self, trace: Trace, first: int = 0) -> None:
        """It knows nothing before the `first` tick, and its arrays start there."""
        self.trace, self._first = trace, first
        states = trace.states[first:]
        self.tick_times: Floats = np.arange(first, len(trace.states)) / trace.tick_rate
        self.positions: Floats = np.array([state.position for state in states])
        self.velocities: Floats = np.array([state.velocity for state in states])
        self.headings: Floats = np.array([state.heading for state in states])
        self.heights: Floats = np.array([state.height for state in states])
        self.flags: Integers = np.array([state.flag_bits for state in states])
        self.activities: Integers = np.array(
            [trace.legend.state_numbers[s.activity] for s in states]
        )
        self.respawns = trace.respawn_ticks
        self._knot_times, self._knot_z, self._curvatures = self._height_knots()
        self._plan_times, self._plan, self.wall_times = self._plan_knots()

    def ticks_at(self, times: Floats) -> Integers:
        """The last tick at or before each time."""
        ticks = np.floor(times * self.trace.tick_rate + SAME_TIME).astype(np.intp)
        return np.clip(ticks, self._first, len(self.trace.states) - 1)

    def position(self, times: Floats) -> Floats:
        times = np.clip(times, self.tick_times[0], self.tick_times[-1])
        x, y = (np.interp(times, self._plan_times, axis) for axis in self._plan)
        knots = self._knot_times
        z = np.interp(times, knots, self._knot_z)
        if len(knots) > 1:
            span = np.clip(np.searchsorted(knots, times), 1, len(knots) - 1)
            z += self._curvatures[span] / 2 * (times - knots[span - 1]) * (times - knots[span])
        points = np.column_stack([x, y, z])
        # A respawn is a cut, not a very fast move.
        if not self.respawns:
            return points
        ticks = self.ticks_at(times)
        on_cut = np.isin(np.ceil(times * self.trace.tick_rate - SAME_TIME), self.respawns)
        points[on_cut] = self.positions[ticks[on_cut] - self._first]
        return points

    def heading(self, times: Floats) -> Floats:
        return np.interp(times, self.tick_times, self.headings)

    def height(self, times: Floats) -> Floats:
        return np.interp(times, self.tick_times, self.heights)

    def speed(self, times: Floats) -> Floats:
        """Along the ground: in plan, whatever the rise."""
        return np.interp(times, self.tick_times, np.hypot(*self.velocities[:, :2].T))

    def _plan_knots(self) -> tuple[Floats, Floats, Floats]:
        """Times, the X and Y at each, and the times at which a wall is met."""
        states, dt = self.trace.states[self._first :], 1 / self.trace.tick_rate
        on_wall = np.array([state.on_wall for state in states])
        knots = []
        for tick in (np.flatnonzero(on_wall[1:] & ~on_wall[:-1]) + 1).tolist():
            normal, start = np.array(states[tick].wall_normal), self.positions[tick - 1, :2]
            move = self.positions[tick, :2] - start
            closing = -float(self.velocities[tick - 1, :2] @ normal) * dt
            share = -float(move @ normal) / closing if closing > 0 else 1.0
            if 0 < share < 1 - SAME_TIME and self._first + tick not in self.respawns:
                # By then it has made all of its move towards the wall, and a share of the rest.
                towards = normal * (move @ normal)
                time = (self._first + tick - 1 + share) * dt
                knots.append((time, *(start + towards + (move - towards) * share)))
            else:
                knots.append((self.tick_times[tick], *self.positions[tick, :2]))
        walls = np.reshape(knots, (-1, 3))
        rows = np.concatenate([np.column_stack([self.tick_times, self.positions[:, :2]]), walls])
        rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
        return rows[:, 0], np.ascontiguousarray(rows[:, 1:].T), walls[:, 0]

    def _height_knots(self) -> tuple[Floats, Floats, Floats]:
        """Times, heights, and the second derivative of the span that ends at each."""
        trace, settings = self.trace, self.trace.settings
        times, z = self.tick_times, self.positions[:, 2]
        is_loose = [state.activity == JUMPING for state in trace.states[self._first :]]
        arriving = np.where(is_loose, self.velocities[:, 2], np.nan)
        extra = []
        for event in trace.events_in(self._first + 1, len(trace.states)):
            tick, time = event.tick - self._first, trace.time_of(event)
            if event.type not in KNOTS or event.share is None or event.share <= SAME_TIME:
                continue
            left = times[tick] - time
            if event.type == "apex":
                height = z[tick] - self.velocities[tick, 2] * left / 2
                knot = (time, height, 0.0) if np.isfinite(arriving[tick]) else None
            elif event.type == "land":
                knot = (time, z[tick], -(event.speed or 0.0))
            else:
                before = time - times[tick - 1]
                knot = (
                    time,
                    z[tick],
                    (z[tick] - z[tick - 1]) / before - settings.gravity * before / 2,
                )
            if knot and left * trace.tick_rate > SAME_TIME:
                extra.append(knot)
            elif knot:
                arriving[tick] = knot[2]

        knots = np.concatenate([np.column_stack([times, z, arriving]), np.reshape(extra, (-1, 3))])
        times, z, arriving = knots[np.unique(knots[:, 0], return_index=True)[1]].T
        spans = np.diff(times)
        curvatures = 2 * (arriving[1:] - np.diff(z) / spans) / spans
        # Any other curvature means that something got in the way, and then the span is straight.
        strongest = settings.gravity * max(1.0, settings.fall_gravity_scale) * 1.01
        is_free = (np.nan_to_num(curvatures, nan=1.0) <= 0) & (np.abs(curvatures) <= strongest)
        return times, z, np.concatenate([[0.0], np.where(is_free, curvatures, 0.0)])
