"""Characters with bodies, and measurements of them as Blender evaluates them."""

import functools
import os
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Vector

from bl_ext.user_default.traverse import api

from .scenes import ASSETS, add_object, blender, needs_assets, on_frames

FILES = {"Quaternius": "AnimationLibrary_Godot_Standard.gltf", "KayKit": "kaykit_knight.glb"}
MESH2MOTION = "mesh2motion_clips.glb"
BONES = {
    "Mannequin": ("hips", "head", "toe.{}", "foot.{}", "hand.{}", "LR"),
    "Quaternius": ("DEF-hips", "DEF-head", "DEF-toe.{}", "DEF-foot.{}", "DEF-hand.{}", "LR"),
    "KayKit": ("hips", "head", "toes.{}", "foot.{}", "hand.{}", "lr"),
    "Rigify": ("DEF-spine", "DEF-spine.006", "DEF-toe.{}", "DEF-foot.{}", "DEF-hand.{}", "LR"),
    "Mesh2Motion": ("pelvis", "head", "ball_{}", "foot_{}", "hand_{}", "lr"),
}
HAND_RADII = {"KayKit": 0.122, "Rigify": 0.04}
"""Of those that are too thick for a wrist to be within 5 cm of a lip that they rest on."""
REAL = [pytest.param(name, marks=needs_assets) for name in FILES]
ALL = ["Mannequin", *REAL]


def import_file(path):
    """The armature that a file adds to the scene."""
    before = set(bpy.data.objects)
    importer = bpy.ops.import_scene.fbx if path.suffix == ".fbx" else bpy.ops.import_scene.gltf
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        importer(filepath=str(path))
    return next(obj for obj in set(bpy.data.objects) - before if obj.type == "ARMATURE")


def import_rig(name):
    if name == "Rigify":
        return add_rigify()
    path = ASSETS / "characters" / FILES.get(name, MESH2MOTION)
    return appended(name, f"bpy.ops.import_scene.gltf(filepath={str(path)!r})")


def appended(name, making):
    """The armature that some lines make, with all that is under it. Making it takes seconds."""
    with bpy.data.libraries.load(str(_made_once(name, making))) as (listed, loaded):
        loaded.objects = [
            each for each in listed.objects if not each.startswith(("Icosph", "WGT", "metarig"))
        ]
    for obj in loaded.objects:
        bpy.context.scene.collection.objects.link(obj)
    bpy.context.view_layer.update()
    return next(obj for obj in loaded.objects if obj.type == "ARMATURE")


MAKE = """
import addon_utils, bpy
bpy.data.batch_remove(list(bpy.data.objects))
{making}
bpy.data.libraries.write({path!r}, set(bpy.data.objects))
"""
GENERATE = """
addon_utils.enable("rigify", default_set=True)
bpy.ops.object.armature_{kind}_metarig_add()
bpy.ops.pose.rigify_generate()
bpy.ops.object.mode_set(mode="OBJECT")
"""


@functools.cache
def _made_once(name, making):
    """In a Blender of its own, where no name is taken. And 4.3 crashes after disabling Rigify."""
    path = Path(bpy.utils.resource_path("USER"), f"{name}.blend")
    script = MAKE.format(making=making, path=str(path))
    if python := os.environ.get("TRAVERSE_BPY_PYTHON"):  # Blender is a module of that.
        # With Rigify on, it may hang as it shuts down.
        command = [*shlex.split(python), "-c", f"import bpy, os{script}os._exit(0)"]
        made = subprocess.run(command, capture_output=True, text=True)
    else:
        made = blender("-b", "--factory-startup", "--python-expr", script)
    assert path.exists(), made.stderr
    return path


def add_rigify(full=False):
    """With a rod of skin on each bone that deforms."""
    kind = "human" if full else "basic_human"
    add_skin(rig := appended(kind, GENERATE.format(kind=kind)))
    bpy.context.view_layer.update()
    return rig


def add_skin(armature):
    bones = [b for b in armature.data.bones if b.use_deform and b.length > 0.05]
    corners = [(x, y, z) for x in (-1, 1) for y in (0, 1) for z in (-1, 1)]
    sides = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    points = []
    for bone in bones:
        width = min(0.07 if "spine" in bone.name else 0.04, 0.9 * bone.head_local.z)
        points += [
            bone.matrix_local @ Vector((x * width, y * bone.length, z * width))
            for x, y, z in corners
        ]
    mesh = bpy.data.meshes.new("Skin")
    faces = [
        [8 * number + corner for corner in side] for number in range(len(bones)) for side in sides
    ]
    mesh.from_pydata([(x, y, max(z, 0)) for x, y, z in points], [], faces)
    skin = add_object("Skin", mesh, parent=armature)
    skin.modifiers.new("Armature", "ARMATURE").object = armature
    for number, bone in enumerate(bones):
        skin.vertex_groups.new(name=bone.name).add(range(8 * number, 8 * number + 8), 1, "REPLACE")


def add_figure():
    """The mannequin with no IK, as a rig of the user's that no character has."""
    root = api.add_character()
    armature = api.add_mannequin(root)
    for bone in armature.pose.bones:
        bone.matrix_basis.identity()
        for constraint in bone.constraints[:]:
            bone.constraints.remove(constraint)
    with edit_bones(armature) as bones:
        for bone in [bone for bone in bones if "_ik" in bone.name or "_pole" in bone.name]:
            bones.remove(bone)
    bpy.data.batch_remove([root, *(child for child in root.children if child != armature)])
    bpy.context.view_layer.update()
    return armature


@contextmanager
def edit_bones(armature):
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    yield armature.data.edit_bones
    bpy.ops.object.mode_set(mode="OBJECT")


class Capsule:
    def __init__(self, name, root=None, armature=None):
        self.root = root or api.add_character()
        self.grip = 0.05 + HAND_RADII.get(name, 0)
        self.hips, self.head, *paired, sides = BONES[name]
        self.toes, self.feet, self.hands = (
            [part.format(side) for side in sides] for part in paired
        )
        if name == "Mannequin":
            self.armature = self.root.traverse.rig.armature or api.add_mannequin(self.root)
        else:
            self.armature = armature or import_rig(name)
            self.clips = api.bind_rig(self.root, self.armature)

    def paths(self, names, frames, part="head", space=None):
        return bone_paths(self.armature, names, frames, part, space)

    def toe_paths(self, frames, part="head"):
        """An importer makes a tail up, so it may be far past the foot's end, and is cut short."""
        heads = self.paths(self.toes, frames)
        if part == "head":
            return heads
        bones = self.paths(self.toes, frames, "tail") - heads
        instep = np.linalg.norm(heads[0, 0] - self.paths(self.feet[:1], frames[:1])[0, 0])
        return heads + bones * min(1, 0.6 * instep / np.linalg.norm(bones[0, 0]))

    def slide(self, frames, part="head"):
        """The share of the way for which a toe within 2 cm of its lowest key has slid."""
        hips = self.paths([self.hips], [frames[0], frames[-1]])[:, 0]
        toes = self.toe_paths(frames, part).transpose(1, 0, 2)
        shares = []
        for toe in toes:
            low = toe[:, 2] < toe[np.asarray(frames) % 1 == 0, 2].min() + 0.02
            assert np.count_nonzero(low[1:] & low[:-1]) >= 3, "the foot never stays down"
            shares.append(np.hypot(*np.diff(toe[:, :2], axis=0).T)[low[1:] & low[:-1]].sum())
        return sum(shares) / np.hypot(*(hips[-1] - hips[0])[:2])

    def skin(self):
        """The vertices of what the bones deform, and of what the head wears."""
        depsgraph, points = bpy.context.evaluated_depsgraph_get(), []
        for obj in self.armature.children:
            if obj.type == "MESH" and obj.parent_bone in ("", self.head):
                shown = obj.evaluated_get(depsgraph)
                local = np.empty(3 * len(shown.data.vertices), np.float32)
                shown.data.vertices.foreach_get("co", local)
                matrix = np.array(shown.matrix_world)
                points.append(local.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3])
        return np.concatenate(points)


def bone_paths(armature, names, frames, part="head", space=None):
    """Frame, bone and axis: in the world, or relative to the object `space`."""

    def read():
        matrix = armature.matrix_world
        matrix = space.matrix_world.inverted() @ matrix if space else matrix
        return [matrix @ getattr(armature.pose.bones[name], part) for name in names]

    return on_frames(frames, read)
