"""Go to a place that may be moving, with no search: run at it, and jump at what is in the way."""

import math
from typing import NamedTuple

from ..core.vectors import Place, Vec2, Vec3, facing, heading_of, turn_between
from ..routes.steering import STUCK_TIME, Steering
from ..simulation.controller import Checkpoint
from .rollout import steer_in_air

ARRIVED = 0.03
MOST_JUMPS = 3
TURN_RATE = 300.0
"""In degrees a second, unless it takes more to get there."""
SWING = 0.25
"""In heights: the furthest that it goes out of its way to round a corner."""
TAKE_OFFS = (0.06, 0.2, 0.35)
"""Seconds before an edge or a wall at which a jump is tried."""
LEAD = 0.7
"""In seconds. A jump is aimed at where the place will be by then."""
OVERSHOOT = 5.0
"""In radii. A jump that lands this little past the place has got there."""


def approach(steering: Steering, place: Place, onward: Place | None = None) -> bool:
    """With `onward` it runs through, on a curve if it can, and otherwise it slows to stop there."""
    began = steering.checkpoint()
    ways: list[tuple[bool, tuple[str, ...], int]] = [(True, (), 0), (False, (), MOST_JUMPS)]
    for curves, held, jumps in [*ways, (False, steering.fastest, MOST_JUMPS)]:
        if _Approach(steering, place, onward, curves, held).go(jumps):
            return True
        steering.restore(began)
    return False


def rush(steering: Steering, place: Place) -> bool:
    """Straight through it at top speed."""
    return _Approach(steering, place, place, False, steering.fastest, TAKE_OFFS[::-1]).go(
        MOST_JUMPS
    )


class _Approach(NamedTuple):
    steering: Steering
    place: Place
    onward: Place | None
    curves: bool
    held: tuple[str, ...]
    take_offs: tuple[float, ...] = TAKE_OFFS

    @property
    def goal(self) -> Vec3:
        return self.place(self.steering.controller.frame)

    @property
    def is_level(self) -> bool:
        state, radius = self.steering.state, self.steering.settings.radius
        return state.grounded and abs(self.goal[2] - state.position[2]) < radius

    def go(self, jumps: int) -> bool:
        steering, track, respawns = self.steering, list[Checkpoint](), self.steering.state.respawns
        if self._run(track):
            return steering.state.respawns == respawns
        is_drop = not steering.state.grounded and self.goal[2] < steering.state.position[2]
        if jumps and is_drop and self._fly(jumps):
            return True
        for seconds in self.take_offs if jumps and track else ():
            steering.restore(track[-min(steering.ticks(seconds), len(track))])
            steering.tick(steering.way_to(self.goal)[:2], "jump", *self.held)
            if self._fly(jumps, "jump"):
                return True
        return False

    def _run(self, track: list[Checkpoint]) -> bool:
        """Notes a checkpoint for each tick that brought it nearer."""
        steering, settings = self.steering, self.steering.settings
        nearest, waited, top = math.inf, 0, steering.top_speed(*self.held) or 1.0
        while steering.state.grounded and waited < steering.ticks(2 * STUCK_TIME):
            away = steering.way_to(self.goal)[2]
            if away <= (max(ARRIVED, 0.6 * top / settings.tick_rate) if self.onward else ARRIVED):
                return self.is_level
            nearest, waited = (away, 0) if away < nearest - 1e-3 else (nearest, waited + 1)
            track += [steering.checkpoint()] * (not waited)
            braking = math.inf if self.onward else math.sqrt(settings.least_acceleration * away / 2)
            x, y = self._way(away)
            steering.tick((x * min(1.0, braking / top), y * min(1.0, braking / top)), *self.held)
        return False

    def _way(self, away: float) -> Vec2:
        steering, (x, y, z) = self.steering, self.goal
        if not self.curves:
            return steering.way_to(self.goal)[:2]
        if self.onward:
            # Swing out, so as to pass the place part of the way through the turn to the next.
            u, v, _ = self.onward(steering.controller.frame)
            (dx, dy), out = facing(heading_of(u - x, v - y)), SWING * steering.settings.height
            x, y = x - dx * min(away / 3, 2 * out), y - dy * min(away / 3, 2 * out)
        wanted = heading_of(*steering.way_to((x, y, z))[:2])
        if (speed := math.hypot(*steering.state.input_velocity)) == 0:
            return facing(wanted)
        now = heading_of(*steering.state.wish_direction)
        # Four times the rate at which it would circle the place.
        most = max(TURN_RATE, math.degrees(4 * speed / away)) / steering.settings.tick_rate
        return facing(now + min(max(turn_between(now, wanted), -most), most))

    def _fly(self, jumps: int, *held: str) -> bool:
        steering, controller = self.steering, self.steering.controller
        x, y, before = steering.way_to(self.goal)
        target = self.place(controller.frame + LEAD * controller.world.frame_rate)
        if not steer_in_air(steering, (x, y), (*self.held, *held, *steering.grab), target):
            return False
        u, v, away = steering.way_to(self.goal)
        is_past = x * u + y * v < 0.5 and away < OVERSHOOT * steering.settings.radius
        has_landed = steering.trace.events[-1].type == "land"
        return (is_past and has_landed and self.is_level) or (away < before and self.go(jumps - 1))
