"""Swims for the search, and for Measure."""

import dataclasses
import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from ...analysis.lanes import Lane, Lanes, Prism, block
from ...collision.roles import LADDER, WATER
from ...core.vectors import DOWN, STILL, Vec2, Vec3, along
from ...navigation.air_moves import AHEAD
from ...navigation.links import steer_in_air, step_in
from ...navigation.memo import Rectangle, around
from ...navigation.planner import Boundary, Expanse, LinkCandidate, Planner
from ...routes.steering import Steering
from ...simulation.state import State
from . import rules
from .pools import BEYOND, DEEPEST, MOST_CELLS, Cell, Pool

SPACING = 6
"""In cells: between the places where it gets in, and those where it gets out."""
DEEPEST_DIVE = 200.0
"""In metres: how far below an edge water is looked for."""
PATIENCE = 2.0
"""Seconds for which it may come no nearer."""
MOST_OFFERS, MOST_BLIND = 3, 12

Entry = tuple[Pool, Cell]


@dataclass(frozen=True)
class Swim:
    """Walk in along `way`, swim through some places, and push on along `way_out`."""

    start: Vec3
    way: Vec2
    turns: tuple[Vec3, ...]
    way_out: Vec2
    top: float
    """The height of the feet when it floats."""

    def play(self, steering: Steering) -> bool:
        steering.is_crouching = False
        for _ in range(steering.ticks(PATIENCE + 2)):
            if not steering.tick(self.way).grounded:
                break
        steer_in_air(steering, STILL, until=_is_swimming)
        if not (_is_swimming(steering.state) and all(self._go_to(steering, p) for p in self.turns)):
            return steering.state.grounded and any(e.type == "swim" for e in steering.trace.events)
        for _ in range(steering.ticks(PATIENCE + 1)):
            if not _is_swimming(steering.tick(self.way_out)):
                return steer_in_air(steering, self.way_out) and step_in(steering, self.way_out)
        return False

    def _go_to(self, steering: Steering, point: Vec3) -> bool:
        settings, nearest, waited = steering.settings, math.inf, 0
        is_deep, near = point[2] < self.top - settings.radius, settings.radius / 2
        while waited < steering.ticks(PATIENCE) and _is_swimming(state := steering.state):
            x, y, away = steering.way_to(point)
            over = state.position[2] - point[2]
            if away < near + settings.swim_speed / settings.tick_rate and (
                over < 0 if is_deep else over > -near
            ):
                return True
            left = away + abs(over)
            nearest, waited = (left, 0) if left < nearest - 0.01 else (nearest, waited + 1)
            share = min(1.0, away / (2 * near))
            steering.tick((x * share, y * share), *["crouch"] * (is_deep and over > -near))
        if steering.state.ledge:  # It has met a bank on the way.
            steer_in_air(steering, steering.state.wish_direction)
        return False


def _is_swimming(state: State) -> bool:
    return state.activity == rules.SWIMMING


def _entry(planner: Planner, boundary: Boundary) -> Entry | None:
    """The water that a walk on from a boundary comes to."""
    surfaces, start = planner.surfaces, boundary.footing.position
    if boundary.wall:
        return None
    for cells in range(2, 2 * BEYOND):
        x, y, z = along(start, boundary.way, cells * surfaces.cell, planner.settings.height)
        waters = (
            surfaces.world.triggers.near(0, (x, y, z - DEEPEST_DIVE, x, y, z), WATER)
            if surfaces.world.triggers
            else []
        )
        hits = filter(
            None, (each.level.ray((x, y, z), DOWN, z - each.box[2] + 1) for each in waters)
        )
        if (top := min(hits, key=lambda hit: hit.distance, default=None)) is None:
            continue
        if surfaces.sight.ray((x, y, z), DOWN, top.distance + rules.draught_of(planner.settings)):
            continue
        cell = (*surfaces.column_of(x, y), 0)
        if cell in (pool := _pool_at(planner, cell, top.point[2])).cells:
            return pool, cell
    return None


def _pool_at(planner: Planner, cell: Cell, surface: float) -> Pool:
    pools: list[Pool] = planner.notes.setdefault("pools", [])
    for pool in pools:
        if cell in pool.cells and abs(pool.surface - surface) < planner.settings.radius:
            return pool

    def flood() -> tuple[Pool, Rectangle]:
        pool = Pool(planner, cell[:2], surface)
        return pool, around(map(pool.feet_in, (cell, *pool.cells)), 3 * planner.surfaces.cell)

    pools.append(pool := planner.remembered(("pool", cell, surface), flood))
    if pool.is_cut_short and planner.is_among_first("cut short"):
        area, depth = MOST_CELLS * planner.surfaces.cell**2, DEEPEST * planner.surfaces.cell
        planner.left_out.append(
            f"There is more water than it swam: {area:,.0f} m² at a time, and {depth:.0f} m down"
        )
    return pool


def _ways_out(planner: Planner, pool: Pool) -> list[tuple[Cell, Vec2, Vec3]]:
    """A few along each shore, with the floor or the ladder that each leads to."""
    surfaces, settings, found = (
        planner.surfaces,
        planner.settings,
        dict[object, list[tuple[Cell, Vec2, Vec3]]](),
    )
    highest = pool.surface + rules.BANK * settings.hand_reach + settings.radius
    for cell, way in pool.shores:
        feet = pool.feet_in(cell)
        ahead = [along(feet, way, cells * surfaces.cell) for cells in range(1, BEYOND + 1)]
        floors = (f for point in ahead for f in surfaces.at(surfaces.column_of(*point[:2])))
        end = next((f for f in floors if feet[2] - settings.radius < f[2] <= highest), None)
        for ladder in planner.triggers_near(ahead[0], -settings.radius / 2, LADDER)[:1]:
            end = (*ahead[0][:2], ladder.box[5] + settings.height)
        if end:
            key = cell[0] // SPACING, cell[1] // SPACING, way, round(end[2] / settings.height)
            found.setdefault(key, []).append((cell, way, end))
    return [each[len(each) // 2] for each in found.values()]


def _swim(boundary: Boundary, entry: Entry, end: Cell, way_out: Vec2, _: object = None) -> Swim:
    pool, cell = entry
    turns = tuple(pool.way_between(cell, end))
    return Swim(boundary.footing.position, boundary.way, turns, way_out, pool.feet_in(cell)[2])


def _is_new_entry(planner: Planner, boundary: Boundary, purpose: str) -> bool:
    x, y, z = boundary.footing.position
    square = (index // SPACING for index in planner.surfaces.column_of(x, y))
    return planner.is_among_first((purpose, *square, round(z), boundary.way))


def candidates(planner: Planner, boundary: Boundary) -> Iterator[LinkCandidate]:
    if not ((entry := _entry(planner, boundary)) and _is_new_entry(planner, boundary, "swim")):
        return
    pool, start = entry[0], boundary.footing.position
    if pool not in planner.notes:
        planner.notes[pool] = _ways_out(planner, pool)
    for cell, way, end in planner.notes[pool]:
        # A long shore would otherwise offer every way out from every way in.
        band = round(math.log2(1 + math.dist(start, end)))
        if planner.is_wanted(end) and planner.is_among_first(("out", cell, way, band), MOST_OFFERS):
            play = planner.playing(boundary, functools.partial(_swim, boundary, entry, cell, way))
            yield LinkCandidate(
                boundary, ("swim",), end, [((cell, way), play)], math.dist(start, end) / 100
            )


def expanse(planner: Planner, boundary: Boundary) -> Expanse | None:
    if not ((entry := _entry(planner, boundary)) and _is_new_entry(planner, boundary, "expanse")):
        return None
    pool, start = entry[0], boundary.footing.position

    def ways_out() -> Iterator[LinkCandidate]:
        banks = sorted(_ways_out(planner, pool), key=lambda each: math.dist(start, each[2]))
        shores = [(cell, way) for cell, way, end in banks if planner.is_wanted(end)]
        # Water may also end in the air, with a floor far below.
        for cell, way in shores + pool.shores[:: len(pool.shores) // MOST_BLIND + 1]:
            if planner.is_among_first(("leave", pool, cell, way), MOST_OFFERS):
                swim = functools.partial(_swim, boundary, entry, cell, way)
                tries = [((cell, way), planner.playing(boundary, swim))]
                yield LinkCandidate(boundary, ("swim",), pool.feet_in(cell), tries, is_aimed=False)

    def places() -> list[Vec3]:
        return [pool.feet_in(cell) for cell in sorted(pool.cells) if not cell[2]]

    return Expanse(pool, places, ways_out())


def passes(planner: Planner, boundary: Boundary, goal: Vec3) -> Iterator[Swim]:
    """To the nearest place in the pool, and then straight for the goal."""
    settings, entry = planner.settings, _entry(planner, boundary)
    if entry is None or goal[2] > entry[0].surface + settings.height:
        return
    pool, feet = entry[0], along(goal, STILL, 0, -settings.height / 2)
    column = planner.surfaces.column_of(*goal[:2])
    is_near = any(
        (column[0] + x, column[1] + y, depth) in pool.cells
        for x in (-2, 0, 2)
        for y in (-2, 0, 2)
        for depth in range(DEEPEST)
    )
    if is_near and planner.is_among_first(("pass", pool), MOST_OFFERS):
        end = min(sorted(pool.cells), key=lambda cell: math.dist(pool.feet_in(cell), feet))
        swim = _swim(boundary, entry, end, STILL)
        last = (*feet[:2], min(feet[2], swim.top))
        yield dataclasses.replace(swim, turns=(*swim.turns, last))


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
    settings = steering.settings
    top, middle = -rules.draught_of(settings), lane.front + 1.5 * settings.height
    if Swim(steering.state.position, AHEAD, ((middle, 0.0, top),), AHEAD, top).play(steering):
        yield
