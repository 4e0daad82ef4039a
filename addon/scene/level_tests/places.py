"""The objects that tests are about: whether they are still there, and whether they have moved."""

import bpy

from .. import digests
from ..frames import timeline
from ..frames.evaluation import dependencies
from ..level.motion_detection import stays_put
from ..level.names import SceneNames
from ..level.selection import with_backgrounds


def is_in_level(scene: bpy.types.Scene, obj: bpy.types.Object) -> bool:
    return not set(obj.users_scene).isdisjoint(with_backgrounds(scene))


def place_of(scene: bpy.types.Scene, obj: bpy.types.Object, frame: float) -> object:
    """Equal while its bounds on a frame and its motion are."""
    if not is_in_level(scene, obj):
        return None
    with timeline.preserve_frame(scene) as guard:
        low, high, matrix = SceneNames(scene).volume(obj.name).box_on(frame)
        moves = not stays_put(obj) and digests.of_animation(dependencies(guard).upstream([obj]))
    return low, high, matrix.tobytes(), moves
