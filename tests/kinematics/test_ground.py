import math

import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.kinematics.capsule import Capsule, Surface
from support.levels import block, box, floor, join, plane, ramp, sheet, stairs, wall
from support.runs import DEFAULTS, EAST, IDLE, INSTANT, MM, NORTH, WEST, Run, towards

RADIUS = 0.3


def test_rests_on_the_floor_and_stops_at_the_wall():
    run = Run(floor(), block(3, 5)).go(2, EAST).verify()
    assert run.position == approx((3 - RADIUS, 0, 0), abs=MM)
    assert run.character.flags == api.Flags.GROUNDED | api.Flags.WALL_CONTACT
    assert run.velocity == approx((0, 0, 0))


@pytest.mark.parametrize(
    ("normal_z", "surface"),
    [
        (math.cos(math.radians(50)), Surface.GROUND),
        (math.cos(math.radians(50.01)), Surface.STEEP),
        (0.5, Surface.STEEP),
        (0.499, Surface.WALL),
        (-0.499, Surface.WALL),
        (-0.5, Surface.CEILING),
    ],
)
def test_contacts_are_named_by_their_normal(normal_z, surface):
    assert Capsule.of(DEFAULTS, None, 1.8).classify(normal_z) == surface


@pytest.mark.parametrize("tick_rate", [10, 60, 480])
def test_speed_approaches_the_input_at_the_acceleration(tick_rate):
    run = Run(floor(), acceleration=10, tick_rate=tick_rate).go(0.2, EAST)
    assert run.velocity == approx((2, 0, 0))
    assert run.go(0.8, EAST).position[0] == approx(4 * 1 - 4**2 / (2 * 10))
    assert run.go(1).position[0] == approx(4)


@pytest.mark.parametrize(
    ("move", "hold", "speed"),
    [
        (EAST, (), 4),
        ((0.5, 0), (), 2),
        ((9, 0), (), 4),
        (EAST, ("sprint",), 7),
        (EAST, ("crouch", "sprint"), 1.5),
    ],
)
def test_the_input_scales_the_gait(move, hold, speed):
    assert Run(floor()).go(1, move, *hold).speeds[-1] == approx((speed, 0, 0))


@pytest.mark.parametrize("degrees", [10, 35, 50, -50])
def test_slopes_bend_neither_heading_nor_speed(degrees):
    run = Run(plane(degrees), at=(0, 0, 0.3), **INSTANT).go(1, towards(30)).verify()
    assert run.speeds[1:, :2] == approx(np.tile(towards(30, 4), (59, 1)), abs=1e-4)
    assert run.grounded.all()
    x, _, z = run.position
    slope = math.radians(degrees)
    assert z == approx(x * math.tan(slope) + RADIUS * (1 / math.cos(slope) - 1), abs=MM)


def test_steep_ground_is_not_stood_on_or_jumped_from():
    run = Run(plane(51), at=(0, 0, 0.3)).go(0.5).tick(IDLE, "jump").go(0.5).verify()
    assert not run.grounded.any()
    assert run.events == []
    assert run.position[2] < -5


@pytest.mark.parametrize("speed", [0.3, 4, 60])
@pytest.mark.parametrize("angle", [0, 60])
@pytest.mark.parametrize("limit", [0.15, 0.4, 0.7])
def test_step_height_is_a_true_limit(limit, angle, speed):
    seconds = 1.5 / speed / math.cos(math.radians(angle)) + 0.1
    for height, ends_at in ((limit, limit), (limit + 0.005, 0)):
        level = floor(), block(0.5, height, 50, 50)
        run = Run(*level, step_height=limit, walk_speed=speed, **INSTANT)
        run.go(seconds, towards(angle)).verify()
        assert run.position[2] == approx(ends_at, abs=MM)
        assert run.path[:, 2].max() <= ends_at + MM
        assert run.grounded.all()


def test_a_lip_that_the_foot_meets_as_ground_is_always_taken():
    highest = RADIUS * (1 - math.cos(math.radians(50)))
    for height, ends_at in ((highest - 0.003, highest - 0.003), (highest + 0.003, 0)):
        run = Run(floor(), block(1, height), step_height=0).go(1, EAST).verify()
        assert run.position[2] == approx(ends_at, abs=MM)


@pytest.mark.parametrize("speed", [0.3, 4])
@pytest.mark.parametrize(
    "obstacle",
    [
        ramp([(1, 0), (1.15, 0.35), (9, 0.35)]),
        ramp([(1, 0), (1, 0.25), (1.04, 0.35), (9, 0.35)]),
        join(box(1.05, 9, -9, 9, 0, 0.31), box(1, 9, -9, 9, 0.31, 0.35)),
        box(1, 9, -9, 9, 0.33, 0.35),
    ],
    ids=["sloped riser", "chamfer", "nosing", "open riser"],
)
def test_steps_of_any_section_are_taken(obstacle, speed):
    run = Run(floor(), obstacle, walk_speed=speed).go(2 / speed, EAST).verify()
    assert run.position[2] == approx(0.35, abs=MM)
    assert run.grounded.all()
    assert not run.column("on_wall").any()


def test_a_low_sheet_is_stepped_over_but_a_skirting_board_is_wall():
    assert Run(floor(), wall((1, -9), (1, 9), 0, 0.35)).go(1, EAST).verify().position[0] > 3
    run = Run(floor(), block(1, 0.2), block(1.03, 3)).go(1, towards(40)).verify()
    assert run.path[:, 2].max() < MM


def test_a_step_on_a_slope_is_measured_from_its_own_foot():
    slope = math.tan(math.radians(25))
    for height, passes in ((0.39, True), (0.42, False)):
        run = Run(plane(25), box(2, 2.5, -9, 9, 0, 2 * slope + height), at=(0, 0, 0.1))
        assert (run.go(1.5, EAST).verify().position[0] > 3) == passes


def test_stairs_are_ground_both_ways():
    run = Run(floor(), stairs(1, 8, 0.28, 0.18, 7)).go(1.2, EAST)
    assert run.position[2] == approx(8 * 0.18, abs=MM)
    assert run.go(1.6, WEST).verify().position[2] == approx(0, abs=MM)
    assert (run.column("flag_bits") == 1).all()
    assert run.events == []


@pytest.mark.parametrize(("drop", "follows"), [(0.2, True), (0.5, True), (0.51, False)])
def test_ground_is_followed_within_the_snap_distance(drop, follows):
    run = Run(floor(), block(-5, drop), at=(0, 0, drop)).go(1, EAST).verify()
    assert run.grounded.all() == follows
    assert run.position[2] == approx(0, abs=MM)


@pytest.mark.parametrize("speed", [0.5, 7])
@pytest.mark.parametrize("snap", [0, 0.5])
def test_the_feet_keep_their_height_until_a_radius_past_a_drop(speed, snap):
    run = Run(floor(), block(-5, 3), at=(0.5, 0, 3), walk_speed=speed, snap_distance=snap)
    run.until("land", EAST).verify()
    x, z = run.path[:, 0], run.path[:, 2]
    on_top = x < 1 + RADIUS - MM
    assert z[on_top] == approx(3, abs=MM)
    assert run.grounded[on_top].all()
    assert not run.grounded[(x > 1 + RADIUS + MM) & (z > MM)].any()


def test_one_can_stand_on_a_brink_and_step_back():
    run = Run(floor(), block(-5, 3), at=(0, 0, 3), **INSTANT).go(1.25 / 0.5, (0.125, 0)).go(1)
    assert run.position == approx((1.25, 0, 3), abs=MM)
    assert run.go(0.5, WEST).verify().grounded.all()
    assert run.path[:, 2] == approx(3, abs=MM)


def test_an_exact_fit_passes():
    corridor = wall((1, 0.3), (5, 0.3)), wall((1, -0.3), (5, -0.3)), sheet(1, 5, -1, 1, 1.8)
    assert Run(floor(), *corridor).go(2, EAST).verify().position[0] == approx(8 - 0.2)


@pytest.mark.parametrize(("start", "settles"), [(0.49, True), (0.52, False)])
def test_a_start_near_the_ground_is_put_on_it(start, settles):
    run = Run(floor(), at=(0, 0, start))
    assert run.position[2] == approx(0 if settles else start, abs=MM)
    assert run.go(1).events == ([] if settles else ["land"])


@pytest.mark.parametrize(
    ("start", "free"),
    [
        ((0, 0, -0.2), (0, 0, 0)),
        ((0, 0, -0.7), (0, 0, 0)),
        ((1.9, 0, 0), (1.7, 0, 0)),
        ((2.1, 0, 0), (2.3, 0, 0)),
    ],
)
def test_a_start_inside_geometry_moves_to_the_nearest_free_place(start, free):
    run = Run(floor(), wall((2, -9), (2, 9), 0, 9), at=start).verify()
    assert run.position == approx(free, abs=MM)


def test_a_start_with_no_free_place_names_the_object():
    shelves = [sheet(-9, 9, -9, 9, z) for z in range(-9, 10)]
    with pytest.raises(api.TraverseError, match=r'inside "Level".*no free place'):
        Run(*shelves)


def test_a_start_half_inside_a_crate_goes_on_top_of_it():
    assert Run(box(-1, 1, -1, 1, -1, 1)).position == approx((0, 0, 1), abs=MM)


def test_the_inside_of_a_closed_mesh_is_a_room():
    run = Run(box(-2, 2, -2, 2, 0, 3)).go(1, EAST).verify()
    assert run.position == approx((1.7, 0, 0), abs=MM)


def test_a_fall_out_of_the_level_respawns_at_the_last_safe_place():
    run = Run(box(-2, 2, -2, 2, -3, 0)).until("respawn", EAST).verify()
    before, last_step = run.path[-2, 2], run.speeds[-2, 2] / 60
    assert before >= -3 - 20 > before + 1.1 * last_step
    assert run.position == approx((2, 0, 0), abs=4 / 60 + MM)
    assert run.go(1).grounded[-60:].all()
    assert run.is_at_rest(1)


def test_heading_turns_to_the_input_and_never_wraps():
    run = Run(floor()).go(0.1, EAST)
    assert run.character.heading == approx(720 * 0.1)
    for degrees in range(0, 721, 90):
        run.go(0.2, towards(degrees))
    assert run.character.heading == approx(90 + 720)


@pytest.mark.parametrize(("turn_in_air", "heading"), [(False, 0), (True, 90)])
def test_heading_is_kept_in_the_air(turn_in_air, heading):
    run = Run(floor(), turn_in_air=turn_in_air).tick(IDLE, "jump").go(0.4, EAST)
    assert run.character.heading == approx(heading)


@pytest.mark.parametrize(("axis", "fixed"), [("x", 1), ("y", 0)])
def test_a_locked_character_stays_in_its_plane(axis, fixed):
    run = Run(floor(), wall((-5, 8), (8, -5), 0, 9), lock_axis=axis).go(2, towards(45))
    run.tick(towards(45), "jump").go(0.2, towards(45)).tick(IDLE, "jump").go(1, NORTH).verify()
    assert "wall_jump" in run.events
    assert (run.path[:, fixed] == 0).all()


def test_can_step_down():
    run = Run(floor(), at=(0, 0, 2))
    assert [run.character.can_step_down(reach) for reach in (1.99, 2.01, 1e5)] == [
        False,
        True,
        True,
    ]
    assert not Run(plane(60), at=(0, 0, 2)).character.can_step_down(5)
