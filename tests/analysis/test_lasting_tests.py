"""A test that is not exact passes while its goal can be reached."""

import bpy
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.live import findings
from support import nudges
from support.levels import box
from support.runs import EAST, IDLE
from support.scenes import add_mesh, add_object, add_take, needs_assets


@pytest.fixture
def take(scene):
    add_mesh("Start", box(-6, 1.5, -2, 2, -1, 0))
    add_mesh("Stone", box(4, 6.5, -1, 1, -1, 0))
    add_mesh("End", box(9.3, 13, -2, 2, -1, 0))
    hop = [(0.75, EAST, "jump")]
    return add_take(
        api.add_character(), (0.4, EAST), *hop, (0.55, EAST), *hop, (0.4, EAST), (0.3, IDLE)
    )


def result():
    bpy.ops.traverse.run_tests()
    case, *_ = findings.of(bpy.context.scene).cases
    return case


@pytest.mark.parametrize("goal", [None, "End", "Flag", (11, 0, 0)])
def test_it_replays_refits_searches_and_then_fails(take, goal):
    stone = bpy.data.objects["Stone"]
    add_object("Flag", location=(11, 0, 1))
    api.mark_test(take, goal)
    assert (result().status, result().passed) == ("same", True)

    stone.location.y = 1.8
    case = result()
    assert (case.status, case.passed) == ("changed", True)
    assert "the same moves" in case.message
    assert '"Stone"' in case.message

    bpy.data.objects.remove(stone)
    bpy.data.objects["End"].location.x = 1
    bridge = add_mesh("Bridge", box(0, 11, -4, -2, -1, 0))
    case = result()
    assert (case.status, case.passed, "another way" in case.message) == ("changed", True, True)
    bpy.ops.traverse.keep_way(index=0)
    assert any(
        touch.object == "Bridge"
        for each in api.takes(take.character)[-1].trace.touches
        for touch in each
    )

    bpy.data.objects.remove(bridge)
    assert (result().status, result().passed) == ("broken", False)


def test_an_exact_test_fails_where_a_new_one_passes(take):
    bpy.data.objects["Stone"].location.y = 1.8
    api.mark_test(take, exact=True)
    assert (result().status, result().passed) == ("", False)
    bpy.ops.traverse.mark_test()
    bpy.ops.traverse.mark_test()
    assert result().passed


def test_a_changed_setting_is_named_and_a_deadline_still_holds(take):
    api.mark_test(take, "End")
    take.character.traverse.settings.walk_speed *= 0.7
    assert (result().status, "Walk Speed changed" in result().message) == ("changed", True)
    take.item.before = 1
    assert result().status == "broken"


def test_a_start_moves_with_its_platform(take):
    api.mark_test(take)
    bpy.data.objects["Start"].location.z = 0.8
    assert result().status == "changed"


def test_an_end_is_found_on_what_was_renamed_and_raised(take):
    api.mark_test(take)
    end = bpy.data.objects["End"]
    end.name, end.location.z = "Finish", 0.6
    assert result().status == "changed"


def test_another_way_must_keep_to_the_expected_events(take):
    api.mark_test(take, "End")
    row = take.item.expected.add()
    row.event, row.rule = "jump", "EVER"
    bpy.data.objects.remove(bpy.data.objects["Stone"])
    bpy.data.objects["End"].location.x = 1
    add_mesh("Bridge", box(0, 11, -4, -2, -1, 0))
    row.rule = "NEVER"
    assert result().passed
    row.event, row.rule = "wall_jump", "EVER"
    assert not result().passed


@needs_assets
@pytest.mark.slow
def test_nudges_of_a_real_level_pass_and_a_missing_platform_fails():
    """A sample of what scripts/reach_trial.py does."""
    tally = nudges.trial(count=4)
    assert tally.lasting == tally.changes
    assert tally.is_broken_without


def test_a_death_is_reported_where_it_happens_and_by_its_cause(scene):
    add_mesh("Floor", box(-4, 12, -3, 3, -1, 0))
    root = api.add_character()
    api.mark_test(take := add_take(root, (2, EAST)), exact=True)
    api.set_role(add_mesh("Lava", box(5, 6, -3, 3, 0, 0.2)), "kill")
    case = result()
    assert (case.take, case.cause) == (take.key, '"Lava" kills it')
    assert case.position[0] == pytest.approx(5 - 0.3, abs=0.1)
