"""Bring takes into line with their shot, after its keys have been slid or its rate has changed."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np

from ...core.checks import LAST_FRAME
from ...directing.retiming import UNCHANGED, Retiming
from ...formats.bakes import pack_trail, unpack_trail
from ...formats.takes import Recording, pack
from ...simulation.trace import Trace
from .. import units
from ..character.characters import scene_of
from ..frames import timeline
from ..libraries import is_local
from ..takes import store
from ..takes.store import Take
from . import dragging
from .runs import ends_at, meeting_tick, trace_of
from .sections import Section, moved_frames, renote
from .splicing import Splicer


def frame_in(take: Take) -> float:
    """The take's own frame that is on show, however its keys have been retimed."""
    follow_slides(root := take.character)
    frame, splicer = timeline.current_frame(scene_of(root)), Splicer(root)
    dragging.line_up_root(splicer)
    warp = next((each.warp for each in splicer.sections if each.take == take.uid), UNCHANGED)
    return float(warp.inverse(frame))


def follow_slides(root: bpy.types.Object) -> None:
    """Each take goes to where the user has slid the root's keys. No key changes.

    A library's takes stay, and so do those whose action is shared. Their warps hold the slide.
    """
    splicer = Splicer(root)
    sections, drags = splicer.sections, dragging.drags_of(splicer)
    reels = [
        (reel.action, reel.sections) for reel in splicer.reels if reel.action and reel.sections
    ]
    is_ours = all(
        is_local(action) and action.users - action.use_fake_user == 1 for action, _ in reels
    )
    if not (drags and is_local(root) and is_ours):
        return
    firsts, lasts = np.transpose(
        [moved_frames(drags.get(s.take, UNCHANGED), s.first, s.last) for s in sections]
    ).tolist()
    delays = [
        first - section.take_frames[0] for first, section in zip(firsts, sections, strict=True)
    ]
    for number, (earlier, later) in enumerate(itertools.pairwise(sections)):
        if earlier.take_frames[1] == later.take_frames[0] and lasts[number] == firsts[number + 1]:
            delays[number + 1] = delays[number]  # Takes that meet go on meeting.
    _delay(root, sections, delays)
    for section, slide in zip(sections, map(Retiming.by, delays), strict=True):
        section.retime_take(slide)
    for action, its in reels:
        renote(action, its)


def convert_takes(new: Take, sections: Sequence[Section]) -> tuple[list[Section], Retiming]:
    """Before a bake at a new frame rate, at which each keeps its time from the scene's start.

    Gives copies of the root's sections as they would be, and where that takes each frame.
    """
    scene = scene_of(root := new.character)
    rate, start = units.frame_rate(scene), scene.frame_start / timeline.stretch(scene)
    scale = rate / next((section.facts["rate"] for section in sections if section.blobs), rate)
    if scale == 1 or not is_local(root):
        return list(sections), UNCHANGED
    frames = np.array([-LAST_FRAME, LAST_FRAME], float)
    conversion = Retiming(frames, (frames - start) * (scale - 1))
    copies = [section.copy() for section in sections]
    traces, origins = [trace_of(s, ()) for s in sections], {s.facts.get("origin") for s in sections}
    # One that was played on from the keys as they were goes where that frame does.
    is_played_on = new.origin not in origins and any(
        trace and meeting_tick(trace, new.trace, rate / scale) for trace in traces
    )
    frame, starts = new.trace.frame, np.array([trace.frame if trace else 0 for trace in traces])
    _delay(root, copies, (conversion(starts) - starts).round(6).tolist())
    if is_played_on:
        _move(new, float(conversion(frame)))
    for section in copies:
        _convert(section, conversion, rate)
    for take in (each for each in store.takes_of(root) if each.origin in origins):
        for row in store.directions_in(take):
            row.offset, row.length = round(row.offset * scale), round(row.length * scale)
    return copies, conversion


def _convert(section: Section, conversion: Retiming, rate: float) -> None:
    """Its body is posed again, and keeps to its old strides."""
    was = section.take_frames[0]
    section.retime(conversion)
    section.retime_take(conversion)
    section.facts["rate"] = rate
    if "trail" in section.blobs:
        first, last = section.take_frames
        places = conversion.inverse(np.arange(first, last + 1.0)) - was
        section.blobs["trail"] = pack_trail(unpack_trail(section.blobs["trail"]).at(places))
        section.facts |= {"body": None, "made_with": [], "is_fresh": False}


def note_trace(section: Section, trace: Trace) -> None:
    section.blobs["take"], section.facts["start_frame"] = pack(Recording(trace)), round(trace.frame)


def _delay(root: bpy.types.Object, sections: Sequence[Section], delays: Sequence[float]) -> None:
    """Their takes, other versions of those, and unbaked takes that go on from their ends."""
    rate, origins = units.frame_rate(scene_of(root)), {s.facts.get("origin") for s in sections}
    moves = []
    for section, delay in zip(sections, delays, strict=True):
        if delay and (trace := trace_of(section, ())):
            moves += [
                (section, take, delay)
                for take in store.takes_of(root)
                if take.origin == section.facts["origin"]
                or (take.origin not in origins and _goes_with(take, section, trace, rate))
            ]
            note_trace(section, replace(trace, frame=trace.frame + delay))
    for section, take, delay in moves:
        is_baked = str(take.revision) == section.facts["revision"]
        _move(take, take.trace.frame + delay)
        if is_baked:
            section.facts["revision"] = str(take.revision)


def _move(take: Take, frame: float) -> None:
    old = take.recording
    store.move_in_time(take, replace(old, trace=replace(old.trace, frame=frame)))


def _goes_with(take: Take, section: Section, trace: Trace, rate: float) -> bool:
    """It goes on from that trace's end, or it is what a trim has left of that."""
    if take.uid != section.take:
        return ends_at(trace, take, rate)
    return take.trace.frame == trace.frame or meeting_tick(trace, take.trace, rate) is not None
