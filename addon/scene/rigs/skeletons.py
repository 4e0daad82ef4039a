"""An armature as a skeleton that can be posed, with the outline of its skin."""

from typing import Any

import numpy as np
from mathutils import Matrix

from ...animation.capture.lenders import rigid
from ...animation.control_rigs import BoneMap
from ...animation.humanoid_map import humanoid_of, lineage, missing, parent_joint
from ...animation.patches import add_outline, add_patches
from ...animation.recognition.bone_names import eye_side
from ...animation.recognition.figure import Figure
from ...animation.skeleton import UPWARD, Eye, Skeleton
from ...core.vectors import Floats
from .bone_maps import has_controls, own_constraints

SKULL = 0.24
"""In leg lengths, from the head's joint to its top, where there is no skin to tell."""
TRACKING = ("DAMPED_TRACK", "TRACK_TO", "IK")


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
        skeleton.eyes = _eyes_of(armature, skeleton, humanoid.head, bone_map)
    if skin := _skin_by_bone(figure, skeleton, carriers):
        _dress(skeleton, skin)
    return skeleton


def _eyes_of(armature: Any, skeleton: Skeleton, head: int, bone_map: BoneMap) -> list[Eye]:
    """One for each side: a bone that tracks a control which goes with the head, or a free one."""
    if "head" not in bone_map.bones:
        return []
    bones, names = armature.pose.bones, skeleton.names
    heads = {bone_map.bones["head"], *bone_map.controls["head"]}
    to_head = skeleton.rest[head].inverted_safe()

    def anchor_of(bone: Any, depth: int = 1) -> Any:
        """The nearest bone above it that is the head, or is constrained to a part of the head."""
        for above in bone.parent_recursive:
            leaders = _leaders_of(armature, above) if depth else []
            if above.name in heads or any(
                each.name in heads or anchor_of(each, depth - 1) for each in leaders
            ):
                return above
        return None

    found: dict[int, Eye] = {}
    for number, bone in enumerate(bones):
        if not ((side := eye_side(bone.name)) and anchor_of(bone)):
            continue
        held = own_constraints(armature, bone)
        targets = (bones.get(each.subtarget) for each in held if each.type in TRACKING)
        control = next(targets, None) if held else bone
        if control and not own_constraints(armature, control) and (above := anchor_of(control)):
            anchor = names.index(above.name)
            own, mount = (np.array(to_head @ skeleton.rest[b], float) for b in (number, anchor))
            eye = Eye(names.index(control.name), bool(held), own[:3, 3], anchor, mount)
            if side not in found or eye.is_tracking > found[side].is_tracking:
                found[side] = eye
    return list(found.values())


def _leaders_of(armature: Any, bone: Any) -> list[Any]:
    """The bones that constraints have it move with."""
    names = []
    for each in own_constraints(armature, bone):
        if each.type == "ARMATURE":
            names += [target.subtarget for target in each.targets if target.weight > 0.5]
        elif each.type in ("CHILD_OF", "COPY_TRANSFORMS"):
            names.append(each.subtarget)
    return [armature.pose.bones[name] for name in names if name in armature.pose.bones]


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
