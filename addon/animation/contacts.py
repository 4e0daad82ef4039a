"""Fit a blended pose to the world: feet on the ground, hands on the lip, head under the roof."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from mathutils import Quaternion, Vector

from ..collision.results import Level
from ..core.vectors import DOWN, Floats, Vec3
from ..simulation.state import HANGING
from .footholds import Foothold, Wall, foothold_at
from .humanoid_map import Limb
from .motion_samples import MotionSample
from .procedural_poses import ProceduralPoses
from .skeleton import ELBOW, KNEE, UPWARD, PoseBuffer, blended
from .weight import Weight

SWING_CLEARANCE = 0.04
"""In metres at human size. A foot that is not planted is kept this far up, or it would skate."""
LONGEST_DRAG = 0.45
SHUFFLE = 0.09
"""In leg lengths: how far a planted foot may be left from its pose, on the move and standing."""
STRAIGHT_STEP = 0.15
"""In leg lengths: how far a foot may be held from its pose, to lift or land straight."""
SHUFFLE_TIME = 0.16
CATCH_UP = 14.0
"""How fast a lifted foot gets back to its pose, as a rate a second."""
GLIDE = 16.0
"""How fast the body's height follows the ground, as a rate a second."""
USUAL_STRETCH, HELD_STRETCH = 0.985, 0.97
HEADROOM = 0.015
DUCK_AHEAD, REACH_AHEAD = 0.2, 0.3
"""Seconds. A body ducks and reaches more slowly than the rules do, so a bake starts sooner."""
TRUNK_SHARE = 0.8
TOES, KNEECAP, FINGERS = 0.2, 0.06, 0.25
"""How far each reaches past its joint, in the length of its limb."""
SQUAT_ROUNDS = 7
HELD_SPEED = 8.0
"""In m/s, at which the trunk may move against the capsule while a foot has a hold."""
MOST_PULL, TOUCHING = 0.4, 0.004
"""In metres: how far the hips may be moved to keep a hold, and how near to it is on it."""
GRIP = Vector((0.0, 0.022, 0.012))
"""From the lip to the wrist."""

LevelAt = Callable[[MotionSample], Level | None]


class Footing(NamedTuple):
    """What the clips that are playing ask of the feet."""

    planted: tuple[bool, bool]
    stride_scale: float
    is_changing: bool
    lands_itself: bool


def _wall_of(sample: MotionSample) -> Wall | None:
    state = sample.state
    if state.ledge:
        normal, lip = sample.direction(state.ledge.normal), sample.local(state.ledge.lip)
        return Wall(normal, -lip.dot(normal), lip.z) if lip.z > 0.01 else None
    if state.on_wall and any(state.wall_normal):
        return Wall(
            sample.direction((*state.wall_normal, 0.0)), sample.trace.settings.radius, math.inf
        )
    return None


@dataclass
class _Foot:
    limb: Limb
    anchor: Vec3 | None = None
    normal: Vec3 = (0.0, 0.0, 1.0)
    heading: float = 0.0
    place: Vec3 | None = None
    """On the ground under it, when it was last posed."""
    lag: Vector | None = None
    shuffle: float = 0.0


class Contacts:
    def __init__(self, poses: ProceduralPoses, level_at: LevelAt, limits: Floats) -> None:
        """`limits` are the top speeds of the feet and then the hands, while a pose changes."""
        self._poses, self._body, self._skeleton = poses, poses.humanoid, poses.skeleton
        self._level_at, self._limits = level_at, limits.tolist()
        self._feet = [_Foot(limb) for limb in self._body.legs]
        self._ends: list[Vector | None] = [None] * 4
        self._glide: tuple[float, float] | None = None
        self._offset, self._weight = Vector(), Weight(poses)
        self._trunk: PoseBuffer | None = None
        self._places: list[Vec3] = []
        """Of the feet and the hands, in the world."""

    def apply(
        self,
        buffer: PoseBuffer,
        sample: MotionSample,
        dt: float,
        footing: Footing,
    ) -> PoseBuffer:
        """With `dt` zero there is no history: it is the first frame, or comes after a cut."""
        if dt <= 0:
            self._feet = [_Foot(limb) for limb in self._body.legs]
            self._ends, self._glide = [None] * 4, None
        level = self._level_at(sample) if sample.state.grounded else None
        self._weight.lean(buffer, sample)
        if (hold := foothold_at(self._poses, sample)) and hold.yaw:
            buffer.turn(self._body.hips, Quaternion(UPWARD, math.radians(hold.yaw)))
        steps = [
            self._step(buffer, foot, sample, dt, down, level, footing.stride_scale)
            for foot, down in zip(self._feet, footing.planted, strict=True)
        ]
        self._weight.sink(buffer, sample, footing.lands_itself)
        grips = self._grips(sample)
        self._move_body(buffer, sample, dt, [ground for _, _, _, ground in steps], grips)
        self._duck(buffer, sample)
        wall = (hold and hold.wall) or _wall_of(sample)
        gripped = [
            (limb, grip)
            for index, (limb, grip) in enumerate(zip(self._body.arms, grips, strict=False))
            if self._is_at(2 + index, sample, grip, dt)
        ]
        self._stay_in_reach(buffer, hold, gripped)
        is_changing = footing.is_changing or bool(hold)
        buffer = self._unhurried(
            buffer, dt, is_changing, HELD_SPEED if hold else self._weight.momentum(sample)
        )

        ankles = []
        for index, (foot, (toe, turn, toe_turn, ground)) in enumerate(
            zip(self._feet, steps, strict=True)
        ):
            toe = toe if sample.state.grounded else toe + self._offset
            if sample.state.ledge and not wall:  # A climb has come over the top.
                toe.z = max(toe.z, self._skeleton.rest_at(foot.limb.tip).z)
            ankle = toe - turn @ self._skeleton.instep(foot.limb)
            if wall and foot.anchor is None:
                ankle = wall.outside(ankle, TOES * self._poses.leg)
            weight = hold.weight if hold and hold.foot == index else 0.0
            hip, reaches = buffer.at(foot.limb.upper), False
            if hold and weight:
                way = hold.toe - hold.turn @ self._skeleton.instep(foot.limb) - hip
                reaches = way.length < self._poses.leg
                ankle = ankle.lerp(hip + way * min(1.0, self._poses.leg / way.length), weight)
                turns = turn.slerp(hold.turn, weight), toe_turn.slerp(hold.toe_turn, weight)
                steps[index] = toe, *turns, ground
            if not (
                weight == 1
                and reaches
                and self._is_at(index, sample, ankle, dt, self._limits[index] * dt / 2)
            ):
                speed = sample.speed * sample.state.grounded
                ankle = self._limited(index, ankle, dt, is_changing, speed)
            ankles.append(ankle)
        self._let_legs_reach(buffer, ankles)
        for foot, ankle, (_, turn, toe_turn, _) in zip(self._feet, ankles, steps, strict=True):
            buffer.reach(foot.limb, ankle, KNEE)
            if wall:
                self._splay(buffer, foot.limb, ankle, wall)
            buffer.set_turn(foot.limb.end, turn)
            if foot.limb.tip != foot.limb.end:
                buffer.set_turn(foot.limb.tip, toe_turn)
        for index, limb in enumerate(self._body.arms):
            self._place_hand(
                buffer,
                sample,
                limb,
                2 + index,
                grips[index] if grips else None,
                wall,
                dt,
                is_changing,
            )
        self._ends = [buffer.at(limb.end) for limb in (*self._body.legs, *self._body.arms)]
        self._places = [sample.world(end) for end in self._ends if end]
        return buffer

    def _is_at(
        self, index: int, sample: MotionSample, target: Vector, dt: float, within: float = TOUCHING
    ) -> bool:
        """A limb that has hold of the world is not hurrying, however the capsule moves."""
        ride = sample.direction(sample.state.base_velocity) * dt
        return dt > 0 and (sample.local(self._places[index]) + ride - target).length < within

    def _stay_in_reach(
        self, buffer: PoseBuffer, hold: Foothold | None, gripped: list[tuple[Limb, Vector]]
    ) -> None:
        """The capsule's path is fixed, so the hips move against it to keep a hold."""
        if hold is None:
            return
        if hold.shift:
            buffer.shift(self._body.hips, hold.shift)
        leg = self._body.legs[hold.foot]
        held = [(leg, hold.toe - hold.turn @ self._skeleton.instep(leg))]
        if hold.weight < 1:
            held = gripped
        for limb, target in held:
            way = target - buffer.at(limb.upper)
            beyond = min(way.length - HELD_STRETCH * self._skeleton.length(limb), MOST_PULL)
            if beyond > 0 and way.z < 0:
                buffer.shift(self._body.hips, pull := way.normalized() * beyond)
                self._offset += pull

    def _unhurried(
        self, buffer: PoseBuffer, dt: float, is_changing: bool, momentum: float
    ) -> PoseBuffer:
        """Hold the trunk back if it would carry the hands along faster than they may go."""
        before, shoulders = self._trunk, [limb.upper for limb in self._body.arms]
        if before and is_changing and dt > 0:
            furthest = max((buffer.at(bone) - before.at(bone)).length for bone in shoulders)
            most = TRUNK_SHARE * min(self._limits[2:]) * dt
            # On a landing or a hold it may go faster, for as long as the arms can trail behind.
            hands = zip(self._ends[2:], shoulders, strict=True)
            if all(
                hand and (hand - buffer.at(bone)).length < self._poses.arm + most / 2
                for hand, bone in hands
            ):
                most += momentum * dt
            if furthest > most:
                buffer = PoseBuffer(
                    self._skeleton, blended(before.pose, buffer.pose, most / furthest)
                )
        self._trunk = PoseBuffer(self._skeleton, buffer.pose)
        return buffer

    def _splay(self, buffer: PoseBuffer, limb: Limb, ankle: Vector, wall: Wall) -> None:
        """Turn a knee out to the side, as far as it takes to keep it out of a wall."""
        hip, knee = buffer.at(limb.upper), buffer.at(limb.lower)
        if (wall.outside(knee, KNEECAP * self._poses.leg) - knee).length:
            line = (ankle - hip).normalized()
            bend = (knee - hip) - (knee - hip).project(line)
            inside = (wall.outside(knee, KNEECAP * self._poses.leg) - knee).length
            angle = math.acos(max(0.4, 1 - inside / max(bend.length, 1e-6)))
            buffer.reach(limb, ankle, KNEE, Quaternion(line, -angle * limb.side) @ bend)

    def _limited(
        self, index: int, target: Vector, dt: float, is_changing: bool, ground_speed: float = 0.0
    ) -> Vector:
        before, most = self._ends[index], max(self._limits[index], 1.001 * ground_speed) * dt
        if before is None or not is_changing or (target - before).length <= most:
            return target
        return before.lerp(target, most / (target - before).length)

    def _step(
        self,
        buffer: PoseBuffer,
        foot: _Foot,
        sample: MotionSample,
        dt: float,
        is_down: bool,
        level: Level | None,
        stride_scale: float,
    ) -> tuple[Vector, Quaternion, Quaternion, float]:
        """Where a toe goes, how the foot and the toe are turned, and the height of its ground."""
        limb, leg = foot.limb, self._poses.leg
        toe = buffer.at(limb.tip)
        turn = buffer.turn_of(limb.end)
        toe_turn = buffer.turn_of(limb.tip)
        sole, clearance = self._skeleton.rest_at(limb.tip).z, SWING_CLEARANCE * max(1.0, leg / 0.85)
        lift = max(0.0, toe.z - sole) * min(1.0, (1 + stride_scale) / 2)
        under = (
            buffer.at(limb.upper).y
            + self._skeleton.rest_at(limb.tip).y
            - self._skeleton.rest_at(limb.upper).y
        )
        toe.y = under + (toe.y - under) * stride_scale
        if not sample.state.grounded:
            foot.anchor, foot.place, foot.lag, foot.shuffle = None, None, None, 0.0
            return Vector((toe.x, toe.y, sole + lift)), turn, toe_turn, 0.0

        posed, is_still = Vector((toe.x, toe.y, 0.0)), sample.speed < 0.1
        foot.shuffle = max(0.0, foot.shuffle - dt)
        if foot.anchor:
            x, y, z = (
                at + speed * dt
                for at, speed in zip(foot.anchor, sample.state.base_velocity, strict=True)
            )
            foot.anchor, held = (x, y, z), sample.local((x, y, z))
            foot.lag = Vector((held.x, held.y, 0.0)) - posed
            other_is_down = all(each.anchor for each in self._feet)
            is_twisted = abs(sample.heading - foot.heading) > 50
            if (
                foot.lag.length > (SHUFFLE if is_still and other_is_down else LONGEST_DRAG) * leg
            ) or is_twisted:
                foot.shuffle = SHUFFLE_TIME
        left = foot.anchor
        if foot.shuffle or not is_down:
            foot.anchor, lift = None, max(lift, clearance)
        if foot.anchor is None:
            foot.lag = (foot.lag or Vector()) * math.exp(
                -CATCH_UP * dt * (2 if foot.shuffle else 1)
            )
            spot = posed + foot.lag
            # Between keys a foot goes in a line, so it must leave and land straight, or it skims.
            if (left or (is_down and not foot.shuffle)) and foot.place:
                last = sample.local(foot.place) + sample.direction(sample.state.base_velocity) * dt
                way = (last - spot).xy
                spot.xy += way * min(1.0, STRAIGHT_STEP * leg / max(way.length, 1e-6))
                foot.lag = spot - posed
            spot.z, foot.normal = self._ground(buffer, limb, sample, spot, level)
            foot.heading = sample.heading
            if is_down and not foot.shuffle:
                foot.anchor = sample.world(spot)
        if foot.anchor:
            spot, lift = sample.local(foot.anchor), 0.0
        foot.place = sample.world(spot)

        # Near the ground the toes lie along it, and a planted foot does not turn with the body.
        length = self._skeleton.instep(limb).length or leg / 6
        nearness = float(np.interp(lift - clearance, (0.3 * length, 1.3 * length), (1, 0)))
        slope = UPWARD.rotation_difference(sample.direction(foot.normal))
        laid = Quaternion().slerp(slope, nearness) @ Quaternion(
            UPWARD, math.radians(foot.heading - sample.heading)
        )
        flat = Quaternion((toe_turn.w, 0, 0, toe_turn.z)).normalized()
        return (
            spot + UPWARD * (sole + lift),
            laid @ turn,
            laid @ toe_turn.slerp(flat, nearness),
            spot.z,
        )

    def _ground(
        self, buffer: PoseBuffer, limb: Limb, sample: MotionSample, toe: Vector, level: Level | None
    ) -> tuple[float, Vec3]:
        """The height and normal under a toe. On stairs, the highest tread under any of the foot."""
        settings, leg = sample.trace.settings, self._poses.leg
        reach, ground_z = 0.65 * leg, math.cos(math.radians(settings.max_slope)) - 1e-3
        sole = buffer.at(limb.end) - buffer.at(limb.tip)
        found = []
        for along in (0.0, 1.2, -0.6) if level else ():
            spot = toe + Vector((sole.x * along, sole.y * along, reach))
            hit = level.ray(sample.world(spot), DOWN, 2 * reach) if level else None
            if hit and hit.normal[2] >= ground_z:
                found.append((hit.point[2] - sample.position[2], hit.normal))
                if not along and hit.normal[2] < 0.999:
                    break
        return max(found, default=(0.0, (0.0, 0.0, 1.0)))

    def _grips(self, sample: MotionSample) -> list[Vector]:
        """Where the wrists belong, while the lip is in their reach."""
        state = sample.state
        if state.ledge is None:
            state = sample.later(REACH_AHEAD)
            if state.ledge is None or state.activity != HANGING or sample.state.grounded:
                return []
        lip = sample.local(state.ledge.lip)
        facing = Quaternion(UPWARD, math.radians(sample.yaw_towards(state.ledge.normal)))
        ahead = facing.inverted() @ lip
        width = self._skeleton.rest_at(self._body.arms[0].upper).x + 0.12 * self._poses.arm
        # In a shimmy the hands take turns, so each all but stands still while the other moves.
        along = (
            state.position[0] * state.ledge.normal[1] - state.position[1] * state.ledge.normal[0]
        )
        pace = 0.16 * self._poses.arm
        reach = (
            pace
            * math.sin(along / pace)
            * (state.activity == HANGING and any(state.wish_direction))
        )
        return [
            facing @ (Vector((side * (width + 0.6 * reach), ahead.y, ahead.z)) + GRIP)
            for side in (1, -1)
        ]

    def _move_body(
        self,
        buffer: PoseBuffer,
        sample: MotionSample,
        dt: float,
        grounds: list[float],
        grips: list[Vector],
    ) -> None:
        """Glide at the height of the feet's ground, or hang from the hands."""
        state, ease = sample.state, 1 - math.exp(-GLIDE * dt) if dt > 0 else 1.0
        if state.grounded:
            wanted = sample.position[2] + sum(grounds) / 2
            z, speed = self._glide or (sample.position[2] + self._offset.z * (dt > 0), 0.0)
            z += (speed + state.base_velocity[2]) * dt
            self._glide = (
                z + (wanted - z) * ease,
                speed + (wanted - z) * ease * ease / (2 * dt) if dt > 0 else 0.0,
            )
            limit = 0.5 * self._poses.leg
            self._offset *= 1 - ease
            self._offset.z = min(max(self._glide[0] - sample.position[2], -limit), limit)
        else:
            self._glide, pull = None, Vector()
            if state.activity == HANGING and grips:
                arms = list(zip(self._body.arms, grips, strict=True))
                way = sum((grip - buffer.at(limb.upper) for limb, grip in arms), Vector()) / 2
                ahead = Vector((way.x, way.y, 0))
                near = ahead.normalized() * min(ahead.length, 0.5 * self._poses.arm)
                pull = (
                    way
                    - near
                    - UPWARD * math.sqrt((0.9 * self._poses.arm) ** 2 - near.length_squared)
                )
            self._offset = self._offset.lerp(pull, ease)
        buffer.shift(self._body.hips, self._offset)

    def _duck(self, buffer: PoseBuffer, sample: MotionSample) -> None:
        """Squat just enough to fit a capsule that is shorter than usual."""
        height = min(sample.height, sample.later(DUCK_AHEAD).height)
        room = height - HEADROOM
        if height >= sample.trace.settings.height - 1e-6 or buffer.top() <= room:
            return
        shallow, deep = 0.0, 1.0
        for _ in range(SQUAT_ROUNDS):
            trial, depth = PoseBuffer(self._skeleton, buffer.pose), (shallow + deep) / 2
            self._poses.squat(trial, depth)
            shallow, deep = (depth, deep) if trial.top() > room else (shallow, depth)
        self._poses.squat(buffer, deep)

    def _let_legs_reach(self, buffer: PoseBuffer, ankles: list[Vector]) -> None:
        drop, longest = 0.0, USUAL_STRETCH * self._poses.leg
        for foot, ankle in zip(self._feet, ankles, strict=True):
            way = buffer.at(foot.limb.upper) - ankle
            level = way.x * way.x + way.y * way.y
            if foot.anchor and level < 0.8 * longest * longest:
                drop = max(drop, way.z - math.sqrt(longest * longest - level))
        if drop > 0:
            buffer.shift(self._body.hips, UPWARD * -drop)

    def _place_hand(
        self,
        buffer: PoseBuffer,
        sample: MotionSample,
        limb: Limb,
        index: int,
        grip: Vector | None,
        wall: Wall | None,
        dt: float,
        is_changing: bool,
    ) -> None:
        posed, hold = buffer.at(limb.end), 0.0
        target = posed.copy()
        if grip is not None:
            # The hold fades as a climb takes the shoulder out of reach of the lip.
            stretch = (grip - buffer.at(limb.upper)).length / self._poses.arm
            is_above = grip.z > buffer.at(limb.upper).z
            hold = 1.0 if is_above else float(np.interp(stretch, (1.0, 1.5), (1, 0)))
            target = posed.lerp(grip, hold)
        elif sample.state.grounded:
            target.z = max(target.z, self._offset.z + 0.5 * self._poses.arm)
        if wall:
            target = wall.outside(target, FINGERS * self._poses.arm).lerp(target, hold)
        reaches = (target - buffer.at(limb.upper)).length < self._poses.arm
        if not (hold == 1 and reaches and self._is_at(index, sample, target, dt)):
            target = self._limited(index, target, dt, is_changing)
        if (target - posed).length > 1e-5:
            buffer.reach(limb, target, ELBOW)
        if hold and grip is not None and sample.state.ledge:
            # Lay the hand over the lip, palm down, once it is nearly there.
            hold *= max(0.0, 1 - (buffer.at(limb.end) - grip).length / (0.4 * self._poses.arm))
            forearm = self._skeleton.rest_at(limb.end) - self._skeleton.rest_at(limb.lower)
            laid = forearm.rotation_difference(
                -sample.direction(sample.state.ledge.normal) + UPWARD * 0.15
            )
            buffer.set_turn(limb.end, buffer.turn_of(limb.end).slerp(laid, hold))
