"""A note on a take in a shot: later takes and the user's polish follow, and the rest stays."""

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.replay.sampler import Sampler
from bl_ext.user_default.traverse.addon.scene.bake import sections
from bl_ext.user_default.traverse.addon.scene.directing import shots
from support import levels, rigs
from support.baked_motion import on_a_floor
from support.performances import keyboard_steps, mouse_steps
from support.runs import EAST, IDLE, NORTH
from support.scenes import (
    add_floor,
    add_mesh,
    add_take,
    curves_of,
    key_linear,
    on_frames,
    world_path,
)
from support.shots import (
    CROUCHED,
    HOLD,
    STANDING,
    WAIT_THEN_JUMP,
    WAITING,
    add_camera,
    baked_frames,
    frames_of,
    hold_in_the_window,
    joints,
    jolts,
    key_shapes,
    last_frame,
    skated,
    take_from,
    two_takes,
)
from support.takes import beat, index_of, replays

pytestmark = pytest.mark.usefixtures("scene")
BODIES = [*rigs.ALL[:2], "Rigify"]


@pytest.fixture
def root():
    add_floor()
    return api.add_character()


def delay_of(take, noted):
    return (noted.trace.duration - take.trace.duration) * 24


@pytest.mark.parametrize("follows", [True, False])
def test_hand_keys_cameras_and_cuts_move_with_their_beats(scene, root, follows):
    scene.traverse.polish_follows = follows
    take = add_take(root, *WAIT_THEN_JUMP, frame=10)
    end, landing = take.trace.states[-1].position, round(beat(take, "land").frame)
    key_linear(root, "location", {1: (0, 0, 0), 160: end, 170: np.add(end, (0, 1, 0))})
    api.bake(root, take)
    camera, mine = add_camera([20, landing]), scene.timeline_markers.new("Music", frame=landing)
    said = str(shots.bake(root, api.pause(take, WAITING + 9, HOLD)))
    delay = HOLD * follows
    assert frames_of(camera, "location") == [20, landing + delay]
    assert sorted(m.frame for m in scene.timeline_markers if m.camera) == [20, landing + delay]
    assert mine.frame == landing
    assert frames_of(root, "location", 1)[-2:] == [160 + delay, 170 + delay]
    assert ('keys of yours, "Camera", 1 cut marker' in said) == follows


@pytest.mark.parametrize("frames", [HOLD, 5, -6])
def test_an_edit_to_the_root_goes_with_its_beat(root, frames):
    api.bake(root, take := add_take(root, *WAIT_THEN_JUMP))
    plain, curve = world_path(root, range(60, 121)), curves_of(root.animation_data.action)
    for key in curve["location", 2].keyframe_points:
        if key.co.y > 0.5:
            key.co_ui.y += 0.3
    curve["location", 2].update()
    edited = world_path(root, range(60, 121))
    assert np.abs(edited - plain).max() > 0.25
    api.bake(root, noted := api.pause(take, WAITING - 6, frames))
    # A hold is whole ticks, so the take's delay may be a part of a frame off the user's keys'.
    assert world_path(root, np.arange(60, 120) + delay_of(take, noted)) == approx(
        edited[:-1], abs=0.02
    )


@pytest.mark.slow
@pytest.mark.parametrize("key_poses", [False, True])
@pytest.mark.parametrize("name", BODIES)
def test_a_polished_pose_stays_on_its_beat(name, key_poses):
    body = on_a_floor(name)
    take = add_take(body.root, *WAIT_THEN_JUMP[:2], (3, EAST), *WAIT_THEN_JUMP[3:])
    api.bake(body.root, take, key_poses=key_poses)
    landing, rig = round(beat(take, "land").frame), body.armature
    head = rig.pose.bones["head" if name == "Rigify" else body.head]
    path = "rotation_quaternion" if head.rotation_mode == "QUATERNION" else "rotation_euler"

    def rotations(first):
        return on_frames(range(first - 8, first + 9), lambda: head.matrix.to_3x3())

    plain = rotations(landing)
    for frame, angle in ((landing - 6, 0), (landing + 6, 0), (landing, 0.3)):
        bpy.context.scene.frame_set(frame)
        getattr(head, path)[1] += angle
        head.keyframe_insert(path, frame=frame)
    polished = rotations(landing)
    assert np.abs(polished - plain).max() > 0.25
    api.bake(body.root, api.pause(take, WAITING, HOLD), key_poses=key_poses)
    assert rotations(landing + HOLD) == approx(polished, abs=0.05)


@pytest.mark.parametrize("key_poses", [False, True])
def test_a_keyed_pose_changes_only_the_frames_of_a_blend(scene, key_poses):
    body = on_a_floor("Mannequin")
    api.bake(body.root, add_take(body.root, *WAIT_THEN_JUMP), key_poses=key_poses)
    head = body.armature.pose.bones["head"]
    bpy.context.view_layer.objects.active = body.armature
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    before = on_frames(range(1, 140), lambda: head.rotation_quaternion)
    scene.frame_set(60)
    head.rotation_quaternion = 0.8, 0.6, 0, 0
    bpy.ops.traverse.key_pose()
    after = on_frames(range(1, 140), lambda: head.rotation_quaternion)
    assert after[59] == approx((0.8, 0.6, 0, 0), abs=1e-4)
    changed = np.flatnonzero(np.abs(after - before).max(axis=1) > 0.01) + 1
    # Among key poses it reaches only as far as the next one.
    assert set([60] if key_poses else range(56, 65)) <= set(changed) <= set(range(55, 66))


@pytest.mark.parametrize("gap", [4, 8])
def test_poses_that_are_keyed_in_a_row_do_not_fade_between_one_another(scene, gap):
    body = on_a_floor("Mannequin")
    api.bake(body.root, add_take(body.root, (1, IDLE)))
    head, frames = body.armature.pose.bones["head"], range(40, 40 + 4 * gap, gap)
    for frame in frames:
        scene.frame_set(frame)
        head.rotation_quaternion = 0.8, 0.6, 0, 0
        with bpy.context.temp_override(selected_pose_bones_from_active_object=[head]):
            bpy.ops.traverse.key_pose()
    nods = on_frames(range(34, frames[-1] + 7), lambda: head.rotation_quaternion.x)
    assert nods[6:-6] == approx(0.6, abs=0.01)
    assert nods[[0, -1]] == approx(0, abs=0.1)


def test_a_note_leaves_the_start_of_a_shot_that_was_given_keys_after_its_end(root):
    for frame in (-40, -30):
        root.keyframe_insert("location", frame=frame)
    api.bake(root, take := add_take(root, *WAIT_THEN_JUMP))
    root.location = world_path(root, [last_frame(take)])[0]
    root.keyframe_insert("location", frame=last_frame(take) + 10)
    before = world_path(root, range(-40, 30))
    api.bake(root, api.pause(take, WAITING, HOLD))
    assert world_path(root, range(-40, 30)) == approx(before, abs=0.01)


def test_later_takes_follow_a_hold(root):
    api.bake(root, first := add_take(root, *WAIT_THEN_JUMP))
    api.bake(root, second := take_from(root, last_frame(first), (2, NORTH)))
    api.bake(root, third := take_from(root, last_frame(second) + 20, (1, EAST)))
    frames = np.arange(60, last_frame(third) + 1)
    before = world_path(root, frames)
    said = str(shots.bake(root, api.pause(first, WAITING, HOLD)))
    assert world_path(root, frames + HOLD) == approx(before, abs=0.01)
    assert f'It moved "{second.name}", and "{third.name}"' in said
    assert len(sections.in_use(root)) == 3
    assert replays(second)


def test_a_later_take_is_refitted_to_go_on_from_a_new_end(root):
    add_mesh("Block", levels.block(20, 1.8))
    api.bake(root, first := add_take(root, (3, EAST)))
    rows = (1.7, EAST), (0.6, EAST, "jump"), (1.5, EAST), (0.5, IDLE)
    api.bake(root, second := take_from(root, last_frame(first), *rows))
    assert second.trace.states[-1].position[2] == approx(1.8, abs=0.02)
    end = np.add(first.trace.states[-1].position, (-1, 0.8, 0))
    said = str(shots.bake(root, noted := api.direct(first, -1, position=end)))
    assert "which was refitted" in said
    path = world_path(root, range(20, sections.in_use(root)[-1].last + 1))
    assert path[-1] == approx(second.trace.states[-1].position, abs=0.3)
    seam = last_frame(noted) - 20
    assert path[seam] == approx(end, abs=0.2)
    assert jolts(path[seam - 3 : seam + 4]).max() < noted.trace.settings.acceleration / 24**2


def test_a_note_on_a_trimmed_take_moves_the_next(root):
    first, _ = two_takes(root)
    api.trim_take(first, 11, 999)
    hold_in_the_window(first)
    assert baked_frames(root) == [(11, 121 + HOLD), (121 + HOLD, 169 + HOLD)]


def test_a_refused_bake_moves_no_later_take(root):
    first, second = two_takes(root)
    root.children[0].driver_add("scale", 2).driver.expression = "1"
    noted = hold_in_the_window(first)
    assert "not baked again" in noted.item.note
    assert second.start_frame == 121
    root.children[0].driver_remove("scale", 2)
    for take in (second, noted):
        api.bake(root, take)
    assert baked_frames(root) == [(1, 121 + HOLD), (121 + HOLD, 169 + HOLD)]


def test_a_camera_keeps_time_with_one_character(root):
    roots = root, api.add_character((0, 5, 0))
    takes = [add_take(each, *WAIT_THEN_JUMP) for each in roots]
    camera = add_camera([20, 100])
    for each, take in zip(roots, takes, strict=True):
        api.bake(each, take)
        noted = hold_in_the_window(take)
    assert frames_of(camera, "location") == [20, 100 + HOLD]
    assert f'keep time with "{root.name}"' in noted.item.note


def test_a_duplicated_character_s_layer_moves_and_the_original_s_stays(scene):
    body = on_a_floor("Mannequin")
    api.bake(body.root, add_take(body.root, *WAIT_THEN_JUMP))
    body.armature.pose.bones["head"].keyframe_insert("location", frame=100)
    for obj in bpy.data.objects:
        obj.select_set(obj == body.root or obj in body.root.children_recursive)
    bpy.context.view_layer.objects.active = body.root
    bpy.ops.object.duplicate()
    copy, path = bpy.context.active_object, 'pose.bones["head"].location'
    hold_in_the_window(api.takes(copy)[0])
    [rig] = [each for each in copy.children if each.type == "ARMATURE"]
    assert (frames_of(body.armature, path), frames_of(rig, path)) == ([100], [100 + HOLD])


def test_planting_the_feet_leaves_hand_keys_after_the_bake():
    body = on_a_floor("Mannequin")
    key_shapes(body, {70: STANDING, 80: CROUCHED, 100: CROUCHED})
    api.bake(body.root, take := add_take(body.root, *WAIT_THEN_JUMP[:2]))
    key_linear(body.root, "location", dict.fromkeys((70, 100), take.trace.states[-1].position))
    before = joints(body, range(70, 101))
    api.plant_feet(take)
    assert joints(body, range(70, 101)) == approx(before, abs=1e-3)


def hold(take):
    return api.pause(take, beat(take, "jump", 4).frame - 12, 7)


def raised(take):
    return api.direct(take, index_of(take, "jump", 4), height=0.8)


def dragged(take):
    index = index_of(take, "land", 4)
    return api.direct(take, index, position=np.add(take.beats[index].position, (0.3, 0.3, 0)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("note", "key_poses"), [(hold, False), (raised, False), (dragged, False), (hold, True)]
)
@pytest.mark.parametrize("name", BODIES)
def test_a_note_is_local(name, note, key_poses):
    body = on_a_floor(name)
    take = api.add_take(
        body.root, api.simulate({"character": body.root.name, "steps": mouse_steps(30)})
    )
    api.bake(body.root, take, key_poses=key_poses)
    first, last = beat(take, "jump", 4).frame - 12 - 72, beat(take, "land", 4).frame + 72
    noted = note(take)
    delay = delay_of(take, noted)
    early, late = (
        np.arange(1, int(first), 3),
        np.arange(int(last + delay) + 1, last_frame(noted) - 1, 3),
    )
    before = joints(body, [*early, *(late - delay)])
    api.bake(body.root, noted, key_poses=key_poses)
    assert np.linalg.norm(joints(body, [*early, *late]) - before, axis=2).max() < 0.02


@pytest.mark.slow
@pytest.mark.parametrize(("name", "seed"), [("Mannequin", 1), ("Mannequin", 8), ("Quaternius", 30)])
def test_notes_stay_local_one_after_another_among_stops_and_sprints(name, seed):
    """Some delay the rest by a part of a frame, and each is given on a frame that faces anew."""
    body, rng = on_a_floor(name), np.random.default_rng(seed)
    route = {"character": body.root.name, "steps": keyboard_steps(30, seed)}
    api.bake(body.root, take := api.add_take(body.root, api.simulate(route)))
    landings = sum(each.type == "land" for each in take.beats)
    for number in rng.permutation(landings)[:4].tolist():
        landing = beat(take, "land", number).frame
        noted = api.pause(take, round(landing) + 14, int(rng.integers(6, 24)))
        delay, frames = delay_of(take, noted), np.arange(1, last_frame(noted), 3)
        old, new = Sampler(take.trace), Sampler(noted.trace)
        times = (frames - 1) / 24
        left, rejoined = (
            frames[
                np.linalg.norm(old.position(times - d / 24) - new.position(times), axis=1) > 0.02
            ]
            for d in (0, delay)
        )
        early, late = frames[frames < left.min() - 72], frames[frames > rejoined.max() + 72]
        before = joints(body, [*early, *(late - delay)])
        bpy.context.scene.frame_set(round(landing))
        api.bake(body.root, take := noted)
        assert np.linalg.norm(joints(body, [*early, *late]) - before, axis=2).max() < 0.02


def test_the_timeline_is_extended_to_a_later_take_that_a_note_has_pushed_past_its_end(scene, root):
    api.bake(root, first := add_take(root, (2, EAST)))
    api.bake(root, take_from(root, 49, (2, EAST)))
    scene.frame_end, root.traverse.active_take = 97, api.takes(root).index(first)
    bpy.context.view_layer.objects.active = root
    scene.frame_set(20)
    bpy.ops.traverse.hold(frames=HOLD)
    bpy.ops.traverse.fit_frame_range()
    assert scene.frame_end == 97 + HOLD


def test_the_body_goes_with_a_root_that_a_note_blends_into_new_keys():
    body = on_a_floor("Mannequin")
    api.bake(body.root, take := add_take(body.root, *WAIT_THEN_JUMP, (2, IDLE)))
    end = last_frame(take)
    floor = body.paths(body.toes, [end])[..., 2].min()
    body.root.location = world_path(body.root, [end])[0] + (0.3, 0, 0)
    for frame in (end + 1, end + 10):
        body.root.keyframe_insert("location", frame=frame)
    api.bake(body.root, api.pause(take, WAITING, HOLD))
    frames = range(end, end + HOLD + 1)
    assert np.ptp(world_path(body.root, frames)[:, 0]) == approx(0.3, abs=0.01)
    assert skated(body, frames, floor) < 0.05
