"""Find inputs that get a character to a goal, or say why there are none."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..collision.world import World
from ..core.checks import coordinates
from ..core.vectors import Vec3
from ..core.work import Work
from ..simulation.trace import Trace
from .exploring import Effort, explore
from .goal_floors import as_placed, patches_round
from .goals import Goal, Objective
from .misses import Miss, miss_of
from .nav_mesh import NavMesh, on_nav_mesh
from .nodes import Node, Order
from .playback import Playback
from .proof import is_out_of_reach
from .screening import Screen
from .search import Search
from .survey import THOROUGH, doubts_of, effort_of, survey
from .terms import Terms
from .tries import Tries

EAGERNESS, HEIGHT_WEIGHT = 1.5, 2.0
"""How much the distance that is left outweighs the way so far, and a height a length."""
HUNCH = 3_000
"""Ticks for heading straight for a goal, before anything that takes in the whole level."""
AT_THE_GOAL = Effort(400, 150_000, 100)
MOST_REPLANS = 24
GAVE_UP = "It saw a way, but could not play it"
SHUT_OFF = "Faces that stand still shut it off on every side"


@dataclass(frozen=True)
class Finding:
    trace: Trace | None
    nearest: Vec3
    short: float
    """How far from the goal the nearest place that was reached is."""
    cause: str = ""
    effort: str = ""
    """How hard it looked."""
    is_whole: bool = False
    """It looked at all that it could get to, and nothing could have hidden a way from it."""
    is_proved: bool = False
    is_too_tight: bool = False
    """A way may have been ruled out for its timing."""
    goal: Objective = field(default_factory=Objective)
    """As the level makes it."""
    reached: Sequence[Vec3] = ()

    def __str__(self) -> str:
        if self.trace:
            return f"Found a route of {self.trace.duration:.1f} s"
        return f"Not found. {self.why_not}"

    @property
    def why_not(self) -> str:
        place = coordinates(self.nearest)
        miss = f"The nearest place reached is {place}, {self.short:.2f} m short"
        return ". ".join(filter(None, [self.cause or miss, self.effort]))


def find_route(world: World, terms: Terms, goal: Goal) -> Work[Finding]:
    return on_nav_mesh(world, terms, goal.target, lambda mesh: find_way(mesh, Screen(mesh), goal))


def find_way(
    mesh: NavMesh, screen: Screen, goal: Objective, is_expected: bool = True
) -> Work[Finding]:
    """If no way is expected, it begins from the survey that other questions share."""
    return _Finder(mesh, screen, as_placed(mesh, goal)).run(is_expected)


class _Finder:
    def __init__(self, mesh: NavMesh, screen: Screen, goal: Objective) -> None:
        self._mesh, self._screen, self._goal = mesh, screen, goal
        self._playback, self._is_proved = Playback(mesh, goal), False

    def run(self, is_expected: bool) -> Work[Finding]:
        """A way that will not play is ruled out, and the search is made again."""
        playback, before = self._playback, self._mesh.terms.before or 0.0
        for number in range(MOST_REPLANS):
            # Any way often meets a deadline. Only a search that is not eager finds the quickest.
            order = (
                self._towards(1.0, before) if playback.late_ways else self._towards(EAGERNESS, 0.0)
            )
            tries, end = yield from self._search(order, is_expected or number > 0)
            if end and (trace := (yield from playback.trace_of(end))):
                return Finding(trace, trace.states[-1].position, 0.0, goal=self._goal)
            if end is None or playback.late_ways > 1:
                break
        return self._not_found(tries.search)

    def _towards(self, eagerness: float, deadline: float) -> Order:
        terms, goal = self._mesh.terms, self._goal
        start = terms.start.position
        aim = isinstance(goal, Goal) and goal.aim_from(start, terms.settings, terms.frame)
        to_x, to_y, to_z = aim or start
        weight = eagerness / (terms.settings.top_speed or 1) * bool(aim)

        def priority(_rank: int, cost: float, position: Vec3, _difficulty: float) -> float:
            x, y, z = position
            return cost + weight * math.hypot(to_x - x, to_y - y, HEIGHT_WEIGHT * (to_z - z))

        hurries_until = max(self._mesh.watch.settles, deadline)
        order = Order(priority, hurries_until, pace=self._playback.pace)
        is_a_route = isinstance(goal, Goal) and goal.must_stand
        return order._replace(cost_of_waiting=1.0) if deadline or is_a_route else order

    def _search(self, order: Order, goes_straight: bool) -> Work[tuple[Tries, Node | None]]:
        """Each stage is made only if the last found nothing."""
        mesh, goal, excluded = self._mesh, self._goal, self._playback.excluded
        tries = Tries(Search(mesh, order, goal), self._screen, excluded)
        tries.search.start()
        if end := (yield from tries.run(mesh.meter.ticks + HUNCH)):
            return tries, end
        self._is_proved = is_out_of_reach(mesh, tries.search.position_of(tries.search.first), goal)
        # A survey knows the soonest way to each floor, but not to a goal between them.
        may_be_fleeting = order.hurries_until and isinstance(goal, Goal) and not self._is_proved
        if (goes_straight or may_be_fleeting) and (end := (yield from tries.run())):
            return tries, end
        if self._is_proved:
            return tries, None
        if not goes_straight:
            whole = yield from survey(mesh, self._screen, THOROUGH)
            tries = whole.fork(mesh, order._replace(hurries_until=0.0), goal, excluded)
            if end := (yield from tries.run()):
                return tries, end
        near = patches_round(mesh, self._screen, goal)
        end = yield from explore(tries, AT_THE_GOAL, near)
        if goes_straight and not end:
            known = len(tries.search.nodes)
            end = yield from explore(tries, THOROUGH)
            if not end and len(tries.search.nodes) > known:
                end = yield from explore(tries, AT_THE_GOAL, near)
        return tries, end

    def _not_found(self, search: Search) -> Finding:
        goal, playback = self._goal, self._playback
        if isinstance(goal, Goal):
            miss, reached = miss_of(search, goal), []
        else:
            miss = Miss(self._mesh.terms.start.position, math.inf)
            reached = [floor.feet for floor in search.nodes]
        found = Finding(None, *miss, goal=goal, reached=reached)
        if self._is_proved:
            return dataclasses.replace(found, effort=SHUT_OFF, is_whole=True, is_proved=True)
        doubts = doubts_of(search, self._screen) + [GAVE_UP] * playback.has_failed
        if playback.quickest < math.inf:
            cause = f"It gets there, but the quickest way found takes {playback.quickest:.2f} s"
            effort = miss.movers
        else:
            cause = miss.cause
            effort = ". ".join(filter(None, [miss.movers, effort_of(search, doubts)]))
        is_too_tight = playback.excluded.tight_links
        return dataclasses.replace(
            found, cause=cause, effort=effort, is_whole=not doubts, is_too_tight=is_too_tight
        )
