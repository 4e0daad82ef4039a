"""Bend a limb to its goal and out of the level: its joint swings aside, or its end stops short."""

import math

from mathutils import Quaternion, Vector

from .holds import HELD_STRETCH, Goal
from .humanoid_map import Limb
from .overlaps import Overlap
from .skeleton import ELBOW, KNEE, UPWARD, PoseBuffer
from .skin_probe import ENOUGH, SkinProbe

ROUNDS = 6
MOST_SWIVEL, KNOCK_KNEE, MOST_AT_ONCE, SWIVEL_STEP = map(math.radians, (75, 15, 30, 5))
NEAR_TRUNK = 0.3
"""The share of a limb's length within which it can only be moved by the trunk."""
FIRM = 0.9
"""The weight of a hold that is not given up."""


class LimbClearance:
    def __init__(self, limb: Limb, is_leg: bool) -> None:
        self.limb, self.is_leg = limb, is_leg
        self.push, self.swivel = Vector(), 0.0
        """Of its end, and about its line."""
        self._first_swivel = 0.0

    def relax(self, kept: float, hold: float) -> None:
        """Keep a share of the last pose's corrections. A planted foot keeps its own place."""
        self.swivel = self._first_swivel = self.swivel * kept
        self.push *= kept * (1 - hold) * (not self.is_leg)

    def reach(self, buffer: PoseBuffer, goal: Goal, swivel: float = 0.0) -> None:
        limb = self.limb
        if (goal.place - buffer.at(limb.end)).length > 1e-5:
            buffer.reach(limb, goal.place, KNEE if self.is_leg else ELBOW)
        if abs(swivel) > 1e-4:
            buffer.turn(limb.upper, Quaternion(buffer.at(limb.end) - buffer.at(limb.upper), swivel))
        if goal.turn:
            buffer.set_turn(limb.end, goal.turn)
        if goal.tip_turn and limb.tip != limb.end:
            buffer.set_turn(limb.tip, goal.tip_turn)

    def pull(self, buffer: PoseBuffer, goal: Goal) -> Vector:
        """On the hips. A large head holds the shoulders off a wall, so hands pull up and not in."""
        way = goal.place - buffer.at(self.limb.upper)
        longest = HELD_STRETCH * buffer.skeleton.length(self.limb)
        if goal.bears and not self.is_leg:
            rise = way.z - math.sqrt(max(0.0, longest**2 - way.xy.length_squared))
            return UPWARD * max(0.0, rise)
        return way.normalized() * max(0.0, way.length - longest) * (goal.bears and goal.weight == 1)

    def clear(self, buffer: PoseBuffer, goal: Goal, probe: SkinProbe) -> tuple[Goal, Vector]:
        """Gives its goal as it now is, and the push that is left for the hips."""
        limb, length = self.limb, buffer.skeleton.length(self.limb)
        bones = list(dict.fromkeys((limb.upper, limb.lower, limb.end, limb.tip)))
        for tries_left in reversed(range(ROUNDS)):
            found = probe.along(buffer, bones, start := buffer.at(limb.upper))
            overlap = max(filter(None, found), key=lambda each: each.depth, default=None)
            if overlap is None or not tries_left:
                break
            line, swivel, push = buffer.at(limb.end) - start, 0.0, overlap.push
            part = found.index(overlap)
            along = part / 2 + (overlap.point - buffer.at(bones[part])).length / length
            if along < 1 - NEAR_TRUNK or (part < 2 and goal.bears and self.is_leg):
                swivel, left = self._best_swivel(overlap, start, line.normalized())
                self.swivel += swivel
                push, stays = (
                    overlap.normal * left,
                    goal.weight > FIRM and (goal.bears or self.is_leg),
                )
                if left > ENOUGH and (along < NEAR_TRUNK or stays):
                    self.reach(buffer, goal, swivel)
                    return goal, push
            # From where it is, since its goal may be out of reach.
            goal = goal._replace(place=start + line + push)
            self.push += push
            self.reach(buffer, goal, swivel)
        return goal, overlap.push if overlap else Vector()

    def _best_swivel(self, overlap: Overlap, start: Vector, line: Vector) -> tuple[float, float]:
        """The least turn about the limb's line that does most good, and the depth that is left."""
        point, best, left = overlap.point - start, 0.0, overlap.depth
        outward = -self.limb.side if self.is_leg else self.limb.side
        for sign in (outward, -outward):
            most = KNOCK_KNEE if self.is_leg and sign != outward else MOST_SWIVEL
            room = min(most, sign * self._first_swivel + MOST_AT_ONCE) - sign * self.swivel
            for step in range(1, int(room / SWIVEL_STEP) + 1):
                angle = sign * step * SWIVEL_STEP
                gain = (Quaternion(line, angle) @ point - point).dot(overlap.normal)
                if gain >= overlap.depth:
                    angle *= overlap.depth / gain if step == 1 else 1
                    if left > 0 or abs(angle) < abs(best):
                        best, left = angle, 0.0
                    break
                if overlap.depth - gain < left - ENOUGH:
                    best, left = angle, overlap.depth - gain
        return best, left
