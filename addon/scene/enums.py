"""Blender's lists of choices, filled from the abilities that are installed."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..formats import blend

Items = list[tuple[str, str, str, int]]


@functools.cache  # Blender keeps no reference to the words, so they have to outlive the call.
def items_of(names: tuple[str, ...], released: Sequence[str] = ()) -> Items:
    return [(name, title_of(name), "", blend.number_of(name, released)) for name in names]


@functools.cache
def flag_items_of(names: tuple[str, ...]) -> Items:
    """For a property that stores no number."""
    return [(name, title_of(name), "", 1 << index) for index, name in enumerate(names)]


def live_items(
    names: Callable[[], Iterable[str]], released: Sequence[str] = ()
) -> Callable[[Any, Any], Items]:
    return lambda _self, _context: items_of(tuple(names()), released)


def title_of(name: str) -> str:
    return name.replace("_", " ").capitalize()
