"""Put a body's bake on its rig as one action, and take it away again.

The action plays from one NLA strip, over the user's own tracks and under their layers. That leaves
the rig's active action free, and set to Combine, for keys that add to the motion.

Releases 0.1.0 and 0.2.0 laid a bake out on several tracks, and noted those on the character. Such a
layout is still recognised, so that it can be replaced.
"""

import hashlib
import itertools
import json
from typing import Any

import bpy
import numpy as np

from .. import compat
from ..bake import actions, strips
from ..fcurves import players_of
from ..frames.poses import CHANNELS
from ..properties import character_data
from ..takes.store import Take
from .bone_keys import Channels, Tolerance, channels_of, curves_of
from .posing import Performance


def write(
    armature: Any, performance: Performance, take: Take, keeps_others: bool, tolerance: Tolerance
) -> None:
    """With `keeps_others`, the bakes of other takes stay, to play before and after this one."""
    channels = channels_of(armature, performance.performer, performance.poses)
    channels |= _object_pins(armature, len(performance.frames))
    curves = curves_of(armature, channels, performance, tolerance)
    replaced = take.uid if keeps_others else None
    with strips.place_for_a_bake(armature, _place_of(armature, replaced)) as marker:
        remove_bakes(armature, replaced)
        after = actions.make_way(armature, marker, keeps_others)
        action = bpy.data.actions.new(f"{armature.name} {take.name}")
        actions.write_curves(action, curves)
        noted = {"owner": armature.name, "take": take.uid, "revision": str(take.revision)}
        action[strips.NOTES] = noted
        ours = [*_layout_tracks(armature, None), *_bake_tracks(armature, None)]
        theirs = [track for track in armature.animation_data.nla_tracks if track not in ours]
        strips.add_in_order(armature, after, action, not keeps_others, theirs)
    actions.seal(action)
    if not actions.action_of(armature):
        # Or the first key that the user sets would freeze its bone for the whole shot.
        armature.animation_data.action_blend_type = "COMBINE"


def _object_pins(armature: Any, count: int) -> Channels:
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


def _bake_tracks(armature: Any, take: str | None) -> list[Any]:
    """Those that play the action of one take, or of any."""

    def is_wanted(noted: Any) -> bool:
        return "revision" in noted and take in (None, noted["take"])

    return [
        track
        for track, strip in strips.strips_of(armature)
        if not track.mute and is_wanted(actions.notes(strip.action))
    ]


def _place_of(armature: Any, take: str | None) -> list[Any]:
    """The tracks that a new bake goes straight over: those that it replaces, and bakes on them."""
    replaced = [*_layout_tracks(armature, take), *_bake_tracks(armature, take)]
    ours, stack = _bake_tracks(armature, None), list(armature.animation_data_create().nla_tracks)
    for under, track in itertools.pairwise(stack):
        if under in replaced and track in ours:
            replaced.append(track)
    return replaced


def is_baked(armature: Any, take: str) -> bool:
    is_laid_out = any(not track.mute for track in _layout_tracks(armature, take))
    return is_laid_out or bool(actions.bake_in_use(armature, take))


def remove_bakes(armature: Any, take: str | None = None) -> None:
    """Take away our output for one take, or for all. What the user has edited is muted and kept."""
    _remove_layouts(armature, take)
    actions.remove_untouched(armature, take)
    for track in _bake_tracks(armature, take):
        if track.name.startswith(strips.TRACK_NAME):
            _shelve(track)


def _shelve(track: Any) -> None:
    track.mute, track.name = True, f"Edited: {track.name}"


def _noted(armature: Any) -> list[dict[str, Any]]:
    return list(json.loads(character_data(armature.parent).rig.tracks or "[]"))


def _note(armature: Any, records: list[dict[str, Any]]) -> None:
    # On the root, since a rig that is a library override would forget a new custom property.
    character_data(armature.parent).rig.tracks = json.dumps(records) if records else ""


def _layout_tracks(armature: Any, take: str | None) -> list[Any]:
    """Those that the layouts of one take, or of all, are on."""
    names = {
        name for each in _noted(armature) if take in (None, each["take"]) for name in each["tracks"]
    }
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


def _remove_layouts(armature: Any, take: str | None) -> None:
    animation, kept = armature.animation_data, []
    for record in _noted(armature):
        if take not in (None, record["take"]):
            kept.append(record)
            continue
        tracks = [each for each in _layout_tracks(armature, take) if each.name in record["tracks"]]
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
                _shelve(track)
        bpy.data.batch_remove([action for action in ours if not action.users])
    _note(armature, kept)
