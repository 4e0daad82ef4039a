"""A question about the level, as a character keeps it in a .blend."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty, StringProperty

from ..replay.windows import WIDEST
from .move_properties import moves_property
from .property_kinds import announce_change, overridable

KINDS = (
    ("REACHABLE", "Reachable", "A way there must be found", 0),
    ("UNREACHABLE", "Unreachable", "No way there may be found, or none that avoids something", 1),
    ("NO_TRAPS", "No Traps", "Every place that is reached must have a way back", 2),
    ("INSIDE", "Stays Inside", "No place outside an object's bounds may be stood on", 3),
)


def _note_place(row: Any, context: Any) -> None:
    """Deleting an object empties its field without calling `update`. The name tells of it."""
    row.place_name = getattr(row.places if row.is_about_many else row.place, "name", "")
    announce_change(row, context)


def _note_avoided(row: Any, context: Any) -> None:
    row.avoid_name = getattr(row.avoid_all if row.avoids_many else row.avoid, "name", "")
    announce_change(row, context)


def _pointer(kind: type, name: str, description: str, update: Any) -> Any:
    return overridable(
        PointerProperty, type=kind, name=name, description=description, update=update
    )


def _is_many(update: Any) -> Any:
    about = "Choose a collection, and ask about each of its objects"
    return overridable(BoolProperty, name="Collection", description=about, update=update)


class TraverseQuestion(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        kind: str
        is_about_many: bool
        place: bpy.types.Object | None
        places: bpy.types.Collection | None
        place_name: str
        avoids_many: bool
        avoid: bpy.types.Object | None
        avoid_all: bpy.types.Collection | None
        avoid_name: str
        before: float
        window: float
        moves: set[str]
        moves_off: str
        is_open: bool
    else:
        kind: overridable(EnumProperty, name="Question", items=KINDS, update=announce_change)
        is_about_many: _is_many(_note_place)
        place: _pointer(bpy.types.Object, "Place", "What it is about", _note_place)
        places: _pointer(bpy.types.Collection, "Place", "What it is about", _note_place)
        place_name: overridable(StringProperty)
        avoids_many: _is_many(_note_avoided)
        avoid: _pointer(bpy.types.Object, "Avoid", "Never touch its bounds", _note_avoided)
        avoid_all: _pointer(
            bpy.types.Collection, "Avoid", "Never touch their bounds", _note_avoided
        )
        avoid_name: overridable(StringProperty)
        before: overridable(
            FloatProperty, name="Before (s)", description="Zero is no time limit", min=0
        )
        window: overridable(
            FloatProperty,
            name="Window (s)",
            description="The least time within which each press must work",
            min=0,
            max=2 * WIDEST,
            step=1,
        )
        moves: moves_property()
        moves_off: overridable(StringProperty)
        is_open: overridable(BoolProperty, name="More", description="Show its terms")
