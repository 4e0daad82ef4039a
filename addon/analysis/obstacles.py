"""An obstacle that a character is measured on, and the usual ways to get over one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..kinematics import ballistics
from ..navigation.exploring import TALLEST
from ..navigation.flights import AHEAD, Flight, Plan, flights_of, long_jump
from ..navigation.moves import AirMove, Move, all_moves, buttons_of, hardest, limited
from ..navigation.rollout import Aim, Attempt, Phase, rollout
from ..routes.steering import EXACT, Steering
from ..simulation import registry
from ..simulation.ability import Part
from ..simulation.settings import Settings
from .lanes import LEAD, Lane, Lanes

FINE_TIMINGS = 40
BEST_FLIGHTS, OTHER_FLIGHTS = 3, 12
UNSEEN = 4.0
"""Times the longest flight in open air: how far a move might get by way of the ground."""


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
        if _does_more(settings, self.moves):
            rises, ranges = [*rises, TALLEST], [UNSEEN * each for each in ranges]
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
        is_a_take_off = _is_a_take_off(_flown_move(lanes.settings, moves))
        return step if is_a_take_off else 1e-3, lanes.out_of_reach

    return Obstacle(name, label, moves, Lanes.raised, jump_onto, sizes)


def _flown_move(settings: Settings, moves: tuple[str, ...]) -> Move | None:
    """The hardest of some that is tried by its buttons."""
    named = [
        m
        for m in all_moves(settings)
        if m.name in moves and not m.reach and buttons_of(m, settings)
    ]
    air_moves = [m for m in all_moves(settings) if m.name in moves and isinstance(m, AirMove)]
    return hardest([*named, *air_moves]) if named or air_moves else None


def _is_a_take_off(move: Move | None) -> bool:
    """Its button takes the place of the jump."""
    return bool(move and move.name != "jump" and not isinstance(move, AirMove))


def _flights(settings: Settings, moves: tuple[str, ...]) -> list[Flight]:
    move = _flown_move(settings, moves)
    found = flights_of(settings, frozenset(moves), move, timings=FINE_TIMINGS) if move else []
    return [each for each in found if each.plan.press != "jump" or not _is_a_take_off(move)]


def _does_more(settings: Settings, moves: tuple[str, ...]) -> bool:
    """Whether a move may do what its flights in open air do not show, as a bounce does."""
    move = _flown_move(settings, moves)
    flights, plain = _flights(settings, moves), _flights(settings, ("jump",))
    gains = (
        each.range_to(0) - plain[0].range_to(0) + each.peak - plain[0].peak for each in flights
    )
    return _is_a_take_off(move) or (isinstance(move, AirMove) and max(gains) < settings.radius)


def _plans(
    settings: Settings, moves: tuple[str, ...], ranked: list[Flight], count: int
) -> list[Plan]:
    """The best few, and some of all the rest if open air is no guide."""
    others = ranked[:: len(ranked) // OTHER_FLIGHTS + 1] if _does_more(settings, moves) else []
    plain = [] if _is_a_take_off(_flown_move(settings, moves)) else [Plan("jump")]
    return list(dict.fromkeys([*plain, *(flight.plan for flight in (*ranked[:count], *others))]))


def walk_through(_steering: Steering, _lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    yield


def jump_across(steering: Steering, _lane: Lane, moves: tuple[str, ...]) -> Iterator[None]:
    flights = sorted(_flights(steering.settings, moves), key=lambda flight: -flight.range_to(0))
    began = steering.checkpoint()
    if moves == ("jump",) and not steering.settings.jump_speed:
        return  # What it can run across is no jump.
    for plan in _plans(steering.settings, moves, flights, BEST_FLIGHTS):
        steering.restore(began)
        jump = long_jump(steering, AHEAD, plan, steering.grab, LEAD)
        # With no edge, the gap is so narrow that it is walked over.
        if not jump or (steering.go_to(jump.start, EXACT, stop=True) and rollout(steering, jump)):
            yield


def jump_onto(steering: Steering, lane: Lane, moves: tuple[str, ...]) -> Iterator[None]:
    radius = steering.settings.radius
    steering.go_to(lane.goal, EXACT, stop=False)
    here, at_the_wall = steering.state.position, steering.checkpoint()
    if math.dist(here, lane.goal) < radius:
        yield
    highest = sorted(_flights(steering.settings, moves), key=lambda flight: -round(flight.peak, 3))
    aim, held = Aim((lane.front + radius, 0.0, lane.goal[2])), (*steering.fastest, *steering.grab)
    for plan in _plans(steering.settings, moves, highest, 1):
        steering.restore(at_the_wall)
        if rollout(
            steering, Attempt(here, plan.phases(Phase(AHEAD, seconds=0.0), AHEAD, held, aim))
        ):
            yield
