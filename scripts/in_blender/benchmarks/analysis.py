"""Reach maps and routes: from nothing, after an edit, and beside release 0.1.0."""

import json
import math

import bpy
import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.core import caches
from bl_ext.user_default.traverse.addon.scene.level import level_files
from support import levels, wandering
from support.scenes import ASSETS, REAL_LEVELS, add_mesh

from . import empty_scene, seconds, table

ROUTES = 20


def mapping(start):
    bpy.context.view_layer.update()
    return seconds(lambda: wandering.reach_map(api.load_world(), start))


def real_level(name, released):
    level_files.open_level(ASSETS / "levels" / name)
    if bpy.context.mode != "OBJECT":  # Or the sky would be added to the level's own mesh.
        bpy.ops.object.mode_set(mode="OBJECT")
    start = REAL_LEVELS[name][0]
    crate = add_mesh("Crate", levels.box(1, 2, 1, 2, 0, 1), location=start)
    first = mapping(start)
    crate.location.x += 1.5
    edited, world = mapping(start), api.load_world()
    goals = wandering.reached_places(wandering.reach_map(world, start), ROUTES)
    route = np.median([seconds(lambda g=g: api.find_route(start, g, world=world)) for g in goals])
    row = [
        f"`{name.partition('.')[0]}`",
        f"{released:.1f} s",
        f"{first:.1f} s ({first / released:.2f})",
    ]
    row += [f"{time:.2f} s ({time / first:.2f})" for time in (edited, route)]
    for radius in (150, 500):
        bpy.ops.mesh.primitive_uv_sphere_add(radius=radius, location=start)
        caches.clear_all()
        row.append(f"{mapping(start) / first:.2f}")
        bpy.data.objects.remove(bpy.context.object)
    return row


def flat(area):
    empty_scene()
    add_mesh("Floor", levels.floor(math.sqrt(area) / 2))
    return mapping((0, 0, 0))


def measure(folder):
    released = json.loads((folder / "released.json").read_text())
    heads = "Level", "0.1.0", "First map", "A crate moved", "A route", "Sky, 150 m", "Sky, 500 m"
    lines = table(heads, [real_level(name, time) for name, time in released.items()])
    small, large = flat(2000), flat(20_000)
    return [*lines, "", f"A flat floor of 2,000 m²: {small:.2f} s; of 20,000 m²: {large:.2f} s"]
