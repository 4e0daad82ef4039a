import numpy as np
import pytest
from pytest import approx

from support.levels import box, floor, plane, stairs, wall
from support.runs import EAST, IDLE, NORTH, VARIANTS, Run, towards

LENGTH = 14 * 0.2


def dash(run, move=IDLE, *hold):
    """Gives the places from its start to its end."""
    first = run.now
    run.tick(move, "dash", *hold)
    while run.character.state == "DASHING" and run.now < first + 1000:
        run.tick(move, *hold)
    return run.path[first:-1]


@pytest.mark.parametrize("tick_rate", [10, 24, 60, 144])
@pytest.mark.parametrize("height", [0, 10])
def test_it_goes_level_and_as_far_at_any_tick_rate(tick_rate, height):
    run = Run(floor(), at=(0, 0, height), dash=True, tick_rate=tick_rate).go(0.3)
    path = dash(run, towards(30, 0.2))
    assert path[-1] - path[0] == approx((*towards(30, LENGTH), 0), abs=1e-4)
    assert np.ptp(path[:, 2]) < 1e-6
    run.verify()


@pytest.mark.parametrize(
    ("heading", "lock_axis", "way"),
    [(90, "none", EAST), (180, "none", NORTH), (-30, "x", (-1, 0)), (0, "x", EAST)],
)
def test_with_no_input_it_goes_the_way_that_it_faces(heading, lock_axis, way):
    path = dash(Run(floor(), heading=heading, dash=True, lock_axis=lock_axis))
    assert path[-1, :2] == approx(np.multiply(way, LENGTH), abs=1e-6)


def test_it_is_off_by_default():
    assert Run(floor()).go(0.3, IDLE, "dash").position == approx((0, 0, 0), abs=1e-3)


def test_there_is_one_for_each_time_in_the_air():
    run = Run(floor(), dash=True)
    for _ in range(2):
        run.tick(IDLE, "jump").go(0.2)
        dash(run, EAST), dash(run.tick(), EAST)
        run.until("land")
    assert run.events == ["jump", "dash", "land"] * 2


def test_one_that_leaves_the_ground_is_that_one():
    run = Run(floor(), box(-5, 1, -5, 5, 0, 9), at=(0, 0, 9), dash=True)
    assert dash(run, EAST)[-1] == approx((LENGTH, 0, 9), abs=1e-3)
    dash(run.tick(), EAST)
    assert run.events == ["dash"]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("height", [0, 2])
def test_a_wall_ends_it_but_not_one_that_it_runs_beside(variant, height):
    level = floor(), wall((1, -9), (1, 9), 0, 9)
    run = Run(*level, at=(0, 0, height), variant=variant, dash=True)
    path = dash(run, towards(45))
    assert path[-1, 0] == approx(0.7, abs=1e-3)
    assert 0.7 <= path[-1, 1] <= 0.7 + 14 / 60
    run.go(1, EAST)
    assert np.ptp(dash(run, NORTH)[:, 1]) == approx(LENGTH, abs=1e-3)
    run.verify()


@pytest.mark.parametrize("ground", [plane(25), plane(-25), stairs(0.5, 8, 0.3, 0.18, 9)])
def test_on_the_ground_it_follows_slopes_and_stairs(ground):
    run = Run(ground, floor() - (0, 0, 0 if len(ground) > 2 else 99), at=(0, 0, 0.04), dash=True)
    path = dash(run, EAST)
    assert np.ptp(path[:, 0]) == approx(LENGTH, abs=0.01)
    assert run.verify().grounded.all()


def test_it_ends_at_the_speed_of_the_input():
    run = Run(floor(), at=(0, 0, 10), dash=True)
    dash(run, EAST, "sprint")
    assert run.velocity == approx((7, 0, -20 / 60))


def test_a_jump_just_before_its_end_is_kept_and_an_earlier_one_is_not():
    for ticks, jumps in ((1, 0), (9, 1)):
        run = Run(floor(), dash=True).tick(EAST, "dash").go(ticks / 60, EAST).tick(EAST, "jump")
        assert run.go(0.3).events.count("jump") == jumps


def test_a_scripted_jump_ends_it_as_its_own_end_does():
    run = Run(floor(), dash=True).go(0.1, EAST, "dash")
    assert run.character.jump(7.5)
    assert run.tick(EAST).velocity[0] == approx(4)
    assert run.until("land", EAST).verify().trace.states[-1].memory == {}
