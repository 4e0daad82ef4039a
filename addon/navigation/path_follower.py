"""Turn a chain of places into inputs, a leg at a time."""

import math

from ..core.vectors import Vec3
from ..kinematics.capsule import Capsule
from ..kinematics.ground import Footing, walk
from ..routes.steering import EXACT, Steering
from .graph import NavNode
from .links import OffMeshLink


def link_to(node: NavNode | None) -> OffMeshLink | None:
    return node.came_by.link if node and node.came_by else None


class PathFollower:
    """Plays a route's legs: first as a player would, and more carefully only if that fails."""

    def __init__(self, steering: Steering) -> None:
        self._steering, self._settings = steering, steering.settings
        self.stumble: Vec3 | None = None
        """The place that the last walk could not get to, unless that was near either end."""

    def leg(self, walked: list[NavNode], landing: NavNode | None, onward: list[NavNode]) -> bool:
        """Walk through some nodes, then take the link that leads to `landing`, or stop."""
        steering, began = self._steering, self._steering.checkpoint()
        link = link_to(landing)
        for care in range(3):
            steering.restore(began)
            end = link.start if link else walked[-1].position
            if not self._walk(walked, end, care, stop=care > 0 or not link):
                continue
            if link is None or landing is None:
                return True
            steering.is_crouching = walked[-1].crouched
            if steering.state.height < self._settings.height:
                steering.wait(self._settings.crouch_time)
            if (
                link.play(steering)
                and not steering.state.respawns
                and self._can_go_on(landing, onward)
            ):
                return True
        return False

    def _can_go_on(self, landing: NavNode, onward: list[NavNode]) -> bool:
        """Whether it is at the landing, or can walk there, and can pull up without a fall."""
        steering, now = self._steering, self._steering.checkpoint()
        is_near = math.dist(steering.state.position, landing.position) < self._settings.radius
        is_near = is_near or any(
            self._is_straight(steering.state.footing, p.position, landing.crouched)
            for p in (landing, *onward)
        )
        is_safe = steering.come_to_rest(may_fall=False)
        steering.restore(now)
        return is_near and is_safe

    def _is_straight(self, footing: Footing, end: Vec3, crouched: bool) -> bool:
        settings, (x, y, _) = self._settings, footing.position
        capsule = Capsule.of(
            settings,
            self._steering.controller.world.solid,
            settings.crouch_height if crouched else settings.height,
        )
        placed = walk(capsule, footing, end[0] - x, end[1] - y, settings.snap_distance)
        return placed.support is not None and math.dist(placed.position, end) < settings.radius / 6

    def _walk(self, nodes: list[NavNode], end: Vec3, care: int, stop: bool) -> bool:
        """With the most care it stops at every place; else it heads for the furthest seen."""
        steering, radius = self._steering, self._settings.radius
        points = [*(node.position for node in nodes), end]
        low = [
            bool(node.came_by and node.came_by.crouched and not node.came_by.link) for node in nodes
        ]
        low.append(nodes[-1].crouched)
        done, self.stumble = -1, None
        while done < len(points) - 1:
            index = done + 1
            if care < 2:
                index = self._furthest(points, low, index)
            is_low_next = index == done + 1 and low[min(done + 2, len(low) - 1)]
            steering.is_crouching = low[index] or is_low_next
            while (
                steering.is_crouching
                and steering.state.height > self._settings.crouch_height
                and care
            ):
                steering.tick()
            is_last = index == len(points) - 1
            stops = stop if is_last else care > 0
            within = radius / 6 if stops else radius / 2
            if is_last and care and stop:
                within = EXACT
            if not steering.go_to(points[index], within, stops) and (
                is_last or not steering.state.grounded or steering.way_to(points[index])[2] > radius
            ):
                self.stumble = points[index] if 1 < index < len(points) - 1 else None
                return False
            done = index
        return abs(steering.state.position[2] - end[2]) < 2 * radius

    def _furthest(self, points: list[Vec3], low: list[bool], first: int) -> int:
        """Of the points from `first` in its posture, about the last that is a straight walk."""
        last = first
        while (
            last + 1 < len(points)
            and low[last + 1] == low[max(first, 1) if first < len(points) - 1 else first]
        ):
            last += 1
        footing, reach = self._steering.state.footing, last - first
        while reach:
            if self._is_straight(footing, points[first + reach], low[first + reach]):
                return first + reach
            reach = reach * 4 // 5
        return first
