"""Pose a run as it is played, with the same passes as a bake.

Several times a second it poses a short window: the last moments, and what would follow if the input
stayed as it is. Each window goes on from the stride, the pose and the contacts of the last. That
work is spread over a few redraws while the last window plays on. What the two have come to differ
by is then faded out, except at a foot that is on the ground.

The first window blends out of the pose that the rig was keyed in. A window that replaces it before
that blend is over takes the rest of the blend's time for its join.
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
from ..simulation.commands import NO_BUTTONS, Command
from ..simulation.controller import Controller
from ..simulation.trace import Trace
from .blending import Neighbour, faded_in
from .body import HIPS, UP, Body, BodyPose
from .matching.choices import Choices
from .path import POSING
from .pipeline import Poses, pose_take
from .pose_arrays import PoseArray, sampled, transforms, yaws
from .signals import taken
from .sources.directions import Directions, Strides
from .sources.history import History, LimbPlan, stepped_on
from .sources.inertialization import inertialized
from .sources.library import Library
from .sources.parting import part_legs
from .sources.timeline import QUICK_FADE
from .strafing import faced_on
from .turning import EASY

RATE = 30
PAST, FUTURE, SHOWN = 16, 28, 12
"""In frames at that rate. A window is replaced after the last, as its end knows no future."""
REDRAWS, BUDGET, HURRIED = 60, 0.003, 0.012
"""At so many a second, a redraw starts no more passes after the first time, or after the second
if the capsule is doing something that was not foreseen."""
STRAYED, TRAILING = 0.02, 0.25
"""In metres from where the capsule was foreseen: what counts as that, and how far a body stays."""
JOINING = QUICK_FADE * RATE
ROUNDS = 2


class Opening(NamedTuple):
    """How a run begins."""

    command: Command = Command()
    """What is foreseen until there has been a tick."""
    pose: Neighbour | None = None
    """What the rig showed, with its two frames at `RATE`."""
    blend: float = 0.0
    """The seconds that it takes to leave that pose."""
    stride: Strides | None = None
    """On its first frame alone."""

    def strides(self, times: Floats) -> Strides:
        strides = Strides.free(len(times))
        if self.stride:
            strides.phases[times == 0], strides.leads[times == 0], _ = self.stride
        return strides

    def blended(self, body: Body | None, made: Poses) -> Poses:
        """Poses from the run's first frame, going on from the rig's."""
        keyed, span = self.pose, self.blend * RATE
        if not keyed or keyed.poses is None:
            return made
        if not (body and self.stride):
            return faded_in(body, made, keyed, 0, span, RATE)
        # They are in step with the bake, which is then as good as an earlier window.
        shown = body.read(keyed.poses)
        shown.rotate(HIPS, yaws(np.radians(keyed.roots[:, 3])), np.zeros(3))
        shown.translate(keyed.roots[:, :3])
        from_before = taken(made, np.arange(-1, len(made.held)).clip(0))
        return taken(_joined(keyed.poses, shown, from_before, 2, span), slice(1, None))


class _Window(NamedTuple):
    made: int
    """The frame that was the present."""
    cause: Command
    """What the rest of it was foreseen from."""
    respawns: int
    clips: list[str]
    """The capsule's on each frame."""
    roots: Floats
    """Its position on each frame, and its heading."""
    solved: Poses
    limbs: LimbPlan
    choices: Choices | None
    poses: Poses
    """As they are shown, after the join. The next window goes on from the solved ones."""
    rows: Floats
    """The rig's poses, under the roots."""

    @property
    def first(self) -> int:
        return max(self.made - PAST, 0)

    def foresaw(self, frame: float, clip: str, root: Floats) -> bool:
        place = int(frame) - self.first
        strays = self._root_at(frame) - root
        is_near = math.hypot(*strays[:3]) < STRAYED and abs(strays[3]) < EASY / 2
        return is_near and clip in self.clips[max(place - 1, 0) : place + 3]

    def under(self, body: Body | None, frame: float, root: Floats) -> Floats:
        """Under a root that may not be the foreseen one. The body stays, so its feet do too."""
        rows = sampled(self.rows, np.array([max(frame - self.first, 0)]))
        strays = self._root_at(frame) - root
        # Height follows the capsule, and a degree moves a foot by about a centimetre.
        if body and np.abs(strays / (1, 1, np.inf, 100)).max() > STRAYED / 20:
            rig, turns = PoseArray(body.skeleton, rows), yaws(np.radians([strays[3], -root[3]]))
            rig.carry(body.bones[HIPS], transforms(turns[:1], turns[1] @ _trailing(strays)))
            rig.move_controls()
            rows = rig.poses
        return np.asarray(rows[0])

    def history(self, body: Body | None, now: int) -> History:
        made, frames = self.solved, np.arange(max(now - PAST, self.first), now + 1)
        past = frames - self.first
        pose = made.of(body).copy(past) if body else None
        plans = self.limbs.contacts, self.limbs.footwork.begun_by(now / RATE), self.choices
        return History(frames / RATE, made.phases[past], made.leads[past], pose, *plans)

    def joined(
        self, body: Body | None, new: Poses, first: int, now: int, roots: Floats, span: float
    ) -> Poses:
        """The next window's poses, going on from what this one shows on a frame."""
        own, cut = np.array([now - 1, now]) - self.first, now + 1 - first
        shown, strays = taken(self.poses, own), self.roots[own] - roots[cut - 2 : cut]
        pose = shown.of(body) if body else None
        if pose:
            pose.translate(_trailing(strays) - strays[:, :3])
        return _joined(shown.bones, pose, new, cut, span)

    def _root_at(self, frame: float) -> Floats:
        own = self.first + np.arange(len(self.roots))
        return np.array([np.interp(frame, own, each) for each in self.roots.T])


def _joined(bones: Floats, shown: BodyPose | None, new: Poses, cut: int, span: float) -> Poses:
    """New poses, going on from the rig's and the body's on the two frames before a cut."""
    bones = np.concatenate([new.bones[: cut - 2], bones, new.bones[cut:]])
    new = new._replace(bones=inertialized(bones, {cut: (0, span)}))
    if not shown:
        return new
    pose = stepped_on(shown, new.of(shown.body), cut, span, new.held)
    return new._replace(positions=pose.positions, rotations=pose.rotations)


def _trailing(strays: Floats) -> Floats:
    return np.asarray(strays[..., :3].clip(-TRAILING, TRAILING) * (1 - UP))


class LiveBody:
    def __init__(self, library: Library, opening: Opening) -> None:
        self._opening = opening
        self._library, self._shown, self._buttons = library, 0.0, NO_BUTTONS
        self._window: _Window | None = None
        self._work: Work[_Window] | None = None

    def pose(self, world: World, trace: Trace, tick: float) -> Floats:
        """At a tick, with its fraction. The trace may have grown, or been rewound."""
        tick, window, body = max(tick, 0), self._window, self._library.body
        now, state = tick / trace.tick_rate * RATE, trace.states[int(tick)]
        position, heading, _ = pose_at(trace, tick)
        root = np.array([*position, heading])
        cause = (trace.commands[-1] if trace.commands else self._opening.command)._replace(calls=())
        if window and not (
            window.first <= now < window.made + FUTURE and window.respawns == state.respawns
        ):
            window = self._work = None
        if state.buttons != self._buttons:  # What is being worked on is out of date already.
            self._work, self._buttons = None, state.buttons
        is_foreseen = window and window.foresaw(now, state.clip, root)
        # A window that is about right plays until its join is over, or the joins would add up.
        life = SHOWN if window and window.cause == cause else JOINING + 1 if is_foreseen else 0
        if not self._work and not (window and self._shown <= now < window.made + life):
            self._work = self._posed(world, trace, int(now), cause, window)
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
            window, self._work = done.value, None
        assert window
        self._window = window
        return window.under(body, now, root)

    def _posed(
        self, world: World, trace: Trace, now: int, cause: Command, last: _Window | None
    ) -> Work[_Window]:
        library, body, first = self._library, self._library.body, max(now - PAST, 0)
        times, rate = np.arange(first, now + FUTURE + 1) / RATE, trace.tick_rate
        respawns = trace.states[min(math.ceil(now * rate / RATE), len(trace.commands))].respawns
        foreseen = _foreseen(world, trace, cause, math.ceil(times[-1] * rate))
        sampler = Sampler(foreseen, int(times[0] * rate))
        roots = np.column_stack([sampler.position(times), sampler.heading(times)])
        ticks = sampler.ticks_at(times).tolist()
        states = [foreseen.states[tick] for tick in ticks]
        history = last.history(body, now) if last else None
        asked = Directions(strides=None if history else self._opening.strides)
        solved, limbs, choices, _ = yield from pose_take(
            library, sampler, times, RATE, world, asked, history, ROUNDS
        )
        yield POSING
        # The last window has played on meanwhile. A respawn is a cut, which nothing is joined over.
        shown, poses = int(self._shown), solved
        lives = {state.respawns for state in states[shown - first - 1 : shown - first + 3]}
        span = max(JOINING, self._opening.blend * RATE - shown)
        if last and max(last.first, first) < shown < now + FUTURE - 2 and len(lives) == 1:
            poses = last.joined(body, solved, first, shown, roots, span)
            if body and faced_on(foreseen, ticks).any():
                part_legs(poses.of(body), shown + 1 - first, now + 2 * SHOWN - first, solved.held)
        elif not first and respawns == trace.states[0].respawns:
            poses = self._opening.blended(body, solved)
        clips, rows = [state.clip for state in states], poses.under(body, roots)
        return _Window(now, cause, respawns, clips, roots, solved, limbs, choices, poses, rows)


def _foreseen(world: World, trace: Trace, command: Command, last: int) -> Trace:
    """A copy of a trace, up to a tick. Past the trace's end, a command goes on."""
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
    for _ in range(last - len(part.commands)):
        controller.tick(command)
    return part
