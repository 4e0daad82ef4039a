"""Swims for the search, and for Measure.

A swimmer's places are a lattice: over the surface, down the walls, and under what is in the way.
"""

import math
from collections.abc import Iterator

from ...analysis.lanes import Lane, Lanes, Prism, block
from ...collision.results import capsule_box
from ...collision.roles import KILL, WATER
from ...core.vectors import STILL, Vec2, Vec3, along
from ...navigation.flights import AHEAD
from ...navigation.gaps import Gap, Reach
from ...navigation.memo import Rectangle, around
from ...navigation.moves import Medium, Moves
from ...navigation.raster import DIRECTIONS
from ...navigation.rollout import Attempt, Held, Phase, in_state, rollout, rule
from ...navigation.surfaces import Surfaces
from ...routes.steering import Steering
from ...simulation.settings import Settings
from . import rules

BEYOND = 4
"""In cells: how far past the level's edge it swims."""
PATIENCE = 1.5
"""Seconds for which it pushes at a bank."""


def _surface_over(surfaces: Surfaces, feet: Vec3) -> float | None:
    """None unless a swimmer can be there."""

    def make() -> tuple[float | None, Rectangle]:
        surfaces.meter.ticks += 2
        triggers, size = surfaces.hazards.triggers, (settings.radius, settings.height)
        surface = triggers.water_over(0, along(feet, STILL, 0, rules.chest_of(settings) / 2))
        killers = triggers.near(0, capsule_box(feet, *size, surfaces.cell), KILL)
        is_open = surface is not None and not surfaces.capsule.resized(settings.height).obstacle(
            feet
        )
        is_safe = not any(each.touches(feet, *size, surfaces.cell / 2) for each in killers)
        return surface if is_open and is_safe else None, around([feet], 3 * surfaces.cell)

    settings = surfaces.settings
    return surfaces.memo.get(("afloat", feet), surfaces.meter, make)


def _beside(surfaces: Surfaces, feet: Vec3) -> list[Vec3]:
    if (surface := _surface_over(surfaces, feet)) is None:
        return []
    top = round(surface - rules.draught_of(surfaces.settings), 3)
    column, row = surfaces.column_of(*feet[:2])
    depth, (low, high) = max(0, round((top - feet[2]) / surfaces.cell)), surfaces.bounds

    def place(dx: int, dy: int, down: int = 0) -> Vec3 | None:
        x, y = surfaces.middle_of((column + dx, row + dy))
        point, margin = (x, y, top - (depth + down) * surfaces.cell), BEYOND * surfaces.cell
        is_within = all(low[axis] - margin < point[axis] < high[axis] + margin for axis in range(2))
        is_within = is_within and point[2] > low[2] - margin
        return point if is_within and _surface_over(surfaces, point) is not None else None

    sides = [each for each in DIRECTIONS[:4] if surfaces.capsule.in_plane(*each) == each]
    level = {side: point for side in sides if (point := place(*side))}
    found = [place(0, 0, 1) if len(level) < len(sides) else None]
    if not depth:
        corners = (
            each for each in DIRECTIONS[4:] if (each[0], 0) in level and (0, each[1]) in level
        )
        found += [*level.values(), *(place(*each) for each in corners)]
    else:
        # Under water it keeps to roofs, since it floats up wherever it can.
        found += [above := place(0, 0, -1)]
        found += [point for side, point in level.items() if not (above and place(*side, -1))]
    return [each for each in found if each]


def _go_to(point: Vec3, _settings: Settings) -> Phase:
    return Phase(_stroke(point), _dive(point), _is_at(point))


@rule
def _stroke(steering: Steering, point: Vec3) -> Vec2:
    x, y, away = steering.way_to(point)
    share = min(1.0, away / steering.settings.radius)
    return x * share, y * share


@rule
def _dive(steering: Steering, point: Vec3) -> Held:
    is_over = steering.state.position[2] - point[2] > -steering.settings.radius / 4
    return ("crouch",) * (is_over and _is_deep(steering, point))


def _is_deep(steering: Steering, point: Vec3) -> bool:
    top = rules.MEMORY.read(steering.state).surface - rules.draught_of(steering.settings)
    return point[2] < top - steering.settings.radius


@rule
def _is_at(steering: Steering, point: Vec3) -> bool:
    settings, over = steering.settings, steering.state.position[2] - point[2]
    is_level = (
        -settings.radius < over < 0 if _is_deep(steering, point) else over > -settings.radius / 2
    )
    return is_level and steering.way_to(point)[2] < settings.radius / 2


MEDIUM = Medium(rules.SWIMMING, _beside, _go_to)


def reach(settings: Settings, _moves: Moves) -> Reach:
    highest = rules.draught_of(settings) + rules.BANK * settings.hand_reach + settings.radius
    return Reach.level(settings, -math.inf, highest, settings.height)


def attempts(gap: Gap) -> Iterator[Attempt]:
    site, speed = gap.site, gap.site.settings.swim_speed or 1
    if gap.is_seen(0.0):
        if gap.is_passed:
            seconds = PATIENCE + math.dist(site.start, gap.target) / speed
            yield Attempt(
                site.start, (_go_to(gap.target, site.settings)._replace(seconds=seconds),)
            )
        yield Attempt(site.start, (Phase(gap.direction, seconds=PATIENCE + gap.away / speed),))


def pool(lanes: Lanes, bank: float) -> Lane:
    """The water is level with the near side."""
    unit, half, thick = lanes.unit, lanes.half_width, lanes.unit / 6
    near, far, bottom = lanes.front, lanes.front + 2 * unit, -1.2 * unit
    water = Prism(block(near, far, bottom, 0), (-half, half), role=WATER)
    basin = block(near, far, bottom - thick, bottom), block(near - thick, near, bottom, -thick)
    return lanes.lane(
        2 * unit, bank, water, *basin, block(far, far + 1.2 * unit, bottom, bank), gap=2 * unit
    )


def swim_across(steering: Steering, lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    crossing = PATIENCE + 2 * steering.settings.height / (steering.settings.swim_speed or 1)
    phases = Phase(AHEAD, until=in_state(rules.SWIMMING)), Phase(AHEAD, seconds=crossing)
    if all(rollout(steering, Attempt(lane.goal, (each,))) for each in phases):
        yield
