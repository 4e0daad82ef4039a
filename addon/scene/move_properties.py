"""A choice of moves. It is stored as `moves_off`, the names of the others, so a new move is on."""

from typing import Any

from bpy.props import EnumProperty

from ..formats import format_1
from ..navigation.moves import WALK, all_moves
from .enums import flag_items_of
from .property_kinds import announce_change


def _move_names() -> tuple[str, ...]:
    return tuple(move.name for move in all_moves() if move.name != WALK)


def _moves_off(options: Any) -> list[str]:
    if (bits := options.get("moves")) is not None and not options.is_property_set("moves_off"):
        return format_1.moves_off(bits, _move_names())
    return list(options.moves_off.split())


def _get_moves(options: Any) -> int:
    off = _moves_off(options)
    return sum(bit for name, *_, bit in flag_items_of(_move_names()) if name not in off)


def _set_moves(options: Any, bits: int) -> None:
    absent = [name for name in _moves_off(options) if name not in _move_names()]
    off = [name for name, *_, bit in flag_items_of(_move_names()) if not bits & bit]
    options.moves_off = " ".join(absent + off)


def moves_property() -> Any:
    return EnumProperty(
        name="Moves",
        description="Allow this move",
        items=lambda _self, _context: flag_items_of(_move_names()),
        get=_get_moves,
        set=_set_moves,
        update=announce_change,
        options={"ENUM_FLAG"},
    )
