"""The same course gives the same run at any size, and anywhere in the world."""

import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse.addon.simulation import registry
from bl_ext.user_default.traverse.addon.simulation.ability import Setting
from support import levels
from support.runs import DEFAULTS, EAST, MM, Run, towards

COURSE = levels.join(
    levels.floor(60),
    levels.stairs(1, 5, 0.3, 0.2, 4),
    levels.ramp([(4, 1), (6, 0)]),
    levels.box(8, 10, -9, 9, 1.1, 5),
    levels.block(14, 2.6, depth=30),
)


def run_course(scale, offset=(0, 0, 0)):
    scaled = [
        name
        for name, declared in registry.declared(Setting).items()
        if declared.unit.startswith("m")
    ]
    settings = {name: getattr(DEFAULTS, name) * scale for name in scaled}
    run = Run(COURSE * scale + offset, at=offset, **settings)
    run.go(1.8, EAST).go(2.5, EAST, "crouch").go(1, EAST).until("climb", EAST, "climb")
    return run.until("climb_end").go(1, EAST, "jump").verify()


@pytest.mark.parametrize("height", [0.2, 0.7, 4, 10])
def test_a_character_of_any_height_runs_a_course_of_its_own_size(height):
    scale, usual = height / 1.8, run_course(1)
    run = run_course(scale)
    climb = usual.ticks_of("climb")[0]
    assert run.events == usual.events
    assert run.path[:climb] / scale == approx(usual.path[:climb], abs=2 * MM)
    assert run.position[2] == approx(2.6 * scale, abs=MM)


def test_a_level_ten_kilometres_out_plays_as_it_does_at_the_origin():
    offset = (10_000, -10_000, 300)
    assert run_course(1, offset).path - offset == approx(run_course(1).path, abs=MM)


def test_sliding_along_a_rail_of_200_m_never_catches():
    rail = levels.box(-100, 100, 0.4, 0.42, 0.9, 0.92)
    run = Run(levels.floor(), rail, at=(-99, 0, 0), variant="turned", walk_speed=20)
    run.go(10, towards(15)).verify()
    assert run.speeds[120:, 0] == approx(towards(15, 20)[0], rel=1e-3)
    assert run.path[120:, 1] == approx(0.1, abs=MM)


@pytest.mark.parametrize("cell", [0.05, 0.3])
def test_rough_ground_within_the_slope_limit_never_slows_or_lifts(cell):
    rng = np.random.default_rng(6)
    ground = levels.terrain(
        14, cell, lambda x, y: 0.3 * np.sin(x) + rng.uniform(0, 0.4 * cell, x.shape)
    )
    run = Run(ground, at=(-6, -3, 0.4), acceleration=1e5).go(3, towards(25)).verify()
    assert run.grounded.all()
    assert np.hypot(*run.speeds[1:, :2].T) == approx(4, abs=1e-3)
