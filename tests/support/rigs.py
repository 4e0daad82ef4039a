"""Characters with bodies, and measurements of them as Blender evaluates them."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.traverse import api

from .scenes import ASSETS, needs_assets, on_frames

FILES = {"Quaternius": "AnimationLibrary_Godot_Standard.gltf", "KayKit": "kaykit_knight.glb"}
BONES = {
    "Mannequin": ("hips", "head", "toe.{}", "foot.{}", "hand.{}", "LR"),
    "Quaternius": ("DEF-hips", "DEF-head", "DEF-toe.{}", "DEF-foot.{}", "DEF-hand.{}", "LR"),
    "KayKit": ("hips", "head", "toes.{}", "foot.{}", "hand.{}", "lr"),
}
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
    return import_file(ASSETS / "characters" / FILES[name])


class Capsule:
    def __init__(self, name, root=None, armature=None):
        self.root = root or api.add_character()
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

    def slide(self, frames, part="head"):
        """The share of the way for which a toe within 2 cm of its lowest key has slid."""
        hips, *toes = self.paths([self.hips, *self.toes], frames, part).transpose(1, 0, 2)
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
