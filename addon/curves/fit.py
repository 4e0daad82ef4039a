"""Few keys that stay within a tolerance of a motion on every frame.

Keys go first where the motion has an event or a corner, at its true time and with a slope for each
side. Between those, each span reaches as many whole frames as it can. A key's handles follow the
motion's own slope, so a parabola is exact and the curve is smooth wherever the motion is.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..core.vectors import Floats
from .keys import Interpolation, Keys, hermite, interpolations

CLOSEST_KEYS = 0.03
"""In frames. Blender merges keys that are much nearer."""
SAME_FRAME = 1e-5
SAFETY = 0.85
"""The share of the tolerance that is used. Blender works out curves in float32."""
BETWEEN_FRAMES = 4
"""Between frames the curve may stray this many tolerances, which only motion blur would show."""
CORNER = 2.0
"""In tolerances a tick: the least sudden change of slope that gets a key of its own."""
LONE = 4
"""A change of slope is sudden if it is this many times those just before and after it."""
SIDE_STEP = 1e-3
"""In ticks: how far to each side of an event its slopes are compared."""
STRAIGHT = 0.05

Motion = Callable[[Floats], Floats]
"""A row of channel values for each frame, whole or not."""


@dataclass(frozen=True)
class Timing:
    """When things happen in a motion. All are scene frames."""

    frames: Floats
    """The whole frames to cover."""
    ticks: Floats
    events: Floats = field(default_factory=lambda: np.empty(0))
    """Each gets a key on the channels whose slope changes there."""
    cuts: Floats = field(default_factory=lambda: np.empty(0))
    """Ticks that the motion jumps to."""
    whole_frames: bool = False

    @property
    def tick_length(self) -> float:
        return float(self.ticks[1] - self.ticks[0]) if len(self.ticks) > 1 else 1.0


def fit(
    motion: Motion, timing: Timing, tolerance: float, landmarks: dict[int, Floats] | None = None
) -> list[Keys]:
    """Keys for each channel, with their errors together within the tolerance. At 0, every frame.

    `landmarks` gives frames on which a channel has a key whether it needs one or not.
    """
    frames, exact = timing.frames, motion(timing.frames)
    if not tolerance or len(frames) < 2:
        linear = interpolations(frames, timing.cuts, Interpolation.LINEAR)
        return [Keys(frames, column, linear) for column in exact.T]

    speed = np.abs(np.diff(exact, axis=0)).max() if not len(timing.cuts) else 0.0
    rounding = (
        np.spacing(np.float32(np.abs(exact).max()))
        + np.spacing(np.float32(np.abs(frames).max())) * speed
    )
    left = np.full(len(frames), max(SAFETY * tolerance - float(rounding), tolerance / 10) ** 2)
    travel = np.ptp(exact, axis=0)
    fitted: dict[int, Keys] = {}
    # The channel that moves least goes first, and what it does not use is left for the others.
    for done, channel in enumerate(np.argsort(travel, kind="stable").tolist()):
        allowed = np.sqrt(np.maximum(left, 0) / (len(travel) - done))
        marks = (landmarks or {}).get(channel, np.empty(0))
        keys = _Channel(motion, channel, timing, tolerance).fit(allowed, marks)
        left -= (keys.at(frames) - exact[:, channel]) ** 2
        fitted[channel] = keys
    return [fitted[channel] for channel in sorted(fitted)]


class _Channel:
    def __init__(self, motion: Motion, channel: int, timing: Timing, tolerance: float) -> None:
        self._motion, self._channel = motion, channel
        self._timing, self._tolerance = timing, tolerance

    def _value(self, frames: Floats) -> Floats:
        return self._motion(frames)[:, self._channel]

    def fit(self, allowed: Floats, landmarks: Floats) -> Keys:
        timing = self._timing
        corners = self._corners()
        if not timing.whole_frames:
            keys = self._fit_through(corners, landmarks, allowed)
            missed = timing.frames[
                np.abs(keys.at(timing.frames) - self._value(timing.frames)) > allowed + 1e-9
            ]
            if not len(missed):
                return keys
            # Such a frame is too near a key to have its own, so that key gives way to it.
            corners, landmarks = (
                np.where(np.isin(np.round(marks), missed), np.round(marks), marks)
                for marks in (corners, landmarks)
            )
            keys = self._fit_through(corners, landmarks, allowed)
            if (
                np.abs(keys.at(timing.frames) - self._value(timing.frames)) <= allowed + 1e-9
            ).all():
                return keys
        either_side = np.concatenate(
            [np.floor(corners + SAME_FRAME), np.ceil(corners - SAME_FRAME)]
        )
        return self._fit_through(either_side, np.round(landmarks), allowed)

    def _corners(self) -> Floats:
        """The frames at which the slope jumps, the surest first."""
        timing, tick = self._timing, self._timing.tick_length
        least, step = CORNER * self._tolerance, SIDE_STEP * tick
        before, at, after = (self._value(timing.events + side * step) for side in (-1, 0, 1))
        events = timing.events[np.abs(before - 2 * at + after) / SIDE_STEP > least]
        bends = np.pad(np.abs(np.diff(self._value(timing.ticks), 2)), 2)[: len(timing.ticks) + 2]
        is_sudden = (bends[1:-1] > least) & (bends[1:-1] > LONE * np.maximum(bends[:-2], bends[2:]))
        sudden = timing.ticks[is_sudden]
        # An event between two ticks bends the motion at the nearer one too.
        if len(events):
            sudden = sudden[_distance_to(sudden, np.sort(events)) > tick - SAME_FRAME]
        return np.concatenate([timing.cuts, timing.cuts - tick, events, sudden])

    def _fit_through(self, corners: Floats, landmarks: Floats, allowed: Floats) -> Keys:
        timing = self._timing
        ends = timing.frames[[0, -1]]
        fixed, is_corner = _spaced([(ends, True), (corners, True), (landmarks, False)], ends)
        free = timing.frames[_distance_to(timing.frames, fixed) >= CLOSEST_KEYS]
        places = np.sort(np.concatenate([fixed, free]))
        slopes = self._slopes(places, fixed[is_corner])

        between = timing.ticks[_distance_to(timing.ticks, timing.frames) > SAME_FRAME]
        samples = np.concatenate([timing.frames, between])
        limits = np.concatenate([allowed, np.full(len(between), BETWEEN_FRAMES * self._tolerance)])
        order = np.argsort(samples)
        spans = _Spans(
            places,
            self._value(places),
            slopes,
            samples[order],
            self._value(samples[order]),
            limits[order],
        )
        chosen, slopes = spans.through(np.searchsorted(places, fixed).tolist())
        frames = places[chosen]
        return Keys(
            frames,
            spans.values[chosen],
            interpolations(frames, timing.cuts, Interpolation.BEZIER),
            slopes,
        )

    def _slopes(self, places: Floats, corners: Floats) -> Floats:
        """Differences that are exact for a parabola, and that never reach across a corner."""
        tick, value = self._timing.tick_length, self._value
        padded = np.concatenate([[-np.inf], corners, [np.inf]])
        behind = places - padded[np.searchsorted(padded, places, "left") - 1]
        ahead = padded[np.searchsorted(padded, places, "right")] - places
        step = np.minimum(tick, np.minimum(behind, ahead))
        smooth = (value(places + step) - value(places - step)) / (2 * step)
        slopes = np.column_stack([smooth, smooth])

        sharp = np.searchsorted(places, corners)
        for side, step in enumerate(
            (-np.minimum(tick, behind[sharp] / 2), np.minimum(tick, ahead[sharp] / 2))
        ):
            here, near, far = (value(corners + count * step) for count in range(3))
            slopes[sharp, side] = (4 * near - 3 * here - far) / (2 * step)
        slopes[0, 0], slopes[-1, 1] = slopes[0, 1], slopes[-1, 0]
        return slopes


@dataclass
class _Spans:
    """The places where a key may go, and the samples that a span between two must pass."""

    places: Floats
    values: Floats
    slopes: Floats
    samples: Floats
    wanted: Floats
    limits: Floats

    def __post_init__(self) -> None:
        self._firsts = np.searchsorted(self.samples, self.places).tolist()
        self._rows = np.column_stack([self.places, self.values, self.slopes]).tolist()

    def through(self, fixed: list[int]) -> tuple[list[int], Floats]:
        """The places to key, all the fixed ones among them, and their slopes."""
        chosen, slopes = [0], [list(self.slopes[0])]
        for stop in fixed[1:]:
            while chosen[-1] < stop:
                end, (leaving, arriving) = self._longest(chosen[-1], stop)
                slopes[-1][1] = leaving
                chosen.append(end)
                slopes.append([arriving, self._rows[end][3]])
        return chosen, np.array(slopes)

    def _longest(self, start: int, stop: int) -> tuple[int, tuple[float, float]]:
        """Double the reach until a span fails, then halve the difference."""
        if found := self._passing(start, stop):
            return stop, found
        good, bad, best = start + 1, stop, None
        while bad - good > 1:
            end = min(start + 2 * (good - start) + 1, (good + bad) // 2)
            if found := self._passing(start, end):
                good, best = end, found
            else:
                bad = end
        chord = self._chord(start, good)
        return good, best or self._passing(start, good) or (chord, chord)

    def _chord(self, start: int, end: int) -> float:
        (frame, value, _, _), (last_frame, last_value, _, _) = self._rows[start], self._rows[end]
        return float((last_value - value) / (last_frame - frame))

    def _passing(self, start: int, end: int) -> tuple[float, float] | None:
        """The slopes with which a span passes its samples, if it can."""
        frame, value, _, leaving = self._rows[start]
        last_frame, last_value, arriving, _ = self._rows[end]
        first, last, length = self._firsts[start], self._firsts[end], last_frame - frame
        chord = self._chord(start, end)
        # Over a long steady run, the least error in a slope would bend the curve too far.
        slack = STRAIGHT * abs(chord) + self.limits[first] / 8
        is_steady = max(abs(leaving - chord), abs(arriving - chord)) <= slack
        for out, into in [(leaving, arriving), (chord, chord)][: 2 if is_steady else 1]:
            # A coarse look first: most long spans fail by far.
            for stride in dict.fromkeys((1 + (last - first) // 128, 1)):
                inside = slice(first, last, stride)
                curve = hermite(
                    (self.samples[inside] - frame) / length,
                    value,
                    last_value,
                    out * length,
                    into * length,
                )
                if (np.abs(curve - self.wanted[inside]) > self.limits[inside]).any():
                    break
            else:
                return out, into
        return None


def _spaced(groups: list[tuple[Floats, bool]], ends: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Frames in order, with none too near one that came earlier in the list, and their flags."""
    kept: dict[int, tuple[float, bool]] = {}
    for frames, flag in groups:
        for frame in frames.tolist():
            frame = float(round(frame)) if abs(frame - round(frame)) < SAME_FRAME else frame
            slot = math.floor(frame / CLOSEST_KEYS)
            near = (kept[other][0] for other in (slot - 1, slot, slot + 1) if other in kept)
            if ends[0] <= frame <= ends[1] and all(
                abs(frame - other) >= CLOSEST_KEYS for other in near
            ):
                kept[slot] = (frame, flag)
    rows = np.array(sorted(kept.values()))
    return rows[:, 0], rows[:, 1].astype(bool)


def _distance_to(points: Floats, marks: Floats) -> Floats:
    """From each point to the nearest of some sorted marks."""
    after = np.minimum(np.searchsorted(marks, points), len(marks) - 1)
    before = np.maximum(after - 1, 0)
    return np.asarray(np.minimum(np.abs(marks[after] - points), np.abs(marks[before] - points)))
