"""Pin a gait's phase where a step matters: at a start, a tread, a pivot, a take-off and a stop.

The steps before each pin are hurried or drawn out to meet it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.vectors import Floats
from ...curves.easing import smoothed
from ...curves.sampled_fit import Marks
from ..body import Body
from ..path import SLOW, BodyPath
from ..pose_arrays import lengths, normalized, yaws
from ..signals import runs_of
from ..solve.footfalls import RUNNING, treads_of

DOUBLE_SUPPORT, ONE_FOOT = 0.23, 0.16
"""Phases from the middle of a contact: to where both feet are down in a walk, and to where a foot
leaves or lands in a run."""
FIRST_LUNGE, LAST_LUNGE = 0.85, 0.42
"""In leg lengths: how far from rest the body is as its first foot leaves, and as its last lands."""
PIVOTING = 6.0
"""In m/s². A body that is all but still, and pushed as hard as this, is pivoting on a foot."""
ALIGNED = 0.8
"""The cosine from which travel counts as straight ahead, or as straight to the side."""
ADJUSTING = 1.2
"""In seconds before a pin, over which the steps are fitted to it."""


class _Pin(NamedTuple):
    time: float
    phase: float
    follows: bool = False
    """It is the first such phase after the last pin's, and not the nearest."""
    period: float = 0.5
    """A half if it may be in either step, and 1 if it is for one foot."""


def pinned(
    body: Body,
    path: BodyPath,
    frames: slice,
    phases: Floats,
    rests: tuple[bool, bool],
    leaving: float,
    start: int,
    kept: Floats,
) -> Floats:
    """`rests` says whether the body stands still before these frames and after them.

    `leaving` is the phase at which a foot leaves the ground, in its last gait. Up to the frame
    `start`, the phases stay as they are. The `kept` phases outrank all the pins.
    """
    times = path.times[frames]
    if len(times) < 2 or np.isfinite(kept).all():
        return np.where(np.isfinite(kept), kept, phases)
    rates = np.gradient(phases, times)
    pins = _pins(body, path, frames, rates, rests, leaving)
    knots, shifts, last = [times[start]], [0.0], phases[start]
    for pin in pins:
        beyond = max(pin.time - times[-1], 0) * rates[-1]
        free = np.interp(pin.time, times, phases) + beyond + shifts[-1]
        # Steps may be drawn out or hurried, but not by more than twice.
        least = last + (ONE_FOOT if pin.follows else (free - last) / 2)
        if all(rests) and pin is pins[-1]:  # Each foot must take a step.
            least = max(least, phases[0] + 0.75)
        wanted = least + (pin.phase - least) % pin.period
        if not pin.follows:
            wanted = max(wanted, pin.phase + round((free - pin.phase) / pin.period) * pin.period)
        if pin.time > knots[-1] and (
            all(rests) or pin.follows or wanted - last < 2 * (free - last)
        ):
            knots += [max(knots[-1], pin.time - ADJUSTING), pin.time]
            shifts, last = [*shifts, shifts[-1], shifts[-1] + wanted - free], wanted
    phases = phases + smoothed(np.interp(times, knots, shifts), round(path.rate / 6))
    return keeping(phases, kept, np.searchsorted(times, [pin.time for pin in pins]), path.rate)


def keeping(phases: Floats, kept: Floats, pins: ArrayLike, rate: float) -> Floats:
    """The kept phases where they are not NaN. The steps between those are fitted to them.

    On the frames of the `pins`, a phase changes only by whole steps.
    """
    gaps, frames, room = kept - phases, np.arange(len(phases)), ADJUSTING * rate / 2
    if not len(known := np.flatnonzero(np.isfinite(gaps))):
        return phases
    gaps[known] = np.unwrap(gaps[known], period=1)
    for pin in np.clip(pins, 0, len(phases) - 1).astype(int).tolist():
        if np.abs(known - pin).min() > room:
            gaps[pin] = np.round(2 * np.interp(pin, known, gaps[known])) / 2
    fixed = np.flatnonzero(np.isfinite(gaps))
    return np.asarray(phases + np.interp(frames, fixed, gaps[fixed]))


def _way(path: BodyPath, frames: slice, marks: Marks, standing: int) -> Floats:
    """The direction of travel on some of the frames, from the way that it faces on another."""
    faced = yaws(np.radians(path.headings[standing] + path.twists[standing]))
    return np.asarray(normalized(path.velocities[frames][marks].sum(axis=0)) @ faced)


def _pins(
    body: Body,
    path: BodyPath,
    frames: slice,
    rates: Floats,
    rests: tuple[bool, bool],
    leaving: float,
) -> list[_Pin]:
    times, speeds = path.times[frames], path.speeds[frames]
    gone, step = np.cumsum(speeds + 1e-9) / path.rate / body.size, 0.5 / rates.mean()
    is_far, first, last = gone[-1] > 2 * FIRST_LUNGE, list[_Pin](), list[_Pin]()
    # The lunge that a walk starts with is out of a leg's reach in any other direction.
    ahead = -_way(path, frames, gone < FIRST_LUNGE, frames.start)[1]
    if rests[0] and is_far and (ahead > ALIGNED or path.faced[frames.start] < 0.5):
        first = [_Pin(float(np.interp(FIRST_LUNGE, gone, times)), ONE_FOOT, True)]
    if frames.stop < len(path):
        end, flight = times[-1] + 0.5 / path.rate, path.flight_from(times[-1])
        end = flight.start if flight and abs(flight.start - end) < 1 / path.rate else end
        # A walk to the side ends as the foot behind closes, since it has no room to go past.
        aside = _way(path, frames, gone > gone[-1] - LAST_LUNGE, frames.stop)[0]
        is_walk = speeds[times > end - ADJUSTING].max() < RUNNING
        aside *= path.faced[frames.stop] * rests[1] * is_walk
        foot, period = ((aside < 0) / 2, 1.0) if abs(aside) > ALIGNED else (0.0, 0.5)
        if rests[1] and is_far:
            time = float(np.interp(gone[-1] - LAST_LUNGE, gone, times))
            last = [_Pin(time, foot - ONE_FOOT, False, period)]
        phase = foot + DOUBLE_SUPPORT if rests[1] else leaving
        last.append(_Pin(end, phase, bool(last), 0.5 if last else period))

    is_pivot = (speeds < 2 * SLOW) & (lengths(path.accelerations[frames, :2])[:, 0] > PIVOTING)
    series = [[times[run][speeds[run].argmin()]] for run in runs_of(is_pivot)]
    series += treads_of(body, path, frames, speeds / rates / 2)
    earliest = (first[0].time if first else times[0]) + step / 2
    latest = last[0].time - step if last else np.inf
    between = (
        _Pin(time, 0.0, number > 0)
        for each in series
        for number, time in enumerate(time for time in each if earliest < time < latest)
    )
    return [*first, *sorted(between), *last]
