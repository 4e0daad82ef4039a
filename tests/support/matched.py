"""Bake takes from motion capture, and measure what came of them as Blender evaluates it."""

import itertools
from dataclasses import dataclass

import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.animation.matching.captures import RATE
from bl_ext.user_default.traverse.addon.scene.motion import libraries

from .gait_measures import FPS, Motion, length, measure_gait, outside_bands, spans
from .scenes import add_take

FULL_INPUT, RESTING = 10.0, 0.12
"""In m/s: the walk speed that a path is followed with, and the least that counts as moving."""
STEADY_SECONDS, STEADY_PUSH, STEADY_TURN = 2.0, 0.5, 20.0
"""The shortest steady stretch, and the most that it has of m/s² and of degrees a second."""
NEAR_A_JOIN = 3
"""In frames, to each side."""


@dataclass(frozen=True)
class Matched:
    take: api.Take
    motion: Motion
    """Index 0 is the take's first frame."""
    sources: list

    def share_of(self, kind, name=None):
        own = (row for row in self.sources if row[2] == kind and name in (None, row[3]))
        return sum(last - first + 1 for first, last, *_ in own) / len(self.motion)

    @property
    def joins(self):
        """The index of the first frame after each."""
        return [first - self.take.start_frame for first, *_ in self.sources[1:]]

    @property
    def velocities(self):
        """Of the capsule in plan, on each frame."""
        trace = self.take.trace
        ticks = np.arange(len(self.motion)) * trace.tick_rate // FPS
        return np.array([trace.states[tick].velocity[:2] for tick in ticks])

    def slide(self):
        """How far the feet move while they are planted, as a share of how far the body does.

        A foot is planted while it is within 1 cm of the floor, with under half the body's speed.
        """
        speeds, pace = self.motion.foot_speeds(slice(2)), length(self.velocities)[:, None]
        is_planted = (self.motion.foot_heights() < 0.01) & (speeds < np.maximum(pace, 0.5) / 2)
        is_planted[1:-1] &= is_planted[2:] & is_planted[:-2]  # A speed is over three frames.
        return speeds[is_planted].sum() / pace.sum()

    def jerks(self):
        """On each frame, the mean over the joints, in leg lengths a second cubed."""
        joints = np.stack(list(self.motion.paths.values()), axis=1)
        jerks = length(np.diff(joints, 3, axis=0)).mean(axis=1) * FPS**3 / self.motion.leg
        return np.pad(jerks, (2, 1), "edge")

    def spikes(self, frames=None):
        """At each join, the greatest jerk against the greatest in the second on either side."""
        jerks, found = self.jerks(), []
        for join in self.joins if frames is None else frames:
            gaps = np.abs(np.arange(len(jerks)) - join + 0.5)
            beside = jerks[(gaps > NEAR_A_JOIN) & (gaps < FPS)].max()
            found.append(jerks[gaps < NEAR_A_JOIN].max() / beside)
        return np.array(found)

    def steady_gaits(self):
        """For each steady stretch: its kind, its frames, and the measures outside their bands."""
        velocities = self.velocities
        speeds, headings = length(velocities), np.unwrap(np.arctan2(*velocities.T))
        pushes, turns = (
            np.convolve(np.gradient(each) * FPS, np.ones(FPS // 2) / (FPS // 2), "same")
            for each in (speeds, np.degrees(headings))
        )
        is_steady = (speeds > 0.9) & (np.abs(pushes) < STEADY_PUSH) & (np.abs(turns) < STEADY_TURN)
        for run in spans(is_steady):
            if run.stop - run.start >= STEADY_SECONDS * FPS:
                measures = measure_gait(self.motion.during(run))
                kind = "walk" if measures.get("mid_stance_height_percent", 1) > -1 else "run"
                yield kind, run, outside_bands(measures, kind)


def matched(body, take):
    api.bake(body.root, take)
    bones, first = api.bone_map(body.root), take.start_frame
    frames = range(first, first + 1 + int(take.trace.duration * FPS))
    paths = body.paths(list(bones.values()), frames).astype(float).swapaxes(0, 1)
    return Matched(take, Motion(dict(zip(bones, paths, strict=True))), api.motion_sources(take))


def take_along(root, name, seconds=None):
    """A take on the path of one of its library's captures, which is then forbidden whole."""
    entry = next(each for each in libraries.database_of(root).entries if each.name == name)
    labels, frames = entry.analysis.labels, slice(seconds and seconds * RATE)
    libraries.forbid(root, entry.key, 0, len(labels.roots))
    velocities = np.diff(labels.roots[frames, :2], axis=0) * RATE * root.traverse.rig.leg
    moves = velocities / FULL_INPUT * (length(velocities) > RESTING)[:, None]
    rows = [(len(list(same)) / RATE, move) for move, same in itertools.groupby(moves.tolist())]
    start = {"position": (0, 0, 0), "heading": float(np.degrees(labels.headings[0]))}
    settings = {"walk_speed": FULL_INPUT, "turn_speed": 270}
    return add_take(root, *rows, start=start, settings=settings)
