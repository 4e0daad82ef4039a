"""Bring takes into line with their shot, after its keys have been slid or its rate has changed."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import bpy
import numpy as np

from ...directing.retiming import UNCHANGED, Retiming
from ...formats.takes import Recording, pack
from ...simulation.trace import Trace
from ..takes import store
from ..takes.store import Take
from .runs import ends_at, trace_of
from .sections import Section
from .splicing import Splicer


def follow_slides(root: Splicer, rate: float) -> Retiming:
    """Each take goes to where the user has slid the root's keys. Gives where that takes a frame."""
    sections = [each for each in root.sections if each.blobs]
    delays = [round(float(root.warp(each.first)) - each.first) for each in sections]
    for number, (earlier, later) in enumerate(itertools.pairwise(sections)):
        if earlier.last == later.first:  # Takes that meet go on meeting.
            delays[number + 1] = delays[number]
    if not any(delays):
        return UNCHANGED
    _delay(root.object, sections, delays, rate)
    frames = np.ravel([(each.first, each.last) for each in sections])
    root.conform(slides := Retiming(1.0 * frames, 1.0 * np.repeat(delays, 2)))
    return slides


def at_rate(take: Take, sections: Sequence[Section], rate: float) -> tuple[list[Section], Retiming]:
    """Copies of a root's that keep their times in seconds, and where that takes each frame.

    A take that is no part of the shot leaves it as it is.
    """
    root, scales = take.character, np.array([rate / s.facts.get("rate", rate) for s in sections])
    if (scales == 1).all() or not any(take in its for _, its, _ in _takes_in(root, sections, rate)):
        return list(sections), UNCHANGED
    starts = [trace.frame if (trace := trace_of(s, ())) else s.first for s in sections]
    frames, copies = np.array([*starts, sections[-1].last], float), [s.copy() for s in sections]
    retiming = Retiming(frames, np.append(0, np.cumsum(np.diff(frames) * (scales - 1))))
    _delay(root, copies, retiming.delays[:-1].tolist(), rate)
    for section, scale in zip(copies, scales.tolist(), strict=True):
        section.retime(retiming)
        section.blobs.pop("trail", None)
        section.facts["rate"] = rate
        for each in store.takes_of(root):
            for row in store.directions_in(each) * (each.origin == section.facts.get("origin")):
                row.offset, row.length = round(row.offset * scale), round(row.length * scale)
    return copies, retiming


def note_trace(section: Section, trace: Trace) -> None:
    section.blobs["take"], section.facts["start_frame"] = pack(Recording(trace)), round(trace.frame)


def _takes_in(
    root: bpy.types.Object, sections: Sequence[Section], rate: float
) -> Iterator[tuple[int, list[Take], Trace]]:
    """For each section: its take's other versions, and unbaked takes that go on from its end."""
    origins = [each.facts.get("origin") for each in sections]
    for number, section in enumerate(sections):
        if trace := trace_of(section, ()):
            takes = [
                take
                for take in store.takes_of(root)
                if take.origin == origins[number]
                or (take.origin not in origins and ends_at(trace, take, rate))
            ]
            yield number, takes, trace


def _delay(
    root: bpy.types.Object, sections: Sequence[Section], delays: Sequence[float], rate: float
) -> None:
    for number, takes, trace in list(_takes_in(root, sections, rate)):
        section, delay = sections[number], delays[number]
        note_trace(section, replace(trace, frame=trace.frame + delay))
        for take in takes if delay else ():
            old, is_baked = take.recording, str(take.revision) == section.facts["revision"]
            moved = replace(old.trace, frame=old.trace.frame + delay)
            store.move_in_time(take, replace(old, trace=moved))
            if is_baked:
                section.facts["revision"] = str(take.revision)
