"""Write keys into actions, and never at the cost of the user's own."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import bpy
import numpy as np

from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...curves.keys import Interpolation, Keys
from .. import compat, digests
from ..context import custom
from ..fcurves import drivers_of
from . import strips
from .strips import NOTES
from .tables import Channel, Curves

_POINTS = ("co", "handle_left", "handle_right")
_NOT_SETTINGS = ("id_root", "color", "frame_range", *_POINTS, NOTES, strips.TRAITS)
"""Blender fills in the first three by itself, and `digest` has the keys' positions."""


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


def check_playable(obj: bpy.types.Object, channels: Collection[Channel]) -> None:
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
        if (driver.data_path, driver.array_index) in channels and driver.data_path[0] != "[":
            raise TraverseError(
                f'a driver on {driver.data_path} of "{obj.name}" would override the bake; '
                "mute or delete it"
            )


def as_they_are(obj: Any, channels: Iterable[Channel], frames: Floats) -> Curves:
    """Keys on some frames, with the values that the channels have now."""
    kinds, curves = np.full(len(frames), Interpolation.LINEAR), {}
    for path, index in channels:
        if path.endswith("]"):  # Blender would give the name of a custom property's choice.
            owner, _, name = path.removesuffix('"]').rpartition('["')
            value = float((obj.path_resolve(owner) if owner else obj)[name])
        else:
            value = obj.path_resolve(path)[index]
        curves[path, index] = Keys(frames, np.full(len(frames), value), kinds)
    return curves


def bakes_in_use(obj: bpy.types.Object) -> list[bpy.types.Action]:
    """Our actions that move an object now, the uppermost first."""
    unmuted = [
        strip.action for track, strip in strips.strips_of(obj) if not (track.mute or strip.mute)
    ]
    return [action for action in (action_of(obj), *reversed(unmuted)) if action and notes(action)]


def keep(action: bpy.types.Action | None) -> None:
    """Make sure that an action is saved, even if nothing uses it any more."""
    if action and not (action.library or action.use_fake_user):
        action.use_fake_user = True
        if notes(action):
            action[NOTES]["shelved"] = True


def remove_untouched(
    obj: bpy.types.Object, take: str | None, but: Collection[bpy.types.Action] = ()
) -> None:
    """Delete an object's bakes of a take, or of any, unless they hold the user's work."""
    for action in list(bpy.data.actions):
        noted = notes(action)
        is_ours = noted.get("owner") == obj.name and take in (None, noted.get("take"))
        if not is_ours or action in but or action.library or (take and action.users > 1):
            continue
        if (noted.get("has_hand_work") and not take) or is_edited(action):
            continue
        for track, strip in strips.strips_of(obj) if take is None else ():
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
