"""Bend the limbs to their goals, and keep all of the skin out of the level.

The trunk and the limbs are cleared by turns. A correction dies away once it is not needed.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from mathutils import Vector

from ..collision.results import Level
from .holds import Goal, Holds
from .humanoid_map import Limb
from .limb_clearance import LimbClearance
from .motion_samples import MotionSample
from .overlaps import Surroundings
from .procedural_poses import ProceduralPoses
from .skeleton import PoseBuffer, blended
from .skin_probe import FLOOR, SkinProbe
from .trunk_clearance import TrunkClearance

ROUNDS = 5
RELAX = 9.0
"""As a rate a second."""
BRACE_TIME, BRACE_RATE = 0.2, 7.5
FINGERS = 0.3
"""How far a limb reaches past its last joint, in arm lengths."""


class Clearance:
    def __init__(self, poses: ProceduralPoses) -> None:
        self._poses, self._patches, body = poses, poses.skeleton.patches, poses.humanoid
        self._trunk = TrunkClearance(poses)
        self._limbs = [LimbClearance(limb, limb in body.legs) for limb in body.limbs]
        self.is_touching = False
        """Whether any skin had to be moved, for the last pose."""

    def relax(self, buffer: PoseBuffer, dt: float, holds: Holds) -> None:
        """Start a pose from what is left of the last one's corrections."""
        kept, self._patches, self.is_touching = (
            math.exp(-RELAX * dt),
            buffer.skeleton.patches,
            False,
        )
        self._trunk.relax(buffer, kept)
        for index, limb in enumerate(self._limbs):
            limb.relax(kept, holds[index].weight if index in holds else 0.0)

    def brace(
        self, buffer: PoseBuffer, ends: list[Goal], sample: MotionSample, dt: float, level: Level
    ) -> list[Goal]:
        """Hang back from a wall that it is about to meet, so that no part is stopped dead."""
        later, is_grounded = sample.later(BRACE_TIME), sample.state.grounded
        if sample.state.on_wall or not later.on_wall or later.respawns != sample.state.respawns:
            return ends
        there = replace(sample, position=later.position)
        probe = SkinProbe(self._poses, self._patches, there, level, is_grounded)
        if (found := probe.deepest_in_trunk(buffer)) and abs(found[0].normal.z) < FLOOR:
            share = found[0]._replace(depth=found[0].depth * min(1.0, BRACE_RATE * dt))
            self._trunk.give_way(buffer, share, found[1], is_grounded)
        halfway = replace(sample, position=sample.later(BRACE_TIME / 2).position)
        around, braced = Surroundings(level, halfway), []
        for limb, end in zip(self._limbs, ends, strict=True):
            start = buffer.at(limb.limb.upper)
            tip = end.place + (end.place - start).normalized() * FINGERS * self._poses.arm
            hit = None if limb.is_leg and is_grounded else around.ray(start, tip)
            push = hit[1] * (hit[0] - tip).dot(hit[1]) if hit else Vector()
            braced.append(end._replace(place=end.place + push.xy.to_3d()))
        return braced

    def open_hand(self, buffer: PoseBuffer, arm: Limb, share: float) -> None:
        if flat := buffer.skeleton.flat_hands:
            fingers = self._poses.fingers[arm]
            buffer.pose[fingers] = blended(buffer.pose[fingers], flat[0][fingers], share)
            if share == 1 and arm.end in flat[1]:
                self._patches = self._patches | {arm.end: flat[1][arm.end]}

    def pushed(self, index: int, goal: Goal) -> Goal:
        return goal._replace(place=goal.place + self._limbs[index].push)

    def bend(self, buffer: PoseBuffer, goals: list[Goal], swivel: Callable[[Limb], float]) -> None:
        """With what is left of each limb's last swivel, and then whatever more is given for it."""
        for limb, goal in zip(self._limbs, goals, strict=True):
            limb.reach(buffer, goal, limb.swivel)
            if more := swivel(limb.limb):
                limb.reach(buffer, goal, more)

    def clear(
        self,
        buffer: PoseBuffer,
        goals: list[Goal],
        sample: MotionSample,
        level: Level,
        is_on_feet: bool,
    ) -> list[Goal]:
        """Gives the goals as the level has changed them."""
        probe = SkinProbe(self._poses, self._patches, sample, level, is_on_feet)

        def move_hips(pushes: list[Vector]) -> bool:
            return self._trunk.move_hips(buffer, max(pushes, key=lambda p: p.length), is_on_feet)

        for _ in range(ROUNDS):
            pairs = list(zip(self._limbs, goals, strict=True))
            is_pulled = move_hips([limb.pull(buffer, goal) for limb, goal in pairs])
            self._trunk.clear(buffer, probe)
            self._reach(buffer, goals)
            cleared = [limb.clear(buffer, goal, probe) for limb, goal in pairs]
            goals = [goal for goal, _ in cleared]
            if not (move_hips([push for _, push in cleared]) or is_pulled):
                break
        else:
            self._reach(buffer, goals)
        self.is_touching |= probe.has_touched
        return goals

    def _reach(self, buffer: PoseBuffer, goals: list[Goal]) -> None:
        for limb, goal in zip(self._limbs, goals, strict=True):
            limb.reach(buffer, goal)
