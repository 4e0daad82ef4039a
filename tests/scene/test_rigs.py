"""Bodies on the capsule, measured on the evaluated bake."""

import json
import math

import bpy
import numpy as np
import pytest
from mathutils import Quaternion
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.animation.capture import naming
from bl_ext.user_default.traverse.addon.animation.capture.judging import Verdict
from bl_ext.user_default.traverse.addon.animation.sources.clip_types import GAITS
from bl_ext.user_default.traverse.addon.formats import blend
from bl_ext.user_default.traverse.addon.scene import compat
from bl_ext.user_default.traverse.addon.scene.rigs import action_samples
from bl_ext.user_default.traverse.addon.scene.rigs.scratch_scene import scratch
from bl_ext.user_default.traverse.addon.scene.samples import demo_course
from support import levels, rigs
from support.rigs import Capsule, bone_paths
from support.runs import EAST, IDLE, NORTH
from support.scenes import (
    add_floor,
    add_mesh,
    add_take,
    blender,
    curves_of,
    needs_assets,
    on_frames,
    snapshot,
    world_path,
)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("scene")]
MIXED = (
    (0.5, IDLE),
    (1.5, EAST),
    (1, EAST, "jump"),
    (1, NORTH, "sprint"),
    (1, NORTH, "crouch"),
    (1, IDLE),
)
MIXED_FRAMES = range(1, 146)


def on_a_floor(name):
    add_floor()
    return Capsule(name)


@pytest.mark.parametrize("speed", [1.4, 4, 7])
@pytest.mark.parametrize("name", rigs.ALL)
def test_a_planted_toe_does_not_slide(name, speed):
    body = on_a_floor(name)
    bpy.context.scene.render.fps = 24
    move, hold = (min(1, speed / 4), 0), ["sprint"] * (speed > 4)
    api.bake(body.root, add_take(body.root, (6, move, *hold)))
    frames = np.arange(25, 145, 1 if speed < 7 else 0.5)  # A sprint's foot is down very briefly.
    slides = [body.slide(frames, part) for part in ("head", "tail")]
    assert max(slides) < 0.03
    assert body.slide(np.arange(25, 73, 0.25)) < 0.02


@pytest.mark.parametrize("name", rigs.ALL)
def test_a_crouching_head_clears_the_crawlspace(name):
    body = on_a_floor(name)
    api.fit_capsule(body.root)
    roof = body.root.traverse.settings.crouch_height + 0.002
    add_mesh("Roof", levels.box(1.5, 5, -3, 3, roof, 5))
    take = add_take(body.root, (2, EAST, "crouch"), (1, IDLE), (3, EAST))
    assert take.trace.states[-1].position[0] > 6
    api.bake(body.root, take)

    def highest_under_the_roof():
        skin = body.skin()
        return skin[(skin[:, 0] > 1.5) & (skin[:, 0] < 5), 2].max(initial=0)

    assert 0.8 * roof < on_frames(range(1, 145), highest_under_the_roof).max() <= roof
    assert body.armature.matrix_world.to_scale().z == approx(
        body.armature.matrix_world.to_scale().x
    )


@pytest.mark.parametrize("fitted", [True, False])
@pytest.mark.parametrize("name", rigs.ALL)
def test_hanging_hands_hold_the_lip(name, fitted):
    body = on_a_floor(name)
    if fitted:
        api.fit_capsule(body.root)
    settings = body.root.traverse.settings
    top = 1.4 + settings.hand_reach - 0.03
    add_mesh("Ledge", levels.block(1, top))
    steps = [
        {"seconds": 0.5, "move": EAST},
        {"seconds": 1, "move": EAST, "hold": ["jump"], "until": "grab"},
    ]
    steps += [{"seconds": 1}, {"seconds": 1, "move": NORTH}]
    outcome = api.run({"character": "Character", "steps": steps})
    assert outcome.passed
    api.bake(body.root, api.add_take(body.root, outcome.trace))
    last = int(outcome.trace.duration * 24)
    hands = body.paths(body.hands, range(last - 38, last))
    assert np.hypot(hands[..., 0] - 1, hands[..., 2] - top).max() < body.grip


def demo_body(name):
    root = demo_course.add_demo_course(bpy.context.scene)
    body = Capsule(name, root)
    take = api.add_take(root, api.simulate(json.loads(demo_course.ROUTE.read_text())))
    api.bake(root, take)
    return body, take


@pytest.mark.parametrize("name", rigs.ALL)
def test_no_hand_or_foot_pops_at_a_change_of_clip(name):
    """A pop is a sudden change of velocity. The hardest that a limb ever has is in a sprint."""
    body, take = demo_body(name)
    states = take.trace.states
    changes = [tick for tick in range(1, len(states)) if states[tick].clip != states[tick - 1].clip]
    paths = body.paths(
        [body.hips, *body.feet, *body.hands], range(1, int(take.trace.duration * 24))
    )
    # A limb that is held, or that goes along with the hips, is not popping.
    ends = paths[:, 1:], paths[:, 1:] - paths[:, :1]
    jolts = np.min([np.linalg.norm(np.diff(each, 2, axis=0), axis=2) for each in ends], axis=0)
    near = {frame for tick in changes for frame in range(int(tick * 0.4) - 3, int(tick * 0.4) + 5)}
    steady = [
        n
        for n in range(len(jolts))
        if {s.clip for s in states[int(2.5 * n) - 30 : int(2.5 * n) + 10]} == {"sprint"}
    ]
    # A foot that is planted at a sprint goes from that speed to rest, in a frame at the least.
    limit = 1.5 * max(np.median(np.sort(jolts[steady].max(axis=1))[-8:]), 7 / 24)
    worst = jolts[sorted(near & set(range(len(jolts))))].max()
    assert worst < limit


@pytest.mark.parametrize("name", rigs.ALL)
def test_no_knee_bends_backwards_and_no_toe_is_in_the_floor(name):
    body = on_a_floor(name)
    api.bake(body.root, add_take(body.root, *MIXED))
    for foot in body.feet:
        shin = body.armature.pose.bones[foot].parent
        hip, knee, ankle = body.paths(
            [shin.parent.name, shin.name, foot], MIXED_FRAMES, space=body.root
        ).transpose(1, 0, 2)
        assert np.cross(knee - hip, ankle - knee)[:, 0].min() > -0.004
    assert body.paths([*body.toes, *body.feet, *body.hands], MIXED_FRAMES)[..., 2].min() > 0


def test_the_mannequin_s_feet_are_on_the_stairs_and_the_slope():
    rise = math.tan(math.radians(25))
    add_mesh(
        "Hill",
        levels.join(
            levels.stairs(1, 8, 0.3, 0.18, 5), levels.ramp([(5, 1.44), (5 + 1.44 / rise, 0)])
        ),
    )
    body = on_a_floor("Mannequin")
    api.bake(body.root, add_take(body.root, (7, (0.35, 0))))
    toes = body.paths(body.toes, range(1, 169))
    is_planted = np.linalg.norm(np.diff(toes, axis=0), axis=2) < 1e-3
    x, _, z = toes[1:][is_planted].T
    on_slope = (x > 5.1) & (x < 8)
    assert z[on_slope] - 0.022 == approx(1.44 - (x[on_slope] - 5) * rise, abs=0.005)
    # A toe that is up against a riser may be put on the tread above.
    treads = (z[(x > 1) & (x < 3.4)] - 0.022) / 0.18
    assert treads == approx(treads.round(), abs=0.02)
    assert (treads.round() - np.ceil((x[(x > 1) & (x < 3.4)] - 1) / 0.3)).tolist() == approx(
        [0.5] * len(treads), abs=0.5
    )
    assert min(len(set(treads.round())), np.count_nonzero(on_slope)) >= 3


@needs_assets
@pytest.mark.parametrize(
    ("name", "guessed", "speeds", "height"),
    [
        (
            "Quaternius",
            "Idle_Loop Jump_Land Walk_Loop Jog_Fwd_Loop Sprint_Loop "
            "Crouch_Idle_Loop Crouch_Fwd_Loop Jump_Start Jump_Loop Swim_Idle_Loop Swim_Fwd_Loop",
            (1.05, 5.84, 9.4, 0.74),
            1.78,
        ),
        (
            "KayKit",
            "Idle Jump_Land Walking_A Running_A Running_A Jump_Start Jump_Idle Dodge_Forward",
            (0.72, 4.55, 4.55),
            2.45,
        ),
    ],
)
def test_a_real_rig_s_clips_are_guessed_and_measured(name, guessed, speeds, height):
    body = Capsule(name)
    rig = body.root.traverse.rig
    rows = sorted(rig.clips, key=lambda row: blend.number_of(row.clip, blend.CLIPS))
    assert [row.action.name.removesuffix("_Rig") for row in rows] == guessed.split()
    assert body.clips["stand"] == rig.clips[0].action
    assert [row.speed for row in rig.clips if row.clip in GAITS] == approx(speeds, rel=0.15)
    assert rig.height == approx(height, abs=0.06)
    api.fit_speeds(body.root)
    assert body.root.traverse.settings.sprint_speed == approx(speeds[2], rel=0.15)


def test_mixamo_s_names_are_understood():
    actions = [
        "Running",
        "Walking.001",
        "Breathing Idle",
        "Falling Idle",
        "Falling To Landing",
        "Crouched Walking",
        "Walking Backwards",
        "Hanging Idle",
        "Armature|Jumping Up",
    ]
    assert dict(naming.guess(actions, "Armature")) | {"walk": ""} == {
        "stand": "Breathing Idle",
        "land": "Falling To Landing",
        "walk": "",
        "sprint": "Running",
        "crouch_walk": "Crouched Walking",
        "jump": "Armature|Jumping Up",
        "fall": "Falling Idle",
        "hang": "Hanging Idle",
    }


def test_a_rig_with_no_plain_gait_takes_one_in_some_style():
    kinds = {"Jumping Jacks": "", "Run Back": "run", "Run Anime": "run", "Levitate Idle": ""}
    verdicts = {name: Verdict(kind, 1) for name, kind in kinds.items()}
    verdicts |= {"Idle Listening": Verdict("fidget", 1), "Victory": Verdict("jump", 1)}
    runs = [("walk", "Run Anime"), ("sprint", "Run Anime")]
    assert naming.choose(verdicts, "") == [("stand", "Idle Listening"), *runs]
    assert naming.choose({"Run Anime": Verdict("run"), "Walk": Verdict("")}, "") == [
        ("walk", "Walk"),
        *runs,
    ]


@needs_assets
def test_a_looping_clip_does_not_stop_for_a_frame_as_it_goes_round():
    body = on_a_floor("Quaternius")
    api.bake(body.root, add_take(body.root, (4, (0.35, 0))))
    toes = body.paths(body.toes, np.arange(25, 90, 0.5), space=body.root)
    # One foot or the other is on the ground, which goes by at 1.4 m/s.
    assert np.linalg.norm(np.diff(toes, axis=0), axis=2).max(axis=1).min() > 0.7 * 1.4 / 48


def tracks_of(armature):
    return [
        (t.name, t.mute, [(s.action.name, s.frame_start) for s in t.strips])
        for t in armature.animation_data.nla_tracks
    ]


@pytest.mark.parametrize("name", rigs.REAL)
def test_the_user_s_clips_are_intact_and_unbinding_restores_the_rig(name):
    add_floor()
    armature, root = rigs.import_rig(name), api.add_character((3, 1, 0))
    armature.location, armature.rotation_quaternion = (-4, 2, 0), (0.6, 0, 0, 0.8)
    (objects, actions, *_), tracks = snapshot(), tracks_of(armature)
    body = Capsule(name, root, armature)
    assert bone_paths(armature, body.feet, [1], space=root)[0, :, 0].tolist() == approx(
        [0.15, -0.15], abs=0.12
    )
    take = add_take(root, *MIXED)
    for _ in range(2):
        api.bake(root, take)
    ours = tracks_of(armature)[len(tracks) :]
    assert ours == [("Traverse", False, [("Rig Take 1", 1)])]

    api.unbind_rig(root)
    now_objects, now_actions, *_ = snapshot()
    assert (tracks_of(armature), now_objects["Rig"]) == (tracks, objects["Rig"])
    assert now_actions.keys() - actions.keys() == {"Character Take 1"}
    assert {name: now_actions[name] for name in actions} == actions
    assert not bpy.data.objects["Character Capsule"].hide_viewport


@pytest.mark.parametrize("name", rigs.ALL)
def test_a_root_bone_gives_the_same_poses(name):
    body = on_a_floor(name)
    take = add_take(body.root, *MIXED)
    bones = [body.hips, *body.toes, *body.hands]
    api.bake(body.root, take, 0)
    by_the_root, body.root.traverse.rig.root_bone = body.paths(bones, MIXED_FRAMES), "root"
    api.bake(body.root, take, 0)
    assert np.ptp(world_path(body.root, MIXED_FRAMES), axis=0) == approx(0)
    assert body.paths(bones, MIXED_FRAMES) == approx(by_the_root, abs=1e-3)


def test_a_key_set_after_a_bake_adds_to_the_motion_and_outlives_baking_again(scene):
    body = on_a_floor("Mannequin")
    api.bake(body.root, take := add_take(body.root, (2, EAST)))
    arm, frames = body.armature.pose.bones["upper_arm.L"], range(10, 40)
    before = on_frames(frames, lambda: arm.rotation_quaternion.copy())
    scene.frame_set(20)
    arm.rotation_quaternion @= Quaternion((1, 0, 0), 0.5)
    arm.keyframe_insert("rotation_quaternion")
    wanted = np.array([Quaternion(turn) @ Quaternion((1, 0, 0), 0.5) for turn in before])
    for _ in range(2):
        assert on_frames(frames, lambda: arm.rotation_quaternion.copy()) == approx(wanted, abs=1e-3)
        api.bake(body.root, take)
    body.armature["note"] = "mine"  # Or it would be deleted.
    api.unbind_rig(body.root)
    assert body.armature.animation_data.action_blend_type == "REPLACE"


@pytest.mark.parametrize("edit", ["strip", "key"])
def test_a_bake_that_the_user_edited_is_kept(edit):
    body = on_a_floor("Mannequin")
    take = add_take(body.root, (1, EAST))
    api.bake(body.root, take)
    [[strip]] = [track.strips for track in body.armature.animation_data.nla_tracks]
    if edit == "strip":
        strip.blend_in = 0.5
    else:
        compat.all_fcurves(strip.action)[0].keyframe_points[0].co.y += 1
    for _ in range(2):
        api.bake(body.root, take)
        tracks = [track[:2] for track in tracks_of(body.armature)]
        assert tracks == [("Edited: Traverse", True), ("Traverse", False)]


def test_the_bake_opens_as_one_action_with_a_group_for_each_bone(scene):
    body = on_a_floor("Mannequin")
    api.bake(body.root, add_take(body.root, (1, EAST)))
    animation, before = body.armature.animation_data, body.paths(body.toes, range(1, 25))
    [track] = animation.nla_tracks
    animation.nla_tracks.active, track.strips[0].select = track, True
    animation.use_tweak_mode = True
    groups = {curve.group.name for curve in compat.all_fcurves(animation.action)}
    assert {"hips", "foot_ik.L"} <= groups <= set(body.armature.pose.bones.keys())
    assert body.paths(body.toes, range(1, 25)) == approx(before, abs=1e-5)
    animation.use_tweak_mode = False


@pytest.mark.parametrize("as_strip", [False, True])
def test_a_clip_on_the_user_s_own_track_does_not_show_through(scene, as_strip):
    scene.traverse.as_strip, scene.traverse.blend = as_strip, 0
    add_floor()
    armature, root, frames = rigs.add_figure(), api.add_character(), range(20, 45)
    api.bind_rig(root, armature)
    api.bake(root, take := add_take(root, (1, EAST), frame=20))
    alone = bone_paths(armature, ["head", "toe.L"], frames)
    armature.animation_data_clear()
    for frame, value in ((60, 1), (1, 0)):  # As from FBX, it keys the object too.
        armature.location.x = armature.pose.bones["head"].location.x = value
        armature.keyframe_insert("location", frame=frame)
        armature.pose.bones["head"].keyframe_insert("location", frame=frame)
    animation = armature.animation_data
    animation.nla_tracks.new().strips.new("Theirs", 1, animation.action)
    animation.action = None
    scene.frame_set(1)
    for _ in range(2):
        api.bake(root, take)
        assert bone_paths(armature, ["head", "toe.L"], frames) == approx(alone, abs=1e-3)


def test_a_track_that_the_user_put_over_the_bake_stays_over_it(scene):
    scene.traverse.as_strip = True
    body = on_a_floor("Mannequin")
    takes = [add_take(body.root, (0.5, EAST), frame=frame) for frame in (30, 1)]
    for take in takes:
        api.bake(body.root, take)
    animation = body.armature.animation_data
    body.armature.pose.bones["head"].keyframe_insert("location")
    animation.nla_tracks.new().strips.new("Mine", 1, animation.action)
    animation.action.name, animation.action = "Mine", None
    for take in takes:
        api.bake(body.root, take)
        names = [strips[0][0] for *_, strips in tracks_of(body.armature)]
        assert names == ["Character Rig Take 2", "Character Rig Take 1", "Mine"]


@needs_assets
@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY", "AXIS_ANGLE"])
def test_a_clip_that_is_read_from_its_curves_is_as_blender_plays_it(mode):
    body = Capsule("KayKit")
    action, head = body.clips["walk"], body.armature.pose.bones["head"]
    head.rotation_mode, curves = mode, compat.fcurves_of(action)
    for path in ("rotation_euler", "rotation_axis_angle"):
        for frame in (1, 9):
            curve = curves.find(head.path_from_id(path)) or curves.new(head.path_from_id(path))
            curve.keyframe_points.insert(frame, frame / 10)
    curves.find('pose.bones["hips"].location', index=1).mute = True
    frames = np.linspace(*action.frame_range, 40)
    with scratch(body.armature) as room:
        room.play(action, (), {})
        keyed = action_samples.keyed_poses(room, frames)
        played = action_samples.sampled(room, frames, [0], with_poses=True).poses
    assert keyed == approx(played, abs=1e-4)


@needs_assets
def test_an_fbx_rig_at_a_hundredth_scale_with_no_root_bone_and_root_motion(tmp_path):
    armature = rigs.import_rig("Quaternius")
    wanted = [a for a in bpy.data.actions if a.name.startswith(("Idle_Loop", "Jog_Fwd_Loop"))]
    bpy.data.batch_remove([a for a in bpy.data.actions if a not in wanted])
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones.remove(armature.data.edit_bones["root"])
    bpy.ops.object.mode_set(mode="OBJECT")
    forward = armature.data.bones["DEF-hips"].matrix_local.to_3x3().inverted().col[1] * -5.84 / 24
    for action in wanted:
        fcurves = compat.fcurves_of(action)
        for curve in [c for c in fcurves if '"root"' in c.data_path]:
            fcurves.remove(curve)
    for axis in range(3):
        for point in curves_of(wanted[1])['pose.bones["DEF-hips"].location', axis].keyframe_points:
            point.co.y += forward[axis] * point.co.x
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        bpy.ops.export_scene.fbx(
            filepath=str(tmp_path / "rig.fbx"),
            global_scale=100,
            add_leaf_bones=False,
            bake_anim_use_nla_strips=False,
            apply_scale_options="FBX_SCALE_NONE",
        )
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    armature = rigs.import_file(tmp_path / "rig.fbx")
    armature.delta_scale = (0.01,) * 3
    add_floor()
    body = Capsule("Quaternius", armature=armature)
    assert body.root.traverse.rig.height == approx(1.78, abs=0.06)
    api.bake(body.root, add_take(body.root, (5, EAST)))
    assert body.slide(range(25, 120)) < 0.03
    assert np.abs(body.paths([body.hips], range(1, 120), space=body.root)[..., :2]).max() < 0.2


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
@pytest.mark.parametrize("name", rigs.ALL)
def test_an_export_has_one_animation_that_matches_the_bake(tmp_path, name, suffix):
    body = on_a_floor(name)
    take, path = add_take(body.root, *MIXED, frame=50), tmp_path / f"shot{suffix}"
    api.bake(body.root, take)
    baked = body.paths([body.hips], np.add(MIXED_FRAMES, 49))
    before = snapshot(), tracks_of(body.armature), bpy.context.window_manager.windows[0].scene.name
    api.export(body.root, take, path)
    assert (
        snapshot(),
        tracks_of(body.armature),
        bpy.context.window_manager.windows[0].scene.name,
    ) == before
    assert sorted(file.name for file in tmp_path.iterdir()) == sorted(
        [path.name, "shot.events.json"]
    )
    assert json.loads((tmp_path / "shot.events.json").read_text())["events"][0] == {
        "tick": 121,
        "type": "jump",
        "time": 2,
    }
    if suffix == ".glb":
        data = path.read_bytes()
        document = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
        [animation] = document["animations"]
        assert min(document["accessors"][s["input"]]["min"][0] for s in animation["samplers"]) == 0
        assert "Character" in [node["name"] for node in document["nodes"]]
    else:
        assert path.read_bytes().count(b"\x00\x01AnimStack") == 1

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    imported = rigs.import_file(path)
    frames = np.add(MIXED_FRAMES, 0 if suffix == ".fbx" else -1)  # The FBX importer starts at 1.
    assert np.linalg.norm(bone_paths(imported, [body.hips], frames) - baked, axis=2).max() < 0.01


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
@pytest.mark.parametrize("unit", [1, 0.01])
def test_the_baked_camera_is_exported_with_the_take(scene, tmp_path, suffix, unit):
    scene.unit_settings.scale_length = unit
    add_mesh("Floor", levels.floor() / unit)
    take = add_take(api.add_character(), (1, EAST), (1, (0, 1), "jump"), frame=11)
    camera, path = api.bake_camera(take), tmp_path / f"shot{suffix}"

    def looks(obj, frames, scale):
        matrices = on_frames(frames, lambda: obj.matrix_world)
        ahead = matrices[:, :3, 2] / np.linalg.norm(matrices[:, :3, 2], axis=1, keepdims=True)
        return np.hstack([matrices[:, :3, 3] * scale, ahead])

    baked, name, before = looks(camera, range(11, 60), unit), camera.name, snapshot()
    bpy.ops.traverse.export(filepath=str(path))
    assert snapshot() == before
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        getattr(bpy.ops.import_scene, "fbx" if suffix == ".fbx" else "gltf")(filepath=str(path))
    frames = np.arange(49) + (suffix == ".fbx")
    assert bpy.data.objects[name].type == "CAMERA"
    assert looks(bpy.data.objects[name], frames, 1) == approx(baked, abs=1e-3)


@needs_assets
def test_a_packed_texture_goes_into_an_fbx(tmp_path):
    body = on_a_floor("KayKit")
    api.export(body.root, add_take(body.root, (0.1, EAST)), tmp_path / "shot.fbx")
    [image] = bpy.data.images
    assert image.packed_file.data in (tmp_path / "shot.fbx").read_bytes()


def test_a_capsule_in_a_centimetre_scene_exports_in_metres(scene, tmp_path):
    scene.unit_settings.scale_length = 0.01
    add_mesh("Floor", levels.floor() * 100)
    root = api.add_character()
    api.export(root, add_take(root, (1, EAST), (1, IDLE, "crouch")), tmp_path / "shot.glb")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        bpy.ops.import_scene.gltf(filepath=str(tmp_path / "shot.glb"))
    capsule = bpy.data.objects["Character Capsule"]
    assert world_path(capsule, [48])[0] == approx((4, 0, 0), abs=1e-3)
    assert capsule.dimensions.z == approx(0.9, abs=1e-3)


@pytest.mark.parametrize("name", rigs.ALL)
def test_the_baked_file_plays_without_the_extension(tmp_path, name):
    body = on_a_floor(name)
    api.bake(body.root, add_take(body.root, *MIXED))
    expected = body.paths([body.toes[0]], range(1, 146, 6))[:, 0]
    script = f"""
import bpy, json
rig, path = bpy.data.objects[{body.armature.name!r}], []
for frame in range(1, 146, 6):
    bpy.context.scene.frame_set(frame)
    path.append((rig.matrix_world @ rig.pose.bones[{body.toes[0]!r}].head)[:])
print("PATH", json.dumps(path))"""
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    done = blender("--factory-startup", "-b", tmp_path / "shot.blend", "--python-expr", script)
    assert json.loads(done.stdout.split("PATH")[1].splitlines()[0]) == approx(expected, abs=1e-4)


def test_a_rig_s_name_is_not_cut_out_of_the_middle_of_a_word():
    assert naming.guess(["walk_right", "rigIdle"], "rig") == [("stand", "rigIdle")]
    assert naming.guess(["IdleKnight"], "Knight") == [("stand", "IdleKnight")]


def test_the_mannequin_s_height_follows_the_capsule_s(scene):
    api.add_mannequin(root := api.add_character())
    root.traverse.rig.armature.scale *= 2
    root.traverse.settings.height = 0.9
    assert root.traverse.rig.height == approx(0.9)
