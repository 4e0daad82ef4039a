"""Lay captured feet on the floor, with the soles of the body that performs them."""

import math

import numpy as np

from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ..body import BACK, LEFT, UP, BodyPose
from ..capture.motion import Motion
from ..humanoid_map import SIDES, Limb
from ..pose_arrays import from_rotation_vectors, lengths, yaws
from ..signals import averaged, dilated, nearness, runs_of, slopes_of, smoothstep
from ..skeleton import ROUNDING
from ..solve.contacts import footprints
from .captures import RATE

WOBBLE = np.radians(9)
"""A planted foot that is tilted by less than this is meant to be flat."""
ROLLING = np.radians(20)
"""A second. A foot that turns faster is rolling onto its heel or off its toes."""
TOE_BEND = np.radians(55)
ASTRAY, STEP_TIME = 0.16, 0.3
"""In leg lengths, that a source's foot may wander in one contact; and the seconds of a step."""
SETTLING, LEVELLING = 0.15, 0.7
"""In seconds: for a foot to become its own again, and to each side of where the floor is found."""


def with_steps(pose: BodyPose, down: Marks, rate: float) -> Marks:
    """A foot that stands through some joins is carried off its spot, and must step to keep up."""
    down, half = down.copy(), max(round(STEP_TIME * rate / 2), 1)
    for side in (0, 1):
        prints, runs = footprints(pose, side)[:, :2], runs_of(down[:, side])
        speeds = averaged(lengths(slopes_of(prints))[:, 0], half)
        speeds *= dilated(~down[:, 1 - side], half, half) == 0
        for run in runs:
            inner = slice(run.start + 2 * half, max(run.stop - 2 * half, 0))
            is_astray = math.hypot(*np.ptp(prints[run], axis=0)) > ASTRAY * pose.body.leg
            if is_astray and speeds[inner].any():
                middle = inner.start + int(speeds[inner].argmax())
                down[middle - half : middle + half, side] = False
                runs += [slice(run.start, middle - half), slice(middle + half, run.stop)]
    return down


def flat_pitches(motion: Motion, down: Marks) -> Floats:
    """Of each foot as it lies flat. A file's rest pose is often some degrees off that."""
    found = []
    for side, is_down in zip(SIDES, down.T, strict=True):
        pitches = _pitches_of(motion.rotations[side + "Foot"])
        is_still = is_down & (np.abs(slopes_of(pitches)) * RATE < ROLLING)
        is_flat = is_still & (np.abs(pitches) < 2 * WOBBLE)
        found.append(np.median(pitches[is_flat]) if is_flat.any() else 0.0)
    return np.array(found)


def _pitches_of(feet: Floats) -> Floats:
    """By which the heel is raised."""
    return np.asarray(np.arctan2(feet[:, 2, 1], feet[:, 2, 2]))


def stand_on_the_floor(pose: BodyPose, down: Marks, flats: Floats) -> None:
    """`flats` are the `flat_pitches`. The floor is where this body's soles are as they lie flat."""
    body, sums = pose.body, np.zeros((len(pose), 2))
    planted = [nearness(is_down, SETTLING * RATE) for is_down in down.T]
    for side, (leg, sole) in enumerate(zip(body.legs, body.soles, strict=True)):
        pose.orient(leg.end, _steadied(pose.rotations[:, leg.end], planted[side], flats[side]))
        heel, ball = (pose.point(leg.end, each)[:, 2] for each in (sole.heel, sole.ball))
        weights = down[:, side] * np.cos(_pitches_of(pose.rotations[:, leg.end])) ** 32
        sums += np.column_stack([np.minimum(heel, ball) * weights, weights])
    heights, totals = averaged(sums, LEVELLING * RATE).T
    pose.translate(-np.outer(heights / (totals + 1e-3), UP))
    for leg, sole, weights in zip(body.legs, body.soles, planted, strict=True):
        if leg.tip != leg.end:
            _bend_toes(pose, leg, sole.tip - body.stance[leg.tip], weights)


def _steadied(feet: Floats, planted: Floats, flat: float) -> Floats:
    """A foot's rotations, with no wobble while it is planted."""
    pitches = _pitches_of(feet) - flat
    pitches *= 1 - planted * (1 - smoothstep(np.abs(pitches) / WOBBLE))
    rolls = -np.arcsin(feet[:, 2, 0].clip(-1, 1)) * (1 - planted)
    roll, pitch = map(from_rotation_vectors, (np.outer(rolls, BACK), np.outer(pitches, LEFT)))
    return np.asarray(yaws(np.arctan2(feet[:, 1, 0], feet[:, 0, 0])) @ roll @ pitch)


def _bend_toes(pose: BodyPose, leg: Limb, toe: Floats, planted: Floats) -> None:
    """Captured toes are often stiff or noisy, so they follow the foot until they meet the floor."""
    feet, length = pose.rotations[:, leg.end], np.linalg.norm(toe) + ROUNDING
    room = np.arcsin(np.clip(pose.positions[:, leg.tip, 2] / length, 0, 1))
    room = np.maximum(room - np.arcsin(-toe[2] / length), 0) * (1 - planted)
    bends = np.clip(_pitches_of(feet) - room, 0, TOE_BEND)
    pose.rotations[:, leg.tip] = feet @ from_rotation_vectors(np.outer(bends, -LEFT))
