"""A follower goes the leader's way, at its distance, and never through it."""

import itertools
import json
import math

import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.core.work import finish
from bl_ext.user_default.traverse.addon.directing import following
from bl_ext.user_default.traverse.addon.directing.beats import is_at_rest
from bl_ext.user_default.traverse.addon.scene.samples import demo_course
from bl_ext.user_default.traverse.addon.simulation.controller import Controller
from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS
from bl_ext.user_default.traverse.addon.simulation.settings import with_values
from bl_ext.user_default.traverse.addon.simulation.trace import Start
from support import notes, random_play
from support.levels import box, floor, role, world_of
from support.performances import mouse_steps
from support.runs import DEFAULTS, EAST, IDLE, NORTH, WEST, Run, replay
from support.scenes import add_floor, add_mesh, add_take, key_linear, steps

MOVES = {"jump", "climb", "wall_jump", "vault", "wall_run", "slide", "air_jump", "dash", "ladder"}


def capsules(trace, times):
    """The feet and the height. A trace stays at its end."""
    rows = np.array([(*state.position, state.height) for state in trace.states])
    known = np.arange(len(rows)) / trace.tick_rate
    return np.column_stack([np.interp(times, known, column) for column in rows.T])


def least_gap(one, other):
    """Between the capsules' surfaces, at and between the ticks, but not across a respawn."""
    times = np.arange(0, max(one.duration, other.duration), 1 / 240)
    for tick in other.respawn_ticks:
        times = times[abs(times * other.tick_rate - tick + 0.5) >= 0.5]
    a, b = capsules(one, times), capsules(other, times)
    radii = one.settings.radius + other.settings.radius
    over = np.maximum(a[:, 2] - b[:, 2] - b[:, 3], b[:, 2] - a[:, 2] - a[:, 3]) + radii
    return np.hypot(np.linalg.norm((a - b)[:, :2], axis=1), np.maximum(over, 0)).min() - radii


def follow(world, leader, at, distance=3.0, **changes):
    """Holds every follower to what is always promised."""
    settings = with_values(leader.settings, changes)
    trace = finish(following.follow(world, settings, Start(at), leader, distance))
    assert replay(trace, world).states == trace.states
    assert trace.frame == leader.frame
    assert trace.duration >= leader.duration
    assert is_at_rest(trace.states[-1])
    assert not trace.respawn_ticks
    assert least_gap(trace, leader) > -1e-3
    return trace


def after(run, at=(-3, 0, 0), distance=3.0, **changes):
    return follow(run.world, run.trace, at, distance, **changes)


def moves(trace):
    return [event.type for event in trace.events if event.type in MOVES]


def speeds(trace):
    return np.array([math.hypot(*state.input_velocity) for state in trace.states])


def presses(trace, button):
    held = (button in command.buttons for command in trace.commands)
    return sum(is_held for is_held, _ in itertools.groupby(held))


def end(trace):
    return trace.states[-1].position


def over_a_gap(run_on):
    """The gap is from 6 to 8, and the jump lands at 8.6."""
    run = Run(box(-9, 6, -2, 2, -1, 0), box(8, 30, -2, 2, -1, 0))
    return run.go(1.45, EAST).until("land", EAST, "jump").go(run_on, EAST).go(1)


@pytest.mark.parametrize("distance", [0.8, 2.0, 6.0])
@pytest.mark.parametrize("tick_rate", [24, 60, 144])
def test_it_keeps_its_distance_round_a_corner(distance, tick_rate):
    run = Run(floor()).go(3, (0.8, 0)).go(3, (0, 0.8)).go(0.5)
    trace = after(run, (-distance, 0, 0), distance, tick_rate=tick_rate)

    times = np.arange(1, run.trace.duration, 0.1)
    ours, theirs = capsules(trace, times), capsules(run.trace, times)
    # On a path that goes east and then north, the way so far is x + y.
    assert (theirs - ours)[:, :2].sum(axis=1) == pytest.approx(distance, abs=0.3)
    assert end(trace) == pytest.approx(run.position - (0, distance, 0), abs=0.06)
    assert np.minimum(abs(ours[:, 1]), abs(ours[:, 0] - run.position[0])).max() < 0.3


def test_behind_a_steady_leader_its_speed_and_heading_are_steady():
    world = world_of(floor())
    route = [step | {"hold": []} for step in mouse_steps(20)]
    leader = api.simulate({"steps": route}, world)
    trace = follow(world, leader, (-3, 0, 0))

    steady = slice(120, len(leader.commands) - 30)
    assert speeds(trace)[steady] == pytest.approx(DEFAULTS.walk_speed, rel=0.06)
    assert presses(trace, "sprint") <= 1

    def tremor(each):
        return np.diff([state.heading for state in each.states[steady]], 2).std()

    assert tremor(trace) < tremor(leader) / 2


def test_it_sprints_once_to_catch_up():
    run = Run(floor()).go(8, EAST).go(0.5)
    trace = after(run, (-12, 0, 0))

    assert presses(trace, "sprint") == 1
    # It has 9 m to make up, at 3 m/s.
    assert run.path[360, 0] - trace.states[360].position[0] == pytest.approx(3, abs=0.15)


def test_it_stops_and_goes_on_with_the_leader():
    run = Run(floor()).go(2, EAST).go(2).go(2, EAST).go(0.5)
    trace = after(run)

    assert is_at_rest(trace.states[200])
    assert trace.states[200].position == pytest.approx(run.path[200] - (3, 0, 0), abs=0.06)


def test_it_ignores_which_way_the_leader_faces():
    run = Run(floor()).go(1, EAST).go(1, EAST, "jump").go(2, EAST)
    plain = after(run)
    run.trace.commands = [command._replace(face=NORTH) for command in run.trace.commands]

    assert after(run).commands == plain.commands


@pytest.mark.parametrize("distance", [1.0, 4.0])
def test_it_makes_every_move_of_the_demo_course(scene, distance):
    demo_course.add_demo_course(scene)
    world = api.load_world()
    leader = api.simulate(json.loads(demo_course.ROUTE.read_text()), world)
    trace = follow(world, leader, (-1, 0, 0), distance)

    assert moves(trace) == moves(leader)
    # The leader stays where the pad throws it, so the follower lands short, on the same tower.
    assert "launch" in [event.type for event in trace.events]
    assert end(trace)[2] == pytest.approx(end(leader)[2])
    assert math.dist(end(trace), end(leader)) == pytest.approx(min(distance, 2.2), abs=0.3)


@pytest.mark.parametrize(
    "changes",
    [{}, {"tick_rate": 24}, {"walk_speed": 2.5}, {"radius": 0.45}]
    + [PRESETS[name] for name in ("Platformer", "Godot", "Unreal", "Unity")],
)
def test_it_jumps_a_gap_with_its_own_settings(changes):
    run = over_a_gap(4)
    trace = after(run, **changes)

    assert moves(trace) == ["jump"]
    assert end(trace) == pytest.approx(run.position - (3, 0, 0), abs=0.1)


@pytest.mark.parametrize("distance", [0.6, 1.5])
def test_it_lands_beside_a_leader_who_stops_on_the_landing(distance):
    run = over_a_gap(0)
    trace = after(run, distance=distance)

    assert moves(trace) == ["jump"]
    assert end(trace)[0] > 8
    assert math.dist(end(trace), run.position) < distance + 0.6


@pytest.mark.parametrize("distance", [0.6, 1.5])
def test_it_waits_at_the_edge_if_there_is_no_room_beside_the_leader(distance):
    run = Run(box(-9, 6, -2, 2, -1, 0), box(8, 9.2, -0.4, 0.4, -1, 0))
    trace = after(run.go(1.45, EAST).until("land", EAST, "jump").go(1), distance=distance)

    assert not moves(trace)
    assert 5 < end(trace)[0] < 6


def test_it_stops_under_a_jump_where_there_is_ground():
    run = Run(floor()).go(2, EAST).until("land", EAST, "jump").go(1)

    assert end(after(run, distance=1.5)) == pytest.approx(run.position - (1.5, 0, 0), abs=0.06)


def test_it_crouches_where_the_leader_did():
    run = Run(floor(), box(4.5, 6, -9, 9, 1.3, 5)).go(1, EAST).go(2, EAST, "crouch").go(3, EAST)
    trace = after(run.go(0.5))

    assert presses(trace, "crouch") == 1
    assert end(trace) == pytest.approx(run.position - (3, 0, 0), abs=0.06)


def up_a_wall(*more):
    run = Run(floor(20), box(5, 19, -3, 3, 0, 2), *more)
    return run.go(1.5, EAST).until("climb_end", EAST, "climb").go(2.5, EAST).go(0.5)


def test_it_goes_round_by_the_stairs_if_it_cannot_climb():
    run = up_a_wall(*(box(5, 8, 3, 8 - n, 0, 0.4 * (n + 1) - 0.05) for n in range(5)))
    trace = after(run, climb=False, jump_speed=0)

    assert end(trace) == pytest.approx(run.position - (3, 0, 0), abs=0.1)


def test_with_no_other_way_it_says_when_and_where():
    with pytest.raises(api.TraverseError, match=r"on frame \d+ the follower is stuck at \(4\."):
        after(up_a_wall(), climb=False, jump_speed=0)


@pytest.mark.parametrize("preset", ["Action", "Human", "Unity"])
@pytest.mark.parametrize("at", [(-3, 0, 0), (2, 0, 0), (0, 0.8, 0)])
def test_it_steps_aside_on_a_bridge_and_falls_in_behind(preset, at):
    run = Run(box(-30, 30, -1.1, 1.1, -1, 0), **PRESETS[preset]).go(4, EAST).go(8, WEST).go(1)
    trace = after(run, at)

    assert all(state.grounded for state in trace.states)
    assert end(trace) == pytest.approx(run.position + (3, 0, 0), abs=0.15)


def test_a_sprinter_does_not_leap_through_it_between_ticks():
    run = Run(floor(), tick_rate=10, sprint_speed=20).go(2, EAST, "sprint").go(3, WEST, "sprint")
    after(run.go(1))


def test_with_no_room_to_step_aside_it_says_when():
    walls = box(-5, 20, 0.4, 1, 0, 9), box(-5, 20, -1, -0.4, 0, 9), box(-5, -4, -1, 1, 0, 9)
    run = Run(floor(), *walls).go(2, EAST).go(4, WEST)

    with pytest.raises(api.TraverseError, match=r"on frame \d+ the follower has no room"):
        after(run)


def test_it_does_not_fall_after_a_leader_who_respawns():
    run = Run(box(-9, 10, -2, 2, -1, 0)).until("respawn", EAST).go(0.5).go(3, WEST).go(0.5)

    assert end(after(run)) == pytest.approx(run.position + (3, 0, 0), abs=0.1)


def test_it_takes_up_the_trail_of_a_leader_who_is_put_back_behind_it():
    volumes = role("checkpoint", box(1, 2, -2, 2, 0, 2)), role("kill", box(15, 16, -2, 2, 0, 2))
    run = Run(floor(), *volumes).until("respawn", EAST).go(3, EAST).go(3, NORTH).go(0.5)

    assert end(after(run)) == pytest.approx(run.position - (0, 3, 0), abs=0.1)


@pytest.mark.parametrize("gap", [0.05, 1.5])
def test_it_closes_up_to_catch_the_same_ferry(scene, gap):
    add_mesh("Near", box(-10, 0, -3, 3, -1, 0))
    add_mesh("Far", box(12 + 2 * gap, 30, -3, 3, -1, 0))
    ferry = add_mesh("Ferry", box(gap, gap + 4, -2, 2, -0.5, 0))
    key_linear(ferry, "location", {40: (0, 0, 0), 136: (8, 0, 0)})
    world = api.load_world()
    character = api.Character(world, (-4, 0, 0))
    crossing = (0.75, EAST, *["jump"] * (gap > 1))
    rows = (0.9, EAST), crossing, (0.25, EAST), (4, IDLE), (0.1, EAST), crossing, (2, EAST)
    for step in steps(*rows):
        for _ in range(round(60 * step["seconds"])):
            character.tick(step["move"], step["hold"])
    trace = follow(world, character.trace, (-6, 0, 0), 5.0)

    assert trace.states[240].platform
    assert end(trace) == pytest.approx(np.subtract(character.position, (5, 0, 0)), abs=0.1)


@pytest.mark.parametrize("seed", range(200, 212))
def test_it_follows_play_in_a_cluttered_room(seed):
    rng = np.random.default_rng(seed)
    world, wait = world_of(random_play.random_level(rng)), [random_play.Command()] * 120
    first, second = (end(random_play.play(world, DEFAULTS, (x, 0, 5.5), wait)) for x in (0, -1.5))
    trace = follow(world, notes.played_take(world, first, rng), second)

    assert moves(trace)


@pytest.mark.parametrize("distance", [0.59, -1, math.nan, math.inf])
def test_a_distance_must_leave_room_for_both(distance):
    with pytest.raises(api.TraverseError, match=r"must be at least 0\.6 m"):
        after(Run(floor()).go(1, EAST), distance=distance)


def test_it_may_start_touching_the_leader_but_not_inside_it():
    run = Run(floor()).go(1, EAST)
    after(run, (-0.6, 0, 0), 0.6)

    with pytest.raises(api.TraverseError, match="on frame 1 the follower starts inside the leader"):
        after(run, (-0.5, 0, 0))


@pytest.mark.parametrize("seconds", [0, 1])
def test_it_walks_up_to_a_leader_who_stands_still(seconds):
    trace = after(Run(floor()).go(seconds), (0, 8, 0))

    assert end(trace) == pytest.approx((0, 3, 0), abs=0.06)


def test_it_gives_up_when_its_budget_is_spent(monkeypatch):
    monkeypatch.setattr(following, "BUDGET", 0)
    monkeypatch.setattr(following, "TRIES", 1)

    with pytest.raises(api.TraverseError, match="limit of tries"):
        after(up_a_wall(), climb=False, jump_speed=0)


def test_a_refusal_plays_no_more_ticks_than_its_budget_with_its_searches(monkeypatch):
    world, played, tick = world_of(floor()), itertools.count(), Controller.tick
    leader = api.simulate({"steps": mouse_steps(30)}, world)
    monkeypatch.setattr(Controller, "tick", lambda *given: (next(played), tick(*given)))

    with pytest.raises(api.TraverseError, match="is stuck"):
        follow(world, leader, (-3, 0, 0), lock_axis="x")
    assert next(played) < following.BUDGET + following.TRIES * len(leader.commands)


@pytest.mark.parametrize("distance", [1, 3, 6])
def test_it_makes_a_slowed_vault_once_and_as_slowly(scene, distance):
    add_floor()
    add_mesh("Fence", box(4, 4.25, -3, 3, 0, 1))
    take = add_take(api.add_character(), (1.5, EAST, "climb"), (3, EAST), preset="Parkour")
    leader = api.set_duration(take, 1, 48).trace
    trace = follow(api.load_world(), leader, (-distance, 0, 0), distance)

    assert moves(trace) == ["vault"]
    ours, theirs = (sum(not state.grounded for state in each.states) for each in (trace, leader))
    assert ours == pytest.approx(theirs, abs=4)
