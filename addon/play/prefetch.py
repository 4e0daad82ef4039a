"""Keep play from hitching: build collision cells before they are needed, a little at a time."""

import itertools
import time
from collections.abc import Iterator

from ..camera.views import BOOM_LENGTH
from ..kinematics.ledges import BEYOND
from ..simulation.controller import Controller

LEAD_TIME = 0.25
"""How far ahead of the character to build, in seconds at its present speed."""
FARTHEST_LEAD = 4.0
BUDGET = 0.0035
"""Seconds for the ticks and the building together. The last cell's build may run past it."""
MOST_AT_START = 200


class Prefetcher:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller

    def build_all(self) -> None:
        for _ in itertools.islice(self._around_character(), MOST_AT_START):
            pass

    def build_next(self, began: float) -> None:
        """Go on with the work, in the time that is left of an update that began then."""
        if time.perf_counter() < began + BUDGET:
            for _ in self._around_character():
                if time.perf_counter() > began + BUDGET:
                    break

    def _around_character(self) -> Iterator[None]:
        state, settings = self._controller.state, self._controller.trace.settings
        x, y, z = (
            at + min(max(speed * LEAD_TIME, -FARTHEST_LEAD), FARTHEST_LEAD) / 2
            for at, speed in zip(state.position, (*state.velocity[:2], 0.0), strict=True)
        )
        reach = min(
            settings.ledge_look_ahead + settings.radius + BEYOND, BOOM_LENGTH * settings.height
        )
        reach += abs(x - state.position[0]) + abs(y - state.position[1])
        top = z + 2 * settings.height
        box = (x - reach, x + reach, y - reach, y + reach, z - settings.height / 2, top)
        return self._controller.world.solid.grid.build_ahead(box, (x, y, z + settings.height / 2))
