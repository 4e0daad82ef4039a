"""Moving geometry, animated in the ways that people animate it. Scenes run at 24 fps."""

import math

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from support import levels
from support.judge import Judge
from support.runs import EAST, IDLE, INSTANT, MM, NORTH, check_states
from support.scenes import (
    add_collection,
    add_floor,
    add_mesh,
    add_object,
    add_take,
    key_linear,
    on_frames,
    snapshot,
    steps,
    triangles_on,
    world_path,
)

pytestmark = pytest.mark.usefixtures("scene")
DECK = levels.box(-3, 3, -3, 3, -0.2, 0)


def glide(obj, velocity, path="location", seconds=20):
    start = np.array(getattr(obj, path))
    key_linear(obj, path, {1: start, 1 + 24 * seconds: start + np.multiply(velocity, seconds)})
    return obj


def run(*rows, at=(0, 0, 0), frame=1, **settings):
    """A checked run: no tick overlaps the level as it is at that time, and a rerun is the same."""
    route = {"start": at, "frame": frame, "settings": INSTANT | settings, "steps": steps(*rows)}
    before = snapshot()
    trace = api.simulate(route)
    assert snapshot() == before
    assert api.simulate(route, api.load_world()).states == trace.states
    check_states(trace)
    for tick, state in list(enumerate(trace.states))[::3]:
        judge = Judge(triangles_on(frame + tick * 24 / trace.tick_rate))
        assert judge.gaps(state.position, state.height, 0.3)[0] >= -MM, tick
    return trace


def path_of(trace):
    return np.array([state.position for state in trace.states])


def events_of(trace):
    return [event.type for event in trace.events]


def times_of(trace):
    return np.arange(len(trace.states)) / trace.tick_rate


@pytest.mark.parametrize("degrees", [90, -700])
@pytest.mark.slow
def test_a_turntable_carries_and_turns_with_no_drift(degrees):
    glide(add_mesh("Table", DECK), (0, 0, math.radians(degrees)), "rotation_euler")
    trace = run((10, IDLE), at=(2, 0, 0))
    angles = np.radians(degrees * times_of(trace))
    assert path_of(trace) == approx(
        np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) * 2, abs=MM
    )
    assert trace.states[-1].heading == approx(degrees * 10, abs=0.01)
    assert all(state.grounded for state in trace.states)


@pytest.mark.parametrize("velocity", [(1, 0, -2), (0, 0, 3), (40, 0, -60), (0, 25, 60)])
@pytest.mark.parametrize("tick_rate", [10, 60])
@pytest.mark.slow
def test_a_lift_carries_with_no_lag(velocity, tick_rate):
    glide(add_mesh("Lift", DECK), velocity)
    trace = run((11, IDLE), tick_rate=tick_rate)
    assert path_of(trace) == approx(np.outer(times_of(trace), velocity), abs=MM)
    assert trace.states[-1].velocity == approx(velocity, abs=0.02)
    assert (events_of(trace), all(state.grounded for state in trace.states)) == ([], True)


def by_driver(deck):
    deck.driver_add("location", 0).driver.expression = "(frame - 1) / 24"


def by_constraint(deck):
    deck.constraints.new("COPY_LOCATION").target = glide(add_object("Guide"), (1, 0, 0))


def by_grandparent(deck):
    deck.parent = add_object("Parent", parent=glide(add_object("Grandparent"), (1, 0, 0)))


def by_nla(deck):
    animation = glide(deck, (1, 0, 0)).animation_data
    animation.nla_tracks.new().strips.new("Glide", 1, animation.action)
    animation.action = None


def by_bone(deck):
    rig = add_object("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    bone = rig.data.edit_bones.new("Bone")
    bone.head, bone.tail = (0, -1, 0), (0, 0, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    deck.parent, deck.parent_type, deck.parent_bone = rig, "BONE", "Bone"
    rig.pose.bones[0].driver_add("location", 0).driver.expression = "(frame - 1) / 24"


def instanced(deck):
    kit = add_collection("Kit", linked=False)
    kit.objects.link(deck)
    bpy.context.scene.collection.objects.unlink(deck)
    add_object("Far", instance_type="COLLECTION", instance_collection=kit, location=(0, 20, 0))
    return add_object("Instance", instance_type="COLLECTION", instance_collection=kit)


def as_a_hidden_proxy(deck):
    glide(deck, (1, 0, 0))
    deck.hide_viewport, deck.traverse_collision = True, "ALWAYS"


@pytest.mark.parametrize(
    "animate",
    [
        *(by_driver, by_constraint, by_grandparent, by_nla, by_bone, as_a_hidden_proxy),
        lambda deck: glide(instanced(deck), (1, 0, 0)),
        lambda deck: instanced(glide(deck, (1, 0, 0))),
    ],
)
def test_movers_are_found_unaided(animate):
    animate(add_mesh("Deck", DECK))
    before = snapshot()
    assert api.simulate({"steps": steps((5, IDLE))}).states[-1].position == approx(
        (5, 0, 0), abs=MM
    )
    assert snapshot() == before


def test_keys_that_move_nothing_make_no_mover():
    floor = add_floor()
    key_linear(floor, "location", {1: (0, 0, 0), 9: (0, 0, 0)})
    key_linear(floor, "color", {1: (0, 0, 0, 1), 9: (1, 1, 1, 1)})
    assert api.load_world().movers is None


def test_time_in_the_take_is_scene_time_even_past_the_last_frame(scene):
    lift = glide(add_mesh("Lift", DECK), (0.5, 0, 1))
    scene.frame_end = 60
    scene.frame_set(49)
    root = api.add_character(lift.matrix_world.translation)
    api.bake(root, add_take(root, (3, IDLE), frame=49))
    frames = range(49, 49 + 72)
    assert world_path(root, frames) == approx(world_path(lift, frames), abs=0.005)


def test_the_platform_s_velocity_is_added_at_take_off_and_kept_whole():
    glide(add_mesh("Lift", DECK), (5, 0, 2))
    trace = run((0.5, IDLE), (1.5, IDLE, "jump"))
    assert trace.states[31].velocity == approx((5, 0, 9.5 - 20 / 60), abs=0.01)
    relative = path_of(trace) - np.outer(times_of(trace), (5, 0, 2))
    assert relative[:, 0] == approx(0, abs=0.1)
    assert relative[:, 2].max() == approx(7.5**2 / 40, abs=0.005)
    assert events_of(trace) == ["jump", "apex", "land"]


def test_a_wall_takes_the_platform_s_velocity_away():
    add_mesh("Wall", levels.box(2, 3, -9, 9, 1, 9))
    glide(add_mesh("Deck", DECK), (3, 0, 0))
    trace = run((0.2, IDLE), (0.6, IDLE, "jump"))
    assert (trace.states[-1].position[0], trace.states[-1].velocity[0]) == approx((1.7, 0), abs=MM)


@pytest.mark.parametrize("speed", [1, 50])
@pytest.mark.slow
def test_a_pusher_pushes(speed):
    add_mesh("Floor", levels.floor(900))
    glide(add_mesh("Pusher", levels.box(-2, -1, -2, 2, 0, 2)), (speed, 0, 0))
    assert run((10, IDLE)).states[-1].position == approx((10 * speed - 0.7, 0, 0), abs=MM)


def test_a_swinging_door_sweeps_the_character_aside():
    add_floor()
    door = add_mesh("Door", levels.wall((0, 0), (2, 0)))
    key_linear(door, "rotation_euler", {1: (0, 0, 0), 13: (0, 0, math.pi / 2)})
    trace = run((1, IDLE), at=(1, 0.5, 0))
    assert trace.states[-1].position[0] <= -0.3 + MM
    assert events_of(trace) == []


def test_a_seesaw_is_stood_on_until_it_is_too_steep():
    glide(add_mesh("Seesaw", DECK), (0, math.radians(20), 0), "rotation_euler")
    trace = run((3, IDLE), at=(1, 0, 0))
    left = next(
        time
        for time, state in zip(times_of(trace), trace.states, strict=True)
        if not state.grounded
    )
    assert left * 20 == approx(50, abs=1)
    x, _, z = trace.states[120].position
    assert math.hypot(x, z + 0.3) == approx(math.hypot(1, 0.3), abs=0.005)


def test_a_growing_block_lifts():
    add_floor()
    glide(add_mesh("Block", levels.box(-1, 1, -1, 1, 0, 1)), (0, 0, 1), "scale")
    assert run((2, IDLE), at=(0, 0, 1)).states[-1].position == approx((0, 0, 3), abs=MM)


@pytest.mark.parametrize(
    ("path", "velocity"), [("location", (1.5, 1, 0.7)), ("rotation_euler", (0, 0, 0.4))]
)
def test_a_moving_ledge_is_held_and_climbed(path, velocity):
    block = glide(add_mesh("Block", levels.box(0.4, 5, -3, 3, 0, 6)), velocity, path)
    trace = run((0.1, EAST), (1.9, IDLE), (0.1, IDLE, "climb"), (1, IDLE), at=(0, 0, 4.4))
    assert events_of(trace) == ["grab", "climb", "climb_end"]

    def on_block(tick):
        matrix = on_frames([1 + tick * 0.4], lambda: block.matrix_world)[0]
        return (np.linalg.inv(matrix) @ (*trace.states[tick].position, 1))[:3]

    assert on_block(120) == approx(on_block(30), abs=MM)
    assert on_block(120)[::2] == approx((0.1, 4), abs=MM)
    assert on_block(186)[::2] == approx((1, 6), abs=MM)
    assert trace.states[-1].grounded


def test_a_wall_scrapes_a_rider_off_and_does_not_crush():
    add_mesh("Floor", levels.floor() - (0, 0, 2))
    add_mesh("Wall", levels.box(1, 2, -9, 9, 0.1, 9))
    glide(add_mesh("Deck", DECK), (2, 0, 0))
    trace = run((4, IDLE))
    assert trace.states[-1].position == approx((0.7, 0, -2), abs=MM)
    assert events_of(trace) == ["land"]


CRUSHERS = {
    "pusher": (levels.box(-5, -1, -2, 2, 0, 3), (1, 0, 0), 3.4),
    "fast pusher": (levels.box(-5, -1, -2, 2, 0, 3), (34, 0, 0), 0.1),
    "press": (levels.box(-2, 2.5, -2, 2, 3, 4), (0, 0, -1), 1.2),
}


@pytest.mark.parametrize("name", CRUSHERS)
def test_a_crush_is_an_event_and_a_respawn_on_this_side_of_the_wall(name):
    shape, velocity, time = CRUSHERS[name]
    add_floor()
    add_mesh("Wall", levels.wall((3, -50), (3, 50), 0, 9))
    glide(add_mesh("Crusher", shape), velocity)
    trace = run((time + 0.1, IDLE))
    crush, respawn = trace.events[:2]
    assert (crush.type, crush.object, respawn.type, respawn.tick) == (
        "crush",
        "Crusher",
        "respawn",
        crush.tick,
    )
    assert crush.tick / 60 == approx(time, abs=1.01 / 60)
    assert path_of(trace)[:, 0].max() <= 2.7 + MM
    assert path_of(trace)[:, 2].min() >= -MM


def test_a_lift_crushes_against_a_ceiling_and_the_respawn_is_where_it_was_safe():
    add_mesh("Floor", levels.box(-9, -3, -3, 3, -1, 0))
    add_mesh("Roof", levels.sheet(-3, 3, -3, 3, 3))
    key_linear(add_mesh("Lift", DECK), "location", {49: (0, 0, 0), 97: (0, 0, 2)})
    trace = run((1.5, EAST), (2.5, IDLE), at=(-6, 0, 0))
    assert events_of(trace) == ["crush", "respawn"]
    assert trace.states[-1].position == approx((-4.3, 0, 0), abs=0.1)


def test_a_cut_in_the_animation_leaves_the_rider_behind():
    add_mesh("Floor", levels.floor() - (0, 0, 3))
    deck = add_mesh("Deck", DECK)
    deck.driver_add("location", 0).driver.expression = "50 * (frame > 12)"
    assert run((2, IDLE)).states[-1].position == approx((0, 0, -3), abs=MM)


def test_a_route_can_head_for_a_moving_object():
    add_floor()
    glide(add_object("Hare", location=(0, 4, 1)), (2, 0, 0))
    route = {
        "steps": [{"seconds": 9, "toward": "Hare"}],
        "expect": [{"reach": "Hare", "within": 0.1}],
    }
    outcome = api.run(route)
    assert outcome.passed
    assert outcome.trace.states[-1].position[0] == approx(2 * outcome.trace.duration, abs=0.4)


@pytest.mark.parametrize("wait", [0, 0.5])
def test_a_jump_at_a_vehicle_s_front_wall_stays_on_the_vehicle(wait):
    glide(add_mesh("Bus", levels.join(DECK, levels.box(0.3, 0.5, -3, 3, 0, 9))), (8, 0, 0))
    trace = run((wait, EAST), (1.5, EAST, "jump"))
    assert path_of(trace)[:, 0] == approx(8 * times_of(trace), abs=0.002)


@pytest.mark.parametrize("first_scale", [0, 0.01])
def test_a_block_that_grows_from_flat_does_not_launch_its_rider(first_scale):
    add_mesh("Floor", levels.floor() - (0, 0, 1))
    block = add_mesh("Block", levels.box(-1, 1, -1, 1, -1, 1))
    key_linear(block, "scale", {1: (1, 1, first_scale), 49: (1, 1, 3)})
    trace = run((3, IDLE), at=(0, 0, first_scale))
    assert path_of(trace)[:, 2].max() == approx(3, abs=MM)
    assert max(state.velocity[2] for state in trace.states) == approx(1.5, abs=0.05)


def test_with_no_fixed_ground_the_respawn_is_on_the_platform():
    glide(add_mesh("Raft", DECK), (5, 0, 0))
    trace = run((1, NORTH), (4, IDLE))
    assert events_of(trace) == ["respawn"]
    assert trace.states[-1].position[0] == approx(25, abs=0.2)


def test_a_bake_lines_up_under_time_stretching(scene):
    lift = glide(add_mesh("Lift", DECK), (2, 0, 0))
    scene.render.frame_map_new = 200
    root = api.add_character(world_path(lift, [2])[0])
    api.bake(root, add_take(root, (2, IDLE)))
    assert world_path(root, range(2, 98)) == approx(world_path(lift, range(2, 98)), abs=0.005)


@pytest.mark.parametrize("height", [0, 3])
def test_a_take_that_starts_on_a_mover_or_its_ledge_outlives_a_new_name(height):
    deck = glide(add_mesh("Deck", levels.box(1, 9, -9, 9, height - 0.2, height)), (0, 1, 0))
    root = api.add_character((0.6, 0, 1.1) if height else (2, 0, 0))
    take = add_take(root, (0.15, EAST), (2, IDLE))
    api.trim_take(take, 24, 48)
    assert take.trace.states[0].platform == "Deck"
    deck.name = "Ferry"
    assert path_of(api.resimulate(root, take).trace) == approx(path_of(take.trace), abs=1e-9)
