"""The demo course: one obstacle for each move, in a row along +X."""

import math
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

from . import capsule, timeline, units
from .bounds import GEOMETRY, world_bounds
from .characters import add_character
from .rigs.mannequin import add_mannequin

ROUTE = Path(__file__).with_name("demo_route.json")
CHARACTER_NAME = "Runner"
HALF_WIDTH, GROUND_HALF_WIDTH = 2.5, 9.0
COLORS = {
    "Ground": (0.30, 0.33, 0.37, 1.0),
    "Walk": (0.66, 0.69, 0.72, 1.0),
    "Crouch": (0.42, 0.33, 0.66, 1.0),
    "Climb": (0.16, 0.47, 0.72, 1.0),
    "Jump": (0.17, 0.56, 0.42, 1.0),
    "Wall": (0.72, 0.30, 0.30, 1.0),
    "Sign": (1.0, 1.0, 1.0, 1.0),
}
Profile = list[tuple[float, float]]
"""An outline in X and Z, to be drawn across the course."""


def _block(x0: float, x1: float, z0: float, z1: float) -> Profile:
    return [(x0, z0), (x1, z0), (x1, z1), (x0, z1)]


def _stairs(x: float, count: int, tread: float, rise: float, end: float) -> Profile:
    steps = [(x + tread * i, rise * (i + up)) for i in range(count) for up in (0, 1)]
    return [(end, 0.0), (end, rise * count), *reversed(steps)]


ACROSS = (-HALF_WIDTH, HALF_WIDTH)
PIECES: list[tuple[str, str, Profile, tuple[float, float]]] = [
    ("Ground", "Ground", _block(-8, 56, -0.5, 0), (-GROUND_HALF_WIDTH, GROUND_HALF_WIDTH)),
    ("Stairs", "Walk", _stairs(4, 8, 0.3, 0.18, 8), ACROSS),
    ("Slope Down", "Walk", [(8, 0), (12, 0), (8, 1.44)], ACROSS),
    ("Crawlspace Roof", "Crouch", _block(15, 18, 1.2, 3.6), ACROSS),
    ("Crawlspace Left", "Crouch", _block(15, 18, 0, 1.2), (1.5, HALF_WIDTH)),
    ("Crawlspace Right", "Crouch", _block(15, 18, 0, 1.2), (-HALF_WIDTH, -1.5)),
    ("Slope Up", "Walk", [(21, 0), (26, 0), (26, 1.2), (23.5, 1.2)], ACROSS),
    ("Low Ledge", "Climb", _block(26, 29.5, 0, 2.2), ACROSS),
    ("High Ledge", "Climb", _block(29.5, 36, 0, 5.4), ACROSS),
    ("Far Side", "Jump", _block(40, 47, 0, 5.4), ACROSS),
    ("Shaft Left", "Wall", _block(44, 47, 5.4, 14), (1.1, HALF_WIDTH)),
    ("Shaft Right", "Wall", _block(44, 47, 5.4, 14), (-HALF_WIDTH, -1.1)),
    ("Tower", "Climb", _block(47, 52, 0, 11.9), ACROSS),
]
# Each sign: its words, its place, and how far it is tipped up from lying flat.
SIGNS = [
    ("Stairs and slopes", (2.8, 0, 0.01), 0),
    ("Crouch", (14.99, 0, 1.7), 90),
    ("Climb", (25.99, 0, 1.6), 90),
    ("Jump and grab", (29.49, 0, 4.5), 90),
    ("Sprint and jump", (34.5, 0, 5.41), 0),
    ("Wall\njump", (46.99, 0, 7.8), 90),
    ("Finish", (50.5, 0, 11.91), 0),
]
SIGN_SIZE = 0.55
FINISH = (49.5, 0.0, 11.9)


def add_demo_course(scene: bpy.types.Scene) -> bpy.types.Object:
    """Build the course beside whatever the scene holds, and give its character."""
    scale = units.metres_per_unit(scene)
    timeline.depsgraph_of(scene)
    shapes = [obj for obj in scene.objects if obj.type in GEOMETRY or obj.instance_collection]
    edges = [world_bounds(obj)[1].y * scale for obj in shapes]
    origin = Vector((0, math.ceil(max(edges)) + GROUND_HALF_WIDTH + 2 if edges else 0, 0))

    collection = bpy.data.collections.new("Demo Course")
    root = add_character(scene, (0.0, origin.y, 0.0), 90.0, CHARACTER_NAME, collection=collection)
    scene.collection.children.link(collection)
    add_mannequin(root)

    def add(name: str, data: Any, at: tuple[float, float, float], color: str = "") -> Any:
        if color:
            data.materials.append(capsule.material(f"Traverse {color}", COLORS[color]))
        obj = bpy.data.objects.new(name, data)
        obj.location = (origin + Vector(at)) / scale
        collection.objects.link(obj)
        return obj

    for name, color, profile, across in PIECES:
        corner = (min(x for x, _ in profile), sum(across) / 2, min(z for _, z in profile))
        add(name, prism(name, profile, across, corner, scale), corner, color)
    for words, at, tilt in SIGNS:
        text: Any = bpy.data.curves.new("Sign", "FONT")
        text.body, text.size, text.align_x = words, SIGN_SIZE / scale, "CENTER"
        text.offset = 0.012 * text.size  # Bolder, to read from afar.
        sign = add(f"Sign: {' '.join(words.split())}", text, at, "Sign")
        sign.rotation_euler = (math.radians(tilt), 0, math.radians(-90))
        sign.traverse_collision = "NEVER"
    add("Finish", None, FINISH).empty_display_size = 0.5 / scale
    timeline.depsgraph_of(scene)
    return root


def prism(
    name: str,
    profile: Profile,
    across: tuple[float, float],
    origin: tuple[float, float, float],
    scale: float,
) -> bpy.types.Mesh:
    """An anticlockwise profile drawn from one Y to another, in scene units about an origin."""
    count = len(profile)
    vertices = [(Vector((x, y, z)) - Vector(origin)) / scale for y in across for x, z in profile]
    sides = [(i, i + count, (i + 1) % count + count, (i + 1) % count) for i in range(count)]
    ends = [tuple(range(count)), tuple(reversed(range(count, 2 * count)))]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices, [], [*sides, *ends])
    return mesh
