"""Put a bake in the NLA: over whatever the object did before, and under the user's layers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any

import bpy
import numpy as np

from ...core.errors import TraverseError
from ...curves.keys import Interpolation
from .. import compat, digests

TRACK_NAME = "Traverse"
NOTES = "traverse"
"""The custom property that marks an action as a bake: whose it is, and what it held."""
TRAITS = "traverse_strip"
"""The custom property of an action that says how we left its strip."""
_NOT_SETTINGS = ("is_solo", *digests.OF_THE_FRAME)
_OF_A_STRIP = (
    *("name", "action_frame_start", "action_frame_end", "scale", "repeat", "frame_start_ui"),
    *("blend_type", "extrapolation", "blend_in", "blend_out", "use_auto_blend", "use_reverse"),
    *("use_sync_length", "mute", "use_animated_influence", "use_animated_time"),
    *("use_animated_time_cyclic", "influence", "strip_time"),
)
_OF_A_KEY = (
    *("co", "interpolation", "easing", "back", "amplitude", "period", "type"),
    *("handle_left_type", "handle_right_type", "handle_left", "handle_right"),
)


def strips_of(obj: bpy.types.Object) -> list[tuple[Any, Any]]:
    """Each strip with its track, from the bottom up."""
    tracks = obj.animation_data.nla_tracks if obj.animation_data else ()
    return [(track, strip) for track in tracks for strip in track.strips]


def is_action_a_layer(animation: Any) -> bool:
    """Whether the active action adds to what is under it, and does not replace it."""
    is_blended = animation.action_blend_type != "REPLACE" or animation.action_influence < 1
    return bool(animation.action and is_blended and NOTES not in animation.action)


def is_a_layer(track: Any) -> bool:
    return bool(track.strips) and not any(
        strip.blend_type == "REPLACE" or (strip.action and NOTES in strip.action)
        for strip in track.strips
        if strip.type != "TRANSITION"
    )


def has_layers(obj: bpy.types.Object) -> bool:
    """Whether the uppermost thing that plays is a layer of the user's."""
    animation: Any = obj.animation_data
    if animation is None or animation.action:
        return animation is not None and is_action_a_layer(animation)
    playing = [track for track in animation.nla_tracks if track.strips and not track.mute]
    return bool(animation.use_nla and playing and is_a_layer(playing[-1]))


def _place_for_a_bake(stack: list[Any]) -> int:
    solid = [n for n, track in enumerate(stack) if not (track.mute or is_a_layer(track))]
    above = range(max(solid, default=-1) + 1, len(stack))
    return next((number for number in above if is_a_layer(stack[number])), len(stack))


def check_has_room(obj: bpy.types.Object) -> None:
    """Blender adds no track under the lowest, and only plain strips can be moved up."""
    stack = list(obj.animation_data.nla_tracks) if obj.animation_data else []
    if stack and not (_place_for_a_bake(stack) or obj.override_library):
        for strip in stack[0].strips:
            if strip.type != "CLIP" or any(each.modifiers for each in (strip, *strip.fcurves)):
                raise TraverseError(
                    f'the bake must go under the layer "{stack[0].name}" of "{obj.name}"; '
                    "add an empty NLA track, and move it to the bottom"
                )


@contextmanager
def place_for_a_bake(obj: bpy.types.Object, replaced: Sequence[Any] = ()) -> Iterator[Any]:
    """An empty track for new ones to go after: where `replaced` are, or else under the layers."""
    check_has_room(obj)
    tracks: Any = obj.animation_data_create().nla_tracks
    stack = list(tracks)
    place = max(map(stack.index, replaced)) + 1 if replaced else _place_for_a_bake(stack)
    marker = (
        _free_the_lowest(obj) if stack and not place else tracks.new(prev=[None, *stack][place])
    )
    try:
        yield marker
    finally:
        tracks.remove(marker)


def _free_the_lowest(obj: bpy.types.Object) -> Any:
    """Move its strips to a new track over it. A library's cannot be moved."""
    animation: Any = obj.animation_data
    lowest = animation.nla_tracks[0]
    new = animation.nla_tracks.new(prev=lowest)
    if obj.override_library:
        return new
    for old in reversed(list(lowest.strips)):
        strip = new.strips.new(old.name, -1_000_000, old.action)
        compat.choose_strip_slot(strip, compat.slot_played_by(old))
        values = {name: getattr(old, name) for name in _OF_A_STRIP}
        keys = {
            curve.data_path: [
                [copy(getattr(key, n)) for n in _OF_A_KEY] for key in curve.keyframe_points
            ]
            for curve in old.fcurves
        }
        lowest.strips.remove(old)
        for name, value in values.items():
            setattr(strip, name, value)
        for curve in strip.fcurves:
            _write_keys(curve, keys.get(curve.data_path, []))
    name, lowest.name = lowest.name, ""
    new.name, new.mute, new.lock = name, lowest.mute, lowest.lock
    return lowest


def _write_keys(curve: Any, keys: list[list[Any]]) -> None:
    curve.keyframe_points.clear()
    curve.keyframe_points.add(len(keys))
    for key, values in zip(curve.keyframe_points, keys, strict=True):
        for name, value in zip(_OF_A_KEY, values, strict=True):
            setattr(key, name, value)
    curve.update()


def _add(
    obj: Any, after: Any, action: bpy.types.Action, name: str, slot: str = ""
) -> tuple[Any, Any]:
    track = obj.animation_data.nla_tracks.new(prev=after)
    track.name = name
    start = action.frame_range[0]
    strip = track.strips.new(action.name, int(start), action)
    compat.choose_strip_slot(strip, slot)
    strip.frame_start_ui = start
    obj.animation_data.use_nla = True
    return track, strip


def add_bake(obj: Any, after: Any, action: bpy.types.Action, slot: str, holds: str) -> Any:
    """On a new track after another, which it gives. `holds` is the strip's extrapolation."""
    track, strip = _add(obj, after, action, TRACK_NAME, slot)
    strip.extrapolation = holds
    action[TRAITS] = traits(track, strip)
    return track


def shelve(track: Any) -> None:
    """For one of ours that the user has edited."""
    if track.name.startswith(TRACK_NAME):
        track.mute, track.name = True, f"Edited: {track.name}"


def track_of(obj: bpy.types.Object, strip: Any) -> Any:
    return next(track for track, each in strips_of(obj) if each == strip)


def plays_as_keyed(strip: Any) -> bool:
    """Whether each frame of its action is that frame of the scene."""
    ends = (strip.frame_start, strip.frame_end), (strip.action_frame_start, strip.action_frame_end)
    is_warped = strip.use_reverse or strip.use_animated_time or strip.scale != 1
    return bool(abs(ends[0][0] - ends[1][0]) < 1e-3 and strip.repeat == 1 and not is_warped)


def is_plain(curve: Any) -> bool:
    """Whether its keys alone say what it does, so that other keys can go between them."""
    kinds = np.zeros(len(curve.keyframe_points), "i4")
    curve.keyframe_points.foreach_get("interpolation", kinds)
    is_eased = (kinds > Interpolation.BEZIER).any()
    return not (_goes_on(curve) or curve.mute or curve.sampled_points or is_eased)


def _goes_on(curve: Any) -> bool:
    return bool(curve.modifiers or curve.extrapolation != "CONSTANT")


def span_of(player: Any) -> tuple[float, float]:
    """The frames of a strip or of the active action. A cycle goes on all through the scene."""
    if hasattr(player, "repeat"):
        return player.frame_start, player.frame_end
    first, last = player.action.frame_range[:]
    if any(map(_goes_on, compat.played_fcurves(player))):
        for scene in player.id_data.users_scene:
            more = scene.frame_end - scene.frame_start  # The shot may yet grow.
            first, last = min(first, scene.frame_start - more), max(last, scene.frame_end + more)
    return first, last


def is_untouched(track: Any, strip: Any) -> bool:
    """Whether a strip is one of ours, and as we left it."""
    return bool(strip.action and strip.action.get(TRAITS) == traits(track, strip))


def set_range(strip: Any, first: float, last: float) -> None:
    """Have it play those frames of its action, on those frames of the scene."""
    # Blender keeps each end on its own side of the other, so the first is set twice.
    strip.action_frame_start = min(first, strip.action_frame_start)
    strip.action_frame_end, strip.action_frame_start = last, first
    strip.frame_start_ui = first


def push_down(obj: bpy.types.Object, after: Any) -> Any:
    """Have a new track, after another, play the active action. Gives that track."""
    animation: Any = obj.animation_data
    track, strip = _add(obj, after, animation.action, animation.action.name, compat.slot_of(obj))
    if (span := span_of(animation)) != animation.action.frame_range[:]:
        strip.use_sync_length = False
        set_range(strip, *span)
    strip.blend_type = animation.action_blend_type
    strip.extrapolation = animation.action_extrapolation
    if animation.action_influence < 1:
        strip.use_animated_influence, strip.influence = True, animation.action_influence
    return track


def traits(track: Any, strip: Any) -> str:
    """Changes when a strip is moved, blended, or given curves or modifiers of its own."""
    names = "frame_start frame_end scale repeat blend_in blend_out blend_type extrapolation mute"
    values = [
        getattr(strip, name) for name in (*names.split(), "use_reverse", "action_frame_start")
    ]
    return repr(
        (values, strip.name, track.mute, track.lock, len(strip.modifiers), len(strip.fcurves))
    )


def has_settings(track: Any, digest: str) -> bool:
    return digests.has_settings(track, digest, _NOT_SETTINGS)


def remove(obj: bpy.types.Object, track: Any, strip: Any) -> None:
    animation: Any = obj.animation_data
    track.strips.remove(strip)
    if not track.strips and track.name.startswith(TRACK_NAME):
        animation.nla_tracks.remove(track)
