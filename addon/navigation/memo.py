"""What has been worked out about a level, kept between questions and through edits.

Each entry is a function of its key and of the geometry in a rectangle, and is charged its ticks
each time that it is used. So an answer, and what a budget allows, never depend on what was kept.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from ..collision.mesh import Piece, boxes_of
from ..core import caches
from ..core.work import Work
from ..routes.steering import Meter

KEPT, MOST_ENTRIES = 6, 1_000_000
SLACK = 0.01
"""In metres. A ray that an object stopped may have ended just short of it."""
MOST_CHANGES = 200
"""With more changed objects than this, it is quicker to start again."""

Value = TypeVar("Value")
Rectangle = tuple[float, float, float, float]
EVERYWHERE: Rectangle = (-math.inf, -math.inf, math.inf, math.inf)


def around(points: Iterable[Sequence[float]], margin: float) -> Rectangle:
    xs, ys, *_ = zip(*points, strict=True)
    return min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin


class Memo:
    def __init__(self, terms: object) -> None:
        self.terms = terms
        self._entries: dict[Hashable, tuple[Any, Rectangle, float]] = {}
        self._pieces: dict[Hashable, Piece] = {}

    def get(
        self, key: Hashable, meter: Meter, make: Callable[[], tuple[Value, Rectangle]]
    ) -> Value:
        if entry := self._entries.get(key):
            meter.ticks += entry[2]
        else:
            before = meter.ticks
            entry = self._entries[key] = (*make(), meter.ticks - before)
        return entry[0]

    def peek(self, key: Hashable) -> Any:
        """None if there is no such entry."""
        return self._entries[key][0] if key in self._entries else None

    def rectangle_of(self, key: Hashable) -> Rectangle:
        return self._entries[key][1]

    def of_the_whole(
        self, key: Hashable, meter: Meter, work: Work[Value], budget: float
    ) -> Work[Value]:
        """For long work that any edit may change. It is not kept if a budget cut it short."""
        if key in self._entries:
            value: Value = self._entries[key][0]
            meter.ticks += self._entries[key][2]
            return value
        before = meter.ticks
        value = yield from work
        if meter.ticks <= budget:
            self._entries[key] = value, EVERYWHERE, meter.ticks - before
        return value

    def follow(self, now: Iterable[Piece]) -> None:
        """Forget what the objects that came, went or moved could have touched."""
        pieces: dict[Hashable, Piece] = {each.key: each for each in now}
        changed = [
            pieces.get(key) or self._pieces[key] for key in pieces.keys() ^ self._pieces.keys()
        ]
        self._pieces = pieces
        if len(changed) > MOST_CHANGES or len(self._entries) > MOST_ENTRIES:
            self._entries.clear()
        elif changed and self._entries:
            keys, stale = list(self._entries), np.zeros(len(self._entries), bool)
            x0, y0, x1, y1 = np.array([entry[1] for entry in self._entries.values()]).T
            for box in boxes_of(changed) + np.repeat([-SLACK, SLACK], 3):
                stale |= (x0 <= box[3]) & (x1 >= box[0]) & (y0 <= box[4]) & (y1 >= box[1])
            for index in np.flatnonzero(stale).tolist():
                del self._entries[keys[index]]


_memos: list[Memo] = caches.of_the_file([])


def memo_of(pieces: Iterable[Piece], terms: object) -> Memo:
    """For some still pieces. `terms` are all else that its entries depend on."""
    memo = next((each for each in _memos if each.terms == terms), None) or Memo(terms)
    _memos[:] = [*(each for each in _memos if each is not memo), memo][-KEPT:]
    memo.follow(pieces)
    return memo
