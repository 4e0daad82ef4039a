"""Author a run with no playing: follow a line, and press buttons at marks along it."""

import math
from dataclasses import dataclass

import numpy as np

from ..core.errors import TraverseError
from ..core.vectors import Floats, Vec3, heading_of
from ..simulation.commands import tapped_buttons
from ..simulation.controller import Controller
from .route import LONGEST_ROUTE
from .steering import Meter, Steering

SPACING = 0.05
LEAD = 2.0
"""In radii: how far along the line the character aims."""
ARRIVED = 0.1
PATIENCE = 3.0
"""Seconds with no progress after which it gives up."""
LONGEST_GUIDE = 50_000.0
LONGEST_RUN = LONGEST_ROUTE - 10
"""Seconds, which leave time to come to rest."""


@dataclass(frozen=True)
class Mark:
    button: str
    position: Vec3
    radius: float
    """A button is held this far before and after it, unless it is tapped: that is pressed at it."""


class Guide:
    """A line, measured in plan: a character cannot steer up or down."""

    def __init__(self, points: Floats, marks: list[Mark]) -> None:
        lengths = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points[:, :2], axis=0).T))])
        self.length = float(lengths[-1])
        if not SPACING <= self.length <= LONGEST_GUIDE:
            raise TraverseError(
                f"the curve must be from {SPACING} to {LONGEST_GUIDE:,.0f} m long, seen from above"
            )
        self._along = np.linspace(0, self.length, math.ceil(self.length / SPACING) + 1)
        self._points = np.column_stack([np.interp(self._along, lengths, axis) for axis in points.T])
        self.start: Vec3 = tuple(points[0].tolist())
        x, y, _ = self._points[1] - self._points[0]
        self.heading = round(heading_of(x, y), 4)
        nearest = (np.linalg.norm(self._points - mark.position, axis=1).argmin() for mark in marks)
        self._marks = [
            (float(self._along[index]), mark) for index, mark in zip(nearest, marks, strict=True)
        ]

    def follow(self, controller: Controller) -> bool:
        """Run to the end, and say whether it got there."""
        steering, settings = Steering(controller, Meter()), controller.trace.settings
        tapped = tapped_buttons()
        taps = sorted((along, mark.button) for along, mark in self._marks if mark.button in tapped)
        holds = [(along, mark) for along, mark in self._marks if mark.button not in tapped]
        reach = LEAD * settings.radius
        lead = math.ceil(max(reach, settings.sprint_speed / settings.tick_rate) / SPACING)
        index = waited = 0
        while waited < steering.ticks(PATIENCE) and controller.trace.duration < LONGEST_RUN:
            state = controller.state
            ahead = self._points[index : index + 2 * lead, :2] - state.position[:2]
            gained = int(np.hypot(*ahead.T).argmin())
            index, waited = index + gained, 0 if gained else waited + 1
            along = float(self._along[index])
            if self.length - along <= ARRIVED and state.grounded:
                steering.come_to_rest()
                return True

            # A tap is held while the character rises, and let go for a tick before the next.
            held = set(state.buttons & tapped if state.vertical_speed > 0 else ())
            if taps and along >= taps[0][0] - (reach if state.on_wall else 0):
                held.discard(taps[0][1])
                if taps[0][1] not in state.buttons:
                    held.add(taps.pop(0)[1])
            held.update(mark.button for at, mark in holds if abs(along - at) <= mark.radius)
            held.update(["climb"] if state.ledge else [])
            x, y, _ = steering.way_to(
                self._points[min(index + lead, len(self._points) - 1)].tolist()
            )
            braking = math.sqrt(settings.least_acceleration * (self.length - along))
            share = min(1.0, braking / (settings.walk_speed or 1))
            steering.tick((x * share, y * share), *sorted(held))
        return False
