"""Play an action on a copy of a rig, and note where its bones go."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...animation.humanoid_map import REQUIRED
from ...animation.skeleton import ROTATION
from ...core.vectors import Floats
from .. import compat
from ..fcurves import drivers_of
from .pose_rows import matrices_of, parts_of, pose_of, quaternions_of
from .scratch_scene import ScratchScene

STILL = 1e-3
TELLING = (*REQUIRED, "head")
"""Not the collarbones: Rigify leaves its own free, for any clip with their names to move."""


class Samples(NamedTuple):
    matrices: Floats
    """[frames, bones, 4, 4] of the bones that were asked for, in the armature's space."""
    objects: Floats
    """[frames, 4, 4] of the armature itself."""
    poses: Floats
    """[frames, bones, 10] of all the bones' own channels, if they were asked for."""


def sampled(room: ScratchScene, frames: Floats, bones: Sequence[int], with_poses: bool) -> Samples:
    matrices, objects, poses = [], [], []
    for frame in frames.tolist():
        shown = room.armature_on(frame)
        matrices.append(matrices_of(shown.pose.bones, bones))
        objects.append(np.array(shown.matrix_world, float))
        if with_poses:
            poses.append(pose_of(shown.pose.bones))
    return Samples(np.array(matrices), np.array(objects), np.array(poses))


def keyed_poses(room: ScratchScene, frames: Floats) -> Floats | None:
    """The same `poses` straight from the action's curves, which is several times as quick.

    None if the scene has to be evaluated: there is a driver, or the object itself may move.
    """
    double, times = room.double, frames.tolist()
    if drivers_of(double) or double.constraints:
        return None
    bones = double.pose.bones
    poses = np.repeat(pose_of(bones)[None], len(times), axis=0)
    columns, rotations = {}, []
    for index, bone in enumerate(bones):
        for name, part in parts_of(bone).items():
            rows = poses[:, index, part]
            if part == ROTATION:
                rotations.append(rows := np.tile(getattr(bone, name)[:], (len(times), 1)))
            columns[bone.path_from_id(name)] = rows.T
    for curve in compat.played_fcurves(double.animation_data):
        path, axis, group = curve.data_path, curve.array_index, curve.group
        if curve.mute or (group and group.mute) or curve.is_empty:
            continue
        if axis < len(columns.get(path, ())):
            columns[path][axis] = _values_of(curve, times)
        elif path.endswith("rotation_mode") or (
            not path.startswith("pose.") and np.ptp(_values_of(curve, times))
        ):
            return None
    for index, (bone, rows) in enumerate(zip(bones, rotations, strict=True)):
        poses[:, index, ROTATION] = quaternions_of(bone.rotation_mode, rows)
    return poses


def _values_of(curve: Any, frames: list[float]) -> list[float]:
    """Only one, if it is flat. Importers key every channel of every bone, and most are so."""
    points = curve.keyframe_points
    if 0 < len(points) <= 2 and not curve.modifiers:
        heights = {y for key in points for _, y in (key.co, key.handle_left, key.handle_right)}
        if len(heights) == 1:
            return list(heights)
    return list(map(curve.evaluate, frames))


def bends(room: ScratchScene, poses: Floats, joints: Mapping[str, int]) -> bool:
    """Whether the poses alone show that `moves` is true."""
    telling = [joints[joint] for joint in TELLING if joint in joints]
    free = [bone for bone in telling if not room.double.pose.bones[bone].constraints]
    return bool(np.ptp(np.abs(poses[:, free, ROTATION]), axis=0).max(initial=0) > 2 * STILL)


def moves(samples: Samples, unplayed: Samples, joints: Iterable[str]) -> bool:
    """Whether the joints that were sampled move in time, or are at least posed against the hips.

    The clips of another skeleton with the same names may do neither.
    """
    columns = {joint: column for column, joint in enumerate(joints)}
    telling = [columns[joint] for joint in TELLING if joint in columns]
    first, plain = (
        np.linalg.pinv(each.matrices[0, columns["hips"]]) @ each.matrices[0, telling]
        for each in (samples, unplayed)
    )
    swing = np.ptp(samples.matrices[:, telling], axis=0).max()
    return bool(max(swing, np.abs(first - plain).max()) > STILL)
