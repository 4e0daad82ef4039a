"""Ranges of a take's frames, each of which asks one thing of it, such as a style or a look."""

from collections.abc import Iterable
from typing import Any, TypeVar

from ...core import checks
from ...core.errors import TraverseError
from ...curves.clock import Clock
from .. import units
from ..character.characters import scene_of
from .store import Take

Row = TypeVar("Row", bound=tuple[Any, int, int])
"""A named tuple of what is asked, and its `first_frame` and `last_frame`."""


def clock_of(take: Take) -> Clock:
    return Clock(take.shown_trace, units.frame_rate(scene_of(take.character)))


def range_in(take: Take, first_frame: object, last_frame: object) -> tuple[int, int]:
    """The part of it that the take has."""
    first, last = (
        round(checks.number(frame, name, -checks.LAST_FRAME, checks.LAST_FRAME))
        for frame, name in ((first_frame, "first_frame"), (last_frame, "last_frame"))
    )
    clock = clock_of(take)
    if first > last:
        raise TraverseError(f"the first frame, {first}, is after the last, {last}")
    if last < clock.first or first > clock.last:
        raise TraverseError(
            f'"{take.name}" is on frames {clock.first} to {clock.last}, not {first} to {last}'
        )
    return max(first, clock.first), min(last, clock.last)


def with_range(rows: Iterable[Row], new: Row) -> list[Row]:
    """In order. What the new one overlaps of the others is cut out of them."""
    kind: Any = type(new)
    kept = [new]
    for what, first, last in rows:
        kept += [kind(what, first, min(last, new[1] - 1)), kind(what, max(first, new[2] + 1), last)]
    return sorted((row for row in kept if row[1] <= row[2]), key=lambda row: row[1])
