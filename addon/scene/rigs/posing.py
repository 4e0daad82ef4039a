"""A take as a rig's poses, and those poses as keys."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Quaternion

from ...animation.animator import Animator, Layer
from ...animation.contacts import LevelAt
from ...animation.motion_samples import MotionSample
from ...animation.skeleton import ROTATION, PoseBuffer, Skeleton
from ...collision.results import Level
from ...collision.world import World
from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...curves.clock import Clock
from ...curves.keys import Interpolation, Keys, interpolations
from ...replay.sampler import Sampler
from ...simulation.trace import Trace
from .. import units
from ..bake.actions import Curves
from ..bake.transforms import continuous
from ..frames import timeline
from ..level import loading
from .pose_rows import parts_of, path_of
from .reading import Performer

STILL = 1e-6


@dataclass
class ClipSegment:
    """The frames on which one clip shows, and its own frame on each."""

    layer: Layer
    first: int
    clip_frames: list[float]


@dataclass
class Performance:
    frames: Floats
    cuts: Floats
    poses: Floats
    segments: list[ClipSegment]
    performer: Performer


def ground_from(world: World | None) -> LevelAt:
    def level_at(sample: MotionSample) -> Level | None:
        if world is None or not sample.state.platform:
            return world.solid if world else None
        return world.at(sample.trace.frame + sample.time * world.frame_rate)

    return level_at


def perform(
    scene: bpy.types.Scene, performer: Performer, trace: Trace, root_bone: str = ""
) -> Performance:
    """The pose on every frame. With `root_bone`, that bone carries the character's travel."""
    clock, sampler = Clock(trace, units.frame_rate(scene)), Sampler(trace)
    frames = clock.frames
    times = clock.times_at(frames)
    columns = (
        times,
        sampler.ticks_at(times),
        sampler.height(times),
        sampler.position(times),
        sampler.heading(times),
    )
    samples = [
        MotionSample(trace, time, trace.states[tick], height, tuple(position), heading)
        for time, tick, height, position, heading in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]
    poses, segments = [], {}
    with timeline.preserve_frame(scene):
        animator = Animator(
            performer.skeleton, performer.clips, ground_from(_world_or_none(scene, trace))
        )
        for frame, sample in zip(frames.tolist(), samples, strict=True):
            poses.append(animator.pose(sample))
            for layer in animator.layers:
                if id(layer) not in segments:
                    segments[id(layer)] = ClipSegment(layer, int(frame), [])
                at = (
                    layer.clip.frame_at(animator.clip_time(layer, layer.clip))
                    if layer.clip
                    else frame
                )
                segments[id(layer)].clip_frames.append(at)
    if root_bone:
        poses = [
            _carried(performer.skeleton, pose, root_bone, samples[0], sample)
            for pose, sample in zip(poses, samples, strict=True)
        ]
    cuts = clock.frames_of("respawn")
    return Performance(frames, cuts, np.array(poses), list(segments.values()), performer)


def _world_or_none(scene: bpy.types.Scene, trace: Trace) -> World | None:
    try:
        return loading.load_world(scene)
    except TraverseError:
        return None  # A take outlives its level. The feet then take the ground to be flat.


def _carried(
    skeleton: Skeleton, pose: Floats, root_bone: str, start: MotionSample, sample: MotionSample
) -> Floats:
    if root_bone not in skeleton.names:
        raise TraverseError(f'the rig has no bone "{root_bone}" to carry the root motion')
    chosen, buffer = skeleton.names.index(root_bone), PoseBuffer(skeleton, pose)
    if skeleton.controls:
        if skeleton.parents[chosen] >= 0:
            raise TraverseError(f'"{root_bone}" cannot carry the root motion: choose the top bone')
    elif skeleton.is_pinned[chosen] or (
        skeleton.humanoid and chosen not in skeleton.lineages[skeleton.humanoid.hips]
    ):
        raise TraverseError(
            f'"{root_bone}" cannot carry the root motion: choose the hips or a bone above them'
        )
    motion = (
        Matrix.Translation(start.local(sample.position))
        @ (start.turn.transposed() @ sample.turn).to_4x4()
    )
    # Bones beside the chosen one, such as IK controls, must travel too.
    above = skeleton.lineages[chosen] - {chosen}
    for bone, parent in enumerate(skeleton.parents):
        if bone not in above and (parent < 0 or parent in above) and bone not in skeleton.led:
            buffer.carry(bone, motion)
    return buffer.pose


Channels = dict[tuple[str, int], Floats]


def channels_of(armature: Any, performer: Performer, poses: Floats) -> Channels:
    """Each bone's channels over time, with its rotation in its own mode, less the user's own."""
    channels = switch_channels(armature, performer, len(poses))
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


def switch_channels(armature: Any, performer: Performer, count: int) -> Channels:
    return {
        (path_of(armature, switch), 0): np.full(count, float(value))
        for switch, value in performer.bone_map.switches.items()
    }


def without_flips(turns: Floats) -> Floats:
    flips = np.where((turns[1:] * turns[:-1]).sum(axis=1) < 0, -1.0, 1.0)
    return np.asarray(turns * np.concatenate([[1.0], np.cumprod(flips)])[:, None])


def curves_of(channels: Channels, frames: Floats, cuts: Floats) -> Curves:
    """A key on every frame, but only one for a channel that never changes."""
    linear = interpolations(frames, cuts, Interpolation.LINEAR)
    counts = {
        name: len(frames) if np.ptp(values) > STILL else 1 for name, values in channels.items()
    }
    return {
        name: Keys(frames[:count], channels[name][:count], linear[:count])
        for name, count in counts.items()
    }
