"""The extension's place in the user's Blender profile."""

from pathlib import Path
from typing import Any

import bpy

from .context import current

PACKAGE = (__package__ or "").removesuffix(".addon.scene")


def user_folder(name: str, create: bool = False) -> Path:
    return Path(bpy.utils.extension_path_user(PACKAGE, path=name, create=create))


def preferences() -> Any:
    return current().preferences.addons[PACKAGE].preferences
