"""Keep a character that enters moving on its way, while the player reaches for the keys."""

import math

from ..simulation.commands import Command, shared_buttons

LEAD_IN = 0.75
"""In seconds."""


class LeadIn:
    def __init__(self, command: Command, tick_rate: int) -> None:
        self._command, self._ticks = command, round(LEAD_IN * tick_rate)
        self._steered_on = math.inf

    def command(self, tick: int, own: Command, is_steering: bool) -> Command:
        """For a tick, given the player's own. A rewind takes back their steering too."""
        if tick <= self._steered_on:
            self._steered_on = tick if is_steering else math.inf
        if tick >= min(self._ticks, self._steered_on):
            return own
        held = self._command
        return own._replace(
            wish_direction=held.wish_direction if any(held.wish_direction) else own.wish_direction,
            buttons=shared_buttons(*sorted(own.buttons | held.buttons)),
            face=own.face if any(own.face) else held.face,
        )
