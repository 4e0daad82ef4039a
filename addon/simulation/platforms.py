"""Bring the level on by a tick: moving objects carry, turn and push the character."""

import math
from typing import NamedTuple, cast

from ..collision import affine, deformation
from ..collision.affine import Affine
from ..collision.movers import Mover
from ..collision.results import Box, capsule_box
from ..collision.world import Moment, mover_in
from ..core.vectors import ORIGIN, Vec3, blend, portable
from ..kinematics.depenetration import resolve_penetration
from ..kinematics.planar import clipped
from .context import TickContext
from .locomotion import lose_speed_to
from .settings import TOP_SPEED
from .state import State

LONGEST_SHIFT = 0.4
"""In radii. A ride and a pusher that close in on each other this much each still cross no axis."""
MOST_HALVINGS = 8
"""Motion that is still too long after this many is a cut in the animation, not a movement."""
NEAR, OVERHEAD = 1.0, 20.0
"""In metres. No place this near to a mover, or this far under one, counts as safe."""


class Crushed(Exception):  # noqa: N818
    """Holds the name of the object that left the capsule no room."""


class _Change(NamedTuple):
    name: str
    reach: float
    """The furthest that it moves anything about the capsule."""


def board(context: TickContext, next_frame: float) -> None:
    """Take on the velocity of the platform at the start, unless that is about to jump."""
    state, now = context.state, cast(Moment, context.capsule.level)
    velocity = now.velocity_at(state.position, state.platform, now.on(next_frame), context.dt)
    state.base_velocity = velocity if math.hypot(*velocity) <= TOP_SPEED else ORIGIN


def advance(context: TickContext, frame: float) -> None:
    """Ride and be pushed until a frame. Raises `Crushed`."""
    state, before = context.state, cast(Moment, context.capsule.level)
    start, after = state.position, before.on(frame)
    context.earlier = before, start
    context.is_near_mover = _is_near_mover(context, after)
    if state.platform and not before.find(state.platform):
        state.platform = ""
    is_attached = state.grounded or state.ledge
    # A jump's share of its platform's speed is spent here, or the platform would run into it.
    rise = min(max(state.vertical_speed, 0.0), max(state.base_velocity[2], 0.0))
    context.drift = ORIGIN if is_attached else (*state.base_velocity[:2], rise)
    try:
        _advance(context, before, after, context.dt, 0)
    finally:
        context.capsule.level = after
    if is_attached:
        x, y, z = (
            (now - then) / context.dt for now, then in zip(state.position, start, strict=True)
        )
        state.base_velocity = (x, y, z) if state.platform else ORIGIN
    # Until there is fixed ground to go back to, a place on the platform has to do.
    is_needed = state.grounded and state.is_on_face and not state.has_safe_ground
    if is_needed and (place := in_space_of(after.find(state.platform), state.position)):
        state.safe_position = place
        state.safe_height, state.safe_platform = state.height, state.platform


def in_space_of(mover: Mover | None, point: Vec3) -> Vec3 | None:
    undone = mover and affine.inverse(affine.with_three_axes(mover.matrix))
    return affine.apply(undone, point) if undone else None


def note_position(context: TickContext) -> None:
    state = context.state
    platform = mover_in(context.capsule.level, state.platform)
    state.platform_position = in_space_of(platform, state.position) or ORIGIN


def _is_near_mover(context: TickContext, moment: Moment) -> bool:
    (x, y, z), reach = context.state.position, context.capsule.radius + NEAR
    return bool(moment.movers_in((x - reach, y - reach, z, x + reach, y + reach, z + OVERHEAD)))


def _advance(context: TickContext, before: Moment, after: Moment, dt: float, halvings: int) -> None:
    state, capsule = context.state, context.capsule
    ride = _ride(context, before, after)
    changes = _changes_near(context, before, after, ride)
    drift = math.hypot(*context.drift) * dt
    if not (changes or drift):
        return
    limit = LONGEST_SHIFT * capsule.radius
    too_far = {key for key, change in changes.items() if change.reach > limit}
    if (too_far or drift > limit) and (halvings < MOST_HALVINGS or drift > limit):
        middle = before.on((before.frame + after.frame) / 2)
        _advance(context, before, middle, dt / 2, halvings + 1)
        _advance(context, middle, after, dt / 2, halvings + 1)
        return

    capsule.level, start = after, state.position
    x, y, z = (at + speed * dt for at, speed in zip(start, context.drift, strict=True))
    if state.platform in too_far:
        state.platform = ""
    elif ride:
        x, y, z = _carry(context, ride)
    if capsule.locked:
        x, y = (start[0], y) if capsule.locked[0] else (x, start[1])

    level = state.ground_level + z - start[2] if state.grounded else None
    placed = resolve_penetration(capsule, start, (x, y, z), level)
    if placed is None or (too_far and capsule.obstacle(placed.position)):
        raise Crushed(_crusher(context, after, (x, y, z), list(changes.values())))
    state.position = placed.position
    if state.grounded:
        state.ground_level += placed.position[2] - start[2]
    elif placed.barriers and not state.ledge and any(state.base_velocity):
        lose_speed_to(context, placed.barriers)
        kept = clipped(state.base_velocity[:2], placed.barriers)
        if any(blocker.owner.mover for blocker in placed.blockers):
            # A wall that moves too takes only the speed that it did not let through.
            kept = (placed.position[0] - start[0]) / dt, (placed.position[1] - start[1]) / dt
        state.base_velocity = (*kept, state.base_velocity[2])
        context.drift = (*state.base_velocity[:2], context.drift[2])


def _is_same(old: Mover, new: Mover) -> bool:
    return old.matrix == new.matrix and not deformation.is_reshaped(old, new)


def _ride(context: TickContext, before: Moment, after: Moment) -> Affine | None:
    """The motion of the place that is stood on or held."""
    state = context.state
    old, new = before.find(state.platform), after.find(state.platform)
    if not (old and new) or _is_same(old, new):
        return None
    point = state.ledge.lip if state.ledge else _underfoot(state, context.capsule.radius)
    return deformation.change_at(old, new, point)


def _changes_near(
    context: TickContext, before: Moment, after: Moment, ride: Affine | None
) -> dict[str, _Change]:
    """What each mover does that may meet the capsule, or that carries it."""
    state = context.state
    own = math.hypot(*context.drift) * context.dt + context.capsule.radius
    # A longer ride is halved, or is a cut, whatever else is near.
    own += min(_reach(context, ride), context.capsule.radius) if ride else 0.0
    around = _box_about(context, own + TOP_SPEED * context.dt)
    olds, news = ({m.key: m for m in moment.movers_in(around)} for moment in (before, after))
    changes = {}
    for key, mover in (olds | news).items():
        old, new = olds.get(key) or before.find(key), news.get(key) or after.find(key)
        if not (old and new):
            if _distance(context, mover.box) < own or key == state.platform:
                changes[key] = _Change(mover.name, math.inf)
        elif not _is_same(old, new):
            if deformation.is_deformed(old, new):
                reach = deformation.furthest_move_through(old, new, _box_about(context, own))
            elif deformation.is_reshaped(old, new):
                reach = _remeshed_reach(context, before, after, old, new)
            else:
                reach = _rigid_reach(context, old, new, own)
            if key == state.platform and reach is None:
                reach = _reach(context, ride) if ride else math.inf
            if reach is not None:
                changes[key] = _Change(mover.name, reach)
    return changes


def _box_about(context: TickContext, reach: float) -> Box:
    return capsule_box(context.state.position, 0.0, context.capsule.height, reach)


def _distance(context: TickContext, box: Box) -> float:
    """From the capsule's axis, along whichever of X, Y and Z it is furthest."""
    (x, y, z), (x0, y0, z0, x1, y1, z1) = context.state.position, box
    return max(x0 - x, x - x1, y0 - y, y - y1, z0 - z - context.capsule.height, z - z1)


def _rigid_reach(context: TickContext, old: Mover, new: Mover, own: float) -> float | None:
    x0, y0, z0, x1, y1, z1 = old.shape.bounds.tolist()
    centre = blend((x0, y0, z0), (x1, y1, z1), 0.5)
    extent = (x1 - x0) / 2, (y1 - y0) / 2, (z1 - z0) / 2
    travel = affine.furthest_move(old.matrix, new.matrix, centre, extent)
    if _distance(context, old.box) >= own + travel:
        return None
    change = affine.change_between(old.matrix, new.matrix)
    return _reach(context, change) if change else math.inf


def _remeshed_reach(
    context: TickContext, before: Moment, after: Moment, old: Mover, new: Mover
) -> float:
    """With no vertices to follow, go by how much nearer or further its surface is."""
    capsule, gaps = context.capsule, []
    for level in (before.level_of(old), after.level_of(new)):
        found = level.contacts(
            *context.state.position, capsule.radius, capsule.height, capsule.radius
        )
        gaps.append(min((contact.gap for contact in found), default=capsule.radius))
    change = affine.change_between(old.matrix, new.matrix)
    return max(abs(gaps[1] - gaps[0]), _reach(context, change) if change else math.inf)


def _reach(context: TickContext, change: Affine) -> float:
    """The furthest that a change moves any point in the capsule's box."""
    (x, y, z), radius, half = (
        context.state.position,
        context.capsule.radius,
        context.capsule.height / 2,
    )
    return affine.furthest_move(affine.IDENTITY, change, (x, y, z + half), (radius, radius, half))


def _underfoot(state: State, radius: float) -> Vec3:
    (x, y, z), (nx, ny, nz) = state.position, state.ground_normal
    return x - nx * radius, y - ny * radius, z + radius - nz * radius


def _carry(context: TickContext, change: Affine) -> Vec3:
    """Turn the character and what it holds with its platform, and give where its feet go."""
    state, radius = context.state, context.capsule.radius

    def moved(point: Vec3, above: float = 0.0) -> Vec3:
        x, y, z = affine.apply(change, (point[0], point[1], point[2] + above))
        return x, y, z - above

    sine, cosine = change[4] - change[1], change[0] + change[5]
    length = math.hypot(sine, cosine)
    sine, cosine = (sine / length, cosine / length) if length else (0.0, 1.0)

    def turned(x: float, y: float) -> tuple[float, float]:
        return x * cosine - y * sine, y * cosine + x * sine

    state.heading += portable(math.degrees(math.atan2(sine, cosine)))
    state.turning_to, state.wall_normal = turned(*state.turning_to), turned(*state.wall_normal)
    if state.ledge is None:
        # By the point that the foot touches, which stays underfoot through a tilt or a stretch.
        x, y, z = moved(_underfoot(state, radius))
        nx, ny, nz = state.ground_normal = affine.apply_to_normal(change, state.ground_normal)
        return x + nx * radius, y + ny * radius, z + nz * radius - radius

    # An upright body hangs from the lip, however the platform tilts.
    held, lip = state.ledge, moved(state.ledge.lip)

    def hung(point: Vec3) -> Vec3:
        x, y = turned(point[0] - held.lip[0], point[1] - held.lip[1])
        return lip[0] + x, lip[1] + y, lip[2] + point[2] - held.lip[2]

    normal = (*turned(*held.normal[:2]), 0.0)
    state.ledge = held._replace(
        stand=moved(held.stand), lip=lip, normal=normal, rest=moved(held.rest, radius)
    )
    if context.mode and context.mode.carry:
        context.mode.carry(state, hung)
    return hung(state.position)


def _crusher(context: TickContext, moment: Moment, position: Vec3, near: list[_Change]) -> str:
    capsule = context.capsule
    contacts = moment.contacts(*position, capsule.radius, capsule.height, capsule.radius)
    moving = [contact for contact in contacts if contact.owner.mover]
    if moving:
        return min(moving, key=lambda contact: contact.gap).owner.name
    return near[0].name if near else ""
