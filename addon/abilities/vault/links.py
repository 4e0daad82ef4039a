"""Vaults for the search, and for Measure."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from ...analysis.lanes import Lane, Lanes, block
from ...core.vectors import Vec2, Vec3, along, dot
from ...navigation.air_moves import AHEAD
from ...navigation.jump_links import run_up_for
from ...navigation.links import steer_in_air, walk_back
from ...navigation.memo import Rectangle, around
from ...navigation.planner import Boundary, LinkCandidate, Planner
from ...routes.steering import EXACT, Steering
from . import rules
from .fences import find_fence

LONGEST_RUN = 3.0
"""In seconds."""


@dataclass(frozen=True)
class Vault:
    start: Vec3
    way: Vec2

    def play(self, steering: Steering) -> bool:
        steering.is_crouching, least = False, rules.least_speed(steering.settings)
        for _ in range(steering.ticks(LONGEST_RUN)):
            is_running = dot(steering.state.input_velocity, self.way) >= least
            state = steering.tick(self.way, *["climb"] * is_running)
            if state.activity == rules.VAULTING:
                has_landed = steer_in_air(steering, self.way)
                return has_landed and not steering.tick(self.way).crouched
            if state.on_wall or not state.grounded:
                break
        return False


def _vault_along(way: Vec2, steering: Steering) -> Vault:
    settings = steering.settings
    run_up = run_up_for(steering, settings.walk_speed) + settings.ledge_look_ahead
    return Vault(walk_back(steering, way, run_up), way)


def candidates(planner: Planner, boundary: Boundary) -> Iterator[LinkCandidate]:
    if boundary.wall is None or boundary.crouched:
        return
    settings, start = planner.settings, boundary.footing.position
    way = boundary.inward

    def find() -> tuple[Vec3 | None, Rectangle]:
        planner.surfaces.meter.ticks += 2
        speed, reach = rules.least_speed(settings), 2 * settings.radius
        fence = find_fence(planner.capsule, settings, start, way, reach, speed)
        beyond = fence and along(fence.rest, way, 2 * settings.radius, start[2] - fence.rest[2])
        return beyond, around([start], settings.vault_depth + 6 * settings.radius)

    if beyond := planner.remembered(("fence", boundary.key), find):
        play = planner.playing(boundary, functools.partial(_vault_along, way))
        yield LinkCandidate(boundary, ("vault",), beyond, [("vault", play)])


def fence(lanes: Lanes, height: float) -> Lane:
    depth = min(lanes.unit / 9, lanes.settings.vault_depth / 2)
    return lanes.lane(2 * lanes.unit, 0, block(lanes.front, lanes.front + depth, 0, height))


def sizes(lanes: Lanes) -> tuple[float, float]:
    settings = lanes.settings
    return settings.step_height + settings.radius / 6, settings.vault_height + lanes.unit / 2


def go_over(steering: Steering, _lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    vault = _vault_along(AHEAD, steering)
    if steering.go_to(vault.start, EXACT, stop=True) and vault.play(steering):
        yield
