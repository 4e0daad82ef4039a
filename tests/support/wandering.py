"""Hold the reach map and the route search against random play."""

import math

import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.analysis import ledge_map, reach
from bl_ext.user_default.traverse.addon.core.work import finish
from bl_ext.user_default.traverse.addon.navigation.moves import checked_moves
from bl_ext.user_default.traverse.addon.navigation.terms import Terms
from bl_ext.user_default.traverse.addon.simulation.state import CLIMBING
from bl_ext.user_default.traverse.addon.simulation.trace import Start
from support.random_play import play, random_commands

from .runs import DEFAULTS

MOST_RUNS = 250


def reach_map(world, start, moves=None, settings=DEFAULTS):
    return finish(
        reach.reach_map(world, Terms(settings, Start(tuple(start)), checked_moves(moves), 1))
    )


def places_stood_on(world, start, count, seed=0):
    """Up to half are where a jump or a climb ended, well above the place that it left.

    It also gives the lip of each ledge that was climbed.
    """
    rng, plain, gained, lips = np.random.default_rng(seed), [], [], set()
    for _ in range(MOST_RUNS):
        trace = play(world, DEFAULTS, start, random_commands(rng, 2400, DEFAULTS.tick_rate))
        stood, ups, last = [], [], trace.states[0]
        for state in trace.states:
            if state.respawns:
                break
            if state.grounded:
                stood.append(state.position)
                ups += [state.position] * (state.position[2] > last.position[2] + 0.6)
                last = state
        plain += [stood[index] for index in rng.integers(len(stood), size=4)]
        gained += [ups[index] for index in rng.permutation(len(ups))[:4]]
        lips |= {state.ledge.lip for state in trace.states if state.activity == CLIMBING}
        if len(gained) >= count // 2:
            break
    return plain[: count - len(gained[: count // 2])], gained[: count // 2], sorted(lips)


def held(found, places):
    """How many are within a tile and a half of a place that was reached."""
    reached = np.array([spot.position for spot in found.spots if spot.kind != reach.NOT_REACHED])
    return sum(np.linalg.norm(reached - at, axis=1).min() <= 1.5 * found.cell for at in places)


def off_the_ledge_map(world, lips):
    """Those that are over a radius from every stretch that can be grabbed."""
    stretches = finish(ledge_map.ledge_map(world, DEFAULTS, 1))
    ends = np.array([(each.start, each.end) for each in stretches if not each.refusal])
    points = np.concatenate([ends[:, 0], ends.mean(axis=1), ends[:, 1]])
    return [lip for lip in lips if np.linalg.norm(points - lip, axis=1).min() > DEFAULTS.radius]


def reached_places(found, count, seed=0):
    order = np.random.default_rng(seed).permutation(len(found.places))
    return [found.places[index].position for index in order[:count]]


def solve(world, start, goal, **options):
    """The trace of a route to the goal, which has been replayed to it, or None."""
    route = api.find_route(start, goal, world=world, **options)
    if route is None:
        return None
    trace = api.simulate(route, world)
    assert trace.states[-1].grounded
    assert np.linalg.norm(np.subtract(trace.states[-1].position, goal)) <= 0.5
    return trace


def kind_at(found, position):
    """Of the plainest spot of a reach map within a cell and a half."""
    near = (s.kind for s in found.spots if math.dist(s.position, position) <= 1.5 * found.cell)
    order = [*(move.name for move in found.moves), reach.NOT_REACHED]
    return min(near, key=order.index, default=reach.NOT_REACHED)
