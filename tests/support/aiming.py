"""How far a baked character is from looking at or facing something, and a second one to aim at."""

import bpy
import numpy as np

from bl_ext.user_default.traverse import api

from . import scenes
from .baked_motion import on_a_floor
from .gait_measures import length

AHEAD = np.array([0.0, -1, 0])


def add_pair(position):
    """A mannequin at the origin, and a capsule."""
    return on_a_floor("Mannequin"), api.add_character(position)


def active(root):
    return api.takes(root)[root.traverse.active_take]


def select(*objects):
    """The last is the active one."""
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[-1]


def facing_misses(root, frames, points):
    """In degrees, in plan."""
    matrices = scenes.on_frames(frames, lambda: root.matrix_world)
    return degrees_between(matrices[:, :3, :3] @ AHEAD, (points - matrices[:, :3, 3]) * (1, 1, 0))


def turns_of(body, name, frames):
    """[frames, 3, 3]: a bone's rotations in the world, from its rest pose."""
    rig, bone = body.armature, body.armature.pose.bones[name]
    rest = (rig.matrix_local @ bone.bone.matrix_local).to_quaternion().inverted()
    return scenes.on_frames(
        frames, lambda: ((rig.matrix_world @ bone.matrix).to_quaternion() @ rest).to_matrix()
    )


def degrees_between(first, second):
    cosines = (first * second).sum(axis=-1) / length(first) / length(second)
    return np.degrees(np.arccos(np.clip(cosines, -1, 1)))


def misses(body, name, frames, points, height=0.0):
    """In degrees, from a point that is some height over the bone's head."""
    turns = turns_of(body, name, frames)
    origins = body.paths([name], frames)[:, 0] + turns[..., 2] * height
    return degrees_between(turns @ AHEAD, points - origins)


def head_misses(body, frames, points):
    return misses(body, body.head, frames, points, 0.1)
