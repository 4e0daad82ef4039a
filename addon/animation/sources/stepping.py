"""Time the steps of a stretch of walking or running, and blend its gaits.

A change of speed is shared between the rate at which a cycle plays and the length of its stride.
The phase is then pinned where it matters: a start, a landing, each tread of a stair, a take-off and
a stop. The stride takes up what that changes, and is scaled about the hip, so that a knee bends
just as it does in its source.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ...curves.easing import smoothed
from ...curves.sampled_fit import Marks
from ..body import BACK, HIPS, LEFT, UP, Body, BodyPose, about
from ..path import SLOW, BodyPath
from ..pose_arrays import blended, cross, from_rotation_vectors, lengths, to_rotation_vectors
from ..signals import averaged, noise, slopes_of, smoothstep
from ..solve.contacts import footprints
from ..solve.footfalls import treads_of
from .cycles import Cycle, leg_angles
from .library import Library
from .segments import Segment, paces

RATE_SHARE = 0.4
"""The power of a change of speed that goes to the cadence. The stride has the rest."""
OWN_RANGE = (0.6, 1.4)
"""In a cycle's own speed: where it plays alone, unless the next is that near."""
OWN_SPEED = 0.06
"""The share by which a stride and a speed may be off a clip's own, and still be its own."""
LONGEST_STRIDE = 1.3
"""In a cycle's own. Past it, the feet are down for less of the time."""
LINGERING = 0.6
"""The most by which a cycle slows while a foot drives or brakes."""
URGENCY = 0.15
"""In seconds. Acceleration takes the effort of the speed that it would add in this time."""
DOUBLE_SUPPORT, ONE_FOOT = 0.23, 0.16
"""Phases from the middle of a contact: to where both feet are down in a walk, and to where a foot
leaves or lands in a run."""
LUNGE = 0.5
"""In leg lengths: how far from rest the body is as its first foot leaves, or its last one lands."""
ADJUSTING = 1.2
"""In seconds before a pin, over which the steps are fitted to it."""
VARIATION = 0.03
"""Of the built-in cadence."""


class Steps(NamedTuple):
    rows: Floats
    down: Marks
    """[frames, 2]."""
    phases: Floats
    fidelity: Floats
    """1 where a rig's own clip plays at its own speed, and its feet are left as it has them."""
    slips: Floats


def steps_of(
    library: Library,
    path: BodyPath,
    segments: Sequence[Segment],
    rests: tuple[bool, bool],
    standing: Floats,
    phase: float | None,
) -> Steps:
    """For gaits in a row. `rests` says whether it stands still before them and after them.

    `standing` is the pose that the slowest steps tend to, and `phase` any that it must start at.
    """
    frames, body = slice(segments[0].frames.start, segments[-1].frames.stop), library.body
    times, urgency = path.times[frames], URGENCY * lengths(path.accelerations[frames, :2])[:, 0]
    efforts = averaged(paces(path)[frames], path.rate / 8)
    drives = np.minimum(averaged(urgency, path.rate / 4), efforts) * bool(body)
    efforts += drives
    mix = _mix(
        library,
        segments,
        averaged(np.minimum(efforts, 2 * path.speeds[frames] + drives), path.rate / 4),
    )

    def mixed(values: Sequence[Floats | float]) -> Floats:
        return np.asarray(sum(w * value for (_, w), value in zip(mix, values, strict=True)))

    power, slowest = (RATE_SHARE, 0.75) if body else (1.0, 0.0)
    rates = mixed([
        c.cadence * np.clip((efforts / c.speed) ** power, slowest, c.top_rate) for c, _ in mix
    ])  # fmt: skip
    for segment in segments:  # A crouch has no room for a long stride.
        if segment.type.name == "crouch_walk" and library.gaits("crouch_walk") is library.gaits(""):
            rates[segment.frames.start - frames.start : segment.frames.stop - frames.start] *= 1.2
    variation = mixed([float(cycle.is_built_in) for cycle, _ in mix])
    rates *= 1 + VARIATION * variation * noise(times, 0, 2.0)
    driving = smoothstep(drives - 0.2)
    rates = averaged(rates * (1 + 0.25 * driving), path.rate / 8)
    if phase is None:
        phase = (segments[0].lead < 0) / 2 - (DOUBLE_SUPPORT if rests[0] else ONE_FOOT)
    phases = phase + (np.cumsum(rates) - rates[0] / 2) / path.rate
    strides = mixed([cycle.speed / cycle.cadence for cycle, _ in mix])
    if body:
        # From rest to rest, each foot must take a step.
        phases = _pinned(
            _pins(body, path, frames, rates, rests), times, phases, path.rate, 0.75 * all(rests)
        )
        rates = np.maximum(slopes_of(phases) * path.rate, rates / 4)

    # A foot that drives or brakes keeps its whole sweep, and is down for longer instead.
    velocities = path.local(path.velocities)[frames] * (1, 1, 0) / (rates * strides)[:, None]
    lingering = driving * np.clip(1 - lengths(velocities)[:, 0], 0, LINGERING)
    steady, phases = phases, phases - lingering * np.sin(4 * np.pi * phases) / (4 * np.pi)
    rows, total = np.tile(standing, (len(times), 1, 1)), np.zeros(len(times))
    for cycle, weights in mix:
        used, total = weights > 0, total + weights
        rows[used] = blended(rows[used], cycle.rows_at(phases[used]), weights[used] / total[used])
    depths = sum(weights[:, None] * cycle.depths_at(phases) for cycle, weights in mix)
    if not body:
        return Steps(rows, depths > 0, phases, 0 * phases, np.zeros((len(phases), 2, 3)))

    usual = mixed([cycle.speed for cycle, _ in mix])
    size = 0.5 + 0.5 * smoothstep(efforts / usual / OWN_RANGE[0])
    rows = blended(standing[None], rows, size)
    scales = velocities / (size * (1 - 0.8 * lingering))[:, None]
    excess = np.maximum(lengths(scales) / LONGEST_STRIDE, 1)
    pose = body.from_rows(rows[:, : library.joints])
    centres = mixed([cycle.centre for cycle, _ in mix]) * size
    misfits = lengths(scales + BACK)[:, 0] + np.abs(np.log(efforts / usual + 1e-9))
    fidelity = (1 - variation) * (1 - smoothstep(misfits / OWN_SPEED - 1))
    _scale_stride(pose, scales / excess, centres)
    _stand_on_feet(pose, depths, 1 - fidelity, path.rate)
    _vary(pose, times, variation * size)
    rows[:, : library.joints] = pose.rows()
    down = depths > ONE_FOOT * (1 - 1 / excess)
    down |= np.abs((phases[:, None] + (0.5, 0)) % 1 - 0.5) < 1.25 * ONE_FOOT * driving[:, None]
    # A slow body always has a foot down.
    down |= (depths > depths[:, ::-1] - ONE_FOOT * 1.4) & (
        path.speeds[frames] + drives < SLOW * body.pace
    )[:, None]
    # The foot that it comes in on, and the one that it goes out on, stay where they are.
    first, last = np.ceil(2 * phases[0]), np.floor(2 * phases[-1])
    down[:, int(first) % 2] |= (2 * phases <= first) & (frames.start > 0)
    down[:, int(last) % 2] |= (2 * phases >= last) & (frames.stop < len(path))
    slips = sum(w[:, None, None] * cycle.slips_at(phases) for cycle, w in mix)
    return Steps(rows, down, steady, fidelity, slips * fidelity[:, None, None])


def _mix(
    library: Library, segments: Sequence[Segment], efforts: Floats
) -> list[tuple[Cycle, Floats]]:
    """Each cycle that plays, with its weight on each frame."""
    mix, first = dict[int, tuple[Cycle, Floats]](), segments[0].frames.start
    for segment in segments:
        gaits = library.gaits(segment.type.name)
        frames = slice(segment.frames.start - first, segment.frames.stop - first)
        faster = [np.ones(len(efforts[frames]))]
        for slow, fast in itertools.pairwise(cycle.speed for cycle in gaits):
            middle = (slow * fast) ** 0.5
            low = min(slow * OWN_RANGE[1], middle * 0.92)
            high = max(fast * OWN_RANGE[0], middle * 1.08)
            faster.append(smoothstep((efforts[frames] - low) / (high - low)) * faster[-1])
        for cycle, weights in zip(gaits, -np.diff([*faster, 0 * faster[0]], axis=0), strict=True):
            if weights.any():
                mix.setdefault(id(cycle), (cycle, np.zeros(len(efforts))))[1][frames] = weights
    return list(mix.values())


class _Pin(NamedTuple):
    time: float
    phase: float
    """In any step, so it counts only up to a half."""
    follows: bool = False
    """It is the first such phase after the last pin's, and not the nearest."""


def _pins(
    body: Body, path: BodyPath, frames: slice, rates: Floats, rests: tuple[bool, bool]
) -> list[_Pin]:
    times, gone = path.times[frames], np.cumsum(path.speeds[frames] + 1e-9) / path.rate
    stairs = treads_of(body, path, frames, path.speeds[frames] / rates / 2)
    pins = [_Pin(time, 0.0, number > 0) for stair in stairs for number, time in enumerate(stair)]
    is_far, first, last = gone[-1] > 3 * LUNGE * body.leg, list[_Pin](), list[_Pin]()
    if rests[0] and is_far:
        first = [_Pin(float(np.interp(1.3 * LUNGE * body.leg, gone, times)), ONE_FOOT, True)]
    if frames.stop < len(path):
        end, flight = times[-1] + 0.5 / path.rate, path.flight_from(times[-1])
        end = flight.start if flight and abs(flight.start - end) < 1 / path.rate else end
        if rests[1] and is_far:
            last = [_Pin(float(np.interp(gone[-1] - LUNGE * body.leg, gone, times)), -ONE_FOOT)]
        last.append(_Pin(end, DOUBLE_SUPPORT if rests[1] else ONE_FOOT, bool(last)))
    step = 0.5 / rates.mean()
    earliest, latest = (
        first[0].time + step / 2 if first else 0,
        last[0].time - step if last else np.inf,
    )
    pins = [pin for pin in pins if earliest < pin.time < latest]
    return [
        *first,
        *(pin._replace(follows=pin.follows and n > 0) for n, pin in enumerate(pins)),
        *last,
    ]


def _pinned(pins: list[_Pin], times: Floats, phases: Floats, rate: float, least: float) -> Floats:
    """`least` is the fewest strides that there may be in all."""
    knots, shifts, last = [times[0]], [0.0], phases[0]
    for pin in pins:
        beyond = max(pin.time - times[-1], 0) * rate * slopes_of(phases)[-1]
        free = np.interp(pin.time, times, phases) + beyond + shifts[-1]
        # Steps may be hurried or drawn out, but not by more than twice.
        lowest = last + (ONE_FOOT if pin.follows else (free - last) / 2)
        lowest = max(lowest, phases[0] + least * (pin is pins[-1]))
        lowest += (pin.phase - lowest) % 0.5
        wanted = (
            lowest if pin.follows else max(lowest, pin.phase + round(2 * (free - pin.phase)) / 2)
        )
        if pin.time > knots[-1] and (least or pin.follows or wanted - last < 2 * (free - last)):
            knots += [max(knots[-1], pin.time - ADJUSTING), pin.time]
            shifts, last = [*shifts, shifts[-1], shifts[-1] + wanted - free], wanted
    return np.asarray(phases + smoothed(np.interp(times, knots, shifts), round(rate / 6)))


def _scale_stride(pose: BodyPose, scales: Floats, centres: Floats) -> None:
    """`scales` are the direction of travel, at the length of the stride against the source's."""
    rolls = smoothstep(0.3 + lengths(scales) / OWN_RANGE[0])
    before, swings = pose.copy(), leg_angles(pose) - centres[:, None]
    for leg, swing in zip(pose.body.legs, swings.T, strict=True):
        pose.rotate(leg.upper, from_rotation_vectors(swing[:, None] * cross(scales + BACK, UP)))
        # A foot rolls from heel to toe only as far as it travels.
        for joint in dict.fromkeys((leg.end, leg.tip)):
            pose.orient(
                joint,
                from_rotation_vectors(to_rotation_vectors(before.rotations[:, joint]) * rolls),
            )


def _stand_on_feet(pose: BodyPose, depths: Floats, weights: Floats, rate: float) -> None:
    """Raise or lower the hips, so that the legs need not change to have their feet on the floor."""
    heights = np.column_stack([footprints(pose, side)[:, 2] for side in (0, 1)])
    bearing = smoothstep(4 * depths / ONE_FOOT + 0.5)
    sums = np.column_stack([(heights * bearing).sum(axis=1), bearing.sum(axis=1)])
    sums = averaged(sums, rate / 8) + averaged(sums, rate / 2) / 20
    pose.translate(-np.outer(weights * sums[:, 0] / (sums[:, 1] + 1e-6), UP))


def _vary(pose: BodyPose, times: Floats, weights: Floats) -> None:
    """No two of a person's strides are the same."""
    if weights.any():
        body = pose.body
        sways = [(body.waist, UP, 1.5), (body.waist, LEFT, 0.8), (body.head, UP, 3.0)]
        sways += [(joint, LEFT, 3.0) for arm in body.arms for joint in (arm.upper, arm.lower)]
        for seed, (joint, axis, degrees) in enumerate(sways, 1):
            if joint != HIPS:
                pose.rotate(joint, about(axis, degrees * weights * noise(times, seed, 2.0)))
