"""An obstacle that a character is measured on, and the usual ways to get over one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..kinematics import ballistics
from ..navigation.air_moves import AHEAD, AirPlan, Flight, air_moves_of, flights_of
from ..navigation.exploring import FURTHEST, envelope
from ..navigation.jump_links import Jump, long_jump_from
from ..navigation.moves import limited
from ..routes.steering import EXACT, Steering
from ..simulation import registry
from ..simulation.ability import Part
from ..simulation.settings import Settings
from .lanes import LEAD, Lane, Lanes
from .take_offs import TakeOff, own_moves, take_offs_of

FINE_TIMINGS = 40
BEST_FLIGHTS, OTHER_FLIGHTS = 3, 12
UNSEEN = 2.0
"""Times what random play gets out of a user's move: the most that perfect play might."""


@dataclass(frozen=True)
class Obstacle(Part):
    """Measure finds the hardest that can be passed, and the gym builds it on both sides of that."""

    label: str
    moves: tuple[str, ...]
    """Those that may be used on it, beside walking."""
    shape: Callable[[Lanes, float], Lane]
    tries: Callable[[Steering, Lane, tuple[str, ...]], Iterator[None]]
    """Yields each time that the character stands somewhere from which it may walk to the goal."""
    sizes: Callable[[Lanes], tuple[float, float]]
    """One size that is sure to be easy, and one that is sure to be too hard."""
    unit: str = "m"
    sprints: bool = True

    @property
    def margin(self) -> float:
        """How far inside and outside its limit the gym builds it."""
        return 1.0 if self.unit == "°" else 0.02

    def shown(self, size: float) -> str:
        return f"{size:.0f}°" if self.unit == "°" else f"{size:.2f} m"

    def lanes(self, settings: Settings) -> Lanes:
        flights = _flights(settings, self.moves)
        rises, ranges = [each.peak for each in flights], [each.range_to(0) for each in flights]
        if own_moves(settings, self.moves):
            # It may do more than its flights in open air show, as a bounce does.
            furthest, highest = envelope(self.settings_for(settings), jumps=True)
            rises, ranges = [*rises, UNSEEN * highest, FURTHEST], [*ranges, UNSEEN * furthest]
        return Lanes(settings, max(rises, default=0.0), max(ranges, default=0.0))

    def settings_for(self, settings: Settings) -> Settings:
        """Those of a character that has only the moves which the obstacle is about."""
        sprint_speed = settings.sprint_speed if self.sprints else settings.walk_speed
        return limited(settings.replace(sprint_speed=sprint_speed, lock_axis="none"), self.moves)


def obstacles_of(settings: Settings) -> list[Obstacle]:
    return list(registry.declared(Obstacle, settings.abilities).values())


def gap_obstacle(name: str, label: str, moves: tuple[str, ...], sprints: bool = True) -> Obstacle:
    """The widest gap, by a jump and any air moves among `moves`, or by a user's take-off."""

    def sizes(lanes: Lanes) -> tuple[float, float]:
        """The easy one is still too wide to be run across with no jump."""
        settings = lanes.settings
        speed = settings.sprint_speed if sprints else settings.walk_speed
        half_a_jump = min(speed * ballistics.jump_time(settings), lanes.longest_jump) / 2
        return max(2.2 * settings.radius, half_a_jump), lanes.longest_jump

    return Obstacle(name, label, moves, Lanes.gap, jump_across, sizes, sprints=sprints)


def wall_obstacle(name: str, label: str, moves: tuple[str, ...]) -> Obstacle:
    """The highest block, by the same."""

    def sizes(lanes: Lanes) -> tuple[float, float]:
        """A user's take-off must get up more than a step, or it has no figure."""
        step = lanes.settings.step_height + lanes.settings.radius
        return step if take_offs_of(lanes.settings, moves) else 1e-3, lanes.out_of_reach

    return Obstacle(name, label, moves, Lanes.raised, jump_onto, sizes)


def _flights(settings: Settings, moves: tuple[str, ...]) -> list[Flight]:
    air_moves = air_moves_of(settings, moves)
    return flights_of(settings, air_moves, timings=FINE_TIMINGS) if air_moves else []


def _plans(
    settings: Settings, moves: tuple[str, ...], ranked: list[Flight], count: int
) -> list[AirPlan]:
    """The best few, and for a user's move some of all the rest."""
    others = ranked[:: len(ranked) // OTHER_FLIGHTS + 1] if own_moves(settings, moves) else []
    return [flight.plan for flight in (*ranked[:count], *others)]


def walk_through(_steering: Steering, _lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    yield


def _take_off(steering: Steering, take_offs: list[TakeOff], at_the_edge: bool) -> Iterator[None]:
    began = steering.checkpoint()
    for take_off in take_offs:
        steering.restore(began)
        if take_off.play(steering, at_the_edge):
            yield


def jump_across(steering: Steering, _lane: Lane, moves: tuple[str, ...]) -> Iterator[None]:
    if take_offs := take_offs_of(steering.settings, moves):
        steering.go_to(long_jump_from(steering, AHEAD, None, LEAD).start, EXACT, stop=True)
        yield from _take_off(steering, take_offs, at_the_edge=True)
        return
    flights = sorted(_flights(steering.settings, moves), key=lambda flight: -flight.range_to(0))
    began = steering.checkpoint()
    for plan in [*_plans(steering.settings, moves, flights, BEST_FLIGHTS), None]:
        steering.restore(began)
        jump = long_jump_from(steering, AHEAD, plan, LEAD)
        if steering.go_to(jump.start, EXACT, stop=True) and jump.play(steering):
            yield


def jump_onto(steering: Steering, lane: Lane, moves: tuple[str, ...]) -> Iterator[None]:
    radius = steering.settings.radius
    steering.go_to(lane.goal, EXACT, stop=False)
    here, at_the_wall = steering.state.position, steering.checkpoint()
    if math.dist(here, lane.goal) < radius:
        yield
    if take_offs := take_offs_of(steering.settings, moves):
        yield from _take_off(steering, take_offs, at_the_edge=False)
        return
    highest = sorted(_flights(steering.settings, moves), key=lambda f: (-round(f.peak, 3), f.speed))
    for plan in [None, *_plans(steering.settings, moves, highest, 1)]:
        steering.restore(at_the_wall)
        if Jump(here, here, (lane.front + radius, 0.0, lane.goal[2]), 0.0, plan).play(steering):
            yield
