"""Rigs that are posed through controls, measured on the bones that deform."""

import json

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.animation.pose_arrays import PoseArray
from bl_ext.user_default.traverse.addon.scene.character.play_preview import PlayPreview
from bl_ext.user_default.traverse.addon.scene.fcurves import keyed_curves_of
from bl_ext.user_default.traverse.addon.scene.frames import timeline
from support import levels, rigs
from support.baked_motion import on_a_floor
from support.rigs import Capsule, add_figure, bone_paths, edit_bones
from support.runs import EAST, IDLE, NORTH
from support.scenes import add_floor, add_mesh, add_object, add_take, needs_assets
from support.shots import CROUCHED, key_shapes, performance_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("scene")]
MOVES = ((0.3, NORTH, "sprint"), (0.4, NORTH, "crouch"), (0.5, EAST), (1, EAST, "jump"), (1, EAST))
ENDS = ("hips", "head", "leftFoot", "rightToes", "leftHand", "rightHand")


def add_course():
    add_floor()
    add_mesh("Ledge", levels.block(2, 2.6))


def worst_miss(root, take):
    """From where the standard humanoid has its joints to where Blender has the rig's."""
    performance = performance_of(root, take, 0)
    skeleton = performance.performer.skeleton
    joints = [skeleton.humanoid.joints[joint] for joint in ENDS]
    wanted = PoseArray(skeleton, performance.poses[::3]).positions(joints)
    names = [api.bone_map(root)[joint] for joint in ENDS]
    shown = bone_paths(root.traverse.rig.armature, names, performance.frames[::3], space=root)
    return np.linalg.norm(shown - wanted, axis=2).max()


def keyed_bones(armature):
    return {curve.data_path.split('"')[1] for curve in keyed_curves_of(armature)}


def settings_of(armature):
    return {
        bone.name: (
            [(key, value) for key, value in bone.items() if isinstance(value, int | float)],
            np.round(bone.matrix_basis, 5).tolist(),
            len(bone.constraints),
        )
        for bone in armature.pose.bones
    }


@pytest.mark.parametrize("full", [False, True])
def test_rigify_performs_through_its_controls_and_is_given_back_as_it_was(full):
    add_course()
    armature = rigs.add_rigify(full)
    bones = armature.pose.bones
    # Left in a pose, by controls that Traverse does not use.
    bones["chest"].rotation_quaternion = bones["tweak_spine.002"].rotation_quaternion = (
        0.8,
        0.6,
        0,
        0,
    )
    bones["foot_heel_ik.L"].rotation_euler.x, bones["root"].location.x = 0.7, 0.5
    bones["thigh_parent.R"]["IK_FK"] = 1.0
    before, root = settings_of(armature), Capsule("Rigify", armature=armature).root
    assert api.bone_map(root)["leftLowerLeg"] == "DEF-shin.L"
    take = add_take(root, *MOVES)
    assert {"jump", "climb_end"} <= {event.type for event in take.trace.events}
    for _ in range(2):
        api.bake(root, take, 0)
    assert worst_miss(root, take) < 0.01
    keyed = keyed_bones(armature)
    assert len(keyed) < 35
    assert not [name for name in keyed if name.startswith(("DEF", "ORG", "MCH"))]
    api.unbind_rig(root)
    assert settings_of(armature) == before


def test_rigify_moves_in_play_and_as_root_motion_and_in_an_export(scene, tmp_path):
    add_course()
    body = Capsule("Rigify")
    take, before = add_take(body.root, (2, NORTH)), settings_of(body.armature)
    with timeline.preserve_frame(scene) as guard:
        preview, heights = PlayPreview(guard, body.root, api.load_world()), []
        for tick in range(0, 120, 2):
            preview.show(take.trace, tick)
            bpy.context.view_layer.update()
            heights.append(
                [body.armature.pose.bones[n].head.z for n in (body.toes[0], body.hands[0])]
            )
        preview.restore()
    assert (np.ptp(heights, axis=0) > (0.2, 0.1)).all()
    assert settings_of(body.armature) == before

    frames, names = range(1, 49), [body.head, *body.toes, *body.hands]
    api.bake(body.root, take, 0)
    baked = body.paths(names, frames)
    assert body.slide(range(12, 49)) < 0.02
    body.root.traverse.rig.root_bone = "root"
    api.bake(body.root, take, 0)
    assert body.paths(names, frames) == approx(baked, abs=2e-3)
    api.export(body.root, take, tmp_path / "shot.glb")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    imported = rigs.import_file(tmp_path / "shot.glb")
    assert bone_paths(imported, names, range(48)) == approx(baked, abs=0.01)


@needs_assets
def test_rigify_is_not_given_the_clips_of_a_skeleton_with_the_same_names():
    rigs.import_rig("Quaternius")
    body = Capsule("Rigify", armature=rigs.add_rigify(full=True))
    assert body.clips == {}


def test_rigify_s_knees_point_as_they_do_in_its_own_clip():
    body = on_a_floor("Rigify")
    key_shapes(body, dict.fromkeys((1, 60), CROUCHED))
    foot = body.armature.pose.bones["foot_ik.L"]
    foot.rotation_mode, foot.rotation_euler.z = "XYZ", 0.7
    foot.keyframe_insert("rotation_euler", frame=1)
    leg = [api.bone_map(body.root)[f"left{joint}"] for joint in ("UpperLeg", "LowerLeg", "Foot")]

    def knee():
        hip, at, ankle = body.paths(leg, [8], space=body.root)[0]
        return at - (hip + ankle) / 2

    own, animation = knee(), body.armature.animation_data
    api.place_clip(take := add_take(body.root, (0.7, IDLE)), animation.action, 1)
    animation.action = None
    api.bake(body.root, take)
    assert knee() == pytest.approx(own, abs=0.015)


def test_rigify_s_switches_come_back_after_its_bake_was_muted(scene):
    add_floor()
    armature = rigs.add_rigify()
    before, root = settings_of(armature), Capsule("Rigify", armature=armature).root
    api.bake(root, add_take(root, (0.3, EAST)))
    scene.frame_set(3)
    for track in armature.animation_data.nla_tracks:
        track.mute = True
    api.unbind_rig(root)
    assert [row[0] for row in settings_of(armature).values()] == [row[0] for row in before.values()]


def test_legs_that_reach_for_other_objects_are_not_called_posable():
    armature = add_figure()
    solver = armature.pose.bones["shin.L"].constraints.new("IK")
    solver.target, solver.chain_count = add_object("Shoe", location=(0.1, 0, 0.08)), 2
    api.bind_rig(root := api.add_character(), armature)
    assert '"foot.L" does not go' in json.loads(root.traverse.rig.found)["problem"]


def test_a_control_that_is_cleared_is_the_bone_again():
    api.bind_rig(root := api.add_character(), add_figure())
    for control, is_posable in (("neck", False), ("", True)):
        bpy.ops.traverse.map_joint(joint="leftLowerArm", bone="forearm.L", control=control)
        assert root.traverse.rig.is_humanoid == is_posable


def add_ik_figure(through="", by_tails=False):
    """With `through`, the foot controls are hidden behind a second set of bones.

    With `by_tails`, those that the animator holds end at the ankles, and so start at no joint.
    """
    armature = add_figure()
    with edit_bones(armature) as bones:
        for side in "LR":
            for prefix in {"", through}:
                for name, like in (("Shoe", "foot"),):
                    made, model = bones.new(f"{prefix}{name}.{side}"), bones[f"{like}.{side}"]
                    made.head, made.tail, made.roll = model.head, model.tail, model.roll
                    made.parent, made.use_deform = bones["root"], False
                    made.translate(-model.vector * (by_tails and not prefix))
    posed = armature.pose.bones
    for side in "LR":
        solver = posed[f"shin.{side}"].constraints.new("IK")
        solver.target, solver.subtarget, solver.chain_count = armature, f"{through}Shoe.{side}", 2
        copied = [("foot", "Shoe", "COPY_ROTATION")]
        copied += [(f"{through}Shoe", "Shoe", "COPY_TRANSFORMS")] * bool(through)
        for owner, target, kind in copied:
            copy = posed[f"{owner}.{side}"].constraints.new(kind)
            copy.target, copy.subtarget = armature, f"{target}.{side}"
            if kind == "COPY_TRANSFORMS":
                copy.head_tail = by_tails
    return armature


@pytest.mark.parametrize("through", ["", "Inner "])
def test_a_home_made_ik_rig_s_targets_are_found(through):
    add_course()
    api.bind_rig(root := api.add_character(), armature := add_ik_figure(through))
    api.bake(root, take := add_take(root, *MOVES), 0)
    assert {"Shoe.L", "Shoe.R"} <= keyed_bones(armature)
    assert worst_miss(root, take) < 0.01


def test_an_unknown_control_rig_says_what_disobeys_and_can_be_mapped():
    add_course()
    api.bind_rig(root := api.add_character(), add_ik_figure("Inner ", by_tails=True))
    said = json.loads(root.traverse.rig.found)["problem"]
    assert said == '"foot.L" does not go where the Left Foot is sent'
    for side in ("left", "right"):
        letter = side[0].upper()
        bpy.ops.traverse.map_joint(
            joint=f"{side}Foot", bone=f"foot.{letter}", control=f"Shoe.{letter}"
        )
    api.bake(root, take := add_take(root, *MOVES, (0.1, IDLE)), 0)
    assert worst_miss(root, take) < 0.01


def test_a_preset_keeps_a_capsule_that_is_fitted_to_the_rig_unless_it_has_a_size():
    root = rigs.Capsule("Rigify").root
    api.fit_capsule(root)
    settings, heights = root.traverse.settings, []
    fitted = settings.height
    for preset in ("Parkour", "Godot", "Parkour"):
        bpy.ops.traverse.apply_preset(preset=preset)
        heights.append(settings.height)
    assert heights == approx([fitted, 2, 1.8], abs=1e-3)
    assert fitted == approx(1.98, abs=0.02)
