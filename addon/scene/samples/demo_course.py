"""The demo course: one obstacle for each move, in a row along +X."""

from pathlib import Path

import bpy

from ...analysis.lanes import Profile, block
from ..frames import timeline
from ..rigs.mannequin import add_mannequin
from .level_builder import LevelBuilder

ROUTE = Path(__file__).with_name("demo_route.json")
CHARACTER_NAME = "Runner"
HALF_WIDTH, GROUND_HALF_WIDTH = 2.5, 9.0


def _stairs(x: float, count: int, tread: float, rise: float, end: float) -> Profile:
    steps = [(x + tread * i, rise * (i + up)) for i in range(count) for up in (0, 1)]
    return [(end, 0.0), (end, rise * count), *reversed(steps)]


ACROSS = (-HALF_WIDTH, HALF_WIDTH)
PIECES: list[tuple[str, str, Profile, tuple[float, float]]] = [
    ("Ground", "Ground", block(-8, 56, -0.5, 0), (-GROUND_HALF_WIDTH, GROUND_HALF_WIDTH)),
    ("Stairs", "Walk", _stairs(4, 8, 0.3, 0.18, 8), ACROSS),
    ("Slope Down", "Walk", [(8, 0), (12, 0), (8, 1.44)], ACROSS),
    ("Crawlspace Roof", "Crouch", block(15, 18, 1.2, 3.6), ACROSS),
    ("Crawlspace Left", "Crouch", block(15, 18, 0, 1.2), (1.5, HALF_WIDTH)),
    ("Crawlspace Right", "Crouch", block(15, 18, 0, 1.2), (-HALF_WIDTH, -1.5)),
    ("Slope Up", "Walk", [(21, 0), (26, 0), (26, 1.2), (23.5, 1.2)], ACROSS),
    ("Low Ledge", "Climb", block(26, 29.5, 0, 2.2), ACROSS),
    ("High Ledge", "Climb", block(29.5, 36, 0, 5.4), ACROSS),
    ("Far Side", "Jump", block(40, 47, 0, 5.4), ACROSS),
    ("Shaft Left", "Wall", block(44, 47, 5.4, 14), (1.1, HALF_WIDTH)),
    ("Shaft Right", "Wall", block(44, 47, 5.4, 14), (-HALF_WIDTH, -1.1)),
    ("Tower", "Climb", block(47, 52, 0, 11.9), ACROSS),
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
    builder = LevelBuilder(scene, "Demo Course", CHARACTER_NAME, GROUND_HALF_WIDTH)
    add_mannequin(builder.root)
    for piece in PIECES:
        builder.prism(*piece)
    for words, at, tilt in SIGNS:
        builder.sign(words, at, tilt, SIGN_SIZE)
    builder.goal("Finish", FINISH)
    timeline.depsgraph_of(scene)
    return builder.root
