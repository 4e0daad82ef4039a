"""Seeded notes on takes that are played in a level, and a search that says which can be done."""

import math

import numpy as np

from bl_ext.user_default.traverse.addon.core.errors import TraverseError
from bl_ext.user_default.traverse.addon.core.work import finish
from bl_ext.user_default.traverse.addon.directing import edits
from bl_ext.user_default.traverse.addon.directing.anchors import standing_place
from bl_ext.user_default.traverse.addon.directing.beats import beats_of
from bl_ext.user_default.traverse.addon.directing.plans import Source
from bl_ext.user_default.traverse.addon.directing.solver import Solver
from bl_ext.user_default.traverse.addon.simulation.commands import Command, rounded_move
from bl_ext.user_default.traverse.addon.simulation.controller import Controller
from bl_ext.user_default.traverse.addon.simulation.trace import Start

from .runs import DEFAULTS, replay, towards

WITHIN = 0.05


def played_take(world, start, rng, seconds=12):
    """As a person plays: steered by mouse, with jumps, stops, a try at each wall, and rewinds."""
    controller = Controller(world, DEFAULTS, Start(tuple(start)), 1)
    yaw = rng.uniform(0, 360)
    for _ in range(400):
        began = len(controller.trace.commands)
        if began >= 60 * seconds and controller.state.grounded:
            break
        turn, rests = rng.normal(0, 0.9), rng.random() < 0.15
        held = {"sprint"} if rng.random() < 0.3 else set()
        jumps_at = rng.integers(12, 40) if rng.random() < 0.7 else -99
        climbs, kicks = rng.random() < 0.6, rng.random() < 0.5
        for tick in range(rng.integers(50, 110)):
            state, yaw = controller.state, yaw + turn + rng.normal(0, 0.3)
            kicks_now = kicks and state.on_wall and not state.grounded and tick % 8 == 0
            buttons = held | {"jump"} if 0 <= tick - jumps_at < 6 or kicks_now else held
            buttons = buttons | {"climb"} if climbs and state.on_wall else buttons
            is_resting = rests and state.grounded
            move = Command(rounded_move(*towards(yaw)), frozenset(buttons))
            controller.tick(Command() if is_resting else move)
        if controller.state.on_wall:
            yaw += rng.choice([-1, 1]) * rng.uniform(60, 170)
        if controller.state.respawns or controller.state.vertical_speed < -18:
            controller.rewind(max(0, began - 40))
            yaw = rng.uniform(0, 360)
    return controller.trace


def random_note(source, rng):
    """A beat, and a place within a metre that its handle could be dragged to. None if it is not."""
    beat = source.beats[rng.integers(1, len(source.beats) - 1)]
    state = source.trace.states[beat.tick - (beat.type == "climb_end")]
    way, reach = np.array([*towards(rng.uniform(0, 360)), 0]), rng.uniform(0.1, 1)
    if state.ledge or not state.grounded:
        x, y, *_ = state.ledge.normal if state.ledge else state.wall_normal
        way = np.array([-y, x, 0]) * rng.choice([-1, 1]) if state.ledge or state.on_wall else way
        return beat, tuple((beat.position + way * reach).tolist())
    point = tuple((beat.position + way * reach).tolist())
    found = standing_place(source.world.solid, DEFAULTS, point, 1.0)
    return (beat, found[0]) if found and math.dist(found[0], beat.position) <= 1 else None


def directed(source, beat, position):
    """The new trace and the beats that were said to move too, or None if it is refused."""
    try:
        plan = edits.direct(source, beat, position)
        return finish(Solver(plan).solve()).trace(), plan.followers
    except TraverseError:
        return None


def followers_of(source, beat, position):
    try:
        return edits.direct(source, beat, position).followers
    except TraverseError:
        return []


def faults(source, beat, position, trace, followers):
    """What is wrong with a note that was accepted."""
    found = [] if replay(trace, source.world).states == trace.states else ["it does not replay"]
    olds, news = (
        [b for b in beats if b.type != "stop"] for beats in (source.beats, beats_of(trace, 24))
    )
    if [old.type for old in olds] != [new.type for new in news]:
        return [*found, "its moves are not the same"]
    for old, new in zip(olds, news, strict=True):
        miss = np.subtract(new.position, position if old == beat else old.position)
        if (ledge := trace.states[new.tick].ledge) and old != beat:
            miss = [miss @ (-ledge.normal[1], ledge.normal[0], 0)]
        if old not in followers and math.hypot(*miss) > WITHIN:
            found.append(f"{old.name} is {math.hypot(*miss):.2f} m off")
    if beat.type == "stop" and not any(
        math.dist(state.position, position) <= WITHIN and not any(state.input_velocity)
        for state in trace.states
    ):
        found.append("it does not stop there")
    return found


def notes_on(world, starts, count, seed):
    rng = np.random.default_rng(seed)
    for _ in range(100 * count):
        source = Source(played_take(world, starts[rng.integers(len(starts))], rng), world)
        for _ in range(4 if len(source.beats) > 2 else 0):
            if note := random_note(source, rng):
                yield source, *note
                if (count := count - 1) == 0:
                    return
