"""A strip along the timeline, which shows where each stretch of a take's bake came from."""

import functools
from typing import Any

import bpy

from ..animation.sources.timeline import BUILT_IN, CAPTURE, CLIP, PLACED
from ..core import caches
from ..scene.bake import status
from ..scene.context import current
from . import paint, range_bars, time_axis

COLORS = {CAPTURE: paint.GREEN, CLIP: paint.BLUE, PLACED: paint.YELLOW, BUILT_IN: paint.GREY}
TITLES = {CLIP: "Named clips", BUILT_IN: "Built-in"}

_handlers: list[Any] = []


def attach() -> None:
    add: Any = bpy.types.SpaceDopeSheetEditor.draw_handler_add
    _handlers.append(add(_draw, (), "WINDOW", "POST_PIXEL"))


def detach() -> None:
    bpy.types.SpaceDopeSheetEditor.draw_handler_remove(_handlers.pop(), "WINDOW")


def _draw() -> None:
    context = current()
    if not (take := time_axis.shown_take(context)):
        return
    sheet, (bottom, height) = paint.Sheet(), time_axis.strip_of_sources(context)
    for first, last, kind, name in status.stretches_in(take):
        left, right = time_axis.pixels_of(context, first, last)
        left, right = max(left, 0), min(right, context.region.width)
        if left < right:
            sheet.box(left, bottom, max(right - left - sheet.scale, 1), height, COLORS[kind])
        if left < right and height >= sheet.row:
            words = _fitted(name or TITLES[kind], int(right - left - sheet.pad), sheet.scale)
            sheet.words(left + sheet.pad / 2, bottom, words, paint.INK)
    sheet.draw()
    range_bars.draw(context, take)


@caches.of_the_file
@functools.lru_cache(maxsize=512)
def _fitted(words: str, width: int, _scale: float) -> str:
    """Files from one session start alike, so it is the end of a name that is kept."""
    shorter = (words, *("…" + words[cut:] for cut in range(1, len(words) - 3)))
    return next((each for each in shorter if paint.text_width(each) <= width), "")
