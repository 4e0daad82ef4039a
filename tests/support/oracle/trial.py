"""Ask a level's questions, and hold each answer against what random play did.

Where a meaning leaves room, play counts only if it meets the strictest reading. So a finding is
a false answer, and comes with the route that shows it.
"""

import json
import math
import random
import time
import traceback
from collections import Counter
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np
from mathutils.kdtree import KDTree

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.formats.traces import causes_of
from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS

from .. import wandering
from . import questions, ways
from .level import FIRST_FRAME
from .play import Play, is_in_the_air
from .questions import MARGIN, WINDOW, Evidence, Place, Question
from .shapes import capsule_gaps

TICKS = 12_000
UNSURE = "could not tell"
OWES_A_WAY = {"reachable": True, "unreachable": False, "inside": False}
"""The result that must come with a way. A trap may be the start, with no way to show."""
MAP_TOLERANCE = 1.5
"""In the map's cells."""
AT_A_TRAP = 0.25
"""In metres. No wall fits between two capsules that are this near."""
TRAPS_TRIED = 3
SAFE_FOR = 3.0
"""In seconds. Play has lived through a way if it can then stand for this long."""


class Finding(NamedTuple):
    kind: str
    question: object
    place: tuple | None
    detail: str
    route: dict | None = None
    """Of the play that contradicts the answer, or of the answer's own way."""


class Trial:
    """Of the level that is open. `findings` and `counts` grow as it runs."""

    def __init__(self, level, ticks=TICKS):
        self.level, self.ticks, self.rng = level, ticks, random.Random(level.seed)
        self.findings, self.counts, self.asking = [], Counter(), None
        self._play = self._evidence = self._world = None
        self._ways = []

    def run(self):
        self.play()
        unmapped = []
        with self._judging("reach map"):
            unmapped = self._judge_map()
        chosen = questions.choose(self.level, self._evidence, unmapped)
        self._world = api.load_world()
        for question in chosen:
            with self._judging(question.in_a_route):
                self.judge(question, self._ask(question))
        self._judge_route()
        return self

    def play(self):
        """In a world of its own, so that nothing that the search keeps can reach it."""
        level = self.level
        self._play = Play(api.load_world(), level.route, level.seed, level.changes)
        self._play.explore(self.ticks)
        self._evidence = Evidence(self._play)
        return self._evidence

    def report(self, with_routes=True):
        lines = []
        for kind, question, place, detail, route in self.findings:
            lines.append(f"FALSE {self.level.name}, {self.level.preset}: {kind}")
            lines.append(f"  question: {json.dumps(question)}")
            lines += [f"  place: {np.round(place, 2).tolist()}"] if place else []
            lines.append(f"  {detail}")
            lines += [f"  route: {json.dumps(route)}"] if route and with_routes else []
        return "\n".join(lines)

    def find(self, kind, detail, place=None, route=None):
        self.findings.append(Finding(kind, self.asking, place, detail, route))

    @contextmanager
    def _judging(self, question):
        self.asking = question
        try:
            yield
        except api.TraverseError as error:
            self.find("refused", str(error))
        except Exception:
            self.find("crashed", traceback.format_exc())

    @contextmanager
    def _searching(self):
        began = time.process_time()
        try:
            yield
        finally:
            self.counts["seconds of search"] += time.process_time() - began

    def _ask(self, question, **route):
        route = {**self.level.route, **route, "expect": [question.in_a_route]}
        with self._searching():
            [verdict] = api.run(route, self._world or api.load_world()).verdicts
        return verdict

    def _contradict(self, kind, said, play, index, place=None):
        """A tick of play shows an answer to be false, once its route has been seen to replay."""
        route, state = play.route_to(index), play.ticks[index].state
        trace = api.simulate(route, play.world)
        assert trace.states[-1].position == state.position, "random play does not replay"
        moves = sorted({event.type for event in trace.events} & {*ways.MOVE_EVENTS, "respawn"})
        detail = f"{said}\n  play: {trace.duration:.1f} s, with {', '.join(moves) or 'no move'}"
        self.find(kind, detail, place or state.position, route)

    # The map, and a route.

    def _judge_map(self):
        """Gives a tick or two on which play stood off the map."""
        evidence = self._evidence
        with self._searching():
            found = wandering.reach_map(
                api.load_world(), self.level.start, None, self._play.settings
            )
        self.counts[f"reach map: {'whole' if found.is_whole else UNSURE}"] += 1
        if not found.is_whole:
            return []
        reached = [spot for spot in found.spots if spot.kind != "not_reached"]
        positions = [spot.position for spot in (*reached, *found.floorless)]
        away = _distances(evidence.feet, [self.level.start, *positions])
        is_mapped = away <= MAP_TOLERANCE * found.cell
        missing = evidence.regions(evidence.on_still_ground & ~is_mapped)
        if missing:
            said = f"play stood off the map in {len(missing)} cubes of {questions.REGION:g} m"
            first = max(missing, key=away.item)
            said += f", here by {away[first]:.2f} m"
            self._contradict("missing from the map", said, self._play, first)
        traps = [spot.position for spot in reached if spot.is_trap]
        self._judge_traps(traps, Place(self.level.start), "the map marks a trap")
        return missing[:: max(1, len(missing) - 1)]

    def _judge_route(self):
        evidence, level = self._evidence, self.level
        goal = evidence.place(self.rng.choice(evidence.regions(evidence.on_still_ground) or [0]))
        with self._judging({"find_route": goal.point}):
            with self._searching():
                route = api.find_route(level.start, goal.point, PRESETS[level.preset], self._world)
            self.counts[f"find_route: {'found' if route else 'none'}"] += 1
            if route:
                last = api.simulate(route, self._play.world).states[-1]
                if not (last.grounded and goal.is_reached([last], 0, ways.SLACK)[0]):
                    self.find("way misses its place", "it ends elsewhere", last.position, route)

    # The questions.

    def judge(self, question, verdict):
        is_unsure = verdict.basis == UNSURE
        result = "passed" if verdict.passed else "failed"
        self.counts[f"{question.kind}: {result}, {verdict.basis or 'with no basis'}"] += 1
        said = f"answer ({verdict.basis or 'no basis'}): {verdict}"
        if is_unsure and verdict.passed:
            self.find("passed in doubt", said)
        if question.terms.get("name", "") not in verdict.name:
            self.find("lost its name", said)
        if verdict.trace:
            faults = list(ways.faults_of(self.level, self._play.world, question, verdict))
            for kind, fault in faults:
                self.find(kind, f"{said}\n  way: {fault}", route=causes_of(verdict.trace))
            self._ways += [] if faults or question.terms or question.avoided else [verdict.trace]
        elif not is_unsure and verdict.passed == OWES_A_WAY.get(question.kind):
            self.find("no way given", said)
        if not is_unsure:
            getattr(self, f"_judge_{question.kind}")(question, verdict, said)

    def _arrivals(self, question):
        """The ticks on which play was at a question's place, by a way that it allows."""
        evidence, place = self._evidence, question.place
        there = place.is_surely_reached(evidence.states, self._play.settings.radius)
        if question.avoided:
            there &= evidence.keeps_off(question.avoided)
        if "moves" in question.terms:
            barred = (ways.MOVE_EVENTS | {"crouch", "grab"}) - set(question.terms["moves"])
            ticks = self._play.ticks
            there &= self._play.all_along(
                barred.isdisjoint(e.type for e in t.events) for t in ticks
            )
        return there

    def _judge_unreachable(self, question, verdict, said):
        if not verdict.passed:
            return
        evidence, there = self._evidence, self._arrivals(question)
        for kind, mask in (("stood", there & evidence.stands), ("flew", there)):
            if (index := evidence.earliest(mask)) is not None:
                self._contradict(f"unreachable, but play {kind} there", said, self._play, index)
                return
        for way in () if question.avoided else self._ways:
            if question.place.is_surely_reached(way.states, way.settings.radius).any():
                kind = "unreachable, but another answer's way goes there"
                self.find(kind, said, question.place.point, causes_of(way))
                return

    def _judge_reachable(self, question, verdict, said):
        if verdict.passed:
            return
        evidence, terms, world = self._evidence, question.terms, self._play.world
        there = self._arrivals(question) & evidence.is_alive & evidence.on_still_ground
        there &= evidence.seconds < terms.get("before", math.inf) - 0.5
        there &= evidence.furthest_falls < terms.get("fall", math.inf) - MARGIN
        if (index := evidence.earliest(there)) is None:
            return
        route = self._play.route_to(index)
        trace = api.simulate({**route, "steps": [*route["steps"], {"seconds": SAFE_FOR}]}, world)
        if trace.respawn_ticks or not all(each.grounded for each in trace.states[-2:]):
            return
        wanted = terms.get("window", WINDOW)
        if not wanted or all(each.seconds >= wanted for each in api.timing_windows(trace, world)):
            self._contradict("not reachable, but play lived there", said, self._play, index)

    def _judge_inside(self, _question, verdict, said):
        if not verdict.passed:
            return
        evidence, ticks = self._evidence, self._play.ticks
        gaps = capsule_gaps(self.level.bounds, evidence.states, self._play.settings.radius)
        is_out = (gaps > 0) & evidence.is_alive
        has_fallen = np.zeros(len(ticks), bool)
        for tick in ticks:
            if tick.events and {(e.type, e.object) for e in tick.events} == {("respawn", None)}:
                has_fallen[tick.before] = is_in_the_air(ticks[tick.before].state)
        for kind, mask in (("stood outside", evidence.stands), ("fell out", has_fallen)):
            if (index := evidence.earliest(is_out & mask)) is not None:
                self._contradict(f"inside, but play {kind}", said, self._play, index)
                return

    def _judge_no_traps(self, question, verdict, said):
        goal = question.place or Place(self.level.start)
        if not verdict.passed:
            self._judge_traps(list(verdict.places), goal, said)
        elif "checkpoint" not in self._play.world.roles:
            self._judge_way_on(goal, said)

    # Traps.

    def _judge_traps(self, traps, goal, said):
        """Play on from a few of them, once the level has stopped changing.

        A death is no sure way on if another way into the trap might bring another checkpoint.
        """
        level, radius = self.level, self._play.settings.radius

        def is_there(state):
            is_near = state.grounded and math.dist(state.position, goal.point) < 1
            return is_near and goal.is_surely_reached([state], radius)[0]

        for trap in _far_apart(traps, TRAPS_TRIED):
            if play := self._play_from(trap):
                self.counts["traps played from"] += 1
                is_void = (
                    play.dies_to_an_older_checkpoint if level.has_optional_checkpoints else None
                )
                index = play.explore(self.ticks // 6, goal.point, is_there, is_void)
                if index is not None:
                    self._contradict("a trap, but play got on from it", said, play, index, trap)
                    return

    def _play_from(self, position):
        """By the way that play came there, which keeps its checkpoint, or else afresh."""
        evidence, level, world = self._evidence, self.level, self._play.world
        frame = FIRST_FRAME + math.ceil(level.settled * world.frame_rate)
        routes = [{**level.route, "start": list(position), "frame": frame}]
        is_near = np.linalg.norm(evidence.feet - position, axis=1) < AT_A_TRAP
        if (index := evidence.earliest(is_near & evidence.on_still_ground)) is not None:
            route = self._play.route_to(index)
            route["steps"].append({"seconds": max(0.0, level.settled - evidence.seconds[index])})
            routes.insert(0, route)
        for route in routes:
            with suppress(api.TraverseError):  # A hazard or a door may be there by then.
                play = Play(world, route, level.seed)
                state = play.ticks[0].state
                if math.dist(state.position, position) < AT_A_TRAP and not state.platform:
                    return play
        return None

    def _judge_way_on(self, goal, said):
        """Play cannot show a trap, but the search can, if it is asked from the likeliest place."""
        evidence, level = self._evidence, self.level
        is_safe = np.array([state.safe_position == state.position for state in evidence.states])
        is_upright = np.array([not state.crouched for state in evidence.states])
        stood = evidence.on_still_ground & is_safe & is_upright
        if not stood.any():
            return
        index = int(np.where(stood, evidence.feet[:, 2], np.inf).argmin())
        frame = FIRST_FRAME + evidence.seconds.item(index) * self._play.world.frame_rate
        start = evidence.feet[index].tolist()
        verdict = self._ask(Question("unreachable", goal), start=start, frame=frame)
        if verdict.passed:
            said += f"\n  but from where play stood, in {level.preset}: {verdict}"
            self._contradict("no traps, but a place has no way on", said, self._play, index)


def _distances(points, others):
    """From each point to the nearest of the others."""
    tree = KDTree(len(others))
    for index, each in enumerate(others):
        tree.insert(each, index)
    tree.balance()
    return np.array([tree.find(each)[2] for each in points.tolist()])


def _far_apart(points, count):
    """The first, and then each time the furthest from those chosen."""
    chosen = points[:1]
    while len(chosen) < min(count, len(points)):
        chosen.append(max(points, key=lambda each: min(math.dist(each, c) for c in chosen)))
    return chosen
