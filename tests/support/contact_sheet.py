"""Render a take as a grid of frames, each seen from the character's side."""

import math

import bpy
import numpy as np
from mathutils import Matrix, Vector

from bl_ext.user_default.traverse import api

from .scenes import add_object

TILE = (150, 185)
FARTHEST = 6.0


def contact_sheet(root, frames, columns, folder):
    scene = bpy.context.scene
    scene.camera = camera = add_object("Sheet", bpy.data.cameras.new("Sheet"))
    size = 1.6 * max(root.traverse.settings.height, root.traverse.rig.height)
    camera.data.type, camera.data.ortho_scale, camera.data.clip_start = "ORTHO", size, 0.01
    scene.render.engine, scene.view_settings.view_transform = "BLENDER_WORKBENCH", "Standard"
    scene.render.resolution_x, scene.render.resolution_y = TILE
    scene.render.filepath = str(folder / "tile.png")
    scene.display.render_aa, scene.display.shading.show_cavity = "5", True
    scene.world = scene.world or bpy.data.worlds.new("World")
    scene.world.color = (0.75, 0.78, 0.82)
    tiles, level = [], api.load_world().at(1)
    for frame in frames:
        scene.frame_set(frame)
        middle = tuple(root.location + Vector((0, 0, 0.3 * size)))
        sides = [root.rotation_euler.z - math.radians(angle) for angle in (86, -86, 20)]
        turns = [Matrix.Rotation(angle, 4, "Z") for angle in sides]
        hits = [level.ray(middle, tuple(turn @ Vector((0, -1, 0))), FARTHEST) for turn in turns]
        # From the first side with room, and as far back as the walls allow.
        rooms = [hit.distance - 0.3 if hit else FARTHEST for hit in hits]
        back, turn = max(zip(rooms, turns, strict=True), key=lambda pair: min(pair[0], 1.5))
        aim = (
            Matrix.Translation(root.location)
            @ turn
            @ Matrix.Translation((0, -back, 0.38 * size + back * math.tan(math.radians(4))))
        )
        camera.matrix_world = aim @ Matrix.Rotation(math.radians(86), 4, "X")
        bpy.ops.render.render(write_still=True)
        image = bpy.data.images.load(scene.render.filepath)
        tiles.append(
            np.pad(
                np.reshape(image.pixels[:], (*TILE[::-1], 4))[::-1, :, :3], [(1, 1), (1, 1), (0, 0)]
            )
        )
        bpy.data.images.remove(image)
    rows = [np.hstack(tiles[first : first + columns]) for first in range(0, len(tiles), columns)]
    return np.vstack(rows) * 255
