"""Falling slowly while pressing into a wall."""

from dataclasses import replace

from ..animation.body import Body
from ..animation.sources.clip_types import ClipType
from ..animation.sources.playing import Playing
from ..animation.sources.shapes import Shape, key_poses
from ..kinematics.capsule import TOUCH
from ..simulation.ability import Ability, Setting
from ..simulation.context import TickContext
from ..simulation.settings import TOP_SPEED
from ..simulation.state import State

POSES = key_poses(__file__)


def _is_sliding(state: State) -> bool:
    (x, y), (nx, ny) = state.wish_direction, state.wall_normal
    return not state.grounded and x * nx + y * ny < -TOUCH and state.vertical_speed <= 0


def _before_move(context: TickContext) -> None:
    if context.state.on_wall and _is_sliding(context.state):
        context.fastest_fall = min(context.fastest_fall, context.settings.wall_slide_speed)


def _describe(context: TickContext) -> None:
    if context.state.on_wall and _is_sliding(context.state):
        context.state.clip = "wall_slide"


def _pose(_body: Body, playing: Playing) -> Shape:
    facing = playing.sample.yaw_towards((*playing.sample.state.wall_normal, 0.0))
    return replace(POSES["wall_slide"].at(playing.time), yaw=facing)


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
