"""What has been worked out about a level, kept between questions and through edits.

Each entry is a function of its key and of the geometry in a rectangle, and is charged its ticks
each time that it is used. So an answer, and what a budget allows, never depend on what was kept.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import numpy as np

from ..collision.mesh import Piece, boxes_of
from ..collision.world import World
from ..core import caches
from ..core.vectors import Vec3
from ..routes.steering import Meter

KEPT, MOST_ENTRIES = 3, 1_000_000
SLACK = 0.01
"""In metres. A ray that an object stopped may have ended just short of it."""
MOST_CHANGES = 200
"""With more changed objects than this, it is quicker to start again."""

Value = TypeVar("Value")
Rectangle = tuple[float, float, float, float]


def around(points: Iterable[Vec3], margin: float) -> Rectangle:
    xs, ys, _ = zip(*points, strict=True)
    return min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin


class Memo:
    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Any, Rectangle, int]] = {}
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

    def follow(self, world: World) -> None:
        """Forget what the objects that came, went or moved could have touched."""
        pieces: dict[Hashable, Piece] = {each.key: each for each in (*world.pieces, *world.volumes)}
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


_memos: OrderedDict[Hashable, Memo] = caches.of_the_file(OrderedDict())


def memo_of(world: World, terms: Hashable) -> Memo:
    """`terms` are all else that its entries depend on."""
    key = terms, world.lowest
    memo = _memos[key] = _memos.pop(key) if key in _memos else Memo()
    while len(_memos) > KEPT:
        _memos.popitem(last=False)
    memo.follow(world)
    return memo
