"""Put the centre of mass on the capsule's arc in flight, and push it there from the ground.

Before a take-off and after a landing the legs change its speed evenly, over a depth that grows with
that speed. The difference from the source then fades away, which gives the dip and the recovery.
"""

import math
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ..body import HIPS, UP, Body, BodyPose
from ..path import BodyPath
from ..pose_arrays import from_rotation_vectors
from ..signals import averaged, bridged, faded, nearness, runs_of, slopes_of
from ..sources.flight import leap_weight

GRAVITY = 9.81
DEEPEST = (0.56, 0.28)
"""In leg lengths, from standing and from a run."""
HARDEST = 1.6 * GRAVITY
"""The legs go as deep as they can before they push harder than this."""
QUICKEST = 0.11
"""In seconds. A push that took less would fall between two frames."""
TIPTOE = (0.06, 0.0)
"""In leg lengths: its height over standing as the feet leave, from standing and from a run."""
BOW = 1.0
"""In radians, for each leg length that the legs give."""
RECOVERY = 0.42
"""In seconds."""


class Arc(NamedTuple):
    positions: Floats
    is_known: Marks
    """Elsewhere the centre of mass is free."""
    lowest: Floats
    """The height that it stays over, so that a clip does not dip again after a landing's give."""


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


def arc_of(pose: BodyPose, path: BodyPath, is_touching: Marks, is_placed: Marks) -> Arc:
    body, times = pose.body, path.times
    standing = centre_of_mass(body.standing(1))[0, 2]
    crouch = averaged(np.minimum(path.heights / path.trace.settings.height + 0.2, 1), path.rate / 4)
    heights, gives = np.zeros(len(path)), np.full(len(path), -np.inf)
    is_known, positions = path.is_flying & ~is_touching, centre_of_mass(pose)
    ground, lowest = runs_of(path.grounded), np.full(len(path), np.inf)
    for flight in path.flights:
        tiptoe = body.leg * np.interp(leap_weight(body, max(flight.speeds)), (0, 1), TIPTOE)
        heights[(times >= flight.start) & (times <= flight.end)] = tiptoe
        pushes = (
            (flight.start, -1, flight.launch * flight.from_ground),
            (flight.end, 1, flight.impact),
        )
        for (time, sign, speed), pace in zip(pushes, flight.speeds, strict=True):
            edge = time + sign / path.rate
            for run in (
                r
                for r in ground
                if speed and times[r.start] <= edge <= times[r.stop - 1] + 1 / path.rate
            ):
                since = np.maximum(sign * (times[run] - time), 0)
                depth, seconds = _give(body, speed, pace, sign < 0)
                slope = np.array([-min(speed, 3 * depth / seconds)])
                lowered = faded(since, seconds, np.array([depth]), slope) - depth
                # Where a landing runs into a take-off, the shallower of the two shows.
                gives[run] = np.maximum(
                    gives[run], np.where(since < 2 * seconds, lowered + tiptoe, -np.inf)
                )
                recovery = np.maximum(since - seconds, 0) / (2 * RECOVERY)
                floor = tiptoe - depth * (1 - recovery * (1 - recovery))
                lowest[run] = np.minimum(lowest[run], np.where(recovery < 1, floor, np.inf))
                is_known[run] |= since <= seconds + 0.5 / path.rate
    is_pushing = is_known & path.grounded
    heights = np.where(is_pushing, gives, heights) + standing * crouch
    positions[~is_pushing, :2] = path.capsule[~is_pushing, :2]
    positions[:, 2] = path.capsule[:, 2] + heights
    is_bound = np.isfinite(lowest) & (crouch > 0.999) & ~is_placed
    lowest = np.where(is_bound, lowest + standing + path.positions[:, 2], -np.inf)
    return Arc(positions, is_known & ~is_placed, lowest)


def _give(body: Body, speed: float, pace: float, is_push: bool) -> tuple[float, float]:
    """The depth and the seconds in which the legs make or take up a vertical speed."""
    deepest = body.size * float(np.interp(leap_weight(body, pace), (0, 1), DEEPEST))
    depth = deepest * math.tanh(speed / (3 * math.sqrt(GRAVITY * body.size)))
    depth = max(depth, min(speed**2 / (2 * HARDEST), 0.75 * deepest) * is_push)
    depth = min(depth, 0.6 * body.leg)
    return depth, max(2 * depth / speed, QUICKEST)


def offsets_to(arc: Arc, centres: Floats, rate: float) -> Floats:
    """How far to move the body on each frame."""
    offsets, slopes = arc.positions - centres, np.zeros_like(centres)
    for run in runs_of(arc.is_known):
        # At the bottom of a push the centre of mass is still, whatever the source is doing.
        slopes[run] = slopes_of(offsets[run]) * (1 - UP) / 2
    offsets = bridged(offsets, slopes, arc.is_known, RECOVERY * rate)
    offsets[:, 2] = np.maximum(offsets[:, 2], arc.lowest - centres[:, 2])
    return offsets


def carry(pose: BodyPose, arc: Arc, path: BodyPath) -> None:
    """Move a pose onto the arc. On the ground the feet stay, so the legs give and the back bows."""
    body, before = pose.body, pose.copy()
    stays = 1 - nearness(~path.grounded, path.rate / 12)
    sunk = np.maximum(-offsets_to(arc, centre_of_mass(pose), path.rate)[:, 2], 0) * stays
    # The back follows the hips down, and is the last to come up.
    bows = BOW * averaged(np.interp(path.times - 0.04, path.times, sunk), path.rate / 8) / body.leg
    pose.rotate(HIPS, from_rotation_vectors(path.rotations[..., 0] * bows[:, None]))
    pose.rotate(body.head, from_rotation_vectors(path.rotations[..., 0] * bows[:, None] / -2))
    pose.translate(path.rotations[..., 1] * bows[:, None] * body.leg / 5)
    ankles = [before.positions[:, leg.end] for leg in body.legs]
    for _ in range(2):  # The legs' own weight moves as they bend.
        offsets = offsets_to(arc, centre_of_mass(pose), path.rate)
        pose.translate(offsets)
        for leg, ankle in zip(body.legs, ankles, strict=True):
            ankle += offsets * (1 - np.outer(stays, UP))
            pose.place_foot(leg, ankle, *before.rotations[:, [leg.end, leg.tip]].swapaxes(0, 1))
