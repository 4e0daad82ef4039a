"""Ladders."""

from ...analysis.obstacles import Obstacle
from ...animation.sources.clip_types import ClipType
from ...collision.roles import LADDER
from ...navigation.moves import Move
from ...simulation.ability import Ability, EventType, Mode, Setting
from ...simulation.context import check_hold
from ...simulation.settings import TOP_SPEED
from . import body, links, rules

# fmt: off
PARTS = (
    Setting("ladder_speed", 2.0, "Ladder Speed", "Speed up and down a ladder", "m/s", 0, TOP_SPEED),
    rules.MEMORY,
    Mode(rules.ON_LADDER, 10, "Holding a ladder", "ladder", rules.move, rules.on_input,
         on_exit=lambda context: context.emit("ladder_end"), check=check_hold, can_rest=True),
    EventType("ladder", "It takes hold of a ladder, the `object`", is_keyed=True, is_support=True),
    EventType("ladder_end", "It leaves a ladder, in any way", gives_way=True),
    ClipType("ladder", "On a ladder", stand_in="hang", loops=True, pose=body.pose,
             contacts=body.contacts, prefers_pose=True, places_clip=True),
    Move("ladder", rank=3, color=(250, 240, 205), includes=("climb",)),
    Obstacle("ladder_gap", "Widest gap to a ladder", ("jump", "ladder"), links.gap_before_ladder,
             links.jump_across, lambda lanes: (lanes.longest_jump / 4, 2 * lanes.longest_jump)),
)
# fmt: on

ABILITY = Ability(
    "ladder",
    "Ladder",
    PARTS,
    role=LADDER,
    before_move=rules.before_move,
    after_move=rules.after_move,
)
