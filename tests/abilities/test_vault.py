import math

import pytest
from pytest import approx

from support.levels import (
    block,
    box,
    floor,
    join,
    ramp,
    role,
    stairs,
    wall,
)
from support.runs import (
    DEFAULTS,
    EAST,
    MM,
    RATES,
    VARIANTS,
    Run,
    towards,
)

SPRINT = DEFAULTS.sprint_speed


def run_at(*parts, way=EAST, hold=("sprint", "climb"), seconds=1.6, **options):
    return Run(floor(), *parts, vault=True, **options).go(seconds, way, *hold).verify()


@pytest.mark.parametrize("tick_rate", RATES)
@pytest.mark.parametrize("hold", [("climb",), ("climb", "sprint")])
def test_a_fence_is_crossed_with_most_of_the_speed(tick_rate, hold):
    run = run_at(block(4, 1, depth=0.2), hold=hold, seconds=2, tick_rate=tick_rate)
    assert run.events == ["vault", "land"]
    assert run.position[2] == approx(0, abs=MM)
    speeds = run.speeds[run.ticks_of("vault")[0] :, 0]
    assert speeds.min() >= 0.85 * DEFAULTS.gait_speed(hold)
    assert run.path[:, 2].max() == approx(1, abs=0.02)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(
    "fence",
    [
        wall((4, -5), (4, 5), 0, 1),
        box(4, 4.03, -5, 5, 0.97, 1),
        join(box(4, 4.05, -5, 5, 0.5, 0.55), box(4, 4.05, -5, 5, 1.1, 1.15)),
        ramp([(4, 0), (4.2, 1), (4.4, 0)]),
        block(4, 0.5, depth=0.9),
    ],
    ids=["sheet", "rail", "two rails", "ridge", "low box"],
)
def test_it_needs_no_top_to_stand_on(fence, variant):
    run = run_at(fence, variant=variant)
    assert run.events == ["vault", "land"]
    assert run.position[0] > 8


@pytest.mark.parametrize(
    ("height", "depth", "is_vaulted"),
    [(1.2, 1, True), (1.21, 0.2, False), (1, 1.02, False), (0.4, 0.2, False)],
)
def test_its_limits_are_those_of_its_settings(height, depth, is_vaulted):
    assert ("vault" in run_at(block(4, height, depth)).events) == is_vaulted


@pytest.mark.parametrize(
    "parts",
    [
        [block(4, 1, 0.2), block(4.6, 4)],
        [block(4, 1, 0.2), box(3, 6, -9, 9, 1.85, 3)],
        [block(4, 1, 0.2), wall((4.1, -9), (4.1, 9), 1, 4)],
        [role("no_climb", block(4, 1, 0.2))],
        [stairs(4, 8, 0.3, 0.18, 12)],
        [ramp([(4, 0), (8, 3)])],
    ],
    ids=["a wall beyond", "a low roof", "glass on it", "no climb", "stairs", "a slope"],
)
def test_it_does_not_go_through_or_into_anything(parts):
    assert "vault" not in run_at(*parts).events


def test_a_window_is_ducked_through():
    run = run_at(block(4, 1, 0.2), box(4, 4.2, -9, 9, 2.1, 5))
    assert run.events[:2] == ["vault", "crouch"]
    assert run.character.height == DEFAULTS.height
    assert run.position[0] > 6


@pytest.mark.parametrize(("degrees", "is_vaulted"), [(25, True), (45, True), (70, False)])
def test_a_slant_keeps_its_line(degrees, is_vaulted):
    run = run_at(block(3, 1, 0.2, 30), way=towards(degrees), climb=False)
    assert ("vault" in run.events) == is_vaulted
    if is_vaulted:
        assert run.position[1] / run.position[0] == approx(
            math.tan(math.radians(degrees)), abs=1e-3
        )


@pytest.mark.parametrize("tick_rate", [24, 60, 240])
def test_a_late_press_still_clears_it_and_gets_its_speed_back(tick_rate):
    run = Run(floor(), block(4, 1.2, 0.2), vault=True, tick_rate=tick_rate)
    run.until(lambda run: run.position[0] > 3.7 - 2.1 * SPRINT / tick_rate, EAST, "sprint")
    run.until("land", EAST, "sprint", "climb").verify()
    assert run.events == ["vault", "land"]
    assert run.velocity[0] > 0.85 * SPRINT


def test_from_a_standstill_it_is_a_mantle():
    run = Run(floor(), block(4, 1, 0.5), vault=True).go(1.5, EAST).go(0.2, EAST, "climb")
    assert run.events == ["climb"]


def test_fences_in_a_row_add_no_speed_and_no_height():
    run = run_at(*(block(x, 1, 0.1) for x in (4, 9, 14)), seconds=3)
    assert run.events == ["vault", "land"] * 3
    assert run.speeds[:, 0].max() <= SPRINT + MM
    assert run.path[:, 2].max() < 1.02


@pytest.mark.parametrize("gap", [2, 2.5, 3, 3.5, 4])
def test_hurdles_are_vaulted_one_after_another(gap):
    run = run_at(*(box(x, x + 0.2, -3, 3, 0, 1) for x in (4, 4 + gap)), seconds=2.2)
    assert (run.events.count("vault"), run.events.count("climb")) == (2, 0)
    assert run.position[0] > 6 + gap
