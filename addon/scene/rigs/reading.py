"""Read a character's armature as a performer, and try whether it obeys its bone map."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...animation.capture.playable import playable
from ...animation.control_rigs import BoneMap
from ...animation.humanoid_map import LEG, lack_of
from ...animation.recognition.figure import Figure
from ...animation.recognition.joints import has_knees_backwards
from ...animation.sources.clip_types import GAITS, RESTS, clip_types
from ...animation.sources.clips import Clip
from ...core.errors import TraverseError
from ...core.vectors import Floats
from .. import compat
from ..fcurves import keyed_curves_of
from . import switches
from .bone_maps import bone_map_of
from .control_checks import movers_among, posing_problem
from .figures import figure_of, scales_of
from .own_clips import ClipReader
from .own_pose import noted_pose, own_paths, posed_bones
from .performer import Excerpt, Performer
from .pose_rows import parts_of, pose_of
from .rig_actions import actions_for
from .scratch_scene import ScratchScene, scratch
from .skeletons import skeleton_of

Mapped = Sequence[tuple[str, bpy.types.Action]]


def read_performer(
    armature: Any,
    space: Matrix,
    mapped: Mapped,
    frame_rate: float,
    extras: Sequence[Excerpt] = (),
) -> Performer:
    """Of a rig that is bound. `space` takes its coordinates to the character's, in metres."""
    if not armature.pose.bones:
        raise TraverseError(f'"{armature.name}" has no bones')
    actions = list(
        dict.fromkeys([*(action for _, action in mapped), *(each.action for each in extras)])
    )
    scales = scales_of(armature, [action for _, action in mapped])
    own = figure_of(armature, scales)
    bone_map, figure = bone_map_of(armature, figure=own), own.moved(np.array(space, float))
    with scratch(armature) as room:
        legs = [name for joint, name in bone_map.bones.items() if joint.endswith(LEG)]
        room.mute_external_constraints(legs, armature.children)
        performer = _checked_performer(room, armature, figure, scales, space, bone_map, actions)
        performer.found_map, performer.space = bone_map, space
        if not performer.problem:
            joints = {joint: figure.names.index(name) for joint, name in bone_map.bones.items()}
            performer.has_knees_backwards = has_knees_backwards(figure, joints)
        own_switches = switches.own(armature.parent, armature, bone_map)
        reader = ClipReader(room, armature, performer, figure, own_switches, frame_rate)
        # An idle shows best how it stands. Raw capture may have no clip of ours to show it.
        idles = [action for name, action in mapped if name == "stand"]
        reader.stand_up(lambda: idles or ([] if figure.body else actions_for(armature)[:1]))
        made: dict[object, Clip | None] = {}
        for name, action in mapped:
            kind = clip_types()[name]
            key = action, name in GAITS, name in RESTS, kind.loops
            made[key] = made[key] if key in made else reader.clip_of(action, kind)
            if clip := made[key]:
                performer.clips.setdefault(name, []).append(clip)
        for each in dict.fromkeys(extras):
            if reading := reader.read(each.action, each.span):
                is_cut = each.span is not None
                performer.extras[each] = playable(reading, reader.height, False, each.loops, is_cut)
                performer.motions |= {each: reading.motion} if reading.motion else {}
    performer.height = performer.standing.top()
    return performer


def _checked_performer(
    room: ScratchScene,
    armature: Any,
    figure: Figure,
    scales: Floats,
    space: Matrix,
    bone_map: BoneMap,
    actions: Sequence[bpy.types.Action],
) -> Performer:
    """As a humanoid if it obeys the map, and else as one that only plays its clips."""
    skeleton, posed = (
        skeleton_of(armature, figure, scales, bone_map),
        posed_bones(armature, bone_map),
    )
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
        above = skeleton.lineages[skeleton.names.index(bone_map.bones["hips"])]
        roots = (each for each in suspects if skeleton.parents[each] < 0 or each in above)
        held += [each for each in roots if bones[each].children]
    kept = own_paths(armature, actions, posed | {bones[number].name for number in held})
    noted, own = noted_pose(armature.parent), {}
    for number, bone in enumerate(bones):
        for name, part in parts_of(bone).items():
            path, rest = bone.path_from_id(name), skeleton.base[number, part].tolist()
            values = now[number, part].tolist() if path in kept else noted.get(path, rest)
            if name != "scale" and values != rest:
                skeleton.base[number, part] = own[path] = values
    problem = lack_of(bone_map.bones)
    if skeleton.humanoid and (
        problem := posing_problem(room, skeleton, skeleton.humanoid, bone_map, space)
    ):
        performer = _checked_performer(room, armature, figure, scales, space, BoneMap({}), actions)
        performer.problem = problem
        return performer
    return Performer(
        skeleton, BoneMap({}) if problem else bone_map, kept, held, problem, own_pose=own
    )
