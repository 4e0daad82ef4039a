"""What a body's weight adds to any pose: it leans, settles, gives on landing, and dips to jump.

A bake reads ahead in the trace. In play there is nothing ahead, so the body only reacts.
"""

import cmath
import math

import numpy as np
from mathutils import Quaternion, Vector

from ..core.vectors import eased
from .motion_samples import MotionSample
from .procedural_poses import ProceduralPoses, pitch
from .shapes import mix
from .skeleton import FORWARD, UPWARD, PoseBuffer

LEAN_WINDOWS = (0.06, 0.12, 0.18, 0.24)
"""Seconds on each side. The acceleration is the mean over all, so that a lean eases in and out."""
LEAN_SHARE = 0.45
"""Of the angle that would balance. A game's accelerations are far past a runner's."""
MOST_LEAN = math.radians(20)
LOOK_AHEAD, MOST_LOOK = (0.1, 0.2, 0.3), 55.0
"""Seconds and degrees."""
GIVE, GENTLE = 0.025, 1.0
"""Metres at human size for each m/s of an impact, past one that is too gentle to show."""
LOWEST_AFTER, RISEN_AFTER = 0.09, 0.65
STANDING_DIP, RUNNING_DIP = 0.2, 0.06
"""Metres at human size."""
DIP_TIMES, DIP_SHARES = (-0.36, -0.11, 0.05), (0.0, 1.0, 0.0)
"""Seconds from the take-off."""
DEEPEST = 0.3
"""The least height of the hips over the ankles, in leg lengths."""
BOW = 110.0
"""Degrees for each leg length that the hips sink."""
ARM_TIMES, ARM_SWING = (-0.5, -0.36, -0.2, -0.1, 0.02, 0.15), (0, 20, 55, 35, -30, 0)
"""Seconds from a standing take-off, and degrees back."""
SETTLE_PERIOD, SETTLE_DAMPING = 0.75, 0.38
SETTLE_BOW, SETTLE_ARMS, SETTLE_DROP = 45.0, 75.0, 0.16
"""For each metre that the trunk would go on after a stop: degrees, degrees and metres."""
MOST_BRAKED = 5.0
"""In m/s."""


class Weight:
    def __init__(self, poses: ProceduralPoses) -> None:
        self._poses, self._body = poses, poses.humanoid
        self._speed = 0.0
        self._spring = 0j
        """The trunk's overshoot is its imaginary part."""

    def lean(self, buffer: PoseBuffer, sample: MotionSample, dt: float, share: float) -> None:
        """Into a turn with the whole body, and into a start or a stop with the trunk."""
        body, gravity = self._body, max(sample.trace.settings.gravity, 1.0)
        push = sample.direction([*sample.ground_acceleration(LEAN_WINDOWS), 0.0])
        across, ahead = (
            share * min(max(LEAN_SHARE * math.atan(part / gravity), -MOST_LEAN), MOST_LEAN)
            for part in (push.x, -push.y)
        )
        if abs(across) > 1e-4:
            buffer.turn(body.hips, Quaternion(-FORWARD, across))
            buffer.turn(body.head, Quaternion(FORWARD, across / 2))
        self._bow(buffer, math.degrees(ahead))
        self._settle(buffer, sample, dt, share)
        look = share * sum(sample.later(time).heading - sample.heading for time in LOOK_AHEAD)
        if look and sample.state.grounded:
            look = math.radians(MOST_LOOK * math.tanh(look / len(LOOK_AHEAD) / MOST_LOOK))
            for bone in body.spine:
                buffer.turn(bone, Quaternion(UPWARD, look / 3 / len(body.spine)))
            buffer.turn(body.head, Quaternion(UPWARD, look * 2 / 3))

    def _settle(self, buffer: PoseBuffer, sample: MotionSample, dt: float, share: float) -> None:
        """Braking winds up a spring: the trunk and the arms go on a little, and come back."""
        rate, speed = math.tau / SETTLE_PERIOD, min(sample.speed, MOST_BRAKED)
        self._spring *= cmath.exp(complex(-SETTLE_DAMPING, 1) * rate * dt)
        if sample.state.grounded:
            self._spring += max(0.0, self._speed - speed) / rate
        self._speed = speed
        over = share * self._spring.imag * (1 - speed / MOST_BRAKED)
        if abs(over) > 1e-3:
            self._bow(buffer, SETTLE_BOW * over)
            for arm in self._body.arms:
                buffer.turn(arm.upper, pitch(-SETTLE_ARMS * over))

    def sink(
        self, buffer: PoseBuffer, sample: MotionSample, lands_itself: bool, share: float
    ) -> None:
        """The legs are left to be planted again. A landing clip's own give counts towards it."""
        skeleton, leg = self._poses.skeleton, self._body.legs[0]
        height, dip, give = buffer.at(leg.upper).z, self._dip(sample), self._give(sample)
        give -= lands_itself * max(0.0, skeleton.rest_at(leg.upper).z - height)
        running = min(1.0, sample.speed / 3)
        for _, since in sample.events_near("jump", ARM_TIMES[-1], -ARM_TIMES[0])[-1:]:
            swing = float(np.interp(since, ARM_TIMES, ARM_SWING)) * (1 - running) * share
            for arm in self._body.arms:
                buffer.turn(arm.upper, pitch(swing))
        settle = (
            SETTLE_DROP * self._poses.scale * max(0.0, self._spring.imag) * sample.state.grounded
        )
        depth = max(give, settle, dip * self._poses.scale * mix(STANDING_DIP, RUNNING_DIP, running))
        depth = min(depth * share, height - skeleton.rest_at(leg.end).z - DEEPEST * self._poses.leg)
        if depth <= 0:
            return
        buffer.shift(self._body.hips, Vector((0, 0.35 * (1 - running) * depth, -depth)))
        self._bow(buffer, BOW * mix(1, 0.6, running) * depth / self._poses.leg)

    def _bow(self, buffer: PoseBuffer, degrees: float) -> None:
        if abs(degrees) > 0.01 and (spine := self._body.spine):
            for bone in spine:
                buffer.turn(bone, pitch(degrees / len(spine)))
            buffer.turn(self._body.head, pitch(-0.6 * degrees))

    @staticmethod
    def momentum(sample: MotionSample) -> float:
        """The speed at which the body may still go down, just after the capsule has landed."""
        near = sample.events_near("land", 2 * LOWEST_AFTER, 0.0)
        return max(((event.speed or 0.0) / 2 for event, _ in near), default=0.0)

    def _give(self, sample: MotionSample) -> float:
        gives = [0.0]
        for event, since in sample.events_near("land", RISEN_AFTER, 0.0):
            share = since / LOWEST_AFTER
            shape = share * math.exp(1 - share) * eased(3 * (1 - since / RISEN_AFTER))
            gives.append(shape * GIVE * self._poses.scale * ((event.speed or 0.0) - GENTLE))
        return max(gives)

    def _dip(self, sample: MotionSample) -> float:
        near = sample.events_near("jump", DIP_TIMES[-1], -DIP_TIMES[0])
        shares = (float(np.interp(since, DIP_TIMES, DIP_SHARES)) for _, since in near)
        return eased(max(shares, default=0.0))
