"""A rig's poses as channels, and those channels as keys."""

import math
from typing import Any, NamedTuple

import numpy as np
from mathutils import Quaternion

from ...animation.pose_arrays import without_flips
from ...animation.skeleton import ROTATION, Skeleton
from ...animation.sources.timeline import CAPTURE
from ...core.vectors import Floats
from ...curves.keys import Interpolation, Keys, interpolations
from ...curves.sampled_fit import Marks, Samples, fit_samples
from ..bake.tables import Curves
from ..bake.transforms import continuous
from .performer import Performer
from .pose_rows import parts_of, path_of
from .posing import Performance

STILL = 1e-6
HELD_SHARE, TOUCHING_SHARE = 0.04, 0.35
"""Of the tolerance: for the bones that keep a limb held, and for all while skin is on the level."""
CAPTURE_SHARE = 0.15
"""The same in capture. The whole would be a jitter there, as its own detail is as fine."""
LEVERAGES = {
    "rotation_quaternion": 2.0,
    "rotation_euler": math.sqrt(3),
    "rotation_axis_angle": math.sqrt(5),
    "scale": 1.0,
}
"""The most that a bone turns, in radians, or stretches, for an error of length 1 in a property."""

Channels = dict[tuple[str, int], Floats]


class Tolerance(NamedTuple):
    distance: float
    """In metres. At 0, every frame gets a key."""
    angle: float
    """In radians."""


def channels_of(armature: Any, performer: Performer, poses: Floats) -> Channels:
    """Each bone's channels over time, with its rotation in its own mode, less the user's own."""
    channels = {
        (path_of(armature, switch), 0): np.full(len(poses), float(value))
        for switch, value in performer.bone_map.switches.items()
    }
    kept, base = performer.own_paths, performer.skeleton.base
    for index, bone in enumerate(armature.pose.bones):
        for name, part in parts_of(bone).items():
            path, rows = bone.path_from_id(name), poses[:, index, part]
            if path in kept and np.abs(np.abs(rows) - np.abs(base[index, part])).max() < 10 * STILL:
                continue
            if name == "rotation_quaternion":
                rows = without_flips(rows)
            elif part == ROTATION:
                turns = [Quaternion(turn) for turn in rows.tolist()]
                rows = np.array(continuous(bone.rotation_mode, turns))
            channels |= {(path, axis): column for axis, column in enumerate(rows.T)}
    return channels


def dense_curves(channels: Channels, frames: Floats, cuts: Floats) -> Curves:
    """A key on every frame, but only one for a channel that never changes."""
    linear = interpolations(frames, cuts, Interpolation.LINEAR)
    counts = {
        name: len(frames) if np.ptp(values) > STILL else 1 for name, values in channels.items()
    }
    return {
        name: Keys(frames[:count], channels[name][:count], linear[:count])
        for name, count in counts.items()
    }


def curves_of(
    armature: Any, channels: Channels, performance: Performance, tolerance: Tolerance
) -> Curves:
    """The channels of one property are keyed together, and at the ends of its contacts."""
    frames, cuts, skeleton = performance.frames, performance.cuts, performance.performer.skeleton
    curves = dict(dense_curves(channels, frames, cuts))
    bearing, placing = _holders(skeleton, performance.held)
    is_captured = [source.kind == CAPTURE for source in performance.sources]
    shares = np.where(
        is_captured, CAPTURE_SHARE, np.where(performance.held[:, -1], TOUCHING_SHARE, 1)
    )
    levers, leeways = _levers(skeleton, performance.performer.height), _leeways(performance)
    properties: dict[tuple[tuple[str, int], ...], Samples] = {}
    for index, bone in enumerate(armature.pose.bones if tolerance.distance else ()):
        angle = min(tolerance.angle, tolerance.distance / levers.get(index, 1e-9))
        for name in parts_of(bone):
            path = bone.path_from_id(name)
            names = tuple((path, axis) for axis in range(4) if (path, axis) in channels)
            if any(len(curves[each].frames) > 1 for each in names):
                if name == "location":
                    size = max(map(abs, skeleton.rest[index].to_scale()[:]))
                    allowed = tolerance.distance / size * leeways.get(index, 1.0)
                else:
                    allowed = angle / LEVERAGES[name]
                properties[names] = Samples(
                    np.column_stack([channels[each] for each in names]),
                    allowed * np.where(bearing[:, index], HELD_SHARE, shares),
                    placing[:, index] if name != "scale" else None,
                    bearing[:, index],
                )
    fitted = fit_samples(frames, cuts, list(properties.values()))
    for names, keys in zip(properties, fitted, strict=True):
        curves |= zip(names, keys, strict=True)
    return curves


def _movers(skeleton: Skeleton) -> list[tuple[int, int]]:
    """Each bone that is keyed, and the joint that it moves."""
    movers = skeleton.controls or [(bone, bone) for bone in range(len(skeleton.names))]
    return [(bone, joint) for bone, joint in movers if bone not in skeleton.followers]


def _levers(skeleton: Skeleton, height: float) -> dict[int, float]:
    """From each bone of the trunk to the crown, where its error shows most."""
    trunk = skeleton.lineages[skeleton.humanoid.head] if skeleton.humanoid else ()
    pairs = (pair for pair in _movers(skeleton) if pair[1] in trunk)
    return {bone: max(height - skeleton.rest_at(joint).z, 1e-9) for bone, joint in pairs}


def _leeways(performance: Performance) -> dict[int, Floats]:
    """For each IK target: an error in it moves a joint that is nearly straight by far more."""
    skeleton, leeways = performance.performer.skeleton, dict[int, Floats]()
    movers = dict(_movers(skeleton))
    for limb, stretch in zip(
        skeleton.humanoid.limbs if skeleton.humanoid else (),
        performance.trail.stretches.T,
        strict=False,
    ):
        if limb.lower not in movers.values():
            bends = 2 * np.tan(np.arccos(np.minimum(stretch, 1)))
            leeways |= {bone: np.clip(bends, 0.2, 1) for bone in movers if movers[bone] == limb.end}
    return leeways


def ends_held(skeleton: Skeleton, held: Marks) -> Marks:
    """By frame and bone: those that place a hand, a foot or its toes while that is on something."""
    marks, body = np.zeros((len(held), len(skeleton.names)), bool), skeleton.humanoid
    for limb, is_held in zip(body.limbs if body else (), held.T, strict=False):
        ends = [bone for bone, joint in _movers(skeleton) if joint in (limb.end, limb.tip)]
        marks[:, ends] |= is_held[:, None]
    return marks


def _holders(skeleton: Skeleton, held: Marks) -> tuple[Marks, Marks]:
    """By frame and bone: those that a hold depends on, and those among them of its own limb."""
    bearing, placing = np.zeros((2, len(held), len(skeleton.names)), bool)
    body = skeleton.humanoid
    movers = _movers(skeleton)
    for limb, is_held in zip(body.limbs if body else (), held.T, strict=False):
        is_ik = not any(joint == limb.lower for _, joint in movers)
        joints = {limb.end, limb.tip} if is_ik else skeleton.lineages[limb.tip]
        bones = [bone for bone, joint in movers if joint in joints]
        bearing[:, bones] |= is_held[:, None]
        own = [
            bone for bone, joint in movers if joint in joints & {limb.upper, limb.lower, limb.end}
        ]
        placing[:, own] |= is_held[:, None]
    # A limb is all but on its hold a frame before it lands, and a frame after it leaves.
    padded = np.pad(bearing, [(1, 1), (0, 0)])
    return bearing | padded[2:] | padded[:-2], placing
