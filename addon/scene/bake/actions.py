"""Write keys into actions, and never at the cost of the user's own."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import bpy
import numpy as np

from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...curves.keys import Keys
from .. import compat, digests
from ..context import custom
from ..fcurves import drivers_of
from ..takes.store import Take
from . import strips
from .strips import NOTES

_POINTS = ("co", "handle_left", "handle_right")
_NOT_SETTINGS = ("id_root", "color", "frame_range", *_POINTS, NOTES, strips.TRAITS)
"""Blender fills in the first three by itself, and `digest` has the keys' positions."""
_BONE = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')
Curves = Mapping[tuple[str, int], Keys]


def action_of(obj: bpy.types.Object) -> bpy.types.Action | None:
    return obj.animation_data.action if obj.animation_data else None


def named(name_full: str) -> bpy.types.Action:
    """A linked action may have the same plain name as a local one."""
    return next(action for action in bpy.data.actions if action.name_full == name_full)


def notes(action: bpy.types.Action | None) -> Mapping[str, Any]:
    found: Any = custom(action).get(NOTES) if action else None
    return found if hasattr(found, "keys") else {}


def check_assignable(obj: bpy.types.Object) -> None:
    if obj.animation_data and obj.animation_data.use_tweak_mode:
        raise TraverseError(f'"{obj.name}" is in NLA tweak mode; leave it (Tab in the NLA editor)')


def check_playable(obj: bpy.types.Object, curves: Curves) -> None:
    """Refuse a bake that would not be seen."""
    check_assignable(obj)
    strips.check_has_room(obj)
    tracks = obj.animation_data.nla_tracks if obj.animation_data else ()
    if starred := next((track for track in tracks if track.is_solo), None):
        raise TraverseError(
            f'only the starred NLA track "{starred.name}" of "{obj.name}" plays; take its star off'
        )
    if getattr(obj.data, "pose_position", "") == "REST":
        raise TraverseError(f'"{obj.name}" is held in its Rest Position; choose Pose Position')
    for driver in drivers_of(obj):
        if (driver.data_path, driver.array_index) in curves and driver.data_path[0] != "[":
            raise TraverseError(
                f'a driver on {driver.data_path} of "{obj.name}" would override the bake; '
                "mute or delete it"
            )


def write_curves(
    action: bpy.types.Action, curves: Curves, slot: str = "", kind: str = "OBJECT"
) -> None:
    fcurves = compat.fcurves_of(action, slot, kind)
    for (path, index), keys in curves.items():
        if old := fcurves.find(path, index=index):
            fcurves.remove(old)
        curve = compat.new_fcurve(fcurves, path, index, _group_of(path))
        points = curve.keyframe_points
        points.add(len(keys.frames))
        points.foreach_set("co", np.column_stack([keys.frames, keys.values]).astype("f4").ravel())
        points.foreach_set("interpolation", keys.interpolation.astype("i4"))
        for part in ("control_point", "left_handle", "right_handle"):
            points.foreach_set(f"select_{part}", np.zeros(len(points), bool))
        if keys.slopes is not None:
            _write_handles(points, keys, keys.slopes)
        curve.update()


def _group_of(path: str) -> str:
    """A bone's curves are listed under its name, as they are when Blender keys it."""
    if bone := _BONE.match(path):
        return str(bpy.utils.unescape_identifier(bone[1]))
    return "Traverse" if path.startswith("[") else "Object Transforms"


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
    unmuted = [
        strip.action for track, strip in strips.strips_of(obj) if not (track.mute or strip.mute)
    ]
    return [action for action in (action_of(obj), *reversed(unmuted)) if action and notes(action)]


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
    it displaces is kept: under the strip, or by a fake user. The user's layers stay over it.
    """
    slot, is_strip = compat.slot_of(obj), as_strip or strips.has_layers(obj)
    action[NOTES] = {"owner": obj.name, "take": take.uid} | more
    with strips.place_for_a_bake(obj) if is_strip else nullcontext() as marker:
        remove_untouched(obj, take.uid)
        after = make_way(obj, marker, as_strip)
        action.name, action.use_fake_user = f"{obj.name} {take.name}", False
        if is_strip:
            strips.add_in_order(obj, after, action, covers_all=not as_strip)
        else:
            compat.assign_action(obj, action, slot)
            animation: Any = obj.animation_data
            animation.action_blend_type, animation.action_influence = "REPLACE", 1.0
    action[NOTES]["revision"] = str(take.revision)
    seal(action)


def make_way(obj: bpy.types.Object, after: Any, plays_on: bool) -> Any:
    """Take off an active action that would override a bake, and give the track to go after."""
    if (earlier := action_of(obj)) and not strips.is_action_a_layer(obj.animation_data):
        if plays_on:
            after = strips.push_down(obj, after)
        else:
            keep(earlier)
        compat.assign_action(obj, None)
    return after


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


def seal(action: bpy.types.Action) -> None:
    """Note what a finished bake holds, so that an edit of it can be told."""
    action[NOTES]["digest"] = digest(action)
    action[NOTES]["settings"] = digests.of_settings([action], _NOT_SETTINGS)


def is_edited(action: bpy.types.Action) -> bool:
    """Whether it is one of ours, and has been changed since we made it."""
    noted = notes(action)
    if not noted:
        return False
    if action.asset_data or noted.get("digest") != digest(action):
        return True
    settings = noted.get("settings")  # Bakes by release 0.1.0 have only the first digest.
    return settings is not None and not digests.has_settings(action, settings, _NOT_SETTINGS)


def digest(action: bpy.types.Action) -> str:
    """Of its name, markers and keys."""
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
