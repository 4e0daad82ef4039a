"""Slides under low things, for the search and for Measure."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from ...analysis.lanes import Lane, Lanes, block
from ...core.vectors import Vec2, Vec3, along, between, dot
from ...kinematics.ground import Footing, walk
from ...navigation.air_moves import AHEAD
from ...navigation.jump_links import run_up_for
from ...navigation.links import steer_in_air, walk_back
from ...navigation.memo import Rectangle, around
from ...navigation.planner import Boundary, LinkCandidate, Planner
from ...routes.steering import EXACT, Steering
from . import rules

LONGEST_SLIDE = 20.0
"""In seconds."""
HEADROOM = 1.02
"""Of the tunnel that it is measured in, in crouch heights."""


@dataclass(frozen=True)
class Slide:
    """Run from `start`, and be low by `mouth`. It stands up as soon as there is room."""

    start: Vec3
    mouth: Vec3
    way: Vec2
    length: float
    """The least that it goes past the mouth."""

    def play(self, steering: Steering) -> bool:
        settings, capsule = steering.settings, steering.controller.context.capsule
        steering.is_crouching = False

        def to_go() -> float:
            return dot(between(steering.state.position, self.mouth), self.way)

        for _ in range(steering.ticks(LONGEST_SLIDE)):
            if (
                to_go() <= _lead(steering)
                or not steering.tick(self.way, *steering.fastest).grounded
            ):
                break
        for _ in range(steering.ticks(LONGEST_SLIDE)):
            state = steering.tick(self.way, "crouch")
            is_past = to_go() < -self.length
            is_out = is_past and not capsule.resized(settings.height).obstacle(state.position)
            if is_out or state.activity != rules.SLIDING:
                break
        steering.tick()
        return steer_in_air(steering, self.way) and not steering.state.crouched


def _lead(steering: Steering) -> float:
    settings = steering.settings
    return float(settings.top_speed * (settings.crouch_time + 1 / settings.tick_rate))


def _slide_at(mouth: Vec3, way: Vec2, length: float, steering: Steering) -> Slide:
    steering.go_to(mouth, steering.settings.radius / 6, stop=True)
    run_up = run_up_for(steering, steering.settings.top_speed) + _lead(steering)
    return Slide(walk_back(steering, way, run_up), mouth, way, length)


def candidates(planner: Planner, boundary: Boundary) -> Iterator[LinkCandidate]:
    settings, surfaces, way = planner.settings, planner.surfaces, boundary.way
    if "crouch" in planner.moves and settings.crouch_speed:
        return  # A crawl gets wherever a slide does.
    start, low = boundary.footing.position, planner.capsule.resized(settings.crouch_height)

    def find() -> tuple[tuple[Vec3, Vec3] | None, Rectangle]:
        """Only one column in three is a boundary, so look beside it too."""
        length = rules.length_of(settings) + settings.height
        for aside in (0,) if low.locked else (0, -surfaces.cell, surfaces.cell):
            surfaces.meter.ticks += 2
            snap = settings.snap_distance
            mouth = walk(low, boundary.footing, -way[1] * aside, way[0] * aside, snap)
            footing, is_under = mouth.support and Footing.on(mouth.position, mouth.support), False
            for step in range(math.ceil(length / surfaces.cell)):
                placed = footing and walk(
                    low, footing, *along((0, 0, 0), way, surfaces.cell)[:2], snap
                )
                if not (placed and placed.support) or placed.barriers:
                    break
                footing, feet = Footing.on(placed.position, placed.support), placed.position
                if planner.capsule.obstacle(feet) or surfaces.hazards.bar(feet, settings.height):
                    is_under = True
                elif is_under:
                    return (mouth.position, feet), around([start], length)
                elif step:
                    break
        return None, around([start], length)

    if found := planner.remembered(("slide", boundary.key), find):
        play = planner.playing(
            boundary, functools.partial(_slide_at, found[0], way, math.dist(*found))
        )
        yield LinkCandidate(boundary, ("slide",), found[1], [("slide", play)])


def tunnel(lanes: Lanes, length: float) -> Lane:
    roof = block(
        lanes.front, lanes.front + length, HEADROOM * lanes.settings.crouch_height, lanes.roof
    )
    return lanes.lane(length, 0, roof)


def sizes(lanes: Lanes) -> tuple[float, float]:
    return lanes.settings.radius / 10, rules.length_of(lanes.settings) + lanes.unit


def go_through(steering: Steering, lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    radius = steering.settings.radius
    slide = _slide_at((lane.front - radius, 0.0, 0.0), AHEAD, 2 * radius, steering)
    if steering.go_to(slide.start, EXACT, stop=True) and slide.play(steering):
        yield
