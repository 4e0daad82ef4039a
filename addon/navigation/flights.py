"""Moves that go through the air: a jump, an air jump, a dash, a glide or a user's own take-off.

Nothing here knows what one does. Its flights are learnt by playing its buttons in empty space, and
a gap is tried with the least of those that is enough.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..collision.mesh import Mesh, Piece
from ..collision.results import Owner
from ..collision.world import World
from ..core import caches
from ..core.bisection import bisect
from ..core.vectors import ORIGIN, STILL, Floats, Vec2, along, blend
from ..kinematics import ballistics
from ..kinematics.capsule import TOUCH
from ..kinematics.ground import walk
from ..routes.steering import EXACT, Meter, Steering
from ..simulation.controller import Controller
from ..simulation.settings import Settings
from ..simulation.trace import Start
from .gaps import DEEPEST, Gap, Reach, run_up_for, walk_back
from .moves import AirMove, Move, Moves, all_moves, buttons_of, limited
from .rollout import (
    LONGEST,
    Aim,
    Attempt,
    Held,
    Phase,
    grounded,
    is_over,
    passed,
    rollout,
    rule,
    towards,
)
from .surfaces import CELL

TIMINGS = 9
"""Of an air move's press, from the top of a jump to the end of a long fall."""
WIND_UPS = (0.5, 1.0, 2.0, 4.0, 8.0)
"""Seconds for which a button is held, for a move that is charged."""
FLIGHTS_A_GAP = 2
CEILING_STEP = 0.1
"""In heights."""
EDGE_STEPS = 17
"""Of half a radius: how far ahead an edge is looked for."""
AT_ONCE = -math.inf
AHEAD = (1.0, 0.0)


class Plan(NamedTuple):
    """What is done with the buttons, from the take-off on."""

    press: str = ""
    """For the take-off. With none it runs off the edge, or lets go of what it wound up."""
    held: Held = ()
    wound_up: str = ""
    wind_up: float = 0.0
    air_moves: tuple[AirMove, ...] = ()
    fall_speed: float = 0.0
    """Each air move is used on falling this fast. The longest flight has all its falls alike."""

    def phases(
        self, run_up: Phase, direction: Vec2, held: Held, aim: Aim | None
    ) -> tuple[Phase, ...]:
        """With no aim it goes straight on."""
        carried, held = (self.wound_up,) * bool(self.wound_up), (*held, *self.held)
        assert isinstance(run_up.held, tuple)
        return (
            Phase(STILL, carried, seconds=self.wind_up),
            run_up._replace(held=(*run_up.held, *carried)),
            Phase(run_up.steer, held, seconds=0.0 if self.press else 1e-3, press=self.press),
            *self.in_air(direction, held, aim),
        )

    def in_air(self, direction: Vec2, held: Held, aim: Aim | None) -> tuple[Phase, Phase]:
        return (
            Phase(direction, _air_buttons(self, held), _is_spent(self), LONGEST),
            Phase(towards(aim, direction) if aim else direction, held, grounded()),
        )


def _next_move(steering: Steering, plan: Plan) -> AirMove | None:
    state, settings = steering.state, steering.settings
    return next((m for m in plan.air_moves if m.is_ready and m.is_ready(state, settings)), None)


@rule
def _air_buttons(steering: Steering, plan: Plan, held: Held) -> Held:
    state, a_tick = steering.state, steering.settings.gravity / steering.settings.tick_rate
    is_rising = state.vertical_speed > 1.5 * a_tick
    if move := _next_move(steering, plan):
        is_due = not is_rising and state.vertical_speed <= a_tick / 2 - plan.fall_speed
        return (*held, move.button) if is_due and move.button not in state.buttons else held
    gliding = tuple(move.button for move in plan.air_moves if move.is_ready is None)
    is_due = not is_rising or plan.fall_speed == AT_ONCE or not state.buttons.isdisjoint(gliding)
    return (*held, *gliding) if is_due else held


@rule
def _is_spent(steering: Steering, plan: Plan) -> bool:
    """What is left of the flight is a plain fall."""
    is_held = any(move.is_ready is None for move in plan.air_moves)
    is_busy = plan.air_moves and steering.controller.context.mode
    return steering.state.grounded or not (is_held or is_busy or _next_move(steering, plan))


class Flight(NamedTuple):
    """At full speed."""

    plan: Plan
    distances: Floats
    heights: Floats
    """At each tick, the highest that the feet will still be."""
    events: frozenset[str]

    @property
    def peak(self) -> float:
        return float(self.heights[0])

    def range_to(self, rise: float) -> float:
        """How far off the feet last come down through a height. Negative if they never get up."""
        return float(self.ranges_to(np.array(rise)))

    def ranges_to(self, rises: Floats) -> Floats:
        learnt = np.interp(-rises, -self.heights, self.distances, left=-1e9)
        (x0, x1), (z0, z1) = self.distances[[-2, -1]], self.heights[[-2, -1]]
        slope = (x1 - x0) / (z0 - z1) if z0 - z1 > EXACT else 0.0
        return np.asarray(learnt + slope * np.maximum(z1 - rises, 0))

    def ticks_to(self, rise: float) -> int:
        return int((-self.heights).searchsorted(-rise, "right"))


def plans_of(settings: Settings, moves: Moves, move: Move, timings: int = TIMINGS) -> list[Plan]:
    """An air move is tried alone and with all the plainer ones. Any other, with each button."""
    jump = "jump" * ("jump" in moves)
    if not isinstance(move, AirMove):
        plans = []
        for button in buttons_of(move, settings):
            name, held = button.name, (button.name,) * (not button.is_tapped)
            plans += [Plan(name, held), *[Plan(jump, held)] * bool(held and jump)]
            plans += [Plan(wound_up=name, wind_up=seconds) for seconds in WIND_UPS if held]
        return plans
    usable = (m for m in all_moves(settings) if isinstance(m, AirMove) and m.name in moves)
    plainer = tuple(each for each in usable if each.rank <= move.rank)
    depth = DEEPEST * settings.height + settings.hand_reach
    drop = min(ballistics.jump_height(settings), depth) + depth / 2
    latest = math.sqrt(2 * settings.gravity * settings.fall_gravity_scale * drop)
    falls = np.linspace(0, min(latest, settings.terminal_speed), timings).tolist()
    return [
        Plan(jump, air_moves=together, fall_speed=fall)
        for together in dict.fromkeys([(move,), plainer])
        for fall in (falls if any(each.is_ready for each in together) else [0.0])
        + [AT_ONCE] * (not all(each.is_ready for each in together))
    ]


@caches.of_the_file
@functools.lru_cache(maxsize=128)
def flights_of(
    settings: Settings, moves: Moves, move: Move, ceiling: float = math.inf, timings: int = TIMINGS
) -> list[Flight]:
    plans = plans_of(settings, moves, move, timings)
    if ceiling < math.inf:
        plans += [plan._replace(press="") for plan in plans if plan.air_moves and plan.press]
    faces = [np.array([(-1, -1, 0), (0, 0, 0), (-1, 1, 0)]), np.eye(3) - (0, 0, 1e5)]
    faces += [np.array([(-9, -9, ceiling), (1e4, 0, ceiling), (-9, 9, ceiling)])] * (ceiling < 1e4)
    # What is far under a world's lowest face respawns, so one face is lower still.
    world = World([Piece(Owner("Space"), Mesh(face, np.array([[0, 1, 2]]))) for face in faces])
    settings = limited(settings.replace(lock_axis="none"), moves - {"climb"})
    return [_flown(world, settings, plan) for plan in plans]


def _flown(world: World, settings: Settings, plan: Plan) -> Flight:
    steering = Steering(Controller(world, settings, Start((-TOUCH, 0, 0), 90.0), 0.0), Meter())
    wind_up, *rest = plan.phases(Phase(AHEAD, seconds=0.0), AHEAD, steering.fastest, None)
    rollout(steering, Attempt(ORIGIN, (wind_up,)))
    first, steering.state.input_velocity = len(steering.trace.commands), (settings.top_speed, 0.0)
    depth = DEEPEST * settings.height + settings.hand_reach
    rollout(steering, Attempt(ORIGIN, tuple(rest), lowest=-depth))
    distances, _, heights = np.array([state.position for state in steering.trace.states[first:]]).T
    events = frozenset(event.type for event in steering.trace.events)
    return Flight(plan, distances, np.maximum.accumulate(heights[::-1])[::-1], events)


def lip_of(settings: Settings) -> float:
    """How far over the feet an edge can be, and still be landed on."""
    return settings.radius * (1 - math.cos(math.radians(settings.max_slope)))


def hands_of(settings: Settings, move: Move) -> float:
    """The same for one that is caught, if the move is no plainer than a climb."""
    catches = any(each.name == "climb" and each.rank <= move.rank for each in all_moves(settings))
    return max(lip_of(settings), settings.hand_reach * catches)


def _slack(settings: Settings, hands: float) -> float:
    """What the floors' margins, the round foot, a late jump and a long arm add to a range."""
    arm = settings.ledge_look_ahead * (hands > lip_of(settings))
    return float((2 + 3 * CELL) * settings.radius + settings.top_speed * settings.coyote_time + arm)


def reach_of(settings: Settings, flights: list[Flight], hands: float) -> Reach:
    def range_to(rises: Floats) -> Floats:
        ranges = [flight.ranges_to(rises - hands) + _slack(settings, hands) for flight in flights]
        return np.asarray(np.max([np.full_like(rises, -1), *ranges], axis=0))

    return Reach(settings, max((each.peak for each in flights), default=0.0) + hands, range_to)


def attempts(gap: Gap, move: Move, hands: float) -> Iterator[Attempt]:
    site, settings = gap.site, gap.site.settings
    flights, lip = flights_of(settings, site.moves, move), lip_of(settings)
    peak = max((flight.peak for flight in flights), default=-math.inf)
    if site.is_afloat or gap.rise - hands > peak or not gap.is_seen(peak):
        return
    if isinstance(move, AirMove):
        flights = flights_of(settings, site.moves, move, _ceiling(gap, peak))
    held: Held = ("climb",) * (hands > lip)
    # With room to spare if it can, and with the feet rather than the hands.
    for landing in (gap.rise, gap.rise - lip, gap.rise - hands + lip, gap.rise - hands):
        ranked = sorted(flights, key=lambda flight: flight.range_to(landing))
        if enough := [flight for flight in ranked if flight.range_to(landing) >= gap.away]:
            break
    for flight in enough[:FLIGHTS_A_GAP]:
        # Well onto the floor at first, since a jump for its very edge leaves no room for error.
        spare = min(gap.depth / 2, flight.range_to(landing) - gap.away) * (landing == gap.rise)
        for more in (
            *[spare] * (spare > settings.radius),
            settings.radius / 2 * (not gap.is_passed),
        ):
            yield _aimed(gap, flight, landing, more, held)._replace(lowest=gap.lowest(hands))
    longest = max(flights, key=lambda flight: flight.range_to(min(landing, gap.rise - hands)))
    distance = longest.range_to(min(landing, gap.rise - hands))
    if gap.is_passed and distance > 0:
        yield _through(gap, longest, held)
    if 0.9 * distance < gap.away < distance + _slack(settings, hands) and distance > 0:
        jump = long_jump(site.steering, gap.direction, longest.plan, held, settings.jump_buffer)
        jump = jump or _through(gap, longest, held)
        yield jump._replace(lowest=gap.lowest(hands))


def _ceiling(gap: Gap, peak: float) -> float:
    """The lowest over a gap, from the start's feet. Rounded down, so that few flights serve all."""
    start, height = gap.site.start, gap.site.settings.height
    low, high = max(start[2], gap.target[2]) + gap.site.settings.radius, start[2] + peak + height
    points = (blend(start, gap.target, share)[:2] for share in (0.0, 0.25, 0.5, 0.75, 1.0))
    hits = filter(None, (gap.site.ray((x, y, low), (x, y, max(low, high))) for x, y in points))
    lowest = min((hit.point[2] - start[2] for hit in hits), default=None)
    step = CEILING_STEP * height
    return math.inf if lowest is None else height + TOUCH + max(0, (lowest - height) // step) * step


def _aimed(gap: Gap, flight: Flight, landing: float, more: float, held: Held) -> Attempt:
    """No faster than it must, and from further back if even a standing jump goes too far."""
    settings = gap.site.settings
    seconds = max(flight.ticks_to(landing), 1) / settings.tick_rate
    spare = flight.range_to(landing) - gap.away - more
    speed = min(settings.top_speed - spare / seconds, settings.top_speed)
    return _jump(
        gap, flight.plan, max(speed, 0.0), min(speed, 0.0) * seconds, held, gap.further(more)
    )


def _through(gap: Gap, flight: Flight, held: Held) -> Attempt:
    """Straight on at full speed, with the top of the flight at the target if that is in reach."""
    ahead = gap.away - flight.range_to(flight.peak) if gap.is_passed else 0.0
    return _jump(gap, flight.plan, gap.site.settings.top_speed, min(ahead, 0.0), held, None)


def _jump(gap: Gap, plan: Plan, speed: float, ahead: float, held: Held, aim: Aim | None) -> Attempt:
    """It takes off at a speed, so far ahead of the site."""
    site, settings, (x, y) = gap.site, gap.site.settings, gap.direction
    gait = site.steering.fastest * (speed > settings.walk_speed)
    share = speed / (settings.gait_speed(gait) or 1)
    start = walk_back(site.steering, gap.direction, run_up_for(settings, speed) - ahead)
    take_off = along(site.start, gap.direction, ahead)
    seconds = (math.dist(start, take_off) + run_up_for(settings, speed)) / speed if speed else 0.0
    # A place in the world says nothing on a platform that moves, so there it goes by the time.
    until = None if site.is_carried else passed(take_off, gap.direction)
    if not (plan.press or plan.wound_up):
        until, seconds = grounded(False), seconds + 1
    run_up = Phase((x * share, y * share), gait, until, seconds * (1 if site.is_carried else 2))
    phases = plan.phases(run_up, gap.direction, (*site.steering.fastest, *held), aim)
    return Attempt(start, phases, is_over(aim) if aim and plan.air_moves else None)


def long_jump(
    steering: Steering, direction: Vec2, plan: Plan, held: Held, lead: float
) -> Attempt | None:
    """The furthest there is, if an edge is just ahead: at full speed, and at the last moment.

    Its run-up puts the last step on the very edge, after `lead` seconds at full speed.
    """
    capsule, settings = steering.controller.context.capsule, steering.settings
    footing, snap, speed = steering.state.footing, settings.snap_distance, settings.top_speed

    def is_on_ground(distance: float) -> bool:
        steering.meter.ticks += 3
        dx, dy = direction[0] * distance, direction[1] * distance
        return bool(walk(capsule, footing, dx, dy, snap).support)

    # It goes a little at a time, or it would step right over a narrow gap.
    step = settings.radius / 2
    off = next((n * step for n in range(1, EDGE_STEPS) if not is_on_ground(n * step)), None)
    if off is None:
        return None
    on, _ = bisect(is_on_ground, off - step, off, 8)
    stride = speed / settings.tick_rate or 1
    lag = run_up_for(settings, speed) - stride
    strides = math.ceil((max(lag, on) + lag) / stride) + 1 + steering.ticks(lead)
    start = walk_back(steering, direction, strides * stride - lag - on + 4 * EXACT)
    is_late = plan.press == "jump"
    until = _is_last_chance() if is_late and settings.coyote_time else _is_last_step(direction)
    run_up = Phase(direction, steering.fastest, until)
    return Attempt(start, plan.phases(run_up, direction, (*steering.fastest, *held), None))


@rule
def _is_last_chance(steering: Steering) -> bool:
    """It has left the ground, and has only one tick of coyote time left."""
    state = steering.state
    return not state.grounded and state.ground_coyote <= 1.001 / steering.settings.tick_rate


@rule
def _is_last_step(steering: Steering, direction: Vec2) -> bool:
    before, held = steering.checkpoint(), {*steering.fastest, *steering.state.buttons}
    is_last = not steering.tick(direction, *sorted(held)).grounded
    steering.restore(before)
    return is_last
