"""Pose a run as it is played, with the same passes as a bake.

Several times a second it poses a short window: the last moments, and what would follow if the input
stayed as it is. That work is spread over a few redraws, while the last window plays on. The
difference between the two is then inertialized.
"""

import math
import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..collision.world import World
from ..core.errors import TraverseError
from ..core.vectors import Floats
from ..core.work import Work
from ..replay.sampler import Sampler
from ..simulation.commands import NO_BUTTONS
from ..simulation.controller import Controller
from ..simulation.trace import Trace
from .pipeline import Frames, Poses, pose_take
from .pose_arrays import sampled
from .sources.inertialization import inertialized
from .sources.library import Library
from .sources.timeline import QUICK_FADE, Stride

RATE = 30
PAST, FUTURE, SHOWN = 16, 28, 12
"""In frames at that rate. A window is replaced after the last, as its end knows no future."""
BUDGET, HURRIED = 0.003, 0.012
"""In seconds. A redraw starts no more passes after the first, or after the second if the capsule
is doing something that was not foreseen."""
ROUNDS = 2


class _Window(NamedTuple):
    made: int
    """The frame that was the present."""
    cause: object
    """What the rest of it was foreseen from."""
    respawns: int
    clips: list[str]
    """The capsule's on each frame."""
    poses: Poses

    @property
    def first(self) -> int:
        return max(self.made - PAST, 0)


class LiveBody:
    def __init__(self, library: Library) -> None:
        self._library, self._shown, self._buttons = library, 0.0, NO_BUTTONS
        self._window: _Window | None = None
        self._work: Work[_Window] | None = None

    def pose(self, world: World, trace: Trace, tick: float) -> Floats:
        """At a tick, with its fraction. The trace may have grown, or been rewound."""
        tick, window = max(tick, 0), self._window
        now, respawns = tick / trace.tick_rate * RATE, trace.states[int(tick)].respawns
        cause = [command[:2] for command in trace.commands[-1:]]
        if window and not (
            window.first <= now < window.made + FUTURE and window.respawns == respawns
        ):
            window = self._work = None
        buttons = trace.states[int(tick)].buttons
        if buttons != self._buttons:  # What is being worked on is out of date already.
            self._work, self._buttons = None, buttons
        if not self._work and not (
            window and window.cause == cause and now < window.made + SHOWN and now >= self._shown
        ):
            self._work = self._posed(world, trace, int(now), cause, window)
        clip, frame = trace.states[int(tick)].clip, int(now) - (window.first if window else 0)
        is_foreseen = window and clip in window.clips[max(frame - 1, 0) : frame + 3]
        deadline, self._shown = time.perf_counter() + (BUDGET if is_foreseen else HURRIED), now
        try:
            # It cannot wait if there is no window to show, or soon will be none.
            while self._work and (
                time.perf_counter() < deadline or not window or now > window.made + 2 * SHOWN
            ):
                next(self._work)
        except StopIteration as done:
            window, self._work = _joined(window, done.value, int(now)), None
        assert window
        self._window = window
        return np.asarray(sampled(window.poses.poses, np.array([max(now - window.first, 0)]))[0])

    def _posed(
        self, world: World, trace: Trace, now: int, cause: object, last: _Window | None
    ) -> Work[_Window]:
        times = np.arange(max(now - PAST, 0), now + FUTURE + 1) / RATE
        ticks = times * trace.tick_rate
        respawns = trace.states[
            min(math.ceil(now * trace.tick_rate / RATE), len(trace.commands))
        ].respawns
        sampler = Sampler(_foreseen(world, trace, int(ticks[0]), math.ceil(ticks[-1])))
        times, stride = times - int(ticks[0]) / trace.tick_rate, None
        if last and (frame := max(now - PAST, 0) - last.first) >= 0:
            stride = Stride(last.poses.phases[frame], int(last.poses.leads[frame]))
        frames = Frames(times, RATE, sampler.position(times), sampler.heading(times))
        poses = yield from pose_take(self._library, sampler, frames, world, (), stride, ROUNDS)
        clips = [sampler.trace.states[tick].clip for tick in sampler.ticks_at(times)]
        return _Window(now, cause, respawns, clips, poses)


def _joined(old: _Window | None, new: _Window, now: int) -> _Window:
    """The new window, going on from what the old one shows on a frame."""
    if old and max(old.first, new.first) < now < new.made + FUTURE - 2:
        poses, cut = new.poses.poses, now - new.first + 1
        poses[cut - 2 : cut] = old.poses.poses[now - old.first - 1 :][:2]
        poses[:] = inertialized(poses, {cut: (0, QUICK_FADE * RATE)})
    return new


def _foreseen(world: World, trace: Trace, first: int, last: int) -> Trace:
    """Some ticks of a trace, as a trace of their own. Past its end the last command goes on."""
    events = (each for each in trace.events if first < each.tick <= last)
    part = replace(
        trace,
        frame=trace.frame_of(first, world.frame_rate),
        commands=trace.commands[first:last],
        states=trace.states[first : last + 1],
        events=[event._replace(tick=event.tick - first) for event in events],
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
