"""Slow or hurry a mode, by scaling the time that its rules see.

A call gives the move's natural length and a new one. The scale is 1 at both ends and ramps to a
steady value between them, and the scaled ticks add up to the natural length. So the move follows
the same path, and is entered and left at its own speed. Its rules know nothing of this: they see
their natural velocities, while the state between ticks holds the true ones.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from .ability import CallType, Memory
from .state import EXPIRED, State

if TYPE_CHECKING:
    from .context import TickContext

SCALES = 1e-6, 100.0
"""The least and the most. A tick takes work in proportion to its scale."""


class Stretch(NamedTuple):
    """All but `scale` are in seconds. The first six are the call's arguments."""

    natural: float = 0.0
    seconds: float = 0.0
    lead: float = 0.0
    """At the start, with a scale of 1."""
    ramp_in: float = 0.0
    ramp_out: float = 0.0
    trail: float = 0.0
    """At the end, with a scale of 1."""
    elapsed: float = 0.0
    scale: float = 1.0
    """What the state's velocities have been multiplied by."""

    @property
    def arguments(self) -> tuple[float, ...]:
        return self[:6]

    @property
    def spare(self) -> float:
        """The time between the lead and the trail, before or after scaling, whichever is less."""
        return min(self.natural, self.seconds) - self.lead - self.trail

    def natural_time(self, time: float) -> float:
        """How far the move has got, so long after the call."""
        if self.spare <= EXPIRED:
            return time
        # The ramps leave half of the move, or nothing would be left of a short one to slow.
        ramp_in, ramp_out = (min(max(each, 0.0), self.spare / 2) for each in self[3:5])
        falls, rises = self.lead, self.seconds - self.trail - ramp_out
        scaled = _ramped(time - falls, ramp_in) - _ramped(time - rises, ramp_out)
        whole = rises - falls + (ramp_out - ramp_in) / 2
        return time + (self.natural - self.seconds) * scaled / whole


MEMORY = Memory("stretch", Stretch())


def _ramped(time: float, ramp: float) -> float:
    """The integral of a smoothstep that starts at time 0 and takes `ramp`."""
    if time <= 0 or time >= ramp:
        return max(time - ramp / 2, 0.0)
    part = time / ramp
    return ramp * part * part * part * (1 - part / 2)


def is_scaled(state: State) -> bool:
    return MEMORY.name in state.memory


def mean_scale(state: State) -> float:
    """Of the move that a state is in. It is under 1 for one that is slowed."""
    stretch = MEMORY.read(state)
    return stretch.natural / stretch.seconds if stretch.spare > EXPIRED else 1.0


def _start(context: TickContext, *arguments: float) -> bool:
    stretch = Stretch(*arguments)._replace(scale=MEMORY.read(context.state).scale)
    if not context.mode or stretch.spare <= EXPIRED:
        return False
    MEMORY.update(context.state, **stretch._asdict())
    if stretch.seconds < stretch.natural - EXPIRED:
        context.emit("boost")
    return True


CALL = CallType("stretch", dict.fromkeys(Stretch._fields[:6], 3600), _start)


def run(context: TickContext, rule: Callable[[TickContext], object], ends_tick: bool) -> object:
    """Call one of the mode's rules in the move's own time."""
    state, dt, drift = context.state, context.dt, context.drift
    stretch, velocity = MEMORY.read(state), state.velocity
    later = stretch.elapsed + dt
    scale = _limited((stretch.natural_time(later) - stretch.natural_time(stretch.elapsed)) / dt)
    _scale_velocities(state, 1 / _limited(stretch.scale))
    # The platforms have moved for a whole tick, whatever the scale.
    context.dt, context.drift = dt * scale, (drift[0] / scale, drift[1] / scale, drift[2] / scale)
    try:
        result = rule(context)
    finally:
        context.dt, context.drift = dt, drift
    if is_scaled(state):
        _scale_velocities(state, scale)
        MEMORY.update(state, scale=scale, elapsed=later if ends_tick else stretch.elapsed)
        if state.velocity is not velocity:  # A mode that follows a path has given its own.
            pairs = zip(state.velocity, state.base_velocity, strict=True)
            x, y, z = (base + (own - base) * scale for own, base in pairs)
            state.velocity = x, y, z
    return result


def _limited(scale: float) -> float:
    return min(max(scale, SCALES[0]), SCALES[1])


def _scale_velocities(state: State, scale: float) -> None:
    state.input_velocity, state.take_off_velocity, state.impulse = (
        (x * scale, y * scale)
        for x, y in (state.input_velocity, state.take_off_velocity, state.impulse)
    )
    state.vertical_speed *= scale
