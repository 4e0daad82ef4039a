"""A clip as the joints of the standard humanoid, and what can be measured from those."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.vectors import Floats
from ..humanoid_map import SIDES, HumanoidMap
from ..pose_arrays import PoseArray, inverted, normalized, rotated, transformed, yaws
from ..signals import slopes_of
from ..stance import t_pose_rotations

CONTACT = 0.06
"""In leg lengths. A sole that is this near to the floor is on it."""
CROUCHED = 0.85
"""The height of the shoulders over the lower foot, against that in a stance."""
STRIDE = 0.12
"""In leg lengths. A foot that is this far ahead of the other has taken a step."""


class Step(NamedTuple):
    """Frames: the feet are furthest apart at each end, and one passes the other in the middle."""

    start: int
    middle: int
    end: int


@dataclass(frozen=True)
class Motion:
    seconds: float
    positions: Mapping[str, Floats]
    """[frames, 3] for each joint that it has. The frames are evenly spaced, with both ends."""
    rotations: Mapping[str, Floats]
    """[frames, 3, 3] for each joint, from a T-pose that stands facing -Y."""
    stance: Mapping[str, Floats]
    """The position of each joint as it stands on the floor."""
    leg: float

    @staticmethod
    def of(poses: PoseArray, body: HumanoidMap, seconds: float) -> "Motion":
        skeleton, joints = poses.skeleton, body.joints.items()
        t_pose = t_pose_rotations(skeleton, body)
        return Motion(
            seconds,
            {joint: poses.at(bone) for joint, bone in joints},
            {joint: poses.rotation(bone) @ t_pose[bone].T for joint, bone in joints},
            {joint: np.array(skeleton.rest_at(bone), float) for joint, bone in joints},
            skeleton.length(body.legs[0]),
        )

    def moved(self, matrix: Floats) -> "Motion":
        return replace(
            self,
            positions={joint: transformed(matrix, each) for joint, each in self.positions.items()},
            rotations={joint: matrix[:3, :3] @ each for joint, each in self.rotations.items()},
        )

    def cut(self, frames: slice) -> "Motion":
        positions, rotations = (
            {joint: each[frames] for joint, each in part.items()}
            for part in (self.positions, self.rotations)
        )
        seconds = (len(positions["hips"]) - 1) / self.rate
        return replace(self, seconds=seconds, positions=positions, rotations=rotations)

    def __len__(self) -> int:
        return len(self.positions["hips"])

    @property
    def rate(self) -> float:
        """In frames a second."""
        return (len(self) - 1) / self.seconds if self.seconds else 1.0

    def both(self, part: str) -> Floats:
        """[frames, 2, 3], with the left first."""
        return np.stack([self.positions[side + part] for side in SIDES], axis=1)

    @cached_property
    def hips(self) -> Floats:
        """Between the hip joints, since rigs put the bone itself at different heights."""
        return np.asarray(self.both("UpperLeg").mean(axis=1))

    @property
    def standing_hips(self) -> Floats:
        return np.asarray((self.stance["leftUpperLeg"] + self.stance["rightUpperLeg"]) / 2)

    @cached_property
    def back(self) -> Floats:
        """The direction from the hips to the shoulders."""
        return normalized(self.both("UpperArm").mean(axis=1) - self.hips)

    def tip(self, side: str) -> str:
        return side + ("Toes" if side + "Toes" in self.positions else "Foot")

    @cached_property
    def tips(self) -> Floats:
        """[frames, 2, 3] of the toes, or else of the ankles."""
        return np.stack([self.positions[self.tip(side)] for side in SIDES], axis=1)

    @cached_property
    def soles(self) -> Floats:
        """[frames, 2]: the height of the heel or the ball of each foot, whichever is lower."""
        heights = [
            [self.positions[each][:, 2] - self.stance[each][2] for each in (side + "Foot", tip)]
            for side, tip in zip(SIDES, map(self.tip, SIDES), strict=True)
        ]
        return np.asarray(np.min(heights, axis=1).T)

    @cached_property
    def lowest(self) -> Floats:
        """The height of the body's lowest part on each frame."""
        feet = ("Foot", "Toes")
        others = [each[:, 2] for joint, each in self.positions.items() if not joint.endswith(feet)]
        flesh = np.min(others, axis=0) - CONTACT * self.leg
        return np.asarray(np.minimum(self.soles.min(axis=1), flesh))

    @cached_property
    def headings(self) -> Floats:
        """In radians, with no jump at a whole turn. The hips and the shoulders swing against each
        other, so their sum is steady."""
        pairs = (self.both(part) for part in ("UpperLeg", "UpperArm"))
        left = sum(normalized(pair[:, 0] - pair[:, 1]) for pair in pairs)
        return np.asarray(np.unwrap(np.arctan2(*np.transpose(left)[1::-1])))

    def from_the_body(self, vectors: Floats) -> Floats:
        """[frames, ..., 3] as they would be if it always faced -Y."""
        unturned = inverted(yaws(self.headings))
        return rotated(np.expand_dims(unturned, tuple(range(1, vectors.ndim - 1))), vectors)

    @cached_property
    def lead(self) -> Floats:
        """How far the left foot is ahead of the right, in leg lengths."""
        ankles = self.both("Foot")
        return np.asarray(self.from_the_body(ankles[:, 1] - ankles[:, 0])[:, 1] / self.leg)

    @cached_property
    def steps(self) -> list[Step]:
        """One for each time that a foot passes the other."""
        spans = np.abs(self.lead)
        apart = np.flatnonzero(spans > STRIDE)
        runs = np.split(apart, np.flatnonzero(np.diff(np.sign(self.lead[apart]))) + 1)
        return [
            Step(
                before[spans[before].argmax()],
                before[-1] + spans[before[-1] : after[0] + 1].argmin(),
                after[spans[after].argmax()],
            )
            for before, after in itertools.pairwise(runs)
        ]

    def velocities(self, positions: Floats) -> Floats:
        return slopes_of(positions) * self.rate

    @cached_property
    def ground_velocities(self) -> Floats:
        """[frames, 3]: of the hips over the planted foot, with or without any travel."""
        hips, feet = self.velocities(self.hips), self.velocities(self.tips)
        speeds = np.linalg.norm(feet, axis=2)
        # A shuffling foot is hardly higher than the planted one, but only that one stays put.
        has_a_still_foot = speeds.min(axis=1) < np.linalg.norm(hips[:, :2], axis=1) / 3
        planted = np.where(has_a_still_foot, speeds.argmin(axis=1), self.soles.argmin(axis=1))
        return self.from_the_body(hips - feet[np.arange(len(self)), planted])

    @cached_property
    def is_crouched(self) -> NDArray[np.bool_]:
        """For each frame."""
        shoulders = self.both("UpperArm")[..., 2].mean(axis=1) - self.soles.min(axis=1)
        return np.asarray(shoulders < CROUCHED * self.stance["leftUpperArm"][2])
