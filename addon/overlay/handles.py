"""The handles of the active take on screen: where they are, which is hit, and how they look."""

import functools
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..core import caches
from ..core.errors import TraverseError, sentences
from ..core.vectors import Floats
from ..directing.beats import Beat, beat_on
from ..directing.handles import Handle, handles_of
from ..directing.legs import legs_of
from ..directing.outcomes import Shortfall
from ..play.session import Session
from ..scene import units
from ..scene.character.characters import selected_character
from ..scene.context import Context
from ..scene.directing import listing
from ..scene.libraries import is_local
from ..scene.options import scene_options
from ..scene.takes import store
from ..scene.takes.store import Take
from . import hud, paint
from .hud import on_screen
from .jobs import LEVEL, job_of
from .paint import Color, Sheet

RADIUS, REACH, RUN_REACH = 6.0, 11.0, 6.0
"""In unscaled pixels: a handle, and how near the pointer must be to one, or to a run."""
MOST_DRAWN = 400
ROUND = 14
"""The sides of a disc."""
RUN_MARGIN = 0.15
"""In seconds. A run is not bent nearer than this to its ends."""


class Grip(NamedTuple):
    handle: Handle
    is_frame: bool = False
    """It is the chosen beat's frame that is held, not its place."""


@dataclass
class Preview:
    """What a drag would give."""

    path: Floats = field(default_factory=lambda: np.empty((0, 3)))
    beats: list[Beat] = field(default_factory=list)
    point: Any = None
    words: str = ""
    shortfall: Shortfall | None = None


class Pointer:
    """What the pointer is over, and what it is dragging."""

    over: Grip | None = None
    preview: Preview | None = None


class _Layout(NamedTuple):
    handles: list[Handle]
    points: Floats
    run_ticks: list[int]
    run_points: Floats


@caches.of_the_file
@functools.lru_cache(maxsize=2)
def _layout(take: Take, _revision: object, frame_rate: float) -> _Layout:
    trace, beats = take.shown_trace, take.beats
    handles, margin = handles_of(trace, beats, frame_rate), math.ceil(RUN_MARGIN * trace.tick_rate)
    runs = (leg.run for leg in legs_of(trace, beats))
    ticks = [tick for run in runs for tick in run[margin:-margin]]
    points = np.reshape([trace.states[tick].position for tick in ticks], (-1, 3))
    return _Layout(handles, np.array([handle.point for handle in handles]), ticks, points)


def take_with_handles(context: Context) -> Take | None:
    options = context.scene.is_property_set("traverse") and scene_options(context.scene)
    is_on = options and options.show_handles and options.show_overlays and options.show_path
    if not (is_on and context.mode == "OBJECT" and context.space_data.overlay.show_overlays):
        return None
    if job_of(context) == LEVEL:  # A click there is meant for the level under the path.
        return None
    root = None if Session.current else selected_character(context)
    take = store.active_take(root) if root and is_local(root) else None
    try:
        return take if take and not take.needs else None
    except TraverseError:
        return None


def _pixels_of(context: Context, layout: _Layout) -> Floats:
    """If the next beat's disc would cover it, a jump's triangle goes just over that, and the
    diamond at a move's end goes to its right."""
    pixels, room = on_screen(context, layout.points), 3 * RADIUS * paint.ui_scale()
    extras = np.flatnonzero([not handle.is_disc for handle in layout.handles[:-1]])
    with np.errstate(invalid="ignore"):  # Both may be behind the eye.
        covered = extras[np.hypot(*(pixels[extras] - pixels[extras + 1]).T) < room]
    for number in covered.tolist():
        axis = int(layout.handles[number].is_apex)
        pixels[number, axis] = pixels[number + 1, axis] + room
    return pixels


def _frame_chip(context: Context, take: Take) -> tuple[Grip, float, float, str]:
    """Over the chosen beat: its left, its bottom and its words."""
    index = listing.chosen_index(take)
    beat, scale = take.beats[index], paint.ui_scale()
    [(x, y)], words = on_screen(context, beat.position).tolist(), f"◂ {round(beat.frame)} ▸"
    left = x - paint.text_width(words) / 2 - 7 * scale
    return Grip(Handle(index, beat, beat.position), True), left, y + 14 * scale, words


def chip_box(context: Context, take: Take) -> hud.Box:
    (_, left, bottom, words), sheet = _frame_chip(context, take), Sheet()
    return hud.Box(left, bottom, left + sheet.chip_width(words), bottom + sheet.row)


def boxes_of(context: Context, take: Take) -> list[hud.Box]:
    """What a label must keep off: the handles, and the chosen beat's frame."""
    layout = _layout(take, take.revision, units.frame_rate(context.scene))
    half = 1.5 * RADIUS * paint.ui_scale()
    pixels = _pixels_of(context, layout)
    discs = pixels[_in_region(context, pixels)].tolist()
    around = (hud.Box(x - half, y - half, x + half, y + half) for x, y in discs)
    return [chip_box(context, take), *around]


def grip_at(context: Context, take: Take, x: float, y: float) -> Grip | None:
    rate, scale = units.frame_rate(context.scene), paint.ui_scale()
    layout, chosen = _layout(take, take.revision, rate), listing.chosen_index(take)
    gaps = np.hypot(*(_pixels_of(context, layout) - (x, y)).T)
    # Of handles that lie on each other, the chosen beat's wins, and then any disc.
    favours = [6 * (each.number == chosen) - 4 * (not each.is_disc) for each in layout.handles]
    nearest = (gaps - scale * np.array(favours)).argmin()
    if gaps[nearest] <= REACH * scale:
        return Grip(layout.handles[nearest])
    if chip_box(context, take).holds(hud.Box(x, y, x, y)):
        return _frame_chip(context, take)[0]
    gaps = np.hypot(*(on_screen(context, layout.run_points) - (x, y)).T)
    if gaps.min(initial=np.inf) > RUN_REACH * scale:
        return None
    beat = beat_on(take.shown_trace, layout.run_ticks[gaps.argmin()], rate)
    return Grip(Handle(-1, beat, beat.position))


def draw(context: Context, take: Take, is_hovered: bool) -> None:
    """In pixels."""
    sheet, preview = Sheet(), Pointer.preview
    if preview:
        for x, y in _visible(context, [beat.position for beat in preview.beats]):
            _disc(sheet, x, y, paint.WHITE, 0.7)
        for x, y in _visible(context, [preview.point]):
            color = paint.RED if preview.shortfall else paint.YELLOW
            _disc(sheet, x, y, color, 1.3)
            _label(sheet, context, x, y, preview.words, color)
    else:
        _draw_at_rest(sheet, context, take, Pointer.over if is_hovered else None)
    sheet.draw()


def _draw_at_rest(sheet: Sheet, context: Context, take: Take, over: Grip | None) -> None:
    layout = _layout(take, take.revision, units.frame_rate(context.scene))
    chosen, pixels = listing.chosen_index(take), _pixels_of(context, layout)
    for number in _in_region(context, pixels):
        handle, (x, y) = layout.handles[number], pixels[number].tolist()
        color = paint.ORANGE if handle.beat.is_boosted and not handle.is_disc else paint.WHITE
        _disc(sheet, x, y, paint.YELLOW if handle.number == chosen else color, 1, _sides(handle))
    grip, left, bottom, words = _frame_chip(context, take)
    if hud.free_box(context.area, context.region).holds(chip_box(context, take)):
        colors = (paint.INK, paint.YELLOW) if over == grip else (paint.YELLOW, paint.GROUND)
        sheet.chip(left, bottom, words, *colors)
    if over and not over.is_frame:
        [(x, y)] = on_screen(context, over.handle.point).tolist()
        if over.handle in layout.handles:
            x, y = pixels[layout.handles.index(over.handle)].tolist()
        _disc(sheet, x, y, paint.YELLOW, 1.4, _sides(over.handle))
        _label(sheet, context, x, y, words_for(over.handle, over.handle.beat), paint.WHITE)


def words_for(handle: Handle, beat: Beat) -> str:
    """What a handle sets, with the value that a beat has."""
    if handle.is_apex:
        return f"Height {beat.height:.2f} m"
    if handle.is_end:
        return f"{beat.title}, {round(beat.length or 0, 1):g} frames long"
    return f"{beat.title}, frame {round(beat.frame)}"


def _sides(handle: Handle) -> int:
    return 3 if handle.is_apex else 4 if handle.is_end else ROUND


def _label(sheet: Sheet, context: Context, x: float, y: float, words: str, color: Color) -> None:
    """Under the pointer, a sentence to a line, and clear of the sidebar."""
    free = hud.free_box(context.area, context.region)
    for row, line in enumerate(sentences(words), 2):
        left = max(min(x, free.right - sheet.chip_width(line) - sheet.pad), free.left)
        sheet.chip(left, y - row * sheet.row, line, paint.INK, color)


def _in_region(context: Context, pixels: Floats) -> list[int]:
    size = context.region.width, context.region.height
    found: list[int] = np.flatnonzero(((pixels >= 0) & (pixels <= size)).all(axis=1)).tolist()
    return found[:MOST_DRAWN]


def _visible(context: Context, points: list[Any]) -> list[list[float]]:
    pixels = on_screen(context, points)
    return [pixels[number].tolist() for number in _in_region(context, pixels)]


def _disc(sheet: Sheet, x: float, y: float, color: Color, size: float, sides: int = ROUND) -> None:
    radius = RADIUS * size * sheet.scale * (1 if sides == ROUND else 1.35)
    outline = 1.55 / math.cos(math.pi / sides)
    sheet.polygon(x, y, radius + outline * sheet.scale, sides, paint.INK)
    sheet.polygon(x, y, radius, sides, color)
