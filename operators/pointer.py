"""What modal operators need of the mouse and the keys."""

from typing import Any

import bpy
import numpy as np
from bpy_extras import view3d_utils

from ..addon.directing.handles import FARTHEST, Ray
from ..addon.scene import units


def ray_through(scene: bpy.types.Scene, region: Any, pixel: Any) -> Ray:
    """In metres."""
    scale = units.metres_per_unit(scene)
    origin = view3d_utils.region_2d_to_origin_3d(
        region, region.data, pixel, clamp=FARTHEST / 2 / scale
    )
    way = view3d_utils.region_2d_to_vector_3d(region, region.data, pixel)
    return Ray(np.array(origin) * scale, np.array(way))


def ray_under(context: Any, event: bpy.types.Event) -> Ray | None:
    """In whichever viewport the pointer is over. Over a sidebar or a header there is none."""
    for area in context.screen.areas:
        for region in area.regions if area.type == "VIEW_3D" else ():
            x, y = event.mouse_x - region.x, event.mouse_y - region.y
            if 0 <= x < region.width and 0 <= y < region.height:
                return (
                    ray_through(context.scene, region, (x, y)) if region.type == "WINDOW" else None
                )
    return None


def typed(text: str, event: bpy.types.Event) -> str:
    """A whole number as it is being typed, after one more event."""
    if event.value == "PRESS" and event.type == "BACK_SPACE":
        return text[:-1]
    is_digit = event.value == "PRESS" and event.ascii.isdigit()
    return (text + event.ascii)[:6] if is_digit else text


def is_confirm(event: bpy.types.Event) -> bool:
    return event.type in ("RET", "NUMPAD_ENTER") and event.value == "PRESS"
