"""The built-in mannequin: a wooden-doll figure, 1.8 m tall before it is scaled, in a T-pose."""

import math
from typing import Any, NamedTuple, cast

import bpy
import numpy as np
from mathutils import Vector

from ...animation.body import Body
from ...animation.sources.posing import rig_pose
from ...animation.sources.shapes import Shape
from ...core.vectors import Vec3
from .. import units
from ..character import capsule_mesh, characters
from ..character.mannequin_size import MODEL_HEIGHT
from ..frames import timeline
from ..materials import plain_material
from ..properties import character_data
from . import binding, pose_rows
from .editing import editing
from .mannequin_edits import note_as_made

HEIGHT = 1.8
SIDES = 16
JOINT_COLOR = (0.10, 0.11, 0.14, 1.0)
BODY, JOINT = 0, 1


class Bone(NamedTuple):
    name: str
    parent: str
    head: Vec3
    tail: Vec3


# The left side only; a name that ends in .L is mirrored.
BONES = [
    Bone("root", "", (0, 0, 0), (0, 0.3, 0)),
    Bone("hips", "root", (0, 0, 0.97), (0, 0, 1.07)),
    Bone("spine", "hips", (0, 0, 1.07), (0, 0, 1.22)),
    Bone("chest", "spine", (0, 0, 1.22), (0, 0, 1.49)),
    Bone("neck", "chest", (0, 0, 1.49), (0, -0.01, 1.58)),
    Bone("head", "neck", (0, -0.01, 1.58), (0, -0.01, 1.8)),
    Bone("shoulder.L", "chest", (0.03, 0, 1.45), (0.19, 0, 1.45)),
    Bone("upper_arm.L", "shoulder.L", (0.19, 0, 1.45), (0.48, 0.01, 1.45)),
    Bone("forearm.L", "upper_arm.L", (0.48, 0.01, 1.45), (0.74, 0, 1.45)),
    Bone("hand.L", "forearm.L", (0.74, 0, 1.45), (0.83, 0, 1.45)),
    Bone("fingers.L", "hand.L", (0.83, 0, 1.45), (0.875, 0, 1.45)),
    Bone("fingertips.L", "fingers.L", (0.875, 0, 1.45), (0.92, 0, 1.45)),
    Bone("thigh.L", "hips", (0.095, 0, 0.93), (0.095, -0.015, 0.51)),
    Bone("shin.L", "thigh.L", (0.095, -0.015, 0.51), (0.095, 0.01, 0.08)),
    Bone("foot.L", "shin.L", (0.095, 0.01, 0.08), (0.095, -0.12, 0.022)),
    Bone("toe.L", "foot.L", (0.095, -0.12, 0.022), (0.095, -0.19, 0.022)),
]


class Chain(NamedTuple):
    """A limb with IK. Its control has the shape of its end, and its pole lies off its joint."""

    lower: str
    end: str
    control: str
    pole: str
    towards: Vec3


CHAINS = [
    Chain("shin", "foot", "foot_ik", "knee_pole", (0, -0.4, 0)),
    Chain("forearm", "hand", "hand_ik", "elbow_pole", (0, 0.3, 0)),
]


class Part(NamedTuple):
    """A solid that is turned about the line between two points, and may be oval."""

    bone: str
    start: Vec3
    end: Vec3
    widths: tuple[float, ...]
    """Radii, evenly spaced along it. Its ends are rounded off."""
    depth: float = 1.0
    material: int = BODY


def _ball(bone: str, at: Vec3, radius: float) -> Part:
    x, y, z = at
    return Part(bone, (x, y, z - radius), (x, y, z + radius), (), 1.0, JOINT)


PARTS = [
    Part("hips", (0, 0.005, 0.86), (0, 0, 1.08), (0.10, 0.16, 0.155, 0.125), 0.7),
    Part("spine", (0, 0, 1.0), (0, 0, 1.28), (0.11, 0.115, 0.115, 0.12), 0.75, JOINT),
    Part("chest", (0, -0.005, 1.16), (0, 0, 1.51), (0.125, 0.15, 0.175, 0.18, 0.13), 0.66),
    Part("neck", (0, 0, 1.46), (0, -0.01, 1.62), (0.048, 0.044), 1.0, JOINT),
    Part("head", (0, -0.025, 1.56), (0, -0.005, 1.8), (0.062, 0.082, 0.092, 0.088), 1.15),
    Part("head", (-0.078, -0.082, 1.69), (0.078, -0.082, 1.69), (0.022, 0.026, 0.022), 1.7, JOINT),
    _ball("upper_arm.L", (0.19, 0, 1.45), 0.056),
    Part("upper_arm.L", (0.21, 0, 1.45), (0.47, 0.01, 1.45), (0.05, 0.052, 0.047, 0.04)),
    _ball("forearm.L", (0.48, 0.01, 1.45), 0.038),
    Part("forearm.L", (0.49, 0.01, 1.45), (0.735, 0, 1.45), (0.04, 0.043, 0.034, 0.028)),
    _ball("hand.L", (0.74, 0, 1.45), 0.026),
    Part("hand.L", (0.745, 0, 1.45), (0.842, 0, 1.45), (0.016, 0.019, 0.017), 2.3),
    Part("fingers.L", (0.818, 0, 1.45), (0.885, 0, 1.45), (0.015, 0.014), 2.7),
    Part("fingertips.L", (0.864, 0, 1.45), (0.92, 0, 1.45), (0.013, 0.011), 2.8),
    Part("hand.L", (0.765, -0.025, 1.445), (0.825, -0.056, 1.428), (0.015, 0.012)),
    _ball("thigh.L", (0.095, 0, 0.92), 0.07),
    Part("thigh.L", (0.098, 0, 0.92), (0.095, -0.015, 0.52), (0.075, 0.082, 0.07, 0.055), 1.05),
    _ball("shin.L", (0.095, -0.015, 0.51), 0.052),
    Part(
        "shin.L", (0.095, -0.012, 0.5), (0.095, 0.01, 0.09), (0.05, 0.06, 0.052, 0.04, 0.034), 1.05
    ),
    _ball("foot.L", (0.095, 0.01, 0.08), 0.034),
    Part("foot.L", (0.095, 0.065, 0.04), (0.095, -0.135, 0.03), (0.04, 0.044, 0.044, 0.04), 0.8),
    Part("toe.L", (0.095, -0.1, 0.023), (0.095, -0.205, 0.021), (0.044, 0.044, 0.036), 0.48),
]


def add_mannequin(root: bpy.types.Object) -> bpy.types.Object:
    """Give a character the mannequin as its rig, at its capsule's height."""
    characters.check_local(root)
    scene = characters.scene_of(root)
    armature = bpy.data.objects.new(f"{root.name} Rig", _armature())
    body: Any = bpy.data.objects.new(f"{root.name} Body", bpy.data.meshes.new("Mannequin"))
    body.parent = armature
    _shape(body)
    modifier: Any = body.modifiers.new("Armature", "ARMATURE")
    modifier.object = armature
    for obj in (armature, body):
        root.users_collection[0].objects.link(obj)
    armature[MODEL_HEIGHT] = HEIGHT
    size = character_data(root).settings.read().height / HEIGHT / units.metres_per_unit(scene)
    armature.scale = Vector((size, size, size))
    timeline.depsgraph_of(scene)
    _add_ik(armature)
    timeline.depsgraph_of(scene)
    binding.bind(root, armature, guess=False)
    _stand(root, armature)
    note_as_made(armature)
    return armature


def _stand(root: bpy.types.Object, armature: bpy.types.Object) -> None:
    skeleton = binding.performer_of(root).skeleton
    if skeleton.humanoid:
        pose_rows.show(armature, rig_pose(Body(skeleton, skeleton.humanoid), Shape()), {})


def _mirrored(name: str) -> list[tuple[int, str]]:
    return [(1, name), (-1, name[:-1] + "R")] if name.endswith(".L") else [(1, name)]


def _armature() -> bpy.types.Armature:
    data: Any = bpy.data.armatures.new("Mannequin")
    data.display_type = "STICK"
    with editing(data):
        for bone in BONES:
            for side, name in _mirrored(bone.name):
                made = data.edit_bones.new(name)
                made.head, made.tail = ((side * x, y, z) for x, y, z in (bone.head, bone.tail))
                made.parent = data.edit_bones.get(
                    dict(_mirrored(bone.parent)).get(side, bone.parent)
                )
                made.use_deform = name != "root"
        for lower, end, control, pole, towards in _chains():
            bones, joint = data.edit_bones, data.edit_bones[lower].head + Vector(towards)
            places = {control: (bones[end].head, bones[end].tail)}
            for name, place in (places | {pole: (joint, joint + Vector(towards) / 5)}).items():
                made = bones.new(name)
                made.head, made.tail = place
                made.parent = bones["root"]
                made.use_deform, made.color.palette = False, "THEME01" if "L" in name else "THEME04"
    return cast(bpy.types.Armature, data)


def _chains() -> list[Chain]:
    return [
        Chain(lower + side, end + side, control + side, pole + side, towards)
        for lower, end, control, pole, towards in CHAINS
        for side in (".L", ".R")
    ]


def _add_ik(armature: Any) -> None:
    for chain in _chains():
        lower, end = armature.pose.bones[chain.lower], armature.pose.bones[chain.end]
        solver, turn = lower.constraints.new("IK"), end.constraints.new("COPY_ROTATION")
        solver.target = solver.pole_target = turn.target = armature
        solver.subtarget = turn.subtarget = chain.control
        solver.pole_subtarget, solver.chain_count, solver.use_stretch = chain.pole, 2, False
        # Blender turns the upper bone's X axis to the pole, and then on by this angle.
        upper = lower.parent.bone
        pole = upper.matrix_local.to_3x3().transposed() @ Vector(chain.towards)
        solver.pole_angle = math.atan2(pole.z, pole.x)


def _shape(body: Any) -> None:
    vertices: list[Vector] = []
    faces, materials, members = [], [], []
    for part in PARTS:
        rings = _rings(part)
        for side, bone in _mirrored(part.bone):
            first = len(vertices)
            vertices += [
                Vector((side * point.x, point.y, point.z)) for ring in rings for point in ring
            ]
            members.append((bone, list(range(first, len(vertices)))))
            corners = np.arange(first, len(vertices)).reshape(-1, SIDES)
            beside = np.roll(corners, -1, axis=1)
            quads = np.stack([corners[:-1], beside[:-1], beside[1:], corners[1:]], axis=2).reshape(
                -1, 4
            )
            made = [*quads.tolist(), corners[0, ::-1].tolist(), corners[-1].tolist()]
            faces += [face[::side] for face in made]
            materials += [part.material] * len(made)
    body.data.from_pydata(vertices, [], faces, shade_flat=False)
    body.data.materials.append(plain_material("Traverse Capsule", capsule_mesh.BODY_COLOR))
    body.data.materials.append(plain_material("Traverse Joint", JOINT_COLOR))
    body.data.polygons.foreach_set("material_index", materials)
    for bone, indices in members:
        (body.vertex_groups.get(bone) or body.vertex_groups.new(name=bone)).add(
            indices, 1.0, "REPLACE"
        )


def _rings(part: Part) -> list[list[Vector]]:
    start, end = Vector(part.start), Vector(part.end)
    length, along = (end - start).length, (end - start).normalized()
    # An oval's second axis runs front to back, or up and down for what itself points forwards.
    deep = Vector((0, 0, 1)) if abs(along.y) > 0.8 else Vector((0, 1, 0))
    wide = deep.cross(along).normalized()
    deep = along.cross(wide)
    shares = (1 - np.cos(np.linspace(0.08, math.pi - 0.08, 15))) / 2
    widths = part.widths or (length / 2,)
    radii = np.interp(shares, np.linspace(0, 1, len(widths)), widths)
    radii = np.convolve(np.pad(radii, 1, "edge"), (0.25, 0.5, 0.25), "valid")
    for distance, width in ((shares * length, widths[0]), ((1 - shares) * length, widths[-1])):
        cap = min(width, length / 2 if len(widths) < 2 else length / 3)
        radii *= np.sqrt(1 - (1 - np.minimum(distance / cap, 1)) ** 2)
    turns = [math.tau * index / SIDES for index in range(SIDES)]
    return [
        [
            start.lerp(end, share)
            + (wide * math.cos(turn) + deep * math.sin(turn) * part.depth) * radius
            for turn in turns
        ]
        for share, radius in zip(shares.tolist(), radii.tolist(), strict=True)
    ]
