"""Blender's context, typed as it is when Traverse runs. The stubs make every member optional."""

from typing import Any, Protocol, cast

import bpy


class Context(Protocol):
    scene: bpy.types.Scene
    view_layer: bpy.types.ViewLayer
    collection: bpy.types.Collection
    mode: str
    preferences: bpy.types.Preferences
    window_manager: bpy.types.WindowManager
    # These are None with no window. Code that draws or plays has them all.
    window: bpy.types.Window
    screen: bpy.types.Screen
    area: bpy.types.Area
    region: bpy.types.Region
    region_data: bpy.types.RegionView3D
    space_data: Any


def current() -> Context:
    return cast(Context, bpy.context)


def any_window() -> bpy.types.Window:
    """The context's own. Timers and the command line have none, so there it is the first."""
    return current().window or current().window_manager.windows[0]


def redraw_everywhere() -> None:
    for window in current().window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


def custom(data: bpy.types.bpy_struct) -> Any:
    """A block of data as the dictionary of its custom properties, which the stubs do not know."""
    return data
