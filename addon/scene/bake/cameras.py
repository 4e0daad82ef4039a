"""Bake a take's view to a new camera."""

import dataclasses
from typing import Any

import bpy
import numpy as np

from ...camera import shots
from ...camera.views import NEAR_CLIP, Mode
from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...curves.fit import fit
from .. import compat, units
from ..character.characters import check_local_scene, scene_of
from ..context import custom
from ..frames import timeline
from ..frames.evaluation import evaluator_of
from ..level import loading
from ..takes.store import Take
from ..takes.take_fit import check_fits
from . import actions
from .baking import Options, clock_of, named
from .transforms import interpolated

LENS = 25.0
"""On a 36 mm sensor, this sees what the viewport does with its default lens."""
TAKE = "traverse_take"
"""The custom property of a baked camera that says which take it is of, as that was then."""


def _stamp(take: Take) -> str:
    return f"{take.uid} {take.revision}"


def is_baked(camera: bpy.types.Object) -> bool:
    return TAKE in custom(camera)


def camera_of(take: Take) -> bpy.types.Object | None:
    """One that still fits a take: the scene's own camera if that does, or else the last."""
    scene = scene_of(take.character)
    if Options.of(scene).in_place:
        return None
    stamp = _stamp(take)
    cameras = [obj for obj in scene.objects if custom(obj).get(TAKE) == stamp]
    return scene.camera if scene.camera in cameras else next(reversed(cameras), None)


def bake_camera(
    take: Take, follow: bool = False, tolerance: float | None = None
) -> bpy.types.Object:
    """The view that the take was played with; or a follow view, if asked or if it has none."""
    scene, recording = scene_of(take.character), take.recording
    check_local_scene(scene)
    trace = recording.trace
    check_fits(scene, trace, take.name)
    options = Options.of(scene, tolerance)
    scale = units.metres_per_unit(scene)
    timing = clock_of(scene, trace).timing(np.empty(0), options.whole_frames)
    with timeline.preserve_frame(scene):
        if follow or recording.views is None:
            kind = "Follow"
            shot = shots.follow_views(trace, loading.load_world(scene))
        else:
            kind = "Played"
            shot = shots.views_of(recording.views)
        poses = shots.poses(trace, shot)
        poses[:, :3] /= scale
        modes = np.array([view.mode for view in shot])
        if (borrowed := modes == Mode.SCENE_CAMERA).any():
            if scene.camera is None:
                raise TraverseError(
                    "the take was played through the scene's camera, and now there is none"
                )
            poses[borrowed] = world_poses(scene, scene.camera, timing.ticks[borrowed])
    poses[:, 3:] = np.unwrap(poses[:, 3:], axis=0)

    cuts = np.union1d(timing.cuts, timing.ticks[1:][modes[1:] != modes[:-1]])
    timing = dataclasses.replace(timing, cuts=cuts)
    # Hold the pose up to a cut, rather than swing across it.
    frames = np.concatenate([timing.ticks, cuts - 1e-4])
    order = np.argsort(frames, kind="stable")
    rows = np.concatenate([poses, poses[np.searchsorted(timing.ticks, cuts - 1e-4) - 1]])[order]
    locations = fit(interpolated(frames[order], rows[:, :3]), timing, options.tolerance / scale)
    rotations = fit(interpolated(frames[order], rows[:, 3:]), timing, options.angle / 2)

    data: Any = bpy.data.cameras.new(f"{take.name} {kind} Camera")
    data.lens = LENS
    data.clip_start = NEAR_CLIP * trace.settings.radius / scale
    data.clip_end = 1000 / scale
    camera = bpy.data.objects.new(data.name, data)
    scene.collection.objects.link(camera)
    action = bpy.data.actions.new(camera.name)
    actions.write_curves(
        action, {**named("location", locations), **named("rotation_euler", rotations)}
    )
    compat.assign_action(camera, action)
    camera[TAKE] = _stamp(take)
    timeline.depsgraph_of(scene)
    return camera


def world_poses(scene: bpy.types.Scene, camera: bpy.types.Object, frames: Floats) -> Floats:
    """For each frame, a camera's position and its XYZ Euler rotation."""
    poses = []
    with evaluator_of(scene, [camera]) as evaluator:
        for frame in frames.tolist():
            matrix = evaluator.evaluated(camera, evaluator.go_to(frame)).matrix_world
            poses.append((*matrix.translation[:], *matrix.to_euler()[:]))
    return np.array(poses)
