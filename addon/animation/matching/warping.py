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
from ..pose_arrays import blended, inverted, normalized, rotated, without_flips, yaws
from ..signals import averaged, interpolated, runs_of, slopes_of, splined
from ..skeleton import ROTATION
from .captures import RATE
from .choices import steps_at
from .database import FALLBACK, MIRRORED, Database
from .feet import stand_on_the_floor, with_steps

BLOCK, MARGIN = 90, 30
"""Capture is retargeted as it is needed, so many frames at a time, with a margin to each side."""
DRIFT = 1.2
"""In seconds, to each side. A difference from the path that lasts longer is taken out."""
RATE_SMOOTHING, BLEND = 0.15, 0.25
"""In seconds, to each side: of a change of play rate, and of a join."""
ASKEW, TWISTED = np.radians(25), np.radians(50)
"""The most that the body is turned to go along the path, and that it leads or trails a turn."""


class MatchedRun(NamedTuple):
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


class CapturePlayer:
    """A database as one body performs it."""

    def __init__(self, database: Database, body: Body) -> None:
        self.database, self._body = database, body
        self._blocks: dict[tuple[int, int], Floats] = {}

    def runs(self, path: BodyPath, times: Floats, spans: Floats) -> Work[list[MatchedRun]]:
        """`times` are the starts of the steps and the end of the last, which play their `spans`."""
        steps = steps_at(times, path.times)
        shares = (path.times - times[steps]) / np.diff(times)[steps]
        places = spans[steps, 0] + np.diff(spans)[steps, 0] * shares.clip(0, 1)
        runs, made = np.cumsum(np.append(0, spans[1:, 0] != spans[:-1, 1]))[steps], []
        for frames in runs_of(places > FALLBACK):
            joins = (1 + np.flatnonzero(np.diff(runs[frames]))).tolist()
            rows, motions = yield from self._played(places[frames], joins, path.rate)
            joins = [frames.start + each for each in joins]
            warped = self._warped(path, frames, rows, motions)
            made.append(MatchedRun(frames, places[frames], joins, *warped))
        return made

    def _played(self, places: Floats, joins: list[int], rate: float) -> Work[tuple[Floats, Floats]]:
        """The rows, and the motions as `_motions_at` has them.

        The capture on both sides of a join is known, so each plays on as the other fades in.
        """
        count, reach, firsts = len(places), round(BLEND * rate), self.database.firsts
        rows, motions = np.ones((count, len(self._body.bones), 10)), np.zeros((count, 6))
        for first, stop in itertools.pairwise([0, *joins, count]):
            part = int(self.database.parts_at(places[first]))
            own = smoothed(places[first:stop], round(RATE_SMOOTHING * rate))
            # Before NumPy 2, a long reflection comes out right only if it is even on both sides.
            own = np.pad(own, reach, "reflect", reflect_type="odd")
            frames = slice(max(first - reach, 0), min(stop + reach, count))
            own = own[frames.start - first + reach : frames.stop - first + reach]
            own = own.clip(firsts[part], firsts[part + 1] - 1)
            since = np.arange(frames.start, frames.stop) - first + 0.5
            weights = _eased(0.5 + since / (2 * reach)) if first else np.ones(len(own))
            rows[frames] = blended(rows[frames], (yield from self._rows_at(part, own)), weights)
            motions[frames] += (self._motions_at(own, rate) - motions[frames]) * weights[:, None]
        return rows, motions

    def _motions_at(self, places: Floats, rate: float) -> Floats:
        """[places, 6]: the root's velocity in its own space, its turning, and the contacts."""
        own, near = self.database.frames, np.unique([np.floor(places), np.ceil(places)]).astype(int)
        plan = np.column_stack([own.velocities[near], 0 * near]) * self._body.leg
        columns = rotated(yaws(-own.headings[near]), plan), own.turning[near], own.down[near]
        motions = interpolated(np.column_stack(columns), near * 1.0, places)
        motions[:, :4] *= slopes_of(places)[:, None] * rate / RATE
        return motions

    def _rows_at(self, part: int, places: Floats) -> Work[Floats]:
        own = places - self.database.firsts[part]
        last = self.database.firsts[part + 1] - self.database.firsts[part] - 1
        low, high = int(max(own.min() - 1, 0)), int(min(own.max() + 2, last))
        numbers = range(low // BLOCK, high // BLOCK + 1)
        for number in numbers:
            if (part, number) not in self._blocks:
                self._blocks[part, number] = yield from self._block(part, number * BLOCK)
                yield POSING
        rows = np.concatenate([self._blocks[part, number] for number in numbers], dtype=float)
        rows[..., ROTATION] = without_flips(rows[..., ROTATION])
        rows = splined(rows, own - numbers[0] * BLOCK)
        rows[..., ROTATION] = normalized(rows[..., ROTATION])
        return rows

    def _block(self, part: int, first: int) -> Work[Floats]:
        """Rows about the capture's own root."""
        database, body, start = self.database, self._body, max(first - MARGIN, 0)
        analysis = database.entry_of(part).analysis
        is_mirrored = database.keys[part].endswith(MIRRORED)
        motion = analysis.capture.motion(slice(start, first + BLOCK + MARGIN), is_mirrored)
        pose = body.read((yield from retargeted(motion, body.skeleton, body.humanoid)).poses)
        frames = database.firsts[part] + start + np.arange(len(motion))
        pose.translate(-body.leg * database.frames.roots[frames])
        pose.rotate(HIPS, yaws(-database.frames.headings[frames]), np.zeros(3))
        flats = analysis.flat_pitches[:: -1 if is_mirrored else 1]
        stand_on_the_floor(pose, database.frames.down[frames], flats)
        return _denoised(pose.rows())[first - start :][:BLOCK].astype(np.float32)

    def _warped(
        self, path: BodyPath, frames: slice, rows: Floats, motions: Floats
    ) -> tuple[Floats, Marks, Floats]:
        """A run's rows, contacts and twists."""
        body, reach = self._body, round(DRIFT * path.rate)
        velocities, turned = motions[:, :3], _summed(motions[:, 3], path.rate)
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

        down = (averaged(motions[:, 4:], path.rate / 10) > 0.5) & path.grounded[frames, None]
        placed = pose.copy()
        placed.rotate(HIPS, turns, np.zeros(3))
        placed.translate(_summed(path.velocities[frames], path.rate))
        down = with_steps(placed, down, path.rate)
        twists, turned = np.zeros(down.shape), turned - leads
        for side in (0, 1):
            for run in runs_of(down[:, side]):
                twists[run, side] = turned[run] - turned[(run.start + run.stop) // 2]
        return pose.rows(), down, twists


def _denoised(rows: Floats) -> Floats:
    """Without the shake that is too quick for a frame rate of 24 to show, and would alias there."""
    rows[..., ROTATION] = without_flips(rows[..., ROTATION])
    rows[2:-2] -= np.diff(rows, 4, axis=0) / 16
    return rows


def _eased(weights: Floats) -> Floats:
    """Unlike a smoothstep, it starts and ends with no jump in acceleration."""
    clipped = weights.clip(0, 1)
    return np.asarray(clipped - np.sin(2 * np.pi * clipped) / (2 * np.pi))


def _summed(rates: Floats, frame_rate: float) -> Floats:
    return np.asarray((np.cumsum(rates, axis=0) - rates / 2) / frame_rate)


def _quick_part(values: Floats, reach: int) -> Floats:
    """It is zero at both ends, and for a steady drift."""
    return values - smoothed(values, reach)
