"""An armature as a skeleton, with the outline of its skin."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...animation.control_rigs import BoneMap
from ...animation.humanoid_map import humanoid_of, lineage, missing, parent_joint
from ...animation.patches import add_patches, outermost
from ...animation.skeleton import Skeleton
from ...core.vectors import Floats
from .bone_maps import bones_of, has_controls, own_constraints

MOST_VERTICES = 30_000
"""Of each mesh that is looked at for the outline."""


def skeleton_of(armature: Any, space: Matrix, bone_map: BoneMap) -> Skeleton:
    """`space` takes the armature's coordinates to the character's, in metres."""
    bones, tree = [bone.bone for bone in armature.pose.bones], bones_of(armature)
    names, parents = list(tree.names), list(tree.parents)
    rest = [space @ bone.matrix_local for bone in bones]
    pinned = [bone.use_connect and bone.parent is not None for bone in bones]
    joints = {joint: names.index(name) for joint, name in bone_map.bones.items()}
    carriers, controls, followers = {}, [], []
    if not missing(joints) and has_controls(armature, bone_map):
        added = {joint: len(bones) + number for number, joint in enumerate(joints)}
        for joint, bone in joints.items():
            names.append(f"({joint})")
            parents.append(added.get(parent_joint(joint, joints) or "", -1))
            rest.append(rest[bone])
            pinned.append(False)
            controls += [(names.index(name), added[joint]) for name in bone_map.controls[joint]]
        above = {bone for control, _ in controls for bone in lineage(parents, control)}
        moved = {bone: added[joint] for joint, bone in joints.items()} | dict(controls)
        for bone in sorted(above - dict(controls).keys()):
            held = own_constraints(armature, armature.pose.bones[bone])
            copied = [each.subtarget for each in held if each.type == "COPY_TRANSFORMS"]
            leaders = [bone, *(names.index(name) for name in copied if name in names)]
            for leader in [each for each in leaders if each in moved][:1]:
                controls.append((bone, moved[leader]))
                followers.append(bone)
        controls.sort(key=lambda pair: len(lineage(parents, pair[0])))
        mapped = dict(controls) | {bone: added[joint] for joint, bone in joints.items()}
        for bone in range(len(bones)):
            found = (mapped[each] for each in lineage(parents, bone) if each in mapped)
            carriers[bone] = next(found, added["hips"])
        joints = added
    humanoid = None if missing(joints) else humanoid_of(joints, parents)
    skeleton = Skeleton(names, parents, rest, pinned, humanoid, controls, followers)
    for number, bone in enumerate(bones):
        if not bone.use_local_location:
            skeleton.location_axes[number] = bone.matrix.transposed()
        if not bone.use_inherit_rotation:
            skeleton.hinges[number] = rest[number].to_3x3().to_4x4()
        held = own_constraints(armature, armature.pose.bones[number])
        if any(each.type in ("ARMATURE", "CHILD_OF", "COPY_TRANSFORMS") for each in held):
            skeleton.led.add(number)
    skin = _skin_by_bone(armature, skeleton, space, carriers)
    for bone, points in skin.items():
        own = skeleton.rest[bone].inverted_safe()
        skeleton.outline[bone] = [own @ Vector(point) for point in outermost(points)]
    if humanoid:
        add_patches(skeleton, humanoid, skin)
    return skeleton


def _skin_by_bone(
    armature: Any, skeleton: Skeleton, space: Matrix, carriers: dict[int, int]
) -> dict[int, Floats]:
    """On a control rig, a bone's skin goes to the joint that carries it."""
    numbers = {bone.name: index for index, bone in enumerate(armature.pose.bones)}
    to_space = space @ armature.matrix_world.inverted_safe()
    found = {obj: _skin(obj, armature, numbers, to_space, skeleton) for obj in bpy.data.objects}
    # Beside a skin, what hangs on a bone is a prop, such as a sword. A hat is part of the head.
    body = skeleton.humanoid
    if body and any(pairs and not obj.parent_bone for obj, pairs in found.items()):
        for obj in [obj for obj, pairs in found.items() if pairs and obj.parent_bone]:
            if body.head not in skeleton.lineages[carriers.get(bone := found[obj][0][0], bone)]:
                del found[obj]
    skin = [pair for pairs in found.values() for pair in pairs]
    bones = [bone.bone for bone in armature.pose.bones]
    bones = [bone for bone in bones if bone.use_deform] or bones
    points: dict[int, list[Vector]] = {}
    for bone, point in skin or [(numbers[bone.name], space @ bone.tail_local) for bone in bones]:
        points.setdefault(carriers.get(bone, bone), []).append(point)
    return {bone: np.array(each, float) for bone, each in points.items()}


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
