import math

import numpy as np
import pytest
from pytest import approx

from support.levels import (
    block,
    box,
    floor,
    plane,
    stairs,
    wall,
)
from support.runs import (
    DEFAULTS,
    EAST,
    MM,
    NORTH,
    RATES,
    WEST,
    Run,
    towards,
)

G, FRICTION, SPRINT, CRAWL = (
    DEFAULTS.gravity,
    DEFAULTS.slide_friction,
    DEFAULTS.sprint_speed,
    DEFAULTS.crouch_speed,
)


def sprinting(*parts, **options):
    return Run(*parts, slide=True, **options).go(0.5, EAST, "sprint")


def has_stopped(run):
    return run.character.state != "SLIDING"


@pytest.mark.parametrize("tick_rate", RATES)
def test_it_keeps_its_speed_less_friction_and_ends_as_a_crouch(tick_rate):
    run = sprinting(floor(), tick_rate=tick_rate)
    began = run.position[0]
    run.go(0.5, EAST, "crouch")
    assert (run.character.state, run.character.height) == ("SLIDING", DEFAULTS.crouch_height)
    assert run.velocity[0] == approx(SPRINT - FRICTION / 2)
    assert run.position[0] - began == approx(SPRINT / 2 - FRICTION / 8)
    run.until(has_stopped, EAST, "crouch").verify()
    length = (SPRINT**2 - CRAWL**2) / (2 * FRICTION)
    assert run.position[0] - began == approx(length, abs=CRAWL / tick_rate)
    assert (run.character.state, run.events.count("slide")) == ("CROUCHING", 1)


def test_a_walk_only_crouches():
    run = Run(floor(), slide=True).go(1, towards(33)).go(1, towards(33), "crouch")
    assert run.events == ["crouch"]


@pytest.mark.parametrize("degrees", [-30, -10, 15])
@pytest.mark.parametrize("tick_rate", [24, 240])
def test_a_slope_gives_and_takes_speed(degrees, tick_rate):
    run = sprinting(plane(degrees), tick_rate=tick_rate).go(0.25, EAST, "crouch").verify()
    pull = -G * math.sin(math.radians(degrees)) * math.cos(math.radians(degrees))
    assert run.velocity[0] == approx(SPRINT + (pull - FRICTION) / 4, abs=1e-3)
    assert run.grounded.all()


def test_neither_steering_nor_tapping_crouch_nor_hopping_adds_speed():
    run = sprinting(floor()).go(0.3, NORTH, "crouch")
    assert np.hypot(*run.velocity[:2]) == approx(SPRINT - 0.3 * FRICTION)
    assert run.velocity[1] > 0.5
    for hold in [("crouch",), ("sprint",), ("crouch", "jump"), ("sprint", "crouch")] * 8:
        run.go(0.15, EAST, *hold)
    assert np.hypot(*run.verify().speeds[:, :2].T).max() <= SPRINT + MM


def test_letting_go_under_a_low_roof_stays_low():
    run = sprinting(floor(), box(5, 12, -5, 5, 1, 3)).go(0.5, EAST, "crouch").go(1, EAST).verify()
    assert run.position[0] > 6
    assert run.character.state == "CROUCHING"


def test_a_wall_stops_it_and_one_at_a_slant_turns_it():
    assert has_stopped(sprinting(floor(), block(4, 3)).go(0.3, EAST, "crouch").verify())
    run = sprinting(floor(), wall((3, -0.6), (13, 1.4))).go(0.5, EAST, "crouch").verify()
    assert run.character.state == "SLIDING"
    assert run.velocity[1] == approx(run.velocity[0] / 5, abs=0.15)


def test_a_jump_or_an_edge_keeps_the_speed_and_a_landing_slides_on():
    run = sprinting(floor()).go(0.2, EAST, "crouch").tick(EAST, "crouch", "jump", "sprint")
    assert run.velocity[0] == approx(SPRINT - 0.2 * FRICTION, abs=0.4)
    assert run.velocity[2] > 7
    run = sprinting(floor(), box(-5, 3.5, -5, 5, 0, 1), at=(0, 0, 1))
    run.until("land", EAST, "crouch", "sprint").go(0.05, EAST, "crouch").verify()
    assert run.events.count("slide") == 2


def test_it_goes_down_stairs_without_leaving_them_or_being_flung():
    run = Run(floor(), stairs(0, 10, 0.3, 0.18, 9), at=(7, 0, 1.8), slide=True)
    run.go(0.6, WEST, "sprint").go(1, WEST, "crouch").verify()
    assert run.grounded.all()
    assert np.abs(run.speeds[:, 0]).max() <= SPRINT + MM
