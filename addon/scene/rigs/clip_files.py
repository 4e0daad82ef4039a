"""Read the clips in BVH, FBX and glTF files, and keep nothing else of them."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...animation.capture import naming
from ...animation.capture.lenders import NoHumanoidError, lent_motions
from ...animation.capture.recordings import check_length
from ...animation.humanoid_map import REQUIRED, lack_of
from ...animation.recognition.figure import Figure
from ...animation.recognition.joints import find_joints
from ...core import checks, files
from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...formats.bvh import read_bvh
from .. import compat, units
from ..bake.actions import action_of
from ..bake.strips import strips_of
from ..context import window_showing
from ..frames import timeline
from ..frames.frame_handlers import without_frame_handlers
from ..quiet import cause_of, silence
from .bone_maps import bone_map_of
from .lending import LentClip, key_times, lent_by
from .pose_rows import read
from .rig_actions import actions_for, carriers_of

SUFFIXES = (".bvh", ".fbx", ".glb", ".gltf")
FROM_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
"""Most BVH files are so. The motion itself tells of one that is not."""


class NoClipError(TraverseError):
    """A sound file, but with nothing to take. In a folder, it is passed over."""


def files_among(paths: Sequence[Path]) -> dict[Path, bool]:
    """Each file once, and whether it was only found in a folder."""
    found: dict[Path, bool] = {}
    for path in paths:
        if path.is_dir():
            inside = [
                each
                for each in sorted(path.rglob("*"))
                if each.suffix.lower() in SUFFIXES and each.is_file()
                if not any(part.startswith(".") for part in each.relative_to(path).parts)
            ]
            if not inside:
                raise TraverseError(f"{path}: the folder has no {', '.join(SUFFIXES)} file")
            found |= {each.resolve(): found.get(each.resolve(), True) for each in inside}
        elif path.suffix.lower() not in SUFFIXES:
            raise TraverseError(f"{path}: it must be a folder, or end in {', '.join(SUFFIXES)}")
        else:
            with checks.error_context(str(path)):
                files.check_readable(path)
            found[path.resolve()] = False
    return found


def clips_in(path: Path, scene: bpy.types.Scene, rate: float) -> list[LentClip]:
    """For copies that will have `rate` frames a second."""
    try:
        is_bvh = path.suffix.lower() == ".bvh"
        clips = _from_bvh(path, rate) if is_bvh else _imported(path, scene, rate)
    except NoHumanoidError as error:
        raise NoClipError(f"{path.name} has no humanoid to take clips from: {error}") from None
    if not clips:
        raise NoClipError(f"{path.name} has no animation that moves its skeleton")
    # As from Mixamo, where the file's name says what it holds and the action's does not.
    moving = [clip for clip in clips if np.ptp(clip.motion.tips, axis=0).any() or len(clips) == 1]
    if len(moving) == 1 and not naming.guess([moving[0].title], ""):
        return [clip._replace(title=path.stem) if clip is moving[0] else clip for clip in clips]
    return clips


def _from_bvh(path: Path, rate: float) -> list[LentClip]:
    with checks.error_context(f"{path.name} cannot be read"):
        capture = read_bvh(path)
    if not len(capture.rows):
        return []
    check_length(capture.seconds, path.name)
    times = key_times(capture.seconds, rate)
    figure = Figure(capture.names, capture.parents, FROM_Y_UP @ capture.rest())
    return _lent(
        figure, FROM_Y_UP, {path.stem: (FROM_Y_UP @ capture.matrices_at(times), float(times[-1]))}
    )


def _lent(figure: Figure, axes: Floats, takes: dict[str, tuple[Floats, float]]) -> list[LentClip]:
    """Each take is the matrices of all the figure's bones, and its seconds."""
    joints = find_joints(figure, {})
    if lack := lack_of(joints):
        raise NoHumanoidError(lack)
    clips = [(matrices[:, list(joints.values())], seconds) for matrices, seconds in takes.values()]
    return [
        LentClip(title, hashlib.sha256(matrices.tobytes()).hexdigest(), motion)
        for title, (matrices, _), motion in zip(
            takes, clips, lent_motions(figure, joints, axes, clips), strict=True
        )
    ]


def _from_objects(stage: Any, path: Path, frame_rate: float) -> list[LentClip]:
    """Joints that the file does not mark as bones come in as objects."""
    objects, takes, own_rate = list(stage.objects), {}, units.frame_rate(stage)
    if len(objects) < len(REQUIRED):
        raise NoClipError(f"{path.name} has no skeleton")
    parents = [objects.index(obj.parent) if obj.parent else -1 for obj in objects]
    names, rest = [re.sub(r"\.\d{3}$", "", obj.name) for obj in objects], _places(stage)
    strips: dict[str, list[tuple[Any, Any, str]]] = {}
    for obj in objects:
        own = [
            (track.name, each.action, compat.slot_played_by(each)) for track, each in strips_of(obj)
        ]
        if not own and (action := action_of(obj)):
            own = [(path.stem, action, compat.slot_of(obj))]
        for title, action, slot in own:
            strips.setdefault(title, []).append((obj, action, slot))
    poses = [obj.matrix_basis.copy() for obj in objects]
    for title, players in strips.items():
        for obj, obj.matrix_basis in zip(objects, poses, strict=True):
            compat.assign_action(obj, None)
        for player in players:
            compat.assign_action(*player)
        first, last = np.sort(np.ravel([each.frame_range[:] for _, each, _ in players]))[[0, -1]]
        check_length((last - first) / own_rate, path.name)
        times, matrices = key_times((last - first) / own_rate, frame_rate), []
        for frame in (first + times * own_rate).tolist():
            timeline.set_frame(stage, frame)
            matrices.append(_places(stage))
        takes[title] = np.array(matrices), float(times[-1])
    return _lent(Figure(names, parents, rest), np.identity(4), takes)


def _places(stage: Any) -> Floats:
    return read(stage.objects, "matrix_world", 16).reshape(-1, 4, 4).swapaxes(1, 2)


def _imported(path: Path, scene: bpy.types.Scene, rate: float) -> list[LentClip]:
    with _staged(scene, path) as (stage, imported):
        armatures = [obj for obj in stage.objects if obj.type == "ARMATURE" and obj.pose.bones]
        armature = max(armatures, key=lambda obj: len(obj.pose.bones), default=None)
        # A figure of plain nodes may still have a small armature, as for a glove.
        if not armature or _is_a_part_of_some_nodes(armature):
            return _from_objects(stage, path, rate)
        found = [action for action in actions_for(armature) if action in imported]
        lent = lent_by(armature, found, units.frame_rate(stage), rate)
        return [clip._replace(title=title_of(clip.title, armature.name)) for clip in lent.values()]


def _is_a_part_of_some_nodes(armature: Any) -> bool:
    is_carried = any(each.animation_data for each in carriers_of(armature))
    return is_carried and bool(lack_of(bone_map_of(armature).bones))


def title_of(name: str, rig: str) -> str:
    """An imported action's name, without what Blender adds to it."""
    number = r"(?:\.\d{3})*"
    own = re.escape(re.sub(rf"{number}$", "", rig)) + number
    plain = re.sub(rf"^({own}\|)+|(_{own})*{number}$", "", name)
    return plain.split("|")[-2 if re.search(r"\|[^|]*layer[^|]*$", plain, re.I) else -1] or name


@contextmanager
def _staged(scene: bpy.types.Scene, path: Path) -> Iterator[tuple[Any, set[bpy.types.ID]]]:
    """A scene of its own, since importers change the frame rate and the selection."""
    suffix = path.suffix.lower()
    with timeline.preserve_frame(scene) as guard:
        guard.keep_values()
        before, stage = _all_data(), bpy.data.scenes.new(path.stem)
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        try:
            with window_showing(stage), without_frame_handlers():
                try:
                    with silence():
                        # A glTF clip leaves what it does not key as the file's nodes have it.
                        options = {} if suffix == ".fbx" else {"guess_original_bind_pose": False}
                        compat.importer_of(suffix)(filepath=str(path), **options)
                except (AttributeError, RuntimeError) as error:
                    raise TraverseError(f"{path.name} cannot be read: {cause_of(error)}") from None
                timeline.depsgraph_of(stage)
                yield stage, _all_data() - before
        finally:
            bpy.data.batch_remove(list(_all_data() - before))


def _all_data() -> set[bpy.types.ID]:
    data: Any = bpy.data
    return set(data.user_map())
