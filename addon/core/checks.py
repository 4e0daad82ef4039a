"""Check a user's values. Each function returns the clean value, or says what is wrong."""

import math
import numbers
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .errors import TraverseError, unknown
from .vectors import Vec2, Vec3

FARTHEST = 1_000_000.0
"""Metres from the origin. Out there Blender's own coordinates are 6 cm apart."""
LAST_FRAME = 1_048_574
_NUMBERS: Any = (float, int, numbers.Real)  # The last takes in NumPy's, but is slow to test.


@contextmanager
def error_context(name: str) -> Iterator[None]:
    """Put the place of a fault before its message."""
    try:
        yield
    except TraverseError as error:
        raise TraverseError(f"{name}: {error}") from None


def shown(value: object) -> str:
    """A value as it would be typed in a route, cut short."""
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    spelt = f'"{value}"' if isinstance(value, str) else repr(value)
    return spelt if len(spelt) <= 40 else spelt[:37] + "..."


def coordinates(point: Vec3, form: str = ".2f") -> str:
    return f"({', '.join(format(axis, f'z{form}') for axis in point)})"


def number(value: Any, name: str, low: float = -1e15, high: float = 1e15) -> float:
    if isinstance(value, bool) or not isinstance(value, _NUMBERS):
        raise TraverseError(f"{name} must be a number, not {shown(value)}")
    if not isinstance(value, int) and not math.isfinite(value):
        raise TraverseError(f"{name} must be a finite number, not {shown(value)}")
    if value < low or high < value:
        raise TraverseError(f"{name} must be from {low:,.10g} to {high:,.10g}, not {shown(value)}")
    return float(value)


def whole_number(value: Any, name: str, low: int, high: int) -> int:
    checked = number(value, name, low, high)
    if not checked.is_integer():
        raise TraverseError(f"{name} must be a whole number, not {shown(value)}")
    return int(checked)


def boolean(value: Any, name: str) -> bool:
    if not isinstance(value, bool):
        raise TraverseError(f"{name} must be true or false, not {shown(value)}")
    return value


def text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise TraverseError(f"{name} must be a name in quotes, not {shown(value)}")
    return value


def choice(value: Any, kind: str, options: Collection[str]) -> str:
    """One of the options, whatever its letter case and the spaces round it."""
    typed = text(value, kind)
    if typed in options:
        return typed
    for option in options:
        if option.casefold() == typed.strip().casefold():
            return option
    raise unknown(kind, typed, options)


def mapping(value: Any, name: str, keys: Collection[str], kind: str = "key") -> dict[str, Any]:
    """A dictionary with none but these keys."""
    if not isinstance(value, Mapping):
        raise TraverseError(f"{name} must be an object in {{braces}}, not {shown(value)}")
    for key in value:
        if key not in keys:
            raise unknown(kind, key, keys)
    return dict(value)


def sequence(value: Any, name: str, length: int | None = None) -> list[Any]:
    wanted = "a list" if length is None else f"a list of {length} values"
    # Blender's vectors can be counted and indexed, but belong to no abstract class.
    if isinstance(value, str | bytes | Mapping) or not hasattr(value, "__len__"):
        raise TraverseError(f"{name} must be {wanted}, not {shown(value)}")
    if length is not None and len(value) != length:
        raise TraverseError(f"{name} must be {wanted}, not {len(value)}")
    return list(value)


def point(value: Any, name: str) -> Vec3:
    x, y, z = (number(part, name, -FARTHEST, FARTHEST) for part in sequence(value, name, 3))
    return x, y, z


def pair(value: Any, name: str) -> Vec2:
    x, y = sequence(value, name, 2)
    return number(x, name), number(y, name)


def like(sample: Any, value: Any, name: str, limit: float = 1e15) -> Any:
    """Of the same kind as a sample: a switch, a number, a name, or a tuple of numbers."""
    if isinstance(sample, tuple):
        return tuple(
            number(part, name, -limit, limit) for part in sequence(value, name, len(sample))
        )
    if isinstance(sample, bool):
        return boolean(value, name)
    if isinstance(sample, int):
        return whole_number(value, name, -(2**30), 2**30)
    return text(value, name) if isinstance(sample, str) else number(value, name, -limit, limit)


def frame(value: Any) -> float:
    return number(value, "frame", -LAST_FRAME, LAST_FRAME)


def format_version(value: Any, newest: int) -> int:
    version = whole_number(value, "format", 1, 2**31)
    if version > newest:
        raise TraverseError(
            f"format {version} is from a newer Traverse; this one reads up to format {newest}"
        )
    return version
