"""An armature as a performer: a skeleton that can be posed, and its actions as clips."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...animation.clips import Clip
from ...animation.control_rigs import BoneMap, Switch
from ...animation.humanoid_map import LEG, REQUIRED, lineage, missing, title_of_joint
from ...animation.limb_names import find_feet
from ...animation.skeleton import PoseBuffer, Skeleton
from ...animation.stance import is_on_all_fours, is_stance, stance_of
from ...core.errors import TraverseError
from ...core.vectors import Floats
from .. import compat
from ..fcurves import keyed_curves_of
from .control_checks import movers_among, posing_problem
from .own_pose import own_paths, posed_bones
from .pose_rows import parts_of, pose_of, read
from .scratch_scene import ScratchScene, scratch
from .skeletons import skeleton_of

SAMPLES_A_FRAME, USUAL_SAMPLES, MOST_SAMPLES = 4, 130, 400
"""A gait is short and quick. A longer clip gets fewer samples in each frame."""
STILL = 1e-3
TRAVELS = 0.005
"""In heights. A bone that goes further than this over the ground may carry root motion."""

Mapped = Sequence[tuple[str, bpy.types.Action]]


@dataclass
class Performer:
    skeleton: Skeleton
    bone_map: BoneMap
    """Empty unless it can be posed."""
    own_paths: set[str]
    """Those of the pose that are the user's."""
    held: list[int] = field(default_factory=list)
    """The bones of a control rig that are kept at rest, as they would fight its controls."""
    problem: str = ""
    """Why it cannot be posed."""
    clips: dict[str, list[Clip]] = field(default_factory=dict)
    """Less any that do not move a humanoid."""
    extras: dict[str, Clip] = field(default_factory=dict)
    """The same for actions that are no clip of ours, by their names."""
    height: float = 0.0

    @property
    def standing(self) -> PoseBuffer:
        pose = (
            self.clips["stand"][0].poses[0] if "stand" in self.clips else self.skeleton.rest_pose()
        )
        return PoseBuffer(self.skeleton, pose)


def read_performer(
    armature: Any,
    space: Matrix,
    bone_map: BoneMap,
    mapped: Mapped,
    frame_rate: float,
    own_switches: Mapping[Switch, float],
    extras: Sequence[bpy.types.Action] = (),
) -> Performer:
    """`space` takes the armature's coordinates to the character's, in metres."""
    if not armature.pose.bones:
        raise TraverseError(f'"{armature.name}" has no bones')
    actions = list(dict.fromkeys([*(action for _, action in mapped), *extras]))
    with scratch(armature) as room:
        legs = [name for joint, name in bone_map.bones.items() if joint.endswith(LEG)]
        room.mute_external_constraints(legs, armature.children)
        performer = _checked_performer(room, armature, space, bone_map, actions)
        skeleton = performer.skeleton
        performer.height = max(performer.standing.top(), 1e-3)
        room.play(None, performer.own_paths, own_switches)
        unplayed, sampled = _joint_matrices(room.bones_on(0), performer), {}
        for action in actions:
            room.play(action, performer.own_paths, own_switches)
            sampled[action] = _sample(room, action, performer, space, frame_rate, unplayed)
    for name, action in mapped:
        if clip := sampled[action]:
            performer.clips.setdefault(name, []).append(clip)
    performer.extras = {action.name_full: clip for action in extras if (clip := sampled[action])}
    body = skeleton.humanoid
    if body and not (is_stance(skeleton, body) or is_on_all_fours(performer.standing, body)):
        idle = performer.standing.pose if "stand" in performer.clips else None
        skeleton.stand_in(stance_of(skeleton, body, idle))
    performer.height = performer.standing.top()
    return performer


def _checked_performer(
    room: ScratchScene,
    armature: Any,
    space: Matrix,
    bone_map: BoneMap,
    actions: Sequence[bpy.types.Action],
) -> Performer:
    """As a humanoid if it obeys the map, and else as one that only plays its clips."""
    skeleton, posed = skeleton_of(armature, space, bone_map), posed_bones(armature, bone_map)
    bones, now, held = armature.pose.bones, pose_of(armature.pose.bones), []
    if skeleton.controls:
        curves = [curve for action in actions for curve in compat.fcurves_for(action, armature)]
        keyed = {c.data_path.rpartition(".")[0] for c in (*curves, *keyed_curves_of(armature))}
        suspects = [
            number
            for number, bone in enumerate(bones)
            if bone.name not in posed
            and (
                bone.path_from_id() in keyed or not np.allclose(now[number], skeleton.base[number])
            )
        ]
        held = movers_among(room, skeleton, bone_map, suspects)
        # A root would go on travelling under the joints, after a clip's root motion is taken out.
        held += [each for each in suspects if skeleton.parents[each] < 0 and bones[each].children]
    kept = own_paths(armature, actions, posed | {bones[number].name for number in held})
    for number, bone in enumerate(bones):
        for name, part in parts_of(bone).items():
            if bone.path_from_id(name) in kept:
                skeleton.base[number, part] = now[number, part]
    performer = Performer(skeleton, bone_map, kept, held)
    if skeleton.humanoid and (
        problem := posing_problem(room, skeleton, skeleton.humanoid, bone_map, space)
    ):
        performer = _checked_performer(room, armature, space, BoneMap({}), actions)
        performer.problem = problem
    elif lacking := missing(bone_map.bones):
        limbs = [joint for joint in lacking if joint != "hips"] or lacking
        named = "arms or legs" if len(limbs) > 6 else ", ".join(map(title_of_joint, limbs))
        performer.bone_map, performer.problem = BoneMap({}), f"it has no {named}"
    return performer


def _joint_matrices(bones: Any, performer: Performer) -> Floats:
    """Not of the collarbones: Rigify leaves its own free, for any clip with their names to move."""
    names = performer.bone_map.bones
    rows = [bones[names[joint]].matrix for joint in (*REQUIRED, "head") if joint in names]
    return np.array(rows).reshape(-1, 4, 4)


def _moves(played: Floats, unplayed: Floats) -> bool:
    """Whether the joints move in time, or are at least posed against the hips, which come first."""
    first, plain = (np.linalg.pinv(each[0]) @ each for each in (played[0], unplayed))
    return bool(max(np.ptp(played, axis=0).max(), np.abs(first - plain).max()) > STILL)


def _sample(
    room: ScratchScene,
    action: bpy.types.Action,
    performer: Performer,
    space: Matrix,
    frame_rate: float,
    unplayed: Floats,
) -> Clip | None:
    """None if it leaves every joint as it is, as the clips of another skeleton may."""
    skeleton, body, size = performer.skeleton, performer.skeleton.humanoid, performer.height
    first, last = action.frame_range[:]
    density = min(max(USUAL_SAMPLES // max(last - first, 1), 1), SAMPLES_A_FRAME)
    count = min(MOST_SAMPLES, math.ceil((last - first) * density)) + 1
    poses, places, matrices = [], [], []
    for frame in np.linspace(first, last, count).tolist():
        bones = room.bones_on(frame)
        matrices.append(_joint_matrices(bones, performer))
        pose, heads = pose_of(bones), read(bones, "head", 3)
        if body and skeleton.controls:
            buffer = PoseBuffer(skeleton, np.vstack([pose, skeleton.base[len(pose) :]]))
            buffer.pose[performer.held] = skeleton.base[performer.held]
            for joint, name in performer.bone_map.bones.items():
                buffer.place(body.joints[joint], space @ bones[name].matrix)
            joints = [bones[name].head for name in performer.bone_map.bones.values()]
            pose, heads = buffer.pose, np.vstack([heads, joints])
        poses.append(pose)
        places.append(heads)
    if body and not _moves(np.array(matrices), unplayed):
        return None
    heads = np.array(places) @ np.array(space)[:3, :3].T + np.array(space)[:3, 3]

    limbs = body.limbs if body else ()
    feet = [limb.tip for limb in body.legs] if body else find_feet(skeleton.names)
    hips = body.hips if body else _main_bone(skeleton, heads)
    ends = heads[:, [limb.end for limb in limbs]]
    clip = Clip(
        action.name_full,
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
        if np.ptp(heads[:, bone, :2], axis=0).max() > TRAVELS * size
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
