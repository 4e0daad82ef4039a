"""Author a run with no playing: follow a line, and press buttons at marks along it."""

import math
from dataclasses import dataclass

import numpy as np

from ..core.errors import TraverseError
from ..core.vectors import Floats, Vec3, heading_of
from ..simulation.commands import BUTTONS, CLIMB, JUMP, Command, rounded_move
from ..simulation.controller import Controller
from ..simulation.state import ON_LEDGE
from .route import LONGEST_ROUTE

SPACING = 0.05
LEAD = 2.0
"""In radii: how far along the line the character aims."""
ARRIVED = 0.1
PATIENCE = 3.0
"""Seconds with no progress after which it gives up."""
LONGEST_GUIDE = 50_000.0


@dataclass(frozen=True)
class Mark:
    button: str
    position: Vec3
    radius: float
    """Crouch, sprint and climb are held this far before and after it. A jump is pressed at it."""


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
        settings = controller.trace.settings
        jumps = sorted(along for along, mark in self._marks if mark.button == "jump")
        index, waited, buttons = 0, 0, 0
        lead = math.ceil(
            max(LEAD * settings.radius, settings.sprint_speed / settings.tick_rate) / SPACING
        )
        while (
            waited < PATIENCE * settings.tick_rate
            and controller.trace.duration < LONGEST_ROUTE - PATIENCE
        ):
            state = controller.state
            ahead = self._points[index : index + 2 * lead, :2] - state.position[:2]
            gained = int(np.hypot(*ahead.T).argmin())
            index, waited = index + gained, 0 if gained else waited + 1
            along = float(self._along[index])
            x, y = self._points[min(index + lead, len(self._points) - 1), :2] - state.position[:2]
            if self.length - along <= ARRIVED and state.grounded:
                return self._come_to_rest(controller)

            # A jump is held to its apex, and let go for a tick before the next.
            is_rising = bool(buttons & JUMP) and state.vertical_speed > 0
            is_due = bool(jumps) and along >= jumps[0] - (
                LEAD * settings.radius if state.on_wall else 0
            )
            if is_due and not buttons & JUMP:
                jumps.pop(0)
                buttons = JUMP
            else:
                buttons = JUMP * (is_rising and not is_due)
            for at, mark in self._marks:
                if mark.button != "jump" and abs(along - at) <= mark.radius:
                    buttons |= BUTTONS[mark.button]
            if state.activity in ON_LEDGE:
                buttons |= CLIMB
            away = math.hypot(x, y) or 1.0
            braking = math.sqrt(settings.acceleration * (self.length - along)) / (
                settings.walk_speed or 1
            )
            share = min(1.0, braking) / away
            controller.tick(Command(rounded_move(x * share, y * share), buttons))
        return False

    @staticmethod
    def _come_to_rest(controller: Controller) -> bool:
        for _ in range(round(PATIENCE * controller.trace.tick_rate)):
            controller.tick(Command())
            if not any(controller.state.steered):
                break
        return True
