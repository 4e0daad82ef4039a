"""Play a search's chain from the start, and hold it to the terms.

If it will not play, the part at fault is ruled out of the next search.
"""

import math

import numpy as np

from ..core.work import Work
from ..replay.windows import Window, too_tight
from ..routes.route import LONGEST_ROUTE
from ..routes.steering import Steering
from ..simulation.controller import Controller
from ..simulation.trace import Trace
from .goals import Goal, Objective
from .links import highest_fall, row_of
from .moves import move_of
from .nav_mesh import NavMesh
from .nodes import Node
from .path_follower import HURRYING, PAUSING, RUNNING, PathFollower
from .rollout import come_to_rest
from .tracks import GOAL
from .tries import Exclusions

SLOWEST = 1.5
"""The most that the pace can come to."""


class Playback:
    def __init__(self, mesh: NavMesh, goal: Objective) -> None:
        self._mesh, self._goal, self._terms = mesh, goal, mesh.terms
        self.excluded = Exclusions()
        self.late_ways, self.quickest = 0, math.inf
        """How many missed the deadline, and the least time of those."""
        self.pace = 1.0
        """How many times as long as a search reckons its walks have turned out to take."""
        self.has_failed = False
        """A chain would not play, and not for its timing."""

    def trace_of(self, end: Node) -> Work[Trace | None]:
        mesh, before, chain = self._mesh, self._terms.before, end.chain()
        is_late, is_tight, slowness, cares = False, False, 1.0, [RUNNING, PAUSING]
        while cares:
            care = cares.pop(0)
            follower, trace = yield from self._follow(chain, care)
            slowness = max(slowness, follower.slowness)
            if trace is None:
                # It may have come too late for something.
                cares[:0] = [HURRYING] if care == RUNNING and mesh.watch.settles else []
            elif (tick := self._arrival(trace)) is None:
                follower.culprit = next((node.link for node in chain[::-1] if node.link), None)
                follower.stumble = None if end.link else end
            elif press := self._too_tight(trace):
                is_tight = self.excluded.tight_links = True
                first = max((tick for tick in follower.links if tick <= press.tick), default=-1)
                follower.culprit = follower.links.get(first)
            elif before is None or tick / trace.tick_rate <= before:
                return trace
            else:
                is_late, self.quickest = True, min(self.quickest, tick / trace.tick_rate)
                cares = [HURRYING] if care == RUNNING and "jump" in mesh.moves else []
        self.late_ways += is_late
        if not is_late:
            self.has_failed |= not is_tight
            self.pace = min(self.pace * slowness, SLOWEST)
            if link := follower.bound or (None if follower.stumble else follower.culprit):
                self.excluded.attempts.add(link.outcome.attempt)
            else:
                node = follower.stumble or end
                mesh.ban(node.floor, node.time)
        return None

    def _follow(self, chain: list[Node], care: int) -> Work[tuple[PathFollower, Trace | None]]:
        mesh, goal, terms, point = self._mesh, self._goal, self._terms, None
        if (
            isinstance(goal, Goal)
            and goal.must_stand
            and not (goal.is_on_top or GOAL in mesh.bodies)
        ):
            point = goal.aim_from(chain[-1].feet, mesh.settings, terms.frame)
        controller = Controller(mesh.world, mesh.settings, terms.start, terms.frame)
        come_to_rest(steering := Steering(controller, mesh.meter))
        follower = PathFollower(steering, mesh)
        if not (yield from follower.follow(chain, care, point)):
            return follower, None
        steering.is_crouching = False
        come_to_rest(steering)
        steering.wait(mesh.settings.crouch_time * steering.state.crouched)
        return follower, steering.trace

    def _arrival(self, trace: Trace) -> int | None:
        """The tick on which it meets the goal, if it keeps to the terms."""
        goal, states, terms = self._goal, trace.states, self._terms
        has_died = states[-1].respawns != states[0].respawns
        if (has_died and not terms.may_die) or trace.duration > LONGEST_ROUTE:
            return None
        if move_of((event.type for event in trace.events), self._mesh.moves) is None:
            return None
        is_limited = terms.fall < math.inf and not has_died
        if is_limited and highest_fall(np.array([*map(row_of, states)])) > terms.fall:
            return None
        must_stand = isinstance(goal, Goal) and goal.must_stand
        return goal.first_tick(self._mesh.world, trace, len(trace.commands) if must_stand else 0)

    def _too_tight(self, trace: Trace) -> Window | None:
        goal, world, terms = self._goal, self._mesh.world, self._terms
        if not (isinstance(goal, Goal) and terms.window):
            return None
        return too_tight(terms.window, trace, world, goal.purpose(world, trace, terms.avoid))
