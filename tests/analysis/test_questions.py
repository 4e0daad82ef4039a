"""Questions in routes and in the file."""

import math

import bpy
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.formats.routes import route_of
from bl_ext.user_default.traverse.addon.live import findings
from bl_ext.user_default.traverse.addon.navigation import nav_mesh
from support.levels import box, join, ramp, sheet
from support.runs import DEFAULTS
from support.scenes import add_collection, add_mesh, add_object, save_and_reopen

JUMP = DEFAULTS.jump_speed**2 / (2 * DEFAULTS.gravity)


def ask(*questions, start=(0, 0, 0)):
    return api.run({"start": list(start), "expect": list(questions)}).verdicts


def passes(question, **options):
    [verdict] = ask(question, **options)
    return verdict.passed


@pytest.fixture
def yard(scene):
    """A wall with a gate in it, and an exit behind."""
    add_mesh("Floor", sheet(-4, 12, -5, 5, 0))
    add_object("Exit", location=(10, 0, 0.5))
    add_mesh("Gate", box(5, 6, 3, 5.5, 0, 30), hide_viewport=True)
    return add_mesh("Wall", box(5, 6, -15, 3, 0, 2))


def test_a_coin_in_the_air_is_reached_as_high_as_a_head_gets(scene):
    add_mesh("Floor", sheet(-6, 6, -6, 6, 0))
    coins, top = add_collection("Coins"), JUMP + DEFAULTS.height + 0.5
    add_mesh("Far", sheet(9, 15, -6, 6, 0))
    for name, place in (
        ("Low", (3, 2, top - 0.2)),
        ("High", (-3, 2, top + 0.2)),
        ("Out", (7.5, 0, 2)),
    ):
        add_object(name, collection=coins, location=place)
    verdicts = ask({"reachable": "Coins"})
    assert {v.name.split('"')[1]: v.passed for v in verdicts} == {
        "High": False,
        "Low": True,
        "Out": True,
    }
    assert "no way was found" in verdicts[0].detail
    assert "It looked from all" in verdicts[0].detail


def test_a_skip_is_given_and_a_higher_wall_ends_it(yard):
    question = {"unreachable": "Exit", "avoid": ["Gate"]}
    [skip] = ask(question)
    assert not skip.passed
    assert max(state.position[2] for state in skip.trace.states) > 1.9
    assert api.simulate(route_of(skip.trace)).states == skip.trace.states
    assert passes(question | {"moves": ["jump"]})
    yard.scale.z = 5
    assert passes(question)
    assert passes({"reachable": "Exit"})


def test_a_route_sprints_and_is_held_to_a_time(scene):
    add_mesh("Floor", sheet(-2, 40, -3, 3, 0))
    least = 34.5 / DEFAULTS.sprint_speed + DEFAULTS.sprint_speed / (2 * DEFAULTS.acceleration)
    assert passes({"reachable": [35, 0, 0], "before": least + 0.1})
    [late] = ask({"reachable": [35, 0, 0], "before": least - 0.1})
    assert (late.passed, "It gets there, but" in late.detail) == (False, True)


def test_a_window_rules_out_a_tight_jump_and_takes_the_long_way_round(scene):
    add_mesh("Near", box(-9, 0, -2, 2, -0.2, 0))
    add_mesh("Far", box(5.9, 12, -2, 2, -0.2, 0))
    tight = {"reachable": [9, 0, 0], "moves": ["jump"]}
    assert passes(tight, start=(-5, 0, 0))
    assert not passes(tight | {"window": 0.3}, start=(-5, 0, 0))
    add_mesh("Stone", box(2, 4, 3, 6, -0.2, 0))
    [verdict] = ask(tight | {"window": 0.3}, start=(-5, 0, 0))
    assert min(window.seconds for window in api.timing_windows(verdict.trace)) >= 0.3


@pytest.mark.parametrize(("depth", "is_trap"), [(1, False), (6, True)])
def test_a_pit_is_a_trap_if_it_is_too_deep(scene, depth, is_trap):
    add_mesh("Floor", box(-4, 2, -4, 4, -9, 0))
    add_mesh("Pit", sheet(2, 8, -4, 4, -depth))
    [verdict] = ask({"no_traps": True})
    assert verdict.passed != is_trap
    if is_trap:
        assert float(verdict.detail.split()[3]) == pytest.approx(6 * 8, rel=0.05)
        assert verdict.trace.states[-1].position[2] == pytest.approx(-depth, abs=0.01)


def test_a_search_that_stops_at_its_limit_cannot_say_unreachable(yard, monkeypatch):
    yard.scale.z = 5
    monkeypatch.setattr(nav_mesh, "BUDGET", 10)
    [verdict] = ask({"unreachable": "Exit", "avoid": "Gate"})
    assert (verdict.passed, verdict.detail[:17]) == (False, "it could not tell")


def test_a_window_is_for_the_coin_and_not_the_landing(scene):
    add_mesh("Floor", sheet(-9, 0, -3, 3, 0))
    add_mesh("Net", sheet(-9, 30, -9, 9, -12))
    far = {"reachable": [6.6, 0, 0], "moves": "jump"}
    assert passes(far | {"window": 0.02}, start=(-5, 0, 0))
    assert not passes(far, start=(-5, 0, 0))
    assert not passes(far | {"window": 0.4}, start=(-5, 0, 0))


def test_a_start_inside_a_block_is_refused(yard):
    with pytest.raises(api.TraverseError, match='is inside "Wall"'):
        ask({"no_traps": True}, start=(5.5, 0, 0))


def test_a_hurdle_is_taken_in_its_stride_to_meet_a_time(scene):
    add_mesh("Floor", sheet(-2, 30, -2, 2, 0))
    add_mesh("Hurdle", box(10, 11, -2, 2, 0, 1))
    add_object("Exit", location=(28, 0, 0))
    assert passes({"reachable": "Exit", "before": 28 / DEFAULTS.sprint_speed + 0.3})


def test_a_window_keeps_off_what_is_avoided_and_so_do_children(scene):
    add_mesh("Floor", sheet(-2, 20, -0.5, 0.5, 0))
    add_mesh("Lava", box(6, 9.2, -9, 9, 0, 0.1), display_type="WIRE", parent=add_object("Hazards"))
    question = {"reachable": [18, 0, 0], "avoid": "Hazards"}
    [verdict] = ask(question)
    assert "jump" in verdict.detail
    assert not passes(question | {"window": 0.6})


def test_a_shaft_just_wider_than_the_capsule_is_a_trap(scene):
    sides = (-4, 4, -4, 4), (4.7, 8, -4, 4), (4, 4.7, 0.55, 4), (4, 4.7, -4, -0.15)
    add_mesh("Floor", join(*(box(*each, -9, 0) for each in sides), sheet(4, 4.7, -1, 1, -8)))
    assert not passes({"no_traps": True, "moves": ["jump", "climb"]})


def test_a_crevice_with_no_floor_is_a_trap(scene):
    add_mesh("Floor", sheet(-6, 0, -3, 3, 0))
    add_mesh("Crevice", ramp([(0, 0), (5, -9), (10, 0)], -3, 3))
    [verdict] = ask({"no_traps": True}, start=(-3, 0, 0))
    assert (verdict.passed, verdict.trace.states[-1].position[0]) == (
        False,
        pytest.approx(5, abs=0.01),
    )


def test_bounds_are_a_turned_box_or_an_empty(yard):
    bounds = add_object(
        "Bounds", location=(0.5, 0, 0), scale=(5.2, 5, 3), rotation_euler=(0, 0, math.pi / 2)
    )
    [verdict] = ask({"inside": "Bounds"})
    assert not verdict.passed
    assert verdict.trace.states[-1].position[0] > 5
    bounds.location.x, bounds.scale = 4, (22, 14, 6)
    assert not passes({"inside": "Bounds"})  # It can fall off the yard, and out of the world.
    api.set_role(add_mesh("Sea", sheet(-99, 99, -99, 99, -3)), "kill")
    assert passes({"inside": "Bounds"})


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"reach": "Exit"}, 'needs "steps"'),
        ({"reachable": "Exot"}, '"Exot"; did you mean "Exit"'),
        ({"reachable": "Exit", "avoid": [3]}, "avoid"),
        ({"reachable": "Exit", "moves": ["fly"]}, "unknown move"),
        ({"reachable": "Exit", "window": 5}, "window must be"),
        ({"unreachable": "Exit", "before": 5}, '"before" does not go with "unreachable"'),
        ({"no_traps": False}, "can only be true"),
        ({"unreachable": "Exit", "avoid": "Floor"}, 'touches "Floor", which is to be avoided'),
        ({"inside": "Floor"}, "is flat"),
        ({"reachable": "Nothing"}, "has no objects"),
    ],
)
def test_a_bad_question_is_refused(yard, question, message):
    add_collection("Nothing")
    with pytest.raises(api.TraverseError, match=message):
        ask(question)


def test_a_question_in_the_file_keeps_its_skip_and_is_saved(yard, tmp_path):
    root = api.add_character()
    bpy.context.view_layer.objects.active = root
    bpy.ops.traverse.add_question(kind="UNREACHABLE")
    [row] = root.traverse.questions
    row.place, row.avoid = bpy.data.objects["Exit"], bpy.data.objects["Gate"]
    bpy.ops.traverse.ask()
    bpy.ops.traverse.ask()
    assert [take.name for take in api.takes(root)] == ["Against Exit unreachable without Gate"]
    row.moves = {"jump"}
    save_and_reopen(tmp_path / "yard.blend")
    bpy.ops.traverse.run_tests()
    assert [case.passed for case in findings.of(bpy.context.scene).cases] == [True]
    bpy.data.objects.remove(bpy.data.objects["Gate"])
    bpy.ops.traverse.run_tests()
    [case] = findings.of(bpy.context.scene).cases
    assert (case.passed, case.message) == (False, '"Gate" is no longer in the scene')


def test_a_question_starts_crouched_where_play_would(scene):
    """Standing, it would be put on the roof, which is the only place near with room."""
    add_mesh("Floor", sheet(-9, 9, -9, 9, 0))
    add_mesh("Roof", sheet(-12, 12, -12, 12, 1.2))
    assert passes({"reachable": [5, 0, 0]})
    assert passes({"unreachable": [5, 0, 1.3]})


def test_a_reach_map_goes_out_of_date_with_the_moves_that_are_allowed(scene, yard):
    root = api.add_character()
    bpy.context.view_layer.objects.active = root
    bpy.ops.traverse.reach_map()
    findings.refresh(scene, root)
    assert findings.of(scene).stale == set()
    scene.traverse.moves -= {"jump"}
    findings.refresh(scene, root)
    assert findings.of(scene).stale == {findings.REACH_MAP}


def test_a_route_that_was_not_found_is_forgotten_when_the_character_changes(scene, yard):
    bpy.context.view_layer.objects.active = root = api.add_character()
    bpy.ops.traverse.find_route(point=(0, 0, 9))
    findings.refresh(scene, root)
    assert findings.of(scene).miss
    root.traverse.settings.jump_speed = 30
    findings.refresh(scene, root)
    assert findings.of(scene).miss is None
