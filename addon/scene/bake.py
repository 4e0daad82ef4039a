"""A take as an action on the character's root."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import bpy
import numpy as np

from ..collision.results import Floats
from ..curves.clock import Clock
from ..curves.easing import step_offsets
from ..curves.fit import Motion, Timing, fit
from ..curves.keys import Keys, on_change
from ..curves.sampler import Sampler
from ..movement.trace import EVENT_TYPES, Trace
from . import actions, compat, markers, units
from .actions import Curves
from .characters import add_channels, check_editable, scene_of
from .properties import scene_options
from .takes import Take
from .transforms import LocalSpace
from .visuals import Squash, squash_of

SPEED_TOLERANCE = 0.1
"""In m/s."""
LANDMARKS = ("jump", "wall_jump", "apex", "head_bump", "land", "grab")
"""Events that always get a key on the upright channel."""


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

    @classmethod
    def of(cls, scene: bpy.types.Scene, tolerance: float | None = None) -> "Options":
        """The panel's options, or those with another tolerance."""
        chosen = scene_options(scene)
        if tolerance is None:
            tolerance = 0.0 if chosen.key_spacing == "EVERY" else chosen.tolerance / 1000
        angle = math.radians(chosen.angle_tolerance) if tolerance else 0.0
        switches = (
            chosen.key_spacing == "WHOLE",
            chosen.in_place,
            chosen.as_strip,
            chosen.ease_visual,
        )
        return cls(tolerance, angle, *switches)


@dataclass(frozen=True)
class Baked:
    action: bpy.types.Action
    keys: int
    """On the location channels."""
    worst_error: float
    """In metres, on whole frames."""

    def __str__(self) -> str:
        return f"{self.keys:,} location keys, worst error {1000 * self.worst_error:.1f} mm"


def clock_of(scene: bpy.types.Scene, trace: Trace) -> Clock:
    return Clock(trace, units.frame_rate(scene))


def extend_frame_range(scene: bpy.types.Scene, trace: Trace) -> None:
    clock = clock_of(scene, trace)
    scene.frame_start = min(scene.frame_start, clock.first)
    scene.frame_end = max(scene.frame_end, clock.last)


def bake(root: bpy.types.Object, take: Take, tolerance: float | None = None) -> Baked:
    scene, trace = scene_of(root), take.trace
    check_editable(root)
    actions.check_assignable(root)
    fitter = _Fitter(scene, trace, Options.of(scene, tolerance))
    space = LocalSpace(scene, root, fitter.timing.frames)
    locations, worst_error = fitter.location(space)
    curves = {**locations, **fitter.rotation(space), **fitter.properties()}
    squash = squash_of(scene, root)
    visual_curves = fitter.visual(squash) if squash else {}
    if squash and visual_curves:
        actions.check_assignable(squash.visual)
    events = [(e.type, round(fitter.clock.frame_at(trace.time_of(e)))) for e in trace.events]

    # Everything that can fail is behind us.
    add_channels(root)
    action = bpy.data.actions.new(take.name)
    actions.write_curves(action, curves)
    for name, frame in events:
        action.pose_markers.new(name).frame = frame
    baked = Baked(action, sum(len(keys.frames) for keys in locations.values()), worst_error)
    as_strip = fitter.options.as_strip
    actions.install(root, action, take, as_strip, report=str(baked))
    if squash and visual_curves:
        _bake_visual(squash, visual_curves, take, as_strip)
    markers.replace(scene, root, events if scene_options(scene).timeline_markers else [])
    return baked


def _bake_visual(squash: Squash, curves: Curves, take: Take, as_strip: bool) -> None:
    # A copy, so that whatever else the user has keyed on the visual goes on playing.
    earlier = None if as_strip else actions.action_of(squash.visual)
    action = earlier.copy() if earlier else bpy.data.actions.new(take.name)
    actions.write_curves(action, curves, compat.slot_of(squash.visual))
    moves = any(path == "location" for path, _ in curves)
    actions.install(squash.visual, action, take, as_strip, rest=squash.rest, moves=moves)


def named(path: str, keys: list[Keys]) -> Curves:
    return {(path, index): channel for index, channel in enumerate(keys)}


class _Fitter:
    """Works out a bake's keys. It changes nothing."""

    def __init__(self, scene: bpy.types.Scene, trace: Trace, options: Options) -> None:
        self.options, self.clock = options, clock_of(scene, trace)
        self._trace, self._sampler = trace, Sampler(trace)
        self._scale = units.metres_per_unit(scene)
        events = [
            self.clock.frames_of(*EVENT_TYPES),
            self.clock.frames_at(self._sampler.wall_times),
        ]
        self.timing: Timing = self.clock.timing(np.concatenate(events), options.whole_frames)

    def _column(self, sample: Callable[[Floats], Floats]) -> Motion:
        return lambda frames: sample(self.clock.times_at(frames))[:, None]

    def location(self, space: LocalSpace) -> tuple[Curves, float]:
        """The curves, and the furthest that they are from the trace."""

        def points(frames: Floats) -> Floats:
            positions = self._sampler.position(self.clock.times_at(frames))
            if self.options.in_place:
                positions[:, :2] = self._sampler.positions[0, :2]
            return positions / self._scale

        motion, to_metres = space.location(points), self._scale * space.magnification
        landmarks = {space.upright_axis: self.clock.frames_of(*LANDMARKS)}
        keys = fit(motion, self.timing, self.options.tolerance / to_metres, landmarks)
        frames = self.timing.frames
        errors = np.column_stack([channel.at(frames) for channel in keys]) - motion(frames)
        return named("location", keys), float(np.linalg.norm(errors, axis=1).max()) * to_metres

    def rotation(self, space: LocalSpace) -> Curves:
        motion, leverage = space.rotation(self._column(self._sampler.heading), self.timing.ticks)
        return named(space.rotation_path, fit(motion, self.timing, self.options.angle / leverage))

    def properties(self) -> Curves:
        sampler, timing, tolerance = self._sampler, self.timing, self.options.tolerance
        ticks = sampler.ticks_at(self.clock.times_at(timing.frames))
        return {
            ('["flags"]', 0): on_change(timing.frames, sampler.flags[ticks].astype(float)),
            ('["state"]', 0): on_change(timing.frames, sampler.activities[ticks].astype(float)),
            ('["speed"]', 0): fit(
                self._column(sampler.speed), timing, tolerance and SPEED_TOLERANCE
            )[0],
            ('["height"]', 0): fit(self._column(sampler.height), timing, tolerance)[0],
        }

    def visual(self, squash: Squash) -> Curves:
        sampler, height = self._sampler, self._trace.settings.height
        lifts = np.zeros(len(sampler.tick_times))
        if self.options.ease_visual and not squash.has_own_path:
            lifts = step_offsets(self._trace) / self._scale
        if not (squash.needs_keys or lifts.any() or (sampler.heights != height).any()):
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
        curves = {("scale", squash.axis): scale}
        if squash.moves or lifts.any():
            keys = fit(
                locations, self.timing, tolerance / self._scale * float(np.linalg.norm(squash.up))
            )
            curves |= {
                ("location", axis): keys[axis] for axis in range(3) if abs(squash.up[axis]) > 1e-6
            }
        return curves
