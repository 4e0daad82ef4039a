"""Write a take as glTF or FBX, from copies in a scratch scene so that the open one is untouched."""

import dataclasses
import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..collision.results import Floats
from ..errors import TraverseError
from ..movement.trace import Trace
from ..routes import files
from . import actions, bake, cameras, compat, timeline, units
from .actions import Curves
from .characters import scene_of
from .chatter import cause_of, silence
from .context import any_window, current
from .copies import aim_at_copies
from .rigs import binding, posing
from .takes import Take

FORMAT = 1
SUFFIXES = (".glb", ".fbx")


def events_path(path: Path) -> Path:
    return path.with_suffix(".events.json")


def writers(
    root: bpy.types.Object, take: Take, path: Path, camera: bpy.types.Object | None = None
) -> dict[Path, files.Writer]:
    """For the animation, and for its events beside it."""
    if path.suffix.lower() not in SUFFIXES:
        raise TraverseError(f"{path}: the name must end in {' or '.join(SUFFIXES)}")
    if binding.is_bound(root):
        binding.required_rig(root)  # Or the file would have no body in it.
    trace, scene = take.trace, scene_of(root)
    clock, rate = bake.clock_of(scene, trace), units.frame_rate(scene)
    lead_in = (trace.frame - clock.first) / rate
    events = [
        trace.event_to_dict(event) | {"time": lead_in + trace.time_of(event)}
        for event in trace.events
    ]
    listing = {
        "format": FORMAT,
        "name": take.name,
        "duration": (clock.last - clock.first) / rate,
        "events": events,
    }
    return {
        path: functools.partial(_write, root, camera, trace, take.name),
        events_path(path): files.json_writer(listing),
    }


def _write(
    root: bpy.types.Object, camera: bpy.types.Object | None, trace: Trace, name: str, path: Path
) -> None:
    scene, is_gltf = scene_of(root), path.suffix.lower() == ".glb"
    options = dataclasses.replace(bake.Options.of(scene, 0), as_strip=False)
    with ExitStack() as undo:
        stage = _new_stage(scene, name, undo)
        copies = _copy_family(root, stage, undo)
        plan = bake.plan(root, trace, options, copies[root])
        keyed = {root: plan.root}
        if plan.squash:
            keyed[plan.squash.visual] = plan.visual
        if plan.rig and plan.performance:
            channels = posing.channels_of(plan.rig, plan.performance.poses)
            keyed[plan.rig] = posing.curves_of(
                channels, plan.performance.frames, plan.performance.cuts
            )
        clock = bake.clock_of(scene, trace)
        stage.frame_start, stage.frame_end = 0, max(1, clock.last - clock.first)
        # glTF is always in metres, and its exporter takes no notice of the scene's unit scale.
        scale = units.metres_per_unit(scene) if is_gltf else 1.0
        copies[root].scale *= scale
        for obj, curves in keyed.items():
            if curves and obj in copies:
                _animate(copies[obj], curves, clock.first, scale if obj == root else 1.0, undo)
        if camera and camera not in copies:
            copies[camera] = stage.camera = _add_camera(camera, stage, undo)
            _animate(copies[camera], _flight(scene, camera, clock.frames), clock.first, scale, undo)
        _lend_names(copies, undo)
        with _shown(stage):
            _run_exporter(path, is_gltf)


def _new_stage(scene: bpy.types.Scene, name: str, undo: ExitStack) -> bpy.types.Scene:
    stage = bpy.data.scenes.new(name)
    undo.callback(bpy.data.scenes.remove, stage)
    stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
    stage.unit_settings.scale_length = scene.unit_settings.scale_length
    return stage


def _copy_family(root: bpy.types.Object, stage: bpy.types.Scene, undo: ExitStack) -> dict[Any, Any]:
    timeline.depsgraph_of(scene_of(root))
    parts = [obj for obj in root.children_recursive if obj.users_scene]
    family = [obj for obj in parts if not obj.hide_render or obj.children]
    copies: dict[Any, Any] = {obj: obj.copy() for obj in (root, *family)}
    undo.callback(bpy.data.batch_remove, list(copies.values()))
    for obj, copy in copies.items():
        copy.animation_data_clear()
        copy.hide_viewport = False
        inverse, bone = obj.matrix_parent_inverse.copy(), (obj.parent_type, obj.parent_bone)
        copy.parent = copies.get(obj.parent)
        if copy.parent:
            copy.parent_type, copy.parent_bone = bone
            copy.matrix_parent_inverse = inverse
        aim_at_copies(copy, copies)
        stage.collection.objects.link(copy)
    copies[root].matrix_parent_inverse = Matrix()
    copies[root].scale = root.matrix_world.to_scale()
    copies[root].delta_scale, copies[root].delta_location = (1, 1, 1), (0, 0, 0)
    return copies


def _add_camera(camera: Any, stage: bpy.types.Scene, undo: ExitStack) -> bpy.types.Object:
    copy = bpy.data.objects.new(camera.name, camera.data)
    undo.callback(bpy.data.objects.remove, copy)
    stage.collection.objects.link(copy)
    return copy


def _flight(scene: bpy.types.Scene, camera: bpy.types.Object, frames: Floats) -> Curves:
    """A camera's path through the world, whatever moves it."""
    poses = cameras.world_poses(scene, camera, frames)
    poses[:, 3:] = np.unwrap(poses[:, 3:], axis=0)
    names = [(path, axis) for path in ("location", "rotation_euler") for axis in range(3)]
    return posing.curves_of(dict(zip(names, poses.T, strict=True)), frames, np.empty(0))


def _animate(
    obj: bpy.types.Object, curves: Curves, first: int, scale: float, undo: ExitStack
) -> None:
    action = bpy.data.actions.new(obj.name)
    undo.callback(bpy.data.actions.remove, action)
    moved = {
        name: dataclasses.replace(
            keys,
            frames=keys.frames - first,
            values=keys.values * (scale if name[0] == "location" else 1),
        )
        for name, keys in curves.items()
        if not name[0].startswith("[")  # Neither format keeps custom properties' curves.
    }
    actions.write_curves(action, moved)
    compat.assign_action(obj, action)


def _lend_names(copies: dict[Any, Any], undo: ExitStack) -> None:
    """Engines find things by name, so the copies go out under the originals' names."""
    for obj, copy in copies.items():
        name, spare = obj.name, copy.name
        if obj.is_editable:
            copy.name = f"{spare} lent"
            obj.name = spare
            undo.callback(setattr, obj, "name", name)
        copy.name = name
        undo.callback(setattr, copy, "name", f"{spare} lent")


@contextmanager
def _shown(stage: bpy.types.Scene) -> Iterator[None]:
    """The exporters work on the window's scene."""
    window = any_window()
    scene, layer = window.scene, window.view_layer
    # A change of scene takes each viewport out of its camera.
    areas = [area for each in current().window_manager.windows for area in each.screen.areas]
    spaces: list[Any] = [area.spaces.active for area in areas if area.type == "VIEW_3D"]
    looks = [(space, space.camera, space.region_3d.view_perspective) for space in spaces]
    window.scene = stage
    try:
        with bpy.context.temp_override(window=window):
            yield
    finally:
        window.scene, window.view_layer = scene, layer
        for space, camera, perspective in looks:
            space.camera, space.region_3d.view_perspective = camera, perspective


def _run_exporter(path: Path, is_gltf: bool) -> None:
    exporters: Any = bpy.ops.export_scene
    try:
        with silence():
            if is_gltf:
                # Any other mode writes an animation for every action that could fit the rig.
                exporters.gltf(
                    filepath=str(path),
                    export_format="GLB",
                    use_active_scene=True,
                    export_apply=True,
                    export_cameras=True,
                    export_animation_mode="SCENE",
                    export_anim_scene_split_object=False,
                )
            else:
                exporters.fbx(
                    filepath=str(path),
                    add_leaf_bones=False,
                    path_mode="COPY",
                    embed_textures=True,
                    bake_anim_use_all_actions=False,
                    bake_anim_use_nla_strips=False,
                    bake_anim_simplify_factor=0,
                )
    except (AttributeError, RuntimeError) as error:
        raise OSError(f"Blender's exporter failed, or is switched off: {cause_of(error)}") from None
