"""Bring the level on by a tick: moving objects carry, turn and push the character."""

import math

import numpy as np

from ..collision.movers import change_between
from ..collision.results import Floats, Vec3
from ..collision.world import Moment
from .actor import Actor
from .locomotion import lose_speed_to
from .planar import clipped
from .settings import TOP_SPEED
from .solver import place
from .state import ORIGIN, State

LONGEST_SHIFT = 0.4
"""In radii. A ride and a pusher that close in on each other this much each still cross no axis."""
MOST_HALVINGS = 8
"""Motion that is still too long after this many is a cut in the animation, not a movement."""
NEAR = 1.0
"""In metres. No place this near to a mover, or under one, counts as safe."""


class Crushed(Exception):  # noqa: N818
    """Holds the name of the object that left the capsule no room."""


def advance(actor: Actor, before: Moment, after: Moment) -> None:
    """Ride and be pushed from one moment to the next. Raises `Crushed`."""
    state = actor.state
    start = state.position
    if state.platform not in before.world.mover_numbers:
        state.platform = ""
    is_attached = state.grounded or actor.is_on_ledge
    # A jump's share of its platform's speed is spent here, or the platform would run into it.
    rise = min(max(state.vertical_speed, 0.0), max(state.carried[2], 0.0))
    actor.drift = ORIGIN if is_attached else (*state.carried[:2], rise)
    actor.is_near_mover = _is_near_mover(actor, after)
    try:
        _advance(actor, before, after, actor.dt, 0)
    finally:
        actor.body.level = after
    if is_attached:
        x, y, z = ((now - then) / actor.dt for now, then in zip(state.position, start, strict=True))
        state.carried = (x, y, z) if state.platform else ORIGIN
    if state.grounded and state.is_on_face and state.platform and not state.has_safe_ground:
        # Until there is fixed ground to go back to, a place on the platform has to do.
        matrix = after.matrices[before.world.mover_numbers[state.platform]]
        x, y, z = (np.linalg.pinv(matrix) @ (*state.position, 1))[:3].tolist()
        state.safe_position = (x, y, z)
        state.safe_height = state.height
        state.safe_platform = state.platform


def velocity_at(position: Vec3, platform: str, now: Moment, soon: Moment, dt: float) -> Vec3:
    """Of a point that rides a platform, or zero if that is about to jump or vanish."""
    number = now.world.mover_numbers[platform]
    change = change_between(now.matrices[number], soon.matrices[number])
    x, y, z = ORIGIN if change is None else ((change @ (*position, 1))[:3] - position).tolist()
    return (x / dt, y / dt, z / dt) if math.hypot(x, y, z) <= TOP_SPEED * dt else ORIGIN


def _is_near_mover(actor: Actor, moment: Moment) -> bool:
    (x, y, z), reach = actor.state.position, actor.body.radius + NEAR
    return any(
        x0 < x + reach and x1 > x - reach and y0 < y + reach and y1 > y - reach and z1 > z
        for x0, y0, _, x1, y1, z1 in moment.boxes
    )


def _advance(actor: Actor, before: Moment, after: Moment, dt: float, halvings: int) -> None:
    state, body = actor.state, actor.body
    changes = _changes_near(actor, before, after)
    drift = math.hypot(*actor.drift) * dt
    if not (changes or drift):
        return
    limit = LONGEST_SHIFT * body.radius
    too_far = {number for number, change in changes.items() if _reach(actor, change) > limit}
    if (too_far or drift > limit) and (halvings < MOST_HALVINGS or drift > limit):
        middle = Moment(before.world, (before.frame + after.frame) / 2)
        _advance(actor, before, middle, dt / 2, halvings + 1)
        _advance(actor, middle, after, dt / 2, halvings + 1)
        return

    body.level, start = after, state.position
    x, y, z = (at + speed * dt for at, speed in zip(start, actor.drift, strict=True))
    ridden = before.world.mover_numbers.get(state.platform, -1)
    change = changes.get(ridden)
    if ridden in too_far:
        state.platform = ""
    elif change is not None:
        x, y, z = _carry(state, change, body.radius)
    if body.locked:
        x, y = (start[0], y) if body.locked[0] else (x, start[1])

    level = state.ground_level + z - start[2] if state.grounded else None
    placed = place(body, start, (x, y, z), level)
    if placed is None or (too_far and body.obstacle(placed.position)):
        raise Crushed(_crusher(actor, after, (x, y, z), list(changes)))
    state.position = placed.position
    if state.grounded:
        state.ground_level += placed.position[2] - start[2]
    elif placed.barriers and not actor.is_on_ledge and any(state.carried):
        lose_speed_to(actor, placed.barriers)
        kept = clipped(state.carried[:2], placed.barriers)
        if any(blocker.owner.mover for blocker in placed.blockers):
            # A wall that moves too takes only the speed that it did not let through.
            kept = (placed.position[0] - start[0]) / dt, (placed.position[1] - start[1]) / dt
        state.carried = (*kept, state.carried[2])
        actor.drift = (*state.carried[:2], actor.drift[2])


def _changes_near(actor: Actor, before: Moment, after: Moment) -> dict[int, Floats | None]:
    """The motion of each mover that may meet the capsule, or that carries it."""
    state, body = actor.state, actor.body
    x, y, z = state.position
    ridden = before.world.mover_numbers.get(state.platform, -1)
    own = math.hypot(*actor.drift) * actor.dt + body.radius
    if ridden >= 0:
        own += _travel(before, after, ridden)
    changes = {}
    for number in np.flatnonzero((before.matrices != after.matrices).any(axis=(1, 2))).tolist():
        x0, y0, z0, x1, y1, z1 = before.boxes[number]
        outside = max(x0 - x, x - x1, y0 - y, y - y1, z0 - z - body.height, z - z1)
        if number == ridden or outside < own + _travel(before, after, number):
            changes[number] = change_between(before.matrices[number], after.matrices[number])
    return changes


def _travel(before: Moment, after: Moment, number: int) -> float:
    """No point of a mover goes further than this between two moments."""
    shift = after.matrices[number, :3] - before.matrices[number, :3]
    centre, extent = before.world.mover_centres[number], before.world.mover_extents[number]
    along_axes = np.abs(shift[:, :3] @ centre + shift[:, 3:]) + np.abs(shift[:, :3]) @ extent
    return math.hypot(*along_axes[:, 0].tolist())


def _reach(actor: Actor, change: Floats | None) -> float:
    """The furthest that a change moves any point in the capsule's box."""
    if change is None:
        return math.inf
    (x, y, z), radius, half = actor.state.position, actor.body.radius, actor.body.height / 2
    shift = change[:3] - np.eye(3, 4)
    along_axes = np.abs(shift @ (x, y, z + half, 1)) + np.abs(shift[:, :3]) @ (radius, radius, half)
    return math.hypot(*along_axes.tolist())


def _carry(state: State, change: Floats, radius: float) -> Vec3:
    """Turn the character and what it holds with its platform, and give where its feet go."""
    rows = change[:3].tolist()

    def moved(point: Vec3, above: float = 0.0) -> Vec3:
        px, py, pz = point
        x, y, z = (a * px + b * py + c * (pz + above) + d for a, b, c, d in rows)
        return x, y, z - above

    angle = math.atan2(rows[1][0] - rows[0][1], rows[0][0] + rows[1][1])
    cosine, sine = math.cos(angle), math.sin(angle)

    def turned(x: float, y: float) -> tuple[float, float]:
        return x * cosine - y * sine, y * cosine + x * sine

    state.heading += math.degrees(angle)
    state.turning_to, state.wall_normal = turned(*state.turning_to), turned(*state.wall_normal)
    if state.grounded:
        # By the point that the foot touches, which stays underfoot through a tilt or a stretch.
        x, y, z = np.add(state.position, (0, 0, radius)) - np.multiply(state.ground_normal, radius)
        tilted = np.linalg.solve(change[:3, :3].T, state.ground_normal)
        nx, ny, nz = state.ground_normal = tuple((tilted / np.linalg.norm(tilted)).tolist())
        x, y, z = moved((float(x), float(y), float(z)))
        return x + nx * radius, y + ny * radius, z + nz * radius - radius

    # An upright body hangs from the lip, however the platform tilts.
    held, lip = state.held, moved(state.held.lip)

    def hung(point: Vec3) -> Vec3:
        x, y = turned(point[0] - held.lip[0], point[1] - held.lip[1])
        return lip[0] + x, lip[1] + y, lip[2] + point[2] - held.lip[2]

    normal = (*turned(*held.normal[:2]), 0.0)
    state.held = held._replace(
        stand=moved(held.stand), lip=lip, normal=normal, rest=moved(held.rest, radius)
    )
    state.path_start, state.hang_position = hung(state.path_start), hung(state.hang_position)
    return hung(state.position)


def _crusher(actor: Actor, moment: Moment, position: Vec3, near: list[int]) -> str:
    body = actor.body
    contacts = moment.contacts(*position, body.radius, body.height, body.radius)
    moving = [contact for contact in contacts if contact.owner.mover]
    if moving:
        return min(moving, key=lambda contact: contact.gap).owner.name
    return moment.world.movers[near[0]].name if near else ""
