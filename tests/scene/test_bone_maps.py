"""Finding the joints of rigs with odd names, facings, sizes and rest poses."""

import json
import math

import bpy
import pytest
from mathutils import Matrix, Vector
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.animation.body import Body
from bl_ext.user_default.traverse.addon.animation.sources import flight
from bl_ext.user_default.traverse.addon.animation.sources.posing import rig_pose
from bl_ext.user_default.traverse.addon.scene.rigs import binding, pose_rows
from support import rigs
from support.figures import MAP, NAMINGS, bound, check_runs_on_the_floor, renamed
from support.rigs import add_figure, bone_paths, edit_bones
from support.scenes import needs_assets, on_frames

pytestmark = pytest.mark.usefixtures("scene")


@pytest.mark.parametrize("turn", [0, 180, 75])
@pytest.mark.parametrize("naming", NAMINGS)
def test_joints_are_found_under_any_names_at_any_facing(naming, turn):
    armature = add_figure()
    expected, turned = renamed(armature, naming), Matrix.Rotation(math.radians(turn), 4, "Z")
    for data in (armature.data, armature.children[0].data):
        data.transform(turned @ Matrix.Scale(100, 4))
    armature.scale = (0.01,) * 3
    root = bound(armature)
    assert api.bone_map(root) == expected
    if turn:
        check_runs_on_the_floor(root)


def test_twist_bones_in_a_chain_are_passed_over():
    armature = add_figure()
    expected = renamed(armature, "numbered")
    with edit_bones(armature) as bones:
        for joint in [joint for joint in MAP if joint.endswith(("Arm", "Leg"))]:
            bone = bones[expected[joint]]
            [below], half = bone.children, bones.new("Half")
            half.head, half.tail = (bone.head + bone.tail) / 2, bone.tail
            half.parent, below.parent = bone, half
    assert api.bone_map(bound(armature)) == expected


@needs_assets
@pytest.mark.parametrize("name", ["Quaternius", "Mesh2Motion"])
def test_a_real_skeleton_s_shape_gives_what_its_names_do(name):
    armature = rigs.import_rig(name)
    by_name = api.bone_map(root := bound(armature))
    api.unbind_rig(root)
    numbers = {bone.name: str(number) for number, bone in enumerate(armature.data.bones)}
    for old, new in numbers.items():
        armature.data.bones[old].name = new
    api.bind_rig(root, armature)
    assert api.bone_map(root) == {joint: numbers[bone] for joint, bone in by_name.items()}


@pytest.mark.parametrize("naming", ["Mixamo", "numbered"])
def test_a_rig_whose_rest_pose_is_a_leap_runs_on_the_floor(naming):
    root = bound(armature := add_figure())
    skeleton = binding.performer_of(root).skeleton
    binding.unbind(root, keep_mannequin=True)
    poses = Body(skeleton, skeleton.humanoid)
    pose_rows.show(armature, rig_pose(poses, flight.POSES["leap"].at(0)), {})
    [skin] = armature.children
    skin.data = bpy.data.meshes.new_from_object(
        skin.evaluated_get(bpy.context.evaluated_depsgraph_get())
    )
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.armature_apply()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert min(armature.data.bones[toe].head_local.z for toe in ("toe.L", "toe.R")) > 0.25
    expected = renamed(armature, naming)
    api.bind_rig(root, armature)
    assert api.bone_map(root) == expected
    check_runs_on_the_floor(root)
    assert root.traverse.rig.height == approx(1.8, abs=0.03)
    body = rigs.Capsule("Mannequin", root)
    assert on_frames([1], lambda: body.skin()[:, 2].min())[0] == approx(0, abs=0.01)


def test_feet_that_hang_from_the_root_go_with_their_legs(scene):
    scene.traverse.key_spacing = "EVERY"
    armature = add_figure()
    with edit_bones(armature) as bones:
        bones["foot.L"].parent = bones["foot.R"].parent = bones["root"]
    check_runs_on_the_floor(bound(armature))
    ends = [
        bone_paths(armature, [n], range(1, 48), p)
        for n, p in (("shin.L", "tail"), ("foot.L", "head"))
    ]
    assert ends[0] == approx(ends[1], abs=1e-3)


def test_bones_that_ignore_their_parents_turn_or_their_own_axes_are_posed():
    armature = add_figure()
    armature.data.bones["hips"].use_local_location = False
    for name in ("thigh.L", "upper_arm.R", "neck"):
        armature.data.bones[name].use_inherit_rotation = False
    check_runs_on_the_floor(bound(armature))


def problem_of(root):
    return json.loads(root.traverse.rig.found)["problem"]


def test_a_missing_joint_is_named_and_can_be_given():
    armature = add_figure()
    with edit_bones(armature) as bones:
        bones["hand.L"].name, bones["claw"].parent = "claw", None
    root = bound(armature)
    assert (root.traverse.rig.is_humanoid, problem_of(root)) == (False, "it has no Left Hand")
    bpy.ops.traverse.map_joint(joint="leftHand", bone="claw")
    assert (api.bone_map(root), problem_of(root)) == (MAP | {"leftHand": "claw"}, "")
    check_runs_on_the_floor(root)


def test_a_wrong_correction_is_refused_and_changes_nothing():
    root = bound(armature := add_figure(), bones={"head": "neck", "leftToes": ""})
    expected = {j: bone for j, bone in MAP.items() if j not in ("neck", "leftToes")} | {
        "head": "neck"
    }
    for bones, message in (
        ({"leftfot": "foot.L"}, 'unknown joint "leftfot"; did you mean "leftFoot"'),
        ({"leftFoot": "fot.L"}, 'unknown bone "fot.L"; did you mean "foot.L"'),
        ({"chest": "neck"}, '"neck" cannot be both the Head and the Chest'),
        (["hips"], "bones must be an object"),
    ):
        with pytest.raises(api.TraverseError, match=message):
            api.bind_rig(root, armature, bones)
        assert api.bone_map(root) == expected


@pytest.mark.parametrize("animal", ["dog", "insect"])
def test_an_animal_is_not_taken_for_a_humanoid(animal):
    armature = add_figure()
    with edit_bones(armature) as bones:
        if animal == "dog":
            bow = (
                Matrix.Translation((0, 0, 1))
                @ Matrix.Rotation(1.5, 4, "X")
                @ Matrix.Translation((0, 0, -1))
            )
            for bone in bones["spine"].children_recursive:
                bone.transform(bow)
            bpy.data.objects.remove(armature.children[0])
        for side in "LR" * (animal == "insect"):
            above = bones["spine"]
            for name in ("upper_arm", "forearm", "hand"):
                like, made = bones[f"{name}.{side}"], bones.new("Limb")
                made.head, made.tail, made.parent, above = like.head, like.tail, above, made
                made.translate(Vector((0, 0, -0.3)))
            for name in ("thigh", "shin", "foot"):
                bones[f"{name}.{side}"].head.z = 0.3 + 0.7 * bones[f"{name}.{side}"].head.z
    if animal == "dog":  # Under a human's names it is posed, but not stood on its hind legs.
        root = bound(armature)
        assert root.traverse.rig.height < 1.4
        binding.unbind(root, keep_mannequin=True)
    renamed(armature, "numbered")
    assert problem_of(bound(armature)) == "it has no arms or legs"
