"""Take a clip's travel out, so that it plays on the spot."""

import math

import numpy as np

from ...core.vectors import Floats
from ..pose_arrays import normalized, rotated, transformed, transforms, without_flips, yaws
from ..signals import runs_of
from ..skeleton import ROTATION
from .motion import CONTACT, Motion

ROOT_MOTION = 0.05
"""In heights. Hips that end further than this from where they began are travelling."""
LEASH = 0.3
"""In heights. Hips that stray further than this from a straight path are followed."""
SMOOTHING = 0.15
"""In seconds. At a sharp turn from a run, a path that is smoothed over this is 10 cm out."""
LONG_REST = 2.5
"""In seconds. A rest of this length is worth cutting from a take of any length."""
ASKEW = math.radians(20)
"""A gait with no travel is turned only if its feet go further than this from straight back."""


def smoothed(values: Floats, rate: float) -> Floats:
    """Along the first axis, with no lag, and with each end and its slope kept."""
    reach = min(len(values) - 1, math.ceil(3 * SMOOTHING * rate))
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (SMOOTHING * rate)) ** 2)
    padding = [(reach, reach)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, padding, "reflect", reflect_type="odd")
    return np.apply_along_axis(np.convolve, 0, padded, weights / weights.sum(), "valid")


def drift_of(hips: Floats, height: float) -> Floats:
    """From a clip's start to its end over the ground, or nothing if it only sways."""
    drift = (hips[-1] - hips[0]) * (1, 1, 0)
    return np.asarray(drift * (np.linalg.norm(drift) > ROOT_MOTION * height))


def steady_path(hips: Floats, height: float) -> Floats:
    """[frames, 3]: that drift, spread evenly."""
    return np.outer(np.linspace(0, 1, len(hips)), drift_of(hips, height))


def on_the_spot(hips: Floats, rate: float, height: float) -> Floats:
    """[frames, 4, 4] that take out the travel. A steady one leaves the body its surge and sway."""
    path = steady_path(hips, height)
    astray = (hips - hips[0] - path) * (1, 1, 0)
    if np.linalg.norm(astray, axis=1).max() > LEASH * height:
        path += smoothed(astray, rate)
    return transforms(np.identity(3), -path)


def travel_direction(hips: Floats, toes: Floats, facing: float, height: float) -> float:
    """The heading that a gait goes along, in radians. `toes` are [frames, feet, 3]."""
    drift, angle = drift_of(hips, height), 0.0
    if drift.any():
        angle = math.atan2(drift[0], -drift[1])
    elif toes.size and len(toes) > 1:
        is_down = toes[1:, :, 2] < toes[:, :, 2].min() + CONTACT * height / 2
        backwards = np.median(np.diff(toes, axis=0)[is_down], axis=0) if is_down.any() else drift
        slid = np.linalg.norm(backwards[:2]) * len(toes) > ROOT_MOTION * height
        angle = math.atan2(-backwards[0], backwards[1]) if slid else 0.0
        # A foot may skim forwards as low as it pushes back, so only the body tells which is which.
        angle = math.remainder(facing + math.remainder(angle - facing, math.pi), math.tau)
        angle *= abs(angle) > ASKEW
    return angle


def centred(motions: Floats, hips: Floats, heading: float, home: Floats, height: float) -> Floats:
    """The same motions, and then what turns a heading to -Y and keeps the hips about `home`."""
    turn = yaws(np.array(-heading))
    offset = (home - rotated(turn, transformed(motions, hips).mean(axis=0))) * (1, 1, 0)
    shift: Floats = offset * float(np.linalg.norm(offset) > ROOT_MOTION * height)
    return np.asarray(transforms(turn, shift) @ motions)


def longest_rest(motion: Motion) -> slice:
    """The longest stretch in which neither foot leaves its place, or all if there is none."""
    speeds = np.linalg.norm(motion.velocities(smoothed(motion.tips, motion.rate)), axis=2)
    rests = runs_of(speeds.max(axis=1) < CONTACT * motion.leg)
    longest = max(rests, key=lambda rest: rest.stop - rest.start, default=slice(0, 0))
    is_long = longest.stop - longest.start > min(LONG_REST * motion.rate, len(motion) / 2)
    return longest if is_long else slice(0, len(motion))


def closed(poses: Floats) -> Floats:
    """A loop's poses, with the difference between its ends spread over its length."""
    poses = poses.copy()
    poses[..., ROTATION] = without_flips(poses[..., ROTATION])
    gap = poses[-1] - poses[0]
    # A bone that has turned right round is back where it began.
    is_round = (poses[-1, :, ROTATION] * poses[0, :, ROTATION]).sum(axis=1) < 0
    gap[is_round, ROTATION] += 2 * poses[0, is_round, ROTATION]
    poses -= np.linspace(-0.5, 0.5, len(poses))[:, None, None] * gap
    poses[..., ROTATION] = normalized(poses[..., ROTATION])
    return poses
