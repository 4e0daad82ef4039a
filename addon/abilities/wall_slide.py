"""Falling slowly while pressing into a wall."""

import math

from ..animation.clip_types import ClipType, Playing
from ..animation.procedural_poses import Foot, Hand, ProceduralPoses, Shape
from ..kinematics.capsule import TOUCH
from ..simulation.ability import Ability, Setting
from ..simulation.context import TickContext
from ..simulation.settings import TOP_SPEED
from ..simulation.state import State


def _is_sliding(state: State) -> bool:
    (x, y), (nx, ny) = state.wish_direction, state.wall_normal
    return not state.grounded and x * nx + y * ny < -TOUCH and state.vertical_speed <= 0


def _before_move(context: TickContext) -> None:
    if context.state.on_wall and _is_sliding(context.state):
        context.fastest_fall = min(context.fastest_fall, context.settings.wall_slide_speed)


def _describe(context: TickContext) -> None:
    if context.state.on_wall and _is_sliding(context.state):
        context.state.clip = "wall_slide"


def _pose(poses: ProceduralPoses, playing: Playing) -> Shape:
    sample = playing.sample
    wall, yaw = sample.trace.settings.radius, sample.yaw_towards((*sample.state.wall_normal, 0.0))
    toes, palm = poses.toes_at(wall) - 0.1, wall / poses.arm - 0.08
    judder = 0.015 * math.sin(28 * playing.time)
    feet = (Foot(toes, 0.3 + judder, -15, 0.1), Foot(toes - 0.08, 0.06 - judder, 25, 0.08))
    return Shape(feet, (Hand(palm, 0.6, 0.3), Hand(palm, 0.1, 0.45)), 0.06, -0.08, 6, 0, yaw)


# fmt: off
PARTS = (
    Setting("wall_slide", True, "Wall Slide", "Fall slowly while pressing into a wall"),
    Setting("wall_slide_speed", 3.0, "Slide Speed", "The fastest fall in a wall slide",
            "m/s", 0, TOP_SPEED),
    ClipType("wall_slide", "Sliding down a wall", stand_in="fall", loops=True, pose=_pose,
             prefers_pose=True, spellings=[["wall slide", "wallslide"]]),
)
# fmt: on

ABILITY = Ability(
    "wall_slide",
    "Wall Slide",
    PARTS,
    switch="wall_slide",
    before_move=_before_move,
    describe=_describe,
)
