"""A vaulting body: one hand on the top, and both legs swung over on the other side."""

import math

import numpy as np
from mathutils import Quaternion

from ...animation.holds import Holds, hand_on, pull_towards, turn_about
from ...animation.motion_samples import MotionSample, Playing
from ...animation.procedural_poses import ProceduralPoses, yaw
from ...animation.shapes import Shape, key_poses
from ...animation.skeleton import FORWARD, SIDEWAYS, UPWARD, PoseBuffer
from ...collision.results import Level
from ...core.vectors import Vec3, along, between, dot, eased, unit
from ...kinematics.climb_path import Ledge
from .rules import VAULTING

POSES = key_poses(__file__)
ROLL = math.radians(52)
HAND_IN, HAND_OUT = 0.15, 0.42
"""In leg lengths: the furthest onto the top that the hand goes, and how far to the side."""
REACHING, ROLLING = (-2.6, -0.6, 0.2, 0.8), (-1.8, -0.5, 0.3, 1.6)
"""In leg lengths past the hand: where each begins, is whole, starts to end, and is over."""
SINKING = 0.5
"""In leg lengths a second."""
LONGEST_TAIL = 0.4
"""In seconds, before the vault and after it."""


def _hand_place(fence: Ledge, radius: float, leg: float) -> Vec3:
    depth = max(0.0, math.dist(fence.lip[:2], fence.rest[:2]) - radius)
    return along(
        fence.lip, unit(between(fence.lip, fence.rest)), max(depth / 2, depth - HAND_IN * leg)
    )


def _past(sample: MotionSample, fence: Ledge, point: Vec3) -> float:
    return dot(between(point, sample.position), unit(between(fence.lip, fence.rest)))


def pose(poses: ProceduralPoses, playing: Playing) -> Shape:
    if (fence := playing.sample.state.ledge) is None:
        return Shape()
    before, after = (_past(playing.sample, fence, end) for end in (fence.lip, fence.rest))
    whole = before - after
    return POSES["vault"].at(before / poses.leg if before < 0 else before / (whole or 1))


class VaultHolds:
    def __init__(self, poses: ProceduralPoses) -> None:
        self._poses, self._since, self._over = poses, 0.0, math.inf
        """The last is the height of the hips over the top."""
        self._fence: Ledge | None = None

    def __call__(
        self, buffer: PoseBuffer, sample: MotionSample, dt: float, _level: Level | None
    ) -> Holds:
        poses, state, fence = self._poses, sample.state, self._fence
        if state.activity == VAULTING:
            fence, self._since = state.ledge, 0.0
        elif fence and self._since < LONGEST_TAIL and not state.grounded:
            lip, rest = sample.carried(fence.lip, dt), sample.carried(fence.rest, dt)
            fence, self._since = fence._replace(lip=lip, rest=rest), self._since + dt
        else:  # A bake reaches for it before the take-off.
            coming = sample.events_near("vault", 0.0, LONGEST_TAIL)
            fence, self._since = (
                sample.trace.states[coming[0][0].tick].ledge if coming else None,
                0.0,
            )
        self._fence = fence
        if fence is None:
            return {}
        place = _hand_place(fence, sample.trace.settings.radius, poses.leg)
        past, tail = _past(sample, fence, place) / poses.leg, 1 - self._since / LONGEST_TAIL
        weight, roll = (
            eased(min(float(np.interp(past, marks, (0, 1, 1, 0))), 2 * tail))
            for marks in (REACHING, ROLLING)
        )
        hips, arm = poses.humanoid.hips, poses.humanoid.arms[0]
        turn_about(
            buffer, hips, buffer.at(hips), Quaternion(FORWARD, -ROLL * roll * (not state.grounded))
        )
        if past > 0:  # The capsule stays up until it is clear, but the hips are on their way down.
            risen = (
                sample.world(buffer.at(hips))[2] - place[2] - self._over + SINKING * poses.leg * dt
            )
            buffer.shift(hips, -UPWARD * max(risen, 0.0) * eased(2 * tail))
        self._over = sample.world(buffer.at(hips))[2] - place[2]
        facing = yaw(sample.yaw_towards(fence.normal))
        spot = sample.local(place) + facing @ SIDEWAYS * HAND_OUT * poses.leg
        hand = hand_on(poses.skeleton, arm, spot, facing @ yaw(30), weight)
        pull_towards(buffer, hips, arm, hand._replace(weight=weight**4))
        return {2: hand._replace(bears=True)}
