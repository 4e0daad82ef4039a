"""Notes on a take, through the API: each does what was asked, and keeps the rest."""

import json
import math

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.core.work import finish
from bl_ext.user_default.traverse.addon.directing import edits
from bl_ext.user_default.traverse.addon.directing.beats import described
from bl_ext.user_default.traverse.addon.directing.outcomes import unplayed
from bl_ext.user_default.traverse.addon.directing.solver import Solver
from bl_ext.user_default.traverse.addon.scene.directing import solving
from bl_ext.user_default.traverse.addon.scene.samples import demo_course
from support import levels
from support.abilities import GLIDE, registered
from support.runs import EAST, IDLE, WEST, towards
from support.scenes import (
    add_floor,
    add_mesh,
    add_take,
    key_linear,
    save_and_reopen,
    snapshot,
    steps,
)
from support.takes import beat, check_kept, index_of, kinds, replays

FLIGHT = 2 * 7.5 / 20 * 24
"""The frames of a jump on level ground."""


@pytest.fixture
def root(scene):
    add_floor()
    return api.add_character()


@pytest.fixture
def take(root):
    """Two jumps, with a stop between them."""
    hop = (1.5, EAST), (0.1, EAST, "jump"), (2, EAST)
    return add_take(root, *hop, (1, IDLE), *hop, (0.5, IDLE))


@pytest.fixture
def course(scene):
    root = demo_course.add_demo_course(scene)
    return api.add_take(root, api.simulate(json.loads(demo_course.ROUTE.read_text())))


def test_beats_have_places_objects_frames_and_words(take):
    assert kinds(take) == "start jump land stop jump land stop end"
    jump, land = take.beats[1:3]
    # It loses 0.2 m in getting up to 4 m/s.
    assert (jump.frame, jump.position, jump.object) == (37, approx((5.8, 0, 0), abs=1e-3), "Floor")
    assert (land.frame, jump.height) == (approx(37 + FLIGHT, abs=0.41), approx(7.5**2 / 40))
    assert described(take.beats, 1) == "Jump, 3.1 m, frames 37 to 55"


@pytest.mark.parametrize("way", [(1, 0), (-1, 0), (0, 1), (0.7, -0.7)])
@pytest.mark.parametrize("kind", ["start", "jump", "land", "stop"])
def test_a_beat_goes_a_metre_and_the_others_keep_their_places_and_frames(take, kind, way):
    index = index_of(take, kind)
    place = np.add(take.beats[index].position, (*way, 0))
    new = api.direct(take, index, position=place)
    assert math.dist(new.beats[index].position, place) < 0.02
    check_kept(take, new, but=[index])
    assert [each.frame for each in new.beats] == approx([e.frame for e in take.beats], abs=0.5)
    assert new.item.note == ""


def test_only_the_legs_on_either_side_get_new_inputs(take):
    index = index_of(take, "land", 1)
    new = api.direct(take, index, position=np.add(take.beats[index].position, (0.5, 0.5, 0)))
    stopped = beat(take, "stop").tick
    assert new.trace.commands[:stopped] == take.trace.commands[:stopped]
    first = api.direct(take, 2, position=np.add(take.beats[2].position, (0.5, 0.5, 0)))
    assert first.trace.commands[stopped + 1 :] == take.trace.commands[stopped + 1 :]


@pytest.mark.parametrize("fps", [24, 30, 60])
@pytest.mark.parametrize("seconds", [-0.4, 0.25, 3])
def test_a_landing_is_on_its_mark_and_its_frame(scene, take, fps, seconds):
    scene.render.fps = fps
    land = take.beats[2]
    place, frame = np.add(land.position, (0.5, -0.6, 0)), round(land.frame + seconds * fps)
    new = api.direct(take, 2, position=place, frame=frame)
    assert (new.beats[2].position, new.beats[2].frame) == (
        approx(place, abs=0.02),
        approx(frame, abs=0.5),
    )
    check_kept(take, new, but=[2])
    shifts = [now.frame - then.frame for then, now in zip(take.beats, new.beats, strict=True)][3:]
    assert shifts == approx([shifts[0]] * len(shifts), abs=0.5)
    # The 5 m that follow take 1.35 s, and no sprint makes up 3 s in that.
    assert (abs(shifts[0]) > 0.5) == (seconds == 3) == ("beats are" in new.item.note)


def test_time_that_one_run_cannot_make_up_comes_from_earlier_ones(take):
    index = index_of(take, "land", 1)
    frame = take.beats[index].frame - 45  # The wait has 19 to spare, and the run-up about 14.
    new = api.direct(take, index, frame=frame)
    assert new.beats[index].frame == approx(frame, abs=0.5)
    assert new.beats[3].frame < take.beats[3].frame - 5
    check_kept(take, new)


@pytest.mark.parametrize("height", [0.6, 7.5**2 / 40, 3])
def test_a_jump_is_higher_or_lower_with_the_same_landing(take, height):
    new = api.direct(take, 1, height=height)
    flight = new.trace.states[new.beats[1].tick : new.beats[2].tick]
    assert max(state.position[2] for state in flight) == approx(height, abs=0.01)
    assert new.beats[2].frame - new.beats[1].frame == approx(48 * math.sqrt(height / 10), abs=0.5)
    assert [each.is_boosted for each in new.beats] == [n == 1 and height == 3 for n in range(8)]
    check_kept(take, new)


def test_a_take_with_a_jump_past_the_limit_cannot_be_a_test(root, take):
    within = api.direct(take, 1, height=1.3)
    within.item.is_test = True
    assert bpy.ops.traverse.run_tests() == {"FINISHED"}
    api.duplicate_take(api.direct(take, 1, height=1.5)).item.is_test = True
    with pytest.raises(RuntimeError, match="jump on frame 37 is higher than a player can jump"):
        bpy.ops.traverse.run_tests()


def test_a_curved_run_stays_curved(root):
    arc = [(1 / 60, towards(tick)) for tick in range(180)]
    take = add_take(root, *arc, (0.1, towards(180), "jump"), (1.5, towards(180)))
    new = api.direct(take, 1, position=np.add(take.beats[1].position, (0.6, 0.4, 0)))
    old_path, new_path = ([s.position for s in t.trace.states[:180]] for t in (take, new))
    gaps = np.linalg.norm(np.array(new_path)[:, None] - old_path, axis=2).min(axis=1)
    assert gaps.max() < math.hypot(0.6, 0.4) + 0.05
    turns = np.diff([state.heading for state in new.trace.states[30:180]])
    assert turns == approx(1, abs=1)


REFUSALS = {
    "too far": (
        {"position": (12.05, 0, 0)},
        r"landing on frame 55 cannot be made: it would be 0\.(8[6-9]|9[0-2]) m short.* higher jump",
    ),
    "in the air": ({"position": (9, 0, 1)}, "no ground to stand on"),
    "too soon": ({"frame": 30}, r"cannot be on frame 30: the earliest is about 4\d"),
    "too late": ({"frame": 90_000}, "over an hour"),
    "not a point": ({"position": (1, 2)}, "position must be a list of 3"),
    "not a height": ({"height": -1}, "height must be from"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_what_cannot_be_done_says_how_far_and_changes_nothing(root, take, case):
    """A sprint carries a jump 7 × 46 / 60 = 5.37 m, to 11.17, which is 0.88 m short."""
    before, (asked, words) = snapshot(), REFUSALS[case]
    with pytest.raises(api.TraverseError, match=words):
        api.direct(take, 2, **asked)
    assert (api.takes(root), snapshot()) == ([take], before)


def test_a_landing_that_is_pulled_too_near_is_said_to_overshoot(root):
    """With no air control, a jump that is fast enough to clear the wall carries on past it."""
    root.traverse.settings.air_control = 0
    add_mesh("Wall", levels.block(7.5, 1, depth=0.2))
    take = add_take(root, (0.8, EAST, "sprint"), (1.2, EAST, "sprint", "jump"), (0.5, IDLE))
    with pytest.raises(api.TraverseError, match=r"it would be \d.\d\d m too far.* lower jump"):
        api.direct(take, index_of(take, "land"), position=(8.05, 0, 0))


def test_a_standing_jump_that_is_moved_back_blames_its_landing_and_asks_for_a_run_up(root):
    """From rest, a jump covers at most 0.3 × 7 × 0.75 = 1.6 m. After a run-up it covers 5.3 m."""
    take = add_take(root, (2, EAST), (1, IDLE), (0.1, IDLE, "jump"), (1, IDLE))
    index = index_of(take, "jump")
    back = np.subtract(take.beats[index].position, (3, 0, 0))
    with pytest.raises(api.TraverseError, match=r"the landing .* m short. It jumps from a stand"):
        api.direct(take, index, position=back)


@pytest.mark.parametrize("kind", ["vault", "land"])
def test_one_end_of_a_vault_goes_sideways_by_meeting_the_fence_at_an_angle(root, kind):
    root.traverse.settings.vault = True
    add_mesh("Fence", levels.block(6, 0.9, depth=0.3))
    take = add_take(root, (2, EAST, "climb"), (1, EAST), (0.5, IDLE))
    index = index_of(take, kind)
    place = np.add(take.beats[index].position, (0, 0.5, 0))
    new = api.direct(take, index, position=place)
    assert math.dist(new.beats[index].position, place) < 0.05
    check_kept(take, new, but=[index])


def test_a_jump_takes_a_height_and_a_much_later_frame_at_once(root):
    hop = (1.5, EAST), (0.1, EAST, "jump")
    take = add_take(root, *hop, *hop, (1.5, EAST))
    index = index_of(take, "jump", 1)
    frame = take.beats[index].frame + 60
    jump = beat(api.direct(take, index, frame=frame, height=1), "jump", 1)
    assert (jump.frame, jump.height) == (approx(frame, abs=0.5), approx(1, abs=0.05))


def test_a_wrong_beat_is_named(take):
    with pytest.raises(api.TraverseError, match="index must be from -8 to 7"):
        api.direct(take, 8, frame=3)
    with pytest.raises(api.TraverseError, match=r"the stop on frame \d+ is not a jump"):
        api.direct(take, 3, height=2)


@pytest.mark.parametrize("kind", ["grab", "climb", "climb_end"])
def test_a_grab_goes_along_its_ledge_with_its_climb(root, kind):
    add_mesh("Block", levels.block(6, 3.1, depth=20))
    take = add_take(root, (1.2, EAST), (0.1, EAST, "jump"), (3.5, EAST))
    assert kinds(take) == "start jump grab climb climb_end end"
    index = index_of(take, kind)
    new = api.direct(take, index, position=np.add(take.beats[index].position, (0, 0.8, 0)))
    assert [each.position[1] for each in new.beats] == approx([0, 0, 0.8, 0.8, 0.8, 0], abs=0.05)
    assert "moved with it" in new.item.note
    assert replays(new)


@pytest.mark.parametrize(
    ("kind", "number", "asked"),
    [
        ("land", 0, {"position": (-0.2, 1, 0)}),
        ("jump", 1, {"height": 2.2}),
        ("wall_jump", 0, {"position": (-0.3, 0, 0)}),
        ("wall_jump", 1, {"frame": 9}),
        ("climb", 0, {"position": (0, -1, 0)}),
    ],
)
def test_a_note_on_the_demo_course_keeps_every_other_move(course, kind, number, asked):
    index = index_of(course, kind, number)
    old = course.beats[index]
    new = api.direct(
        course,
        index,
        **{k: np.add(v, getattr(old, k) if k != "height" else 0) for k, v in asked.items()},
    )
    check_kept(course, new, but=[index, index + 1] if kind == "climb" else [index])


def test_the_moves_of_other_abilities_are_beats_and_can_be_directed(root):
    root.traverse.settings.air_jumps, root.traverse.settings.dash = 1, True
    jump = (0.1, EAST, "jump"), (0.3, EAST)
    take = add_take(root, (1, EAST), *jump, *jump, (0.1, EAST, "dash"), (2, EAST))
    assert kinds(take) == "start jump air_jump dash land end"
    for index in (2, 3, 4):
        place = np.add(take.beats[index].position, (0, 0.3, 0))
        new = api.direct(take, index, position=place)
        assert math.dist(new.beats[index].position, place) < 0.05
        check_kept(take, new, but=[index])


def test_a_landing_from_a_user_s_own_glide_can_be_moved(root):
    with registered(GLIDE):
        root.traverse.settings.glide = True
        take = add_take(root, (1, EAST), (0.4, EAST, "jump"), (3, EAST, "glide"))
        index = index_of(take, "land")
        place = np.add(take.beats[index].position, (0.5, 0.8, 0))
        new = api.direct(take, index, position=place)
        assert math.dist(new.beats[index].position, place) < 0.05
        check_kept(take, new, but=[index])


@pytest.mark.parametrize("frame", [1, 20, 37, 100])
def test_a_hold_moves_all_that_follows(take, frame):
    new = api.pause(take, frame, 12)
    check_kept(take, new, shift=lambda each: 12 * (each.frame >= frame and each.type != "start"))
    window = slice(max(0, round((frame - 7) * 2.5)), round((frame + 12) * 2.5))
    still = sum(state.velocity == (0, 0, 0) for state in new.trace.states[window])
    assert still >= (12 - 5) * 2.5  # Stopping and starting are part of it.


def test_a_hold_on_the_demo_course_loses_no_wall_jump_and_no_ending(course):
    for frame in (beat(course, "grab").frame + 2, beat(course, "land").frame + 12):
        new = api.pause(course, frame, 12)
        check_kept(course, new, shift=lambda each, at=frame: 12 * (each.frame > at))
        assert new.trace.duration == approx(course.trace.duration + 0.5, abs=0.02)


def test_a_hold_is_taken_out_again(take):
    frame = beat(take, "stop").frame
    check_kept(take, api.pause(take, frame + 3, -10), shift=lambda each: -10 * (each.frame > frame))
    for at, frames, words in [
        (frame, -40, r"waits only 24\.\d frames"),
        (20, -2, "not waiting on frame 20"),
        (46, 5, "in the middle of a move; the nearest frame on which it can is 37"),
        (900, 5, "not within the take"),
    ]:
        with pytest.raises(api.TraverseError, match=words):
            api.pause(take, at, frames)


@pytest.mark.parametrize("frames", [1, 2, 4, 5])
def test_a_hold_too_short_to_stop_in_is_still_exact(take, frames):
    check_kept(take, api.pause(take, 15, frames), shift=lambda each: frames * (each.frame > 15))


def test_what_was_done_during_a_wait_and_in_the_air_is_done_once(root):
    rows = [(1, EAST), (1, IDLE), (1, IDLE, "crouch"), (1, IDLE), (1, EAST), (0.7, EAST, "jump")]
    later = {"seconds": 1, "move": EAST, "call": ["set_height", 1.6, 0.2]}
    take = api.add_take(root, api.simulate({"steps": [*steps(*rows), later]}))
    jump = index_of(take, "jump")
    for new in (
        api.direct(take, jump, position=np.add(take.beats[jump].position, (0.3, 0, 0)), height=3),
        api.direct(take, jump, height=0.5),
        api.pause(take, 40, 12),
    ):
        assert sum(state.crouched for state in new.trace.states) == 60
        assert [c.name for each in new.trace.commands for c in each.calls].count("set_height") == 1
    assert sum(state.crouched for state in api.pause(take, 60, 12).trace.states) == 60 + 30


def test_a_frame_that_was_given_is_kept_by_later_notes(take):
    new = api.direct(api.direct(take, 2, frame=60), 1, height=2.5)
    assert (new.beats[1].frame, new.beats[2].frame) == approx((60 - 24, 60), abs=0.5)
    assert new.item.note == "The jump on frame 36 is 6 frames earlier"
    assert api.direct(new, 1, frame=50).beats[2].frame == approx(50 + 24, abs=0.5)


def test_a_beat_that_is_much_later_is_waited_for_and_not_crept_up_to(root):
    hop = (1.5, EAST), (0.1, EAST, "jump"), (0.7, EAST)
    take = add_take(root, *hop, *hop)
    new = api.direct(take, 4, frame=take.beats[4].frame + 200)
    speeds = np.array([state.velocity[0] for state in new.trace.states])
    assert ((speeds > 0.01) & (speeds < 3)).sum() < 30
    assert new.beats[2].frame == take.beats[2].frame


def test_an_about_turn_goes_the_same_way_and_a_standing_jump_does_not_twitch(root):
    take = add_take(root, (1, EAST), (1, WEST), (0.6, EAST), (1, EAST, "jump"), (0.5, IDLE))
    for side in (0.3, -0.3):
        new = api.direct(take, 2, position=np.add(take.beats[2].position, (0, side, 0)))
        assert new.trace.states[-1].heading == approx(take.trace.states[-1].heading, abs=30)
    still = add_take(root, (0.5, IDLE), (1.5, IDLE, "jump"))
    assert {s.heading for s in api.direct(still, 2, position=(1, 0, 0)).trace.states} == {0}


def test_an_empty_take_and_a_locked_axis(root):
    assert api.pause(add_take(root), 1, 12).trace.duration == 0.5
    root.traverse.settings.lock_axis = "x"
    with pytest.raises(api.TraverseError, match="can only move along X"):
        api.direct(add_take(root, (1, EAST)), 1, position=(3, 1, 0))


def add_gap(root):
    bpy.data.objects.remove(bpy.data.objects["Floor"])
    add_mesh("Near", levels.box(-2, 6, -2, 2, -1, 0))
    return add_mesh("Far", levels.box(8, 14, -1, 1, -1, 0))


def cross(root):
    return add_take(root, (1.5, EAST), (0.1, EAST, "jump"), (1.2, EAST), (0.5, IDLE))


def test_a_hold_allows_for_a_moving_platform(root):
    key_linear(add_gap(root), "location", {1: (0, -2.25, 0), 241: (0, 7.75, 0)})  # 1 m/s.
    take = cross(root)
    new = api.pause(take, 15, 30)
    assert kinds(new) == "start stop jump land stop end"
    assert beat(new, "land").position == approx(
        np.add(beat(take, "land").position, (0, 1.25, 0)), abs=0.05
    )
    assert (new.trace.states[-1].platform, replays(new)) == ("Far", True)


def moved_in_edit_mode(far):
    for vertex in far.data.vertices:
        vertex.co.y += 3


LEVEL_EDITS = {
    "moved": (lambda far: setattr(far, "location", (1, -1.5, 0.5)), (1, -1.5, 0.5)),
    "lowered": (lambda far: setattr(far, "location", (0, 0, -3)), (0, 0, -3)),
    "widened": (lambda far: setattr(far, "scale", (1, 3, 1)), (0, 0, 0)),
    "edited": (moved_in_edit_mode, (0, 3, 0)),
    "renamed": (lambda far: setattr(far, "name", "Other"), (0, 0, 0)),
}


@pytest.mark.parametrize("edit", LEVEL_EDITS)
def test_a_refit_moves_a_landing_with_its_platform(scene, root, tmp_path, edit):
    add_gap(root)
    cross(root)
    scene = save_and_reopen(tmp_path / "shot.blend")
    [take], (change, offset) = api.takes(scene.objects["Character"]), LEVEL_EDITS[edit]
    change(scene.objects["Far"])
    new = api.refit(take)
    for then, now in zip(take.beats, new.beats, strict=True):
        assert now.position == approx(
            np.add(then.position, offset if then.object == "Far" else 0), abs=0.05
        )
    assert replays(new)


def test_a_refit_follows_a_platform_whose_animation_was_changed(root):
    key_linear(far := add_gap(root), "location", {1: (0, -2.25, 0), 241: (0, 7.75, 0)})
    take = cross(root)
    far.delta_location = (0.5, 1.5, 0)
    land = beat(api.refit(take), "land")
    assert land.position == approx(np.add(beat(take, "land").position, (0.5, 1.5, 0)), abs=0.05)


def test_a_refit_that_is_a_little_short_says_so(root):
    far, take = add_gap(root), cross(root)
    far.location.x = 7 * 46 / 60 - (beat(take, "land").position[0] - 5.8) + 0.3
    new = api.refit(take)
    short = beat(take, "land").position[0] + far.location.x - beat(new, "land").position[0]
    assert 0.05 < short <= 0.31
    assert f"is {short:.2f} m from its place" in new.item.note


def test_a_refit_names_the_beat_that_cannot_be_made(root):
    far, take = add_gap(root), cross(root)
    assert api.refit(take).trace.to_dict() == take.trace.to_dict()
    far.location.x = 4
    with pytest.raises(
        api.TraverseError, match=r"the landing on frame 55 cannot be made: it would be \d"
    ):
        api.refit(take)


@pytest.mark.parametrize(
    "settings",
    [
        {"jump_speed": 7.8},
        {"gravity": 19},
        {"walk_speed": 3},
        {"acceleration": 12},
        {"tick_rate": 120},
    ],
)
def test_a_refit_does_the_same_beats_with_new_settings(course, settings):
    [(name, value)] = settings.items()
    api.trim_take(course, 1, beat(course, "land").frame + 15)
    setattr(course.character.traverse.settings, name, value)
    new = api.refit(course)
    assert getattr(new.trace.settings, name) == value
    check_kept(course, new, but=[n for n, each in enumerate(course.beats) if each.type == "grab"])


def test_a_refit_goes_round_a_new_crate(take):
    add_mesh("Crate", levels.box(2.5, 3.3, -0.4, 0.4, 0, 3))
    check_kept(take, api.refit(take))


def test_a_note_on_a_take_that_the_level_has_left_behind_refits_it_first(root):
    far, take = add_gap(root), cross(root)
    far.location.y = 2
    new = api.direct(take, 1, height=2)
    assert (beat(new, "land").position[1], replays(new)) == (approx(2, abs=0.05), True)


def test_a_take_goes_through_marks_on_their_frames_and_jumps_a_gap(root):
    far = add_gap(root)
    add_mesh("Step", levels.box(14, 18, -1, 1, -1, 2))
    marks = [{"at": (3, 1.5, 0), "frame": 30}, {"at": far}, {"at": "Step", "frame": 140}]
    take = api.take_through(root, marks)
    path = np.array([state.position for state in take.trace.states])
    assert path[round(29 * 2.5)] == approx((3, 1.5, 0), abs=0.05)
    assert np.linalg.norm(path - (11, 0, 0), axis=1).min() < 0.05
    assert (take.beats[-2].position, take.beats[-2].frame) == (
        approx((16, 0, 2), abs=0.05),
        approx(140, abs=0.5),
    )
    assert kinds(take).startswith("start jump land")
    assert replays(take)


@pytest.mark.parametrize(
    "marks",
    [
        [(5, 0, 30), (5, 0, 80), (5, 5, None)],
        [(5, 0, 30), (5.3, 0, 80), (5, 5, 120)],
        [(0, 0, 30), (3, 0, None)],
        [(3, 0, 25), (6, 1, 200), (9, 0, None)],
        [(3, 0, None), (3, 0.3, None), (6, 0, None)],
        [(10, 0, None), (10, 1, None), (0, 1, None)],
        [(5, 0, None), (0, 0, None)],
        [(20, 0, None), (20, 4, None)],
    ],
)
def test_marks_are_met_with_waits_and_no_detours(root, marks):
    take = api.take_through(root, [{"at": (x, y, 0), "frame": frame} for x, y, frame in marks])
    path = np.array([state.position[:2] for state in take.trace.states])
    for x, y, frame in marks:
        near = path if frame is None else path[[round((frame - 1) * 2.5)]]
        assert np.linalg.norm(near - (x, y), axis=1).min() < 0.05 + 7 / 60 * (frame is not None)
    straight = np.linalg.norm(
        np.diff([(0, 0), *(mark[:2] for mark in marks)], axis=0), axis=1
    ).sum()
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).sum() < 1.06 * straight


def test_a_take_through_marks_finds_its_way_round_a_wall(root):
    add_mesh("Wall", levels.box(3, 3.5, -2, 2, 0, 9))
    assert api.take_through(root, [{"at": (6, 0, 0)}]).beats[-1].position == approx(
        (6, 0, 0), abs=0.05
    )


@pytest.mark.parametrize(
    ("marks", "words"),
    [
        ([], "from 1 to 200 marks"),
        ([{"at": "Flor"}], 'did you mean "Floor"'),
        ([{"to": (1, 0, 0)}], r'marks\[0\]: unknown key "to"'),
        ([{}], "must be a list of 3"),
        ([{"at": (1, 0, 0)}, {"at": (2, 0, 9)}], "nowhere to stand at mark 2"),
        (
            [{"at": (20, 0, 0), "frame": 20}],
            r"mark 1 cannot be on frame 20: the earliest is about [78]\d",
        ),
        ([{"at": (2, 0, 0), "frame": -5}], "after the start"),
    ],
)
def test_bad_marks_are_named(root, marks, words):
    with pytest.raises(api.TraverseError, match=words):
        api.take_through(root, marks)
    assert api.takes(root) == []


@pytest.mark.parametrize("height", [0.8, 1.35])
def test_the_last_jump_of_a_take_that_ends_in_the_air_can_be_changed(root, height):
    take = add_take(root, (0.5, EAST), (0.7, EAST, "jump"))
    new = api.direct(take, index_of(take, "jump"), height=height)
    assert max(state.position[2] for state in new.trace.states) == approx(height, abs=0.01)


def test_a_placed_clip_keeps_its_frame_when_a_take_that_was_cut_off_gains_a_landing(root):
    take = add_take(root, (1, EAST), (0.65, EAST, "jump"))
    row = take.item.placed.add()
    row.action, row.frame = bpy.data.actions.new("Wave"), 10
    add_mesh("Step", levels.block(5.5, 0.9))
    new = api.refit(take)
    assert (kinds(take), kinds(new)) == ("start jump end", "start jump land end")
    assert [each.frame for each in new.item.placed] == [10]


def test_a_refit_lands_a_fall_that_was_cut_off_on_a_floor_that_is_new(scene):
    add_mesh("Roof", levels.box(-3, 3, -3, 3, -1, 0))
    root = api.add_character()
    take = add_take(root, (2, EAST))
    add_mesh("Street", levels.box(3, 9, -3, 3, -3, -2))
    new = api.refit(take)
    assert kinds(new) == "start land end"
    assert new.trace.commands == take.trace.commands[: len(new.trace.commands)]


@pytest.fixture
def wall_run(root):
    root.traverse.settings.wall_run = True
    add_mesh("Wall", levels.box(4, 30, 0.32, 1, 0, 9))
    lean = (1, 0.2)
    up, along, off = (0.2, lean, "jump"), (0.7, lean), (1.3, EAST, "jump")
    take = add_take(root, (1.5, EAST), up, along, off, (0.5, IDLE))
    assert kinds(take).startswith("start jump wall_run wall_jump land")
    return take


def test_a_jump_off_a_wall_run_takes_a_height(wall_run):
    new = api.direct(wall_run, index_of(wall_run, "wall_jump"), height=2.2)
    assert beat(new, "wall_jump").height == approx(2.2, abs=0.05)
    check_kept(wall_run, new)


@pytest.mark.parametrize("shift", [-0.6, 0.6])
def test_a_jump_off_a_wall_run_goes_along_the_wall_and_the_ground_beats_stay(wall_run, shift):
    index = index_of(wall_run, "wall_jump")
    place = np.add(wall_run.beats[index].position, (shift, 0, 0))
    new = api.direct(wall_run, index, position=place)
    assert new.beats[index].position[:2] == approx(place[:2], abs=0.05)
    check_kept(wall_run, new, but=[index - 1, index])


@pytest.mark.parametrize("place", [(1.26, -27.63, 0), (1.32, -27.67, 0)])
def test_a_note_on_one_landing_puts_no_stumble_into_a_later_sprint(scene, place):
    """These move the wall run's landing so that the short run after it looks too hard."""
    roofs = (levels.box(-4, 4, *y, -3, 0) for y in ((-24, 3), (-36, -27), (-58, -42)))
    add_mesh("Roofs", levels.join(*roofs, levels.box(-4, 4, -58, -50, 0, 2.3)))
    add_mesh("Billboard", levels.box(-1, -0.6, -44, -33, -1, 4))
    root = api.add_character((0, -12.36, 0))
    root.traverse.settings.wall_run = True
    root.traverse.settings.radius, root.traverse.settings.height = 0.34, 2
    on, aslant = (0, -1), (-1, -1)
    rows = [(98, on), (26, on, "jump"), (65, on), (12, aslant), (4, on), (18, aslant, "jump")]
    rows += [(8, on, "jump"), (95, on), (16, on, "jump"), (37, on, "climb"), (29, on), (30, IDLE)]
    take = add_take(root, *((ticks / 60, *rest, "sprint") for ticks, *rest in rows))
    assert kinds(take).startswith("start jump land jump wall_run land jump")
    new = api.direct(take, 2, position=place)
    run = new.trace.states[new.beats[5].tick : new.beats[6].tick]
    assert min(math.hypot(*state.velocity[:2]) for state in run) > 0.8 * 7


def test_a_drag_keeps_the_way_that_it_showed_if_the_exact_solve_finds_none(take, monkeypatch):
    def refuse(*_):
        raise unplayed("no way", "", (0, 0, 0))

    source = solving.source_of(take)
    place = tuple(np.add(source.beats[2].position, (0.5, 0.5, 0)).tolist())
    plan = edits.direct(source, source.beats[2], place)
    shown = finish((preview := Solver(plan, is_preview=True)).solve())
    assert len(shown.commands) < len(take.trace.commands)
    monkeypatch.setattr(solving, "solve", refuse)
    new = solving.keep(take, solving.solve_as_shown(take, plan, preview))
    assert new.trace.commands[: len(shown.commands)] == shown.commands
    check_kept(take, new, but=[2])
