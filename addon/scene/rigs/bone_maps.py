"""Which of an armature's bones are the humanoid's joints, and which controls move them."""

import json
from collections.abc import Mapping
from typing import Any

from ...animation.control_rigs import BoneMap, known_map
from ...animation.humanoid_map import JOINTS, SIDES, Bones, is_one_tree, title_of_joint
from ...animation.joint_search import find_joints
from ...core import checks
from ...core.errors import TraverseError, unknown
from ..properties import character_data

Corrections = dict[str, dict[str, str]]
"""Under "bones" and "controls", a bone's name for each joint. An empty name is none."""
BENT = 0.05
"""In radians, at a knee or an elbow in the rest pose."""
_LEAVE_FREE = ("IK", "LIMIT_ROTATION", "LIMIT_LOCATION", "LIMIT_SCALE", "MAINTAIN_VOLUME")


def bones_of(armature: Any) -> Bones:
    posed, world = armature.pose.bones, armature.matrix_world
    numbers = {bone.name: number for number, bone in enumerate(posed)}
    return Bones(
        list(numbers),
        [numbers[bone.parent.name] if bone.parent else -1 for bone in posed],
        [world @ bone.bone.head_local for bone in posed],
        [world @ bone.bone.tail_local for bone in posed],
    )


def corrections_of(armature: Any) -> Corrections:
    """The user's, if it is bound."""
    rig = character_data(armature.parent).rig if armature.parent else None
    stored = rig.corrections if rig and rig.armature == armature else ""
    return {"bones": {}, "controls": {}, **json.loads(stored or "{}")}


def checked(armature: Any, names: object, kind: str) -> dict[str, str]:
    """Joints and bones as a user gave them."""
    given = checks.mapping(names, kind, JOINTS, "joint")
    for joint, name in given.items():
        if checks.text(name, joint) and name not in armature.pose.bones:
            raise unknown("bone", name, armature.pose.bones.keys())
    return given


def check_distinct(bones: Mapping[str, str]) -> None:
    joints: dict[str, str] = {}
    for joint, name in bones.items():
        if name and joints.setdefault(name, joint) != joint:
            both = " and the ".join(map(title_of_joint, (joints[name], joint)))
            raise TraverseError(f'"{name}" cannot be both the {both}')


def bone_map_of(armature: Any, corrections: Corrections | None = None) -> BoneMap:
    """Guessed afresh each time, so that it outlives a change to the rig."""
    corrections, posed = corrections or corrections_of(armature), armature.pose.bones
    given, steered = (
        {joint: name for joint, name in corrections[kind].items() if not name or name in posed}
        for kind in ("bones", "controls")
    )
    known = known_map(posed) or BoneMap(_guess(bones_of(armature), given))
    # A bone that the user has given to one joint is taken from any other.
    found = {joint: name for joint, name in known.bones.items() if name not in given.values()}
    bones = {joint: name for joint in JOINTS if (name := (found | given).get(joint))}
    controls = _controls(armature, bones) | {
        joint: names for joint, names in known.controls.items() if joint in bones
    }
    controls |= {joint: (name,) * bool(name) for joint, name in steered.items() if joint in bones}
    switches = {
        (bone, key): value
        for (bone, key), value in known.switches.items()
        if bone in posed and key in posed[bone]
    }
    return BoneMap(bones, controls, switches)


def has_controls(armature: Any, bone_map: BoneMap) -> bool:
    """Whether it takes more than turning each joint's own bone to pose it."""
    bones = bones_of(armature)
    joints = {joint: bones.names.index(name) for joint, name in bone_map.bones.items()}
    return not is_one_tree(joints, bones.parents) or any(
        bone_map.controls[joint] != (name,) for joint, name in bone_map.bones.items()
    )


def _guess(bones: Bones, given: Mapping[str, str]) -> dict[str, str]:
    numbers = {joint: bones.names.index(name) for joint, name in given.items() if name}
    return {joint: bones.names[bone] for joint, bone in find_joints(bones, numbers).items()}


def own_constraints(armature: Any, bone: Any) -> list[Any]:
    """Those that are at work, and part of the rig. One that aims at a prop is part of the shot."""
    active = (each for each in bone.constraints if each.enabled and each.influence > 0.5)
    return [each for each in active if getattr(each, "target", armature) == armature]


def _controls(armature: Any, bones: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    """A bone is its own control unless a constraint holds it, and IK adds a target and a pole."""
    posed, controls = armature.pose.bones, dict[str, tuple[str, ...]]()
    for joint, name in bones.items():
        is_free = all(each.type in _LEAVE_FREE for each in own_constraints(armature, posed[name]))
        controls[joint] = (name,) * is_free
    for side in SIDES:
        for parts in (("UpperLeg", "LowerLeg", "Foot"), ("UpperArm", "LowerArm", "Hand")):
            upper, lower, end = (side + part for part in parts)
            held = (posed[bones[joint]] for joint in (lower, end) if joint in bones)
            solvers = [
                c for bone in held for c in own_constraints(armature, bone) if c.type == "IK"
            ]
            for solver in solvers[:1]:
                pole = solver.pole_subtarget if solver.pole_target == armature else ""
                if pole and _is_bent(posed, [bones.get(joint) for joint in (upper, lower, end)]):
                    controls[upper] = controls[lower] = ()  # The solver needs no hint from them.
                for joint, name in ((end, solver.subtarget), (upper, pole)):
                    if joint in bones and name in posed and name not in controls[joint]:
                        controls[joint] = (name, *controls[joint])
    return controls


def _is_bent(posed: Any, names: list[str | None]) -> bool:
    if None in names:
        return False
    start, joint, end = (posed[name].bone.head_local for name in names)
    return bool((joint - start).angle(end - joint, 0.0) > BENT)
