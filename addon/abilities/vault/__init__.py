"""The vault: over a low, thin obstacle at a run."""

from ...analysis.obstacles import Obstacle
from ...animation.sources.clip_types import ClipType
from ...navigation.moves import Move
from ...simulation.ability import Ability, EventType, Mode, Setting
from ...simulation.settings import LONGEST
from ..ledges import CLIMB_BUTTON
from . import body, links, rules

# fmt: off
PARTS = (
    Setting("vault", False, "Vault", "Go over a low, thin obstacle with climb, at a run"),
    Setting("vault_height", 1.2, "Vault Height", "The highest obstacle that is vaulted",
            "m", 0, LONGEST),
    Setting("vault_depth", 1.0, "Vault Depth",
            "The thickest obstacle that is vaulted. A thicker one is mantled", "m", 0, LONGEST),
    rules.MEMORY,
    CLIMB_BUTTON,
    Mode(rules.VAULTING, 8, "Going over an obstacle", "vault", rules.move, rules.on_input,
         on_exit=lambda context: rules.MEMORY.forget(context.state), carry=rules.carry,
         check=rules.check),
    EventType("vault", "It starts a vault", is_keyed=True, is_support=True),
    ClipType("vault", "Vaulting", stand_in="jump", is_quick=True, pose=body.pose,
             contacts=body.contacts, follow_through=body.COMING_DOWN, prefers_pose=True,
             places_clip=True, is_low=True, spellings=[["vault", "speed vault", "jump over"]]),
    Move("vault", rank=3, color=(200, 170, 245), reach=links.reach, attempts=links.attempts,
         includes=("crouch",)),
    Obstacle("vault", "Highest vault", ("vault",), links.fence, links.go_over, links.sizes),
)
# fmt: on

ABILITY = Ability(
    "vault",
    "Vault",
    PARTS,
    switch="vault",
    after_move=rules.after_move,
    on_support=lambda context: rules.MEMORY.forget(context.state),
)
