"""Characters that use every way there is of moving a part. Their keys count from frame `first`."""

import bpy

from bl_ext.user_default.traverse import api

from . import levels
from .scenes import Nodes, add_collection, add_mesh, add_object, add_shape_key, key_linear, skin

BLOCK = levels.box(-0.1, 0.1, -0.05, 0.05, 0, 0.3)


def drive(owner, path, source, source_path, expression="var", index=-1):
    driver = owner.driver_add(path, index).driver
    [target] = driver.variables.new().targets
    target.id_type, target.id = source.id_type, source
    target.data_path, driver.expression = source_path, expression


def add_props(root, first):
    drone = add_mesh("Drone", BLOCK, parent=root)
    key_linear(drone, "location", {first: (1, 0, 2), first + 36: (-1, 1, 1)})
    key_linear(drone, "scale", {first: (1, 1, 1), first + 36: (3, 1, 0.5)})
    add_mesh("Sheared", BLOCK, parent=drone, location=(0, 0, 0.5), rotation_euler=(0.3, 0.7, 0))
    add_mesh("Mirrored", BLOCK + (0.5, 0, 0), parent=root, scale=(-1, 1, 1))

    flash = add_mesh("Flash", BLOCK, parent=root, location=(0, -1, 1))
    for frame, flash.hide_render in ((first, True), (first + 10, False), (first + 20, True)):
        flash.keyframe_insert("hide_render", frame=frame)

    kit = add_collection("Kit", linked=False)
    key_linear(
        add_mesh("Blade", BLOCK, kit), "rotation_euler", {first: (0, 0, 0), first + 36: (3, 0, 0)}
    )
    add_object(
        "Fan", parent=root, instance_type="COLLECTION", instance_collection=kit
    ).location.y = 1

    flag = add_mesh("Flag", levels.terrain(1, 0.25, lambda x, y: 0 * x), parent=root)
    flag.location.z = 2.5
    flag.modifiers.new("Wave", "WAVE").time_offset = first

    tail = bpy.data.curves.new("Tail", "CURVE")
    tail.dimensions, tail.bevel_depth = "3D", 0.03
    points = tail.splines.new("POLY").points
    points.add(1)
    points[1].co = (0, 1, 0.4, 1)
    add_object("Tail", tail, parent=root)

    nodes = Nodes(add_mesh("Tethered", BLOCK, parent=root))
    socket = nodes.tree.interface.new_socket("End", socket_type="NodeSocketObject")
    end = nodes.add(
        "ObjectInfo", {"Object": nodes.input.outputs["End"]}, transform_space="RELATIVE"
    )
    inputs = {"Geometry": nodes.input, "Translation": end.outputs["Location"]}
    nodes.give(nodes.add("Transform", inputs))
    nodes.set_input(socket, add_object("Tether", parent=root, location=(0, 2, 0)))


def unrigged(first):
    root = api.add_character()
    [visual] = root.children
    key_linear(visual, "rotation_euler", {first: (0, 0, 0), first + 36: (0.3, 0, 2)})
    add_mesh("Hat", BLOCK, parent=visual, location=(0, 0, 1.8), rotation_euler=(0.5, 0, 0))
    add_props(root, first)
    return root


def rigged(first):
    root = api.add_character()
    root.traverse.settings.height = 1.5
    rig = api.add_mannequin(root)
    bones = rig.pose.bones
    add_props(root, first)

    # An IK switch, as Rigify has: a driver reads a property, and that another.
    target = add_object("Reach", parent=root, location=(0.2, -0.4, 1.4))
    target["ik"] = 0.0
    for frame, target["ik"] in ((first + 3, 0.0), (first + 15, 1.0)):
        target.keyframe_insert('["ik"]', frame=frame)
    bones["hand.L"]["ik"], reach = 0.0, bones["forearm.L"].constraints.new("IK")
    reach.target, reach.chain_count = target, 2
    drive(bones["hand.L"], '["ik"]', target, '["ik"]')
    drive(reach, "influence", rig, 'pose.bones["hand.L"]["ik"]')
    bones["head"].constraints.new("DAMPED_TRACK").target = add_object("Bird", location=(3, 3, 6))
    bones["head"].scale = (1.5, 1.5, 1.5)

    sword = add_mesh("Sword", BLOCK)
    held = sword.constraints.new("CHILD_OF")
    held.target, held.subtarget, held.set_inverse_pending = rig, "hand.R", False
    add_mesh("Badge", BLOCK, parent=rig, parent_type="BONE", parent_bone="chest")

    dagger = skin(add_mesh("Dagger", BLOCK + (0.6, 0, 1), parent=rig), rig, "hips")
    for frame, dagger.hide_render in ((first, False), (first + 14, True)):
        dagger.keyframe_insert("hide_render", frame=frame)

    # Plain skinning gives none of these three.
    cap = skin(add_mesh("Cap", BLOCK + (0, 0, 1.9), parent=rig), rig, "head")
    key_linear(cap, "location", {first: (0, 0, 0), first + 36: (0, 0, 1)})
    for name in ("Trouser", "Boot"):
        leg = add_mesh(name, levels.box(0, 0.2, -0.1, 0.1, 0.1, 0.9), parent=rig)
        skin(leg, rig, "thigh.L")
        leg.vertex_groups.new(name="shin.L").add(
            [v.index for v in leg.data.vertices if v.co.z < 0.5], 1, "REPLACE"
        )
    leg.modifiers[0].use_deform_preserve_volume = True
    bpy.data.objects["Trouser"].modifiers.new("Subdivision", "SUBSURF")
    drive(bones["upper_arm.R"], "rotation_quaternion", root, '["speed"]', "var / 9", 1)

    face = add_mesh("Face", levels.box(0.02, 0.1, -0.2, -0.1, 1.6, 1.75), parent=rig)
    blink = {first + 9: 0, first + 12: 1, first + 15: 0}
    add_shape_key(face, lambda points: points * (1, 2, 1), blink).name = "Blink"
    frown = add_shape_key(face, lambda points: points + (0, 0, 0.2), {})
    frown.name = "Frown"
    drive(frown, "value", root, '["speed"]', "var / 5")
    face.modifiers.new("Mirror", "MIRROR")
    skin(face, rig, "head").modifiers.new("Subdivision", "SUBSURF")
    return root
