"""Ledges: grabbing, hanging, shimmying, climbing and mantling."""

from collections.abc import Collection

from ...analysis.lanes import Lanes
from ...analysis.obstacles import Obstacle
from ...animation.sources.clip_types import ClipType
from ...navigation.moves import Move
from ...simulation.ability import Ability, Button, CallType, EventType, Mode, Setting
from ...simulation.settings import LONGEST, TOP_SPEED, Settings, check_order
from ...simulation.state import CLIMBING, HANGING
from . import climbing, grips, hanging, links, rules

CLIMB_BUTTON = Button("climb", ("E",), "Climb or vault what you move towards", "TRIA_UP_BAR")


def _check_range(settings: Settings, _given: Collection[str]) -> Settings:
    check_order(settings, "ledge_min", "ledge_max")
    return settings


# fmt: off
PARTS = (
    Setting("climb", True, "Climb", "Grab, mantle and climb ledges"),
    Setting("auto_grab", True, "Auto Grab", "Catch a ledge when falling past it, with no button"),
    Setting("ledge_look_ahead", 1.0, "Look Ahead",
            "How far from the capsule's axis a ledge is looked for", "m", 0, LONGEST),
    Setting("ledge_min", 0.5, "Lowest Ledge",
            "The lowest ledge, above the capsule's centre. A lower one is mantled",
            "m", -LONGEST, LONGEST),
    Setting("ledge_max", 2.5, "Highest Ledge", "The highest ledge, above the capsule's centre",
            "m", -LONGEST, LONGEST),
    Setting("hand_reach", 2.0, "Hand Reach", "The height of the hands above the feet when hanging",
            "m", 0, LONGEST),
    Setting("climb_time", 0.6, "Climb Time", "Time to climb up and over a ledge", "s", 0, 60),
    Setting("shimmy_speed", 1.0, "Shimmy Speed", "Speed along a ledge when hanging",
            "m/s", 0, TOP_SPEED),
    rules.MEMORY,
    CLIMB_BUTTON,
    Mode(HANGING, 4, "Holding a ledge", "hang", rules.hang, rules.on_input_while_hanging,
         carry=rules.carry, check=rules.check, can_rest=True),
    Mode(CLIMBING, 5, "Going up onto a ledge", "climb", rules.climb,
         carry=rules.carry, check=rules.check, leap_time=rules.leap_time, is_shared=True),
    EventType("grab", "It catches a ledge", is_keyed=True, is_support=True),
    EventType("drop", "It lets go of a ledge"),
    EventType("climb", "It starts up onto a ledge", is_support=True),
    EventType("climb_end", "It stands on the top"),
    CallType("climb_ledge", {}, rules.on_call),
    ClipType("hang", "Hanging", stand_in="fall", loops=True, pose=hanging.pose,
             contacts=hanging.contacts, anticipation=grips.REACHING, prefers_pose=True,
             places_clip=True,
             spellings=[["hang idle", "ledge idle", "ledge hang", "hang", "braced hang",
                         "ledge grab", "edge grab"]]),
    ClipType("climb", "Climbing", stand_in="jump", lasts="climb_time", pose=climbing.pose,
             contacts=climbing.contacts, anticipation=climbing.LEADING,
             follow_through=climbing.TRAILING + climbing.STANDING_UP, prefers_pose=True,
             places_clip=True, spellings=[[
                 "ledge climb", "climb up", "climb ledge", "mantle", "braced hang to crouch",
                 "climb",
             ]]),
    Move("climb", rank=3, color=(150, 100, 220), reach=links.reach, attempts=links.attempts),
    Obstacle("ledge", "Highest ledge", ("jump", "climb"), Lanes.raised, links.get_onto_ledge,
             lambda lanes: (1e-3, lanes.out_of_reach)),
)
# fmt: on

ABILITY = Ability(
    "climb",
    "Ledges",
    PARTS,
    switch="climb",
    fit_settings=_check_range,
    on_start=rules.on_start,
    before_move=rules.before_move,
    after_move=rules.after_move,
    on_event=rules.on_event,
)
