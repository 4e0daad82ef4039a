"""A room with each obstacle just inside a character's limit, and just outside it."""

import math
from typing import Any, cast

import bpy

from ...analysis.lanes import Lane, block
from ...analysis.metrics import Metrics
from ...analysis.obstacles import obstacles_of
from ...collision.roles import SOLID
from ...simulation.settings import Settings
from ..frames import timeline
from .level_builder import LevelBuilder

SIDES = (("inside", -1, "Jump"), ("outside", 1, "Wall"))


def add_gym(scene: bpy.types.Scene, settings: Settings, metrics: Metrics) -> bpy.types.Object:
    """Build it beside whatever the scene holds, and give its character."""
    unit, lanes = settings.height, []
    for obstacle in obstacles_of(settings):
        if (limit := metrics[obstacle.name]) is not None:
            easy, hard = obstacle.sizes(obstacle.lanes(settings))
            for side, sign, color in SIDES:
                size = limit + sign * math.copysign(obstacle.margin, hard - easy)
                words = f"{obstacle.label}\n{obstacle.shown(size)}\n{side}".replace(", ", ",\n")
                lane = obstacle.shape(obstacle.lanes(settings), size)
                lanes.append((f"{obstacle.label}, {side}", words, color, lane))

    spacing, hall = unit / 2, 2.5 * unit
    half_width = sum(lane.width + spacing for *_, lane in lanes) / 2 + spacing
    builder = LevelBuilder(scene, "Gym", "Gymnast", half_width, settings)
    builder.prism("Hall", "Ground", block(-hall, hall, -unit / 6, 0), (-half_width, half_width))
    left = half_width - spacing
    for name, words, color, lane in lanes:
        y, left = left - lane.width / 2, left - lane.width - spacing
        _add_lane(builder, name, color, lane, hall, y)
        builder.sign(words, (hall - unit / 3, y, unit / 200), 0, unit / 4.5)
    timeline.depsgraph_of(scene)
    return builder.root


def _add_lane(builder: LevelBuilder, name: str, color: str, lane: Lane, x: float, y: float) -> None:
    for profile, (near, far), is_cage, role in lane.prisms:
        moved = [(along + x, z) for along, z in profile]
        obj = builder.prism(name, color if role == SOLID else "", moved, (near + y, far + y), role)
        if is_cage:
            obj.name, obj.display_type = f"Cage: {name}", "WIRE"
            obj.hide_render = obj.hide_viewport = True
            cast(Any, obj).traverse_collision = "ALWAYS"
    builder.goal(f"Goal: {name}", (lane.goal[0] + x, y, lane.goal[2]))
