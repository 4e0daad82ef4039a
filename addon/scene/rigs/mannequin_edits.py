"""Tell a mannequin that is as it was made from one that the user has changed."""

import zlib
from typing import Any

from .. import digests
from ..frames import poses
from ..frames.dependencies import Dependencies

DIGEST, POSE = "traverse_model_digest", "traverse_model_pose"
"""Custom properties that say how it was made."""
_WORKED_OUT = ("matrix_world", "matrix_local", "matrix_basis", "dimensions", "pose_position")
_IN_ATTRIBUTES = (
    "vertices",
    "edges",
    "loops",
    "polygons",
    "loop_triangles",
    "corner_normals",
    "loop_triangle_polygons",
    "vertex_normals",
    "polygon_normals",
)
_POSED = (*poses.CHANNELS, "matrix", "parent", "matrix_parent_inverse", "animation_data")


def note_as_made(armature: Any) -> None:
    armature[DIGEST], armature[POSE] = _digest(armature), _pose_digest(armature)


def _pose_digest(armature: Any) -> str:
    matrices = [[row[:] for row in bone.matrix_basis] for bone in armature.pose.bones]
    return f"{zlib.crc32(repr(matrices).encode()):08x}"


def _digest(armature: Any) -> str:
    """Changes with any edit to a mannequin, but not as it is bound, posed or resized."""
    bodies = [child for child in armature.children if child.type == "MESH"]
    paints = [paint for body in bodies for paint in body.data.materials if paint]
    parts = [armature.data, *armature.children, *(body.data for body in bodies), *paints]
    parts += [paint.node_tree for paint in paints if paint.node_tree]
    weights = [[(g.group, g.weight) for g in v.groups] for b in bodies for v in b.data.vertices]
    sizes = [bone.scale[:] for bone in armature.pose.bones]
    return "".join(
        [
            digests.of_settings(parts, (*_WORKED_OUT, *_IN_ATTRIBUTES)),
            digests.of_settings([armature], (*_WORKED_OUT, *_POSED, DIGEST, POSE)),
            f"{zlib.crc32(repr((weights, sizes)).encode()):08x}",
        ]
    )


def is_plain_mannequin(armature: Any) -> bool:
    """One that the user has not changed, animated or used can be made again, so it can go."""
    animation = armature.animation_data
    if animation and (animation.action or animation.nla_tracks or animation.drivers):
        return False
    is_at_rest = all(bone.matrix_basis.is_identity for bone in armature.pose.bones)
    family = {armature, *armature.children}
    return bool(
        DIGEST in armature
        and (is_at_rest or armature.get(POSE) == _pose_digest(armature))
        and armature[DIGEST] == _digest(armature)
        and all(user.id_type == "COLLECTION" for user in Dependencies().users_of(family) - family)
    )
