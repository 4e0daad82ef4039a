"""A clear place beside the level, to build the demo course or a gym on."""

import math
from typing import Any, cast

import bpy
from mathutils import Vector

from ...analysis.lanes import Profile
from ...collision import roles
from ...collision.roles import SOLID
from ...core.vectors import Vec2, Vec3
from ...simulation.settings import Settings
from .. import units
from ..bounds import GEOMETRY, world_bounds
from ..character.characters import add_character
from ..frames import timeline
from ..materials import plain_material

COLORS = {
    "Ground": (0.30, 0.33, 0.37, 1.0),
    "Walk": (0.66, 0.69, 0.72, 1.0),
    "Crouch": (0.42, 0.33, 0.66, 1.0),
    "Climb": (0.16, 0.47, 0.72, 1.0),
    "Jump": (0.17, 0.56, 0.42, 1.0),
    "Wall": (0.72, 0.30, 0.30, 1.0),
    "Lawn": (0.25, 0.40, 0.17, 1.0),
    "Leaves": (0.09, 0.30, 0.13, 1.0),
    "Wood": (0.33, 0.18, 0.08, 1.0),
    "Sand": (0.72, 0.58, 0.36, 1.0),
    "Stone": (0.80, 0.72, 0.60, 1.0),
    "Tiles": (0.62, 0.17, 0.08, 1.0),
    "Window": (0.05, 0.08, 0.14, 1.0),
    "Sign": (1.0, 1.0, 1.0, 1.0),
    roles.NO_CLIMB: (0.2, 0.2, 0.26, 1.0),
    roles.LADDER: (0.85, 0.6, 0.12, 1.0),
    roles.KILL: (1.0, 0.16, 0.02, 1.0),
    roles.CHECKPOINT: (0.2, 0.9, 0.4, 0.25),
    roles.WATER: (0.05, 0.42, 0.75, 0.55),
    roles.LAUNCH: (1.0, 0.25, 0.7, 1.0),
}
CLEARANCE = 2.0


class LevelBuilder:
    """Places are in metres from its origin, where a new character stands and faces +X."""

    def __init__(
        self,
        scene: bpy.types.Scene,
        name: str,
        character: str,
        half_width: float,
        settings: Settings | None = None,
    ) -> None:
        self._scale = units.metres_per_unit(scene)
        timeline.depsgraph_of(scene)
        shapes = [obj for obj in scene.objects if obj.type in GEOMETRY or obj.instance_collection]
        edges = [world_bounds(obj)[1].y * self._scale for obj in shapes]
        y = math.ceil(max(edges)) + half_width + CLEARANCE if edges else 0.0
        self._origin, self._collection = Vector((0, y, 0)), bpy.data.collections.new(name)
        self.root = add_character(
            scene, (0.0, y, 0.0), 90.0, character, settings=settings, collection=self._collection
        )
        scene.collection.children.link(self._collection)

    def _add(self, name: str, data: Any, at: Vec3, color: str = "") -> Any:
        if color:
            data.materials.append(plain_material(f"Traverse {color}", COLORS[color]))
        obj = bpy.data.objects.new(name, data)
        obj.location = (self._origin + Vector(at)) / self._scale
        self._collection.objects.link(obj)
        return obj

    def prism(
        self,
        name: str,
        color: str,
        profile: Profile,
        across: tuple[float, float],
        role: str = SOLID,
    ) -> bpy.types.Object:
        """An anticlockwise profile, drawn from one Y to another."""
        corner = (min(x for x, _ in profile), sum(across) / 2, min(z for _, z in profile))
        count = len(profile)
        vertices = [Vector((x, y, z)) - Vector(corner) for y in across for x, z in profile]
        sides = [(i, i + count, (i + 1) % count + count, (i + 1) % count) for i in range(count)]
        ends = [tuple(range(count)), tuple(reversed(range(count, 2 * count)))]
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata([vertex / self._scale for vertex in vertices], [], [*sides, *ends])
        obj: bpy.types.Object = self._add(name, mesh, corner, color or role)
        if role != SOLID:
            cast(Any, obj).traverse_role = role
        return obj

    def cone(self, name: str, color: str, at: Vec3, size: Vec2, sides: int) -> bpy.types.Object:
        """The size is its radius and its height."""
        angles = [math.tau * (side + 0.5) / sides for side in range(sides)]
        rim = [Vector((math.cos(angle), math.sin(angle), 0)) * size[0] for angle in angles]
        faces = [[*range(sides)][::-1], *([n, (n + 1) % sides, sides] for n in range(sides))]
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata(
            [each / self._scale for each in (*rim, Vector((0, 0, size[1])))], [], faces
        )
        obj: bpy.types.Object = self._add(name, mesh, at, color)
        return obj

    def sign(self, words: str, at: Vec3, tilt: float, size: float, turn: float = -90) -> None:
        """It is tipped up from lying flat, and turned: by default, to be read looking along +X."""
        text: Any = bpy.data.curves.new("Sign", "FONT")
        text.body, text.size, text.align_x = words, size / self._scale, "CENTER"
        text.offset = 0.012 * text.size  # Bolder, to read from afar.
        sign = self._add(f"Sign: {' '.join(words.split())}", text, at, "Sign")
        sign.rotation_euler = (math.radians(tilt), 0, math.radians(turn))
        sign.traverse_collision = "NEVER"

    def goal(self, name: str, at: Vec3) -> bpy.types.Object:
        empty: bpy.types.Object = self._add(name, None, at)
        empty.empty_display_size = 0.5 / self._scale
        return empty
