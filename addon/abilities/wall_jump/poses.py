"""A wall jump's foot: it reaches for the wall, holds while the body coils, and pushes off."""

import math

import numpy as np
from mathutils import Quaternion, Vector

from ...animation.footholds import Foothold, Wall
from ...animation.motion_samples import MotionSample
from ...animation.procedural_poses import ProceduralPoses, pitch
from ...animation.skeleton import UPWARD
from ...core.vectors import eased

REACH, HOLD, LEAVE, TURNED = 0.3, 0.085, 0.2, 0.36
"""Seconds from the push: before it, on both sides, and the last two after it."""
HEIGHT, COIL_BACK, COIL_DOWN = 0.7, 0.2, 0.14
"""In leg lengths."""
TURN_HELD = 0.7
"""The share of the capsule's turn that the hips hold back while the foot is on the wall."""


def wall_foothold(poses: ProceduralPoses, sample: MotionSample) -> Foothold | None:
    near = sample.events_near("wall_jump", TURNED, REACH)
    if not near or sample.state.grounded or sample.state.ledge:
        return None
    event, since = min(near, key=lambda pair: abs(pair[1]))
    before, after = sample.trace.states[event.tick - 1], sample.trace.states[event.tick]
    if not before.on_wall:  # It left from a ledge, or a moment after it lost the wall.
        return None

    def envelope(*times: float) -> float:
        return eased(float(np.interp(since, times, (0, 1, 1, 0))))

    away = (*before.wall_normal, 0.0)
    normal, facing = (
        sample.direction(away),
        Quaternion(UPWARD, math.radians(sample.yaw_towards(away))),
    )
    face = sample.local(before.position) - normal * sample.trace.settings.radius
    # The outer foot, so that the leg does not cross the body as that turns away.
    foot = int(after.heading > before.heading)
    rest = poses.skeleton.rest_at(poses.humanoid.legs[foot].tip)
    coil = envelope(-REACH, -0.03, 0.0, HOLD) * poses.leg
    return Foothold(
        foot,
        face + facing @ Vector((rest.x, rest.z, HEIGHT * poses.leg)),
        facing @ pitch(-70),
        facing @ pitch(-90),
        envelope(-REACH, -HOLD, HOLD, LEAVE),
        Wall(normal, -face.dot(normal), math.inf),
        (normal * COIL_BACK - UPWARD * COIL_DOWN) * coil,
        TURN_HELD * (before.heading - sample.heading) * envelope(-0.01, 0.0, HOLD, TURNED),
    )
