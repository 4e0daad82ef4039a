"""Moves that lengthen a flight, such as an air jump, a dash or a glide.

Nothing here knows what one does. The flights that they give are found by playing them in empty
space, and a link is the one of those that fits a gap.
"""

import functools
import itertools
import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..collision.mesh import Mesh, Piece
from ..collision.results import Owner
from ..collision.world import World
from ..core import caches
from ..core.vectors import ORIGIN, UP, Floats, Vec2, Vec3, blend
from ..kinematics import ballistics
from ..kinematics.capsule import TOUCH
from ..routes.steering import Meter, Steering
from ..simulation.controller import Controller
from ..simulation.settings import Settings
from ..simulation.state import State
from ..simulation.trace import Start
from .jump_links import (
    DEEPEST_LOOK,
    Jump,
    aim_at,
    edge_way,
    floors_in_range,
    long_jump_from,
    run_off_the_edge,
    run_up_for,
    speed_needed,
)
from .links import LONGEST_FLIGHT, Held, OffMeshLink, steer_in_air, step_in, walk_back
from .memo import Rectangle, around
from .moves import Move, all_moves, limited
from .planner import Boundary, LinkCandidate, Planner

TIMINGS = 9
SPEED_SHARES = (0.0, 0.5, 1.0)
FLIGHTS_A_TARGET = 2
EASY = 0.8
"""A plain jump that needs under this share of the top speed needs no help."""
CEILING_STEP = 0.1
"""In heights."""
AT_ONCE = -math.inf
AHEAD = (1.0, 0.0)


def air_candidates(planner: Planner, boundary: Boundary) -> Iterator[LinkCandidate]:
    jumps = "jump" in planner.moves
    if boundary.wall and not jumps:
        return
    settings, start, combinations = (
        planner.settings,
        boundary.footing.position,
        _combinations(planner.moves),
    )
    open_flights = flights_of(settings, combinations[-1], jumps)
    rise = max(flight.peak for flight in open_flights)
    hardest = (*["jump"] * jumps, *(move.name for move in combinations[-1]))
    furthest = functools.partial(_furthest, open_flights)
    for feet in floors_in_range(planner, boundary, hardest, rise, furthest):
        away, over = math.dist(start[:2], feet[:2]), (planner, start, feet, rise)
        ceiling = planner.remembered(("ceiling", *over[1:]), functools.partial(_ceiling, *over))
        is_easy = jumps and ceiling > settings.height + planner.rise
        is_easy = is_easy and speed_needed(planner, feet[2] - start[2], away) < EASY * planner.speed
        if away and not is_easy:
            for moves in combinations:
                flights = flights_of(settings, moves, jumps, ceiling)
                yield from _candidates(planner, boundary, feet, flights)


def _ceiling(planner: Planner, start: Vec3, feet: Vec3, rise: float) -> tuple[float, Rectangle]:
    """The lowest over a gap, from the start's feet. Rounded down, so that few flights serve all."""
    height, lowest, z = (
        planner.settings.height,
        math.inf,
        max(start[2], feet[2]) + planner.settings.radius,
    )
    for share in (0.0, 0.25, 0.5, 0.75, 1.0):
        x, y, _ = blend(start, feet, share)
        if hit := planner.surfaces.sight.ray((x, y, z), UP, start[2] + rise + height - z):
            lowest = min(lowest, hit.point[2] - start[2])
    step = CEILING_STEP * height
    if not math.isinf(lowest):
        lowest = height + TOUCH + max(0, (lowest - height) // step) * step
    return lowest, around([start, feet], 0)


@dataclass(frozen=True, kw_only=True)
class AirMove(Move):
    """The search and Measure try it during a fall, alone and along with the others."""

    button: str
    is_ready: Callable[[State, Settings], bool] | None = None
    """Whether a press would work now. With none, the button is held all the way down."""
    cost: float = 20.0
    candidates: Callable[[Planner, Boundary], Iterator[LinkCandidate]] | None = air_candidates


@dataclass(frozen=True)
class AirPlan:
    """Use each move in turn, on falling at a speed. The longest flight has all its falls alike."""

    moves: tuple[AirMove, ...]
    fall_speed: float
    """With `AT_ONCE`, a button that is held goes down without waiting for a fall."""

    def held(self, steering: Steering) -> Held:
        state, settings = steering.state, steering.settings
        a_tick = settings.gravity / settings.tick_rate
        is_rising = state.vertical_speed > 1.5 * a_tick
        uncut = ("jump",) if is_rising and "jump" in state.buttons else ()
        if move := self._next(steering):
            is_due = not is_rising and state.vertical_speed <= a_tick / 2 - self.fall_speed
            return (move.button,) if is_due and move.button not in state.buttons else uncut
        held = tuple(move.button for move in self.moves if move.is_ready is None)
        is_due = not is_rising or self.fall_speed == AT_ONCE or not state.buttons.isdisjoint(held)
        return (*uncut, *held) if is_due else uncut

    def is_over(self, steering: Steering) -> bool:
        """Whether what is left of the flight is a plain fall."""
        is_held = any(move.is_ready is None for move in self.moves)
        return not (is_held or steering.controller.context.mode or self._next(steering))

    def _next(self, steering: Steering) -> AirMove | None:
        state, settings = steering.state, steering.settings
        return next((m for m in self.moves if m.is_ready and m.is_ready(state, settings)), None)


class Flight(NamedTuple):
    plan: AirPlan
    jumps: bool
    """Or else it runs off an edge."""
    speed: float
    """At take-off."""
    distances: Floats
    heights: Floats
    """The highest that the feet will still be, at each distance."""

    @property
    def peak(self) -> float:
        return float(self.heights[0])

    def range_to(self, rise: float) -> float:
        """How far off the feet last come down through a height. It is -inf if they never get up."""
        if rise > self.peak:
            return -math.inf
        return float(np.interp(-rise, -self.heights, self.distances))


def air_moves_of(settings: Settings, names: Collection[str]) -> tuple[AirMove, ...]:
    return tuple(m for m in all_moves(settings) if isinstance(m, AirMove) and m.name in names)


def _combinations(moves: dict[str, Move]) -> list[tuple[AirMove, ...]]:
    """Each alone, and then more and more together. The last is all of them."""
    usable = [move for move in moves.values() if isinstance(move, AirMove)]
    growing = itertools.accumulate((move,) for move in usable)
    return list(dict.fromkeys([*((move,) for move in usable), *growing]))


@caches.of_the_file
@functools.lru_cache(maxsize=128)
def flights_of(
    settings: Settings,
    moves: tuple[AirMove, ...],
    jumps: bool = True,
    ceiling: float = math.inf,
    timings: int = TIMINGS,
) -> list[Flight]:
    settings = limited(settings.replace(lock_axis="none"), [move.name for move in moves])
    depth = DEEPEST_LOOK * settings.height + settings.hand_reach
    drop = min(ballistics.jump_height(settings), depth) + depth / 2
    latest = math.sqrt(2 * settings.gravity * settings.fall_gravity_scale * drop)
    falls = [0.0]
    if any(move.is_ready for move in moves):
        falls = np.linspace(0, min(latest, settings.terminal_speed), timings).tolist()
    if not all(move.is_ready for move in moves):
        falls.append(AT_ONCE)
    take_offs = [(True, share) for share in SPEED_SHARES] if jumps else []
    if not jumps or ceiling < math.inf:
        take_offs.append((False, 1.0))
    world = open_space(ceiling)
    return [
        _flown(world, settings, AirPlan(moves, fall), is_jump, share * settings.top_speed, depth)
        for is_jump, share in take_offs
        for fall in falls
    ]


def open_space(ceiling: float = math.inf, floor: bool = False) -> World:
    # A world needs a face, and whatever is far under the lowest one respawns.
    faces = [np.eye(3) - (0, 0, 1e5)]
    if ceiling < math.inf:
        faces.append(np.array([(-9, -9, ceiling), (1e4, 0, ceiling), (-9, 9, ceiling)]))
    if floor:
        faces.append(np.array([(-1e3, -2e3, 0), (4e3, 0, 0), (-1e3, 2e3, 0)]))
    return World([Piece(Owner("Space"), Mesh(face, np.array([[0, 1, 2]]))) for face in faces])


def _flown(
    world: World, settings: Settings, plan: AirPlan, jumps: bool, speed: float, depth: float
) -> Flight:
    state = State(
        height=settings.height,
        standing_height=settings.height,
        input_velocity=(speed, 0.0),
        take_off_velocity=(speed, 0.0),
        ground_coyote=1.0 if jumps else settings.coyote_time,
    )
    start = Start(ORIGIN, 90.0, state)
    steering = Steering(Controller(world, settings, start, 0.0, is_traced=False), Meter())
    path = [ORIGIN, steering.tick(AHEAD, *steering.fastest, *(["jump"] if jumps else [])).position]
    for _ in range(steering.ticks(LONGEST_FLIGHT)):
        path.append(steering.tick(AHEAD, *steering.fastest, *plan.held(steering)).position)
        if path[-1][2] < -depth:
            break
    distances, _, heights = np.array(path).T
    return Flight(plan, jumps, speed, distances, np.maximum.accumulate(heights[::-1])[::-1])


def _furthest(flights: list[Flight], rise: float) -> float:
    return max(0.0, *(flight.range_to(rise) for flight in flights))


@dataclass(frozen=True)
class RunOff:
    """With no jump."""

    start: Vec3
    way: Vec2
    target: Vec3
    plan: AirPlan

    def play(self, steering: Steering) -> bool:
        held = (*steering.fastest, *steering.grab)
        has_left = run_off_the_edge(steering, self.way) is not None
        has_landed = has_left and steer_in_air(steering, self.way, held, self.target, self.plan)
        return has_landed and step_in(steering, self.way)


def link_for(flight: Flight, target: Vec3, steering: Steering) -> OffMeshLink:
    """It takes off from as far back as brings the flight down on the target."""
    x, y, away = steering.way_to(target)
    run_up = run_up_for(steering, flight.speed)
    if not flight.jumps:
        return RunOff(walk_back(steering, (x, y), run_up), (x, y), target, flight.plan)
    rise = min(target[2] - steering.state.position[2], flight.peak)
    spare = max(0.0, flight.range_to(rise) - away - steering.settings.radius / 2)
    start, take_off = (walk_back(steering, (x, y), spare + more) for more in (run_up, 0.0))
    return Jump(start, take_off, target, flight.speed, flight.plan)


def _candidates(
    planner: Planner, boundary: Boundary, feet: Vec3, flights: list[Flight]
) -> Iterator[LinkCandidate]:
    start = boundary.footing.position
    (way, target, away), rise = aim_at(planner, start, feet), feet[2] - start[2]
    moves = (*(["jump"] if flights[0].jumps else []), *(m.name for m in flights[0].plan.moves))
    slack = planner.slack
    peak = max(flight.peak for flight in flights)
    for least in dict.fromkeys((rise - planner.lip, rise - planner.hands)):
        lowest = max(least, min(least + planner.lip / 2, peak))  # With a margin, if there is room.
        ranked = sorted(flights, key=lambda flight: flight.range_to(lowest))
        enough = [flight for flight in ranked if flight.range_to(lowest) >= away]
        longest = ranked[-1]
        makers: list[Callable[[Steering], OffMeshLink]] = [
            functools.partial(link_for, flight, target) for flight in enough[:FLIGHTS_A_TARGET]
        ]
        if not (enough or boundary.wall) and longest.range_to(lowest) + slack >= away:
            jump = functools.partial(
                long_jump_from, way=edge_way(boundary, way), presses=longest.plan
            )
            makers.append(jump if longest.jumps else functools.partial(link_for, longest, target))
        if makers:
            difficulty = min(1.5, away / max(longest.range_to(lowest), planner.surfaces.cell))
            tries = [((lowest, n), planner.playing(boundary, m)) for n, m in enumerate(makers)]
            yield LinkCandidate(boundary, moves, feet, tries, difficulty)
        if enough:
            return
