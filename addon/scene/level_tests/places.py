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
    """Equal while its place and shape on a frame and its motion are, and those of its children."""
    if not is_in_level(scene, obj):
        return None
    with timeline.preserve_frame(scene) as guard:
        names = SceneNames(scene)
        low, high, matrix = names.bounds(obj.name).box_on(frame)
        movers = (each.mover_on(frame) for each in names.volumes([obj.name]))
        shapes = [(m.matrix, p.mesh, p.matrix.tobytes()) for m in movers for p in m.shape.pieces]
        moves = not stays_put(obj) and digests.of_animation(dependencies(guard).upstream([obj]))
    return low, high, matrix.tobytes(), shapes, moves
