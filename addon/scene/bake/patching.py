"""Pose the frames of a run that have changed, and fade their keys into those that it had."""

import bpy
import numpy as np

from ...animation import reuse
from ...animation.blending import reach_of
from ...animation.matching.choices import Choices
from ...animation.reuse import Reach, Trail
from ...animation.signals import dilated, joined, runs_of, taken
from ...animation.sources.directions import Directions
from ...animation.sources.timeline import BUILT_IN, FrameSource
from ...core.vectors import Floats
from ...curves import key_table
from ...curves.key_table import NO_KEYS, VALUE, Table
from ...curves.sampled_fit import Marks
from ...formats.bakes import unpack_trail
from ...replay.sampler import Sampler
from ..rigs import body_tracks, bone_keys
from ..rigs.bone_keys import Channels, Tolerance
from ..rigs.posing import Performance, Poser, Route
from .runs import Part, Run
from .splicing import Splicer

LOOKING_AHEAD = 0.6
"""In seconds, by which a choice of capture depends on more of the path than a gait does."""
FLIPPED = 1.0
"""Two values of a rotation's channel that are this far apart cannot be faded between."""


class Earlier:
    """What the earlier bakes of a run's takes had on each of its frames."""

    def __init__(self, run: Run) -> None:
        count = len(run.frames)
        self.trail, self.sources = Trail.blank(count), [FrameSource(BUILT_IN, "")] * count
        self.has_strides, self.has_keys, self.is_between_frames = np.zeros((3, count), bool)
        """Where they still hold, and where a note has put the keys between two frames."""

    def add(self, run: Run, part: Part, has_keys: bool) -> None:
        assert part.old
        assert part.old_trace
        frames, old, trace = run.slice_of(part), part.old, part.old_trace
        was = part.retiming.inverse(part.frames)
        times = [
            (f - each.frame) / run.rate for f, each in ((was, trace), (part.frames, part.trace))
        ]
        strides, poses = reuse.unchanged(Sampler(trace), times[0], Sampler(part.trace), times[1])
        is_inside = (was > old.first - 1) & (was < old.last + 1)
        self.trail.assign(frames, unpack_trail(old.blobs["trail"]).at(was - old.first))
        self.has_strides[frames] = is_inside & strides
        self.has_keys[frames] = is_inside & poses & has_keys
        self.is_between_frames[frames] = np.abs(was - was.round()) > 1e-3
        for first, last, kind, name in old.facts["sources"]:
            for frame in np.flatnonzero((was >= first - 0.5) & (was < last + 0.5)).tolist():
                self.sources[frames.start + frame] = FrameSource(kind, name, first)


class Patch:
    def __init__(
        self, poser: Poser, run: Run, route: Route, earlier: Earlier, splicer: Splicer, old: Table
    ) -> None:
        """The `old` keys have been retimed."""
        self._poser, self._run, self._route, self._earlier = poser, run, route, earlier
        self._rig, self._channels = splicer.object, splicer.channels
        self._old = key_table.part(old, run.first, run.last) if earlier.has_keys.any() else NO_KEYS
        self._posed: list[tuple[slice, Channels]] = []
        self._weights = np.zeros(len(run.frames))
        self.trail, self.sources = Trail(*map(np.copy, earlier.trail)), list(earlier.sources)
        self.choices: Choices | None = None

    def performance(self, frames: slice) -> Performance:
        """Without its poses, which are in `values`."""
        at, trail, sources = (
            self._run.frames[frames],
            taken(self.trail, frames),
            self.sources[frames],
        )
        performer = self._poser.performer
        return Performance(at, self._route.cuts, NO_KEYS, trail, performer, None, sources)

    @property
    def is_kept(self) -> Marks:
        return np.asarray(self._weights == 0)

    def pose(self, asked: Directions) -> bool:
        """False if the new poses cannot be faded into the old, as after one more whole turn."""
        run, earlier = self._run, self._earlier
        times, more = run.times_at(run.frames), LOOKING_AHEAD * self._poser.has_capture
        reach = Reach(self._route.sampler, times, run.rate, more)
        is_free = reach.free(~earlier.has_strides)
        is_new = is_free | reach.near(~earlier.has_keys)
        strides, self.choices = earlier.trail.strides(is_free), asked.choices
        strides.spots[is_new] = np.nan  # Another style, clip or level has its own footholds.
        if not is_free.all():
            asked = asked._replace(
                strides=lambda at: taken(strides, np.searchsorted(times, at - 1e-6))
            )
        is_needed = reach.needed(is_new)
        for end in self._route.neighbours:  # A blend is made whole, or not at all.
            blend = np.abs(run.frames - run.frames[end]) <= reach_of(self._route.blend, run.rate)
            is_needed |= blend & (blend & is_needed).any()

        def posed(frames: slice) -> tuple[slice, Performance, Floats]:
            made = self._poser.perform(self._route, asked, frames)
            return (
                frames,
                made,
                reach.weights(is_new[frames], taken(earlier.trail, frames), made.trail),
            )

        windows = [posed(frames) for frames in runs_of(is_needed)]
        if any(
            (frames.start and weights[0] > 0.5) or (frames.stop < len(times) and weights[-1] > 0.5)
            for frames, _, weights in windows
        ):  # The feet have not come to agree with the old ones by a window's edge.
            windows = [posed(slice(0, len(times)))]
        for frames, performance, weights in windows:
            channels = channels_of(self._rig, performance)
            if (weights < 1).any() and not self._fade(channels, run.frames[frames], weights):
                return False
            self._weights[frames] = weights
            self._posed.append((frames, channels))
            self._take_over(frames, performance, weights > 0.5)
        return True

    def _fade(self, channels: Channels, frames: Floats, weights: Floats) -> bool:
        is_fading = (dilated(weights, 1, 1) > 0) & (weights < 1)
        numbers, weights = self._channels.numbers(channels), weights[is_fading]
        is_old = np.isin(numbers, key_table.channels_in(self._old))
        olds = key_table.values_at(self._old, numbers[is_old], frames[is_fading])
        by_path: dict[str, dict[int, Floats]] = {}
        for (path, index), old in zip(
            np.array(list(channels), object)[is_old], olds.T, strict=True
        ):
            by_path.setdefault(path, {})[index] = old
        for path, old_columns in by_path.items():
            old = np.array(list(old_columns.values()))
            new = np.array([channels[path, index] for index in old_columns])
            if not len(weights) or np.abs(old - new[:, is_fading]).max() < bone_keys.STILL:
                continue
            # The same rotation has two quaternions, and an Euler angle for each whole turn.
            if path.endswith("quaternion"):
                new *= np.sign(old[:, 0] @ new[:, is_fading][:, 0]) or 1
            elif path.endswith("euler"):
                new += 2 * np.pi * np.round((old - new[:, is_fading])[:, :1] / (2 * np.pi))
            if ".rotation_" in path and np.abs(old - new[:, is_fading]).max() > FLIPPED:
                return False
            new[:, is_fading] = old + (new[:, is_fading] - old) * weights
            channels |= zip(((path, index) for index in old_columns), new, strict=True)
        return True

    def _take_over(self, frames: slice, performance: Performance, is_new: Marks) -> None:
        at = frames.start + np.flatnonzero(is_new)
        self.trail.assign(at, taken(performance.trail, is_new))
        for frame in at.tolist():
            source = performance.sources[frame - frames.start]
            self.sources[frame] = source._replace(
                start=source.start and source.start + frames.start
            )
        if (new := performance.choices) and (old := self.choices) and not is_new.all():
            start, end = self._run.times_at(self._run.frames[at[[0, -1]]] + (-1, 1))
            parts = (
                taken(old, old.times < start),
                taken(new, (new.times >= start) & (new.times < end)),
                taken(old, old.times >= end),
            )
            new = joined(parts)
        self.choices = new

    def keys(self, tolerance: Tolerance) -> Table:
        """Old keys that a note has put between two frames are keyed again, on whole ones."""
        table, run = self._old, self._run
        is_keyed = (self._weights > 0) | self._earlier.is_between_frames
        for frames in runs_of(dilated(is_keyed, 1, 1) > 0):
            channels, at = self.values(frames), run.frames[frames]
            new = self._channels.table_of(
                bone_keys.curves_of(self._rig, channels, self.performance(frames), tolerance)
            )
            # What is still all through keeps its one key.
            still = np.intersect1d(
                _still_in(key_table.merged([table, new])), table[:, key_table.CHANNEL]
            )
            moving, new = (key_table.of_channels(each, still, invert=True) for each in (table, new))
            patched = key_table.spliced(moving, at[0], at[-1], new)
            table = key_table.merged([key_table.of_channels(table, still), patched])
        return table

    def values(self, frames: slice) -> Channels:
        """Of each channel: the new ones where there are any, and else the old."""
        at, names = self._run.frames[frames], self._channels.names
        is_old, numbers = self._weights[frames] == 0, key_table.channels_in(self._old)
        values = np.zeros((len(numbers), len(at)))
        if len(numbers):
            values[:] = key_table.values_at(self._old, numbers, at[:1]).T
            moving = np.flatnonzero(~np.isin(numbers, _still_in(self._old)))
            values[moving[:, None], is_old] = key_table.values_at(
                self._old, numbers[moving], at[is_old]
            ).T
        channels = dict(zip((names[number] for number in numbers), values, strict=True))
        for posed, new in self._posed:
            own = np.arange(max(posed.start, frames.start), min(posed.stop, frames.stop))
            if len(own := own[self._weights[own] > 0]):
                for name, column in new.items():
                    channels.setdefault(name, np.full(len(at), column[own[0] - posed.start]))
                    channels[name][own - frames.start] = column[own - posed.start]
        return channels


def channels_of(rig: bpy.types.Object, performance: Performance) -> Channels:
    channels = bone_keys.channels_of(rig, performance.performer, performance.poses)
    return channels | body_tracks.object_pins(rig, len(performance.frames))


def _still_in(table: Table) -> Floats:
    """The channels whose keys all have one value."""
    channels, starts = np.unique(table[:, key_table.CHANNEL], return_index=True)
    highest, lowest = (each.reduceat(table[:, VALUE], starts) for each in (np.maximum, np.minimum))
    return np.asarray(channels[highest - lowest < 10 * bone_keys.STILL])
