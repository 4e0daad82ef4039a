"""The present value of every animated property in the file.

A change of frame overwrites any that the user has changed and not yet keyed.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ..collision.results import Floats
from . import compat

_CUSTOM = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]')
_GONE = (AttributeError, LookupError, TypeError, ValueError)
"""What a path raises that leads nowhere, or to a value that cannot be set."""


class AnimatedValues:
    def __init__(self) -> None:
        # By number, since an undo from another window frees every block.
        self._saved: dict[tuple[int, bool], dict[str, Any]] = {}
        for key, block in _animated_blocks():
            values = self._saved[key] = {}
            for path in {curve.data_path for curve in curves_of(block)}:
                with suppress(*_GONE):
                    values[path] = _read(block, path)

    def restore(self) -> None:
        for key, block in _animated_blocks():
            for path, value in self._saved.get(key, {}).items():
                with suppress(*_GONE):
                    if _read(block, path) != value:
                        _write(block, path, value)


def keyed_curves_of(block: Any) -> list[Any]:
    """Of its action, and of the strips that play."""
    animation = getattr(block, "animation_data", None)
    if animation is None:
        return []
    tracks = [track for track in animation.nla_tracks if track.is_solo or not track.mute]
    players = [animation, *(strip for track in tracks for strip in track.strips)]
    for player in players:
        players += getattr(player, "strips", ())  # Those inside a meta strip.
    once = {(each.action, getattr(each, "action_slot_handle", 0)): each for each in players}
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


def all_blocks() -> Iterator[Any]:
    for declared in bpy.data.bl_rna.properties:
        if declared.type == "COLLECTION" and declared.identifier != "all_ids":
            yield from getattr(bpy.data, declared.identifier)


def _animated_blocks() -> Iterator[tuple[tuple[int, bool], Any]]:
    for block in all_blocks():
        if getattr(block, "animation_data", None):
            yield (block.session_uid, False), block
        tree = getattr(block, "node_tree", None)  # Embedded, so in none of the file's lists.
        if tree and tree.animation_data:
            yield (block.session_uid, True), tree


def _read(block: Any, path: str) -> Any:
    value = block.path_resolve(path)
    return value if isinstance(value, int | float | str | set) else np.array(value).tolist()


def _write(block: Any, path: str, value: Any) -> None:
    if custom := _CUSTOM.fullmatch(path):
        owner = block.path_resolve(custom[1]) if custom[1] else block
        name = bpy.utils.unescape_identifier(custom[2])
        if isinstance(value, list):
            owner[name][:] = value
        else:
            owner[name] = value
        block.update_tag()
    else:
        above, _, name = path.rpartition(".")
        setattr(block.path_resolve(above) if above else block, name, value)
