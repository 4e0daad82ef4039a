"""Where frames are in the Timeline and the Dope Sheet, and the room that is free to draw in."""

from ..play.session import Session
from ..scene.character.characters import selected_character
from ..scene.context import Context
from ..scene.frames import timeline
from ..scene.options import scene_options
from ..scene.takes import store
from ..scene.takes.store import Take
from . import paint

SCROLL_BAR, MARKERS, RULER = 13, 42, 23
"""In unscaled pixels: what is drawn stays over the first two, and under the last."""
THIN = 5
"""In unscaled pixels: the height of the strip of sources if it has no room."""


def shown_take(context: Context) -> Take | None:
    root = None if Session.current else selected_character(context)
    return store.active_take(root) if root and scene_options(context.scene).show_overlays else None


def room(context: Context) -> tuple[float, float]:
    """Its bottom and its top, in the region's pixels."""
    has_markers = context.scene.timeline_markers and context.space_data.show_markers
    scale = paint.ui_scale()
    return (MARKERS if has_markers else SCROLL_BAR) * scale, context.region.height - RULER * scale


def strip_of_sources(context: Context) -> tuple[float, float]:
    """Its bottom and its height. In a low timeline it is thin, or it would hide the row of keys."""
    (bottom, top), sheet = room(context), paint.Sheet()
    thin = THIN * sheet.scale
    return (bottom, sheet.row) if top - bottom > 2 * sheet.row else (top - thin, thin)


def pixels_of(context: Context, first: int, last: int) -> tuple[float, float]:
    """The left and the right of some frames, each of which is as wide as the gap between two."""
    view, stretch = context.region.view2d, timeline.stretch(context.scene)
    left, right = (
        view.view_to_region(frame * stretch, 0, clip=False)[0]
        for frame in (first - 0.5, last + 0.5)
    )
    return left, right


def frame_at(context: Context, x: float) -> float:
    return float(context.region.view2d.region_to_view(x, 0)[0] / timeline.stretch(context.scene))
