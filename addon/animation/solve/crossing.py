"""Find where one leg is too near to the other, or on the wrong side of it."""

import itertools

import numpy as np

from ...core.vectors import Floats, Integers
from ..body import Body, BodyPose
from ..pose_arrays import dot, rotated

THICKNESS = 0.62
"""Of the distance between the hips: how far apart the bones of the two legs stay."""
PASSING = 3.0
"""In thicknesses. A leg that is further than this ahead of the other may cross in front of it."""


def thickness_of(body: Body) -> float:
    return THICKNESS * float(np.ptp(body.stance[[leg.upper for leg in body.legs], 0]))


def crossings(pose: BodyPose, sides: Floats) -> tuple[Integers, Integers, Floats, Floats]:
    """Pairs of points that are about abreast, one on each leg. `sides` point to the body's left.

    Gives their frames; their joints and levers, with the left leg's first; and how much further
    apart they must be along `sides`, which is negative if they have room to spare.
    """
    body, joints, levers = pose.body, [], []
    for leg, sole in zip(body.legs, body.soles, strict=True):
        chain = [*body.stance[[leg.upper, leg.lower, leg.end]], sole.tip]
        bones = np.array([end - start for start, end in itertools.pairwise(chain)])
        # The top of a thigh cannot move aside.
        parts, shares = [0, 0, 1, 1, 1, 2, 2], np.array([2, 3, 1, 2, 3, 1.5, 3])[:, None] / 3
        joints.append(np.array([leg.upper, leg.lower, leg.end])[parts])
        levers.append(bones[parts] * shares)
    left, right = (
        pose.positions[:, own] + rotated(pose.rotations[:, own], offsets)
        for own, offsets in zip(joints, levers, strict=True)
    )
    thickness = thickness_of(body)
    gaps = left[:, :, None] - right[:, None]
    apart = dot(gaps, sides[:, None, None])[..., 0]
    astray = (dot(gaps, gaps)[..., 0] - apart**2) / (PASSING * thickness) ** 2
    needs = thickness * (1 - astray) - apart
    # For each point of the left leg, the worst on the right is enough.
    frames, first = np.nonzero(needs.max(axis=2) > -thickness / 4)
    second = needs[frames, first].argmax(axis=1)
    return (
        frames,
        np.array([joints[0][first], joints[1][second]]),
        np.array([levers[0][first], levers[1][second]]),
        needs[frames, first, second],
    )
