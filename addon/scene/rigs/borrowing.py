"""Give a character the clips of another humanoid, as new actions of its own rig."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...animation.capture import naming
from ...animation.capture.judging import judged
from ...animation.capture.lenders import NoHumanoidError
from ...animation.capture.retargeting import retargeted
from ...core import checks
from ...core.errors import TraverseError
from ...core.work import Work, finish
from .. import units
from ..bake import actions, tables
from ..character import characters
from ..character.followers import LENDER
from ..context import custom
from ..frames import timeline
from ..properties import character_data
from . import binding, bone_keys, clip_files, pose_rows
from .bone_maps import is_bound_rig
from .lending import LentClip, lent_by
from .performer import Performer
from .rig_actions import actions_for, held_by, is_too_long

BORROWED = "traverse_borrowed"
"""On a retargeted action: a digest of its source and of the rig that it was made for."""


class Loan(NamedTuple):
    clip_map: dict[str, bpy.types.Action]
    actions: list[bpy.types.Action]
    """One for each clip that was lent."""
    chosen: list[str]
    """Those of our clips that some of them now are."""
    passed_over: Sequence[str] = ()
    """Why each file or action that gave no clip did not."""


def lenders_to(root: bpy.types.Object) -> list[bpy.types.Object]:
    own = binding.rig_of(root)
    return [obj for obj in bpy.data.objects if obj.type == "ARMATURE" and obj.pose and obj != own]


def use_clips(root: bpy.types.Object, armature: Any) -> Loan:
    borrower = _borrower(root)
    if checked_armature(armature) == binding.required_rig(root):
        raise TraverseError(f'"{armature.name}" is the character\'s own rig')
    offered, passed_over = offered_by(root, armature)
    rate = units.frame_rate(characters.scene_of(root))
    if not (lent := lent_by_armature(root, armature, offered, rate)):
        raise TraverseError(f'"{armature.name}" has no action that moves it')
    clips = list(lent.values())
    if is_bound_rig(armature):
        listed = binding.mapped_clips(armature.parent)
        rows = [(name, list(lent).index(action)) for name, action in listed if action in lent]
    else:
        rows = _rows_for(root, clips, armature.name)
    loan = _add(root, borrower, clips, rows)
    mark_as_lender(armature)
    return loan._replace(passed_over=passed_over)


def checked_armature(armature: Any) -> bpy.types.Object:
    if not (isinstance(armature, bpy.types.Object) and armature.type == "ARMATURE"):
        shown = f'"{armature.name}"' if hasattr(armature, "name") else checks.shown(armature)
        raise TraverseError(f"clips come from an armature, not {shown}")
    return armature


def offered_by(root: bpy.types.Object, armature: Any) -> tuple[list[bpy.types.Action], list[str]]:
    """An armature's actions, and why any were passed over."""
    _check_can_lend(armature)
    rig = binding.required_rig(root)
    listed = binding.mapped_clips(armature.parent) if is_bound_rig(armature) else []
    theirs = held_by(armature) | {action for _, action in listed}
    # With the same bone names, the borrower's own clips would fit the lender too.
    own = held_by(rig) | {action for _, action in binding.mapped_clips(root)}
    offered = [
        action
        for action in actions_for(armature)
        if action in theirs or armature == rig or not (action in own or BORROWED in custom(action))
    ]
    rate = units.frame_rate(characters.scene_of(root))
    short = [action for action in offered if not is_too_long(action, rate)]
    left = [f'"{action.name}" is too long for a clip' for action in offered if action not in short]
    # If all are too long, reading them refuses, and says so.
    return short or offered, left


def retarget_action(root: bpy.types.Object, armature: Any, action: bpy.types.Action) -> Any:
    """An action of the character's rig, which is not put in its list of clips."""
    borrower = _borrower(root)
    rate = units.frame_rate(characters.scene_of(root))
    if not (lent := lent_by_armature(root, armature, [action], rate)):
        raise TraverseError(f'"{armature.name}" is not moved by "{action.name}"')
    [made] = _actions_of(root, borrower, [lent[action]])
    mark_as_lender(armature)
    return made


def import_clips(root: bpy.types.Object, paths: Sequence[Path]) -> Work[Loan]:
    """Nothing is changed until every file has been read."""
    borrower, found = _borrower(root), clip_files.files_among(paths)
    clips, passed_over, scene = list[LentClip](), [], characters.scene_of(root)
    for number, (path, is_in_a_folder) in enumerate(found.items(), 1):
        yield f"Reading {path.name}, {number} of {len(found)}"
        try:
            clips += clip_files.clips_in(path, scene, units.frame_rate(scene))
        except clip_files.NoClipError as error:
            if not is_in_a_folder:
                raise
            passed_over.append(str(error))
    if not clips:
        raise TraverseError(passed_over[0] if passed_over else "give at least one file or folder")
    return _add(root, borrower, clips, _rows_for(root, clips, ""))._replace(passed_over=passed_over)


def _borrower(root: bpy.types.Object) -> Performer:
    characters.check_local(root)
    return humanoid_of(root, "clips")


def humanoid_of(root: bpy.types.Object, what: str, is_measured: bool = False) -> Performer:
    """It is refused unless it can be posed. `is_measured` notes its size for the panel."""
    performer = (binding.measure if is_measured else binding.performer_of)(root)
    if performer.problem:
        name = binding.required_rig(root).name
        raise TraverseError(f'"{name}" cannot take on {what}: {performer.problem}')
    return performer


def _check_can_lend(armature: Any) -> None:
    binding.check_out_of_edit_mode(armature)
    if armature.pose is None:
        raise TraverseError(f'"{armature.name}" must be in a scene to lend its clips')


def lent_by_armature(
    root: bpy.types.Object, armature: Any, offered: Sequence[bpy.types.Action], frame_rate: float
) -> Mapping[bpy.types.Action, LentClip]:
    _check_can_lend(armature)
    timeline.depsgraph_of(scene := characters.scene_of(root))
    try:
        return lent_by(armature, offered, units.frame_rate(scene), frame_rate)
    except NoHumanoidError as error:
        message = f'"{armature.name}" is no humanoid to take clips from: {error}'
        raise TraverseError(message) from None


def mark_as_lender(armature: Any) -> None:
    """It most often still stands where it was imported, in the middle of the level."""
    if armature.library and not is_bound_rig(armature):
        armature.library[LENDER] = sorted({*armature.library.get(LENDER, ()), armature.name})
    elif not is_bound_rig(armature):
        armature[LENDER] = True
    armature.update_tag()


def _rows_for(root: bpy.types.Object, clips: Sequence[LentClip], rig: str) -> list[tuple[str, int]]:
    """Pairs of one of our clips and the number of the lent clip that is best for it."""
    names = {f"{clip.title}.{number}": number for number, clip in enumerate(clips)}
    verdicts = {name: judged(clips[number].motion) for name, number in names.items()}
    listed = [name for name, _ in _without_runs_as_walks(binding.mapped_clips(root))]
    return [(clip, names[name]) for clip, name in naming.choose(verdicts, rig, listed)]


def _without_runs_as_walks(rows: Sequence[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """A run is offered as a walk too, for when Walk Speed is high, but that row is the run's."""
    return [(name, clip) for name, clip in rows if name != "walk" or ("sprint", clip) not in rows]


def _add(
    root: bpy.types.Object,
    borrower: Performer,
    clips: Sequence[LentClip],
    rows: Sequence[tuple[str, int]],
) -> Loan:
    rig, made = character_data(root).rig, _actions_of(root, borrower, clips)
    replaced = {name for name, _ in _without_runs_as_walks(rows)}
    runs = {action for name, action in binding.mapped_clips(root) if name == "sprint"}
    added = dict.fromkeys((name, made[number]) for name, number in rows)
    for index in reversed(range(len(rig.clips))):
        row = rig.clips[index]
        kind = "sprint" if row.clip == "walk" and row.action in runs else row.clip
        if kind in replaced or (row.clip, row.action) in added:
            actions.keep(row.action)
            rig.clips.remove(index)
    for name, action in added:
        row = rig.clips.add()
        row.clip, row.action = name, action
    rig.active_clip = 0
    binding.measure(root)
    return Loan(binding.clip_map(root), made, list(dict.fromkeys(name for name, _ in rows)))


def _actions_of(
    root: bpy.types.Object, borrower: Performer, clips: Sequence[LentClip]
) -> list[bpy.types.Action]:
    """One for each clip: that which was made of it before, or else a new one."""
    armature: Any = binding.required_rig(root)
    skeleton, rate = borrower.skeleton, units.frame_rate(characters.scene_of(root))
    assert skeleton.humanoid
    modes = [(bone.name, bone.rotation_mode) for bone in armature.pose.bones]
    target = repr((modes, pose_rows.rest_of(armature).tolist(), borrower.bone_map, rate))
    keys = [
        hashlib.sha256((clip.source + clip.title + target).encode()).hexdigest() for clip in clips
    ]
    # A copy that the user has made of one has its digest too, but not its name.
    names = {f"{armature.name} {clip.title}" for clip in clips}
    earlier = sorted(bpy.data.actions, key=lambda action: action.name not in names)[::-1]
    known = {custom(each)[BORROWED]: each for each in earlier if BORROWED in custom(each)}
    curves = {}
    for key, clip in zip(keys, clips, strict=True):
        if key not in known and key not in curves:
            rig = finish(retargeted(clip.motion, skeleton, skeleton.humanoid))
            rig.move_controls()
            frames = 1 + np.linspace(0, clip.motion.seconds * rate, len(rig.poses))
            channels = bone_keys.channels_of(armature, borrower, rig.poses)
            curves[key] = clip.title, bone_keys.dense_curves(channels, frames, np.empty(0))

    # Everything that can fail is behind us.
    for key, (title, keyed) in curves.items():
        known[key] = action = bpy.data.actions.new(f"{armature.name} {title}")
        tables.write_curves(action, keyed)
        # It is there to be placed, and must be saved until then.
        action[BORROWED], action.use_fake_user = key, True
    return [known[key] for key in keys]
