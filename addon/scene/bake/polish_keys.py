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
            index = curve.array_index
            for key in (key for key in curve.keyframe_points if key.co.x == frame):
                key.type = "KEYFRAME" if key.type == "GENERATED" else key.type
            for side, value in zip(sides, held.get(index, [defaults[index]] * 2), strict=True):
                _fade_out(curve.keyframe_points, frame, side, value)
            curve.update()


def _fade_out(keys: Any, frame: int, side: int, value: float) -> None:
    """Two poses whose fades would overlap are joined directly."""
    shares = [(key.co.x - frame) / (side - frame) for key in keys]
    stale = [n for n, key in enumerate(keys) if 0 < shares[n] < 1 and key.type == "GENERATED"]
    others = [share for number, share in enumerate(shares) if number not in stale]
    for number in reversed(stale):
        keys.remove(keys[number])
    if not any(0 < share <= (2 if stale else 1) for share in others):
        keys.insert(side, value).type = "GENERATED"


def _curves(rig: Any, path: str) -> list[Any]:
    played = compat.played_fcurves(rig.animation_data) if rig.animation_data else ()
    return [curve for curve in played if curve.data_path == path]
