"""Read a bound rig's own actions, each through the one step that every clip takes."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import bpy
import numpy as np

from ...animation.capture.grounding import Stages
from ...animation.capture.lenders import rigid
from ...animation.capture.playable import Reading, loop_in, playable
from ...animation.capture.recordings import Recording, check_length, grounded, stand_up
from ...animation.control_rigs import Switch
from ...animation.pose_arrays import PoseArray, rotations_of, transformed, transforms
from ...animation.recognition.figure import Figure
from ...animation.recognition.joints import find_feet
from ...animation.skeleton import SCALE, Skeleton
from ...animation.sources.clip_types import GAITS, ClipType
from ...animation.sources.clips import Clip
from ...core import caches
from ...core.vectors import Floats
from ..bake.actions import digest
from . import action_samples
from .figures import NO_SCALE
from .performer import Performer
from .scratch_scene import ScratchScene
from .shown_poses import with_joints
from .skeletons import add_stick_figure

SAMPLES_A_FRAME, USUAL_SAMPLES = 4, 130
"""A gait is short and quick. A longer clip gets fewer samples in each frame, down to one."""

Span = tuple[float, float]
_loops: dict[object, Span] = caches.of_the_file({})
"""Finding a loop takes seconds in a long take, and playing it takes none."""


class ClipReader:
    def __init__(
        self,
        room: ScratchScene,
        armature: Any,
        performer: Performer,
        figure: Figure,
        own_switches: Mapping[Switch, float],
        frame_rate: float,
    ) -> None:
        self._room, self._armature, self._performer = room, armature, performer
        self._figure, self._switches, self._frame_rate = figure, own_switches, frame_rate
        self._skeleton, self._space = performer.skeleton, np.array(performer.space, float)
        self._basis = np.array(armature.matrix_basis, float)
        self._outer = self._space @ np.linalg.pinv(self._basis)
        self._stages, self.height = Stages([]), 0.0
        bones = performer.bone_map.bones
        self._joints = {joint: figure.names.index(name) for joint, name in bones.items()}
        self._wanted = list(self._joints.values() or range(len(self._skeleton.names)))
        room.play(None, performer.own_paths, own_switches)
        self._unplayed = action_samples.sampled(room, np.zeros(1), self._wanted, with_poses=False)

    def stand_up(self, evidence: Callable[[], Sequence[bpy.types.Action]]) -> None:
        """`evidence` gives the actions that may show how it stands."""
        if body := self._skeleton.humanoid:

            def recordings() -> list[Recording]:
                return [each[0] for action in evidence() if (each := self._recorded(action))]

            stages = stand_up(self._skeleton, body, self._performer.space, recordings, True)
            # Where it was before it was bound, which is what its own object's keys go by.
            unbound = np.array(rigid(self._outer).inverted(), float)
            self._stages = stages._replace(matrices=[np.identity(4), *stages.matrices, unbound])
        if not self._skeleton.outline:
            add_stick_figure(self._skeleton)
        self.height = max(PoseArray.at_rest(self._skeleton).top(), 1e-3)

    def clip_of(self, action: bpy.types.Action, kind: ClipType) -> Clip | None:
        """Of a take that is not a loop, a gait or a rest is the part that loops best."""
        rig = self._figure.matrices.round(3).tobytes(), tuple(self._joints.items())
        is_gait, is_long = kind.name in GAITS, np.ptp(action.frame_range[:]) > USUAL_SAMPLES
        key = is_long and (digest(action), kind.name, self._frame_rate, rig)
        if not (span := _loops.get(key)):
            if not (whole := self.read(action)):
                return None
            if not (span := loop_in(whole, kind, self.height)):
                return playable(whole, self.height, is_gait, kind.loops)
            _loops.update({key: span} if key else {})
        part = self.read(action, span)
        return playable(part, self.height, is_gait, kind.loops, is_cut=True) if part else None

    def read(self, action: bpy.types.Action, span: Span | None = None) -> Reading | None:
        """None if it leaves every joint as it is."""
        if not (recorded := self._recorded(action, span)):
            return None
        (recording, frames, heads), skeleton, motion = recorded, self._skeleton, None
        if body := skeleton.humanoid:
            poses, motion = grounded(skeleton, body, recording, self._stages)
            main, tips = body.hips, (leg.tip for leg in body.legs)
            points = poses.positions((main, *tips, *(limb.end for limb in body.limbs)))
        else:
            poses, main = PoseArray(skeleton, recording.poses), _main_bone(skeleton, heads)
            points = heads[:, [main, *find_feet(self._figure)]]
        return Reading(action.name_full, frames, recording.seconds, poses, main, points, motion)

    def _recorded(
        self, action: bpy.types.Action, span: Span | None = None
    ) -> tuple[Recording, Floats, Floats] | None:
        """Also gives its frames and, for a rig that is no humanoid, where each bone is on them."""
        room, performer, skeleton = self._room, self._performer, self._skeleton
        first, last = span or action.frame_range[:]
        seconds, body = (last - first) / self._frame_rate, skeleton.humanoid
        density = min(max(USUAL_SAMPLES // max(last - first, 1), 1), SAMPLES_A_FRAME)
        check_length(seconds, f'"{action.name}"')
        frames = np.linspace(first, last, math.ceil((last - first) * density) + 1)
        room.play(action, performer.own_paths, self._switches)
        # A humanoid with no controls needs no matrices, unless to tell whether it moves at all.
        keyed = action_samples.keyed_poses(room, frames) if body and not skeleton.controls else None
        if keyed is not None and action_samples.bends(room, keyed, self._joints):
            samples = self._unplayed._replace(poses=keyed)
        else:
            samples = action_samples.sampled(room, frames, self._wanted, with_poses=True)
            if body and not action_samples.moves(samples, self._unplayed, self._joints):
                return None
        poses, matrices = PoseArray.at_rest(skeleton, len(frames)), self._space @ samples.matrices
        poses.poses[:, : samples.poses.shape[1]] = samples.poses
        # A clip may shrink a figure to nothing, and no bone can be placed under a scale of 0.
        scales = poses.poses[..., SCALE]
        scales[np.abs(scales) < NO_SCALE] = NO_SCALE
        poses = with_joints(poses, performer, matrices)
        heads = matrices[..., :3, 3]
        if np.ptp(samples.objects, axis=0).max() > action_samples.STILL**2:
            motions = self._object_motions(samples.objects)
            poses.carry(body.hips if body else 0, motions)
            heads = transformed(motions[:, None], heads)
        return Recording(poses.poses, seconds), frames, heads

    def _object_motions(self, objects: Floats) -> Floats:
        """What keys on the armature object do to the figure. It keeps the size that it has now."""
        basis = self._basis
        sizes = np.linalg.norm(basis[:3, :3]) / np.linalg.norm(objects[:, :3, :3], axis=(1, 2))
        linear = rotations_of(objects) @ rotations_of(basis).T @ basis[:3, :3]
        moved = transforms(linear, objects[:, :3, 3] * sizes[:, None])
        return np.asarray(self._outer @ moved @ np.linalg.pinv(self._space))


def _main_bone(skeleton: Skeleton, heads: Floats) -> int:
    """Of a rig that is no humanoid: the bone that moves and has the most below it."""
    moves = np.ptp(heads, axis=0).max(axis=1) > 1e-5
    return max(
        range(len(moves)),
        key=lambda bone: (moves[bone], sum(bone in line for line in skeleton.lineages)),
    )
