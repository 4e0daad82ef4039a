"""Turn a motion in the world into the values of an object's own channels."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix, Quaternion

from ..collision.results import Floats
from . import timeline
from .animation import Survey

Channels = dict[tuple[str, int], Floats]


def outer_space(obj: bpy.types.Object) -> Matrix:
    """The matrix from an object's own channels to the world, as it is now."""
    if obj.parent is None:
        return Matrix()
    if obj.parent_type == "OBJECT" and obj.parent.type != "CURVE":
        return obj.parent.matrix_world @ obj.matrix_parent_inverse
    return obj.matrix_world @ obj.matrix_basis.inverted_safe()


def outer_spaces(scene: bpy.types.Scene, obj: bpy.types.Object, frames: Floats) -> Floats:
    """`outer_space` on each frame, or just once if it cannot change."""
    timeline.depsgraph_of(scene)
    if obj.parent is None or not Survey().is_carried(obj):
        return np.array([outer_space(obj)], dtype=float)
    spaces = []
    with timeline.excursion(scene) as away:
        for frame in frames.tolist():
            away.go_to(frame)
            spaces.append(np.array(outer_space(obj), dtype=float))
    return np.array(spaces)


def locations(obj: bpy.types.Object, spaces: Floats, points: Floats) -> Channels:
    """The location channels that put an object at points in scene units."""
    inverses = np.linalg.pinv(spaces[:, :3, :3])
    local = (inverses @ (points - spaces[:, :3, 3])[:, :, None])[:, :, 0] - np.array(
        obj.delta_location
    )
    return {("location", axis): local[:, axis] for axis in range(3)}


def rotations(obj: bpy.types.Object, spaces: Floats, headings: Floats) -> Channels:
    """The channels of the object's rotation mode that stand it upright at headings in degrees."""
    mode, angles = obj.rotation_mode, np.radians(headings)
    if mode == "QUATERNION":
        path, delta = "rotation_quaternion", obj.delta_rotation_quaternion.normalized()
    elif mode == "AXIS_ANGLE":
        path, delta = "rotation_axis_angle", Quaternion()
    else:
        path, delta = "rotation_euler", Euler(obj.delta_rotation_euler[:], mode).to_quaternion()
    undone = [(Matrix(space.tolist()).to_quaternion() @ delta).inverted() for space in spaces]

    if all(abs(turn.x) + abs(turn.y) < 1e-6 for turn in undone):
        # Upright all through, so the heading goes in as it is, with its whole turns.
        yaws = np.unwrap([2 * math.atan2(turn.z, turn.w) for turn in undone])
        rows = _about_z(mode, angles + yaws - math.tau * round(yaws[0] / math.tau))
    else:
        turns = undone if len(undone) > 1 else undone * len(angles)
        local = [
            turn @ Quaternion((0, 0, 1), angle % math.tau)
            for turn, angle in zip(turns, angles, strict=True)
        ]
        rows = np.array(_continuous(mode, local))
    return {(path, index): rows[:, index] for index in range(rows.shape[1])}


def _about_z(mode: str, angles: Floats) -> Floats:
    zero = np.zeros_like(angles)
    if mode == "QUATERNION":
        return np.column_stack([np.cos(angles / 2), zero, zero, np.sin(angles / 2)])
    if mode == "AXIS_ANGLE":
        return np.column_stack([angles, zero, zero, zero + 1])
    return np.column_stack([zero, zero, angles])


def _continuous(mode: Any, turns: list[Quaternion]) -> list[tuple[float, ...]]:
    """Each rotation in the form that is nearest to the one before, so that no curve flips."""
    rows: list[tuple[float, ...]] = []
    for index, turn in enumerate(turns):
        if index and turn.dot(turns[index - 1]) < 0:
            turn.negate()
        if mode == "QUATERNION":
            rows.append(turn[:])
        elif mode == "AXIS_ANGLE":
            sine = math.hypot(turn.x, turn.y, turn.z)
            axis = [part / sine for part in turn[1:]] if sine > 1e-9 else [0.0, 0.0, 1.0]
            rows.append((2 * math.atan2(sine, turn.w), *axis))
        else:
            near = [Euler(rows[-1], mode)] if rows else []
            rows.append(turn.to_euler(mode, *near)[:])
    return rows
