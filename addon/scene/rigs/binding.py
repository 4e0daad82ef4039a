"""Make an armature a character's body, and give it back as it was."""

import json
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...animation.capture import naming
from ...animation.capture.judging import judged
from ...animation.control_rigs import BoneMap
from ...animation.humanoid_map import missing
from ...core import checks
from ...core.errors import TraverseError
from .. import compat, units
from ..bake import actions
from ..character import characters
from ..character.followers import root_of
from ..character.visuals import visual_of
from ..context import Context
from ..fcurves import keyed_curves_of
from ..frames import poses, timeline
from ..properties import TraverseRig, character_data
from . import bone_maps, pose_rows, switches
from .body_tracks import remove_bakes
from .mannequin_edits import is_plain_mannequin
from .own_pose import own_paths, posed_bones
from .performer import Excerpt, Performer
from .placing import placing_of, standing_place
from .reading import read_performer
from .rig_actions import actions_for, is_too_long
from .rig_checks import doubts_about


def rig_of(root: bpy.types.Object) -> bpy.types.Object | None:
    armature = character_data(root).rig.armature
    return armature if armature and armature.parent == root and armature.users_scene else None


def is_bound(root: bpy.types.Object) -> bool:
    """Also while its rig has been deleted or unparented, until it is unbound."""
    rig = character_data(root).rig
    return bool(rig.armature or rig.replaced)


def check_bound(root: bpy.types.Object) -> None:
    if not is_bound(root):
        raise TraverseError(f'"{root.name}" has no rig')


def required_rig(root: bpy.types.Object) -> bpy.types.Object:
    if armature := rig_of(root):
        return armature
    check_bound(root)
    raise TraverseError(f'the rig of "{root.name}" has been deleted or unparented; unbind it')


def free_armatures(context: Context) -> list[bpy.types.Object]:
    """Those that could be bound, with the selected ones first."""
    found = [
        obj for obj in context.view_layer.objects if obj.type == "ARMATURE" and not root_of(obj)
    ]
    return sorted(found, key=lambda obj: not any(o.select_get() for o in (obj, *obj.children)))


def mapped_clips(root: bpy.types.Object) -> list[tuple[str, bpy.types.Action]]:
    # A row has no clip while the ability that declared it is not installed.
    rows = character_data(root).rig.clips
    return [(row.clip, row.action) for row in rows if row.action and row.clip]


def performer_of(root: bpy.types.Object, extras: Sequence[Excerpt] = ()) -> Performer:
    scene, armature = characters.scene_of(root), required_rig(root)
    check_out_of_edit_mode(armature)
    timeline.depsgraph_of(scene)
    # In the root's own frame, but at the size that it has in the world.
    # That is rounded, or its last digit would depend on which way the root faces on this frame.
    scale = (float(f"{each:.5g}") for each in root.matrix_world.to_scale()[:])
    size = Matrix.Diagonal((*(each * units.metres_per_unit(scene) for each in scale), 1))
    space = size @ armature.matrix_parent_inverse @ armature.matrix_basis
    return read_performer(armature, space, mapped_clips(root), units.frame_rate(scene), extras)


def check_free(armature: Any, root: bpy.types.Object | None = None) -> None:
    """Refuse all but an armature that no other character has, and that can be changed."""
    if not isinstance(armature, bpy.types.Object):
        raise TraverseError(f"a rig must be an armature, not {checks.shown(armature)}")
    if not isinstance(armature.data, bpy.types.Armature):
        raise TraverseError(f'"{armature.name}" is not an armature')
    characters.check_not_linked(armature)
    actions.check_assignable(armature)
    if (owner := root_of(armature)) and owner != root:
        raise TraverseError(f'"{armature.name}" is part of the character "{owner.name}"')
    check_out_of_edit_mode(armature)
    if not armature.data.bones:
        raise TraverseError(f'"{armature.name}" has no bones')
    if not all(armature.scale[:] + armature.delta_scale[:]):
        raise TraverseError(f'"{armature.name}" has a scale of 0')
    if root in armature.children_recursive or not armature.users_scene:
        raise TraverseError(f'"{armature.name}" must be in the scene, and not above the character')


def check_out_of_edit_mode(armature: bpy.types.Object) -> None:
    """Blender has no pose for an armature whose bones are being edited."""
    if armature.mode == "EDIT":
        raise TraverseError(f'"{armature.name}" is in Edit Mode; leave it first')


def bind(
    root: bpy.types.Object, armature: bpy.types.Object, bones: object = None, guess: bool = True
) -> dict[str, bpy.types.Action]:
    """Gives the first action of each clip that was guessed."""
    characters.check_local(root)
    check_free(armature, root)
    corrections = bone_maps.corrections_of(armature)
    corrections["bones"] |= bone_maps.checked(armature, {} if bones is None else bones, "bones")
    bone_maps.check_distinct(corrections["bones"])
    if is_bound(root):
        unbind(root, keep_mannequin=armature == rig_of(root))
    scene, rig = characters.scene_of(root), character_data(root).rig
    timeline.depsgraph_of(scene)
    candidates = {action.name: action for action in actions_for(armature)} if guess else {}
    _list_clips(rig, naming.guess(list(candidates), armature.name), candidates)

    earlier, replaced = actions.action_of(armature), visual_of(root)
    rig.earlier_action, rig.earlier_parent, rig.replaced = earlier, armature.parent, replaced
    rig.earlier = json.dumps(
        {
            "parenting": [
                armature.parent_type,
                armature.parent_bone,
                np.array(armature.matrix_parent_inverse).tolist(),
            ],
            "slot": compat.slot_of(armature),
            "blend": getattr(armature.animation_data, "action_blend_type", "REPLACE"),
            "pose": poses.pose_of(armature),
            "hidden": replaced and [replaced.hide_viewport, replaced.hide_render],
        }
    )
    _stand_on(root, armature, corrections)
    # An active action would override every strip.
    if earlier:
        compat.assign_action(armature, None)
    if replaced:
        replaced.hide_viewport = replaced.hide_render = True
    rig.armature, rig.corrections = armature, json.dumps(corrections)
    try:
        if candidates and not {"stand", "walk", "sprint"} <= clip_map(root).keys():
            rate = units.frame_rate(scene)
            short = [Excerpt(each) for each in candidates.values() if not is_too_long(each, rate)]
            motions = performer_of(root, short).motions
            if verdicts := {
                name: judged(motions[Excerpt(action)])
                for name, action in candidates.items()
                if Excerpt(action) in motions
            }:
                _list_clips(rig, naming.choose(verdicts, armature.name), candidates)
        playable = {clip.name for group in measure(root).clips.values() for clip in group}
    except Exception:
        unbind(root, keep_mannequin=True)
        raise
    for index in reversed(range(len(rig.clips))):
        if rig.clips[index].action.name_full not in playable:
            rig.clips.remove(index)
    return clip_map(root)


def _list_clips(
    rig: TraverseRig, pairs: list[tuple[str, str]], named: dict[str, bpy.types.Action]
) -> None:
    rig.clips.clear()
    for clip, name in pairs:
        row = rig.clips.add()
        row.clip, row.action = clip, named[name]


def clip_map(root: bpy.types.Object) -> dict[str, bpy.types.Action]:
    """The first action of each clip."""
    return dict(reversed(mapped_clips(root)))


def map_joint(root: bpy.types.Object, joint: str, bone: str, control: str) -> Performer:
    """Correct one joint. If that completes the map, stand the rig up by what is now known."""
    armature, rig = required_rig(root), character_data(root).rig
    corrections, before = bone_maps.corrections_of(armature), bone_maps.bone_map_of(armature)
    bone_maps.checked(armature, {joint: control}, "controls")
    if bone_maps.checked(armature, {joint: bone}, "bones")[joint] != before.bones.get(joint, ""):
        others = {
            each: name for each, name in corrections["bones"].items() if name != bone or not name
        }
        corrections["bones"] = others | {joint: bone}
    if control != shown_control(before, joint):
        corrections["controls"].pop(joint, None)
        # Blank is the bone itself, unless it takes away a control that was guessed.
        if control != shown_control(bone_maps.bone_map_of(armature, corrections), joint):
            corrections["controls"][joint] = control
    rig.corrections = json.dumps(corrections)
    after = bone_maps.bone_map_of(armature)
    if missing(before.bones) and not missing(after.bones):
        timeline.depsgraph_of(characters.scene_of(root))
        _stand_on(root, armature, corrections)
    return measure(root)


def shown_control(bone_map: BoneMap, joint: str) -> str:
    """The one that the panel gives: none for a bone that is its own."""
    others = (name for name in bone_map.controls.get(joint, ()) if name != bone_map.bones[joint])
    return next(others, "")


def _stand_on(root: bpy.types.Object, armature: Any, corrections: bone_maps.Corrections) -> None:
    placing, _ = placing_of(armature, corrections)
    unscaled = Matrix.Diagonal((*root.matrix_world.to_scale()[:], 1)).inverted_safe()
    armature.parent, armature.parent_type = root, "OBJECT"
    armature.matrix_parent_inverse = unscaled @ placing


def add_character_with(scene: bpy.types.Scene, armature: bpy.types.Object) -> bpy.types.Object:
    """A character where a rig stands, with that rig bound to it."""
    check_free(armature)
    timeline.depsgraph_of(scene)
    place = standing_place(armature) * units.metres_per_unit(scene)
    position = checks.point(place[:], f'the position of "{armature.name}"')
    root = characters.add_character(scene, position, placing_of(armature)[1])
    bind(root, armature)
    return root


def unbind(root: bpy.types.Object, keep_mannequin: bool = False) -> None:
    characters.check_local(root)
    check_bound(root)
    rig = character_data(root).rig
    earlier = json.loads(rig.earlier)
    armature = rig.armature if rig.armature and rig.armature.parent == root else None
    if armature:
        _give_back(armature, rig, earlier)
    for action in (rig.earlier_action, *(action for _, action in mapped_clips(root))):
        if action and action.users == _uses_by(rig, action):
            actions.keep(action)
    if rig.replaced and rig.replaced.parent == root:
        rig.replaced.hide_viewport, rig.replaced.hide_render = earlier["hidden"]
    rig.armature = rig.earlier_action = rig.earlier_parent = rig.replaced = None
    rig.clips.clear()
    rig.tracks = rig.root_bone = rig.corrections = rig.found = ""
    if armature and not keep_mannequin and is_plain_mannequin(armature):
        ours: list[Any] = [armature, *armature.children]
        bpy.data.batch_remove([*ours, *(obj.data for obj in ours if obj.data.users == 1)])
    timeline.depsgraph_of(characters.scene_of(root))


def _uses_by(rig: TraverseRig, action: bpy.types.Action) -> int:
    return [rig.earlier_action, *(row.action for row in rig.clips)].count(action)


def _give_back(armature: Any, rig: TraverseRig, earlier: dict[str, Any]) -> None:
    actions.check_assignable(armature)
    check_out_of_edit_mode(armature)
    bone_map = bone_maps.bone_map_of(armature)
    clips = [row.action for row in rig.clips if row.action]
    baked = {c.data_path for c in keyed_curves_of(armature) if actions.notes(c.id_data)}
    kept = own_paths(armature, clips, posed_bones(armature, bone_map)) - baked
    own_switches = switches.own(armature.parent, armature, bone_map)
    own = {path: armature.path_resolve(path)[:] for path in kept}
    # With nothing playing, the bones are as the user put them.
    pose = earlier["pose"] | ({} if keyed_curves_of(armature) else poses.pose_of(armature))
    remove_bakes(armature)
    if (playing := actions.action_of(armature)) != rig.earlier_action:
        actions.keep(playing)
    if armature.animation_data or rig.earlier_action:
        compat.assign_action(armature, rig.earlier_action, earlier["slot"])
        armature.animation_data.action_blend_type = earlier.get("blend", "REPLACE")
    armature.parent = rig.earlier_parent
    armature.parent_type, armature.parent_bone, inverse = earlier["parenting"]
    armature.matrix_parent_inverse = Matrix(inverse)
    poses.set_pose(armature, pose | {"": earlier["pose"][""]})
    for path, values in own.items():
        armature.path_resolve(path)[:] = values
    pose_rows.set_switches(armature, own_switches)


def measure(root: bpy.types.Object) -> Performer:
    """Read the rig and its clips again, and note the results for the panel."""
    performer, rig = performer_of(root), character_data(root).rig
    body = performer.skeleton.humanoid
    rig.height, rig.is_humanoid = performer.height, body is not None
    rig.leg = performer.skeleton.length(body.legs[0]) if body else 0.0
    clips = {clip.name: clip for group in performer.clips.values() for clip in group}
    for row in rig.clips:
        if clip := row.action and clips.get(row.action.name_full):
            row.speed, row.contact, row.measured = clip.speed, clip.contact_share, clip.name
    bone_map = performer.found_map
    found = {
        "joints": {
            joint: [name, shown_control(bone_map, joint)] for joint, name in bone_map.bones.items()
        },
        "problem": performer.problem,
        "doubts": doubts_about(required_rig(root), performer),
        "idle": [action.name for _, action in mapped_clips(root) if action.name_full not in clips],
    }
    rig.found = json.dumps(found)
    return performer


def problems_of(root: bpy.types.Object) -> list[str]:
    """What was wrong with its rig when that was last measured, each as a sentence."""
    found = json.loads(character_data(root).rig.found or "{}")
    unposed = f"It cannot be posed, and only plays its own clips: {found.get('problem')}"
    return [*[unposed] * bool(found.get("problem")), *found.get("doubts", ())]
