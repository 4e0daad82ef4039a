"""Where each moment of a take has gone after a note, so that what is keyed to it can follow."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.vectors import Floats
from ..replay.sampler import Sampler
from ..simulation.trace import Trace
from .beats import Beat, beats_of

SAME_PLACE = 0.08
"""In metres. It allows for a delay that is rounded to a tick, and is less for a slight one."""
TIGHTEST = 0.25
"""The least share of its length that a stretch is squeezed to, so its keys keep their order."""


@dataclass(frozen=True)
class Retiming:
    """Some frames in order, and the frames by which each is later now. It is straight between."""

    frames: Floats
    delays: Floats

    def __call__(self, frames: Floats | Sequence[float] | float) -> Floats:
        return np.asarray(np.add(frames, np.interp(frames, self.frames, self.delays)))

    @property
    def inverse(self) -> "Retiming":
        return self if self is UNCHANGED else Retiming(self.frames + self.delays, -self.delays)

    def then(self, other: "Retiming") -> "Retiming":
        if self is UNCHANGED or other is UNCHANGED:
            return other if self is UNCHANGED else self
        frames = np.union1d(self.frames, self.inverse(other.frames))
        return Retiming(frames, other(self(frames)) - frames)

    def between(self, first: float, last: float) -> "Retiming":
        """All that is earlier or later moves as the nearer of these frames does."""
        frames = np.unique(np.append(self.frames.clip(first, last), (first, last)))
        return Retiming(frames, self(frames) - frames)

    @staticmethod
    def by(delay: float) -> "Retiming":
        return Retiming(np.zeros(1), np.full(1, delay, float))

    @staticmethod
    def in_a_row(parts: Sequence["Retiming"]) -> "Retiming":
        """Of takes that follow one another. What is before the first stays where it is."""
        frames, delays = np.hstack([(each.frames, each.delays) for each in parts])
        room = max(-delays[0] / (1 - TIGHTEST), 0.5)
        frames, delays = np.append(frames[0] - room, frames), np.append(0, delays)
        return Retiming(np.maximum.accumulate(frames), delays)


UNCHANGED = Retiming(np.zeros(1), np.zeros(1))


def retiming_between(old: Trace, new: Trace, rate: float) -> Retiming:
    """It goes by their beats. Between two that have moved apart, it finds where that happened."""
    pairs = _paired(beats_of(old, rate), beats_of(new, rate))
    beats = [(was.frame, now.frame - was.frame) for was, now in pairs]
    knots, before, after = beats[:1], Sampler(old), Sampler(new)
    for (first, early), (last, late) in itertools.pairwise(beats):
        frames = np.arange(first, last)
        if abs(late - early) > 1e-3 and len(frames):
            places = before.position((frames - old.frame) / rate)
            gaps = (places - after.position((frames + d - new.frame) / rate) for d in (early, late))
            near = SAME_PLACE * min(abs(late - early), 1)
            leaves, misses = (np.linalg.norm(each, axis=1) > near for each in gaps)
            start, lost = frames[leaves].min(initial=last) - 1, max(early - late, 0)
            end = min(max(frames[misses].max(initial=first), start + max(lost, 1)), last)
            knots += [(max(min(start, end - lost / (1 - TIGHTEST)), first), early), (end, late)]
        knots.append((last, late))
    return Retiming(*np.transpose(knots))


def _paired(olds: Sequence[Beat], news: Sequence[Beat]) -> Iterator[tuple[Beat, Beat]]:
    """A note keeps every move. Other beats, such as stops, may come and go between those."""
    marks = [[0, *(n for n, beat in enumerate(each) if beat.event)] for each in (olds, news)]
    shared = min(map(len, marks))  # A take that ends in the air may land in only one.
    ends = [*zip(marks[0][:shared], marks[1][:shared], strict=True), (len(olds) - 1, len(news) - 1)]
    for (old, new), (next_old, next_new) in itertools.pairwise(ends):
        yield olds[old], news[new]
        was, now = olds[old + 1 : next_old], news[new + 1 : next_new]
        if [beat.type for beat in was] == [beat.type for beat in now]:
            yield from zip(was, now, strict=True)
    yield olds[-1], news[-1]
