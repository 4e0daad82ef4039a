"""The kinds of move that a search may use, as abilities declare them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core import caches, checks
from ..core.vectors import Vec3
from ..simulation import registry
from ..simulation.ability import Ability, Button, EventType, Part
from ..simulation.settings import Settings
from ..simulation.state import State

if TYPE_CHECKING:
    from .gaps import Gap, Reach, Site
    from .rollout import Attempt, Phase
    from .surfaces import Surfaces

WALK = "walk"
Moves = frozenset[str]


class Medium(NamedTuple):
    """How a character gets about in a mode that needs no floor, as in water."""

    mode: str
    beside: Callable[[Surfaces, Vec3], list[Vec3]]
    """The places, a cell away, that it is sure to get to from one."""
    go_to: Callable[[Vec3, Settings], Phase]


@dataclass(frozen=True)
class Move(Part):
    """A link counts as this move if it sets off any event of the same ability.

    Unless it says how it is tried, the search learns what its ability's buttons do.
    """

    _: KW_ONLY
    rank: int = 100
    """A place is mapped by the highest that it takes."""
    color: tuple[int, int, int] = (255, 255, 255)
    cost: float = 12.0
    """In radii and on top of the distance, so that a route makes no move that a detour saves."""
    reach: Callable[[Settings, Moves], Reach] | None = None
    """The widest gap that it might cross, for each rise."""
    attempts: Callable[[Gap], Iterable[Attempt]] | None = None
    """The ways to try a gap that is within its reach, the most forgiving first."""
    origins: Callable[[Site], list[Vec3]] | None = None
    """The places in the air that its reach counts from, if it goes by way of a wall."""
    medium: Medium | None = None
    includes: tuple[str, ...] = ()
    """Other moves that are part of it, as a crouch is of a slide, and need not be allowed."""
    switch: str = ""
    """A setting that takes the move away while the rest of its ability stays on."""


@dataclass(frozen=True, kw_only=True)
class AirMove(Move):
    """The search and Measure try it during a fall, alone and along with the others."""

    button: str
    is_ready: Callable[[State, Settings], bool] | None = None
    """Whether a press would work now. With none, the button is held all the way down."""
    cost: float = 20.0


OTHER = Move("other", rank=1000, color=(115, 125, 30), cost=40)
"""What a place is mapped by if it takes an ability that declares no move of its own."""


def all_moves(settings: Settings | None = None) -> list[Move]:
    """The plainest first. With settings, only those that the character has."""
    moves = registry.declared(Move, settings.abilities if settings else None)
    had = (m for m in moves.values() if not (settings and m.switch) or getattr(settings, m.switch))
    return sorted(had, key=_order)


def moves_in(settings: Settings | None, roles: Collection[str]) -> list[Move]:
    """Those that the character has, less any that need a role which the level lacks."""
    needs = ((move, registry.owner_of(Move, move.name).role) for move in all_moves(settings))
    return [move for move, role in needs if not role or role in roles]


def hardest(moves: Iterable[Move]) -> Move:
    return max(moves, key=_order)


def _order(move: Move) -> tuple[int, str]:
    return move.rank, move.name


def checked_moves(names: Any) -> Moves:
    """None is all of them. Walking, which takes in sprinting and dropping, is always allowed."""
    known = [move.name for move in all_moves()]
    names = known if names is None else names
    listed = [names] if isinstance(names, str) else checks.sequence(names, "moves")
    spelt = (
        checks.text(name, "a move").strip().replace(" ", "_").replace("-", "_") for name in listed
    )
    return frozenset({WALK, *(checks.choice(name, "move", known) for name in spelt)})


def limited(settings: Settings, moves: Collection[str]) -> Settings:
    """The settings of a character that has only these moves, and makes no others by accident."""
    barred = {registry.owner_of(Move, m.name).id for m in all_moves() if m.name not in moves}
    return settings.with_only(set(settings.abilities) - barred)


def abilities_of(move: Move, settings: Settings | None = None) -> list[Ability]:
    """`OTHER` stands for all that can be switched on, and that declare no move."""
    if move is not OTHER:
        return [registry.owner_of(Move, move.name)]
    abilities = registry.active(settings.abilities) if settings else registry.installed.values()
    return [each for each in abilities if each.switch and not registry.parts_of(each, Move)]


def buttons_of(move: Move, settings: Settings) -> list[Button]:
    return [
        part for each in abilities_of(move, settings) for part in registry.parts_of(each, Button)
    ]


@caches.of_the_file
@functools.cache
def moves_by_event() -> dict[str, Move]:
    """An event of the plain tick, such as a landing, counts as none. Being afloat counts as one."""
    return {move.medium.mode: move for move in all_moves() if move.medium} | {
        event.name: move
        for move in (*all_moves(), OTHER)
        for ability in abilities_of(move)
        for event in registry.parts_of(ability, EventType)
    }


def move_of(events: Iterable[str], allowed: Collection[str]) -> Move | None:
    """The hardest that some events show. None if one that is not allowed was made."""
    used = [move for move in map(moves_by_event().get, events) if move]
    parts = {name for move in used for name in move.includes}
    used = [move for move in used if move.name not in parts]
    is_allowed = all(move.name in allowed or move is OTHER for move in used)
    return hardest([registry.declared(Move)[WALK], *used]) if is_allowed else None


@caches.of_the_file
@functools.cache
def media() -> dict[str, Medium]:
    """By the names of their modes."""
    return {move.medium.mode: move.medium for move in all_moves() if move.medium}
