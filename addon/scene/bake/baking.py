"""A take as an action on the character's root."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import bpy
import numpy as np

from ...core.vectors import Floats
from ...curves.clock import Clock
from ...curves.easing import eased_headings, step_offsets
from ...curves.fit import Motion, Timing, fit
from ...curves.keys import Keys, on_change
from ...replay.sampler import Sampler
from ...simulation.trace import Trace
from .. import compat, units
from ..character.characters import add_channels, check_not_linked, scene_of
from ..character.visuals import Squash, squash_of
from ..frames import timeline
from ..options import scene_options
from ..properties import character_data
from ..rigs import binding, body_tracks
from ..rigs.bone_keys import Tolerance
from ..rigs.posing import Performance
from ..takes.store import Take
from ..takes.take_fit import check_fits
from . import actions, bodies, markers, strips
from .actions import Curves
from .transforms import LocalSpace

SPEED_TOLERANCE = 0.1
"""In m/s."""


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
            chosen.ease_turns,
        )
        return cls(tolerance, angle, *switches)

    @property
    def for_bones(self) -> Tolerance:
        return Tolerance(self.tolerance, self.angle)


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


def timeline_range(scene: bpy.types.Scene, trace: Trace) -> tuple[int, int]:
    """The frames of the timeline that hold a trace."""
    clock, stretch = clock_of(scene, trace), timeline.stretch(scene)
    return math.floor(clock.first * stretch), math.ceil(clock.last * stretch)


def extend_frame_range(scene: bpy.types.Scene, trace: Trace) -> None:
    first, last = timeline_range(scene, trace)
    scene.frame_start, scene.frame_end = min(scene.frame_start, first), max(scene.frame_end, last)


@dataclass(frozen=True)
class Plan:
    """All the keys of a bake. Making one changes nothing."""

    root: Curves
    location_keys: int
    worst_error: float
    squash: Squash | None
    visual: Curves
    rig: bpy.types.Object | None
    performance: Performance | None
    stays: bool
    """The root does not go where the take does."""


def plan(root: bpy.types.Object, take: Take, options: Options) -> Plan:
    scene, rig, trace = scene_of(root), binding.rig_of(root), take.trace
    root_bone = character_data(root).rig.root_bone if rig and not options.in_place else ""
    fitter = _Fitter(scene, trace, options, bool(root_bone), bool(rig) and options.ease_turns)
    space = LocalSpace(scene, root, fitter.timing.frames)
    locations, misses = fitter.location(space)
    curves = {**locations, **fitter.rotation(space), **fitter.properties()}
    squash = None if rig else squash_of(scene, root)
    visual = (
        fitter.visual(squash, float(cast(Any, character_data(root).settings).height))
        if squash
        else {}
    )
    performance = (
        bodies.performance_of(take, root, fitter.sampler, root_bone, misses) if rig else None
    )
    count = sum(len(keys.frames) for keys in locations.values())
    worst_error = float(np.linalg.norm(misses, axis=1).max())
    return Plan(
        curves,
        count,
        worst_error,
        squash,
        visual,
        rig,
        performance,
        options.in_place or bool(root_bone),
    )


def bake(root: bpy.types.Object, take: Take, tolerance: float | None = None) -> Baked:
    scene, trace = scene_of(root), take.trace
    options = Options.of(scene, tolerance)
    for obj in filter(None, (root, binding.rig_of(root))):
        check_not_linked(obj)
        actions.check_assignable(obj)
    check_fits(scene, trace, take.name)
    with timeline.preserve_frame(scene):
        planned = plan(root, take, options)
    actions.check_playable(root, planned.root)
    if planned.rig:
        actions.check_playable(planned.rig, {})
    if planned.squash and planned.visual:
        actions.check_playable(planned.squash.visual, planned.visual)
    clock = clock_of(scene, trace)
    events = [(event.type, clock.frame_at(trace.time_of(event))) for event in trace.events]

    # Everything that can fail is behind us.
    baked = _write(root, planned, take, options)
    for name, frame in events:
        baked.action.pose_markers.new(name).frame = round(frame)
    actions.seal(baked.action)
    markers.replace(scene, root, events if scene_options(scene).timeline_markers else [])
    return baked


def _write(root: bpy.types.Object, planned: Plan, take: Take, options: Options) -> Baked:
    add_channels(root)
    action = bpy.data.actions.new(take.name)
    actions.write_curves(action, planned.root)
    baked = Baked(action, planned.location_keys, planned.worst_error)
    noted: dict[str, Any] = {"report": str(baked), "travel": _travel_of(root, options)}
    noted |= {"among_strips": options.as_strip, "stays": planned.stays}
    actions.install(root, action, take, options.as_strip, **noted)
    if planned.squash and planned.visual:
        _bake_visual(planned.squash, planned.visual, take, options.as_strip)
    if planned.performance:
        bodies.write(root, planned.performance, take, options.as_strip, options.for_bones)
        bodies.keep_choices(planned.performance, take)
    return baked


def playing_bake(root: bpy.types.Object, take: Take, options: Options) -> bpy.types.Action | None:
    """The root's action, if the scene plays the bake that these options would make of a take."""
    top, active = next(iter(actions.bakes_in_use(root)), None), actions.action_of(root)
    if active not in (None, top) and not strips.is_action_a_layer(root.animation_data):
        return None
    # Among strips, each take's plays on its own frames.
    action = actions.bake_in_use(root, take.uid) if options.as_strip else top
    rig = binding.rig_of(root)
    is_posed = not rig or body_tracks.is_baked(rig, take.uid)
    return action if is_posed and is_current(action, take, options) else None


def is_of_take(action: bpy.types.Action | None, take: Take) -> bool:
    """Whether a root's action was baked from the take as it is now."""
    made_of = tuple(map(actions.notes(action).get, ("take", "revision")))
    return made_of == (take.uid, str(take.revision)) and bodies.directions_are_baked(action, take)


def is_current(action: bpy.types.Action | None, take: Take, options: Options) -> bool:
    """The same, and whether it travels as these options say."""
    travel = _travel_of(take.character, options)
    return is_of_take(action, take) and actions.notes(action).get("travel") == travel


def _travel_of(root: bpy.types.Object, options: Options) -> str:
    """Differs between two bakes of a take that are not the same motion of the same body."""
    rig, rate = binding.rig_of(root), units.frame_rate(scene_of(root))
    return repr((options.in_place, bool(rig), character_data(root).rig.root_bone, rate))


def _bake_visual(squash: Squash, curves: Curves, take: Take, as_strip: bool) -> None:
    # A copy, so that whatever else the user has keyed on the visual goes on playing.
    is_strip = as_strip or strips.has_layers(squash.visual)
    earlier = None if is_strip else actions.action_of(squash.visual)
    action = earlier.copy() if earlier else bpy.data.actions.new(take.name)
    action.asset_clear()
    actions.write_curves(action, curves, compat.slot_of(squash.visual))
    moves = any(path.endswith("location") for path, _ in curves)
    actions.install(
        squash.visual, action, take, as_strip, rest=squash.rest, moves=moves, prefix=squash.prefix
    )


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
