"""A take with no playing: a rough run through some marks, as a plan that makes it exact."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..collision.world import World
from ..core.checks import coordinates
from ..core.errors import TraverseError
from ..core.vectors import Place, heading_of, turn_between
from ..core.work import Work
from ..navigation.approach import ARRIVED, approach
from ..navigation.goals import Goal
from ..navigation.moves import checked_moves
from ..navigation.route_search import find_route
from ..navigation.terms import Terms
from ..routes.route import LONGEST_ROUTE
from ..routes.steering import Meter, Steering
from ..routes.targets import Point
from ..simulation.controller import Controller
from ..simulation.settings import Settings
from ..simulation.trace import Start
from .anchors import REGRADED, standing_place
from .beats import beat_on
from .edits import leg_ending_at
from .holds import make_room
from .plans import LOOSE, Plan, Source
from .timing import SLOWEST_PACE

MOST_MARKS = 200
SAME_PLACE, NEAR, TIGHT = 0.05, 0.5, 1.5
"""In metres. It stops on a mark that the next is near, and on a corner that has a tight side."""
CORNER, SHARP = 45.0, 110.0
"""In degrees. It stops on any corner that is sharp."""
REST = 0.25
"""Seconds on each mark that it stops on."""


class Mark(NamedTuple):
    place: Place
    frame: float | None = None


def plan_through(
    world: World, settings: Settings, start: Start, frame: float, marks: Sequence[Mark]
) -> Work[Plan]:
    places = [_on_ground(world, settings, frame, *each) for each in enumerate(marks, 1)]
    steering = Steering(Controller(world, settings, start, frame), Meter())
    steering.come_to_rest()
    ticks: list[int] = []
    for number, (place, onward) in enumerate(zip(places, [*places[1:], None], strict=True), 1):
        yield f"Going to mark {number}"
        onward = None if onward is None or _stops_on(steering, place, onward) else onward
        is_there = (
            math.dist(steering.state.position, place(steering.controller.frame)) <= SAME_PLACE
        )
        if is_there:
            steering.wait(REST)
        elif not approach(steering, place, onward):
            yield from _search(steering, place, number)
        if onward is None:
            steering.come_to_rest()
        ticks.append(len(steering.trace.commands))
        steering.wait(REST * (onward is None))
    plan, pinned = Source(steering.trace, world).plan(), -1
    for number, (mark, place, tick) in enumerate(zip(marks, places, ticks, strict=True), 1):
        index = _leg_on(plan, tick)
        plan.change(index, place=place, is_asked=True, frame=mark.frame, name=f"mark {number}")
        if mark.frame is not None:
            pinned = _spread(plan, range(pinned + 1, index + 1), mark.frame)
    last = max(index for index, goal in enumerate(plan.goals) if goal.is_asked)
    plan.goals[last + 1 :] = [goal._replace(weight=LOOSE) for goal in plan.goals[last + 1 :]]
    return plan


def _stops_on(steering: Steering, place: Place, onward: Place) -> bool:
    (x, y, _), (u, v, _) = here, there = (
        place(steering.controller.frame),
        onward(steering.controller.frame),
    )
    dx, dy, away = steering.way_to(here)
    turn = turn_between(heading_of(dx, dy), heading_of(u - x, v - y))
    sharpest = CORNER if min(away, math.dist(here, there)) < TIGHT else SHARP
    return math.dist(here, there) < NEAR or (away > SAME_PLACE and abs(turn) > sharpest)


def _on_ground(world: World, settings: Settings, first: float, number: int, mark: Mark) -> Place:
    if mark.frame is not None and not 0 < mark.frame - first <= LONGEST_ROUTE * world.frame_rate:
        raise TraverseError(
            f"mark {number} is on frame {mark.frame:g}, and must be within an hour after the "
            f"start, on frame {first:g}"
        )
    frame = first if mark.frame is None else mark.frame
    point = mark.place(frame)
    found = standing_place(world.at(frame), settings, point, REGRADED)
    if found is None:
        raise TraverseError(f"there is nowhere to stand at mark {number}, {coordinates(point)}")
    lift = found[0][2] - point[2]
    return lambda frame: (*(at := mark.place(frame))[:2], at[2] + lift)


def _search(steering: Steering, place: Place, number: int) -> Work[None]:
    controller = steering.controller
    steering.come_to_rest()
    start = Start(steering.state.position, steering.state.heading, steering.state.copy())
    terms = Terms(steering.settings, start, checked_moves(None), controller.frame)
    found = yield from find_route(controller.world, terms, Goal(Point(place(controller.frame))))
    if found.trace is None:
        raise TraverseError(f"there is no way to mark {number}. {found.why_not}")
    for command in found.trace.commands:
        controller.tick(command)
    steering.go_to(place(controller.frame), ARRIVED, stop=True)


def _leg_on(plan: Plan, tick: int) -> int:
    """The one that ends there, which is made if need be."""
    if any(tick in leg.run[1:] for leg in plan.legs):
        return leg_ending_at(plan, beat_on(plan.source.trace, tick, plan.source.world.frame_rate))
    index = next(n for n, leg in enumerate(plan.legs) if leg.beat.tick >= tick)
    if plan.legs[index].beat.tick > tick:
        plan.add_waypoint(index, tick)
    return index


def _spread(plan: Plan, legs: range, frame: float) -> int:
    """Share out the time to be gained or lost before a mark, so that the pace is even.

    Gives the index of the mark's leg, which a stop on the way makes one more.
    """
    count, earlier = len(plan.legs), sum(g.delay + g.hold for g in plan.goals[: legs.start])
    late = plan.tick_on(frame) - plan.legs[legs[-1]].beat.tick - earlier
    running = sum(len(plan.legs[index].run) for index in legs)
    if running < SLOWEST_PACE * (running + late):
        make_room(plan, legs[-1], late)
        return legs[-1] + len(plan.legs) - count
    for index in legs:
        share = round(late * len(plan.legs[index].run) / running) if running else 0
        late, running = late - share, running - len(plan.legs[index].run)
        plan.change(index, delay=share)
    return legs[-1]
