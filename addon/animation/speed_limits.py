"""Keep the hands, the feet and the trunk from popping while one pose gives way to another."""

import math

import numpy as np
from mathutils import Quaternion, Vector

from ..core.vectors import Vec3
from .clips import Clip
from .holds import Goal, Holds
from .humanoid_map import Limb
from .motion_samples import MotionSample
from .procedural_poses import HUMAN_LEG, ProceduralPoses
from .shapes import mix
from .skeleton import ROTATION, PoseBuffer, blended

TRUNK_SHARE = 0.8
ROUNDS = 6
FLIP_SPEED = 35.0
"""In radians a second, of either half of a limb. That is 84° in a frame at 24 fps."""
TURN_SPEED = 19.0
"""In radians a second: of a hand, a foot or a toe, and of a limb about its own line."""
HUMAN_SPEEDS = (6.3, 6.3, 4.5, 4.5)
"""Of the feet and the hands against the capsule, in m/s at human size."""
OVER_THE_RUN = 1.38
"""The top speed of each just after a change of clip, against its own in the rig's run."""


class SpeedLimits:
    def __init__(self, poses: ProceduralPoses, run: Clip | None) -> None:
        size = poses.leg / HUMAN_LEG
        usual = np.multiply(HUMAN_SPEEDS, poses.scale)
        changing = np.maximum(OVER_THE_RUN * run.fastest_ends(), size) if run else usual
        self._poses, self._changing, self._usual = poses, changing, np.maximum(usual, changing)
        self._speeds: list[float] = []
        self.is_passing = False
        self._in_the_world: list[Vec3] = []
        self._limbs = poses.humanoid.limbs
        self._ends: list[Vector] = []
        self._holds: dict[int, Vec3] = {}
        """Those that were reached in the last pose, in the world."""
        self._trunk: PoseBuffer | None = None
        self._last: PoseBuffer | None = None

    def begin(self, is_new_clip: bool, holds: Holds, sample: MotionSample, dt: float) -> None:
        """A limb reaches for a hold as fast as a human's, however lazily the rig runs."""
        is_slow = [is_new_clip and index not in holds for index in range(len(self._limbs))]
        self._speeds = np.where(is_slow, self._changing, self._usual).tolist()
        self.is_passing = bool(sample.state.ledge) and not sample.state.is_on_ledge
        for index, hold in holds.items() if self.is_passing and self._ends else ():
            # While the body goes past a hold, a limb may start from where it was in the world.
            left = sample.local(sample.carried(self._in_the_world[index], dt))
            if (hold.place - left).length < self.distance(index, hold.place):
                self._ends[index] = left

    def distance(self, index: int, place: Vector) -> float:
        """From where a limb ended last."""
        return (place - self._ends[index]).length if self._ends else 0.0

    def trunk(self, buffer: PoseBuffer, dt: float, is_on: bool, momentum: float) -> PoseBuffer:
        """Hold the trunk back if it would carry the hands along faster than they may go."""
        before, shoulders = self._trunk, [limb.upper for limb in self._limbs[2:]]
        if before and is_on:
            buffer = self._untwisted(before, buffer, TURN_SPEED * dt)
            furthest = max((buffer.at(bone) - before.at(bone)).length for bone in shoulders)
            most = TRUNK_SHARE * min(self._speeds[2:]) * dt
            # On a landing or a hold it may go faster, for as long as the arms can trail behind.
            hands = zip(self._ends[2:], shoulders, strict=True)
            if all(
                (end - buffer.at(bone)).length < self._poses.arm + most / 2 for end, bone in hands
            ):
                most += momentum * dt
            if furthest > most:
                pose = blended(before.pose, buffer.pose, most / furthest)
                buffer = PoseBuffer(buffer.skeleton, pose)
        self._trunk = PoseBuffer(buffer.skeleton, buffer.pose)
        return buffer

    def _untwisted(self, before: PoseBuffer, buffer: PoseBuffer, most: float) -> PoseBuffer:
        """Two clips may hold an arm half a turn apart."""
        for bone in (bone for arm in self._limbs[2:] for bone in (arm.upper, arm.lower)):
            turns = (Quaternion(each.pose[bone, ROTATION].tolist()) for each in (before, buffer))
            buffer.pose[bone, ROTATION] = _towards(next(turns), next(turns), most)[:]
        return PoseBuffer(buffer.skeleton, buffer.pose)

    def limb(
        self, buffer: PoseBuffer, index: int, goal: Goal, sample: MotionSample, dt: float
    ) -> Goal:
        most, distance = self._speeds[index] * dt, self.distance(index, goal.place)
        if index < 2 and sample.state.grounded:
            most = max(most, 1.001 * sample.speed * dt)
        # A limb that has hold of the world is not hurrying, however the capsule moves.
        hold = (
            sample.local(sample.carried(self._holds.pop(index), dt))
            if index in self._holds
            else None
        )
        if distance <= most or (hold and goal.weight == 1 and (goal.place - hold).length < most):
            self._holds |= {index: sample.world(goal.place)} if goal.weight == 1 else {}
            return goal
        before, share = self._ends[index], most / distance
        place, start = before.lerp(goal.place, share), buffer.at(self._limbs[index].upper)
        longest = buffer.skeleton.length(self._limbs[index])
        if index >= 2:  # Round the shoulder, and not through the body.
            was, wanted = before - start, goal.place - start
            turn = was.rotation_difference(wanted)
            share = min(1.0, most / math.hypot(turn.angle * was.length, wanted.length - was.length))
            way = Quaternion().slerp(turn, share) @ was.normalized()
            place = start + way * mix(was.length, wanted.length, share)
        for _ in range(ROUNDS):  # The step must also end in reach, or the trunk would add to it.
            place = _within(_within(place, start, longest), before, most)
        return goal._replace(place=place, weight=min(goal.weight, most / distance))

    def turned(self, buffer: PoseBuffer, index: int, goal: Goal, dt: float) -> Goal:
        if not (last := self._last):
            return goal
        limb, most = self._limbs[index], TURN_SPEED * dt
        if goal.turn is None:  # It goes with its forearm, so it is the wrist that is limited.
            before = (
                buffer.turn_of(limb.lower)
                @ last.turn_of(limb.lower).inverted()
                @ last.turn_of(limb.end)
            )
            buffer.set_turn(limb.end, _towards(before, buffer.turn_of(limb.end), most))
            return goal
        tip_turn = goal.tip_turn and _towards(last.turn_of(limb.tip), goal.tip_turn, most)
        turn = _towards(last.turn_of(limb.end), goal.turn, most)
        instep = buffer.skeleton.instep(limb)  # It is the toe that has its place.
        place = goal.place + goal.turn @ instep - turn @ instep
        return goal._replace(place=place, turn=turn, tip_turn=tip_turn)

    def swivel(self, buffer: PoseBuffer, limb: Limb, dt: float) -> float:
        """The turn about a limb's line that keeps its elbow or knee from flipping."""
        if not self._last:
            return 0.0
        turn = buffer.turn_of(limb.upper) @ self._last.turn_of(limb.upper).inverted()
        line = (buffer.at(limb.end) - buffer.at(limb.upper)).normalized()
        twist = math.remainder(2 * math.atan2(Vector(turn[1:]).dot(line), turn.w), math.tau)
        return min(max(twist, -TURN_SPEED * dt), TURN_SPEED * dt) - twist

    def stop_flips(self, buffer: PoseBuffer, free: list[bool], dt: float) -> None:
        """Last of all: a short limb whose end passes near its root would still whip round."""
        if not (last := self._last):
            return
        for limb, is_free in zip(self._limbs, free, strict=True):
            bones = (limb.upper, limb.lower)
            wanted = [buffer.turn_of(bone) for bone in (*bones, limb.end)]
            turns = [
                _towards(last.turn_of(b), w, FLIP_SPEED * dt)
                for b, w in zip(bones, wanted, strict=False)
            ]
            if turns == wanted[:2]:
                continue
            if is_free:
                for bone, turn in zip(bones, turns, strict=True):
                    buffer.set_turn(bone, turn)
            else:  # Its end must stay, so it can only go round its own line.
                line = buffer.at(limb.end) - buffer.at(limb.upper)
                buffer.turn(limb.upper, Quaternion(line, self.swivel(buffer, limb, dt)))
            buffer.set_turn(limb.end, wanted[2])

    def held_back(self, buffer: PoseBuffer, goals: list[Goal], dt: float) -> list[Goal]:
        """The goals again, less any step that the level has turned into a jump."""
        return [
            goal._replace(place=before)
            if goal.weight < 1 and (buffer.at(limb.end) - before).length > 1.05 * speed * dt
            else goal
            for goal, limb, before, speed in zip(
                goals, self._limbs, self._ends, self._speeds, strict=False
            )
        ]

    def note(self, buffer: PoseBuffer, sample: MotionSample) -> None:
        self._last = PoseBuffer(buffer.skeleton, buffer.pose)
        self._ends = [buffer.at(limb.end) for limb in self._limbs]
        self._in_the_world = [sample.world(end) for end in self._ends]


def _within(point: Vector, centre: Vector, radius: float) -> Vector:
    return centre.lerp(point, min(1.0, radius / max((point - centre).length, 1e-9)))


def _towards(turn: Quaternion, wanted: Quaternion, most: float) -> Quaternion:
    angle = 2 * math.acos(min(1.0, abs(turn.dot(wanted))))
    return turn.slerp(wanted, most / angle) if angle > most else wanted
