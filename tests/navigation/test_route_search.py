import itertools
import math

import bpy
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.live import findings
from bl_ext.user_default.traverse.addon.scene.level import level_files
from bl_ext.user_default.traverse.addon.scene.samples import demo_course
from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS
from support import wandering
from support.levels import box, sheet, world_of
from support.scenes import ASSETS, REAL_LEVELS, add_mesh, add_object, key_linear, needs_assets

FLOOR = sheet(-8, 8, -8, 8, 0)


@pytest.mark.slow
def test_the_demo_course_is_solved_the_same_way_each_time(scene):
    demo_course.add_demo_course(scene)
    finish, parkour = scene.objects["Finish"].location, PRESETS["Parkour"]
    first, second = (
        wandering.solve(api.load_world(), (0, 0, 0), finish[:], settings=parkour) for _ in range(2)
    )
    assert first.commands == second.commands
    assert "wall_jump" in [event.type for event in first.events]


def test_open_ground_is_crossed_in_a_straight_line_with_no_jump(scene):
    trace = wandering.solve(world_of(FLOOR), (-6, -5, 0), (6, 2, 0))
    path = [state.position for state in trace.states]
    assert sum(itertools.starmap(math.dist, itertools.pairwise(path))) < 1.02 * math.hypot(12, 7)
    assert trace.events == []


def test_a_person_keeps_to_a_narrow_walkway_round_its_corners(scene):
    legs = box(-1, 12, -0.4, 0.4, -1, 0), box(11.2, 12, 0, 12, -1, 0), box(0, 12, 11.2, 12, -1, 0)
    trace = wandering.solve(world_of(*legs), (0, 0, 0), (1, 11.6, 0), settings=PRESETS["Human"])
    assert min(state.position[2] for state in trace.states) > -0.3


def test_a_move_that_is_not_allowed_is_not_used(scene):
    world, top = world_of(FLOOR, box(2, 5, -2, 2, 0, 2.5)), (3.5, 0, 2.5)
    assert wandering.solve(world, (0, 0, 0), top, moves=["jump", "climb"])
    assert wandering.solve(world, (0, 0, 0), top, moves=["jump"]) is None
    with pytest.raises(api.TraverseError, match="climb"):
        api.find_route((0, 0, 0), top, world=world, moves=["clim"])


def test_a_goal_gives_a_take_or_the_nearest_place(scene):
    add_mesh("Floor", FLOOR)
    bpy.ops.traverse.add_character()
    root = bpy.context.view_layer.objects.active
    bpy.ops.traverse.find_route(point=(3, 0, 9))
    assert api.takes(root) == []
    assert str(findings.of(scene).miss[0]).startswith("Not found")
    assert findings.of(scene).miss[0].short == pytest.approx(9, abs=0.05)
    scene.traverse.goal = add_object("Flag", location=(4, 4, 0))
    bpy.ops.traverse.find_route()
    [take] = api.takes(root)
    assert take.name == "To Flag"
    assert math.dist(take.trace.states[-1].position, (4, 4, 0)) < 1
    assert findings.of(scene).miss is None


def test_a_door_that_closes_on_the_route_is_named(scene):
    add_mesh("Floor", sheet(-1, 12, -1, 1, 0))
    key_linear(add_mesh("Door", box(8, 8.2, -3, 3, 0, 9)), "location", {1: (0, 0, 5), 9: (0, 0, 0)})
    bpy.ops.traverse.add_character()
    bpy.ops.traverse.find_route(point=(11, 0, 0))
    assert '"Door"' in str(findings.of(scene).miss[0])
    assert scene.frame_current == 1


@needs_assets
def test_a_step_that_only_a_long_stride_gets_up_is_taken_another_way():
    level_files.open_level(ASSETS / "levels" / "zdm2.blend")
    assert wandering.solve(api.load_world(), REAL_LEVELS["zdm2.blend"][0], (6.64, -14.65, -2.02))
