"""What it costs to play a frame of the library in a step of a take, and to join two frames.

A step costs as far as its frame's path is from the take's, and a join as far as its two poses are
apart. The fallback is one more frame, with a fixed cost and a pose of its own in each step. So the
search also finds where that meets the capture best.
"""

import numpy as np

from ...core.vectors import Floats, Integers
from ..signals import dilated
from .captures import RATE
from .database import FALLBACK, Database
from .features import Features, distances, exact
from .queries import STEP, Queries

FALLING_BACK = 5.0
"""For a step. Capture that is steadily about 40% too slow or too fast costs as much."""
BUILT_IN_JUMP = 4
"""Times that. No performer jumps with a capsule's even speed, so a jump may fit far worse."""
PLAIN = 3.0
"""For a step that is not in the style asked for."""
WALKING_PACE = 1.46
"""About 1.7 m/s for a person. A path cannot tell a slow jog from a brisk walk, so this does."""
OTHER_GAIT = 2.0
"""For a step of a run under that pace, or of a walk over it."""
JOIN, SEAM = 6.0, 7.0
"""For a join between two captures, and for one with the fallback, which is another performer."""
UNALIKE = 20.0
"""Past this squared distance, as from standing to a crouch, a join costs only as the distance."""
LEAST_LOOP = 0.6
"""In seconds. A join that went back by less would repeat part of a stride."""
RATE_SHARE = 0.45
"""Of a difference in pace, that is made up by the play rate."""
RATE_RANGE = 0.15
"""The most that the play rate differs from 1."""
EARLY = 2.5
"""The frames by which a take-off may be hurried or held."""
FLIGHT_FACTOR = 1.5
"""By which a jump may be longer or shorter than its capture."""
RUN_UP = 10
"""The steps before a jump in which it is looked ahead to."""
MISSED_JUMP = 70.0
NOISES = 0.08, 1.0
"""The greatest random cost, in the first performance and in the others."""
NOISE_TIME = 2
"""The seconds that it lasts. Since it changes, no one best stride loops."""


class Costs:
    """`places` are frames of the database, with fractions."""

    def __init__(self, database: Database, queries: Queries, performance: int) -> None:
        self.database, self.queries = database, queries
        self._frames, self._performance = database.frames, performance
        self._may_run = dilated(queries.paces, RUN_UP // 2, RUN_UP // 2) > WALKING_PACE

    def misfits(self, step: int, frames: Integers) -> Floats:
        """For a step of the usual length, whether or not it can be played."""
        database, queries = self.database, self.queries
        gaps = self._frames.paths.take(frames, axis=0) - queries.paths[step]
        costs = np.einsum("ij,ij->i", gaps, gaps) + database.oddness[frames]
        is_running, may_walk = self._frames.is_running[frames], queries.paces[step] <= WALKING_PACE
        costs += OTHER_GAIT * ~np.where(is_running, self._may_run[step], may_walk)
        seed = int(queries.times[step] / NOISE_TIME) * 10_007 + self._performance
        costs += NOISES[self._performance > 0] * _noise(frames // (NOISE_TIME * RATE), seed)
        if style := queries.styles[step]:
            costs += PLAIN * (database.style_of[frames] != style)
        return np.asarray(costs)

    def of_playing(self, step: int, places: Floats) -> Floats:
        """It is infinite where that cannot be done."""
        database, queries, frames = self.database, self.queries, np.rint(places).astype(int)
        costs, styles = self.misfits(step, frames), database.style_of[frames]
        is_able = queries.is_open[step] & ((styles == 0) | (styles == queries.styles[step]))
        fallback = FALLING_BACK + PLAIN * bool(queries.styles[step]) + NOISES[self._performance > 0]
        if queries.is_jump[step]:
            flights = self._frames.flights[frames]
            seconds = np.maximum(flights, 1) / RATE, queries.seconds[step]
            excess = (np.maximum(*seconds) / np.minimum(*seconds) - 1) / (FLIGHT_FACTOR - 1)
            is_able &= (flights > 0) & (excess <= 1)
            costs, fallback = costs + excess**2, fallback * BUILT_IN_JUMP
        else:
            slack = EARLY * queries.is_jump[step + 1 : step + 2].any()
            is_able &= self._played_to(step, places) <= database.until[places.astype(int)] + slack
        costs = np.where(places == FALLBACK, fallback, np.where(is_able, costs, np.inf))
        return np.asarray(costs * queries.seconds[step] / STEP)

    def of_missing_a_jump(self, step: int, frames: Integers) -> Floats | float:
        """An estimate. Jumps are rare in a library, so what leads to one must be kept in view."""
        ahead, times = (
            np.flatnonzero(self.queries.is_jump[step : step + RUN_UP]),
            self.queries.times,
        )
        if not len(ahead):
            return 0.0
        wait, until = (times[step + ahead[0]] - times[step]) * RATE, self.database.until[frames]
        is_due = np.abs(until - frames - wait) <= EARLY + RATE_RANGE * wait
        return np.asarray(MISSED_JUMP * ~(is_due & (self._frames.flights[until] > 0)))

    def of_joining(self, step: int, sources: Floats, targets: Floats) -> Floats:
        """[sources, targets]."""
        gaps = distances(self._poses(step, sources), self._poses(step, targets))
        gaps = np.minimum(gaps, np.sqrt(gaps * UNALIKE))
        is_seam, back = (
            (sources == FALLBACK)[:, None] != (targets == FALLBACK),
            sources[:, None] - targets,
        )
        costs = np.where((back >= -EARLY) & (back < LEAST_LOOP * RATE), np.inf, gaps + JOIN)
        # Much of the fallback's distance is the same at any moment.
        return np.where(is_seam, gaps / 2 + SEAM, costs)

    def ends(self, step: int, places: Floats) -> Floats:
        """Where each has got to when the step is over."""
        if self.queries.is_jump[step]:
            return np.asarray(places + self._frames.flights[places.astype(int)])
        return np.minimum(self._played_to(step, places), self.database.until[places.astype(int)])

    def _played_to(self, step: int, places: Floats) -> Floats:
        paces = self._frames.paces[np.rint(places).astype(int)].astype(float)
        changes = np.clip(RATE_SHARE * (self.queries.paces[step] - paces), -RATE_RANGE, RATE_RANGE)
        return places + exact((1 + changes) * self.queries.seconds[step] * RATE) * (
            places > FALLBACK
        )

    def _poses(self, step: int, places: Floats) -> Features:
        poses = self._frames.poses[np.rint(places).astype(int)].astype(np.float32)
        poses[places == FALLBACK] = self.queries.poses[step]
        return np.asarray(poses)


def _noise(numbers: Integers, seed: int) -> Floats:
    """From 0 to 1. It is a hash, which unlike a generator is the same in every NumPy."""
    prime = 1_000_003
    mixed = (numbers.astype(np.int64) * 7919 + seed * 104_729 + 1) % prime
    return np.asarray(mixed**3 % prime / prime)
