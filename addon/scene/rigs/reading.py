"""An armature as a skeleton, and its actions as clips."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...animation.clips import Clip
from ...animation.humanoid_map import find_feet, lineage
from ...animation.skeleton import LOCATION, ROTATION, SCALE, Pose, PoseBuffer, Skeleton
from ...core.errors import TraverseError
from ...core.vectors import Floats
from ..bake.transforms import rotation_path
from .own_pose import hierarchy_of, own_paths
from .scratch_scene import ScratchScene, read, scratch

SAMPLES_A_FRAME = 4
MOST_SAMPLES = 400
MOST_VERTICES = 30_000
"""Of each mesh that is looked at for the outline of the head and the trunk."""
POSABLE = 0.005
"""In heights. A rig whose bones are further than this from our sums has constraints at work."""
_DIRECTIONS = np.array(
    [d for d in itertools.product((-1, -0.4, 0, 0.4, 1), repeat=3) if 1 in np.abs(d)]
)


@dataclass
class Performer:
    skeleton: Skeleton
    clips: dict[str, list[Clip]]
    height: float
    own_paths: set[str]
    """Those of the pose that are the user's."""

    @property
    def standing(self) -> PoseBuffer:
        pose = (
            self.clips["stand"][0].poses[0] if "stand" in self.clips else self.skeleton.rest_pose()
        )
        return PoseBuffer(self.skeleton, pose)


def read_performer(
    armature: Any, space: Matrix, mapped: Sequence[tuple[str, bpy.types.Action]], frame_rate: float
) -> Performer:
    """`space` takes the armature's coordinates to the character's, in metres."""
    bones = [bone.bone for bone in armature.pose.bones]
    if not bones:
        raise TraverseError(f'"{armature.name}" has no bones')
    names, parents, humanoid = hierarchy_of(armature)
    rest = [space @ bone.matrix_local for bone in bones]
    pinned = [bone.use_connect and bone.parent is not None for bone in bones]
    skeleton = Skeleton(names, parents, rest, pinned, humanoid)
    kept, now = own_paths(armature, (action for _, action in mapped)), pose_of(armature.pose.bones)
    for number, bone in enumerate(armature.pose.bones):
        for name, part in parts_of(bone).items():
            if bone.path_from_id(name) in kept:
                skeleton.base[number, part] = now[number, part]
    skeleton.crown = _crown(armature, skeleton, space)
    size = max(PoseBuffer(skeleton, skeleton.rest_pose()).top(), 1e-3)

    sampled: dict[bpy.types.Action, Clip] = {}
    with scratch(armature) as room:
        for _, action in mapped:
            if action not in sampled:
                room.play(action, kept)
                sampled[action] = _sample(room, action, skeleton, space, frame_rate, size)
    clips: dict[str, list[Clip]] = {}
    for name, action in mapped:
        clips.setdefault(name, []).append(sampled[action])
    performer = Performer(skeleton, clips, size, kept)
    performer.height = performer.standing.top()
    return performer


def _sample(
    room: ScratchScene,
    action: bpy.types.Action,
    skeleton: Skeleton,
    space: Matrix,
    frame_rate: float,
    size: float,
) -> Clip:
    first, last = action.frame_range[:]
    count = min(MOST_SAMPLES, math.ceil((last - first) * SAMPLES_A_FRAME)) + 1
    poses, places = [], []
    for frame in np.linspace(first, last, count).tolist():
        bones = room.bones_on(frame)
        poses.append(pose_of(bones))
        places.append(read(bones, "head", 3))
    heads = np.array(places) @ np.array(space)[:3, :3].T + np.array(space)[:3, 3]

    body = skeleton.humanoid
    limbs = [*body.legs, *body.arms] if body else []
    middle = PoseBuffer(skeleton, poses[count // 2])
    if any(
        (middle.at(limb.tip) - Vector(heads[count // 2, limb.tip])).length > POSABLE * size
        for limb in limbs
    ):
        skeleton.humanoid = None
    feet = [limb.tip for limb in body.legs] if body else find_feet(skeleton.names)
    hips = body.hips if body else _main_bone(skeleton, heads)
    ends = heads[:, [limb.end for limb in limbs]]
    clip = Clip(
        action.name,
        first,
        last,
        (last - first) / frame_rate,
        np.array(poses),
        heads[:, feet],
        ends,
        heads[:, hips],
    )
    # Root motion is taken out at the top, where any controls that travel along are carried too.
    carriers = [
        bone
        for bone in reversed(lineage(skeleton.parents, hips))
        if np.ptp(heads[:, bone, :2], axis=0).max() > POSABLE * size
    ]
    clip.measure(skeleton, (*carriers, hips)[0], size)
    return clip


def _main_bone(skeleton: Skeleton, heads: Floats) -> int:
    """Of a rig that is no humanoid: the bone that moves and has the most below it."""
    moves = np.ptp(heads, axis=0).max(axis=1) > 1e-5
    return max(
        range(len(moves)),
        key=lambda bone: (moves[bone], sum(bone in line for line in skeleton.lineages)),
    )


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


def _crown(armature: Any, skeleton: Skeleton, space: Matrix) -> dict[int, list[Vector]]:
    """The outermost vertices of the head and the trunk; or of every bone, if it is no humanoid."""
    body, numbers = skeleton.humanoid, {name: index for index, name in enumerate(skeleton.names)}
    points: dict[int, list[Vector]] = {}
    to_space = space @ armature.matrix_world.inverted_safe()
    for obj in bpy.data.objects:
        for bone, point in _skin(obj, armature, numbers, to_space, skeleton):
            points.setdefault(bone, []).append(point)
    if not points:
        tails = (space @ bone.bone.tail_local for bone in armature.pose.bones)
        points = {index: [tail] for index, tail in enumerate(tails)}
    if body:
        limbs = {limb.upper for limb in (*body.legs, *body.arms)}
        points = {
            bone: found for bone, found in points.items() if not limbs & skeleton.lineages[bone]
        }
    crown = {}
    for bone, found in points.items():
        outermost = np.unique((np.array(found) @ _DIRECTIONS.T).argmax(axis=0))
        crown[bone] = [skeleton.rest[bone].inverted_safe() @ found[index] for index in outermost]
    return crown


def _skin(
    obj: Any, armature: Any, numbers: dict[str, int], to_space: Matrix, skeleton: Skeleton
) -> list[tuple[int, Vector]]:
    """Some of a mesh's vertices at rest, each with the bone that moves it most."""
    is_skinned = obj.type == "MESH" and obj.find_armature() == armature
    is_held = obj.type == "MESH" and obj.parent == armature and obj.parent_bone in numbers
    if not (is_skinned or is_held) or obj.hide_render:
        return []
    vertices = obj.data.vertices
    some = [
        vertices[index] for index in range(0, len(vertices), 1 + len(vertices) // MOST_VERTICES)
    ]
    matrix = to_space @ obj.matrix_world
    if not is_skinned:
        bone, posed = numbers[obj.parent_bone], armature.pose.bones[obj.parent_bone].matrix
        matrix = (
            skeleton.rest[bone] @ (armature.matrix_world @ posed).inverted_safe() @ obj.matrix_world
        )
        return [(bone, matrix @ vertex.co) for vertex in some]
    groups = {
        group.index: numbers[group.name] for group in obj.vertex_groups if group.name in numbers
    }
    weighed = (
        (max(((g.weight, g.group) for g in v.groups if g.group in groups), default=None), v)
        for v in some
    )
    return [(groups[best[1]], matrix @ vertex.co) for best, vertex in weighed if best]
