"""The standard humanoid that every pass poses, with a rig's own proportions.

Its joints are the rig's bones from the hips to the head, hands and toes. A joint's rotation is from
the stance, so one rotation means the same on every rig.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..core.vectors import Floats, Integers
from .humanoid_map import HumanoidMap, Limb, lineage
from .pose_arrays import (
    PoseArray,
    across,
    cross,
    dot,
    from_quaternions,
    from_rotation_vectors,
    inverted,
    lengths,
    normalized,
    rotated,
    rotations_of,
    to_quaternions,
    transforms,
)
from .skeleton import CLEAR_BEND, FULL_STRETCH, LOCATION, ROTATION, Skeleton

HUMAN_LEG, HUMAN_SHOULDER = 0.85, 1.45
"""In metres, from the hip to the ankle, and over the floor."""
LEFT, BACK, UP = np.identity(3)
FOLDED = 0.36
"""In its own length: the shortest that a limb is made, unless its source is shorter."""
HIPS = 0
"""The first joint."""


class Sole(NamedTuple):
    """Points on the floor under a foot in the stance, in the character's space."""

    heel: Floats
    ball: Floats
    tip: Floats
    width: float


class Body:
    def __init__(self, skeleton: Skeleton, humanoid: HumanoidMap) -> None:
        self.skeleton, self.humanoid, lineages = skeleton, humanoid, skeleton.lineages
        ends = {bone for joint in humanoid.joints.values() for bone in lineages[joint]}
        self.bones = sorted(
            (bone for bone in ends if humanoid.hips in lineages[bone]),
            key=lambda bone: [*lineage(skeleton.parents, bone)][::-1],
        )
        """The rig's bone for each joint. All that a joint carries comes straight after it."""
        self.joint_of = joint_of = {bone: joint for joint, bone in enumerate(self.bones)}
        self.parents = [joint_of.get(skeleton.parents[bone], -1) for bone in self.bones]
        self.below = [
            range(joint, joint + sum(bone in lineages[other] for other in self.bones))
            for joint, bone in enumerate(self.bones)
        ]
        """Each joint, and all that it carries."""
        self.limbs = [
            Limb(
                joint_of[it.upper], joint_of[it.lower], joint_of[it.end], joint_of[it.tip], it.side
            )
            for it in humanoid.limbs
        ]
        self.legs, self.arms = self.limbs[:2], self.limbs[2:]
        self.spine, self.head = [joint_of[b] for b in humanoid.spine], joint_of[humanoid.head]
        self.waist = (*self.spine, HIPS)[0]
        matrices = np.array([skeleton.rest[bone] for bone in self.bones], float)
        self.stance, self._axes = matrices[:, :3, 3], rotations_of(matrices)
        self.lengths = [skeleton.length(limb) for limb in humanoid.limbs]
        self.leg, self.arm = self.lengths[0], self.lengths[2]
        self.shoulder_height = float(self.stance[self.arms[0].upper, 2])
        self.hip_height = float(self.stance[self.legs[0].upper, 2])
        self.size = max(self.leg, self.shoulder_height * HUMAN_LEG / HUMAN_SHOULDER)
        """The leg that it would have with a person's proportions, if that is longer."""
        self.pace = math.sqrt(self.leg / HUMAN_LEG)
        """Legs are pendulums, so this scales both a person's speeds and their times to it."""
        self.skins = [np.vstack([np.empty((0, 3)), *own]) for own in self.patches(skeleton.patches)]
        self.chest_depth, self.face_depth = self._front(HIPS, *self.spine), self._front(self.head)
        """How far their skin is ahead of the shoulders."""
        self.soles = [self._sole(leg) for leg in self.legs]

    def patches(self, of_bones: Mapping[int, list[Floats]]) -> list[list[Floats]]:
        """For each joint, its bone's patches of skin as offsets from the joint in the stance."""
        return [
            [part @ np.array(self.skeleton.rest[bone])[:3, :3].T for part in of_bones.get(bone, ())]
            for bone in self.bones
        ]

    def _skin(self, *joints: int) -> Floats:
        """In the character's space, in the stance."""
        return np.concatenate([self.stance[joint] + self.skins[joint] for joint in joints])

    def _front(self, *joints: int) -> float:
        shoulder = self.stance[self.arms[0].upper, 1]
        return float(max(shoulder - self._skin(*joints)[:, 1], default=0.0))

    def _sole(self, leg: Limb) -> Sole:
        ankle, ball = self.stance[[leg.end, leg.tip]] * (1, 1, 0)
        aside, along, up = np.vstack([ankle, ball, self._skin(leg.end, leg.tip)]).T
        # A foot rolls on what is lowest as it tilts, which on a rounded sole is short of its end.
        heel, tip = (along[(up + slope * along).argmin()] for slope in (-0.5, 1.0))
        return Sole(np.array([ankle[0], heel, 0]), ball, np.array([ball[0], tip, 0]), np.ptp(aside))

    def standing(self, count: int) -> "BodyPose":
        rotations = np.tile(np.identity(3), (count, len(self.bones), 1, 1))
        return BodyPose(self, np.tile(self.stance, (count, 1, 1)), rotations)

    def read(self, poses: Floats) -> "BodyPose":
        """From the rig's own poses, [frames, bones, 10]."""
        matrices = PoseArray(self.skeleton, poses).matrices(self.bones)
        return BodyPose(self, matrices[..., :3, 3], rotations_of(matrices) @ inverted(self._axes))

    def write(self, pose: "BodyPose", poses: Floats) -> Floats:
        """The rig's poses, with its joints and controls put as in a pose."""
        rig, rotations = PoseArray(self.skeleton, poses), pose.rotations @ self._axes
        hips = self.bones[HIPS]
        turn = rotations[:, HIPS] @ inverted(rig.rotation(hips))
        rig.carry(hips, transforms(turn, pose.positions[:, HIPS] - rotated(turn, rig.at(hips))))
        for joint, bone in enumerate(self.bones[1:], 1):
            rig.place(bone, rotations[:, joint], pose.positions[:, joint])
        rig.move_controls()
        return rig.poses

    def from_rows(self, rows: Floats) -> "BodyPose":
        """The inverse of `BodyPose.rows`."""
        positions, rotations = rows[..., LOCATION].copy(), from_quaternions(rows[..., ROTATION])
        for joint, parent in enumerate(self.parents[1:], 1):
            offsets = rotated(rotations[:, parent], positions[:, joint])
            positions[:, joint] = positions[:, parent] + offsets
            rotations[:, joint] = rotations[:, parent] @ rotations[:, joint]
        return BodyPose(self, positions, rotations)


class BodyPose:
    """A body on some frames, which its methods change."""

    def __init__(self, body: Body, positions: Floats, rotations: Floats) -> None:
        """They are [frames, joints, 3] and [frames, joints, 3, 3], in one space."""
        self.body, self.positions, self.rotations = body, positions, rotations

    def __len__(self) -> int:
        return len(self.positions)

    def copy(self, frames: slice | Integers = slice(None)) -> "BodyPose":
        return BodyPose(self.body, self.positions[frames].copy(), self.rotations[frames].copy())

    def rows(self) -> Floats:
        """[frames, joints, 10], each joint in its parent's space, to be blended as bones are."""
        parents, rows = self.body.parents, np.ones((*self.positions.shape[:2], 10))
        undone = inverted(self.rotations[:, parents])
        offsets = self.positions - self.positions[:, parents]
        undone[:, HIPS], offsets[:, HIPS] = np.identity(3), self.positions[:, HIPS]
        rows[..., LOCATION] = rotated(undone, offsets)
        rows[..., ROTATION] = to_quaternions(undone @ self.rotations)
        return rows

    def point(self, joint: int, in_stance: Floats) -> Floats:
        """Where a joint has carried a point."""
        offset = in_stance - self.body.stance[joint]
        return np.asarray(self.positions[:, joint] + self.rotations[:, joint] @ offset)

    def skin_heights(self, *joints: int) -> Floats:
        """[frames, points], for the skin of some joints."""
        at, turned, skins = self.positions, self.rotations, self.body.skins
        return np.hstack(
            [at[:, joint, 2:] + turned[:, joint, 2] @ skins[joint].T for joint in joints]
        )

    def tops(self) -> Floats:
        """The height of the highest skin of the head and the torso."""
        skin = self.skin_heights(HIPS, *self.body.spine, self.body.head)
        return np.asarray(np.hstack([skin, self.positions[:, self.body.head, 2:]]).max(axis=1))

    def translate(self, by: Floats) -> None:
        self.positions += by[..., None, :]

    def rotate(self, joint: int, rotations: Floats, about: Floats | None = None) -> None:
        """Turn a joint and all that it carries, about itself or about a point."""
        below, each = slice(joint, self.body.below[joint].stop), rotations[..., None, :, :]
        pivot = (self.positions[:, joint] if about is None else about)[..., None, :]
        levers = self.positions[:, below] - pivot
        self.positions[:, below] = pivot + levers @ inverted(rotations).copy()
        self.rotations[:, below] = each @ self.rotations[:, below]

    def orient(self, joint: int, rotations: Floats) -> None:
        self.rotate(joint, rotations @ inverted(self.rotations[:, joint]))

    def span(self, limb: Limb) -> Floats:
        """From the hip to the ankle, or from the shoulder to the wrist."""
        return np.asarray(self.positions[:, limb.end] - self.positions[:, limb.upper])

    def stretches(self) -> Floats:
        """[frames, 4]: how far each limb reaches, in its own length."""
        return np.hstack([lengths(self.span(limb)) for limb in self.body.limbs]) / self.body.lengths

    def hinge(self, limb: Limb) -> Floats:
        """The axis that a knee or an elbow bends about."""
        upper = self.positions[:, limb.lower] - self.positions[:, limb.upper]
        line = normalized(self.span(limb))
        bend = across(upper, line)
        # A joint that is all but straight, or a knee that is past it, does not show its bend.
        is_leg = limb in self.body.legs
        usual = self.rotations[:, limb.upper] @ (-BACK if is_leg else BACK)
        shown = dot(bend, usual) if is_leg else lengths(bend)
        doubt = np.maximum(2 * CLEAR_BEND * lengths(upper) - shown, 0)
        return normalized(cross(line, bend + 2 * doubt * usual))

    def reach(
        self,
        limb: Limb,
        targets: Floats,
        hinges: Floats | None = None,
        swivels: Floats | None = None,
    ) -> None:
        """Two-bone IK. Without `hinges`, the limb keeps its own, swung the shortest way."""
        root, joint, end = (self.positions[:, j].copy() for j in (limb.upper, limb.lower, limb.end))
        upper, lower, old = lengths(joint - root), lengths(end - joint), self.hinge(limb)
        direction, line = normalized(targets - root), normalized(end - root)
        longest = np.maximum(FULL_STRETCH * (upper + lower), lengths(end - root))
        distance = np.clip(lengths(targets - root), np.abs(upper - lower) + upper / 20, longest)
        if hinges is None:
            half = normalized(line + direction)
            hinges = old - 2 * half * dot(old, half)
        new = normalized(across(hinges, direction))
        if swivels is not None:
            new = new * np.cos(swivels) + cross(direction, new) * np.sin(swivels)
        along = (upper**2 - lower**2 + distance**2) / (2 * distance)
        bent = direction * along + cross(new, direction) * np.sqrt(np.abs(upper**2 - along**2))
        first = frame_of(bent, new) @ inverted(frame_of(joint - root, old))
        second = frame_of(direction * distance - bent, new) @ inverted(frame_of(end - joint, old))
        self.rotate(limb.upper, first)
        self.rotate(limb.lower, second @ inverted(first))

    def square_up(self, leg: Limb) -> None:
        """Twist a thigh so that it faces the way that its knee bends."""
        thigh = self.positions[:, leg.lower] - self.positions[:, leg.upper]
        own = cross(thigh, self.rotations[:, leg.upper] @ -BACK)
        twist = frame_of(thigh, self.hinge(leg)) @ inverted(frame_of(thigh, own))
        self.rotations[:, leg.upper] = twist @ self.rotations[:, leg.upper]

    def keep_feet(self, other: "BodyPose") -> None:
        """Bend the legs, so that the feet are as another pose has them."""
        for leg in self.body.legs:
            # The ankle is kept below the hip, as a leg that folds past it would whip round.
            ankles, hips = other.positions[:, leg.end], self.positions[:, leg.upper]
            highest = hips[:, 2] + np.maximum(self.span(leg)[:, 2], -FOLDED * self.body.leg)
            self.reach(leg, ankles - np.outer(np.maximum(ankles[:, 2] - highest, 0), UP))
            self.orient(leg.end, other.rotations[:, leg.end])
            self.rotations[:, leg.tip] = other.rotations[:, leg.tip]


def frame_of(direction: Floats, towards: Floats) -> Floats:
    """The rotation that takes X to a direction, and Y as near as it can to another."""
    x = normalized(direction)
    z = normalized(cross(x, towards))
    return np.stack([x, cross(z, x), z], axis=-1)


def about(axis: Floats, degrees: Floats | float) -> Floats:
    """Rotations. About `LEFT` they bow a body, and about `UP` they turn it to its left."""
    return from_rotation_vectors(np.radians(degrees)[..., None] * axis)
