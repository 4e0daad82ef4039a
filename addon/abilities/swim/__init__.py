"""Swimming."""

from ...analysis.obstacles import Obstacle
from ...animation.sources.clip_types import ClipType
from ...collision.roles import WATER
from ...navigation.moves import Move
from ...simulation.ability import Ability, EventType, Mode, Setting
from ...simulation.settings import TOP_SPEED
from . import body, links, rules

# fmt: off
PARTS = (
    Setting("swim_speed", 2.0, "Swim Speed", "Speed in deep water, and of a dive",
            "m/s", 0, TOP_SPEED),
    rules.MEMORY,
    Mode(rules.SWIMMING, 11, "In water that is deeper than the chest", "swim", rules.move,
         idle_clip="tread_water", can_rest=True,
         on_exit=lambda context: rules.MEMORY.forget(context.state)),
    EventType("swim", "It starts to swim", is_keyed=True, is_support=True),
    EventType("wade", "It finds its feet in the shallows"),
    ClipType("swim", "Swimming", stand_in="tread_water", loops=True, pose=body.stroke,
             prefers_pose=True, places_clip=True, spellings=[["swim", "breaststroke"]]),
    ClipType("tread_water", "Floating with no input", stand_in="fall", loops=True, pose=body.tread,
             prefers_pose=True, places_clip=True, spellings=[["swim idle", "tread water"]]),
    Move("swim", rank=3, color=(70, 130, 240), reach=links.reach, attempts=links.attempts,
         medium=links.MEDIUM, includes=("climb",)),
    Obstacle("bank", "Highest bank", ("swim",), links.pool, links.swim_across,
             lambda lanes: (1e-3, lanes.settings.hand_reach + lanes.unit / 2)),
)
# fmt: on

ABILITY = Ability("swim", "Swim", PARTS, role=WATER, after_move=rules.after_move)
