"""Pose a run as it is played, with the same passes as a bake.

Several times a second it poses a short window: the last moments, and what would follow if the input
stayed as it is. Each window goes on from the stride, the pose and the contacts of the last. That
work is spread over a few redraws while the last window plays on, and what the two have come to
differ by is then inertialized.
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
from ..replay.capsule_poses import pose_at
from ..replay.sampler import Sampler
from ..simulation.commands import NO_BUTTONS
from ..simulation.controller import Controller
from ..simulation.trace import Trace
from .body import HIPS, UP, Body
from .pipeline import Frames, Poses, pose_take
from .pose_arrays import PoseArray, rotated, sampled, transforms, yaws
from .sources.history import History
from .sources.inertialization import inertialized
from .sources.library import Library
from .sources.timeline import QUICK_FADE

RATE = 30
PAST, FUTURE, SHOWN = 16, 28, 12
"""In frames at that rate. A window is replaced after the last, as its end knows no future."""
REDRAWS, BUDGET, HURRIED = 60, 0.003, 0.012
"""At so many a second, a redraw starts no more passes after the first time, or after the second
if the capsule is doing something that was not foreseen."""
STRAYED, TRAILING = 0.02, 0.15
"""In metres from where the capsule was foreseen: what counts as that, and how far a body stays."""
ROUNDS = 2


class _Window(NamedTuple):
    made: int
    """The frame that was the present."""
    cause: object
    """What the rest of it was foreseen from."""
    respawns: int
    clips: list[str]
    """The capsule's on each frame."""
    roots: Floats
    """Its position on each frame, and its heading."""
    poses: Poses

    @property
    def first(self) -> int:
        return max(self.made - PAST, 0)

    def foresaw(self, frame: float, clip: str, root: Floats) -> bool:
        place = int(frame) - self.first
        is_near = math.dist(self._roots_at(np.array([frame]))[0, :3], root[:3]) < STRAYED
        return is_near and clip in self.clips[max(place - 1, 0) : place + 3]

    def under(self, body: Body | None, frames: Floats, roots: Floats) -> Floats:
        """Under roots that may not be the foreseen ones. The body stays, so its feet do too."""
        poses = sampled(self.poses.poses, np.maximum(frames - self.first, 0))
        strays = (self._roots_at(frames) - roots)[:, :3] * (1 - UP)
        if not body or np.abs(strays).max() < STRAYED / 20:
            return poses
        offsets = rotated(yaws(-np.radians(roots[:, 3])), TRAILING * np.tanh(strays / TRAILING))
        rig = PoseArray(body.skeleton, poses)
        rig.carry(body.bones[HIPS], transforms(yaws(0 * frames), offsets))
        rig.move_controls()
        return rig.poses

    def history(self, body: Body | None, now: int) -> History:
        made, frames = self.poses, np.arange(max(now - PAST, self.first), now + 1)
        past = frames - self.first
        rows = made.poses[past]
        if body:
            pose = body.read(rows)
            pose.rotate(HIPS, yaws(np.radians(self.roots[past, 3])), np.zeros(3))
            pose.translate(self.roots[past, :3])
            rows = pose.rows()
        return History(frames / RATE, made.phases[past], made.leads[past], rows, made.contacts)

    def _roots_at(self, frames: Floats) -> Floats:
        own = self.first + np.arange(len(self.roots))
        return np.column_stack([np.interp(frames, own, each) for each in self.roots.T])


class LiveBody:
    def __init__(self, library: Library) -> None:
        self._library, self._shown, self._buttons = library, 0.0, NO_BUTTONS
        self._window: _Window | None = None
        self._work: Work[_Window] | None = None

    def pose(self, world: World, trace: Trace, tick: float) -> Floats:
        """At a tick, with its fraction. The trace may have grown, or been rewound."""
        tick, window, body = max(tick, 0), self._window, self._library.body
        now, state = tick / trace.tick_rate * RATE, trace.states[int(tick)]
        position, heading, _ = pose_at(trace, tick)
        root, cause = np.array([*position, heading]), [each[:2] for each in trace.commands[-1:]]
        if window and not (
            window.first <= now < window.made + FUTURE and window.respawns == state.respawns
        ):
            window = self._work = None
        if state.buttons != self._buttons:  # What is being worked on is out of date already.
            self._work, self._buttons = None, state.buttons
        if not self._work and not (
            window and window.cause == cause and self._shown <= now < window.made + SHOWN
        ):
            self._work = self._posed(world, trace, int(now), cause, window)
        is_foreseen = window and window.foresaw(now, state.clip, root)
        # A slow viewport gives it longer, or the body would be several long redraws late.
        redraws, self._shown = max((now - self._shown) * REDRAWS / RATE, 1), now
        deadline = time.perf_counter() + (BUDGET if is_foreseen else HURRIED) * redraws
        try:
            # It cannot wait if there is no window to show, or soon will be none.
            while self._work and (
                time.perf_counter() < deadline or not window or now > window.made + 2 * SHOWN
            ):
                next(self._work)
        except StopIteration as done:
            window, self._work = _joined(body, window, done.value, int(now)), None
        assert window
        self._window = window
        return np.asarray(window.under(body, np.array([now]), root[None])[0])

    def _posed(
        self, world: World, trace: Trace, now: int, cause: object, last: _Window | None
    ) -> Work[_Window]:
        times = np.arange(max(now - PAST, 0), now + FUTURE + 1) / RATE
        ticks = times * trace.tick_rate
        respawns = trace.states[
            min(math.ceil(now * trace.tick_rate / RATE), len(trace.commands))
        ].respawns
        sampler = Sampler(_foreseen(world, trace, math.ceil(ticks[-1])), int(ticks[0]))
        frames = Frames(times, RATE, sampler.position(times), sampler.heading(times))
        history = last.history(self._library.body, now) if last else None
        poses = yield from pose_take(self._library, sampler, frames, world, (), history, ROUNDS)
        clips = [sampler.trace.states[tick].clip for tick in sampler.ticks_at(times)]
        roots = np.column_stack([frames.root_positions, frames.root_headings])
        return _Window(now, cause, respawns, clips, roots, poses)


def _joined(body: Body | None, old: _Window | None, new: _Window, now: int) -> _Window:
    """The new window, going on from what the old one shows on a frame."""
    if old and max(old.first, new.first) < now < new.made + FUTURE - 2:
        poses, cut = new.poses.poses, now - new.first + 1
        poses[cut - 2 : cut] = old.under(body, np.array([now - 1, now]), new.roots[cut - 2 : cut])
        poses[:] = inertialized(poses, {cut: (0, QUICK_FADE * RATE)})
    return new


def _foreseen(world: World, trace: Trace, last: int) -> Trace:
    """A copy of a trace, up to a tick. Past the trace's end, its last command goes on."""
    part = replace(
        trace,
        commands=trace.commands[:last],
        states=trace.states[: last + 1],
        events=trace.events_in(0, last + 1),
        probes=trace.probes[: last + 1],
        touches=trace.touches[: last + 1],
    )
    try:
        controller = Controller.after(world, part)
    except TraverseError:  # The level has moved into it, so there is no telling.
        return part
    for command in trace.commands[-1:] * (last - len(part.commands)):
        controller.tick(command._replace(calls=()))
    return part
