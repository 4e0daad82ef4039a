"""Data that comes from other files."""

import bpy


def is_local(data: bpy.types.ID) -> bool:
    return data.library is None and data.override_library is None


def is_linked(data: bpy.types.ID) -> bool:
    """So that a change to it would not be saved."""
    override = data.override_library
    return bool(data.library or (override and override.is_system_override))
