"""Solve notes on a stored take in its scene, and keep what comes of them."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...collision import affine
from ...core import checks
from ...core.errors import TraverseError
from ...core.vectors import Vec3
from ...core.work import Work, finish
from ...directing import edits, marks
from ...directing.anchors import Anchor, fixed
from ...directing.beats import STOP, Beat, beats_of, moves_of
from ...directing.outcomes import Solution
from ...directing.plans import Plan, Source
from ...directing.solver import Solver
from ...formats.takes import Recording
from ...replay.divergence import divergence
from ...replay.rerun import rerun
from ...simulation import registry
from ...simulation.trace import Trace
from ..character import characters
from ..frames import timeline
from ..level import loading
from ..level.names import SceneNames
from ..takes import store
from ..takes.store import Take


def source_of(take: Take, trace: Trace | None = None) -> Source:
    """If the level has changed under it, that is the take refitted, with its own settings."""
    scene, old = characters.scene_of(take.character), trace or take.trace
    characters.check_local(take.character)
    with (
        timeline.preserve_frame(scene),
        checks.error_context(f'"{take.name}" no longer fits the level'),
    ):
        registry.check_installed(old.settings.abilities)
        world = loading.load_world(scene)
        new = rerun(old, world, old.settings)
        if divergence(old, new) or [e[:2] for e in moves_of(old)] != [e[:2] for e in moves_of(new)]:
            new = solve(take, edits.refit(old, world, old.settings)).trace()
    return Source(new, world)


def same_beat(beats: Sequence[Beat], beat: Beat) -> int:
    """The index of a beat among those of a take that has changed a little."""
    alike = [index for index, each in enumerate(beats) if each.type == beat.type]
    return min(alike or range(len(beats)), key=lambda index: abs(beats[index].frame - beat.frame))


def beat_of(take: Take, source: Source, index: Any) -> Beat:
    beats = take.beats
    beat = beats[checks.whole_number(index, "index", -len(beats), len(beats) - 1)]
    return source.beats[same_beat(source.beats, beat)]


def solve(take: Take, plan: Plan) -> Solution:
    with timeline.preserve_frame(characters.scene_of(take.character)):
        return finish(Solver(plan).solve())


def refitted(take: Take) -> Solution:
    scene, settings = characters.scene_of(take.character), characters.settings_of(take.character)
    characters.check_local(take.character)
    with timeline.preserve_frame(scene):
        return solve(take, edits.refit(take.trace, loading.load_world(scene), settings))


def keep(
    take: Take, solution: Solution, in_place: bool = False, old: Recording | None = None
) -> Take:
    """As a new take, or in place of that one. Its view and its placed clips keep to their beats."""
    old, before = old or take.recording, take.trace
    with timeline.preserve_frame(characters.scene_of(take.character)):
        trace = solution.trace()
    (olds, news), rate = solution.frames, solution.plan.source.world.frame_rate
    views = old.views
    if views is not None:
        frames = np.interp(trace.frame_of(np.arange(len(trace.states)), rate), news, olds)  # type: ignore[arg-type]
        ticks = np.rint((frames - old.trace.frame) / rate * old.trace.tick_rate).astype(int)
        views = views[np.clip(ticks, 0, len(views) - 1)]
    # The clips are where the last edit left them, which need not be the one that was solved from.
    was, now = (
        [beat.frame for beat in beats_of(each, rate) if beat.type != STOP]
        for each in (before, trace)
    )
    placed = [
        row.frame + round(float(np.interp(row.frame, was, np.subtract(now, was))))
        for row in take.item.placed
    ]
    ghost = take.item.ghost if in_place else take.uid
    if in_place:
        store.rewrite(new := take, Recording(trace, views))
    else:
        store.copy_placed_clips(
            take, new := store.add_take(take.character, Recording(trace, views))
        )
    for row, frame in zip(new.item.placed, placed, strict=True):
        row.frame = frame
    new.item.ghost, new.item.note, new.item.is_directed = ghost, solution.note, True
    return new


def read_marks(scene: bpy.types.Scene, given: Any) -> list[marks.Mark]:
    rows, names, found = checks.sequence(given, "marks"), SceneNames(scene), []
    if not 0 < len(rows) <= marks.MOST_MARKS:
        raise TraverseError(f"there must be from 1 to {marks.MOST_MARKS} marks, not {len(rows)}")
    for index, row in enumerate(rows):
        with checks.error_context(f"marks[{index}]"):
            mark = checks.mapping(row, "a mark", ("at", "frame"))
            frame = None if mark.get("frame") is None else checks.frame(mark["frame"])
            found.append(marks.Mark(_place(names, mark.get("at")), frame))
    return found


def _place(names: SceneNames, at: Any) -> Anchor:
    """An object's is the middle of its top."""
    if not isinstance(at, bpy.types.Object | str):
        return fixed(checks.point(at, '"at", if it is not an object,'))
    bounds = names.bounds(at if isinstance(at, str) else at.name)

    def top(frame: float) -> Vec3:
        low, high, matrix = bounds.box_on(frame)
        x, y, _, u, v, w = affine.placed_boxes(np.array(low), np.array(high), matrix).tolist()
        return (x + u) / 2, (y + v) / 2, w

    return top


def take_through(root: bpy.types.Object, given: Any) -> Work[Take]:
    """From where the character is on the current frame."""
    scene, settings = characters.scene_of(root), characters.settings_of(root)
    characters.check_local(root)
    frame, wanted = timeline.current_frame(scene), read_marks(scene, given)
    world = loading.load_world(scene)
    start = characters.start_of(scene, root, world.at(frame))
    plan = yield from marks.plan_through(world, settings, start, frame, wanted)
    solution = yield from Solver(plan).solve()
    take = store.add_take(root, Recording(solution.trace()))
    take.item.is_directed = True
    return take
