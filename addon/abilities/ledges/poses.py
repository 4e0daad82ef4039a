"""Hanging and climbing, for a humanoid that has no clips of them."""

import math

import numpy as np
from mathutils import Quaternion, Vector

from ...animation.clip_types import Playing
from ...animation.footholds import Foothold
from ...animation.motion_samples import MotionSample
from ...animation.procedural_poses import Foot, Hand, ProceduralPoses, Shape, mix, pitch
from ...animation.skeleton import UPWARD
from ...core.vectors import eased
from ...simulation.state import HANGING

STEP_UP, ONTO = (0.7, 1.5), 0.14
"""In leg lengths: the lip's height when the foot arrives and when it sets off, and how far in."""


def ledge_pose(poses: ProceduralPoses, playing: Playing) -> Shape:
    sample, state, held = playing.sample, playing.sample.state, playing.sample.state.ledge
    if held is None:
        return Shape()
    lip, whole = sample.local(held.lip), math.dist(held.lip, held.rest)
    left = math.dist(sample.position, held.rest) / max(whole, sample.trace.settings.radius)
    is_shimmying = state.activity == HANGING and any(state.wish_direction)
    sway = math.sin(9 * playing.time) if is_shimmying else 0.0
    wall = -lip.dot(sample.direction(held.normal))
    return _shape(poses, wall, lip.z, left, sample.yaw_towards(held.normal), sway)


def lip_foothold(poses: ProceduralPoses, sample: MotionSample) -> Foothold | None:
    """A climb's leading foot is on the top before the hands let go."""
    held = sample.state.ledge
    if held is None or sample.state.activity == HANGING:
        return None
    lip, facing = (
        sample.local(held.lip),
        Quaternion(UPWARD, math.radians(sample.yaw_towards(held.normal))),
    )
    rest = poses.skeleton.rest_at(poses.humanoid.legs[0].tip)
    toe = lip + facing @ Vector((rest.x + 0.05 * poses.leg, -ONTO * poses.leg, rest.z))
    weight = eased(float(np.interp(lip.z / poses.leg, STEP_UP, (1, 0))))
    return Foothold(0, toe, facing @ pitch(10), facing, weight)


def _shape(
    poses: ProceduralPoses, wall: float, lip: float, left: float, yaw: float, sway: float
) -> Shape:
    """By the distance to the lip, its height, and the share of the climb that is still to go.

    The hands go near the lip here. They are put right on it once all poses are blended.
    """

    def keyed(*values: float) -> float:
        heights = (
            0.0,
            0.45 * poses.leg,
            1.1 * poses.leg,
            poses.shoulder_height,
            poses.shoulder_height + 0.7 * poses.arm,
        )
        return float(np.interp(lip, heights, values))

    rising = eased(left / 0.7)
    toes = poses.toes_at(max(wall, 0.0)) - 0.12
    over = min(max(lip, 0.0) / poses.leg + 0.05, 0.62) * rising
    leading = Foot(
        keyed(0.2, 0.2, toes, toes, toes) * rising,
        keyed(over, over, 0.5, 0.36, 0.2 + 0.04 * sway),
        keyed(0, 10, 20, 20, 25),
        0.1 + 0.06 * sway,
    )
    trailing = Foot(
        keyed(-0.25, -0.2, -0.1, toes - 0.05, toes - 0.06) * rising,
        keyed(0.0, 0.05, 0.05, 0.1, 0.08 - 0.04 * sway),
        keyed(30, 50, 45, 40, 40) * rising,
        0.05 - 0.06 * sway,
    )
    hand = Hand(
        mix(0.08, keyed(0.45, 0.3, 0.3, 0.4, 0.4), rising),
        mix(-0.95, keyed(-0.7, -0.85, -0.6, 0, 0.85), rising),
        0.22,
    )
    drop, lean = keyed(0.4, 0.22, 0.04, 0, 0) * rising, keyed(42, 48, 30, 8, 2) * rising
    return Shape(
        (leading, trailing),
        (hand, hand),
        drop + 0.015,
        keyed(0, -0.1, -0.12, -0.1, -0.06) * rising,
        lean,
        0.0,
        yaw,
    )
