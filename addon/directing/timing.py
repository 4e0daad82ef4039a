"""How long a leg waits and runs, so that it is on time if its speeds allow."""

import math
from typing import NamedTuple

import numpy as np

from ..simulation.settings import Settings
from ..simulation.trace import Trace
from .run_path import RunShape

SHORTEST_WAIT = 0.1
"""In seconds. A hold that is shortened to make up time stays a hold."""
SLOWEST_PACE = 0.4
"""One that begins at rest waits there, sooner than go slower than this."""
MOST_TRIES = 24


class Timing(NamedTuple):
    wait: int
    ticks: int


class RunClock:
    def __init__(self, shape: RunShape, old: Trace, settings: Settings, pace: float) -> None:
        self._shape, self._settings = shape, settings
        states = old.states[shape.leg.run.start : shape.leg.run.stop + 1]
        tops = [settings.crouch_speed if each.crouched else settings.top_speed for each in states]
        # A landing or a dash can leave it faster than it can run.
        self._tops = np.maximum(tops, np.hypot(*shape.leg.velocities.T) * min(pace, 1))
        self.natural = self._natural(pace)
        """The ticks that it takes at the pace that was played, or the fewest over that."""

    def strain(self, ticks: int) -> float:
        """Over 1, the path asks for more speed or acceleration than there is."""
        path, settings = self._shape.path(ticks), self._settings
        tops = self._tops[np.round(path.phases).astype(int)]
        ends = np.hypot(*path.velocities[[0, -1]].T).max()
        speed = (np.hypot(*path.velocities.T) / np.maximum(tops, max(ends, 1e-9))).max()
        change = np.hypot(*path.changes.T).max() * settings.tick_rate
        return max(float(speed) / 1.0001, float(change) / max(settings.acceleration, 1e-9))

    def _natural(self, pace: float) -> int:
        shape = self._shape
        usual = max(1, round(len(shape.leg.run) / shape.step / pace))
        played = shape.leg.length
        eased = sum(1 - each / pace for each in shape.end_paces(pace)) * min(shape.ease, usual / 2)
        longer = (shape.path(usual).length - played) / max(played, 0.5)
        wanted = max(1, round(usual * (1 + longer) + eased / 2))
        return self.nearest(wanted, 3 * wanted + self._settings.tick_rate)

    def nearest(self, wanted: int, furthest: int) -> int:
        """The first that can be run, on the way from one count to another; or the least strain."""
        shares = np.linspace(0, 1, MOST_TRIES) ** 2
        strains = {}
        for ticks in dict.fromkeys(
            np.round(wanted + (furthest - wanted) * shares).astype(int).tolist()
        ):
            strains[ticks] = self.strain(ticks)
            if strains[ticks] <= 1:
                break
        return int(min(strains, key=strains.__getitem__))


def on_time(
    clock: RunClock | None, usual: Timing, spare: int, least_wait: int | None, must: bool
) -> Timing:
    """To fill `spare` ticks. If that cannot be done: as usual, or if it `must`, as near as can be.

    `least_wait` is None if it has nowhere to wait.
    """
    if least_wait is None:
        wait = 0
    elif least_wait or usual.wait:
        wait = max(least_wait, spare - usual.ticks)
    else:
        wait = max(0, spare - math.ceil(usual.ticks / SLOWEST_PACE))
    if clock is None:
        return Timing(wait, 0) if must or wait == spare else usual
    ticks = max(spare - wait, 1)
    if must:
        return Timing(wait, ticks if ticks == usual.ticks else clock.nearest(ticks, usual.ticks))
    is_possible = ticks == spare - wait and (ticks == usual.ticks or clock.strain(ticks) <= 1)
    return Timing(wait, ticks) if is_possible else usual
