"""Hanging and climbing, for a humanoid that has no clips of them."""

import math
from dataclasses import replace

import numpy as np

from ...animation.motion_samples import Playing
from ...animation.procedural_poses import ProceduralPoses
from ...animation.shapes import Shape, key_poses
from ...core.vectors import eased

POSES = key_poses(__file__)
BREATH, SWAY, BREATH_TIME = 3.0, 0.025, 2.2
STANDING_UP = 0.6
"""The last share of the way from the lip, over which the body straightens."""


def ledge_pose(poses: ProceduralPoses, playing: Playing) -> Shape:
    """The limbs go near their holds here. They are put right on them once all poses are blended."""
    sample, held = playing.sample, playing.sample.state.ledge
    if held is None:
        return Shape()
    shoulder = poses.shoulder_height
    heights = (0, 0.45 * poses.leg, min(1.1 * poses.leg, 0.8 * shoulder), shoulder)
    place = np.interp(sample.local(held.lip).z, (*heights, shoulder + 0.7 * poses.arm), range(5))
    whole = max(math.dist(held.lip, held.rest), sample.trace.settings.radius)
    risen = 1 - eased(math.dist(sample.position, held.rest) / whole / STANDING_UP)
    shape = POSES["climb"].at(float(place)).towards(POSES["risen"].at(0), risen)
    shape.curl += BREATH * math.sin(math.tau * playing.time / BREATH_TIME)
    shape.sway += SWAY * math.sin(math.pi * playing.time / BREATH_TIME)
    return replace(shape, yaw=sample.yaw_towards(held.normal))
