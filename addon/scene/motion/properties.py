"""What a library keeps in a .blend. It is on a text block, which appending and linking carry."""

from typing import TYPE_CHECKING, Any, cast

import bpy
from bpy.props import CollectionProperty, IntProperty, PointerProperty, StringProperty

FORMAT = 1


class TraverseForbidden(bpy.types.PropertyGroup):
    """Frames of a capture, with the first and without the last."""

    if TYPE_CHECKING:
        first: int
        stop: int
    else:
        first: IntProperty(min=0, options=set())
        stop: IntProperty(min=0, options=set())


class TraverseCapture(bpy.types.PropertyGroup):
    """The motion itself is the bytes in `capture["data"]`."""

    if TYPE_CHECKING:
        key: str
        frames: int
        style: str
        skipped: str
        forbidden: Any
    else:
        key: StringProperty(description="A digest of its motion")
        frames: IntProperty(options=set())
        style: StringProperty(
            name="Style",
            description="A name such as tired. It then plays only where a take asks for that style",
        )
        skipped: StringProperty(description="What is not used of it, a line for each")
        forbidden: CollectionProperty(type=TraverseForbidden)


class TraverseLibrary(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        format: int
        captures: Any
        active: int
    else:
        format: IntProperty(description="Zero on a text that is not a library", options=set())
        captures: CollectionProperty(type=TraverseCapture)
        active: IntProperty(name="Capture", options=set())


CLASSES = (TraverseForbidden, TraverseCapture, TraverseLibrary)


def library_data(text: bpy.types.Text) -> TraverseLibrary:
    return cast(TraverseLibrary, cast(Any, text).traverse)


def is_library(text: bpy.types.Text) -> bool:
    return text.is_property_set("traverse") and library_data(text).format > 0


def attach() -> None:
    cast(Any, bpy.types.Text).traverse = cast(Any, PointerProperty)(type=TraverseLibrary)


def detach() -> None:
    del cast(Any, bpy.types.Text).traverse
