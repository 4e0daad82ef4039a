"""Decide where a take's bake goes among the others: which it replaces, meets or moves along."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...core.vectors import Floats
from ...curves.clock import Clock
from ...directing.retiming import UNCHANGED, Retiming, retiming_between
from ...simulation.trace import Trace
from .. import units
from ..character.characters import scene_of
from ..directing import sequence
from ..takes import store
from ..takes.store import Take
from . import conforming
from .runs import Part, Run, ends_at, is_seamless, meeting_tick, runs_of, trace_of
from .sections import Section, in_use, moved_frames


@dataclass
class Arrangement:
    own: Part
    runs: list[Run] = field(default_factory=list)
    """In order: all that must be keyed again, in whole or in part."""
    dropped: set[str] = field(default_factory=set)
    retiming: Retiming = UNCHANGED
    """From the scene's frames as they are, to those that the shot will have."""
    displacements: list[tuple[Part, Floats]] = field(default_factory=list)
    """How far the end of each of these has moved, which the keys after it go along with."""
    moved: list[str] = field(default_factory=list)
    """In words, the later takes that have moved."""
    replaced: list[str] = field(default_factory=list)
    """In words, the other takes whose bakes go."""
    is_reset: bool = False
    """Nothing has changed, so it is baked afresh as a way to be rid of one's edits to it."""
    is_evened: bool = False
    """One of those was to its pace."""

    @property
    def kept(self) -> set[str]:
        """The takes whose bakes are lifted out, to be keyed again."""
        return {part.old.take for run in self.runs for part in run.parts if part.old}

    def drops(self, section: Section) -> bool:
        """Also for a section of the rig or the visual, whose root may have lost its own."""
        own = self.own.placed
        first, last = moved_frames(self.retiming, section.first, section.last)
        is_in_the_way = section.take == own.take or own.overlaps(Section(section.take, first, last))
        return section.take not in self.kept and (section.take in self.dropped or is_in_the_way)


def arrange(
    take: Take,
    sections: Sequence[Section],
    dragged: Collection[str],
    is_directed_anew: Callable[[Part], bool],
) -> Arrangement:
    """`sections` are the root's, in order, and the user has just `dragged` the keys of some takes.

    After a note, or at a new frame rate, other takes are changed.
    """
    root = take.character
    rate, takes = units.frame_rate(scene_of(root)), store.takes_of(root)
    converted, conversion = conforming.convert_takes(take, sections)
    [own] = Run.of(take, rate).parts
    arranged, parts = Arrangement(own), []
    known = list(filter(None, (_part_of(section, takes, rate) for section in converted)))
    for part in known:
        facts = part.section.facts
        if conversion is not UNCHANGED:
            part.cover_trace(rate)
        if facts.get("origin", facts["revision"]) == take.origin and not own.old:
            own.old, own.old_trace, own.warp = part.old, part.old_trace, part.warp
        elif part.section.take != take.uid:
            parts.append(part)

    leading = warp_of_leader(take, own.old)
    own.section.facts["is_led"] = leading is not None and leading is not UNCHANGED
    if not own.old:
        ends = (part for part in parts if ends_at(part.trace, take, rate))
        if earlier := next((part for part in ends if part.warp is not UNCHANGED), None):
            own.warp = earlier.warp.between(earlier.section.last, earlier.section.last)
    elif own.old.facts["revision"] != str(take.revision):
        _move_along(arranged, [p for p in parts if p.placed.first > own.warp(own.old.first)], rate)
    elif conversion is UNCHANGED and not leading and not is_directed_anew(own):
        arranged.is_reset, warp = True, own.warp.between(own.old.first, own.old.last)
        if np.ptp(warp.delays):
            arranged.is_evened = True
            _rewarp(arranged, parts, Retiming.by(warp.delays[0]))
    if leading:
        _rewarp(arranged, parts, leading)
    arranged.retiming = conversion.then(arranged.retiming)

    parts = _beside(own, parts, rate)
    arranged.dropped = {part.old.take for part in known if part.old and part.old.blobs}
    arranged.dropped -= {part.old.take for part in parts if part.old}
    runs = list(runs_of(parts, rate))
    place = next(n for n, run in enumerate(runs) if own in run.parts)
    for number, run in enumerate(runs):
        # A neighbour may have to blend anew. The bake of an earlier release stays as it is.
        is_stale = abs(number - place) == 1 or conversion is not UNCHANGED
        is_stale |= any(part.section.take in dragged for part in run.parts)
        is_stale &= all(part.section.blobs for part in run.parts)
        if number == place or is_stale or any(p.trace is not p.old_trace for p in run.parts):
            arranged.runs.append(run)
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


def warp_of_leader(take: Take, baked_as: Section | None) -> Retiming | None:
    """A follower keeps its distance on its leader's own frames, so it must be retimed alike.

    None if the leader has never given it one, so that any timing of its own stays.
    """
    if (leader := take.item.leader) is None:
        return None
    origin = take.item.followed.partition("|")[0]
    baked = {each.take for each in in_use(leader) if each.facts.get("origin") == origin}
    led = (each for each in store.takes_of(leader) if each.uid in baked)
    warp = next((run.warp for run in map(run_with, led) if run), UNCHANGED)
    is_retimed = warp is not UNCHANGED or (baked_as and baked_as.facts.get("is_led"))
    return warp if is_retimed else None


def _part_of(section: Section, takes: Sequence[Take], rate: float) -> Part | None:
    """That keeps a section as it is. At another frame rate, its keys no longer match its take."""
    if section.facts.get("rate", rate) != rate or not (trace := trace_of(section, takes)):
        return None
    take, old = next((each for each in takes if each.uid == section.take), None), section.copy()
    old.first, old.last = section.take_frames
    return Part(old.copy(), trace, take, old, trace, warp=section.warp)


def _meeting_tick(earlier: Trace, warp: Retiming, later: Part, rate: float) -> int | None:
    """As the scene plays the two. `warp` is the earlier one's."""
    frame = float(warp.inverse(later.warp(later.trace.frame)))
    return meeting_tick(earlier, dataclasses.replace(later.trace, frame=frame), rate)


def _beside(own: Part, others: list[Part], rate: float) -> list[Part]:
    """Those that it does not replace, with it among them. Where two meet, the later one plays."""

    def start_of(part: Part) -> float:
        return float(part.warp(part.trace.frame))

    def seam(earlier: Part, later: Part) -> int:
        return math.floor(earlier.warp.inverse(later.warp(later.section.first)) + 1e-3)

    for part in others:
        earlier, later = sorted((own, part), key=start_of)
        if _meeting_tick(earlier.trace, earlier.warp, later, rate) is not None and (
            earlier is not own or seam(own, later) <= own.section.last
        ):
            earlier.section.last = min(seam(earlier, later), Clock(earlier.trace, rate).last)
    parts = [own, *(part for part in others if not own.placed.overlaps(part.placed))]
    parts.sort(key=start_of)
    for earlier, later in itertools.pairwise(parts):
        earlier.section.last = min(earlier.section.last, seam(earlier, later))
    return parts


def _rewarp(arranged: Arrangement, others: list[Part], warp: Retiming) -> None:
    """Its own take gets another warp. If it was baked, what is later keeps time with its end."""
    own = arranged.own
    ends = own.section.first, own.section.last
    if own.old:
        change = own.warp.between(*ends).inverse.then(warp.between(*ends))
        if change.delays.round(3).any():
            arranged.retiming = arranged.retiming.then(change)
            for part in others:
                part.warp = part.warp.then(change)
    own.warp = warp


def _move_along(arranged: Arrangement, later: list[Part], rate: float) -> None:
    """After a note, each later take starts where and when the one before it now leads."""
    part, retimings = arranged.own, []
    for following in (*later, None):
        assert part.old
        assert part.old_trace
        part.retiming = retiming_between(part.old_trace, part.trace, rate)
        tick = _meeting_tick(part.old_trace, part.warp, following, rate) if following else None
        seam = sequence.seam_of(part.old_trace, part.trace, part.retiming, tick, rate)
        # What the note adds is as long in the scene as it is in the take.
        own = part.retiming.between(part.old_trace.frame, seam.old_frame)
        retimings.append(Retiming(part.warp(own.frames), own.delays))
        if part.warp is not UNCHANGED:
            part.warp = part.retiming.inverse.then(part.warp).then(retimings[-1])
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
