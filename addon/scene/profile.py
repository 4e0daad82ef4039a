"""The extension's place in the user's Blender profile."""

from pathlib import Path

import bpy

PACKAGE = (__package__ or "").removesuffix(".addon.scene")


def user_folder(name: str, create: bool = False) -> Path:
    return Path(bpy.utils.extension_path_user(PACKAGE, path=name, create=create))
