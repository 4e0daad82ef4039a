"""Open a level file in this Blender, and save what is open."""

from pathlib import Path
from typing import Any, cast

import bpy

from ...core import checks, files
from ...core.errors import TraverseError
from ..context import current
from ..quiet import cause_of, silence

IMPORTERS = {
    ".glb": "import_scene.gltf",
    ".gltf": "import_scene.gltf",
    ".obj": "wm.obj_import",
    ".fbx": "import_scene.fbx",
}


def check_level(path: Path) -> None:
    with checks.error_context(str(path)):
        files.check_readable(path)
        if path.suffix.lower() not in (".blend", *IMPORTERS):
            raise TraverseError(f"a level must be a .blend, {', '.join(IMPORTERS)} file")


def open_level(path: Path) -> None:
    """Replace what is open. Its scripts run only if Blender has been told to allow it."""
    check_level(path)
    try:
        with silence():
            if path.suffix.lower() == ".blend":
                # It is the file's window that knows which view layer was shown.
                bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=True)
            else:
                bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
                group, name = IMPORTERS[path.suffix.lower()].split(".")
                with bpy.context.temp_override(window=current().window_manager.windows[0]):
                    getattr(getattr(bpy.ops, group), name)(filepath=str(path.absolute()))
    except RuntimeError as error:
        raise TraverseError(f"{path}: Blender cannot read it: {cause_of(error)}") from None


def libraries() -> list[Path]:
    """The files that the open level links from."""
    return [Path(bpy.path.abspath(library.filepath)) for library in bpy.data.libraries]


def save_copy(path: Path) -> None:
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    except RuntimeError as error:
        raise OSError(cause_of(error)) from None
    # Blender can run out of disk and still report success. A file's index is at its very end.
    try:
        with (
            silence(),
            cast(Any, bpy.data).temp_data() as scratch,
            scratch.libraries.load(str(path)),
        ):
            pass
    except (OSError, RuntimeError):
        raise OSError("Blender wrote only part of it; is the disk full?") from None
