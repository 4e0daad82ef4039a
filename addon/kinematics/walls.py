"""Which walls the capsule touches."""

import math

from ..collision.results import Contact
from ..core.vectors import Vec2, Vec3
from .capsule import TOUCH, WALL_NORMAL_Z, Capsule
from .depenetration import Placement

NUDGE = 2 * TOUCH
DISTINCT_NORMAL = 0.996
"""Walls less than 5 degrees apart are one wall."""
MOST_WALLS = 4
CANCELLED = 1e-3


def touched(capsule: Capsule, placed: Placement, ground_level: float | None) -> list[Contact]:
    """The distinct walls at a placement. On the ground, a step that can be taken is no wall."""
    walls: list[Contact] = []
    for contact in (*placed.blockers, *placed.contacts):
        is_wall = contact.gap <= TOUCH and _is_new_wall(capsule, contact, walls)
        if is_wall and (ground_level is None or not capsule.is_step(contact, ground_level)):
            walls.append(contact)
    return walls


def found_from(
    capsule: Capsule, position: Vec3, normal: Vec2, ground_level: float | None
) -> list[Contact]:
    """Every distinct wall that is touched, given the normal that one of them had."""
    leaning = _leaning(capsule, position, (-normal[0], -normal[1]))
    known = touched(capsule, Placement(position, leaning), ground_level)
    return all_round(capsule, position, known) if known else []


def _leaning(capsule: Capsule, position: Vec3, direction: Vec2) -> list[Contact]:
    """The contacts at a place that are found by leaning a little in a direction.

    A query gives only the nearest contact of each part of the capsule, so of two that are touched,
    such as the sides of a corner, it shows one.
    """
    x, y, z = position
    dx, dy = direction[0] * NUDGE, direction[1] * NUDGE
    leaning = capsule.level.contacts(
        x + dx, y + dy, z, capsule.radius, capsule.height, TOUCH + NUDGE
    )
    return [
        contact._replace(gap=contact.gap - contact.normal[0] * dx - contact.normal[1] * dy)
        for contact in leaning
    ]


def all_round(capsule: Capsule, position: Vec3, known: list[Contact]) -> list[Contact]:
    """Every distinct wall that is touched, given at least one of them."""
    walls = list(known)
    for _ in range(MOST_WALLS):
        count = len(walls)
        for contact in _leaning(capsule, position, away_from(capsule, walls)):
            if contact.gap <= TOUCH and _is_new_wall(capsule, contact, walls):
                walls.append(contact)
        if len(walls) == count:
            break
    return walls


def away_from(capsule: Capsule, walls: list[Contact]) -> Vec2:
    """The sum of the walls' normals as a level unit vector, or zero if they cancel."""
    x = y = 0.0
    for wall in walls:
        nx, ny, _ = wall.normal
        length = math.hypot(nx, ny)
        x, y = x + nx / length, y + ny / length
    x, y = capsule.in_plane(x, y)
    length = math.hypot(x, y)
    return (x / length, y / length) if length > CANCELLED else (0.0, 0.0)


def _is_new_wall(capsule: Capsule, contact: Contact, walls: list[Contact]) -> bool:
    nx, ny, nz = contact.normal
    if not -WALL_NORMAL_Z < nz < WALL_NORMAL_Z or nz >= capsule.ground_z:
        return False
    for wall in walls:
        x, y, _ = wall.normal
        if nx * x + ny * y > DISTINCT_NORMAL * math.hypot(nx, ny) * math.hypot(x, y):
            return False
    return True
