"""Time during play: running, slow motion, pause, single ticks, rewinding and the pre-roll."""

import math
from collections.abc import Callable

from ..routes.route import LONGEST_ROUTE
from ..simulation.commands import Command
from ..simulation.controller import Controller

SPEEDS = (1.0, 0.5, 0.25)
REWIND_SPEED = 2.0
REWIND_TAP = 0.1
"""Seconds that a press of rewind goes back at once, so that a tap does something."""
PRE_ROLL = 1.0


class Transport:
    """`head` is the tick on screen. The controller is run just far enough to be past it."""

    def __init__(self, controller: Controller, next_command: Callable[[], Command]) -> None:
        self._controller, self._next_command = controller, next_command
        self._trace = controller.trace
        self._punch_in = len(self._trace.commands)
        self.speed, self.is_paused, self.is_rewinding = SPEEDS[0], False, False
        self.head = max(0.0, self._punch_in - PRE_ROLL * self._trace.tick_rate)

    @property
    def pre_roll_left(self) -> float:
        """Seconds until the keys take over. Until then, what is on screen was played before."""
        return max(0.0, len(self._trace.commands) - 1 - self.head) / self._trace.tick_rate

    @property
    def is_full(self) -> bool:
        return self._trace.duration >= LONGEST_ROUTE

    def advance(self, seconds: float) -> None:
        if self.is_rewinding:
            self.go_back(seconds * REWIND_SPEED * self.speed)
        elif not self.is_paused:
            self._run_to(self.head + seconds * self.speed * self._trace.tick_rate)

    def toggle_pause(self) -> None:
        self.is_paused, self.head = not self.is_paused, math.ceil(self.head)

    def single_tick(self) -> None:
        self.is_paused = True
        self._run_to(math.ceil(self.head) + 1)

    def next_speed(self) -> None:
        self.speed = SPEEDS[(SPEEDS.index(self.speed) + 1) % len(SPEEDS)]

    def go_back(self, seconds: float) -> None:
        self.head = max(0.0, self.head - seconds * self._trace.tick_rate)
        self._controller.rewind(math.ceil(self.head))
        self._punch_in = min(self._punch_in, math.ceil(self.head))

    def restart(self) -> None:
        self._controller.rewind(self._punch_in)
        self.head = max(0.0, self._punch_in - PRE_ROLL * self._trace.tick_rate)

    def _run_to(self, head: float) -> None:
        while len(self._trace.commands) < head and not self.is_full:
            self._controller.tick(self._next_command())
        self.head = min(head, len(self._trace.commands))

    @property
    def status(self) -> str:
        if self.is_rewinding or self.is_paused:
            return "Rewinding" if self.is_rewinding else "Paused"
        if self.pre_roll_left:
            return f"Yours in {self.pre_roll_left:.1f} s"
        return "Playing" if self.speed == 1 else f"Playing at {self.speed:.0%}"
