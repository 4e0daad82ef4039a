"""Tell which gait each step of a motion is of, and choose the two that loop best.

A step is judged at mid-stance, as the other foot passes, and only against the poses on each side of
that. So it needs no floor, and one take can hold several gaits.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...core.vectors import Floats
from ..body import HUMAN_LEG
from .motion import CONTACT, Motion, Step
from .travel import SMOOTHING, smoothed

SLOWEST = 0.3
"""In leg lengths a second."""
RUNNING = 2.2
"""In m/s at human size. Nobody walks faster, though a jog may be slower."""
SHORTEST_CYCLE, LONGEST_CYCLE = 0.35, 2.5
"""In seconds, for two steps."""
LONGEST_LOOP = 4.0
"""In seconds, of one that is no gait."""
GAIT_PART = 1 / 5
"""Of a take's frames, that must be of one gait for it to be that."""
LONGEST_BOUND = 0.6
"""In seconds. A springing step that takes longer is a skip or a jump."""
PIVOT = math.radians(60)
"""A body that swings round by more than this in one step is doing something else."""


def gaits_of(motion: Motion) -> NDArray[np.str_]:
    """For each frame, "walk", "run" or "crouch_walk" if it goes ahead in one, or else nothing."""
    steps = motion.steps
    kinds = np.array([_gait_of(motion, step) for step in steps] or [""])
    nearest = np.searchsorted([step.end for step in steps[:-1]], range(len(motion)))
    sideways, backwards, _ = smoothed(motion.ground_velocities, motion.rate).T
    is_ahead = -backwards > np.maximum(SLOWEST * motion.leg, np.abs(sideways))
    return np.where(is_ahead, kinds[nearest], "")


def _gait_of(motion: Motion, step: Step) -> str:
    frames, heights = slice(step.start, step.end + 1), motion.hips[:, 2] / motion.leg
    start, middle, end = heights[list(step)]
    seconds = (step.end - step.start) / motion.rate
    if abs(end - start) > 2 * CONTACT or np.ptp(motion.headings[frames]) > PIVOT:
        return ""
    # A walk vaults over its leg, and a run sinks onto it.
    is_springing = (start + end) / 2 - middle > CONTACT / 3 and seconds < LONGEST_BOUND
    if -motion.ground_velocities[step.middle, 1] * HUMAN_LEG / motion.leg > RUNNING:
        return "run" if seconds < LONGEST_BOUND else ""
    if motion.is_crouched[frames].mean() > 0.5:
        return "crouch_walk"
    return "run" if is_springing else "walk" if np.ptp(heights[frames]) < 3 * CONTACT else ""


def usual_gait(gaits: NDArray[np.str_]) -> str:
    kinds, counts = np.unique(gaits, return_counts=True)
    return str(kinds[(counts * (kinds != "")).argmax()])


def best_cycle(motion: Motion) -> slice:
    """The two steps that join best, in its usual gait and speed and with the least turning."""
    features = _features(motion)
    velocities, gaits = motion.ground_velocities[:, :2], gaits_of(motion)
    is_usual = gaits == (gait := usual_gait(gaits))
    # A take is slower than its gait as it starts, stops and turns.
    paces = smoothed(velocities, motion.rate)[is_usual]
    usual = np.array([0, np.percentile(paces[:, 1], 30)]) if gait else np.median(paces, axis=0)
    distances, others = np.cumsum(velocities, axis=0), np.cumsum(~is_usual)
    middles = [step.middle for step in motion.steps] if gait else _sidesteps(motion)
    steps = np.searchsorted(middles, range(len(motion)))
    best, least = slice(0, len(motion)), math.inf
    longest = min(len(motion) - 1, round(LONGEST_CYCLE * motion.rate))
    for span in range(math.ceil(SHORTEST_CYCLE * motion.rate), longest + 1):
        seam = np.linalg.norm(features[span:] - features[:-span], axis=1)
        turning = np.abs(motion.headings[span:] - motion.headings[:-span])
        unusual = np.linalg.norm((distances[span:] - distances[:-span]) / span - usual, axis=1)
        costs = seam + turning + unusual / max(np.linalg.norm(usual), 1e-9)
        costs += (others[span:] - others[:-span]) / span
        costs[steps[span:] - steps[:-span] != 2] = math.inf
        if costs[first := int(costs.argmin())] < least:
            best, least = slice(first, first + span + 1), costs[first]
    return best


def any_cycle(motion: Motion) -> slice | None:
    """Of a gait, its best two steps. Of anything else, what joins best for how much it moves."""
    if np.mean(gaits_of(motion) != "") > GAIT_PART:
        return best_cycle(motion)
    features, best, least = _features(motion), None, math.inf
    moved = np.cumsum(np.linalg.norm(np.diff(features, axis=0, prepend=features[:1]), axis=1))
    longest = min(len(motion) - 1, round(LONGEST_LOOP * motion.rate))
    for span in range(math.ceil(SHORTEST_CYCLE * motion.rate), longest + 1):
        seams = np.linalg.norm(features[span:] - features[:-span], axis=1)
        seams += np.abs(motion.headings[span:] - motion.headings[:-span])
        costs = (seams + CONTACT / 10) / (moved[span:] - moved[:-span] + CONTACT)
        if costs[first := int(costs.argmin())] < least:
            best, least = slice(first, first + span + 1), costs[first]
    return best


def _features(motion: Motion) -> Floats:
    """For each frame, the positions and velocities of the joints about the hips."""
    joints = np.stack(list(motion.positions.values()), axis=1) - motion.hips[:, None] * (1, 1, 0)
    places = motion.from_the_body(joints).reshape(len(motion), -1) / motion.leg
    return np.hstack([places, motion.velocities(places) * SMOOTHING / 2])


def _sidesteps(motion: Motion) -> list[int]:
    """The frames on which the other foot rises. They need not pass each other."""
    lifts = motion.soles[:, 0] - motion.soles[:, 1]
    lifts -= np.median(lifts)
    raised = np.flatnonzero(np.abs(lifts) > np.percentile(np.abs(lifts), 95) / 3)
    return list(raised[1:][np.diff(np.sign(lifts[raised])) != 0])
