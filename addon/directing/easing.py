"""The note that makes a start, a stop or a turn gentler.

`eased_runs.py` proposes paths, which know nothing of the level. They are played in order, and the
first that the character can keep to is spliced into the take.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..core.errors import TraverseError, sentence
from ..core.vectors import Floats
from ..kinematics import ballistics
from ..simulation.settings import Settings
from ..simulation.trace import Trace
from .beats import CROUCH, END, STAND, START, STOP, Beat
from .bursts import TURN, Burst, nearest_burst
from .eased_runs import EasedRun, Easer
from .holds import check_length, checked_tick
from .inputs import Inputs
from .legs import gap, path_along
from .outcomes import frames_in_words
from .plans import Plan, Source
from .run_path import RunPath
from .shooting import ACCEPTED
from .splicing import controller_at, obstacle_met, spliced

USUAL = 0.5
"""In seconds: what is added if no length is given."""
LONGEST = 10.0
"""In seconds. With `MOST_PLAYED`, it bounds the work."""
MOST_PLAYED = 24
"""Paths, for one length."""


def suggested_frames(source: Source, frame: float) -> int:
    """Half a second more than it takes now, or as much of that as there is room for."""
    easing = _Easing(source, frame)
    rate = source.world.frame_rate
    usual = math.floor(min(easing.frames + USUAL * rate, LONGEST * rate))
    return easing.most_frames(usual) or usual


def ease(source: Source, frame: float, frames: float) -> Plan:
    """Time that the run and the waits beside it cannot give is added, and all else is later."""
    easing = _Easing(source, frame)
    refusal = f"{easing.name} cannot take {frames_in_words(frames)}"
    if easing.ticks_in(frames) <= len(easing.burst.ticks):
        now = frames_in_words(easing.frames)
        raise TraverseError(f"{refusal}: it takes {now}, and can only be slowed")
    check_length(source.plan(), easing.ticks_in(frames))
    if frames > (longest := LONGEST * source.world.frame_rate):
        raise TraverseError(f"{refusal}: the longest ease is {frames_in_words(longest)}")
    if isinstance(found := easing.tried(frames), Plan):
        return found
    if most := easing.most_frames(math.ceil(frames) - 1):
        raise TraverseError(f"{refusal}: {found}, so it has room for only {frames_in_words(most)}")
    raise TraverseError(f"{easing.name} cannot be eased: {found}")


class _Easing:
    def __init__(self, source: Source, frame: float) -> None:
        self._source, self._plan = source, source.plan()
        self.burst: Burst = nearest_burst(source, checked_tick(self._plan, frame))
        self._easer = Easer(self._plan, self.burst)
        kind, ticks, _ = self.burst
        tick = ticks.stop if kind == STOP else ticks.start
        self.name = f"the {kind} on frame {self._plan.frame_of(tick):.0f}"
        self.frames = self._plan.frame_of(len(ticks)) - self._plan.frame
        """That it takes now."""

    def ticks_in(self, frames: float) -> int:
        return self._plan.tick_on(self._plan.frame + frames)

    def most_frames(self, limit: int) -> int:
        """Whole ones that it can take, by bisection, or else 0."""
        fits, fails = math.floor(self.frames + 0.5), limit + 1
        least, frames = fits, limit
        while fits < frames < fails:
            is_slower = self.ticks_in(frames) > len(self.burst.ticks)
            is_made = is_slower and isinstance(self.tried(frames), Plan)
            fits, fails = (frames, fails) if is_made else (fits, frames)
            frames = min((fits + fails) // 2, 2 * fits + 1)
        return fits * (fits > least)

    def tried(self, frames: float) -> Plan | str:
        """Or else the cause, which is that of the best path."""
        runs, causes = self._easer.runs(self.ticks_in(frames)), list[str]()
        note = f"{sentence(self.name)} takes {frames_in_words(frames)}"
        # The best are much alike, so the rest of the tries are spread over the others.
        places = np.linspace(0, 1, MOST_PLAYED) ** 2 * (len(runs) - 1)
        for run in (runs[n] for n in dict.fromkeys(places.round().astype(int).tolist()) if runs):
            try:
                plan = spliced(self._source, run.part, self._played(run), note, run.is_open)
            except TraverseError as error:
                causes.append(str(error))
            else:
                plan.followers += self._moved_beats(run)
                return plan
        return causes[0] if causes else self._lack_of_room(self.ticks_in(frames))

    def _played(self, run: EasedRun) -> Trace:
        old, part = self._source.trace, run.part
        controller = controller_at(self._source, part.start)
        inputs = Inputs(old, controller)
        inputs.sent, changes = part.start, np.diff(run.velocities, axis=0)
        asked = _asked_for(run.velocities, old.settings)
        path = RunPath(
            run.olds - part.start, run.points, asked, changes, np.zeros(len(asked), bool)
        )
        for command in inputs.run(part, path, leans_on_walls=False):
            controller.tick(command)
        new = controller.trace
        ticks = range(part.start, len(new.commands))
        if not all(state.grounded for state in new.states[part.start :]):
            raise TraverseError("it would run off an edge")
        away = math.dist(path_along(new, ticks)[-1], run.points[-1])
        velocities = np.array([state.input_velocity for state in new.states[part.start :]])
        if away > ACCEPTED or not run.is_kept_to(velocities):
            raise TraverseError(obstacle_met(new, ticks) or "it cannot steer along such a path")
        return new

    def _moved_beats(self, run: EasedRun) -> Iterator[Beat]:
        trace, part = self._source.trace, run.part
        path = path_along(trace, part)
        for beat in self._source.beats:
            if part.start < beat.tick <= part.stop:
                point = run.points[np.searchsorted(run.olds, beat.tick - 1e-6)]
                is_on_way = beat.type == STOP and not run.is_open
                if math.dist(point, path[beat.tick - part.start]) > ACCEPTED and not is_on_way:
                    yield beat

    def _lack_of_room(self, count: int) -> str:
        """The beats on either side. A crouch that is near is one, since it limits the speed."""
        source, (kind, ticks, _) = self._source, self.burst
        fixed = [beat for beat in source.beats if beat.event or beat.type in (START, STOP, END)]
        near = [beat for beat in source.beats if gap(ticks, beat.tick) < count]
        earlier = [*fixed, *(beat for beat in near if beat.type == STAND)]
        later = [*fixed, *(beat for beat in near if beat.type == CROUCH)]
        middle = ticks[len(ticks) // 2]
        before = max((each for each in earlier if each.tick <= middle), key=lambda each: each.tick)
        after = min((each for each in later if each.tick > middle), key=lambda each: each.tick)
        if self._easer.is_too_fast:
            is_crouched = source.trace.states[ticks.stop].crouched
            gait = "go crouched" if is_crouched else "sprint"
            return f"it is faster there than it can {gait}, and can only brake hard"
        first, last = (
            _sizes(np.diff(path_along(source.trace, each), axis=0)).sum()
            for each in (range(before.tick, middle), range(middle, after.tick))
        )
        if kind != TURN:
            return f"its run from {before.name} to {after.name} is only {first + last:.1f} m"
        return f"it is {first:.1f} m after {before.name}, and {last:.1f} m before {after.name}"


def _asked_for(velocities: Floats, settings: Settings) -> Floats:
    """A character with an easing makes only a part of each change that its input asks for."""
    if not settings.easing:
        return velocities
    before = np.concatenate([velocities[:1], velocities[:-1]])
    if settings.instant_direction:
        before = velocities * (_sizes(before) / np.maximum(_sizes(velocities), 1e-9))[:, None]
    left = ballistics.decay(settings.easing, 1 / settings.tick_rate)[0]
    asked = velocities + (velocities - before) * left / (1 - left)
    # It would turn round if it were asked to go backwards.
    return np.asarray(asked * ((asked * velocities).sum(axis=1) > 0)[:, None])


def _sizes(vectors: Floats) -> Floats:
    return np.asarray(np.hypot(*vectors.T))
