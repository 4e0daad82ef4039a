"""Plant the feet: each holds one place on the ground for the whole of its contact."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from mathutils import Quaternion, Vector

from ..collision.results import Level, ray_between
from ..core.vectors import DOWN, UP, Vec3, eased
from .holds import Goal, foot_on
from .humanoid_map import Limb
from .motion_samples import MotionSample
from .procedural_poses import HUMAN_LEG, ProceduralPoses, yaw
from .skeleton import FORWARD, UPWARD, PoseBuffer

SWING_CLEARANCE = 0.04
"""In metres at human size. A foot that is not planted is kept this far up, or it would skate."""
BRISK = 7.0
"""In m/s. At this it is kept twice as far up."""
LONGEST_DRAG, SHUFFLE = 0.45, 0.09
"""In leg lengths: how far a planted foot may be left from its pose, on the move and standing."""
MOST_DROP, SOFTNESS = 0.06, 0.012
"""In leg lengths: how far the hips go down for a foot that is behind, and how gently they start."""
DEEPEST_DROP, DROP_SPEED = 0.25, 3.0
"""In leg lengths, and those a second, for any foot."""
TIGHTEST = 0.42
"""In leg lengths, from a hip to its ankle. Any nearer, and the knee would whip round."""
MOST_TWIST = 50.0
EASE_TIME, EASE_TRAVEL = 0.13, 0.45
"""A foot leaves and lands from rest, or it would skim the ground. That takes these seconds, or
less if the body would go further than these leg lengths."""
ON_TOP = 0.15
"""In leg lengths. A hold this near to the height of the capsule's feet is ground to stand on."""
SHUFFLE_TIME = 0.28
CATCH_UP = 14.0
"""How fast a lifted foot gets back to its pose, and a stride turns, as a rate a second."""
USUAL_STRETCH = 0.992
STILL, MOVED = 0.1, 0.001
"""In m/s, and in metres."""


class Stride(NamedTuple):
    """What the clips that are playing ask of the feet."""

    planted: tuple[bool, bool]
    scale: float
    waits: tuple[float, float]
    """Seconds until each is next planted."""


@dataclass
class _Foot:
    limb: Limb
    anchor: Vec3 | None = None
    normal: Vec3 = UP
    heading: float = 0.0
    place: Vec3 | None = None
    """On the ground under it, when it was last posed."""
    lag: Vector | None = None
    shuffle: float = 0.0
    swung: float = math.inf
    ground: float = 0.0
    spare: float = 0.0
    """Of its lift."""


class Feet:
    def __init__(self, poses: ProceduralPoses) -> None:
        self._skeleton, self._leg = poses.skeleton, poses.leg
        self._hips = poses.humanoid.hips
        self._feet = [_Foot(limb) for limb in poses.humanoid.legs]
        self._clearance = SWING_CLEARANCE * max(1.0, poses.leg / HUMAN_LEG)
        self._drop, self._way = 0.0, FORWARD.copy()
        """Of the stride. It is not ahead while the body turns, or on a path that was edited."""

    @property
    def planted(self) -> list[bool]:
        return [foot.anchor is not None for foot in self._feet]

    @property
    def ground(self) -> float:
        """The mean height under them."""
        return sum(foot.ground for foot in self._feet) / 2

    def lifted(self, buffer: PoseBuffer) -> list[Goal]:
        """In the air they are as posed."""
        self._feet, self._way = [_Foot(foot.limb) for foot in self._feet], FORWARD.copy()
        limbs = (foot.limb for foot in self._feet)
        return [Goal(buffer.at(f.end), buffer.turn_of(f.end), buffer.turn_of(f.tip)) for f in limbs]

    def step(
        self,
        buffer: PoseBuffer,
        sample: MotionSample,
        dt: float,
        level: Level | None,
        stride: Stride,
    ) -> list[Goal]:
        way = sample.direction((*sample.state.input_velocity, 0.0))
        way = way.normalized() if sample.speed > STILL else FORWARD
        self._way = self._way.lerp(way, 1 - math.exp(-2 * CATCH_UP * dt))
        goals = []
        for foot, is_down, wait in zip(self._feet, stride.planted, stride.waits, strict=True):
            posed, lift = self._warped(buffer, foot.limb, stride.scale)
            self._keep_or_lift(buffer, foot, sample, dt, posed, is_down)
            if foot.anchor is None:
                lands = is_down and not foot.shuffle
                spot = self._swing(foot, sample, dt, posed, 0.0 if lands else foot.shuffle or wait)
                spot.z, foot.normal = self._ground(buffer, foot.limb, sample, spot, level)
                foot.anchor, foot.heading = sample.world(spot) if lands else None, sample.heading
            if foot.anchor:
                spot = sample.local(foot.anchor)
            foot.place, foot.ground = sample.world(spot), spot.z
            least = self._clearance * (1 + min(sample.speed / BRISK, 1))
            lift = 0.0 if foot.anchor else max(lift, least)
            # Toes that point down need room too.
            foot.spare = max(0.0, lift - least - self._skeleton.instep(foot.limb).length)
            goals.append(self._laid(buffer, foot, sample, spot, lift, wait))
        return goals

    def _warped(self, buffer: PoseBuffer, limb: Limb, scale: float) -> tuple[Vector, float]:
        """The place under a toe, and its height, with the stride scaled and turned."""
        toe, rest = buffer.at(limb.tip), self._skeleton.rest_at(limb.tip)
        under = buffer.at(limb.upper).y + rest.y - self._skeleton.rest_at(limb.upper).y
        lift = max(0.0, toe.z - rest.z) * min(1.0, (1 + scale) / 2)
        return Vector((toe.x, under, 0)) + self._way * (under - toe.y) * scale, lift

    def _keep_or_lift(
        self,
        buffer: PoseBuffer,
        foot: _Foot,
        sample: MotionSample,
        dt: float,
        posed: Vector,
        is_down: bool,
    ) -> None:
        foot.shuffle = max(0.0, foot.shuffle - dt)
        if foot.anchor is None:
            return
        foot.anchor, foot.swung = sample.carried(foot.anchor, dt), 0.0
        foot.lag = sample.local(foot.anchor).xy.to_3d() - posed
        is_standing = sample.speed < STILL
        # Standing, one foot waits for the other.
        most = SHUFFLE if is_standing and all(self.planted) else LONGEST_DRAG
        twist = MOST_TWIST * (1 if all(self.planted) else 2)
        if foot.lag.length > most * self._leg or abs(sample.heading - foot.heading) > twist:
            foot.shuffle = SHUFFLE_TIME
        ankle = posed + foot.lag + buffer.at(foot.limb.end) - buffer.at(foot.limb.tip)
        ankle.z += self._skeleton.rest_at(foot.limb.tip).z + foot.ground - self.ground
        is_behind = (buffer.at(foot.limb.upper) - ankle).dot(self._way) > 0
        is_far = is_behind and self._drop_for(buffer, foot.limb, ankle) > MOST_DROP * self._leg
        if is_far and not sample.events_near("jump", 0.0, EASE_TIME):
            foot.shuffle = SHUFFLE_TIME * (is_standing or 0.5)
        if foot.shuffle or not is_down:
            foot.anchor = None

    def _swing(
        self, foot: _Foot, sample: MotionSample, dt: float, posed: Vector, wait: float
    ) -> Vector:
        foot.lag = (foot.lag or Vector()) * math.exp(-CATCH_UP * dt)
        spot = posed + foot.lag
        foot.swung += dt
        if foot.place:
            ease_time = min(EASE_TIME, EASE_TRAVEL * self._leg / max(sample.speed, STILL))
            share = eased(min(foot.swung - dt / 2, wait + dt / 2) / ease_time)
            spot = sample.local(sample.carried(foot.place, dt)).xy.lerp(spot.xy, share).to_3d()
            foot.lag = spot - posed
        return spot

    def _laid(
        self,
        buffer: PoseBuffer,
        foot: _Foot,
        sample: MotionSample,
        spot: Vector,
        lift: float,
        wait: float,
    ) -> Goal:
        """Near the ground the toes lie along it, and a planted foot does not turn with the body."""
        limb, toe_turn = foot.limb, buffer.turn_of(foot.limb.tip)
        length = self._skeleton.instep(limb).length or self._leg / 6
        nearness = float(np.interp(lift - self._clearance, (0.3 * length, 1.3 * length), (1, 0)))
        nearness = max(nearness, 1 - wait / EASE_TIME)
        slope = UPWARD.rotation_difference(sample.direction(foot.normal))
        laid = Quaternion().slerp(slope, nearness) @ yaw(foot.heading - sample.heading)
        flat = Quaternion((toe_turn.w, 0, 0, toe_turn.z)).normalized()
        toe = spot + UPWARD * (self._skeleton.rest_at(limb.tip).z + lift)
        turns = laid @ buffer.turn_of(limb.end), laid @ toe_turn.slerp(flat, nearness)
        return foot_on(self._skeleton, limb, toe, *turns, 0.0)

    def _ground(
        self, buffer: PoseBuffer, limb: Limb, sample: MotionSample, toe: Vector, level: Level | None
    ) -> tuple[float, Vec3]:
        """The height and normal under a toe. On stairs, the highest tread under any of the foot."""
        reach = 0.65 * self._leg
        ground_z = math.cos(math.radians(sample.trace.settings.max_slope)) - 1e-3
        sole = buffer.at(limb.end) - buffer.at(limb.tip)
        found = []
        if level is None:
            return 0.0, UP
        for along in (0.0, 1.2, -0.6):
            spot = sample.world(toe + Vector((sole.x * along, sole.y * along, reach)))
            hit = level.ray(spot, DOWN, 2 * reach)
            # From within a wall, a ray finds the faces that are hidden in it.
            is_raised = hit and hit.point[2] > sample.position[2] + MOVED
            if is_raised and ray_between(level, sample.world(UPWARD * reach), spot):
                continue
            if hit and hit.normal[2] >= ground_z:
                found.append((hit.point[2] - sample.position[2], hit.normal))
                if not along and hit.normal[2] < 0.999:
                    break
        return max(found, default=(0.0, UP))

    def _drop_for(self, buffer: PoseBuffer, limb: Limb, ankle: Vector) -> float:
        """For a leg to reach a place. A clip may have changed its length."""
        hip, knee, end = (buffer.at(bone) for bone in (limb.upper, limb.lower, limb.end))
        way, longest = hip - ankle, USUAL_STRETCH * ((hip - knee).length + (knee - end).length)
        return way.z - math.sqrt(max(0.2 * longest**2, longest**2 - way.xy.length_squared))

    def let_reach(self, buffer: PoseBuffer, goals: list[Goal], dt: float) -> list[Goal]:
        """Lower the hips until planted feet are in reach, and leave the others room to swing."""
        pairs = list(zip(self._feet, goals, strict=True))
        drops = [
            self._drop_for(buffer, foot.limb, goal.place) for foot, goal in pairs if foot.anchor
        ]
        softness = SOFTNESS * self._leg
        drop = softness * float(np.logaddexp.reduce(np.divide([0, *drops], softness)))
        most = self._drop + DROP_SPEED * self._leg * dt if dt else math.inf
        self._drop = max(
            min(drop, most, DEEPEST_DROP * self._leg), self._drop * math.exp(-CATCH_UP * dt)
        )
        buffer.shift(self._hips, UPWARD * -self._drop)
        return [goal if foot.anchor else self._unfolded(buffer, foot, goal) for foot, goal in pairs]

    def _unfolded(self, buffer: PoseBuffer, foot: _Foot, goal: Goal) -> Goal:
        """A swing that was made under higher hips is lowered, or else goes round the hip."""
        hip, place = buffer.at(foot.limb.upper), goal.place.copy()
        across = (place - hip).xy.length / self._leg
        highest = hip.z - self._leg * TIGHTEST * math.exp(-((across / 0.8) ** 2))
        place.z -= min(max(place.z - highest, 0.0), foot.spare)
        room = (TIGHTEST * self._leg) ** 2 - (place - hip).yz.length_squared
        if room > 0 and abs(place.x - hip.x) < math.sqrt(room):
            place.x = hip.x + foot.limb.side * math.sqrt(room)
        return goal._replace(place=place)

    def note(self, sample: MotionSample, goals: list[Goal], holds: list[float]) -> None:
        """A foot stays where it has ended up: at a wall, say, or on a move's hold."""
        for foot, goal, hold in zip(self._feet, goals, holds, strict=False):
            toe = goal.place + (goal.turn or Quaternion()) @ self._skeleton.instep(foot.limb)
            if hold == 1 and (sample.state.grounded or sample.state.ledge):
                toe.z -= self._skeleton.rest_at(foot.limb.tip).z
                is_on_top = abs(toe.z) < ON_TOP * self._leg
                foot.place = foot.anchor = sample.world(toe) if is_on_top else None
                foot.heading = sample.heading
            elif hold:
                foot.anchor = None
            elif foot.anchor and (toe - (was := sample.local(foot.anchor))).xy.length > MOVED:
                foot.place = foot.anchor = sample.world(Vector((toe.x, toe.y, was.z)))
