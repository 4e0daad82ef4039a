"""The From and To of the active take's looks and faces, which take effect as they are set.

They are arrays on the character, since a change can free a row or copy its take while Blender's
button still points at it.
"""

from collections.abc import Sequence
from typing import Any, cast

import bpy

from ...core.errors import TraverseError
from ..context import redraw_everywhere
from ..properties import TraverseCharacter
from ..takes import store
from ..takes.store import Take
from . import applying, range_edits
from .range_edits import FACES, LOOKS, Span

MOST_ROWS = 32
"""Blender's limit on an array. Any more ranges can still be dragged."""
NAMES = "aim_firsts", "aim_lasts"


def rows_of(take: Take) -> list[Span]:
    return range_edits.spans_of(take, (LOOKS, FACES))


def _frames(data: Any, end: int) -> list[int]:
    try:
        frames = [(row.first, row.last)[end] for row in rows_of(store.take_for_a_field(data))]
    except TraverseError:
        frames = []
    return (frames + [0] * MOST_ROWS)[:MOST_ROWS]


def _set_frames(data: Any, end: int, frames: Sequence[int]) -> None:
    changed = [n for n, old in enumerate(_frames(data, end)) if old != frames[n]]
    try:
        take = store.take_for_a_field(data)
        with applying.showing_refusal(take):
            for span in rows_of(take)[changed[0] : changed[0] + 1] if changed else ():
                range_edits.move(take, span, *_with_end(take, span, end, frames[changed[0]]))
    except TraverseError:
        pass  # The panel shows the refusal.
    redraw_everywhere()


def _with_end(take: Take, span: Span, end: int, frame: int) -> tuple[int, int]:
    """It stops at its neighbours, so the rows keep their order. One end pushes the other."""
    others, (low, high) = range_edits.spans_of(take, [span.kind]), range_edits.limits_of(take, span)
    low = max([low, *(each.last + 1 for each in others[: span.number])])
    high = min([high, *(each.first - 1 for each in others[span.number + 1 :])])
    frame = min(max(frame, low), high)
    return (min(span.first, frame), frame) if end else (frame, max(span.last, frame))


def _field(end: int, name: str, description: str) -> Any:
    return cast(Any, bpy.props).IntVectorProperty(
        name=name,
        description=description,
        size=MOST_ROWS,
        options=set(),
        get=lambda data: _frames(data, end),
        set=lambda data, frames: _set_frames(data, end, frames),
    )


def attach() -> None:
    setattr(TraverseCharacter, NAMES[0], _field(0, "From", "Its first frame"))
    setattr(TraverseCharacter, NAMES[1], _field(1, "To", "Its last frame"))


def detach() -> None:
    for name in NAMES:
        delattr(TraverseCharacter, name)
