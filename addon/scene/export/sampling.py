"""What a character shows on each frame, in the world: its objects, its bones and its meshes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...core.errors import TraverseError
from ...core.vectors import Floats
from .. import units
from ..bounds import GEOMETRY
from ..fcurves import curves_of
from ..frames import timeline
from ..frames.evaluation import Evaluator, has_keyed_switch, switch_on
from ..frames.simulations import rewind
from ..level.meshes import MeshReader, mesh_instances
from ..rigs.bone_keys import Channels
from ..rigs.pose_rows import read
from . import hierarchy
from .character_copy import CharacterCopy
from .morphs import MOST_VERTICES, Morphs, vertices_of
from .skinning import Skin

SHEARED = 1e-4


class ExportOptions(NamedTuple):
    deform_only: bool = False
    """Leave out the bones that only control others."""
    exact_skinning: bool = True
    """Make up in morph targets for what an engine's skinning misses."""


@dataclass(eq=False)
class Part:
    """One mesh that an object is or instances."""

    owner: bpy.types.Object
    is_instance: bool
    mesh: Any
    morphs: Morphs
    matrices: Floats
    """With no shear. On the frames that do not show it, it has no size."""


@dataclass
class Samples:
    matrices: dict[bpy.types.Object, Floats] = field(default_factory=dict)
    bones: dict[bpy.types.Object, Floats] = field(default_factory=dict)
    """For each armature, an array of frame, bone and matrix in its own space."""
    parents: dict[bpy.types.Object, hierarchy.Parents] = field(default_factory=dict)
    """For each armature."""
    rigs: dict[bpy.types.Object, bpy.types.Object] = field(default_factory=dict)
    """For each skinned mesh, its armature. Its part has the shape that it has before skinning."""
    parts: list[Part] = field(default_factory=list)
    rendered: set[bpy.types.Object] = field(default_factory=set)
    settings: dict[bpy.types.Object, Channels] = field(default_factory=dict)
    """For each camera and light, the animated numbers of its data, such as a zoom."""


class Sampler:
    def __init__(
        self,
        guard: timeline.FrameGuard,
        character: CharacterCopy,
        frames: range,
        options: ExportOptions,
    ) -> None:
        """The frames are the timeline's."""
        self._guard, self._character, self._scale = (
            guard,
            character,
            units.metres_per_unit(guard.scene),
        )
        self._frames = [frame / timeline.stretch(guard.scene) for frame in frames]
        self._evaluator = Evaluator(
            guard, character.is_tied_to_scene or bool(character.simulations)
        )
        guard.on_end(self._evaluator.close)
        self._samples, self._parts, self._options = Samples(), dict[object, Part](), options
        self._skins: dict[bpy.types.Object, Skin] = {}
        self._objects = {obj: self._stand_in(obj) for obj in character.exported}
        rendered = [obj for obj in self._objects if obj not in character.unrendered]
        self._sources = {self._unskinned(obj): obj for obj in rendered}

    def _stand_in(self, obj: bpy.types.Object) -> Any:
        if obj not in self._character.originals:
            copy = self._character.of[obj]
            # One that is only put out of the way in the viewport is still in the shot.
            copy.hide_viewport &= has_keyed_switch(copy)
            self._evaluator.add(copy, copy)
            return copy
        is_rendered = not (obj.hide_render or obj in self._character.unrendered)
        if (
            is_rendered
            and obj.type in GEOMETRY
            and not (obj.visible_get() or has_keyed_switch(obj))
        ):
            raise TraverseError(
                f'"{obj.name}" is moved by a simulation, and so can only be exported as the '
                "viewport plays it; show it there, or hide it from renders"
            )
        self._evaluator.add(obj)
        return obj

    def _unskinned(self, obj: bpy.types.Object) -> Any:
        """What gives its shape before an engine skins it."""
        shown, copies = self._objects[obj], self._character.of
        rigs = {key: o for o in self._objects if o.type == "ARMATURE" for key in (o, copies[o])}
        skins = [each for each in shown.modifiers if each.type == "ARMATURE" and each.show_viewport]
        if obj.type != "MESH" or len(skins) != 1 or skins[0].object not in rigs:
            return shown
        if (
            not skins[0].use_vertex_groups
            or obj in self._character.simulations
            or self._vanishes(obj)
        ):
            return shown
        self._samples.rigs[obj] = rigs[skins[0].object]
        bare = self._character.copy_of(shown)
        bare.modifiers.remove(bare.modifiers[skins[0].name])
        self._evaluator.add(bare, bare)
        return bare

    def _vanishes(self, obj: bpy.types.Object) -> bool:
        """Whether it is shown on only some frames. A skinned mesh cannot be scaled to nothing."""
        if not any(curve.data_path.startswith("hide_") for curve in curves_of(obj)):
            return False
        each = (self._objects[obj].evaluated_get(self._evaluator.go_to(f)) for f in self._frames)
        return len({shown.hide_render or shown.hide_viewport for shown in each}) > 1

    def sample(self) -> Samples:
        samples, count = self._samples, len(self._frames)
        for source, obj in self._sources.items():
            has_keys = obj.type == "MESH" and getattr(source.data, "shape_keys", None)
            if has_keys and obj not in self._character.simulations:
                self._read_shape_keys(source, obj, self._frames[0], count)
        for obj in self._objects:
            samples.matrices[obj] = np.empty((count, 4, 4))
            if obj.pose:
                samples.bones[obj] = np.empty((count, len(obj.pose.bones), 4, 4))
                samples.parents[obj] = (
                    hierarchy.deforming(obj, self._objects)
                    if self._options.deform_only
                    else hierarchy.whole(obj)
                )
            if obj.type in ("CAMERA", "LIGHT"):
                keyed = {(curve.data_path, curve.array_index) for curve in curves_of(obj.data)}
                samples.settings[obj] = {
                    key: np.empty(count) for key in keyed if _number(obj.data, *key) is not None
                }
        self._run_simulations_up()
        for index, frame in enumerate(self._frames):
            depsgraph = self._evaluator.go_to(frame)
            self._record_objects(depsgraph, index)
            self._record_meshes(depsgraph, index, count)
        samples.parts = [part for part in self._parts.values() if part.matrices[:, :3, :3].any()]
        for part in samples.parts:
            absent = ~part.matrices[:, :3, :3].any(axis=(1, 2))
            part.matrices[absent, :, 3] = samples.matrices[part.owner][absent, :, 3]
        return samples

    def _run_simulations_up(self) -> None:
        """To the frame before the first."""
        if self._character.simulations:
            stretch = timeline.stretch(self._guard.scene)
            first = rewind(self._guard, self._character.simulations)
            for frame in range(first, round(self._frames[0] * stretch)):
                self._guard.go_to(frame / stretch)

    def _record_objects(self, depsgraph: bpy.types.Depsgraph, index: int) -> None:
        samples = self._samples
        for obj, stand_in in self._objects.items():
            shown = stand_in.evaluated_get(depsgraph)
            samples.matrices[obj][index] = shown.matrix_world
            if obj in samples.bones:
                columns = read(shown.pose.bones, "matrix", 16).reshape(-1, 4, 4)
                samples.bones[obj][index] = columns.transpose(0, 2, 1)
            for key, values in samples.settings.get(obj, {}).items():
                values[index] = _number(shown.data, *key)
            if not (shown.hide_render or obj in self._character.unrendered):
                samples.rendered.add(obj)

    def _record_meshes(self, depsgraph: bpy.types.Depsgraph, index: int, count: int) -> None:
        meshes, sources = MeshReader(), {source: source for source in self._sources}
        for source, instance in mesh_instances(depsgraph, sources):
            obj, mesh = self._sources[source], meshes.read(instance.object)
            if (
                not mesh
                or source.evaluated_get(depsgraph).hide_render
                or instance.object.hide_render
            ):
                continue
            ids = instance.persistent_id[:] if instance.is_instance else None
            key = obj, ids, len(mesh.vertices), len(mesh.triangles)
            matrix, shape = np.array(instance.matrix_world), mesh.vertices.astype(float)
            if ids or obj not in self._samples.rigs:
                matrix, shape = _without_shear(matrix, shape)
            if key not in self._parts:
                self._add_part(key, instance.object, depsgraph, shape, count)
            is_exact = self._options.exact_skinning and len(shape) * count <= MOST_VERTICES // 2
            if is_exact and not ids and obj in self._samples.rigs:
                shape = self._as_skinned(self._parts[key], shape, depsgraph, index)
            values = {} if ids else _shape_key_values(source, depsgraph)
            size = self._scale * float(np.linalg.norm(matrix[:3, :3], axis=0).max())
            self._parts[key].morphs.record(index, shape, values, size)
            self._parts[key].matrices[index] = matrix

    def _as_skinned(self, part: Part, shape: Floats, depsgraph: Any, index: int) -> Floats:
        """With all that plain skinning misses: later modifiers, bendy bones, and its own keys."""
        obj, matrices = part.owner, self._samples.matrices
        rig = self._samples.rigs[obj]
        if obj not in self._skins:
            relative = np.linalg.pinv(matrices[rig][0]) @ matrices[obj][0]
            self._skins[obj] = Skin(obj, part.mesh, rig, self._samples.parents[rig], relative)
        shown = vertices_of(self._objects[obj].evaluated_get(depsgraph).data)
        if len(shown) != len(shape):
            return shape
        wanted = shown @ matrices[obj][index, :3, :3].T + matrices[obj][index, :3, 3]
        bones = matrices[rig][index] @ [*self._samples.bones[rig][index], np.eye(4)]
        return self._skins[obj].corrected(shape, bones, wanted, self._scale)

    def _add_part(
        self, key: tuple[Any, ...], shown: Any, depsgraph: Any, basis: Floats, count: int
    ) -> Part:
        obj, is_instance = key[0], key[1] is not None
        has_one = any(p.owner == obj and not p.is_instance for p in self._parts.values())
        if has_one and not is_instance and obj in self._samples.rigs:
            raise TraverseError(
                f'"{obj.name}" is skinned, and its number of vertices changes during the take, '
                "which no engine can play; apply or turn off the modifier that changes it"
            )
        mesh = bpy.data.meshes.new_from_object(
            shown, preserve_all_data_layers=not is_instance, depsgraph=depsgraph
        )
        self._character.owned(mesh)
        for number, slot in enumerate(shown.material_slots[: len(mesh.materials)]):
            mesh.materials[number] = slot.material and slot.material.original
        morphs = Morphs(obj.name, basis, count)
        self._parts[key] = Part(obj, is_instance, mesh, morphs, np.zeros((count, 4, 4)))
        return self._parts[key]

    def _read_shape_keys(self, source: Any, obj: Any, frame: float, count: int) -> None:
        """Each through the modifiers, by evaluating a copy with only that one on."""
        probe = self._character.with_own_data(self._character.copy_of(source))
        keys = probe.data.shape_keys
        keys.animation_data_clear()
        switch_on(probe)
        probe.show_only_shape_key = False
        self._evaluator.add(probe, probe)
        blocks = list(keys.key_blocks)[1:] if keys.use_relative else []
        for block in blocks:
            block.slider_min, block.slider_max, block.value, block.mute = 0, 1, 0, False

        def shape_now() -> tuple[Any, Any, Floats]:
            depsgraph = self._evaluator.go_to(frame)
            shown = probe.evaluated_get(depsgraph)
            return shown, depsgraph, vertices_of(shown.data)

        shown, depsgraph, basis = shape_now()
        key = obj, None, len(basis), len(shown.data.loop_triangles)
        morphs = self._add_part(key, shown, depsgraph, basis, count).morphs
        for block in blocks:
            block.value = 1
            if len(shape := shape_now()[2]) == len(basis):
                morphs.add(block.name, shape - basis)
            block.value = 0
        probe.hide_viewport = True


def _number(data: Any, path: str, index: int) -> float | None:
    try:
        value = data.path_resolve(path)
    except ValueError:
        return None
    value = value[index] if hasattr(value, "__len__") and not isinstance(value, str) else value
    return value if isinstance(value, float) else None


def _shape_key_values(source: Any, depsgraph: bpy.types.Depsgraph) -> dict[str, float]:
    keys = getattr(source.data, "shape_keys", None)
    blocks = keys.evaluated_get(depsgraph).key_blocks if keys else ()
    return {block.name: block.value for block in blocks if not block.mute}


def _without_shear(matrix: Floats, vertices: Floats) -> tuple[Floats, Floats]:
    """Neither format has shear, so it goes into the mesh."""
    plain = np.array(Matrix.LocRotScale(*Matrix(matrix.tolist()).decompose()))
    if np.abs(plain - matrix).max() <= SHEARED * np.abs(matrix[:3, :3]).max():
        return matrix, vertices
    return plain, vertices @ (np.linalg.pinv(plain[:3, :3]) @ matrix[:3, :3]).T
