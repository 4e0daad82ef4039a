"""Turn a chain of nodes into inputs, a leg at a time, in the level as it moves."""

import itertools
import math
from collections.abc import Hashable

import numpy as np

from ..core.vectors import Place, Vec3, blend, fixed
from ..core.work import Work
from ..kinematics.ground import is_straight_walk
from ..routes.steering import EXACT, Steering
from .approach import rush
from .goals import touched
from .links import Link
from .moves import media
from .nav_mesh import NavMesh
from .nodes import Node
from .rollout import Attempt, come_to_rest, rollout, support_of

HURRYING, RUNNING, WALKING, PAUSING, EXACTLY, BOUNDING = range(6)
"""How a leg is played: in one stride, running, walking, stopping at turns, or stopping everywhere.

The last is for perches with no room to pull up, where it goes on from wherever it lands.
"""
RUSH = 3.0
"""In heights: how far before and past a link a hurried run goes straight."""
PATIENCE = 0.2
"""In seconds: how much longer it waits than it must, if there is time to."""


class PathFollower:
    """Plays a route's legs: first as a player would, and more carefully only if that fails."""

    def __init__(self, steering: Steering, mesh: NavMesh) -> None:
        self._steering, self._mesh, self._settings = steering, mesh, mesh.settings
        self.stumble: Node | None = None
        """The place that the last walk could not get to."""
        self.culprit: Link | None = None
        """The link that would not play."""
        self.bound: Link | None = None
        """The first that played only without pulling up. It is blamed for what goes wrong after."""
        self.slowness = 1.0
        """If it came too late for a link: how many times as long it took as the search thought."""
        self.links: dict[int, Link] = {}
        """Those that were played, by their first ticks."""

    @property
    def _now(self) -> float:
        return self._steering.trace.duration

    def follow(self, chain: list[Node], least: int, end: Vec3 | None) -> Work[bool]:
        """With at least some care. It ends on a point if it can, and else at the last node."""
        steering, first = self._steering, 0
        while first < len(chain):
            index = next((n for n in range(first + 1, len(chain)) if chain[n].link), len(chain))
            walked, onward = chain[first:index], chain[index:]
            began, cares = steering.checkpoint(), range(max(least, RUNNING), BOUNDING + 1)
            if least == HURRYING and onward and (passed := self._rush(walked, onward)) is not None:
                first = index + passed
                continue
            for care in cares:
                yield "Playing the route"
                steering.restore(began)
                if care == BOUNDING:
                    is_done = self._bound(walked, onward)
                else:
                    is_done = self._leg(walked, onward, care, None if care > WALKING else end)
                if is_done and not self._has_touched(began.tick):
                    self.bound = self.bound or (onward[0].link if care == BOUNDING else None)
                    break
            else:
                self.culprit = onward[0].link if onward else walked[0].link
                return False
            first = index
        return True

    def _has_touched(self, first: int) -> bool:
        trace = self._steering.trace
        avoid = self._mesh.terms.avoid
        rate = self._mesh.world.frame_rate
        ticks = range(first, len(trace.states) if avoid else 0)
        return any(
            touched(avoid, trace.states[n], self._settings.radius, trace.frame_of(n, rate))
            for n in ticks
        )

    def _place(self, body: Hashable, feet: Vec3) -> Place:
        mesh = self._mesh
        if body is None:
            return fixed(feet)
        return lambda frame: mesh.position(
            body, feet, (frame - mesh.terms.frame) / mesh.world.frame_rate
        )

    def _start_of(self, link: Link, body: Hashable) -> Place:
        start = link.outcome.attempt.start
        if body is None:
            return fixed(start)
        change = self._mesh.bodies[body].changes[self._mesh.step_of(link.outcome.seconds or 0.0)]
        own = np.linalg.lstsq(change[:, :3], start - change[:, 3], rcond=None)[0].round(6)
        return self._place(body, tuple(own.tolist()))

    def _leg(self, walked: list[Node], onward: list[Node], care: int, end: Vec3 | None) -> bool:
        """Walk through some nodes, and then take the link that leads onward, or stop."""
        steering, last, self.stumble = self._steering, walked[-1], None
        link, respawns = onward[0].link if onward else None, steering.state.respawns
        place = (
            self._start_of(link, last.patch.body)
            if link
            else self._place(last.patch.body, last.feet)
        )
        if end and not (link or last.patch.body):
            place = fixed(end)
        stops = care > WALKING or not link or link.opens > last.time
        has_come = not (link or end) and len(walked) == 1
        if (
            not (has_come or self._walk(walked, place, care, stops))
            or steering.state.respawns != respawns
        ):
            return False
        steering.is_crouching = last.edge.crouched
        if link is None:
            steering.wait(max(0.0, last.time - self._now) * last.is_goal * (not walked[0].is_goal))
            return steering.state.respawns == respawns
        if steering.state.height < self._settings.height:
            steering.wait(self._settings.crouch_time)
        if care > WALKING:  # The link was proved by a character that had not just landed.
            steering.wait(self._settings.jump_cooldown)
        if self._now > link.closes and care == RUNNING:
            self.slowness = self._now / max(last.time, EXACT)
        return self._take(link) and bool(link.outcome.death or self._can_go_on(onward))

    def _bound(self, walked: list[Node], onward: list[Node]) -> bool:
        steering, link = self._steering, onward[0].link if onward else None
        if link is None or link.outcome.death:
            return False
        start = self._start_of(link, walked[-1].patch.body)
        is_there = steering.way_to(start(steering.controller.frame))[2] < self._settings.height / 2
        if not ((is_there or self._walk(walked, start, RUNNING, False)) and self._take(link)):
            return False
        end = self._place(onward[0].patch.body, onward[0].feet)(steering.controller.frame)
        return math.dist(steering.state.position, end) < 2 * self._settings.radius

    def _take(self, link: Link) -> bool:
        """Whether it lands, or dies and comes to rest, as the link did."""
        steering, respawns = self._steering, self._steering.state.respawns
        steering.wait(max(0.0, link.opens - self._now - 1e-6))
        steering.is_crouching, self.links[len(steering.trace.commands)] = False, link
        is_down = rollout(steering, link.outcome.attempt)
        if link.outcome.death:
            return steering.state.respawns > respawns and come_to_rest(steering)
        return is_down

    def _rush(self, walked: list[Node], onward: list[Node]) -> int | None:
        """Take a link in its stride. Gives which of the onward places it got to: the furthest."""
        reach, steering, edge = RUSH * self._settings.height, self._steering, walked[-1].feet
        before = [node for node in walked if math.dist(node.feet, edge) > reach]
        near = itertools.takewhile(
            lambda n: not n.is_goal and math.dist(n.feet, edge) < reach, onward
        )
        began, last = steering.checkpoint(), len(list(near)) - 1
        if len(before) < 2 or self._walk(before, fixed(before[-1].feet), RUNNING, stop=False):
            poised = steering.checkpoint()
            for index in dict.fromkeys((last, last // 2, 0)) if last >= 0 else ():
                place = self._place(onward[index].patch.body, onward[index].feet)
                if (
                    rush(steering, place)
                    and self._can_go_on(onward[index:])
                    and not self._has_touched(began.tick)
                ):
                    return index
                steering.restore(poised)
        steering.restore(began)
        return None

    def _can_go_on(self, onward: list[Node]) -> bool:
        """Whether it is at the landing, or can walk there, and can pull up without a fall."""
        steering, now = self._steering, self._steering.checkpoint()
        nodes = [onward[0], *itertools.takewhile(lambda node: not node.link, onward[1:3])]
        points = [
            self._place(node.patch.body, node.feet)(steering.controller.frame) for node in nodes
        ]
        is_near = math.dist(steering.state.position, points[0]) < self._settings.radius
        if not steering.state.grounded:
            return bool(onward[0].patch.medium)
        is_near = is_near or any(self._is_straight(point, nodes[0]) for point in points)
        is_safe = (
            steering.come_to_rest(may_fall=False) and steering.state.respawns == now.state.respawns
        )
        steering.restore(now)
        return is_near and is_safe

    def _is_straight(self, end: Vec3, node: Node) -> bool:
        """Whether it can walk there now, in a node's posture, with nothing coming in its way."""
        mesh, state, settings = self._mesh, self._steering.state, self._settings
        height = (
            settings.crouch_height if node.edge.is_low or node.edge.crouched else settings.height
        )
        distance = math.dist(state.position, end)
        count = math.ceil(distance / settings.radius) if mesh.volumes or not mesh.is_plain else 0
        for step in range(1, count):
            point = blend(state.position, end, step / count)
            seconds = distance * step / count / (settings.top_speed or 1)
            floor = None if node.patch.body else mesh.surfaces.floor_at(point)
            early, late = self._now + seconds, self._now + 2 * seconds + PATIENCE
            is_free = floor is None or any(
                a <= early and late <= b for a, b in mesh.intervals(floor)
            )
            if not is_free or mesh.surfaces.hazards.bar(point, height):
                return False
        mesh.meter.ticks += 1 + distance / settings.radius
        capsule = self._steering.controller.context.capsule.resized(height)
        return is_straight_walk(capsule, state.footing, end, settings.snap_distance)

    def _walk(self, nodes: list[Node], end: Place, care: int, stop: bool) -> bool:
        """With the most care it stops at every place; else it heads for the furthest seen."""
        steering, radius, nodes = self._steering, self._settings.radius, [*nodes, nodes[-1]]
        places = [*(self._place(node.patch.body, node.feet) for node in nodes[:-1]), end]
        if medium := nodes[0].patch.medium:
            return self._float([place(0) for place in places[1:]], medium)
        low = [node.edge.is_low for node in nodes[:-1]] + [nodes[-1].edge.crouched]
        done, clear, last = -1, -1, len(nodes) - 1
        while done < last:
            # It can go as far as `clear` without waiting again.
            if done >= clear:
                clear, must_stop = self._wait_to_pass(nodes, places, done)
            else:
                must_stop = clear < last and nodes[clear + 1].opens > self._now
            index = done + 1
            if care != EXACTLY:
                index = self._furthest(nodes, places, low, index, clear)
            steering.is_crouching = low[index] or (index == done + 1 and low[min(index + 1, last)])
            stops = stop if index == last else care > WALKING or (must_stop and index == clear)
            if not self._go_to(places[index], care, stops, is_last=index == last):
                self.stumble = nodes[index] if 1 < index < last else None
                return False
            done = index
        return abs(steering.state.position[2] - end(steering.controller.frame)[2]) < 2 * radius

    def _go_to(self, place: Place, care: int, stops: bool, is_last: bool) -> bool:
        """It is enough to get near a place on the way."""
        steering, settings = self._steering, self._settings
        if (
            steering.is_crouching
            and care > WALKING
            and steering.state.height > settings.crouch_height
        ):
            steering.wait(settings.crouch_time)
        within = settings.radius / (6 if stops else 2)
        if is_last and stops and care > WALKING:
            within = EXACT
        if steering.go_to(
            place, within, stops, steering.fastest if care in (RUNNING, PAUSING) else ()
        ):
            return True
        away = steering.way_to(place(steering.controller.frame))[2]
        return steering.state.grounded and away <= settings.radius / (6 if is_last else 1)

    def _wait_to_pass(self, nodes: list[Node], places: list[Place], done: int) -> tuple[int, bool]:
        """Wait, if that lets it run on. Gives how far it can then go, and whether to stop."""
        steering, now, rest = self._steering, self._now, range(done + 1, len(nodes))
        if all(nodes[n].opens <= now for n in rest):
            return len(nodes) - 1, False
        points = [steering.state.position, *(places[n](steering.controller.frame) for n in rest)]
        lengths = itertools.accumulate(itertools.starmap(math.dist, itertools.pairwise(points)))
        arrivals = {
            n: now + length / (self._settings.top_speed or 1)
            for n, length in zip(rest, lengths, strict=True)
        }
        if (shut := next((n for n in rest if nodes[n].opens > arrivals[n]), None)) is None:
            return len(nodes) - 1, False
        # It goes first to the last place where it can stay until then.
        safe = [n for n in range(done + 1, shut) if nodes[n].closes > nodes[shut].opens + 1]
        if safe:
            return safe[-1], True
        delay, spare, last = 0.0, nodes[max(done, 0)].closes - now, shut
        for n in rest:
            needed = max(delay, nodes[n].opens - arrivals[n])
            if n > shut and (
                needed > spare or (needed > delay and nodes[n - 1].closes == math.inf)
            ):
                break
            delay, spare, last = needed, min(spare, nodes[n].closes - arrivals[n]), n
        steering.wait(delay + min(PATIENCE, max(0.0, spare - delay) / 3))
        return last, last < len(nodes) - 1

    def _furthest(
        self, nodes: list[Node], places: list[Place], low: list[bool], first: int, limit: int
    ) -> int:
        """Of the places from `first` in its posture, about the last that is a straight walk."""
        last, posture = first, low[max(first, 1) if first < len(nodes) - 1 else first]
        while last < limit and low[last + 1] == posture:
            last += 1
        reach = last - first
        while reach:
            if self._is_straight(
                places[first + reach](self._steering.controller.frame), nodes[first + reach]
            ):
                return first + reach
            reach = reach * 3 // 4
        return first

    def _float(self, points: list[Vec3], medium: str) -> bool:
        """Through the corners of a path, since each straight stretch of it is open."""
        steering, go_to = self._steering, media()[medium].go_to
        for before, point, after in zip([None, *points], points, [*points[1:], None], strict=False):
            is_straight = before and after and math.dist(blend(before, after, 0.5), point) < EXACT
            phase = go_to(point, self._settings)
            if not is_straight:
                rollout(steering, Attempt(point, (phase._replace(seconds=60.0),)))
            if support_of(steering) != medium:
                return False
        return True
