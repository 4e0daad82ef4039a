"""Where a new character goes: at the 3D cursor, unless nobody has put that anywhere useful."""

from typing import Any, NamedTuple

from mathutils import Vector

from . import timeline, units
from .colliders import Selection
from .context import Context

UP = Vector((0, 0, 1)).freeze()
SIDES = [Vector(side) for side in ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0))]
SKIN = 0.01
"""In metres: how far off a face a ray starts."""
ROOMY = 2.0
"""In metres, to a wall."""
MOST_FACES = 32


class _Face(NamedTuple):
    point: Vector
    is_back: bool


def new_place(context: Context) -> tuple[Vector, str]:
    """In scene units, with the reason if it is not the cursor's place."""
    cursor = context.scene.cursor.location.copy()
    if cursor.length:
        return cursor, ""
    rays, place = _Rays(context), cursor
    for _ in range(MOST_FACES):
        top = rays.top_if_buried(place)
        if top is None:
            break
        place = top
    if place != cursor:
        return place, "The 3D cursor is inside the level, so the character is above it"
    if rays.cast(cursor + UP * rays.skin, -UP) is None and (seen := _middle_of_view(context, rays)):
        return seen.point, "The 3D cursor is over nothing, so the character is in mid view"
    return cursor, ""


class _Rays:
    """Blender's own, since collision is two-sided and cannot tell inside from outside."""

    def __init__(self, context: Context) -> None:
        self._scene: Any = context.scene
        self._selection = Selection(context.scene, context.view_layer)
        scale = units.metres_per_unit(context.scene)
        self.skin, self._roomy = SKIN / scale, ROOMY / scale

    def cast(self, origin: Vector, direction: Vector, backs_only: bool = False) -> _Face | None:
        depsgraph = timeline.depsgraph_of(self._scene)
        for _ in range(MOST_FACES):
            is_hit, point, normal, _, obj, _ = self._scene.ray_cast(depsgraph, origin, direction)
            if not is_hit:
                break
            is_back = normal.dot(direction) > 0
            if self._collides(obj.original) and (is_back or not backs_only):
                return _Face(point, is_back)
            origin = point + direction * self.skin
        return None

    def _collides(self, obj: Any) -> bool:
        is_instanced = not obj.visible_get()
        return obj in self._selection.shown or (is_instanced and self._selection.allows(obj))

    def top_if_buried(self, place: Vector) -> Vector | None:
        """The next top above a place that is inside a solid, or under the only ground there is."""
        origin = place + UP * self.skin
        walls = [face for side in SIDES if (face := self.cast(origin, side)) and face.is_back]
        floor, is_inside = self.cast(origin, -UP), len(walls) == len(SIDES)
        # A cube is a room if it is roomy and has been given a floor.
        is_room = is_inside and floor and not floor.is_back
        is_room = is_room and any((wall.point - origin).length > self._roomy for wall in walls)
        if floor and (is_room or not is_inside):
            return None
        top = self.cast(origin, UP, backs_only=True)
        return top.point if top else None


def _middle_of_view(context: Context, rays: _Rays) -> _Face | None:
    if not (context.area and context.area.type == "VIEW_3D"):
        return None
    eye = context.space_data.region_3d.view_matrix.inverted()
    return rays.cast(eye.translation, -eye.col[2].xyz)
