"""A library's captures end to end, each followed by its mirror image, with their features."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.vectors import Floats, Integers
from ...curves.sampled_fit import Marks
from ..humanoid_map import other_side
from ..pose_arrays import rotated, yaws
from ..signals import joined, runs_of, slopes_of
from .captures import RATE, CaptureData
from .features import (
    HAND_HEIGHTS,
    Features,
    Track,
    exact,
    paces_of,
    path_features,
    pose_features,
    postures_of,
)
from .feet import flat_pitches
from .labels import labels_of

FALLBACK = 0
"""The first frame stands for whatever plays where capture does not."""
MIRRORED = " mirrored"
OVERLAP = 3
"""The frames that a join needs beyond each side's own. Any further ones hardly show."""
USUAL_SPREAD, ODDNESS = 0.55, 0.3
"""A posture that is further than the first from the usual one costs this much of the excess."""
PACE_GROUPS = 3
"""To each unit of pace. A posture is judged against those of its own group."""


class Frames(NamedTuple):
    """Each has a row for every frame."""

    roots: Floats
    headings: Floats
    velocities: Floats
    """Of the root in plan, in leg lengths a second."""
    turning: Floats
    down: Marks
    is_crouched: Marks
    is_running: Marks
    is_usable: Marks
    flights: Integers
    """On a take-off, the frames to its landing."""
    paces: Features
    paths: Features
    poses: NDArray[np.float16]
    postures: NDArray[np.float16]
    """These two are most of a library's memory, and 16 bits hold them exactly."""


class Analysis:
    """All that is found from one capture."""

    def __init__(self, capture: CaptureData) -> None:
        motion = capture.motion()
        self.capture, self.labels = capture, labels_of(capture, motion)
        self.flat_pitches = flat_pitches(motion, self.labels.down)
        unturned = yaws(-self.labels.headings)
        local = {joint: rotated(unturned, each) for joint, each in motion.positions.items()}
        mirrored = {other_side(joint): each * (-1, 1, 1) for joint, each in local.items()}
        self.frames = joined([self._frames(local, 1), self._frames(mirrored, -1)])

    def _frames(self, positions: dict[str, Floats], side: int) -> Frames:
        labels, times = self.labels, np.arange(len(self.capture)) / RATE
        roots, headings = labels.roots * (side, 1, 1), labels.headings * side
        velocities, down = slopes_of(roots[:, :2]) * RATE, labels.down[:, ::side]
        jumps = [(first / RATE, last / RATE) for first, last in labels.jumps]
        track = Track(times, velocities, headings, labels.is_crouched, jumps)
        flights, poses = np.zeros(len(times), int), pose_features(positions, down, RATE)
        for first, last in labels.jumps:
            flights[first] = last - first
        return Frames(
            roots,
            headings,
            velocities,
            slopes_of(headings) * RATE,
            down,
            labels.is_crouched,
            labels.is_running,
            labels.is_usable,
            flights,
            paces_of(track, times),
            path_features(track, times),
            exact(poses).astype(np.float16),
            exact(postures_of(poses, RATE)).astype(np.float16),
        )


@dataclass(frozen=True)
class Entry:
    """A capture as a user has it in a library."""

    key: str
    """It is the same for the same motion, in any library."""
    name: str
    style: str
    forbidden: tuple[tuple[int, int], ...]
    """Ranges of its frames, each with its first and without its last."""
    analysis: Analysis


class Database:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        nothing = Frames(*(np.zeros_like(column[:1]) for column in entries[0].analysis.frames))
        self.frames = joined([nothing, *(entry.analysis.frames for entry in entries)])
        counts = [1, *(len(entry.analysis.capture) for entry in entries for _ in range(2))]
        self.firsts = np.cumsum([0, *counts])
        """Of each part: the fallback, and then every capture and its mirror image."""
        # Where a take fell back, it is matched again if the library has changed.
        state = repr(sorted((entry.key, entry.style) for entry in entries)).encode()
        self.keys = [f"{zlib.crc32(state):x}"]
        self.keys += [entry.key + suffix for entry in entries for suffix in ("", MIRRORED)]
        self.styles = list(dict.fromkeys(["", *(entry.style for entry in entries)]))
        numbers = [0, *(self.styles.index(entry.style) for entry in entries for _ in range(2))]
        self.style_of = np.repeat(numbers, counts)
        self.is_allowed = self.frames.is_usable.copy()
        for part in range(1, len(counts)):
            own = self.is_allowed[self.firsts[part] : self.firsts[part + 1]]
            own[:OVERLAP] = own[-OVERLAP:] = False
            for first, stop in self.entry_of(part).forbidden:
                own[max(first - OVERLAP, 0) : stop + OVERLAP] = False
        self.until = self._until()
        """The last frame that each can play on to on the ground, or -1 if it cannot be played."""

    def entry_of(self, part: int) -> Entry:
        return self.entries[(part - 1) // 2]

    def parts_at(self, places: Floats) -> Integers:
        return np.searchsorted(self.firsts, places, "right") - 1

    def _until(self) -> Integers:
        is_ground, until = self.is_allowed.copy(), np.full(len(self.is_allowed), -1)
        for first in np.flatnonzero(self.frames.flights).tolist():
            last = first + self.frames.flights[first]
            if not self.is_allowed[first : last + 1].all():
                self.frames.flights[first] = 0
            is_ground[first + 1 : last] = False
        for run in runs_of(is_ground):
            until[run] = run.stop - 1
        until[FALLBACK] = FALLBACK
        return until

    @cached_property
    def oddness(self) -> Floats:
        """A cost for each frame. It keeps a wave, a carried box or a limp out of a plain walk."""
        frames, costs = self.frames, np.zeros(len(self.until))
        groups = (frames.paces * PACE_GROUPS).astype(int) * len(self.styles) + self.style_of
        groups = np.where(
            self.is_allowed, 4 * groups + 2 * frames.is_running + frames.is_crouched, -1
        )
        for group in np.unique(groups[self.is_allowed]):
            is_member = groups == group
            postures = frames.postures[is_member].astype(float)
            is_plain = np.ones(len(postures), bool)
            if frames.paces[is_member].max() < 1 / PACE_GROUPS:
                # Most of a library's standing may be talk and gestures, where the hands are up.
                hands = postures[:, HAND_HEIGHTS].sum(axis=1)
                is_plain = hands <= np.sort(hands)[len(hands) // 10]
            gaps = np.square(postures - np.median(postures[is_plain], axis=0)).sum(axis=1)
            costs[is_member] = ODDNESS * np.maximum(gaps - USUAL_SPREAD, 0)
        for first in np.flatnonzero(frames.flights).tolist():  # No posture is odd in a jump.
            costs[max(first - RATE, 0) : first + frames.flights[first] + RATE] = 0
        return costs

    @cached_property
    def targets(self) -> list[Integers]:
        """For each style, the frames that have enough after them to be joined to."""
        room = self.until - np.arange(len(self.until))
        is_target = room >= np.where(self.frames.flights[self.until], RATE / 6, RATE / 2)
        return [np.flatnonzero(is_target & (self.style_of == n)) for n in range(len(self.styles))]
