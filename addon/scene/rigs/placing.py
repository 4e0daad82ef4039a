"""Find where a rig stands and which way it faces."""

import math
from typing import Any

from mathutils import Matrix, Vector

from ...animation.control_rigs import BoneMap
from ...animation.humanoid_map import missing
from ..bake.transforms import outer_space

SQUARE = 20
"""Degrees. A rig that faces this near to an axis is taken to face along it."""
NEAR, LEAP = 0.4, 1.2
"""In leg lengths: how far from its origin a rig's toes may be in a stance, and in a leap."""


def placing_of(armature: Any, bone_map: BoneMap) -> tuple[Matrix, float]:
    """The matrix that stands a rig on the origin facing -Y, and the heading that it had."""
    world = armature.matrix_world
    origin, facing = world.translation.copy(), 0.0
    if not missing(bone_map.bones):
        bones = armature.data.bones
        at = {joint: world @ bones[name].head_local for joint, name in bone_map.bones.items()}
        left, right = at["leftUpperLeg"], at["rightUpperLeg"]
        facing = math.degrees(math.atan2(left.y - right.y, left.x - right.x))
        own = math.degrees(math.atan2(world[1][0], world[0][0]))
        square = own + 90 * round((facing - own) / 90)
        facing = square if abs(facing - square) < SQUARE else facing
        # Most rigs stand on their origin. For one that does not, the bones say where the feet are.
        knee, ankle, hips = at["leftLowerLeg"], at["leftFoot"], (left + right) / 2
        toe = min(at.get(f"{side}Toes", at[f"{side}Foot"]).z for side in ("left", "right"))
        leg = (knee - left).length + (ankle - knee).length
        stands = hips.z - max(ankle.z, at["rightFoot"].z) > 0.9 * leg
        reach = NEAR * (hips.z - toe) if stands else LEAP * leg
        if not (0 <= toe - origin.z < reach and (hips - origin).xy.length < reach):
            origin = Vector((hips.x, hips.y, toe - 0.03 * leg))
    unturned = Matrix.Rotation(math.radians(-facing), 4, "Z")
    return unturned @ Matrix.Translation(-origin) @ outer_space(armature), facing
