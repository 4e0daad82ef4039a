"""The fields and buttons of the Beats panel, and edits of raw inputs."""

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.formats.takes import Recording
from bl_ext.user_default.traverse.addon.overlay import updates
from bl_ext.user_default.traverse.addon.scene.bake import cameras, sections
from bl_ext.user_default.traverse.addon.scene.directing import applying, listing
from bl_ext.user_default.traverse.addon.scene.takes import inputs, store
from support import levels
from support.operator_calls import add_walker
from support.runs import EAST, IDLE
from support.scenes import add_floor, add_mesh, add_object, add_take, curves_of, world_path
from support.takes import beat, check_kept, kinds

traverse = bpy.ops.traverse


@pytest.fixture
def root(scene):
    add_floor()
    return api.add_character()


@pytest.fixture
def take(root):
    return add_take(root, (1.5, EAST), (0.1, EAST, "jump"), (2, EAST), (0.5, IDLE))


def test_the_list_is_in_plain_words(take):
    assert listing.listing(take).rows.keys() == [
        "Start, frame 1",
        "Jump, 3.1 m, frames 37 to 55",
        "Landing on Floor, frame 55",
        "Stop, frame 90",
        "End, frame 99",
    ]


def test_notes_go_on_one_copy_which_is_baked_again_with_its_camera(root, take):
    played, camera = take.trace.to_dict(), api.bake_camera(take, side=90)
    api.bake(root, take)
    listing.choose(2)
    for frame in (57, 60, 64):
        root.traverse.beat_frame = frame
    listing.choose(1)
    root.traverse.beat_height = 2
    [_, new] = api.takes(root)
    assert (take.trace.to_dict(), new.name, store.ghost_of(new)) == (
        played,
        "Take 1 Directed",
        take,
    )
    assert (new.beats[1].frame, new.beats[1].height) == (
        approx(64 - 48 * (2 / 10) ** 0.5, abs=0.7),
        approx(2, abs=0.001),
    )
    assert world_path(root, [new.beats[2].frame])[0] == approx(new.beats[2].position, abs=0.01)
    assert cameras.camera_of(new) == camera
    fresh = api.bake_camera(new, side=90)
    assert world_path(camera, [20, 60]) == approx(world_path(fresh, [20, 60]))


def test_a_bake_and_a_camera_that_were_edited_are_kept(scene, root, take):
    scene.traverse.polish_follows = False
    camera, action = api.bake_camera(take), api.bake(root, take)
    for each in (action, moved := camera.animation_data.action):
        curves_of(each)["location", 2].keyframe_points[0].co.y += 1
    traverse.direct_beat(index=1, height=1)
    assert (camera.animation_data.action, action.use_fake_user) == (moved, True)
    assert action.name in api.takes(root)[1].item.note
    assert sections.find(root, api.takes(root)[1].uid)


def test_a_field_that_is_dragged_back_gives_the_take_as_it_was(root, take):
    listing.choose(1)
    for frame in (30, 70, 20, 37):
        root.traverse.beat_frame = frame
    assert store.active_take(root).trace.commands == take.trace.commands


def test_a_field_that_cannot_be_met_shows_why(root, take):
    listing.choose(2)
    root.traverse.beat_frame = 5
    assert (api.takes(root), root.traverse.beat_frame) == ([take], 55)
    assert "frames late" in applying.refusal_of(take).shortfall.brief


def test_a_hold_is_half_a_second_and_takes_the_view_and_the_placed_clips_along(scene, root, take):
    views = np.zeros((len(take.trace.states), 4), "f4")
    views[:, 1] = np.arange(len(views))
    store.rewrite(take, Recording(take.trace, views))
    api.bind_rig(root, add_walker("Rig"))
    api.place_clip(take, bpy.data.actions["Walk"], 55)
    scene.frame_set(20)
    traverse.hold()
    new = store.active_take(root)
    check_kept(take, new, shift=lambda each: 12 * (each.frame > 20))
    assert new.item.placed[0].frame == 67
    assert new.recording.views[beat(new, "land").tick, 1] == beat(take, "land").tick
    scene.frame_set(26)
    traverse.remove_hold()
    assert kinds(new) == kinds(take)
    check_kept(take, new, shift=lambda _: 0)
    assert min(state.velocity[0] for state in new.trace.states[10:90]) > 3.5


def test_a_pin_can_be_taken_off(root, take):
    listing.choose(2)
    root.traverse.beat_frame = 60
    assert root.traverse.beat_is_pinned
    root.traverse.beat_is_pinned = False
    traverse.direct_beat(index=1, height=2.5)
    assert store.active_take(root).beats[2].frame == approx(60 + 24 - 18, abs=0.5)


def test_a_frame_is_given_to_a_beat_whose_platform_has_gone_from_under_it(root):
    bpy.data.objects["Floor"].location.z = -9
    add_mesh("Near", levels.box(-2, 6, -2, 2, -1, 0))
    far = add_mesh("Far", levels.box(8, 14, -1, 1, -1, 0))
    land = add_take(root, (1.5, EAST), (0.1, EAST, "jump"), (1.2, EAST)).beats[2]
    far.location.y = 2
    traverse.direct_beat(index=2, position=land.position, use_frame=True, frame=60)
    new = store.active_take(root)
    assert (new.beats[2].position[1], new.beats[2].frame) == approx((2, 60), abs=0.25)
    assert "refitted first" in new.item.note


def test_the_body_is_still_posed_after_a_note_under_live_update(scene, root, take):
    rig, scene.traverse.live_update = api.add_mannequin(root), True
    api.bake(root, take)
    scene.frame_set(20)
    traverse.refit()
    updates._update_now()
    seen = [bone.matrix.copy() for bone in rig.pose.bones]
    scene.frame_set(20)
    assert np.array(seen) == approx(np.array([bone.matrix for bone in rig.pose.bones]), abs=1e-4)


def choose(take, kind):
    rows = inputs.listing(take)
    rows.active = rows.rows.find(kind)
    return take.character.traverse


def test_an_edit_of_an_input_that_would_drop_a_later_move_says_so_first(root):
    add_mesh("Wall", levels.block(7, 9))
    take = add_take(
        root, (1.2, EAST), (0.1, EAST, "jump"), (0.45, EAST), (0.1, EAST, "jump"), (1.5, IDLE)
    )
    before = take.trace.to_dict()
    assert kinds(take) == "start jump wall_jump land end"
    choose(take, "jump").input_start -= 24
    assert take.trace.to_dict() == before
    assert inputs.listing(take).error == "that would drop the wall jump on frame 43"
    with pytest.raises(RuntimeError, match="would drop the wall jump"):
        traverse.delete_input()
    traverse.edit_input_anyway()
    assert "wall_jump" not in kinds(take)
    with pytest.raises(RuntimeError, match="No edit is waiting"):
        traverse.edit_input_anyway()


def test_an_edit_of_an_input_does_not_cut_the_end_off(take):
    choose(take, "jump").input_start += 55
    assert kinds(take) == "start stop jump land end"
    assert take.trace.states[-1].grounded


def test_time_spent_pushing_at_a_wall_is_a_stop_that_can_be_taken_out(scene):
    add_floor()
    add_mesh("Low Wall", levels.box(3, 3.2, -9, 9, 0, 0.9))
    rows = (5, EAST), (1.2, EAST, "jump"), (0.5, IDLE)
    take = add_take(api.add_character(), *rows)
    assert [beat.type for beat in take.beats][:3] == ["start", "stop", "jump"]
    for before, after in zip(take.beats[2:], api.pause(take, 80, -48).beats[2:], strict=True):
        assert (after.frame, *after.position) == approx(
            (before.frame - 48, *before.position), abs=0.05
        )


def test_a_second_route_to_a_goal_has_a_name_of_its_own(scene):
    add_floor()
    root, scene.traverse.goal = api.add_character(), add_object("Exit", location=(3, 0, 0))
    bpy.ops.traverse.find_route()
    bpy.ops.traverse.find_route()
    assert [take.name for take in api.takes(root)][-2:] == ["To Exit", "To Exit 2"]


def test_the_length_field_and_the_ease_button_change_one_copy(scene, root):
    take = add_take(root, (1.5, EAST), (1, EAST, "dash"), (1, IDLE), settings={"dash": True})
    listing.choose(1)
    assert root.traverse.beat_length == approx(0.2 * 24)
    for frames in (10, 2):
        root.traverse.beat_length = frames
    [_, new] = api.takes(root)
    row = listing.listing(new).rows[1]
    assert (row.name, row.is_boosted) == ("Dash, frames 37 to 39", True)
    scene.frame_set(60)
    bpy.ops.traverse.ease()
    # Half a second more, in whole frames, of which half comes after the old stop.
    assert new.beats[2].frame == approx(take.beats[2].frame + 2 - 0.2 * 24 + 6, abs=1)
    assert (len(api.takes(root)), new.beats[1].length) == (2, approx(2))
