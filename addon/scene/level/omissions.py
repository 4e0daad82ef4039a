"""What a level should have and does not, because a file is missing or a driver may not run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ..animated_values import all_blocks, drivers_of
from ..bounds import GEOMETRY
from ..dependencies import Dependencies, is_python
from .selection import Selection

MOST_LISTED = 3


def omissions(scene: bpy.types.Scene, selection: Selection | None = None) -> list[str]:
    """In words for the user. Call it once the scene has been evaluated."""
    lost = dict(_lost_blocks())
    if not (lost or bpy.app.autoexec_fail):
        return []
    selection = selection or Selection(scene)
    # What is missing stands in as an empty, whatever it was.
    objects = (o for o in selection.shown | selection.hidden if o.type in (*GEOMETRY, "EMPTY"))
    level = Dependencies().upstream(objects) | {*selection.scenes, *selection.collections}
    found = {lost[block] for block in level if block in lost}
    for block in level.difference(selection.scenes) if bpy.app.autoexec_fail else ():
        for curve in filter(is_python, drivers_of(block)):
            if not curve.driver.is_valid or block in selection.hidden:
                found.add(
                    f'the driver on {curve.data_path} of "{block.name}" is Python, which Blender '
                    "was not allowed to run: trust the file, or start Blender with -y"
                )
    listed = sorted(found)[:MOST_LISTED]
    return listed + [f"and {len(found) - len(listed)} more"] * (len(found) > len(listed))


def _lost_blocks() -> Iterator[tuple[Any, str]]:
    for block in all_blocks() if bpy.data.libraries else ():
        if block.is_missing and (library := block.library):
            if _exists(library):
                yield block, f'"{block.name}" is no longer in the library {library.filepath}'
            else:
                yield block, f"the library {library.filepath} is missing"
    textures: Any = bpy.data.textures
    images = (getattr(texture, "image", None) for texture in textures)
    on_disk = [i for i in images if i and i.source == "FILE" and not i.packed_file]
    caches = [cache for cache in bpy.data.cache_files if not cache.is_sequence]
    for block in (*on_disk, *caches):
        if not _exists(block):
            yield block, f"the file {block.filepath} is missing"


def _exists(block: Any) -> bool:
    return Path(bpy.path.abspath(block.filepath, library=block.library)).exists()
