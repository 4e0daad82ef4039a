"""The part of a rig's pose that is the user's: what no clip keys and Traverse does not pose."""

import json
from collections.abc import Collection, Iterable
from typing import Any

import bpy
import numpy as np

from ...animation.control_rigs import BoneMap
from ...animation.humanoid_map import missing
from .. import compat
from ..bake import actions
from ..bake.transforms import rotation_path
from ..fcurves import keyed_curves_of, points_of
from ..properties import character_data
from .bone_maps import has_controls


def posed_bones(armature: Any, bone_map: BoneMap) -> set[str]:
    """Those that a humanoid's pose may move: its controls, or its joints and all above them."""
    if missing(bone_map.bones):
        return set()
    controls = [armature.pose.bones[name] for names in bone_map.controls.values() for name in names]
    if not has_controls(armature, bone_map):
        controls += [above for bone in controls for above in bone.parent_recursive]
    return {bone.name for bone in controls}


def noted_pose(root: bpy.types.Object) -> dict[str, list[float]]:
    return dict(json.loads(character_data(root).rig.earlier).get("own_pose", {}))


def note_pose(root: bpy.types.Object, pose: dict[str, list[float]]) -> None:
    """A look keys the eyes, which would hide from the next bake how the user had posed them."""
    rig = character_data(root).rig
    rig.earlier = json.dumps(json.loads(rig.earlier) | {"own_pose": pose})


def own_paths(armature: Any, clips: Iterable[bpy.types.Action], posed: Collection[str]) -> set[str]:
    """The bones' locations, rotations and scales that keep the values that they have."""
    paths = set()
    for bone in armature.pose.bones:
        names = ("scale",) if bone.name in posed else ("location", rotation_path(bone), "scale")
        paths |= {bone.path_from_id(name) for name in names}
    paths -= {curve.data_path for clip in clips for curve in compat.fcurves_for(clip, armature)}
    # What an earlier bake moves has only the value of the frame on screen.
    playing = (curve for curve in keyed_curves_of(armature) if curve.data_path in paths)
    return paths - {
        curve.data_path
        for curve in playing
        if actions.notes(curve.id_data)
        or (len(curve.keyframe_points) > 1 and np.ptp(points_of(curve)[0, :, 1]))
    }
