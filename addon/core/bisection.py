"""Find where a condition stops holding. A fixed count of rounds gives the same bits each time."""

from collections.abc import Callable


def bisect(
    holds: Callable[[float], object], inside: float, outside: float, rounds: int
) -> tuple[float, float]:
    """The last value found for which it holds, and the first for which it does not."""
    for _ in range(rounds):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside, outside
