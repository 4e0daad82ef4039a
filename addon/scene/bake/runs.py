"""Takes that meet are one performance, which is called a run. Each has its own frames of it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...core.vectors import Floats
from ...curves.clock import Clock
from ...directing.retiming import UNCHANGED, Retiming
from ...replay.editing import joined, part_of
from ...simulation.trace import Trace
from ..takes import store
from ..takes.store import Take
from .sections import Section, moved_frames

MEETS = 0.02
"""In metres."""


@dataclass(eq=False)
class Part:
    """One take's bake, as it is to be. Both of its sections are on the take's own frames."""

    section: Section
    trace: Trace
    take: Take | None
    """None if it has been deleted since it was baked."""
    old: Section | None = None
    """The bake that it was noted from, whose keys and edits it can keep."""
    old_trace: Trace | None = None
    is_current: bool = False
    """Its trace has just been read from its take, so its section is to say so."""
    warp: Retiming = UNCHANGED
    """From those frames to the scene's, which differ if the user has retimed its keys."""
    retiming: Retiming = UNCHANGED
    """From the frames of the old take to those of this one."""

    @property
    def placed(self) -> Section:
        """A copy of its section, on the scene's frames."""
        section = self.section.copy()
        section.first, section.last = moved_frames(self.warp, section.first, section.last)
        section.warp = self.warp
        return section

    @property
    def frames(self) -> Floats:
        return np.arange(self.section.first, self.section.last + 1.0)

    def cover_trace(self, rate: float) -> None:
        clock = Clock(self.trace, rate)
        self.section.first, self.section.last = clock.first, clock.last


def trace_of(section: Section, takes: Sequence[Take]) -> Trace | None:
    """The one that a root's section was baked from. An earlier release did not keep it."""
    if blob := section.blobs.get("take"):
        return store.recording_in(blob, section.facts["start_frame"]).trace
    same = (take for take in takes if str(take.revision) == section.facts.get("revision"))
    return next((take.trace for take in same), None)


def meeting_tick(earlier: Trace, later: Trace, rate: float) -> int | None:
    """The tick of one take that another goes on from, if it starts where that is on its frame."""
    tick = (later.frame - earlier.frame) / rate * earlier.tick_rate
    if not 0.5 < tick < len(earlier.commands) + earlier.tick_rate / rate + 0.5:
        return None
    state = earlier.states[nearest := min(round(tick), len(earlier.commands))]
    slack = math.hypot(*state.velocity) * abs(tick - nearest) / earlier.tick_rate
    return nearest if math.dist(state.position, later.states[0].position) < MEETS + slack else None


def ends_at(earlier: Trace | Take, later: Trace | Take, rate: float) -> bool:
    """Whether one goes on from the end of another."""
    # Unpacking a take is slow, so its frames are looked at first.
    (start, seconds), (frame, _) = (
        (each.start_frame, each.item.seconds)
        if isinstance(each, Take)
        else (each.frame, each.duration)
        for each in (earlier, later)
    )
    if abs(start + seconds * rate - frame) > 1:
        return False
    first, second = (each.trace if isinstance(each, Take) else each for each in (earlier, later))
    return meeting_tick(first, second, rate) is not None


def is_seamless(earlier: Trace, later: Trace, rate: float) -> bool:
    """Whether their ticks follow on, so that they can be one trace."""
    if (tick := meeting_tick(earlier, later, rate)) is None or earlier.tick_rate != later.tick_rate:
        return False
    is_on_time = abs(earlier.frame_of(tick, rate) - later.frame) < 1e-3
    return is_on_time and abs(earlier.states[tick].heading - later.states[0].heading) < 1


@dataclass
class Run:
    parts: list[Part]
    rate: float

    @cached_property
    def trace(self) -> Trace:
        trace = self.parts[0].trace
        for part in self.parts[1:]:
            tick = round(Clock(trace, self.rate).tick_on(part.trace.frame))
            trace = joined(part_of(trace, 0, tick, self.rate), part.trace)
        if (last := self.parts[-1].section.last) < Clock(trace, self.rate).last:
            tick = math.floor(Clock(trace, self.rate).tick_on(last) + 1e-6)
            trace = part_of(trace, 0, tick, self.rate)
        return trace

    @property
    def first(self) -> int:
        return self.parts[0].section.first

    @property
    def last(self) -> int:
        return self.parts[-1].section.last

    @property
    def frames(self) -> Floats:
        return np.arange(self.first, self.last + 1.0)

    @property
    def warp(self) -> Retiming:
        if all(part.warp is UNCHANGED for part in self.parts):
            return UNCHANGED
        warps = (part.warp.between(part.section.first, part.section.last) for part in self.parts)
        return Retiming(*np.hstack([(each.frames, each.delays) for each in warps]))

    @property
    def ends(self) -> list[int]:
        """Its first and last frames in the scene."""
        return moved_frames(self.warp, self.first, self.last)

    def slice_of(self, part: Part) -> slice:
        return slice(part.section.first - self.first, part.section.last - self.first + 1)

    def times_at(self, frames: Floats) -> Floats:
        return (frames - self.parts[0].trace.frame) / self.rate

    def bare_sections(self) -> list[Section]:
        """For an object other than the root."""
        return [replace(part.placed, facts={}, blobs={}) for part in self.parts]

    @staticmethod
    def of(take: Take, rate: float) -> "Run":
        clock = Clock(trace := take.trace, rate)
        return Run(
            [Part(Section(take.uid, clock.first, clock.last), trace, take, is_current=True)], rate
        )


def runs_of(parts: Sequence[Part], rate: float) -> Iterator[Run]:
    start = 0
    for number, part in enumerate(parts, 1):
        later = parts[number] if number < len(parts) else None
        is_next = (
            later
            and later.section.first == part.section.last
            and later.placed.first == part.placed.last
        )
        if not (later and is_next and is_seamless(part.trace, later.trace, rate)):
            yield Run(list(parts[start:number]), rate)
            start = number
