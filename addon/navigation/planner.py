"""What is worth trying where a walk ends at a wall or an edge."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..collision.results import is_blocked
from ..core.vectors import Vec2, Vec3
from ..kinematics import ballistics, ledges
from ..kinematics.capsule import Capsule
from ..kinematics.ground import Footing
from ..routes.steering import EXACT, Steering
from ..simulation.settings import Settings
from .links import Climb, Drop, Jump, OffMeshLink, WallJumps, long_jump_from, run_up, wall_jumps
from .moves import CLIMB, JUMP, WALK, WALL_JUMP, Moves
from .surfaces import Surfaces

COSTS = {WALK: 4.0, JUMP: 12.0, CLIMB: 12.0, WALL_JUMP: 30.0}
"""In radii and on top of the distance, so that a route makes no move that a short detour saves."""
TARGETS_A_WAY = 2
LONGEST_LOOK = 40
"""In cells."""
WALL_JUMP_SPACING = 2
"""In cells. Wall jumps cost the most to try, so they are tried only this often along a wall."""

Played = Iterator[tuple[OffMeshLink, Steering]]


class Boundary(NamedTuple):
    footing: Footing
    crouched: bool
    way: Vec2
    wall: Vec2 | None
    """The normal of what stopped the walk. None at an edge."""


@dataclass(frozen=True, slots=True)
class LinkCandidate:
    move: int
    towards: Vec3
    cost: float
    difficulty: float
    play: Callable[[], Played]
    """Yields each link that ended on the ground, with the steering of who stands there."""
    target: Vec3 | None = None


class Planner:
    def __init__(
        self,
        surfaces: Surfaces,
        settings: Settings,
        moves: Moves,
        steering_at: Callable[[Footing, bool], Steering],
        is_wanted: Callable[[Vec3], bool],
    ) -> None:
        self._surfaces = surfaces
        self._settings = settings
        self._moves = moves
        self._steering_at = steering_at
        self.is_wanted = is_wanted
        self.wall_jumps_tried: set[tuple[int, ...]] = set()
        self._capsule = Capsule.of(settings, surfaces.level, settings.height)
        self._grabs = CLIMB in moves
        self._speed = max(settings.walk_speed, settings.sprint_speed)
        self._rise = min(ballistics.jump_height(settings), 100.0) if JUMP in moves else 0.0
        self._lip = settings.radius * (1 - self._capsule.ground_z)
        self._hands = max(self._lip, settings.hand_reach * self._grabs)

    def candidates(self, boundary: Boundary) -> Iterator[LinkCandidate]:
        if boundary.wall is None:
            yield from self._drop(boundary)
        elif self._grabs:
            yield from self._climb(boundary, (-boundary.wall[0], -boundary.wall[1]))
        if JUMP not in self._moves:
            return
        x, y = boundary.way
        slanted = [
            ((x - y * side) / math.sqrt(2), (y + x * side) / math.sqrt(2)) for side in (1, -1)
        ]
        for way in (
            [boundary.way] if self._capsule.locked or boundary.wall else [boundary.way, *slanted]
        ):
            for target in self._targets(boundary.footing.position, way):
                yield from self._jump(boundary, target)
        if (
            boundary.wall
            and WALL_JUMP in self._moves
            and self._settings.wall_jump
            and not boundary.crouched
        ):
            yield from self._wall_jumps(boundary, boundary.wall)

    def _cost(self, move: int, start: Vec3, end: Vec3) -> float:
        return COSTS[move] * self._settings.radius + math.dist(start, end)

    def _playing(self, boundary: Boundary, *makers: Callable[[Steering], OffMeshLink]) -> Played:
        """Try each in turn, until one gets somewhere that is wanted."""
        for make in makers:
            steering = self._steering_at(boundary.footing, boundary.crouched)
            link = make(steering)
            if steering.go_to(link.start, EXACT, stop=True) and link.play(steering):
                is_wanted = self.is_wanted(steering.state.position)
                yield link, steering
                if is_wanted:
                    return

    def _drop(self, boundary: Boundary) -> Iterator[LinkCandidate]:
        x, y, z = start = boundary.footing.position
        for cells in (2, 3, 5):
            reach = cells * self._surfaces.cell
            floors = self._surfaces.at(
                self._surfaces.column_of(x + boundary.way[0] * reach, y + boundary.way[1] * reach)
            )
            below = next((feet for feet in floors if feet[2] < z), None)
            if below and self.is_wanted(below):
                play = functools.partial(
                    self._playing, boundary, lambda _: Drop(start, boundary.way)
                )
                yield LinkCandidate(WALK, below, self._cost(WALK, start, below), 0.0, play, below)
                return

    def _climb(self, boundary: Boundary, way: Vec2) -> Iterator[LinkCandidate]:
        settings, start = self._settings, boundary.footing.position
        capsule = (
            self._capsule.resized(settings.crouch_height) if boundary.crouched else self._capsule
        )
        self._surfaces.meter.ticks += 2
        probe = ledges.find_ledge(capsule, settings, start, way, settings.ledge_look_ahead)
        ledge = (probe and probe.ledge) or ledges.find_mantle(capsule, settings, start, way)
        if ledge and self.is_wanted(ledge.rest):
            play = functools.partial(self._playing, boundary, lambda _: Climb(start, way))
            yield LinkCandidate(
                CLIMB, ledge.rest, self._cost(CLIMB, start, ledge.rest), 0.0, play, ledge.rest
            )

    def _flight_time(self, rise: float) -> float | None:
        """Until the feet, or else the hands, come down to a height. None if it is too high."""
        lowest = rise - (self._lip if rise <= self._rise + self._lip else self._hands)
        return ballistics.time_to_fall(
            self._settings.jump_speed,
            min(rise, lowest + self._lip / 2, self._rise) if lowest <= self._rise else lowest,
            self._settings,
        )

    def _targets(self, start: Vec3, way: Vec2) -> Iterator[Vec3]:
        """The near ends of the floors along a line that a jump might get to."""
        surfaces, settings, (x, y, z) = self._surfaces, self._settings, start
        before, count = [z], 0
        for cells in range(1, LONGEST_LOOK):
            distance = cells * surfaces.cell
            floors = surfaces.at(surfaces.column_of(x + way[0] * distance, y + way[1] * distance))
            floors = [feet for feet in floors if feet[2] - z <= self._rise + self._hands]
            for feet in floors[:2]:
                is_near_end = all(abs(feet[2] - other) > settings.radius for other in before)
                if is_near_end and self.is_wanted(feet) and self._is_in_range(start, feet):
                    yield feet
                    count += 1
            before = [feet[2] for feet in floors]
            lowest = min(surfaces.low[2] - z, 0.0)
            if count >= TARGETS_A_WAY or distance > self._range(max(lowest, -3 * settings.height)):
                return

    def _range(self, rise: float) -> float:
        """A little more than the furthest that any jump goes, to a floor at a height."""
        settings = self._settings
        time = ballistics.time_to_fall(settings.jump_speed, rise - self._hands, settings) or 0.0
        slack = (
            2 * settings.radius + 2 * self._surfaces.cell + settings.ledge_look_ahead * self._grabs
        )
        return self._speed * (time + settings.coyote_time) + slack

    def _is_in_range(self, start: Vec3, feet: Vec3) -> bool:
        """Near enough, and in sight from somewhere along the top of the jump."""
        if math.dist(start[:2], feet[:2]) > self._range(feet[2] - start[2]):
            return False
        level, radius = self._capsule.level, self._settings.radius
        for rise in (max(self._rise, feet[2] - start[2]), max(0.0, feet[2] - start[2])):
            path = [
                (*start[:2], start[2] + radius),
                (*start[:2], start[2] + rise + radius),
                (*feet[:2], max(feet[2], start[2]) + radius),
                (*feet[:2], feet[2] + radius),
            ]
            self._surfaces.meter.ticks += 1
            if not any(is_blocked(level, a, b) for a, b in itertools.pairwise(path)):
                return True
        return False

    def _jump(self, boundary: Boundary, feet: Vec3) -> Iterator[LinkCandidate]:
        settings, start = self._settings, boundary.footing.position
        away, rise = math.dist(start[:2], feet[:2]), feet[2] - start[2]
        time = self._flight_time(rise)
        if not (time and away):
            return
        way = ((feet[0] - start[0]) / away, (feet[1] - start[1]) / away)
        target = (
            feet[0] + way[0] * settings.radius / 2,
            feet[1] + way[1] * settings.radius / 2,
            feet[2],
        )
        needed = (away + settings.radius / 2) / time
        move = JUMP if rise <= self._rise + self._lip else CLIMB

        def aimed(steering: Steering) -> OffMeshLink:
            speed = min(needed, self._speed)
            distance = (
                speed * speed / (2 * (settings.acceleration or 1)) + speed / settings.tick_rate
            )
            return Jump(
                start if boundary.wall else run_up(steering, way, distance),
                start,
                target,
                speed,
                self._grabs,
            )

        makers = [aimed] if needed < 1.15 * self._speed or boundary.wall else []
        if needed > 0.9 * self._speed and not boundary.wall:
            makers.append(
                lambda steering: long_jump_from(
                    steering, boundary.way if _is_along(way, boundary.way) else way, self._grabs
                )
            )
        play = functools.partial(self._playing, boundary, *makers)
        yield LinkCandidate(
            move, feet, self._cost(move, start, feet), needed / (self._speed or 1), play, feet
        )

    def _wall_jumps(self, boundary: Boundary, normal: Vec2) -> Iterator[LinkCandidate]:
        x, y, z = start = boundary.footing.position
        column = self._surfaces.column_of(x, y)
        key = (
            column[0] // WALL_JUMP_SPACING,
            column[1] // WALL_JUMP_SPACING,
            round(z / self._settings.height),
            round(normal[0]),
            round(normal[1]),
        )
        high = (x, y, z + self._rise + self._settings.height / 2)
        if key not in self.wall_jumps_tried and self._capsule.level.ray(
            high, (-normal[0], -normal[1], 0.0), 2 * self._settings.radius
        ):
            self.wall_jumps_tried.add(key)
            play = functools.partial(self._playing_wall_jumps, boundary, normal)
            yield LinkCandidate(WALL_JUMP, high, self._cost(WALL_JUMP, start, high), 1.0, play)

    def _playing_wall_jumps(self, boundary: Boundary, normal: Vec2) -> Played:
        steering, way = self._steering_at(boundary.footing, False), (-normal[0], -normal[1])
        for count in wall_jumps(steering, way):
            now, (x, y) = steering.now, steering.state.wall_normal
            for last_way in (
                [(x, y), (-x, -y)] if self._capsule.locked else [(x, y), (-y, x), (y, -x), (-x, -y)]
            ):
                steering.controller.rewind(now)
                link = WallJumps(boundary.footing.position, way, count, last_way, self._grabs)
                if self._has_wanted_floor(steering.state.position, (x, y), last_way) and link.leave(
                    steering
                ):
                    yield link, steering

    def _has_wanted_floor(self, start: Vec3, push: Vec2, way: Vec2) -> bool:
        """Whether there is any under or beside the path of a wall jump steered one way."""
        settings, surfaces = self._settings, self._surfaces
        top = start[2] + settings.wall_jump_speed**2 / (2 * settings.gravity or 1) + self._hands
        for step in range(2, 14):
            time = step / 10 * settings.wall_jump_speed / (settings.gravity or 1) * 2
            pushed = settings.wall_jump_push * ballistics.decay(settings.impulse_drag, time)[1]
            for steered in (
                settings.air_control * self._speed * time + extra
                for extra in (0, 3 * settings.radius)
            ):
                x, y = (
                    at + p * pushed + w * steered
                    for at, p, w in zip(start[:2], push, way, strict=True)
                )
                if any(
                    start[2] - settings.height < feet[2] <= top and self.is_wanted(feet)
                    for feet in surfaces.at(surfaces.column_of(x, y))
                ):
                    return True
        return False


def _is_along(way: Vec2, other: Vec2) -> bool:
    return way[0] * other[0] + way[1] * other[1] > 0.99
