"""Draw the ledge map, the reach map, the jump arcs, and how far a search fell short."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from gpu_extras.batch import batch_for_shader

from ..analysis.changes import coloured
from ..analysis.ledge_map import Stretch
from ..analysis.reach import NOT_REACHED, Spot, area_of, without_overhangs
from ..core.vectors import Vec3
from ..live.findings import MAPS, Findings
from ..navigation.surfaces import CELL
from ..play.session import Session
from ..scene.options import TraverseScene
from . import paint, shapes
from .hud import Box
from .paint import Color, Sheet, gpu
from .sketch import Label

LARGEST_TILE, SMALLEST_TILE = 0.5, 0.34
"""Half a side, in cells. The size tells the moves apart, as the colour does."""
TILE = np.array([(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)])
TRAP_MARK = np.array([(-1, -1, 0), (1, 1, 0), (-1, 1, 0), (1, -1, 0)]) * 0.3
LIFT = np.array([0, 0, 0.04])
SHADING = np.array([0.2, 0.12])
FAR_LIFT = 2e-5
"""Depth gets coarser with the square of the distance, so tiles are lifted by as much."""
TRAP: Color = (0.95, 0.1, 0.1, 1.0)
MARK_SIZE = 0.15
MOST_REASONS = 10


class _Tile(NamedTuple):
    half: float
    color: Color


class _Tiling(NamedTuple):
    spots: list[Spot]
    cell: float
    tiles: dict[str, _Tile]
    areas: dict[str, float]


class MapDrawing:
    def __init__(self) -> None:
        self._kept: dict[str, tuple[object, Any]] = {}

    def _once(self, name: str, source: Any, make: Callable[[Any], Any]) -> Any:
        if name not in self._kept or self._kept[name][0] is not source:
            self._kept[name] = source, make(source)
        return self._kept[name][1]

    def _tiling(self, found: Findings) -> _Tiling:
        tiling: _Tiling = self._once(
            "tiling", found.change or found.reach, lambda _: _tiling_of(found)
        )
        return tiling

    def draw(
        self, found: Findings, options: TraverseScene, focus: Vec3, distance: float
    ) -> list[Label]:
        """Gives its labels. The view looks at `focus` from a distance."""
        labels = []
        gpu.state.depth_test_set("LESS_EQUAL")
        if found.reach:
            tiles, traps = self._once("reach", self._tiling(found), _reach_batches)
            with gpu.matrix.push_pop():
                gpu.matrix.translate((0, 0, FAR_LIFT * distance**2))
                tiles.draw(gpu.shader.from_builtin("FLAT_COLOR"))
                paint.lines(traps, TRAP, 1.5)
        if found.ledges:
            grabbed, refused, reasons, middles = self._once("ledges", found.ledges, _ledge_batches)
            paint.lines(grabbed, paint.YELLOW, 3.5)
            if options.show_refused:
                paint.lines(refused, paint.RED, 2)
                nearest = np.argsort(np.linalg.norm(middles - focus, axis=1))[:MOST_REASONS]
                labels += [reasons[index] for index in nearest]
        gpu.state.depth_test_set("NONE")
        for arc in found.arcs if options.show_arcs and not Session.current else ():
            color = paint.GREEN if arc.trace.states[-1].grounded and not arc.short else paint.ORANGE
            feet = np.array([state.position for state in arc.trace.states])
            path = shapes.segments(feet)
            paint.lines(_batches(path, shapes.ring(arc.mark, arc.trace.settings.radius)), color)
            labels.insert(0, Label(arc.mark, f"{arc.gait}: {arc.verdict}", color))
        if found.miss:
            miss, goal = found.miss
            marks = (shapes.cross(point, MARK_SIZE) for point in (miss.nearest, goal))
            paint.lines(_batches(shapes.dashed(miss.nearest, goal), *marks), paint.RED)
            words = miss.cause or f"Not found: {miss.short:.1f} m short"
            labels.insert(0, Label(miss.nearest, words, paint.RED))
        return labels

    def legend(self, sheet: Sheet, free: Box, found: Findings) -> list[Box]:
        rows = list(self._legend_rows(found))
        if not rows:
            return []
        width = max(sheet.chip_width(words) for words, _ in rows) + sheet.row
        left, bottom = free.left + 2 * sheet.pad, free.bottom + 2 * sheet.pad
        sheet.box(left, bottom, width, len(rows) * sheet.row, paint.GROUND)
        for index, (words, tile) in enumerate(reversed(rows)):
            y = bottom + index * sheet.row
            if isinstance(tile, _Tile):
                half = tile.half * sheet.row * 0.8
                corner = left + sheet.row * 0.6 - half, y + sheet.row / 2 - half
                sheet.box(corner[0] - 1, corner[1] - 1, 2 * half + 2, 2 * half + 2, paint.GREY)
                sheet.box(*corner, 2 * half, 2 * half, tile.color)
                sheet.words(left + 1.2 * sheet.row, y, words, paint.WHITE)
            else:
                sheet.words(left + sheet.pad, y, words, tile)
        return [Box(left, bottom, left + width, bottom + len(rows) * sheet.row)]

    def _legend_rows(self, found: Findings) -> Iterator[tuple[str, _Tile | Color]]:
        for name in MAPS:
            if name in found.stale:
                yield f"The {name} is out of date", paint.RED
        if found.reach:
            _, _, tiles, areas = self._tiling(found)
            for name, tile in tiles.items():
                if areas[name] or name == NOT_REACHED or found.change:
                    yield f"{name.replace('_', ' ').capitalize()}: {areas[name]:,.0f} m²", tile
            if not found.reach.effort:
                yield "Still looking", paint.GREY
            elif "trap" in areas:
                yield f"X   No way back: {areas['trap']:,.0f} m²", paint.RED


def _tiling_of(found: Findings) -> _Tiling:
    assert found.reach
    (spots, colors), tiles = coloured(found.reach, found.change), {}
    halves = np.linspace(LARGEST_TILE, SMALLEST_TILE, max(len(colors) - 1, 5)).tolist()
    for (name, (red, green, blue)), half in zip(colors.items(), [*halves, 0], strict=False):
        half = LARGEST_TILE if name == NOT_REACHED or found.change else half
        tiles[name] = _Tile(half, (red / 255, green / 255, blue / 255, 1.0))
    areas = {name: area_of(spot for spot in spots if spot.kind == name) for name in tiles}
    if traps := [spot for spot in spots if spot.is_trap]:
        areas["trap"] = area_of(traps)
    return _Tiling(without_overhangs(spots, found.reach.cell), found.reach.cell, tiles, areas)


def _batches(*point_lists: Any) -> list[Any]:
    return [paint.line_batch(np.reshape(points, (-1, 3))) for points in point_lists if len(points)]


def _reach_batches(tiling: _Tiling) -> tuple[Any, list[Any]]:
    spots, cell, tiles, _ = tiling
    feet, slopes = np.array([s.position for s in spots]) + LIFT, np.array([s.slope for s in spots])
    # The feet are over a slope, since the capsule's foot is round.
    feet[:, 2] -= cell / CELL * (np.hypot(1, np.hypot(*slopes.T)) - 1)
    halves, colors = zip(*(tiles[spot.kind] for spot in spots), strict=True)
    shares = np.clip(np.sqrt([spot.area for spot in spots]) / cell, 0.4, 1)
    plans = TILE * (np.array(halves) * shares * cell)[:, None, None]
    corners = feet[:, None] + np.dstack([plans, (plans * slopes[:, None]).sum(axis=2)])
    shades = np.ones((len(spots), 4), np.float32)  # Or a ramp would be lost in the floor.
    shades[:, :3] = np.clip(1 - slopes @ SHADING - np.hypot(*slopes.T) / 4, 0.6, 1.1)[:, None]
    content: Any = {
        "pos": corners.reshape(-1, 3).astype(np.float32),
        "color": np.repeat(np.array(colors, np.float32) * shades, len(TILE), axis=0),
    }
    is_marked = [spot.is_trap and not spot.is_margin for spot in spots]
    traps = feet[is_marked][:, None] + TRAP_MARK * cell + LIFT
    return batch_for_shader(gpu.shader.from_builtin("FLAT_COLOR"), "TRIS", content), _batches(traps)


def _ledge_batches(stretches: list[Stretch]) -> tuple[list[Any], list[Any], list[Label], Any]:
    """A refused edge is dashed, and a run of one refusal has a label unless it is a mere corner."""
    ends = np.array([(stretch.start, stretch.end) for stretch in stretches]) + LIFT
    is_refused = np.array([bool(stretch.refusal) for stretch in stretches])
    dashes = (ends + ends.mean(axis=1, keepdims=True))[is_refused] / 2
    runs: list[list[Stretch]] = []
    for before, stretch in itertools.pairwise([None, *stretches]):
        if stretch and stretch.refusal:
            goes_on = before and before.refusal == stretch.refusal
            if not (before and goes_on and math.dist(before.end, stretch.start) < 1e-3):
                runs.append([])
            runs[-1].append(stretch)
    reasons = [
        Label(run[len(run) // 2].start, run[0].refusal, paint.RED) for run in runs if len(run) > 1
    ]
    middles = np.array([label.point for label in reasons]).reshape(-1, 3)
    return _batches(ends[~is_refused]), _batches(dashes), reasons, middles
