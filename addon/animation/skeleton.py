"""Bones, poses of them, and a figure that can be bent into shape."""

import math
from dataclasses import dataclass, field
from functools import cached_property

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
KNEE, ELBOW = FORWARD, (-FORWARD).freeze()
"""The ways that the joints point in a stance."""
FULL_STRETCH = 0.9995
ROUNDING = 1e-5
"""In metres. A move this small is only the error of 32-bit sums, and not worth a key."""
CLEAR_BEND = 0.04
"""In limb lengths. A joint any nearer to straight does not show which way it bends."""


@dataclass
class Skeleton:
    names: list[str]
    parents: list[int]
    rest: list[Matrix]
    """Each bone in the character's space, in the stance that poses are made from."""
    is_pinned: list[bool]
    """Connected to its parent, so that Blender ignores its location."""
    humanoid: HumanoidMap | None
    """None unless it is a humanoid that these sums can pose."""
    controls: list[tuple[int, int]] = field(default_factory=list)
    """A bone and the joint that it moves with, parents first. Where a rig's own bones are not one
    tree of joints, such a tree is added after them, and that is what is posed."""
    followers: list[int] = field(default_factory=list)
    """Those in `controls` that a constraint moves. They only carry the bones below them."""
    scales: Floats | None = None
    """Each bone's own in `rest`, if any is posed at a scale."""
    location_axes: dict[int, Matrix] = field(default_factory=dict)
    """For the bones whose location is not along their own axes: the turn that makes it so."""
    hinges: dict[int, Matrix] = field(default_factory=dict)
    """For the bones that do not turn with their parents: the turn and scale that they keep."""
    led: set[int] = field(default_factory=set)
    """The bones that take their place from a constraint, in place of a parent."""
    fingers: tuple[list[int], list[int]] = ([], [])
    """For each hand of a humanoid, the bones under it that move skin and are free to be posed."""
    outline: dict[int, list[Vector]] = field(default_factory=dict)
    """The outermost points of the skin, in the spaces of the bones that move them."""
    patches: dict[int, list[Floats]] = field(default_factory=dict)
    """A humanoid's skin in small patches, in the spaces of the joints that move them."""
    flat_hands: tuple[Pose, dict[int, list[Floats]]] | None = None
    """A pose with its hands laid flat, and their skin in it."""

    def __post_init__(self) -> None:
        self.base: Pose = rest_rows(len(self.names))
        """The stance, but for what the user has set and nothing animates."""
        if self.scales is not None:
            self.base[: len(self.scales), SCALE] = self.scales
        self._unscaled = [Matrix.Diagonal((*(1 / row[SCALE]), 1)) for row in self.base]
        self.offsets = [
            (Matrix() if parent < 0 else self.rest[parent].inverted_safe()) @ self.frame_of(bone)
            for bone, parent in enumerate(self.parents)
        ]
        self.lineages = [frozenset(lineage(self.parents, bone)) for bone in range(len(self.names))]
        self._note_rotations()
        self.mounts = {
            control: self.rest[joint].inverted_safe() @ self.rest[control]
            for control, joint in self.controls
        }

    def stand_in(self, stance: Pose) -> None:
        """Make poses from this one, in place of the armature's rest pose."""
        buffer = PoseBuffer(self, stance)
        self.rest, self.base = [buffer.matrix(bone) for bone in range(len(self.names))], stance
        self._note_rotations()

    def frame_of(self, bone: int) -> Matrix:
        """Its matrix in the stance, without its own scale."""
        return self.rest[bone] @ self._unscaled[bone]

    def _note_rotations(self) -> None:
        # The two differ for a bone whose own scale mirrors it.
        self.unturned = [matrix.to_quaternion().inverted() for matrix in self.rest]
        self.frames = [self.frame_of(bone).to_quaternion() for bone in range(len(self.names))]

    @cached_property
    def crown(self) -> list[int]:
        """The bones of the head and the trunk that have skin; or all, if it is no humanoid."""
        body = self.humanoid
        limbs = {limb.upper for limb in body.limbs} if body else set()
        return [bone for bone in self.outline if not limbs & self.lineages[bone]]

    def rest_pose(self) -> Pose:
        return self.base.copy()

    def rest_at(self, bone: int) -> Vector:
        return self.rest[bone].translation

    def instep(self, leg: Limb) -> Vector:
        """From the ankle to the toe, in the stance."""
        return self.rest_at(leg.tip) - self.rest_at(leg.end)

    def has_length(self, limb: Limb) -> bool:
        joint = self.rest_at(limb.lower)
        return all((joint - self.rest_at(end)).length > ROUNDING for end in (limb.upper, limb.end))

    def length(self, limb: Limb) -> float:
        joint = self.rest_at(limb.lower)
        return (joint - self.rest_at(limb.upper)).length + (self.rest_at(limb.end) - joint).length


def rest_rows(count: int) -> Pose:
    return np.tile([0.0, 0, 0, 1, 0, 0, 0, 1, 1, 1], (count, 1))


class PoseBuffer:
    """A skeleton in a pose, which its methods change."""

    def __init__(self, skeleton: Skeleton, pose: Pose) -> None:
        self.skeleton, self.pose = skeleton, pose.copy()
        self._matrices: dict[int, Matrix] = {}

    def matrix(self, bone: int) -> Matrix:
        if bone not in self._matrices:
            row = self.pose[bone].tolist()
            if axes := self.skeleton.location_axes.get(bone):
                row[LOCATION] = axes @ Vector(row[LOCATION])
            own = Matrix.LocRotScale(row[LOCATION], Quaternion(row[ROTATION]), row[SCALE])
            self._matrices[bone] = self._socket(bone) @ own
        return self._matrices[bone]

    def _socket(self, bone: int) -> Matrix:
        parent, offset = self.skeleton.parents[bone], self.skeleton.offsets[bone]
        if parent < 0:
            return offset
        socket = self.matrix(parent) @ offset
        if bone in self.skeleton.hinges:
            return Matrix.Translation(socket.translation) @ self.skeleton.hinges[bone]
        return socket

    def _forget(self, bone: int) -> None:
        lineages = self.skeleton.lineages
        self._matrices = {i: m for i, m in self._matrices.items() if bone not in lineages[i]}

    def at(self, bone: int) -> Vector:
        return self.matrix(bone).translation.copy()

    def turn_of(self, bone: int) -> Quaternion:
        """How a bone is turned from its rest, in the character's space."""
        return self.matrix(bone).to_quaternion() @ self.skeleton.unturned[bone]

    def set_turn(self, bone: int, turn: Quaternion) -> None:
        wanted = turn @ self.skeleton.frames[bone]
        self.pose[bone, ROTATION] = (self._socket(bone).to_quaternion().inverted() @ wanted)[:]
        self._forget(bone)

    def turn(self, bone: int, turn: Quaternion) -> None:
        self.set_turn(bone, turn @ self.turn_of(bone))

    def shift(self, bone: int, by: Vector) -> None:
        """Move a bone, or the nearest one above it that is free to move."""
        while self.skeleton.is_pinned[bone]:
            bone = self.skeleton.parents[bone]
        own = self._socket(bone).to_3x3().inverted_safe() @ by
        if axes := self.skeleton.location_axes.get(bone):
            own = axes.transposed() @ own
        self.pose[bone, LOCATION] += own[:]
        self._forget(bone)

    def place(self, bone: int, matrix: Matrix) -> None:
        """Give a bone a matrix's turn, and its place too if the bone is free to move."""
        self.set_turn(bone, matrix.to_quaternion() @ self.skeleton.unturned[bone])
        by = matrix.translation - self.at(bone)
        if not self.skeleton.is_pinned[bone] and by.length > ROUNDING:
            self.shift(bone, by)

    def move_controls(self) -> None:
        """Put a control rig's controls where the joints need them."""
        skeleton = self.skeleton
        joints = [self.matrix(joint) for _, joint in skeleton.controls]
        for (control, _), joint in zip(skeleton.controls, joints, strict=True):
            self.pose[control, LOCATION] = 0
            self._forget(control)
            self.place(control, joint @ skeleton.mounts[control])
        self.pose[skeleton.followers] = skeleton.base[skeleton.followers]
        self._matrices.clear()

    def carry(self, bone: int, motion: Matrix) -> None:
        """Move a bone and all below it rigidly."""
        self.shift(bone, motion @ self.at(bone) - self.at(bone))
        self.turn(bone, motion.to_quaternion())

    def outline_of(self, bone: int) -> list[Vector]:
        matrix = self.matrix(bone)
        return [matrix @ point for point in self.skeleton.outline.get(bone, ())]

    def top(self) -> float:
        points = (point for bone in self.skeleton.crown for point in self.outline_of(bone))
        return max((point.z for point in points), default=0.0)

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
        if pole is not None:
            hinge = way.cross(pole).normalized()
        elif rest_pole is KNEE:  # A leg swings about its hinge, however far it goes.
            hinge = (old_hinge - old_hinge.project(way)).normalized()
        else:
            hinge = line.rotation_difference(way) @ old_hinge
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
