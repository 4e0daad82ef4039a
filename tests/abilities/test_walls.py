import math

import numpy as np
import pytest
from pytest import approx

from support.levels import floor, ramp, wall
from support.runs import EAST, IDLE, VARIANTS, WEST, Run, towards

EAST_WALL = wall((0.3, -50), (0.3, 50), 0, 90)


def in_the_air(*level, **settings):
    return Run(floor(), *level, at=(0, 0, 40), **settings)


def test_the_reference_wall_jump():
    run = in_the_air(EAST_WALL, gravity=10)
    assert run.character.wall_jump(10, 5)
    rises = [run.velocity[2], *(run.go(0.5).velocity[2] for _ in range(3))]
    assert rises == approx([10, 5, 0, -5], abs=1e-9)
    left = math.exp(-0.5 * 1.5)
    assert (run.velocity[0], run.position[0]) == approx((-5 * left, -5 * (1 - left) / 0.5))
    assert run.verify().character.heading == approx(-90)


def test_with_no_wall_it_does_nothing_and_says_so():
    run = in_the_air()
    assert not run.character.wall_jump(10, 5)
    assert run.tick(IDLE, "jump").events == []
    assert run.velocity == approx((0, 0, -20 / 60))


def test_the_push_is_level_and_of_unit_length_on_a_leaning_wall():
    run = Run(floor(), ramp([(1, 0), (3, 6)])).go(1, EAST).go(0.2)
    assert run.character.wall_jump(8, 5)
    assert run.velocity == approx((-5, 0, 8))


def test_motion_along_the_wall_is_kept():
    move = towards(60)
    run = Run(floor(), EAST_WALL).go(1, move).tick(move, "jump").go(0.2, move).tick(move, "jump")
    assert run.events == ["jump", "wall_jump"]
    assert run.velocity[1:] == approx((4 * move[1], 8 - 20 / 60), abs=1e-3)
    assert run.go(0.3).velocity[1] == approx(0.7 * 4 * move[1], abs=1e-3)


def test_the_button_needs_the_air_a_fresh_press_and_the_setting():
    assert Run(floor(), EAST_WALL).go(0.5, EAST, "jump").events == ["jump", "apex"]
    assert in_the_air(EAST_WALL, wall_jump=False).tick(EAST, "jump").events == []


@pytest.mark.parametrize(("ticks_away", "jumps"), [(5, True), (7, False)])
def test_steering_away_just_before_the_press_still_jumps(ticks_away, jumps):
    run = in_the_air(EAST_WALL).go(0.1, EAST).go(ticks_away / 60, WEST)
    assert not run.character.is_on_wall
    assert ("wall_jump" in run.tick(WEST, "jump").events) == jumps


def test_a_press_just_before_the_wall_still_jumps():
    far_wall = EAST_WALL + (0.4, 0, 0)
    touch = in_the_air(far_wall).until(lambda run: run.character.is_on_wall, EAST).now
    run = in_the_air(far_wall).go((touch - 4) / 60, EAST).tick(EAST, "jump").go(0.2, EAST)
    assert run.ticks_of("wall_jump") == [touch + 1]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("second", [40, 90, 150])
@pytest.mark.parametrize("height", [0, 40])
def test_in_a_corner_the_push_follows_the_sum_of_the_normals(second, height, variant):
    walls = []
    for degrees in (0, second):
        out, along = np.array(towards(degrees, 0.3)), np.array(towards(degrees + 90, 20))
        walls.append(wall(out - along, out + along, 0, 90))
    run = Run(floor(), *walls, at=(0, 0, height), variant=variant).tick()
    assert run.character.wall_jump(8, 5)
    assert run.velocity[:2] == approx(towards(second / 2, -5), abs=1e-3)


@pytest.mark.parametrize("width", [0.6, 0.6008])
def test_walls_that_cancel_send_the_jump_straight_up(width):
    run = in_the_air(EAST_WALL, EAST_WALL - (width, 0, 0)).tick().tick(IDLE, "jump").verify()
    assert run.velocity == approx((0, 0, 8 - 20 / 60))


def test_wall_jumps_chain_between_facing_walls():
    run = Run(floor(), EAST_WALL, EAST_WALL - (2, 0, 0)).go(0.2, EAST, "jump").tick(EAST)
    for move in (WEST, EAST) * 3:
        run.tick(move, "jump").until(lambda run: run.character.is_on_wall, move)
    assert run.verify().events == ["jump", *["wall_jump"] * 6]
    assert run.position[2] > 6 * 1.3


@pytest.mark.parametrize(("control", "returns"), [(0.3, False), (1, True)])
def test_only_a_high_air_control_gets_back_up_the_same_wall(control, returns):
    run = in_the_air(EAST_WALL, air_control=control).tick(EAST, "jump")
    run.until(lambda run: run.position[2] < 40, EAST, "sprint")
    assert run.column("on_wall")[2:].any() == returns


@pytest.mark.parametrize(
    ("move", "setting", "speed", "clip"),
    [(EAST, True, 3, "wall_slide"), (IDLE, True, 20, "fall"), (EAST, False, 20, "fall")],
)
def test_pressing_into_a_wall_slows_the_fall(move, setting, speed, clip):
    run = in_the_air(EAST_WALL, wall_slide=setting).go(1, move).verify()
    assert (run.velocity[2], run.character.clip, run.character.flags) == (approx(-speed), clip, 20)


def test_a_leaning_wall_stays_touched_at_rest():
    run = Run(floor(), ramp([(1, 0), (3, 6)])).go(1, EAST).go(1).verify()
    assert run.column("on_wall")[-90:].all()


def test_one_touch_of_a_wall_gives_one_wall_jump():
    character = in_the_air(EAST_WALL).character
    assert [character.wall_jump(10, 5), character.wall_jump(10, 5)] == [True, False]
    assert character.velocity == approx((-5, 0, 10))
