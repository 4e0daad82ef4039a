import pytest
from pytest import approx

from bl_ext.user_default.traverse.addon.play.transport import Transport
from bl_ext.user_default.traverse.addon.simulation.commands import Command
from bl_ext.user_default.traverse.addon.simulation.controller import Controller
from bl_ext.user_default.traverse.addon.simulation.trace import Start
from support import levels, random_play
from support.runs import DEFAULTS, replay


@pytest.fixture
def controller():
    return Controller(levels.world_of(levels.floor()), DEFAULTS, Start((0, 0, 0)), 1)


def running(controller):
    return Transport(controller, lambda: Command((1, 0)))


@pytest.mark.parametrize("redraws", [3, 50, 240])
def test_the_tick_is_fixed_and_the_head_moves_evenly_at_any_redraw_rate(controller, redraws):
    transport = running(controller)
    for count in range(1, 2 * redraws):
        transport.advance(1 / redraws)
        assert transport.head == approx(count * 60 / redraws)
        assert 0 <= len(controller.trace.commands) - transport.head < 1


def test_slow_motion_pause_and_single_ticks(controller):
    transport = running(controller)
    transport.next_speed()
    transport.advance(1)
    transport.toggle_pause()
    transport.advance(1)
    assert len(controller.trace.commands) == 30
    transport.single_tick()
    transport.advance(1)
    assert (len(controller.trace.commands), transport.status) == (31, "Paused")


def test_a_pre_roll_adds_nothing_and_a_restart_goes_back_to_it(controller):
    running(controller).advance(3)
    transport = running(controller)
    transport.advance(0.9)
    assert (len(controller.trace.commands), transport.head) == approx((180, 174))
    transport.advance(1.1)
    assert len(controller.trace.commands) == 240
    transport.restart()
    assert (len(controller.trace.commands), transport.head) == (180, 120)


@pytest.mark.parametrize("seed", range(4))
def test_a_run_that_was_rewound_again_and_again_replays_the_same(seed):
    trace, world, _ = random_play.random_case(12 * seed, 1500)
    controller, commands = Controller(world, trace.settings, trace.start, 1), iter(trace.commands)
    transport = Transport(controller, lambda: next(commands))
    for _ in range(30):
        transport.advance(47.3 / trace.tick_rate)
        transport.go_back(20.6 / trace.tick_rate)
    assert replay(controller.trace, world).to_dict() == controller.trace.to_dict()
