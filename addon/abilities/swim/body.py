"""A body in water: upright when it treads, and laid along its way for the breaststroke."""

import math

from mathutils import Quaternion

from ...animation.holds import Fade, Holds, turn_about
from ...animation.motion_samples import MotionSample, Playing
from ...animation.procedural_poses import ProceduralPoses
from ...animation.shapes import Shape, key_poses
from ...animation.skeleton import FORWARD, SIDEWAYS, UPWARD, PoseBuffer
from ...collision.results import Level
from .rules import SWIMMING, draught_of

POSES = key_poses(__file__)
PRONE, STEEPEST_DIVE = math.radians(68), math.radians(40)
TURNING = 5.0
"""How fast the body is laid down or stood up, as a rate a second."""
NECK = 0.05
"""In leg lengths: the height of the head's joint over the surface."""
LEAD = 0.2
"""In leg lengths: how far ahead of the capsule's axis the head goes."""


def stroke(_poses: ProceduralPoses, playing: Playing) -> Shape:
    return POSES["stroke"].at(playing.time)


def tread(_poses: ProceduralPoses, playing: Playing) -> Shape:
    return POSES["tread"].at(playing.time)


class Floating:
    """It goes by the pose as it is, so a rig's own clip comes out at the same height and angle."""

    def __init__(self, poses: ProceduralPoses) -> None:
        self._poses, self._fade, self._pitch = poses, Fade(0.3, 0.3), 0.0

    def __call__(
        self, buffer: PoseBuffer, sample: MotionSample, dt: float, _level: Level | None
    ) -> Holds:
        state, settings, body = sample.state, sample.trace.settings, self._poses.humanoid
        if not (weight := self._fade(state.activity == SWIMMING, dt)):
            self._pitch = 0.0
            return {}
        # It stands up again before it meets a bank.
        pace = min(math.hypot(*s.input_velocity) for s in (state, sample.later(0.3)))
        pace = min(pace / (settings.swim_speed or 1), 1.0) * (state.activity == SWIMMING)
        dive = min(max(-state.velocity[2] / (settings.swim_speed or 1), -1.0), 1.0)
        wanted = pace * (PRONE + STEEPEST_DIVE * dive)
        self._pitch += (wanted - self._pitch) * (1 - math.exp(-TURNING * dt) if dt else 1.0)
        head = buffer.at(body.head)
        back = head - buffer.at(body.hips)
        more = max(0.0, self._pitch - math.atan2(back.dot(FORWARD), back.z)) * weight
        turn_about(buffer, body.hips, head, Quaternion(SIDEWAYS, more))
        buffer.turn(body.head, Quaternion(SIDEWAYS, -0.7 * more))
        place = UPWARD * (draught_of(settings) + NECK * self._poses.leg)
        place += FORWARD * LEAD * self._poses.leg * self._pitch / PRONE
        buffer.shift(body.hips, (place - head) * weight)
        return {}
