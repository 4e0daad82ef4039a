"""What is remembered about the open file. It is forgotten when that or the abilities change."""

from collections.abc import Callable
from typing import Any, TypeVar

Cache = TypeVar("Cache")

_clears: list[Callable[[], object]] = []


def of_the_file(cache: Cache) -> Cache:
    """Takes anything that has `clear`, or a function that is under `lru_cache`."""
    owned: Any = cache
    _clears.append(getattr(owned, "cache_clear", None) or owned.clear)
    return cache


def clear_all() -> None:
    for clear in _clears:
        clear()
