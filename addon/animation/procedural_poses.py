"""Poses made by code, for any humanoid: the mannequin's every clip, and a rig's missing ones.

Legs are measured in leg lengths and arms in arm lengths, so a pose suits any proportions.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from mathutils import Quaternion, Vector

from ..core.vectors import eased
from .humanoid_map import HumanoidMap, Limb
from .skeleton import ELBOW, FORWARD, KNEE, SIDEWAYS, UPWARD, Pose, PoseBuffer, Skeleton

HUMAN_LEG, HUMAN_SHOULDER = 0.85, 1.45


class Foot(NamedTuple):
    ahead: float = 0.0
    up: float = 0.0
    pitch: float = 0.0
    """Degrees by which the heel is raised."""
    out: float = 0.02


class Hand(NamedTuple):
    """From the shoulder."""

    ahead: float = 0.08
    up: float = -0.95
    out: float = 0.16


@dataclass
class Shape:
    feet: tuple[Foot, Foot] = (Foot(0.03, out=0.05), Foot(-0.03, out=0.05))
    hands: tuple[Hand, Hand] = (Hand(), Hand())
    drop: float = 0.015
    ahead: float = 0.0
    lean: float = 1.0
    twist: float = 0.0
    """Degrees by which the left hip leads; the shoulders turn the other way."""
    yaw: float = 0.0


class Gait(NamedTuple):
    """A way of walking that suits one speed."""

    stride: float
    """Metres for two steps."""
    stance: float
    """The share of a stride for which each foot is down."""
    run: float
    """From 0 at a walk to 1 at a run."""
    effort: float


def mix(low: float, high: float, share: float) -> float:
    return low + (high - low) * share


def human_stride(speed: float, size: float) -> float:
    """People take about 110 steps a minute at 1.4 m/s, 170 at 4, and 200 at 7."""
    return size * (0.84 + 0.49 * speed / math.sqrt(size))


class ProceduralPoses:
    def __init__(self, skeleton: Skeleton, humanoid: HumanoidMap) -> None:
        self.skeleton, self.humanoid = skeleton, humanoid
        self.leg, self.arm = skeleton.length(humanoid.legs[0]), skeleton.length(humanoid.arms[0])
        self.shoulder_height = skeleton.rest_at(humanoid.arms[0].upper).z

    def pose(self, shape: Shape) -> Pose:
        buffer, body = PoseBuffer(self.skeleton, self.skeleton.rest_pose()), self.humanoid
        facing = Quaternion(UPWARD, math.radians(shape.yaw))
        hips = self.skeleton.rest_at(body.hips)
        buffer.shift(
            body.hips,
            facing @ (hips + (FORWARD * shape.ahead - UPWARD * shape.drop) * self.leg) - hips,
        )
        for index, bone in enumerate((body.hips, *body.spine)):
            share = index / max(1, len(body.spine))
            twist = Quaternion(UPWARD, math.radians(shape.twist * mix(-0.6, 1, share)))
            buffer.set_turn(bone, facing @ pitch(shape.lean * mix(0.6, 1.1, share)) @ twist)
        buffer.set_turn(body.head, facing @ pitch(0.3 * shape.lean))
        for limb, foot in zip(body.legs, shape.feet, strict=True):
            toe = (
                self.skeleton.rest_at(limb.tip)
                + Vector((limb.side * foot.out, -foot.ahead, foot.up)) * self.leg
            )
            pole = facing @ Vector((0.15 * limb.side, -1, 0.35))
            curl = foot.pitch * eased(foot.up / 0.15) if foot.pitch > 0 else foot.pitch
            self.put_foot(buffer, limb, facing @ toe, facing @ pitch(foot.pitch), pole)
            if limb.tip != limb.end:
                buffer.set_turn(limb.tip, facing @ pitch(curl))
        for limb, hand in zip(body.arms, shape.hands, strict=True):
            way = facing @ Vector((limb.side * hand.out, -hand.ahead, hand.up)) * self.arm
            pole = facing @ Vector(
                (
                    limb.side * mix(0.25, 1.2, eased(hand.up + 0.5)),
                    1 - eased(hand.up + 0.3),
                    -0.6,
                )
            )
            buffer.reach(limb, buffer.at(limb.upper) + way, ELBOW, pole)
        return buffer.pose

    def put_foot(
        self,
        buffer: PoseBuffer,
        limb: Limb,
        toe: Vector,
        turn: Quaternion,
        pole: Vector | None = None,
    ) -> None:
        ankle = toe - turn @ self.skeleton.instep(limb)
        buffer.reach(limb, ankle, KNEE, pole)
        buffer.set_turn(limb.end, turn)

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

    def stand(self, time: float) -> Shape:
        breath = math.sin(math.tau * time / 3.6)
        hand = Hand(0.08 + 0.015 * breath)
        return Shape(hands=(hand, hand), drop=0.018 + 0.004 * breath, lean=1.5 + 0.8 * breath)

    def land(self, time: float) -> Shape:
        """The arms go out. How far the legs give depends on the impact, and is added later."""
        give = math.sin(math.pi * min(1.0, time / 0.4) ** 0.6)
        hand = Hand(0.08 + 0.4 * give, -0.95 + 0.3 * give, 0.16 + 0.2 * give)
        return Shape(hands=(hand, hand), drop=0.02)

    def gait(self, speed: float, is_crouched: bool) -> Gait:
        size = self.leg / HUMAN_LEG
        effort = speed / math.sqrt(size)  # Legs are pendulums, so longer ones swing more slowly.
        if is_crouched:
            return Gait(size * min(1.2, 0.6 + 0.3 * effort), 0.55, 0.0, min(effort, 1.0))
        stride = human_stride(speed, size)
        return Gait(stride, min(0.6, 0.92 * self.leg / stride), eased((effort - 1.8) / 1.4), effort)

    def stepping(self, gait: Gait, phase: float) -> Shape:
        travel, run = gait.stride * gait.stance / self.leg, gait.run
        vigour = min(1.0, 0.35 + gait.effort / 2.4) * mix(1, min(1.25, gait.effort / 4.5), run)
        front = travel * mix(0.5, 0.4, run) - 0.06
        left, right = (
            self._step((phase + lag) % 1, gait, front, travel, vigour) for lag in (0, 0.5)
        )
        swing = math.cos(math.tau * (phase + mix(0, 0.08, run))) * vigour
        hands = [
            Hand(
                mix(0.1 + 0.34 * way, 0.2 + 0.42 * way, run),
                mix(-0.92 + 0.06 * way, -0.56 + 0.16 * way, run),
                0.13,
            )
            for way in (-swing, swing)
        ]
        # A walk vaults over the planted leg, and a run sinks into it.
        over = math.cos(2 * math.tau * (phase - gait.stance / 2))
        drop = mix(0.045 - 0.025 * over * vigour, 0.075 + 0.035 * over, run)
        return Shape(
            (left, right),
            (hands[0], hands[1]),
            drop,
            0.03 * run,
            3 + 2.2 * min(gait.effort, 8) * run,
            9 * swing,
        )

    def _step(self, phase: float, gait: Gait, front: float, travel: float, vigour: float) -> Foot:
        push_off = mix(48, 58, gait.run) * min(1.0, vigour + 0.1)
        if phase < gait.stance:
            share = phase / gait.stance
            return Foot(front - travel * share, 0.0, push_off * eased((share - 0.45) / 0.65), 0.0)
        share = (phase - gait.stance) / (1 - gait.stance)
        overshoot = mix(0.04, 0.26, gait.run) * vigour * -math.sin(math.tau * share)
        up = (
            mix(0.09, 0.4, gait.run)
            * vigour
            * math.sin(math.pi * share ** mix(0.8, 0.72, gait.run))
        )
        heel = float(
            np.interp(share, (0, 0.25, 0.8, 1), (0.93 * push_off, push_off + 25 * gait.run, -8, 0))
        )
        return Foot(front - travel * (1 - eased(share)) + overshoot, up, heel, 0.0)

    def airborne(self, rise: float, lead: int, stride: float, time: float) -> Shape:
        """From the push of a jump, through a tuck at its top, to reaching for the ground.

        `rise` is 1 going up and -1 coming down, and `stride` how much of a run it came from.
        """

        def keyed(*values: float) -> float:
            return float(np.interp(rise, (-1, 0, 1), values))

        sway = 0.05 * math.sin(7 * time) * max(0.0, -rise)
        leading = Foot(
            keyed(0.16, 0.3, 0.22) * mix(0.4, 1, stride) + sway,
            keyed(0.06, 0.36, 0.3),
            keyed(15, 25, 35),
        )
        trailing = Foot(
            keyed(-0.14, -0.3, -0.42) * mix(0.2, 1, stride) - sway,
            keyed(0.14, 0.3, 0.05),
            keyed(35, 60, 60),
        )
        forward = Hand(keyed(0.35, 0.5, 0.6), keyed(-0.1 + sway, -0.3, -0.1), keyed(0.7, 0.45, 0.2))
        back = Hand(
            keyed(0.05, -0.15, -0.35), keyed(-0.2 - sway, -0.5, -0.62), keyed(0.75, 0.55, 0.3)
        )
        feet, hands = (leading, trailing)[::lead], (back, forward)[::lead]
        return Shape(
            (feet[0], feet[1]),
            (hands[0], hands[1]),
            0.0,
            0.0,
            keyed(5, 12, 7) * mix(0.5, 1, stride),
            7 * lead * stride,
        )

    def toes_at(self, wall: float) -> float:
        """How far ahead a foot goes for its toes to touch a wall that is a distance ahead."""
        return (wall + self.skeleton.rest_at(self.humanoid.legs[0].tip).y) / self.leg


def pitch(degrees: float) -> Quaternion:
    return Quaternion(SIDEWAYS, math.radians(degrees))
