"""The size of the last jump, as the viewport gives it."""

from pytest import approx

from bl_ext.user_default.traverse.addon.play.jumps import last_jump
from support.levels import box, floor
from support.runs import EAST, Run

PLAIN = {"gravity": 10, "jump_speed": 5, "fall_gravity_scale": 1, "walk_speed": 4}
HEIGHT, LENGTH = 5**2 / (2 * 10), 4 * 2 * 5 / 10


def last(run):
    return last_jump(run.trace, run.now)


def test_a_jump_is_measured_when_it_lands_and_a_rewind_forgets_it():
    run = Run(floor(), **PLAIN).go(0.5, EAST).go(0.9, EAST, "jump")
    assert last(run) is None
    run.go(0.5, EAST, "jump")
    assert last(run) == approx((HEIGHT, LENGTH), abs=0.01)
    assert last_jump(run.trace, run.now - 30) is None


def test_a_second_jump_in_the_air_is_part_of_the_first():
    run = Run(floor(), air_jumps=1, **PLAIN).go(0.5, EAST).go(0.5, EAST, "jump").tick(EAST)
    run.until("land", EAST, "jump")
    top = max(state.position[2] for state in run.trace.states)
    assert (top > 1.5 * HEIGHT, last(run).height) == (True, approx(top))
    assert last(run).length > 1.3 * LENGTH


def test_a_fall_and_a_death_leave_the_last_jump_on_show():
    run = Run(box(-1, 8, -2, 2, -1, 0), box(8, 14, -2, 2, -2, -1), **PLAIN)
    run.go(0.5, EAST).until("land", EAST, "jump").until("land", EAST)
    assert run.trace.states[-1].position[2] == approx(-1, abs=0.01)
    run.go(0.5, EAST).go(0.1, EAST, "jump").until("respawn", EAST).go(0.5, (0, 0))
    assert last(run) == approx((HEIGHT, LENGTH), abs=0.01)
