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
    smooth = np.isclose(slopes[:, 0], slopes[:, 1], 1e-9, 1e-12).tolist()
    # One by one, since older Blenders silently ignore a `foreach_set` of these two properties.
    for point, is_smooth in zip(points, smooth, strict=True):
        point.handle_left_type = point.handle_right_type = "ALIGNED" if is_smooth else "FREE"
    for side, reach, slope in zip(("left", "right"), reaches, slopes.T, strict=True):
        handles = np.column_stack([keys.frames + reach, keys.values + reach * slope])
        points.foreach_set(f"handle_{side}", handles.astype("f4").ravel())


def bakes_in_use(obj: bpy.types.Object) -> list[bpy.types.Action]:
    """Our actions that move an object now, the uppermost first."""
    heard = [
        strip.action for track, strip in strips.strips_of(obj) if not (track.mute or strip.mute)
    ]
    return [action for action in (action_of(obj), *reversed(heard)) if action and notes(action)]


def bake_in_use(obj: bpy.types.Object, take: str) -> bpy.types.Action | None:
    return next((action for action in bakes_in_use(obj) if notes(action).get("take") == take), None)


def keep(action: bpy.types.Action | None) -> None:
    """Make sure that an action is saved, even if nothing uses it any more."""
    if action and not (action.library or action.use_fake_user):
        action.use_fake_user = True
        if notes(action):
            action[NOTES]["shelved"] = True


def install(
    obj: bpy.types.Object, action: bpy.types.Action, take: Take, as_strip: bool, **more: Any
) -> None:
    """Make a finished bake the object's action, or an NLA strip over what it did before.

    It replaces an earlier bake of the same take that is still as we left it. Any other action that
    it displaces is kept: under the strip, or by a fake user.
    """
    slot = compat.slot_of(obj)
    remove_untouched(obj, take.uid)
    if (earlier := action_of(obj)) and as_strip:
        strips.push_down(obj, earlier, slot)
    else:
        keep(earlier)
    compat.assign_action(obj, None if as_strip else action, slot)
    animation: Any = obj.animation_data
    animation.action_blend_type, animation.action_influence = "REPLACE", 1.0
    action.name, action.use_fake_user = f"{obj.name} {take.name}", False
    noted = {"owner": obj.name, "take": take.uid, "revision": str(take.revision)}
    action[NOTES] = noted | more
    if as_strip:
        strips.add_in_order(obj, action)
    action[NOTES]["digest"] = digest(action)


def remove_untouched(obj: bpy.types.Object, take: str | None) -> None:
    """Delete an object's bakes of a take, or of any, unless the user edited or reused them."""
    for action in list(bpy.data.actions):
        noted = notes(action)
        is_ours = noted.get("owner") == obj.name and take in (None, noted.get("take"))
        if not (is_ours and "revision" in noted) or action.library or is_edited(action):
            continue
        for track, strip in strips.strips_of(obj):
            if strip.action == action and strips.is_untouched(track, strip):
                strips.remove(obj, track, strip)
        # A fake user that we did not give, or a real user elsewhere, means that it is wanted.
        if action.users == (action_of(obj) == action) + (
            action.use_fake_user and bool(noted.get("shelved"))
        ):
            bpy.data.actions.remove(action)


def is_edited(action: bpy.types.Action) -> bool:
    """Whether it is one of ours, and has been changed since we made it."""
    noted = notes(action)
    return bool(noted) and noted.get("digest") != digest(action)


def digest(action: bpy.types.Action) -> str:
    """Changes with anything that a user can edit in an action."""
    markers = [(marker.name, marker.frame) for marker in action.pose_markers]
    theirs = sorted(key for key in custom(action).keys() if key not in (NOTES, strips.TRAITS))  # noqa: SIM118
    summary = hashlib.sha256(repr((action.name, markers, action.use_frame_range, theirs)).encode())
    for curve in sorted(compat.all_fcurves(action), key=lambda c: (c.data_path, c.array_index)):
        traits = curve.data_path, curve.array_index, curve.mute, curve.lock, curve.extrapolation
        summary.update(repr((traits, len(curve.modifiers))).encode())
        points = curve.keyframe_points
        for name in (*_POINTS, "interpolation", "handle_left_type", "handle_right_type", "type"):
            values = np.zeros(
                (1 + (name in _POINTS)) * len(points), "f4" if name in _POINTS else "i4"
            )
            points.foreach_get(name, values)
            summary.update(values.tobytes())
    return summary.hexdigest()
