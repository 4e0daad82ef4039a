"""Bend the limbs to their goals, and keep all of the skin out of the level.

The head and the trunk tip, an elbow or a knee swings aside, and a hand or a foot stops short.
What those cannot clear moves the hips. Each of these dies away gently once it is not needed.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from mathutils import Quaternion, Vector

from ..collision.results import Level
from .hands import fingers_of
from .holds import HELD_STRETCH, Goal
from .humanoid_map import Limb
from .motion_samples import MotionSample
from .overlaps import Overlap, Surroundings
from .procedural_poses import ProceduralPoses
from .skeleton import ELBOW, KNEE, UPWARD, PoseBuffer, blended

ROUNDS, LIMB_ROUNDS = 5, 6
ENOUGH = 0.002
"""In metres."""
BRACE_TIME = 0.2
RELAX = 9.0
"""As a rate a second."""
MOST_TIP, MOST_SWIVEL, SWIVEL_STEP = (math.radians(angle) for angle in (40, 75, 5))
TIP_SHARE = 0.6
MOST_SHIFT = 0.4
"""In heights of the shoulders, and twice that off its feet. Past it, a body does not fit."""
LOWEST = 0.25
"""Of the hips over the ground, in leg lengths."""
NEAR_TRUNK = 0.3
"""The share of a limb's length within which it can only be moved by the trunk."""
HEADROOM = 0.05
FIRM = 0.9
FLOOR = 0.5
"""The least Z of a floor's normal."""


@dataclass
class _Bend:
    limb: Limb
    pole: Vector
    push: Vector = field(default_factory=Vector)
    swivel: float = 0.0


def _level(overlap: Overlap, waist: float) -> Overlap | None:
    """A body on its feet cannot rise, so it backs off a top. A tail or a skirt may trail in one."""
    if overlap.normal.z < FLOOR:
        return overlap
    back = -overlap.point.xy.to_3d().normalized()
    return overlap._replace(normal=back) if overlap.point.z > waist else None


def _under(overlap: Overlap, height: float) -> Overlap:
    """It backs off a roof that the capsule is too tall to go under."""
    if overlap.normal.z > -FLOOR or (overlap.point + overlap.push).z > height - HEADROOM:
        return overlap
    return overlap._replace(normal=-overlap.point.xy.to_3d().normalized())


class Clearance:
    def __init__(self, poses: ProceduralPoses) -> None:
        self._poses, self._body, self._patches = poses, poses.humanoid, poses.skeleton.patches
        self._bends = [_Bend(leg, KNEE) for leg in self._body.legs]
        self._bends += [_Bend(arm, ELBOW) for arm in self._body.arms]
        limbs = {bend.limb.upper for bend in self._bends}
        lineages = poses.skeleton.lineages
        trunk = (bone for bone in self._patches if not limbs & lineages[bone])
        self._trunk = sorted(trunk, key=lambda bone: len(lineages[bone]))
        self._extremities = {
            bone for leg in self._body.legs for bone in (leg.lower, leg.end, leg.tip)
        }
        self._extremities |= {bone for arm in self._body.arms for bone in (arm.lower, arm.end)}
        self._shift = Vector()
        self._tips = {bone: Vector() for bone in (self._body.head, *self._body.spine[:1])}
        self._around: Surroundings | None = None
        self._is_on_feet, self._height = False, 0.0

    def relax(self, buffer: PoseBuffer, dt: float, holds: list[float]) -> None:
        """Start from what is left of the last pose's corrections."""
        kept, self._patches = math.exp(-RELAX * dt), buffer.skeleton.patches
        self._shift *= kept
        for bend, hold in zip(self._bends, holds, strict=True):
            bend.swivel *= kept
            bend.push *= kept * (1 - hold) * (bend.pole is ELBOW)
        if self._shift.length > ENOUGH / 10:
            buffer.shift(self._body.hips, self._shift)
        for bone, tip in self._tips.items():
            tip *= kept
            if tip.length > ENOUGH / 10:
                buffer.turn(bone, Quaternion(tip))

    def brace(
        self, buffer: PoseBuffer, ends: list[Goal], sample: MotionSample, dt: float, level: Level
    ) -> list[Goal]:
        """Hang back from a wall that it is about to meet, so that no part is stopped dead."""
        later = sample.later(BRACE_TIME)
        if sample.state.on_wall or not later.on_wall or later.respawns != sample.state.respawns:
            return ends
        self._around = Surroundings(level, replace(sample, position=later.position))
        if found := self._deepest_in_trunk(buffer, sample):
            depth = (
                found[0].depth * min(1.0, 1.5 * dt / BRACE_TIME) * (abs(found[0].normal.z) < FLOOR)
            )
            self._give_way(buffer, found[0]._replace(depth=depth), found[1])
        around = Surroundings(
            level, replace(sample, position=sample.later(BRACE_TIME / 2).position)
        )
        braced = []
        for index, (bend, end) in enumerate(zip(self._bends, ends, strict=True)):
            start = buffer.at(bend.limb.upper)
            tip = end.place + (end.place - start).normalized() * NEAR_TRUNK * self._poses.arm
            hit = around.ray(start, tip) if index >= 2 or not sample.state.grounded else None
            push = hit[1] * (hit[0] - tip).dot(hit[1]) if hit else Vector()
            braced.append(end._replace(place=end.place + push.xy.to_3d()))
        return braced

    def open_hand(self, buffer: PoseBuffer, arm: Limb, share: float) -> None:
        if flat := buffer.skeleton.flat_hands:
            fingers = fingers_of(buffer.skeleton, arm)
            buffer.pose[fingers] = blended(buffer.pose[fingers], flat[0][fingers], share)
            if share == 1 and arm.end in flat[1]:
                self._patches = self._patches | {arm.end: flat[1][arm.end]}

    def bend(self, buffer: PoseBuffer, goals: list[Goal], swivel: Callable[[Limb], float]) -> None:
        """With what is left of each limb's last swivel, and then whatever more is given for it."""
        for bend, goal in zip(self._bends, goals, strict=True):
            self._reach(buffer, bend, goal, bend.swivel)
            if more := swivel(bend.limb):
                self._reach(buffer, bend, goal, more)

    def pushed(self, index: int, goal: Goal) -> Goal:
        return goal._replace(place=goal.place + self._bends[index].push)

    def solve(
        self,
        buffer: PoseBuffer,
        goals: list[Goal],
        sample: MotionSample,
        level: Level | None,
        is_on_feet: bool,
    ) -> None:
        self._around = Surroundings(level, sample) if level else None
        self._is_on_feet = is_on_feet
        self._height = sample.height
        self._reach_all(buffer, goals)
        for _ in range(ROUNDS):
            is_pulled = self._keep_in_reach(buffer, goals)
            if self._clear_trunk(buffer, sample) or is_pulled:
                self._reach_all(buffer, goals)
            left = [self._clear_limb(buffer, goals, index) for index in range(len(goals))]
            if not (self._move_hips(buffer, max(left, key=lambda push: push.length)) or is_pulled):
                return
            self._reach_all(buffer, goals)

    def _keep_in_reach(self, buffer: PoseBuffer, goals: list[Goal]) -> bool:
        """A large head holds the shoulders off a wall, so hands pull them up and not in."""
        pulls = [Vector()]
        for bend, goal in zip(self._bends, goals, strict=True):
            way = goal.place - buffer.at(bend.limb.upper)
            longest = HELD_STRETCH * buffer.skeleton.length(bend.limb)
            if goal.bears and bend.pole is ELBOW:
                rise = way.z - math.sqrt(max(0.0, longest**2 - way.xy.length_squared))
                pulls.append(UPWARD * max(0.0, rise))
            elif goal.bears and goal.weight == 1:
                pulls.append(way.normalized() * max(0.0, way.length - longest))
        return self._move_hips(buffer, max(pulls, key=lambda pull: pull.length))

    def _reach_all(self, buffer: PoseBuffer, goals: list[Goal]) -> None:
        for bend, goal in zip(self._bends, goals, strict=True):
            self._reach(buffer, bend, goal)

    def _deepest(
        self, buffer: PoseBuffer, bones: list[int], outside: Vector
    ) -> list[Overlap | None]:
        """For each bone of a chain that starts at a point which is not in the level."""
        found, is_sure, waist = list[Overlap | None](), False, buffer.at(self._body.hips).z
        for bone in bones:
            patch, matrix, overlaps = self._patches.get(bone), buffer.matrix(bone), []
            if patch and self._around:
                # A ball that touches nothing is all on one side, and it holds the next joint.
                is_clear = self._around.is_clear(matrix, patch)
                if not (is_clear and is_sure):
                    overlaps = list(self._around.overlaps(matrix, patch, outside, is_clear))
                is_sure = is_clear and not overlaps
            if self._is_on_feet and bone not in self._extremities:
                overlaps = list(filter(None, (_level(each, waist) for each in overlaps)))
            if bone in self._trunk:
                overlaps = [_under(each, self._height) for each in overlaps]
            deepest = max(overlaps, key=lambda each: each.depth, default=None)
            found.append(deepest if deepest and deepest.depth > ENOUGH else None)
            outside = matrix.translation + (deepest.push if deepest else Vector())
        return found

    def _deepest_in_trunk(
        self, buffer: PoseBuffer, sample: MotionSample
    ) -> tuple[Overlap, int] | None:
        radius = sample.trace.settings.radius
        axis = UPWARD * min(max(buffer.at(self._body.hips).z, radius), sample.height - radius)
        found = zip(self._deepest(buffer, self._trunk, axis), self._trunk, strict=True)
        pairs = [(overlap, bone) for overlap, bone in found if overlap]
        return max(pairs, key=lambda pair: pair[0].depth, default=None)

    def _clear_trunk(self, buffer: PoseBuffer, sample: MotionSample) -> bool:
        """Gives whether it has moved."""
        has_moved = False
        for _ in range(ROUNDS):
            if not (found := self._deepest_in_trunk(buffer, sample)):
                break
            has_moved = True
            self._give_way(buffer, *found)
        return has_moved

    def _give_way(self, buffer: PoseBuffer, overlap: Overlap, touched: int) -> None:
        """The head takes a share, then the trunk, and the hips are moved by the rest."""
        left = overlap.depth
        for bone, tip in self._tips.items():
            lever = (overlap.point - buffer.at(bone)).cross(overlap.normal)
            if (
                bone in buffer.skeleton.lineages[touched]
                and lever.length > NEAR_TRUNK * self._poses.leg
            ):
                angle = max(0.0, min(TIP_SHARE * left / lever.length, MOST_TIP - tip.length))
                tip += lever.normalized() * angle
                buffer.turn(bone, Quaternion(lever, angle))
                left -= angle * lever.length
        self._move_hips(buffer, overlap.normal * left)

    def _move_hips(self, buffer: PoseBuffer, push: Vector) -> bool:
        shift, most = (
            self._shift + push,
            MOST_SHIFT * self._poses.shoulder_height * (2 - self._is_on_feet),
        )
        push = shift * min(1.0, most / max(shift.length, 1e-9)) - self._shift
        if self._is_on_feet:
            push.z = max(push.z, min(0.0, LOWEST * self._poses.leg - buffer.at(self._body.hips).z))
        if push.length < ENOUGH / 2:
            return False
        self._shift += push
        buffer.shift(self._body.hips, push)
        return True

    def _clear_limb(self, buffer: PoseBuffer, goals: list[Goal], index: int) -> Vector:
        """Gives what is left for the hips."""
        bend, limb = self._bends[index], self._bends[index].limb
        bones = list(dict.fromkeys((limb.upper, limb.lower, limb.end, limb.tip)))
        length = buffer.skeleton.length(limb)
        for tries_left in reversed(range(LIMB_ROUNDS)):
            start, goal = buffer.at(limb.upper), goals[index]
            found = self._deepest(buffer, bones, start)
            overlap = max(filter(None, found), key=lambda each: each.depth, default=None)
            if overlap is None:
                break
            if not tries_left:
                return overlap.push
            line, swivel, push = buffer.at(limb.end) - start, 0.0, overlap.push
            part = found.index(overlap)
            along = part / 2 + (overlap.point - buffer.at(bones[part])).length / length
            if along < 1 - NEAR_TRUNK or (part < 2 and goal.bears and bend.pole is KNEE):
                swivel, left = self._swivel(bend, overlap, start, line.normalized())
                push = overlap.normal * left
                stays = goal.weight > FIRM and (goal.bears or bend.pole is KNEE)
                if left > ENOUGH and (along < NEAR_TRUNK or stays):
                    self._reach(buffer, bend, goal, swivel)
                    return push
            # From where it is, since its goal may be out of reach.
            goals[index] = goal._replace(place=start + line + push)
            bend.push += push
            self._reach(buffer, bend, goals[index], swivel)
        return Vector()

    def _swivel(
        self, bend: _Bend, overlap: Overlap, start: Vector, line: Vector
    ) -> tuple[float, float]:
        """The least turn about the limb's line that does most good, and the depth that is left."""
        point, best, left = overlap.point - start, 0.0, overlap.depth
        outward = -bend.limb.side if bend.pole is KNEE else bend.limb.side
        for sign in (outward, -outward):
            # A knee turns in only a little.
            room = MOST_SWIVEL * (0.2 if bend.pole is KNEE and sign != outward else 1)
            for step in range(1, int((room - sign * bend.swivel) / SWIVEL_STEP) + 1):
                angle = sign * step * SWIVEL_STEP
                depth = overlap.depth - (Quaternion(line, angle) @ point - point).dot(
                    overlap.normal
                )
                if depth <= 0:
                    angle *= min(1.0, overlap.depth / (overlap.depth - depth)) if step == 1 else 1
                    if left > 0 or abs(angle) < abs(best):
                        best, left = angle, 0.0
                    break
                if depth < left - ENOUGH:
                    best, left = angle, depth
        bend.swivel += best
        return best, left

    def _reach(self, buffer: PoseBuffer, bend: _Bend, goal: Goal, swivel: float = 0.0) -> None:
        limb = bend.limb
        if (goal.place - buffer.at(limb.end)).length > 1e-5:
            buffer.reach(limb, goal.place, bend.pole)
        if abs(swivel) > 1e-4:
            line = buffer.at(limb.end) - buffer.at(limb.upper)
            buffer.turn(limb.upper, Quaternion(line, swivel))
        if goal.turn:
            buffer.set_turn(limb.end, goal.turn)
        if goal.tip_turn and limb.tip != limb.end:
            buffer.set_turn(limb.tip, goal.tip_turn)
