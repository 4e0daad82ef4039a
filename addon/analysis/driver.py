"""Turn a chain of places into inputs, a leg at a time."""

import math

from ..collision.results import Vec3
from ..movement.body import Body
from ..movement.commands import CROUCH
from ..movement.ground import Footing, walk
from .graph import Place
from .manoeuvres import Manoeuvre
from .pilot import EXACT, Pilot


def manoeuvre_to(place: Place | None) -> Manoeuvre | None:
    return place.came_by.manoeuvre if place and place.came_by else None


class Driver:
    """Plays a route's legs: first as a player would, and more carefully only if that fails."""

    def __init__(self, pilot: Pilot) -> None:
        self._pilot, self._settings = pilot, pilot.settings
        self.stumble: Vec3 | None = None
        """The place that the last walk could not get to, unless that was near either end."""

    def leg(self, walked: list[Place], landing: Place | None, onward: list[Place]) -> bool:
        """Walk through some places, then make the manoeuvre that leads to `landing`, or stop."""
        pilot, began = self._pilot, self._pilot.now
        manoeuvre = manoeuvre_to(landing)
        for care in range(3):
            pilot.controller.rewind(began)
            end = manoeuvre.start if manoeuvre else walked[-1].position
            if not self._walk(walked, end, care, stop=care > 0 or not manoeuvre):
                continue
            if manoeuvre is None or landing is None:
                return True
            pilot.posture = CROUCH * walked[-1].crouched
            for _ in range(
                pilot.ticks(self._settings.crouch_time)
                * (pilot.state.height < self._settings.height)
            ):
                pilot.tick()
            if (
                manoeuvre.play(pilot)
                and not pilot.state.respawns
                and self._can_go_on(landing, onward)
            ):
                return True
        return False

    def _can_go_on(self, landing: Place, onward: list[Place]) -> bool:
        """Whether it is at the landing, or can walk there, and can pull up without a fall."""
        pilot, now = self._pilot, self._pilot.now
        is_near = math.dist(pilot.state.position, landing.position) < self._settings.radius
        is_near = is_near or any(
            self._is_straight(Footing.of(pilot.state), p.position, landing.crouched)
            for p in (landing, *onward)
        )
        is_safe = pilot.come_to_rest() and all(state.grounded for state in pilot.trace.states[now:])
        pilot.controller.rewind(now)
        return is_near and is_safe

    def _is_straight(self, footing: Footing, end: Vec3, crouched: bool) -> bool:
        settings, (x, y, _) = self._settings, footing.position
        body = Body.of(
            settings,
            self._pilot.controller.world.solid,
            settings.crouch_height if crouched else settings.height,
        )
        placed = walk(body, footing, end[0] - x, end[1] - y, settings.snap_distance)
        return placed.support is not None and math.dist(placed.position, end) < settings.radius / 6

    def _walk(self, places: list[Place], end: Vec3, care: int, stop: bool) -> bool:
        """With the most care it stops at every place; else it heads for the furthest seen."""
        pilot, radius = self._pilot, self._settings.radius
        points = [*(place.position for place in places), end]
        low = [
            bool(place.came_by and place.came_by.crouched and not place.came_by.manoeuvre)
            for place in places
        ]
        low.append(places[-1].crouched)
        done, self.stumble = -1, None
        while done < len(points) - 1:
            index = done + 1
            if care < 2:
                index = self._furthest(points, low, index)
            pilot.posture = CROUCH * (
                low[index] or low[min(done + 2, len(low) - 1)] * (index == done + 1)
            )
            while pilot.posture and pilot.state.height > self._settings.crouch_height and care:
                pilot.tick()
            is_last = index == len(points) - 1
            stops = stop if is_last else care > 0
            within = radius / 6 if stops else radius / 2
            if is_last and care and stop:
                within = EXACT
            if not pilot.go_to(points[index], within, stops) and (
                is_last or not pilot.state.grounded or pilot.way_to(points[index])[2] > radius
            ):
                self.stumble = points[index] if 1 < index < len(points) - 1 else None
                return False
            done = index
        return abs(pilot.state.position[2] - end[2]) < 2 * radius

    def _furthest(self, points: list[Vec3], low: list[bool], first: int) -> int:
        """Of the points from `first` in its posture, about the last that is a straight walk."""
        last = first
        while (
            last + 1 < len(points)
            and low[last + 1] == low[max(first, 1) if first < len(points) - 1 else first]
        ):
            last += 1
        footing, reach = Footing.of(self._pilot.state), last - first
        while reach:
            if self._is_straight(footing, points[first + reach], low[first + reach]):
                return first + reach
            reach = reach * 4 // 5
        return first
