"""Find inputs that get a character to a goal."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..collision.world import World
from ..core.checks import coordinates
from ..core.errors import TraverseError
from ..core.vectors import Vec3
from ..core.work import JOBS_A_REPORT, Work
from ..kinematics.inside_solid import enclosing_solid
from ..replay.windows import is_tighter_than
from ..routes.route import LONGEST_ROUTE
from ..routes.steering import Steering
from ..routes.targets import Bounds, measure_from
from ..simulation.controller import Controller
from ..simulation.settings import Settings
from ..simulation.spawn import crouched_if_needed
from ..simulation.state import State
from ..simulation.trace import Start, Trace
from .graph import LOOKING, Graph, NavNode, Priority
from .last_steps import Goal, LastSteps, goal_node
from .links import OffMeshLink
from .moves import Moves, limited
from .path_follower import PathFollower, link_to
from .restrictions import BERTH, Restrictions
from .rides import Ride, Stop
from .stage import Stage, frozen_stage, stages_of
from .survey import Survey, plainest_first

DIRECT_BUDGET, BUDGET = 60_000, 2_000_000
"""Ticks, or their worth in queries: to head straight for the goal, and to look everywhere."""
EAGERNESS = 1.5
"""How much the distance left outweighs the way so far. Walks are counted along the grid's lines."""
HEIGHT_WEIGHT = 2.0
DIRECT_REPLANS, MOST_REPLANS = 8, 24
GAVE_UP = "It saw a way, but could not play it"


@dataclass(frozen=True)
class Terms:
    """Who sets out, from where, and on what terms."""

    settings: Settings
    start: Start
    moves: Moves
    frame: float
    avoid: Sequence[Bounds] = ()
    window: float = 0.0
    """The least timing window of any press, in seconds."""
    before: float | None = None

    def applied_to(self, world: World) -> "Terms":
        """With only the moves that are allowed, and crouched if that is how play would begin."""
        settings, start = limited(self.settings, self.moves), self.start
        if not (start.state or start.crouched):
            start = crouched_if_needed(start, settings, world.at(self.frame))
        return dataclasses.replace(self, settings=settings, start=start)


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
    """It looked at all that it could get to, and saw no way that it failed to play."""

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
    terms = terms.applied_to(world)
    first, *later = stages_of(world, terms.settings, terms.start.position, terms.frame)
    findings = [(yield from _Search(first, terms, goal).run())]
    for stage in later if findings[0].trace is None else ():
        findings.append((yield from _Search(stage, terms, goal).run()))
    if first.travellers and not any(each.trace for each in findings):
        # One that is slow, or that has a way across it, may serve as it stands.
        frozen = yield from _Search(frozen_stage(first), terms, goal).run(False)
        findings += [frozen] if frozen.trace else []
    return min(findings, key=lambda each: (each.trace is None, each.is_whole))


def check_start(world: World, terms: Terms) -> None:
    """From such a start nothing is reached, which would pass for an answer."""
    feet, settings = terms.start.position, terms.settings
    if block := enclosing_solid(world.at(terms.frame), feet, settings):
        raise TraverseError(f'the start {coordinates(feet)} is inside "{block}"')
    for each in terms.avoid:
        if measure_from(feet, each, settings, terms.frame)[0] < BERTH:
            raise TraverseError(
                f"the start {coordinates(feet)} touches {each.name}, which is to be avoided"
            )


class _Search:
    def __init__(self, stage: Stage, terms: Terms, goal: Goal) -> None:
        self._stage, self._terms, self._goal = stage, terms, goal
        self._settings = terms.settings
        self._restrictions = Restrictions(stage, self._settings, terms.avoid, terms.window)
        self._banned: set[OffMeshLink] = set()
        self._stumbles: list[Vec3] = []
        self._best = Finding(None, terms.start.position, math.inf)
        self._is_too_slow, self._quickest = False, math.inf

    def _towards(self, eagerness: float) -> Priority:
        start, frame = self._terms.start.position, self._stage.frame
        to_x, to_y, to_z = measure_from(start, self._goal.target, self._settings, frame)[1]

        def priority(_rank: int, cost: float, position: Vec3, difficulty: float) -> float:
            x, y, z = position
            left = math.hypot(to_x - x, to_y - y, HEIGHT_WEIGHT * (to_z - z))
            return (
                cost
                + eagerness * left
                + 10 * self._settings.radius * max(difficulty - LOOKING, 0.0)
            )

        return priority

    def run(self, is_thorough: bool = True) -> Work[Finding]:
        """Straight for the goal at first. Then as the reach map does, to find all that it holds."""
        passes = [(self._towards(EAGERNESS), False)]
        if self._terms.before is not None:
            passes.append((self._towards(1.0), False))
        if is_thorough:
            passes.append((plainest_first, True))
        for priority, looks_everywhere in passes:
            for _ in range(MOST_REPLANS if looks_everywhere else DIRECT_REPLANS):
                lessons = len(self._banned) + len(self._stumbles)
                if trace := (yield from self._pass(priority, looks_everywhere)):
                    return Finding(trace, trace.states[-1].position, 0.0)
                if len(self._banned) + len(self._stumbles) == lessons:
                    break
        return self._best

    def _pass(self, priority: Priority, looks_everywhere: bool) -> Work[Trace | None]:
        """It ends early if a route would not play, so that the next can go another way."""
        terms, budget = self._terms, BUDGET if looks_everywhere else DIRECT_BUDGET
        graph = Graph(
            self._stage, self._settings, terms.moves, terms.start, priority, self._restrictions
        )
        self._best = dataclasses.replace(self._best, effort=GAVE_UP, is_whole=False)
        is_sure = True
        graph.banned, graph.walks.stumbles = self._banned, self._stumbles
        survey, last_steps = Survey(graph), LastSteps(graph, self._goal, looks_everywhere)
        survey.goal = Stop(
            self._goal_on, is_passed=None if self._goal.must_stand else self._is_passed
        )
        lessons = len(self._banned) + len(self._stumbles)
        work = survey.everything() if looks_everywhere else survey.manoeuvres()
        for jobs, node in enumerate(work):
            if jobs % JOBS_A_REPORT == 0:
                left = f", {self._best.short:.1f} m to go" * math.isfinite(self._best.short)
                yield f"Searching: {graph.meter.ticks:,} ticks{left}"
            for end in self._ends(survey, last_steps, node):
                trace = yield from self._play(graph, end, hurries=False)
                if self._is_too_slow and "jump" in graph.moves:
                    trace = yield from self._play(graph, end, hurries=True)
                    self._is_too_slow = True
                if trace:
                    return trace
                if len(self._banned) + len(self._stumbles) > lessons or self._is_too_slow:
                    return None
                is_sure = is_sure and bool(self._best.cause)
            if graph.meter.ticks > budget:
                break
        if looks_everywhere:
            self._note_miss(survey, last_steps, graph.meter.ticks <= budget, is_sure)
        return None

    def _note_miss(self, survey: Survey, steps: LastSteps, is_whole: bool, is_sure: bool) -> None:
        best, shut = self._best, self._restrictions.shut
        effort = ". ".join([*self._nearer_ride(survey, steps), effort_of(survey, is_whole)])
        door = min(shut, key=lambda feet: steps.measure(feet)[0], default=None)
        if door and not best.cause and steps.measure(door)[0] < best.short:
            cause = f'"{shut[door]}" is in the way by the time that it gets there, and stays so'
            best = dataclasses.replace(best, cause=cause)
        effort += "" if is_sure else f". {GAVE_UP}"
        self._best = dataclasses.replace(
            best, effort=effort, is_whole=is_whole and is_sure and not survey.graph.planner.left_out
        )

    def _nearer_ride(self, survey: Survey, steps: LastSteps) -> list[str]:
        """In words: a platform that it got beside, and that comes nearer than any place reached."""
        avoided = {each.object_name for each in self._terms.avoid}
        beside = (deck for node in survey.graph.nodes for deck in survey.decks_beside(node))
        shorts = {
            deck: min(steps.measure(place)[0] for place in deck.places)
            for deck in dict.fromkeys([*survey.boarded, *beside])
            if deck.name not in avoided and deck.places
        }
        deck = min(shorts, key=shorts.__getitem__, default=None)
        if deck is None or shorts[deck] >= self._best.short:
            return []
        verb = "can be" if deck in survey.boarded else "could not be"
        said = f'"{deck.name}" {verb} boarded, and comes within {shorts[deck]:.2f} m'
        if (step := deck.last_step) is not None:
            said += f". It stops for good by frame {self._stage.frame_of(step):.0f}"
        return [said]

    def _goal_on(self, frame: float) -> Vec3:
        return measure_from(self._best.nearest, self._goal.target, self._settings, frame)[1]

    def _is_passed(self, state: State, frame: float) -> bool:
        return self._goal.is_met(self._stage.world, state, self._settings.radius, frame)

    def _ends(
        self, survey: Survey, last_steps: LastSteps, node: NavNode | None
    ) -> Iterator[NavNode]:
        while survey.rides_to_goal:
            source, ride = survey.rides_to_goal.pop(0)
            yield goal_node(source, ride, ride.start)
        if node:
            short, feet = last_steps.nearest(node)
            if short < self._best.short:
                self._best = dataclasses.replace(self._best, nearest=feet, short=short)
            yield from last_steps.ends(node, short, feet)

    def _play(self, graph: Graph, end: NavNode, hurries: bool) -> Work[Trace | None]:
        """Turn the chain of places into inputs, in the level as it moves. What fails is banned."""
        chain, stage, self._is_too_slow = [end], self._stage, False
        while edge := chain[-1].came_by:
            chain.append(edge.source)
        chain.reverse()
        controller = Controller(stage.world, self._settings, self._terms.start, stage.frame)
        steering = Steering(controller, graph.meter)
        steering.come_to_rest()
        follower = PathFollower(steering, stage, self._restrictions)
        if not (yield from follower.follow(chain, hurries)):
            self._learn(follower)
            return None
        steering.is_crouching = False
        if steering.state.crouched:
            steering.wait(self._settings.crouch_time)
        if steering.state.respawns or not graph.move_of(e.type for e in steering.trace.events):
            return None
        return self._checked(steering.trace, [link for link in map(link_to, chain) if link])

    def _learn(self, follower: PathFollower) -> None:
        if follower.mover:
            cause = f'A way was found, but "{follower.mover}" moves and spoils it'
            self._best = dataclasses.replace(self._best, cause=cause)
        if follower.stumble:
            self._stumbles.append(follower.stumble)
        # A ride is planned anew in each pass, so a ban would only repeat it. This pass goes on.
        elif follower.culprit and not isinstance(follower.culprit, Ride):
            self._banned.add(follower.culprit)

    def _checked(self, trace: Trace, links: list[OffMeshLink]) -> Trace | None:
        goal, world, before = self._goal, self._stage.world, self._terms.before
        tick = goal.first_tick(world, trace, len(trace.commands) if goal.must_stand else 0)
        if (
            tick is None
            or trace.duration > LONGEST_ROUTE
            or self._restrictions.is_touched_by(trace)
        ):
            return None
        if is_tighter_than(
            self._terms.window, trace, world, goal.purpose(world, trace, self._terms.avoid)
        ):
            self._banned.update(links[-1:])
            return None
        if before is not None and (seconds := tick / trace.tick_rate) > before:
            self._quickest = min(self._quickest, seconds)
            cause = f"It gets there, but in {self._quickest:.2f} s at best"
            self._best = dataclasses.replace(self._best, cause=cause, effort="")
            self._is_too_slow = True
            return None
        return trace


def effort_of(survey: Survey, is_whole: bool = True) -> str:
    graph = survey.graph
    area = sum(floor.area for node in graph.nodes for floor in node.floors)
    extent = f"{'all ' * is_whole}{area:,.0f} m² that it got to"
    tries = graph.planner.tries_played
    said = f"It looked from {extent}, and played {tries:,} {'try' if tries == 1 else 'tries'}"
    said += "" if is_whole else f", and then stopped at its limit of {BUDGET:,} ticks"
    return ". ".join([said, *graph.stage.notes, *graph.planner.left_out])
