"""Make takes from other takes and from routes, and edit a take's inputs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core import caches, checks, files
from ...core.errors import TraverseError
from ...curves.clock import Clock
from ...directing import input_edits
from ...formats.routes import read_route
from ...formats.takes import Recording
from ...replay import editing
from ...replay.divergence import Divergence, divergence
from ...replay.editing import Span
from ...replay.rerun import rerun
from ...routes.route import LONGEST_ROUTE
from ...routes.runner import Outcome, run_route
from ...simulation.commands import Command
from ...simulation.settings import Settings
from ...simulation.trace import Trace
from .. import units
from ..character import characters
from ..frames import timeline
from ..level import loading
from ..level.names import SceneNames
from . import store
from .store import Take


def _rerun(
    take: Take, old: Recording, settings: Settings, commands: list[Command] | None = None
) -> Recording:
    scene = characters.scene_of(take.character)
    with timeline.preserve_frame(scene), checks.error_context(f'"{take.name}" cannot be run again'):
        trace = rerun(old.trace, world := loading.load_world(scene), settings, commands)
        if commands is not None:
            input_edits.finish_as_before(old.trace, trace, world)
    if old.views is None:
        return Recording(trace)
    ticks = np.arange(len(trace.states)) * old.trace.tick_rate // trace.tick_rate
    return Recording(trace, old.views[np.minimum(ticks, len(old.views) - 1)])


def resimulate(root: bpy.types.Object, take: Take) -> Take:
    """A new take of the same start and inputs, in today's level and with the root's settings."""
    scene, old = characters.scene_of(root), take.recording
    recording = _rerun(take, old, characters.settings_of(root))
    note = describe_divergence(
        scene, recording.trace, divergence(old.trace, recording.trace), take.name
    )
    new = store.add_take(root, recording)
    new.item.ghost, new.item.note = take.uid, note
    if root == take.character:
        store.copy_directions(take, new)
    return new


def describe_divergence(
    scene: bpy.types.Scene, trace: Trace, found: Divergence | None, other: str
) -> str:
    if found is None:
        return f"The same path as {other}"
    frame = trace.first_frame_showing(found.tick, units.frame_rate(scene))
    return f"Leaves the path of {other} on frame {frame}: {found.cause}"


def trim(take: Take, first_frame: float, last_frame: float) -> None:
    """Keep only the part of a take between two frames, on the frames where it is."""
    old, rate = take.recording, units.frame_rate(characters.scene_of(take.character))
    clock = Clock(old.trace, rate)
    first, last = (round(clock.tick_on(checks.frame(frame))) for frame in (first_frame, last_frame))
    if first >= last:
        raise TraverseError(
            f'nothing would be left: "{take.name}" is on frames {clock.first} to {clock.last}'
        )
    views = None if old.views is None else old.views[first : last + 1]
    store.rewrite(take, Recording(editing.part_of(old.trace, first, last, rate), views))
    take.origin = str(take.revision)  # What is left stays on its frames, so nothing moves with it.


class LostMovesError(TraverseError):
    """An edit of an input that was not made, since it has to be said first what it would cost."""


@dataclass(frozen=True)
class _Edit:
    """A run of edits to one span. Each starts from the original, so a drag loses nothing."""

    original: Recording
    original_span: Span
    span: Span
    revision: tuple[str, int]


_edits: dict[str, _Edit] = caches.of_the_file({})


def move_span(take: Take, span: Span, first: int, ticks: int, anyway: bool = False) -> Span:
    """Shift or resize a span as far as it can go, and run the take again. Gives the new span."""
    edit = _edits.get(take.uid)
    if edit is None or (edit.span, edit.revision) != (span, take.revision):
        edit = _Edit(take.recording, span, span, take.revision)
    trace = take.trace
    new = editing.fitted(trace.commands, span, first, ticks, LONGEST_ROUTE * trace.tick_rate)
    if new != span:
        is_back = new == edit.original_span
        store.rewrite(
            take,
            edit.original
            if is_back
            else _replaced(take, edit.original, edit.original_span, new, anyway),
        )
        _edits.clear()
        _edits[take.uid] = _Edit(edit.original, edit.original_span, new, take.revision)
    return new


def delete_span(take: Take, span: Span, anyway: bool = False) -> None:
    store.rewrite(take, _replaced(take, take.recording, span, None, anyway))


def _replaced(take: Take, old: Recording, span: Span, new: Span | None, anyway: bool) -> Recording:
    if span not in editing.spans_of(old.trace.commands):
        raise TraverseError(f'"{take.name}" has no such input')
    edited = _rerun(take, old, old.trace.settings, editing.replaced(old.trace.commands, span, new))
    rate, deleted = units.frame_rate(characters.scene_of(take.character)), None if new else span
    if not anyway and (lost := input_edits.lost_moves(take.trace, edited.trace, rate, deleted)):
        more = f", and {len(lost) - 2} more" * (len(lost) > 2)
        raise LostMovesError(f"that would {' and '.join(lost[:2])}{more}")
    return edited


def import_route(root: bpy.types.Object, path: Path) -> tuple[Take, Outcome]:
    """Run a route file, and keep it as a take. The character fills in what the route leaves out."""
    scene = characters.scene_of(root)
    with checks.error_context(str(path)), timeline.preserve_frame(scene):
        data: Any = files.read_json(path)
        if isinstance(data, dict):
            data = {"character": root.name, **data}
        route = read_route(data, SceneNames(scene))
        outcome = run_route(route, loading.load_world(scene))
    return store.add_take(root, Recording(outcome.trace), path.stem), outcome


def export_route(take: Take, path: Path) -> None:
    files.write_all({path: files.json_writer(take.to_route())})
