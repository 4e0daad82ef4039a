"""Open a level file in this Blender, and save what is open."""

from pathlib import Path

import bpy

from ..errors import TraverseError
from ..movement import checks
from ..routes import files
from .context import current

IMPORTERS = {
    ".glb": "import_scene.gltf",
    ".gltf": "import_scene.gltf",
    ".obj": "wm.obj_import",
    ".fbx": "import_scene.fbx",
}


def open_level(path: Path) -> None:
    """Replace what is open. Its scripts run only if Blender has been told to allow it."""
    suffix = path.suffix.lower()
    with checks.place(str(path)):
        files.check_readable(path)
        if suffix != ".blend" and suffix not in IMPORTERS:
            raise TraverseError(f"a level must be a .blend, {', '.join(IMPORTERS)} file")
        try:
            if suffix == ".blend":
                bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False)
            else:
                bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
                group, name = IMPORTERS[suffix].split(".")
                with bpy.context.temp_override(window=current().window_manager.windows[0]):
                    getattr(getattr(bpy.ops, group), name)(filepath=str(path.absolute()))
        except RuntimeError as error:
            raise TraverseError(f"Blender cannot read it: {cause_of(error)}") from None


def save_copy(path: Path) -> None:
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    except RuntimeError as error:
        raise OSError(cause_of(error)) from None


def cause_of(error: RuntimeError) -> str:
    """The telling line of an operator's failure, which may hold a whole traceback."""
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ") if lines else "no reason given"
