"""What a search is made of, and the orders in which it can do its work."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..core.vectors import Vec3
from ..kinematics.ground import Footing
from .links import Link
from .moves import Move
from .surfaces import Floor, Patch

WALKING, STEPPING, LOOKING = -1.0, -0.75, -0.5
"""As difficulties: sure walks come first, then the others, then looking round, and then tries."""


class Order(NamedTuple):
    priority: Callable[[int, float, Vec3, float], Any]
    """Of a job, by its move's rank, its cost so far, its position and its difficulty."""
    hurries_until: float = 0.0
    """Before this time, a sooner way to a place replaces the one that is known."""
    horizon: float = math.inf
    """It does not go on from a place that it gets to later than this."""
    cost_of_waiting: float = 0.02
    """For a second. It is small where any way will do, or all else would be tried meanwhile."""
    pace: float = 1.0
    """A factor on the time of all that is not played at a set moment."""


PLAINEST_FIRST = Order(lambda rank, cost, _position, difficulty: (rank, difficulty, cost))
"""All that a plainer move reaches is found first, and the easiest tries before the rest."""


def soonest_first(until: float) -> Order:
    return Order(lambda _rank, cost, _position, _difficulty: cost, until, until, 1.0)


class Edge(NamedTuple):
    """How a node is got to from its parent."""

    link: Link | None = None
    """None for a walk."""
    footing: Footing | None = None
    """In the raster of its floor. None on clear floor."""
    is_low: bool = False
    """It crouches on the way."""
    crouched: bool = False
    """It is crouched at the end."""


@dataclass(slots=True, eq=False)
class Node:
    floor: Floor
    time: float
    cost: float
    """The time, and more for each move, so that a route makes none that a detour saves."""
    move: Move
    """The hardest that it takes to get here."""
    parent: "Node | None" = None
    opens: float = 0.0
    closes: float = math.inf
    edge: Edge = Edge()  # noqa: RUF009
    is_goal: bool = False

    @property
    def feet(self) -> Vec3:
        return self.edge.footing.position if self.edge.footing else self.floor.feet

    @property
    def link(self) -> Link | None:
        return self.edge.link

    @property
    def patch(self) -> Patch:
        assert self.floor.patch
        return self.floor.patch

    def can_take(self, link: Link, slack: float) -> bool:
        """Whether it is here, give or take some seconds, at a time when a link sets out."""
        return self.time <= link.closes + 1e-9 and link.opens <= self.closes + slack

    def chain(self) -> list["Node"]:
        """From the start."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes[::-1]
