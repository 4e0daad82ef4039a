"""A move of the air is found by the search, the map and Measure, from its declaration alone."""

from typing import NamedTuple

import bpy
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.analysis import metrics
from bl_ext.user_default.traverse.addon.analysis.obstacles import obstacles_of
from bl_ext.user_default.traverse.addon.core.work import finish
from bl_ext.user_default.traverse.addon.simulation.settings import Settings
from support import wandering
from support.abilities import GLIDE, own, registered
from support.levels import box, join, turn_z, world_of
from support.runs import DEFAULTS

S = DEFAULTS
RISE, FLIGHT = S.jump_speed**2 / (2 * S.gravity), 2 * S.jump_speed / S.gravity
LATE = S.sprint_speed * S.coyote_time + 2 * S.radius
"""What a late jump and the round foot can add to a gap."""
GAPS = {
    "air_jump": ({"air_jumps": 1}, S.sprint_speed * 2 * FLIGHT),
    # It ends a fall, so the longest flight dashes halfway down.
    "dash": ({"dash": True}, S.sprint_speed * FLIGHT * (1 + 2**0.5) / 2 + 14 * 0.2),
    # Up, down until it falls at 2 m/s, and the rest of the way at that speed.
    "glide": ({"glide": True}, S.sprint_speed * (FLIGHT / 2 + 0.1 + (RISE - 0.1) / 2)),
}


@pytest.fixture(autouse=True, scope="module")
def _glide():
    with registered(GLIDE):
        yield


def islands(gap, rise=0):
    return world_of(box(-6, 0, -1, 1, -1, 0), box(gap, gap + 3, -1, 1, rise - 1, rise))


@pytest.mark.parametrize("move", GAPS)
def test_a_gap_that_needs_it_is_crossed_and_mapped_by_it(move):
    values, gap = GAPS[move]
    values = values | {"climb": False, "wall_jump": False}
    world, start, goal = islands(gap), (-3, 0, 0), (gap + 1.5, 0, 0)
    trace = wandering.solve(world, start, goal, settings=values)
    assert move in [event.type for event in trace.events]
    assert wandering.solve(world, start, goal, settings=values, moves=["jump"]) is None
    found = wandering.reach_map(world, start, settings=Settings(**values))
    assert wandering.kind_at(found, goal) == move
    assert not any(spot.is_trap for spot in found.spots)


@pytest.mark.parametrize("move", GAPS)
def test_it_is_not_used_where_a_jump_will_do(move):
    found = wandering.reach_map(islands(4), (-3, 0, 0), settings=Settings(**GAPS[move][0]))
    assert wandering.kind_at(found, (5.5, 0, 0)) == "jump"


def test_an_air_jump_gets_up_to_a_higher_ledge():
    top = 2 * RISE + S.hand_reach - 0.2
    world, settings = (
        world_of(box(-6, 6, -2, 2, -1, 0), box(2, 6, -2, 2, 0, top)),
        {"wall_jump": False},
    )
    assert wandering.solve(world, (0, 0, 0), (4, 0, top), settings=settings) is None
    assert wandering.solve(world, (0, 0, 0), (4, 0, top), settings=settings | {"air_jumps": 1})


@pytest.mark.parametrize("move", GAPS)
@pytest.mark.slow
def test_measure_finds_its_gap(move):
    values, gap = GAPS[move]
    found = finish(metrics.measure(Settings(**values)))
    # A low edge is landed on a little early, and a slow fall makes the most of that.
    assert (
        gap < found[f"{move}_gap"] <= gap + LATE + (move == "glide") * S.sprint_speed * S.radius / 2
    )
    assert found["sprinting_gap"] <= S.sprint_speed * FLIGHT + LATE
    if move == "air_jump":
        assert 2 * RISE - 0.01 <= found["air_jump"] <= 2 * RISE + S.radius


@pytest.mark.parametrize("move", GAPS)
@pytest.mark.slow
def test_its_gym_lanes_are_solved_inside_the_limit_and_not_outside(scene, move):
    values, root = GAPS[move][0], api.add_character()
    root.traverse.settings.write(settings := Settings(**values))
    bpy.ops.traverse.add_gym()
    bpy.data.objects["Hall"].traverse_collision = "NEVER"
    world, solved = api.load_world(), []
    its = [obstacle for obstacle in obstacles_of(settings) if move in obstacle.moves]
    for obstacle in its:
        for side in ("inside", "outside"):
            goal = bpy.data.objects[f"Goal: {obstacle.label}, {side}"].location[:]
            start = (3 * S.height, goal[1], 0)
            solved += [wandering.solve(world, start, goal, settings=values, moves=obstacle.moves)]
    assert its
    assert [trace is not None for trace in solved] == [True, False] * len(its)


@pytest.mark.parametrize("axis", ["x", "y"])
def test_a_side_scroller_dashes_along_either_axis(axis):
    turn = turn_z(90 * (axis == "y")).round()
    world = world_of(join(box(-6, 0, -1, 1, -1, 0), box(7.5, 11, -1, 1, -1, 0)) @ turn.T)
    settings = {"dash": True, "climb": False, "lock_axis": axis}
    assert wandering.solve(world, turn @ (-3, 0, 0), turn @ (9, 0, 0), settings=settings)


@pytest.mark.parametrize(("gap", "ceiling"), [(4, 1.9), (4.5, 2.2), (6, 2.5), (7, 3)])
def test_a_gap_under_a_low_ceiling_is_dashed(gap, ceiling):
    sides = box(-6, 0, -1, 1, -1, 0), box(gap, gap + 3, -1, 1, -1, 0)
    world, settings = world_of(*sides, box(-6, 12, -2, 2, ceiling, 9)), {"climb": False}
    ends = (-3, 0, 0), (gap + 1.5, 0, 0)
    assert wandering.solve(world, *ends, settings=settings | {"dash": True})


class Tank(NamedTuple):
    burnt: float = 0.0


def test_a_held_move_that_lifts_is_measured_and_found():
    tank, speed, seconds = api.Memory("jet", Tank()), 4, 1

    def before_move(context):
        state, burnt = context.state, tank.read(context.state).burnt
        if "jet" in state.buttons and not state.grounded and burnt < seconds - 1e-6:
            if not burnt:
                context.emit("jet")
            state.vertical_speed = max(state.vertical_speed, speed)
            tank.update(state, burnt=burnt + context.dt)

    parts = (
        tank,
        api.Button("jet", ("J",), ""),
        api.EventType("jet"),
        api.AirMove("jet", button="jet"),
    )
    obstacle = api.wall_obstacle("jet", "Highest jet", ("jump", "jet"))
    with registered(own(*parts, obstacle, before_move=before_move)):
        # From the top of a jump; then it coasts.
        peak = RISE + speed * seconds + speed**2 / (2 * S.gravity)
        assert finish(metrics.measure(Settings(mine=True)))["jet"] == approx(peak, abs=S.radius)
        world = world_of(box(-6, 6, -2, 2, -1, 0), box(2, 6, -2, 2, 0, 5))
        settings = {"mine": True, "climb": False, "wall_jump": False}
        assert wandering.solve(world, (0, 0, 0), (4, 0, 5), settings=settings)
