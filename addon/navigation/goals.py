"""What a search can be for: a place, the outside of some bounds, or a death."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..collision.results import EVERYWHERE, Box
from ..collision.world import World
from ..core.vectors import Vec3, between
from ..replay.windows import Purpose
from ..routes.targets import Bounds, Point, Target, Volume, barrier, measure_from
from ..simulation.settings import Settings
from ..simulation.state import State
from ..simulation.trace import Event, Trace
from .hazards import BERTH

WITHIN = 0.5
MARGIN = 0.9
"""The share of `within` that the search asks for, since a route never ends quite as its try did."""
TOUCHING = 0.005
"""In metres. A capsule that stands on a thing, or leans on it, is still a hair away."""
ON_THE_BOUNDS = 0.05
"""In metres. Feet this near to a shape are in it, as they are on a floor that is level with it."""


class Objective:
    """By itself it is never met, as for a map."""

    target: Target | None = None
    wants_deaths = False
    """Then falls into nothing and into kill volumes are worth playing."""

    def region(self, sweep: Box | None, settings: Settings) -> Box | None:
        """Round all the feet that meet it. `sweep` is round its target, if that moves."""
        return None

    def is_met(
        self, world: World, state: State, radius: float, frame: float, share: float = 1
    ) -> bool:
        return False

    def verdict_on(self, death: Event) -> bool | None:
        """Whether a try that ends so meets it, if that does not depend on the path."""
        return None

    def aim_from(self, feet: Vec3, settings: Settings, frame: float) -> Vec3 | None:
        """The nearest feet that would meet it."""
        return None

    def first_tick(self, world: World, trace: Trace, first: int = 0) -> int | None:
        deaths = {each.tick for each in deaths_among(trace.events) if self.verdict_on(each)}
        for tick, state in enumerate(trace.states[first:], first):
            frame = trace.frame_of(tick, world.frame_rate)
            if tick + 1 in deaths or self.is_met(world, state, trace.settings.radius, frame):
                return tick
        return None


@dataclass(frozen=True)
class Goal(Objective):
    target: Target
    within: float = WITHIN
    must_stand: bool = True
    """Or else it is enough to pass it, as it is for a coin."""
    is_on_top: bool = False
    """It is met only by standing on the target itself."""

    def region(self, sweep: Box | None, settings: Settings) -> Box | None:
        assert sweep
        reach = self.within + settings.radius
        low, high = np.subtract(sweep[:3], reach), np.add(sweep[3:], reach)
        return (*low[:2], low[2] - settings.height, *high)

    def is_met(
        self, world: World, state: State, radius: float, frame: float, share: float = 1
    ) -> bool:
        if (self.must_stand or self.is_on_top) and not state.grounded:
            return False
        if self.is_on_top and isinstance(self.target, Volume):
            return stands_on(self.target, state.position, radius, frame)
        is_near = self.target.measure(state, radius, frame)[0] <= share * self.within + 1e-6
        return is_near and barrier(world.at(frame), self.target, state, radius, frame) is None

    def aim_from(self, feet: Vec3, settings: Settings, frame: float) -> Vec3:
        if self.is_on_top:
            feet = *feet[:2], self.target.top_on(frame)[2]
        x, y, z = measure_from(feet, self.target, settings, frame)[1]
        spare = 0.0 if self.is_on_top or self.must_stand else 0.8 * MARGIN * self.within
        under = 0.0 if isinstance(self.target, Point) or self.is_on_top else settings.height
        return x, y, min(max(feet[2], z - under - spare), z + spare)

    def short_of(self, feet: Vec3, settings: Settings, frame: float) -> float:
        if self.is_on_top:
            return math.dist(feet, self.aim_from(feet, settings, frame))
        return measure_from(feet, self.target, settings, frame)[0]

    def purpose(self, world: World, trace: Trace, avoid: Sequence[Bounds]) -> Purpose:
        is_landing, radius = self.must_stand or self.is_on_top, trace.settings.radius
        tick = None if is_landing else self.first_tick(world, trace)
        return Purpose(
            -1 if tick is None else tick,
            lambda state, frame: self.is_met(world, state, radius, frame),
            lambda state, frame: touched(avoid, state, radius, frame),
        )


@dataclass(frozen=True)
class Outside(Objective):
    """A fall out of the world is outside wherever it ends, and one into a kill volume is not."""

    bounds: Volume
    frame: float
    wants_deaths = True

    def region(self, sweep: Box | None, settings: Settings) -> Box | None:
        return EVERYWHERE

    def holds(self, feet: Vec3) -> bool:
        posed = self.bounds.posed_on(self.frame)
        own = posed.to_own(feet)
        return posed.tree.nearest(own)[0] <= ON_THE_BOUNDS or posed.tree.encloses(own)

    def is_met(
        self, world: World, state: State, radius: float, frame: float, share: float = 1
    ) -> bool:
        return not self.holds(state.position)

    def verdict_on(self, death: Event) -> bool | None:
        return death.type == "respawn" and death.object is None

    def aim_from(self, feet: Vec3, settings: Settings, frame: float) -> Vec3 | None:
        """The floor may be its bottom, so it looks sideways and up."""
        posed, eye = self.bounds.posed_on(self.frame), (*feet[:2], feet[2] + settings.radius)
        own, reach = posed.to_own(eye), 20 * settings.height
        directions = (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1)
        hits = filter(None, (posed.tree.ray(own, each, reach) for each in directions))
        # A metre up is harder than a metre along.
        hit = min(hits, key=lambda hit: hit.distance * (1 + 3 * abs(hit.normal[2])), default=None)
        if hit is None:
            return None
        dx, dy, dz = between(eye, posed.to_world(hit.point))
        scale = 1 + 2 * settings.radius / (hit.distance or 1)
        return feet[0] + dx * scale, feet[1] + dy * scale, feet[2] + dz * scale


class Death(Objective):
    wants_deaths = True

    def verdict_on(self, death: Event) -> bool | None:
        return True


def deaths_among(events: Sequence[Event]) -> list[Event]:
    """A crush, or a respawn, which names a kill volume unless it fell out of the world."""
    crushes = {each.tick: each for each in events if each.type == "crush"}
    return [crushes.get(each.tick, each) for each in events if each.type == "respawn"]


def stands_on(target: Volume, feet: Vec3, radius: float, frame: float) -> bool:
    """Whether the foot touches it from above."""
    posed = target.posed_on(frame)
    x, y, z = posed.to_own(feet)
    distance, point = posed.tree.nearest((x, y, z + radius))
    return distance < radius + BERTH and point[2] < z + radius / 2


def touched(avoid: Sequence[Bounds], state: State, radius: float, frame: float) -> bool:
    return any(each.measure(state, radius, frame)[0] <= TOUCHING for each in avoid)
