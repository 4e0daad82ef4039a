"""Write keys into actions, and never at the cost of the user's own."""

import hashlib
from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ..curves.keys import Keys
from ..errors import TraverseError
from . import compat
from .context import custom

NOTES = "traverse"
"""The custom property that marks an action as a bake: whose it is, and what it held."""
Curves = Mapping[tuple[str, int], Keys]


def action_of(obj: bpy.types.Object) -> bpy.types.Action | None:
    return obj.animation_data.action if obj.animation_data else None


def notes(action: bpy.types.Action | None) -> Mapping[str, Any]:
    found: Any = custom(action).get(NOTES) if action else None
    return found if hasattr(found, "keys") else {}


def check_assignable(obj: bpy.types.Object) -> None:
    if obj.animation_data and obj.animation_data.use_tweak_mode:
        raise TraverseError(f'"{obj.name}" is in NLA tweak mode; leave it (Tab in the NLA editor)')


def write_curves(action: bpy.types.Action, curves: Curves, slot: str = "") -> None:
    fcurves = compat.fcurves_of(action, slot)
    for (path, index), keys in curves.items():
        if old := fcurves.find(path, index=index):
            fcurves.remove(old)
        group = "Traverse" if path.startswith("[") else "Object Transforms"
        curve = compat.new_fcurve(fcurves, path, index, group)
        points = curve.keyframe_points
        points.add(len(keys.frames))
        points.foreach_set("co", np.column_stack([keys.frames, keys.values]).astype("f4").ravel())
        points.foreach_set("interpolation", keys.interpolation.astype("i4"))
        curve.update()


def install(
    obj: bpy.types.Object, action: bpy.types.Action, name: str, take: str, **more: Any
) -> None:
    """Make a finished bake the object's action.

    It replaces an earlier bake of the same take that is still as we left it. Any other action that
    it displaces gets a fake user, or Blender would drop it on saving.
    """
    slot, earlier = compat.slot_of(obj), action_of(obj)
    if earlier and not earlier.library:
        had_fake_user, earlier.use_fake_user = earlier.use_fake_user, True
        if notes(earlier) and not had_fake_user:
            earlier[NOTES]["shelved"] = True
    compat.assign_action(obj, action, slot)
    animation: Any = obj.animation_data
    animation.action_blend_type, animation.action_influence = "REPLACE", 1.0
    for other in list(bpy.data.actions):
        if other != action and _is_replaceable(other, obj, take):
            bpy.data.actions.remove(other)
    action.name, action.use_fake_user = name, False
    action[NOTES] = {"owner": obj.name, "take": take, "digest": digest(action), **more}


def _is_replaceable(action: bpy.types.Action, obj: bpy.types.Object, take: str) -> bool:
    noted = notes(action)
    is_ours = noted.get("take") == take and noted.get("owner") == obj.name and not action.library
    # A fake user that we did not give, or any real user, means that the user wants it.
    is_spare = action.users == action.use_fake_user and (noted.get("shelved") or not action.users)
    return bool(is_ours and is_spare and noted.get("digest") == digest(action))


def digest(action: bpy.types.Action) -> str:
    """Changes with anything that a user can edit in an action."""
    markers = [(marker.name, marker.frame) for marker in action.pose_markers]
    summary = hashlib.sha256(repr((action.name, markers, action.use_frame_range)).encode())
    for curve in sorted(compat.all_fcurves(action), key=lambda c: (c.data_path, c.array_index)):
        traits = curve.data_path, curve.array_index, curve.mute, curve.lock, curve.extrapolation
        summary.update(repr((traits, len(curve.modifiers))).encode())
        points = curve.keyframe_points
        for name, width in (
            ("co", 2),
            ("handle_left", 2),
            ("handle_right", 2),
            ("interpolation", 1),
        ):
            values = np.empty(width * len(points), "f4" if width == 2 else "i4")
            points.foreach_get(name, values)
            summary.update(values.tobytes())
    return summary.hexdigest()
