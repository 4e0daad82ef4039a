"""A character's limits, found by playing ever harder obstacles with the search's own links."""

import math

import numpy as np

from ..collision.mesh import Mesh, Piece
from ..collision.results import Owner
from ..collision.world import World
from ..core.work import Work
from ..replay.windows import too_tight
from ..routes.steering import Meter, Steering
from ..simulation.controller import Controller
from ..simulation.settings import Settings
from ..simulation.trace import Start
from .lanes import Lane
from .obstacles import Obstacle, obstacles_of

PRECISION = 0.05
"""As a share of an obstacle's margin."""
COMFORT = 0.25
"""In seconds: the least window for a press."""
ROOM, STEP_IN, STEPS_IN = 0.1, 0.025, 20
"""The first two are shares of a limit."""

Metrics = dict[str, float | None]
"""By the obstacles' names. None where the character cannot do even the easiest."""


def measure(settings: Settings) -> Work[Metrics]:
    metrics: Metrics = {}
    for obstacle in obstacles_of(settings):
        easy, hard = obstacle.sizes(obstacle.lanes(settings))
        metrics[obstacle.name] = None
        if passes(obstacle, settings, easy):
            while abs(hard - easy) > PRECISION * obstacle.margin:
                yield f"Measuring: {obstacle.label.lower()}"
                middle = (easy + hard) / 2
                easy, hard = (
                    (middle, hard) if passes(obstacle, settings, middle) else (easy, middle)
                )
            metrics[obstacle.name] = easy
    return metrics


def comfortable(settings: Settings, limits: Metrics) -> Work[Metrics]:
    """A tenth inside each limit, or further if that is what leaves time for every press."""
    metrics: Metrics = dict.fromkeys(limits)
    for obstacle in obstacles_of(settings):
        easy, hard = obstacle.sizes(obstacle.lanes(settings))
        limit = limits[obstacle.name]
        for step in range(STEPS_IN) if limit else ():
            yield f"Measuring comfort: {obstacle.label.lower()}"
            size = (limit or 0) * (1 - math.copysign(ROOM + STEP_IN * step, hard - easy))
            if passes(obstacle, settings, size, COMFORT):
                metrics[obstacle.name] = size
                break
    return metrics


def passes(obstacle: Obstacle, settings: Settings, size: float, window: float = 0.0) -> bool:
    """With a window, in seconds, each press must have that long."""
    lane, radius = obstacle.shape(obstacle.lanes(settings), size), settings.radius
    start, own = Start((lane.front - 1.5 * radius, 0.0, 0.0), 90.0), obstacle.settings_for(settings)
    world = world_of(lane)
    steering = Steering(Controller(world, own, start, 1.0, is_traced=bool(window)), Meter())
    return any(
        steering.go_to(lane.goal, radius, stop=False)
        and abs(steering.state.position[2] - lane.goal[2]) < radius / 2
        and not (too_tight(window, steering.trace, world))
        for _ in obstacle.tries(steering, lane, obstacle.moves)
    )


def world_of(lane: Lane) -> World:
    pieces = []
    for profile, across, _, role in lane.prisms:
        count = len(profile)
        vertices = np.array([(x, y, z) for y in across for x, z in profile])
        sides = [
            (i, j, j + count, i + count) for i, j in ((i, (i + 1) % count) for i in range(count))
        ]
        quads = [*sides, tuple(range(count)), tuple(range(count, 2 * count))]
        triangles = np.array([(a, *pair) for a, b, c, d in quads for pair in ((b, c), (c, d))])
        pieces.append(Piece(Owner("Lane", "", role), Mesh(vertices, triangles)))
    return World(pieces)
