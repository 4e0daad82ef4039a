"""Contacts as data, and the goals that they give each hand and foot.

During a contact the goal is its anchor. Between contacts it is the source's own motion, plus an
offset that leaves one anchor and arrives at the next with no jump in position or speed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.vectors import UP as UPWARDS
from ...core.vectors import Floats, Integers, Vec3
from ...curves.sampled_fit import Marks
from ..body import LEFT, UP, Body, BodyPose, about, frame_of
from ..hands import flat_hand
from ..path import BodyPath
from ..pose_arrays import (
    cross,
    from_rotation_vectors,
    inverted,
    normalized,
    rotated,
    rotations_of,
    to_rotation_vectors,
    transformed,
    yaws,
)
from ..signals import bridged, nearness, runs_of, slopes_of, smoothstep
from .skin import SINK, SLACK

LIMBS = ("left_foot", "right_foot", "left_hand", "right_hand")
REACHING = 0.3
"""In seconds: the longest that a limb takes to go to a contact, or to come back from one."""
TOE_BEND = 35.0
"""In degrees. A heel that is raised by more than this takes the toes with it."""


class LimbContact(NamedTuple):
    """A hand or a foot that stays on one spot of the level."""

    limb: str
    start: float
    end: float
    """In the take's time."""
    position: Vec3
    """In the world: the point of the surface under the ball of the foot, or under the wrist."""
    normal: Vec3 = UPWARDS
    direction: Vec3 = (0.0, -1.0, 0.0)
    """That the toes or the fingers point in."""
    pitch: float | None = 0.0
    """Degrees by which the heel or the wrist is raised. With None, a foot rolls as its source."""
    mover: str = ""
    """The moving object that it is on, if any."""
    time: float | None = None
    """When that object has it at `position`, if that is not at the start."""
    lift: float = 0.0
    """In metres, by which the limb arches clear of the level on its way from its last contact."""

    @property
    def anchor_time(self) -> float:
        return self.start if self.time is None else self.time


class Goal(NamedTuple):
    """For one limb, on every frame."""

    positions: Floats
    """Of the ankle or the wrist."""
    rotations: Floats
    tip_rotations: Floats
    is_held: Marks
    freedom: Floats
    """0 in a contact, and 1 well away from any."""
    grips: Floats
    """In degrees, by which a hand that is held has its knuckles up and its fingers hooked."""


def footprints(pose: BodyPose, side: int) -> Floats:
    """Where the ball of a foot would be if it rolled flat, about its heel or about its toes."""
    leg, (heel, ball, tip, _) = pose.body.legs[side], pose.body.soles[side]
    across = pose.rotations[:, leg.end] @ LEFT
    flat = yaws(np.arctan2(across[:, 1], across[:, 0]))
    back = pose.point(leg.end, heel) + flat @ (ball - heel)
    front = pose.point(leg.tip, tip) + flat @ (ball - tip)
    front[:, 2] = np.minimum(front[:, 2], pose.point(leg.tip, ball)[:, 2])
    weights = smoothstep(0.5 + 50 * (back - front)[:, 2:] / pose.body.leg)
    return np.asarray(back + (front - back) * weights)


def goals_of(
    pose: BodyPose, path: BodyPath, source: BodyPose, contacts: Sequence[LimbContact], slips: Floats
) -> list[Goal]:
    """`pose` is in the world, and `source` is the same in the body's own space.

    `slips` are [frames, 2, 3] in that space, by which each foot is let stray from its anchor.
    """
    goals = []
    for number, name in enumerate(LIMBS):
        own = sorted((each for each in contacts if each.limb == name), key=lambda each: each.start)
        goals.append(_goal(pose, path, source, number, own, slips[:, number % 2] * (number < 2)))
    return goals


def _goal(
    pose: BodyPose,
    path: BodyPath,
    source: BodyPose,
    number: int,
    contacts: list[LimbContact],
    slips: Floats,
) -> Goal:
    body, count, limb = pose.body, len(pose), pose.body.limbs[number]
    joints, span, owners = [limb.end, limb.tip], REACHING * path.rate, np.full(count, -1)
    for owner, contact in enumerate(contacts):
        owners[path.between(contact.start, contact.end)] = owner
    is_held, (offsets, slopes) = owners >= 0, np.zeros((2, count, 9))
    pitches = np.array([*(each.pitch for each in contacts), 0], float)[owners]
    if is_held.any():
        frames = np.flatnonzero(is_held)
        surfaces, anchors = _surfaces(path, contacts, frames, owners[frames])
        own, levers = _laid(body, source.copy(frames), number, pitches[frames])
        turns = surfaces[:, None] @ own @ inverted(pose.rotations[frames][:, joints])
        ends = anchors + rotated(surfaces, levers + slips[frames])
        moves = ends - pose.positions[frames, limb.end]
        offsets[frames] = np.hstack([moves, to_rotation_vectors(turns).reshape(-1, 6)])
        for run in runs_of(is_held):
            slopes[run] = slopes_of(offsets[run])
        offsets = bridged(offsets, slopes, is_held, span)
    positions, is_bound = pose.positions[:, limb.end] + offsets[:, :3], is_held.copy()
    for gap in runs_of(~is_held):
        if gap.start > 0 and gap.stop < count and gap.stop - gap.start < 2 * span:
            shares = np.linspace(0, 1, gap.stop - gap.start + 2)[1:-1]
            met, (left, right) = contacts[owners[gap.stop]], positions[[gap.start - 1, gap.stop]]
            if met.lift and number >= 2:  # A hand goes straight from one hold to the next.
                positions[gap] = left + np.outer(smoothstep(shares), right - left)
                is_bound[gap] = True
            # It arches at right angles to its way, so a foot that climbs goes round the next rung.
            rise = np.clip(normalized(right - left) @ met.normal, -1, 1)
            arch = np.multiply(met.normal, (1 - rise**2) ** 0.5) - np.multiply(met.direction, rise)
            positions[gap] += np.outer(np.sin(np.pi * shares) ** 2 * met.lift, arch)
    turned = from_rotation_vectors(offsets[:, 3:].reshape(-1, 2, 3)) @ pose.rotations[:, joints]
    freedom = 1 - nearness(is_bound, span / 3)
    grips = np.maximum(-np.nan_to_num(pitches), 0)
    return Goal(positions, turned[:, 0], turned[:, 1], is_held, freedom, grips)


def _surfaces(
    path: BodyPath, contacts: list[LimbContact], frames: Integers, owners: Integers
) -> tuple[Floats, Floats]:
    """For the contact on each frame: the rotation that lays the floor on it, and its anchor."""
    normals, directions, anchors = (
        np.array([getattr(each, name) for each in contacts], float)[owners]
        for name in ("normal", "direction", "position")
    )
    surfaces = frame_of(normals, cross(normals, directions))[..., [1, 2, 0]]
    for owner, each in enumerate(contacts):
        if each.mover:
            time, own = each.anchor_time, owners == owner
            moves = path.stage.carrying(each.mover, each.position, time, path.times[frames[own]])
            surfaces[own] = rotations_of(moves) @ surfaces[own]
            anchors[own] = transformed(moves, anchors[own])
    return surfaces, anchors


def _laid(body: Body, source: BodyPose, number: int, pitches: Floats) -> tuple[Floats, Floats]:
    """On a floor: the rotations of a limb's end and tip, and its end's offset from the anchor."""
    limb = body.limbs[number]
    if limb in body.arms:
        flat, thickness = flat_hand(body.skeleton, body.humanoid.limbs[number])
        # A hand with no fingers has nothing to hook over an edge, so it lies flat.
        pitches = np.nan_to_num(pitches).clip(-90 * bool(body.skeleton.fingers[number - 2]))
        heights = (thickness - SLACK) * (1 + np.minimum(pitches, 0) / 90)
        return np.stack([about(LEFT, pitches) @ flat] * 2, axis=1), np.outer(heights, UP)
    given = np.isfinite(pitches)[:, None, None]
    foot, toe = about(LEFT, np.nan_to_num([pitches, pitches - pitches.clip(0, TOE_BEND)]))
    source.orient(limb.end, np.where(given, foot, source.rotations[:, limb.end]))
    if limb.tip != limb.end:
        source.orient(limb.tip, np.where(given, toe, source.rotations[:, limb.tip]))
    levers = source.positions[:, limb.end] - footprints(source, number)
    # A foot that is far over rests on more than its sole.
    lowest = source.skin_heights(limb.end, limb.tip).min(axis=1, initial=np.inf)
    levers[:, 2] = np.maximum(
        levers[:, 2], source.positions[:, limb.end, 2] - lowest - SLACK - SINK
    )
    return source.rotations[:, [limb.end, limb.tip]], levers
