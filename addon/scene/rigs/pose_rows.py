"""An armature's pose bones as the rows of a pose, read and written."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from mathutils import Euler, Matrix, Quaternion

from ...animation.control_rigs import Switch
from ...animation.skeleton import LOCATION, ROTATION, SCALE, Pose
from ...core.vectors import Floats
from ..bake.transforms import rotation_path

_AT_REST = {
    "location": (0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}


def put_at_rest(armature: Any, is_wanted: Callable[[str], bool]) -> None:
    """Those of the bones' paths that are wanted."""
    for bone in armature.pose.bones:
        for name in ("location", rotation_path(bone), "scale"):
            if is_wanted(bone.path_from_id(name)):
                setattr(bone, name, _AT_REST[name])


def read(bones: Any, name: str, width: int) -> Floats:
    values = np.empty(len(bones) * width, np.float32)
    bones.foreach_get(name, values)
    return values.reshape(-1, width).astype(float)


def rest_of(armature: Any) -> Floats:
    """[bones, 16]. It changes only with an edit of the bones."""
    return read(armature.data.bones, "matrix_local", 16)


def matrices_of(bones: Any, chosen: Any = ...) -> Floats:
    """[bones, 4, 4] in the armature's space, of all the pose bones or of some numbers."""
    return np.asarray(read(bones, "matrix", 16)[chosen].reshape(-1, 4, 4).swapaxes(1, 2))


def parts_of(bone: Any) -> dict[str, slice]:
    """A pose bone's properties, and their places in its row of a pose."""
    return {"location": LOCATION, rotation_path(bone): ROTATION, "scale": SCALE}


def pose_of(bones: Any) -> Pose:
    pose = np.hstack(
        [read(bones, "location", 3), read(bones, "rotation_quaternion", 4), read(bones, "scale", 3)]
    )
    for index, bone in enumerate(bones):
        if bone.rotation_mode != "QUATERNION":
            pose[index, ROTATION] = bone.matrix_basis.to_quaternion()[:]
    pose[:, ROTATION] /= np.maximum(np.linalg.norm(pose[:, ROTATION], axis=1, keepdims=True), 1e-9)
    return pose


def quaternions_of(mode: Any, rows: Floats) -> Floats:
    """Unit ones, from rows of the rotation channels of a mode."""
    if mode == "AXIS_ANGLE":
        rows = np.array([Quaternion(row[1:], row[0]) for row in rows.tolist()])
    elif mode != "QUATERNION":
        rows = np.array([Euler(row, mode).to_quaternion() for row in rows.tolist()])
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))


def show(armature: Any, pose: Pose, switches: Mapping[Switch, float]) -> None:
    bones = armature.pose.bones
    pose = pose[: len(bones)]
    for name, part in (("location", LOCATION), ("rotation_quaternion", ROTATION), ("scale", SCALE)):
        bones.foreach_set(name, pose[:, part].astype("f4").ravel())
    for bone, row in zip(bones, pose.tolist(), strict=True):
        if bone.rotation_mode != "QUATERNION":
            bone.matrix_basis = Matrix.LocRotScale(
                row[LOCATION], Quaternion(row[ROTATION]), row[SCALE]
            )
    set_switches(armature, switches)


def path_of(armature: Any, switch: Switch) -> str:
    return f'{armature.pose.bones[switch[0]].path_from_id()}["{switch[1]}"]'


def switches_of(armature: Any, switches: Mapping[Switch, float]) -> dict[Switch, float]:
    """The values that they have now."""
    return {(bone, key): armature.pose.bones[bone][key] for bone, key in switches}


def set_switches(armature: Any, switches: Mapping[Switch, float]) -> None:
    for (bone, key), now in switches_of(armature, switches).items():
        if now != switches[bone, key]:
            armature.pose.bones[bone][key] = type(now)(switches[bone, key])
    armature.update_tag(refresh={"OBJECT", "DATA"})
