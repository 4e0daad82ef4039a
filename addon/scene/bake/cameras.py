"""Bake a take's view to a new camera."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ...camera.follow import Framing, follow_poses
from ...camera.views import NEAR_CLIP, Mode, played_poses
from ...core import checks
from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...curves.fit import fit
from .. import compat, units
from ..character.characters import check_local_scene, scene_of
from ..context import custom
from ..frames import timeline
from ..frames.evaluation import evaluator_of
from ..level import loading
from ..properties import character_data
from ..takes.store import Take
from ..takes.take_fit import check_fits
from . import actions, tables
from .planning import Options, clock_of, named
from .tables import Curves
from .transforms import interpolated

TAKE = "traverse_take"
"""The custom property of a baked camera that says which take it is of, as that was then."""
MADE = "traverse_made"
"""And the one that says how it was made, so that it can be made again."""
LENS_TOLERANCE = 0.05


def stamp_of(take: Take) -> str:
    return f"{take.uid} {take.revision}"


def is_baked(camera: bpy.types.Object) -> bool:
    return TAKE in custom(camera)


def camera_of(take: Take) -> bpy.types.Object | None:
    """One that still fits a take: the scene's own camera if that does, or else the last."""
    scene = scene_of(take.character)
    if Options.of(scene).in_place:
        return None
    stamp = stamp_of(take)
    cameras = [obj for obj in scene.objects if custom(obj).get(TAKE) == stamp]
    return scene.camera if scene.camera in cameras else next(reversed(cameras), None)


def framing_of(root: bpy.types.Object, given: Mapping[str, Any] | None = None) -> Framing:
    """The character's own, with some values over it."""
    chosen: Any = character_data(root).camera
    stored = (chosen.lens, chosen.set_distance, chosen.side, chosen.damping)
    values = {}
    for name, value in (given or {}).items():
        limits = chosen.bl_rna.properties[name]
        values[name] = checks.number(value, name, limits.hard_min, limits.hard_max)
    return Framing(*map(units.as_typed, stored))._replace(**values)


def bake_camera(
    take: Take, follow: bool = False, tolerance: float | None = None, framing: Framing | None = None
) -> bpy.types.Object:
    """The view that the take was played with; or a follow view, if asked or if it has none.

    It becomes the scene's camera, unless that is one of the user's own.
    """
    scene = scene_of(take.character)
    check_local_scene(scene)
    is_played = not follow and take.recording.views is not None
    framing = None if is_played else framing or framing_of(take.character)
    curves = _curves(scene, take, framing, tolerance)

    scale = units.metres_per_unit(scene)
    data: Any = bpy.data.cameras.new(f"{take.name} {'Played' if is_played else 'Follow'} Camera")
    data.lens = (framing or character_data(take.character).play_camera).lens
    data.clip_start = NEAR_CLIP * take.trace.settings.radius / scale
    data.clip_end = 1000 / scale
    camera = bpy.data.objects.new(data.name, data)
    scene.collection.objects.link(camera)
    _write(camera, take, curves, framing, tolerance)
    if scene.camera is None or is_baked(scene.camera):
        scene.camera = camera
    timeline.depsgraph_of(scene)
    return camera


def bake_again(stamp: str, take: Take) -> None:
    """Fit the cameras that have a stamp to a newer take, unless they were edited."""
    scene = scene_of(take.character)
    for camera in [obj for obj in scene.objects if custom(obj).get(TAKE) == stamp]:
        if is_untouched(camera):
            made = json.loads(camera[MADE])
            framing = made["framing"] and Framing(*made["framing"])
            curves = _curves(scene, take, framing, made["tolerance"])
            bpy.data.batch_remove(_actions_of(camera))
            _write(camera, take, curves, framing, made["tolerance"])


def is_untouched(camera: bpy.types.Object) -> bool:
    """Whether it is one that we baked, and as we left it."""
    made, owned = json.loads(custom(camera).get(MADE, "{}")), _actions_of(camera)
    is_ours = made and camera.library is None and all(action.users == 1 for action in owned)
    return bool(is_ours and made["digests"] == [actions.digest(action) for action in owned])


def _actions_of(camera: Any) -> list[bpy.types.Action]:
    return [action for action in map(actions.action_of, (camera, camera.data)) if action]


def _write(
    camera: Any, take: Take, curves: Curves, framing: Framing | None, tolerance: float | None
) -> None:
    lens = {key: keys for key, keys in curves.items() if key[0] == "lens"}
    moves = {key: keys for key, keys in curves.items() if key not in lens}
    for owner, its, suffix in ((camera, moves, ""), (camera.data, lens, " Lens")):
        if its:
            action = bpy.data.actions.new(camera.name + suffix)
            tables.write_curves(action, its, kind=owner.id_type)
            compat.assign_action(owner, action)
    digests = [actions.digest(action) for action in _actions_of(camera)]
    camera[TAKE] = stamp_of(take)
    camera[MADE] = json.dumps({"framing": framing, "tolerance": tolerance, "digests": digests})


def _curves(
    scene: bpy.types.Scene, take: Take, framing: Framing | None, tolerance: float | None
) -> Curves:
    """With no framing, of the view that was played."""
    trace, views = take.trace, take.recording.views
    check_fits(scene, trace, take.name)
    options, scale = Options.of(scene, tolerance), units.metres_per_unit(scene)
    timing = clock_of(scene, trace).timing(np.empty(0), options.whole_frames)
    modes = np.full(len(trace.states), Mode.FOLLOW)
    with timeline.preserve_frame(scene):
        if framing or views is None:
            render = scene.render
            aspect = render.resolution_x * render.pixel_aspect_x
            aspect /= render.resolution_y * render.pixel_aspect_y
            poses = follow_poses(trace, loading.load_world(scene), framing or Framing(), aspect)
        else:
            poses, modes = played_poses(trace, views), views[:, 0]
        poses[:, :3] /= scale
        if (borrowed := modes == Mode.SCENE_CAMERA).any():
            if scene.camera is None:
                raise TraverseError(
                    "the take was played through the scene's camera, and now there is none"
                )
            poses[borrowed] = world_poses(scene, scene.camera, timing.ticks[borrowed])
    poses[:, 3:6] = np.unwrap(poses[:, 3:6], axis=0)

    cuts = np.union1d(timing.cuts, timing.ticks[1:][modes[1:] != modes[:-1]])
    timing = dataclasses.replace(timing, cuts=cuts)
    # Hold the pose up to a cut, rather than swing across it.
    frames = np.concatenate([timing.ticks, cuts - 1e-4])
    order = np.argsort(frames, kind="stable")
    rows = np.concatenate([poses, poses[np.searchsorted(timing.ticks, cuts - 1e-4) - 1]])[order]
    channels = {
        "location": (slice(0, 3), options.tolerance / scale),
        "rotation_euler": (slice(3, 6), options.angle / 2),
    }
    if framing and poses[:, 6].min() < framing.lens - LENS_TOLERANCE:
        channels["lens"] = (slice(6, 7), options.tolerance and LENS_TOLERANCE)
    return {
        key: keys
        for path, (columns, most) in channels.items()
        for key, keys in named(
            path, fit(interpolated(frames[order], rows[:, columns]), timing, most)
        ).items()
    }


def world_poses(scene: bpy.types.Scene, camera: bpy.types.Object, frames: Floats) -> Floats:
    """For each frame, a camera's position and its XYZ Euler rotation."""
    poses = []
    with evaluator_of(scene, [camera]) as evaluator:
        for frame in frames.tolist():
            matrix = evaluator.evaluated(camera, evaluator.go_to(frame)).matrix_world
            poses.append((*matrix.translation[:], *matrix.to_euler()[:]))
    return np.array(poses)
