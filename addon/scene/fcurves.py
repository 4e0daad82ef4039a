"""Find and read the curves that animate a block of data."""

from typing import Any

import numpy as np

from ..core.vectors import Floats
from . import compat


def players_of(block: Any) -> list[Any]:
    """What can play an action on it: its animation data, and the strips that are not muted."""
    animation = getattr(block, "animation_data", None)
    if animation is None:
        return []
    tracks = [track for track in animation.nla_tracks if track.is_solo or not track.mute]
    players = [animation, *(strip for track in tracks for strip in track.strips)]
    for player in players:
        players += getattr(player, "strips", ())  # Those inside a meta strip.
    return players


def keyed_curves_of(block: Any) -> list[Any]:
    once = {(p.action, getattr(p, "action_slot_handle", 0)): p for p in players_of(block)}
    return [curve for player in once.values() for curve in compat.played_fcurves(player)]


def drivers_of(block: Any) -> list[Any]:
    animation = getattr(block, "animation_data", None)
    return [curve for curve in animation.drivers if not curve.mute] if animation else []


def curves_of(block: Any) -> list[Any]:
    return [*keyed_curves_of(block), *drivers_of(block)]


def points_of(curve: Any) -> Floats:
    """An array of part, key, and frame or value. The parts are the key and its two handles."""
    points = curve.keyframe_points
    values = np.empty((3, 2 * len(points)), np.float32)
    for row, name in zip(values, ("co", "handle_left", "handle_right"), strict=True):
        points.foreach_get(name, row)
    return values.reshape(3, -1, 2).astype(float)


def scene_frames(player: Any, frames: Floats) -> Floats:
    """Where some frames of its action are played, once for each repeat of a strip."""
    if not hasattr(player, "repeat"):
        return frames
    length = player.action_frame_end - player.action_frame_start
    along = frames - player.action_frame_start
    along = length - along if player.use_reverse else along
    repeats = length * np.arange(np.ceil(player.repeat))
    return np.ravel(player.frame_start + np.add.outer(repeats, along) * player.scale)
