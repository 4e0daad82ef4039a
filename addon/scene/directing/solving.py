"""Solve notes on a stored take in its scene, and keep what comes of them."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ...collision.world import World
from ...core import checks
from ...core.vectors import STILL, Floats
from ...core.work import finish
from ...curves.clock import Clock
from ...directing import edits, facing
from ...directing.beats import Beat, moves_of
from ...directing.outcomes import SAME_FRAME, ShortfallError, Solution
from ...directing.plans import Plan, Source
from ...directing.retiming import UNCHANGED, Retiming, retiming_between
from ...directing.solver import Solver
from ...formats.takes import Recording
from ...replay.divergence import divergence
from ...replay.rerun import rerun
from ...simulation import registry
from ...simulation.trace import Trace
from ..bake import runs
from ..character import characters
from ..frames import timeline
from ..level import loading
from ..takes import aims, entrances, store
from ..takes.aims import Aim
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
        new, is_open = rerun(old, world, old.settings), _has_open_start(take, old, world.frame_rate)
        is_same = [each[:2] for each in moves_of(old)] == [each[:2] for each in moves_of(new)]
        if is_same and not divergence(old, new):
            return Source(new, world, True, pins, has_open_start=is_open)
        refit = solve(take, edits.refit(old, world, old.settings, pins))
        note = ". ".join(
            filter(None, ["The level had changed, so it was refitted first", refit.note])
        )
        return Source(refit.trace(), world, True, refit.pins, note, has_open_start=is_open)


def _has_open_start(take: Take, trace: Trace, rate: float) -> bool:
    """It starts on the run, and neither a take nor the root's keys lead up to that."""
    if trace.states[0].input_velocity == STILL:
        return False
    if any(runs.ends_at(other, trace, rate) for other in store.takes_of(take.character)):
        return False
    frame = math.floor(trace.frame)
    before, now = entrances.keyed_placements(take.character, (frame - 1, frame))
    return math.dist(before[:3], now[:3]) * rate < entrances.SLOWEST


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
    take: Take,
    solution: Solution,
    in_place: bool = False,
    old: Recording | None = None,
    faces: Sequence[Aim] | None = None,
) -> Take:
    """As a new take, or in place of that one. It faces the `faces` from now on, if given."""
    ghost = take.item.ghost if in_place else take.uid
    with timeline.preserve_frame(characters.scene_of(take.character)):
        new = keep_trace(take, solution.trace(), solution.plan.source.world, in_place, old, faces)
    new.item.ghost, new.item.note, new.item.is_directed = ghost, solution.note, True
    new.pins = solution.pins
    return new


def keep_trace(
    take: Take,
    trace: Trace,
    world: World,
    in_place: bool,
    old: Recording | None = None,
    faces: Sequence[Aim] | None = None,
) -> Take:
    """Its view and its directions keep to their beats."""
    old, before, rate = old or take.recording, take.trace, world.frame_rate
    with timeline.preserve_frame(characters.scene_of(take.character)):
        # They are where the last edit left them, which need not be the one that was solved from.
        retiming = retiming_between(before, trace, rate)
        faces = [
            Aim(target, *(round(frame) for frame in retiming([first, last])))
            for target, first, last in (aims.read(take.item.faces) if faces is None else faces)
        ]
        trace = facing_in(take, trace, world, faces, retiming)
    views = old.views
    if views is not None:
        frames = retiming_between(old.trace, trace, rate).inverse(_frames_of(trace, rate))
        ticks = np.rint((frames - old.trace.frame) / rate * old.trace.tick_rate).astype(int)
        views = views[np.clip(ticks, 0, len(views) - 1)]
    recording = Recording(trace, views)
    if in_place:
        store.rewrite(new := take, recording)
    else:
        store.copy_directions(take, new := store.add_take(take.character, recording))
        store.keep_frames_of_directions(new, take.start_frame, before.frame, trace.frame)
    _retime_directions(new, retiming, trace.frame, rate)
    aims.write(new.item.faces, faces)
    new.origin = take.origin
    return new


def give(
    take: Take, solution: Solution, old: Recording | None = None, faces: Sequence[Aim] | None = None
) -> Take:
    """A take that was played, or that is a test, is kept, and the notes go on a copy."""
    in_place = take.item.is_directed and not take.item.is_test
    new = keep(take, solution, in_place, old, faces)
    if not in_place:
        new.name = f"{take.name} Directed"
    return new


def unchanged(take: Take) -> Solution:
    """For a note that only changes which way it faces."""
    return solve(take, source_of(take).plan())


def _frames_of(trace: Trace, rate: float) -> Floats:
    return trace.frame + np.arange(len(trace.states)) / trace.tick_rate * rate


def facing_in(
    take: Take, trace: Trace, world: World, faces: Sequence[Aim], retiming: Retiming = UNCHANGED
) -> Trace:
    """A trace that was made from the take, with the directions that those ranges ask for."""
    rate, before = world.frame_rate, take.trace
    frames, directions = _frames_of(trace, rate)[:-1], [STILL] * len(trace.commands)
    for aim in faces:
        # Each tick goes with its nearest frame, so ranges that meet have no gap between them.
        start, stop = np.searchsorted(
            frames, (aim.first_frame - 0.5, aim.last_frame + 0.5)
        ).tolist()
        if aim.target is None:
            was = (
                Clock(before, rate).times_at(retiming.inverse(frames[start:stop]))
                * before.tick_rate
            )
            directions[start:stop] = facing.as_played(before, was, before.tick_rate / rate)
        elif start < stop:
            points = aims.points_of(take, aim, frames[start:stop])
            directions[start:stop] = facing.towards(trace, range(start, stop), points)
    return facing.with_directions(trace, world, directions)


def _retime_directions(take: Take, retiming: Retiming, start: float, rate: float) -> None:
    """They are still on the frames that they had in the old trace."""
    item = take.item
    for row in item.placed:
        row.frame = round(float(retiming(row.frame)))
    for row in (*item.styles, *item.looks):
        row.first_frame, row.last_frame = map(round, retiming([row.first_frame, row.last_frame]))
    if choices := take.choices:
        # Capture cannot be stretched, so each step goes whole with the next moment that is known.
        frames = start + choices.times * rate
        following = np.searchsorted(retiming.frames[:-1], frames - 1e-6)
        take.choices = choices.delayed(retiming.delays[following] / rate)
