import itertools
import math

import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse.addon.kinematics.ledges import chest_height
from support.levels import block, box, floor, join, ramp, sheet, stairs, wall
from support.runs import EAST, IDLE, MM, NORTH, SOUTH, VARIANTS, WEST, Run, towards

FACE = 0.8


def facing(*level, move=EAST, **settings):
    """A character that looks along the input and stays where it is."""
    return Run(floor(), *level, acceleration=0, **settings).tick(move)


def test_the_three_rays_on_a_plain_block():
    assert chest_height(1.8, 0.3) == approx(1.32)
    run = facing(block(FACE, 2.4))
    ledge = run.character.find_ledge(1)
    assert (*ledge.stand, *ledge.lip, *ledge.normal) == approx(
        (1.4, 0, 2.4, FACE, 0, 2.4, -1, 0, 0)
    )
    assert run.ledge == list(ledge.stand)
    assert run.character.find_ledge(0.79) is None


@pytest.mark.parametrize("lean", [1e-7, 0.1])
def test_a_lip_under_the_chest_is_found_on_a_wall_that_leans_back(lean):
    top = ramp([(FACE - lean, 0), (FACE, 1), (5, 1)])
    assert facing(top, ledge_min=-0.1).character.find_ledge(1).lip == approx(
        (FACE, 0, 1), abs=0.005
    )


def test_the_rays_follow_the_input():
    ledge = facing(block(FACE, 2.4), move=towards(30)).character.find_ledge(1)
    assert ledge.stand == approx(
        (*towards(30, FACE / math.cos(math.radians(30)) + 0.6), 2.4), abs=1e-5
    )
    assert ledge.normal == approx((-1, 0, 0))


@pytest.mark.parametrize(("top", "found"), [(1.39, False), (1.4, True), (3.4, True), (3.41, False)])
def test_the_range_of_heights(top, found):
    assert (facing(block(FACE, top)).ledge is not None) == found


@pytest.mark.parametrize(("face", "found"), [(0.99, True), (1.01, False)])
def test_the_look_ahead(face, found):
    assert (facing(block(face, 2)).ledge is not None) == found


@pytest.mark.parametrize(("speed", "found"), [(0.11, True), (0.09, False)])
def test_detection_needs_an_input_and_keeps_nothing(speed, found):
    run = facing(block(FACE, 2), move=(speed / 4, 0))
    assert (run.ledge is not None) == found
    assert run.tick().ledge is None


FOUND = {
    "floating slab": (box(FACE, 5, -5, 5, 2.3, 2.4), 2.4),
    "sheet": (sheet(FACE, 5, -5, 5, 2.4), 2.4),
    "thin wall": (block(FACE, 2.4, depth=0.1), 2.4),
    "fence": (block(FACE, 2.0, depth=0.02), 2.0),
    "stacked boxes": (join(block(FACE, 1.5), box(FACE, 6, -9, 9, 1.5, 3)), 3),
    "cornice": (join(block(FACE, 2.3), box(0.6, 6, -9, 9, 2.3, 2.5)), 2.5),
    "eaves overhead": (join(block(FACE, 2.3), box(0.15, 6, -9, 9, 2.3, 2.5)), 2.5),
    "balcony": (join(block(0.95, 9), box(0.4, 0.95, -9, 9, 2.3, 2.5)), 2.5),
    "window": (join(block(FACE, 1.6), box(FACE, 6, -9, 9, 2.8, 9)), 1.6),
    "narrow terrace": (join(block(FACE, 2), block(FACE + 0.45, 9)), 2),
    "leaning wall": (ramp([(0.5, 0), (1.0, 2.4), (6, 2.4)]), 2.4),
    "chamfer": (ramp([(FACE, 0), (FACE, 2.2), (FACE + 0.1, 2.4), (6, 2.4)]), 2.4),
    "sloping top": (ramp([(FACE, 0), (FACE, 2), (FACE + 3, 3.5)]), 2.3),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", FOUND)
def test_ledges_of_other_shapes_are_found_and_climbed(name, variant):
    level, top = FOUND[name]
    run = facing(level, variant=variant)
    stand = run.ledge
    assert stand[2] == approx(top, abs=MM)
    run.tick(EAST, "climb").until("climb_end").go(0.5).verify()
    assert run.character.position[:2] == approx(stand[:2], abs=MM)
    assert run.character.is_grounded
    assert run.position[2] == approx(top, abs=0.04 if name == "sloping top" else MM)
    assert np.linalg.norm(run.speeds, axis=1).max() < 10


def test_a_ledge_below_the_chest_ray_is_found_when_in_range():
    assert facing(block(FACE, 1.1), ledge_min=0).ledge == approx((1.4, 0, 1.1))


REFUSED = {
    "ledge 0.12 m too high": block(FACE, 3.52),
    "no top within reach": block(FACE, 9),
    "ledge is behind a taller wall": join(block(FACE, 9, depth=0.1), block(1.0, 2.4)),
    "top is buried in the wall": join(block(FACE, 2.4), box(FACE, 6, -9, 9, 2.4, 9)),
    "top is too steep: 60°": ramp([(FACE, 0), (FACE, 2), (FACE + 4, 2 + 4 * math.sqrt(3))]),
    "no room to stand": join(block(FACE, 2.4), box(FACE, 6, -9, 9, 3.2, 9)),
    "no room on the way up": join(block(FACE, 2.4), box(-3, 0.4, -9, 9, 2.0, 2.1)),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("reason", REFUSED)
def test_a_refusal_says_why(reason, variant):
    run = facing(REFUSED[reason], variant=variant)
    assert (run.ledge, run.probe.reason) == (None, reason)
    assert not run.character.climb_ledge()
    assert run.go(0.2, EAST, "climb").events == []


@pytest.mark.parametrize(("top", "leap"), [(1.0, 0), (2.0, 0), (3.0, math.sqrt(2 * 1 / 20))])
def test_a_climb_from_the_ground_is_a_leap_and_then_the_climb_time(top, leap):
    run = facing(block(FACE, top)).tick(EAST, "climb").until("climb_end").verify()
    assert run.events == ["climb", "climb_end"]
    [start], [end] = run.ticks_of("climb"), run.ticks_of("climb_end")
    assert (end - start) / 60 == approx(leap + 0.6, abs=1 / 60)
    assert set(run.column("activity")[start:end]) == {"CLIMBING"}
    assert run.column("velocity")[start + 1 : end] == approx(run.speeds[start : end - 1])
    assert run.position == approx((1.4, 0, top), abs=MM)
    assert (run.character.state, run.character.flags) == ("STANDING", 1)


def test_a_climb_ends_crouched_if_it_must():
    run = facing(block(FACE, 2.4), sheet(-5, 5, -5, 5, 3.5))
    assert run.character.climb_ledge()
    run.until("climb_end").go(0.5).verify()
    assert (run.character.height, run.character.state) == (0.9, "CROUCHING")
    assert run.position == approx((1.4, 0, 2.4), abs=MM)


def falling_past(gap=0.0, *extra, **settings):
    level = floor(), block(0.3 + gap, 6), *extra
    return Run(*level, at=(0, 0, 4.3), air_control=0, **settings)


@pytest.mark.parametrize(("gap", "grabs"), [(0.19, True), (0.21, False)])
def test_auto_grab_needs_the_wall_near(gap, grabs):
    assert ("grab" in falling_past(gap).go(0.5, EAST).events) == grabs


def test_the_button_catches_from_further_off_and_without_auto_grab():
    assert falling_past(auto_grab=False).go(0.5, EAST).events == []
    run = falling_past(0.6, auto_grab=False).tick(EAST, "climb").go(1).verify()
    assert run.events == ["grab"]
    assert run.position == approx((0.6, 0, 4), abs=MM)


@pytest.mark.parametrize(("top", "grabs"), [(1.406 + 1.99, True), (1.406 + 2.01, False)])
def test_a_grab_needs_the_lip_in_reach_and_waits_for_the_apex(top, grabs):
    run = Run(floor(), block(0.3, top)).go(0.6, EAST, "jump")
    assert run.ticks_of("grab") == (run.ticks_of("apex") if grabs else [])


def hanging(*extra, **settings):
    return falling_past(0.0, *extra, **settings).until("grab", EAST).go(0.5)


def test_a_hang_eases_into_place_and_needs_no_input():
    run = hanging().go(2).verify()
    assert run.position == approx((0, 0, 6 - 2), abs=MM)
    assert (run.character.state, run.character.clip) == ("HANGING", "hang")
    assert run.character.heading == approx(90)
    assert run.is_at_rest(2)
    assert np.abs(run.speeds).max() < 3


@pytest.mark.parametrize(
    ("move", "hold", "ticks"), [(IDLE, ("climb",), 1), (IDLE, ("jump",), 1), (EAST, (), 15)]
)
def test_the_ways_to_climb_from_a_hang(move, hold, ticks):
    run = hanging()
    before = run.now
    assert run.until("climb", move, *hold).now - before == ticks
    assert run.until("climb_end").verify().position == approx((0.9, 0, 6), abs=MM)


def test_crouch_drops_and_nothing_is_grabbed_for_a_while():
    run = hanging().go(0.1, IDLE, "crouch")
    assert run.events[-1] == "drop"
    run = hanging(gravity=0).tick(EAST, "crouch").until("grab", EAST)
    assert (run.now - run.ticks_of("drop")[0]) / 60 == approx(0.3, abs=1 / 60)


def test_growing_in_a_hang_makes_no_crouch():
    run = hanging()
    assert (run.character.set_height(2), run.character.climb_ledge()) == (2, True)
    assert run.until("climb_end").verify().events == ["grab", "climb", "climb_end"]


def test_jumping_away_is_a_wall_jump():
    run = hanging().tick(WEST, "jump").verify()
    assert run.events[-1] == "wall_jump"
    assert run.velocity == approx((-5 * math.exp(-0.5 / 60), 0, 8 - 20 / 60))


def test_a_shimmy_goes_along_the_ledge_and_stops_at_its_end():
    run = hanging().go(1, NORTH)
    assert run.position == approx((0, 1, 4), abs=MM)
    run.go(12, SOUTH).verify()
    assert run.position == approx((0, -10, 4), abs=0.02)
    assert run.character.state == "HANGING"


def test_a_shimmy_stops_at_a_wall():
    run = hanging(wall((-5, 1), (5, 1), 0, 9)).go(2, NORTH).verify()
    assert run.position == approx((0, 0.7, 4), abs=MM)


def test_a_shimmy_follows_a_round_tower():
    corners = [
        np.add((2.3, 0), towards(15 * i + 7.5, 2 / math.cos(math.radians(7.5)))) for i in range(25)
    ]
    sides = [wall(a, b, 0, 6) for a, b in itertools.pairwise(corners)]
    top = np.array([[(2.3, 0, 6), (*a, 6), (*b, 6)] for a, b in itertools.pairwise(corners)])
    run = Run(floor(), *sides, top, at=(0, 0, 4.3)).until("grab", EAST).go(0.5)
    for _ in range(200):
        x, y, _ = run.position - (2.3, 0, 0)
        run.tick((y, -x))
    x, y, z = run.verify().position - (2.3, 0, 0)
    assert (math.hypot(x, y), z) == approx((2.3, 4), abs=0.03)
    assert math.atan2(y, -x) * 2.3 == approx(200 / 60, rel=0.2)


def test_with_no_room_to_hang_a_grab_is_a_mantle():
    run = Run(floor(), block(0.3, 1.9)).tick(EAST, "jump").tick(EAST, "climb").until("climb_end")
    assert run.verify().events == ["jump", "climb", "climb_end"]


@pytest.mark.parametrize("top", [0.41, 0.9, 1.39])
def test_a_low_lip_is_no_ledge_but_is_mantled(top):
    run = Run(floor(), block(FACE, top)).go(1, EAST)
    assert run.ledge is None
    assert run.until("climb_end", EAST, "climb").verify().events == ["climb", "climb_end"]
    assert run.position == approx((1.4, 0, top), abs=MM)


@pytest.mark.parametrize("top", np.arange(0.5, 3.4, 0.13).round(2))
def test_no_height_is_too_high_to_jump_onto_and_too_low_to_grab(top):
    run = Run(floor(), block(1, top, depth=50)).go(0.5, EAST).go(3, EAST, "jump").verify()
    assert run.position[2] == approx(top, abs=MM)


@pytest.mark.parametrize(
    "way_up", [stairs(1, 30, 0.28, 0.2, 30), ramp([(1, 0), (11, 10), (30, 10)])]
)
def test_stairs_and_ramps_are_not_ledges(way_up):
    run = Run(floor(), way_up)
    for _ in range(5):
        run.go(0.3, EAST, "jump", "climb").go(0.3, EAST)
    assert "climb" not in run.verify().events
    assert run.position[2] > 2


@pytest.mark.parametrize("top", [1, 2.5, 3.2])
def test_with_climb_off_nothing_is_grabbed_mantled_or_climbed(top):
    def events(**settings):
        run = Run(floor(), block(1, top), jump_speed=7.5 if top > 2 else 0, **settings)
        run.go(0.5, EAST).go(1.5, EAST, "jump", "climb")
        return run, {"grab", "climb"} & set(run.events)

    run, taken = events(climb=False)
    assert (taken, run.character.climb_ledge(), run.character.find_ledge(1)) == (set(), False, None)
    assert run.position[2] == approx(0, abs=MM)
    assert events()[1]


def test_a_landing_just_before_a_climb_is_not_played_at_its_top():
    run = Run(floor(), block(0.5, 1.5), at=(0, 0, 1)).until("land")
    run.until("climb_end", EAST, "climb").go(0.1)
    assert "land" not in run.column("clip")[run.ticks_of("climb")[0] :]
