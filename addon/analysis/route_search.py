"""Find inputs that get a character to a goal."""

import math
from dataclasses import dataclass

from ..collision.results import Vec3
from ..collision.world import World
from ..movement.checks import coordinates
from ..movement.controller import Controller
from ..movement.ground import Footing
from ..movement.parting import parting
from ..movement.rerun import rerun
from ..movement.settings import Settings
from ..movement.state import State
from ..movement.trace import Start, Trace
from ..routes.route import LONGEST_ROUTE
from ..routes.targets import Target, barrier
from .driver import Driver, manoeuvre_to
from .graph import Graph, Link, Place
from .manoeuvres import Manoeuvre
from .moves import Moves, limited
from .pilot import Pilot
from .work import JOBS_A_REPORT, Work

WITHIN = 0.5
BUDGET = 450_000
"""Ticks, or their worth in queries: ten to twenty-five seconds, by the level."""
EAGERNESS = 1.5
"""How much the distance left outweighs the way so far. Walks are counted along the grid's lines."""
HEIGHT_WEIGHT = 2.0
MOST_REPLANS = 6


@dataclass(frozen=True)
class Finding:
    trace: Trace | None
    nearest: Vec3
    short: float
    """How far from the goal the nearest place that was reached is."""
    cause: str = ""

    def __str__(self) -> str:
        if self.trace:
            return f"Found a route of {self.trace.duration:.1f} s"
        place = coordinates(self.nearest)
        miss = f"The nearest place reached is {place}, {self.short:.2f} m short"
        return f"Not found. {self.cause or miss}"


def find_route(
    world: World, settings: Settings, start: Start, goal: Target, moves: Moves, frame: float
) -> Work[Finding]:
    """Movers are searched in their pose on `frame`. The result is replayed with them moving."""
    search = _Search(world.frozen(frame), limited(settings, moves), start, goal, moves, frame)
    finding = yield from search.run()
    if finding.trace is None:
        return finding
    replayed = rerun(finding.trace, world, finding.trace.settings)
    if search.is_at_goal(
        replayed.states[-1], replayed.frame_of(len(replayed.commands), world.frame_rate), world
    ):
        return Finding(replayed, finding.nearest, 0.0)
    found = parting(finding.trace, replayed)
    name = f'"{found.object}"' if found and found.object else "the goal"
    cause = f"A way was found with everything still, but {name} moves and spoils it"
    return Finding(None, replayed.states[found.tick if found else -1].position, 0.0, cause)


class _Search:
    def __init__(
        self,
        world: World,
        settings: Settings,
        start: Start,
        goal: Target,
        moves: Moves,
        frame: float,
    ) -> None:
        self._world, self._settings, self._start = world, settings, start
        self._goal, self._moves, self._frame = goal, moves, frame
        self._aim = self._measure(start.position)[1]
        self._spent = 0

    def _measure(self, position: Vec3) -> tuple[float, Vec3]:
        state = State(position, height=self._settings.height)
        return self._goal.measure(state, self._settings.radius, self._frame)

    def is_at_goal(self, state: State, frame: float, world: World, within: float = WITHIN) -> bool:
        radius = self._settings.radius
        is_near = state.grounded and self._goal.measure(state, radius, frame)[0] <= within
        return is_near and barrier(world.at(frame), self._goal, state, radius, frame) is None

    def _priority(self, move: int, cost: float, position: Vec3, difficulty: float) -> float:
        (x, y, z), (to_x, to_y, to_z) = position, self._aim
        left = math.hypot(to_x - x, to_y - y, HEIGHT_WEIGHT * (to_z - z))
        return cost + EAGERNESS * left + 10 * self._settings.radius * max(difficulty, 0.0)

    def run(self) -> Work[Finding]:
        banned: set[Manoeuvre] = set()
        stumbles: list[Vec3] = []
        best = Finding(None, self._start.position, math.inf)
        for _ in range(MOST_REPLANS):
            graph = Graph(self._world, self._settings, self._moves, self._start, self._priority)
            graph.banned, graph.stumbles, graph.meter.ticks = banned, stumbles, self._spent
            lessons = len(banned) + len(stumbles)
            for jobs, place in enumerate(graph.explore()):
                if jobs % JOBS_A_REPORT == 0:
                    spent = graph.meter.ticks / BUDGET
                    yield f"Searching: {spent:.0%} of the budget, {best.short:.1f} m to go"
                if graph.meter.ticks > BUDGET:
                    return best
                short = self._measure(place.position)[0] if place else math.inf
                if place and short < best.short:
                    best = Finding(None, place.position, short)
                if (
                    place
                    and short <= WITHIN + graph.surfaces.cell
                    and (end := self._last_step(graph, place))
                ):
                    if trace := (yield from self._play(graph, end)):
                        return Finding(trace, end.position, 0.0)
                    if len(banned) + len(stumbles) > lessons:
                        break
            else:
                return best
            self._spent = graph.meter.ticks
        return best

    def _last_step(self, graph: Graph, place: Place) -> Place | None:
        """A walk from a place to as near the goal as it goes, if that is near enough."""
        pilot = graph.pilot_at(place.footing, place.crouched)
        pilot.go_to(self._measure(place.position)[1], WITHIN / 10, stop=True)
        states = [state for state in pilot.trace.states if state.grounded]
        state = min(states, key=lambda state: round(self._measure(state.position)[0], 2))
        if not self.is_at_goal(state, self._frame, self._world, 0.9 * WITHIN):
            return None
        footing = Footing.of(state)
        return Place(footing, place.crouched, came_by=Link(place, None, place.crouched))

    def _play(self, graph: Graph, end: Place) -> Work[Trace | None]:
        """Turn the chain of places into inputs. What will not play is banned."""
        chain = [end]
        while link := chain[-1].came_by:
            chain.append(link.source)
        chain.reverse()
        pilot = Pilot(
            Controller(self._world, self._settings, self._start, self._frame), graph.meter
        )
        pilot.come_to_rest()
        driver, first = Driver(pilot), 0
        for index, place in enumerate([*chain, None]):
            manoeuvre = manoeuvre_to(place)
            if place is None or manoeuvre:
                yield "Playing the route"
                is_done = driver.leg(chain[first:index], place, chain[index + 1 : index + 3])
                if not is_done:
                    if driver.stumble:
                        graph.stumbles.append(driver.stumble)
                    elif culprit := manoeuvre or manoeuvre_to(chain[first]):
                        graph.banned.add(culprit)
                    return None
                first = index
        pilot.posture = 0
        for _ in range(pilot.ticks(self._settings.crouch_time) * pilot.state.crouched):
            pilot.tick()
        is_good = (
            self.is_at_goal(pilot.state, self._frame, self._world)
            and pilot.trace.duration <= LONGEST_ROUTE
        )
        return pilot.trace if is_good else None
