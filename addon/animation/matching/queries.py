"""Cut a take's path into steps, say what each asks of the capture, and keep earlier choices."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.vectors import Floats, Integers
from ...curves.sampled_fit import Marks
from ..body import BodyPose
from ..path import BodyPath
from ..signals import dilated, interpolated, taken
from .choices import Choices
from .database import FALLBACK, Database
from .features import Features, Track, exact, paces_of, path_features, pose_features

STEP = 0.1
"""In seconds."""
SAME_QUERY = 0.15
"""The squared distance within which a step still asks what it did."""
SAME_STRIDE = 0.15
"""In leg lengths. A join with the fallback still fits if that has its feet this near."""
LEEWAY = 5
"""The steps to each side of a change that are chosen again with it."""


class Queries(NamedTuple):
    """Each has a row for every step. A jump is one step, from its take-off to its landing."""

    times: Floats
    seconds: Floats
    paths: Features
    paces: Features
    poses: Features
    """Those of the fallback."""
    is_open: Marks
    """Whether capture may play all through it."""
    is_jump: Marks
    styles: Integers
    """Among the database's, with 0 for any that it lacks."""
    strides: Floats
    """How far the fallback has its left foot behind its right, in leg lengths."""
    labels: NDArray[np.str_]
    """All else that a choice depends on. It is chosen again if this changes at all."""


class Wishes(NamedTuple):
    styles: Sequence[str]
    """Of each frame."""
    performance: int
    choices: Choices | None
    """Those that were made before."""
    settled: float
    """In Play, the time up to which they have been shown. They are kept so far, and no further."""


class QueryBuilder:
    def __init__(
        self,
        database: Database,
        path: BodyPath,
        fallback: BodyPose,
        down: Marks,
        is_open: Marks,
        wishes: Wishes,
    ) -> None:
        """The fallback is in the body's own space. It has its feet `down` on some frames."""
        self._database, self.path, self.wishes = database, path, wishes
        body, first, last = fallback.body, path.times[0], path.times[-1]
        flights = [each for each in path.flights if each.end > first and each.start < last]
        self._jumps = [(f.start, f.end) for f in flights if f.from_ground and f.launch and f.impact]
        is_open = is_open & (path.grounded | _during(self._jumps, path))
        self._closed = np.append(0, np.cumsum(~is_open))
        is_crouched = np.array([state.crouched for state in path.states])
        velocities, headings = path.velocities[:, :2] / body.leg, np.radians(path.headings)
        spans = [(each.start, each.end) for each in flights]
        self._track = Track(path.times, velocities, headings, is_crouched, spans)
        joints = body.humanoid.joints.items()
        positions = {name: fallback.positions[:, body.joint_of[bone]] for name, bone in joints}
        self._poses = pose_features(positions, down, path.rate)
        self._strides = (positions["leftFoot"] - positions["rightFoot"])[:, 1] / body.leg
        self._beats = np.unique([first, last + STEP / 2, *itertools.chain(*self._jumps)])
        self._beats = self._beats[self._jump_over(self._beats) < 0]

    def built(self) -> tuple[Queries, Floats]:
        """Also gives the span that each step keeps from the earlier choices, or else NaN."""
        times, spans = self._kept(self.wishes.choices, self.wishes.settled)
        knots = np.union1d(self._beats, times)
        gaps = zip(knots, np.diff(knots), self._is_take_off(knots), strict=False)
        parts = (
            np.linspace(start, start + gap, 1 if is_jump else max(round(gap / STEP), 1), False)
            for start, gap, is_jump in gaps
        )
        steps = np.concatenate(list(parts))
        pins = np.full((len(steps), 2), np.nan)
        pins[np.searchsorted(steps, times)] = spans
        return self._queries(steps), pins

    def _jump_over(self, times: Floats) -> Integers:
        """The number of the jump that each time is in the middle of, or -1."""
        starts, ends = np.reshape(self._jumps, (-1, 2)).T
        numbers = np.searchsorted(starts, times - 1e-6) - 1
        return np.where(times < np.append(ends, -np.inf)[numbers] - 1e-6, numbers, -1)

    def _is_take_off(self, times: Floats) -> Marks:
        return np.isin(times, [start for start, _ in self._jumps])

    def _kept(self, old: Choices | None, settled: float) -> tuple[Floats, Floats]:
        beats, none = self._beats, (np.empty(0), np.empty((0, 2)))
        if old is None:
            return none
        # The choices of other lives are among them.
        old = taken(
            old, (old.times > beats[0] - STEP / 3) & (old.times < self.path.times[-1] + 1e-6)
        )
        # A beat may have moved by part of a frame, and its step goes with it.
        nearest = beats[np.searchsorted((beats[1:] + beats[:-1]) / 2, old.times)]
        times = np.where(np.abs(nearest - old.times) < STEP * 0.3, nearest, old.times)
        is_inside = (times >= beats[0]) & (times < beats[-1]) & (self._jump_over(times) < 0)
        is_inside &= np.diff(times, append=np.inf) > 0
        if not is_inside.any():
            return none
        old, times = taken(old, is_inside), times[is_inside]
        now, spans = self._queries(times), old.places_in(self._database)
        is_fallback = spans[:, 0] == FALLBACK
        is_seam = np.diff(is_fallback, prepend=is_fallback[0])
        styles = self._database.style_of[np.nan_to_num(spans[:, 0]).astype(int)]
        is_lost = np.isnan(spans[:, 0]) | (styles > 0) & (styles != now.styles)
        is_lost |= (now.labels != old.labels) | ~is_fallback & ~now.is_open
        is_changed = is_lost | (np.square(now.paths - old.paths).sum(axis=1) > SAME_QUERY)
        is_changed |= is_seam & (np.abs(now.strides - old.strides) > SAME_STRIDE)
        is_kept = dilated(is_changed, LEEWAY, LEEWAY) == 0
        if np.isfinite(settled):
            is_kept = (times <= settled) & ~is_lost
        return times[is_kept], spans[is_kept]

    def _queries(self, times: Floats) -> Queries:
        path, track, database = self.path, self._track, self._database
        landings = self._beats[np.searchsorted(self._beats, times, "right")]
        is_jump = self._is_take_off(times)
        ends = np.minimum(np.append(times[1:], np.inf), landings)
        ends = np.where(is_jump, landings, np.minimum(ends, times + 1.5 * STEP))
        first, stop = np.searchsorted(path.times, [times - 1e-6, ends - 1e-6])
        names = [self.wishes.styles[frame] for frame in np.minimum(first, len(path) - 1).tolist()]
        numbers = {name: number for number, name in enumerate(database.styles)}
        styles = [numbers.get(name, 0) for name in names]
        # A built-in style changes no choice, so it is not among these.
        labels = [
            f"{self.wishes.performance} {jumps:d} {database.styles[style]}"
            for jumps, style in zip(is_jump.tolist(), styles, strict=True)
        ]
        return Queries(
            times,
            ends - times,
            path_features(track, times),
            paces_of(track, times),
            exact(interpolated(self._poses, path.times, times)),
            self._closed[first] == self._closed[stop],
            is_jump,
            np.array(styles),
            np.interp(times, path.times, self._strides),
            np.array(labels),
        )


def _during(spans: Sequence[tuple[float, float]], path: BodyPath) -> Marks:
    marks = np.zeros(len(path), bool)
    for start, end in spans:
        marks[path.between(start, end)] = True
    return marks
