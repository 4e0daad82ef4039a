"""A take with no playing: a rough run through some marks, as a plan that makes it exact."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..collision.world import World
from ..core.checks import coordinates
from ..core.errors import TraverseError
from ..core.vectors import Vec2, Vec3, facing, heading_of
from ..core.work import Work
from ..navigation.links import steer_in_air
from ..navigation.moves import checked_moves
from ..navigation.route_search import find_route
from ..routes.route import LONGEST_ROUTE
from ..routes.steering import STUCK_TIME, Meter, Steering
from ..routes.targets import Point
from ..simulation.controller import Checkpoint, Controller
from ..simulation.settings import Settings
from ..simulation.trace import Start
from .anchors import REGRADED, Anchor, standing_place
from .beats import beat_on
from .edits import leg_ending_at
from .plans import LOOSE, Plan, Source

MOST_MARKS, MOST_JUMPS = 200, 3
TURN_RATE = 200.0
"""In degrees a second, unless it takes more to make the mark."""
TAKE_OFFS = (0.06, 0.2, 0.35)
"""Seconds before an edge or a wall at which a jump is tried."""
OVERSHOOT = 5.0
"""In radii. A jump that lands this little past a mark can be made to land on it."""
LAST_REST = 0.25


class Mark(NamedTuple):
    place: Anchor
    frame: float | None = None


def plan_through(
    world: World, settings: Settings, start: Start, frame: float, marks: Sequence[Mark]
) -> Work[Plan]:
    places = [_on_ground(world, settings, frame, *each) for each in enumerate(marks, 1)]
    steering = Steering(Controller(world, settings, start, frame), Meter())
    steering.come_to_rest()
    ticks = []
    for number, (place, onward) in enumerate(zip(places, [*places[1:], None], strict=True), 1):
        yield f"Going to mark {number}"
        if not _go(steering, place, onward):
            yield from _search(steering, place, number)
        if onward is None:
            steering.come_to_rest()
        ticks.append(len(steering.trace.commands))
    if steering.trace.commands[-1:] and steering.state.landing == 0:
        steering.wait(LAST_REST)
    plan = Source(steering.trace, world).plan()
    pinned = -1
    for number, (mark, place, tick) in enumerate(zip(marks, places, ticks, strict=True), 1):
        index = _leg_on(plan, tick)
        plan.change(index, place=place, is_asked=True, frame=mark.frame, name=f"mark {number}")
        if mark.frame is not None:
            _spread(plan, range(pinned + 1, index + 1), mark.frame)
            pinned = index
    plan.goals[index + 1 :] = [goal._replace(weight=LOOSE) for goal in plan.goals[index + 1 :]]
    return plan


def _on_ground(world: World, settings: Settings, first: float, number: int, mark: Mark) -> Anchor:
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


def _go(steering: Steering, place: Anchor, onward: Anchor | None) -> bool:
    """On a curve if it can, or else straight, with a jump at whatever is in the way."""
    began = steering.checkpoint()
    ways: list[tuple[bool, tuple[str, ...], int]] = [(True, (), 0), (False, (), MOST_JUMPS)]
    for curves, held, jumps in [*ways, (False, steering.fastest, MOST_JUMPS)]:
        if _Approach(steering, place, onward, curves, held).go(jumps):
            return True
        steering.restore(began)
    return False


class _Approach(NamedTuple):
    steering: Steering
    place: Anchor
    onward: Anchor | None
    """The next mark. With none, it stops at this one."""
    curves: bool
    held: tuple[str, ...]

    @property
    def goal(self) -> Vec3:
        return self.place(self.steering.controller.frame)

    @property
    def is_level(self) -> bool:
        state = self.steering.state
        return (
            state.grounded and abs(self.goal[2] - state.position[2]) < self.steering.settings.radius
        )

    def go(self, jumps: int) -> bool:
        steering, track = self.steering, list[Checkpoint]()
        if self._run(track):
            return True
        is_drop = not steering.state.grounded and self.goal[2] < steering.state.position[2]
        if jumps and is_drop and self._fly(jumps):
            return True
        for seconds in TAKE_OFFS if jumps and track else ():
            steering.restore(track[-min(steering.ticks(seconds), len(track))])
            steering.tick(steering.way_to(self.goal)[:2], "jump", *self.held)
            if self._fly(jumps, "jump"):
                return True
        return False

    def _run(self, track: list[Checkpoint]) -> bool:
        """Notes a checkpoint for each tick that brought it nearer."""
        steering, settings = self.steering, self.steering.settings
        nearest, waited, top = math.inf, 0, steering.top_speed(*self.held) or 1.0
        while steering.state.grounded and waited < steering.ticks(4 * STUCK_TIME):
            away = steering.way_to(self.goal)[2]
            if away <= (0.6 * top / settings.tick_rate if self.onward else 0.03):
                return self.is_level
            nearest, waited = (away, 0) if away < nearest - 1e-3 else (nearest, waited + 1)
            track += [steering.checkpoint()] * (not waited)
            share = (
                1.0 if self.onward else min(1.0, math.sqrt(settings.acceleration * away / 2) / top)
            )
            x, y = self._way(away)
            steering.tick((x * share, y * share), *self.held)
        return False

    def _way(self, away: float) -> Vec2:
        steering, (x, y, z) = self.steering, self.goal
        if not self.curves:
            return steering.way_to(self.goal)[:2]
        if self.onward:
            # Swing out, so as to pass the mark half way through the turn to the next.
            u, v, _ = self.onward(steering.controller.frame)
            dx, dy = facing(heading_of(u - x, v - y))
            x, y = x - dx * away / 4, y - dy * away / 4
        wanted = heading_of(*steering.way_to((x, y, z))[:2])
        if (speed := math.hypot(*steering.state.input_velocity)) == 0:
            return facing(wanted)
        now = heading_of(*steering.state.wish_direction)
        most = max(TURN_RATE, math.degrees(4 * speed / away)) / steering.settings.tick_rate
        return facing(now + min(max((wanted - now + 180) % 360 - 180, -most), most))

    def _fly(self, jumps: int, *held: str) -> bool:
        steering = self.steering
        x, y, before = steering.way_to(self.goal)
        if not steer_in_air(steering, (x, y), (*self.held, *held, *steering.grab), self.goal):
            return False
        u, v, away = steering.way_to(self.goal)
        is_past = x * u + y * v < 0.5 and away < OVERSHOOT * steering.settings.radius
        has_landed = steering.trace.events[-1].type == "land"
        return (is_past and has_landed and self.is_level) or (away < before and self.go(jumps - 1))


def _search(steering: Steering, place: Anchor, number: int) -> Work[None]:
    controller = steering.controller
    steering.come_to_rest()
    start = Start(steering.state.position, steering.state.heading, steering.state.copy())
    goal, moves = Point(place(controller.frame)), checked_moves(None)
    found = yield from find_route(
        controller.world, steering.settings, start, goal, moves, controller.frame
    )
    if found.trace is None:
        raise TraverseError(
            f"there is no way to mark {number}. {str(found).removeprefix('Not found. ')}"
        )
    for command in found.trace.commands:
        controller.tick(command)
    steering.go_to(place(controller.frame), 0.03, stop=True)


def _leg_on(plan: Plan, tick: int) -> int:
    if any(tick in leg.run[1:] for leg in plan.legs):
        return leg_ending_at(plan, beat_on(plan.source.trace, tick, plan.source.world.frame_rate))
    return min(range(len(plan.legs)), key=lambda index: abs(plan.legs[index].beat.tick - tick))


def _spread(plan: Plan, legs: range, frame: float) -> None:
    """Share out the time to be gained or lost before a mark, so that the pace is even."""
    earlier = sum(goal.delay for goal in plan.goals[: legs.start])
    late = plan.tick_on(frame) - plan.legs[legs.stop - 1].beat.tick - earlier
    running = sum(len(plan.legs[index].run) for index in legs)
    for index in legs:
        share = round(late * len(plan.legs[index].run) / running) if running else 0
        late, running = late - share, running - len(plan.legs[index].run)
        plan.change(index, delay=share)
