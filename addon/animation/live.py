"""Pose a run as it is played, with the same passes as a bake.

A few times a second it poses a short window: the last moments, and what would follow if the input
stayed as it is. Where a new window differs from the last, the difference is inertialized.
"""

import math
from dataclasses import replace

import numpy as np

from ..collision.world import World
from ..core.errors import TraverseError
from ..core.vectors import Floats
from ..replay.sampler import Sampler
from ..simulation.controller import Controller
from ..simulation.trace import Trace
from .pipeline import Poses, Root, pose_take
from .pose_arrays import sampled
from .sources.inertialization import inertialized
from .sources.library import Library
from .sources.timeline import QUICK_FADE, Stride

RATE = 30
PAST, FUTURE = 24, 24
"""In frames at that rate."""
SOONEST, LATEST = 3, 8
"""The frames for which a window is shown: if the input has changed, and if it has not."""


class LiveBody:
    def __init__(self, library: Library) -> None:
        self._library, self._window = library, list[Poses]()
        self._first, self._made, self._cause = 0, 0, object()

    def pose(self, world: World, trace: Trace, tick: float) -> Floats:
        """At a tick, with its fraction. The trace may have grown, or been rewound."""
        now, last = max(tick, 0) / trace.tick_rate * RATE, min(math.ceil(tick), len(trace.commands))
        state, age = trace.states[max(int(tick), 0)], now - self._made
        cause = trace.commands[last - 1][:2] if last > 0 else None, state.respawns
        if not self._window or not 0 <= age < (LATEST if cause == self._cause else SOONEST) or cause[1] != self._respawns:
            goes_on = bool(self._window) and 0 <= age < FUTURE - 2 and cause[1] == self._respawns
            self._plan(world, trace, int(now), goes_on)
            self._cause, self._respawns = cause, cause[1]
        return np.asarray(sampled(self._window[0].poses, np.array([now - self._first]))[0])

    _respawns = 0

    def _plan(self, world: World, trace: Trace, now: int, goes_on: bool) -> None:
        first = max(now - PAST, 0)
        times = np.arange(first, now + FUTURE + 1) / RATE
        begin = int(times[0] * trace.tick_rate)
        sampler = Sampler(_foreseen(world, trace, begin, math.ceil(times[-1] * trace.tick_rate)))
        times -= begin / trace.tick_rate
        root, stride = Root(sampler.position(times), sampler.heading(times)), None
        if goes_on:
            old, frame = self._window[0], first - self._first
            stride = Stride(old.phases[frame], int(old.leads[frame]))
        new = pose_take(self._library, sampler, times, RATE, world, root, (), stride, rounds=2)
        if goes_on:
            cut = now - first + 1
            new.poses[:cut] = old.poses[frame : frame + cut]
            new = new._replace(poses=inertialized(new.poses, {cut: (0, QUICK_FADE * RATE)}))
        self._window, self._first, self._made = [new], first, now


def _foreseen(world: World, trace: Trace, first: int, last: int) -> Trace:
    """Some ticks of a trace, as a trace of their own. Past its end the last command goes on."""
    events = (event._replace(tick=event.tick - first) for event in trace.events if first < event.tick <= last)
    part = replace(
        trace,
        frame=trace.frame_of(first, world.frame_rate),
        commands=trace.commands[first:last],
        states=trace.states[first : last + 1],
        events=list(events),
        probes=trace.probes[first : last + 1],
        touches=trace.touches[first : last + 1],
    )
    try:
        controller = Controller.after(world, part)
    except TraverseError:  # The level has moved into it, so there is no telling.
        return part
    for command in trace.commands[-1:] * (last - first - len(part.commands)):
        controller.tick(command._replace(calls=()))
    return part
