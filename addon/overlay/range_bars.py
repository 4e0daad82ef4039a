"""A take's looks, faces, styles and placed clips as bars along the timeline, which can be held."""

import math
from typing import ClassVar, NamedTuple

from ..core.errors import TraverseError
from ..scene.bake import status
from ..scene.context import Context
from ..scene.directing import range_edits
from ..scene.directing.range_edits import FACES, LOOKS, PLACED, STYLES, Span
from ..scene.takes.store import Take
from . import paint, time_axis

COLORS = {LOOKS: paint.PINK, FACES: paint.ORANGE, STYLES: paint.WHITE, PLACED: paint.YELLOW}
TALLEST, LABELLED, THINNEST = 18, 13, 4
"""In unscaled pixels: the heights of a lane. One that is under the second has no words."""
GRIP = 7
"""In unscaled pixels: how much of a bar's end can be held."""


class Bar(NamedTuple):
    span: Span
    left: float
    right: float
    bottom: float
    height: float


class Grip(NamedTuple):
    span: Span
    moves_first: bool
    moves_last: bool


class Held:
    span: ClassVar[Span | None] = None
    """The range that is being dragged, on the frames that it would have."""


def bars_of(context: Context, take: Take) -> list[Bar]:
    """Ranges share a lane unless they overlap. The lanes rise from the strip of sources."""
    try:
        spans = range_edits.spans_of(take)
    except TraverseError:
        return []
    lanes: list[list[Span]] = []
    for span in spans:
        free = (
            lane for lane in lanes if all(o.last < span.first or span.last < o.first for o in lane)
        )
        if (lane := next(free, None)) is None:
            lanes.append(lane := [])
        lane.append(span)
    sheet, (bottom, top) = paint.Sheet(), time_axis.room(context)
    if lanes and status.stretches_in(take):
        strip, thickness = time_axis.strip_of_sources(context)
        bottom, top = (strip + thickness, top) if strip == bottom else (bottom, strip)
    # In a low timeline they get thin, or they would hide the first row of keys and take its clicks.
    share = (top - bottom - TALLEST * sheet.scale) / max(len(lanes), 1)
    height = math.floor(min(max(share, THINNEST * sheet.scale), TALLEST * sheet.scale))
    bottom = min(bottom, top - height * len(lanes))
    return [
        Bar(span, *time_axis.pixels_of(context, span.first, span.last), bottom + n * height, height)
        for n, lane in enumerate(lanes)
        for span in lane
    ]


def grip_at(context: Context, take: Take, x: float, y: float) -> Grip | None:
    """A short bar has its ends outside it, so that its middle can still be held."""
    reach, grips = GRIP * paint.ui_scale(), []
    for span, left, right, bottom, height in bars_of(context, take):
        inside = min(reach, (right - left) / 3)
        outside = max(left - x, x - right, 0)
        if bottom <= y < bottom + height and outside <= reach - inside:
            grips.append((outside, Grip(span, x < right - inside, x > left + inside)))
    return min(grips, key=lambda each: each[0])[1] if grips else None


def draw(context: Context, take: Take) -> None:
    # The one that is held has a sheet of its own, or the words of the others would show through.
    held, sheet, over = Held.span, paint.Sheet(), paint.Sheet()
    for bar in bars_of(context, take):
        if held and held[:2] == bar.span[:2]:
            left, right = time_axis.pixels_of(context, held.first, held.last)
            _draw_bar(context, over, bar._replace(left=left, right=right), held.label)
            frames = f"{held.first} to {held.last}"
            x = (
                right
                if right + over.chip_width(frames) < context.region.width
                else left - over.chip_width(frames)
            )
            over.chip(
                x, bar.bottom + (bar.height - over.row) / 2, frames, paint.WHITE, paint.GROUND
            )
        else:
            _draw_bar(context, sheet, bar, bar.span.label)
    sheet.draw()
    over.draw()


def _draw_bar(context: Context, sheet: paint.Sheet, bar: Bar, words: str) -> None:
    span, left, right, bottom, height = bar
    if right < 0 or left > context.region.width:
        return
    edge, color = sheet.scale, COLORS[span.kind]
    width = max(right - left, 3 * edge)
    sheet.box(left, bottom, width, height, paint.INK)
    sheet.box(left + edge, bottom + edge, width - 2 * edge, height - edge, color)
    if height < math.floor(LABELLED * edge):
        return
    if width > 3 * GRIP * edge:
        for x in (left + 4 * edge, right - 5 * edge):
            sheet.box(x, bottom + height / 4, edge, height / 2, paint.EDGE)
    start = max(left, 0) + sheet.pad + edge
    room = min(right, context.region.width) - sheet.pad - start
    shorter = (words, *(words[:cut] + "…" for cut in range(len(words) - 1, 2, -1)))
    fitted = next((each for each in shorter if paint.text_width(each) <= room), "")
    sheet.words(start, bottom + (height - sheet.row) / 2, fitted, paint.INK)
