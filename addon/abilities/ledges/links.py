"""Climbs from the ground and from a jump, for the search and for Measure."""

from collections.abc import Iterator

import numpy as np

from ...analysis.lanes import Lane
from ...analysis.obstacles import jump_onto
from ...core.vectors import Floats, Vec2, Vec3
from ...navigation import flights
from ...navigation.gaps import Gap, Reach
from ...navigation.moves import Move, Moves
from ...navigation.rollout import Attempt, Phase, rollout
from ...routes.steering import EXACT, Steering
from ...simulation import registry
from ...simulation.settings import Settings

REACHING = 0.3
"""Seconds for which it walks at a ledge with the button down."""


def _standing(settings: Settings) -> Reach:
    highest = settings.height / 2 + settings.ledge_max
    return Reach.level(settings, settings.step_height, highest, settings.ledge_look_ahead)


def reach(settings: Settings, moves: Moves) -> Reach:
    jumps = flights.flights_of(settings, moves, registry.declared(Move)["jump"]) * ("jump" in moves)
    both = _standing(settings), flights.reach_of(settings, jumps, settings.hand_reach)

    def range_to(rises: Floats) -> Floats:
        return np.maximum(*(each.at_each(rises) for each in both))

    return Reach(settings, max(each.top for each in both), range_to)


def attempts(gap: Gap) -> Iterator[Attempt]:
    site, settings = gap.site, gap.site.settings
    is_in_reach = settings.step_height < gap.rise <= settings.height / 2 + settings.ledge_max
    is_near = gap.away < settings.ledge_look_ahead + 3 * site.surfaces.cell
    if is_in_reach and is_near and gap.is_seen(0.0):
        yield _climb(site.start, gap.direction)
    if "jump" in site.moves:
        yield from flights.attempts(gap, registry.declared(Move)["jump"], settings.hand_reach)


def _climb(start: Vec3, direction: Vec2) -> Attempt:
    return Attempt(start, (Phase(direction, ("climb",), seconds=REACHING),))


def get_onto_ledge(steering: Steering, lane: Lane, moves: tuple[str, ...]) -> Iterator[None]:
    began = steering.checkpoint()
    yield from jump_onto(steering, lane, moves)
    steering.restore(began)
    steering.go_to(lane.goal, EXACT, stop=False)
    if rollout(steering, _climb(steering.state.position, flights.AHEAD)):
        yield
