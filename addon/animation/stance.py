"""Find how a figure stands, whatever its rest pose. All poses are made from that stance.

A rest pose that is a stance is kept, and only stood on the floor. Any other is straightened. If
there is motion to go by, that shows how the feet lie and, where the rest pose is no pose that a
body can take, how the back, the head and the hands are held.
"""

import itertools
import math
from typing import Any

import numpy as np
from mathutils import Matrix

from ..core.vectors import Floats
from .body import BACK, LEFT, UP, about, frame_of
from .humanoid_map import HumanoidMap, Limb
from .pose_arrays import (
    PoseArray,
    across,
    between,
    cross,
    inverted,
    lengths,
    mean_rotation,
    rotations_of,
    transformed,
    transforms,
    two_bone_ik,
    yaws,
)
from .skeleton import CLEAR_BEND, ELBOW, FULL_STRETCH, KNEE, Skeleton

STRAIGHT = 0.9
"""The least height from the toes to the hip, in leg lengths."""
STANDING_STRETCH = 0.995
"""In leg lengths, from the hip to the ankle of a leg that has been straightened."""
UNEVEN = 0.03
"""In leg lengths, between the heights of the two ankles."""
SPLAYED = math.radians(13)
"""Legs that lean out further than this do not have their soles flat."""
UPRIGHT, PRONE = math.radians(25), math.radians(55)
SQUARE = math.radians(20)
"""A rig that is this near to standing along some axes is taken to stand along them."""
NEAR = 0.4
"""In leg lengths. A stance whose hips are further than this from the origin is moved over it."""
INSTEP = math.radians(28)
"""The usual slope from the ankle down to the toes."""
TOE_HEIGHT, ANKLE_HEIGHT = 0.025, 0.09
"""In leg lengths, where there is no skin to tell. A rig's origin may be twice as far, and more."""
FLAT_FRAMES = 15
"""The percentile of an ankle's height below which its foot is taken to lie flat."""
_QUARTER_TURNS = np.array(
    [
        np.array([x, y, np.cross(x, y)])
        for x, y in itertools.permutations([*np.identity(3), *-np.identity(3)], 2)
        if not x @ y
    ]
)


def stage_of(skeleton: Skeleton, body: HumanoidMap, axes: Matrix) -> Matrix | None:
    """The rigid motion that stands the rest pose on the floor, if it is upright and even.

    `axes` takes the armature's own coordinates to the skeleton's.
    """
    rest, leg = PoseArray.at_rest(skeleton), skeleton.length(body.legs[0])
    turn = squared(rest, body, axes)
    _move_hips(rest, body, transforms(turn, np.zeros(3)))
    hips, ankles, tips = (_pair(rest, body.legs, part) for part in ("upper", "end", "tip"))
    _, stride, step = np.abs(ankles[0] - ankles[1])
    if (
        (hips - tips)[:, 2].min() > STRAIGHT * leg
        and max(step, stride / 3) < UNEVEN * leg
        and _tilt(_back(rest, body)) < UPRIGHT
    ):
        move = _to_the_floor(rest, body, turn @ np.array(axes.translation))
        return Matrix(transforms(turn, move).tolist())
    return None


def squared(rig: PoseArray, body: HumanoidMap, axes: Matrix) -> Floats:
    """The rotation that makes a figure upright and has it face -Y."""
    up = (_pair(rig, body.arms) - _pair(rig, body.legs, "end")).mean(axis=0)
    left = _leftward(rig, body.legs)[0]
    exact, own = _frame(left, up), rotations_of(np.array(axes))
    # A rest pose leans a little, so the axes that it was modelled along are better than its own.
    squares = np.concatenate([_QUARTER_TURNS, _QUARTER_TURNS @ own.T])
    cosines = ((squares * exact).sum(axis=(1, 2)) - 1) / 2
    best = squares[cosines.argmax()]
    if cosines.max() < math.cos(SQUARE):
        upward = squares[(squares[:, 2] @ exact[2]).argmax(), 2]
        best = _frame(left, upward) if upward @ exact[2] > math.cos(SQUARE) else exact
    return np.asarray(best)


def _frame(left: Floats, up: Floats) -> Floats:
    """The rotation that takes one direction to Z, and another as near as it can to X."""
    return frame_of(up, left).T[[1, 2, 0]]


def stance_of(
    skeleton: Skeleton, body: HumanoidMap, stage: Matrix | None, shown: PoseArray | None
) -> PoseArray:
    """One frame. `shown` is some upright motion of the skeleton, if there is any."""
    rig = PoseArray.at_rest(skeleton)
    if stage:
        _move_hips(rig, body, np.array(stage, float))
        if not is_splayed(rig, body):
            return rig
    else:
        rig = rig if shown is None else _mean_pose(shown, body)
        _straighten_trunk(rig, body)
        _spread_arms(rig, body)
        if shown is not None:
            _hold_as_shown(rig, shown, body.head, _headings(shown, body))
    for limb in body.legs:
        _straighten_leg(rig, limb, is_even=stage is not None)
        _lay_foot(rig, body, limb, shown, is_even=stage is not None)
    if shown is None:
        _flatten_soles(rig, body.legs)
    rig.shift(body.hips, _pair(rig, body.legs).mean(axis=0) * (-1, -1, 0))
    rig.shift(body.hips, _to_the_floor(rig, body, None))
    return rig


def t_pose_rotations(skeleton: Skeleton, body: HumanoidMap) -> dict[int, Floats]:
    """Of each joint's bone, in the stance with its arms straight out. Every clip asks for them."""
    if not skeleton.t_pose:
        rig, bones = PoseArray.at_rest(skeleton), {*body.joints.values(), *body.spine}
        _spread_arms(rig, body)
        skeleton.t_pose = dict(zip(bones, rotations_of(rig.matrices(bones)[0]), strict=True))
    return skeleton.t_pose


def is_splayed(rig: PoseArray, body: HumanoidMap) -> bool:
    ankles, hips = _pair(rig, body.legs, "end"), _pair(rig, body.legs)
    spread = (math.dist(*ankles) - math.dist(*hips)) / 2
    return spread > math.sin(SPLAYED) * math.dist(hips[0], ankles[0])


def is_on_all_fours(skeleton: Skeleton, body: HumanoidMap) -> bool:
    rig = PoseArray.at_rest(skeleton)
    legs = (_pair(rig, body.legs) - _pair(rig, body.legs, "end")).sum(axis=0)
    return _tilt(_back(rig, body)) > PRONE > _tilt(legs)


def _pair(rig: PoseArray, limbs: tuple[Limb, Limb], part: str = "upper") -> Floats:
    """[2, 3]: where the left and the right of a joint are, on the first frame."""
    return np.asarray(rig.positions(getattr(limb, part) for limb in limbs)[0])


def _leftward(rig: PoseArray, limbs: tuple[Limb, Limb]) -> Floats:
    """[frames, 3], from the top of the right limb to the top of the left."""
    return rig.at(limbs[0].upper) - rig.at(limbs[1].upper)


def _back(rig: PoseArray, body: HumanoidMap) -> Floats:
    return np.asarray((_pair(rig, body.arms) - _pair(rig, body.legs)).mean(axis=0))


def _tilt(direction: Floats) -> float:
    """Its angle from straight up."""
    return math.atan2(math.hypot(*direction[:2]), direction[2])


def _move_hips(rig: PoseArray, body: HumanoidMap, motion: Floats) -> None:
    """A bone that they are connected to is shifted with them, but is not turned."""
    hips = rig.at(body.hips)
    rig.shift(body.hips, transformed(motion, hips) - hips)
    rig.turn(body.hips, motion[:3, :3])


def _to_the_floor(rig: PoseArray, body: HumanoidMap, origin: Floats | None) -> Floats:
    """The move that stands a figure on its soles. With no skin, its origin may show the floor."""
    skeleton, limb = rig.skeleton, body.legs[0]
    leg, tip = skeleton.length(limb), rig.at(limb.tip)[0, 2]
    usual = leg * (ANKLE_HEIGHT if limb.tip == limb.end else TOE_HEIGHT)
    floor = tip - usual
    if origin is not None and -TOE_HEIGHT * leg < tip - origin[2] < usual + ANKLE_HEIGHT * leg:
        floor = origin[2]
    # A leg that ends in a stump has no skin below its ankle.
    feet, shins = (
        [bone for bone in skeleton.outline if tops & skeleton.lineages[bone]]
        for tops in ({leg.end for leg in body.legs}, {leg.lower for leg in body.legs})
    )
    floor = min((rig.outline_of(bone)[..., 2].min() for bone in feet or shins), default=floor)
    # Skin is seldom modelled to the millimetre.
    if origin is not None and abs(floor - origin[2]) < UNEVEN * leg / 10:
        floor = origin[2]
    hips = _pair(rig, body.legs).mean(axis=0)[:2]
    centres = (each[:2] for each in (origin, np.zeros(3)) if each is not None)
    centre = next((each for each in centres if math.dist(hips, each) < NEAR * leg), hips)
    return np.asarray(-np.append(centre, floor))


def _headings(shown: PoseArray, body: HumanoidMap) -> Floats:
    left = _leftward(shown, body.legs)
    return np.asarray(np.arctan2(left[:, 1], left[:, 0]))


def _mean_pose(shown: PoseArray, body: HumanoidMap) -> PoseArray:
    """Joints swing about where they are at ease, so the mean of a motion is near to that."""
    mean = PoseArray(shown.skeleton, shown.poses[:1])
    unturned = inverted(yaws(_headings(shown, body)))
    lineages = shown.skeleton.lineages
    below = {bone for joint in body.joints.values() for bone in lineages[joint]}
    for bone in sorted(below - (lineages[body.hips] - {body.hips}), key=lambda b: len(lineages[b])):
        parent = shown.skeleton.parents[bone]
        if bone == body.hips:
            mean.place(bone, mean_rotation(unturned @ shown.rotation(bone)))
        else:
            local = mean_rotation(inverted(shown.rotation(parent)) @ shown.rotation(bone))
            mean.place(bone, mean.rotation(parent) @ local)
    return mean


def _hold_as_shown(
    rig: PoseArray, shown: PoseArray, bone: int, headings: Floats, frames: Any = ...
) -> None:
    """Give a bone the rotation that it has on average, apart from which way it faces."""
    rotations = inverted(yaws(headings)) @ shown.rotation(bone)
    rig.place(bone, mean_rotation(rotations[frames]))


def _straighten_trunk(rig: PoseArray, body: HumanoidMap) -> None:
    """The back keeps its own curve, but not a twist."""
    rig.turn(body.hips, _frame(_leftward(rig, body.legs)[0], _back(rig, body)))
    rig.turn((body.hips, *body.spine)[-1], between(_leftward(rig, body.arms), LEFT))


def _spread_arms(rig: PoseArray, body: HumanoidMap) -> None:
    for limb in body.arms:
        _extend(rig, limb, LEFT * limb.side * rig.skeleton.length(limb), ELBOW)


def _straighten_leg(rig: PoseArray, limb: Limb, is_even: bool) -> None:
    if is_even:
        down = rig.at(limb.end) - rig.at(limb.upper)
        rig.turn(limb.upper, between(down, down * (0, 1, 1)))
    else:
        _extend(rig, limb, -UP * STANDING_STRETCH * rig.skeleton.length(limb), KNEE)


def _extend(rig: PoseArray, limb: Limb, span: Floats, pole: Floats) -> None:
    """Lay a limb along a span, as far as it goes, with its joint pointing along `pole`."""
    halves = np.diff(rig.positions((limb.upper, limb.lower, limb.end))[0], axis=0)
    line, sizes = halves.sum(axis=0), lengths(halves)
    bend = across(halves[0], line)
    # A joint that is too straight to show its bend is taken to point along the pole at rest.
    turn = rig.rotation(limb.upper)[0] @ rotations_of(np.array(rig.skeleton.rest[limb.upper])).T
    doubt = max(0.0, CLEAR_BEND * sizes.sum() - math.hypot(*bend))
    hinge = cross(line, bend + 2 * doubt * turn @ pole)
    span = span * min(1, FULL_STRETCH * sizes.sum() / math.hypot(*span))
    upper = two_bone_ik(span, pole, *sizes)
    wanted = frame_of(np.array([upper, span - upper]), cross(span, pole))
    first, second = wanted @ inverted(frame_of(halves, hinge))
    lower = second @ rig.rotation(limb.lower)
    rig.turn(limb.upper, first)
    rig.place(limb.lower, lower)


def _lay_foot(
    rig: PoseArray, body: HumanoidMap, limb: Limb, shown: PoseArray | None, is_even: bool
) -> None:
    if shown is not None:
        ankles = shown.at(limb.end)
        ahead = shown.at(limb.tip) - ankles
        headings = np.arctan2(ahead[:, 0], -ahead[:, 1])
        if limb.tip == limb.end:
            headings = _headings(shown, body)
        is_flat = ankles[:, 2] <= np.percentile(ankles[:, 2], FLAT_FRAMES)
        for bone in dict.fromkeys((limb.end, limb.tip)):
            _hold_as_shown(rig, shown, bone, headings, is_flat)
    elif limb.tip != limb.end and not is_even:
        slope = -BACK * math.cos(INSTEP) - UP * math.sin(INSTEP)
        rig.turn(limb.end, between(rig.at(limb.tip) - rig.at(limb.end), slope))


def _flatten_soles(rig: PoseArray, legs: tuple[Limb, Limb]) -> None:
    """A sole lies flat where its joint is lowest over it, and toes where they are thinnest."""
    tilts = about(LEFT, np.arange(-30.0, 31, 2))
    for is_toe, pair in enumerate(([leg.end for leg in legs], [leg.tip for leg in legs])):
        points = np.concatenate([rig.outline_of(bone)[0] - rig.at(bone) for bone in pair])
        if len(points) and legs[0].tip != legs[0].end:
            heights = tilts[:, 2] @ points.T
            costs = is_toe * heights.max(axis=1) - heights.min(axis=1)
            for bone in pair:
                rig.turn(bone, tilts[costs.argmin()])
