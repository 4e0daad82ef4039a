"""Put a character into the level: at the start, and again after it falls out."""

import itertools
import math

from ..collision.results import Vec3
from ..errors import TraverseError
from .actor import Actor
from .body import Body
from .flight import slide
from .ground import stand_near
from .locomotion import arrive
from .solver import Placement, place
from .state import JUMPING, Ledge

FALL_LIMIT = 20.0
"""How far below the level's lowest point a character respawns."""
RINGS = 24
"""How many distances are tried in the search for a free place, out to the capsule's height."""
# Upwards first, so that of equally near places the one on top of the obstacle wins.
DIRECTIONS = [
    (x / math.hypot(x, y, z), y / math.hypot(x, y, z), z / math.hypot(x, y, z))
    for z, x, y in itertools.product((1, 0, -1), (0, 1, -1), (0, 1, -1))
    if x or y or z
]


def enter(actor: Actor, position: Vec3) -> None:
    """Stand on the ground at the nearest free place, or start to fall from there."""
    body = actor.body
    free = free_place(body, position)
    actor.state.safe_position, actor.state.safe_height = free, body.height
    rested = stand_near(body, free, actor.settings.snap_distance)
    arrive(actor, rested or place(body, free, free) or Placement(free, []))


def respawn(actor: Actor) -> None:
    state = actor.state
    actor.stop()
    actor.leave_ground()
    actor.resize(state.safe_height)
    state.activity, state.held, state.on_wall = JUMPING, Ledge(), False
    enter(actor, state.safe_position)
    actor.announce("respawn")


def free_place(body: Body, position: Vec3) -> Vec3:
    obstacle = body.obstacle(position)
    if obstacle is None:
        return position
    x, y, z = position
    found: list[Vec3] = []
    for ring in range(1, RINGS + 1):
        distance = body.height * ring / RINGS
        for dx, dy, dz in DIRECTIONS:
            dx, dy = body.in_plane(dx, dy)
            candidate = _freed(body, (x + dx * distance, y + dy * distance, z + dz * distance))
            if candidate:
                found.append(slide(body, candidate, position).position)
        nearest = min(found, key=lambda free: round(math.dist(free, position), 4), default=None)
        if nearest and (math.dist(nearest, position) <= distance or ring == RINGS):
            return nearest
    raise TraverseError(
        f'the start ({x:g}, {y:g}, {z:g}) is inside "{obstacle}", '
        f"and there is no free place within {body.height:g} m"
    )


def _freed(body: Body, position: Vec3) -> Vec3 | None:
    """A place itself if it is clear, or where a shallow overlap pushes it to."""
    placed = place(body, position, position)
    return placed.position if placed and body.obstacle(placed.position) is None else None
