"""A run as it was played, bent to new ends and fitted to a new length of time.

Two things are added to the old run: a pace along it, and an offset from it. Each eases from a
first value to a steady one and on to a last, so a curve stays the same curve.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.vectors import Floats
from .legs import Leg

SLOW = 0.5
"""In m/s. A slower run has no direction to speak of."""
FASTEST_PACE = 2.5


@dataclass(frozen=True)
class Ends:
    """What a run must meet, in plan."""

    first_offset: Floats
    last_offset: Floats
    first_velocity: Floats
    last_velocity: Floats


@dataclass(frozen=True)
class RunPath:
    """For the start and then for each tick."""

    phases: Floats
    """How many ticks into the old run it is."""
    points: Floats
    velocities: Floats
    changes: Floats
    """Of velocity from each tick to the next, leaving out those that the old run made."""
    is_as_played: NDArray[np.bool_]

    @property
    def length(self) -> float:
        return float(np.hypot(*np.diff(self.points, axis=0).T).sum())


@dataclass(frozen=True)
class RunShape:
    leg: Leg
    ends: Ends
    dt: float
    step: float
    """Old ticks to a new one, in real time."""
    ease: float
    """In ticks."""
    detour: float = 0.0
    """How far the middle goes out to the left, in metres."""

    def end_paces(self, usual: float) -> tuple[float, float]:
        """A change of speed is made along the old path, and only the rest of it beside it."""
        pairs = zip(
            self.leg.velocities[[0, -1]],
            (self.ends.first_velocity, self.ends.last_velocity),
            strict=True,
        )
        first, last = (
            min(max(float(old @ new / (old @ old)), 0), FASTEST_PACE)
            if math.hypot(*old) > SLOW
            else usual
            for old, new in pairs
        )
        return first, last

    def path(self, ticks: int) -> RunPath:
        leg, ends, count = self.leg, self.ends, len(self.leg.run)
        first, last = self.end_paces(count / self.step / ticks)
        # Leave some of the way for the middle, or the run would have to go backwards there.
        ease = min(self.ease, 1.6 * count / self.step / max(first + last, 1e-9))
        paces = _eased(ticks, ease, np.array([first]), np.array([last]), count / self.step)
        phases = np.clip(_summed(paces)[:, 0] * self.step, 0, count)
        old = np.arange(count + 1)
        points, along = (
            np.column_stack([np.interp(phases, old, axis) for axis in rows.T])
            for rows in (leg.path, leg.velocities)
        )
        drifts = _eased(
            ticks,
            self.ease,
            ends.first_velocity - first * leg.velocities[0],
            ends.last_velocity - last * leg.velocities[-1],
            (ends.last_offset - ends.first_offset) / self.dt,
        )
        if self.detour:
            x, y = leg.path[-1] - leg.path[0]
            left = np.array([-y, x]) * self.detour / (math.hypot(x, y) or 1)
            out = np.sin(np.linspace(0, math.pi, ticks + 1)) ** 2
            drifts += np.outer(np.diff(out, prepend=0) / self.dt, left)
        offsets = ends.first_offset + _summed(drifts) * self.dt
        changes = np.diff(paces, axis=0) * along[1:] + np.diff(drifts, axis=0)
        strays = np.abs(np.column_stack([offsets, drifts, paces - 1, phases - phases.round()]))
        return RunPath(
            phases, points + offsets, paces * along + drifts, changes, strays.max(axis=1) < 1e-6
        )


def _eased(ticks: int, ease: float, first: Floats, last: Floats, total: Floats | float) -> Floats:
    """Rates that go from `first` to a steady one to `last`, and whose ticks add up to `total`."""
    shares = np.minimum(np.arange(ticks + 1) / max(min(ease, ticks / 2), 1e-9), 1)[:, None]
    fading = 1 - shares * shares * (3 - 2 * shares)
    steady = 1 - fading - fading[::-1]
    rates = fading * first + fading[::-1] * last
    return np.asarray(rates + steady * (total - rates[1:].sum(axis=0)) / (steady.sum() or 1))


def _summed(rates: Floats) -> Floats:
    totals: Floats = rates.cumsum(axis=0) - rates[0]
    return totals
