"""Build Blender scenes from numbers, and read back what Blender makes of them."""

import os
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.collision.roles import VOLUMES
from bl_ext.user_default.traverse.addon.scene import compat

from . import levels

ASSETS = Path(os.environ.get("TRAVERSE_ASSETS", "no assets"))
needs_assets = pytest.mark.skipif(
    not ASSETS.is_dir(), reason="that need TRAVERSE_ASSETS, the folder of real levels and rigs"
)
REAL_LEVELS = {
    "avian_demo.glb": [(1.93, -1.37, 0), (-6.77, -9.67, 2), (6.21, 9.66, 0)],
    "gdquest_playground.glb": [(0, -0.13, 4), (-5.27, 12.29, 2), (-5.04, -12.27, 2)],
    "recast_nav_test.obj": [(3.48, -2.36, -2.366), (53.84, 33.47, -2.508), (48.12, -23.55, 7.798)],
    "recast_undulating.obj": [(5050.5, -5044.77, -0.048), (5000.83, -5094.56, -0.049)],
    "kenney_kit_instances.blend": [(-13.98, 0.17, 1.492), (0.7, 6.78, 3.5), (-4.21, -4.33, 0.5)],
    "zdm2.blend": [(4.12, -2.05, -3.616), (36.23, -15.61, -1.616), (-6.16, 27.71, -2.416)],
}
"""Each file, with places to stand in it."""


def add_mesh(name, triangles, collection=None, **attributes):
    vertices, corners = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices.tolist(), [], corners.reshape(-1, 3).tolist())
    return add_object(name, mesh, collection, **attributes)


def add_object(name, data=None, collection=None, **attributes):
    obj = bpy.data.objects.new(name, data)
    (collection or bpy.context.scene.collection).objects.link(obj)
    for attribute, value in attributes.items():
        setattr(obj, attribute, value)
    return obj


def add_collection(name, linked=True):
    collection = bpy.data.collections.new(name)
    if linked:
        bpy.context.scene.collection.children.link(collection)
    return collection


def add_floor():
    return add_mesh("Floor", levels.floor())


def shuttle(name, triangles, way, frames, wait=24, first=1):
    """There and back for ever, with a wait at each end."""
    obj, there, home = add_mesh(name, triangles), first + wait + frames, (0, 0, 0)
    keys = {first: home, first + wait: home, there: way, there + wait: way}
    key_linear(obj, "location", keys | {there + wait + frames: home})
    for curve in curves_of(obj.animation_data.action).values():
        curve.modifiers.new("CYCLES")
    return obj


def key_linear(obj, path, values_by_frame):
    for frame, value in values_by_frame.items():
        setattr(obj, path, value)
        obj.keyframe_insert(path, frame=frame)
    for curve in compat.all_fcurves(obj.id_data.animation_data.action) if values_by_frame else ():
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"


def add_bone_rig(name, **attributes):
    """An armature with one bone, "Bone", whose axes are the world's."""
    rig = add_object(name, bpy.data.armatures.new(name), **attributes)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Bone").tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def skin(obj, rig, bone="Bone"):
    obj.vertex_groups.new(name=bone).add(range(len(obj.data.vertices)), 1, "REPLACE")
    obj.modifiers.new("Armature", "ARMATURE").object = rig
    return obj


def add_shape_key(obj, reshape, values_by_frame):
    """`reshape` takes the vertices as an array, and gives them at a value of 1."""
    if not obj.data.shape_keys:
        obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name="Key", from_mix=False)
    key.data.foreach_set("co", np.ravel(reshape(np.array([point.co for point in key.data]))))
    key_linear(key, "value", values_by_frame)
    return key


class Nodes:
    """A Geometry Nodes modifier, built a node at a time."""

    def __init__(self, obj):
        self.tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket(
                "Geometry", in_out=side, socket_type="NodeSocketGeometry"
            )
        self.input = self.tree.nodes.new("NodeGroupInput")
        self.modifier = obj.modifiers.new("Nodes", "NODES")
        self.modifier.node_group = self.tree

    def add(self, kind, inputs=(), **attributes):
        node = self.tree.nodes.new(kind if "Node" in kind else f"GeometryNode{kind}")
        for name, value in attributes.items():
            setattr(node, name, value)
        self.feed(node, inputs)
        return node

    def feed(self, node, inputs):
        for name, value in dict(inputs).items():
            if isinstance(value, bpy.types.Node | bpy.types.NodeSocket):
                socket = value.outputs[0] if isinstance(value, bpy.types.Node) else value
                self.tree.links.new(socket, node.inputs[name])
            else:
                node.inputs[name].default_value = value

    def times_seconds(self, vector):
        inputs = {0: vector, "Scale": self.add("InputSceneTime")}
        return self.add("ShaderNodeVectorMath", inputs, operation="SCALE")

    def simulate_a_rise(self, each_frame):
        first, last = self.add("SimulationInput"), self.add("SimulationOutput")
        first.pair_with_output(last)
        self.feed(first, {"Geometry": self.input})
        inputs = {"Geometry": first.outputs["Geometry"], "Translation": (0, 0, each_frame)}
        self.feed(last, {"Geometry": self.add("Transform", inputs)})
        self.give(last)

    def give(self, geometry):
        self.add("NodeGroupOutput", {0: geometry})

    def set_input(self, socket, value):
        if hasattr(self.modifier, "properties"):
            getattr(self.modifier.properties.inputs, socket.identifier).value = value
        else:
            self.modifier[socket.identifier] = value


def steps(*rows):
    """Route steps from rows of seconds, move and buttons."""
    return [{"seconds": seconds, "move": move, "hold": hold} for seconds, move, *hold in rows]


def add_take(root, *rows, **route):
    route = {"character": root.name, "steps": steps(*rows), **route}
    return api.add_take(root, api.simulate(route))


def curves_of(action):
    return {(curve.data_path, curve.array_index): curve for curve in compat.all_fcurves(action)}


def keys_of(curve):
    return np.array([point.co[:] for point in curve.keyframe_points])


def on_frames(frames, read):
    values = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
        values.append(np.array(read()))
    return np.array(values)


def world_path(obj, frames):
    return on_frames(frames, lambda: obj.matrix_world.translation)


def triangles_on(frame=None):
    """The visible meshes in world space, read with none of the product's code."""
    if frame is not None:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
    parts = []
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.object.type == "MESH":
            mesh, matrix = instance.object.to_mesh(), np.array(instance.matrix_world, float)
            vertices = np.empty(3 * len(mesh.vertices), np.float32)
            corners = np.empty(3 * len(mesh.loop_triangles), np.int32)
            mesh.vertices.foreach_get("co", vertices)
            mesh.loop_triangles.foreach_get("vertices", corners)
            placed = vertices.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]
            parts.append(placed[corners].reshape(-1, 3, 3))
            instance.object.to_mesh_clear()
    return np.concatenate(parts)


def remove_what_is_seen_through(root):
    """The character's own body, signs and volumes."""
    others = (
        o for o in bpy.context.scene.objects if o.type == "FONT" or o.traverse_role in VOLUMES
    )
    bpy.data.batch_remove([*root.children_recursive, *others])


def save_and_reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.context.scene


def snapshot():
    """All of the open file that a run or a refusal must leave alone."""
    bpy.context.view_layer.update()
    objects = {
        obj.name: (
            np.array(obj.matrix_basis).tolist(),
            obj.parent and obj.parent.name,
            obj.animation_data and obj.animation_data.action and obj.animation_data.action.name,
            obj.hide_viewport,
            sorted(obj.keys()),
        )
        for obj in bpy.data.objects
    }
    actions = {
        action.name: {name: keys_of(curve).tolist() for name, curve in curves_of(action).items()}
        for action in bpy.data.actions
    }
    scene = bpy.context.scene
    frames = scene.frame_current, scene.frame_subframe, scene.frame_start, scene.frame_end
    markers = [(marker.name, marker.frame) for marker in scene.timeline_markers]
    return objects, actions, frames, markers, len(bpy.data.meshes), len(bpy.data.scenes)


def blender(*arguments, **options):
    """Run another Blender, with the same profile."""
    command = [bpy.app.binary_path, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
