"""A stop or an about-turn from a run: a foot is planted ahead, and the body sinks onto it."""

import math
from typing import NamedTuple

import numpy as np
from mathutils import Quaternion, Vector

from ..collision.results import Level
from ..core.vectors import DOWN, Vec3, eased
from ..simulation.state import WALKING, State
from .holds import Holds, foot_on, pull_towards
from .motion_samples import MotionSample
from .procedural_poses import ProceduralPoses, yaw
from .skeleton import UPWARD, PoseBuffer

SLOWEST, SHARPEST = 2.5, -0.6
"""In m/s, and as the cosine of the turn."""
TIMES = (-0.26, -0.09, 0.11, 0.24)
"""Seconds from the standstill: the foot sets off, is planted, leaves, and is back in its stride."""
STEP_HEIGHT, LEVEL = 0.4, 0.25
"""In leg lengths. Ground that is further than the last from the capsule's is not stepped on."""


class _Style(NamedTuple):
    ahead: float
    dip: float
    """Both in leg lengths."""
    lean: float


TURN, STOP = _Style(0.36, 0.2, math.radians(16)), _Style(0.24, 0.11, math.radians(4))


class _Plant(NamedTuple):
    style: _Style
    time: float
    toe: Vec3
    way: Vec3
    """That it was going."""
    foot: int
    heading: float


def _style_of(state: State) -> _Style | None:
    velocity, wish = Vector(state.input_velocity), Vector(state.wish_direction)
    if not state.grounded or state.crouched or velocity.length < SLOWEST:
        return None
    if state.activity == WALKING and velocity.normalized().dot(wish.normalized()) < SHARPEST:
        return TURN
    return None if wish.length else STOP


class Braking:
    def __init__(self, poses: ProceduralPoses) -> None:
        self._poses, self._body = poses, poses.humanoid
        self._plant: _Plant | None = None

    def __call__(
        self, buffer: PoseBuffer, sample: MotionSample, dt: float, level: Level | None
    ) -> Holds:
        plant, hips, leg = self._plant, self._body.hips, self._poses.leg
        if plant and sample.time < plant.time + TIMES[-1]:
            self._plant = plant = plant._replace(toe=sample.carried(plant.toe, dt))
        else:
            self._plant = plant = self._find(buffer, sample, level)
        if plant is None or not sample.state.grounded:
            return {}
        since, style = sample.time - plant.time, plant.style
        weight = eased(float(np.interp(since, TIMES, (0, 1, 1, 0))))
        dip = eased(1 - abs(since) / TIMES[-1])
        buffer.shift(hips, UPWARD * (-style.dip * leg * dip))
        buffer.turn(hips, Quaternion(sample.direction(plant.way).cross(UPWARD), style.lean * dip))
        if style is STOP and since > 0:  # From here it is planted as any foot is.
            return {}
        limb, turn = self._body.legs[plant.foot], yaw(plant.heading - sample.heading)
        lift = buffer.skeleton.rest_at(limb.tip).z + STEP_HEIGHT * leg * (1 - weight)
        toe = sample.local(plant.toe) + UPWARD * lift
        goal = foot_on(buffer.skeleton, limb, toe, turn, turn, weight)
        pull_towards(buffer, hips, limb, goal)
        return {plant.foot: goal._replace(bears=True)}

    def _find(self, buffer: PoseBuffer, sample: MotionSample, level: Level | None) -> _Plant | None:
        """From the next tick on which it brakes. Play sees only this one."""
        settings, leg = sample.trace.settings, self._poses.leg
        waits = np.arange(0, -TIMES[0], 1 / settings.tick_rate).tolist()
        wait = next((each for each in waits if _style_of(sample.later(each))), 0.0)
        if not (style := _style_of(state := sample.later(wait))):
            return None
        velocity = Vector(state.input_velocity).to_3d()
        braking = velocity.length / max(settings.least_acceleration, 1e-3)
        time, halted = wait + braking, sample.later(wait + braking)
        goes_on = halted is not state and Vector(halted.input_velocity).length > SLOWEST / 2
        if time > -TIMES[0] or goes_on or not halted.grounded or halted.respawns != state.respawns:
            return None

        heading, way = sample.later(wait - 1 / settings.tick_rate).heading, velocity.normalized()
        if style is TURN:  # The outer foot, side on.
            foot = int(halted.heading > heading)
            heading, aside = heading + (90 if foot else -90), Vector()
        else:  # The one that has its swing still to come.
            toes = [buffer.at(limb.tip) for limb in self._body.legs]
            foot = int(toes[1].y + 2 * toes[1].z > toes[0].y + 2 * toes[0].z)
            rest = buffer.skeleton.rest_at(self._body.legs[foot].tip)
            aside = UPWARD.cross(way) * 1.4 * rest.x
        u, v, _ = (way * (velocity.length * braking / 2 + style.ahead * leg) + aside)[:]
        x, y, z = state.position
        hit = level and level.ray((x + u, y + v, z + LEVEL * leg), DOWN, 2 * LEVEL * leg)
        if level and not hit:
            return None
        toe = sample.carried(hit.point if hit else (x + u, y + v, z), -wait)
        return _Plant(style, sample.time + time, toe, (way.x, way.y, 0.0), foot, heading)
