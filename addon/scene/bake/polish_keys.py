"""Key a pose over a bake, so that it changes only the frames near it."""

from collections.abc import Sequence
from typing import Any

from .. import compat
from ..rigs.pose_rows import parts_of


def key_pose(rig: Any, bones: Sequence[Any], frame: int, span: int) -> None:
    """A layer's first key would hold for the whole shot, so each side gets one that adds nothing.

    A side that has a key within the span is left to that one.
    """
    # A new key has the animation evaluated again, which would undo the rest of the pose.
    pose = [(bone, name, getattr(bone, name)[:]) for bone in bones for name in parts_of(bone)]
    for bone, name, values in pose:
        path, sides = bone.path_from_id(name), (frame - span, frame + span)
        held = {c.array_index: list(map(c.evaluate, sides)) for c in _curves(rig, path)}
        setattr(bone, name, values)
        bone.keyframe_insert(name, frame=frame, group=bone.name)
        # On a Combine layer, a property's default adds nothing.
        defaults = bone.bl_rna.properties[name].default_array
        for curve in _curves(rig, path):
            keys, index = curve.keyframe_points, curve.array_index
            for side, value in zip(sides, held.get(index, [defaults[index]] * 2), strict=True):
                if not any(0 < (key.co.x - frame) / (side - frame) <= 1 for key in keys):
                    keys.insert(side, value)
            curve.update()


def _curves(rig: Any, path: str) -> list[Any]:
    played = compat.played_fcurves(rig.animation_data) if rig.animation_data else ()
    return [curve for curve in played if curve.data_path == path]
