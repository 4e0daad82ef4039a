"""Steering that stops the solver or a follower when it has spent its budget."""

import math

from ..kinematics.capsule import Surface
from ..routes.effort import Effort
from ..routes.steering import Meter, Steering
from ..simulation.commands import Command
from ..simulation.controller import Controller

WEDGED = 20
"""Ticks for walking into a steep slope or under a sloping roof, which is tried as a step."""


class SpentError(Exception):
    """A job has used up its budget."""


class CountedSteering(Steering):
    """It counts each tick's effort on its meter, and stops whatever steers it at a limit."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, Meter())
        self.limit, self._effort = math.inf, Effort(controller.world)

    def spend(self, ticks: int) -> None:
        self.meter.ticks += ticks
        if self.meter.ticks > self.limit:
            raise SpentError

    def play(self, command: Command) -> None:
        self.controller.tick(command)
        before, touches = int(self._effort.ticks), self.controller.context.touches
        self._effort.charge(self.controller)
        can_step = self.state.grounded and self.settings.step_height > 0
        is_wedged = can_step and any(
            each.surface in (Surface.STEEP, Surface.CEILING) for each in touches
        )
        self.spend(int(self._effort.ticks) - before + WEDGED * is_wedged)
