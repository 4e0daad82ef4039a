"""A shot whose keys the user has retimed, or whose frame rate has changed, is still directed."""

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.directing import shots
from bl_ext.user_default.traverse.addon.scene.export.span import span_of
from support.baked_motion import on_a_floor
from support.performances import keyboard_steps
from support.runs import EAST, IDLE, NORTH
from support.scenes import add_floor, add_take, curves_of, world_path
from support.shots import (
    HOLD,
    WAIT_THEN_JUMP,
    WAITING,
    add_camera,
    baked_frames,
    drag_keys,
    frames_of,
    hold_in_the_window,
    joints,
    jolts,
    skated,
    take_from,
    two_takes,
)

pytestmark = pytest.mark.usefixtures("scene")
SEAM, END = 121, 169
"""Of `two_takes`."""
RETIMINGS = {
    "slid later": lambda frame: frame + 20,
    "slid earlier": lambda frame: frame - 70,
    "slowed": lambda frame: 2 * frame - 1,
    "pushed along from the middle": lambda frame: frame + 6 * (frame > 30),
}


@pytest.fixture
def root():
    add_floor()
    return api.add_character()


@pytest.mark.parametrize("how", RETIMINGS)
def test_a_hold_keeps_the_timing_that_was_given_to_the_root_s_keys(root, how):
    retiming, (first, _) = RETIMINGS[how], two_takes(root)
    root.location = world_path(root, [END])[0]
    for frame in (180, 190):
        root.keyframe_insert("location", frame=frame)
    drag_keys([root], retiming)
    camera = add_camera([retiming(20), retiming(100)])
    early, late = np.arange(retiming(1), retiming(24)), np.arange(retiming(60), retiming(190))
    before = world_path(root, [*early, *late])
    hold_in_the_window(first)
    assert world_path(root, [*early, *(late + HOLD)]) == approx(before, abs=0.02)
    assert np.ptp(world_path(root, retiming(WAITING) + np.arange(HOLD)), axis=0).max() < 0.01
    assert frames_of(camera, "location") == [retiming(20), retiming(100) + HOLD]
    assert frames_of(root, "location")[-1] == retiming(190) + HOLD


@pytest.mark.parametrize("key_poses", [False, True])
@pytest.mark.parametrize("how", ["slid later", "pushed along from the middle"])
def test_a_stop_in_a_retimed_body_is_posed_as_in_one_that_is_not(how, key_poses):
    """The new steps must not carry the difference between the old ones and their dragged keys."""
    frames, poses = np.arange(40, 130), []
    for retiming in (lambda frame: frame, RETIMINGS[how]):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        body = on_a_floor("Mannequin")
        take = add_take(body.root, (5, EAST))
        api.bake(body.root, take, key_poses=key_poses)
        noted = api.pause(take, 70, 24)
        drag_keys([body.root, body.armature], retiming)
        api.bake(body.root, noted, key_poses=key_poses)
        poses.append(joints(body, retiming(frames)))
    # The root's few keys are stretched over more frames than the rig's, so it is left out.
    assert poses[1] - poses[1][:, :1] == approx(poses[0] - poses[0][:, :1], abs=0.02)


def test_one_bone_s_delay_is_no_retiming_of_the_others():
    body = on_a_floor("Mannequin")
    api.bake(body.root, take := add_take(body.root, (1, EAST), (1, IDLE), (4, EAST)))
    drag_keys([body.armature], lambda frame: frame + 2, of=f'"{body.head}"')
    frames = np.arange(115, 140)
    before = body.paths(body.feet, frames)
    api.bake(body.root, api.pause(take, WAITING, HOLD))
    assert body.paths(body.feet, frames + HOLD) == approx(before, abs=0.02)


def test_takes_go_where_their_keys_were_slid_and_leave_room_for_another(root):
    first, second = two_takes(root)
    drag_keys([root], lambda frame: frame + 200)
    before = world_path(root, range(230, END + 201))
    api.bake(root, add_take(root, (3, NORTH), frame=1, start={"position": (0, -40, 0)}))
    assert (first.start_frame, second.start_frame) == (201, SEAM + 200)
    assert baked_frames(root) == [(1, 73), (201, SEAM + 200), (SEAM + 200, END + 200)]
    assert world_path(root, range(230, END + 201)) == approx(before, abs=0.01)


@pytest.mark.parametrize("how", ["slid later", "slowed"])
def test_a_take_that_continues_a_retimed_shot_joins_its_end(root, how):
    two_takes(root)
    third = take_from(root, END, (1, EAST))
    drag_keys([root], RETIMINGS[how])
    api.bake(root, third)
    end = RETIMINGS[how](END)
    assert world_path(root, [end, end + 24]) == approx(
        np.array([third.trace.states[n].position for n in (0, -1)]), abs=0.01
    )


def test_a_take_that_is_played_after_a_slowed_shot_keeps_its_frames(root):
    two_takes(root)
    drag_keys([root], RETIMINGS["slowed"])
    before = world_path(root, range(1, 2 * END))
    api.bake(root, third := take_from(root, 2 * END + 10, (1, EAST)))
    assert world_path(root, range(1, 2 * END)) == approx(before, abs=0.01)
    end = third.trace.states[-1].position
    assert world_path(root, [2 * END + 10, 2 * END + 34])[1] == approx(end, abs=0.01)
    assert world_path(root, [2 * END + 10])[0] == approx(before[-1], abs=0.01)


def test_baking_again_takes_the_retiming_out_of_that_take_alone(root):
    first, _ = two_takes(root)
    plain, edited = world_path(root, range(1, END + 1)), root.animation_data.action
    drag_keys([root], RETIMINGS["slowed"])
    said = str(shots.bake(root, first))
    assert world_path(root, range(1, SEAM)) == approx(plain[: SEAM - 1], abs=0.01)
    assert world_path(root, range(SEAM, 2 * END - SEAM + 1, 2)) == approx(
        plain[SEAM - 1 :], abs=0.01
    )
    assert f'kept in "{edited.name}"' in said


def test_an_export_holds_the_frames_that_a_take_has_been_dragged_to(root):
    _, second = two_takes(root)
    drag_keys([root], slowed := RETIMINGS["slowed"])
    span = span_of(root, second)
    assert (span.frames, span.pace) == (range(slowed(SEAM), slowed(END) + 1), 2)


@pytest.mark.parametrize("how", ["slid later", "slowed"])
def test_feet_that_were_planted_on_a_retimed_root_stay_so_after_a_note(how):
    body = on_a_floor("Mannequin")
    api.bake(body.root, take := add_take(body.root, (1, EAST), (1, IDLE), (2, EAST)))
    floor = body.paths(body.toes, [WAITING])[..., 2].min()
    drag_keys([body.root], retiming := RETIMINGS[how])
    api.plant_feet(take)
    frames = np.arange(retiming(1), retiming(97) + 1)
    before = skated(body, frames, floor)
    api.bake(body.root, api.pause(take, WAITING, HOLD))
    assert skated(body, range(frames[0], frames[-1] + HOLD), floor) < before + 0.05
    assert np.ptp(body.paths(body.toes, frames[-10:] + HOLD)[..., 2]) > 0.05


@pytest.mark.parametrize("scale", [0.8, 2])
@pytest.mark.parametrize("frames_after", [-15, 3, 25])
def test_a_new_take_leaves_a_scaled_run_as_it_plays_before_it(root, scale, frames_after):
    api.bake(root, add_take(root, (2.5, EAST)))
    drag_keys([root], lambda frame: 1 + (frame - 1) * scale, snap=float)
    start = 1 + round(60 * scale) + frames_after
    before = world_path(root, range(1, start))
    api.bake(root, second := take_from(root, start, (1, NORTH)))
    assert world_path(root, range(1, start)) == approx(before, abs=0.01)
    assert world_path(root, [start + 24])[0] == approx(second.trace.states[-1].position, abs=0.01)


def test_notes_add_no_keys_to_a_scaled_bake_away_from_them(root):
    api.bake(root, take := add_take(root, *WAIT_THEN_JUMP))
    drag_keys([root], lambda frame: 1 + (frame - 1) * 0.8, snap=float)
    before = frames_of(root, "location")
    for _ in range(3):
        said = str(shots.bake(root, take := api.pause(take, WAITING, HOLD)))
    assert frames_of(root, "location")[-1] == before[-1] + 3 * HOLD
    assert len(frames_of(root, "location")) == len(before)
    assert "of yours" not in said


@pytest.mark.parametrize("how", ["slid later", "slowed"])
def test_a_body_follows_a_root_whose_keys_alone_were_dragged(how):
    body = on_a_floor("Mannequin")
    api.bake(body.root, take := add_take(body.root, (1, EAST), (1, IDLE), (2, EAST)))
    floor = body.paths(body.toes, [WAITING])[..., 2].min()
    drag_keys([body.root], retiming := RETIMINGS[how])
    api.bake(body.root, api.pause(take, WAITING, HOLD))
    assert baked_frames(body.armature) == [(retiming(1), retiming(97) + HOLD)]
    assert skated(body, retiming(np.arange(60, 98)) + HOLD, floor) < 0.05


@pytest.mark.parametrize("how", ["slid later", "slowed"])
def test_hold_stops_the_character_where_it_is_shown(scene, root, how):
    api.bake(root, add_take(root, (6, EAST)))
    drag_keys([root], RETIMINGS[how])
    [place] = world_path(root, [80])
    scene.frame_set(80)
    bpy.ops.traverse.hold(frames=24)
    path = world_path(root, range(60, 130))
    assert path[np.linalg.norm(np.diff(path, axis=0), axis=1).argmin()] == approx(place, abs=0.1)


def test_a_trimmed_take_stays_where_its_keys_were_slid(root):
    api.bake(root, take := add_take(root, (3, EAST)))
    drag_keys([root], RETIMINGS["slid later"])
    before = world_path(root, range(40, 70))
    api.trim_take(take, 11, 60)
    api.bake(root, take)
    assert world_path(root, range(40, 70)) == approx(before, abs=0.01)


def test_a_take_that_is_slid_past_another_no_longer_moves_it(root):
    api.bake(root, first := add_take(root, *WAIT_THEN_JUMP))
    api.bake(root, second := take_from(root, 150, (1, NORTH)))
    drag_keys([root], lambda frame: frame + 200 * (frame < 140))
    api.bake(root, api.pause(first, WAITING, HOLD))
    assert baked_frames(root) == [(150, 174), (201, SEAM + 200 + HOLD)]
    assert second.start_frame == 150


@pytest.mark.parametrize("as_strip", [False, True])
@pytest.mark.parametrize(("first", "last", "of"), [(74, 100, "location"), (0, END, "")])
def test_the_next_take_follows_a_note_whichever_keys_were_dragged(
    scene, root, as_strip, first, last, of
):
    scene.traverse.as_strip = as_strip
    take, second = two_takes(root)
    drag_keys([root], lambda frame: frame + 3 * (first <= frame <= last), of, snap=float)
    before, start = world_path(root, range(65, END)), SEAM + 3 * (last > SEAM)
    api.bake(root, api.pause(take, WAITING, HOLD))
    assert world_path(root, range(65 + HOLD, END + HOLD)) == approx(before, abs=0.02)
    assert second.start_frame == start + HOLD


def test_a_take_that_is_played_on_after_a_change_of_frame_rate_joins_the_shot(scene, root):
    two_takes(root)
    scene.render.fps = 30
    api.bake(root, take_from(root, END, (1, EAST)))
    assert baked_frames(root) == [(1, 151), (151, 211), (211, 241)]


def test_characters_and_slowed_keys_keep_time_at_a_new_frame_rate(scene, root):
    other = api.add_character((0, 5, 0))
    takes = add_take(root, (2, EAST)), add_take(other, (2, EAST), frame=97)
    for take in takes:
        api.bake(take.character, take)
    drag_keys([root], RETIMINGS["slowed"])
    camera, scene.render.fps = add_camera([-23, 241]), 60
    for take in takes:
        api.bake(take.character, take)
    assert (baked_frames(root), baked_frames(other)) == ([(1, 241)], [(241, 361)])
    assert frames_of(camera, "location") == [-59, 601]


@pytest.mark.parametrize("rate", [12, 30, 60])
@pytest.mark.parametrize("baked", [0, 1])
def test_at_a_new_frame_rate_the_shot_keeps_its_times_in_seconds(scene, root, rate, baked):
    takes, seconds = two_takes(root), np.arange(0, 7.1, 0.5)
    api.set_style(takes[1], "tired", SEAM + 12, SEAM + 36)
    curves_of(root.animation_data.action)["location", 2].keyframe_points[2].co_ui.y += 0.3
    before, camera = world_path(root, (1 + 24 * seconds).astype(int)), add_camera([25, 145])
    top = world_path(root, range(1, END))[:, 2].max()
    scene.render.fps = rate
    said = str(shots.bake(root, takes[baked]))
    assert "replaced" not in said
    assert baked_frames(root) == [(1, 1 + 5 * rate), (1 + 5 * rate, 1 + 7 * rate)]
    after = world_path(root, (1 + rate * seconds).astype(int))
    assert after[:, :2] == approx(before[:, :2], abs=0.02)
    assert world_path(root, range(1, 7 * rate))[:, 2].max() == approx(top, abs=0.02)
    assert frames_of(camera, "location") == [1 + rate, 1 + 6 * rate]
    [row] = takes[1].item.styles
    assert (row.first_frame, row.last_frame) == (1 + 5.5 * rate, 1 + 6.5 * rate)


def test_a_note_at_a_new_frame_rate_leaves_a_body_with_no_seam(scene):
    body = on_a_floor("Mannequin")
    first, _ = two_takes(body.root)
    worst = jolts(joints(body, range(SEAM - 6, SEAM + 7))).max()
    scene.render.fps = 30
    hold_in_the_window(first, 52)
    seam = 151 + HOLD
    assert baked_frames(body.root) == [(1, seam), (seam, seam + 60)]
    assert jolts(joints(body, range(seam - 6, seam + 7))).max() < worst


def test_at_a_new_frame_rate_a_body_steps_with_the_same_feet(scene):
    body = on_a_floor("Mannequin")
    route = {"character": body.root.name, "steps": keyboard_steps(12, 3)}
    api.bake(body.root, take := api.add_take(body.root, api.simulate(route)))
    sixths = np.arange(int(6 * take.trace.duration))
    before, scene.render.fps = body.paths(body.feet, 1 + 4 * sixths), 30
    api.bake(body.root, take)
    # A foot that had changed places with the other would be a stride away.
    assert np.linalg.norm(body.paths(body.feet, 1 + 5 * sixths) - before, axis=2).max() < 0.3
