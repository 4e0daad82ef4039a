"""What a search has chosen, in a form that outlasts changes to the take and to the library."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.vectors import Floats, Integers
from ..signals import taken
from .database import Database
from .features import Features

TORN = 0.025
"""In seconds. Two steps can take up a smaller change of the time between them."""


def steps_at(starts: Floats, times: Floats) -> Integers:
    """The step that is under way at each time."""
    return np.maximum(np.searchsorted(starts, times + 1e-6) - 1, 0)


class Choices(NamedTuple):
    """Each has a row for every step."""

    times: Floats
    keys: NDArray[np.str_]
    """Of the part of the library that plays. One that no library has is chosen again."""
    spans: Floats
    """[steps, 2]: the frames of that part at the step's start and at its end."""
    paths: Features
    strides: Floats
    labels: NDArray[np.str_]
    """These three are what it was chosen for, as in `Queries`."""

    def places_in(self, database: Database) -> Floats:
        """The spans as frames of a database, or NaN where it cannot play them."""
        firsts = dict(zip(database.keys, database.firsts.tolist(), strict=False))
        places = self.spans + np.array([firsts.get(key, np.nan) for key in self.keys])[:, None]
        first, last = np.nan_to_num(places).astype(int).T
        is_flight = (database.frames.flights[first] == last - first) & (database.until[first] > 0)
        places[(database.until[first] < last) & ~is_flight] = np.nan
        return np.asarray(places)

    def delayed(self, delays: Floats) -> "Choices":
        """After a take's timing has changed. Steps that are pulled apart are chosen again."""
        is_torn = np.abs(np.diff(delays, append=delays[-1:])) > TORN
        moved = self._replace(times=self.times + delays, keys=np.where(is_torn, "", self.keys))
        return taken(moved, moved.times <= np.minimum.accumulate(moved.times[::-1])[::-1])
