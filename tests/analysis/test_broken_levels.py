"""A question means what its name says, on levels that are broken in ways that hide well."""

from typing import NamedTuple

import bpy
import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.formats.routes import route_of
from bl_ext.user_default.traverse.addon.live import findings
from bl_ext.user_default.traverse.addon.navigation import route_search
from support import wandering
from support.abilities import own, registered
from support.levels import box, join, sheet
from support.runs import DEFAULTS, EAST, IDLE
from support.scenes import add_mesh, add_object, add_take, key_linear, shuttle

pytestmark = pytest.mark.usefixtures("scene")


def ask(question, start=(0, 0, 0), **route):
    [verdict] = api.run({"start": list(start), "expect": [question], **route}).verdicts
    if verdict.trace:
        assert api.simulate(route_of(verdict.trace)).states == verdict.trace.states
    return verdict


def add_role(name, role, triangles):
    api.set_role(obj := add_mesh(name, triangles), role)
    return obj


def add_room(hole=0.0, roof=True):
    """Ten metres square, with a hole in its east wall."""
    walls = [box(-5.3, -5, -5, 5, 0, 4), box(-5, 5, -5.3, -5, 0, 4), box(-5, 5, 5, 5.3, 0, 4)]
    walls += [box(5, 5.3, -5, 1, 0, 4), box(5, 5.3, 1 + hole, 5, 0, 4)]
    add_mesh("Room", join(*walls, box(-5.3, 5.3, -5.3, 5.3, -0.3, 0)))
    if roof:
        add_mesh("Roof", box(-5.3, 5.3, -5.3, 5.3, 4, 4.3))
    return add_object("Bounds", empty_display_size=7)


def add_corridor(*doors):
    """Each door is a place along it, and its height above the floor on some frames."""
    add_mesh("Hall", box(-3, 22, -1.5, 1.5, 0, 3)[:, ::-1])
    for x, heights in doors:
        door = add_mesh("Door", box(x, x + 0.3, -2, 2, 0, 3.2))
        key_linear(door, "location", {frame: (0, 0, z) for frame, z in heights.items()})


@pytest.mark.parametrize("hole", [0, 0.7, 2])
def test_a_hole_in_a_wall_over_nothing_is_a_way_out(hole):
    add_room(hole)
    verdict = ask({"inside": "Bounds"})
    assert (verdict.passed, verdict.basis) == (not hole, "proved")
    if hole:
        assert verdict.trace.states[-1].respawns == 1
        add_role("Sea", "kill", sheet(-99, 99, -99, 99, -20))
        assert ask({"inside": "Bounds"}).passed


def test_a_sphere_is_its_shape_as_bounds_and_to_avoid():
    bounds = add_room()
    bounds.empty_display_size = 5.5  # As a cube it holds the room. As a sphere it cuts its corners.
    assert ask({"inside": "Bounds"}).passed
    bounds.empty_display_type = "SPHERE"
    assert not ask({"inside": "Bounds"}).passed
    bounds.empty_display_size = 4.9
    assert ask({"reachable": [4.5, 4.5, 0], "avoid": "Bounds"}, (4.5, -4.5, 0)).passed is False
    bounds.location.z, bounds.empty_display_size = 5.2, 5.5
    assert not ask({"unreachable": [4.5, 4.5, 0], "avoid": "Bounds"}, (4.5, -4.5, 0)).passed


def test_two_strips_of_one_object_have_floor_between_them():
    add_mesh("Floor", sheet(-3, 16, -1, 1, 0))
    add_mesh("Spikes", join(*(box(x, x + 2, -9, 9, 0, 0.2) for x in (3, 9))))
    verdict = ask({"unreachable": [14, 0, 0], "avoid": "Spikes", "moves": "jump"})
    assert not verdict.passed
    assert any(state.grounded and 5 < state.position[0] < 9 for state in verdict.trace.states)


def test_a_widened_gap_fails_a_take_s_test_and_a_question_with_its_window():
    add_mesh("Near", box(-9, 0, -2, 2, -1, 0))
    far, root = add_mesh("Far", box(3, 9, -2, 2, -1, 0)), api.add_character()
    root.location.x = -3
    api.mark_test(
        add_take(root, (0.8, EAST), (0.75, EAST, "jump"), (0.6, EAST), (0.3, IDLE)), "Far"
    )
    question, limit = {"reachable": "Far"}, None
    # The widest that perfect play crosses leaves one tick for the press.
    for gap in np.arange(9, 8, -0.1):
        far.location.x = gap - 3
        if ask(question | {"window": 0}, (-5, 0, 0)).passed:
            limit = gap
            break
    assert limit
    verdict = ask(question, (-5, 0, 0))
    assert not verdict.passed
    assert "Its tightest press has 0.0" in verdict.detail
    bpy.ops.traverse.run_tests()
    case = findings.of(bpy.context.scene).cases[0]
    assert (case.passed, "has only 0.0" in case.message) == (False, True)


@pytest.mark.parametrize(("place", "moves"), [([3.5, 0, 1], None), ([2.9, 0, 0], [])])
def test_a_way_that_ends_in_death_is_none_but_is_a_skip(place, moves):
    add_mesh("Floor", box(-5, 2, -3, 3, -1, 0))
    add_role("Lava", "kill", box(-30, 30, -30, 30, -3, -2))
    terms = {} if moves is None else {"moves": moves}
    place[0] += 2 * (moves is None)
    assert not ask({"reachable": place} | terms).passed
    assert not ask({"unreachable": place} | terms).passed


@pytest.mark.parametrize(("height", "is_reached"), [(40, False), (2, True)])
def test_a_solid_with_room_on_top_is_reached_by_standing_on_it(height, is_reached):
    add_mesh("Floor", sheet(-6, 9, -6, 6, 0))
    add_mesh("Tower", box(3, 6, -1.5, 1.5, 0, height))
    add_mesh("Sign", box(-3, -2.9, -1, 1, 0, 40))
    verdict = ask({"reachable": "Tower"})
    assert verdict.passed == is_reached
    assert not is_reached or verdict.trace.states[verdict.tick].position[2] == pytest.approx(
        height, abs=0.1
    )
    assert ask({"reachable": "Sign"}).passed


@pytest.mark.parametrize(("height", "shaft", "yaw"), [(20, 2, 0), (9, 3.5, 0.3)])
def test_a_tower_beside_a_wall_is_got_up_however_many_kicks_it_takes(height, shaft, yaw):
    add_mesh("Floor", box(-9, 9, -9, 9, -1, 0))
    add_mesh("Wall", box(3 + shaft, 4 + shaft, -9, 9, 0, height + 5), rotation_euler=(0, 0, yaw))
    add_mesh("Tower", box(1, 3, -1, 1, 0, height), rotation_euler=(0, 0, yaw))
    verdict = ask({"unreachable": "Tower"}, (-3, 0, 0))
    assert verdict.trace.states[verdict.tick].position[2] == pytest.approx(height, abs=0.15)


def test_being_crushed_is_no_way_out():
    add_room()
    shuttle("Crusher", box(2, 4, 2, 4, 2.5, 3), (0, 0, -2.5), 24)
    assert ask({"inside": "Bounds", "moves": []}).passed


def test_a_curve_with_no_faces_is_avoided_by_its_box():
    add_corridor()
    bpy.ops.curve.primitive_bezier_circle_add(radius=2, location=(9, 0, 1), rotation=(0, 1.57, 0))
    assert not ask({"reachable": [20, 0, 0], "avoid": bpy.context.object.name}).passed


def test_a_checkpoint_through_a_locked_door_is_a_way_past_it():
    add_corridor()
    add_mesh("Door", box(8, 8.3, -2, 2, 0, 3.2))
    add_role("Spikes", "kill", box(-2.9, -2, -2, 2, 0, 0.3))
    question = {"unreachable": [18, 0, 0]}
    assert (ask(question).passed, ask(question).basis) == (True, "proved")
    add_role("Checkpoint", "checkpoint", box(7.8, 12, -1, 1, 0, 2))
    verdict = ask(question)
    assert (verdict.passed, verdict.trace.states[-1].respawns) == (False, 1)
    assert not ask({"reachable": [18, 0, 0]}).passed


def test_a_wide_lift_is_ridden():
    add_mesh("Ground", sheet(-6, 2, -12, 12, 0))
    add_mesh("Roof", box(26.1, 30, -12, 12, 11.5, 12))
    shuttle("Lift", box(2, 26, -12, 12, -0.3, 0), (0, 0, 12), 120)
    verdict = ask({"unreachable": [28, 0, 12]})
    assert (verdict.passed, 'a ride on "Lift"' in verdict.detail) == (False, True)


@pytest.mark.parametrize("seconds", [41, 62, 300])
def test_a_door_is_waited_for_whenever_it_opens(seconds):
    add_corridor((8, {24 * seconds: 0, 24 * seconds + 24: 3}))
    verdict = ask({"unreachable": [18, 0, 0]})
    assert not verdict.passed
    assert seconds < verdict.trace.duration < seconds + 4


def test_a_door_that_a_driver_opens_after_the_scene_s_end_is_waited_for():
    add_corridor()
    door = add_mesh("Door", box(8, 8.3, -2, 2, 0, 3.2))
    door.driver_add("location", 2).driver.expression = "3 * (frame > 2400)"
    assert ask({"reachable": [18, 0, 0]}).trace.duration > 100


def test_an_airlock_is_passed_and_a_slow_start_is_trapped():
    add_corridor((6, {108: 3, 120: 0}), (12, {216: 0, 228: 3}))
    assert 9 < ask({"reachable": [18, 0, 0]}).trace.duration < 11
    assert not ask({"no_traps": [18, 0, 0]}).passed


def test_a_door_that_shuts_before_it_can_be_got_to_is_named():
    add_corridor((16, {12: 3, 24: 0}))
    verdict = ask({"unreachable": [20, 0, 0]})
    assert (verdict.passed, '"Door" is in the way' in verdict.detail) == (True, True)


class Charge(NamedTuple):
    seconds: float = 0.0


@pytest.mark.parametrize(("seconds", "basis"), [(2.5, "proved"), (30, "could not tell")])
def test_a_move_with_a_long_charge_is_found_or_is_named(seconds, basis):
    charge = api.Memory("spring", Charge())

    def on_input(context):
        held, is_down = charge.read(context.state).seconds, "spring" in context.state.buttons
        charge.update(context.state, seconds=(held + context.dt) * is_down)
        if held >= seconds and not is_down and context.state.grounded:
            context.launch(15)
            context.emit("spring")

    add_mesh("Floor", sheet(-6, 6, -6, 6, 0))
    add_mesh("Tower", box(2, 5, -2, 2, 0, 5.5))
    parts = (
        charge,
        api.Button("spring", ("F",), ""),
        api.EventType("spring", ""),
        api.Move("spring"),
    )
    with registered(own(*parts, on_input=on_input)):
        verdict = ask({"unreachable": "Tower"}, settings={"mine": True})
    assert (verdict.passed, verdict.basis) == (False, basis)


def test_what_keeps_going_to_new_places_is_named():
    add_mesh("Floor", sheet(-6, 6, -6, 6, 0))
    raft = add_mesh("Raft", box(20, 23, -1, 1, -0.3, 0))
    raft.driver_add("location", 0).driver.expression = "-frame / 400"
    verdict = ask({"unreachable": [0, 0, 30]})
    assert (verdict.passed, verdict.basis, '"Raft"' in verdict.detail) == (
        False,
        "could not tell",
        True,
    )


def test_avoiding_something_on_the_way_to_nowhere_shows_nothing():
    add_room()
    add_mesh("Key", box(2, 3, 2, 3, 0, 1))
    verdict = ask({"unreachable": [9, 0, 0], "avoid": "Key"})
    assert (verdict.passed, verdict.basis) == (True, "shows nothing")


def test_a_side_scroller_keeps_to_its_axis():
    add_mesh("Floor", box(-8, 8, -3, 3, -1, 0))
    assert ask({"no_traps": True}, (0, 0.13, 0), preset="Side-scroller").passed
    add_mesh("Pillar", box(3, 4, -1, 1, 0, 30))
    assert ask({"unreachable": [6, 0.13, 0]}, (0, 0.13, 0), preset="Side-scroller").passed


def test_a_shallow_pit_under_a_lift_that_has_stopped_is_no_trap():
    sides = box(-6, 2, -3, 3, -2, 0), box(5, 9, -3, 3, -2, 0), box(2, 5, -3, 3, -2, -1)
    add_mesh("Floor", join(*sides))
    lift = add_mesh("Lift", box(2.1, 4.9, -1.5, 1.5, -0.2, 0))
    key_linear(lift, "location", {24: (0, 0, 0), 96: (0, 0, 5), 120: (0, 0, 5), 192: (0, 0, 0)})
    assert ask({"no_traps": True}).passed


def test_a_sky_that_is_joined_to_the_level_is_left_out():
    bpy.ops.mesh.primitive_uv_sphere_add(radius=150)
    sky = bpy.context.object
    floor = bpy.context.view_layer.objects.active = add_mesh("Level", box(-6, 6, -6, 6, -1, 0))
    for each in (sky, floor):
        each.select_set(True)
    bpy.ops.object.join()
    verdict = ask({"no_traps": True})
    assert verdict.passed
    assert float(verdict.detail.split("all ")[1].split()[0]) == pytest.approx(12 * 12, rel=0.02)
    assert '"Level" is taken for a sky' in verdict.detail


def test_a_map_s_words_and_its_legend_give_one_area():
    walls = (box(x, x + 0.3, y, y + 8, 0, 9) for x, y in ((-4, -5), (-1.5, -3), (1, -5), (3.5, -3)))
    add_mesh("Maze", join(sheet(-6, 6, -5, 5, 0), *walls))
    found = wandering.reach_map(api.load_world(), (-5, 0, 0), ["walk"])
    assert found.areas()["walk"] == pytest.approx(12 * 10 - 4 * 0.3 * 8, rel=0.03)
    assert f"all {found.areas()['walk']:.0f} m²" in found.effort


def test_no_traps_takes_a_goal_for_a_level_that_goes_forward():
    add_mesh("Top", box(-4, 2, -3, 3, -9, 0))
    add_mesh("Bottom", box(2, 12, -3, 3, -9, -6))
    assert not ask({"no_traps": True}).passed
    assert ask({"no_traps": [10, 0, -6]}).passed
    add_mesh("Cellar", box(-10, -4, -3, 3, -30, -20))
    verdict = ask({"no_traps": [10, 0, -6], "name": "The cellar"})
    assert (verdict.passed, verdict.name) == (False, "The cellar")
    assert verdict.trace.states[-1].position[2] == pytest.approx(-20, abs=0.01)


def test_a_death_leads_out_of_a_pit_only_past_a_checkpoint():
    add_mesh("Hall", box(-4, 6, -1.5, 1.5, -1, 0))
    add_mesh("Pit", box(6, 30, -1.5, 1.5, -9, -8))
    assert not ask({"no_traps": True}).passed
    add_role("Checkpoint", "checkpoint", box(-1, 1, -9, 9, 0, 9))
    assert ask({"no_traps": True}).passed


def test_a_fall_can_be_limited():
    add_mesh("Top", box(-4, 2, -3, 3, -9, 0))
    add_mesh("Bottom", box(2, 12, -3, 3, -9, -6))
    question = {"reachable": [10, 0, -6], "moves": []}
    assert [ask(question | {"fall": fall}).passed for fall in (6.1, 5.9)] == [True, False]
    add_mesh("Shelf", box(2, 4, 1, 3, -9, -3))
    assert ask(question | {"fall": 3.1}).passed


def test_two_wall_jumps_in_a_corner_are_found():
    """The deck is over a jump, a wall jump and a grab, so only a second wall jump gets there."""
    rise = (DEFAULTS.jump_speed**2 + DEFAULTS.wall_jump_speed**2) / (2 * DEFAULTS.gravity)
    top = rise + DEFAULTS.hand_reach + 0.5
    add_mesh("Floor", sheet(-20, 6, -20, 6, 0))
    add_mesh("Walls", join(box(6, 7, -20, 7, 0, 20), box(-20, 6, 6, 7, 0, 20)))
    add_mesh("Deck", box(-12, 6, -12, 2.5, top - 0.3, top))
    verdict = ask({"unreachable": [-8, -8, top]})
    assert not verdict.passed
    assert sum(event.type == "wall_jump" for event in verdict.trace.events) >= 2


def test_a_start_under_a_slab_is_not_proved_to_be_shut_in(monkeypatch):
    monkeypatch.setattr(route_search, "HUNCH", 0)
    add_mesh("Floor", box(-3, 40, -9, 9, -1, 0))
    add_mesh("Slab", box(-2, 2, -2, 2, 1, 1.3))
    assert not ask({"unreachable": [38, 8, 0]}).passed


def test_a_pit_with_a_checkpoint_of_its_own_is_a_trap_though_it_has_lava():
    add_mesh("Floor", box(-6, 4, -2, 2, -9, 0))
    add_role("Walls", "no_climb", box(-6, 16, -2, 2, -8, 6)[:, ::-1])
    add_role("First", "checkpoint", box(-1, 1, -2, 2, 0, 6))
    add_role("Lava", "kill", box(5, 6, 1, 2, -8, -7.8))
    assert ask({"no_traps": True, "moves": ["jump"]}).passed
    add_role("Second", "checkpoint", box(14, 15, -1, 1, -8, -6))
    assert not ask({"no_traps": True, "moves": ["jump"]}).passed


def test_a_checkpoint_through_a_wall_is_no_way_for_one_who_cannot_die():
    add_room()
    add_mesh("Outside", box(5.3, 9, -5, 5, -0.3, 0))
    add_role("Checkpoint", "checkpoint", box(4.5, 9, -1, 1, 0, 2))
    assert ask({"unreachable": [7, 0, 0], "moves": ["jump"]}).passed


def test_an_island_is_jumped_to_from_far_above_it():
    height = 60
    seconds = (2 * height / (DEFAULTS.gravity * DEFAULTS.fall_gravity_scale)) ** 0.5
    away = DEFAULTS.sprint_speed * seconds
    add_mesh("Tower", box(-6, 0, -2, 2, height - 1, height))
    add_mesh("Island", box(away, away + 3, -2, 2, -1, 0))
    assert not ask({"unreachable": "Island"}, (-3, 0, height)).passed


def test_wall_jumps_go_along_a_corridor():
    add_mesh("Near", box(-5, 0, -3, 3, -6, 0))
    add_mesh("Far", box(14, 19, -3, 3, -6, 0))
    add_role("Lava", "kill", box(0, 14, -3, 3, -6, -1.5))
    add_role("Lid", "no_climb", box(-5, 19, -3.5, 3.5, 9, 10))
    add_mesh("Walls", join(box(-5, 19, 3, 3.5, -6, 9), box(-5, 19, -3.5, -3, -6, 9)))
    verdict = ask({"unreachable": "Far"}, (-3, 0, 0))
    assert "wall_jump" in {event.type for event in verdict.trace.events}


def test_brackets_too_small_to_pull_up_on_are_bounded_along():
    add_mesh("Near", box(-5, 0, -3, 3, -6, 0))
    add_mesh("Far", box(15, 20, -3, 3, -6, 0))
    add_role("Wall", "no_climb", box(-5, 20, 3, 3.5, -6, 9))
    add_mesh("Brackets", join(*(box(x, x + 0.4, 2.7, 3, 0.6, 0.8) for x in (2, 5.5, 9, 12.5))))
    assert ask({"unreachable": "Far"}, (-3, 0, 0)).trace


def test_a_window_just_as_tall_as_the_character_is_gone_through():
    add_mesh("Floor", box(-4, 6, -2, 2, -1, 0))
    lintel = 1 + DEFAULTS.height + 0.05
    add_mesh("Wall", join(box(2, 2.3, -2, 2, 0, 1), box(2, 2.3, -2, 2, lintel, 9)))
    add_mesh("Sides", join(box(-4, 6, 2, 3, 0, 9), box(-4, 6, -3, -2, 0, 9)))
    assert ask({"reachable": [5, 0, 0], "moves": ["jump"], "window": 0}).passed
