"""What some ticks have cost, counted in plain ticks.

A tick beside something that deforms or tilts costs as much as many plain ones. That is worked out
from the sizes of what is near, and never timed or asked of a cache, so a job has the same answer
on every machine, whatever was asked before.
"""

from ..collision.movers import Mover
from ..collision.results import box_around
from ..collision.world import FOCUS, Moment, World
from ..core.vectors import Vec3
from ..simulation.controller import Controller

REBUILD = 4.0
"""Ticks for building the trees of a mover again, as each new tilt, scale or shape needs."""
BUILT_A_TICK = 400
"""And one more for every so many of its triangles."""
SWEPT_A_TICK = 2000
"""The triangles of a deforming mover near by that one tick can check for coming its way."""


class Effort:
    def __init__(self, world: World) -> None:
        self._movers = [each for each in (world.movers, world.moving_volumes) if each]
        self.ticks = 0.0
        self.slowest = 0.0, ""
        """The most that one mover has added to a tick, and its name."""
        self._remembered: dict[float, float] = {}
        """The frames that the level would still have in memory, with the share that each takes."""
        self._memory = 0.0

    def charge(self, controller: Controller) -> None:
        """For the tick that it has just played."""
        self.ticks += 1
        if not self._movers:
            return
        level, frame = controller.context.capsule.level, controller.frame
        if isinstance(level, Moment):
            for mover in level.rebuilt:
                self._add(REBUILD + _triangles(mover) / BUILT_A_TICK, mover.name)
            for mover in level.in_focus:
                if mover.deforms:
                    self._add(_triangles(mover) / SWEPT_A_TICK, mover.name)
        if frame not in self._remembered:
            self._charge_reading(frame, controller.state.position)

    def _charge_reading(self, frame: float, position: Vec3) -> None:
        box = box_around(position, FOCUS)
        costs = [cost for movers in self._movers for cost in movers.costs(frame, box)]
        for cost in costs:
            self._add(cost.ticks, cost.name)
        self._remembered[frame] = sum(cost.memory for cost in costs)
        self._memory += self._remembered[frame]
        while self._memory > 1 and self._remembered:
            self._memory -= self._remembered.pop(next(iter(self._remembered)))

    def _add(self, ticks: float, name: str) -> None:
        self.ticks += ticks
        self.slowest = max(self.slowest, (ticks, name))


def _triangles(mover: Mover) -> int:
    return sum(len(piece.mesh.triangles) for piece in mover.shape.pieces)
