"""The slide: a crouch at speed."""

from ...analysis.obstacles import Obstacle
from ...animation.sources.clip_types import ClipType
from ...navigation.moves import Move
from ...simulation.ability import Ability, EventType, Mode, Setting
from ...simulation.settings import INSTANT
from . import body, links, rules

# fmt: off
PARTS = (
    Setting("slide", False, "Slide", "Slide when crouch is held at over walking speed"),
    Setting("slide_friction", 6.0, "Slide Friction", "How fast a slide slows on level ground",
            "m/s²", 0, INSTANT),
    Mode(rules.SLIDING, 7, "Sliding along the ground", "slide", rules.move, rules.on_input),
    EventType("slide", "It starts to slide", at_start=True),
    ClipType("slide", "Sliding", stand_in="crouch", loops=True, pose=body.pose,
             contacts=body.contacts, prefers_pose=True, is_low=True,
             spellings=[["slide", "run slide"]]),
    Move("slide", rank=2, color=(90, 200, 215), reach=links.reach, attempts=links.attempts,
         includes=("crouch",)),
    Obstacle("slide", "Longest slide", ("slide",), links.tunnel, links.go_through, links.sizes),
)
# fmt: on

ABILITY = Ability(
    "slide",
    "Slide",
    PARTS,
    switch="slide",
    summary=lambda settings: [f"{rules.length_of(settings):.2f} m far from a sprint"],
    before_move=rules.before_move,
)
