"""A strip along the timeline, which shows where each stretch of a take's bake came from."""

import functools
from typing import Any

import bpy

from ..animation.sources.timeline import BUILT_IN, CAPTURE, CLIP, PLACED
from ..core import caches
from ..play.session import Session
from ..scene.bake import status
from ..scene.character.characters import selected_character
from ..scene.context import current
from ..scene.frames import timeline
from ..scene.options import scene_options
from ..scene.takes import store
from . import paint

COLORS = {CAPTURE: paint.GREEN, CLIP: paint.BLUE, PLACED: paint.YELLOW, BUILT_IN: paint.GREY}
TITLES = {CLIP: "Named clips", BUILT_IN: "Built-in"}
SCROLL_BAR, MARKERS, RULER, THIN = 13, 32, 23, 5
"""In unscaled pixels: what the strip stays over and under, and its height if it has no room."""

_handlers: list[Any] = []


def attach() -> None:
    add: Any = bpy.types.SpaceDopeSheetEditor.draw_handler_add
    _handlers.append(add(_draw, (), "WINDOW", "POST_PIXEL"))


def detach() -> None:
    bpy.types.SpaceDopeSheetEditor.draw_handler_remove(_handlers.pop(), "WINDOW")


def _draw() -> None:
    context = current()
    root = None if Session.current else selected_character(context)
    if not (
        root and (take := store.active_take(root)) and scene_options(context.scene).show_overlays
    ):
        return
    sheet, region, stretch = paint.Sheet(), context.region, timeline.stretch(context.scene)
    has_markers = context.scene.timeline_markers and context.space_data.show_markers
    bottom = (MARKERS if has_markers else SCROLL_BAR) * sheet.scale
    # In a low timeline it has no names, or it would hide the row of keys.
    top = region.height - RULER * sheet.scale
    has_room = top - bottom > 2 * sheet.row
    height = sheet.row if has_room else THIN * sheet.scale
    bottom = bottom if has_room else top - height
    for first, last, kind, name in status.stretches_in(take):
        ends = ((frame - 0.5) * stretch for frame in (first, last + 1))
        left, right = (region.view2d.view_to_region(end, 0, clip=False)[0] for end in ends)
        left, right = max(left, 0), min(right, region.width)
        if left < right:
            sheet.box(left, bottom, max(right - left - sheet.scale, 1), height, COLORS[kind])
        if left < right and has_room:
            words = _fitted(name or TITLES[kind], int(right - left - sheet.pad), sheet.scale)
            sheet.words(left + sheet.pad / 2, bottom, words, paint.INK)
    sheet.draw()


@caches.of_the_file
@functools.lru_cache(maxsize=512)
def _fitted(words: str, width: int, _scale: float) -> str:
    """Files from one session start alike, so it is the end of a name that is kept."""
    shorter = (words, *("…" + words[cut:] for cut in range(1, len(words) - 3)))
    return next((each for each in shorter if paint.text_width(each) <= width), "")
