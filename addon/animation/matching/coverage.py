"""What a library covers, what a character's settings need of it, and settings that would fit it."""

import math
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ...simulation.settings import Settings
from ..pose_arrays import lengths
from ..signals import runs_of, slopes_of
from .captures import RATE
from .costs import FLIGHT_FACTOR
from .database import MIRRORED, Database

SPEEDS = np.array([0, 0.3, 1, 2, 3, 4, 5, 6])
TURNS = np.array([0, 30, 90, 180])
"""In m/s and in degrees a second: where each column and each row of the picture starts."""
STILL, GOING = 0.15, 0.8
"""In leg lengths a second. A start goes from under the first to over the second."""
STEADY = 0.5
"""In leg lengths a second squared, and in radians a second: the most that a steady gait has."""
ENOUGH = 1.0
"""In seconds, of any one thing."""
NEAR = 1.25
"""The factor by which a speed may be off the capture's, and still be performed from it."""
BRISK = 95
"""The percentile that is taken for the most that a performer readily does."""


class Lack(NamedTuple):
    words: str
    speed: float | None = None
    """In m/s, if it is a gait on the picture."""


class Coverage:
    """Of the plain style, for a body with legs of some length."""

    def __init__(self, database: Database, leg: float) -> None:
        frames = database.frames
        is_original = [not key.endswith(MIRRORED) for key in database.keys]
        is_plain = np.repeat(is_original, np.diff(database.firsts)) & (database.style_of == 0)
        is_plain &= database.is_allowed
        self._is_used = is_plain & (database.until > 0)
        paces = lengths(frames.velocities)[:, 0]
        self._speeds, self._turning = paces * leg, np.degrees(np.abs(frames.turning))
        self._pushes = slopes_of(self._speeds) * RATE
        is_upright = self._is_used & ~frames.is_crouched
        self._is_still, self._is_low = is_upright & (paces < STILL), frames.is_crouched
        cells = self._turning[is_upright], self._speeds[is_upright]
        edges = [np.append(each, np.inf) for each in (TURNS, SPEEDS)]
        self.seconds = np.histogram2d(*cells, edges)[0] / RATE
        """[turns, speeds], upright."""
        self.crouching = np.count_nonzero(self._is_used & frames.is_crouched) / RATE
        self.flights = frames.flights[is_plain & (frames.flights > 0)] / RATE

        x, y = frames.velocities.T
        is_ahead = x * np.sin(frames.headings) - y * np.cos(frames.headings) > 0.9 * paces
        self._is_steady = self._is_used & (paces > GOING / 2) & is_ahead
        self._is_steady &= np.maximum(np.abs(self._pushes) / leg, np.abs(frames.turning)) < STEADY
        self._is_walking = ~frames.is_running
        moves = runs_of(self._is_used & (paces >= STILL))
        moves = [run for run in moves if paces[run].max() > GOING]
        self.starts = [self._pushes[run][:RATE] for run in moves if self._is_still[run.start - 1]]
        self.stops = [self._pushes[run][-RATE:] for run in moves if self._is_still[run.stop]]
        """The accelerations in the first second of each start, and in the last of each stop."""

    def fitted(self) -> dict[str, float]:
        """Each setting that the capture has enough to tell of."""
        is_upright = self._is_steady & ~self._is_low
        peaks = [np.abs(each).max() for each in self.starts + self.stops]
        is_turning = self._is_used & (self._turning > TURNS[2])
        values = {
            "walk_speed": _percentile(self._speeds, is_upright & self._is_walking, 50),
            "sprint_speed": _percentile(self._speeds, is_upright & ~self._is_walking, BRISK),
            "crouch_speed": _percentile(self._speeds, self._is_steady & self._is_low, 50),
            "acceleration": float(np.percentile(peaks, BRISK)) if peaks else 0.0,
            "turn_speed": _percentile(self._turning, is_turning, BRISK),
        }
        # With only one gait, its slower part is the walk or its quicker part is the sprint.
        for name, rank in (("walk_speed", 100 - BRISK), ("sprint_speed", BRISK)):
            values[name] = values[name] or _percentile(self._speeds, is_upright, rank)
        values["sprint_speed"] = max(values["sprint_speed"], values["walk_speed"])
        return {name: value for name, value in values.items() if value}

    def lacks(self, settings: Settings) -> list[Lack]:
        is_upright, found = self._is_steady & ~self._is_low, list[Lack]()
        for name, speed, is_own in (
            ("Walk", settings.walk_speed, is_upright),
            ("Sprint", settings.sprint_speed, is_upright),
            ("Crouch", settings.crouch_speed * settings.crouch, self._is_steady & self._is_low),
        ):
            is_near = (self._speeds < speed * NEAR) & (self._speeds > speed / NEAR)
            if speed and np.count_nonzero(is_own & is_near) < ENOUGH * RATE:
                cell = speed if is_own is is_upright else None
                found.append(Lack(f"{name} at {speed:.3g} m/s", cell))
        missing = {
            "Standing still": np.count_nonzero(self._is_still) < ENOUGH * RATE,
            "Starts": not self.starts,
            "Stops": not self.stops,
            "Turns on the spot": self.seconds[1:, 0].sum() < ENOUGH,
            "Turns on the move": self.seconds[2:, 1:].sum() < ENOUGH,
        }
        found += [Lack(words) for words, is_missing in missing.items() if is_missing]
        most = self.fitted().get("acceleration", math.inf)
        if not settings.easing and settings.acceleration > 2 * most:
            found.append(Lack(f"Starts at {settings.acceleration:.3g} m/s²: it has {most:.2g}"))
        return found + self._lacking_jumps(settings)

    def _lacking_jumps(self, settings: Settings) -> list[Lack]:
        if not (settings.gravity and settings.jump_speed and settings.fall_gravity_scale):
            return []
        rise = settings.jump_speed / settings.gravity
        ratios = self.flights / (rise * (1 + settings.fall_gravity_scale**-0.5))
        if ((ratios < FLIGHT_FACTOR) & (ratios > 1 / FLIGHT_FACTOR)).any():
            return []
        words = f"Jumps of {settings.jump_speed * rise / 2:.2g} m"
        if len(ratios):
            speed = settings.jump_speed * np.median(ratios)
            words += f": its own need a Jump Speed near {speed:.2g} m/s"
        return [Lack(words)]


def _percentile(values: Floats, is_counted: Marks, rank: float) -> float:
    """Zero if there are too few."""
    is_enough = np.count_nonzero(is_counted) >= ENOUGH * RATE
    return float(np.percentile(values[is_counted], rank)) if is_enough else 0.0
