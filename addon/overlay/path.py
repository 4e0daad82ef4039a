"""A trace's path and event marks, kept on the GPU so that a long one costs a redraw little."""

import bisect
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..replay.windows import Window
from ..simulation.state import State
from ..simulation.trace import Event, Trace
from . import paint, shapes
from .sketch import Label, Stroke

CHUNK_TICKS = 512
DASH_TICKS = 3
LIFT = 0.1
"""In radii. Keeps the line out of the floor."""
LABEL_SECONDS = 1.5
MOST_LABELS = 6


class _Chunk(NamedTuple):
    last: State
    line: Any
    marks: Any


class PathDrawing:
    def __init__(self, is_ghost: bool = False) -> None:
        """A ghost is dashed, and has no marks."""
        self._chunks: dict[int, _Chunk] = {}
        self._is_ghost = is_ghost

    def draw(self, trace: Trace) -> None:
        ticks = len(trace.commands)
        chunks = [
            self._chunk(trace, first, min(first + CHUNK_TICKS, ticks))
            for first in range(0, ticks, CHUNK_TICKS)
        ]
        paint.lines(
            [chunk.line for chunk in chunks if chunk.line],
            paint.GREY if self._is_ghost else paint.BLUE,
        )
        paint.lines([chunk.marks for chunk in chunks if chunk.marks], paint.WHITE, 1.2)

    def _chunk(self, trace: Trace, first: int, last: int) -> _Chunk:
        chunk = self._chunks.get(first)
        # States are never changed, so one that is still the same object vouches for those before.
        if chunk is None or chunk.last is not trace.states[last]:
            radius = trace.settings.radius
            points = np.array([state.position for state in trace.states[first : last + 1]])
            points[:, 2] += LIFT * radius
            events = events_between(trace, first + 1, last)
            cuts = [event.tick - first - 1 for event in events if event.type == "respawn"]
            segments = np.delete(np.stack([points[:-1], points[1:]], axis=1), cuts, axis=0)
            if self._is_ghost:
                segments, events = segments[np.arange(len(segments)) // DASH_TICKS % 2 == 0], []
            marks = shapes.diamonds(
                points[[_tick_of(trace, event) - first for event in events]], radius / 7
            )
            batches = (
                paint.line_batch(p.reshape(-1, 3)) if len(p) else None for p in (segments, marks)
            )
            chunk = self._chunks[first] = _Chunk(trace.states[last], *batches)
        return chunk


def _tick_of(trace: Trace, event: Event) -> int:
    return round(trace.time_of(event) * trace.tick_rate)


def events_between(trace: Trace, first: float, last: float) -> list[Event]:
    start = bisect.bisect_left(trace.events, first, key=lambda event: event.tick)
    return trace.events[start : bisect.bisect_right(trace.events, last, key=lambda e: e.tick)]


def event_labels(trace: Trace, tick: float) -> list[Label]:
    """The names of the events that are nearest in time."""
    reach = LABEL_SECONDS * trace.tick_rate
    near = sorted(
        events_between(trace, tick - reach, tick + reach), key=lambda e: abs(e.tick - tick)
    )
    return [
        Label(
            trace.states[_tick_of(trace, event)].position, event.type.replace("_", " "), paint.WHITE
        )
        for event in near[:MOST_LABELS]
    ]


def tight_presses(trace: Trace, windows: Sequence[Window]) -> tuple[list[Stroke], list[Label]]:
    """A ring at each, with the stretch of the path along which it works."""
    strokes, labels, radius = [], [], trace.settings.radius
    for window in (each for each in windows if each.is_tight):
        first = max(0, window.tick - math.ceil(window.early * trace.tick_rate))
        path = np.array([state.position for state in trace.states[first : window.tick + 1]])
        points = [shapes.segments(path), shapes.ring(window.position, radius)]
        strokes.append(
            Stroke(np.concatenate(points) + np.array([0, 0, LIFT * radius]), paint.RED, 4)
        )
        words = f"{window.type.replace('_', ' ')}: {window.seconds:.2f} s to press"
        labels.append(Label(window.position, words, paint.RED))
    return strokes, labels
