"""A wall jump: the body reaches for the wall, holds a foot there as it coils, and pushes off."""

import math

import numpy as np
from mathutils import Vector

from ...animation.hands import palm_down, palm_thickness
from ...animation.holds import Goal, Holds, foot_on, pull_towards
from ...animation.motion_samples import MotionSample
from ...animation.procedural_poses import ProceduralPoses, pitch, yaw
from ...animation.skeleton import UPWARD, PoseBuffer
from ...collision.results import Level
from ...core.vectors import eased
from ...simulation.trace import Event

REACH, HOLD, LEAVE, TURNED = 0.3, 0.085, 0.2, 0.36
"""Seconds from the push: before it, on both sides, and the last two after it."""
HEIGHT, COIL_BACK, COIL_DOWN = 0.5, 0.2, 0.14
"""In leg lengths."""
RISE = 0.2
"""Metres that the foot is higher still, since the capsule leaves as fast on short legs."""
COIL_BOW, PUSH_TILT = 14.0, 15.0
LAG_TIME = 0.135
TURN_HELD = 0.7
"""The share of the capsule's turn that the hips hold back while the foot is on the wall."""


class WallHolds:
    def __init__(self, poses: ProceduralPoses) -> None:
        self._poses = poses

    def __call__(
        self, buffer: PoseBuffer, sample: MotionSample, _dt: float, _level: Level | None
    ) -> Holds:
        """Up a shaft, it is reaching for one wall while it is still leaving the other."""
        holds: Holds = {}
        if not (sample.state.grounded or sample.state.ledge):
            for event, since in sample.events_near("wall_jump", TURNED, REACH):
                for limb, goal in self._jump(buffer, sample, event, since).items():
                    holds[limb] = max(holds.get(limb, goal), goal, key=lambda each: each.weight)
        return holds

    def _jump(self, buffer: PoseBuffer, sample: MotionSample, event: Event, since: float) -> Holds:
        before, after = sample.trace.states[event.tick - 1], sample.trace.states[event.tick]
        if not before.on_wall:  # It left from a ledge, or a moment after it lost the wall.
            return {}
        if before.ledge and not before.is_on_ledge:  # Its feet are already running on the wall.
            return {}

        def envelope(*times: float) -> float:
            return eased(float(np.interp(since, times, (0, 1, 1, 0))))

        poses, away = self._poses, (*before.wall_normal, 0.0)
        body, skeleton = poses.humanoid, poses.skeleton
        normal, facing = sample.direction(away), yaw(sample.yaw_towards(away))
        face = sample.local(before.position) - normal * sample.trace.settings.radius
        coil = envelope(-REACH, -0.03, 0.0, LEAVE)
        held_back = (before.heading - sample.heading) * envelope(-REACH, -HOLD, HOLD, TURNED)
        tilt = (
            facing @ pitch(-PUSH_TILT * envelope(0.0, HOLD, 1.5 * HOLD, TURNED)) @ facing.inverted()
        )
        buffer.turn(body.hips, tilt @ yaw(TURN_HELD * held_back))
        buffer.shift(body.hips, (normal * COIL_BACK - UPWARD * COIL_DOWN) * coil * poses.leg)
        if since > 0:  # The capsule is at full speed at once, and the body gathers it.
            lag = since * math.exp(-since / LAG_TIME) * eased(2 * (1 - since / TURNED))
            buffer.shift(body.hips, sample.direction(after.velocity) * -lag)
        for bone in body.spine:
            bow = pitch(COIL_BOW * coil / len(body.spine))
            buffer.turn(bone, facing @ bow @ facing.inverted())

        # The outer side, so that the limbs do not cross the body as that turns away.
        side = int(after.heading > before.heading)
        leg, arm = body.legs[side], body.arms[side]
        rest, shoulder = skeleton.rest_at(leg.tip), skeleton.rest_at(arm.upper)
        toe = face + facing @ Vector((rest.x, rest.z, HEIGHT * poses.leg + RISE))
        turns = facing @ pitch(-70), facing @ pitch(-90)
        foot = foot_on(skeleton, leg, toe, *turns, envelope(-REACH, -HOLD, HOLD, LEAVE))
        if since > -HOLD:
            pull_towards(buffer, body.hips, leg, foot)
        wrist = face + facing @ Vector(
            (1.3 * shoulder.x, palm_thickness(skeleton, arm), shoulder.z)
        )
        palm = palm_down(skeleton, arm, facing @ pitch(-85))
        hand = Goal(wrist, palm, None, envelope(-REACH, -0.06, 0.0, 0.14))
        # The other leg hangs out of the way, ready to drive its knee up.
        ankle = buffer.at(body.legs[1 - side].upper) + (0.15 * normal - 0.85 * UPWARD) * poses.leg
        turn = facing @ pitch(50)
        free = Goal(ankle, turn, turn, 0.8 * envelope(-REACH, -HOLD, 0.0, LEAVE))
        return {side: foot._replace(bears=True), 1 - side: free, 2 + side: hand}
