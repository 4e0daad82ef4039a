"""Write a take as glTF or FBX, and its events beside it. The open scene is untouched."""

import functools
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy

from ...core import files
from ...core.errors import TraverseError
from ...reports.listings import events_to_dict
from .. import units
from ..character.characters import scene_of
from ..context import window_showing
from ..frames import timeline
from ..frames.frame_handlers import without_frame_handlers
from ..quiet import cause_of, silence
from ..rigs import binding
from ..takes.store import Take
from .character_copy import CharacterCopy
from .export_scene import ExportScene
from .sampling import ExportOptions, Sampler
from .span import span_of

SUFFIXES = (".glb", ".fbx")
FBX_ARMATURE = "Armature"
"""Under any other name, Unreal takes an armature's own node for the root bone."""


def events_path(path: Path) -> Path:
    return path.with_suffix(".events.json")


def writers(
    root: bpy.types.Object,
    take: Take,
    path: Path,
    camera: bpy.types.Object | None,
    options: ExportOptions,
) -> dict[Path, files.Writer]:
    """For the animation, and for its events beside it."""
    if path.suffix.lower() not in SUFFIXES:
        raise TraverseError(f"{path}: the name must end in {' or '.join(SUFFIXES)}")
    if binding.is_bound(root):
        binding.required_rig(root)  # Or the file would have no body in it.
    trace, rate, span = take.trace, units.frame_rate(scene_of(root)), span_of(root, take)
    listing = events_to_dict(trace, take.name, (len(span.frames) - 1) / rate, span.time_at)
    return {
        path: functools.partial(_write, root, camera, take, options),
        events_path(path): files.json_writer(listing),
    }


def _write(
    root: bpy.types.Object,
    camera: bpy.types.Object | None,
    take: Take,
    options: ExportOptions,
    path: Path,
) -> None:
    scene, is_gltf = scene_of(root), path.suffix.lower() == ".glb"
    frames = span_of(root, take).frames
    # glTF is always in metres, and its exporter takes no notice of the scene's unit scale.
    scale = units.metres_per_unit(scene) if is_gltf else 1.0
    with timeline.preserve_frame(scene) as guard, ExitStack() as undo:
        guard.keep_values()
        character = CharacterCopy(guard, root, camera)
        character.perform(take)
        samples = Sampler(guard, character, frames, options).sample()

        staging = bpy.data.scenes.new(take.name)
        undo.callback(bpy.data.scenes.remove, staging)
        staging.render.fps, staging.render.fps_base = scene.render.fps, scene.render.fps_base
        staging.unit_settings.scale_length = scene.unit_settings.scale_length / scale
        staging.frame_start, staging.frame_end = 0, max(1, len(frames) - 1)
        staging.frame_current = 0
        undo.enter_context(window_showing(staging))
        undo.enter_context(without_frame_handlers())
        stage = ExportScene(staging, samples, scale, character.owned)
        body = stage.build(root, binding.rig_of(root))
        if body and is_gltf:
            stage.gather_under(root.name)
        elif body:
            stage.names[body] = FBX_ARMATURE
        for obj, name in stage.names.items():
            _borrow_name(obj, name, undo)
        _run_exporter(path, is_gltf)


def _borrow_name(obj: bpy.types.Object, name: str, undo: ExitStack) -> None:
    """Engines find things by name, so the copies go out under the originals' names."""
    objects: Any = bpy.data.objects
    spare, holder = obj.name, objects.get((name, None))
    if holder and holder != obj:
        holder.name = f"{spare} lent"
        undo.callback(setattr, holder, "name", name)
    obj.name = name
    undo.callback(setattr, obj, "name", spare)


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
                    export_all_influences=True,
                    export_cameras=True,
                    export_animation_mode="SCENE",
                    export_anim_scene_split_object=False,
                )
            else:
                exporters.fbx(
                    filepath=str(path),
                    apply_scale_options="FBX_SCALE_ALL",
                    use_mesh_modifiers=False,
                    add_leaf_bones=False,
                    path_mode="COPY",
                    embed_textures=True,
                    bake_anim_use_all_actions=False,
                    bake_anim_use_nla_strips=False,
                    bake_anim_simplify_factor=0,
                )
    except (AttributeError, RuntimeError) as error:
        raise OSError(f"Blender's exporter failed, or is switched off: {cause_of(error)}") from None
