"""Decide where a take's bake goes among the others: which it replaces, meets or moves along."""

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import bpy

from ...core.vectors import Floats
from ...curves.clock import Clock
from ...directing.retiming import UNCHANGED, Retiming, retiming_between
from .. import units
from ..character.characters import scene_of
from ..directing import sequence
from ..takes import store
from ..takes.store import Take
from . import conforming
from .runs import Part, Run, is_seamless, meeting_tick, runs_of, trace_of
from .sections import Section, in_use


@dataclass
class Arrangement:
    own: Part
    runs: list[Run] = field(default_factory=list)
    """In order: all that must be keyed again, in whole or in part."""
    dropped: set[str] = field(default_factory=set)
    retiming: Retiming = UNCHANGED
    """From the frames of the shot as it is, to those that it will have."""
    displacements: list[tuple[Part, Floats]] = field(default_factory=list)
    """How far the end of each of these has moved, which the keys after it go along with."""
    moved: list[str] = field(default_factory=list)
    """In words, the later takes that have moved."""
    replaced: list[str] = field(default_factory=list)
    """In words, the other takes whose bakes go."""
    is_converted: bool = False
    """The shot was baked at another frame rate."""
    is_new: bool = False
    """Its own take has no bake yet, and goes on from none."""

    def drops(self, section: Section) -> bool:
        """Also for a section of the rig or the visual, whose root may have lost its own."""
        own, kept = self.own.section, {p.old.take for r in self.runs for p in r.parts if p.old}
        first, last = self.retiming([section.first, section.last])
        is_in_the_way = section.take == own.take or own.overlaps(first, last)
        return section.take not in kept and (section.take in self.dropped or is_in_the_way)


def arrange(
    root: bpy.types.Object, take: Take, sections: Sequence[Section], warp: Retiming
) -> Arrangement:
    """`sections` are the root's, in order, and `warp` leads from their frames to the scene's.

    After a note, the later takes are changed.
    """
    rate, takes = units.frame_rate(scene_of(root)), store.takes_of(root)
    converted, conversion = conforming.at_rate(take, sections, rate)
    [own] = Run.of(take, rate).parts
    arranged, parts = Arrangement(own, is_converted=conversion is not UNCHANGED), []
    known = list(filter(None, (_part_of(section, takes, rate) for section in converted)))
    for part in known:
        facts = part.section.facts
        if arranged.is_converted:
            part.cover_trace(rate)
        if facts.get("origin", facts["revision"]) == take.origin and not own.old:
            own.old, own.old_trace = part.old, part.old_trace
        elif part.section.take != take.uid:
            parts.append(part)
    if own.old and own.old.facts["revision"] != str(take.revision):
        _move_along(arranged, [part for part in parts if part.section.first > own.old.first], rate)

    arranged.retiming = conversion.then(arranged.retiming)

    arranged.is_new = not (own.old or any(meeting_tick(p.trace, own.trace, rate) for p in parts))
    if arranged.is_new:
        seen = warp.inverse([own.section.first, own.section.last])
        parts = [part for part in parts if not part.section.overlaps(*seen)]
    parts = _beside(own, parts, rate)
    arranged.dropped = {part.old.take for part in known if part.old and part.old.blobs}
    arranged.dropped -= {part.old.take for part in parts if part.old}
    runs = list(runs_of(parts, rate))
    place = next(n for n, run in enumerate(runs) if own in run.parts)
    # A neighbour may have to blend anew. The bake of an earlier release stays as it is.
    arranged.runs = [
        run
        for number, run in enumerate(runs)
        if number == place
        or any(part.trace is not part.old_trace for part in run.parts)
        or (
            (abs(number - place) == 1 or arranged.is_converted)
            and all(part.section.blobs for part in run.parts)
        )
    ]
    gone = {each.take for each in sections if arranged.drops(each)}
    others = (each for each in takes if each.uid in gone and each.origin != take.origin)
    arranged.replaced = [f'"{each.name}"' for each in others]
    return arranged


def run_with(take: Take) -> Run | None:
    """As it is baked, if it is."""
    root = take.character
    takes, rate = store.takes_of(root), units.frame_rate(scene_of(root))
    parts = [_part_of(section, takes, rate) for section in in_use(root, with_blobs=True)]
    runs = runs_of([part for part in parts if part], rate)
    return next((run for run in runs if any(part.take == take for part in run.parts)), None)


def _part_of(section: Section, takes: Sequence[Take], rate: float) -> Part | None:
    """That keeps a section as it is. At another frame rate, its keys no longer match its take."""
    if section.facts.get("rate", rate) != rate or not (trace := trace_of(section, takes)):
        return None
    take = next((each for each in takes if each.uid == section.take), None)
    return Part(section.copy(), trace, take, dataclasses.replace(section), trace)


def _beside(own: Part, others: list[Part], rate: float) -> list[Part]:
    """Those that it does not replace, with it among them. Where two meet, the later one plays."""
    parts = [own]
    for part in others:
        earlier, later = sorted((own, part), key=lambda each: each.trace.frame)
        if meeting_tick(earlier.trace, later.trace, rate) is not None and (
            earlier is not own or later.section.first <= own.section.last
        ):
            earlier.section.last = min(later.section.first, Clock(earlier.trace, rate).last)
    for part in others:
        if not own.section.overlaps(part.section.first, part.section.last):
            parts.append(part)
    parts.sort(key=lambda each: each.trace.frame)
    for earlier, later in itertools.pairwise(parts):
        earlier.section.last = min(earlier.section.last, later.section.first)
    return parts


def _move_along(arranged: Arrangement, later: list[Part], rate: float) -> None:
    """After a note, each later take starts where and when the one before it now leads."""
    part, retimings = arranged.own, []
    for following in (*later, None):
        assert part.old
        assert part.old_trace
        retiming = retiming_between(part.old_trace, part.trace, rate)
        tick = meeting_tick(part.old_trace, following.trace, rate) if following else None
        seam = sequence.seam_of(part.old_trace, part.trace, retiming, tick, rate)
        retimings.append(retiming.until(seam.old_frame))
        # What is past a cut is in another place, and stays there.
        if part.old.facts.get("ends_in_a_cut"):
            seam = seam._replace(state=seam.old_state)
        elif seam.displacement.any():
            arranged.displacements.append((part, seam.displacement))
        if following:
            if following.section.facts.get("starts_with_a_cut"):
                seam = seam._replace(state=seam.old_state)
            _follow(arranged, following, seam, is_seamless(part.old_trace, following.trace, rate))
            (part := following).cover_trace(rate)
    arranged.retiming = Retiming.in_a_row(retimings)


def _follow(arranged: Arrangement, part: Part, seam: sequence.Seam, is_seamless: bool) -> None:
    """The bake of a take that has changed or gone since only moves in time."""
    if part.take and str(part.take.revision) == part.section.facts["revision"]:
        take, said = sequence.moved(part.take, seam, is_seamless)
        if said:
            arranged.moved.append(said)
            part.take, part.trace, part.section.take = take, take.trace, take.uid
            part.is_current = True
    elif delay := sequence.delay_after(seam, is_seamless):
        part.trace = dataclasses.replace(part.trace, frame=part.trace.frame + delay)
        conforming.note_trace(part.section, part.trace)
