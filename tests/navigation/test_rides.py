"""Routes and maps that need something that moves. Frames are at 24 a second."""

import math
import re

import bpy
import pytest

from bl_ext.user_default.traverse import api
from support import wandering
from support.levels import box, join, sheet
from support.scenes import add_mesh, add_object, key_linear, shuttle
from support.wandering import kind_at


def add_lift(first=1):
    add_mesh("Ground", sheet(-8, 4, -4, 4, 0))
    add_mesh("Roof", box(4.1, 9, -4, 4, 11.5, 12))
    return shuttle("Lift", box(1, 4, -1.5, 1.5, -0.2, 0.05), (0, 0, 12), 120, first=first), (
        7,
        0,
        12,
    )


def add_ferry():
    add_mesh("Near", sheet(-8, 2, -4, 4, 0))
    add_mesh("Far", sheet(32, 40, -4, 4, 0))
    return shuttle("Ferry", box(2.2, 5, -1.5, 1.5, -0.3, 0), (26.8, 0, 0), 150), (36, 0, 0)


def add_two_ferries():
    add_mesh("Near", sheet(-8, 2, -4, 4, 0))
    add_mesh("Far", sheet(42, 50, -4, 4, 0))
    shuttle("First", box(2.2, 5, -1.5, 1.5, -0.3, 0), (16.8, 0, 0), 100)
    return shuttle("Second", box(39, 41.8, -1.5, 1.5, -0.3, 0), (-16.8, 0, 0), 100), (46, 0, 0)


def add_door():
    add_mesh("Hall", box(-8, 14, -1.5, 1.5, 0, 3)[:, ::-1])
    return shuttle("Door", box(6, 6.3, -2, 2, 0, 3), (0, 0, 2.9), 24, wait=120), (11, 0, 0)


@pytest.mark.parametrize(
    "build", [add_lift, lambda: add_lift(first=-140), add_ferry, add_two_ferries, add_door]
)
def test_a_route_and_a_map_wait_for_what_moves(scene, build):
    mover, goal = build()
    world = api.load_world()
    assert wandering.solve(world, (-5, 0, 0), goal)
    found = wandering.reach_map(world, (-5, 0, 0))
    assert kind_at(found, goal) != "not_reached"
    assert found.areas()["trap"] == 0
    assert scene.frame_current == 1
    mover.animation_data_clear()
    mover.location = 0, 0, 0
    assert wandering.solve(api.load_world(), (-5, 0, 0), goal) is None


def test_a_route_can_start_on_a_ferry_and_end_on_one(scene):
    ferry, goal = add_ferry()
    assert wandering.solve(api.load_world(), (3.5, 0, 0), goal)
    [verdict] = api.run({"start": [36, 0, 0], "expect": [{"reachable": ferry.name}]}).verdicts
    assert verdict.passed


def test_a_ferry_that_never_comes_back_leads_to_a_trap(scene):
    add_mesh("Near", sheet(-8, 2, -4, 4, 0))
    add_mesh("Far", sheet(32, 40, -4, 4, 0))
    ferry = add_mesh("Ferry", box(2.2, 5, -1.5, 1.5, -0.3, 0))
    key_linear(ferry, "location", {100: (0, 0, 0), 250: (26.8, 0, 0)})
    assert wandering.reach_map(api.load_world(), (0, 0, 0)).areas()["trap"] == pytest.approx(
        8 * 8 + 2.8 * 3, rel=0.03
    )


def verdicts(start, *questions):
    return [each.passed for each in api.run({"start": start, "expect": list(questions)}).verdicts]


def test_any_number_of_movers_is_followed(scene):
    add_ferry()
    for number in range(80):
        shuttle("Crate", box(number, number + 0.9, 39, 39.9, 0, 3), (0, 0, 2), 29, wait=0)
    assert verdicts([3.5, 0, 0], {"no_traps": True}, {"unreachable": [36, 0, 0]}) == [True, False]


def test_a_door_that_shuts_for_good_makes_a_trap(scene):
    door, _ = add_door()
    assert verdicts([0, 0, 0], {"no_traps": True}) == [True]
    door.animation_data_clear()
    key_linear(door, "location", {200: (0, 0, 2.9), 216: (0, 0, 0)})
    assert verdicts([0, 0, 0], {"no_traps": True}, {"reachable": [11, 0, 0]}) == [False, True]


def test_a_lift_or_a_bridge_can_lead_out_of_bounds(scene):
    add_mesh("Near", sheet(-8, 2, -4, 4, 0))
    api.set_role(add_mesh("Sea", sheet(-99, 99, -99, 99, -3)), "kill")
    add_object("Bounds", location=(-3, 0, 0), empty_display_size=6)
    assert verdicts([0, 0, 0], {"inside": "Bounds"}) == [True]
    lift = shuttle("Lift", box(-6, -3, -1.5, 1.5, -0.2, 0.05), (0, 0, 12), 120)
    assert verdicts([0, 0, 0], {"inside": "Bounds"}) == [False]

    bpy.data.objects.remove(lift)
    add_mesh("Far", sheet(-8, 2, 26, 34, 0))
    bends = box(2, 30, 0, 2, -1, 0), box(28, 30, 2, 28, -1, 0), box(2, 30, 28, 30, -1, 0)
    key_linear(add_mesh("Bridge", join(*bends)), "location", {48: (0, 0, -9), 72: (0, 0, 0)})
    assert kind_at(wandering.reach_map(api.load_world(), (0, 0, 0)), (-3, 30, 0)) == "walk"
    assert wandering.solve(api.load_world(), (0, 0, 0), (-3, 30, 0))


def test_something_to_avoid_that_moves_is_waited_for(scene):
    add_mesh("Hall", box(-8, 14, -1.5, 1.5, 0, 3)[:, ::-1])
    laser = add_object("Laser", location=(6, 0, 1), empty_display_size=2)
    question = {"unreachable": [11, 0, 0], "avoid": ["Laser"]}
    assert verdicts([0, 0, 0], question) == [True]
    key_linear(laser, "location", {72: (6, 0, 1), 80: (6, 0, 9)})
    assert verdicts([0, 0, 0], question) == [False]


@pytest.mark.parametrize("height", [1, 3.2])
def test_a_coin_over_a_ferry_s_path_is_passed(scene, height):
    add_ferry()
    add_object("Coin", location=(18, 0, height))
    assert verdicts([0, 0, 0], {"reachable": "Coin"}) == [True]


def test_a_turning_arm_is_ridden_at_its_end(scene):
    add_mesh("Near", sheet(-4, 4, -4, 4, 0))
    add_mesh("Far", sheet(24, 30, -4, 4, 0))
    arm = add_mesh("Arm", box(-10, 10, -1, 1, -0.5, 0), location=(14, 0, 0))
    key_linear(arm, "rotation_euler", {1: (0, 0, 1.57), 2401: (0, 0, 33)})
    assert wandering.solve(api.load_world(), (0, 0, 0), (27, 0, 0))


@pytest.mark.parametrize("avoided", ["Lift", "Deck", "Gate", "Crate"])
def test_a_ride_keeps_off_what_is_to_be_avoided(scene, avoided):
    """Every way rides the lift, and goes through the gate on the deck. None needs the crate."""
    add_mesh("Floor", sheet(-4, 4, -3, 3, 0))
    shuttle("Lift", box(4.05, 6.95, -1.5, 1.5, -0.3, 0), (0, 0, 8), 80)
    add_mesh("Deck", box(7, 13, -3, 3, 7, 8))
    add_mesh("Gate", box(8.5, 10, -9, 9, 7.5, 19), display_type="WIRE")
    add_mesh("Crate", box(11, 12, 2, 3, 8, 9))
    questions = ({kind: [12, 0, 8], "avoid": [avoided]} for kind in ("reachable", "unreachable"))
    assert verdicts([0, 0, 0], *questions) == [avoided == "Crate", avoided != "Crate"]


def test_a_miss_names_the_lift_that_stops_short_or_has_gone(scene):
    add_mesh("Floor", sheet(-4, 4, -3, 3, 0))
    add_mesh("Deck", box(7, 13, -3, 3, 19, 20))
    lift = shuttle("Lift", box(4.05, 6.95, -1.5, 1.5, -0.3, 0), (0, 0, 12), 80)
    asked = {"start": [-3, 0, 0], "expect": [{"reachable": [8, 0, 20]}]}
    short = math.dist((6.95, 0, 12), (8, 0, 20))
    said = re.search(
        r'"Lift" can be boarded, and comes within ([\d.]+) m', api.run(asked).verdicts[0].detail
    )
    assert float(said[1]) == pytest.approx(short, abs=0.1)
    lift.animation_data_clear()
    key_linear(lift, "location", {1: (0, 0, 0), 3: (0, 0, 0), 9: (0, 0, 20)})
    said = r'"Lift" could not be boarded, .* It stops for good by frame 1[01]\.'
    assert re.search(said, api.run(asked).verdicts[0].detail)


def test_a_ferry_that_goes_home_once_and_stays_leaves_a_trap(scene):
    add_mesh("Near", sheet(-4, 4, -3, 3, 0))
    add_mesh("Far", sheet(27, 33, -3, 3, 0))
    ferry = add_mesh("Ferry", box(4.05, 7, -1.5, 1.5, -0.3, 0))
    home, across = (0, 0, 0), (19.95, 0, 0)
    key_linear(ferry, "location", {1: home, 48: home, 168: across, 216: across, 336: home})
    assert verdicts([0, 0, 0], {"reachable": [30, 0, 0]}, {"no_traps": True}) == [True, False]
