"""Sparse curves, judged by what Blender makes of them."""

import math

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.directing import shots
from support import levels, random_play
from support.performances import demo_take, plain_take, steered_take
from support.runs import EAST, IDLE, INSTANT, MM, NORTH, towards
from support.scenes import (
    add_mesh,
    add_object,
    add_take,
    curves_of,
    key_linear,
    keys_of,
    on_frames,
    save_and_reopen,
    world_path,
)


@pytest.fixture
def root(scene):
    add_mesh("Floor", levels.floor(500))
    return api.add_character()


def location_keys(action):
    return [keys_of(curves_of(action)["location", axis]) for axis in range(3)]


def compare_with_every_frame(root, take, tolerance=None):
    """The share of location keys that is left, and the worst errors in metres and degrees."""
    dense = api.bake(root, take, 0)
    frames, count = location_keys(dense)[0][:, 0], sum(map(len, location_keys(dense)))
    exact = on_frames(frames, lambda: root.matrix_world)
    sparse = api.bake(root, take, tolerance)
    fitted = on_frames(frames, lambda: root.matrix_world)
    apart = np.linalg.norm(fitted[:, :3, 3] - exact[:, :3, 3], axis=1).max()
    ours, theirs = (
        m[:, :3, :3] / np.linalg.norm(m[:, :3, :3], axis=1, keepdims=True) for m in (fitted, exact)
    )
    turned = np.degrees(np.linalg.norm(ours - theirs, axis=(1, 2)).max() / math.sqrt(2))
    return sum(map(len, location_keys(sparse))) / count, apart, turned


@pytest.mark.parametrize("jump_speed", [7.5, 7.6, 3.33])
@pytest.mark.parametrize("fps", [24, 30])
def test_a_free_jump_is_three_keys_and_an_exact_parabola(scene, root, jump_speed, fps):
    scene.render.fps = fps
    take = add_take(root, (0.55, EAST), (1.5, EAST, "jump"), settings={"jump_speed": jump_speed})
    action = api.bake(root, take)
    apex = jump_speed / 20
    times = 0.55 + np.array([0, apex, 2 * apex])
    _, *jump, _ = location_keys(action)[2]
    assert np.array(jump) == approx(
        np.column_stack([1 + times * fps, [0, jump_speed * apex / 2, 0]]), abs=1e-4
    )

    flight = np.linspace(0, 2 * apex, 50)
    heights = world_path(root, 1 + (0.55 + flight) * fps)[:, 2]
    assert heights == approx(jump_speed * flight - 10 * flight**2, abs=1e-4)
    points = curves_of(action)["location", 2].keyframe_points[1:4]
    assert [point.handle_left_type for point in points] == ["FREE", "ALIGNED", "FREE"]


def test_every_frame_honours_the_true_time_of_a_landing(root):
    api.bake(root, add_take(root, (1.5, IDLE, "jump"), settings={"jump_speed": 7.95}), 0)
    times = np.arange(30) / 24  # Frame 20 is in the tick of the landing, just before it.
    expected = np.maximum(0, 7.95 * times - 10 * times**2)
    assert world_path(root, range(1, 31))[:, 2] == approx(expected, abs=1e-4)


def test_a_steady_run_is_two_keys(root):
    action = api.bake(root, add_take(root, (20, towards(30)), settings=INSTANT))
    assert list(map(len, location_keys(action))) == [2, 2, 2]


def test_a_wall_is_met_at_its_true_time_with_a_broken_tangent(root):
    add_mesh("Wall", levels.block(3, 9))
    action = api.bake(root, add_take(root, (2, EAST), settings=INSTANT))
    assert location_keys(action)[0][1] == approx((1 + 24 * 2.7 / 4, 2.7), abs=2e-3)
    _, impact, _ = curves_of(action)["location", 0].keyframe_points
    assert impact.handle_left.y < 2
    assert impact.handle_right.y == approx(2.7, abs=MM)


def test_flags_and_state_are_keyed_only_on_change(root):
    curves = curves_of(api.bake(root, add_take(root, (1, IDLE), (2, IDLE, "jump"))))
    assert list(keys_of(curves['["flags"]', 0])[:, 1]) == [1, 2, 8, 4, 1]
    assert list(keys_of(curves['["state"]', 0])[:, 1]) == [0, 3, 0]


@pytest.mark.parametrize("fps", [24, 30])
@pytest.mark.parametrize(
    ("make", "most"), [(demo_take, 1 / 5), (plain_take, 1 / 10), (steered_take, 1 / 4)]
)
def test_few_keys_and_always_within_tolerance(scene, make, most, fps):
    scene.render.fps = fps
    share, apart, turned = compare_with_every_frame(*make(scene))
    assert share <= most
    assert apart <= 5 * MM
    assert turned <= 0.5


@pytest.mark.parametrize("seed", range(10))
def test_random_play_stays_within_any_tolerance(scene, seed):
    rng = np.random.default_rng(seed)
    scene.render.fps = int(rng.choice([12, 24, 30, 120]))
    scene.render.fps_base = rng.choice([1, 1.001])
    scene.traverse.key_spacing = str(rng.choice(["SPARSE", "SPARSE", "WHOLE"]))
    root, tolerance = api.add_character(), rng.choice([0.0005, 0.005, 0.05])
    root.rotation_mode = str(rng.choice(["XYZ", "QUATERNION", "AXIS_ANGLE"]))
    if seed % 2:
        root.parent = add_object(
            "Parent", rotation_euler=rng.uniform(-1, 1, 3) * (seed % 4 == 1), scale=(3, 3, 3)
        )
    if seed % 3 == 0 and root.parent:
        key_linear(root.parent, "location", {1: (0, 0, 0), 99: (5, 1, 2)})
    _, apart, turned = compare_with_every_frame(
        root, api.add_take(root, random_play.random_case(12 * seed, 600)[0]), tolerance
    )
    assert apart <= tolerance
    assert turned <= 0.5


@pytest.mark.slow
def test_the_report_gives_the_key_count_and_the_worst_error(scene):
    root, take = demo_take(scene)
    _, apart, _ = compare_with_every_frame(root, take)
    baked = shots.bake(root, take)
    count = sum(map(len, location_keys(baked.action)))
    assert baked.report == f"{count:,} location keys, worst error {1000 * apart:.1f} mm"


def test_whole_frames_only(scene):
    scene.traverse.key_spacing = "WHOLE"
    root, take = demo_take(scene)
    share, apart, _ = compare_with_every_frame(root, take)
    frames = np.concatenate(
        [keys_of(curve)[:, 0] for curve in curves_of(root.animation_data.action).values()]
    )
    assert (frames == frames.round()).all()
    assert (share < 0.25, apart <= 5 * MM) == (True, True)


def test_the_panel_can_ask_for_every_frame(scene, root):
    scene.traverse.key_spacing = "EVERY"
    assert len(location_keys(api.bake(root, add_take(root, (1, EAST))))[1]) == 25


def test_in_place_keeps_the_height_and_the_turn(scene, root):
    scene.traverse.in_place = True
    api.bake(root, add_take(root, (0.5, EAST), (1, EAST, "jump")))
    path = world_path(root, range(1, 37))
    assert path[:, :2] == approx(0)
    assert (path[:, 2].max(), root.rotation_euler.z) == approx((7.5**2 / 40, math.pi / 2), abs=MM)


@pytest.mark.parametrize("eases", [True, False])
def test_the_visual_eases_over_steps_while_the_root_stays_exact(scene, root, eases):
    scene.render.fps, scene.traverse.ease_visual = 60, eases
    add_mesh("Steps", levels.join(levels.stairs(3, 6, 0.3, 0.2, 10), levels.block(10, 0.82, 30)))
    take = add_take(root, (3.5, EAST), (1, EAST, "jump"))
    api.bake(root, take)
    frames = range(1, 271)
    exact, shown = (world_path(obj, frames)[:, 2] for obj in (root, root.children[0]))
    assert exact == approx([state.position[2] for state in take.trace.states[:270]], abs=5 * MM)
    on_steps = np.r_[35:85, 140:200]
    jolts = [np.abs(np.diff(z, 2)[on_steps]).max() for z in (shown, exact)]
    assert jolts[0] < jolts[1] / 5 if eases else jolts[0] == approx(jolts[1])
    assert shown[np.r_[:20, 212:270]] == approx(exact[np.r_[:20, 212:270]], abs=3 * MM)


def strips_of(obj):
    return [strip.action.name for track in obj.animation_data.nla_tracks for strip in track.strips]


def test_takes_baked_as_strips_play_in_turn_over_the_user_s_action(scene, root, tmp_path):
    key_linear(root, "location", {1: (0, 0, 0), 11: (0, 5, 0)})
    root.animation_data.action.name, scene.traverse.as_strip = "Mine", True
    first = add_take(root, (1, EAST, "crouch"), frame=21, settings=INSTANT)
    for _ in range(2):
        api.bake(root, first)
    api.bake(root, add_take(root, (1, NORTH), frame=61, settings=INSTANT))
    assert strips_of(root) == ["Mine", "Character Unkeyed", "Character Take 1", "Character Take 2"]
    save_and_reopen(tmp_path / "shot.blend")
    root = bpy.data.objects["Character"]
    expected = [(0, 2.5, 0), (0.75, 5, 0), (1.5, 5, 0), (1.5, 7, 0)]
    assert world_path(root, (6, 33, 50, 73)) == approx(np.array(expected), abs=5 * MM)
    assert on_frames((6, 40, 80), lambda: root.children[0].scale.z) == approx((1, 0.5, 1), abs=MM)


def test_a_strip_that_the_user_moved_is_not_replaced(scene, root):
    scene.traverse.as_strip = True
    take = add_take(root, (1, EAST))
    api.bake(root, take)
    root.animation_data.nla_tracks[0].strips[0].frame_start_ui = 50
    api.bake(root, take)
    assert len(strips_of(root)) == 2


def test_baking_an_earlier_take_again_does_not_hide_a_later_one(scene, root):
    scene.traverse.as_strip = True
    early = add_take(root, (1, EAST), settings=INSTANT)
    late = add_take(root, (1, NORTH), frame=41, settings=INSTANT)
    for take in (late, early, early):
        api.bake(root, take)
    assert strips_of(root) == ["Character Take 1", "Character Take 2"]
    assert world_path(root, (13, 53))[:, :2] == approx(np.array([(2, 0), (0, 2)]), abs=5 * MM)
