"""Give a character the clips of another humanoid, as new actions of its own rig."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, cast

import bpy
import numpy as np
from mathutils import Matrix

from ...animation import naming
from ...animation.clips import Clip
from ...animation.retargeting import Retargeter
from ...core import checks
from ...core.errors import TraverseError
from .. import units
from ..bake import actions
from ..character import characters
from ..context import window_showing
from ..frames import timeline
from ..frames.frame_handlers import without_frame_handlers
from ..properties import character_data
from ..quiet import cause_of, silence
from . import binding, bone_keys, bone_maps, pose_rows
from .placing import placing_of
from .reading import Mapped, Performer, read_performer

IMPORTERS = {".glb": "gltf", ".gltf": "gltf", ".fbx": "fbx"}
UNNAMED = "has no action with a name such as Idle, Walk, Run or Jump"


class _ClipSource(NamedTuple):
    lender: Performer
    titles: dict[str, str]
    """What to call each of its clips, by the name of the action."""


def lenders_to(root: bpy.types.Object) -> list[bpy.types.Object]:
    own = binding.rig_of(root)
    return [obj for obj in bpy.data.objects if obj.type == "ARMATURE" and obj.pose and obj != own]


def use_clips(root: bpy.types.Object, armature: Any) -> dict[str, bpy.types.Action]:
    borrower = _borrower(root)
    if not (isinstance(armature, bpy.types.Object) and armature.type == "ARMATURE"):
        shown = f'"{armature.name}"' if hasattr(armature, "name") else checks.shown(armature)
        raise TraverseError(f"clips come from an armature, not {shown}")
    if armature == binding.rig_of(root):
        raise TraverseError(f'"{armature.name}" is the character\'s own rig')
    if _is_bound(armature):
        lender = binding.performer_of(cast(Any, armature).parent)
    else:
        # With the same bone names, the borrower's own clips would fit the lender too.
        own = {action for _, action in binding.mapped_clips(root)} - binding.held_by(armature)
        found = {each.name: each for each in binding.actions_for(armature) if each not in own}
        mapped = [(clip, found[name]) for clip, name in naming.guess(list(found), armature.name)]
        lender = _lender(armature, mapped, characters.scene_of(root))
    _check_lends(lender, f'"{armature.name}"', UNNAMED, lender.clips)
    names = (clip.name for group in lender.clips.values() for clip in group)
    return _add_retargeted(root, borrower, [_ClipSource(lender, {name: name for name in names})])


def _is_bound(armature: Any) -> bool:
    binding.check_out_of_edit_mode(armature)
    if armature.pose is None:
        raise TraverseError(f'"{armature.name}" must be in a scene to lend its clips')
    return bool(armature.parent and binding.rig_of(armature.parent) == armature)


def retarget_action(root: bpy.types.Object, armature: Any, action: bpy.types.Action) -> Any:
    """A new action of the character's rig, which is not put in its list of clips."""
    borrower, scene = _borrower(root), characters.scene_of(root)
    if _is_bound(armature):
        lender = binding.performer_of(armature.parent, [action])
    else:
        lender = _lender(armature, [], scene, [action])
    _check_lends(lender, f'"{armature.name}"', f'is not moved by "{action.name}"', lender.extras)
    rig = binding.required_rig(root)
    keys = _retargeted(
        rig, borrower, lender, lender.extras[action.name_full], units.frame_rate(scene)
    )
    actions.write_curves(made := bpy.data.actions.new(f"{rig.name} {action.name}"), keys)
    return made


def import_clips(root: bpy.types.Object, paths: Sequence[Path]) -> dict[str, bpy.types.Action]:
    """Nothing else of the files is kept."""
    borrower, sources = _borrower(root), []
    for path in paths:
        with _imported(characters.scene_of(root), path) as (stage, imported):
            armatures = [obj for obj in stage.objects if obj.type == "ARMATURE"]
            if not armatures:
                raise TraverseError(f"{path.name} has no armature")
            armature = max(armatures, key=lambda obj: len(obj.pose.bones))
            found = {a.name: a for a in binding.actions_for(armature) if a in imported}
            pairs, titles = (
                naming.guess(list(found), armature.name),
                {name: re.sub(r"\.\d+$", "", name) for name in found},
            )
            extras = []
            if not pairs and found:  # As from Mixamo, where the file's name says what it holds.
                longest = max(found, key=lambda name: np.ptp(found[name].frame_range[:]))
                pairs = [(clip, longest) for clip, _ in naming.guess([path.stem], "")]
                titles[longest], extras = path.stem, [] if pairs else [found[longest]]
            lender = _lender(armature, [(clip, found[name]) for clip, name in pairs], stage, extras)
            _check_lends(lender, path.name, UNNAMED, lender.clips or lender.extras)
            sources.append(_ClipSource(lender, titles))
    return _add_retargeted(root, borrower, sources)


@contextmanager
def _imported(scene: bpy.types.Scene, path: Path) -> Iterator[tuple[Any, set[bpy.types.ID]]]:
    """A scene of its own, since importers change the frame rate and the selection."""
    if path.suffix.lower() not in IMPORTERS:
        raise TraverseError(f"{path}: the name must end in {', '.join(IMPORTERS)}")
    if not path.is_file():
        raise TraverseError(f"{path}: there is no such file")
    with timeline.preserve_frame(scene) as guard:
        guard.keep_values()
        before, stage = _all_data(), bpy.data.scenes.new(path.stem)
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        try:
            with window_showing(stage), without_frame_handlers():
                try:
                    with silence():
                        importer = getattr(bpy.ops.import_scene, IMPORTERS[path.suffix.lower()])
                        importer(filepath=str(path))
                except (AttributeError, RuntimeError) as error:
                    raise TraverseError(f"{path.name} cannot be read: {cause_of(error)}") from None
                timeline.depsgraph_of(stage)
                yield stage, _all_data() - before
        finally:
            bpy.data.batch_remove(list(_all_data() - before))


def _all_data() -> set[bpy.types.ID]:
    data: Any = bpy.data
    return set(data.user_map())


def _borrower(root: bpy.types.Object) -> Performer:
    characters.check_local(root)
    borrower = binding.performer_of(root)
    if borrower.problem:
        name = binding.required_rig(root).name
        raise TraverseError(f'"{name}" cannot take on clips: {borrower.problem}')
    return borrower


def _lender(
    armature: Any, mapped: Mapped, scene: bpy.types.Scene, extras: Sequence[Any] = ()
) -> Performer:
    timeline.depsgraph_of(scene)
    bone_map = bone_maps.bone_map_of(armature)
    metres = Matrix.Scale(units.metres_per_unit(scene), 4)
    space = metres @ placing_of(armature, bone_map)[0] @ armature.matrix_basis
    switches = pose_rows.switches_of(armature, bone_map.switches)
    return read_performer(
        armature, space, bone_map, mapped, units.frame_rate(scene), switches, extras
    )


def _check_lends(lender: Performer, name: str, lack: str, found: Collection[str]) -> None:
    if lender.problem:
        raise TraverseError(f"{name} is no humanoid to take clips from: {lender.problem}")
    if not found:
        raise TraverseError(f"{name} {lack}")


def _add_retargeted(
    root: bpy.types.Object, borrower: Performer, sources: Sequence[_ClipSource]
) -> dict[str, bpy.types.Action]:
    armature, rig = binding.required_rig(root), character_data(root).rig
    rate = units.frame_rate(characters.scene_of(root))
    rows, curves = [], {}
    for lender, titles in sources:
        for name, group in (*lender.clips.items(), ("", list(lender.extras.values()))):
            for clip in group:
                rows += [(name, id(clip))] * bool(name)
                if id(clip) not in curves:
                    keys = _retargeted(armature, borrower, lender, clip, rate)
                    curves[id(clip)] = f"{armature.name} {titles[clip.name]}", keys

    # Everything that can fail is behind us.
    made = {key: bpy.data.actions.new(title) for key, (title, _) in curves.items()}
    for key, action in made.items():
        actions.write_curves(action, curves[key][1])
        # One that is none of our clips is there to be placed, and must be saved until then.
        action.use_fake_user = all(key != listed for _, listed in rows)
    # A run is offered as a walk too, but does not take the place of one.
    replaced = {name for name, key in rows if name != "walk" or ("sprint", key) not in rows}
    for index in reversed(range(len(rig.clips))):
        if rig.clips[index].clip in replaced:
            actions.keep(rig.clips[index].action)
            rig.clips.remove(index)
    for name, key in rows:
        row = rig.clips.add()
        row.clip, row.action = name, made[key]
    rig.active_clip = 0
    binding.measure(root)
    return binding.clip_map(root)


def _retargeted(
    armature: Any, borrower: Performer, lender: Performer, clip: Clip, rate: float
) -> actions.Curves:
    retargeter = Retargeter(lender.skeleton, borrower.skeleton)
    # Two keys a frame, since a running foot may be down for only one.
    times = np.linspace(0, clip.seconds, 2 * round(clip.seconds * rate) + 1)
    poses = np.array([retargeter.pose(clip.pose_at(time)) for time in times.tolist()])
    channels = bone_keys.channels_of(armature, borrower, poses)
    return bone_keys.dense_curves(channels, np.asarray(1 + times * rate, float), np.empty(0))
