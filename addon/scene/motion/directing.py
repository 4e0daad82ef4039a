"""What a take asks of its body: styles, another performance, and capture that it must not use."""

import math
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...animation.matching.choices import steps_at
from ...animation.matching.database import FALLBACK
from ...animation.sources.directions import StyleRange
from ...animation.sources.styles import STYLES
from ...core import checks
from ...core.errors import TraverseError, unknown
from .. import units
from ..character import characters
from ..takes import ranges
from ..takes.store import Take
from . import libraries


class _Styled(NamedTuple):
    style: str
    first_frame: int
    last_frame: int


def styles_for(root: bpy.types.Object) -> list[str]:
    """Its library's, and then the built-in ones."""
    own = {libraries.style_name(row.style) for row in libraries.captures_of(root)}
    return list(dict.fromkeys([*sorted(own - {""}), *STYLES]))


def set_style(take: Take, style: object, first_frame: object, last_frame: object) -> None:
    """What the range overlaps of others is cut out of them."""
    characters.check_local(take.character)
    name, known = libraries.style_name(checks.text(style, "style")), styles_for(take.character)
    if name and name not in known:
        raise unknown("style", name, known)
    rows: Any = take.item.styles
    new = _Styled(name, *ranges.range_in(take, first_frame, last_frame))
    styled = ranges.with_range((_Styled(r.style, r.first_frame, r.last_frame) for r in rows), new)
    rows.clear()
    for each, first, last in (each for each in styled if each.style):
        row = rows.add()
        row.style, row.offset, row.length = each, first - take.start_frame, last - first


def style_ranges(take: Take, first_frame: float, rate: float) -> list[StyleRange]:
    """In seconds from a frame."""
    ranges, known = [], styles_for(take.character)
    for row in take.item.styles:
        if (name := libraries.style_name(row.style)) and name not in known:
            with checks.error_context(f'"{take.name}" has a style on frame {row.first_frame}'):
                raise unknown("style", name, known)
        start, end = ((frame - first_frame) / rate for frame in (row.first_frame, row.last_frame))
        ranges.append(StyleRange(name, start, end))
    return ranges


def set_performance(take: Take, number: int) -> None:
    """It is matched afresh at the next bake."""
    characters.check_local(take.character)
    if not libraries.captures_of(take.character):
        raise TraverseError(f'"{take.character.name}" has no motion capture; add some first')
    take.item.performance, take.choices = number, None


def forbid(take: Take, first_frame: object, last_frame: object) -> list[str]:
    """The capture that plays on those frames. Gives the name of each that it is from."""
    root, rate = take.character, units.frame_rate(characters.scene_of(take.character))
    libraries.check_editable(root)
    first, last = ranges.range_in(take, first_frame, last_frame)
    database, choices = libraries.database_of(root), take.choices
    if not (database and choices):
        raise TraverseError(f'"{take.name}" has not been baked from motion capture')
    start, end = ((frame - take.shown_trace.frame) / rate for frame in (first, last))
    steps = steps_at(choices.times, np.array([start, end]))
    spans = choices.places_in(database)[steps[0] : steps[1] + 1]
    if not len(spans := spans[spans[:, 0] > FALLBACK]):
        raise TraverseError(f"no capture plays on frames {first} to {last}")
    names = []
    for part, span in zip(database.parts_at(spans[:, 0]).tolist(), spans, strict=True):
        entry, (low, high) = database.entry_of(part), span - database.firsts[part]
        libraries.forbid(root, entry.key, math.floor(low), math.ceil(high) + 1)
        names.append(entry.name)
    return list(dict.fromkeys(names))
