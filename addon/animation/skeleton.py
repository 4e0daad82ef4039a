"""Bones, poses of them, and a figure that can be bent into shape."""

import math
from dataclasses import dataclass, field

import numpy as np
from mathutils import Matrix, Quaternion, Vector

from ..core.vectors import Floats
from .humanoid_map import HumanoidMap, Limb, lineage

Pose = Floats
"""A row for each bone: its own location, rotation as a quaternion, and scale."""
LOCATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
SIDEWAYS = Vector((1, 0, 0)).freeze()
FORWARD = Vector((0, -1, 0)).freeze()
UPWARD = Vector((0, 0, 1)).freeze()
FULL_STRETCH = 0.9995
CLEAR_BEND = 0.04
"""In limb lengths. A joint any nearer to straight does not show which way it bends."""


@dataclass
class Skeleton:
    names: list[str]
    parents: list[int]
    rest: list[Matrix]
    """Each bone in the character's space."""
    is_pinned: list[bool]
    """Connected to its parent, so that Blender ignores its location."""
    humanoid: HumanoidMap | None
    """None unless it is a humanoid that these sums can pose."""
    crown: dict[int, list[Vector]] = field(default_factory=dict)
    """The outermost points of the head and the trunk, in the spaces of their bones."""

    def __post_init__(self) -> None:
        self.offsets = [
            matrix if parent < 0 else self.rest[parent].inverted_safe() @ matrix
            for matrix, parent in zip(self.rest, self.parents, strict=True)
        ]
        self.lineages = [frozenset(lineage(self.parents, bone)) for bone in range(len(self.names))]
        self.base: Pose = np.tile([0.0, 0, 0, 1, 0, 0, 0, 1, 1, 1], (len(self.names), 1))
        """The rest pose, but for what the user has set and nothing animates."""

    def rest_pose(self) -> Pose:
        return self.base.copy()

    def rest_at(self, bone: int) -> Vector:
        return self.rest[bone].translation

    def length(self, limb: Limb) -> float:
        joint = self.rest_at(limb.lower)
        return (joint - self.rest_at(limb.upper)).length + (self.rest_at(limb.end) - joint).length


def blended(first: Pose, second: Pose, share: float) -> Pose:
    signs = np.where((first[:, ROTATION] * second[:, ROTATION]).sum(axis=1) < 0, -share, share)
    pose: Pose = first * (1 - share) + second * share
    turns = first[:, ROTATION] * (1 - share) + second[:, ROTATION] * signs[:, None]
    pose[:, ROTATION] = turns / np.sqrt((turns * turns).sum(axis=1, keepdims=True))
    return pose


class PoseBuffer:
    """A skeleton in a pose, which its methods change."""

    def __init__(self, skeleton: Skeleton, pose: Pose) -> None:
        self.skeleton, self.pose = skeleton, pose.copy()
        self._matrices: dict[int, Matrix] = {}

    def matrix(self, bone: int) -> Matrix:
        if bone not in self._matrices:
            row = self.pose[bone].tolist()
            own = Matrix.LocRotScale(row[LOCATION], Quaternion(row[ROTATION]), row[SCALE])
            self._matrices[bone] = self._socket(bone) @ own
        return self._matrices[bone]

    def _socket(self, bone: int) -> Matrix:
        parent, offset = self.skeleton.parents[bone], self.skeleton.offsets[bone]
        return offset if parent < 0 else self.matrix(parent) @ offset

    def _forget(self, bone: int) -> None:
        lineages = self.skeleton.lineages
        self._matrices = {i: m for i, m in self._matrices.items() if bone not in lineages[i]}

    def at(self, bone: int) -> Vector:
        return self.matrix(bone).translation.copy()

    def turn_of(self, bone: int) -> Quaternion:
        """How a bone is turned from its rest, in the character's space."""
        return (
            self.matrix(bone).to_quaternion() @ self.skeleton.rest[bone].to_quaternion().inverted()
        )

    def set_turn(self, bone: int, turn: Quaternion) -> None:
        wanted = turn @ self.skeleton.rest[bone].to_quaternion()
        self.pose[bone, ROTATION] = (self._socket(bone).to_quaternion().inverted() @ wanted)[:]
        self._forget(bone)

    def turn(self, bone: int, turn: Quaternion) -> None:
        self.set_turn(bone, turn @ self.turn_of(bone))

    def shift(self, bone: int, by: Vector) -> None:
        """Move a bone, or the nearest one above it that is free to move."""
        while self.skeleton.is_pinned[bone]:
            bone = self.skeleton.parents[bone]
        self.pose[bone, LOCATION] += (self._socket(bone).to_3x3().inverted_safe() @ by)[:]
        self._forget(bone)

    def carry(self, bone: int, motion: Matrix) -> None:
        """Move a bone and all below it rigidly."""
        self.shift(bone, motion @ self.at(bone) - self.at(bone))
        self.turn(bone, motion.to_quaternion())

    def top(self) -> float:
        matrices = {bone: self.matrix(bone) for bone in self.skeleton.crown}
        crown = self.skeleton.crown.items()
        return max(
            ((matrices[bone] @ point).z for bone, points in crown for point in points), default=0.0
        )

    def reach(
        self, limb: Limb, target: Vector, rest_pole: Vector, pole: Vector | None = None
    ) -> None:
        """Bend a limb so that its end is at a target, or as near as it goes.

        The joint points along `pole`, or else the way that it does now. `rest_pole` is the way that
        it points in the rest pose, where it may be too straight to tell.
        """
        start, joint, end = self.at(limb.upper), self.at(limb.lower), self.at(limb.end)
        upper, lower = (joint - start).length, (end - joint).length
        line = (end - start).normalized()
        bend = (joint - start) - (joint - start).project(line)
        doubt = max(0.0, CLEAR_BEND * (upper + lower) - bend.length)
        old_hinge = line.cross(bend + self.turn_of(limb.upper) @ rest_pole * 2 * doubt).normalized()

        way = target - start
        distance = min(
            max(way.length, abs(upper - lower) + 0.05 * upper), FULL_STRETCH * (upper + lower)
        )
        way.normalize()
        hinge = (
            line.rotation_difference(way) @ old_hinge
            if pole is None
            else way.cross(pole).normalized()
        )
        along = (upper * upper - lower * lower + distance * distance) / (2 * distance)
        new_joint = (
            start
            + way * along
            + hinge.cross(way) * math.sqrt(max(0.0, upper * upper - along * along))
        )
        first = _between(joint - start, old_hinge, new_joint - start, hinge)
        second = _between(end - joint, old_hinge, start + way * distance - new_joint, hinge)
        lower_turn = second @ self.turn_of(limb.lower)
        self.turn(limb.upper, first)
        self.set_turn(limb.lower, lower_turn)


def _between(old_way: Vector, old_hinge: Vector, way: Vector, hinge: Vector) -> Quaternion:
    """The turn that takes one direction to another, and its hinge along with it."""
    return _frame(way, hinge) @ _frame(old_way, old_hinge).inverted()


def _frame(way: Vector, hinge: Vector) -> Quaternion:
    x = way.normalized()
    z = x.cross(hinge).normalized()
    return Matrix((x[:], z.cross(x)[:], z[:])).transposed().to_quaternion()
