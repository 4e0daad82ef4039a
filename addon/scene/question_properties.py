"""A question about the level, as a character keeps it in a .blend."""

import uuid
from typing import TYPE_CHECKING, Any, cast

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty, StringProperty

from ..replay.windows import WIDEST
from .move_properties import moves_property
from .property_kinds import announce_change, overridable

KINDS = (
    ("REACHABLE", "Reachable", "A way there must be found, that a person can play and survive", 0),
    ("UNREACHABLE", "Unreachable", "No way there may be found, or none that avoids something", 1),
    ("NO_TRAPS", "No Traps", "Every place that is reached must lead to a goal, or to the start", 2),
    ("INSIDE", "Stays Inside", "The character cannot get outside it, standing or falling", 3),
)
LABELS = {kind: label for kind, label, *_ in KINDS}
USUAL_WINDOW = 0.1
"""In seconds."""


def _note_place(row: Any, context: Any) -> None:
    """Deleting an object empties its field without calling `update`. The name tells of it."""
    row.place_name = getattr(row.subject, "name", "")
    row.uid = row.uid or uuid.uuid4().hex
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
        uid: str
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
        fall: float
        moves: set[str]
        moves_off: str
        is_open: bool
    else:
        name: StringProperty(
            name="Name", description="What to call it in the list and the results", options=set()
        )
        uid: overridable(StringProperty, description="It gets one when it is first filled in")
        kind: overridable(EnumProperty, name="Question", items=KINDS, update=_note_place)
        is_about_many: _is_many(_note_place)
        place: _pointer(bpy.types.Object, "Place", "What it is about", _note_place)
        places: _pointer(bpy.types.Collection, "Place", "What it is about", _note_place)
        place_name: overridable(StringProperty)
        avoids_many: _is_many(_note_avoided)
        avoid: _pointer(bpy.types.Object, "Avoid", "Never touch its shape", _note_avoided)
        avoid_all: _pointer(
            bpy.types.Collection, "Avoid", "Never touch their shapes", _note_avoided
        )
        avoid_name: overridable(StringProperty)
        before: overridable(
            FloatProperty,
            name="Before (s)",
            description="Zero is no time limit",
            min=0,
            update=announce_change,
        )
        window: overridable(
            FloatProperty,
            name="Window (s)",
            description="The least time within which each press must work. Zero takes any way",
            default=USUAL_WINDOW,
            min=0,
            max=2 * WIDEST,
            step=1,
            update=announce_change,
        )
        fall: overridable(
            FloatProperty,
            name="Fall (m)",
            description="The highest fall that a way may take. Zero is no limit",
            min=0,
            step=10,
            update=announce_change,
        )
        moves: moves_property()
        moves_off: overridable(StringProperty)
        is_open: overridable(BoolProperty, name="More", description="Show its terms")

    @property
    def is_search(self) -> bool:
        """Only these can be about a collection, or avoid something."""
        return self.kind in ("REACHABLE", "UNREACHABLE")

    @property
    def subject(self) -> bpy.types.Object | bpy.types.Collection | None:
        return self.places if self.is_search and self.is_about_many else self.place

    @property
    def title(self) -> str:
        return self.name or ": ".join(
            filter(None, (LABELS[self.kind], getattr(self.subject, "name", self.place_name)))
        )

    @property
    def key(self) -> tuple[int, str]:
        """As a take's: it tells questions apart, and outlives an undo."""
        return cast(Any, self.id_data).session_uid, self.uid or self.path_from_id()

    def upgrade(self) -> None:
        """Keep the meaning of one from release 0.2.0, which is known by having no `uid`.

        Its window was 0 unless one was typed, and No Traps took no notice of its place.
        """
        if self.uid:
            return
        # Not a random one, since a library override must come out the same as its original.
        self.uid = self.path_from_id()
        if not self.is_property_set("window"):
            self.window = 0
        if self.kind == "NO_TRAPS":
            self.place = None
