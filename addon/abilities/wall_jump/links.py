"""Wall jumps for the search, and for Measure.

A chain is first flown by a point, along rays, at a hundredth of the cost of playing it. Only one
that comes in reach of a target is played.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ...analysis.lanes import Lane
from ...collision.roles import NO_CLIMB
from ...core.vectors import STILL, Vec2, Vec3, along, between, dot, facing, portable, unit
from ...kinematics import ballistics
from ...kinematics.capsule import WALL_NORMAL_Z
from ...navigation.flights import AHEAD, lip_of
from ...navigation.gaps import Gap, Reach, Site, run_up_for, walk_back
from ...navigation.memo import Rectangle, around
from ...navigation.moves import Moves
from ...navigation.rollout import Attempt, Phase, Rule, passed, rollout, tops_out, towards
from ...routes.steering import EXACT, Steering
from ...simulation.settings import Settings

MOST_IN_A_ROW, MOST_KICKS = 12, 24
"""Of one chain, and of all that are flown from one place."""
RUN_UPS = [(portable(x), portable(y)) for x, y in map(facing, range(0, 360, 30))]
MOMENTS = (0.55, 1.0, 1.9)
"""The ends of the rays of a flight, in times that it takes to stop rising."""
CHAINS_A_GAP = 2


class _Kick(NamedTuple):
    """A place on a wall to jump from, and how it was come to."""

    position: Vec3
    normal: Vec2
    velocity: Vec2
    impulse: Vec2
    steers: tuple[Vec2, ...]

    def after(self, seconds: float, steer: Vec2, settings: Settings, speed: float) -> Vec3:
        """Where the jump from here is then, if it rises at a speed and is steered one way."""
        drag = settings.impulse_drag
        pushed = seconds / (1 + drag * seconds / 2)
        x, y = (
            at + seconds * velocity + pushed * (impulse + settings.wall_jump_push * normal)
            for at, velocity, impulse, normal in zip(
                self.position,
                self.steered(steer, settings),
                self.impulse,
                self.normal,
                strict=False,
            )
        )
        return x, y, self.position[2] + (speed - settings.gravity * seconds / 2) * seconds

    def steered(self, steer: Vec2, settings: Settings) -> Vec2:
        kept, control = 1 - settings.air_share, settings.air_share * settings.top_speed
        return kept * self.velocity[0] + control * steer[0], kept * self.velocity[
            1
        ] + control * steer[1]


def _kicks(site: Site) -> list[_Kick]:
    def make() -> tuple[list[_Kick], Rectangle]:
        speed, seen = settings.top_speed, [site.start]
        runs = [each for each in RUN_UPS if site.surfaces.capsule.in_plane(*each) == each]
        waiting = [
            (_Kick(site.start, STILL, (x * speed, y * speed), STILL, ()), (x, y)) for x, y in runs
        ]
        found: dict[object, _Kick] = {}
        for kick, steer in waiting:
            landed = _next_wall(site, kick, steer, seen) if len(found) < MOST_KICKS else None
            if (
                landed
                and landed.position[2] > kick.position[2]
                and len(landed.steers) <= MOST_IN_A_ROW
            ):
                (x, y), size = landed.normal, 3 * settings.radius
                cell = *(round(each / size) for each in landed.position), round(x), round(y)
                if found.setdefault(cell, landed) is landed:
                    side = math.copysign(1, dot(landed.velocity, (-y, x)))
                    sideways = [] if site.surfaces.capsule.locked else [(-y * side, x * side)]
                    waiting += [(landed, each) for each in ((x, y), *sideways)]
        return list(found.values()), around(seen, settings.height)

    settings = site.settings
    return site.remembered("kicks", make) if "jump" in site.moves and settings.gravity else []


def _next_wall(site: Site, kick: _Kick, steer: Vec2, seen: list[Vec3]) -> _Kick | None:
    """It rides a wall to the top of its rise."""
    settings, chest = site.settings, site.settings.height / 2
    speed = settings.wall_jump_speed if kick.steers else settings.jump_speed
    rising, before, early = speed / settings.gravity, along(kick.position, STILL, 0, chest), 0.0
    for late in (rising * each for each in MOMENTS):
        seen.append(point := along(kick.after(late, steer, settings, speed), STILL, 0, chest))
        if hit := site.ray(before, along(point, unit(between(before, point)), settings.radius)):
            break
        before, early = point, late
    else:
        return None
    if abs(hit.normal[2]) >= WALL_NORMAL_Z or hit.owner.role == NO_CLIMB:
        return None
    normal, seconds = (
        unit(hit.normal),
        early + (late - early) * min(hit.distance / math.dist(before, point), 1),
    )
    tangent, left = (-normal[1], normal[0]), max(rising - seconds, 0.0)
    pushed = along((*kick.impulse, 0), kick.normal, settings.wall_jump_push)
    sliding, carried = dot(kick.steered(steer, settings), tangent), 0.8 * dot(pushed, tangent)
    contact = along(hit.point, normal, settings.radius)
    top = along(contact, tangent, (sliding + carried) * left, settings.gravity * left**2 / 2)
    if corner := site.ray(contact, top):
        # It is stopped by the next wall, and leaves the two halfway between them.
        top, sliding, carried = (
            (*along(corner.point, corner.normal[:2], settings.radius)[:2], top[2]),
            0,
            0,
        )
        if abs(corner.normal[2]) >= WALL_NORMAL_Z:
            return None
    if not site.ray(top, along(top, normal, -2 * settings.radius)):
        return None
    normal = unit(along((*normal, 0), corner.normal[:2], 1)) if corner else normal
    velocity, impulse = ((tangent[0] * each, tangent[1] * each) for each in (sliding, carried))
    return _Kick(along(top, STILL, 0, -chest), normal, velocity, impulse, (*kick.steers, steer))


def origins(site: Site) -> list[Vec3]:
    """Where each jump drifts to by its top, and by the time that it has fallen as far again."""
    settings, speed = site.settings, site.settings.wall_jump_speed
    times = [each * speed / (settings.gravity or 1) for each in (1.2, 1.9)]
    return [kick.after(each, STILL, settings, speed) for kick in _kicks(site) for each in times]


def _hands(settings: Settings) -> float:
    return float(max(lip_of(settings), settings.hand_reach * settings.climb))


def reach(settings: Settings, _moves: Moves) -> Reach:
    """What steering adds to the drift."""
    seconds = 1.6 * settings.wall_jump_speed / (settings.gravity or 1)
    steered = min(settings.air_share * settings.top_speed * seconds, 10.0)
    return Reach.level(settings, -settings.height, _hands(settings) + settings.radius / 2, steered)


def attempts(gap: Gap) -> Iterator[Attempt]:
    site, settings, found = gap.site, gap.site.settings, []
    speed, hands = settings.wall_jump_speed, _hands(settings)
    for kick in _kicks(site):
        if (
            math.dist(kick.position[:2], gap.target[:2])
            > 3 * settings.top_speed * speed / settings.gravity
        ):
            continue
        latest = ballistics.time_to_fall(speed, gap.target[2] - kick.position[2] - hands, settings)
        times = [latest * share for share in (0.6, 0.8, 1.0)] if latest else []
        drifts = (
            math.dist(kick.after(each, STILL, settings, speed)[:2], gap.target[:2])
            for each in times
        )
        control = settings.air_share * settings.top_speed
        miss = min(
            (drift - control * each for drift, each in zip(drifts, times, strict=True)),
            default=math.inf,
        )
        if miss < 3 * settings.radius and site.sees(
            kick.position, gap.target, speed**2 / (2 * settings.gravity)
        ):
            found.append((len(kick.steers) + max(miss, -1), kick))
    for _, kick in sorted(found)[:CHAINS_A_GAP]:
        steering, run = site.steering, kick.steers[0]
        last = towards(gap.further(settings.radius), unit(between(kick.position, gap.target)))
        run_up = Phase(run, steering.fastest, passed(site.start, run), 2.0)
        start = walk_back(steering, run, run_up_for(settings, settings.top_speed))
        yield Attempt(
            start, (run_up, *_chain(steering, kick.steers, last)), lowest=gap.lowest(hands)
        )


def _chain(steering: Steering, steers: tuple[Vec2, ...], last: Vec2 | Rule) -> list[Phase]:
    jumps = [Phase(steer, steering.fastest, tops_out(), press="jump") for steer in steers]
    return [*jumps, Phase(last, (*steering.fastest, *steering.grab), press="jump")]


def go_up_shaft(steering: Steering, lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    # Near enough to the end wall to catch its ledge, and then across to the side.
    corner = (lane.front - 1.5 * steering.settings.radius, lane.width, 0.0)
    steering.go_to(corner, EXACT, stop=False)
    began = steering.checkpoint()
    for count in range(1, MOST_IN_A_ROW + 1):
        steers = tuple((0.0, (-1.0) ** number) for number in range(count))
        steering.restore(began)
        if rollout(steering, Attempt(corner, tuple(_chain(steering, steers, AHEAD)))):
            yield
        if sum(event.type == "wall_jump" for event in steering.trace.events) < count:
            return
