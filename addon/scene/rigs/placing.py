"""Find where a rig stands and which way it faces."""

import math
from typing import Any

import numpy as np
from mathutils import Matrix, Vector

from ...animation.capture.lenders import joint_skeleton
from ...animation.humanoid_map import SIDES, missing
from ...animation.pose_arrays import PoseArray
from ...animation.stance import squared, stage_of
from ..bake.transforms import outer_space
from .bone_maps import Corrections, bone_map_of
from .figures import figure_of, scales_of

LEAP = 1.2
"""In leg lengths. A rest pose that is no stance may be this far from the origin that it is over."""


def standing_place(armature: Any) -> Vector:
    """Under its rest pose, or else its origin if that is nearer to its feet as they are posed."""
    placing = placing_of(armature)[0] @ outer_space(armature).inverted_safe()
    bones, world = bone_map_of(armature).bones, armature.matrix_world
    feet = [armature.pose.bones[bones[side + "Foot"]] for side in SIDES if side + "Foot" in bones]
    height = min(((world @ foot.head).z for foot in feet), default=world.translation.z)
    places = placing.inverted_safe().translation, world.translation
    return min(places, key=lambda place: abs(place.z - height)).copy()


def placing_of(armature: Any, corrections: Corrections | None = None) -> tuple[Matrix, float]:
    """The matrix that stands a rig on the origin facing -Y, and the heading that it had."""
    world, own = armature.matrix_world, figure_of(armature, scales_of(armature))
    bones, figure = bone_map_of(armature, corrections, own).bones, own.moved(np.array(world))
    placing = Matrix.Translation(-world.translation)
    if not missing(bones):
        skeleton = joint_skeleton(figure, {j: figure.names.index(n) for j, n in bones.items()})
        if (body := skeleton.humanoid) and all(map(skeleton.has_length, body.limbs)):
            stage = stage_of(skeleton, body, world)
            if stage and stage[2][2] > 0.5:
                placing = stage
            else:  # It is left as it is tilted, since its clips may be right for that.
                left = squared(PoseArray.at_rest(skeleton), body, world)[0]
                hips, leg = skeleton.rest_at(body.hips), skeleton.length(body.legs[0])
                if (hips - world.translation).xy.length > LEAP * leg:
                    placing = Matrix.Translation(-Vector((hips.x, hips.y, world.translation.z)))
                placing = Matrix.Rotation(-math.atan2(left[1], left[0]), 4, "Z") @ placing
    # Adding zero clears the sign of -0.0, so that a half turn is 180 and not -180.
    facing = math.degrees(math.atan2(placing[0][1] + 0.0, placing[0][0]))
    return placing @ outer_space(armature), round(facing, 4)
