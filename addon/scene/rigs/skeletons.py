"""An armature as a skeleton that can be posed, with the outline of its skin."""

from typing import Any

import numpy as np
from mathutils import Matrix

from ...animation.capture.lenders import rigid
from ...animation.control_rigs import BoneMap
from ...animation.humanoid_map import humanoid_of, lineage, missing, parent_joint
from ...animation.patches import add_outline, add_patches
from ...animation.recognition.figure import Figure
from ...animation.skeleton import UPWARD, Skeleton
from ...core.vectors import Floats
from .bone_maps import has_controls, own_constraints

SKULL = 0.24
"""In leg lengths, from the head's joint to its top, where there is no skin to tell."""


def skeleton_of(armature: Any, figure: Figure, scales: Floats, bone_map: BoneMap) -> Skeleton:
    """The figure is in the character's space, in metres."""
    bones = [bone.bone for bone in armature.pose.bones]
    names, parents = list(figure.names), list(figure.parents)
    rest = [Matrix(matrix) for matrix in figure.matrices.tolist()]
    pinned = [bone.use_connect and bone.parent is not None for bone in bones]
    joints = {joint: names.index(name) for joint, name in bone_map.bones.items()}
    carriers, controls, followers = {}, [], []
    if not missing(joints) and has_controls(armature, bone_map):
        added = {joint: len(bones) + number for number, joint in enumerate(joints)}
        for joint, bone in joints.items():
            names.append(f"({joint})")
            parents.append(added.get(parent_joint(joint, joints) or "", -1))
            rest.append(rigid(figure.matrices[bone]))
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
    skeleton = Skeleton(names, parents, rest, pinned, humanoid, controls, followers, scales)
    for number, bone in enumerate(bones):
        if not bone.use_local_location:
            skeleton.location_axes[number] = bone.matrix.transposed()
        if not bone.use_inherit_rotation:
            skeleton.hinges[number] = np.array(skeleton.frame_of(number).to_3x3(), float)
        held = own_constraints(armature, armature.pose.bones[number])
        if any(each.type in ("ARMATURE", "CHILD_OF", "COPY_TRANSFORMS") for each in held):
            skeleton.led.add(number)
    if humanoid:
        left, right = (
            [
                bone
                for bone in sorted(figure.body)
                if names.index(bone_map.bones[hand]) in lineage(parents, bone)[1:]
                and not own_constraints(armature, armature.pose.bones[bone])
            ]
            for hand in ("leftHand", "rightHand")
        )
        skeleton.fingers = left, right
    if skin := _skin_by_bone(figure, skeleton, carriers):
        _dress(skeleton, skin)
    return skeleton


def add_stick_figure(skeleton: Skeleton) -> None:
    """Outline a skeleton that has no skin by its joints. Importers make up the tails of bones."""
    body = skeleton.humanoid
    bones = body.joints.values() if body else range(len(skeleton.names))
    points = {bone: [skeleton.rest_at(bone)] for bone in bones}
    if body:
        points[body.head].append(
            skeleton.rest_at(body.head) + UPWARD * SKULL * skeleton.length(body.legs[0])
        )
    _dress(skeleton, {bone: np.array(each) for bone, each in points.items()})


def _dress(skeleton: Skeleton, skin: dict[int, Floats]) -> None:
    add_outline(skeleton, skin)
    if skeleton.humanoid:
        add_patches(skeleton, skeleton.humanoid, skin)


def _skin_by_bone(
    figure: Figure, skeleton: Skeleton, carriers: dict[int, int]
) -> dict[int, Floats]:
    """On a control rig, a bone's skin goes to the joint that carries it."""
    body, parts = skeleton.humanoid, dict[int, list[Floats]]()
    for bone, points in figure.body.items():
        parts.setdefault(carriers.get(bone, bone), []).append(points)
    for bone, points in figure.props.items():
        carrier = carriers.get(bone, bone)
        # Beside a skin, what hangs on a bone is a prop, such as a sword. A hat is part of the head.
        if not body or body.head in skeleton.lineages[carrier]:
            parts.setdefault(carrier, []).append(points)
    return {bone: np.concatenate(each) for bone, each in parts.items()}
