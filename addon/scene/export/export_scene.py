"""Make what was sampled again in a scene of its own, from nothing but plain objects and keys.

Each armature stands still at the origin with a scale of 1, and its top bone carries its travel.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.vectors import Floats
from .. import compat
from ..bake import actions
from ..rigs import bone_keys
from ..rigs.bone_keys import Channels
from ..rigs.bone_maps import bone_map_of
from ..rigs.editing import editing
from .hierarchy import Parents
from .sampling import Part, Samples

ROOT_BONE = "root"
EXACT = 1e-3
"""A parent is of no use to a child that it would shear by more than this."""


@dataclass
class Mount:
    """Something to be the child of."""

    matrices: Floats
    obj: bpy.types.Object | None = None
    bone: str = ""


@dataclass
class _Rig:
    obj: bpy.types.Object
    space: Floats
    """From the original armature's coordinates to this one's."""
    mounts: dict[str, Mount]
    top: str


class ExportScene:
    def __init__(
        self,
        scene: bpy.types.Scene,
        samples: Samples,
        scale: float,
        owned: Callable[[Any], Any],
    ) -> None:
        """`scale` takes the samples' units to the scene's. `owned` is told of new data."""
        self._scene, self._samples, self._owned = scene, samples, owned
        self._size = np.diag([scale, scale, scale, 1.0])
        self._mounts: dict[bpy.types.Object, Mount] = {}
        self._rigs: dict[bpy.types.Object, _Rig] = {}
        self.names: dict[bpy.types.Object, str] = {}
        """What each new object is to be called."""

    def build(self, root: bpy.types.Object, body: bpy.types.Object | None) -> Any:
        """Gives the armature that stands for `body`, the character's rig."""
        samples = self._samples
        for armature in samples.bones:
            if armature.pose and armature.pose.bones:
                rig = self._rigs[armature] = self._add_rig(armature, root, armature == body)
                self._mounts[armature] = rig.mounts[rig.top]
        if body in self._rigs:
            self._mounts[root] = self._mounts[body]
        for obj in sorted(samples.matrices, key=lambda obj: (obj != root, _depth(obj), obj.name)):
            parts = [part for part in samples.parts if part.owner == obj]
            has_mesh = any(not part.is_instance for part in parts)
            if not (obj in self._mounts or has_mesh) and (obj in samples.rendered or obj == root):
                node = self._add(obj.name, self._lens_of(obj))
                self._mounts[obj] = self._place(node, samples.matrices[obj], obj, root)
            for part in sorted(parts, key=lambda part: part.is_instance):
                self._add_part(part, root)
        return self._rigs[body].obj if body in self._rigs else None

    def gather_under(self, name: str) -> None:
        """Put all but the cameras under an empty that stands still."""
        tops = [obj for obj in self.names if not obj.parent and obj.type != "CAMERA"]
        holder = self._add(name, None)
        for obj in tops:
            obj.parent = holder

    def _add(self, name: str, data: Any) -> Any:
        obj = self._owned(bpy.data.objects.new("Part", data))
        self._scene.collection.objects.link(obj)
        obj.rotation_mode, self.names[obj] = "QUATERNION", name
        return obj

    def _lens_of(self, obj: Any) -> Any:
        if obj.type not in ("CAMERA", "LIGHT"):
            return None
        data = self._owned(obj.data.copy())
        data.animation_data_clear()
        channels = dict(self._samples.settings[obj])
        if obj.type == "CAMERA":
            data.dof.focus_object = None
            for name in ("clip_start", "clip_end"):
                values = channels.pop((name, 0), [getattr(data, name)])
                setattr(data, name, values[0] * self._size[0, 0])
        if channels:
            self._animate(data, channels)
        return data

    def _add_rig(self, armature: Any, root: bpy.types.Object, is_body: bool) -> _Rig:
        worlds = self._size @ self._samples.matrices[armature]
        travel = (
            _unscaled(self._size @ self._samples.matrices[root]) if is_body else _unscaled(worlds)
        )
        space = np.linalg.inv(travel[0]) @ worlds[0]
        parents = self._samples.parents[armature]
        tops = [name for name, parent in parents.items() if not parent]
        has_root = len(tops) == 1 and bone_map_of(armature).bones.get("hips") != tops[0]
        obj = self._add(armature.name, self._owned(bpy.data.armatures.new(armature.data.name)))
        top = _add_bones(obj.data, armature, parents, space, has_root)

        rests = {bone.name: np.array(bone.matrix_local) for bone in obj.data.bones}
        wanted = {top: travel @ rests[top]}
        for name in parents:
            number = armature.pose.bones.find(name)
            undone = np.linalg.pinv(space @ np.array(armature.data.bones[name].matrix_local))
            wanted[name] = worlds @ self._samples.bones[armature][:, number] @ undone @ rests[name]
        channels: Channels = {}
        placed, mounts = dict[str, Floats](), dict[str, Mount]()
        for bone in obj.data.bones:  # Parents come first.
            socket = rests[bone.name]
            if parent := bone.parent:
                socket = placed[parent.name] @ np.linalg.inv(rests[parent.name]) @ socket
            prefix = f'pose.bones["{bpy.utils.escape_identifier(bone.name)}"].'
            own, local = _decomposed(np.linalg.pinv(socket) @ wanted[bone.name], prefix)
            placed[bone.name], channels = socket @ local, channels | own
            tail = np.array(Matrix.Translation((0, bone.length, 0)))
            mounts[bone.name] = Mount(placed[bone.name] @ tail, obj, bone.name)
        self._animate(obj, channels)
        return _Rig(obj, space, mounts, top)

    def _add_part(self, part: Part, root: bpy.types.Object) -> None:
        owner, samples = part.owner, self._samples
        is_first = owner not in self._mounts and not part.is_instance
        obj = self._add(owner.name if is_first else f"{owner.name} {len(self.names)}", part.mesh)
        armature = None if part.is_instance else samples.rigs.get(owner)
        if armature:
            rig = self._rigs[armature]
            relative = np.linalg.pinv(samples.matrices[armature][0]) @ samples.matrices[owner][0]
            self._shape(obj, part, rig.space @ relative)
            _skin(obj, rig, armature)
            mount = rig.mounts[rig.top]
        else:
            self._shape(obj, part, self._size)
            mount = self._place(obj, part.matrices, owner, root)
        self._mounts.setdefault(owner, mount)

    def _shape(self, obj: Any, part: Part, matrix: Floats) -> None:
        mesh, morphs = obj.data, part.morphs
        obj.shape_key_clear()
        mesh.vertices.foreach_set("co", morphs.basis.astype("f4").ravel())
        for name, offsets in ({"Basis": 0.0} | morphs.offsets).items() if morphs.offsets else ():
            key = obj.shape_key_add(name=name, from_mix=False)
            key.slider_min, key.slider_max, key.value = -10, 10, 0
            key.data.foreach_set("co", (morphs.basis + offsets).astype("f4").ravel())
        mesh.transform(Matrix(matrix.tolist()), shape_keys=True)
        if np.linalg.det(matrix) < 0:
            mesh.flip_normals()
        if morphs.offsets:
            pairs = zip(mesh.shape_keys.key_blocks[1:], morphs.weights.values(), strict=True)
            self._animate(mesh.shape_keys, {(key.path_from_id("value"), 0): v for key, v in pairs})

    def _place(self, node: Any, matrices: Floats, obj: Any, root: bpy.types.Object) -> Mount:
        """Under what its original is under, or else the nearest thing above that will do."""
        wanted = self._size @ matrices @ np.linalg.inv(self._size)
        if node.type == "CAMERA":
            wanted = _unscaled(wanted)
        for mount in self._mounts_above(obj, root):
            channels, local = _decomposed(np.linalg.pinv(mount.matrices) @ wanted)
            if np.abs(mount.matrices @ local - wanted).max() <= EXACT:
                break
        if mount.bone and node.type == "MESH" and np.ptp(local, axis=0).max() > EXACT / 10:
            # Blender's FBX importer drops the keys of a mesh that is under an armature.
            mesh, node = node, self._add(f"{self.names[node]} Pivot", None)
            mesh.parent = node
        if mount.obj:
            node.parent, node.parent_bone = mount.obj, mount.bone
            node.parent_type = "BONE" if mount.bone else "OBJECT"
        self._animate(node, channels)
        return Mount(mount.matrices @ local, node)

    def _mounts_above(self, obj: Any, root: bpy.types.Object) -> Iterator[Mount]:
        is_followed = obj.type != "CAMERA" or obj.parent is not None
        yield from [self._mounts[obj]] if obj in self._mounts else []
        while obj.parent:
            rig = self._rigs.get(obj.parent)
            if rig and obj.parent_type == "BONE" and obj.parent_bone in rig.mounts:
                yield rig.mounts[obj.parent_bone]
            obj = obj.parent
            yield from [self._mounts[obj]] if obj in self._mounts else []
        yield from [self._mounts[root]] if root in self._mounts and is_followed else []
        yield Mount(np.eye(4)[None])

    def _animate(self, owner: Any, channels: Channels) -> None:
        frames = np.arange(len(next(iter(channels.values()))), dtype=float)
        action = self._owned(bpy.data.actions.new(owner.name))
        curves = bone_keys.dense_curves(channels, frames, np.empty(0))
        actions.write_curves(action, curves, kind=owner.id_type)
        compat.assign_action(owner, action)


def _depth(obj: bpy.types.Object) -> int:
    return _depth(obj.parent) + 1 if obj.parent else 0


def _add_bones(data: Any, armature: Any, parents: Parents, space: Floats, has_root: bool) -> str:
    """Gives the name of the top one. Each inherits all of its parent's motion, as in an engine."""
    matrix = Matrix(space.tolist())
    with editing(data):
        for name, parent in parents.items():
            bone, new = armature.data.bones[name], data.edit_bones.new(name)
            new.head, new.tail = matrix @ bone.head_local, matrix @ bone.tail_local
            new.length = max(new.length, 1e-3)  # Or Blender drops it.
            new.align_roll((matrix @ bone.matrix_local).col[2].xyz)
            new.parent = data.edit_bones[parent] if parent else None
            new.use_deform = bone.use_deform or not parent
        tops = [bone for bone in data.edit_bones if not bone.parent]
        if has_root:
            return str(tops[0].name)
        top = data.edit_bones.new(ROOT_BONE)
        top.tail = (0, max(bone.length for bone in tops), 0)
        for bone in tops:
            bone.parent = top
        return str(top.name)


def _skin(obj: Any, rig: _Rig, armature: Any) -> None:
    obj.parent = obj.modifiers.new("Armature", "ARMATURE").object = rig.obj
    deforming = {bone.name for bone in armature.data.bones if bone.use_deform}
    for group in [group for group in obj.vertex_groups if group.name not in deforming]:
        obj.vertex_groups.remove(group)
    # What no bone moves goes along with the armature, which here the top bone stands for.
    loose = [v.index for v in obj.data.vertices if not any(each.weight for each in v.groups)]
    if loose:
        group = obj.vertex_groups.get(rig.top) or obj.vertex_groups.new(name=rig.top)
        group.add(loose, 1.0, "REPLACE")


def _unscaled(matrices: Floats) -> Floats:
    result = matrices.copy()
    result[:, :3, :3] = [Matrix(each.tolist()).decompose()[1].to_matrix() for each in matrices]
    return result


def _decomposed(matrices: Floats, prefix: str = "") -> tuple[Channels, Floats]:
    """The channels that come nearest to some matrices, and the matrices that they give."""
    parts = [Matrix(each).decompose() for each in matrices.tolist()]
    columns = {
        "location": matrices[:, :3, 3],
        "rotation_quaternion": bone_keys.without_flips(np.array([part[1][:] for part in parts])),
        "scale": np.array([part[2][:] for part in parts]),
    }
    given = matrices.copy()
    given[:, :3, :3] = [part[1].to_matrix() for part in parts]
    given[:, :3, :3] *= columns["scale"][:, None, :]
    return {
        (prefix + name, axis): column
        for name, rows in columns.items()
        for axis, column in enumerate(rows.T)
    }, given
