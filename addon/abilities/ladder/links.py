"""Ladders for the search, and for Measure."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ...analysis.lanes import LEAD, Lane, Lanes, Prism, block
from ...collision.roles import LADDER, NO_CLIMB
from ...collision.triggers import Trigger
from ...core.vectors import Vec2, Vec3, along, between, dot
from ...navigation.air_moves import AHEAD
from ...navigation.jump_links import jump_range, jumps_at, long_jump_from
from ...navigation.links import steer_in_air, step_in
from ...navigation.planner import Boundary, LinkCandidate, Planner
from ...routes.steering import EXACT, Steering
from . import rules

NEAR = 3
"""In cells. A ladder this near is walked to."""
MOST_PASSES = 3


@dataclass(frozen=True)
class Climb:
    """Walk into a ladder or off its top, and keep the input until it stands again."""

    start: Vec3
    way: Vec2

    def play(self, steering: Steering) -> bool:
        steering.is_crouching = False
        for _ in range(
            steering.ticks(1 + 4 * steering.settings.radius / (steering.top_speed() or 1))
        ):
            if steering.tick(self.way).activity == rules.ON_LADDER:
                return steer_in_air(steering, self.way) and step_in(steering, self.way)
        return False


def _aim(planner: Planner, ladder: Trigger, start: Vec3) -> Vec3:
    """Where the feet are when it takes hold: at the middle, or on a wide one well within it."""
    (x0, y0, z0, x1, y1, z1), settings = ladder.box, planner.settings
    is_wide = max(x1 - x0, y1 - y0) > rules.WIDEST * settings.radius
    reach = NEAR * planner.surfaces.cell
    near = ladder.level.contacts(*start, settings.radius, settings.height, reach) if is_wide else ()
    x, y = (
        min(max(at, low + (inset := min((high - low) / 2, 2 * settings.radius))), high - inset)
        for at, low, high in ((start[0], x0, x1), (start[1], y0, y1))
    )
    if near:  # One object may be several ladders, with nothing in the middle of its box.
        x, y, _ = min(near, key=lambda contact: contact.gap).point
    return x, y, max(min(start[2], z1 - settings.height / 2), z0 - settings.height / 2)


def _climbs(planner: Planner, boundary: Boundary) -> Iterator[tuple[Trigger, Climb]]:
    start, radius = boundary.footing.position, planner.settings.radius
    way = boundary.inward
    for ladder in planner.triggers_near(start, NEAR * planner.surfaces.cell, LADDER):
        to_aim, across = between(start, _aim(planner, ladder, start)), (-way[1], way[0])
        if dot(to_aim, way) > -radius:
            beside = along(start, across, dot(to_aim, across) * (not planner.capsule.locked))
            yield ladder, Climb(along(beside, way, -radius), way)


def candidates(planner: Planner, boundary: Boundary) -> Iterator[LinkCandidate]:
    start, height = boundary.footing.position, planner.settings.height
    for ladder, climb in _climbs(planner, boundary):
        end = (*_aim(planner, ladder, start)[:2], ladder.box[5 if boundary.wall else 2])
        play = planner.playing(boundary, climb)
        yield LinkCandidate(boundary, ("ladder",), end, [(climb, play)], is_aimed=False)
    for ladder in planner.triggers_near(start, jump_range(planner), LADDER):
        aim = _aim(planner, ladder, start)
        away = math.dist(start[:2], aim[:2])
        is_ahead = dot(between(start, aim), boundary.way) > away / 2
        if is_ahead and (aim[2] > start[2] or (not boundary.wall and away > height / 2)):
            back = (start[0] - aim[0]) / away, (start[1] - aim[1]) / away
            front = along(aim, back, min(planner.settings.radius, away / 2))
            yield from jumps_at(
                planner, boundary, front, "ladder", (*aim[:2], ladder.box[5] + height)
            )


def passes(planner: Planner, boundary: Boundary, _goal: Vec3) -> Iterator[Climb]:
    for ladder, climb in _climbs(planner, boundary):
        if planner.is_among_first(
            ("pass", ladder.box, boundary.way, round(climb.start[2])), MOST_PASSES
        ):
            yield climb


def gap_before_ladder(lanes: Lanes, size: float) -> Lane:
    """The ladder is as wide as the lane, and its foot is level with the take-off."""
    face, top, radius = lanes.front + size, lanes.out_of_reach, lanes.settings.radius
    tower = block(face + radius / 3, face + 1.2 * lanes.unit, 0, top)
    half = lanes.half_width
    ladder = Prism(block(face, face + radius / 3, 0, top), (-half, half), role=LADDER)
    return lanes.lane(
        size, top, Prism(tower, (-half, half), role=NO_CLIMB), ladder, gap=size + radius / 3
    )


def jump_across(steering: Steering, _lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    jump = long_jump_from(steering, AHEAD, None, LEAD)
    if steering.go_to(jump.start, EXACT, stop=True) and jump.play(steering):
        yield
