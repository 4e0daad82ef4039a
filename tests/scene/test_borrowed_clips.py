"""One humanoid playing the clips of another."""

import itertools

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene import compat
from bl_ext.user_default.traverse.addon.scene.quiet import silence
from support import rigs
from support.rigs import Capsule, add_figure
from support.runs import EAST
from support.scenes import add_floor, add_object, add_take, needs_assets, snapshot

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("scene")]
ARM = ("leftUpperArm", "leftLowerArm", "leftHand")


def arm_directions(body, action, count=9):
    """Of both halves of the left arm, through an action."""
    compat.assign_action(body.armature, action)
    body.armature.animation_data.use_nla = False
    names = [api.bone_map(body.root)[joint] for joint in ARM]
    ways = np.diff(
        body.paths(names, np.linspace(*action.frame_range, count), space=body.root), axis=1
    )
    compat.assign_action(body.armature, None)
    return ways / np.linalg.norm(ways, axis=2, keepdims=True)


@needs_assets
@pytest.mark.parametrize(
    ("name", "lender"),
    [*itertools.permutations([*rigs.FILES, "Mesh2Motion"], 2), ("Rigify", "Quaternius")],
)
def test_a_borrowed_run_swings_the_arms_alike_and_plants_the_feet(name, lender):
    add_floor()
    source, body = Capsule(lender), Capsule(name)
    source.root.location.y = 5
    own, clips = dict(getattr(body, "clips", {})), api.use_clips(body.root, source.armature)
    assert clips.keys() == own.keys() | source.clips.keys()
    assert not set(clips.values()) & set(source.clips.values())
    assert all(action.users for action in own.values())
    wanted = arm_directions(source, source.clips["sprint"])
    assert np.ptp(wanted, axis=0).max() > 0.3
    assert arm_directions(body, clips["sprint"]) == approx(wanted, abs=0.06)

    bpy.data.batch_remove([source.armature, *source.clips.values()])
    api.bake(body.root, add_take(body.root, (4, EAST)))
    assert body.slide(np.arange(25, 96, 0.5)) < 0.03
    lowest = body.paths(body.toes, range(25, 96))[..., 2].min()
    rest = body.armature.matrix_world @ body.armature.data.bones[body.toes[0]].head_local
    assert lowest == approx(rest.z, abs=0.01)


def add_waver():
    """A figure whose one action raises its left arm by a right angle, in a second."""
    armature = add_figure()
    bone = armature.pose.bones["upper_arm.L"]
    for frame, turn in ((1, (1, 0, 0, 0)), (25, (0.5**0.5, 0.5**0.5, 0, 0))):
        bone.rotation_quaternion = turn
        bone.keyframe_insert("rotation_quaternion", frame=frame)
    bpy.context.scene.frame_set(1)
    return armature


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_a_file_named_for_its_clip_is_imported_and_leaves_nothing_else(scene, tmp_path, suffix):
    add_waver().animation_data.action.name = "mixamo.com"
    path, scene.frame_end, scene.render.fps = tmp_path / f"Breathing Idle{suffix}", 25, 30
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]), silence():
        getattr(bpy.ops.export_scene, "fbx" if suffix == ".fbx" else "gltf")(filepath=str(path))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    body, before = Capsule("Mannequin"), set(bpy.data.user_map())
    bpy.ops.traverse.import_clips(filepath=str(path))
    [row] = body.root.traverse.rig.clips
    assert (row.clip, row.action.name) == ("stand", "Character Rig Breathing Idle")
    assert (set(bpy.data.user_map()) - before, bpy.context.scene.render.fps) == ({row.action}, 24)
    assert np.ptp(row.action.frame_range[:]) == approx(24 * 24 / 30, abs=0.01)
    assert arm_directions(body, row.action, 2)[:, 0] == approx(
        np.array([(1, 0, 0), (0, 0, 1)]), abs=0.05
    )


def test_borrowing_a_run_leaves_the_walk_and_the_rig_s_own_idle():
    own = add_waver()
    own.animation_data.action.name = "Idle"
    api.bind_rig(root := api.add_character(), own)
    for name in ("Walking", "Running"):
        lender = add_waver()
        lender.name, lender.animation_data.action.name = "Lender", name
        api.use_clips(root, lender)
        bpy.data.batch_remove([lender, lender.animation_data.action])
    assert [(row.clip, row.action.name.split()[-1]) for row in root.traverse.rig.clips] == [
        ("stand", "Idle"),
        ("walk", "Walking"),
        ("walk", "Running"),
        ("sprint", "Running"),
    ]
    assert root.traverse.rig.clips[0].action.name == "Idle"


def test_what_cannot_lend_says_why_and_changes_nothing(tmp_path):
    body, still, handless = Capsule("Mannequin"), add_figure(), add_figure()
    with rigs.edit_bones(handless) as bones:
        for name in ("fingertips.R", "fingers.R", "hand.R"):
            bones.remove(bones[name])
    (tmp_path / "broken.glb").write_bytes(b"glTF\x02")
    crate, before = add_object("Crate"), snapshot()
    for lender, message in (
        (body.armature, "is the character's own rig"),
        (crate, 'clips come from an armature, not "Crate"'),
        (still, "has no action that moves it"),
        (handless, "no humanoid to take clips from: it has no Right Hand"),
    ):
        with pytest.raises(api.TraverseError, match=message):
            api.use_clips(body.root, lender)
    for name, message in (("broken.glb", "cannot be read"), ("none.fbx", "no such file")):
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.traverse.import_clips(filepath=str(tmp_path / name))
    assert (snapshot(), len(bpy.data.scenes)) == (before, 1)
