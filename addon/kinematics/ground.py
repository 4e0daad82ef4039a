"""Move the capsule along the ground: up steps, down slopes, and level off the edge of a drop."""

import math
from dataclasses import dataclass

from ..collision.results import Contact
from ..core.vectors import DOWN, UP, Vec3
from .capsule import HEIGHT_SLACK, OVERLAP, RESTING_GAP, TOUCH, WALL_NORMAL_Z, Capsule
from .depenetration import SUBSTEP, Placement, resolve_penetration
from .planar import against

RESTING = 6e-5
"""Ground this near is stood on, with no need to lower the capsule."""
FIRST_PROBE = 1e-3
PROBE_GROWTH = 8
EXTRA_PROBES = 12
SHORTER_TRIES = (0.25, 0.0625)
LEAST_PROGRESS = 1e-5
UNMOVED, ROUNDING = 1e-4, 1e-9


@dataclass(slots=True)
class Footing:
    """Where the capsule stands, and on what."""

    position: Vec3
    normal: Vec3
    level: float
    is_moving: bool = False

    @classmethod
    def on(cls, position: Vec3, support: Contact, is_moving: bool = False) -> "Footing":
        return cls(position, support.normal, support.point[2], is_moving)


def walk(capsule: Capsule, footing: Footing, dx: float, dy: float, snap: float) -> Placement:
    """Where a move in plan ends."""
    x, y, z = footing.position
    if footing.normal[2] == 1 and (support := level_step(capsule, footing.position, dx, dy)):
        return Placement((x + dx, y + dy, z), [support], support)
    return walk_in_strides(capsule, footing, dx, dy, snap)[0]


def level_step(capsule: Capsule, start: Vec3, dx: float, dy: float) -> Contact | None:
    """The ground after a short move, if it is level and nothing else is near, as on most ticks."""
    if capsule.wall or math.hypot(dx, dy) > SUBSTEP * capsule.radius:
        return None
    x, y, z = start
    contacts = capsule.level.contacts(x + dx, y + dy, z, capsule.radius, capsule.height, TOUCH)
    if len(contacts) == 1:
        gap, normal, _, _, _ = contact = contacts[0]
        if normal[2] == 1 and OVERLAP <= gap <= RESTING:
            return contact
    return None


def walk_in_strides(
    capsule: Capsule, footing: Footing, dx: float, dy: float, snap: float
) -> tuple[Placement, float]:
    """Where a move in plan ends, and the share of it that is left if it ends in the air."""
    left, distance = 1.0, math.hypot(dx, dy)
    barriers: tuple[tuple[float, float], ...] = ()
    while True:
        walkable = footing.normal[2] >= capsule.ground_z
        stride = SUBSTEP * capsule.radius * (footing.normal[2] if walkable else 1.0)
        share = left if left * distance <= stride else stride / distance
        placed = _stride(capsule, footing, dx * share, dy * share, snap)
        left -= share
        placed.barriers = placed.barriers or barriers
        # What rounding leaves over is too short to gain ground, and would pass for a wall.
        if left < ROUNDING or placed.support is None or placed.position == footing.position:
            return placed, left
        barriers = placed.barriers
        footing = Footing.on(placed.position, placed.support, footing.is_moving)


def _stride(capsule: Capsule, footing: Footing, dx: float, dy: float, snap: float) -> Placement:
    if not (dx or dy):
        return _stay(capsule, footing, snap)
    placed = _attempt(capsule, footing, dx, dy, snap, footing.level)
    if placed and _is_sound(footing, placed, dx, dy):
        return placed
    # A step under a low ceiling, or a gap between round things, has no answer at this length.
    blocked = placed
    for share, level in ((1.0, None), *((share, footing.level) for share in SHORTER_TRIES)):
        placed = _attempt(capsule, footing, dx * share, dy * share, snap, level)
        if placed and _progress(footing, placed, dx, dy) > LEAST_PROGRESS:
            return placed
        blocked = placed if placed and placed.barriers else blocked
    placed = _stay(capsule, footing, snap)
    if blocked and blocked.barriers:
        placed.blockers, placed.barriers = blocked.blockers, blocked.barriers
    else:
        placed.barriers = against(dx, dy)
    return placed


def _progress(footing: Footing, placed: Placement, dx: float, dy: float) -> float:
    (x, y, _), (to_x, to_y, _) = footing.position, placed.position
    return ((to_x - x) * dx + (to_y - y) * dy) / math.hypot(dx, dy)


def _is_sound(footing: Footing, placed: Placement, dx: float, dy: float) -> bool:
    """A move must gain ground, or be stopped dead by a wall. That rules out shaking."""
    if _progress(footing, placed, dx, dy) > 0:
        return True
    if math.dist(footing.position, placed.position) >= LEAST_PROGRESS:
        return False
    return any(c.gap < TOUCH and c.normal[2] < WALL_NORMAL_Z for c in placed.contacts)


def _stay(capsule: Capsule, footing: Footing, snap: float) -> Placement:
    """Stand still. Fixed ground that was good enough to stop on stays good, however marginal."""
    start = footing.position
    placed = _attempt(capsule, footing, 0.0, 0.0, snap, footing.level)
    if placed and placed.support and math.dist(placed.position, start) < UNMOVED:
        placed.position = start
        return placed
    here = resolve_penetration(capsule, start, start)
    touching = (
        [c for c in here.contacts if c.gap <= TOUCH] if here and here.position == start else []
    )
    if here and touching and not footing.is_moving:
        point = (*touching[-1].point[:2], footing.level)
        here.support = touching[-1]._replace(normal=footing.normal, point=point, on_face=False)
        return here
    return placed or Placement(start, [])


def _attempt(
    capsule: Capsule, footing: Footing, dx: float, dy: float, snap: float, step_from: float | None
) -> Placement | None:
    """One substep: along the plane of the ground so far, then down onto the real ground."""
    x, y, z = start = footing.position
    floor = footing.normal if footing.normal[2] >= capsule.ground_z else UP
    target = (x + dx, y + dy, z - (floor[0] * dx + floor[1] * dy) / floor[2])
    moved = resolve_penetration(capsule, start, target, step_from, floor)
    if moved is None:
        return None
    lowest = (z if z < target[2] else target[2]) - snap - HEIGHT_SLACK
    # The round foot can be a whole radius above an edge that it overhangs.
    rested = settle(capsule, moved, min(lowest, z - capsule.radius), footing.level)
    if rested is None or rested.support is None:
        moved.support = None
        return moved
    if rested is moved:
        return moved

    rested.blockers, rested.barriers = moved.blockers, moved.barriers
    support = rested.support
    on_walkable_face = support.on_face and support.normal[2] >= capsule.ground_z
    if not on_walkable_face:
        # Keep the feet as far below the contact as they were, which on a flat top is not at all.
        level_z = min(support.point[2] + z - footing.level, moved.position[2])
        if level_z > rested.position[2] + RESTING and _is_drop(capsule, support, snap):
            return _overhang(capsule, moved, support, level_z)
    elif rested.position[2] < lowest:
        moved.support = None
        return moved
    return rested


def _overhang(capsule: Capsule, moved: Placement, edge: Contact, z: float) -> Placement:
    if edge.on_face:
        moved.support = None  # Past the edge, over a steep face.
        return moved
    x, y, above = moved.position
    if above - z > RESTING and capsule.obstacle((x, y, z)) is None:
        moved.position = (x, y, z)
    moved.support = edge._replace(normal=UP)
    return moved


def _is_drop(capsule: Capsule, edge: Contact, snap: float) -> bool:
    """Whether the ground a radius past an edge is missing, steep, or more than `snap` below it."""
    (x, y, z), (nx, ny, _) = edge.point, edge.normal
    length = math.hypot(nx, ny)
    if not length:
        return False
    out_x, out_y = nx / length * capsule.radius, ny / length * capsule.radius
    slope = capsule.radius * capsule.max_gradient
    hit = capsule.level.ray(
        (x + out_x, y + out_y, z + capsule.radius), DOWN, capsule.radius + snap + slope
    )
    if hit is None or hit.normal[2] < capsule.ground_z:
        return True
    under_edge = hit.point[2] + (hit.normal[0] * out_x + hit.normal[1] * out_y) / hit.normal[2]
    return z - max(under_edge, hit.point[2]) > snap + HEIGHT_SLACK


def settle(
    capsule: Capsule, placed: Placement, lowest: float, ground_level: float | None = None
) -> Placement | None:
    """Lower a clear capsule onto ground, sliding past what is steep, but not below `lowest`.

    A wall that is touched hides the ground from a nearest-point query until the foot is in it. So
    the capsule is pushed down by a hair first, and further only if that finds nothing.
    """
    probe, depth = FIRST_PROBE, math.inf
    longest = SUBSTEP * capsule.radius
    probes = 0
    while True:
        under = placed.contacts[-1] if placed.contacts else None
        if under and under.normal[2] < capsule.ground_z:
            under = None
        if under and under.gap <= RESTING:
            placed.support = under
            return placed
        x, y, z = placed.position
        if support := placed.support:
            # A face's plane reaches past the face, so after a deep probe it may hold us too high.
            if depth <= FIRST_PROBE or not support.on_face or support.normal[2] < capsule.ground_z:
                return placed
            probe = FIRST_PROBE
        if z <= lowest:
            return None
        probes += 1
        if probes > (z - lowest) / longest + 2 * EXTRA_PROBES:
            return placed if support else None

        if under is None:
            depth, probe = min(probe, longest), probe * PROBE_GROWTH
        elif under.on_face:
            depth = (under.gap - RESTING_GAP) / under.normal[2]
        else:
            depth = under.gap / under.normal[2] + TOUCH
        depth = min(depth, longest, z - lowest + FIRST_PROBE)
        lower = resolve_penetration(capsule, placed.position, (x, y, z - depth), ground_level)
        for share in SHORTER_TRIES:
            lower = lower or resolve_penetration(
                capsule, placed.position, (x, y, z - depth * share), ground_level
            )
        if lower is None:
            return wedged(placed)
        placed = lower


def wedged(placed: Placement) -> Placement | None:
    """A capsule that cannot fall is standing, whatever is holding it."""
    if not placed.contacts:
        return None
    placed.support = placed.contacts[-1]._replace(normal=UP, on_face=True)
    return placed


def stand_near(capsule: Capsule, position: Vec3, reach: float) -> Placement | None:
    """The capsule on ground within `reach` below a clear place, if there is any."""
    placed = resolve_penetration(capsule, position, position)
    lowest = position[2] - reach - HEIGHT_SLACK
    rested = placed and settle(capsule, placed, lowest)
    return rested if rested and rested.position[2] >= lowest else None


def is_straight_walk(capsule: Capsule, start: Footing, end: Vec3, snap: float) -> bool:
    placed = walk(capsule, start, end[0] - start.position[0], end[1] - start.position[1], snap)
    return placed.support is not None and math.dist(placed.position, end) < capsule.radius / 6
