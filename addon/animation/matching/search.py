"""Choose a frame of the library for every step of a take, by dynamic programming.

A step costs as far as its frame's path is from the take's, and a join as far as its two poses are
apart. Playing on is free. The fallback is one more frame, with a fixed cost and its own pose, so
the search also finds where it meets the capture best. Only the cheapest ways are kept at each step,
and only the best frames for the step are joined to, so the time does not grow with the library.
"""

import math
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats, Integers
from ...core.work import Work
from ..path import POSING
from ..signals import joined, taken
from .captures import RATE
from .database import FALLBACK, Database
from .features import Features, distances, exact
from .queries import STEP, Queries

KEPT, SOURCES, TARGETS, TRIED = 256, 48, 256, 12_000
"""At each step: the ways that play on, those that may join, the frames that they may join, and
the most frames of a style that those are found among."""
FALLING_BACK, PLAIN, JOIN = 2.3, 1.3, 1.4
"""The costs of a step of the fallback, of one that is not in the style asked for, and of a join."""
UNLIKE, SEAM = 0.35, 5.0
"""The fallback is another performer. So only a share of its pose's distance counts, and a join with
it costs more."""
FORESIGHT = 3
"""A way is ranked as if its last step's cost went on for so many more."""
LEAST_RUN, LEAST_LOOP = 0.35, 0.6
"""In seconds: between two joins, and by which one may go back. A stride takes longer than that."""
RATE_SHARE, RATE_RANGE = 0.6, 0.22
"""The share of a difference in pace that is made up by the play rate, and the most that is."""
EARLY, LONGEST_FLIGHT = 2.5, 1.5
"""The frames by which a take-off may be hurried or held, and the factor that a flight may be."""
RUN_UP, MISSED_JUMP = 1.0, 30.0
"""In these seconds before a jump, a way that leads to none is ranked as if it cost so much more."""
WHIMS, WHIM_TIME = (0.03, 0.3), 2.0
"""The greatest random cost, in the first performance and in the others, and the seconds that it
lasts. It keeps one best stride from looping."""
LOT = np.random.default_rng(0).integers(0, 65, 4099) / 64


class _Ways(NamedTuple):
    places: Floats
    """The frame at which each starts the step."""
    totals: Floats
    ranks: Floats
    joined_at: Floats
    parents: Integers
    """Among the ways of the step before."""


class Search:
    def __init__(self, database: Database, queries: Queries, performance: int) -> None:
        self._database, self._frames, self._queries = database, database.frames, queries
        self._performance = performance

    def spans(self, pins: Floats) -> Work[Floats]:
        """[steps, 2] of the frames at which each starts and ends. Those of `pins` are kept."""
        ends = np.zeros(0)
        ways = _Ways(ends, ends, ends, ends, ends.astype(int))
        steps: list[tuple[Floats, Integers]] = []
        for step, pin in enumerate(pins):
            if np.isnan(pin[0]):
                ways = self._free(step, ways, ends)
                ends = self._ends(step, ways.places)
                yield POSING
            else:
                ways, ends = self._pinned(step, ways, ends, pin[0]), pin[1:]
            steps.append((np.column_stack([ways.places, ends]), ways.parents))
        spans, way = np.empty_like(pins), int(ways.ranks.argmin())
        for step, (own, parents) in reversed(list(enumerate(steps))):
            spans[step], way = own[way], parents[way]
        # A take-off has been moved onto its beat, and the step before it plays up to that.
        is_near = (np.abs(spans[1:, 0] - spans[:-1, 1]) <= EARLY) & (spans[:-1, 0] > FALLBACK)
        spans[:-1, 1] = np.where(is_near, spans[1:, 0], spans[:-1, 1])
        return spans

    def _free(self, step: int, ways: _Ways, ends: Floats) -> _Ways:
        queries, time = self._queries, self._queries.times[step]
        on = ways._replace(places=ends, parents=np.arange(len(ends)))
        found = [self._played_on(step, on)]
        is_beat = queries.is_jump[max(step - 2, 0) : step + 2].any()
        sources = taken(on, on.joined_at <= time - LEAST_RUN)
        sources = taken(sources, np.argsort(sources.totals, kind="stable")[:SOURCES])
        if step and not (found[0].places == FALLBACK).any():
            sources = on  # Every other way may end, so one that falls back is always needed.
        elif is_beat and step:
            sources = taken(on, on.parents[:0])
        else:
            sources = joined([sources, taken(on, on.places == FALLBACK)]) if step else sources
        if len(sources.places) or not step:
            found.append(self._joined(step, sources, self._targets(step)))
        ways = joined(found)
        ways = taken(ways, np.isfinite(ways.totals))
        ways = taken(ways, np.argsort(ways.totals, kind="stable"))
        return taken(ways, np.unique(np.rint(ways.places), return_index=True)[1])

    def _played_on(self, step: int, on: _Ways) -> _Ways:
        if self._queries.is_jump[step]:
            until = self._database.until[on.places.astype(int)]
            is_near = np.abs(until - on.places) <= EARLY
            on = taken(on._replace(places=until * 1.0), is_near)
        costs = self._costs(step, on.places)
        debts = self._debts(step, on.places.astype(int)) + FORESIGHT * costs
        on = on._replace(totals=on.totals + costs, ranks=on.totals + costs + debts)
        order = np.argsort(np.where(on.places == FALLBACK, -np.inf, on.ranks), kind="stable")
        return taken(on, order[:KEPT])

    def _pinned(self, step: int, ways: _Ways, ends: Floats, place: float) -> _Ways:
        time, zero = self._queries.times[step], np.zeros(1)
        if len(ends) < 2:
            is_on = len(ends) and abs(ends[0] - place) <= EARLY
            since = ways.joined_at if is_on else zero + (time if step else -np.inf)
            return _Ways(zero + place, zero, zero, since, zero.astype(int))
        costs = self._join_costs(step, ends, np.array([place]))[:, 0]
        costs += JOIN * (ways.joined_at > time - LEAST_RUN)
        is_on = (np.abs(ends - place) <= EARLY) & ((ends == FALLBACK) == (place == FALLBACK))
        best = np.argmin(ways.totals + np.where(is_on, 0, costs), keepdims=True)
        return _Ways(zero + place, zero, zero, zero + time, best)

    def _joined(self, step: int, sources: _Ways, targets: Floats) -> _Ways:
        costs, time = self._costs(step, targets), self._queries.times[step]
        if not step:
            since, parents = np.full(len(targets), -np.inf), np.zeros(len(targets), int)
            return _Ways(targets, costs, (1 + FORESIGHT) * costs, since, parents)
        table = sources.totals[:, None] + self._join_costs(step, sources.places, targets)
        totals, parents = table.min(axis=0) + costs, sources.parents[table.argmin(axis=0)]
        return _Ways(targets, totals, totals + FORESIGHT * costs, 0 * targets + time, parents)

    def _join_costs(self, step: int, sources: Floats, targets: Floats) -> Floats:
        gaps = distances(self._poses(step, sources), self._poses(step, targets))
        is_seam = (sources == FALLBACK)[:, None] != (targets == FALLBACK)
        backwards = sources[:, None] - targets
        gaps[(backwards > -EARLY) & (backwards < LEAST_LOOP * RATE)] = np.inf
        return np.where(is_seam, UNLIKE * np.minimum(gaps, 1e3) + SEAM, gaps + JOIN)

    def _poses(self, step: int, places: Floats) -> Features:
        poses = self._frames.poses[np.rint(places).astype(int)]
        poses[places == FALLBACK] = self._queries.poses[step]
        return np.asarray(poses)

    def _targets(self, step: int) -> Floats:
        """The frames that suit a step best, and the fallback."""
        database, queries = self._database, self._queries
        if not queries.is_open[step]:
            return np.array([FALLBACK], float)
        if queries.is_jump[step]:
            return np.append(FALLBACK, np.flatnonzero(self._frames.flights)).astype(float)
        pools = [database.targets[style] for style in sorted({0, queries.styles[step]})]
        # A large library shows a different part of its frames to each step.
        count, strides = round(queries.times[step] / STEP), (len(p) // TRIED + 1 for p in pools)
        tried = np.concatenate(
            [p[count * 7919 % n :: n] for p, n in zip(pools, strides, strict=True)]
        )
        if len(tried) > TARGETS:
            costs = self._misfits(step, tried) + self._debts(step, tried) / FORESIGHT
            tried = tried[costs <= np.partition(costs, TARGETS)[TARGETS]][: 2 * TARGETS]
        return np.append(FALLBACK, tried).astype(float)

    def _debts(self, step: int, frames: Integers) -> Floats | float:
        """A jump is rare in a library, so the frames that lead to one in time are ranked higher."""
        queries, until = self._queries, self._database.until[frames]
        coming = queries.times[step:][: round(RUN_UP / STEP)][
            queries.is_jump[step:][: round(RUN_UP / STEP)]
        ]
        if not len(coming):
            return 0.0
        wait = (coming[0] - queries.times[step]) * RATE
        is_due = np.abs(until - frames - wait) <= EARLY + RATE_RANGE * wait
        return np.asarray(MISSED_JUMP * ~(is_due & (self._frames.flights[until] > 0)))

    def _misfits(self, step: int, frames: Integers) -> Floats:
        database, queries = self._database, self._queries
        gaps = self._frames.paths.take(frames, axis=0) - queries.paths[step]
        costs = np.einsum("ij,ij->i", gaps, gaps) + database.oddness[frames]
        turn = int(queries.times[step] / WHIM_TIME) * 577 + self._performance * 1237
        lots = LOT[(frames // round(WHIM_TIME * RATE) * (1 + turn % 4098) + turn) % len(LOT)]
        costs += WHIMS[self._performance > 0] * lots
        if style := queries.styles[step]:
            costs += PLAIN * (database.style_of[frames] != style)
        return np.asarray(costs)

    def _costs(self, step: int, places: Floats) -> Floats:
        """Of playing a step from each. It is infinite where that cannot be done."""
        database, queries, frames = self._database, self._queries, np.rint(places).astype(int)
        costs, styles = self._misfits(step, frames), database.style_of[frames]
        is_able = queries.is_open[step] & ((styles == 0) | (styles == queries.styles[step]))
        until, flights = database.until[places.astype(int)], self._frames.flights[frames]
        if queries.is_jump[step]:
            seconds = np.maximum(flights, 1) / RATE, queries.seconds[step]
            excess = (np.maximum(*seconds) / np.minimum(*seconds) - 1) / (LONGEST_FLIGHT - 1)
            is_able &= (flights > 0) & (excess <= 1)
            costs += excess**2 / 2
        else:
            is_leaving = queries.is_jump[step + 1 : step + 2].any()
            is_able &= self._ends(step, places, False) <= until + EARLY * is_leaving
        # No performer jumps with a capsule's even speed, so a jump is allowed a worse fit.
        fallback = FALLING_BACK * (1 + 3 * queries.is_jump[step]) + PLAIN * bool(
            queries.styles[step]
        )
        costs = np.where(places == FALLBACK, fallback, np.where(is_able, costs, math.inf))
        return np.asarray(costs * queries.seconds[step] / STEP)

    def _ends(self, step: int, places: Floats, is_bounded: bool = True) -> Floats:
        queries, frames = self._queries, np.rint(places).astype(int)
        if queries.is_jump[step]:
            return np.asarray(places + self._frames.flights[frames])
        gaps = queries.paces[step] - self._frames.paces[frames].astype(float)
        rates = 1 + np.clip(RATE_SHARE * gaps, -RATE_RANGE, RATE_RANGE)
        ends = places + exact(rates * queries.seconds[step] * RATE) * (places > FALLBACK)
        return np.minimum(ends, self._database.until[places.astype(int)] if is_bounded else np.inf)
