"""What a take asks of its body: styles, another performance, and capture that it must not use."""

import math
from typing import Any

import bpy
import numpy as np

from ...animation.matching.choices import steps_at
from ...animation.matching.database import FALLBACK
from ...animation.sources.directions import StyleRange
from ...animation.sources.styles import STYLES
from ...core import checks
from ...core.errors import TraverseError, unknown
from ...curves.clock import Clock
from .. import units
from ..character import characters
from ..takes.store import Take
from . import libraries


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
    first, last = _range_in(take, first_frame, last_frame)
    rows: Any = take.item.styles
    old = [(row.style, row.first_frame, row.last_frame) for row in rows]
    kept = [(each, start, min(end, first - 1)) for each, start, end in old]
    kept += [(each, max(start, last + 1), end) for each, start, end in old]
    rows.clear()
    for each, start, end in sorted([*kept, (name, first, last)], key=lambda row: row[1]):
        if each and start <= end:
            row = rows.add()
            row.style, row.offset, row.length = each, start - take.start_frame, end - start


def _range_in(take: Take, first_frame: object, last_frame: object) -> tuple[int, int]:
    """The part of it that the take has."""
    first, last = (
        round(checks.number(frame, name, -checks.LAST_FRAME, checks.LAST_FRAME))
        for frame, name in ((first_frame, "first_frame"), (last_frame, "last_frame"))
    )
    clock = Clock(take.shown_trace, units.frame_rate(characters.scene_of(take.character)))
    if first > last:
        raise TraverseError(f"the first frame, {first}, is after the last, {last}")
    if last < clock.first or first > clock.last:
        raise TraverseError(
            f'"{take.name}" is on frames {clock.first} to {clock.last}, not {first} to {last}'
        )
    return max(first, clock.first), min(last, clock.last)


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
    first, last = _range_in(take, first_frame, last_frame)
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
