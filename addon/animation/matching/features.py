"""Describe a moment of a path, and a pose, as rows of numbers whose squared distance is a cost.

Every number is a multiple of 1/64. Their products then sum exactly in any order, so every processor
makes the same choices.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ..humanoid_map import SIDES
from ..pose_arrays import lengths, normalized
from ..signals import averaged, delayed, interpolated, slopes_of

Features = NDArray[np.float32]

GRAIN = 64
OFFSETS = np.array([-0.25, 0, 0.3, 0.65])
"""In seconds from a moment: where the path is looked at."""
VELOCITY_WEIGHTS = np.outer([1.3, 2.4, 1.7, 1.2], [0.6, 1])
"""At each, sideways and ahead. Turning the body a little takes up a sideways error."""
STRIDE_WEIGHT = 5.5
"""Of the mean speed. It can trail through a brief error, but a lasting one changes its stride."""
TURN_WEIGHTS = np.array([1.3, 0, 1.3, 0.9])
CROUCH_WEIGHTS = np.array([0, 2.0, 0, 1.0])
JUMP_WEIGHT, JUMP_REACH = 2.1, 0.5
"""A take-off and a landing count from so many seconds away."""
AMBLE = 0.6
"""In leg lengths a second. Speeds are compared by their ratio over this, and plainly under it."""
STEPPING_CIRCLE = 0.3
"""In leg lengths. A turn on the spot is as much work for the feet as a walk round this circle."""
LEG_WEIGHT, ARM_WEIGHT, TORSO_WEIGHT, CONTACT_WEIGHT = 4.2, 2.1, 5.0, 0.7
STANDING_WEIGHT = 1.8
"""Feet that stand count this many times more, as no step is coming to hide a difference."""
BESIDE, BESIDE_WEIGHT = 0.15, 0.9
"""The hands and feet count also so many seconds before and after, as a join blends over those."""
UPPER_BODY, HAND_HEIGHTS, ANKLES = slice(0, 15), [5, 11], [[18, 19, 20], [24, 25, 26]]
"""Among the columns of a pose's features. The first are the arms and the back."""
LIMP_WEIGHT = 3.0
STRIDE_TIME = 0.8
"""In seconds, to each side: enough for the swing of a gait to average out."""


class Track(NamedTuple):
    """A root's motion, on some evenly spaced times."""

    times: Floats
    velocities: Floats
    """[frames, 2], in leg lengths a second."""
    headings: Floats
    """In radians."""
    is_crouched: Marks
    jumps: Sequence[tuple[float, float]]
    """The time of each take-off and its landing."""


def exact(values: Floats) -> Features:
    return np.asarray(np.rint(values * GRAIN) / GRAIN, np.float32)


def distances(first: Features, second: Features) -> Floats:
    """[first, second], squared."""
    squares = [np.einsum("ij,ij->i", each, each) for each in (first, second)]
    return np.asarray(squares[0][:, None] + squares[1] - 2 * first @ second.T, float)


def path_features(track: Track, times: Floats) -> Features:
    moments, span = times[:, None] + OFFSETS, JUMP_REACH * _rate_of(track)
    crouches = averaged(track.is_crouched * 1.0, span)
    values = np.column_stack([track.velocities, track.headings, crouches])
    x, y, headings, crouches = np.moveaxis(interpolated(values, track.times, moments), -1, 0)
    heading = np.interp(times, track.times, track.headings)[:, None]
    cos, sin, speeds = np.cos(heading), np.sin(heading), np.hypot(x, y) + 1e-9
    velocities = np.stack([x * cos + y * sin, y * cos - x * sin], axis=-1)
    efforts = np.log1p(speeds / AMBLE)
    velocities *= (efforts / speeds)[..., None] * VELOCITY_WEIGHTS
    take_offs, landings = np.reshape(track.jumps, (-1, 2)).T
    until = np.append(take_offs, np.inf)[np.searchsorted(take_offs, times - 1e-6)] - times
    since = times - np.append(-np.inf, landings)[np.searchsorted(landings, times + 1e-6)]
    columns = (
        velocities.reshape(len(times), -1),
        STRIDE_WEIGHT * efforts.mean(axis=1, keepdims=True),
        ((headings - heading) * TURN_WEIGHTS)[:, TURN_WEIGHTS > 0],
        (crouches * CROUCH_WEIGHTS)[:, CROUCH_WEIGHTS > 0],
        JUMP_WEIGHT * np.maximum(1 - np.column_stack([until, since]) / JUMP_REACH, 0),
    )
    return exact(np.hstack(columns))


def paces_of(track: Track, times: Floats) -> Features:
    """How fast the feet must work. The difference between two is about their ratio, less one."""
    turning = np.abs(slopes_of(track.headings)) * _rate_of(track)
    speeds = np.hypot(lengths(track.velocities)[:, 0], turning * STEPPING_CIRCLE)
    return exact(np.log1p(np.interp(times, track.times, speeds) / AMBLE))


def _rate_of(track: Track) -> float:
    return max(len(track.times) - 1, 1) / (float(np.ptp(track.times)) or 1.0)


def pose_features(positions: Mapping[str, Floats], down: Marks, rate: float) -> Floats:
    """For joints that face -Y. They go by the bones' directions, which suit any proportions."""

    def limbs(*joints: str) -> Floats:
        """[frames, sides, 2, 3]: the middle joint and the end, from the top."""
        points = np.array([[positions[side + joint] for joint in joints] for side in SIDES])
        return np.cumsum(normalized(np.diff(points.transpose(2, 0, 1, 3), axis=2)), axis=2)

    legs = LEG_WEIGHT * limbs("UpperLeg", "LowerLeg", "Foot")
    arms = ARM_WEIGHT * limbs("UpperArm", "LowerArm", "Hand")
    back = sum(positions[side + "UpperArm"] - positions[side + "UpperLeg"] for side in SIDES)
    ends = np.hstack([each[:, :, 1].reshape(len(down), -1) for each in (legs, arms)])
    moves = (BESIDE_WEIGHT * delayed(ends, sign * BESIDE * rate) for sign in (1, -1))
    toes = [positions.get(s + "Toes", positions[s + "Foot"]) - positions[s + "Foot"] for s in SIDES]
    prints = np.dstack([legs[:, :, 1, :2], normalized(np.stack(toes, axis=1)[..., :2]) / 2])
    prints *= STANDING_WEIGHT * averaged(down.all(axis=1) * 1.0, rate / 2)[:, None, None] ** 2
    torso = TORSO_WEIGHT * normalized(np.asarray(back))
    parts = arms, torso, legs, *moves, CONTACT_WEIGHT * down, prints
    return np.hstack([part.reshape(len(down), -1) for part in parts])


def postures_of(poses: Floats, rate: float) -> Floats:
    """From a pose's features: how the upper body is held, and whether one knee is the more bent."""
    left, right = (lengths(poses[:, columns]) for columns in ANKLES)
    held = np.hstack([poses[:, UPPER_BODY], LIMP_WEIGHT * (left - right)])
    return averaged(held, STRIDE_TIME * rate)
