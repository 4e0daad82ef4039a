"""What a body needs to know about one moment of a trace."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mathutils import Matrix, Vector

from ..core.vectors import Vec3, heading_of
from ..simulation.state import State
from ..simulation.trace import Event, Trace


@dataclass
class MotionSample:
    trace: Trace
    time: float
    state: State
    height: float
    position: Vec3
    heading: float

    def __post_init__(self) -> None:
        self.turn = Matrix.Rotation(math.radians(self.heading % 360), 3, "Z")
        self._unturn = self.turn.transposed()

    def local(self, point: Vec3) -> Vector:
        # Subtract in doubles first: a Vector is float32, and a level may be far from the origin.
        return self.direction([a - b for a, b in zip(point, self.position, strict=True)])

    def direction(self, vector: Vec3 | list[float]) -> Vector:
        return self._unturn @ Vector(vector)

    def world(self, point: Vector) -> Vec3:
        x, y, z = (self.turn @ point)[:]
        return self.position[0] + x, self.position[1] + y, self.position[2] + z

    def carried(self, point: Vec3, dt: float) -> Vec3:
        """Where a point of what it stands on, or holds, has got to since the last sample."""
        (x, y, z), (u, v, w) = point, self.state.base_velocity
        return x + u * dt, y + v * dt, z + w * dt

    @property
    def speed(self) -> float:
        """Over the ground that it stands on."""
        return math.hypot(*self.state.input_velocity)

    @property
    def wanted_speed(self) -> float:
        """What it is speeding up to, so that a start does not flick through every gait."""
        state, settings = self.state, self.trace.settings
        wanted = math.hypot(*state.wish_direction) * settings.gait_speed(
            state.buttons, state.crouched
        )
        return self.speed if state.on_wall else max(self.speed, wanted)

    def later(self, seconds: float) -> State:
        """A state that is yet to come, or the last that the trace has."""
        tick = round((self.time + seconds) * self.trace.tick_rate)
        return self.trace.states[min(max(tick, 0), len(self.trace.states) - 1)]

    def events_near(self, kind: str, back: float, ahead: float) -> list[tuple[Event, float]]:
        """With the seconds since each, which are negative for one that is yet to come."""
        trace = self.trace
        first, last = (
            bisect_left(trace.events, time * trace.tick_rate, key=lambda event: event.tick)
            for time in (self.time - back, self.time + ahead + 2 / trace.tick_rate)
        )
        timed = (
            (e, self.time - trace.time_of(e)) for e in trace.events[first:last] if e.type == kind
        )
        return [(event, since) for event, since in timed if -ahead <= since <= back]

    def ground_acceleration(self, windows: Sequence[float]) -> tuple[float, float]:
        """What the feet give it, as the mean over some spans of seconds on each side of now."""
        x = y = 0.0
        for window in windows:
            before, after = self.later(-window), self.later(window)
            if before.grounded and after.grounded and before.respawns == after.respawns:
                span = 2 * window * len(windows)
                x += (after.input_velocity[0] - before.input_velocity[0]) / span
                y += (after.input_velocity[1] - before.input_velocity[1]) / span
        return x, y

    def grade(self, window: float) -> float:
        """The rise or fall for each metre, over some seconds on each side, of stairs too."""
        before, after = self.later(-window), self.later(window)
        if (
            not (before.grounded and after.grounded)
            or before.platform
            or before.respawns != after.respawns
        ):
            return 0.0
        x, y, z = (b - a for a, b in zip(before.position, after.position, strict=True))
        return min(abs(z) / max(math.hypot(x, y), 0.1), 1.0)

    def yaw_towards(self, outward: Vec3) -> float:
        """The turn in degrees that faces a wall with this normal."""
        inward = -self.direction(outward)
        return heading_of(inward.x, inward.y)


class Playing(NamedTuple):
    """One moment of a clip."""

    sample: MotionSample
    time: float
    """Since it began."""
    lead: int
    """1 if the left foot was ahead then, and -1 if the right was."""
