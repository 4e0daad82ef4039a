"""Scenes with a great deal in them, far from the origin."""

import bpy

from bl_ext.user_default.traverse import api

from . import levels
from .scenes import Nodes, add_mesh, add_object, key_linear

FAR = 200
CRATE = levels.box(-0.5, 0.5, -0.5, 0.5, 0, 1)


def _place(index):
    return FAR + 3 * (index % 100), 3 * (index // 100), 0


def still_props(count):
    first = add_mesh("Prop", CRATE, location=_place(0))
    return [
        first,
        *(add_object(f"Prop {i}", first.data, location=_place(i)) for i in range(1, count)),
    ]


def animated_props(count):
    props = still_props(count)
    for prop in props:
        x, y, _ = prop.location
        key_linear(prop, "location", {1: (x, y, 0), 125: (x, y, 5), 250: (x, y, 0)})
    return props


def props_that_share_an_action(count):
    """With a slot for each, where Blender has slots."""
    action = bpy.data.actions.new("Shared")
    for prop in still_props(count):
        prop.animation_data_create().action = action
        for frame, prop.delta_location.z in ((1, 0), (250, 5)):
            prop.keyframe_insert("delta_location", index=2, frame=frame)


def skinned_figures(count):
    for index in range(count):
        root = api.add_character()
        rig = api.add_mannequin(root)
        bpy.data.batch_remove([root, *(child for child in root.children if child != rig)])
        rig.location = _place(index)
        turns = {1: (1, 0, 0, 0), 250: (0.9, 0.4, 0, 0)}
        key_linear(rig.pose.bones["spine"], "rotation_quaternion", turns)


def animated_instances(count):
    nodes = Nodes(add_object("Scatter", bpy.data.meshes.new("Scatter"), location=(FAR, 0, 0)))
    points = nodes.add("MeshLine", {"Count": count, "Offset": (0.05, 0, 0)})
    turn = nodes.times_seconds((0, 0, 1))
    inputs = {"Points": points, "Instance": nodes.add("MeshCube"), "Rotation": turn}
    nodes.give(nodes.add("InstanceOnPoints", inputs))


def hair_rocks(count):
    """On the ground round the origin."""
    ground = add_mesh("Ground", levels.floor())
    ground.modifiers.new("Rocks", "PARTICLE_SYSTEM")
    settings = ground.particle_systems[0].settings
    settings.type, settings.render_type, settings.count = "HAIR", "OBJECT", count
    settings.instance_object = add_mesh("Rock", CRATE, location=(0, 0, -5))
