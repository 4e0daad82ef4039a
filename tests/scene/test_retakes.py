"""Managing takes, editing their inputs, and running them again."""

import json

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.camera import follow, views
from bl_ext.user_default.traverse.addon.core import caches
from bl_ext.user_default.traverse.addon.formats.takes import Recording
from bl_ext.user_default.traverse.addon.live import previews
from bl_ext.user_default.traverse.addon.replay.editing import Span
from bl_ext.user_default.traverse.addon.scene.bake import cameras
from bl_ext.user_default.traverse.addon.scene.samples import demo_course
from bl_ext.user_default.traverse.addon.scene.takes import inputs, store
from support import levels
from support.judge import Judge
from support.operator_calls import cut_a_play_off
from support.runs import EAST, IDLE, INSTANT, MM, NORTH, towards
from support.scenes import (
    add_mesh,
    add_object,
    add_take,
    blender,
    curves_of,
    key_linear,
    on_frames,
    remove_what_is_seen_through,
    snapshot,
    triangles_on,
    world_path,
)

traverse = bpy.ops.traverse
RUN = ((1, EAST), (0.5, EAST, "jump"), (0.5, EAST), (0.5, IDLE), (1, NORTH, "crouch"), (0.5, IDLE))


@pytest.fixture
def root(scene):
    scene.render.fps = 30
    add_mesh("Floor", levels.floor(900))
    return api.add_character()


@pytest.fixture
def take(root):
    return add_take(root, *RUN)


def ticks_of(take, kind):
    return [event.tick for event in take.trace.events if event.type == kind]


def replays(take):
    return api.simulate(json.loads(json.dumps(take.to_route()))).to_dict() == take.trace.to_dict()


def test_rename_duplicate_and_delete(root, take):
    take.name = "Hop"
    traverse.duplicate_take()
    copy = api.takes(root)[1]
    assert (copy.name, copy.trace.to_dict()) == ("Hop Copy", take.trace.to_dict())
    root.traverse.active_take = 0
    traverse.delete_take()
    assert api.takes(root) == [copy]
    with pytest.raises(api.TraverseError, match="deleted"):
        api.bake(root, take)


@pytest.mark.parametrize("first", [1, 20, 40])
def test_a_trimmed_take_stays_on_its_frames_and_replays(root, take, first):
    api.bake(root, take, 0)
    before = world_path(root, range(first, 91))
    traverse.trim_take(first=first, last=90)
    api.bake(root, take, 0)
    assert root.animation_data.action.frame_range[:] == (first, 90)
    assert world_path(root, range(first, 91)) == approx(before, abs=1e-5)
    assert replays(take)


def test_a_trim_that_leaves_nothing_is_refused(take):
    with pytest.raises(api.TraverseError, match="on frames 1 to 121"):
        api.trim_take(take, 200, 300)
    assert take.trace.duration == 4


def test_a_take_on_a_lift_replays_after_a_trim(root):
    lift = add_mesh("Lift", levels.box(-9, 9, -9, 9, 0, 0.2))
    key_linear(lift, "location", {1: (0, 0, 0), 200: (3, 1, 9)})
    take = add_take(root, *RUN, settings={"tick_rate": 70})
    api.trim_take(take, 24, 100)
    assert replays(take)


def test_the_start_frame_moves_the_bake(root, take):
    take.start_frame = 101
    assert api.bake(root, take).frame_range[:] == (101, 221)
    assert take.to_route()["frame"] == 101


def test_takes_survive_duplication_append_and_a_save_with_the_extension_off(root, take, tmp_path):
    expected, path = take.trace.to_dict(), tmp_path / "shot.blend"
    twin = root.copy()
    api.delete_take(take)
    assert (api.takes(root), api.takes(twin)[0].trace.to_dict()) == ([], expected)
    bpy.context.scene.collection.objects.link(twin)
    name = twin.name
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    script = (
        "import bpy; assert not hasattr(bpy.types.Object, 'traverse'); bpy.ops.wm.save_mainfile()"
    )
    done = blender(
        "--factory-startup", "-b", path, "--python-exit-code", 1, "--python-expr", script
    )
    assert done.returncode == 0

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(path)) as (_, appended):
        appended.objects = [name]
    caches.clear_all()
    assert api.takes(appended.objects[0])[0].trace.to_dict() == expected


def test_a_take_goes_out_as_a_route_and_comes_back_the_same(root, take, tmp_path):
    traverse.export_route(filepath=str(tmp_path / "hop"))
    root.traverse.settings.gravity, root.location.x = 3, 9
    traverse.import_route(filepath=str(tmp_path / "hop.json"))
    assert api.takes(root)[1].name == "hop"
    assert api.takes(root)[1].trace.to_dict() == take.trace.to_dict()


@pytest.mark.slow
def test_ten_minutes_by_mouse_on_hills_is_under_5_mb(scene):
    add_mesh("Hills", levels.terrain(300, 2, lambda x, y: np.sin(x / 3) * np.cos(y / 4)))
    character, rng = api.Character(api.load_world(), (0, 0, 1)), np.random.default_rng(2)
    yaws = rng.normal(0.5, 2, 36_001).cumsum()
    for tick, yaw in enumerate(yaws[1:].tolist()):
        character.tick(towards(yaw), ["jump"] * (tick % 200 == 0))
    seen = np.column_stack([0 * yaws, yaws, rng.normal(size=(2, 36_001)).T])
    take = store.add_take(api.add_character(), Recording(character.trace, seen))
    assert len(take.item["data"]) < 5_000_000


def choose(take, kind):
    listing = inputs.listing(take)
    listing.active = listing.rows.find(kind)
    return take.character.traverse


def test_presses_and_stretches_of_movement_are_listed(root):
    take = add_take(root, (0.5, EAST), (0.5, NORTH), *RUN[1:])
    assert [(row.name, row.first, row.ticks) for row in inputs.listing(take).rows] == [
        Span("move", 0, 120),
        Span("jump", 60, 30),
        Span("move", 150, 60),
        Span("crouch", 150, 60),
    ]
    fields = choose(take, "jump")
    assert (fields.input_start, fields.input_length) == (31, 15)


def test_shifting_a_jump_three_frames_moves_the_path(take):
    choose(take, "jump").input_start += 3
    assert ticks_of(take, "jump") == [61 + 6]
    assert take.trace.states[66].grounded
    assert replays(take)


def test_lengthening_a_crouch_and_deleting_a_press(take):
    choose(take, "crouch").input_length += 30
    assert take.trace.duration == 4.5
    assert ticks_of(take, "stand") == []
    choose(take, "jump")
    traverse.delete_input()
    assert all(state.grounded for state in take.trace.states)


def test_a_span_stops_short_of_the_next_of_its_kind(take):
    fields = choose(take, "move")
    fields.input_length = 500
    assert (fields.input_length, len(inputs.listing(take).rows)) == (149 / 2, 4)
    fields.input_start = -50
    assert fields.input_start == 1


def test_resimulating_an_unchanged_level_gives_the_same_take(root, take):
    again = api.resimulate(root, take)
    assert again.trace.to_dict() == take.trace.to_dict()
    assert (again.item.note, store.ghost_of(again)) == ("The same path as Take 1", take)


def test_resimulating_names_the_frame_and_the_object_in_the_way(root):
    root.traverse.settings.acceleration = INSTANT["acceleration"]
    take = add_take(root, *RUN)
    before = take.trace.to_dict()
    crate = add_mesh("Crate", levels.block(2.35, 9))
    blocked = api.resimulate(root, take)
    # It touches at 2.05 m, after 0.5125 s, which is in the tick that ends on frame 16.5.
    assert blocked.item.note == 'Leaves the path of Take 1 on frame 17: "Crate" is in the way'
    assert take.trace.to_dict() == before
    bpy.data.objects.remove(crate)
    assert api.resimulate(root, blocked).item.note.endswith('17: it no longer meets "Crate"')


def test_resimulating_uses_the_character_s_settings(root, take):
    root.traverse.settings.jump_speed = 9
    higher = api.resimulate(root, take)
    assert max(state.position[2] for state in higher.trace.states) == approx(81 / 40, abs=MM)
    assert higher.item.note.endswith("frame 32: Jump Speed changed")


@pytest.mark.parametrize("tick_rate", [10, 144])
def test_no_press_is_lost_at_another_tick_rate(root, tick_rate):
    take = add_take(root, (1, EAST), (1 / 60, EAST, "jump"), (1, EAST))
    root.traverse.settings.tick_rate = tick_rate
    trace = api.resimulate(root, take).trace
    assert [event.type for event in trace.events] == ["jump", "apex", "land"]
    assert trace.states[-1].position == approx(take.trace.states[-1].position, abs=0.1)


def test_a_live_preview_follows_the_level_and_changes_no_take(scene, root, take):
    scene.traverse.live_update = True
    crate = add_mesh("Crate", levels.block(20, 9, depth=1))
    stored = take.item["data"]
    scene.frame_set(40)
    for x, end in ((0, 7.8), (-17, 2.7), (-15, 4.7)):
        crate.location.x = x
        before = snapshot()
        previews.update(scene, take)
        assert snapshot() == before
        assert previews.preview_of(scene, take).trace.states[-1].position[0] == approx(end, abs=0.3)
    assert (api.takes(root), take.item["data"]) == ([take], stored)


def add_line(*points):
    curve = bpy.data.curves.new("Way", "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("POLY")
    spline.points.add(len(points) - 1)
    spline.points.foreach_set("co", [axis for point in points for axis in (*point, 1)])
    return add_object("Way", curve)


def test_a_take_is_authored_from_a_curve_and_its_marks(scene):
    root = demo_course.add_demo_course(scene)
    root.traverse.guide = add_line(
        (0, 0, 0), (12, 1, 0), (19, -0.5, 0), (26, 0, 2.2), (30, 0, 5.4), (42, 0, 5.4), (42, 2, 5.4)
    )
    add_object("crouch here", location=(15, 0.4, 0))
    add_object("Jumpsuit", location=(2, 0, 0))
    add_object("Jump", location=(2, 30, 0))
    for button, at in (
        ("climb", (26, 0, 2.2)),
        ("climb", (29.5, 0, 5.4)),
        ("sprint", (35, 0, 5.4)),
        ("jump", (35.9, 0, 5.4)),
    ):
        scene.cursor.location = at
        traverse.add_mark(button=button)
    traverse.follow_curve()
    [take] = api.takes(root)
    assert take.trace.states[-1].position == approx((42, 2, 5.4), abs=0.15)
    assert [len(ticks_of(take, kind)) for kind in ("crouch", "jump")] == [1, 1]
    assert take.trace.states[ticks_of(take, "jump")[0] - 1].position[0] == approx(35.9, abs=0.15)
    assert (take.item.note, replays(take)) == ("", True)


def test_a_curve_that_cannot_be_followed_says_where(root):
    add_mesh("Wall", levels.block(3, 9))
    root.traverse.guide = add_line((0, 0, 0), (9, 0, 0))
    traverse.follow_curve()
    assert api.takes(root)[0].item.note.startswith("Stuck at (2.7, 0.0, 0.0)")


def test_the_played_view_is_baked_to_a_new_camera_with_its_cuts(scene, root, take):
    trace, Mode = take.trace, views.Mode  # noqa: N806
    shot = [views.View(Mode.FOLLOW, 90 + tick / 2, -15, 5) for tick in range(101)]
    shot += [views.View(Mode.FIRST_PERSON, 0, 10, 0)] * (len(trace.states) - 101)
    played = store.add_take(root, Recording(trace, np.array(shot)))
    scene.camera = theirs = add_object("Theirs", bpy.data.cameras.new("Theirs"))
    traverse.bake_camera()
    camera = bpy.data.objects[f"{played.name} Played Camera"]
    matrices = on_frames(range(1, 122), lambda: camera.matrix_world)
    eyes = [view.eye(views.pivot_at(trace, tick)) for tick, view in enumerate(shot)]
    assert np.linalg.norm(matrices[:, :3, 3] - eyes[::2], axis=1).max() <= 5 * MM
    assert -matrices[:, :3, 2] == approx(np.array([view.forward for view in shot[::2]]), abs=0.009)
    assert (
        sum(len(c.keyframe_points) for c in curves_of(camera.animation_data.action).values()) < 121
    )
    assert (scene.camera, theirs.animation_data) == (theirs, None)


def test_a_follow_camera_keeps_the_character_in_sight(scene):
    root = demo_course.add_demo_course(scene)
    take = api.add_take(root, api.simulate(json.loads(demo_course.ROUTE.read_text())))
    ticks = range(0, len(take.trace.states), 5)
    eyes = world_path(api.bake_camera(take), [1 + tick * 0.4 for tick in ticks])
    remove_what_is_seen_through(root)
    pivots = [views.pivot_at(take.trace, tick) for tick in ticks]
    assert len(Judge(triangles_on()).crossings(pivots, eyes)) == 0


def test_a_drag_that_comes_back_leaves_the_take_as_it_was(root):
    take = add_take(root, (1, EAST), (1, NORTH, "jump"))
    before = take.trace.to_dict()
    for field, values in (("input_length", (50, 10, 200, 60)), ("input_start", (9, 300, 1))):
        for value in values:
            setattr(choose(take, "move"), field, value)
        assert take.trace.to_dict() == before


def test_a_take_that_starts_on_a_ledge_drops_once_the_ledge_is_gone(root):
    block = add_mesh("Block", levels.block(0.5, 3.2))
    take = add_take(root, (0.5, EAST, "jump"), (2, IDLE))
    api.trim_take(take, 40, 99)
    assert take.trace.states[0].activity == "HANGING"
    bpy.data.objects.remove(block)
    assert api.resimulate(root, take).trace.states[-1].position[2] == approx(0, abs=MM)


def test_a_follow_camera_ducks_under_a_lintel_and_never_jumps(scene, root):
    add_mesh("Lintel", levels.box(8, 8.5, -9, 9, 2, 9))
    take = add_take(root, (6, EAST))
    frames = range(1, 145)
    eyes = world_path(api.bake_camera(take), frames)
    pivots = [views.pivot_at(take.trace, (frame - 1) * 2) for frame in frames]
    booms = np.linalg.norm(eyes - pivots, axis=1)
    assert eyes[np.abs(eyes[:, 0] - 8.25).argmin(), 2] < 2
    # The steepest part of a bell-shaped change from the full boom to none.
    fastest = views.BOOM_LENGTH * 1.8 / follow.LOOK_AHEAD
    assert np.abs(np.diff(booms)).max() <= fastest / 30
    bpy.data.objects.remove(root.children[0])
    assert len(Judge(triangles_on()).crossings(pivots, eyes)) == 0


def test_a_camera_belongs_to_its_take_only_while_it_fits(scene, take):
    camera = api.bake_camera(take)
    assert cameras.camera_of(take) == camera
    take.start_frame += 9
    assert cameras.camera_of(take) is None
    take.start_frame -= 9
    scene.traverse.in_place = True
    assert cameras.camera_of(take) is None


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_recovered_play_says_if_the_level_is_not_as_it_was(root, is_edited):
    trace = api.simulate({"steps": [{"seconds": 2, "move": EAST}]})
    cut_a_play_off(trace)
    if is_edited:
        add_mesh("Wall", levels.block(3, 9))
    traverse.recover_play()
    take = api.takes(root)[-1]
    assert take.trace.commands == trace.commands
    assert ("the play ended at (7.80, 0.00, 0.00)" in take.item.note) == is_edited


def test_a_copy_of_a_take_gets_a_live_preview_of_its_own(scene, root, take):
    scene.traverse.live_update = True
    for each in (take, api.duplicate_take(take)):
        previews.update(scene, each)
        assert previews.preview_of(scene, each).trace.states[-1] == take.trace.states[-1]


def test_the_played_view_is_baked_with_play_s_lens(root, take):
    root.traverse.play_camera.lens = 40
    shot = np.array([views.View(views.Mode.FOLLOW, 90, -15, 5)] * len(take.trace.states))
    assert api.bake_camera(store.add_take(root, Recording(take.trace, shot))).data.lens == 40
