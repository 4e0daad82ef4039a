"""Put a bake in the NLA, over whatever the object did before."""

from typing import Any

import bpy

from . import compat

TRACK_NAME = "Traverse"
TRAITS = "traverse_strip"
"""The custom property of an action that says how we left its strip."""


def strips_of(obj: bpy.types.Object) -> list[tuple[Any, Any]]:
    """Each strip with its track, from the bottom up."""
    tracks = obj.animation_data.nla_tracks if obj.animation_data else ()
    return [(track, strip) for track in tracks for strip in track.strips]


def _add(
    obj: bpy.types.Object, action: bpy.types.Action, name: str, slot: str = ""
) -> tuple[Any, Any]:
    animation: Any = obj.animation_data_create()
    track = animation.nla_tracks.new()
    track.name = name
    start = action.frame_range[0]
    strip = track.strips.new(action.name, int(start), action)
    compat.choose_strip_slot(strip, slot)
    strip.frame_start_ui = start
    animation.use_nla = True
    return track, strip


def add_in_order(obj: bpy.types.Object, action: bpy.types.Action) -> None:
    """Over the user's tracks, and among ours in order of time: each holds its last pose."""
    animation: Any = obj.animation_data_create()
    start, lifted = action.frame_range[0], []
    # Tracks cannot be reordered, so ours that come later are taken off and put back on top.
    while tracks := list(animation.nla_tracks):
        top = tracks[-1]
        if (
            len(top.strips) != 1
            or top.strips[0].frame_start <= start
            or not is_untouched(top, top.strips[0])
        ):
            break
        lifted.append(top.strips[0].action)
        animation.nla_tracks.remove(top)
    for each in (action, *reversed(lifted)):
        is_first = not any(not (track.mute or strip.mute) for track, strip in strips_of(obj))
        track, strip = _add(obj, each, TRACK_NAME)
        # A strip that holds backwards would freeze all that comes before it.
        strip.extrapolation = "HOLD" if is_first else "HOLD_FORWARD"
        each[TRAITS] = traits(track, strip)


def is_untouched(track: Any, strip: Any) -> bool:
    """Whether a strip is one of ours, and as we left it."""
    return bool(strip.action and strip.action.get(TRAITS) == traits(track, strip))


def push_down(obj: bpy.types.Object, action: bpy.types.Action, slot: str) -> None:
    """Keep the active action playing, as a strip."""
    animation: Any = obj.animation_data
    _, strip = _add(obj, action, action.name, slot)
    strip.blend_type = animation.action_blend_type
    strip.extrapolation = animation.action_extrapolation
    if animation.action_influence < 1:
        strip.use_animated_influence, strip.influence = True, animation.action_influence


def traits(track: Any, strip: Any) -> str:
    """Changes with anything that a user can edit in a strip."""
    names = "frame_start frame_end scale repeat blend_in blend_out blend_type extrapolation mute"
    values = [
        getattr(strip, name) for name in (*names.split(), "use_reverse", "action_frame_start")
    ]
    return repr(
        (values, strip.name, track.mute, track.lock, len(strip.modifiers), len(strip.fcurves))
    )


def remove(obj: bpy.types.Object, track: Any, strip: Any) -> None:
    animation: Any = obj.animation_data
    track.strips.remove(strip)
    if not track.strips and track.name.startswith(TRACK_NAME):
        animation.nla_tracks.remove(track)
