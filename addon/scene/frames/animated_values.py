"""The present value of every animated property in the file.

A change of frame overwrites any that the user has changed and not yet keyed.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ..fcurves import curves_of, players_of

_CUSTOM = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]')
_GONE = (AttributeError, LookupError, TypeError, ValueError)
"""What a path raises that leads nowhere, or to a value that cannot be set."""


class AnimatedValues:
    def __init__(self) -> None:
        # By number, since an undo from another window frees every block.
        self._saved: dict[tuple[int, bool], dict[str, Any]] = {}
        for key, block in _animated_blocks():
            values = self._saved[key] = {}
            for path in _animated_paths(block):
                with suppress(*_GONE):
                    values[path] = _read(block, path)

    def restore(self) -> None:
        for key, block in _animated_blocks():
            for path, value in self._saved.get(key, {}).items():
                with suppress(*_GONE):
                    if _read(block, path) != value:
                        _write(block, path, value)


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


def _animated_paths(block: Any) -> set[str]:
    paths = {curve.data_path for curve in curves_of(block)}
    for player in players_of(block):
        paths.update(
            f"{player.path_from_id()}.{c.data_path}" for c in getattr(player, "fcurves", ())
        )
    return paths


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
