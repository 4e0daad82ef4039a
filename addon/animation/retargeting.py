"""Give one humanoid the pose of another, whatever their proportions and rest poses."""

import numpy as np
from mathutils import Quaternion, Vector

from .humanoid_map import Limb
from .skeleton import KNEE, Pose, PoseBuffer, Skeleton

AS_THEY_ARE = ("leftShoulder", "rightShoulder", "neck", "head")
"""At rest these point alike on any figure, however their bones are drawn."""


class Retargeter:
    def __init__(self, source: Skeleton, target: Skeleton) -> None:
        if not (source.humanoid and target.humanoid):
            raise ValueError("only humanoids can be retargeted")
        self._source, self._target = source, target
        self._from, self._to = source.humanoid, target.humanoid
        self._scale = target.length(self._to.legs[0]) / source.length(self._from.legs[0])

    def pose(self, pose: Pose) -> Pose:
        given, made = PoseBuffer(self._source, pose), PoseBuffer(self._target, self._target.base)
        self._turn_trunk(given, made)
        shifts = [
            self._scaled(given, theirs.upper, ours.upper) - made.at(ours.upper)
            for theirs, ours in zip(self._from.legs, self._to.legs, strict=True)
        ]
        made.shift(self._to.hips, (shifts[0] + shifts[1]) / 2)
        for theirs, ours in zip(self._from.arms, self._to.arms, strict=True):
            forearm = self._turn_limb(given, theirs, made, ours)
            made.set_turn(ours.end, given.turn_of(theirs.end) @ forearm)
        for theirs, ours in zip(self._from.legs, self._to.legs, strict=True):
            self._turn_limb(given, theirs, made, ours)
            # Angles alone would leave the feet of other legs sliding, or off the floor.
            turn = given.turn_of(theirs.end)
            instep = self._target.instep(ours)
            made.reach(ours, self._scaled(given, theirs.tip, ours.tip) - turn @ instep, KNEE)
            made.set_turn(ours.end, turn)
            if ours.tip != ours.end:
                made.set_turn(ours.tip, given.turn_of(theirs.tip))
        made.move_controls()
        return made.pose

    def _scaled(self, given: PoseBuffer, theirs: int, ours: int) -> Vector:
        moved = given.at(theirs) - self._source.rest_at(theirs)
        return self._target.rest_at(ours) + moved * self._scale

    def _turn_trunk(self, given: PoseBuffer, made: PoseBuffer) -> None:
        turns = [given.turn_of(bone) for bone in (self._from.hips, *self._from.spine)]
        ours = (self._to.hips, *self._to.spine)
        for bone, along in zip(ours, np.linspace(0, len(turns) - 1, len(ours)), strict=True):
            after = turns[min(int(along) + 1, len(turns) - 1)]
            made.set_turn(bone, turns[int(along)].slerp(after, along % 1))
        for joint in AS_THEY_ARE:
            if joint in self._from.joints and joint in self._to.joints:
                made.set_turn(self._to.joints[joint], given.turn_of(self._from.joints[joint]))

    def _turn_limb(
        self, given: PoseBuffer, theirs: Limb, made: PoseBuffer, ours: Limb
    ) -> Quaternion:
        """Gives the turn from our lower half's rest direction to theirs, as from an A to a T."""
        for top, bottom in (("upper", "lower"), ("lower", "end")):
            our_way, their_way = (
                skeleton.rest_at(getattr(limb, bottom)) - skeleton.rest_at(getattr(limb, top))
                for skeleton, limb in ((self._target, ours), (self._source, theirs))
            )
            aligned = our_way.rotation_difference(their_way)
            made.set_turn(getattr(ours, top), given.turn_of(getattr(theirs, top)) @ aligned)
        return aligned
