"""A run of takes as keys for the character's root, and for a visual that is no rig."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import bpy
import numpy as np

from ...animation import blending
from ...animation.blending import Neighbour
from ...core.vectors import Floats
from ...curves.clock import Clock
from ...curves.easing import eased_headings, step_offsets
from ...curves.fit import Motion, Timing, fit
from ...curves.keys import Keys, on_change
from ...replay.sampler import Sampler
from ...simulation.trace import Trace
from .. import units
from ..character.characters import CHANNEL_DESCRIPTIONS, scene_of
from ..character.visuals import Squash, squash_of
from ..options import scene_options
from ..properties import character_data
from ..rigs import binding
from ..rigs.bone_keys import Tolerance
from ..rigs.posing import Route, digest_of
from .runs import Run
from .tables import Channel, Curves
from .transforms import LocalSpace, rotation_path

SPEED_TOLERANCE = 0.1
"""In m/s."""
NOTICED = 1e-3
"""In metres and radians. A neighbour that is nearer than this is met already."""


@dataclass(frozen=True)
class Options:
    tolerance: float
    """In metres. At 0, every frame gets a key."""
    angle: float
    """In radians."""
    whole_frames: bool
    in_place: bool
    as_strip: bool
    ease_visual: bool
    ease_turns: bool
    key_poses: bool
    blend: int
    """In frames."""

    @classmethod
    def of(
        cls, scene: bpy.types.Scene, tolerance: float | None = None, key_poses: bool | None = None
    ) -> "Options":
        """The panel's options, but for those that are given."""
        chosen = scene_options(scene)
        if tolerance is None:
            tolerance = 0.0 if chosen.key_spacing == "EVERY" else chosen.tolerance / 1000
        angle = math.radians(chosen.angle_tolerance) if tolerance else 0.0
        switches = (
            chosen.key_spacing == "WHOLE",
            chosen.in_place,
            chosen.as_strip,
            chosen.ease_visual,
            chosen.ease_turns,
            chosen.key_spacing == "POSES" if key_poses is None else key_poses,
        )
        return cls(tolerance, angle, *switches, chosen.blend)

    def as_noted(self, facts: Mapping[str, Any]) -> "Options":
        """Those that a section was baked with. An earlier release noted none, so it gets these."""
        return replace(self, **facts.get("options", {}))

    @property
    def for_bones(self) -> Tolerance:
        return Tolerance(self.tolerance, self.angle)


def clock_of(scene: bpy.types.Scene, trace: Trace) -> Clock:
    return Clock(trace, units.frame_rate(scene))


@dataclass(frozen=True)
class Plan:
    """Making one changes nothing."""

    root: Curves
    errors: Floats
    """In metres, on each frame."""
    squash: Squash | None
    visual: Curves
    route: Route
    stays: bool
    """The root does not go where the take does."""
    cuts: set[int]
    """The ends at which it is too far from its neighbour to blend."""
    offsets: Mapping[int, Floats]
    """Of the root, at each end that blends."""
    pose_frames: Floats | None = None

    @property
    def frames(self) -> Floats:
        return self.route.frames

    @property
    def stays_at(self) -> list[float]:
        sampler = self.route.sampler
        return [*sampler.positions[0].tolist(), float(sampler.headings[0])]

    def edge_digests(self, end: int) -> list[str]:
        """Of what the root blends with at an end, and of what the body does."""
        route = self.route
        return [
            digest_of([self.offsets[end], route.blend]) if end in self.offsets else "",
            digest_of([*route.neighbours[end], route.blend]) if end in route.neighbours else "",
        ]

    def report(self, first: int, last: int) -> str:
        def count(frames: Floats) -> int:
            return np.count_nonzero((frames >= first) & (frames <= last))

        worst = 1000 * self.errors[(self.frames >= first) & (self.frames <= last)].max()
        if self.pose_frames is not None:
            return f"{count(self.pose_frames):,} key poses, worst error {worst:.1f} mm"
        keys = sum(count(self.root["location", axis].frames) for axis in range(3))
        return f"{keys:,} location keys, worst error {worst:.1f} mm"


def root_channels(root: bpy.types.Object) -> list[Channel]:
    paths = "location", rotation_path(root)
    own = [(f'["{name}"]', 0) for name in CHANNEL_DESCRIPTIONS]
    return [(path, index) for path in paths for index in range(len(getattr(root, path)))] + own


def plan_root(
    root: bpy.types.Object, run: Run, options: Options, beside: Mapping[int, Neighbour]
) -> Plan:
    scene, rig = scene_of(root), binding.rig_of(root)
    root_bone = character_data(root).rig.root_bone if rig and not options.in_place else ""
    stays, blend = options.in_place or bool(root_bone), min(options.blend, len(run.frames) / 2)
    offsets, cuts = _offsets(run, options, beside, blend, stays)
    trace = blending.with_offsets(run.trace, offsets, blend / run.rate) if offsets else run.trace
    # Key poses are chosen afterwards, from a key on every frame.
    fitted = replace(options, tolerance=0.0, angle=0.0) if options.key_poses else options
    fitter = _Fitter(scene, trace, fitted, bool(root_bone), bool(rig) and options.ease_turns)
    space, frames = LocalSpace(scene, root, fitter.timing.frames), fitter.timing.frames
    locations, misses = fitter.location(space)
    curves = {**locations, **fitter.rotation(space)}
    squash = None if rig else squash_of(scene, root)
    height = float(cast(Any, character_data(root).settings).height)

    posed = {
        end: each for end, each in beside.items() if each.poses is not None and end not in cuts
    }
    respawns = fitter.clock.frames_of("respawn")
    return Plan(
        {**curves, **fitter.properties()},
        np.linalg.norm(misses, axis=1),
        squash,
        fitter.visual(squash, height) if squash else {},
        Route(
            fitter.sampler,
            frames,
            fitter.clock.times_at(frames),
            respawns,
            misses,
            0 * frames,
            root_bone,
            posed,
            blend,
        ),
        stays,
        cuts,
        offsets,
    )


def _offsets(
    run: Run, options: Options, beside: Mapping[int, Neighbour], blend: float, stays: bool
) -> tuple[dict[int, Floats], set[int]]:
    """To each neighbour that it could get to in the blend's frames; and the ends that must cut."""
    trace, seconds, offsets, cuts = run.trace, blend / run.rate, {}, set()
    for end, neighbour in beside.items():
        offset = blending.root_offset(trace, end, neighbour, run.rate)
        least = max(options.tolerance, NOTICED), math.degrees(max(options.angle, NOTICED))
        is_noticed = np.abs(offset) / [[1], [run.rate]] > np.repeat(least, (3, 1))
        if math.hypot(*offset[0, :3]) > max(trace.settings.top_speed * seconds, least[0]):
            cuts.add(end)
        elif is_noticed.any() and seconds and not stays:
            offsets[end] = offset
    return offsets, cuts


def travel_of(root: bpy.types.Object, options: Options) -> str:
    """Differs between two bakes of a take that are not the same motion of the same body."""
    rig, rate = binding.rig_of(root), units.frame_rate(scene_of(root))
    return repr((options.in_place, bool(rig), character_data(root).rig.root_bone, rate))


def named(path: str, keys: list[Keys]) -> Curves:
    return {(path, index): channel for index, channel in enumerate(keys)}


class _Fitter:
    """Works out a bake's keys. It changes nothing."""

    def __init__(
        self, scene: bpy.types.Scene, trace: Trace, options: Options, stays: bool, eases_turns: bool
    ) -> None:
        """If it `stays`, a bone carries the motion and the root keeps its first pose."""
        self._stays = stays
        self.options, self.clock = options, clock_of(scene, trace)
        self._trace, self.sampler = trace, Sampler(trace)
        if eases_turns:
            self.sampler.headings = eased_headings(trace)
        self._scale = units.metres_per_unit(scene)
        events = [
            self.clock.frames_of(*trace.legend.events),
            self.clock.frames_at(self.sampler.wall_times),
        ]
        self.timing: Timing = self.clock.timing(np.concatenate(events), options.whole_frames)

    def _column(self, sample: Callable[[Floats], Floats]) -> Motion:
        return lambda frames: sample(self.clock.times_at(frames))[:, None]

    def location(self, space: LocalSpace) -> tuple[Curves, Floats]:
        """The curves, and the way from the trace to them on each frame."""

        def points(frames: Floats) -> Floats:
            positions = self.sampler.position(self.clock.times_at(frames))
            if self.options.in_place:
                positions[:, :2] = self.sampler.positions[0, :2]
            if self._stays:
                positions[:] = self.sampler.positions[0]
            return positions / self._scale

        motion, to_metres = space.location(points), self._scale * space.magnification
        keyed = (name for name, kind in self._trace.legend.events.items() if kind.is_keyed)
        landmarks = {space.upright_axis: self.clock.frames_of(*keyed)}
        keys = fit(motion, self.timing, self.options.tolerance / to_metres, landmarks)
        frames = self.timing.frames
        errors = np.column_stack([channel.at(frames) for channel in keys]) - motion(frames)
        return named("location", keys), space.in_the_world(errors) * self._scale

    def rotation(self, space: LocalSpace) -> Curves:
        heading = self._column(lambda times: self.sampler.heading(times * (not self._stays)))
        motion, leverage = space.rotation(heading, self.timing.ticks)
        return named(space.rotation_path, fit(motion, self.timing, self.options.angle / leverage))

    def properties(self) -> Curves:
        sampler, timing, tolerance = self.sampler, self.timing, self.options.tolerance
        ticks = sampler.ticks_at(self.clock.times_at(timing.frames))
        return {
            ('["flags"]', 0): on_change(timing.frames, sampler.flags[ticks].astype(float)),
            ('["state"]', 0): on_change(timing.frames, sampler.activities[ticks].astype(float)),
            ('["speed"]', 0): fit(
                self._column(sampler.speed), timing, tolerance and SPEED_TOLERANCE
            )[0],
            ('["height"]', 0): fit(self._column(sampler.height), timing, tolerance)[0],
        }

    def visual(self, squash: Squash, height: float) -> Curves:
        """`height` is the setting as it is now, which is the one that the visual is made for."""
        sampler = self.sampler
        lifts = np.zeros(len(sampler.tick_times))
        if self.options.ease_visual:
            lifts = step_offsets(self._trace) / self._scale
        if not (squash.needs_keys or lifts.any() or np.abs(sampler.heights - height).max() > 1e-5):
            return {}

        def ratios(frames: Floats) -> Floats:
            return sampler.height(self.clock.times_at(frames)) / height

        def locations(frames: Floats) -> Floats:
            return squash.locations(ratios(frames), np.interp(frames, self.timing.ticks, lifts))

        # The scale's error shows at the top of the visual, on top of the location's.
        tolerance = self.options.tolerance / 2
        scale_tolerance = tolerance / height * abs(squash.rest[3 + squash.axis])
        [scale] = fit(
            lambda frames: squash.scales(ratios(frames))[:, None], self.timing, scale_tolerance
        )
        curves = {(f"{squash.prefix}scale", squash.axis): scale}
        if squash.moves or lifts.any():
            keys = fit(
                locations, self.timing, tolerance / self._scale * float(np.linalg.norm(squash.up))
            )
            curves |= {
                (f"{squash.prefix}location", axis): keys[axis]
                for axis in range(3)
                if abs(squash.up[axis]) > 1e-6
            }
        return curves
