"""The end of a route: from a place near the goal to the goal itself, which may be in the air."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..collision.world import World
from ..core.vectors import Vec3, along
from ..kinematics import ballistics
from ..replay.windows import Purpose
from ..routes.steering import EXACT, Steering
from ..routes.targets import Bounds, Target, barrier, measure_from
from ..simulation.state import State
from ..simulation.trace import Trace
from . import exploring
from .graph import Edge, Graph, NavNode
from .jump_links import Jump, long_jump_from, run_up_for
from .links import OffMeshLink, walk_back
from .raster import BLOCK, WAYS
from .restrictions import TOUCHING

WITHIN = 0.5
MARGIN = 0.9
"""The share of `within` that the search asks for, since a route never ends quite as its try did."""
LEAP_SPACING = 0.6
"""In heights: between the places that a goal in the air is jumped for."""
MOST_LEAP_PLACES, RANDOM_LEAPS = 60, 6


def goal_node(source: NavNode, link: OffMeshLink, position: Vec3) -> NavNode:
    edge = Edge(source, link, False)
    return NavNode(position, (), None, False, source.move, came_by=edge, is_goal=True)


@dataclass(frozen=True)
class Goal:
    target: Target
    within: float = WITHIN
    must_stand: bool = True
    """Or else it is enough to pass it, as it is for a coin."""

    def distance(self, state: State, radius: float, frame: float) -> float:
        return self.target.measure(state, radius, frame)[0]

    def is_met(
        self, world: World, state: State, radius: float, frame: float, share: float = 1
    ) -> bool:
        is_near = self.distance(state, radius, frame) <= share * self.within
        is_there = is_near and (state.grounded or not self.must_stand)
        return is_there and barrier(world.at(frame), self.target, state, radius, frame) is None

    def first_tick(
        self, world: World, trace: Trace, first: int = 0, share: float = 1
    ) -> int | None:
        ticks = range(first, len(trace.states))
        frames = {tick: trace.frame_of(tick, world.frame_rate) for tick in ticks}
        radius = trace.settings.radius
        return next(
            (n for n in ticks if self.is_met(world, trace.states[n], radius, frames[n], share)),
            None,
        )

    def purpose(self, world: World, trace: Trace, avoid: Sequence[Bounds]) -> Purpose:
        tick, radius = (
            None if self.must_stand else self.first_tick(world, trace),
            trace.settings.radius,
        )
        return Purpose(
            -1 if tick is None else tick,
            lambda state, frame: self.is_met(world, state, radius, frame),
            lambda state, frame: any(
                each.measure(state, radius, frame)[0] <= TOUCHING for each in avoid
            ),
        )


@dataclass(frozen=True)
class Leap:
    """A link that is only for passing the goal. If it comes down nowhere, the route ends there."""

    link: OffMeshLink
    goal: Goal

    @property
    def start(self) -> Vec3:
        return self.link.start

    def play(self, steering: Steering) -> bool:
        controller, first = steering.controller, len(steering.trace.commands)
        has_landed = self.link.play(steering) and not steering.state.respawns
        tick = self.goal.first_tick(controller.world, steering.trace, first)
        if tick is not None and not has_landed:
            controller.rewind(tick)
        return tick is not None


class LastSteps:
    def __init__(self, graph: Graph, goal: Goal, is_last_chance: bool) -> None:
        """Until the last chance, it does not jump for what it could walk up to."""
        self._graph, self._goal, self._settings = graph, goal, graph.settings
        self._leapt_from: set[tuple[int, ...]] = set()
        self._leaps_too = not goal.must_stand and (is_last_chance or not self._has_floor_beside())

    def measure(self, position: Vec3) -> tuple[float, Vec3]:
        return measure_from(position, self._goal.target, self._settings, self._graph.stage.frame)

    def _has_floor_beside(self) -> bool:
        surfaces, (x, y, _) = self._graph.surfaces, self.measure(self._graph.start.position)[1]
        (column, row), reach = surfaces.column_of(x, y), MARGIN * self._goal.within
        floors = (
            each for dx, dy in ((0, 0), *WAYS) for each in surfaces.floors((column + dx, row + dy))
        )
        return any(self.measure(each.feet)[0] <= reach and surfaces.stand(each) for each in floors)

    def nearest(self, node: NavNode) -> tuple[float, Vec3]:
        """How near to the goal a place's floors come, and where."""
        short, size = self.measure(node.position)[0], BLOCK * self._graph.surfaces.cell
        if (
            len(node.floors) > 1
            and short < self._goal.within + 2 * size + 4 * self._settings.height
        ):
            return min((self.measure(floor.feet)[0], floor.feet) for floor in node.floors)
        return short, node.position

    def ends(self, node: NavNode, short: float, feet: Vec3) -> Iterator[NavNode]:
        """Nodes at the goal, each with the way to it from this one."""
        if short <= self._goal.within + self._graph.surfaces.cell:
            yield from self._walked(node, feet)
        if self._leaps_too:
            yield from self._leapt(node, feet)
            yield from self._carried(node, self.measure(feet)[1])

    def _carried(self, node: NavNode, aim: Vec3) -> Iterator[NavNode]:
        """By a move that goes where no jump does."""
        graph = self._graph
        offers = [move.passes for move in graph.moves.values() if move.passes]
        sites = itertools.takewhile(lambda site: site.node is node, reversed(graph.sites))
        for (_, boundary), passes in itertools.product(list(sites), offers):
            for link in passes(graph.planner, boundary, aim):
                steering = graph.steering_at(boundary.footing, boundary.crouched, is_traced=True)
                if Leap(link, self._goal) not in graph.banned and self._tried(steering, link)[0]:
                    yield goal_node(node, Leap(link, self._goal), aim)

    def _tried(self, steering: Steering, link: OffMeshLink) -> tuple[bool, bool]:
        """Whether it passes the goal by what is allowed, and whether it comes down."""
        graph = self._graph
        graph.planner.tries_played += 1
        has_landed = steering.go_to(link.start, EXACT, stop=True) and link.play(steering)
        trace = dataclasses.replace(steering.trace, frame=graph.stage.frame)
        is_allowed = graph.move_of(event.type for event in trace.events) is not None
        passes = is_allowed and self._goal.first_tick(graph.world, trace, share=MARGIN) is not None
        return passes and not graph.restrictions.is_touched_by(trace), has_landed

    def _steering(self, node: NavNode, feet: Vec3) -> Steering | None:
        graph = self._graph
        floor = None if feet == node.position else graph.surfaces.floor_at(feet)
        footing = graph.surfaces.stand(floor) if floor else graph.footing_of(node)
        return graph.steering_at(footing, node.crouched, is_traced=True) if footing else None

    def _walked(self, node: NavNode, feet: Vec3) -> Iterator[NavNode]:
        graph, radius = self._graph, self._settings.radius
        if steering := self._steering(node, feet):
            steering.go_to(self.measure(feet)[1], WITHIN / 10, stop=True)
            states = [state for state in steering.trace.states if state.grounded]
            state = min(states, key=lambda state: round(self.measure(state.position)[0], 2))
            if self._goal.is_met(graph.world, state, radius, graph.stage.frame, MARGIN):
                edge = Edge(node, None, node.crouched)
                yield NavNode(
                    state.position, (), state.footing, node.crouched, node.move, came_by=edge
                )

    def _leapt(self, node: NavNode, feet: Vec3) -> Iterator[NavNode]:
        graph, settings, aim = self._graph, self._settings, self.measure(feet)[1]
        furthest, highest = exploring.reach_of(graph.planner)
        away, rise = math.dist(aim[:2], feet[:2]), aim[2] - feet[2]
        square = tuple(round(axis / (LEAP_SPACING * settings.height)) for axis in feet)
        # Open floor is no place to jump from, except for what is over it.
        is_placed = away < settings.height or not (node.floors and node.floors[0].is_open)
        is_in_range = away < furthest and -2 * furthest < rise < highest + settings.height
        is_under = graph.surfaces.nearest(graph.surfaces.column_of(*aim[:2]), feet[2]) is not None
        if not (is_placed and is_in_range) or (is_under and away > 2 * settings.height):
            return
        if square in self._leapt_from or len(self._leapt_from) >= MOST_LEAP_PLACES:
            return
        self._leapt_from.add(square)
        found = [each for each in self._leaps(node, feet, aim) if each[1] not in graph.banned]
        for _, leap in sorted(found, key=lambda each: not each[0])[:2]:
            yield goal_node(node, leap, aim)

    def _leaps(self, node: NavNode, feet: Vec3, aim: Vec3) -> Iterator[tuple[bool, Leap]]:
        """Those that pass the goal, and whether each comes down safely."""
        jumps = "jump" in self._graph.moves
        for number in range(0 if jumps else 2, 2 + RANDOM_LEAPS):
            if (steering := self._steering(node, feet)) is None:
                return
            link = self._leap(steering, aim, number, exploring.seed_of(feet, aim, number))
            passes, has_landed = self._tried(steering, link)
            if passes:
                yield has_landed and not steering.state.respawns, Leap(link, self._goal)
                if has_landed:
                    return

    def _leap(self, steering: Steering, aim: Vec3, number: int, seed: int) -> OffMeshLink:
        if number == 0:
            return self._plain(steering, aim)
        if number == 1 and any(way := steering.way_to(aim)[:2]):
            return long_jump_from(steering, way)
        return exploring.random_link(steering, aim, seed, "jump" in self._graph.moves)

    def _plain(self, steering: Steering, aim: Vec3) -> OffMeshLink:
        """A jump that is at its highest under the goal."""
        settings, here, (x, y, away) = self._settings, steering.state.position, steering.way_to(aim)
        x, y = (x, y) if away else (1.0, 0.0)
        rising = min(ballistics.jump_time(settings), 10) / 2
        speed = min(away / (rising or 1), settings.top_speed)
        before, past = away - speed * rising, away + speed * rising + settings.radius / 10
        take_off, target = (along(here, (x, y), by) for by in (before, past))
        return Jump(
            walk_back(steering, (x, y), run_up_for(steering, speed)), take_off, target, speed
        )
