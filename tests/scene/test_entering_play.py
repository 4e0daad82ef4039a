"""Play goes on from how the character is: its velocity, its pose and its stride."""

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.character import characters
from bl_ext.user_default.traverse.addon.scene.character.play_preview import PlayPreview
from bl_ext.user_default.traverse.addon.scene.frames import timeline
from bl_ext.user_default.traverse.addon.scene.takes import entrances
from bl_ext.user_default.traverse.addon.scene.takes.openings import opening_of
from bl_ext.user_default.traverse.addon.simulation.commands import Command
from bl_ext.user_default.traverse.addon.simulation.controller import Controller
from support.baked_motion import on_a_floor
from support.gait_measures import FPS, length
from support.runs import EAST, IDLE, NORTH
from support.scenes import add_floor, add_take, key_linear
from support.shots import CROUCHED, STANDING, joints, jolts, key_shapes, last_frame, take_from

pytestmark = pytest.mark.usefixtures("scene", "steady_clock")


def entrance_on(root, frame):
    bpy.context.scene.frame_set(frame)
    return entrance_of(root)


def entrance_of(root):
    frame, settings = bpy.context.scene.frame_current, characters.settings_of(root)
    return entrances.on_frame(root, frame, api.load_world(), settings)


def played(body, frame, count, steer=lambda seconds: None, on_frame=lambda: None):
    """[count, joints, 3] from a frame on. It goes on as it entered, unless it is steered."""
    start, at, command = entrance_on(body.root, frame)
    world, rig, rows = api.load_world(), body.armature, []
    controller = Controller(world, characters.settings_of(body.root), start, at)
    trace, bones = controller.trace, list(api.bone_map(body.root).values())
    opening = opening_of(body.root, trace, command)
    with timeline.preserve_frame(bpy.context.scene) as guard:
        preview = PlayPreview(guard, body.root, world, opening)
        for half in range(2 * count):
            tick = max(frame + half / 2 - at, 0) / FPS * trace.tick_rate
            while len(trace.commands) < tick:
                controller.tick(steer(trace.duration) or command)
            preview.show(trace, tick)
            bpy.context.view_layer.update()
            rows.append([rig.matrix_world @ rig.pose.bones[name].head for name in bones])
            on_frame()
    return np.array(rows[::2])
