"""Write keys into actions, and never at the cost of the user's own."""

import hashlib
from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ..collision.results import Floats
from ..curves.keys import Keys
from ..errors import TraverseError
from . import compat, strips
from .context import custom
from .takes import Take

NOTES = "traverse"
"""The custom property that marks an action as a bake: whose it is, and what it held."""
FREE, ALIGNED = 0, 3
"""Blender's numbers for these kinds of handle."""
_POINTS = ("co", "handle_left", "handle_right")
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
        for part in ("control_point", "left_handle", "right_handle"):
            points.foreach_set(f"select_{part}", np.zeros(len(points), bool))
        if keys.slopes is not None:
            _write_handles(points, keys, keys.slopes)
        curve.update()


def _write_handles(points: Any, keys: Keys, slopes: Floats) -> None:
    """A third of the way along each span, which makes the Bézier a plain cubic in time."""
    thirds = np.diff(keys.frames) / 3
    reaches = -np.concatenate([thirds[:1], thirds]), np.concatenate([thirds, thirds[-1:]])
    kinds = np.where(np.isclose(slopes[:, 0], slopes[:, 1], 1e-9, 1e-12), ALIGNED, FREE).astype(
        "i4"
    )
    for side, reach, slope in zip(("left", "right"), reaches, slopes.T, strict=True):
        handles = np.column_stack([keys.frames + reach, keys.values + reach * slope])
        points.foreach_set(f"handle_{side}_type", kinds)
        points.foreach_set(f"handle_{side}", handles.astype("f4").ravel())


def bakes_in_use(obj: bpy.types.Object) -> list[bpy.types.Action]:
    """Our actions that move an object now, the uppermost first."""
    heard = [
        strip.action for track, strip in strips.strips_of(obj) if not (track.mute or strip.mute)
    ]
    return [action for action in (action_of(obj), *reversed(heard)) if action and notes(action)]


def bake_in_use(obj: bpy.types.Object, take: str) -> bpy.types.Action | None:
    return next((action for action in bakes_in_use(obj) if notes(action).get("take") == take), None)


def install(
    obj: bpy.types.Object, action: bpy.types.Action, take: Take, as_strip: bool, **more: Any
) -> None:
    """Make a finished bake the object's action, or its top NLA strip.

    It replaces an earlier bake of the same take that is still as we left it. Any other action that
    it displaces is kept: under the strip, or by a fake user so that it is saved.
    """
    slot, earlier = compat.slot_of(obj), action_of(obj)
    for track, strip in strips.strips_of(obj):
        if _is_untouched(strip.action, obj, take) and notes(strip.action).get(
            "strip"
        ) == strips.traits(strip):
            strips.remove(obj, track, strip)
    if earlier and as_strip and not _is_untouched(earlier, obj, take):
        strips.push_down(obj, earlier, slot)
    elif earlier and not (earlier.library or earlier.use_fake_user):
        earlier.use_fake_user = True
        if notes(earlier):
            earlier[NOTES]["shelved"] = True

    compat.assign_action(obj, None if as_strip else action, slot)
    animation: Any = obj.animation_data
    animation.action_blend_type, animation.action_influence = "REPLACE", 1.0
    for other in list(bpy.data.actions):
        # A fake user that we did not give, or any real user, means that the user wants it.
        is_spare = not other.users or (
            other.users == other.use_fake_user and notes(other).get("shelved")
        )
        if other != action and is_spare and _is_untouched(other, obj, take):
            bpy.data.actions.remove(other)
    action.name, action.use_fake_user = f"{obj.name} {take.name}", False
    if as_strip:
        more["strip"] = strips.traits(strips.add_on_top(obj, action, strips.TRACK_NAME))
    noted = {"owner": obj.name, "take": take.uid, "revision": str(take.revision)}
    action[NOTES] = noted | {"digest": digest(action), **more}


def _is_untouched(action: bpy.types.Action | None, obj: bpy.types.Object, take: Take) -> bool:
    noted = notes(action)
    is_ours = noted.get("take") == take.uid and noted.get("owner") == obj.name
    return bool(action and is_ours and not action.library and noted.get("digest") == digest(action))


def digest(action: bpy.types.Action) -> str:
    """Changes with anything that a user can edit in an action."""
    markers = [(marker.name, marker.frame) for marker in action.pose_markers]
    summary = hashlib.sha256(repr((action.name, markers, action.use_frame_range)).encode())
    for curve in sorted(compat.all_fcurves(action), key=lambda c: (c.data_path, c.array_index)):
        traits = curve.data_path, curve.array_index, curve.mute, curve.lock, curve.extrapolation
        summary.update(repr((traits, len(curve.modifiers))).encode())
        points = curve.keyframe_points
        for name in (*_POINTS, "interpolation", "handle_left_type", "handle_right_type", "type"):
            values = np.empty(
                (1 + (name in _POINTS)) * len(points), "f4" if name in _POINTS else "i4"
            )
            points.foreach_get(name, values)
            summary.update(values.tobytes())
    return summary.hexdigest()
