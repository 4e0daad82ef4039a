"""The engines' presets, each against its template's rules stepped at 60 Hz as the engine does."""

import math

import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.formats.format_1 import SETTINGS
from bl_ext.user_default.traverse.addon.formats.routes import route_of
from support import engines, scenes
from support.levels import floor
from support.runs import EAST, IDLE, NORTH, RATES, Run

DT = 1 / 60


def unity(speed, stick):
    """Its speed eases to the stick's, and it goes the way of the stick at once."""
    rise, z, x, way = math.sqrt(2 * 15 * 1.2), 0.0, 0.0, stick or 1
    while z >= 0:
        wanted = 2.0 * abs(stick)
        speed = wanted if abs(speed - wanted) <= 0.1 else speed + (wanted - speed) * 10 * DT
        rise -= 15 * DT
        x, z = x + way * speed * DT, z + rise * DT
    return x


EXPECTED = {
    "Godot": [5 * stick * 2 * 4.5 / 9.8 for _, stick in engines.JUMPS.values()],
    "Unreal": [7.17, 5.62, 0.79, -0.44],
    "Unity": [unity(2.0 * runs, stick) for runs, stick in engines.JUMPS.values()],
}


@pytest.mark.parametrize("preset", EXPECTED)
def test_the_four_jumps_are_within_5_percent_of_the_engine_s(preset):
    lengths = [engines.length_of(engines.jump(preset, *each)) for each in engines.JUMPS.values()]
    assert lengths == approx(EXPECTED[preset], rel=0.05, abs=1e-3)


@pytest.mark.parametrize("tick_rate", RATES)
def test_braking_is_apart_from_acceleration(tick_rate):
    run = Run(floor(), acceleration=8, braking=2, tick_rate=tick_rate).go(0.5, EAST)
    assert run.position[0] == approx(4**2 / (2 * 8))
    assert run.go(3).position[0] == approx(1 + 4**2 / (2 * 2))


@pytest.mark.parametrize("tick_rate", RATES)
def test_air_acceleration_steers_and_air_braking_may_be_none(tick_rate):
    run = Run(floor(), air_acceleration=3, tick_rate=tick_rate).go(0.5, EAST, "jump")
    assert run.velocity[0] == approx(1.5)
    assert run.go(1 / tick_rate).velocity[0] == approx(1.5)


@pytest.mark.parametrize("tick_rate", RATES)
def test_easing_is_exponential_and_ends(tick_rate):
    run = Run(floor(), easing=4, tick_rate=tick_rate).go(0.5, EAST)
    assert run.velocity[0] == approx(4 * (1 - math.exp(-2)))
    assert run.position[0] == approx(2 - (1 - math.exp(-2)))
    assert run.go(2, IDLE).is_at_rest(0.5)


def test_an_instant_direction_keeps_the_speed():
    run = Run(floor(), instant_direction=True).go(1, EAST).tick(NORTH)
    assert run.velocity == approx((0, 4, 0))


def test_a_route_of_release_0_1_0_takes_no_later_setting_from_its_character(scene):
    scenes.add_floor()
    root = api.add_character()
    trace = api.simulate({"steps": scenes.steps((0.3, EAST), (0.5, NORTH, "jump"))})
    route = route_of(trace) | {"character": root.name}
    route["settings"] = {name: route["settings"][name] for name in SETTINGS}
    del route["abilities"]
    root.traverse.settings.air_acceleration = 20
    assert api.simulate(route).states == trace.states


@pytest.mark.parametrize("others", [{}, {"fall_gravity_scale": 2.5}, {"terminal_speed": 5}])
def test_a_jump_s_height_and_distance_are_typed_in_either_order(scene, others):
    settings = api.add_character().traverse.settings
    for name, value in {**others, "jump_height": 1, "jump_distance": 3.6}.items():
        setattr(settings, name, value)
    settings.jump_height = 2.2
    run = Run(floor(), **settings.read().replace(tick_rate=480).to_dict()).go(0.5, EAST)
    began = run.position[0]
    run.until("land", EAST, "jump")
    assert (run.path[:, 2].max(), run.position[0] - began) == approx((2.2, 3.6), abs=0.01)
    assert (settings.jump_height, settings.jump_distance) == approx((2.2, 3.6), abs=1e-4)
