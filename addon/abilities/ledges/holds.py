"""What a body holds on a ledge: the lip with its hands, and the wall or the top with its feet."""

import math

import numpy as np
from mathutils import Quaternion, Vector

from ...animation.hands import palm_down, palm_thickness
from ...animation.holds import Goal, Holds, foot_on, pull_towards, turn_about
from ...animation.motion_samples import MotionSample
from ...animation.overlaps import SLACK
from ...animation.procedural_poses import ProceduralPoses, pitch, yaw
from ...animation.skeleton import SIDEWAYS, UPWARD, PoseBuffer
from ...collision.results import Level
from ...core.vectors import Vec3, eased
from ...kinematics.climb_path import Ledge
from ...simulation.state import HANGING

REACH_AHEAD = 0.5
"""Seconds. A body reaches more slowly than the rules do, so a bake starts sooner."""
GRIP = 0.02
"""The least that the wrist is out from the lip."""
HANGING_ARM = 0.9
SETTLE = 14.0
"""How fast the body drops onto its arms, as a rate a second."""
PACE, LIFT = 0.85, 0.018
"""Of a shimmy, in arm lengths: how far each hand goes at a time, and how high."""
PEEL = 28.0
"""Degrees by which the fingers come up as a hand moves."""
MOVING = 0.36
"""The share of the way for which each hand moves. The other holds for all of that."""
SWING, SWING_PERIOD, SWING_DECAY = math.radians(13), 0.85, 0.4
FEET_ON = (0.12, 0.3)
"""Seconds after a grab: the feet set off for the wall, and are on it."""
WALL_FEET = (0.36, 0.16)
"""In leg lengths, over where they would dangle."""
STEP_UP, ONTO = (0.7, 1.5), 0.14
"""In leg lengths: the lip's height when the foot arrives and when it sets off, and how far in."""


class LedgeHolds:
    def __init__(self, poses: ProceduralPoses) -> None:
        self._poses, self._body, self._skeleton = poses, poses.humanoid, poses.skeleton
        self._offset = Vector()
        """Of the hips, which hang from the hands and not from the capsule."""
        palm = palm_thickness(poses.skeleton, poses.humanoid.arms[0])
        self._grip = Vector((0, max(GRIP, palm - 2 * GRIP), max(palm - 2 * SLACK, GRIP / 2)))
        self._lip: Vec3 | None = None
        self._along = self._shimmying = self._hung = 0.0
        self._between = 0.0
        """How far it has gone since the last tick, which is when the lip moved."""
        self._footing = [0.0, 0.0]
        """How firmly each foot is on the wall."""

    def __call__(
        self, buffer: PoseBuffer, sample: MotionSample, dt: float, level: Level | None
    ) -> Holds:
        ease = 1 - math.exp(-SETTLE * dt) if dt > 0 else 1.0
        ledge, weight = self._follow(sample, dt, ease)
        is_hanging = sample.state.activity == HANGING
        if ledge is None:
            self._offset *= 1 - ease
            buffer.shift(self._body.hips, self._offset * (not sample.state.grounded))
            return {}
        lip, facing = sample.local(ledge.lip), yaw(sample.yaw_towards(ledge.normal))
        holds = {2 + side: self._hand(side, lip, facing, weight) for side in (0, 1)}
        self._offset = self._offset.lerp(self._drop(buffer, holds) * is_hanging, ease)
        buffer.shift(self._body.hips, self._offset)
        if sample.state.is_on_ledge:
            self._swing(buffer, sample, lip, facing)
            for side in (0, 1):
                if foot := self._wall_foot(buffer, sample, side, lip, facing, level, dt):
                    holds[side] = foot
            if not is_hanging:
                self._step_up(buffer, holds, lip, facing)
        for index, arm in enumerate(self._body.arms, 2):
            # The hold fades as a climb takes the shoulder out of reach of the lip.
            way = holds[index].place - buffer.at(arm.upper)
            kept = 1.0 if way.z > 0 else np.interp(way.length / self._poses.arm, (1, 1.5), (1, 0))
            holds[index] = holds[index]._replace(
                weight=weight * float(kept), bears=bool(self._hung)
            )
        return holds

    def _follow(self, sample: MotionSample, dt: float, ease: float) -> tuple[Ledge | None, float]:
        """The ledge that it holds or is reaching for, and how near it is to holding it."""
        ledge, last = sample.state.ledge if sample.state.is_on_ledge else None, self._lip
        self._lip = ledge.lip if ledge else None
        if ledge is None:
            self._along = self._shimmying = self._hung = 0.0
            self._footing = [0.0, 0.0]
            kinds = ("grab", "climb")
            for event, since in (e for k in kinds for e in sample.events_near(k, 0, REACH_AHEAD)):
                return sample.trace.states[event.tick].ledge, eased(2 * (1 + since / REACH_AHEAD))
            return None, 0.0
        x, y, _ = np.subtract(ledge.lip, sample.carried(last, dt) if last else ledge.lip).tolist()
        step = x * ledge.normal[1] - y * ledge.normal[0]
        self._along += step
        x, y, _ = np.subtract(sample.position, sample.state.position).tolist()
        self._between = (x * ledge.normal[1] - y * ledge.normal[0]) * bool(step)
        self._shimmying += ((abs(step) > 0.05 * dt) - self._shimmying) * ease
        self._hung += dt * (sample.state.activity == HANGING)
        return ledge, 1.0

    def _shuffled(self, side: int) -> Vector:
        """From where a limb would be if it slid along: the left and the right go by turns."""
        pace = PACE * self._poses.arm
        paces, share = divmod((self._along + self._between) / pace, 1)
        share = min(max((share - (0.5 - MOVING) / 2 - side / 2) / MOVING, 0), 1)
        lift = LIFT * self._poses.arm * math.sin(math.pi * share) * self._shimmying
        return Vector(((paces + eased(share)) * pace - self._along, 0.3 * lift, lift))

    def _hand(self, side: int, lip: Vector, facing: Quaternion, weight: float) -> Goal:
        arm = self._body.arms[side]
        place = SIDEWAYS * self._skeleton.rest_at(arm.upper).x + self._grip + self._shuffled(side)
        peeled = facing @ pitch(-PEEL * self._shuffled(side).z / (LIFT * self._poses.arm))
        return Goal(lip + facing @ place, palm_down(self._skeleton, arm, peeled), None, weight)

    def _drop(self, buffer: PoseBuffer, holds: Holds) -> Vector:
        """To hang from the hands, with neither arm past its length."""
        arm = HANGING_ARM * self._poses.arm
        ways = [
            holds[2 + i].place - buffer.at(limb.upper) for i, limb in enumerate(self._body.arms)
        ]
        ahead = ((ways[0] + ways[1]) / 2).xy.to_3d()
        nearer = ahead.normalized() * max(0.0, ahead.length - 0.6 * arm)
        rise = max(
            way.z - math.sqrt(max(0.1 * arm**2, arm**2 - (way - nearer).xy.length_squared))
            for way in ways
        )
        return nearer + UPWARD * rise

    def _swing(
        self, buffer: PoseBuffer, sample: MotionSample, lip: Vector, facing: Quaternion
    ) -> None:
        """About the lip after a grab: into the wall first, unless that is already in the way."""
        for _, since in sample.events_near("grab", 5 * SWING_DECAY, 0.0)[-1:]:
            angle = (
                SWING * math.exp(-since / SWING_DECAY) * math.sin(math.tau * since / SWING_PERIOD)
            )
            angle *= eased(lip.z / self._poses.shoulder_height)
            turn_about(buffer, self._body.hips, lip, Quaternion(facing @ SIDEWAYS, -angle))

    def _wall_foot(
        self,
        buffer: PoseBuffer,
        sample: MotionSample,
        side: int,
        lip: Vector,
        facing: Quaternion,
        level: Level | None,
        dt: float,
    ) -> Goal | None:
        """With no wall under the lip, the legs dangle."""
        poses, leg = self._poses, self._body.legs[side]
        rest, out = self._skeleton.rest_at(leg.tip), facing @ Vector((0, 1, 0))
        below = poses.shoulder_height + 0.7 * poses.arm - WALL_FEET[side] * poses.leg
        spot = lip + facing @ Vector((1.3 * rest.x + self._shuffled(side).x, 0, -below))
        radius, inward = sample.trace.settings.radius, sample.turn @ -out
        start = sample.world(spot + out * radius)
        hit = level and level.ray(start, (inward.x, inward.y, 0.0), radius + 0.3 * poses.leg)
        is_wanted = bool(hit) and self._hung > FEET_ON[0] + 0.08 * side
        change = dt / (FEET_ON[1] - FEET_ON[0]) * (1 if is_wanted else -1)
        self._footing[side] = min(max(self._footing[side] + change, 0.0), 1.0)
        if not self._footing[side]:
            return None
        if hit:
            spot += out * (radius - hit.distance + 6 * self._shuffled(side).z)
        turns = facing @ pitch(-25), facing @ pitch(-70)
        foot = foot_on(self._skeleton, leg, spot + out * 1.5 * rest.z, *turns, 1.0)
        stretch = (foot.place - buffer.at(leg.upper)).length / poses.leg
        kept = float(np.interp(stretch, (1.0, 1.25), (1, 0)))
        return foot._replace(weight=eased(self._footing[side]) * kept)

    def _step_up(self, buffer: PoseBuffer, holds: Holds, lip: Vector, facing: Quaternion) -> None:
        """The left foot is on the top before the hands let go."""
        leg, length = self._body.legs[0], self._poses.leg
        rest = self._skeleton.rest_at(leg.tip)
        weight = eased(float(np.interp(lip.z / length, STEP_UP, (1, 0))))
        toe = lip + facing @ Vector((rest.x + 0.05 * length, -ONTO * length, rest.z))
        top = foot_on(self._skeleton, leg, toe, facing @ pitch(10), facing, weight)
        if weight:
            holds[0] = top
        held = (
            [(leg, top)] if weight == 1 else zip(self._body.arms, (holds[2], holds[3]), strict=True)
        )
        for limb, goal in held:
            self._offset += pull_towards(buffer, self._body.hips, limb, goal)
