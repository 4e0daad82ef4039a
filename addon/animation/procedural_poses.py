"""Bend any humanoid into a shape. The mannequin's every clip is made so."""

import math

from mathutils import Quaternion, Vector

from ..core.vectors import eased
from .hands import fingers_of
from .humanoid_map import HumanoidMap, Limb
from .shapes import Shape, mix
from .skeleton import ELBOW, FORWARD, KNEE, SIDEWAYS, UPWARD, Pose, PoseBuffer, Skeleton

HUMAN_LEG, HUMAN_SHOULDER = 0.85, 1.45
SHRUG = 22.0
"""Degrees by which a collarbone rises when its arm is straight up."""


class ProceduralPoses:
    def __init__(self, skeleton: Skeleton, humanoid: HumanoidMap) -> None:
        self.skeleton, self.humanoid = skeleton, humanoid
        self.leg, self.arm = skeleton.length(humanoid.legs[0]), skeleton.length(humanoid.arms[0])
        self.shoulder_height = skeleton.rest_at(humanoid.arms[0].upper).z
        self.scale = math.sqrt(max(self.leg / HUMAN_LEG, self.shoulder_height / HUMAN_SHOULDER))
        """Scales a human's speeds and dips to this figure."""
        self.fingers = {arm: fingers_of(skeleton, arm) for arm in humanoid.arms}

    def pose(self, shape: Shape) -> Pose:
        buffer, body = PoseBuffer(self.skeleton, self.skeleton.rest_pose()), self.humanoid
        facing, hips = yaw(shape.yaw), self.skeleton.rest_at(body.hips)
        moved = Vector((shape.sway, -shape.ahead, -shape.drop)) * self.leg
        buffer.shift(body.hips, facing @ (hips + moved) - hips)
        for index, bone in enumerate((body.hips, *body.spine)):
            share = index / max(1, len(body.spine))
            bow = shape.lean * mix(0.7, 1.1, share) + shape.curl * mix(-0.3, 1, share)
            buffer.set_turn(bone, facing @ pitch(bow) @ yaw(shape.twist * mix(-0.6, 1, share)))
        buffer.set_turn(body.head, facing @ pitch(0.3 * (shape.lean + shape.curl) + shape.nod))
        for limb, foot in zip(body.legs, shape.feet, strict=True):
            toe = (
                self.skeleton.rest_at(limb.tip)
                + Vector((limb.side * foot.out, -foot.ahead, foot.up)) * self.leg
            )
            turn, pole = facing @ pitch(foot.pitch), facing @ Vector((0.15 * limb.side, -1, 0.35))
            buffer.reach(limb, facing @ toe - turn @ self.skeleton.instep(limb), KNEE, pole)
            buffer.set_turn(limb.end, turn)
            if limb.tip != limb.end:
                curl = foot.pitch * eased(foot.up / 0.15) if foot.pitch > 0 else foot.pitch
                buffer.set_turn(limb.tip, facing @ pitch(curl))
        for limb, hand in zip(body.arms, shape.hands, strict=True):
            self._shrug(buffer, limb, facing, eased((hand.up + 0.3) / 1.2))
            way = facing @ Vector((limb.side * hand.out, -hand.ahead, hand.up)) * self.arm
            raised = eased(hand.up + 0.3)
            pole = Vector((limb.side * mix(0.25, 1.2, raised), 1 - raised, -0.6))
            buffer.reach(limb, buffer.at(limb.upper) + way, ELBOW, facing @ pole)
        return buffer.pose

    def _shrug(self, buffer: PoseBuffer, arm: Limb, facing: Quaternion, share: float) -> None:
        collarbone = self.humanoid.joints.get("leftShoulder" if arm.side > 0 else "rightShoulder")
        if share and collarbone is not None:
            angle = math.radians(SHRUG) * share * arm.side
            buffer.turn(collarbone, Quaternion(facing @ FORWARD, angle))

    def squat(self, buffer: PoseBuffer, depth: float) -> None:
        """Lower the hips and bow the back, from 0 to 1. The legs are left to be planted again."""
        body = self.humanoid
        hips = buffer.at(body.hips)
        room = max(0.0, hips.z - self.skeleton.rest_at(body.hips).z + 0.62 * self.leg)
        buffer.shift(body.hips, Vector((0, 0.22 * self.leg * depth, -room * eased(depth * 1.1))))
        back = buffer.at(body.head) - hips
        bow = max(0.0, 78 - math.degrees(math.atan2(-back.y, back.z))) * depth**1.5
        buffer.turn(body.hips, pitch(0.6 * bow))
        for bone in body.spine:
            buffer.turn(bone, pitch(0.5 * bow / len(body.spine)))
        buffer.turn(body.head, pitch(-0.55 * bow))
        for limb in body.arms:
            buffer.turn(limb.upper, pitch(-1.25 * bow))


def pitch(degrees: float) -> Quaternion:
    return Quaternion(SIDEWAYS, math.radians(degrees))


def yaw(degrees: float) -> Quaternion:
    return Quaternion(UPWARD, math.radians(degrees))
