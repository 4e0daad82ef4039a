"""Turn a motion in the world into the values of an object's own channels."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix, Quaternion

from ...core.vectors import Floats
from ...curves.fit import Motion
from ..frames import timeline
from ..frames.evaluation import evaluator_of
from ..level.motion_detection import is_carried

ROTATION_PATHS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


def rotation_path(owner: bpy.types.Object | bpy.types.PoseBone) -> str:
    return ROTATION_PATHS.get(owner.rotation_mode, "rotation_euler")


def outer_space(obj: bpy.types.Object) -> Matrix:
    """The matrix from an object's own channels to the world, as it is now."""
    if obj.parent is None:
        return Matrix()
    if obj.parent_type == "OBJECT" and obj.parent.type != "CURVE":
        return obj.parent.matrix_world @ obj.matrix_parent_inverse
    return obj.matrix_world @ obj.matrix_basis.inverted_safe()


def interpolated(frames: Floats, rows: Floats) -> Motion:
    columns = np.ascontiguousarray(rows.T)
    return lambda at: np.column_stack([np.interp(at, frames, column) for column in columns])


class LocalSpace:
    """What an object's channels are relative to, over some whole frames."""

    def __init__(self, scene: bpy.types.Scene, obj: bpy.types.Object, frames: Floats) -> None:
        self._obj, self._frames = obj, frames
        self.rotation_path = rotation_path(obj)
        timeline.depsgraph_of(scene)
        spaces = [outer_space(obj).copy()]
        if is_carried(obj):
            with evaluator_of(scene, [obj]) as evaluator:
                shown = (evaluator.evaluated(obj, evaluator.go_to(at)) for at in frames.tolist())
                spaces = [outer_space(each).copy() for each in shown]
        self._spaces = spaces
        matrices = np.array(spaces, dtype=float)
        linear = np.linalg.pinv(matrices[:, :3, :3])
        self._inverses = np.concatenate([linear, -linear @ matrices[:, :3, 3:]], axis=2)
        self.magnification = float(np.linalg.norm(matrices[:, :3, :3], 2, axis=(1, 2)).max()) or 1.0
        """The most that an error in a location channel grows by in the world."""
        self.upright_axis = int(np.abs(linear[0, :, 2]).argmax())

    def location(self, points: Motion) -> Motion:
        """The location channels that put the object at points in scene units."""
        delta = np.array(self._obj.delta_location)
        moving = interpolated(self._frames[: len(self._inverses)], self._inverses.reshape(-1, 12))

        def motion(frames: Floats) -> Floats:
            inverses = moving(frames).reshape(-1, 3, 4) if len(self._spaces) > 1 else self._inverses
            linear, shift = inverses[:, :, :3], inverses[:, :, 3]
            local = (linear * points(frames)[:, None, :]).sum(axis=2) + shift
            return np.asarray(local - delta)

        return motion

    def in_its_channels(self, move: Floats) -> Floats:
        """Of a move in the world, on its first frame."""
        return np.asarray(self._inverses[0, :, :3] @ move)

    def in_the_world(self, moves: Floats) -> Floats:
        """Of changes to the location channels, one on each frame."""
        return np.asarray((np.array(self._spaces)[:, :3, :3] @ moves[:, :, None])[:, :, 0])

    def rotation(self, headings: Motion, ticks: Floats) -> tuple[Motion, float]:
        """The channels of its rotation mode that stand it upright at headings in degrees.

        Also gives the most that it turns, in radians, for each unit of error in those channels.
        """
        obj, mode = self._obj, self._obj.rotation_mode
        frames = self._frames if len(self._spaces) > 1 else np.union1d(self._frames, ticks)
        angles = np.radians(headings(frames)[:, 0])
        delta = Quaternion()
        if mode == "QUATERNION":
            delta = obj.delta_rotation_quaternion.normalized()
        elif mode != "AXIS_ANGLE":
            delta = Euler(obj.delta_rotation_euler[:], mode).to_quaternion()
        undone = [(space.to_quaternion() @ delta).inverted() for space in self._spaces]

        if all(abs(turn.x) + abs(turn.y) < 1e-6 for turn in undone):
            # Upright all through, so the heading goes in as it is, with its whole turns.
            yaws = np.unwrap([2 * math.atan2(turn.z, turn.w) for turn in undone])
            rows = _about_z(mode, angles + yaws - math.tau * round(yaws[0] / math.tau))
            return interpolated(frames, rows), 2.0 if mode == "QUATERNION" else 1.0
        turns = undone if len(undone) > 1 else undone * len(angles)
        local = [
            turn @ Quaternion((0, 0, 1), angle % math.tau)
            for turn, angle in zip(turns, angles, strict=True)
        ]
        return interpolated(frames, np.array(continuous(mode, local))), 2.3


def _about_z(mode: str, angles: Floats) -> Floats:
    zero = np.zeros_like(angles)
    if mode == "QUATERNION":
        return np.column_stack([np.cos(angles / 2), zero, zero, np.sin(angles / 2)])
    if mode == "AXIS_ANGLE":
        return np.column_stack([angles, zero, zero, zero + 1])
    return np.column_stack([zero, zero, angles])


def continuous(mode: Any, turns: list[Quaternion]) -> list[tuple[float, ...]]:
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
