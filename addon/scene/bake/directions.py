"""What the takes of a run ask of the body, and what a bake notes of that."""

import math
import zlib
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ...animation.matching.choices import Choices
from ...animation.signals import interpolated, joined, taken
from ...animation.sources.directions import Directions, Look, Placement
from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...directing.retiming import Retiming
from ..libraries import is_local
from ..motion import directing, libraries
from ..rigs import binding, placed_clips
from ..rigs.performer import Excerpt, Performer
from ..takes import aims
from ..takes.store import Take
from .runs import Part, Run

LOOK_MARGIN = 2.0
"""In seconds: longer than a head takes to turn to its target, or back."""


def excerpts_of(takes: Iterable[Take]) -> list[Excerpt]:
    return [
        placed_clips.excerpt_of(row) for take in takes for row in take.item.placed if row.action
    ]


def directions_of(run: Run, performer: Performer, frame: float | None = None) -> Directions:
    """In the time of the run, or in seconds from a frame."""
    placements, styles, looks, choices = list[Placement](), [], [], list[Choices]()
    start, rate = run.parts[0].trace.frame if frame is None else frame, run.rate
    for part in run.parts:
        if take := part.take:
            end = (part.section.last - start) / rate if part is not run.parts[-1] else math.inf
            placements += _placements(take, performer, start, rate, end)
            styles += directing.style_ranges(take, start, rate)
            looks += [
                _look(take, aim, start, rate, part.warp) for aim in aims.read(take.item.looks)
            ]
            if own := take.choices:
                own = own._replace(times=own.times + (part.trace.frame - start) / rate)
                choices.append(taken(own, own.times < end))
    number = max((part.take.item.performance for part in run.parts if part.take), default=1)
    return Directions(placements, styles, number - 1, joined(choices) if choices else None, looks)


def _placements(
    take: Take, performer: Performer, first: float, rate: float, end: float
) -> Iterable[Placement]:
    for row in (row for row in take.item.placed if row.action):
        if not (clip := performer.extras.get(placed_clips.excerpt_of(row))):
            raise TraverseError(
                f'the placed clip "{row.action.name}" does not move this rig; '
                "remove it under Takes > Placed Clips"
            )
        start = (row.frame - first) / rate
        whole = end - start if row.loop else clip.seconds / row.speed
        seconds = min(whole, row.length / rate or math.inf)
        yield Placement(clip, start, row.speed, seconds, row.loop, row.upper_body)


def _look(take: Take, row: aims.Aim, first: float, rate: float, warp: Retiming) -> Look:
    frames = _frames_of_look(row, rate)
    times, points = (frames - first) / rate, aims.points_of(take, row, warp(frames))
    start, end = ((frame - first) / rate for frame in (row.first_frame, row.last_frame))
    return Look(start, end, lambda at: interpolated(points, times, at))


def _frames_of_look(row: aims.Aim, rate: float) -> Floats:
    margin = math.ceil(LOOK_MARGIN * rate)
    return np.arange(row.first_frame - margin, row.last_frame + margin + 1.0)


def keep_choices(run: Run, choices: Choices) -> None:
    """Each take keeps those from its own start, in its own time."""
    for part in run.parts:
        if part.take and is_local(part.take.character):
            times = choices.times - run.times_at(np.array(part.trace.frame))
            is_own = (times > -1e-6) & (times < part.trace.duration + 1 / run.rate)
            part.take.choices = taken(choices._replace(times=times), is_own)


def ranges_of(part: Part, rate: float) -> list[list[Any]]:
    """For each thing that its take asks for: its first and last frames, and what it is."""
    if not part.take:
        return list(part.section.facts.get("ranges", []))
    item, first, last = part.take.item, part.section.first, part.section.last
    ranges = [[first, last, f"performance {item.performance}"]] * (item.performance > 1)
    ranges += [[row.first_frame, row.last_frame, row.style] for row in item.styles]
    for row in (row for row in item.placed if row.action):
        whole = last - row.frame if row.loop else (row.out_point - row.in_point) / row.speed
        how = row.action.name_full, row.speed, row.in_point, row.out_point, row.loop, row.upper_body
        ranges.append([row.frame, row.frame + round(row.length or whole), repr(how)])
    for row in aims.read(item.looks):
        frames = part.warp(_frames_of_look(row, rate))
        points = aims.points_of(part.take, row, frames).round(3) + 0.0
        points = points if np.ptp(points, axis=0).any() else points[0]
        ranges.append([row.first_frame, row.last_frame, f"look {zlib.crc32(points.tobytes()):x}"])
    return ranges


def facts_of(take: Take) -> dict[str, str]:
    """What the panel compares, to say whether a bake is out of date."""
    return {"placed": _placed_in(take), "directed": _directed_in(take)}


def are_baked(facts: dict[str, Any], take: Take) -> bool:
    """Whether a root's bake was made with all that the take now asks of the body."""
    baked = {"placed": facts.get("placed", "[]"), "directed": facts.get("directed", "")}
    return not binding.rig_of(take.character) or baked == facts_of(take)


def listed_by(root: bpy.types.Object) -> str:
    listed = repr([(name, action.name_full) for name, action in binding.mapped_clips(root)])
    state = libraries.state_of(root)
    return listed + f"{zlib.crc32(repr(state).encode()):x}" * bool(state)


def has_other_clips(facts: dict[str, Any], root: bpy.types.Object) -> bool:
    """Whether the clips or the capture have changed since a root's bake was made."""
    return bool(facts.get("listed", now := listed_by(root)) != now)


def _placed_in(take: Take) -> str:
    rows = take.item.placed
    return repr(
        [(row.action.name_full, row.offset, row.length, row.speed) for row in rows if row.action]
    )


def _directed_in(take: Take) -> str:
    """Nothing for a take that asks no more than which clips play when."""
    item = take.item
    cuts = [(row.trim_start, row.trim_end, row.loop, row.upper_body) for row in item.placed]
    styles = [(row.style, row.offset, row.length) for row in item.styles]
    looks = [(aims.name_of(row), row.offset, row.length) for row in item.looks]
    is_plain = not (any(map(any, cuts)) or styles or looks or item.performance > 1)
    return "" if is_plain else repr((cuts, styles, looks, item.performance))
