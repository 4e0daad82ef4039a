"""A character's limits, found by playing ever harder obstacles with the search's own links."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np

from ..collision.mesh import Mesh, Piece
from ..collision.results import Owner
from ..collision.world import World
from ..core.vectors import Vec3
from ..core.work import Work
from ..navigation.links import Climb, Jump, OffMeshLink, WallJumps, long_jump_from, wall_jumps
from ..navigation.moves import checked_moves, limited
from ..routes.steering import EXACT, Meter, Steering
from ..simulation.commands import CROUCH
from ..simulation.controller import Controller
from ..simulation.settings import Settings
from ..simulation.trace import Start
from .obstacles import OBSTACLES, Lane, Obstacle, Sizes

PRECISION = 0.05
"""As a share of an obstacle's margin."""

Metrics = dict[str, float | None]
"""By the obstacles' names. None where the character cannot do even the easiest."""


def measure(settings: Settings) -> Work[Metrics]:
    metrics: Metrics = {}
    for obstacle in OBSTACLES:
        easy, hard = obstacle.sizes(settings)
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


def settings_for(obstacle: Obstacle, settings: Settings) -> Settings:
    """Those of a character that has only the moves which the obstacle is about."""
    sprint_speed = settings.sprint_speed if obstacle.sprints else settings.walk_speed
    settings = dataclasses.replace(settings, sprint_speed=sprint_speed, lock_axis="none")
    return limited(settings, checked_moves(obstacle.moves))


def passes(obstacle: Obstacle, settings: Settings, size: float) -> bool:
    lane = obstacle.shape(Sizes(settings), size)
    start = Start((lane.front - 1.5 * settings.radius, 0.0, 0.0), 90.0)
    steering = Steering(
        Controller(world_of(lane), settings_for(obstacle, settings), start, 1.0), Meter()
    )
    for _ in _tries(obstacle, steering, lane):
        steering.posture = CROUCH * ("crouch" in obstacle.moves and settings.crouch_speed > 0)
        if (
            steering.go_to(lane.goal, settings.radius, stop=False)
            and abs(steering.state.position[2] - lane.goal[2]) < settings.radius / 2
        ):
            return True
    return False


def _tries(obstacle: Obstacle, steering: Steering, lane: Lane) -> Iterator[None]:
    """Yields each time that the character stands somewhere from which it may walk to the goal."""
    radius, ahead, grabs = steering.settings.radius, (1.0, 0.0), "climb" in obstacle.moves
    if "jump" not in obstacle.moves:
        yield
    elif obstacle.name.endswith("gap"):
        jump = long_jump_from(steering, ahead, grabs)
        if steering.go_to(jump.start, EXACT, stop=True) and jump.play(steering):
            yield
    elif obstacle.name == "shaft":
        # Near enough to the end wall to catch its ledge, and then across to the side.
        steering.go_to((lane.front - 1.5 * radius, lane.width, 0.0), EXACT, stop=False)
        for count in wall_jumps(steering, (0.0, 1.0)):
            if WallJumps(steering.state.position, (0.0, 1.0), count, ahead, grabs).leave(steering):
                yield
    else:
        steering.go_to(lane.goal, EXACT, stop=False)
        here, now = steering.state.position, steering.now
        target: Vec3 = (lane.front + radius, 0.0, lane.goal[2])
        if math.dist(here, lane.goal) < radius:
            yield
        links: list[OffMeshLink] = [Jump(here, here, target, 0.0, grabs)]
        for link in links + [Climb(here, ahead)] * grabs:
            steering.controller.rewind(now)
            if link.play(steering):
                yield


def world_of(lane: Lane) -> World:
    pieces = []
    for profile, across, _ in lane.prisms:
        count = len(profile)
        vertices = np.array([(x, y, z) for y in across for x, z in profile])
        sides = [
            (i, j, j + count, i + count) for i, j in ((i, (i + 1) % count) for i in range(count))
        ]
        quads = [*sides, tuple(range(count)), tuple(range(count, 2 * count))]
        triangles = np.array([(a, *pair) for a, b, c, d in quads for pair in ((b, c), (c, d))])
        pieces.append(Piece(Owner("Lane"), Mesh(vertices, triangles)))
    return World(pieces)
