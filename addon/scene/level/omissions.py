"""What a level should have and does not, because a file is missing or Python does not run."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy

from ..animated_values import all_blocks, drivers_of
from ..bounds import GEOMETRY
from ..dependencies import Dependencies, is_python
from .selection import Objects, Selection

MOST_LISTED = 3
BLOCKED = "which Blender was not allowed to run: trust the file, or start Blender with -y"


def omissions(scene: bpy.types.Scene, selection: Selection | None = None) -> list[str]:
    """In words for the user. Call it once the scene has been evaluated."""
    selected = functools.cache(lambda: selection or Selection(scene))
    lost, failed = dict(_lost_blocks()), dict(_failed_drivers(lambda: selected().hidden))
    found = set(_blocked_scripts())
    if lost or failed:
        selection = selected()
        # What is missing stands in as an empty, whatever it was. One with data is a picture.
        objects = selection.shown | selection.hidden
        objects = {o for o in objects if o.type in GEOMETRY or (o.type == "EMPTY" and not o.data)}
        level = Dependencies().upstream(objects)
        found |= {failed[block] for block in level.difference(selection.scenes) if block in failed}
        level |= {*selection.scenes, *selection.collections}
        found |= {lost[block] for block in level if block in lost}
    listed = sorted(found)[:MOST_LISTED]
    return listed + [f"and {len(found) - len(listed)} more"] * (len(found) > len(listed))


def _failed_drivers(hidden: Callable[[], Objects]) -> Iterator[tuple[Any, str]]:
    for block in all_blocks():
        for curve in filter(is_python, drivers_of(block)):
            # One on a hidden proxy fails only on the copy that stands in for it.
            if not curve.driver.is_valid or (bpy.app.autoexec_fail and block in hidden()):
                why = f"is Python, {BLOCKED}" if bpy.app.autoexec_fail else "fails with an error"
                yield block, f'the driver on {curve.data_path} of "{block.name}" {why}'


def _blocked_scripts() -> Iterator[str]:
    """A rig's script for its panel is of no account. One that acts on each frame is."""
    for text in bpy.data.texts if bpy.app.autoexec_fail else ():
        if text.use_module and "frame_change_" in text.as_string():
            yield f'"{text.name}" is a script that acts on each frame, {BLOCKED}'


def _lost_blocks() -> Iterator[tuple[Any, str]]:
    for block in all_blocks() if bpy.data.libraries else ():
        if block.is_missing and (library := block.library):
            if _exists(library):
                yield block, f'"{block.name}" is no longer in the library {library.filepath}'
            else:
                yield block, f"the library {library.filepath} is missing"
    on_disk: list[Any] = [i for i in bpy.data.images if i.source == "FILE" and not i.packed_file]
    caches = [cache for cache in bpy.data.cache_files if not cache.is_sequence]
    for block in (*on_disk, *caches):
        if not _exists(block):
            yield block, f"the file {block.filepath} is missing"


def _exists(block: Any) -> bool:
    return Path(bpy.path.abspath(block.filepath, library=block.library)).exists()
