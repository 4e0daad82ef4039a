"""The sidebar's one list of tests."""

import bpy
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.live import findings, listed_tests
from support.levels import box, sheet
from support.scenes import add_mesh, add_object, add_take, save_and_reopen


@pytest.fixture
def root(scene):
    add_mesh("Floor", sheet(-2, 6, -2, 2, 0))
    root = bpy.context.view_layer.objects.active = api.add_character()
    api.mark_test(add_take(root, (1, (1, 0))))
    door = add_object("Door", location=(4, 0, 0))
    for kind in ("UNREACHABLE", "REACHABLE"):
        bpy.ops.traverse.add_question(kind=kind)
        row = root.traverse.questions[-1]
        row.place, row.moves = door, set()
    return root


def listed(root):
    findings.refresh(bpy.context.scene, root)
    return {row.name: row.mark for row in listed_tests.listing(bpy.context)[0].rows}


def test_each_test_has_a_mark_of_its_own(root):
    root.traverse.questions[0].name = "No skip"
    assert listed(root) == dict.fromkeys(["Take 1", "No skip", "Reachable: Door"], "not run")
    bpy.ops.traverse.ask(index=1)
    assert list(listed(root).values()) == ["not run", "not run", "passed"]
    bpy.ops.traverse.run_tests()
    root.traverse.questions[1].before = 0.1
    assert list(listed(root).values()) == ["passed", "failed", "out of date"]
    root.traverse.questions[1].before = 0
    bpy.ops.traverse.remove_question(index=0)
    assert listed(root) == {"Take 1": "passed", "Reachable: Door": "passed"}
    add_mesh("Kerb", box(1, 2, -2, 2, 0, 0.2))
    assert set(listed(root).values()) == {"out of date"}
    bpy.ops.traverse.ask(index=0)
    assert list(listed(root).values()) == ["out of date", "passed"]
    bpy.ops.traverse.run_tests()
    assert list(listed(root).values()) == ["changed", "passed"]


def test_no_result_holds_of_a_level_that_cannot_be_read(root):
    bpy.ops.traverse.run_tests()
    bpy.data.objects["Floor"].hide_set(True)
    assert set(listed(root).values()) == {"out of date"}


def test_choosing_a_row_makes_its_character_and_its_take_the_active_ones(root):
    other = api.add_character((0, 1, 0))
    other.name = "Other"
    api.mark_test(take := add_take(other, (0.2, (1, 0))))
    add_take(other, (0.2, (1, 0)))
    listing, _ = listed_tests.listing(bpy.context)
    names = listing.rows.keys()
    assert names[listing.active] == "Reachable: Door (Character)"
    listing.active = names.index("Take 1 (Other)")
    bpy.ops.traverse.add_expectation()
    assert (listed_tests.listing(bpy.context)[1], len(take.item.expected)) == (take, 1)
    other.traverse.active_take = 1
    assert (listed_tests.listing(bpy.context)[1], listing.active) == (None, -1)


def test_no_traps_keeps_a_goal_unless_an_earlier_release_left_it_there(root, tmp_path):
    for row in root.traverse.questions:
        row.kind = "NO_TRAPS"
    root.traverse.questions[0].uid = ""
    rows = save_and_reopen(tmp_path / "level.blend").objects["Character"].traverse.questions
    assert [row.title for row in rows] == ["No Traps", "No Traps: Door"]
