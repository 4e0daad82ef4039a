"""Where a swimmer can go in one body of water: over its surface, and under what is in the way."""

import collections
import functools
import heapq
import itertools
import math
from collections.abc import Iterator

from ...collision.roles import KILL
from ...core.vectors import STILL, Vec2, Vec3, blend, dot
from ...navigation.planner import Planner
from ...navigation.raster import WAYS
from ...navigation.surfaces import Column
from . import rules

Cell = tuple[int, int, int]
"""A column, and how many cells under the floating height."""

STEPS = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, -1), (0, 0, 1))
MOST_CELLS, DEEPEST = 100_000, 40
BEYOND = 4
"""In cells: how far past the level's edge it swims, and how far inland a shore is looked for."""


class Pool:
    def __init__(self, planner: Planner, first: Column, surface: float) -> None:
        """The planner is only used here, so that a pool can be kept."""
        self.surface, self._size = surface, planner.surfaces.cell
        self._top = surface - rules.draught_of(planner.settings)
        self._origin = planner.surfaces.middle_of((0, 0))
        self._ways = [way for way in WAYS[:4] if not dot(way, planner.capsule.locked or STILL)]
        self.cells: set[Cell] = set()
        self.shores: list[tuple[Cell, Vec2]] = []
        """Where the surface ends, and the way out."""
        self.is_cut_short = False
        self._flood(planner, (*first, 0))

    def feet_in(self, cell: Cell) -> Vec3:
        (x, y), size = self._origin, self._size
        return x + cell[0] * size, y + cell[1] * size, self._top - cell[2] * size

    def _flood(self, planner: Planner, first: Cell) -> None:
        is_open = functools.cache(functools.partial(self._is_open, planner))
        waiting = collections.deque([first] * is_open(first))
        self.cells.update(waiting)
        while waiting and len(self.cells) < MOST_CELLS:
            x, y, depth = cell = waiting.popleft()
            beside = [(x + dx, y + dy, depth) for dx, dy in self._ways]
            shut = [way for way, each in zip(self._ways, beside, strict=True) if not is_open(each)]
            self.shores += [(cell, way) for way in shut if not depth]
            if depth:  # Under water it keeps to roofs, since it floats up wherever it can.
                is_roofed = not is_open((x, y, depth - 1))
                beside = [c for c in beside if is_roofed or not is_open((c[0], c[1], depth - 1))]
                beside.append((x, y, depth - 1))
            if shut and depth < DEEPEST:
                beside.append((x, y, depth + 1))
            elif shut:
                self.is_cut_short |= is_open((x, y, depth + 1))
            found = [each for each in beside if each not in self.cells and is_open(each)]
            self.cells.update(found)
            waiting += found
        self.is_cut_short |= bool(waiting)

    def _is_open(self, planner: Planner, cell: Cell) -> bool:
        surfaces, settings, feet = planner.surfaces, planner.settings, self.feet_in(cell)
        margin, triggers = BEYOND * self._size, surfaces.world.triggers
        surfaces.meter.ticks += 1
        if not all(surfaces.low[n] - margin < feet[n] < surfaces.high[n] + margin for n in (0, 1)):
            return False
        chest = feet[0], feet[1], feet[2] + rules.chest_of(settings) / 2
        if not triggers or triggers.water_over(0, chest) is None or planner.capsule.obstacle(feet):
            return False
        killers = planner.triggers_near(feet, self._size, KILL)
        return not any(
            each.touches(feet, settings.radius, settings.height, self._size / 2) for each in killers
        )

    def way_between(self, start: Cell, end: Cell) -> list[Vec3]:
        """The turns of a short way, ending with `end`."""
        came_from, costs, waiting = {start: start}, {start: 0}, [(0, 0.0, start)]
        while waiting and end not in came_from:
            cell = heapq.heappop(waiting)[2]
            for step in STEPS:
                near = cell[0] + step[0], cell[1] + step[1], cell[2] + step[2]
                if near in self.cells and near not in came_from:
                    came_from[near], costs[near] = cell, costs[cell] + 1
                    left = sum(abs(a - b) for a, b in zip(near, end, strict=True))
                    heapq.heappush(
                        waiting, (costs[near] + left, round(math.dist(near, end), 3), near)
                    )
        cells = [end]
        while cells[-1] != start:
            cells.append(came_from[cells[-1]])
        return [self.feet_in(cell) for cell in self._turns(cells[::-1])]

    def _turns(self, cells: list[Cell]) -> Iterator[Cell]:
        last = cells[0]
        for cell, later in itertools.pairwise(cells):
            if cell != last and not self._is_straight(last, later):
                yield (last := cell)
        yield cells[-1]

    def _is_straight(self, start: Cell, end: Cell) -> bool:
        """Level, or straight up or down."""
        if start[2] != end[2]:
            return start[:2] == end[:2]
        count = max(abs(end[0] - start[0]), abs(end[1] - start[1]))
        line = (blend(start, end, step / count) for step in range(1, count))
        return all(
            (across(x), along(y), end[2]) in self.cells
            for x, y, _ in line
            for across, along in itertools.product((math.floor, math.ceil), repeat=2)
        )
