"""Move the capsule through the air, or along a path, sliding on what it meets."""

import itertools
import math
from dataclasses import dataclass

from ..collision.results import Contact
from ..core.vectors import Vec2, Vec3
from .capsule import OVERLAP, TOUCH, WALL_NORMAL_Z, Capsule
from .depenetration import LOOK_AROUND, SUBSTEP, Placement, resolve_penetration
from .ground import settle, wedged
from .planar import against

FALLBACKS = ((0.25, 0.25), (0.0, 1.0), (0.0, 0.25), (0.0, 0.03))
"""Shares of the move in plan and of the rise, to try when the whole has no answer."""


@dataclass(slots=True)
class SweepResult:
    placed: Placement
    """It has a support if the flight ended on ground."""
    left: float = 0.0
    """The share of the move that is left after landing."""
    ceiling: Contact | None = None


def is_free_step(capsule: Capsule, start: Vec3, dx: float, dy: float, dz: float) -> bool:
    """Whether a short move ends with nothing near, as it does on most ticks in the air."""
    (x, y, z), radius = start, capsule.radius
    if capsule.wall or math.hypot(dx, dy, dz) > SUBSTEP * radius:
        return False
    margin = LOOK_AROUND * radius + TOUCH
    return not capsule.level.contacts(x + dx, y + dy, z + dz, radius, capsule.height, margin)


def sweep(capsule: Capsule, start: Vec3, dx: float, dy: float, dz: float) -> SweepResult:
    count = math.ceil(math.hypot(dx, dy, dz) / (SUBSTEP * capsule.radius)) or 1
    dx, dy, dz = dx / count, dy / count, dz / count
    result = SweepResult(Placement(start, []))
    barriers: tuple[Vec2, ...] = ()
    for done in range(1, count + 1):
        before = result.placed.position
        placed = _substep(capsule, before, dx, dy, dz)
        if placed is None:
            placed = resolve_penetration(capsule, before, before) or Placement(before, [])
            placed.barriers = against(dx, dy)
            if dz < 0:
                wedged(placed)
            elif dz > 0 and placed.contacts:
                result.ceiling, dz = placed.contacts[0], 0.0
        elif placed.support:
            placed = _touch_down(capsule, placed, dz)
        for blocker in placed.blockers:
            if blocker.normal[2] <= -WALL_NORMAL_Z:
                result.ceiling, dz = blocker, min(dz, 0.0)
        barriers = placed.barriers = placed.barriers or barriers
        result.placed = placed
        if placed.support:
            result.left = 1 - done / count
            break
    return result


def _substep(capsule: Capsule, start: Vec3, dx: float, dy: float, dz: float) -> Placement | None:
    x, y, z = start
    if placed := resolve_penetration(capsule, start, (x + dx, y + dy, z + dz)):
        return placed
    for across, up in FALLBACKS:
        if placed := resolve_penetration(
            capsule, start, (x + dx * across, y + dy * across, z + dz * up)
        ):
            if not across:
                placed.barriers += against(dx, dy)
            return placed
    return None


def _touch_down(capsule: Capsule, placed: Placement, dz: float) -> Placement:
    # A jump that clips an edge on its way up rides over it and goes on.
    if dz <= 0 or (placed.support and placed.support.on_face):
        rested = settle(capsule, placed, placed.position[2] - SUBSTEP * capsule.radius)
        if rested:
            rested.blockers, rested.barriers = placed.blockers, placed.barriers
            return rested
    placed.support = None
    return placed


def move_and_slide(capsule: Capsule, start: Vec3, goal: Vec3) -> Placement:
    """Go straight for a goal, and stop where the way is shut. Nothing is landed on."""
    stride = SUBSTEP * capsule.radius
    placed = Placement(start, [])
    distance = math.dist(start, goal)
    if distance > 2 * stride and start[:2] == goal[:2] and _is_column_clear(capsule, start, goal):
        return resolve_penetration(capsule, goal, goal) or placed
    for _ in range(2 * math.ceil(distance / stride) + 1):
        x, y, z = at = placed.position
        if distance <= stride:
            return (
                resolve_penetration(capsule, at, goal)
                or resolve_penetration(capsule, at, at)
                or placed
            )
        share = stride / distance
        moved = _substep(
            capsule, at, (goal[0] - x) * share, (goal[1] - y) * share, (goal[2] - z) * share
        )
        if moved is None:
            break
        placed, before, distance = moved, distance, math.dist(moved.position, goal)
        if distance > before - stride / 8:
            break
    return placed


def is_clear(capsule: Capsule, points: list[Vec3]) -> bool:
    """Whether a way whose two ends are clear is clear all along. Quicker than moving along it."""
    stride, unseen = SUBSTEP * capsule.radius, 0.0
    for start, goal in itertools.pairwise(points):
        (x, y, z), (to_x, to_y, to_z), length = start, goal, math.dist(start, goal)
        if length > 2 * stride and start[:2] == goal[:2]:
            if not _is_column_clear(capsule, start, goal):
                return False
            unseen = 0.0
            continue
        unseen += length
        while unseen > stride:
            unseen -= stride
            back = unseen / length
            u, v, w = to_x + (x - to_x) * back, to_y + (y - to_y) * back, to_z + (z - to_z) * back
            if capsule.level.contacts(u, v, w, capsule.radius, capsule.height, OVERLAP):
                return False
    return True


def _is_column_clear(capsule: Capsule, start: Vec3, goal: Vec3) -> bool:
    """Straight up or down, the whole way is one taller capsule."""
    low = start if start[2] < goal[2] else goal
    return capsule.resized(capsule.height + abs(goal[2] - start[2])).obstacle(low) is None
