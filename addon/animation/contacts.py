"""Fit a blended pose to the world: its weight, its feet, its holds, and room for all of it."""

import math
from typing import NamedTuple

from mathutils import Quaternion

from ..collision.results import Level
from ..core.vectors import eased
from ..simulation.state import State
from .clearance import Clearance
from .clip_types import clip_types
from .clips import Clip
from .feet import Feet, Stride
from .holds import Goal, Holds, holders_of
from .humanoid_map import Limb
from .motion_samples import MotionSample
from .procedural_poses import ProceduralPoses
from .skeleton import UPWARD, PoseBuffer
from .speed_limits import SpeedLimits
from .weight import Weight

GLIDE = 16.0
"""How fast the body's height follows the ground, as a rate a second."""
HEADROOM = 0.015
DUCK_TIMES = (0.08, 0.15, 0.22, 0.29, 0.36)
"""Seconds. A body ducks and rises more slowly than the capsule, so a bake starts sooner."""
LOWEST_HAND = 0.62
"""In arm lengths."""
SQUAT_ROUNDS = 7
ARRIVED = 0.005
HELD_SPEED = 8.0
"""In m/s, at which the trunk may move against the capsule while a limb has a hold."""


class Playback(NamedTuple):
    """What the clips that are playing ask."""

    stride: Stride
    is_changing: bool
    """And not in a steady gait or a placed clip, whose limbs go as fast as they like."""
    is_new_clip: bool
    lands_itself: bool
    freedom: float
    """How much of the pose is a placed clip, which has its own weight and its own steps."""


class Contacts:
    """For one unbroken stretch of poses."""

    def __init__(self, poses: ProceduralPoses, run: Clip | None) -> None:
        self._poses, self._body = poses, poses.humanoid
        self._limbs = self._body.limbs
        self._weight, self._feet, self._holders = Weight(poses), Feet(poses), holders_of(poses)
        self._limits, self._clearance = SpeedLimits(poses, run), Clearance(poses)
        self._glide: tuple[float, float] | None = None
        self._height = 0.0
        self.held = [False] * 4
        """Which of the feet and the hands were on something, in the last pose."""

    @property
    def is_touching(self) -> bool:
        """Whether any skin had to be moved out of the level, for the last pose."""
        return self._clearance.is_touching

    def apply(
        self,
        buffer: PoseBuffer,
        sample: MotionSample,
        dt: float,
        level: Level | None,
        playback: Playback,
    ) -> PoseBuffer:
        buffer, feet, holds = self._pose_trunk(buffer, sample, dt, level, playback)
        is_on_feet = sample.state.grounded and not playback.freedom
        is_changing = playback.is_changing or bool(holds)
        goals, ends = [], [*feet, *(self._hand(buffer, arm, is_on_feet) for arm in self._body.arms)]
        ends = self._clearance.brace(buffer, ends, sample, dt, level) if level else ends
        for index, posed in enumerate(ends):
            goal = self._clearance.pushed(index, self._held(buffer, index, posed, holds.get(index)))
            if is_changing or index >= 2:
                goal = self._limits.turned(buffer, index, goal, dt)
            if is_changing:
                goal = self._limits.limb(buffer, index, goal, sample, dt)
            goals.append(goal)
        self._clearance.bend(buffer, goals, lambda limb: self._limits.swivel(buffer, limb, dt))
        if level:
            goals = self._clearance.clear(buffer, goals, sample, level, is_on_feet)
            is_free = is_changing and dt and not sample.state.grounded
            if is_free and (slower := self._limits.held_back(buffer, goals, dt)) != goals:
                goals = self._clearance.clear(buffer, slower, sample, level, is_on_feet)
        planted = [*self._feet.planted, False, False]
        free = [goal.weight < 1 and not down for goal, down in zip(goals, planted, strict=True)]
        self._limits.stop_flips(buffer, free, dt)
        self._note(buffer, sample, goals)
        return buffer

    def _pose_trunk(
        self,
        buffer: PoseBuffer,
        sample: MotionSample,
        dt: float,
        level: Level | None,
        playback: Playback,
    ) -> tuple[PoseBuffer, list[Goal], Holds]:
        """Also gives where the feet go, and what is held."""
        is_grounded, share = sample.state.grounded, 1 - playback.freedom
        self._weight.lean(buffer, sample, dt, share)
        feet = self._feet.step(buffer, sample, dt, level, playback.stride) if is_grounded else []
        self._weight.sink(buffer, sample, playback.lands_itself, share)
        self._follow_ground(buffer, sample, dt)
        holds: Holds = {}
        for holder in () if is_grounded and playback.freedom else self._holders:
            offered = holder(buffer, sample, dt, level)
            holds |= {index: goal for index, goal in offered.items() if goal.weight}
        feet = feet or self._feet.lifted(buffer)
        self._duck(buffer, sample)
        landing = self._weight.momentum(sample)
        self._limits.begin(playback.is_new_clip and not landing, holds, sample, dt)
        is_changing = playback.is_changing or bool(holds)
        buffer = self._limits.trunk(buffer, dt, is_changing, HELD_SPEED if holds else landing)
        self._clearance.relax(buffer, dt, holds)
        return buffer, self._feet.let_reach(buffer, feet, dt), holds

    def _note(self, buffer: PoseBuffer, sample: MotionSample, goals: list[Goal]) -> None:
        """What the next pose starts from. A hold that was not reached is not firm."""
        self._limits.note(buffer, sample)
        weights = [
            goal.weight * (1 if (goal.place - buffer.at(limb.end)).length < ARRIVED else 0.5)
            for goal, limb in zip(goals, self._limbs, strict=True)
        ]
        self._feet.note(sample, goals, weights)
        planted = [*self._feet.planted, False, False]
        self.held = [weight == 1 or down for weight, down in zip(weights, planted, strict=True)]

    def _hand(self, buffer: PoseBuffer, arm: Limb, is_on_feet: bool) -> Goal:
        """In a squat the elbow bends, so that the hand does not trail."""
        place = buffer.at(arm.end)
        if is_on_feet:
            place.z = max(place.z, self._height + LOWEST_HAND * self._poses.arm)
        return Goal(place)

    def _held(self, buffer: PoseBuffer, index: int, posed: Goal, hold: Goal | None) -> Goal:
        if hold is None:
            return posed
        limb = self._limbs[index]
        start, length = buffer.at(limb.upper), buffer.skeleton.length(limb)
        way = hold.place - start
        weight, gap = hold.weight, self._limits.distance(index, hold.place)
        if weight < 1:  # One that is out of reach is pointed at.
            hold = hold._replace(
                place=posed.place.lerp(start + way * min(1.0, length / way.length), weight)
            )
        if index >= 2:
            self._clearance.open_hand(buffer, limb, min(1.0, 2 * weight))
            # A hand is laid down only once it is nearly there, or its fingers would catch.
            is_there = self.held[index] or (hold.bears and self._limits.is_passing)
            weight *= 1.0 if is_there else eased(1.5 - gap / (0.3 * length))
        turn = _between(posed.turn or buffer.turn_of(limb.end), hold.turn, weight)
        return hold._replace(turn=turn, tip_turn=_between(posed.tip_turn, hold.tip_turn, weight))

    def _follow_ground(self, buffer: PoseBuffer, sample: MotionSample, dt: float) -> None:
        """Glide at the height of the feet's ground, since the capsule's jumps at a step."""
        z, ease = sample.position[2], 1 - math.exp(-GLIDE * dt) if dt > 0 else 1.0
        if sample.state.grounded:
            at, speed = self._glide or (z + self._height, 0.0)
            at += (speed + sample.state.base_velocity[2]) * dt
            miss = z + self._feet.ground - at
            self._glide = at + miss * ease, speed + miss * ease * ease / (2 * dt) if dt > 0 else 0.0
            limit = 0.5 * self._poses.leg
            self._height = min(max(self._glide[0] - z, -limit), limit)
        else:
            self._glide, self._height = None, self._height * (1 - ease)
        buffer.shift(self._body.hips, UPWARD * self._height)

    def _duck(self, buffer: PoseBuffer, sample: MotionSample) -> None:
        """Squat just enough to fit a capsule that is shorter than usual."""
        kinds, standing = clip_types(), sample.trace.settings.height

        def height_in(state: State, height: float) -> float:
            return standing if state.clip in kinds and kinds[state.clip].is_low else height

        now, pairs = height_in(sample.state, sample.height), ((t, -t / 2) for t in DUCK_TIMES)
        near = (min(height_in(s, s.height) for s in map(sample.later, pair)) for pair in pairs)
        height = sum(min(now, each) for each in near) / len(DUCK_TIMES)
        room = height - HEADROOM
        if height >= standing - 1e-6 or buffer.top() <= room:
            return
        shallow, deep = 0.0, 1.0
        for _ in range(SQUAT_ROUNDS):
            trial, depth = PoseBuffer(buffer.skeleton, buffer.pose), (shallow + deep) / 2
            self._poses.squat(trial, depth)
            shallow, deep = (depth, deep) if trial.top() > room else (shallow, depth)
        self._poses.squat(buffer, deep)


def _between(
    first: Quaternion | None, second: Quaternion | None, share: float
) -> Quaternion | None:
    return first.slerp(second, share) if first and second else first
