"""Bend any humanoid into shapes. All built-in motion is made so."""

import math
from collections.abc import Sequence

import numpy as np

from ...core.vectors import Floats
from ..body import BACK, HIPS, LEFT, UP, Body, BodyPose, about
from ..pose_arrays import cross, rotated
from ..signals import smoothstep
from .shapes import TRUNK, Shape, lerp

INSTEP = 0.2
"""In leg lengths: the longest that the shapes are made for."""
SHRUG, KNEES_OUT = 22.0, 8.5
"""Degrees by which a collarbone rises when its arm is straight up, and a knee always turns out."""


def posed(body: Body, shapes: Sequence[Shape]) -> BodyPose:
    numbers, pose = np.array([shape.numbers() for shape in shapes]).T, body.standing(len(shapes))
    of = dict(zip(TRUNK, numbers[-len(TRUNK) :], strict=True))
    pose.translate(np.column_stack([of["sway"], -of["ahead"], -of["drop"]]) * body.leg)
    for number, joint in enumerate((HIPS, *body.spine)):
        weight = number / max(1, len(body.spine))
        bow = of["lean"] * lerp(0.7, 1.1, weight) + of["curl"] * lerp(-0.3, 1, weight)
        pose.orient(joint, about(LEFT, bow) @ about(UP, of["twist"] * lerp(-0.6, 1, weight)))
    nods = 0.3 * (of["lean"] + of["curl"]) + of["nod"]
    pose.orient(body.head, about(UP, of["look"]) @ about(LEFT, nods))
    for leg, (ahead, up, pitch, out) in zip(body.legs, numbers[:8].reshape(2, 4, -1), strict=True):
        foot, instep = about(LEFT, pitch), body.stance[leg.tip] - body.stance[leg.end]
        toes = body.stance[leg.tip] + np.column_stack([leg.side * out, -ahead, up]) * body.leg
        # In the air a very large foot turns about its ankle, or it would swing the whole leg.
        in_air = smoothstep(up / 0.15)
        excess = max(1 - INSTEP * body.leg / max(math.hypot(*instep), 1e-6), 0) * in_air
        ankles = toes - lerp(foot @ instep, instep, excess[:, None])
        pose.reach(leg, ankles, about(UP, (of["splay"] + KNEES_OUT) * leg.side) @ -LEFT)
        pose.orient(leg.end, foot)
        if leg.tip != leg.end:  # Toes bend on the floor, which a figure that is moved has left.
            is_bent = (pitch > 0) & (of["rise"] == 0)
            pose.orient(leg.tip, about(LEFT, pitch * np.where(is_bent, in_air, 1)))
    for arm, (ahead, up, out) in zip(body.arms, numbers[8:14].reshape(2, 3, -1), strict=True):
        if (collarbone := body.parents[arm.upper]) not in (HIPS, *body.spine):
            pose.rotate(collarbone, about(-BACK, SHRUG * arm.side * smoothstep((up + 0.3) / 1.2)))
        span, raised = np.column_stack([arm.side * out, -ahead, up]), smoothstep(up + 0.3)
        pole = np.column_stack([arm.side * lerp(0.25, 1.2, raised), 1 - raised, 0 * up - 0.6])
        pole += np.outer(of["flare"], (arm.side, 0, 1.6))
        pose.reach(arm, pose.positions[:, arm.upper] + span * body.arm, cross(span, pole))
    pose.rotate(HIPS, about(BACK, of["roll"]) @ about(LEFT, of["tilt"]))
    pose.translate(np.column_stack([of["aside"], -of["advance"], of["rise"]]) * body.leg)
    pose.rotate(HIPS, about(UP, of["yaw"]), np.zeros(3))
    return pose


def rig_pose(body: Body, shape: Shape) -> Floats:
    """One shape as a pose of the rig, with its controls."""
    return np.asarray(body.write(posed(body, [shape]), body.skeleton.base[None])[0])


def squat(pose: BodyPose, depths: Floats, heights: Floats) -> None:
    """From 0 to 1: the hips go down first, and the back bows only as that runs out.

    `heights` are those of the hips with their bob smoothed away, so that the bob is kept. The legs
    are left to the caller.
    """
    body = pose.body
    room = np.maximum(heights - body.stance[HIPS, 2] + 0.57 * body.leg, 0)
    lowered = np.minimum(depths / 0.75, 1)
    pose.translate(np.outer(0.2 * body.leg * depths, BACK) - np.outer(room * lowered, UP))
    back = pose.positions[:, body.head] - pose.positions[:, HIPS]
    bow = np.maximum(80 - np.degrees(np.arctan2(-back[:, 1], back[:, 2])), 0) * depths**1.5
    pose.rotate(HIPS, about(LEFT, 0.6 * bow))
    for joint in body.spine:
        pose.rotate(joint, about(LEFT, 0.5 * bow / len(body.spine)))
    pose.rotate(body.head, about(LEFT, -0.6 * bow))
    for arm in body.arms:
        pose.rotate(arm.upper, about(LEFT, -1.1 * bow))
        pose.rotate(arm.lower, about(rotated(pose.rotations[:, HIPS], LEFT), -55 * lowered))
