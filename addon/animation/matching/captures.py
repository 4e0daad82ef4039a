"""One stretch of motion capture as a library keeps it: at one rate, in leg lengths, on no rig."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core.vectors import Floats
from ..capture.motion import CONTACT, Motion
from ..humanoid_map import JOINTS, other_side
from ..pose_arrays import from_quaternions, lengths, to_quaternions, without_flips
from ..signals import splined

RATE = 30
"""In frames a second."""
POSITION, QUATERNION = slice(0, 3), slice(3, 7)
REFLECTION = np.array([-1, 1, 1, 1, 1, -1, -1])
"""The signs that mirror a position and a quaternion from left to right."""
SHORTEST_LOOP = 5.0
"""In seconds. A loop is repeated up to this, since a join needs motion on both sides of it."""
TREADMILL = 0.3
"""In leg lengths a second. Feet that the floor carries faster than this are walking in place."""


@dataclass(frozen=True)
class CaptureData:
    joints: tuple[str, ...]
    stance: Floats
    """[joints, 3]."""
    poses: NDArray[np.float32]
    """[frames, joints, 7]: each joint's position, and its rotation from the T-pose."""

    def __len__(self) -> int:
        return len(self.poses)

    def motion(self, frames: slice = slice(None), is_mirrored: bool = False) -> Motion:
        poses, stance, joints = self.poses[frames].astype(float), self.stance, self.joints
        if is_mirrored:
            poses, stance = poses * REFLECTION, stance * REFLECTION[POSITION]
            joints = tuple(map(other_side, joints))
        parts = poses[..., POSITION], from_quaternions(poses[..., QUATERNION])
        positions, rotations = (
            dict(zip(joints, each.swapaxes(0, 1), strict=True)) for each in parts
        )
        stands = dict(zip(joints, stance, strict=True))
        return Motion((len(poses) - 1) / RATE, positions, rotations, stands, 1.0)


def capture_of(motion: Motion) -> CaptureData:
    # A joint with no twin could not be mirrored.
    joints = tuple(each for each in JOINTS if {each, other_side(each)} <= motion.positions.keys())
    positions, rotations = (
        np.stack([part[joint] for joint in joints], axis=1)
        for part in (motion.positions, motion.rotations)
    )
    poses = np.concatenate([positions / motion.leg, to_quaternions(rotations)], axis=2)
    poses[..., POSITION] += _lost_travel(motion)[:, None] / motion.leg
    poses = _repeated(poses, motion.seconds)
    poses[..., QUATERNION] = without_flips(poses[..., QUATERNION])
    places = np.arange(0, len(poses) - 1 + 1e-6, motion.rate / RATE)
    stance = np.array([motion.stance[joint] for joint in joints]) / motion.leg
    return CaptureData(joints, stance, splined(poses, places).astype(np.float32))


def _lost_travel(motion: Motion) -> Floats:
    """[frames, 3], for a gait that was made in place or on a treadmill."""
    is_low = motion.soles <= np.percentile(motion.soles, 25)
    carried = np.median(motion.velocities(motion.tips)[is_low], axis=0) * (1, 1, 0)
    is_in_place = np.ptp(motion.hips[:, :2], axis=0).max() < motion.leg
    carried *= is_in_place and math.hypot(*carried) > TREADMILL * motion.leg
    return np.outer(np.arange(len(motion)) / motion.rate, -carried)


def _repeated(poses: Floats, seconds: float) -> Floats:
    moves = poses[-1, :, POSITION] - poses[0, :, POSITION]
    if not (seconds and lengths(moves - moves[0] * (1, 1, 0)).max() < CONTACT / 4):
        return poses
    laps = [poses[:-1].copy() for _ in range(math.ceil(SHORTEST_LOOP / seconds))]
    for number, lap in enumerate(laps):
        lap[..., :2] += number * moves[0, :2]
    return np.concatenate(laps)
