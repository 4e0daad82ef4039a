import math

import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse.addon.kinematics import ballistics
from bl_ext.user_default.traverse.addon.simulation.settings import Settings
from support.levels import block, floor, ramp, sheet
from support.runs import EAST, IDLE, INSTANT, MM, NORTH, WEST, Run, without_repeats


@pytest.mark.parametrize("tick_rate", [10, 24, 60, 480])
def test_a_jump_is_the_same_parabola_at_every_tick_rate(tick_rate):
    run = Run(floor(), tick_rate=tick_rate).until("land", IDLE, "jump").verify()
    times = np.arange(run.now) / tick_rate
    assert run.path[:-1, 2] == approx(7.5 * times - 10 * times**2, abs=1e-4)
    jump, apex, land = run.trace.events
    assert (jump.tick, *map(run.trace.time_of, (apex, land)), land.speed) == approx(
        (1, 0.375, 0.75, 7.5), abs=1e-4
    )


def test_a_jump_reads_1_2_8_4_1():
    run = Run(floor()).go(1.5, IDLE, "jump").verify()
    assert without_repeats(list(run.column("flag_bits"))) == [1, 2, 8, 4, 1]
    assert without_repeats(list(run.column("clip"))) == ["stand", "jump", "fall", "land", "stand"]
    assert np.count_nonzero(run.column("clip") == "land") < 60
    assert run.events == ["jump", "apex", "land"]


def test_states_and_clips_on_the_ground():
    run = Run(floor())
    for move, hold, expected in [
        (EAST, (), ("WALKING", "walk")),
        (EAST, ("sprint",), ("WALKING", "sprint")),
        (IDLE, (), ("STANDING", "stand")),
        (IDLE, ("crouch",), ("CROUCHING", "crouch")),
        (EAST, ("crouch",), ("CROUCHING", "crouch_walk")),
        (EAST, ("crouch", "jump"), ("JUMPING", "jump")),
    ]:
        run.go(0.2, move, *hold)
        assert (run.character.state, run.character.clip) == expected


def off_an_edge(**settings):
    run = Run(floor(), block(-5, 9), at=(0, 0, 9), wall_jump=False, **settings)
    return run.until(lambda run: not run.character.is_grounded, EAST)


@pytest.mark.parametrize(
    ("coyote", "wait", "jumps"), [(0.1, 5, True), (0.1, 6, False), (0, 0, False)]
)
def test_coyote_time_allows_a_late_jump(coyote, wait, jumps):
    run = off_an_edge(coyote_time=coyote)
    assert run.character.state == "JUMPING"
    run.go(wait / 60, EAST).tick(EAST, "jump")
    assert ("jump" in run.events) == jumps


def test_a_jump_uses_up_the_coyote_time():
    assert Run(floor()).tick(IDLE, "jump").tick().tick(IDLE, "jump").go(2).events.count("jump") == 1


@pytest.mark.parametrize(
    ("buffer", "early", "jumps"), [(0.1, 6, True), (0.1, 7, False), (0, 1, False)]
)
def test_the_buffer_allows_an_early_jump(buffer, early, jumps):
    landing = Run(floor(), at=(0, 0, 2)).until("land").now
    run = Run(floor(), at=(0, 0, 2), jump_buffer=buffer).go((landing - early) / 60)
    run.tick(IDLE, "jump").go(3)
    assert run.ticks_of("jump") == ([landing + 1] if jumps else [])


def test_releasing_the_key_cuts_the_rise_once():
    run = Run(floor(), jump_cut=0.5).go(0.1, IDLE, "jump").go(0.05)
    assert run.velocity[2] == approx((7.5 - 20 * 0.1) * 0.5 - 20 * 0.05)


def test_falling_has_its_own_gravity_and_a_limit():
    run = Run(floor(), at=(0, 0, 900), fall_gravity_scale=2).go(1)
    assert (run.velocity[2], run.position[2]) == approx((-40, 880))
    run.go(1)
    assert (run.velocity[2], run.position[2]) == approx((-50, 900 - 50**2 / 80 - 50 * 0.75))


def test_a_ceiling_ends_the_rise_at_once():
    run = Run(floor(), sheet(-9, 9, -9, 9, 2.5)).until("head_bump", IDLE, "jump").verify()
    assert (run.position[2], run.velocity[2]) == approx((0.7, 0), abs=MM)
    assert run.trace.time_of(run.trace.events[-1]) == approx(
        (7.5 - math.sqrt(7.5**2 - 40 * 0.7)) / 20, abs=1e-4
    )
    assert run.go(1).events == ["jump", "head_bump", "land"]


@pytest.mark.parametrize("control", [0, 0.3, 1])
def test_air_control_mixes_the_take_off_with_the_input(control):
    for move in (WEST, NORTH, IDLE):
        run = Run(floor(), air_control=control).go(1, EAST).tick(EAST, "jump").go(0.5, move)
        expected = (1 - control) * np.array([4, 0]) + control * 4 * np.array(move)
        assert run.velocity[:2] == approx(expected)
        assert run.speeds[-1, :2] == approx(expected)


def test_steering_in_the_air_goes_at_the_acceleration():
    run = Run(floor(), air_control=1, acceleration=5).tick(IDLE, "jump").go(0.4, EAST)
    assert run.velocity[0] == approx(5 * 0.4)


@pytest.mark.parametrize("run_of_face", [0, 1, 2])
def test_a_wall_or_steep_face_takes_speed_and_gives_no_lift(run_of_face):
    face = ramp([(8, 0), (8 + run_of_face, 3), (8 + 3 * run_of_face, 9)], -50, 50)
    run = Run(floor(), face, walk_speed=20, wall_jump=False, **INSTANT).go(0.3, (0.8, 0.6))
    run.tick((0.8, 0.6), "jump").go(0.35).verify()
    assert run.path[:, 2].max() <= 7.5**2 / 40 + MM
    assert run.velocity[:2] == approx((0, 0.7 * 12), abs=1e-3)


def test_jump_by_call():
    run = Run(floor())
    assert run.character.jump(5)
    assert (run.velocity[2], run.character.flags) == (5, 2)
    assert not run.character.jump(5)
    assert run.go(1).verify().path[:, 2].max() == approx(5**2 / 40, abs=MM)


@pytest.mark.parametrize("changes", [{}, {"fall_gravity_scale": 2.5}, {"terminal_speed": 4}])
def test_the_panel_s_jump_figures_are_the_real_ones(changes):
    run = Run(floor(), tick_rate=480, **changes).until("land", IDLE, "jump")
    assert ballistics.jump_time(Settings(**changes)) == approx(
        run.trace.time_of(run.trace.events[-1]), abs=1e-4
    )
    assert ballistics.jump_height(Settings(**changes)) == approx(run.path[:, 2].max(), abs=MM)
