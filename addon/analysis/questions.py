"""What can be asked of a level with no take: each is answered by a search or by a reach map."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from ..collision.world import World
from ..core.checks import coordinates
from ..core.errors import TraverseError
from ..core.work import Work, finish
from ..kinematics.capsule import Surface
from ..navigation.goal_floors import as_placed
from ..navigation.goals import ON_THE_BOUNDS, WITHIN, Goal, Outside
from ..navigation.moves import WALK, all_moves
from ..navigation.nav_mesh import NavMesh, on_nav_mesh
from ..navigation.route_search import Finding, find_way
from ..navigation.screening import Screen
from ..navigation.survey import THOROUGH
from ..navigation.terms import Terms
from ..replay.windows import ONLY_LANDING, PLAYABLE, Purpose, tightest, too_tight
from ..routes.expectations import PROVED, SEARCHED, UNSURE, VACUOUS, Verdict, deadline
from ..routes.steering import Meter
from ..routes.targets import Point, Target, Volume
from ..simulation.trace import Trace
from .reach import area_of, map_of, middle_of

MOST_MOVES_TOLD = 8


@dataclass(frozen=True)
class Question(ABC):
    terms: Terms
    _: KW_ONLY
    label: str = ""
    """The name that the user gave it."""

    def ask(self, world: World) -> Work[Verdict]:
        self.terms.check_start(world)
        verdict = yield from self._answer(world, Meter())
        return replace(verdict, name=self.label or verdict.name)

    @abstractmethod
    def _answer(self, world: World, meter: Meter) -> Work[Verdict]:
        """All of its searches share the meter, and so one budget."""

    def judge(self, trace: Trace, world: World) -> Verdict:
        """As one of a route's expectations. It sets out from the start, whatever the steps were."""
        return finish(self.ask(world))

    def _limits(self) -> str:
        terms = self.terms
        barred = [m.name for m in all_moves(terms.settings) if m.name not in {*terms.moves, WALK}]
        avoided = [each.name for each in terms.avoid]
        without = ", ".join(barred + avoided[:3] + ["others"] * (len(avoided) > 3))
        said = f" without {without}" * bool(without) + deadline(terms.before)
        said += f" with {terms.window:g} s for each press" * (terms.window not in (0, PLAYABLE))
        return said + f" with no fall over {terms.fall:g} m" * (terms.fall < math.inf)


@dataclass(frozen=True)
class _AboutAPlace(Question):
    target: Target
    within: float = WITHIN

    def _find(self, world: World, meter: Meter, terms: Terms, is_expected: bool) -> Work[Finding]:
        def search(mesh: NavMesh) -> Work[Finding]:
            return find_way(mesh, Screen(mesh), Goal(self.target, self.within, False), is_expected)

        return on_nav_mesh(world, terms, self.target, search, meter)

    def _verdict(
        self, name: str, passed: bool, said: str, basis: str, found: Finding, world: World
    ) -> Verdict:
        goal, way = found.goal, found.trace
        assert isinstance(goal, Goal)
        aim = goal.aim_from(found.nearest, self.terms.settings, self.terms.frame)
        if way is None:
            below = math.dist(aim[:2], found.nearest[:2]) < self.terms.settings.height
            said += ". It has room on top, so it has to be stood on" * (goal.is_on_top and below)
            detail = f"{said}. {found.why_not}"
            return Verdict(name, passed, detail, 0, None, [aim, found.nearest], basis)
        tick, purpose = goal.first_tick(world, way) or 0, goal.purpose(world, way, self.terms.avoid)
        detail = f"{said} {way_in_words(way, world, tick, purpose)}"
        return Verdict(name, passed, detail, tick, way, [aim], basis)


class Reachable(_AboutAPlace):
    """By a way that a person can play, and lives through."""

    def _answer(self, world: World, meter: Meter) -> Work[Verdict]:
        name, window = f"{self.target.name} reachable{self._limits()}", self.terms.window
        found = yield from self._find(world, meter, self.terms, True)
        if found.is_too_tight:
            tight = yield from self._find(world, meter, replace(self.terms, window=0.0), True)
            if tight.trace and isinstance(tight.goal, Goal):
                found, purpose = tight, tight.goal.purpose(world, tight.trace, self.terms.avoid)
                if too_tight(window, tight.trace, world, purpose):
                    said = f"no way was found that leaves {window:g} s for each press"
                    said += ". One that is tighter takes"
                    return self._verdict(name, False, said, SEARCHED, tight, world)
        if found.trace:
            return self._verdict(name, True, "a way takes", PROVED, found, world)
        return self._verdict(name, False, "no way was found", _basis(found), found, world)


class Unreachable(_AboutAPlace):
    """By any way, however tight, and by dying too."""

    def _answer(self, world: World, meter: Meter) -> Work[Verdict]:
        name = f"{self.target.name} unreachable{self._limits()}"
        terms = replace(self.terms, may_die=True)
        found = yield from self._find(world, meter, terms, False)
        if found.trace:
            return self._verdict(name, False, "a way takes", PROVED, found, world)
        if not found.is_whole:
            return self._verdict(name, False, "it could not tell", UNSURE, found, world)
        free = replace(terms, avoid=())
        if terms.avoid and not (yield from self._find(world, meter, free, True)).trace:
            said = "this test shows nothing, since no way was found with nothing to avoid either"
            return self._verdict(name, True, said, VACUOUS, found, world)
        said = "there is no way" if found.is_proved else "no way was found"
        return self._verdict(name, True, said, _basis(found), found, world)


def _basis(found: Finding) -> str:
    """Of finding no way."""
    return PROVED if found.is_proved else SEARCHED if found.is_whole else UNSURE


@dataclass(frozen=True)
class NoTraps(Question):
    target: Target | None = None
    """With none it is the start."""

    def _answer(self, world: World, meter: Meter) -> Work[Verdict]:
        return on_nav_mesh(world, replace(self.terms, may_die=True), self.target, self._on, meter)

    def _on(self, mesh: NavMesh) -> Work[Verdict]:
        """A failure gives the way to the largest part."""
        target, screen = self.target, Screen(mesh)
        name = (f"no traps before {target.name}" if target else "no traps") + self._limits()
        how = f"from which no way {f'on to {target.name}' if target else 'back'} was found"
        goal = as_placed(mesh, Goal(target, must_stand=False)) if target else None
        assert goal is None or isinstance(goal, Goal)
        reach = yield from map_of(mesh, screen, THOROUGH, goal)
        traps = [spot for spot in reach.spots if spot.is_trap]
        if not (places := [spot for spot in traps if not spot.is_margin]):
            reached = [reach.start, *(spot.position for spot in reach.places)]
            said = f"it gets to no place {how}" if reach.is_whole else "it could not tell"
            basis = SEARCHED if reach.is_whole else UNSURE
            return Verdict(name, reach.is_whole, f"{said}. {reach.effort}", 0, None, reached, basis)
        regions = reach.regions([spot._replace(kind=WALK) for spot in places])
        worst, area = middle_of(regions[0]).position, area_of(traps)
        size = f"{area:,.0f} m²" if area >= 1 else "under 1 m²"
        parts = f"in {len(regions)} parts, the largest " * (len(regions) > 1)
        detail = f"it gets to {size} {how}, {parts}at {coordinates(worst)}"
        if settles := mesh.watch.settles:
            detail += f". That is from frame {mesh.watch.frame_of(settles):.0f} on"
            detail += ", when all that moves has stopped or repeats"
            stopped = sorted({f'"{each.name}"' for each in mesh.stopped_by(math.inf, None)})
            detail += f". By then these stand still: {', '.join(stopped[:3])}" * bool(stopped)
        way = (yield from find_way(mesh, screen, Goal(Point(worst), reach.cell, False))).trace
        tick = len(way.commands) if way else 0
        detail += f". The way there takes {way_in_words(way, mesh.world, tick)}" if way else ""
        basis = SEARCHED if reach.is_whole else UNSURE
        return Verdict(
            name, False, detail, tick, way, [worst, *(spot.position for spot in places)], basis
        )


@dataclass(frozen=True)
class Inside(Question):
    bounds: Volume

    def _answer(self, world: World, meter: Meter) -> Work[Verdict]:
        box = self.bounds.posed_on(self.terms.frame).tree.box
        name = f"inside {self.bounds.name}{self._limits()}"
        if np.subtract(box[3:], box[:3]).min() < ON_THE_BOUNDS:
            raise TraverseError(f"{self.bounds.name} is flat, so nothing can be inside it")
        outside, terms = Outside(self.bounds, self.terms.frame), replace(self.terms, may_die=True)
        found = yield from on_nav_mesh(
            world, terms, None, lambda mesh: find_way(mesh, Screen(mesh), outside, False), meter
        )
        if way := found.trace:
            tick = outside.first_tick(world, way) or 0
            place = way.states[tick].position
            if outside.holds(place):
                detail = f"it falls out of the world from {coordinates(place)}"
            else:
                falls = way.states[-1].respawns > way.states[tick].respawns
                detail = f"it gets outside at {coordinates(place)}"
                detail += ", and falls out of the world" * falls
            detail += f". The way there takes {way_in_words(way, world, tick)}"
            return Verdict(name, False, detail, tick, way, [place], PROVED)
        said = {PROVED: "it cannot get outside", SEARCHED: "no way out was found"}
        detail = f"{said.get(_basis(found), 'it could not tell')}. {found.effort}"
        places = [terms.start.position, *found.reached]
        return Verdict(name, found.is_whole, detail, 0, None, places, _basis(found))


def questions_about(
    kind: str, terms: Terms, targets: Sequence[Target], within: float, label: str
) -> list[Question]:
    """One for each target. If there are several, each adds its own name to the label."""
    labels = [f"{label}: {each.name}" if label and len(targets) > 1 else label for each in targets]
    if kind == "no_traps":
        return [
            NoTraps(terms, each, label=said) for each, said in zip(targets, labels, strict=True)
        ]
    ask = Reachable if kind == "reachable" else Unreachable
    return [
        ask(terms, each, within, label=said) for each, said in zip(targets, labels, strict=True)
    ]


def way_in_words(trace: Trace, world: World, tick: int, purpose: Purpose = ONLY_LANDING) -> str:
    """Its time up to a tick, its moves, and its tightest press."""
    said = f"{tick / trace.tick_rate:.1f} s"
    events = [
        each
        for each in trace.legend.beats_among(trace.events)
        if each.tick <= tick and each.type not in ("land", "climb_end")
    ]
    told = {
        f"{e.type.replace('_', ' ')} at {coordinates(trace.states[e.tick].position, '.1f')}": e.tick
        for e in events[:MOST_MOVES_TOLD]
    }
    for number, touches in enumerate(trace.touches[: tick + 1] if world.movers else ()):
        for surface, _, _, name in touches:
            if surface == Surface.GROUND and world.movers and name in world.movers.names:
                told.setdefault(f'a ride on "{name}"', number)
    moves = sorted(told, key=told.__getitem__)
    moves += [f"{len(events) - MOST_MOVES_TOLD} more"] * (len(events) > MOST_MOVES_TOLD)
    said += f": {', '.join(moves)}" if moves else ", with no jump or climb"
    window = tightest(trace, world, purpose, tick)
    return said if window is None else f"{said}. Its tightest press has {window:.2f} s"
