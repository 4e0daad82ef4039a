"""Routes and maps that need something that moves. Frames are at 24 a second."""

import pytest

from bl_ext.user_default.traverse import api
from support import wandering
from support.levels import box, sheet
from support.scenes import add_mesh, key_linear
from support.wandering import kind_at


def shuttle(name, triangles, way, frames, wait=24, first=1):
    """There and back for a minute and more, with a wait at each end."""
    keys, obj = {}, add_mesh(name, triangles)
    for start in range(first, 2000, 2 * (frames + wait)):
        there = start + wait + frames
        keys |= {start: (0, 0, 0), start + wait: (0, 0, 0), there: way, there + wait: way}
    key_linear(obj, "location", keys)
    return obj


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
        64, rel=0.03
    )
