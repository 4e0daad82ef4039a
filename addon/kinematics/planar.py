"""The nearest move in plan that a few straight barriers allow."""

import math
from collections.abc import Sequence

from ..core.vectors import Vec2

Barrier = tuple[float, float, float]
"""`a`, `b` and `least`: a move is allowed if `a x + b y >= least`."""
PARALLEL = 1e-9


def nearest_allowed(x: float, y: float, barriers: Sequence[Barrier], slack: float) -> Vec2 | None:
    """The allowed point nearest to (x, y), or None. A barrier may be missed by `slack`."""
    best_x, best_y = x, y
    for count, (a, b, least) in enumerate(barriers):
        if a * best_x + b * best_y >= least - slack:
            continue
        # The answer is now on this barrier's line: start at the nearest point and slide along it.
        squared = a * a + b * b
        if squared < PARALLEL:
            return None
        push = (least - a * x - b * y) / squared
        best_x, best_y = x + a * push, y + b * push
        earlier = barriers[:count]
        for other_a, other_b, other_least in earlier:
            short = other_least - other_a * best_x - other_b * best_y
            if short > slack:
                rate = other_b * a - other_a * b
                if abs(rate) < PARALLEL:
                    return None
                best_x, best_y = best_x - b * short / rate, best_y + a * short / rate
        if any(p * best_x + q * best_y < limit - 2 * slack for p, q, limit in earlier):
            return None
    return best_x, best_y


def clipped(velocity: Vec2, normals: Sequence[Vec2]) -> Vec2:
    """A velocity less its parts that point into some walls."""
    barriers = [(x, y, 0.0) for x, y in normals]
    return nearest_allowed(velocity[0], velocity[1], barriers, 1e-9) or (0.0, 0.0)


def against(dx: float, dy: float) -> tuple[Vec2, ...]:
    """The normal of a wall that would stop a move dead, if it is a move at all."""
    length = math.hypot(dx, dy)
    return ((-dx / length, -dy / length),) if length else ()
