import math

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.character import characters
from support import levels
from support.runs import EAST, IDLE, INSTANT, MM, towards
from support.scenes import (
    add_floor,
    add_mesh,
    add_object,
    add_take,
    curves_of,
    key_linear,
    keys_of,
    on_frames,
    save_and_reopen,
    snapshot,
    world_path,
)

RUN = ((0.5, EAST), (1, EAST, "jump"), (0.5, (0, 1), "crouch"), (0.5, IDLE))
CIRCLES = [(0.25, towards(degrees)) for degrees in range(0, 900, 60)]


@pytest.fixture
def root(scene):
    scene.render.fps = 30  # Two ticks a frame.
    add_floor()
    return api.add_character()


def on_even_ticks(take, name):
    return np.array([getattr(state, name) for state in take.trace.states[::2]])


def frames_of(take):
    return range(1, 1 + len(take.trace.states[::2]))


def test_a_new_character_reads_as_never_simulated(root):
    assert (root["flags"], root["height"]) == (8, 1.8)


def test_the_root_and_its_properties_follow_the_trace(root):
    take = add_take(root, *RUN)
    action = api.bake(root, take, tolerance=0)
    assert root.animation_data.action == action
    assert action.name == "Character Take 1"
    frames = frames_of(take)
    assert world_path(root, frames) == approx(on_even_ticks(take, "position"), abs=1e-4)
    flags, state, speed, height = on_frames(
        frames, lambda: [root[name] for name in ("flags", "state", "speed", "height")]
    ).T
    assert list(flags) == list(on_even_ticks(take, "flag_bits"))
    order = ["STANDING", "WALKING", "CROUCHING", "JUMPING"]
    assert list(state) == [order.index(name) for name in on_even_ticks(take, "activity")]
    assert speed == approx(np.hypot(*on_even_ticks(take, "velocity")[:, :2].T), abs=1e-4)
    assert height == approx(on_even_ticks(take, "height"), abs=1e-4)
    for name in ("flags", "state"):
        points = curves_of(action)[f'["{name}"]', 0].keyframe_points
        assert {point.interpolation for point in points} == {"CONSTANT"}


@pytest.mark.parametrize(("fps", "base"), [(24, 1), (60, 1), (30, 1.001), (6, 0.1)])
def test_motion_does_not_depend_on_the_frame_rate(scene, root, fps, base):
    scene.render.fps, scene.render.fps_base = fps, base
    settings = INSTANT | {"gravity": 10, "jump_speed": 5}
    api.bake(root, add_take(root, (1, EAST), (12, EAST, "jump"), settings=settings))
    path = world_path(root, range(1, 302))
    assert path[-1, 0] == approx(4 * 300 * base / fps, abs=0.005)
    assert path[:, 2].max() == approx(1.25, abs=0.01)


def test_time_0_is_on_the_route_s_frame(root):
    api.bake(root, add_take(root, (1, EAST), frame=100, settings=INSTANT))
    assert world_path(root, (99, 100, 115))[:, 0] == approx((0, 0, 2), abs=MM)


def parent_it(root, kind):
    parent = add_object("Parent", location=(3, -2, 1), rotation_euler=(0, 0, 2), scale=(2, 2, 2))
    if kind in ("tilted", "moving"):
        parent.rotation_euler = (0.4, -0.9, 2)
    if kind == "moving":
        key_linear(parent, "rotation_euler", {1: (0.4, -0.9, 2), 200: (2, 1, -9)})
    if kind == "deltas":
        root.delta_location, root.delta_rotation_euler = (1, 2, 3), (0.3, 0, 1)
        root.delta_rotation_quaternion = (0.8, 0, 0.6, 0)
    root.parent = parent
    root.matrix_parent_inverse.translation = (0.5, 0, 0)


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
@pytest.mark.parametrize("parent", [None, "turned", "tilted", "moving", "deltas"])
def test_rotation_is_keyed_in_the_root_s_mode_with_no_flips(root, mode, parent):
    root.rotation_mode = mode
    take = add_take(root, *CIRCLES)
    if parent:
        parent_it(root, parent)
    action = api.bake(root, take, tolerance=0)
    assert root.rotation_mode == mode

    # On half frames too, where a flipped key would show.
    frames = 1 + np.arange(len(take.trace.states) - 1) / 2
    matrices = on_frames(frames, lambda: root.matrix_world)
    headings = np.radians([state.heading for state in take.trace.states[:-1]])
    facing = matrices[:, :3, 0] / np.linalg.norm(matrices[:, :3, 0], axis=1, keepdims=True)
    expected = np.column_stack([np.cos(headings), np.sin(headings), 0 * headings])
    assert facing[::2] == approx(expected[::2], abs=1e-3)
    assert facing == approx(expected, abs=0.15)
    assert matrices[::2, :3, 3] == approx(
        on_even_ticks(take, "position")[: len(frames[::2])], abs=1e-4
    )
    assert not any(path == "scale" for path, _ in curves_of(action))


def test_a_scene_in_centimetres_is_keyed_in_centimetres(scene):
    scene.unit_settings.scale_length = 0.01
    add_mesh("Floor", levels.floor() * 100)
    root = api.add_character((1, 0, 0))
    assert root.children[0].dimensions.z == approx(180)
    api.bake(root, add_take(root, (1, EAST), settings=INSTANT))
    assert world_path(root, (1, 25))[:, 0] == approx((100, 500), abs=0.1)


def bottom_and_top(obj):
    heights = [(obj.matrix_world @ vertex.co).z for vertex in obj.data.vertices]
    return min(heights), max(heights)


@pytest.mark.parametrize("rotation", [None, (0, 0, 0), (math.pi / 2, 0, 0)])
def test_a_crouch_scales_the_visual_and_keeps_it_on_its_feet(scene, rotation):
    add_floor()
    if rotation is None:
        visual = api.add_character().children[0]
    else:
        cube = levels.box(-1, 1, -1, 1, -1, 1)
        visual = add_mesh(
            "Hero", cube, location=(2, 1, 0.9), scale=(0.3, 0.9, 0.9), rotation_euler=rotation
        )
        characters.add_character_around(scene, visual)
    root, width = visual.parent, visual.dimensions.x
    assert bottom_and_top(visual) == approx((0, 1.8), abs=MM)

    for _ in range(2):  # The second bake starts from a frame on which it is crouched.
        api.bake(root, add_take(root, (0.5, IDLE), (1, IDLE, "crouch"), (1, IDLE)))
        spans = on_frames((1, 60, 30), lambda: bottom_and_top(visual))
        assert spans == approx(np.array([(0, 1.8), (0, 1.8), (0, 0.9)]), abs=MM)
        assert (visual.dimensions.x, *root.scale) == approx((width, 1, 1, 1))
    api.bake(root, add_take(root, (2, IDLE)))
    assert on_frames([30], lambda: bottom_and_top(visual))[0] == approx((0, 1.8), abs=MM)


def test_set_height_scales_the_visual_against_the_setting(root):
    route = {"character": root.name, "steps": [{"seconds": 1, "height": 2.7}]}
    api.bake(root, api.add_take(root, api.simulate(route)))
    assert on_frames([20], lambda: root.children[0].scale)[0] == approx((1, 1, 1.5))
    assert root.traverse.settings.height == approx(1.8)


def test_the_user_can_set_the_visual_offset(root):
    root.traverse.use_visual_offset, root.traverse.visual_offset = True, 0.4
    api.bake(root, add_take(root, (1, IDLE, "crouch")))
    assert world_path(root.children[0], (1, 20))[:, 2] == approx((0.4, 0.2), abs=MM)


def test_the_visual_s_own_animation_goes_on(root):
    visual = root.children[0]
    key_linear(visual, "rotation_euler", {1: (0, 0, 0), 21: (0, 0, 2)})
    theirs = visual.animation_data.action
    api.bake(root, add_take(root, (1, IDLE, "crouch")))
    assert on_frames([11], lambda: (visual.rotation_euler.z, visual.scale.z))[0] == approx((1, 0.5))
    assert (theirs.use_fake_user, len(curves_of(theirs))) == (True, 3)


def test_events_become_markers_and_the_user_s_stay(scene, root):
    scene.timeline_markers.new("jump", frame=3)
    for _ in range(2):
        action = api.bake(
            root, add_take(root, (1, IDLE), (1, IDLE, "jump"), settings={"jump_speed": 8})
        )
    expected = [("jump", 31), ("apex", 43), ("land", 55)]
    assert [(marker.name, marker.frame) for marker in action.pose_markers] == expected
    assert [(marker.name, marker.frame) for marker in scene.timeline_markers] == [
        ("jump", 3),
        *expected,
    ]


def test_the_user_s_action_survives_a_save(root, tmp_path):
    key_linear(root, "location", {1: (0, 0, 0), 9: (1, 2, 3)})
    root.animation_data.action.name = "Mine"
    api.bake(root, add_take(root, *RUN))
    save_and_reopen(tmp_path / "shot.blend")
    assert keys_of(curves_of(bpy.data.actions["Mine"])["location", 2]).tolist() == [[1, 0], [9, 3]]


def test_a_shared_action_is_left_alone_and_no_stale_keys_stay(root):
    other = add_object("Other")
    key_linear(other, "location", {1: (0, 0, 0), 9: (1, 2, 3)})
    root.animation_data_create().action = other.animation_data.action
    api.bake(root, add_take(root, (47 / 30, EAST)), tolerance=0)
    action = api.bake(root, add_take(root, (23 / 30, EAST)), tolerance=0)
    assert list(keys_of(curves_of(action)["location", 0])[:, 0]) == list(range(1, 25))
    assert world_path(other, [9])[0] == approx((1, 2, 3))


def test_baking_again_replaces_only_our_own_unedited_output(root):
    take = add_take(root, (1, EAST))
    api.bake(root, take)
    action = api.bake(root, take)
    assert [found.name for found in bpy.data.actions] == ["Character Take 1"]
    curves_of(action)["location", 0].keyframe_points[0].co.y = 5
    api.bake(root, take)
    assert len(bpy.data.actions) == 2
    assert action.use_fake_user
    assert keys_of(curves_of(action)["location", 0])[0, 1] == 5


def test_a_respawn_is_a_cut(scene):
    add_mesh("Island", levels.box(-1, 1, -1, 1, -1, 0))
    root = api.add_character()
    take = add_take(root, (0.6, EAST), (2, IDLE))
    api.bake(root, take)
    [respawn] = [1 + event.tick * 24 / 60 for event in take.trace.events if event.type == "respawn"]
    heights = world_path(root, np.arange(respawn - 2, respawn + 2, 0.1))[:, 2]
    assert all(z < -15 or abs(z) < MM for z in heights)


def test_a_refused_bake_changes_nothing(root):
    take = add_take(root, *RUN)
    track = root.animation_data_create().nla_tracks.new()
    key_linear(root, "location", {1: (0, 0, 0), 9: (1, 2, 3)})
    track.strips.new("Strip", 1, root.animation_data.action).select = True
    root.animation_data.use_tweak_mode = True
    before = snapshot()
    with pytest.raises(api.TraverseError, match="NLA tweak mode"):
        api.bake(root, take)
    assert snapshot() == before


def test_a_crouch_multiplies_the_user_s_own_scale_keys(root):
    visual = root.children[0]
    key_linear(visual, "scale", {1: (1, 1, 1), 11: (1, 1, 1.5), 21: (1, 1, 1), 41: (1, 1, 2)})
    for _ in range(2):
        api.bake(root, add_take(root, (1, IDLE), (1, IDLE, "crouch")))
        assert on_frames((11, 41), lambda: visual.matrix_world.to_scale().z) == approx((1.5, 1))


def test_the_visual_has_the_take_s_height_after_the_setting_changes(root):
    take = add_take(root, (1, IDLE))
    root.traverse.settings.height = 2.5
    api.bake(root, take)
    assert on_frames([9], lambda: bottom_and_top(root.children[0]))[0] == approx((0, 1.8), abs=MM)
