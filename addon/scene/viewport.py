"""Turn the viewport that an operator was called in, if there is one, to what it is about."""

import bpy
from mathutils import Euler, Vector

from ..camera.views import Mode, View
from ..core.vectors import Vec3
from . import units
from .character.characters import placement_of
from .context import Context

VIEW_DISTANCE = 8
"""In metres."""


def look_at_point(context: Context, point: Vec3) -> None:
    if context.area and context.area.type == "VIEW_3D":
        region, scale = context.space_data.region_3d, units.metres_per_unit(context.scene)
        region.view_location, region.view_distance = Vector(point) / scale, VIEW_DISTANCE / scale


def look_at_character(context: Context, root: bpy.types.Object) -> None:
    """To see a character and what lies ahead of it."""
    if not (context.area and context.area.type == "VIEW_3D"):
        return
    scene, space = context.scene, context.space_data
    position, heading, *_ = placement_of(scene, root)
    view = View(Mode.FOLLOW, heading + 30, -22.0, 16.0)
    scale = units.metres_per_unit(scene)
    region = space.region_3d
    ahead = View(Mode.FOLLOW, heading, 10.0, -7.0).eye(position)
    region.view_perspective, region.view_rotation = "PERSP", Euler(view.euler).to_quaternion()
    region.view_location, region.view_distance = Vector(ahead) / scale, view.distance / scale
