"""Keep one leg out of the other, in a pose that Play has joined to what it showed.

A join makes up ground after the solver has run, so it can swing a foot any way at all. Wherever the
legs then come too near, on a frame or between two, one foot makes the least detour that clears
them. Detours are tried and measured, since to push two legs apart where they are nearest may only
put off the moment at which one goes through the other.
"""

import numpy as np

from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ..body import BodyPose
from ..pose_arrays import dot, lengths
from ..signals import bridged, nearness, runs_of
from ..solve.crossing import thickness_of

DETOURS = np.array(
    [
        (size * np.cos(angle), size * np.sin(angle), 0.0, swivel)
        for swivel in (0.0, 0.9)
        for size in (0.0, 0.6, 1.5, 3.0)
        for angle in np.arange(8 if size else 1) * np.pi / 4
    ]
)
"""A foot's move in thicknesses of a leg, and the radians by which both knees turn out. The first is
no detour at all."""
DETOUR_TIME = 3
"""In frames, that a foot takes to leave its way, and to get back to it."""
MOST_DETOURS = 5
"""In one pose."""
SAMPLES = 6
"""In a frame, during which one foot may pass the other by several times its thickness."""
ENOUGH = 0.85
"""The share of that thickness by which the legs must be apart."""
OVERLAP_COST = 50.0
"""Of a thickness of overlap, against that of a thickness of detour."""


def part_legs(pose: BodyPose, cut: int, stop: int, held: Marks) -> None:
    """From the cut to a later frame. Those before the cut have been shown, and stay as they are."""
    frames, first = np.arange(len(pose)), cut - 1
    for _ in range(MOST_DETOURS):
        [overlaps] = _overlaps(pose.copy(slice(first, stop)), 1)
        if not (meetings := runs_of(overlaps > 0)):
            return
        is_near = (frames >= first + meetings[0].start) & (frames <= first + meetings[0].stop + 1)
        tried = (_best_detour(pose, side, is_near, held[:, side], cut) for side in (0, 1))
        gain, side, moves = max(tried, key=lambda each: each[0])
        if gain > 0:
            _move_leg(pose, side, moves)
        else:  # It cannot be helped, but a later one may be.
            first += meetings[0].stop


def _best_detour(
    pose: BodyPose, side: int, is_near: Marks, is_held: Marks, cut: int
) -> tuple[float, int, Floats]:
    """For a foot, on the frames that are near a meeting: its gain, the side, and its moves.

    A foot that is yet to land is put elsewhere for all of its contact. One that is down must slide.
    """
    is_moved, is_fixed, cost = is_near.copy(), is_held.copy(), 1.0
    for contact in runs_of(is_held):
        if is_near[contact].any() and contact.start >= cut:
            is_moved[contact] = True
        elif is_near[contact].any():
            is_fixed[contact], cost = False, OVERLAP_COST / 10
    is_moved[:cut], is_fixed[:cut] = False, True
    weights = bridged(1.0 * is_moved, np.zeros(len(pose)), is_moved | is_fixed, DETOUR_TIME)
    first, last = np.flatnonzero(is_near)[[0, -1]]
    frames = np.arange(max(first - DETOUR_TIME, cut - 1), min(last + DETOUR_TIME + 1, len(pose)))
    swivels = nearness(is_near, DETOUR_TIME) * (np.arange(len(pose)) >= cut)
    moves = DETOURS[:, None] * np.column_stack([*[weights * thickness_of(pose.body)] * 3, swivels])
    trials = pose.copy(np.tile(frames, len(DETOURS)))
    _move_leg(trials, side, moves[:, frames].reshape(-1, 4))
    costs = OVERLAP_COST * _overlaps(trials, len(DETOURS)).sum(axis=1)
    costs += cost * lengths(DETOURS[:, :3])[:, 0] + DETOURS[:, 3]
    return costs[0] - costs.min(), side, moves[costs.argmin()]


def _move_leg(pose: BodyPose, side: int, moves: Floats) -> None:
    for number, leg in enumerate(pose.body.legs):
        foot, ankles = pose.rotations[:, leg.end].copy(), pose.positions[:, leg.end]
        pose.reach(leg, ankles + moves[:, :3] * (number == side), swivels=-leg.side * moves[:, 3:])
        pose.orient(leg.end, foot)


def _overlaps(pose: BodyPose, count: int) -> Floats:
    """For so many motions in a row: in thicknesses, the most from each frame to the next."""
    joints = [(leg.upper, leg.lower, leg.end, leg.tip) for leg in pose.body.legs]
    chains = pose.positions[:, joints].reshape(count, -1, 1, 2, 4, 3)
    shares = np.arange(1, SAMPLES + 1).reshape(-1, 1, 1, 1) / SAMPLES
    chains = chains[:, :-1] + np.diff(chains, axis=1) * shares
    left, right = chains[..., 0, :, None, :], chains[..., 1, None, :, :]
    distances = _distances(
        left[..., :-1, :, :] - right[..., :-1, :], np.diff(left, axis=-3), np.diff(right, axis=-2)
    )
    least: Floats = distances.min(axis=(2, 3, 4))
    return np.maximum(ENOUGH - least / thickness_of(pose.body), 0)


def _distances(apart: Floats, one: Floats, other: Floats) -> Floats:
    """Between two bones, from the vector between their heads and the vector along each."""
    a, b, c = dot(one, one) + 1e-9, dot(one, other), dot(other, other) + 1e-9
    d, e = dot(one, apart), dot(other, apart)
    s = np.clip((b * e - c * d) / (a * c - b * b + 1e-9), 0, 1)
    t = np.clip((b * s + e) / c, 0, 1)
    s = np.clip((b * t - d) / a, 0, 1)
    return np.asarray(lengths(apart + s * one - t * other)[..., 0])
