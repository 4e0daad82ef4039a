import math

import bpy
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.analysis import metrics
from bl_ext.user_default.traverse.addon.analysis.obstacles import obstacles_of
from bl_ext.user_default.traverse.addon.core.work import finish
from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS
from bl_ext.user_default.traverse.addon.simulation.settings import with_values
from support import wandering
from support.runs import DEFAULTS


@pytest.mark.parametrize(
    "values", [{}, {"radius": 0.4, "step_height": 0.25, "max_slope": 35, "jump_speed": 6}]
)
@pytest.mark.slow
def test_the_limits_follow_from_the_settings(values):
    s = with_values(DEFAULTS, values)
    found = finish(metrics.measure(s))
    rise, flight = s.jump_speed**2 / (2 * s.gravity), 2 * s.jump_speed / s.gravity
    assert found["step"] == approx(s.step_height, abs=0.005)
    assert found["crawlspace"] == approx(s.crouch_height, abs=0.005)
    assert found["door"] == approx(2 * s.radius, abs=0.005)
    assert found["slope"] == approx(s.max_slope, abs=0.1)
    # The round foot lands on an edge that is a little above the feet, or a little ahead of them.
    assert rise <= found["jump"] <= rise + s.radius
    assert found["ledge"] == approx(max(rise + s.hand_reach, s.height / 2 + s.ledge_max), abs=0.01)
    for name, speed in (("walking_gap", s.walk_speed), ("sprinting_gap", s.sprint_speed)):
        least = speed * flight
        assert least < found[name] <= least + speed * s.coyote_time + 2 * s.radius


def test_what_the_character_cannot_do_has_no_limit():
    found = finish(metrics.measure(with_values(DEFAULTS, {"wall_jump": False, "jump_speed": 0})))
    assert "shaft" not in found
    assert found["walking_gap"] is None


@pytest.fixture(scope="module", params=["Action", pytest.param("Human", marks=pytest.mark.slow)])
def gym(request):
    """Its settings, and the places of its goals."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.traverse.add_character()
    bpy.ops.traverse.apply_preset(preset=request.param)
    bpy.ops.traverse.add_gym()
    objects = bpy.context.scene.objects
    assert objects["Gymnast"] == bpy.context.view_layer.objects.active
    goals = {obj.name: tuple(obj.location) for obj in objects if obj.name.startswith("Goal")}
    return PRESETS[request.param], goals


@pytest.mark.parametrize("obstacle", obstacles_of(DEFAULTS), ids=lambda obstacle: obstacle.name)
@pytest.mark.parametrize("side", ["inside", "outside"])
def test_the_gym_is_solved_inside_each_limit_and_not_outside(gym, obstacle, side):
    preset, goals = gym
    own = with_values(DEFAULTS, preset)
    if obstacle.name not in [each.name for each in obstacles_of(own)]:
        assert f"Goal: {obstacle.label}, {side}" not in goals
        return
    goal = goals[f"Goal: {obstacle.label}, {side}"]
    # The hall is left out, or a search that is bound to fail would try every other lane first.
    bpy.data.objects["Hall"].traverse_collision = "NEVER"
    start = (3 * own.height, goal[1], 0)
    settings = preset | ({} if obstacle.sprints else {"sprint_speed": own.walk_speed})
    trace = wandering.solve(api.load_world(), start, goal, settings=settings, moves=obstacle.moves)
    assert (trace is not None) == (side == "inside")
    assert trace is None or max(math.fabs(s.position[1] - goal[1]) for s in trace.states) < 4
