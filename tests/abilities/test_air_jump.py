import pytest
from pytest import approx

from support.levels import block, box, floor, wall
from support.runs import DEFAULTS, EAST, IDLE, INSTANT, Run

RISE = DEFAULTS.jump_speed**2 / (2 * DEFAULTS.gravity)


def tap(run, move=IDLE):
    return run.tick(move).tick(move, "jump")


@pytest.mark.parametrize("tick_rate", [24, 60, 240])
def test_it_sets_the_upward_speed(tick_rate):
    run = Run(floor(), air_jumps=1, air_jump_speed=5, tick_rate=tick_rate)
    tap(run).go(0.5).tick()
    start = run.position[2]
    run.tick(IDLE, "jump").until("apex")
    assert run.position[2] - start == approx(5**2 / (2 * DEFAULTS.gravity), abs=0.02)
    assert run.events == ["jump", "apex", "air_jump", "apex"]
    run.until("land").verify()


@pytest.mark.parametrize("count", [0, 1, 3])
def test_there_are_so_many_and_the_ground_gives_them_back(count):
    run = Run(floor(), air_jumps=count, jump_buffer=0)
    for _ in range(2):
        for _ in range(6):
            tap(run)
        run.until("land")
    assert (run.events.count("jump"), run.events.count("air_jump")) == (2, 2 * count)


def test_a_held_button_is_no_press():
    assert "air_jump" not in Run(floor(), air_jumps=1).go(2, IDLE, "jump").events


def test_a_jump_in_coyote_time_and_a_wall_jump_come_first_and_use_none():
    level = floor(), box(-5, 0, -5, 5, 0, 9), wall((2, -5), (2, 5), 0, 30)
    run = Run(*level, at=(-1, 0, 9), air_jumps=1, **INSTANT)
    tap(run.until(lambda run: not run.grounded[-1], EAST), EAST)
    tap(run.until(lambda run: run.character.is_on_wall, EAST))
    tap(run.go(0.2))
    assert [event for event in run.events if "jump" in event] == ["jump", "wall_jump", "air_jump"]


def test_a_hang_gives_it_back():
    run = Run(floor(), block(0.35, 2 * RISE + 1.5), air_jumps=1, wall_jump=False)
    tap(tap(run, EAST).until("apex", EAST), EAST).until("grab", EAST)
    tap(run.tick(IDLE, "crouch"))
    assert run.events[-3:] == ["grab", "drop", "air_jump"]


def test_letting_go_cuts_it_short():
    run = tap(tap(Run(floor(), air_jumps=1, jump_cut=0.5)))
    rising = run.velocity[2]
    assert run.tick().velocity[2] == approx(rising / 2 - DEFAULTS.gravity / DEFAULTS.tick_rate)
