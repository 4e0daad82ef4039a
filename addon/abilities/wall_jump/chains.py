"""Chains of wall jumps, flown by a point along rays at a hundredth of the cost of playing them."""

import math
from typing import NamedTuple

from ...collision.roles import NO_CLIMB
from ...core.vectors import STILL, Vec2, Vec3, along, between, dot, facing, portable, unit
from ...kinematics.capsule import WALL_NORMAL_Z
from ...navigation.gaps import Site
from ...navigation.memo import Rectangle, around
from ...simulation.settings import Settings

MOST_KICKS, MOST_IN_A_SHAFT = 24, 80
"""Of those that are flown from one place, and of a chain that goes to and fro between two walls."""
RUN_UPS = [(portable(x), portable(y)) for x, y in map(facing, range(0, 360, 30))]
MOMENTS = (0.55, 1.0, 2.0, 2.5)
"""The ends of the rays of a flight, in times that it takes to stop rising."""
CARRIED = 0.8
"""About the share of a push that is left at the next wall."""


class Kick(NamedTuple):
    """A place to jump from, and how it was come to."""

    position: Vec3
    normal: Vec2
    velocity: Vec2
    impulse: Vec2
    take_off: Vec3
    steers: tuple[Vec2, ...] = ()
    """The direction that was held in each flight so far."""

    def after(self, seconds: float, steer: Vec2, settings: Settings) -> Vec3:
        """Where the jump from here is then, if it is steered one way."""
        pushed = seconds / (1 + settings.impulse_drag * seconds / 2)
        x, y, z = self.position
        u, v = self.steered(steer, settings)
        p, q = self.push(settings)
        speed, gravity = self.speed(settings), settings.gravity
        falling = max(seconds - speed / gravity, 0.0)
        rise = (
            speed * seconds
            - gravity * (seconds**2 + (settings.fall_gravity_scale - 1) * falling**2) / 2
        )
        return x + seconds * u + pushed * p, y + seconds * v + pushed * q, z + rise

    def speed(self, settings: Settings) -> float:
        return float(settings.wall_jump_speed if self.steers else settings.jump_speed)

    @property
    def is_in_shaft(self) -> bool:
        """Whether all of its flights have gone to and fro between two walls."""
        return all(abs(dot(steer, self.normal)) > 0.99 for steer in self.steers)

    def push(self, settings: Settings) -> Vec2:
        return along((*self.impulse, 0.0), self.normal, settings.wall_jump_push)[:2]

    def steered(self, steer: Vec2, settings: Settings) -> Vec2:
        kept, control = 1 - settings.air_share, settings.air_share * settings.top_speed
        (u, v), (x, y) = self.velocity, steer
        return kept * u + control * x, kept * v + control * y


def kicks_from(site: Site) -> list[Kick]:
    if "jump" not in site.moves or not site.settings.gravity:
        return []
    return site.remembered("kicks", lambda: _fly_chains(site))


def _fly_chains(site: Site) -> tuple[list[Kick], Rectangle]:
    """Shafts are followed to their tops. Then it branches, from the best kick first."""
    settings, seen, found = site.settings, [site.start], dict[object, Kick]()

    def run_up(take_off: Vec3, run: Vec2) -> list[Kick]:
        velocity = run[0] * settings.top_speed, run[1] * settings.top_speed
        is_allowed = site.surfaces.capsule.in_plane(*run) == run
        return fly(Kick(take_off, STILL, velocity, STILL, take_off), run) if is_allowed else []

    def fly(kick: Kick, steer: Vec2) -> list[Kick]:
        landed = _next_wall(site, kick, steer, seen)
        if landed is None or not _gains(kick, landed, settings):
            return []
        # In a wide shaft each kick gains little, and has to be told from the last.
        place = (round(each / (3 * settings.radius)) for each in landed.position)
        cell = *place, *map(round, landed.normal), len(landed.steers) * landed.is_in_shaft
        return [landed] if found.setdefault(cell, landed) is landed else []

    waiting = [kick for run in RUN_UPS for kick in run_up(site.start, run)]
    if waiting:
        wall = min(waiting, key=lambda kick: math.dist(kick.position[:2], site.start[:2]))
        (x, y), away = wall.normal, dot(between(wall.position, site.start), wall.normal)
        waiting += run_up(site.start, (-x, -y))
        # A chain that goes up just beside a wall can catch the ledge of that.
        if settings.radius < away < settings.height:
            beside = along(site.start, wall.normal, settings.radius / 2 - away)
            waiting += run_up(beside, (-y, x)) + run_up(beside, (y, -x))
    for kick in waiting:
        if kick.is_in_shaft and len(kick.steers) < MOST_IN_A_SHAFT:
            waiting += fly(kick, kick.normal)
    most = MOST_KICKS + sum(len(kick.steers) > 1 for kick in waiting)
    while waiting and len(found) < most:
        waiting.remove(kick := max(waiting, key=_merit))
        (x, y), side = kick.normal, math.copysign(1, dot(kick.velocity, _tangent(kick.normal)))
        waiting += [] if kick.is_in_shaft else fly(kick, kick.normal)
        waiting += [] if site.surfaces.capsule.locked else fly(kick, (-y * side, x * side))
    return list(found.values()), around(seen, settings.height)


def _gains(kick: Kick, landed: Kick, settings: Settings) -> bool:
    """Height, or else some way along a corridor while it is not yet too low."""
    if landed.position[2] >= kick.position[2] + settings.radius / 3:
        return True
    onward = dot(between(kick.position, landed.position), _tangent(landed.normal))
    return (
        abs(onward) > settings.height and landed.position[2] > landed.take_off[2] - settings.height
    )


def _merit(kick: Kick) -> float:
    return kick.position[2] + math.dist(kick.position[:2], kick.take_off[:2]) / 4


def _tangent(normal: Vec2) -> Vec2:
    return -normal[1], normal[0]


def _next_wall(site: Site, kick: Kick, steer: Vec2, seen: list[Vec3]) -> Kick | None:
    """It rides a wall to the top of its rise. The rays are at the height of the chest."""
    settings, radius, chest = site.settings, site.settings.radius, site.settings.height / 2
    rising, early = kick.speed(settings) / settings.gravity, 0.0
    before = along(kick.position, STILL, 0, chest)
    for late in (rising * each for each in MOMENTS):
        seen.append(point := along(kick.after(late, steer, settings), STILL, 0, chest))
        if hit := site.ray(before, along(point, unit(between(before, point)), radius)):
            break
        before, early = point, late
    else:
        return None
    if abs(hit.normal[2]) >= WALL_NORMAL_Z or hit.owner.role == NO_CLIMB:
        return None
    share = min(max(hit.distance - radius, 0) / math.dist(before, point), 1)
    normal, seconds = unit(hit.normal), early + (late - early) * share
    # The ray is a chord, and the flight is over it.
    contact = *along(hit.point, normal, radius)[:2], kick.after(seconds, steer, settings)[2] + chest
    tangent, left = _tangent(normal), max(rising - seconds, 0.0)
    sliding = dot(kick.steered(steer, settings), tangent)
    carried = CARRIED * dot(kick.push(settings), tangent)
    top = along(contact, tangent, (sliding + carried) * left, settings.gravity * left**2 / 2)
    if corner := site.ray(contact, top):
        if abs(corner.normal[2]) >= WALL_NORMAL_Z:
            return None
        top, sliding, carried = (*along(corner.point, corner.normal[:2], radius)[:2], top[2]), 0, 0
    if not site.ray(top, along(top, normal, -2 * radius)):
        return None
    # It leaves a corner halfway between its walls.
    normal = unit(along((*normal, 0), corner.normal[:2], 1)) if corner else normal
    velocity, impulse = ((tangent[0] * each, tangent[1] * each) for each in (sliding, carried))
    feet = along(top, STILL, 0, -chest)
    return Kick(feet, normal, velocity, impulse, kick.take_off, (*kick.steers, steer))
