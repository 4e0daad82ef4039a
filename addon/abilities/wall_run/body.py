"""A body on a wall: it leans out, and its feet take their strides on the wall's face."""

import math
from dataclasses import replace

from mathutils import Quaternion, Vector

from ...animation.gaits import Gait
from ...animation.holds import Fade, Holds, foot_on, turn_about
from ...animation.motion_samples import MotionSample, Playing
from ...animation.procedural_poses import ProceduralPoses, pitch
from ...animation.shapes import Hand, Shape
from ...animation.skeleton import UPWARD, PoseBuffer
from ...collision.results import Level
from ...core.vectors import Vec3, between, dot
from .rules import WALL_RUNNING

LEAN, FOOT_ROLL = math.radians(24), math.radians(62)
HIPS_OUT, HIPS_DOWN = 0.14, 0.02
HEIGHTS = (0.42, 0.16)
"""In leg lengths: of the inner foot's steps, and of the outer's."""
FIRST_PHASE = 0.82
"""The inner foot is about to land."""
BALANCING = Hand(ahead=0.45, up=0.05, out=0.5)


def _stride(poses: ProceduralPoses, sample: MotionSample, inner: int) -> tuple[Gait, float]:
    gait = Gait.of(max(sample.speed, 1.0), poses.leg, is_crouched=False)
    began = sample.events_near("wall_run", sample.trace.settings.wall_run_time + 1, 0.0)
    since = began[-1][1] if began else sample.time
    return gait, FIRST_PHASE + inner / 2 + since * sample.speed / gait.stride


def _inner(sample: MotionSample, normal: Vec3) -> int:
    """0 if the wall is on the left."""
    (x, y), (nx, ny, _) = sample.state.input_velocity, normal
    return int(x * ny - y * nx > 0)


def pose(poses: ProceduralPoses, playing: Playing) -> Shape:
    if (wall := playing.sample.state.ledge) is None:
        return Shape()
    gait, phase = _stride(poses, playing.sample, inner := _inner(playing.sample, wall.normal))
    shape = gait.shape(phase)
    return replace(
        shape, hands=(shape.hands[0], BALANCING) if inner else (BALANCING, shape.hands[1])
    )


class WallRunHolds:
    def __init__(self, poses: ProceduralPoses) -> None:
        self._poses, self._fade, self._out = poses, Fade(0.12, 0.25), Vector()
        self._steps: dict[int, Vec3] = {}
        """Where each foot that is down came down."""

    def __call__(
        self, buffer: PoseBuffer, sample: MotionSample, dt: float, level: Level | None
    ) -> Holds:
        poses, wall = self._poses, sample.state.ledge
        wall = wall if sample.state.activity == WALL_RUNNING else None
        if not (weight := self._fade(wall is not None, dt)):
            return {}
        hips, out = poses.humanoid.hips, sample.direction(wall.normal) if wall else self._out
        self._out, axis = out, UPWARD.cross(out)
        toes = [buffer.at(leg.tip) for leg in poses.humanoid.legs]
        turn_about(buffer, hips, buffer.at(hips), Quaternion(axis, LEAN * weight))
        buffer.shift(hips, (out * HIPS_OUT - UPWARD * HIPS_DOWN) * poses.leg * weight)
        buffer.turn(poses.humanoid.head, Quaternion(axis, -0.6 * LEAN * weight))
        if wall is None:
            self._steps.clear()
            return {}

        inner = _inner(sample, wall.normal)
        gait, phase = _stride(poses, sample, inner)
        face, holds = dot(between(sample.position, wall.lip), wall.normal), {}
        for side, (leg, foot) in enumerate(
            zip(poses.humanoid.legs, gait.shape(phase).feet, strict=True)
        ):
            toe = toes[side] - out * toes[side].dot(out) + out * face
            toe.z = (HEIGHTS[side != inner] + 0.3 * foot.up) * poses.leg
            # Round a curve, the face is not where the plane that is touched would put it.
            start, inward = sample.world(toe - out * face), (-wall.normal[0], -wall.normal[1], 0.0)
            if hit := level and level.ray(start, inward, 2 * -face):
                toe = sample.local(hit.point)
            if gait.planted(phase)[side]:
                step = self._steps.get(side)
                self._steps[side] = sample.carried(step, dt) if step else sample.world(toe)
                toe = sample.local(self._steps[side])
            else:
                self._steps.pop(side, None)
            toe += out * (poses.skeleton.rest_at(leg.tip).z + 0.5 * foot.up * poses.leg)
            roll = Quaternion(axis, FOOT_ROLL)
            turns = roll @ pitch(foot.pitch), roll @ pitch(foot.pitch * bool(foot.up))
            holds[side] = foot_on(poses.skeleton, leg, toe, *turns, weight)
        return holds
