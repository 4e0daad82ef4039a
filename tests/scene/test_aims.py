"""Looks and faces as a user gives them: their targets, their ranges, and what a note does."""

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.bake import sections, status
from bl_ext.user_default.traverse.addon.scene.directing import applying, range_edits
from bl_ext.user_default.traverse.addon.scene.takes import aims
from support import operator_calls, scenes
from support.aiming import active, add_pair, facing_misses, head_misses, select
from support.baked_motion import on_a_floor
from support.runs import EAST, IDLE
from support.scenes import add_object, add_take, key_linear, world_path
from support.shots import take_from

pytestmark = pytest.mark.usefixtures("scene")
traverse = bpy.ops.traverse
EYES = (0, 0, 1.8 * aims.EYE_HEIGHT)
SLOW = (0.4, 0)


@pytest.fixture
def root():
    scenes.add_floor()
    return api.add_character()


def frames_of(rows):
    return [(row.first_frame, row.last_frame) for row in rows]


def is_baked(take):
    return status.is_of_take(sections.facts_of(take.character, take.uid), take)


def target_of(kind, frames):
    """It, and where it is."""
    if kind == "point":
        return (6, 4, 1), (6, 4, 1)
    if kind == "character":
        other = api.add_character((6, 4, 0))
        other.traverse.settings.height = 1.2
        return api.add_mannequin(other).children[0], (6, 4, 1.2 * aims.EYE_HEIGHT)
    target = add_object("Bird", location=(6, 4, 1))
    target["height"] = "tall"
    if kind == "moving":
        key_linear(target, "location", {1: (6, 4, 1), 73: (9, -5, 3)})
    return "Bird" if kind == "name" else target, world_path(target, frames)


@pytest.mark.parametrize("kind", ["point", "name", "moving", "character"])
def test_it_looks_at_and_faces_any_kind_of_target(kind):
    body, frames = on_a_floor("Mannequin"), range(25, 56)
    target, points = target_of(kind, frames)
    take = add_take(body.root, (3, SLOW))
    played = take.trace
    api.look_at(take, target, 25, 55)
    api.bake(body.root, take)
    assert head_misses(body, frames, points).max() < 2
    faced = api.face(take, target, 15, 57)
    api.bake(body.root, faced)
    assert facing_misses(body.root, frames, points).max() < 3
    assert head_misses(body, frames, points).max() < 2
    assert facing_misses(body.root, [12, 70], (99, 0, 0)).max() < 1
    assert [s.position for s in faced.trace.states] == [s.position for s in played.states]
    assert take.trace.states == played.states


@pytest.mark.parametrize("scale", [1, 0.5])
def test_a_characters_eyes_come_down_with_its_crouch(scene, scale):
    scene.unit_settings.scale_length = scale
    scenes.add_floor()
    root, other = api.add_character(), api.add_character((3, 0, 0))
    api.bake(other, crouch := add_take(other, (1, IDLE), (1, IDLE, "crouch")))
    aim = aims.Aim(other, 1, 49)
    points = aims.points_of(add_take(root, (2, IDLE)), aim, np.array([10.0, 48]))
    heights = 1.8, crouch.trace.settings.crouch_height
    assert points == approx(np.array([(3, 0, h * aims.EYE_HEIGHT) for h in heights]), abs=0.01)


def test_ranges_move_with_their_beats(scene):
    body, bird = on_a_floor("Mannequin"), add_object("Bird")
    key_linear(bird, "location", {1: (12, 6, 1), 120: (20, 3, 2)})
    take = add_take(body.root, (1.5, EAST), (0.1, EAST, "jump"), (2, EAST))
    api.look_at(take, bird, 60, 80)
    api.bake(body.root, take := api.face(take, bird, 55, 82))
    api.bake(body.root, held := api.pause(take, 18, 12))
    assert (frames_of(held.item.looks), frames_of(held.item.faces)) == ([(72, 92)], [(67, 94)])
    points = world_path(bird, frames := range(74, 93))
    assert head_misses(body, frames, points).max() < 2
    assert facing_misses(body.root, frames, points).max() < 3
    assert facing_misses(body.root, [64], (99, 0, 0)) < 1
    held.start_frame += 100
    assert frames_of(held.item.looks) == [(172, 192)]


def test_a_new_range_is_cut_out_of_the_old_and_leaves_no_gap(root):
    take = api.face(add_take(root, (3, SLOW)), (0, 9, 0), -20, 900)
    take = api.face(take, (0, -9, 0), 30, 40)
    assert frames_of(take.item.faces) == [(1, 29), (30, 40), (41, 73)]
    assert all(any(command.face) for command in take.trace.commands)


@pytest.mark.parametrize("ticks", [31, 32, 33, 34])
def test_a_face_that_was_played_keeps_its_ticks_until_its_range_is_changed(root, ticks):
    step = {"ticks": ticks, "move": EAST}
    take = api.add_take(root, api.simulate({"steps": [step, step | {"face": [0, 1]}, step, step]}))
    [(first, last)], played = frames_of(take.item.faces), take.trace.commands
    assert api.face(take, (9, 0, 0), 48, 50).trace.commands[:110] == played[:110]
    traverse.move_range(kind="faces", first_frame=first, last_frame=last + 8)
    faced = [command.face for command in active(root).trace.commands]
    assert faced[ticks - 1 : 2 * ticks + 18] == [(0, 0)] + [(0, 1)] * (ticks + 18)


@pytest.mark.parametrize("call", [api.look_at, api.face])
def test_bad_input_is_named_and_changes_nothing(call):
    body, gone, away = on_a_floor("Mannequin"), add_object("Gone"), add_object("Away")
    take = add_take(body.root, (1, EAST))
    bpy.data.objects.remove(gone)
    away.users_collection[0].objects.unlink(away)
    before, point = operator_calls.contents(), (1, 2, 3)
    for arguments, cause in (
        ((None, point, 1, 9), "take must come from"),
        ((take, "Nobody", 1, 9), 'unknown object "Nobody"'),
        ((take, None, 1, 9), "the target"),
        ((take, (1, 2), 1, 9), "the target"),
        ((take, (1, 2, float("nan")), 1, 9), "finite"),
        ((take, gone, 1, 9), "deleted"),
        ((take, away, 1, 9), "no longer in the scene"),
        ((take, body.armature, 1, 9), "part of the character"),
        ((take, point, 9, 1), "after the last"),
        ((take, point, 50, 60), "is on frames 1 to 25"),
        ((take, point, "1", 9), "first_frame must be a number"),
    ):
        with pytest.raises(api.TraverseError, match=cause):
            call(*arguments)
    assert operator_calls.contents() == before


def test_only_a_humanoid_has_a_head_to_look_with(root):
    with pytest.raises(api.TraverseError, match="rig"):
        api.look_at(add_take(root, (1, EAST)), (1, 2, 3), 1, 9)
    api.bind_rig(root, scenes.add_bone_rig("Stick"))
    with pytest.raises(api.TraverseError, match="not a humanoid"):
        api.look_at(active(root), (1, 2, 3), 1, 9)


@pytest.mark.parametrize("kind", ["looks", "faces"])
def test_a_deleted_target_is_named_and_can_be_replaced(scene, kind):
    body, bird = on_a_floor("Mannequin"), add_object("Bird", location=(5, 5, 1))
    api.bake(body.root, add_take(body.root, (2, SLOW)))
    select(bird, body.root)
    (traverse.look_at if kind == "looks" else traverse.face)()
    scene.collection.objects.unlink(bird)
    with pytest.raises(api.TraverseError, match="has been deleted; choose another target"):
        api.bake(body.root, active(body.root) if kind == "looks" else api.refit(active(body.root)))
    scene.cursor.location = 5, -4, 1
    traverse.set_aim_target(kind=kind, target="3D Cursor")
    assert aims.read(getattr(active(body.root).item, kind)) == [((5, -4, 1), 1, 49)]
    assert is_baked(active(body.root))


def test_it_looks_at_and_faces_a_pursuer_who_is_baked_anew():
    body, other = add_pair((4, 4, 0))
    api.bake(other, chase := add_take(other, (3, EAST)))
    take = api.face(add_take(body.root, (3, SLOW)), other, 10, 70)
    api.look_at(take, other, 20, 70)
    api.bake(body.root, take)
    api.bake(other, api.pause(chase, 20, 24))
    points = world_path(other, frames := range(25, 70)) + EYES
    assert points[-1, 0] < 4 + 2 * 4
    assert head_misses(body, frames, points).max() < 2
    assert facing_misses(body.root, frames, points).max() < 4
    assert (len(api.takes(body.root)), is_baked(take)) == (2, True)


@pytest.mark.parametrize("call", [api.look_at, api.face])
def test_a_note_on_the_target_that_changes_no_aim_keeps_the_edits_of_who_aims(call):
    body, other = add_pair((4, 4, 0))
    api.bake(other, chase := add_take(other, (7, SLOW)))
    take = add_take(body.root, (2, SLOW))
    action = api.bake(body.root, call(take, other, 5, 20) or take)
    scenes.curves_of(action)["location", 2].keyframe_points[0].co.y += 0.2
    edited = world_path(body.root, [1, 9])
    api.bake(other, api.pause(chase, 150, 12))
    assert world_path(body.root, [1, 9]) == approx(edited)


def test_the_buttons_take_the_selection_or_the_cursor_and_the_fields_take_effect(scene):
    body, bird = on_a_floor("Mannequin"), add_object("Bird", location=(6, 4, 2))
    root, data = body.root, body.root.traverse
    api.bake(root, add_take(root, (4, SLOW)))
    scene.frame_set(10)
    select(bird)
    traverse.look_at()
    scene.frame_set(70)
    scene.cursor.location = 3, -6, 0
    select(root)
    traverse.face()
    assert aims.read(active(root).item.looks) == [(bird, 10, 58)]
    assert aims.read(active(root).item.faces) == [((3, -6, 0), 70, 97)]
    data.aim_lasts[0], data.aim_firsts[1] = 30, 50
    assert head_misses(body, [30], (6, 4, 2)) < 2 < 20 < head_misses(body, [46], (6, 4, 2))
    assert facing_misses(root, range(60, 97), (3, -6, 0)).max() < 3
    assert (len(api.takes(root)), is_baked(active(root))) == (2, True)
    traverse.remove_aim(kind="faces")
    assert facing_misses(root, range(20, 97), (99, 0, 0)).max() < 1
    select(bird, add_object("Bee"), root)
    with pytest.raises(RuntimeError, match="Select one target"):
        traverse.face()


def test_facing_the_same_way_again_keeps_the_edits_to_the_bake(root):
    action = api.bake(root, api.face(add_take(root, (3, SLOW)), (0, 0, 0), 10, 70))
    scenes.curves_of(action)["location", 2].keyframe_points[0].co.y += 0.2
    traverse.face(first_frame=20, last_frame=30)
    assert world_path(root, [1])[0, 2] == approx(0.2, abs=0.01)


def test_a_face_up_to_a_join_leaves_the_takes_in_a_row(root):
    api.bake(root, first := add_take(root, (2, EAST)))
    api.bake(root, take_from(root, 49, (2, EAST)))
    path, root.traverse.active_take = world_path(root, frames := range(1, 97)), 0
    bpy.context.scene.cursor.location = 0, 50, 0
    traverse.face(first_frame=20, last_frame=49)
    assert active(root).item.ghost == first.uid
    assert world_path(root, frames) == approx(path, abs=0.02)
    turns = np.abs(np.diff(facing_misses(root, frames, (999, 0, 0))))
    assert turns.max() < first.trace.settings.turn_speed / 24 + 1
    assert facing_misses(root, [45], (0, 50, 0)) < 3 > facing_misses(root, [70], (999, 0, 0))


def test_a_field_stops_at_the_next_range_and_pushes_its_other_end(root):
    take = api.face(api.face(add_take(root, (3, SLOW)), (0, 9, 0), 10, 20), (0, -9, 0), 40, 50)
    root.traverse.aim_lasts[0], root.traverse.aim_firsts[1] = 60, 900
    assert frames_of(take.item.faces) == [(10, 39), (73, 73)]


def test_a_face_that_would_change_the_path_is_refused(root):
    rows = (1, EAST), (0.1, IDLE, "dash"), (1, IDLE)
    take = api.face(add_take(root, *rows, settings={"dash": True}), (0, 9, 0), 2, 8)
    before = operator_calls.contents()
    root.traverse.aim_lasts[0] = 40
    assert "would leave its path" in applying.refusal_of(take).message
    assert operator_calls.contents() == before


def test_styles_and_placed_clips_move_as_ranges_do():
    scenes.add_floor()
    api.bind_rig(root := api.add_character(), operator_calls.add_walker("Rig")).clear()
    take = add_take(root, (4, IDLE))
    api.set_style(take, "tired", 10, 30)
    api.set_style(take, "proud", 50, 70)
    api.place_clip(take, bpy.data.actions["Walk"], 20)
    for kind, first, last in (
        *(("styles", 15, 25), ("styles", 45, 55)),
        *(("placed", 40, 64), ("placed", 44, 64), ("placed", 44, 60)),
    ):
        traverse.move_range(kind=kind, first_frame=first, last_frame=last)
        assert range_edits.span_of(take, kind, 0)[2:4] == (first, last)
    assert frames_of(take.item.styles) == [(45, 55), (56, 70)]
    assert take.item.placed[0].in_point == 5


def test_a_face_is_refused_on_a_frame_that_is_not_the_take_s(scene):
    scenes.add_floor()
    scenes.add_take(api.add_character(), (1, (1, 0)))
    scene.frame_set(60)
    with pytest.raises(RuntimeError, match="60 is not within"):
        bpy.ops.traverse.face()
