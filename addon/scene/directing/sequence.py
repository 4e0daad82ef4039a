"""Move a take along after the one before it, when a note has changed where or when that ends."""

import dataclasses
from typing import NamedTuple

import numpy as np

from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...curves.clock import Clock
from ...directing import edits
from ...directing.retiming import Retiming
from ...formats.takes import Recording
from ...simulation.state import State
from ...simulation.trace import Start, Trace
from ..character import characters
from ..level import loading
from ..takes import store
from ..takes.store import Take
from . import solving

MOVED = 1e-3
"""In metres, metres a second and degrees."""


class Seam(NamedTuple):
    """The moment of a take that the next goes on from, before a note and after it."""

    old_frame: float
    frame: float
    old_state: State
    state: State

    @property
    def displacement(self) -> Floats:
        moved = np.subtract(self.state.position, self.old_state.position)
        return np.asarray(moved * (np.abs(moved).max() > MOVED))

    @property
    def is_as_it_was(self) -> bool:
        old, new = ((*s.position, *s.velocity, s.heading) for s in (self.old_state, self.state))
        return bool(np.abs(np.subtract(new, old)).max() < MOVED)


def seam_of(old: Trace, new: Trace, retiming: Retiming, tick: int | None, rate: float) -> Seam:
    """At a tick of the old take, or else at its end."""
    was, now = len(old.commands), len(new.commands)
    if tick is not None and tick < was:
        was, now = tick, round(Clock(new, rate).tick_on(float(retiming(old.frame_of(tick, rate)))))
    return Seam(old.frame_of(was, rate), new.frame_of(now, rate), old.states[was], new.states[now])


def moved(take: Take, seam: Seam, is_seamless: bool) -> tuple[Take, str]:
    """Gives the take, or its copy if a played one had to be refitted; and what to say of it."""
    old, delay = take.recording, delay_after(seam, is_seamless)
    trace = dataclasses.replace(old.trace, frame=old.trace.frame + delay)
    is_displaced = not seam.is_as_it_was if is_seamless else bool(seam.displacement.any())
    if not (delay or is_displaced):
        return take, ""
    characters.check_local(take.character)
    if delay:
        store.move_in_time(take, Recording(trace, old.views))
    world = loading.load_world(characters.scene_of(take.character))
    if not (is_displaced or world.is_timed):
        return take, f'"{take.name}"'
    plan = edits.refit(trace, world, trace.settings, take.pins)
    if is_seamless:
        plan.start = Start.from_state(seam.state)
    elif is_displaced:
        plan.start = edits.moved_start(trace, tuple(seam.displacement.tolist()))
    try:
        return solving.give(take, solving.solve(take, plan)), f'"{take.name}", which was refitted'
    except TraverseError as error:
        return take, f'"{take.name}", in time alone, since {error}'


def delay_after(seam: Seam, is_seamless: bool) -> float:
    """One that has frames to spare before it stays on whole frames, as the user's keys do."""
    delay = seam.frame - seam.old_frame
    return delay * (abs(delay) > 1e-6) if is_seamless else round(delay)
