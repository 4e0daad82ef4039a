"""A body's bakes on its rig's NLA tracks: telling them from clips, and taking them away.

Releases 0.1.0 and 0.2.0 laid a bake out on several tracks, and noted those on the character. Such a
layout is still recognised, so that it can be replaced.
"""

import hashlib
import json
from collections.abc import Collection
from typing import Any

import bpy
import numpy as np

from .. import compat
from ..bake import actions, sections, strips
from ..fcurves import players_of
from ..frames.poses import CHANNELS
from ..properties import character_data
from .bone_keys import Channels


def object_pins(armature: Any, count: int) -> Channels:
    """Clips from FBX key the armature object too, and one on a track would move it from under."""
    keyed = {
        (curve.data_path, curve.array_index)
        for player in players_of(armature)
        if _is_a_clip(player)
        for curve in compat.played_fcurves(player)
        if curve.data_path in CHANNELS
    }
    return {(path, i): np.full(count, getattr(armature, path)[i]) for path, i in sorted(keyed)}


def _is_a_clip(player: Any) -> bool:
    """Whether a strip or the active action is the user's, and replaces the pose of some bones."""
    blend = getattr(player, "blend_type", None) or player.action_blend_type
    if blend != "REPLACE" or actions.notes(player.action):
        return False
    return any(curve.data_path.startswith("pose.") for curve in compat.played_fcurves(player))


def is_baked(armature: Any, take: str) -> bool:
    is_laid_out = any(not track.mute for track in layout_tracks(armature, [take]))
    return is_laid_out or bool(sections.find(armature, take))


def remove_bakes(armature: Any) -> None:
    """Take away all our output. What the user has edited is muted and kept."""
    remove_layouts(armature, laid_out_takes(armature))
    actions.remove_untouched(armature, None)
    for track, strip in strips.strips_of(armature):
        if actions.notes(strip.action) and not track.mute:
            strips.shelve(track)


def laid_out_takes(armature: Any) -> list[str]:
    return [record["take"] for record in _noted(armature)]


def _noted(armature: Any) -> list[dict[str, Any]]:
    return list(json.loads(character_data(armature.parent).rig.tracks or "[]"))


def _note(armature: Any, records: list[dict[str, Any]]) -> None:
    # On the root, since a rig that is a library override would forget a new custom property.
    character_data(armature.parent).rig.tracks = json.dumps(records) if records else ""


def layout_tracks(armature: Any, takes: Collection[str]) -> list[Any]:
    names = {name for each in _noted(armature) if each["take"] in takes for name in each["tracks"]}
    tracks = armature.animation_data.nla_tracks if armature.animation_data else ()
    return [track for track in tracks if track.name in names]


def _is_untouched(tracks: list[Any], record: dict[str, Any]) -> bool:
    # Once for each action: a long take has hundreds of strips of the same long one.
    used = {strip.action for track in tracks for strip in track.strips}
    edited, settings = set(filter(actions.is_edited, used)), record.get("settings")
    return all(
        _digest(track, edited) == record["tracks"][track.name]
        and (settings is None or strips.has_settings(track, settings[track.name]))
        for track in tracks
    )


def _digest(track: Any, edited: set[bpy.types.Action]) -> str:
    summary = hashlib.sha256()
    for strip in track.strips:
        times = [point.co[:] for curve in strip.fcurves for point in curve.keyframe_points]
        action = strip.action and strip.action.name
        facts = strips.traits(track, strip), action, strip.action in edited, times
        summary.update(repr(facts).encode())
    return summary.hexdigest()


def remove_layouts(armature: Any, takes: Collection[str]) -> None:
    animation, kept = armature.animation_data, []
    for record in _noted(armature):
        if record["take"] not in takes:
            kept.append(record)
            continue
        tracks = layout_tracks(armature, [record["take"]])
        is_untouched = _is_untouched(tracks, record)
        ours = {
            strip.action
            for track in tracks
            for strip in track.strips
            if actions.notes(strip.action)
        }
        for track in tracks:
            if is_untouched:
                animation.nla_tracks.remove(track)
            else:
                track.mute, track.name = True, f"Edited: {track.name}"
        bpy.data.batch_remove([action for action in ours if not action.users])
    _note(armature, kept)
