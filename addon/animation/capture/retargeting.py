"""Give a humanoid a motion that was another's, whatever their proportions and rest poses."""

import numpy as np

from ...core.vectors import Floats
from ...core.work import Work
from ..humanoid_map import ARM, LEG, SIDES, TRUNK, HumanoidMap, Limb
from ..pose_arrays import (
    PoseArray,
    across,
    between,
    from_quaternions,
    lengths,
    normalized,
    rotated,
    to_quaternions,
    transforms,
    two_bone_ik,
    yaws,
)
from ..signals import smoothstep
from ..skeleton import CLEAR_BEND, ELBOW, KNEE, ROUNDING, Skeleton
from ..stance import t_pose_rotations
from .motion import Motion
from .travel import smoothed

RETARGETING = "Retargeting"
AS_THEY_ARE = ("neck", "head", "leftShoulder", "rightShoulder")
"""In a stance these point alike on any figure, however their bones are drawn."""
LIFTED = 0.25
"""In leg lengths. A foot that is this far up goes by its leg's angles, and not by the floor."""


def retargeted(motion: Motion, skeleton: Skeleton, body: HumanoidMap) -> Work[PoseArray]:
    """The travel is kept, in proportion to the length of the legs. No control is moved.

    It pauses between its parts, since Play retargets capture as it goes.
    """
    writer = _Writer(motion, skeleton, body)
    writer.pose_trunk()
    for side, arm, leg in zip(SIDES, body.arms, body.legs, strict=True):
        yield RETARGETING
        writer.pose_limb(arm, [side + part for part in ARM[1:]], ELBOW)
        writer.pose_limb(leg, [side + part for part in LEG], KNEE)
    yield RETARGETING
    writer.plant_feet()
    yield RETARGETING
    return writer.made


class _Writer:
    def __init__(self, motion: Motion, skeleton: Skeleton, body: HumanoidMap) -> None:
        self._motion, self._skeleton, self._body = motion, skeleton, body
        self._t_pose = t_pose_rotations(skeleton, body)
        self._scale = skeleton.length(body.legs[0]) / motion.leg
        self._facing = yaws(smoothed(motion.headings, motion.rate))
        self.made = PoseArray.at_rest(skeleton, len(motion))

    def _turn(self, bone: int, rotations: Floats) -> None:
        self.made.place(bone, rotations @ self._t_pose[bone])

    def _aim(self, bone: int, child: int, directions: Floats) -> Floats:
        """Gives the bone's rotations from the T-pose."""
        swing = between(self.made.at(child) - self.made.at(bone), directions)
        self.made.place(bone, rotations := swing @ self.made.rotation(bone))
        return np.asarray(rotations @ self._t_pose[bone].T)

    def _scaled(self, joint: str, bone: int) -> Floats:
        """Where a bone goes: as its joint does, but for how the two stances differ."""
        motion, scale = self._motion, self._scale
        offset = np.array(self._skeleton.rest_at(bone)) - scale * motion.stance[joint]
        return scale * motion.positions[joint] + rotated(self._facing, offset)

    def pose_trunk(self) -> None:
        motion, body, made = self._motion, self._body, self.made
        theirs = [to_quaternions(motion.rotations[j]) for j in TRUNK[:4] if j in motion.rotations]
        ours = (body.hips, *body.spine)
        for bone, along in zip(ours, np.linspace(0, len(theirs) - 1, len(ours)), strict=True):
            below, above = theirs[int(along)], theirs[min(int(along) + 1, len(theirs) - 1)]
            above = above * np.sign((below * above).sum(axis=1, keepdims=True))
            self._turn(bone, from_quaternions(below + (above - below) * (along % 1)))
        for joint in AS_THEY_ARE:
            if joint in motion.rotations and joint in body.joints:
                self._turn(body.joints[joint], motion.rotations[joint])
        shifts = [
            self._scaled(side + LEG[0], leg.upper) - made.at(leg.upper)
            for side, leg in zip(SIDES, body.legs, strict=True)
        ]
        made.carry(body.hips, transforms(np.identity(3), np.mean(shifts, axis=0)))

    def pose_limb(
        self, limb: Limb, joints: list[str], pole: Floats, targets: Floats | None = None
    ) -> None:
        """With the directions that theirs has, or else with its end at `targets`."""
        motion, made = self._motion, self.made
        start, joint, end = (motion.positions[each] for each in joints[:3])
        upper, lower = joint - start, end - joint
        self._turn(limb.upper, motion.rotations[joints[0]])
        own_poles = rotated(self._aim(limb.upper, limb.lower, upper), pole)
        # Rigs roll a limb's bones in their own ways, but a bend shows where its joint points.
        bends = across(upper, end - start) / np.maximum(lengths(upper) + lengths(lower), ROUNDING)
        clarity = np.clip(lengths(bends) / CLEAR_BEND - 1, 0, 1)
        poles = own_poles * (1 - clarity) + normalized(bends) * clarity
        if targets is not None:
            halves = [lengths(made.at(limb.lower) - made.at(b)) for b in (limb.upper, limb.end)]
            poles = rotated(between(end - start, targets - made.at(limb.upper)), poles)
            upper = two_bone_ik(targets - made.at(limb.upper), poles, *halves)
            own_poles = rotated(self._aim(limb.upper, limb.lower, upper), pole)
            lower = targets - made.at(limb.lower)
        made.turn(limb.upper, between(across(own_poles, upper), across(poles, upper)))
        self._aim(limb.upper, limb.lower, upper)
        self._turn(limb.lower, motion.rotations[joints[1]])
        self._aim(limb.lower, limb.end, lower)
        for name, bone in zip(joints[2:], dict.fromkeys((limb.end, limb.tip)), strict=False):
            if name in motion.rotations:
                self._turn(bone, motion.rotations[name])

    def plant_feet(self) -> None:
        """Angles alone would leave the feet of other legs sliding, or off the floor."""
        motion, made, legs = self._motion, self.made, self._body.legs
        misses = np.empty((len(motion), 2, 3))
        for index, (side, leg) in enumerate(zip(SIDES, legs, strict=True)):
            # The ball of the foot is what stays put, if both have one.
            has_toes = leg.tip != leg.end and side + "Toes" in motion.positions
            joint, bone = (side + "Toes", leg.tip) if has_toes else (side + "Foot", leg.end)
            misses[:, index] = self._scaled(joint, bone) - made.at(bone)
        # Feet differ in length, so the height goes by whichever of the heel and the ball is lower.
        ours = Motion.of(made, self._body, motion.seconds)
        misses[..., 2] = self._scale * motion.soles - ours.soles
        weights = smoothstep(1 - motion.soles / (LIFTED * motion.leg))
        targets = made.positions(leg.end for leg in legs) + misses * weights[..., None]
        # The hips take up the steady part, so that the knees keep their bend.
        total = smoothed(weights.sum(axis=1), motion.rate)
        shifts = smoothed((misses * weights[..., None]).sum(axis=1), motion.rate)
        shifts /= np.maximum(total, LIFTED)[:, None]
        made.carry(self._body.hips, transforms(np.identity(3), shifts))
        targets += shifts[:, None] * (1 - weights[..., None])
        for index, (side, leg) in enumerate(zip(SIDES, legs, strict=True)):
            self.pose_limb(leg, [side + part for part in LEG], KNEE, targets[:, index])
