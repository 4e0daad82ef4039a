"""Hold the reach map and the route search against random play."""

import math

import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.analysis import reach
from bl_ext.user_default.traverse.addon.core.work import finish
from bl_ext.user_default.traverse.addon.navigation.moves import checked_moves
from bl_ext.user_default.traverse.addon.navigation.route_search import Terms
from bl_ext.user_default.traverse.addon.simulation.trace import Start
from support.random_play import play, random_commands

from .runs import DEFAULTS

MOST_RUNS = 400


def reach_map(world, start, moves=None, settings=DEFAULTS):
    return finish(
        reach.reach_map(world, Terms(settings, Start(tuple(start)), checked_moves(moves), 1))
    )


def places_stood_on(world, start, count, seed=0):
    """Half are where a jump or a climb ended, well above the place that it left."""
    rng, plain, gained = np.random.default_rng(seed), [], []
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
        plain += [stood[index] for index in rng.integers(len(stood), size=2)]
        gained += [ups[index] for index in rng.permutation(len(ups))[:2]]
        if len(gained) >= count // 2:
            break
    return plain[: count - len(gained[: count // 2])], gained[: count // 2]


def held(found, places):
    return sum(kind_at(found, place) != reach.NOT_REACHED for place in places)


def reached_places(found, count, seed=0):
    reached = [
        spot.position
        for spot in found.spots
        if spot.kind != reach.NOT_REACHED and not spot.is_margin
    ]
    return [reached[i] for i in np.random.default_rng(seed).permutation(len(reached))[:count]]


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
