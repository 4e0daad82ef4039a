"""The demo course, built from `demo_course.toml`. It has an obstacle for each move and role."""

import tomllib
from pathlib import Path
from typing import Any

import bpy

from ...analysis.lanes import Profile, block
from ...collision.roles import LAUNCH, SOLID
from ...simulation.presets import PRESETS
from ...simulation.settings import Settings
from ..frames import timeline
from ..rigs.mannequin import add_mannequin
from .level_builder import LevelBuilder

ROUTE, PLAN = (Path(__file__).with_name(name) for name in ("demo_route.json", "demo_course.toml"))
CHARACTER_NAME = "Runner"
HALF_WIDTH, SIGN_SIZE = 9.0, 0.55


def add_demo_course(scene: bpy.types.Scene) -> bpy.types.Object:
    """Build the course beside whatever the scene holds, and give its character."""
    plan, settings = tomllib.loads(PLAN.read_text(encoding="utf-8")), Settings(**PRESETS["Parkour"])
    builder = LevelBuilder(scene, "Demo Course", CHARACTER_NAME, HALF_WIDTH, settings)
    add_mannequin(builder.root)
    finish = builder.goal("Finish", plan["finish"])
    for name, piece in plan["pieces"].items():
        for obj in _build(builder, name, piece):
            obj.traverse_target = finish if piece.get("role") == LAUNCH else None
    for words, sign in plan["signs"].items():
        builder.sign(words, sign["at"], sign.get("tilt", 0), SIGN_SIZE, sign.get("turn", -90))
    timeline.depsgraph_of(scene)
    return builder.root


def _build(builder: LevelBuilder, name: str, piece: dict[str, Any]) -> list[Any]:
    """One object for each of its `copies`, which are offsets."""
    color, role, objects = piece.get("color", ""), piece.get("role", SOLID), []
    for dx, dy, dz in piece.get("copies", [(0, 0, 0)]):
        if "cone" in piece:
            x, y, z, radius, height, sides = piece["cone"]
            objects.append(
                builder.cone(name, color, (x + dx, y + dy, z + dz), (radius, height), sides)
            )
        else:
            profile = [(x + dx, z + dz) for x, z in _profile(piece)]
            objects.append(
                builder.prism(name, color, profile, (piece["y"][0] + dy, piece["y"][1] + dy), role)
            )
    return objects


def _profile(piece: dict[str, Any]) -> Profile:
    if "steps" in piece:
        (x, end), (count, tread, rise) = piece["x"], piece["steps"]
        steps = [(x + tread * i, rise * (i + up)) for i in range(count) for up in (0, 1)]
        return [(end, 0.0), (end, rise * count), *reversed(steps)]
    return piece.get("profile") or block(*piece["x"], *piece["z"])
