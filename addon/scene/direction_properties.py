"""The rows of a take that say what its body does on some frames. They are kept from its start."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import bpy
from bpy.props import (
    BoolProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .property_kinds import overridable


def take_item_of(row: Any) -> Any:
    return row.id_data.path_resolve(row.path_from_id().rpartition(".")[0])


def _start(name: str, description: str, put: Callable[[Any, int], None]) -> Any:
    def get(row: Any) -> int:
        return int(take_item_of(row).start_frame + row.offset)

    return cast(Any, IntProperty)(
        name=name, description=description, options=set(), get=get, set=put
    )


def _set_start(row: Any, frame: int) -> None:
    row.offset = frame - take_item_of(row).start_frame


def _set_first_frame(row: Any, frame: int) -> None:
    row.length = row.last_frame - frame
    _set_start(row, frame)


def _trimmed_end(end: int, name: str, description: str) -> Any:
    """It is stored as the frames that are cut off, so a whole clip stays whole if it grows."""
    trim, sign = ("trim_start", "trim_end")[end], (1, -1)[end]

    def whole(row: Any) -> float:
        return float(row.action.frame_range[end]) if row.action else 0.0

    return cast(Any, FloatProperty)(
        name=name,
        description=description,
        options=set(),
        step=100,
        precision=1,
        get=lambda row: whole(row) + sign * getattr(row, trim),
        set=lambda row, frame: setattr(row, trim, sign * (frame - whole(row))),
    )


class TraversePlacedClip(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        action: bpy.types.Action | None
        offset: int
        frame: int
        length: int
        speed: float
        trim_start: float
        trim_end: float
        in_point: float
        out_point: float
        loop: bool
        upper_body: bool
    else:
        action: overridable(PointerProperty, type=bpy.types.Action, name="Action")
        offset: overridable(IntProperty, description="Frames from the start of its take")
        frame: _start("Frame", "The frame on which the clip starts", _set_start)
        length: overridable(
            IntProperty,
            name="Length",
            description="Frames that it plays for. Zero is all, and a loop then never ends",
            min=0,
        )
        speed: overridable(FloatProperty, name="Speed", default=1, min=0.1, max=10)
        trim_start: overridable(FloatProperty, min=0)
        trim_end: overridable(FloatProperty, min=0)
        in_point: _trimmed_end(0, "In", "The frame of the action that it starts from")
        out_point: _trimmed_end(1, "Out", "The frame of the action that it ends on")
        loop: overridable(BoolProperty, name="Loop", description="Play it over and over")
        upper_body: overridable(
            BoolProperty, name="Upper Body", description="The hips and the legs go on as they were"
        )


class Range:
    """Some frames of a take."""

    if TYPE_CHECKING:
        offset: int
        length: int
        first_frame: int
        last_frame: int
    else:
        offset: overridable(IntProperty, description="Frames from the start of its take")
        length: overridable(IntProperty, description="Frames from its first to its last", min=0)
        first_frame: _start("From", "Its first frame", _set_first_frame)
        last_frame: IntProperty(
            name="To",
            description="Its last frame",
            options=set(),
            get=lambda row: row.first_frame + row.length,
            set=lambda row, frame: setattr(row, "length", frame - row.first_frame),
        )


def _styles(row: Any, _context: Any, _typed: str) -> list[str]:
    from .motion.directing import styles_for  # It is built on these properties.

    return styles_for(row.id_data)


class TraverseStyle(Range, bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        style: str
    else:
        style: overridable(StringProperty, name="Style", search=_styles, search_options=set())


class TraverseAim(Range, bpy.types.PropertyGroup):
    """What is looked at or faced. With neither an object nor a point, it faces as it was played."""

    if TYPE_CHECKING:
        target: bpy.types.Object | None
        has_point: bool
        point: Any
    else:
        target: overridable(PointerProperty, type=bpy.types.Object, name="Target")
        has_point: overridable(BoolProperty)
        point: overridable(FloatVectorProperty, name="Point (m)", subtype="XYZ")
