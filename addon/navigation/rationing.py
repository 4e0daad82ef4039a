"""Which tries are worth making. Most of a search's speed, and most of what it can miss, is here."""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from ..core.vectors import Vec3
from . import flights, timing
from .moves import OTHER, Move
from .nodes import Node
from .screening import Mark, Screen
from .search import Search
from .siting import site_of
from .surfaces import Patch

TRIES_A_TARGET, TRIES_AGAIN = 3, 2
"""By each move, and by all of them for a target that has been reached at another time."""
TIMED_TRIES, TIMED_LOOKS = 6, 40
"""Of a target that has to be timed: how often it is played for, and how often weighed."""
LOOKS_A_SIDE = 4
"""A target that is hidden from so many places to one side is not looked for again from there."""
LOOKS_BY_WALLS = 12
ERA = 2.0
"""In seconds. In a hurry, a place that is got to this much later may find a door open, or shut."""


class Pair(NamedTuple):
    node: Node
    target: Patch
    away: float
    rise: float
    """The least gap and the least rise."""
    is_doubtful: bool = False
    """A plain jump should have done, and did not."""


class Allowance(NamedTuple):
    key: Hashable
    """What the tries are counted under."""
    most: int


class Rations:
    """Its counts are the search's, so a fork goes on with them."""

    def __init__(self, search: Search, screen: Screen) -> None:
        self._search, self._screen, self._mesh = search, screen, search.mesh
        self._counts, self._hurry = search.counts, search.order.hurries_until
        self._peak = screen.reach.top - flights.hands_of(self._mesh.settings, OTHER)
        self._least: dict[Hashable, float] = {}
        self._seen: dict[tuple[Patch, Patch], bool] = {}

    def is_wanted(self, node: Node, target: Patch, away: float) -> bool:
        search = self._search
        if isinstance(target, Mark):
            beyond = target.leads_to
            is_needless = beyond and (beyond in search.held or not beyond.floors)
            is_a_dead_end = self._counts["stuck", target.key[0]] >= TIMED_TRIES
            return not (is_needless or is_a_dead_end or self._counts["done", target.key])
        if target in search.times_to_beat and target.floors[0].layer and not target.body:
            return False  # A shortcut to a rim is one to the floor beside it.
        arrival = node.time + timing.LEAD + away / (self._mesh.settings.top_speed or 1)
        return search.is_wanted(target, arrival)

    def is_nearest(self, node: Node, target: Patch, away: float, rise: float) -> bool:
        """Or nearly so, of all the places at its height and to its side of a target."""
        if node.patch.body or target.body or node.closes < math.inf:
            return True
        direction, era = (
            _sector(target.floors[0].feet, node.floor.feet, 8),
            min(node.time, self._hurry) // ERA,
        )
        side = _name_of(target), direction, round(rise), node.move.rank, era
        least = self._least[side] = min(away, self._least.get(side, math.inf))
        return away < least + 2 * self._mesh.surfaces.cell

    def is_worth_it(self, pair: Pair, move: Move) -> bool:
        """For this move or any harder one. The cheapest checks come first."""
        node, target = pair.node, pair.target
        if not self.is_wanted(node, target, pair.away):
            return False
        if not (isinstance(target, Mark) or self._mesh.has_room(target, self._search.depth)):
            return False
        if move.origins:
            return self.takes(self.of_looks_by_walls(target, move))
        return bool(node.patch.body or target.body) or self._is_in_sight(node, target)

    def of_tries(self, pair: Pair, move: Move, is_timed: bool) -> Allowance:
        search, target = self._search, pair.target
        if target in search.held or target in search.stays or target in search.times_to_beat:
            # It is wanted only for another time, so all the moves share what is left.
            key = "again", target, self._hurry, len(search.stays.get(target, ()))
            return Allowance(key, TRIES_AGAIN)
        is_rim = not isinstance(target, Mark) and target.floors[0].layer
        most = TIMED_TRIES if is_timed else 1 if is_rim else TRIES_A_TARGET
        when = self._hurry if is_timed else None
        return Allowance(
            ("first", _name_of(target), move.name, when, pair.is_doubtful),
            1 if pair.is_doubtful else most,
        )

    def of_looks_by_walls(self, target: Patch, move: Move) -> Allowance:
        return Allowance(("by walls", target, move.name), LOOKS_BY_WALLS)

    def of_stops(self, pair: Pair, move: Move) -> Allowance:
        """Once a move from a patch has been stopped well short, it does not go that way again."""
        start, end = pair.node.floor.feet, pair.target.floors[0].feet
        level = round((end[2] - start[2]) / self._mesh.settings.height)
        return Allowance(("stops", pair.node.patch, move.name, _sector(start, end, 16), level), 1)

    def departures(self, pair: Pair, move: Move) -> Iterable[float]:
        node, had = pair.node, self._search.times_on(pair.target)
        key = "looks", _name_of(pair.target), move.name, len(had), self._hurry
        if not self.takes(Allowance(key, TIMED_LOOKS)):
            return []
        stay, reach = (node.time, node.closes), self._screen.reaches[move]
        return timing.departures(self._mesh, node.floor, stay, pair.target, reach, had, self._hurry)

    def has_left(self, allowance: Allowance) -> bool:
        return self._counts[allowance.key] < allowance.most

    def spend(self, allowance: Allowance, count: int = 1) -> None:
        self._counts[allowance.key] += count

    def takes(self, allowance: Allowance) -> bool:
        """Spend one, if there is any left."""
        self.spend(allowance)
        return self._counts[allowance.key] <= allowance.most

    def note_done(self, mark: Mark) -> None:
        self._counts["done", mark.key] = 1

    def note_stuck(self, mark: Mark) -> None:
        """It took hold of the thing and could not go on, as on a ladder with no way off."""
        self._counts["stuck", mark.key[0]] += 1

    def _is_in_sight(self, node: Node, target: Patch) -> bool:
        """By any flight, between the near ends of two patches or between their middles."""
        if (is_seen := self._seen.get((node.patch, target))) is not None:
            return is_seen
        surfaces, own, other = self._mesh.surfaces, node.patch.floors[0].feet, target.floors[0].feet
        side = "hidden", target, _sector(other, own, 4), round((own[2] - other[2]) / surfaces.layer)
        if self._counts[side] >= LOOKS_A_SIDE:
            return False
        start = _near_end(node.patch, other, surfaces.cell)
        lines = dict.fromkeys([(start, _near_end(target, start, surfaces.cell)), (own, other)])
        site, is_mark = site_of(self._mesh, node, None), isinstance(target, Mark)
        is_seen = any(site.sees(*line, self._peak, is_mark) for line in lines)
        self._counts[side] += not is_seen
        self._seen[node.patch, target] = is_seen
        return is_seen


def _name_of(target: Patch) -> Hashable:
    return target.key if isinstance(target, Mark) else target


def _sector(start: Vec3, end: Vec3, count: int) -> int:
    """Which of so many directions in plan a line is nearest to."""
    return round(math.atan2(end[1] - start[1], end[0] - start[0]) * count / math.tau) % count


def _near_end(patch: Patch, point: Vec3, cell: float) -> Vec3:
    """The floor that is nearest to a point in plan, but not right over or under it."""
    return min(patch.floors, key=lambda f: abs(math.dist(f.feet[:2], point[:2]) - 2 * cell)).feet
