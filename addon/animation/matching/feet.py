"""Lay captured feet on the floor, with the soles of the body that performs them."""

import math

import numpy as np

from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ..body import LEFT, UP, BodyPose
from ..capture.motion import Motion
from ..humanoid_map import SIDES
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
        is_flat = (
            is_down & (np.abs(slopes_of(pitches)) * RATE < ROLLING) & (np.abs(pitches) < 2 * WOBBLE)
        )
        found.append(np.median(pitches[is_flat]) if is_flat.any() else 0.0)
    return np.array(found)


def _pitches_of(feet: Floats) -> Floats:
    """By which the heel is raised."""
    return np.asarray(np.arctan2(feet[:, 2, 1], feet[:, 2, 2]))


def stand_on_the_floor(pose: BodyPose, down: Marks, flats: Floats) -> None:
    """Captured toes are often stiff or noisy, so they follow the foot until they meet it."""
    body, feet = pose.body, []
    for leg, is_down, flat in zip(body.legs, down.T, flats, strict=True):
        foot, planted = pose.rotations[:, leg.end], nearness(is_down, SETTLING * RATE)
        turns = yaws(np.arctan2(foot[:, 1, 0], foot[:, 0, 0]))
        pitches = _pitches_of(foot) - flat
        pitches *= 1 - planted * (1 - smoothstep(np.abs(pitches) / WOBBLE))
        rolls = -np.arcsin(foot[:, 2, 0].clip(-1, 1)) * (1 - planted)
        tilts = np.outer(rolls, (0, 1, 0)), np.outer(pitches, LEFT)
        pose.orient(
            leg.end, turns @ from_rotation_vectors(tilts[0]) @ from_rotation_vectors(tilts[1])
        )
        feet.append((pitches, planted))
    pairs = list(zip(body.legs, body.soles, strict=True))
    soles = np.min(
        [[pose.point(leg.end, each)[:, 2] for each in sole[:2]] for leg, sole in pairs], 1
    )
    weights = down.T * np.cos([pitches for pitches, _ in feet]) ** 32
    heights, totals = (
        averaged(each.sum(0), LEVELLING * RATE) for each in (soles * weights, weights)
    )
    pose.translate(-np.outer(heights / (totals + 1e-3), UP))
    for (leg, sole), (pitches, planted) in zip(pairs, feet, strict=True):
        if leg.tip != leg.end:
            toe = sole.tip - body.stance[leg.tip]
            length = np.linalg.norm(toe) + ROUNDING
            room = np.arcsin(np.clip(pose.positions[:, leg.tip, 2] / length, 0, 1))
            room = np.maximum(room - np.arcsin(-toe[2] / length), 0) * (1 - planted)
            bends = np.outer(np.clip(pitches - room, 0, TOE_BEND), -LEFT)
            pose.rotations[:, leg.tip] = pose.rotations[:, leg.end] @ from_rotation_vectors(bends)
