"""Find inputs that get a character to a goal, or say why there are none."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..collision.roles import SOLID
from ..collision.world import World
from ..core.checks import coordinates
from ..core.vectors import Vec3
from ..core.work import Work
from ..replay.windows import too_tight
from ..routes.route import LONGEST_ROUTE
from ..routes.steering import Steering
from ..routes.targets import Volume
from ..simulation.controller import Controller
from ..simulation.trace import Trace
from .exploring import Effort, explore
from .goals import Goal, Objective, stands_on
from .hazards import meets
from .links import ALOFT, GROUNDED, HELD, highest_fall
from .moves import media, move_of
from .nav_mesh import NavMesh, on_nav_mesh
from .path_follower import HURRYING, PAUSING, RUNNING, PathFollower
from .proof import is_out_of_reach
from .screening import Screen
from .search import Node, Order, Search, come_to_rest
from .surfaces import Floor, Patch
from .survey import THOROUGH, doubts_of, effort_of, survey
from .terms import Terms
from .tracks import GOAL
from .tries import Exclusions, Tries

EAGERNESS, HEIGHT_WEIGHT = 1.5, 2.0
"""How much the distance that is left outweighs the way so far, and a height a length."""
HUNCH = 3_000
"""Ticks for heading straight for a goal, before anything that takes in the whole level."""
AT_THE_GOAL = Effort(400, 150_000, 100)
LARGEST_REGION = 20_000
"""In floors: of those round a goal, any of which would do."""
MOST_REPLANS = 24
GAVE_UP = "It saw a way, but could not play it"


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


def as_placed(mesh: NavMesh, goal: Objective) -> Objective:
    """A solid with room on top is reached by standing on it."""
    if not (isinstance(goal, Goal) and isinstance(target := goal.target, Volume)):
        return goal
    radius, box, area = mesh.settings.radius, mesh.goal_box(target), 0.0
    assert box
    bodies = [
        key
        for key, body in mesh.bodies.items()
        if key != GOAL and body.track.name == target.object_name
    ]
    is_solid = any(piece.owner.name == target.object_name for piece in mesh.solid_pieces)
    patches = [patch for key in bodies[:1] for patch in mesh.patches_of(key)]
    frame = mesh.watch.frame_of(mesh.bodies[bodies[0]].step * mesh.watch.step if bodies else 0.0)
    tiles = (
        map(mesh.surfaces.tile, mesh.surfaces.tiles_over(*box[:2], *box[3:5])) if is_solid else ()
    )
    near = (
        each
        for tile in tiles
        for each in tile.patches
        if meets(np.array(each.box), np.array(box[:3]) - radius, np.array(box[3:]) + radius)
    )
    low, high, matrix = target.box_on(frame)
    if (np.abs(matrix[:2, :3]) @ np.subtract(high, low)).min() < 2 * radius:
        return goal
    for patch in (*patches, *near) if len(patches) else near:
        floors = (
            each
            for each in patch.floors
            if not each.depth and stands_on(target, each.feet, radius, frame)
        )
        # A rim is not among a patch's floors, and makes up the rest of a small top.
        if (
            area := area
            + sum(max(each.area, (2 * radius) ** 2 * (not each.layer)) for each in floors)
        ) >= 3.5 * radius**2:
            return dataclasses.replace(goal, is_on_top=True)
    return goal


class _Finder:
    def __init__(self, mesh: NavMesh, screen: Screen, goal: Objective) -> None:
        self._mesh, self._screen, self._goal = mesh, screen, goal
        self._terms, self._settings = mesh.terms, mesh.settings
        self._excluded = Exclusions()
        self._cause, self._quickest, self._has_failed = "", math.inf, False
        self._is_proved = self._is_too_tight = False

    def run(self, is_expected: bool) -> Work[Finding]:
        """A way that will not play is ruled out, and the search is made again."""
        eagerness = EAGERNESS
        for number in range(MOST_REPLANS):
            tries, end = yield from self._search(eagerness, is_expected or number > 0)
            if end is None:
                break
            if trace := (yield from self._play(end)):
                return Finding(trace, trace.states[-1].position, 0.0, goal=self._goal)
            if self._quickest < math.inf:
                if eagerness == 1:
                    break
                eagerness = 1.0
        if self._is_proved:
            said = "Faces that stand still shut it off on every side"
            return dataclasses.replace(
                self._miss(tries.search), effort=said, is_whole=True, is_proved=True
            )
        doubts = doubts_of(tries.search, self._screen) + [GAVE_UP] * self._has_failed
        effort = "" if self._quickest < math.inf else effort_of(tries.search, doubts)
        found = self._miss(tries.search)
        return dataclasses.replace(
            found,
            effort=". ".join(filter(None, [found.effort, effort])),
            is_whole=not doubts,
            is_too_tight=self._is_too_tight,
        )

    def _towards(self, eagerness: float) -> Order:
        speed, start = self._settings.top_speed or 1, self._terms.start.position
        aim = isinstance(self._goal, Goal) and self._goal.aim_from(
            start, self._settings, self._terms.frame
        )
        (to_x, to_y, to_z), weight = aim or start, eagerness / speed * bool(aim)

        def order(_rank: int, cost: float, position: Vec3, _difficulty: float) -> float:
            x, y, z = position
            return cost + weight * math.hypot(to_x - x, to_y - y, HEIGHT_WEIGHT * (to_z - z))

        return order

    def _search(self, eagerness: float, goes_straight: bool) -> Work[tuple[Tries, Node | None]]:
        """Each stage is made only if the last found nothing."""
        mesh, goal, order = self._mesh, self._goal, self._towards(eagerness)
        tries = Tries(Search(mesh, order, goal), self._screen, self._excluded)
        tries.search.start()
        if end := (yield from tries.run(mesh.meter.ticks + HUNCH)):
            return tries, end
        self._is_proved = is_out_of_reach(mesh, goal)
        if self._is_proved and not goes_straight:
            return tries, None
        if not goes_straight:
            whole = yield from survey(mesh, self._screen, THOROUGH)
            tries = Tries(whole.search.fork(mesh, order, goal), self._screen, self._excluded)
            tries.perched = whole.perched
        end = yield from tries.run()
        if end or self._is_proved:
            return tries, end
        end = yield from explore(tries, AT_THE_GOAL, self._region())
        if goes_straight and not end:
            known = len(tries.search.nodes)
            end = yield from explore(tries, THOROUGH)
            if not end and len(tries.search.nodes) > known:
                end = yield from explore(tries, AT_THE_GOAL, self._region())
        return tries, end

    def _region(self) -> set[Patch]:
        """The patches from which the goal may be walked to, or jumped for."""
        mesh, box = self._mesh, self._mesh.goal_box(self._goal.target)
        if box is None:
            return set()
        reach = self._screen.reach.at(0) / 2
        low, high = (
            np.subtract(box[:3], (reach, reach, self._screen.reach.top)),
            np.add(box[3:], reach),
        )
        tiles = self._screen.tiles_near(box, reach)
        patches = [
            each
            for tile in tiles
            for each, is_near in zip(tile.patches, meets(tile.boxes, low, high), strict=True)
            if is_near
        ]
        floors: list[Floor] = [floor for patch in patches for floor in patch.floors]
        found = set(floors)
        for floor in floors:
            for other in (*floor.sure[:4], *floor.beside) if len(floors) < LARGEST_REGION else ():
                own = other if other is None or other.patch else mesh.surfaces.floor_at(other.feet)
                if own and own not in found:
                    found.add(own)
                    floors.append(own)
        return {
            *filter(None, (floor.patch for floor in floors)),
            *self._screen.carried_near(box, reach),
        }

    def _play(self, end: Node) -> Work[Trace | None]:
        """Turn a chain into inputs. If it will not play, the part at fault is ruled out."""
        mesh, goal, chain, terms = self._mesh, self._goal, end.chain(), self._terms
        point = (
            isinstance(goal, Goal)
            and goal.must_stand
            and not goal.is_on_top
            and goal.aim_from(end.feet, self._settings, terms.frame)
        )
        is_late, is_tight, cares = False, False, [RUNNING, PAUSING]
        while cares:
            steering = Steering(
                Controller(mesh.world, self._settings, terms.start, terms.frame), mesh.meter
            )
            come_to_rest(steering)
            follower, care = PathFollower(steering, mesh), cares.pop(0)
            if not (
                yield from follower.follow(
                    chain, care, point if point and GOAL not in mesh.bodies else None
                )
            ):
                # It may have come too late for something.
                cares = [HURRYING] * (care == RUNNING and mesh.watch.settles > 0) + cares * (
                    care != PAUSING
                )
                continue
            steering.is_crouching = False
            come_to_rest(steering)
            steering.wait(self._settings.crouch_time * steering.state.crouched)
            trace, tick = steering.trace, self._tick_of(steering.trace)
            follower.culprit = end.link or next((n.link for n in reversed(chain) if n.link), None)
            if tick is None:
                follower.stumble = None if end.link else end
                continue
            purpose = (
                goal.purpose(mesh.world, trace, terms.avoid)
                if isinstance(goal, Goal) and terms.window
                else None
            )
            if purpose and (tight := too_tight(terms.window, trace, mesh.world, purpose)):
                is_tight = self._is_too_tight = self._excluded.tight_links = True
                follower.culprit = follower.links.get(
                    max((n for n in follower.links if n <= tight.tick), default=-1)
                )
                continue
            if terms.before is None or tick / trace.tick_rate <= terms.before:
                return trace
            is_late, self._quickest = True, min(self._quickest, tick / trace.tick_rate)
            self._cause = f"It gets there, but in {self._quickest:.2f} s at best"
            cares = [HURRYING] * (care == RUNNING and "jump" in mesh.moves)
        if not is_late:
            self._has_failed |= not is_tight
            if follower.stumble or not follower.culprit:
                node = follower.stumble or end
                mesh.ban(node.floor, node.time)
            else:
                self._excluded.attempts.add(follower.culprit.outcome.attempt)
        return None

    def _tick_of(self, trace: Trace) -> int | None:
        """That on which it meets the goal, if it keeps to the terms."""
        goal, states, terms = self._goal, trace.states, self._terms
        has_died = states[-1].respawns != states[0].respawns
        if (has_died and not terms.may_die) or trace.duration > LONGEST_ROUTE:
            return None
        if move_of((event.type for event in trace.events), self._mesh.moves) is None:
            return None
        if terms.fall < math.inf and not has_died:
            rows = [
                (
                    *s.position,
                    s.height,
                    GROUNDED if s.grounded else HELD if s.ledge or s.activity in media() else ALOFT,
                )
                for s in states
            ]
            if highest_fall(np.array(rows)) > terms.fall:
                return None
        must_stand = isinstance(goal, Goal) and goal.must_stand
        return goal.first_tick(self._mesh.world, trace, len(trace.commands) * must_stand)

    def _miss(self, search: Search) -> Finding:
        """With the nearest place that was reached, and any mover that might be to blame."""
        mesh, goal, start = self._mesh, self._goal, self._terms.start.position
        if not isinstance(goal, Goal):
            return Finding(
                None, start, math.inf, goal=goal, reached=[floor.feet for floor in search.nodes]
            )
        steps = np.arange(0, mesh.step_of(mesh.watch.ends) + 1, 2)
        aim = goal.aim_from(start, self._settings, self._terms.frame)

        def nearest(floor: Floor) -> tuple[float, Vec3]:
            feet = floor.feet
            if floor.patch and (body := floor.patch.body):
                path = mesh.positions(body, feet, steps[mesh.bodies[body].is_there[steps]])
                for x, y, z in path[np.argsort(((path - aim) ** 2).sum(axis=1))[:1]].tolist():
                    feet = x, y, z
            return goal.short_of(feet, self._settings, self._terms.frame), feet

        best = sorted(
            {node.patch: node for node in search.sites.values()}.values(),
            key=lambda node: nearest(node.floor),
        )
        floors = [each for node in best[:8] for each in node.patch.floors if each in search.nodes]
        short, feet = min(
            map(nearest, floors),
            default=(goal.short_of(start, self._settings, self._terms.frame), start),
        )
        said: list[str] = []
        cause = self._cause
        for key, body in mesh.bodies.items():
            is_boarded = any(node.patch.body == key for node in best)
            patches = (
                mesh.patches_of(key)
                if key != GOAL and mesh.tracks_near((*aim, *aim), short).count(body.track)
                else []
            )
            near = min(
                (nearest(floor)[0] for patch in patches for floor in patch.floors[:1]),
                default=math.inf,
            )
            if near <= short + (1 if is_boarded else 0) and not any(
                body.track.name in each for each in said
            ):
                verb = "can be" if is_boarded else "could not be"
                said.append(
                    f'"{body.track.name}" {verb} boarded, and comes within {min(near, short):.2f} m'
                )
                if (last := (body.track.changes[-1] + 1) * mesh.watch.step) <= mesh.watch.settles:
                    said.append(f"It stops for good by frame {mesh.watch.frame_of(last):.0f}")
        for floor in sorted(search.shut, key=nearest)[:1]:
            assert floor.patch
            point, last_step = np.array([floor.feet]), steps[-1:]
            for track in mesh.obstacles_near(floor.patch):
                is_door = track.role == SOLID and len(track.changes) and nearest(floor)[0] < short
                if (
                    is_door
                    and not cause
                    and mesh.blocked([track], point, last_step, self._settings.height)[0]
                ):
                    cause = (
                        f'"{track.name}" is in the way by the time that it gets there, and stays so'
                    )
        return Finding(None, feet, short, cause, ". ".join(said[:2]), goal=goal)
