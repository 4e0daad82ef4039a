"""Pose the body from chosen frames of capture, and bend their travel onto the take's path.

The capture's own travel and turning are summed, and only their slow drift from the path is taken
out. So a start, a stop or a pivot keeps its timing, and the body leads or trails the path for it.
"""

import itertools
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ...core.work import Work
from ...curves.easing import smoothed
from ...curves.sampled_fit import Marks
from ..body import HIPS, UP, Body
from ..capture.retargeting import retargeted
from ..path import POSING, SLOW, BodyPath
from ..pose_arrays import inverted, normalized, rotated, without_flips, yaws
from ..signals import averaged, interpolated, runs_of, slopes_of, splined
from ..skeleton import ROTATION
from ..solve.contacts import footprints
from .captures import RATE
from .database import FALLBACK, MIRRORED, Database

BLOCK, MARGIN = 90, 30
"""Capture is retargeted as it is needed, so many frames at a time, with a margin to each side."""
DRIFT = 0.9
"""In seconds, to each side. A difference from the path that lasts longer is taken out."""
RATE_SMOOTHING = 0.15
"""In seconds, to each side."""
ASKEW, TWISTED = np.radians(25), np.radians(50)
"""The most that the body is turned to go along the path, and that it leads or trails a turn."""


class Stretch(NamedTuple):
    """Frames in a row that all come from capture."""

    frames: slice
    places: Floats
    joins: list[int]
    """Among the take's frames, the first after each."""
    rows: Floats
    """Of the body's joints, in the path's own space."""
    down: Marks
    twists: Floats
    """[frames, 2]: radians by which the capture has turned over each foot since mid-contact."""


class Performer:
    """A database as one body performs it."""

    def __init__(self, database: Database, body: Body) -> None:
        self.database, self._body = database, body
        self._blocks: dict[tuple[int, int], Floats] = {}

    def stretches(self, path: BodyPath, times: Floats, spans: Floats) -> Work[list[Stretch]]:
        """`times` are the starts of the steps and the end of the last, which play their `spans`."""
        steps = np.searchsorted(times, path.times + 1e-6) - 1
        shares = (path.times - times[steps]) / np.diff(times)[steps]
        places = spans[steps, 0] + np.diff(spans)[steps, 0] * shares.clip(0, 1)
        runs, made = np.cumsum(np.append(0, spans[1:, 0] != spans[:-1, 1]))[steps], []
        for frames in runs_of(places > FALLBACK):
            joins = (frames.start + 1 + np.flatnonzero(np.diff(runs[frames]))).tolist()
            rows, rates = [], []
            for first, stop in itertools.pairwise([frames.start, *joins, frames.stop]):
                own = places[first:stop]
                own[:] = smoothed(own, round(RATE_SMOOTHING * path.rate)).clip(own[0], own[-1])
                rates.append(slopes_of(own) * path.rate / RATE if len(own) > 1 else np.ones(1))
                rows.append((yield from self._rows_at(own)))
            played = places[frames], np.concatenate(rates), np.concatenate(rows)
            made.append(self._warped(path, frames, joins, *played))
        return made

    def _rows_at(self, places: Floats) -> Work[Floats]:
        """For places in order, in one part of the database."""
        part = int(self.database.parts_at(places[:1])[0])
        own = places - self.database.firsts[part]
        last = self.database.firsts[part + 1] - self.database.firsts[part] - 1
        numbers = range(int(max(own[0] - 1, 0)) // BLOCK, int(min(own[-1] + 2, last)) // BLOCK + 1)
        for number in numbers:
            if (part, number) not in self._blocks:
                self._blocks[part, number] = self._block(part, number * BLOCK)
                yield POSING
        rows = np.concatenate([self._blocks[part, number] for number in numbers], dtype=float)
        rows[..., ROTATION] = without_flips(rows[..., ROTATION])
        rows = splined(rows, own - numbers[0] * BLOCK)
        rows[..., ROTATION] = normalized(rows[..., ROTATION])
        return rows

    def _block(self, part: int, first: int) -> Floats:
        """Rows about the capture's own root."""
        database, body, start = self.database, self._body, max(first - MARGIN, 0)
        capture = database.entry_of(part).analysis.capture
        is_mirrored = database.keys[part].endswith(MIRRORED)
        motion = capture.motion(slice(start, first + BLOCK + MARGIN), is_mirrored)
        pose = body.read(retargeted(motion, body.skeleton, body.humanoid))
        frames = database.firsts[part] + start + np.arange(len(motion))
        pose.translate(-body.leg * database.frames.roots[frames])
        pose.rotate(HIPS, yaws(-database.frames.headings[frames]), np.zeros(3))
        # Feet differ in shape, so the floor is where this body's are while they are down.
        down = database.frames.down[frames]
        heights = np.column_stack([footprints(pose, side)[:, 2] for side in (0, 1)])
        sums = averaged(np.column_stack([(heights * down).sum(1), down.sum(1)]), MARGIN * 0.7)
        pose.translate(-np.outer(sums[:, 0] / (sums[:, 1] + 1e-3), UP))
        return pose.rows()[first - start :][:BLOCK].astype(np.float32)

    def _warped(
        self,
        path: BodyPath,
        frames: slice,
        joins: list[int],
        places: Floats,
        rates: Floats,
        rows: Floats,
    ) -> Stretch:
        own, body, reach = self.database.frames, self._body, round(DRIFT * path.rate)
        near = np.unique([np.floor(places), np.ceil(places)]).astype(int)
        columns = np.column_stack([own.velocities[near], own.headings[near], own.turning[near]])
        x, y, headings, turning = interpolated(columns, near * 1.0, places).T
        velocities = rotated(yaws(-headings), np.column_stack([x, y, 0 * x])) * body.leg
        velocities, turned = velocities * rates[:, None], _summed(turning * rates, path.rate)

        leads = _quick_part(turned - _summed(np.radians(path.turning[frames]), path.rate), reach)
        leads = TWISTED * np.tanh(leads / TWISTED)
        wanted = path.local(path.velocities)[frames] * (1 - UP)
        going = rotated(yaws(leads), velocities)
        sums = np.column_stack([np.cross(going, wanted)[:, 2], (going * wanted).sum(axis=1)])
        across, along = averaged(sums, reach / 2).T
        leads += ASKEW * np.tanh(np.arctan2(across, np.abs(along) + SLOW**2) / ASKEW)

        turns = path.rotations[frames]
        slips = rotated(turns, rotated(yaws(leads), velocities) - wanted)
        offsets = path.within_reach(frames, _quick_part(_summed(slips, path.rate), reach))
        pose = body.from_rows(rows)
        pose.rotate(HIPS, yaws(leads), np.zeros(3))
        pose.translate(rotated(inverted(turns), offsets))

        down = own.down[np.rint(places).astype(int)] & path.grounded[frames, None]
        twists, turned = np.zeros(down.shape), turned - leads
        for side in (0, 1):
            for run in runs_of(down[:, side]):
                twists[run, side] = turned[run] - turned[(run.start + run.stop) // 2]
        return Stretch(frames, places, joins, pose.rows(), down, twists)


def _summed(rates: Floats, frame_rate: float) -> Floats:
    return np.asarray((np.cumsum(rates, axis=0) - rates / 2) / frame_rate)


def _quick_part(values: Floats, reach: int) -> Floats:
    """It is zero at both ends, and for a steady drift."""
    return values - smoothed(values, reach)
