"""The panel's list of a take's inputs, and the two fields that edit the chosen one.

The list is on the window manager, since a long one on the character would slow every move of it.
The fields are on the character, since only there does a change make an undo step.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    IntProperty,
    IntVectorProperty,
    StringProperty,
)

from ...core.errors import TraverseError
from ...replay.editing import Span, spans_of
from .. import units
from ..character import characters
from ..context import current
from ..properties import TraverseCharacter
from . import retakes, store
from .store import Take


class TraverseInput(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        first: int
        ticks: int
    else:
        first: IntProperty()
        ticks: IntProperty()


def _clear(inputs: Any) -> None:
    inputs.error, inputs.is_waiting = "", False


class TraverseInputs(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        rows: Any
        active: int
        revision: str
        error: str
        is_waiting: bool
        waiting: Any
    else:
        rows: CollectionProperty(type=TraverseInput)
        active: IntProperty(name="Input", update=lambda inputs, _context: _clear(inputs))
        revision: StringProperty()
        error: StringProperty()
        is_waiting: BoolProperty(description="The error is of an edit that can be made anyway")
        waiting: IntVectorProperty(
            size=2, description="Its first tick and length, or zeros to delete"
        )


CLASSES = (TraverseInput, TraverseInputs)


def listing(take: Take) -> TraverseInputs:
    """The list, filled for this take."""
    inputs = cast(TraverseInputs, cast(Any, current().window_manager).traverse_inputs)
    if inputs.revision != take.item.checksum:
        spans = spans_of(take.shown_trace.commands)
        inputs.rows.clear()
        for span in spans:
            row = inputs.rows.add()
            row.name, row.first, row.ticks = span
        inputs.active = max(0, min(inputs.active, len(spans) - 1))
        inputs.revision = take.item.checksum
        _clear(inputs)
    return inputs


def chosen_span(take: Take) -> Span:
    inputs = listing(take)
    if not 0 <= inputs.active < len(inputs.rows):
        raise TraverseError("choose an input in the list")
    row = inputs.rows[inputs.active]
    return Span(row.name, row.first, row.ticks)


def edit(take: Take, first: int, ticks: int, anyway: bool = False) -> None:
    """Move the chosen span, or with no ticks delete it. One that would lose a move waits."""
    span, inputs = chosen_span(take), listing(take)
    _clear(inputs)
    try:
        if ticks:
            new = retakes.move_span(take, span, first, ticks, anyway)
            listing(take).active = spans_of(take.shown_trace.commands).index(new)
        else:
            retakes.delete_span(take, span, anyway)
    except TraverseError as error:
        inputs.error, inputs.waiting = str(error), (first, ticks)
        inputs.is_waiting = isinstance(error, retakes.LostMovesError)
        raise


def frames_of(take: Take, first: int, ticks: int) -> tuple[float, float]:
    """The frame on which a span starts, and its length in frames."""
    trace = take.shown_trace
    frames_a_tick = units.frame_rate(characters.scene_of(take.character)) / trace.tick_rate
    return trace.frame + first * frames_a_tick, ticks * frames_a_tick


def _field(index: int, name: str, description: str) -> Any:
    def get(data: Any) -> float:
        try:
            take = store.take_for_a_field(data)
            return frames_of(take, *chosen_span(take)[1:])[index]
        except TraverseError:
            return 0.0

    def put(data: Any, frames: float) -> None:
        take = store.required_take(data.id_data)
        with suppress(TraverseError):  # The panel shows it.
            span = chosen_span(take)
            numbers, frames_a_tick = [span.first, span.ticks], frames_of(take, 0, 1)[1]
            numbers[index] += round((frames - get(data)) / frames_a_tick)
            edit(take, numbers[0], max(numbers[1], 1))

    return cast(Any, bpy.props).FloatProperty(
        name=name, description=description, get=get, set=put, step=100, precision=1, options=set()
    )


def attach() -> None:
    manager, character = cast(Any, bpy.types.WindowManager), cast(Any, TraverseCharacter)
    manager.traverse_inputs = cast(Any, bpy.props).PointerProperty(type=TraverseInputs)
    character.input_start = _field(0, "Frame", "The frame on which the chosen input starts")
    character.input_length = _field(1, "Length", "How many frames the chosen input lasts")


def detach() -> None:
    manager, character = cast(Any, bpy.types.WindowManager), cast(Any, TraverseCharacter)
    del manager.traverse_inputs, character.input_start, character.input_length
