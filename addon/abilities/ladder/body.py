"""A body on a ladder: each hand moves with the opposite foot, from rung to rung."""

import itertools
import math
from dataclasses import replace

from mathutils import Quaternion, Vector

from ...animation.holds import Fade, Goal, Holds, foot_on, hand_on
from ...animation.motion_samples import MotionSample, Playing
from ...animation.procedural_poses import ProceduralPoses, pitch, yaw
from ...animation.shapes import Shape, key_poses
from ...animation.skeleton import PoseBuffer
from ...collision.results import Level
from ...collision.roles import LADDER
from ...core.vectors import DOWN, eased
from ...kinematics.climb_path import Ledge
from .rules import ON_LADDER

POSES = key_poses(__file__)
PACE, MOVING = 0.95, 0.46
"""How far each limb goes at a time, in leg lengths, and the share of the time that it moves."""
FOOT, HAND = 0.3, 0.12
"""In leg lengths: a foot's usual height, and a hand's over the shoulder."""
LIFT, SNAP = 0.1, 0.2
"""In leg lengths: how far out a limb swings, and how far it looks for a rung."""
DEPTHS = (0.012, 0.04, 0.07)
"""In metres behind the front of the rails, at which rungs are looked for."""


def pose(_poses: ProceduralPoses, playing: Playing) -> Shape:
    held = playing.sample.state.ledge
    shape = POSES["ladder"].at(playing.time)
    return replace(shape, yaw=playing.sample.yaw_towards(held.normal)) if held else shape


class LadderHolds:
    def __init__(self, poses: ProceduralPoses) -> None:
        self._poses, self._fade = poses, Fade(0.15, 0.1)
        self._risen, self._z, self._moving = 0.0, 0.0, Fade(0.1, 0.15)

    def __call__(
        self, buffer: PoseBuffer, sample: MotionSample, dt: float, level: Level | None
    ) -> Holds:
        state, poses = sample.state, self._poses
        held = state.ledge if state.activity == ON_LADDER else None
        weight = self._fade(held is not None, dt)
        rise, self._z = (
            sample.position[2] - self._z - state.base_velocity[2] * dt,
            sample.position[2],
        )
        if held is None:
            self._risen = 0.0
            return {}
        self._risen += rise if dt else 0.0
        moving = self._moving(abs(rise) > 0.05 * dt, dt)
        facing, holds = yaw(sample.yaw_towards(held.normal)), {}
        for index, limb in enumerate(poses.humanoid.limbs):
            is_hand, is_late = index >= 2, index in (1, 2)
            usual = poses.shoulder_height + HAND * poses.leg if is_hand else FOOT * poses.leg
            laps, share = divmod(self._risen / (PACE * poses.leg) + is_late / 2, 1)
            share = min(max((share - (1 - MOVING) / 2) / MOVING, 0.0), 1.0)
            # When it stops, a limb that is on its way goes to the nearer rung.
            share = round(share) + (eased(share) - round(share)) * moving
            low = usual + (laps - is_late / 2) * PACE * poses.leg - self._risen
            aside = poses.skeleton.rest_at(limb.upper).x * (0.8 if is_hand else 1.1)
            ends = (
                self._rung(sample, held, level, aside, low + step * PACE * poses.leg)
                for step in (0, 1)
            )
            place = next(ends).lerp(next(ends), share)
            place += facing @ Vector((0, LIFT * poses.leg * math.sin(math.pi * share), 0))
            holds[index] = self._goal(index, place, facing, weight)
        return holds

    def _goal(self, index: int, place: Vector, facing: Quaternion, weight: float) -> Goal:
        skeleton, limb = self._poses.skeleton, self._poses.humanoid.limbs[index]
        if index >= 2:
            wrist = place + facing @ Vector((0, 0.02, -0.04)) * self._poses.leg
            return hand_on(skeleton, limb, wrist, facing @ pitch(-80), weight)
        toe = skeleton.rest_at(limb.tip).z
        place = place + facing @ Vector((0, 0.07 * self._poses.leg, toe))
        return foot_on(skeleton, limb, place, facing @ pitch(-5), facing @ pitch(-15), weight)

    def _rung(
        self, sample: MotionSample, held: Ledge, level: Level | None, aside: float, height: float
    ) -> Vector:
        """The nearest to a height, or the ladder's top. A plain box is held anywhere."""
        facing, leg = yaw(sample.yaw_towards(held.normal)), self._poses.leg
        place, inward = (
            sample.local(held.lip) + facing @ Vector((aside, 0, 0)),
            facing @ Vector((0, -1, 0)),
        )
        place.z = height
        if level is None:
            return place
        radius, (x, y, _) = sample.trace.settings.radius, (sample.turn @ inward)[:]
        if face := level.ray(
            sample.world(place - inward * radius), (x, y, 0.0), radius + 0.3 * height
        ):
            place += inward * (face.distance - radius) * (face.owner.role == LADDER)
        for share, depth in itertools.product((1, 0.5), DEPTHS):  # The first may be inside a rung.
            over = sample.world(place + inward * depth + Vector((0, 0, share * SNAP * leg)))
            top = level.ray(over, DOWN, max(2 * SNAP * leg, height + SNAP * leg))
            if top and not top.is_back and top.owner.role == LADDER:
                return Vector((place.x, place.y, sample.local(top.point).z))
        return place
