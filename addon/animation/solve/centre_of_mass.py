"""Put the centre of mass on the capsule's arc in flight, and push it there from the ground.

Before a take-off and after a landing the legs change its speed evenly, over a depth that grows with
that speed. The difference from the source then fades away, which gives the dip and the recovery.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ...simulation.presets import EARTH_GRAVITY
from ..body import HIPS, UP, Body, BodyPose
from ..path import BodyPath, Flight
from ..pose_arrays import from_rotation_vectors
from ..signals import averaged, bridged, faded, nearness, smoothstep
from ..sources.flight import leap_weight

DEEPEST = (0.58, 0.42)
"""In leg lengths, from standing and from a run."""
HARDEST = 1.6 * EARTH_GRAVITY
"""The legs go as deep as they can before they push harder than this."""
QUICKEST = 0.11
"""In seconds. A push that took less would fall between two frames."""
TIPTOE = 0.06
"""In leg lengths: its height over standing as the feet leave the ground in a standing jump."""
BOW, BOW_LAG = 1.2, 0.07
"""The radians by which the back bows for each leg length of give, and the seconds that it lags."""
RECOVERY = 0.42
"""In seconds."""


class Arc(NamedTuple):
    positions: Floats
    is_known: Marks
    """Elsewhere the centre of mass is free."""
    lowest: Floats
    """The height that it stays over, so that a clip does not dip again after a landing's give."""
    bows: Floats
    """In radians, by which the back bows."""


class _Push(NamedTuple):
    """The legs at work, before a flight or after it."""

    frames: slice
    """All those on the ground, up to the next flight or back to the last."""
    since: Floats
    """Seconds from the take-off or the landing."""
    speed: float
    depth: float
    seconds: float
    bow: float


def centre_of_mass(pose: BodyPose) -> Floats:
    """With the masses of a person's segments, after Dempster."""
    body = pose.body
    weights = np.zeros(len(body.bones))
    weights[body.head] = 0.081
    for leg, arm in zip(body.legs, body.arms, strict=True):
        for root, end, mass, along in (
            (leg.upper, arm.upper, 0.2485, 0.5),
            (leg.upper, leg.lower, 0.1, 0.433),
            (leg.lower, leg.end, 0.0465, 0.433),
            (leg.end, leg.tip, 0.0145, 0.5),
            (arm.upper, arm.lower, 0.028, 0.436),
            (arm.lower, arm.end, 0.022, 0.682),
        ):
            weights[root] += mass * (1 - along)
            weights[end] += mass * along
    return np.asarray(np.einsum("j,fjk->fk", weights, pose.positions))


def arc_of(
    pose: BodyPose, path: BodyPath, is_supported: Marks, is_placed: Marks, is_captured: Marks
) -> Arc:
    body, count = pose.body, len(path)
    heights, gives, lowest = np.zeros(count), np.full(count, -np.inf), np.full(count, np.inf)
    is_known, bows = path.is_flying & ~is_supported, np.zeros(count)
    standing, positions = centre_of_mass(body.standing(1))[0, 2], centre_of_mass(pose)
    dips = standing + path.positions[:, 2] - positions[:, 2]
    # A crouched body jumps from its crouch, as it may be going through a gap.
    crouches = averaged(dips * path.is_short, path.rate / 4)
    for flight in path.flights:
        tiptoe = TIPTOE * body.leg * (1 - leap_weight(body, max(flight.speeds)))
        heights[frames := path.between(flight.start, flight.end)] = tiptoe
        if is_captured[frames].any():  # It has a push and a landing of its own.
            ends = [frames.start, frames.stop - 1]
            own = positions[ends, 2] - path.capsule[ends, 2] - standing + crouches[ends]
            heights[frames] = own.mean()
            continue
        for push in _pushes(body, path, flight, dips, crouches):
            frames, since, depth = push.frames, push.since, push.depth
            slope = -min(push.speed, 3 * depth / push.seconds)
            sunk = faded(since, push.seconds, np.array([depth]), np.array([slope])) - depth
            is_known[frames] |= (is_pushing := since <= push.seconds + 0.5 / path.rate)
            # Where a landing runs into a take-off, the shallower of the two shows.
            gives[frames] = np.maximum(gives[frames], np.where(is_pushing, sunk + tiptoe, -np.inf))
            recovery = np.maximum(since - push.seconds, 0) / (2 * RECOVERY)
            floor = tiptoe - depth * (1 - recovery * (1 - recovery))
            lowest[frames] = np.minimum(lowest[frames], np.where(recovery < 1, floor, np.inf))
            # The back follows the hips down, and is the last to come up.
            bowing = np.interp(since, (0, push.seconds + BOW_LAG, 1.5 * RECOVERY), (0, 1, 0))
            bows[frames] += push.bow * depth / body.size * smoothstep(bowing)

    is_pushing = is_known & path.grounded
    positions[~is_pushing, :2] = path.capsule[~is_pushing, :2]
    positions[:, 2] = (
        path.capsule[:, 2] + np.where(is_pushing, gives, heights) + standing - crouches
    )
    is_bound = np.isfinite(lowest) & (crouches == 0) & ~is_placed
    lowest = np.where(is_bound, lowest + standing + path.positions[:, 2], -np.inf)
    return Arc(positions, is_known & ~is_placed, lowest, bows * ~is_placed)


def _pushes(
    body: Body, path: BodyPath, flight: Flight, dips: Floats, crouches: Floats
) -> Iterator[_Push]:
    """The one before a flight and the one after it, if it leaves the ground and comes back."""
    ends = (flight.start, -1, flight.launch * flight.from_ground), (flight.end, 1, flight.impact)
    for (time, sign, speed), pace in zip(ends, flight.speeds, strict=True):
        frame = int(np.searchsorted(path.times, time + 1e-6)) - (sign < 0)
        if not (speed and (run := path.ground_run_at(frame))):
            continue
        since = np.maximum(sign * (path.times[run] - time), 0)
        # A standing jump's wind-up has a bow of its own.
        bow = BOW if sign > 0 else BOW / 2 * leap_weight(body, pace)
        depth, is_near = _depth(body, speed, pace, sign < 0), since < 2 * RECOVERY
        # A run's give goes deeper than the run itself does.
        own = min(dips[run][is_near].max(initial=0), body.size / 3) * leap_weight(body, pace)
        room = max(0.6 * body.leg - crouches[run][since < RECOVERY].max(initial=0), body.leg / 10)
        depth = min(max(depth, own + 0.4 * depth), room)
        yield _Push(run, since, speed, depth, max(2 * depth / speed, QUICKEST), bow)


def _depth(body: Body, speed: float, pace: float, is_push: bool) -> float:
    """Over which the legs make or take up a vertical speed."""
    deepest = body.size * float(np.interp(leap_weight(body, pace), (0, 1), DEEPEST))
    depth = deepest * math.tanh(speed / (3 * math.sqrt(EARTH_GRAVITY * body.size)))
    return max(depth, min(speed**2 / (2 * HARDEST), 0.75 * deepest) * is_push)


def offsets_to(arc: Arc, centres: Floats, rate: float) -> Floats:
    """How far to move the body on each frame."""
    offsets = bridged(arc.positions - centres, 0 * centres, arc.is_known, RECOVERY * rate)
    offsets[:, 2] = np.maximum(offsets[:, 2], arc.lowest - centres[:, 2])
    return offsets


def carry(pose: BodyPose, arc: Arc, path: BodyPath) -> None:
    """Move a pose onto the arc. On the ground the feet stay, so the legs give and the back bows."""
    body, before = pose.body, pose.copy()
    if not arc.is_known.any():
        return
    bows = path.rotations[..., 0] * arc.bows[:, None]
    pose.rotate(HIPS, from_rotation_vectors(bows))
    pose.rotate(body.head, from_rotation_vectors(bows / -2))
    # The hips go back as far as keeps the weight where it was.
    pose.translate((centre_of_mass(before) - centre_of_mass(pose)) * (1 - UP))
    staying = np.outer(nearness(path.grounded, QUICKEST * 2 * path.rate), UP)
    for _ in range(2):  # The legs' own weight moves as they bend.
        pose.translate(offsets := offsets_to(arc, centre_of_mass(pose), path.rate))
        before.translate(offsets * (1 - staying))
        pose.keep_feet(before)
