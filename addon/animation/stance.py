"""Stand a figure up straight, if its rest pose is no stance. All poses are made from the stance."""

import itertools
import math

from mathutils import Quaternion, Vector

from .humanoid_map import HumanoidMap, Limb, lineage
from .skeleton import ELBOW, FORWARD, KNEE, SIDEWAYS, UPWARD, Pose, PoseBuffer, Skeleton

STRAIGHT = 0.9
"""The height from an ankle to its hip, in leg lengths."""
UNEVEN, AFLOAT = 0.03, 0.08
"""In leg lengths: between the two ankles, and from the soles to the floor."""
UPRIGHT, PRONE = math.radians(25), math.radians(55)
INSTEP = math.radians(28)
"""The usual slope from the ankle down to the toes."""
TOE_HEIGHT = 0.025
"""In leg lengths, where there is no skin to tell."""


def is_stance(skeleton: Skeleton, body: HumanoidMap) -> bool:
    rest, leg = PoseBuffer(skeleton, skeleton.rest_pose()), skeleton.length(body.legs[0])
    left, right = (rest.at(limb.end) for limb in body.legs)
    return (
        all(rest.at(limb.upper).z - rest.at(limb.end).z > STRAIGHT * leg for limb in body.legs)
        and max(abs(left.z - right.z), abs(left.y - right.y) / 3) < UNEVEN * leg
        and _tilt(rest, body) < UPRIGHT
        and min((point.z for point in _sole(rest, body.legs[0])), default=0.0) < AFLOAT * leg
    )


def is_on_all_fours(standing: PoseBuffer, body: HumanoidMap) -> bool:
    """An animal's bones may have a human's names, and it must not be stood up."""
    return _tilt(standing, body) > PRONE


def _tilt(buffer: PoseBuffer, body: HumanoidMap) -> float:
    return float((_middle(buffer, body.arms) - _middle(buffer, body.legs)).angle(UPWARD, 0.0))


def stance_of(skeleton: Skeleton, body: HumanoidMap, idle: Pose | None) -> Pose:
    """A T-pose on the floor. The rig's own idle, if it has one, shows how its feet lie."""
    buffer = PoseBuffer(skeleton, skeleton.rest_pose())
    shown = None if idle is None else PoseBuffer(skeleton, idle)
    _straighten_trunk(buffer, body)
    for limb in body.arms:
        hand = buffer.at(limb.upper) + SIDEWAYS * limb.side * skeleton.length(limb)
        buffer.reach(limb, hand, ELBOW, ELBOW)
    for limb in body.legs:
        ankle = buffer.at(limb.upper) - UPWARD * 0.995 * skeleton.length(limb)
        buffer.reach(limb, ankle, KNEE, KNEE)
        _lay_foot(buffer, limb, shown)
    if not shown:
        _flatten_soles(buffer, body.legs)
    limb = body.legs[0]
    floor = min(
        (point.z for point in _sole(buffer, limb)),
        default=buffer.at(limb.tip).z - TOE_HEIGHT * skeleton.length(limb),
    )
    middle = _middle(buffer, body.legs)
    buffer.shift(body.hips, -Vector((middle.x, middle.y, floor)))
    return buffer.pose


def _middle(buffer: PoseBuffer, limbs: tuple[Limb, Limb]) -> Vector:
    return (buffer.at(limbs[0].upper) + buffer.at(limbs[1].upper)) / 2


def _sole(buffer: PoseBuffer, limb: Limb) -> list[Vector]:
    return [point for bone in {limb.end, limb.tip} for point in buffer.outline_of(bone)]


def _straighten_trunk(buffer: PoseBuffer, body: HumanoidMap) -> None:
    line = lineage(buffer.skeleton.parents, body.head)
    line = line[: line.index(body.hips) + 1][::-1]
    for bone, above in itertools.pairwise(line):
        if (way := buffer.at(above) - buffer.at(bone)).length > 1e-6:
            buffer.turn(bone, way.rotation_difference(UPWARD))
    for bone, (left, right) in ((body.hips, body.legs), ((body.hips, *body.spine)[-1], body.arms)):
        across = buffer.at(left.upper) - buffer.at(right.upper)
        buffer.turn(bone, across.rotation_difference(SIDEWAYS))


def _lay_foot(buffer: PoseBuffer, limb: Limb, shown: PoseBuffer | None) -> None:
    if shown:
        for bone in (limb.end, limb.tip):
            buffer.set_turn(bone, shown.turn_of(bone))
    instep = buffer.at(limb.tip) - buffer.at(limb.end)
    if limb.tip == limb.end:
        return
    if shown:
        buffer.turn(limb.end, Quaternion(UPWARD, -math.atan2(instep.x, -instep.y)))
        return
    slope = FORWARD * math.cos(INSTEP) - UPWARD * math.sin(INSTEP)
    buffer.turn(limb.end, instep.rotation_difference(slope))


def _flatten_soles(buffer: PoseBuffer, legs: tuple[Limb, Limb]) -> None:
    """A sole lies flat where its joint is lowest over it, and toes where they are thinnest."""
    tilts = [Quaternion(SIDEWAYS, math.radians(angle)) for angle in range(-30, 31, 2)]
    for is_toe, pair in enumerate(([leg.end for leg in legs], [leg.tip for leg in legs])):
        points = [point - buffer.at(bone) for bone in pair for point in buffer.outline_of(bone)]
        if points and legs[0].tip != legs[0].end:
            heights = [[(tilt @ point).z for point in points] for tilt in tilts]
            costs = [is_toe * max(each) - min(each) for each in heights]
            for bone in pair:
                buffer.turn(bone, tilts[costs.index(min(costs))])
