"""The wall run."""

from ...analysis.obstacles import Obstacle
from ...animation.sources.clip_types import ClipType
from ...navigation.moves import Move
from ...simulation.ability import Ability, EventType, Mode, Setting
from ...simulation.context import check_hold
from . import body, links, rules

# fmt: off
PARTS = (
    Setting("wall_run", False, "Wall Run", "Run along a wall that is touched in the air"),
    Setting("wall_run_time", 1.2, "Wall Run Time", "How long a wall run lasts", "s", 0.05, 60),
    rules.MEMORY,
    Mode(rules.WALL_RUNNING, 9, "Running along a wall", "wall_run", rules.move, rules.on_input,
         check=check_hold),
    EventType("wall_run", "It starts to run along a wall", is_keyed=True),
    ClipType("wall_run", "Running along a wall", stand_in="sprint", loops=True, is_quick=True,
             pose=body.pose, contacts=body.contacts, prefers_pose=True),
    Move("wall_run", rank=7, color=(235, 90, 130), cost=30, reach=links.reach,
         attempts=links.attempts, origins=links.origins),
    Obstacle("wall_run_gap", "Widest gap, wall run", ("jump", "wall_run"), links.walled_gap,
             links.run_across, links.sizes),
)
# fmt: on

ABILITY = Ability(
    "wall_run",
    "Wall Run",
    PARTS,
    switch="wall_run",
    summary=lambda settings: [f"{settings.top_speed * settings.wall_run_time:.2f} m at a sprint"],
    after_move=rules.after_move,
    on_support=lambda context: rules.MEMORY.forget(context.state),
)
