"""Find inputs that get a character to a goal."""

import dataclasses
import math
from dataclasses import dataclass

from ..collision.world import World
from ..core.checks import coordinates
from ..core.vectors import Vec3
from ..core.work import JOBS_A_REPORT, Work
from ..replay.divergence import divergence
from ..replay.rerun import rerun
from ..routes.route import LONGEST_ROUTE
from ..routes.steering import Steering
from ..routes.targets import Target, barrier
from ..simulation.controller import Controller
from ..simulation.settings import Settings
from ..simulation.state import State
from ..simulation.trace import Start, Trace
from .graph import Edge, Graph, NavNode
from .links import OffMeshLink
from .moves import Moves, limited, untried
from .path_follower import PathFollower, link_to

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
    untried: str = ""

    def __str__(self) -> str:
        if self.trace:
            return f"Found a route of {self.trace.duration:.1f} s"
        node = coordinates(self.nearest)
        miss = f"The nearest place reached is {node}, {self.short:.2f} m short"
        return ". ".join(filter(None, ["Not found", self.cause or miss, self.untried]))


def find_route(
    world: World, settings: Settings, start: Start, goal: Target, moves: Moves, frame: float
) -> Work[Finding]:
    """Movers are searched in their pose on `frame`. The result is replayed with them moving."""
    search = _Search(world.frozen(frame), limited(settings, moves), start, goal, moves, frame)
    finding = yield from search.run()
    if finding.trace is None:
        return dataclasses.replace(finding, untried=untried(settings))
    replayed = rerun(finding.trace, world, finding.trace.settings)
    if search.is_at_goal(
        replayed.states[-1], replayed.frame_of(len(replayed.commands), world.frame_rate), world
    ):
        return Finding(replayed, finding.nearest, 0.0)
    found = divergence(finding.trace, replayed)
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

    def _priority(self, _rank: int, cost: float, position: Vec3, difficulty: float) -> float:
        (x, y, z), (to_x, to_y, to_z) = position, self._aim
        left = math.hypot(to_x - x, to_y - y, HEIGHT_WEIGHT * (to_z - z))
        return cost + EAGERNESS * left + 10 * self._settings.radius * max(difficulty, 0.0)

    def run(self) -> Work[Finding]:
        banned: set[OffMeshLink] = set()
        stumbles: list[Vec3] = []
        best = Finding(None, self._start.position, math.inf)
        for _ in range(MOST_REPLANS):
            graph = Graph(self._world, self._settings, self._moves, self._start, self._priority)
            graph.banned, graph.stumbles, graph.meter.ticks = banned, stumbles, self._spent
            lessons = len(banned) + len(stumbles)
            for jobs, node in enumerate(graph.explore()):
                if jobs % JOBS_A_REPORT == 0:
                    spent = graph.meter.ticks / BUDGET
                    yield f"Searching: {spent:.0%} of the budget, {best.short:.1f} m to go"
                if graph.meter.ticks > BUDGET:
                    return best
                short = self._measure(node.position)[0] if node else math.inf
                if node and short < best.short:
                    best = Finding(None, node.position, short)
                if (
                    node
                    and short <= WITHIN + graph.surfaces.cell
                    and (end := self._last_step(graph, node))
                ):
                    if trace := (yield from self._play(graph, end)):
                        return Finding(trace, end.position, 0.0)
                    if len(banned) + len(stumbles) > lessons:
                        break
            else:
                return best
            self._spent = graph.meter.ticks
        return best

    def _last_step(self, graph: Graph, node: NavNode) -> NavNode | None:
        """A walk from a place to as near the goal as it goes, if that is near enough."""
        steering = graph.steering_at(node.footing, node.crouched, is_traced=True)
        steering.go_to(self._measure(node.position)[1], WITHIN / 10, stop=True)
        states = [state for state in steering.trace.states if state.grounded]
        state = min(states, key=lambda state: round(self._measure(state.position)[0], 2))
        if not self.is_at_goal(state, self._frame, self._world, 0.9 * WITHIN):
            return None
        footing = state.footing
        return NavNode(footing, node.crouched, node.move, came_by=Edge(node, None, node.crouched))

    def _play(self, graph: Graph, end: NavNode) -> Work[Trace | None]:
        """Turn the chain of places into inputs. What will not play is banned."""
        chain = [end]
        while edge := chain[-1].came_by:
            chain.append(edge.source)
        chain.reverse()
        steering = Steering(
            Controller(self._world, self._settings, self._start, self._frame), graph.meter
        )
        steering.come_to_rest()
        follower, first = PathFollower(steering), 0
        for index, node in enumerate([*chain, None]):
            link = link_to(node)
            if node is None or link:
                yield "Playing the route"
                is_done = follower.leg(chain[first:index], node, chain[index + 1 : index + 3])
                if not is_done:
                    if follower.stumble:
                        graph.stumbles.append(follower.stumble)
                    elif culprit := link or link_to(chain[first]):
                        graph.banned.add(culprit)
                    return None
                first = index
        steering.is_crouching = False
        if steering.state.crouched:
            steering.wait(self._settings.crouch_time)
        is_good = (
            self.is_at_goal(steering.state, self._frame, self._world)
            and steering.trace.duration <= LONGEST_ROUTE
        )
        return steering.trace if is_good else None
