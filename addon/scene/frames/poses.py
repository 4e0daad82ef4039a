"""Read and write the transform channels of an object and its bones."""

from typing import Any

import bpy

CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
DELTAS = ("delta_location", "delta_scale")
Pose = dict[str, list[tuple[float, ...]]]


def pose_of(obj: bpy.types.Object) -> Pose:
    """The channels of an object, under the empty name, and of each of its bones."""
    return {
        name: [getattr(item, channel)[:] for channel in _channels(name)]
        for name, item in _posable(obj)
    }


def set_pose(obj: bpy.types.Object, pose: Pose) -> None:
    for name, item in _posable(obj):
        for channel, value in zip(_channels(name), pose.get(name, ()), strict=False):
            if getattr(item, channel)[:] != tuple(value):
                setattr(item, channel, value)


def _channels(bone: str) -> tuple[str, ...]:
    return CHANNELS if bone else (*CHANNELS, *DELTAS)


def _posable(obj: bpy.types.Object) -> list[tuple[str, Any]]:
    return [("", obj), *(obj.pose.bones.items() if obj.pose else ())]
