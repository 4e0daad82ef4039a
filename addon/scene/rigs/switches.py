"""A control rig's switches as the user set them, which a bake overrides."""

import json
from typing import Any

import bpy

from ...animation.control_rigs import BoneMap, Switch
from ..fcurves import keyed_curves_of
from ..properties import character_data
from . import pose_rows


def own(root: bpy.types.Object, armature: Any, bone_map: BoneMap) -> dict[Switch, float]:
    """For one that a bake keys or has left behind, that is as noted."""
    noted = json.loads(character_data(root).rig.earlier).get("switches", {})
    keyed = {curve.data_path for curve in keyed_curves_of(armature)}
    values = pose_rows.switches_of(armature, bone_map.switches)
    for switch, now in values.items():
        path = pose_rows.path_of(armature, switch)
        if path in keyed or now == bone_map.switches[switch]:
            values[switch] = noted.get(path, now)
    return values


def note(root: bpy.types.Object, armature: Any, bone_map: BoneMap) -> None:
    """Call it before they are keyed."""
    rig = character_data(root).rig
    if values := own(root, armature, bone_map):
        noted = {pose_rows.path_of(armature, switch): value for switch, value in values.items()}
        rig.earlier = json.dumps(json.loads(rig.earlier) | {"switches": noted})
