"""The moves that a search may use, from the plainest up."""

import dataclasses
from typing import Any

from ..core import checks
from ..simulation.settings import Settings

MOVES = ("walk", "crouch", "jump", "climb", "wall_jump")
WALK, CROUCH, JUMP, CLIMB, WALL_JUMP = range(len(MOVES))
Moves = frozenset[int]


def checked_moves(names: Any) -> Moves:
    """None is all of them. Walking, which takes in sprinting and dropping, is always allowed."""
    names = MOVES if names is None else names
    listed = [names] if isinstance(names, str) else checks.sequence(names, "moves")
    spelt = (
        checks.text(name, "a move").strip().replace(" ", "_").replace("-", "_") for name in listed
    )
    return frozenset({WALK, *(MOVES.index(checks.choice(name, "move", MOVES)) for name in spelt)})


def limited(settings: Settings, moves: Moves) -> Settings:
    """The settings of a character that has only these moves, and makes no others by accident."""
    auto_grab = settings.auto_grab and CLIMB in moves
    wall_jump = settings.wall_jump and WALL_JUMP in moves
    return dataclasses.replace(settings, auto_grab=auto_grab, wall_jump=wall_jump)
