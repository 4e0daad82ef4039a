"""After a change to a take, find which frames must be posed again. The rest keep their keys.

A bake leaves a trail of its strides and its planted feet. Near a change the gait is free, and
further off it keeps to those strides and spots. So the new poses soon agree with the old, and are
faded into them there.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.vectors import Floats
from ..curves.sampled_fit import Marks
from ..replay.sampler import Sampler
from .path import SLOW
from .signals import dilated, nearness, runs_of, slopes_of
from .solve.contacts import LIMBS, LimbContact
from .sources.directions import Strides
from .sources.phases import ADJUSTING
from .turning import EASY

MOVED, TURNED, STRETCHED = 0.02, 1.0, 0.05
"""In metres, degrees and a share of its pace: the least change to a path that counts."""
FADE = 0.25
"""In seconds."""
LAST_STEPS = 0.6
"""In seconds before a stop. They decide how it stands, so they are kept if they can be."""


class Trail(NamedTuple):
    """Each is [frames, columns]."""

    phases: Floats
    leads: Floats
    held: Floats
    stretches: Floats
    spots: Floats
    """Where each foot is planted in the world, or NaN."""

    @staticmethod
    def blank(count: int) -> "Trail":
        phases, leads, held, stretches = (np.zeros((count, width)) for width in (1, 1, 5, 4))
        return Trail(phases, leads, held, stretches, np.full((count, 6), np.nan))

    def at(self, places: Floats) -> "Trail":
        """At indices that have fractions."""
        places = np.clip(places, 0, len(self.held) - 1)
        before, after = np.floor(places + 1e-3).astype(int), np.ceil(places - 1e-3).astype(int)
        nearest = Trail(*(column[places.round().astype(int)] for column in self))
        steps = (self.phases[after] - self.phases[before] + 0.5) % 1 - 0.5
        phases = self.phases[before] + steps * (places - before)[:, None]
        return nearest._replace(phases=np.where(np.isnan(phases), nearest.phases, phases))

    def assign(self, frames: slice | Marks, other: "Trail") -> None:
        for column, values in zip(self, other, strict=True):
            column[frames] = values

    def strides(self, is_free: Marks) -> Strides:
        phases, spots = (
            np.where(is_free[:, None], np.nan, each) for each in (self.phases, self.spots)
        )
        return Strides(phases[:, 0], self.leads[:, 0] * ~is_free, spots.reshape(-1, 2, 3))


def spots_of(contacts: Sequence[LimbContact], times: Floats) -> Floats:
    spots = np.full((len(times), 2, 3), np.nan)
    for each in (each for each in contacts if each.limb in LIMBS[:2]):
        is_down = (times > each.start - 1e-6) & (times < each.end + 1e-6)
        spots[is_down, LIMBS.index(each.limb)] = each.position
    return spots.reshape(-1, 6)


def unchanged(old: Sampler, old_times: Floats, new: Sampler, times: Floats) -> tuple[Marks, Marks]:
    """Where the old strides still hold, and where the old poses do.

    That is on each frame of the new path, whose moments were at the `old_times` before.
    """
    away = np.linalg.norm(old.position(old_times) - new.position(times), axis=1)
    away += np.abs(old.height(old_times) - new.height(times))
    turns = np.abs(old.heading(old_times) - new.heading(times))
    is_stretched = np.abs(slopes_of(old_times - times)) > STRETCHED * slopes_of(times)
    is_on_the_path = (away <= MOVED) & ~is_stretched
    return is_on_the_path & (turns <= EASY), is_on_the_path & (turns <= TURNED)


class Reach:
    """How far a change is felt. A flight or a climb passes it on whole, so only steps count."""

    def __init__(self, sampler: Sampler, times: Floats, rate: float, more: float) -> None:
        """`more` is in seconds, for a body that looks further ahead than a gait does."""
        states = [sampler.trace.states[tick] for tick in sampler.ticks_at(times)]
        self._grounded = np.array([state.grounded for state in states])
        self._moving = np.array([np.hypot(*state.input_velocity) > SLOW for state in states])
        self._rate, self._more = rate, more

    def free(self, changed: Marks) -> Marks:
        """The frames on which the gait need not keep to its old strides."""
        free = _spread(changed, self._grounded, (ADJUSTING + self._more) * self._rate)
        for run in runs_of(self._grounded & ~self._moving):
            stop = slice(max(run.start - round(LAST_STEPS * self._rate), 0), run.stop)
            earlier = changed[max(stop.start - round(LAST_STEPS * self._rate), 0) : stop.start]
            if run.start and not (changed[stop].any() or earlier.any()) and not free[stop][-1]:
                free[stop] = False
        return free

    def near(self, changed: Marks) -> Marks:
        """The frames that feel a change which leaves the strides as they were, such as a look."""
        return _spread(changed, np.ones(len(changed), bool), (ADJUSTING + self._more) * self._rate)

    def needed(self, free: Marks) -> Marks:
        """The frames to pose. The first and last of those are wrong, as they know no more."""
        steps = self._grounded & self._moving
        # Between those and the free frames there is room to fade out and in, and to agree.
        return _spread(free, steps, (3 * FADE + LAST_STEPS + self._more) * self._rate)

    def weights(self, free: Marks, old: Trail, new: Trail) -> Floats:
        """Of the new poses. They count for as long as a foot is planted where it was not."""
        apart = np.linalg.norm((old.spots - new.spots).reshape(-1, 2, 3), axis=2)
        differs = (apart > MOVED).any(axis=1)
        span, counts = FADE * self._rate, free.copy()
        for run in runs_of(dilated(free | differs, span, span) > 0):
            if free[run].any():
                ends = np.flatnonzero((free | differs)[run])[[0, -1]] + run.start
                counts[ends[0] : ends[1] + 1] = True
        return nearness(counts, span)


def _spread(marks: Marks, counted: Marks, span: float) -> Marks:
    """To all that is within a span of them, where only some frames count."""
    clock = np.cumsum(counted)
    marked = np.concatenate([[-np.inf], clock[marks], [np.inf]])
    after = np.searchsorted(marked, clock)
    return np.asarray(np.minimum(marked[after] - clock, clock - marked[after - 1]) <= span)
