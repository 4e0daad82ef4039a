"""The wall jump."""

from ...analysis.lanes import Lanes
from ...analysis.obstacles import Obstacle
from ...animation.sources.clip_types import ClipType
from ...navigation.moves import Move
from ...simulation.ability import Ability, CallType, EventType, Setting
from ...simulation.settings import TOP_SPEED
from . import body, links, rules

# fmt: off
PARTS = (
    Setting("wall_jump", True, "Wall Jump", "Jump off a wall when jump is pressed in the air"),
    Setting("wall_jump_speed", 8.0, "Wall Jump Speed", "Upward speed of a wall jump",
            "m/s", 0, TOP_SPEED),
    Setting("wall_jump_push", 5.0, "Wall Jump Push", "Speed away from the wall",
            "m/s", 0, TOP_SPEED),
    rules.MEMORY,
    EventType("wall_jump", "It jumps off a wall", at_start=True, is_keyed=True),
    CallType("wall_jump", {"speed": TOP_SPEED, "push": TOP_SPEED}, rules.on_call),
    ClipType("wall_jump", "Rising from a wall jump", stand_in="jump", is_take_off=True,
             is_quick=True, prefers_pose=True, pose=body.pose, contacts=body.contacts,
             anticipation=body.REACHING,
             spellings=[["wall jump", "walljump", "jump from wall"]]),
    Move("wall_jump", rank=4, color=(245, 130, 200), cost=30, reach=links.reach,
         attempts=links.attempts, origins=links.origins),
    Obstacle("shaft", "Widest wall-jump shaft", ("jump", "climb", "wall_jump"), Lanes.shaft,
             links.go_up_shaft, lambda lanes: (4 * lanes.settings.radius, 2 * lanes.longest_jump)),
)
# fmt: on

ABILITY = Ability(
    "wall_jump",
    "Wall Jump",
    PARTS,
    switch="wall_jump",
    on_press=rules.on_press,
    describe=rules.describe,
    on_support=lambda context: rules.MEMORY.forget(context.state),
    on_reset=lambda context: rules.MEMORY.forget(context.state),
)
