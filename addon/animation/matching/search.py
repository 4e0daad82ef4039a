"""Choose a frame of the library for every step of a take, by dynamic programming.

It is a beam search. Only the cheapest candidates are kept at each step, and only the frames that
suit the step best are joined to. So no table of joins is needed, and the time does not grow with
the library. Each tie goes to the earlier candidate.
"""

from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats, Integers
from ...core.work import Work
from ...curves.sampled_fit import Marks
from ..path import POSING
from ..signals import joined, taken
from .costs import EARLY, JOIN, Costs
from .database import FALLBACK, Database
from .queries import STEP

KEPT, SOURCES = 256, 48
"""The candidates that play on at each step, and those that may join."""
TARGETS, TRIED = 256, 12_000
"""The frames that they may join, and the most frames of a style that those are found among."""
FORESIGHT = 3
"""A candidate is ranked as if its last step's cost went on for so many more."""
LEAST_RUN = 0.35
"""In seconds, between two joins."""


class _Beam(NamedTuple):
    """Each has a row for every candidate."""

    places: Floats
    """The frame of the database that it is at, with its fraction."""
    totals: Floats
    ranks: Floats
    joined_at: Floats
    parents: Integers
    """Among those of the step before."""


def search(costs: Costs, pins: Floats) -> Work[Floats]:
    """[steps, 2] of the frames at which each starts and ends. Those of `pins` are kept."""
    steps, arrived = list[tuple[Floats, Integers]](), None
    for step, pin in enumerate(pins):
        if np.isnan(pin[0]):
            beam = _searched(costs, step, arrived)
            ends = costs.ends(step, beam.places)
            yield POSING
        else:
            beam, ends = _pinned(costs, step, arrived, pin[:1]), pin[1:]
        steps.append((np.column_stack([beam.places, ends]), beam.parents))
        arrived = beam._replace(places=ends, parents=np.arange(len(ends)))
    spans, best = np.empty_like(pins), int(beam.ranks.argmin())
    for step, (own, parents) in reversed(list(enumerate(steps))):
        spans[step], best = own[best], parents[best]
    # A take-off has been moved onto its beat, and the step before it plays up to that.
    goes_on = _goes_on(costs.database, spans[:-1, 1], spans[1:, 0])
    spans[:-1, 1] = np.where(goes_on, spans[1:, 0], spans[:-1, 1])
    return spans


def _goes_on(database: Database, ends: Floats, starts: Floats) -> Marks:
    is_near = np.abs(starts - ends) <= EARLY
    return np.asarray(is_near & (database.parts_at(ends) == database.parts_at(starts)))


def _searched(costs: Costs, step: int, arrived: _Beam | None) -> _Beam:
    if arrived is None:
        beam = _joined(costs, step, None)
    else:
        beam, sources = _played_on(costs, step, arrived), _free_to_join(costs, step, arrived)
        beam = joined([beam, _joined(costs, step, sources)]) if len(sources.places) else beam
    order = np.argsort(beam.totals, kind="stable")[: np.count_nonzero(np.isfinite(beam.totals))]
    return taken(beam, order[np.unique(np.rint(beam.places[order]), return_index=True)[1]])


def _played_on(costs: Costs, step: int, beam: _Beam) -> _Beam:
    if costs.queries.is_jump[step]:
        until = costs.database.until[beam.places.astype(int)]
        beam = taken(beam._replace(places=until * 1.0), until - beam.places <= EARLY)
    own = costs.of_playing(step, beam.places)
    ahead = FORESIGHT * own + costs.of_missing_a_jump(step, beam.places.astype(int))
    beam = beam._replace(totals=beam.totals + own, ranks=beam.totals + own + ahead)
    order = np.argsort(np.where(beam.places == FALLBACK, -np.inf, beam.ranks), kind="stable")
    return taken(beam, order[:KEPT])


def _free_to_join(costs: Costs, step: int, beam: _Beam) -> _Beam:
    is_fallback, queries = beam.places == FALLBACK, costs.queries
    if not is_fallback.any():  # Any other candidate may run out, so one must fall back now.
        return beam
    if queries.is_jump[max(step - 2, 0) : step + 2].any():  # A blend would blur the push.
        return taken(beam, beam.parents[:0])
    order = np.argsort(beam.totals, kind="stable")
    is_free = beam.joined_at[order] <= queries.times[step] - LEAST_RUN
    is_among = (np.cumsum(is_free) <= SOURCES) | is_fallback[order]
    return taken(beam, order[is_free & is_among])


def _joined(costs: Costs, step: int, sources: _Beam | None) -> _Beam:
    """With no sources, the take may start from any frame."""
    targets = np.append(FALLBACK, _targets(costs, step)).astype(float)
    own, times = costs.of_playing(step, targets), np.full(len(targets), -np.inf)
    totals, parents = own, np.zeros(len(targets), int)
    if sources:
        table = sources.totals[:, None] + costs.of_joining(step, sources.places, targets)
        totals, parents = own + table.min(axis=0), sources.parents[table.argmin(axis=0)]
        times[:] = costs.queries.times[step]
    return _Beam(targets, totals, totals + FORESIGHT * own, times, parents)


def _targets(costs: Costs, step: int) -> Integers:
    database, queries = costs.database, costs.queries
    if not queries.is_open[step]:
        return np.empty(0, int)
    if queries.is_jump[step]:
        return np.flatnonzero(database.frames.flights)
    # A large library shows other frames to each step. A prime keeps them out of step with play.
    first, parts = round(queries.times[step] / STEP) * 7919, []
    for style in sorted({0, queries.styles[step]}):
        spacing = len(pool := database.targets[style]) // TRIED + 1
        parts.append(pool[first % spacing :: spacing])
    tried: Integers = np.concatenate(parts)
    if len(tried) <= TARGETS:
        return tried
    ranks = FORESIGHT * costs.misfits(step, tried) + costs.of_missing_a_jump(step, tried)
    return np.asarray(tried[ranks <= np.partition(ranks, TARGETS)[TARGETS]][: 2 * TARGETS])


def _pinned(costs: Costs, step: int, beam: _Beam | None, place: Floats) -> _Beam:
    best, zero, since = np.zeros(1, int), np.zeros(1), np.full(1, -np.inf)
    if beam:
        time, goes_on = costs.queries.times[step], _goes_on(costs.database, beam.places, place)
        if len(goes_on) > 1:
            joins = costs.of_joining(step, beam.places, place)[:, 0]
            joins += JOIN * (beam.joined_at > time - LEAST_RUN)
            best[:] = np.argmin(beam.totals + np.where(goes_on, 0, joins))
        since = np.where(goes_on[best], beam.joined_at[best], time)
    return _Beam(place, zero, zero, since, best)
