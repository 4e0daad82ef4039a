"""A sliding body: back on one hip, a leg out ahead, and a hand trailing on the ground."""

from mathutils import Quaternion, Vector

from ...animation.holds import Fade, Holds, hand_on
from ...animation.motion_samples import MotionSample, Playing
from ...animation.procedural_poses import ProceduralPoses, yaw
from ...animation.shapes import Shape, key_poses
from ...animation.skeleton import UPWARD, PoseBuffer
from ...collision.results import Level
from .rules import SLIDING

POSES = key_poses(__file__)
HAND = Vector((0.42, 0.4, 0.0)).freeze()
"""Out and back from the hips, in leg lengths."""
FINGERS_OUT = 110.0


def pose(_poses: ProceduralPoses, playing: Playing) -> Shape:
    return POSES["slide"].at(playing.time)


class SlideHolds:
    def __init__(self, poses: ProceduralPoses) -> None:
        self._poses, self._fade = poses, Fade(0.25, 0.15)

    def __call__(
        self, buffer: PoseBuffer, sample: MotionSample, dt: float, _level: Level | None
    ) -> Holds:
        poses, state = self._poses, sample.state
        if not (weight := self._fade(state.activity == SLIDING, dt)) or not state.grounded:
            return {}
        arm = poses.humanoid.arms[1]
        slope = UPWARD.rotation_difference(sample.direction(state.ground_normal))
        buffer.turn(poses.humanoid.hips, Quaternion().slerp(slope, weight * state.is_on_face))
        place = slope @ Vector((arm.side * HAND.x, HAND.y, 0)) * poses.leg
        return {3: hand_on(poses.skeleton, arm, place, slope @ yaw(arm.side * FINGERS_OUT), weight)}
