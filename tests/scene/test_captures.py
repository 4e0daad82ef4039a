"""Clips as they come: in any unit, on any axis, off the floor, and with any rest pose."""

import itertools
import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.animation.capture import travel
from bl_ext.user_default.traverse.addon.scene import compat
from bl_ext.user_default.traverse.addon.scene.bake import directions, sections
from bl_ext.user_default.traverse.addon.scene.rigs import binding, clip_files
from bl_ext.user_default.traverse.addon.scene.rigs.performer import Excerpt
from support import captures, rig_trial, rigs
from support.captures import gait, idle, run, straight, write_bvh
from support.rigs import Capsule, bone_paths
from support.runs import IDLE
from support.scenes import (
    ASSETS,
    add_bone_rig,
    add_floor,
    add_object,
    add_take,
    key_linear,
    needs_assets,
    snapshot,
)

pytestmark = [pytest.mark.slow, pytest.mark.everywhere, pytest.mark.usefixtures("scene")]
SPEED = 1.2
SIZE = 0.851 / (2 * captures.HALF_LEG)
"""The mannequin's legs against the performer's."""
PAIRS = {"thigh": "UpLeg", "shin": "Leg", "foot": "Foot", "toe": "ToeBase"}
T_POSE = Vector((0, 0, 0.99)), dict.fromkeys(captures.SKELETON, Matrix.Identity(3))
FILES = {
    "centimetres": {},
    "inches at 120 fps": {"unit": 39.37, "rate": 120},
    "metres with Z up": {"unit": 1, "axes": Matrix.Identity(3)},
    "X up and tangled": {"axes": captures.about("Y", math.pi / 2), "rest": "tangled"},
    "hips on the floor": {"floor": -0.9},
    "over the floor": {"floor": 0.3},
    "legs splayed at rest": {"rest": "splayed"},
    "no stance at rest": {"rest": "tangled"},
    "a T-pose first": {"first": T_POSE, "rate": 24},
}


def rows_of(root):
    return [(row.clip, row.action.name.split(" Rig ")[-1]) for row in root.traverse.rig.clips]


def check_walks_as_the_formula(body, action, seconds=3):
    """From the origin along -Y, on the floor and upright, whatever the file's own space was."""
    compat.assign_action(body.armature, action)
    frames, walk = np.arange(3, 24 * seconds, 2), gait(straight(SPEED))
    theirs = [captures.positions_of(walk((frame - 1) / 24)) for frame in frames]
    wanted = np.array([[each[f"Left{name}"] for name in PAIRS.values()] for each in theirs]) * SIZE
    shown = body.paths([f"{name}.L" for name in PAIRS], frames, space=body.root)
    assert shown - shown[0, 0] * (0, 1, 0) == approx(wanted - wanted[0, 0] * (0, 1, 0), abs=0.03)
    assert shown[:, 3, 2].min() == approx(0.022, abs=0.005)
    hips, head = body.paths(["hips", "head"], frames).transpose(1, 0, 2)
    crown = body.paths(["head"], frames, "tail")[:, 0]
    assert (head - hips)[:, 2].min() > 0.6  # Of 0.61.
    assert (crown - head)[:, 2].min() > 0.21  # Of 0.22.
    arms = np.diff(body.paths(["upper_arm.R", "forearm.R", "hand.R"], frames), axis=1)
    own = np.diff(
        [[each[f"Right{n}"] for n in ("Arm", "ForeArm", "Hand")] for each in theirs], axis=1
    )
    assert arms == approx(own, abs=0.015)


@pytest.mark.parametrize("kind", FILES)
def test_a_bvh_walk_plays_the_same_however_it_was_written(tmp_path, kind):
    walk = gait(straight(SPEED, start=(3, -2), heading=2.2))
    body, path = Capsule("Mannequin"), write_bvh(tmp_path / "Take 07.bvh", walk, 3, **FILES[kind])
    clips = api.import_clips(body.root, [path])
    assert list(clips) == ["walk"]
    assert np.ptp(clips["walk"].frame_range[:]) == approx(3 * 24, abs=0.01)
    assert body.root.traverse.rig.clips[0].speed == approx(SPEED * SIZE, rel=0.03)
    check_walks_as_the_formula(body, clips["walk"])


def test_a_walk_from_a_studio_whose_axes_are_not_level_stays_on_the_floor(tmp_path):
    def uphill(time):
        (position, rotations), tilt = gait(straight(SPEED))(time), captures.about("X", -0.03)
        return tilt @ position, {name: tilt @ each for name, each in rotations.items()}

    body = Capsule("Mannequin")
    clips = api.import_clips(body.root, [write_bvh(tmp_path / "1.bvh", uphill, 6)])
    check_walks_as_the_formula(body, clips["walk"], 6)


def test_capture_that_is_a_mirror_image_walks_forwards(tmp_path):
    path = write_bvh(tmp_path / "1.bvh", gait(straight(SPEED)), 3, rest="tangled")
    path.write_text(
        path.read_text().replace("Left", "_").replace("Right", "Left").replace("_", "Right")
    )
    body = Capsule("Mannequin")
    check_walks_as_the_formula(body, api.import_clips(body.root, [path])["walk"])


@pytest.mark.parametrize("holder", ["bone", "armature", "parent"])
@pytest.mark.parametrize("suffix", [".fbx", ".glb", ""])
def test_a_skeleton_with_no_skin_lends_its_walk_wherever_it_is_keyed(tmp_path, suffix, holder):
    lender = captures.add_performer(write_bvh(tmp_path / "a.bvh", gait(straight(SPEED)), 3, 24))
    if holder == "parent":
        lender.parent = add_object("Mover")
    if holder != "bone":
        captures.move_keys_to(lender.parent or lender, lender)
    path = suffix and captures.export_all(tmp_path / f"mocap{suffix}")
    body = Capsule("Mannequin")
    clips = api.import_clips(body.root, [path]) if path else api.use_clips(body.root, lender)
    check_walks_as_the_formula(body, clips["walk"])


def test_a_gltf_file_whose_joints_are_plain_nodes_lends_its_walk(tmp_path):
    captures.add_performer(write_bvh(tmp_path / "a.bvh", gait(straight(SPEED)), 3, 24))
    data = (path := captures.export_all(tmp_path / "mocap.glb")).read_bytes()
    path.write_bytes(data.replace(b'"skins"', b'"other"'))
    body = Capsule("Mannequin")
    check_walks_as_the_formula(body, api.import_clips(body.root, [path])["walk"])


def test_a_skeleton_among_more_markers_than_it_has_bones_lends_its_walk(tmp_path):
    captures.add_performer(write_bvh(tmp_path / "a.bvh", gait(straight(SPEED)), 3, 24))
    for number in range(60):
        key_linear(add_object("Marker"), "location", {1: (0, 0, 0), 73: (0, -3, number / 30)})
    path, body = captures.export_all(tmp_path / "mocap.fbx"), Capsule("Mannequin")
    check_walks_as_the_formula(body, api.import_clips(body.root, [path])["walk"])


def test_an_fbx_file_whose_joints_are_dummies_lends_its_walk(tmp_path):
    nodes = {name: add_object(name) for name in captures.SKELETON}
    for name, (parent, offset) in captures.SKELETON.items():
        nodes[name].parent, nodes[name].location = nodes.get(parent), offset
    for frame in range(73, 0, -1):
        nodes["Hips"].location, rotations = gait(straight(SPEED))((frame - 1) / 24)
        nodes["Hips"].keyframe_insert("location", frame=frame)
        for name, (parent, _) in captures.SKELETON.items():
            above = rotations.get(parent, Matrix.Identity(3))
            nodes[name].rotation_euler = (above.transposed() @ rotations[name]).to_euler()
            nodes[name].keyframe_insert("rotation_euler", frame=frame)
    add_bone_rig("Glove", parent=nodes["LeftHand"])
    path = captures.export_all(tmp_path / "mocap.fbx")
    body = Capsule("Mannequin")
    check_walks_as_the_formula(body, api.import_clips(body.root, [path])["walk"])


PATHS = {
    "from 3 m off": gait(straight(SPEED, start=(3, 0))),
    "along X": gait(straight(SPEED, heading=math.pi / 2)),
    "crabwise": gait(straight(0.4, bearing=math.pi / 2)),
    "there and back": gait(captures.there_and_back(SPEED, 8)),
    "in place": gait(straight(SPEED), in_place=True),
    "keyed on the object": gait(straight(SPEED)),
    "with no stance at rest": gait(straight(SPEED, heading=1)),
}


@pytest.mark.parametrize("kind", PATHS)
def test_a_rig_s_own_raw_walk_stays_on_its_capsule(tmp_path, kind):
    rest = "tangled" if "stance" in kind else "T"
    armature = captures.add_performer(write_bvh(tmp_path / "Walk.bvh", PATHS[kind], 8, rest=rest))
    if "object" in kind:
        captures.move_keys_to(armature, armature)
    add_floor()
    api.bind_rig(root := api.add_character(), armature)
    speed = 0.4 if kind == "crabwise" else SPEED
    assert root.traverse.rig.clips[0].speed == approx(speed, rel=0.05)
    assert api.rig_problems(root) == []
    api.bake(root, add_take(root, (4, (speed / 4, 0))))
    names = ["Hips", "Head", "LeftToeBase"]
    hips, head, toe = bone_paths(armature, names, range(24, 96), space=root).transpose(1, 0, 2)
    assert np.hypot(*hips[:, :2].T).max() < 0.2
    [walk] = binding.performer_of(root).clips["walk"]
    assert np.ptp(walk.hips[:, 2]) == approx(captures.BOB, abs=0.003)
    assert np.ptp(hips[:, 2]) > 0.9 * captures.BOB
    assert (head - hips)[:, 2].min() > 0.6
    assert toe[:, 2].min() == approx(0.022, abs=0.01)
    assert np.abs(walk.toes[-1] - walk.toes[0]).max() < 0.01  # It goes round with no jump.
    assert np.abs(np.diff(head[:, :2], axis=0)).max() < 0.01


def test_a_placed_clip_that_wanders_stays_on_its_capsule(tmp_path):
    add_floor()
    body = Capsule("Mannequin")
    clips = api.import_clips(body.root, [write_bvh(tmp_path / "1.bvh", PATHS["there and back"], 8)])
    api.place_clip(take := add_take(body.root, (8, IDLE)), clips["walk"], 1)
    api.bake(body.root, take)
    left, right = body.paths(["thigh.L", "thigh.R"], range(1, 180)).transpose(1, 0, 2)
    assert np.hypot(*((left + right) / 2)[:, :2].T).max() < 0.2
    assert (left - right)[[0, -1], 0] == approx([0.19, -0.19], abs=0.01)  # It has turned round.


def test_a_clip_that_was_made_in_the_air_or_lying_down_stays_so(tmp_path):
    def falling(time):
        position, rotations = gait(straight(SPEED), in_place=True)(0.85)
        return position + Vector((0, 0, 0.3 + 0.01 * time)), rotations

    def lying(time):
        back = captures.about("X", -math.pi / 2)
        return Vector((0, 0.9, 0.1)), {n: back @ turn for n, turn in idle()(time)[1].items()}

    body, shown = Capsule("Mannequin"), {}
    for motion in (falling, lying):
        api.import_clips(body.root, [write_bvh(tmp_path / f"{motion.__name__}.bvh", motion, 1)])
        compat.assign_action(body.armature, bpy.data.actions[f"Character Rig {motion.__name__}"])
        shown[motion] = body.paths(["thigh.L", "neck"], [1])[0, :, 2]
        theirs = captures.positions_of(motion(0))
        assert shown[motion] == approx([theirs["LeftUpLeg"].z, theirs["Neck"].z], abs=0.05)


NAMED = {
    "ThirdPersonRun.FBX": (run(straight(3.5)), ["walk", "sprint"]),
    "Sword And Shield Run.fbx": (run(straight(3.5)), ["walk", "sprint"]),
    "f_idle_neutral_01.max.fbx": (idle((1, 2), 2), ["stand"]),
    "clip_b.glb": (run(straight(3.5)), ["walk", "sprint"]),
    "0017.bvh": (gait(straight(0.8), hips=0.6), ["crouch_walk"]),
    "0016.bvh": (run(straight(1.8)), ["walk", "sprint"]),
    "0018.bvh": (gait(straight(-SPEED)), []),
    "Walk Left.bvh": (gait(straight(SPEED)), []),
}


@pytest.mark.parametrize("name", NAMED)
def test_the_motion_says_what_a_name_does_not(tmp_path, name):
    motion, expected = NAMED[name]
    path = write_bvh((tmp_path / name).with_suffix(".bvh"), motion, 2.8)
    if path.name != name:
        captures.add_performer(path, "Unreal Take")
        path = captures.export_all(tmp_path / name)
    root = Capsule("Mannequin").root
    api.import_clips(root, [path])
    assert rows_of(root) == [(clip, path.stem) for clip in expected]
    assert bpy.data.actions[f"Character Rig {path.stem}"].use_fake_user


@pytest.mark.parametrize(
    ("action", "rig"),
    [
        ("run_root.001_root.001", "root.001"),
        ("run_Character.001", "Character.002"),
        ("Armature.001|run|BaseLayer", "Armature.001"),
    ],
)
def test_what_an_importer_adds_to_a_clip_s_name_is_left_out(action, rig):
    assert clip_files.title_of(action, rig) == "run"


def test_a_take_that_runs_and_then_walks_is_a_run_and_its_run_is_played(tmp_path):
    def take(time):
        position, rotations = (run(straight(3)) if time < 6 else gait(straight(SPEED)))(time)
        return position - Vector((0, 6 * (3 - SPEED), 0)) * (time >= 6), rotations

    api.import_clips(root := Capsule("Mannequin").root, [write_bvh(tmp_path / "1.bvh", take, 9)])
    assert rows_of(root) == [("walk", "1"), ("sprint", "1")]
    assert root.traverse.rig.clips[1].speed == approx(3 * SIZE, rel=0.03)


def test_a_walk_is_listed_beside_a_run_that_was_imported_first(tmp_path):
    root = Capsule("Mannequin").root
    for name, motion in (
        ("1", run(straight(3.5))),
        ("2", gait(straight(SPEED))),
        ("Run", run(straight(3))),
    ):
        api.import_clips(root, write_bvh(tmp_path / f"{name}.bvh", motion, 3))
        if name == "2":
            assert sorted(rows_of(root)) == [("sprint", "1"), ("walk", "1"), ("walk", "2")]
    assert sorted(rows_of(root)) == [("sprint", "Run"), ("walk", "2"), ("walk", "Run")]


def test_a_bake_knows_when_the_list_has_changed(tmp_path):
    add_floor()
    root = Capsule("Mannequin").root
    api.bake(root, add_take(root, (0.2, IDLE)))
    assert not directions.has_other_clips(sections.in_use(root)[0].facts, root)
    api.import_clips(root, write_bvh(tmp_path / "Idle.bvh", idle(), 1))
    assert directions.has_other_clips(sections.in_use(root)[0].facts, root)


def test_a_rig_whose_clips_stretch_its_legs_is_read_the_same_after_a_bake():
    add_floor()
    armature = rigs.add_figure()
    for name, size in (("Idle", 1), ("Run", 1.05)):
        add_action(
            armature, name, "thigh.L", "scale", {1: (1, size, 1), 9: (1, 0.9, 1), 20: (1, size, 1)}
        )
    api.bind_rig(root := api.add_character(), armature)
    before = binding.performer_of(root).skeleton.base
    api.bake(root, add_take(root, (1, (1, 0)), (0.5, IDLE, "jump"), (1, (1, 0))))
    assert binding.performer_of(root).skeleton.base == approx(before, abs=1e-6)
    assert before[:, -3:] == approx(1)


def test_a_folder_gives_its_plainest_clips_and_a_second_import_makes_no_copy(tmp_path):
    (tmp_path / "day 2").mkdir()
    write_bvh(tmp_path / "day 2" / "01.bvh", PATHS["there and back"], 8)
    write_bvh(tmp_path / "02.bvh", gait(straight(SPEED)), 3)
    write_bvh(tmp_path / "03.BVH", run(straight(3.5)), 2)
    (tmp_path / "._02.bvh").write_bytes(b"\0\5\26\7")
    add_object("Crate", bpy.data.meshes.new("Crate")).keyframe_insert("location")
    captures.export_all(tmp_path / "crate.glb")
    bare = write_bvh(tmp_path / "skeleton.bvh", idle(), 0).read_text().splitlines()[:-1]
    (tmp_path / "skeleton.bvh").write_text("\n".join(bare).replace("Frames: 1", "Frames: 0"))
    root, states = Capsule("Mannequin").root, []
    for _ in range(2):
        with pytest.warns(UserWarning, match=r"crate\.glb has no skeleton|bvh has no animation"):
            api.import_clips(root, [tmp_path])
        states.append((snapshot(), rows_of(root)))
    assert states[0] == states[1]
    assert rows_of(root) == [("walk", "02"), ("walk", "03"), ("sprint", "03")]
    assert len(bpy.data.actions) == 3
    # Its motion alone does not make it take the place of a walk.
    api.import_clips(root, [write_bvh(tmp_path / "04.bvh", gait(straight(1)), 3)])
    assert (rows_of(root), len(bpy.data.actions)) == (states[0][1], 4)


def test_every_clip_of_a_lender_can_be_placed_once_only_and_it_leaves_the_level(tmp_path):
    add_floor()
    lender = captures.add_performer(write_bvh(tmp_path / "Bow.bvh", gait(straight(-1)), 1))
    rigs.add_skin(lender)
    own = [lender.animation_data.action]
    for name in ("Shuffle", "Sidle"):
        other = captures.add_performer(write_bvh(tmp_path / f"{name}.bvh", PATHS["crabwise"], 1))
        own.append(other.animation_data.action)
        bpy.data.objects.remove(other)
    body = Capsule("Mannequin")
    assert api.load_world().at(1).ray((0, 3, 1.1), (0, -1, 0), 6)
    take = add_take(body.root, (1, IDLE), start=[5, 5, 0])
    for _ in range(2):
        api.use_clips(body.root, lender)
        placed = [api.place_clip(take, action, 1) for action in own]
    assert {*bpy.data.actions} == {*own, *placed}
    assert [each.name for each in placed] == [f"Character Rig {each.name}" for each in own]
    assert not api.load_world().at(1).ray((0, 3, 1.1), (0, -1, 0), 6)


def add_action(armature, name, bone, path, values_by_frame):
    """It is left in the file, with the rig at rest."""
    key_linear(posed := armature.pose.bones[bone], path, values_by_frame)
    action = armature.animation_data.action
    action.name, action.use_fake_user = name, True
    compat.assign_action(armature, None)
    posed.matrix_basis.identity()
    return action


def test_a_nod_and_a_quick_wave_are_lent():
    lender, turns = rigs.add_figure(), [(1, 0, 0, 0), (0.96, 0.28, 0, 0)]
    for name, bone in (("Nod", "head"), ("Wave", "upper_arm.L")):
        add_action(
            lender, name, bone, "rotation_quaternion", {1 + 5 * n: turns[n % 2] for n in range(13)}
        )
    api.use_clips((body := Capsule("Mannequin")).root, lender)
    assert all(f"{body.armature.name} {name}" in bpy.data.actions for name in ("Nod", "Wave"))


@pytest.mark.parametrize("sizes", [(0, 1), (0.1, 1), (1, 0)])
def test_a_clip_that_pops_in_or_out_is_bound_and_lent_at_full_size(sizes):
    armature, body = rigs.add_figure(), Capsule("Mannequin")
    keys = {frame: (size,) * 3 for frame, size in zip((1, 20), sizes, strict=True)}
    add_action(armature, "Spawn", "root", "scale", keys)
    api.use_clips(body.root, armature)
    compat.assign_action(body.armature, bpy.data.actions[f"{body.armature.name} Spawn"])
    heights = body.paths(["hips"], range(1, 21))[:, 0, 2]
    assert heights == approx(0.97, abs=0.02)
    api.bind_rig(root := api.add_character(), armature)
    assert root.traverse.rig.height == approx(1.8, abs=0.01)


def test_a_rig_lends_and_is_bound_though_it_has_an_action_too_long_for_a_clip():
    armature = rigs.add_figure()
    add_action(armature, "Cutscene", "hips", "location", {1: (0, 0, 0), 30_000: (0, 1, 0)})
    add_action(armature, "Idle", "hips", "location", {1: (0, 0, 0), 30: (0, -0.01, 0)})
    with pytest.warns(UserWarning, match='"Cutscene" is too long'):
        assert list(api.use_clips(Capsule("Mannequin").root, armature)) == ["stand"]
    assert list(api.bind_rig(api.add_character(), armature)) == ["stand"]


RISES = {"hover": (0.3, 0.35), "fly": (1.2, 1.3), "rise from a grave": (-1.8, 0), "drop": (0, -1)}


@pytest.mark.parametrize("is_lent", [False, True])
@pytest.mark.parametrize("name", RISES)
def test_a_clip_that_was_made_on_its_rig_keeps_its_height(name, is_lent):
    armature, root = rigs.add_figure(), api.add_character()
    keys = {frame: (0, rise, 0) for frame, rise in zip((1, 25), RISES[name], strict=True)}
    action = add_action(armature, name, "hips", "location", keys)
    if is_lent:
        rig = api.add_mannequin(root)
        api.use_clips(root, armature)
        action = bpy.data.actions[f"{rig.name} {name}"]
    else:
        api.bind_rig(root, armature)
    [clip] = binding.performer_of(root, [Excerpt(action)]).extras.values()
    assert clip.hips[[0, -1], 2] - 0.97 == approx(RISES[name], abs=0.01)


def test_a_gesture_on_tiptoe_that_was_keyed_with_its_hips_on_the_floor_is_stood_on_it():
    armature = rigs.add_figure()
    for side in "LR":
        key_linear(armature.pose.bones[f"foot.{side}"], "rotation_quaternion", {1: (1, 0.4, 0, 0)})
    action = add_action(armature, "Peer", "hips", "location", {1: (0, -1, 0), 25: (0.02, -1, 0)})
    api.bind_rig(root := api.add_character(), armature)
    assert binding.performer_of(root, [Excerpt(action)]).motions[Excerpt(action)].soles == approx(
        0, abs=0.005
    )


def test_a_run_on_the_spot_whose_feet_skim_forwards_is_not_turned_round():
    phases = np.linspace(0, 1, 41)[:, None] + (0, 0.5)
    along = np.interp(phases % 1, (0, 0.3, 1), (-0.4, 0.4, -0.4))
    toes = np.stack([0 * along, along, 0 * along], axis=2)
    assert travel.travel_direction(np.zeros((41, 3)), toes, 0.1, 1.8) == 0


def test_a_capture_with_one_leg_far_shorter_than_the_other_is_refused(tmp_path):
    text = (path := write_bvh(tmp_path / "1.bvh", gait(straight(SPEED)), 1)).read_text()
    path.write_text(text.replace("-43.000000", "-20", 1))
    with pytest.raises(api.TraverseError, match="limbs are of quite different lengths"):
        api.import_clips(Capsule("Mannequin").root, path)


def test_a_gesture_takes_the_place_of_no_idle_and_is_none(tmp_path):
    def greeting(time):
        position, rotations = idle()(time)
        raised = captures.about("Y", -0.8 + 0.5 * math.sin(6 * time))
        return position, rotations | dict.fromkeys(("LeftArm", "LeftForeArm", "LeftHand"), raised)

    root = Capsule("Mannequin").root
    assert api.import_clips(root, write_bvh(tmp_path / "Standing Wave.bvh", greeting, 2)) == {}
    api.import_clips(root, write_bvh(tmp_path / "Idle.bvh", idle(), 2))
    api.import_clips(root, write_bvh(tmp_path / "Idle Wave.bvh", greeting, 2))
    assert rows_of(root) == [("stand", "Idle")]


def test_a_linked_lender_leaves_the_level_for_good(tmp_path):
    lender = captures.add_performer(write_bvh(tmp_path / "Walk.bvh", gait(straight(0.1)), 1))
    rigs.add_skin(lender)
    bpy.ops.wm.save_as_mainfile(filepath=(library := str(tmp_path / "library.blend")))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(library, link=True) as (listed, linked):
        linked.objects = listed.objects
    for obj in linked.objects:
        bpy.context.scene.collection.objects.link(obj)
    add_floor()
    assert api.load_world().at(1).ray((0, 3, 1.1), (0, -1, 0), 6)
    api.use_clips(Capsule("Mannequin").root, bpy.data.objects["Walk"])
    bpy.ops.wm.save_as_mainfile(filepath=(shot := str(tmp_path / "shot.blend")))
    bpy.ops.wm.open_mainfile(filepath=shot)
    assert not api.load_world().at(1).ray((0, 3, 1.1), (0, -1, 0), 6)


def test_a_fighter_who_stands_side_on_and_looks_ahead_is_not_turned(tmp_path):
    def guard(time):
        position, rotations = idle(heading=1.3)(time)
        return position, rotations | {"Head": Matrix.Identity(3)}

    body = Capsule("Mannequin")
    clips = api.import_clips(body.root, [write_bvh(tmp_path / "Idle.bvh", guard, 1)])
    compat.assign_action(body.armature, clips["stand"])
    left, right = body.paths(["thigh.L", "thigh.R"], [1])[0]
    assert math.atan2(*(left - right)[1::-1]) == approx(1.3, abs=0.01)


def test_a_clip_is_made_again_after_an_edit_of_its_source_or_of_the_rig(tmp_path):
    lender = captures.add_performer(write_bvh(tmp_path / "a.bvh", gait(straight(SPEED)), 3, 24))
    lender.parent = add_object("Mover")
    captures.move_keys_to(lender.parent, lender)
    api.bind_rig(root := api.add_character(), rigs.add_figure())
    body = Capsule("Mannequin", root)
    first = api.use_clips(body.root, lender)["walk"]
    first.copy().name = "The user's limp"
    assert api.use_clips(body.root, lender)["walk"] == first
    lender.animation_data.action.name = "Walk"
    with rigs.edit_bones(body.armature) as bones:
        bones["thigh.L"].roll += math.pi / 2
    check_walks_as_the_formula(body, api.use_clips(body.root, lender)["walk"])
    compat.assign_action(body.armature, None)
    for key in (
        travel := compat.all_fcurves(lender.parent.animation_data.action)[1]
    ).keyframe_points:
        key.co.y *= 1.1
    travel.update()
    compat.assign_action(body.armature, api.use_clips(body.root, lender)["walk"])
    start, end = body.paths(["hips"], [1, 73])[:, 0, 1]
    assert start - end == approx(1.1 * 3 * SPEED * SIZE, rel=0.01)


def test_a_bvh_whose_position_channels_are_shifts_from_the_offsets_walks(tmp_path):
    text = (path := write_bvh(tmp_path / "1.bvh", gait(straight(SPEED)), 3)).read_text()
    lines = text.replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition").splitlines()
    rows = np.loadtxt(lines[-91:]).reshape(91, -1, 3)
    rows = np.insert(rows, range(2, rows.shape[1]), 0, axis=1).reshape(91, -1)
    np.savetxt(path, rows, header="\n".join(lines[:-91]), comments="")
    body = Capsule("Mannequin")
    check_walks_as_the_formula(body, api.import_clips(body.root, [path])["walk"])


def test_fit_speeds_takes_the_walk_for_the_walk_though_there_is_a_jog(tmp_path):
    speeds = {"Walk": SPEED, "Jog": 3.0, "Sprint": 3.8}
    for name, speed in speeds.items():
        write_bvh(tmp_path / f"{name}.bvh", (gait if speed < 2 else run)(straight(speed)), 3)
    api.import_clips(root := Capsule("Mannequin").root, tmp_path)
    api.fit_speeds(root)
    found = root.traverse.settings.walk_speed, root.traverse.settings.sprint_speed
    assert found == approx((SPEED * SIZE, 3.8 * SIZE), rel=0.05)


AS_SAVED = {
    "with CRLF and a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "with tabs and blank lines": lambda text: text.replace(" ", "\t").replace("\n", " \n\n"),
    "with braces on the joint's line": lambda text: text.replace("\n{", " {"),
    "with CR alone": lambda text: text.replace("\n", "\r"),
    "with named ends": lambda text: text.replace("End Site", "End of_it"),
    "with a wrong count": lambda text: text.replace("Frames: 91", "Frames: 92"),
    "in lower case": lambda text: text.lower().replace("left", "l_").replace("right", "r_"),
}
BROKEN = {
    "should have 91 frames of 66 numbers": lambda text: text[:-300],
    "the motion: could not convert": lambda text: text + "end",
    "Frame Time is 0": lambda text: text.replace("0.03333333", "0"),
    "not a BVH file": lambda text: "",
    "a number is not finite": lambda text: text + "nan " * 66,
    "lasts 90 minutes; a clip's limit is 20": lambda text: text.replace("0.03333333", "60"),
    'line 1: "}" is outside any joint': lambda text: "}" + text,
}


def test_a_bvh_reads_as_people_save_it_and_a_broken_one_says_why(tmp_path):
    text = (path := write_bvh(tmp_path / "Walk.bvh", gait(straight(SPEED)), 3)).read_text()
    root = Capsule("Mannequin").root
    clean, before = api.import_clips(root, [path]), snapshot()
    for rewrite in AS_SAVED.values():
        path.write_bytes(rewrite(text).encode())
        assert api.import_clips(root, [path]) == clean
    write_bvh(tmp_path / "Run.bvh", run(straight(3)), 1)
    for message, rewrite in BROKEN.items():
        path.write_text(rewrite(text))
        with pytest.raises(api.TraverseError, match=f"Walk.bvh.*{message}"):
            api.import_clips(root, [tmp_path])
    (tmp_path / "empty").mkdir()
    for paths, message in (
        ([tmp_path / "empty"], "the folder has no .bvh"),
        ([tmp_path / "walk.c3d"], "must be a folder, or end in"),
        ([], "at least one file"),
        ([3], "path must be a file name"),
    ):
        with pytest.raises(api.TraverseError, match=message):
            api.import_clips(root, paths)
    assert snapshot() == before


@needs_assets
@pytest.mark.parametrize(
    "name", ["accad_Male1_B15_WalkTurnAround.bvh", "cmu_127_23.bvh", "o3de_RunPivotTurn1.fbx"]
)
def test_real_capture_plays_on_the_mannequin_as_on_its_own_skeleton(tmp_path, name):
    [(_, (faults, *_))] = rig_trial.trials(ASSETS / "capture" / name, tmp_path, ["clips"])
    assert faults == []


@needs_assets
def test_all_of_a_real_rig_s_clips_are_lent_and_its_walk_is_the_walk():
    lender, root = rigs.import_rig("Quaternius"), Capsule("Mannequin").root
    count = len(bpy.data.actions)
    api.use_clips(root, lender)
    assert len(bpy.data.actions) == 2 * count
    api.fit_speeds(root)
    assert root.traverse.settings.walk_speed == approx(1.05, rel=0.15)


@needs_assets
def test_clips_that_go_on_from_one_another_still_join_and_placing_them_makes_no_copy():
    add_floor()
    lender, body = rigs.import_rig("KayKit"), Capsule("Mannequin")
    own = {
        name: next(a for a in bpy.data.actions if a.name.startswith(name))
        for name in ("Lie_Down", "Lie_Idle", "Lie_StandUp")
    }
    api.use_clips(body.root, lender)
    count, take, ends = len(bpy.data.actions), add_take(body.root, (1, IDLE)), []
    for action in own.values():
        compat.assign_action(body.armature, placed := api.place_clip(take, action, 1))
        ends.append(body.paths(["hips", "head"], placed.frame_range))
    assert len(bpy.data.actions) == count
    for before, after in itertools.pairwise(ends):
        assert before[1] == approx(after[0], abs=0.05)
