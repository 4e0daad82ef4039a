"""Solve notes on a stored take in its scene, and keep what comes of them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ...core import checks
from ...core.work import finish
from ...directing import edits
from ...directing.beats import Beat, moves_of
from ...directing.outcomes import SAME_FRAME, ShortfallError, Solution
from ...directing.plans import Plan, Source
from ...directing.retiming import delays_between
from ...directing.solver import Solver
from ...formats.takes import Recording
from ...replay.divergence import divergence
from ...replay.rerun import rerun
from ...simulation import registry
from ...simulation.trace import Trace
from ..character import characters
from ..frames import timeline
from ..level import loading
from ..takes import store
from ..takes.store import Take


def source_of(take: Take, earlier: tuple[Trace, frozenset[int]] | None = None) -> Source:
    """If the level has changed under it, that is the take refitted, with its own settings."""
    scene, (old, pins) = characters.scene_of(take.character), earlier or (take.trace, take.pins)
    characters.check_local(take.character)
    with (
        timeline.preserve_frame(scene),
        checks.error_context(f'"{take.name}" no longer fits the level'),
    ):
        registry.check_installed(old.settings.abilities)
        world = loading.load_world(scene)
        new = rerun(old, world, old.settings)
        is_same = [each[:2] for each in moves_of(old)] == [each[:2] for each in moves_of(new)]
        if is_same and not divergence(old, new):
            return Source(new, world, True, pins)
        refit = solve(take, edits.refit(old, world, old.settings, pins))
        note = ". ".join(
            filter(None, ["The level had changed, so it was refitted first", refit.note])
        )
        return Source(refit.trace(), world, True, refit.pins, note)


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


def solve_as_shown(take: Take, plan: Plan, preview: Solver) -> Solution:
    """The exact solution if it has the preview's timing, and otherwise the preview's own."""
    try:
        with timeline.preserve_frame(characters.scene_of(take.character)):
            shown = finish(preview.completed())
    except ShortfallError:
        return solve(take, plan)
    with suppress(ShortfallError):
        exact = solve(take, plan)
        if np.abs(exact.frames - shown.frames).max() <= SAME_FRAME:
            return exact
    return shown


def refitted(take: Take) -> Solution:
    scene, settings = characters.scene_of(take.character), characters.settings_of(take.character)
    characters.check_local(take.character)
    with timeline.preserve_frame(scene):
        return solve(take, edits.refit(take.trace, loading.load_world(scene), settings, take.pins))


def keep(
    take: Take, solution: Solution, in_place: bool = False, old: Recording | None = None
) -> Take:
    """As a new take, or in place of that one. Its view and its directions keep to their beats."""
    old, before = old or take.recording, take.trace
    with timeline.preserve_frame(characters.scene_of(take.character)):
        trace = solution.trace()
    (olds, news), rate = solution.frames, solution.plan.source.world.frame_rate
    views = old.views
    if views is not None:
        frames = np.interp(trace.frame_of(np.arange(len(trace.states)), rate), news, olds)  # type: ignore[arg-type]
        ticks = np.rint((frames - old.trace.frame) / rate * old.trace.tick_rate).astype(int)
        views = views[np.clip(ticks, 0, len(views) - 1)]
    ghost = take.item.ghost if in_place else take.uid
    recording = Recording(trace, views)
    if in_place:
        store.rewrite(new := take, recording)
    else:
        store.copy_directions(take, new := store.add_take(take.character, recording))
    # They are where the last edit left them, which need not be the one that was solved from.
    _retime_directions(new, before, trace, rate)
    new.item.ghost, new.item.note, new.item.is_directed = ghost, solution.note, True
    new.pins = solution.pins
    return new


def _retime_directions(take: Take, old: Trace, new: Trace, rate: float) -> None:
    was, delays = delays_between(old, new, rate)

    def moved(frame: int) -> int:
        return frame + round(float(np.interp(frame, was, delays)))

    for row in take.item.placed:
        row.frame = moved(row.frame)
    for row in take.item.styles:
        row.first_frame, row.last_frame = moved(row.first_frame), moved(row.last_frame)
    if choices := take.choices:
        # Capture cannot be stretched, so each step goes whole with the next moment that is known.
        following = np.searchsorted(was[:-1], old.frame + choices.times * rate - 1e-6)
        take.choices = choices.delayed(delays[following] / rate)
