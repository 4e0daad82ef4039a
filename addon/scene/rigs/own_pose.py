"""The part of a rig's pose that is the user's: what no clip keys and Traverse does not pose."""

from collections.abc import Callable, Iterable
from typing import Any

import bpy
import numpy as np

from ...animation.humanoid_map import HumanoidMap, find_anatomy, lineage
from .. import compat
from ..bake.transforms import rotation_path
from ..fcurves import keyed_curves_of, points_of

_AT_REST = {
    "location": (0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}


def put_at_rest(armature: Any, is_wanted: Callable[[str], bool]) -> None:
    """Those of the bones' paths that are wanted."""
    for bone in armature.pose.bones:
        for name in ("location", rotation_path(bone), "scale"):
            if is_wanted(bone.path_from_id(name)):
                setattr(bone, name, _AT_REST[name])


def hierarchy_of(armature: Any) -> tuple[list[str], list[int], HumanoidMap | None]:
    """The bones' names, the number of each one's parent or -1, and the humanoid among them."""
    numbers = {bone.name: number for number, bone in enumerate(armature.pose.bones)}
    parents = [numbers[bone.parent.name] if bone.parent else -1 for bone in armature.pose.bones]
    return list(numbers), parents, find_anatomy(list(numbers), parents)


def own_paths(armature: Any, clips: Iterable[bpy.types.Action]) -> set[str]:
    """The bones' locations, rotations and scales that keep the values that they have."""
    _, parents, body = hierarchy_of(armature)
    tips = [body.head, *(limb.tip for limb in (*body.legs, *body.arms))] if body else []
    posed = {bone for tip in tips for bone in lineage(parents, tip)}
    paths = set()
    for number, bone in enumerate(armature.pose.bones):
        names = ("scale",) if number in posed else ("location", rotation_path(bone), "scale")
        paths |= {bone.path_from_id(name) for name in names}
    paths -= {curve.data_path for clip in clips for curve in compat.fcurves_for(clip, armature)}
    # What an earlier bake moves has only the value of the frame on screen.
    playing = (curve for curve in keyed_curves_of(armature) if curve.data_path in paths)
    return paths - {
        curve.data_path
        for curve in playing
        if len(curve.keyframe_points) > 1 and np.ptp(points_of(curve)[0, :, 1])
    }
