"""What a level should have and does not, because a file is missing or Python does not run."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy

from .. import compat
from ..bounds import GEOMETRY
from ..fcurves import drivers_of
from ..frames.animated_values import all_blocks
from ..frames.dependencies import Dependencies, is_python
from .roles import Roles
from .selection import Objects, Selection

MOST_LISTED = 3
BLOCKED = "which Blender was not allowed to run: trust the file, or start Blender with -y"


def omissions(scene: bpy.types.Scene, selection: Selection | None = None) -> list[str]:
    """In words for the user. Call it once the scene has been evaluated."""
    selected = functools.cache(lambda: selection or Selection(scene))
    lost, failed = dict(_lost_blocks()), dict(_failed_drivers(lambda: selected().hidden))
    found = set(_blocked_scripts())
    unaimed = selection.roles.unaimed if selection else Roles([scene]).unaimed_here()
    found |= {f'the launch pad "{name}" has no target in the scene' for name in unaimed}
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
            if _exists(library.filepath, library):
                yield block, f'"{block.name}" is no longer in the library {library.filepath}'
            else:
                yield block, f"the library {library.filepath} is missing"
    for block, path in _files_read():
        if path and not _exists(path, block):
            yield block, f"the file {path} is missing"


def _files_read() -> Iterator[tuple[Any, str]]:
    """Those that can give a shape. The path of a sequence is of no one file."""
    data: Any = bpy.data
    images = [image for image in data.images if image.source == "FILE"]
    fonts = [font for font in data.fonts if font.filepath != "<builtin>"]
    for block in (*images, *fonts, *data.cache_files, *data.volumes):
        if not (getattr(block, "packed_file", None) or getattr(block, "is_sequence", False)):
            yield block, block.filepath
    for obj in data.objects:
        for modifier in (each for each in obj.modifiers if each.show_viewport):
            if modifier.type == "MESH_CACHE":
                yield obj, modifier.filepath
            elif modifier.type == "NODES" and modifier.node_group:
                for item in modifier.node_group.interface.items_tree:
                    if getattr(item, "subtype", "") == "FILE_PATH" and item.in_out == "INPUT":
                        yield obj, compat.modifier_input(modifier, item.identifier)
    for tree in data.node_groups:
        for node in (each for each in tree.nodes if not each.mute):
            for socket in node.inputs if any(each.is_linked for each in node.outputs) else ():
                if socket.bl_idname == "NodeSocketStringFilePath" and not socket.is_linked:
                    yield tree, socket.default_value


def _exists(path: str, block: Any) -> bool:
    return Path(bpy.path.abspath(path, library=block.library)).exists()
