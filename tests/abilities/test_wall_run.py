import math

import numpy as np
import pytest
from pytest import approx

from support.levels import (
    block,
    box,
    floor,
    lattice,
    ramp,
    role,
)
from support.runs import (
    DEFAULTS,
    EAST,
    IDLE,
    RATES,
    SOUTH,
    VARIANTS,
    WEST,
    Run,
    towards,
)

TIME, SPRINT = DEFAULTS.wall_run_time, DEFAULTS.sprint_speed
LEFT_WALL, INTO = box(-5, 60, 0.4, 1, 0, 20), towards(12)


def leap(*parts, **options):
    run = Run(floor(), *parts, wall_run=True, **options).go(0.5, EAST, "sprint")
    return run.go(0.6, INTO, "sprint", "jump")


def is_off(run):
    return run.character.state != "WALL_RUNNING"


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("tick_rate", RATES)
def test_it_is_a_shallow_arc_that_lasts_its_time(tick_rate, variant):
    run = (
        leap(LEFT_WALL, tick_rate=tick_rate, variant=variant).until("land", EAST, "sprint").verify()
    )
    assert run.events.count("wall_run") == 1
    assert run.seconds_in("WALL_RUNNING") == approx(TIME, abs=1.01 / tick_rate)
    on_wall = run.column("activity") == "WALL_RUNNING"
    heights = run.path[on_wall, 2]
    assert heights.max() - heights[0] == approx(DEFAULTS.height / 4, abs=0.01)
    assert run.column("on_wall")[on_wall].all()
    assert run.speeds[on_wall[1:], 0].min() > 0.95 * SPRINT


def test_it_needs_speed_along_the_wall_and_the_air():
    assert "wall_run" not in Run(floor(), LEFT_WALL, wall_run=True).go(2, INTO, "sprint").events
    head_on = Run(floor(), block(2, 9), wall_run=True).go(0.2, EAST, "sprint")
    assert "wall_run" not in head_on.go(1, towards(15), "sprint", "jump").events


@pytest.mark.parametrize(
    "parts", [[role("no_climb", LEFT_WALL)], [box(-5, 60, 0.4, 1, 0, 2)]], ids=["no climb", "low"]
)
def test_some_walls_give_none(parts):
    assert "wall_run" not in leap(*parts, climb=False).events


def test_a_jump_is_a_wall_jump_that_keeps_the_speed():
    run = leap(LEFT_WALL).tick(EAST, "sprint").tick(EAST, "sprint", "jump").verify()
    assert run.events[-1] == "wall_jump"
    assert run.velocity == approx(
        (SPRINT, -DEFAULTS.wall_jump_push, DEFAULTS.wall_jump_speed), abs=0.4
    )


def test_one_wall_cannot_be_run_for_ever_whatever_the_air_control():
    run = leap(LEFT_WALL, air_control=1.0).tick(EAST, "sprint").tick(EAST, "sprint", "jump")
    run.until("land", towards(40), "sprint").verify()
    assert run.events.count("wall_run") == 1
    assert run.go(0.2, INTO, "sprint").go(0.6, INTO, "sprint", "jump").events.count("wall_run") == 2


def test_each_of_two_facing_walls_is_run_once():
    run = leap(LEFT_WALL, box(-5, 60, -3, -2, 0, 20))
    for _ in range(3):
        run.tick(EAST, "sprint").tick(EAST, "sprint", "jump").go(0.7, EAST, "sprint")
    assert (run.verify().events.count("wall_run"), run.events.count("wall_jump")) == (2, 3)


def test_a_wall_in_line_beyond_a_gap_is_another_wall():
    run = leap(box(-5, 9, 0.4, 1, 0, 20), box(11, 40, 0.4, 1, 0, 20))
    assert run.until("land", towards(2), "sprint").verify().events.count("wall_run") == 2


def test_seams_between_tiles_neither_stop_it_nor_start_it_again():
    tiles = [box(x, x + 0.99, 0.4 + 0.002 * (x % 2), 1, 0, 20) for x in range(-2, 40)]
    run = leap(*tiles).until("land", INTO, "sprint").verify()
    assert run.events.count("wall_run") == 1
    assert run.seconds_in("WALL_RUNNING") == approx(TIME, abs=0.02)


def curved(radius):
    """Straight up to X 7, and then round to the left, or to the right if the radius is negative."""
    angles = np.linspace(0, math.pi, 25)
    bend = [(7 + abs(radius) * math.sin(a), 0.4 + radius * (1 - math.cos(a))) for a in angles]
    return lattice(np.array([[(*at, z) for z in (0, 20)] for at in [(-5, 0.4), *bend]]))


def steered(run):
    """As a player would, along the way that it is going."""
    while not is_off(run):
        run.tick(run.velocity[:2] / np.hypot(*run.velocity[:2]), "sprint")
    return run.verify()


@pytest.mark.parametrize("radius", [6, -6])
@pytest.mark.parametrize("tick_rate", [24, 60, 240])
def test_it_follows_a_gentle_curve(radius, tick_rate):
    run = steered(leap(curved(radius), tick_rate=tick_rate))
    assert run.seconds_in("WALL_RUNNING") == approx(TIME, abs=0.05)
    assert math.dist(run.position[:2], (7, 0.4 + radius)) == approx(abs(radius + 0.3), abs=0.03)


@pytest.mark.parametrize(
    "ending", [curved(0.5), box(-5, 8, 0.4, 9, 0, 20)], ids=["a pillar", "a corner"]
)
def test_it_flies_on_and_does_not_wrap_round_an_end(ending):
    run = steered(leap(ending))
    assert run.position[0] < 8.5
    assert run.velocity[0] > abs(run.velocity[1])


def test_a_wall_across_its_way_ends_it():
    run = steered(leap(LEFT_WALL, block(9, 20)))
    assert run.position[0] == approx(8.7, abs=0.1)
    assert run.seconds_in("WALL_RUNNING") < TIME / 2


@pytest.mark.parametrize(
    ("way", "hold"), [(IDLE, ()), (SOUTH, ()), (WEST, ()), (EAST, ("crouch",))]
)
def test_it_can_be_left(way, hold):
    run = leap(LEFT_WALL)
    assert not is_off(run)
    assert is_off(run.tick(way, *hold))


def test_a_roof_holds_the_arc_down_and_rising_ground_ends_it():
    run = steered(leap(LEFT_WALL, ramp([(7, 3.6), (8, 3.3), (30, 3.3)])))
    assert run.seconds_in("WALL_RUNNING") == approx(TIME, abs=0.05)
    run = steered(leap(LEFT_WALL, ramp([(6, 0), (12, 3), (30, 3)]))).go(0.3, EAST)
    assert run.character.is_grounded
    assert run.seconds_in("WALL_RUNNING") < 0.8 * TIME


def test_the_end_of_a_wall_starts_no_second_run_wherever_a_tick_falls():
    """A look at the very corner can find the end face."""
    for y in np.linspace(-32, -32.12, 61):
        level = box(-4, 4, -60, -20, -1, 0), box(-1, -0.6, -44, -33, -1, 4)
        run = Run(*level, at=(-0.26, y, 0), wall_run=True, radius=0.34).go(0.6, SOUTH, "sprint")
        run.go(0.3, (-1, -1), "sprint", "jump").until("land", SOUTH, "sprint")
        assert run.events.count("wall_run") == 1, y
