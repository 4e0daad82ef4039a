"""A character follows another's take in a scene, and again after each note on that."""

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.bake import sections
from bl_ext.user_default.traverse.addon.scene.directing import reactions
from bl_ext.user_default.traverse.addon.scene.takes import aims
from support import levels, operator_calls, scenes
from support.aiming import active, add_pair, facing_misses, head_misses, select
from support.runs import EAST, IDLE, NORTH
from support.scenes import add_take, world_path
from support.shots import add_camera, drag_keys, frames_of, last_frame, take_from

pytestmark = pytest.mark.usefixtures("scene")
traverse = bpy.ops.traverse
RUN = (1.5, EAST), (0.1, EAST, "jump"), (1.5, EAST), (0.5, IDLE)
RADII = 0.6


@pytest.fixture
def pair():
    scenes.add_floor()
    return api.add_character(), api.add_character((-2, 0, 0))


def gaps(leader, follower):
    """In plan, on each frame of the follower's bake."""
    frames = range(1, sections.in_use(follower)[-1].last + 1)
    return np.hypot(*(world_path(leader, frames) - world_path(follower, frames)).T[:2])


def assert_follows(leader, follower, distance):
    found = gaps(leader, follower)
    assert found.min() > RADII
    assert found[-1] == approx(distance, abs=0.3)
    assert found.max() < distance + 1.5


def test_it_follows_over_a_gap_and_is_kept_in_the_file(tmp_path):
    scenes.add_mesh("Near", levels.box(-9, 6, -3, 3, -1, 0))
    scenes.add_mesh("Far", levels.box(7.5, 20, -3, 3, -1, 0))
    leader, follower = api.add_character(), api.add_character((-3, 1, 0))
    api.bake(leader, led := add_take(leader, (1.5, EAST), (0.6, EAST, "jump"), (1.5, EAST)))
    api.bake(follower, take := api.follow(follower, led, 3))
    assert_follows(leader, follower, 3)
    assert [beat.type for beat in take.beats].count("jump") == 1
    objects = scenes.save_and_reopen(tmp_path / "chase.blend").objects
    leader, follower = objects["Character"], objects["Character.001"]
    api.bake(leader, api.pause(active(leader), 15, 30))
    assert_follows(leader, follower, 3)


def test_a_line_of_followers_follows_again_after_each_note(scene, pair):
    leader, second, third = *pair, api.add_character((-4, 0, 0))
    api.bake(leader, led := add_take(leader, *RUN))
    api.bake(second, take := api.follow(second, led))
    api.bake(third, api.follow(third, take))
    select(leader)
    for frame in (15, 90):
        end = last_frame(take)
        scene.frame_set(frame)
        traverse.hold(frames=24)
        assert last_frame(take) == approx(end + 24, abs=4)
        assert_follows(leader, second, 2)
        assert_follows(second, third, 2)
        assert f'"{third.name}" follows it again' in active(leader).item.note
    assert [len(api.takes(each)) for each in (leader, second, third)] == [2, 1, 1]


def test_takes_that_are_not_baked_follow_and_stay_unbaked(scene, pair):
    leader, follower = pair
    end = last_frame(take := api.follow(follower, add_take(leader, *RUN)))
    select(leader)
    scene.frame_set(15)
    traverse.hold(frames=24)
    assert last_frame(take) == approx(end + 24, abs=4)
    assert not sections.in_use(follower)


def test_it_follows_takes_that_meet_as_one(pair):
    leader, follower = pair
    api.bake(leader, first := add_take(leader, (2, EAST)))
    api.bake(leader, second := take_from(leader, 49, (2, NORTH), (0.5, IDLE)))
    api.bake(follower, api.follow(follower, first))
    assert world_path(follower, [130])[0, 1] > 5
    api.bake(leader, api.pause(second, 70, 30))
    assert_follows(leader, follower, 2)


def test_the_leader_backs_away_from_its_pursuer_and_each_keeps_its_aim(scene):
    body, pursuer = add_pair((-3, 0.5, 0))
    leader = body.root
    api.bake(leader, add_take(leader, (4, (0.4, 0))))
    select(leader, pursuer)
    traverse.follow(distance=3)
    traverse.face(first_frame=5, last_frame=90)
    select(pursuer, leader)
    traverse.face(first_frame=50, last_frame=95)
    traverse.look_at(first_frame=60, last_frame=90)
    scene.frame_set(20)
    traverse.hold(frames=24)
    assert_follows(leader, pursuer, 3)
    points = world_path(pursuer, frames := range(86, 112)) + (0, 0, 1.8 * aims.EYE_HEIGHT)
    assert head_misses(body, frames, points).max() < 2
    assert facing_misses(leader, frames, points).max() < 3
    assert facing_misses(pursuer, frames, world_path(leader, frames)).max() < 3
    assert sections.find(pursuer, active(pursuer).uid)


def test_the_button_follows_the_baked_take_until_it_is_told_to_stop(scene, pair):
    leader, follower = pair
    api.bake(leader, led := add_take(leader, *RUN))
    add_take(leader, (2, NORTH))
    select(follower)
    traverse.follow(distance=1.5)
    assert_follows(leader, follower, 1.5)
    traverse.stop_following()
    revision = active(follower).revision
    api.bake(leader, api.pause(led, 15, 24))
    assert active(follower).revision == revision
    api.add_character((5, 5, 0))
    with pytest.raises(RuntimeError, match="Select the leader"):
        traverse.follow()


def test_a_followers_camera_goes_along(pair):
    leader, follower = pair
    api.bake(leader, led := add_take(leader, *RUN))
    api.bake(follower, take := api.follow(follower, led))
    name = api.bake_camera(take, follow=True).name
    [was] = world_path(bpy.data.objects[name], [70])
    api.bake(leader, api.pause(led, 15, 48))
    assert world_path(bpy.data.objects[name], [70 + 48])[0] == approx(was, abs=0.3)


def test_a_follower_that_has_notes_of_its_own_keeps_them(scene, pair):
    leader, follower = pair
    api.bake(leader, led := add_take(leader, *RUN))
    select(follower)
    traverse.follow()
    traverse.face()
    scene.frame_set(20)
    traverse.hold()
    revision = active(follower).revision
    api.bake(leader, api.pause(led, 15, 24))
    assert active(follower).revision == revision


def test_two_that_follow_each_other_come_to_an_end(scene, pair):
    leader, follower = pair
    api.bake(leader, led := add_take(leader, *RUN))
    api.bake(follower, take := api.follow(follower, led))
    led.item.distance = 2
    reactions.set_leader(led, follower, take.origin)
    api.bake(leader, api.pause(led, 15, 12))
    assert_follows(leader, follower, 2)


def test_a_follower_that_cannot_follow_again_is_left_and_the_note_says_so(scene, pair):
    leader, follower = pair
    api.bake(leader, led := add_take(leader, *RUN))
    api.bake(follower, take := api.follow(follower, led))
    take.item.distance, revision = 0.1, take.revision
    select(leader)
    scene.frame_set(15)
    traverse.hold()
    assert "could not follow it again: the distance" in active(leader).item.note
    assert take.revision == revision


def test_bad_input_is_named_and_changes_nothing(pair):
    (leader, follower), inside = pair, api.add_character((0.2, 0, 0))
    led, gone = add_take(leader, *RUN), add_take(leader, (1, EAST))
    api.delete_take(gone)
    before = operator_calls.contents()
    for arguments, cause in (
        ((leader, led), "a take of its own"),
        ((follower, leader), "take must come from"),
        ((follower, gone), "deleted"),
        ((bpy.data.objects["Floor"], led), "character"),
        ((follower, led, 0.5), "sum of the two radii"),
        ((follower, led, "far"), "distance must be a number"),
        ((follower, led, float("inf")), "finite"),
        ((inside, led), "starts inside the leader"),
    ):
        with pytest.raises(api.TraverseError, match=cause):
            api.follow(*arguments)
    assert operator_calls.contents() == before


def test_all_that_a_note_moves_shows_its_new_keys_with_no_change_of_frame(scene, pair):
    leader, follower = pair
    api.bake(leader, led := add_take(leader, *RUN))
    api.bake(follower, api.follow(follower, led))
    camera, prop = scenes.add_object("Camera", bpy.data.cameras.new("Lens")), scenes.add_object("P")
    for obj in (camera, prop):
        scenes.key_linear(obj, "location", {1: (0, 0, 0), 60: (9, 0, 0)})
    scenes.key_linear(camera.data, "lens", {1: 20, 60: 90})
    select(leader)
    scene.frame_set(20)
    prop.location.z = 5
    traverse.hold(frames=24)

    def shown():
        return [leader.location.x, follower.location.x, camera.location.x, camera.data.lens]

    at_once = shown()
    assert prop.location.z == 5
    assert at_once == approx(scenes.on_frames([20], shown)[0])


def test_a_leader_that_faces_its_follower_still_says_what_its_note_did(scene, pair):
    leader, follower = pair
    api.bake(leader, led := add_take(leader, *RUN))
    follower.location.y = 3
    api.bake(follower, api.follow(follower, led))
    select(follower, leader)
    traverse.face(first_frame=5, last_frame=80)
    scene.frame_set(15)
    traverse.hold(frames=24)
    assert "beats are 24 frames later" in active(leader).item.note


@pytest.mark.parametrize("is_noted", [False, True])
@pytest.mark.parametrize("change", ["slid", "both slid", "slowed", "rate"])
def test_it_keeps_its_distance_from_a_leader_whose_keys_are_retimed(scene, pair, change, is_noted):
    leader, follower = pair
    api.bake(leader, led := add_take(leader, *RUN, frame=13))
    api.bake(leader, last := take_from(leader, last_frame(led), (1, NORTH), (1, IDLE)))
    api.bake(follower, api.follow(follower, led, 2))
    if change == "rate":
        scene.render.fps = 30
    else:
        retiming = (lambda frame: 2 * frame - 13) if change == "slowed" else lambda f: f + 20
        drag_keys(pair if change == "both slid" else [leader], retiming)
    api.bake(leader, api.pause(led, 30, 12) if is_noted else last)
    assert_follows(leader, follower, 2)
    assert api.takes(follower)[-1].start_frame == led.start_frame


def test_it_goes_back_to_its_own_pace_with_its_leader(pair):
    leader, follower = pair
    api.bake(leader, led := add_take(leader, *RUN))
    api.bake(follower, api.follow(follower, led, 2))
    drag_keys([leader], lambda frame: 2 * frame - 1)
    api.bake(leader, noted := api.pause(led, 20, 12))
    api.bake(leader, noted)
    assert sections.in_use(leader)[0].last == last_frame(noted)
    assert_follows(leader, follower, 2)


def test_a_note_on_a_follower_leaves_the_cameras_to_its_leader(pair):
    leader, follower = pair
    api.bake(leader, led := add_take(leader, *RUN))
    api.bake(follower, take := api.follow(follower, led, 2))
    camera = add_camera([80])
    api.bake(follower, api.pause(take, 25, 6))
    api.bake(leader, api.pause(led, 20, 12))
    assert frames_of(camera, "location") == [92]


@pytest.mark.parametrize("aside", [-0.3, 0.3])
def test_it_turns_by_the_left_to_face_what_is_right_behind(pair, aside):
    take = add_take(pair[0], (1, EAST), (2, IDLE))
    headings = [state.heading for state in api.face(take, (0, aside, 0), 40, 70).trace.states]
    assert headings[-1] - headings[80] == approx(180 - np.degrees(np.arctan(aside / 4)), abs=1)
