"""What is worth trying where a walk ends at a wall or an edge."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..collision.results import Vec2, Vec3, is_blocked
from ..movement import ballistics, ledges
from ..movement.body import Body
from ..movement.ground import Footing
from ..movement.settings import Settings
from .manoeuvres import Climb, Drop, Jump, Manoeuvre, WallJumps, long_jump_from, run_up, wall_jumps
from .moves import CLIMB, JUMP, WALK, WALL_JUMP, Moves
from .pilot import EXACT, Pilot
from .surfaces import Surfaces

COSTS = {WALK: 4.0, JUMP: 12.0, CLIMB: 12.0, WALL_JUMP: 30.0}
"""In radii and on top of the distance, so that a route makes no move that a short detour saves."""
TARGETS_A_WAY = 2
LONGEST_LOOK = 40
"""In cells."""
WALL_JUMP_SPACING = 2
"""In cells. Wall jumps cost the most to try, so they are tried only this often along a wall."""

Played = Iterator[tuple[Manoeuvre, Pilot]]


class Brink(NamedTuple):
    footing: Footing
    crouched: bool
    way: Vec2
    wall: Vec2 | None
    """The normal of what stopped the walk. None at an edge."""


@dataclass(frozen=True, slots=True)
class Attempt:
    move: int
    towards: Vec3
    cost: float
    difficulty: float
    play: Callable[[], Played]
    """Yields each manoeuvre that ended on the ground, with the pilot that is standing there."""
    target: Vec3 | None = None


class Planner:
    def __init__(
        self,
        surfaces: Surfaces,
        settings: Settings,
        moves: Moves,
        pilot_at: Callable[[Footing, bool], Pilot],
        is_wanted: Callable[[Vec3], bool],
    ) -> None:
        self._surfaces = surfaces
        self._settings = settings
        self._moves = moves
        self._pilot_at = pilot_at
        self.is_wanted = is_wanted
        self.wall_jumps_tried: set[tuple[int, ...]] = set()
        self._body = Body.of(settings, surfaces.level, settings.height)
        self._grabs = CLIMB in moves
        self._speed = max(settings.walk_speed, settings.sprint_speed)
        self._rise = min(ballistics.jump_height(settings), 100.0) if JUMP in moves else 0.0
        self._lip = settings.radius * (1 - self._body.ground_z)
        self._hands = max(self._lip, settings.hand_reach * self._grabs)

    def attempts(self, brink: Brink) -> Iterator[Attempt]:
        if brink.wall is None:
            yield from self._drop(brink)
        elif self._grabs:
            yield from self._climb(brink, (-brink.wall[0], -brink.wall[1]))
        if JUMP not in self._moves:
            return
        x, y = brink.way
        slanted = [
            ((x - y * side) / math.sqrt(2), (y + x * side) / math.sqrt(2)) for side in (1, -1)
        ]
        for way in [brink.way] if self._body.locked or brink.wall else [brink.way, *slanted]:
            for target in self._targets(brink.footing.position, way):
                yield from self._jump(brink, target)
        if (
            brink.wall
            and WALL_JUMP in self._moves
            and self._settings.wall_jump
            and not brink.crouched
        ):
            yield from self._wall_jumps(brink, brink.wall)

    def _cost(self, move: int, start: Vec3, end: Vec3) -> float:
        return COSTS[move] * self._settings.radius + math.dist(start, end)

    def _playing(self, brink: Brink, *makers: Callable[[Pilot], Manoeuvre]) -> Played:
        """Try each in turn, until one gets somewhere that is wanted."""
        for make in makers:
            pilot = self._pilot_at(brink.footing, brink.crouched)
            manoeuvre = make(pilot)
            if pilot.go_to(manoeuvre.start, EXACT, stop=True) and manoeuvre.play(pilot):
                is_wanted = self.is_wanted(pilot.state.position)
                yield manoeuvre, pilot
                if is_wanted:
                    return

    def _drop(self, brink: Brink) -> Iterator[Attempt]:
        x, y, z = start = brink.footing.position
        for cells in (2, 3, 5):
            reach = cells * self._surfaces.cell
            floors = self._surfaces.at(
                self._surfaces.column_of(x + brink.way[0] * reach, y + brink.way[1] * reach)
            )
            below = next((feet for feet in floors if feet[2] < z), None)
            if below and self.is_wanted(below):
                play = functools.partial(self._playing, brink, lambda _: Drop(start, brink.way))
                yield Attempt(WALK, below, self._cost(WALK, start, below), 0.0, play, below)
                return

    def _climb(self, brink: Brink, way: Vec2) -> Iterator[Attempt]:
        settings, start = self._settings, brink.footing.position
        body = self._body.resized(settings.crouch_height) if brink.crouched else self._body
        self._surfaces.meter.ticks += 2
        probe = ledges.find_ledge(body, settings, start, way, settings.ledge_look_ahead)
        ledge = (probe and probe.ledge) or ledges.find_mantle(body, settings, start, way)
        if ledge and self.is_wanted(ledge.rest):
            play = functools.partial(self._playing, brink, lambda _: Climb(start, way))
            yield Attempt(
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
        level, radius = self._body.level, self._settings.radius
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

    def _jump(self, brink: Brink, feet: Vec3) -> Iterator[Attempt]:
        settings, start = self._settings, brink.footing.position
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

        def aimed(pilot: Pilot) -> Manoeuvre:
            speed = min(needed, self._speed)
            distance = (
                speed * speed / (2 * (settings.acceleration or 1)) + speed / settings.tick_rate
            )
            return Jump(
                start if brink.wall else run_up(pilot, way, distance),
                start,
                target,
                speed,
                self._grabs,
            )

        makers = [aimed] if needed < 1.15 * self._speed or brink.wall else []
        if needed > 0.9 * self._speed and not brink.wall:
            makers.append(
                lambda pilot: long_jump_from(
                    pilot, brink.way if _is_along(way, brink.way) else way, self._grabs
                )
            )
        play = functools.partial(self._playing, brink, *makers)
        yield Attempt(
            move, feet, self._cost(move, start, feet), needed / (self._speed or 1), play, feet
        )

    def _wall_jumps(self, brink: Brink, normal: Vec2) -> Iterator[Attempt]:
        x, y, z = start = brink.footing.position
        column = self._surfaces.column_of(x, y)
        key = (
            column[0] // WALL_JUMP_SPACING,
            column[1] // WALL_JUMP_SPACING,
            round(z / self._settings.height),
            round(normal[0]),
            round(normal[1]),
        )
        high = (x, y, z + self._rise + self._settings.height / 2)
        if key not in self.wall_jumps_tried and self._body.level.ray(
            high, (-normal[0], -normal[1], 0.0), 2 * self._settings.radius
        ):
            self.wall_jumps_tried.add(key)
            play = functools.partial(self._playing_wall_jumps, brink, normal)
            yield Attempt(WALL_JUMP, high, self._cost(WALL_JUMP, start, high), 1.0, play)

    def _playing_wall_jumps(self, brink: Brink, normal: Vec2) -> Played:
        pilot, way = self._pilot_at(brink.footing, False), (-normal[0], -normal[1])
        for count in wall_jumps(pilot, way):
            now, (x, y) = pilot.now, pilot.state.wall_normal
            for last_way in (
                [(x, y), (-x, -y)] if self._body.locked else [(x, y), (-y, x), (y, -x), (-x, -y)]
            ):
                pilot.controller.rewind(now)
                manoeuvre = WallJumps(brink.footing.position, way, count, last_way, self._grabs)
                if self._has_wanted_floor(
                    pilot.state.position, (x, y), last_way
                ) and manoeuvre.leave(pilot):
                    yield manoeuvre, pilot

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
