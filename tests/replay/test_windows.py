"""Timing windows, against the arithmetic of a jump."""

import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.analysis import metrics
from bl_ext.user_default.traverse.addon.core.work import finish
from support.levels import box, world_of
from support.runs import DEFAULTS

SPEED = DEFAULTS.sprint_speed


@pytest.fixture(scope="module")
def limits():
    return finish(metrics.measure(DEFAULTS))


def gap(width):
    return world_of(box(-20, 0, -3, 3, -9, 0), box(width, 30, -3, 3, -9, 0))


def jump_at_the_edge(world):
    run = {"move": [1, 0], "hold": ["sprint"]}
    steps = [
        run | {"seconds": 9, "until": "in_air"},
        {"seconds": 1.2, "move": [1, 0], "hold": ["sprint", "jump"]},
    ]
    return api.simulate(
        {"start": [-9, 0, 0.0], "settings": {"climb": False}, "steps": steps}, world
    )


@pytest.mark.parametrize("spare", [0.8, 1.5, 2.5])
def test_a_jump_s_window_is_the_time_to_run_its_spare_distance(scene, limits, spare):
    world = gap(limits["sprinting_gap"] - spare)
    [window] = api.timing_windows(jump_at_the_edge(world), world)
    assert window.seconds == approx(spare / SPEED, abs=1.5 / 60)
    assert window.late == approx(DEFAULTS.coyote_time, abs=1.5 / 60)
    assert window.is_tight == (spare / SPEED < 0.15)


def test_a_take_that_no_longer_replays_has_no_windows(scene):
    with pytest.raises(api.TraverseError, match="no longer replays"):
        api.timing_windows(jump_at_the_edge(gap(3)), gap(12))


def test_a_comfortable_gap_leaves_a_quarter_of_a_second(limits):
    easy = finish(metrics.comfortable(DEFAULTS, limits))
    assert easy["sprinting_gap"] == approx(limits["sprinting_gap"] - SPEED / 4, abs=0.25)
    assert easy["crawlspace"] == approx(1.1 * limits["crawlspace"])
    assert None not in easy.values()
