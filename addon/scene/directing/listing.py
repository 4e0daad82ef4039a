"""The panel's list of a take's beats, and the fields that direct the chosen one.

As with the inputs, the list is on the window manager and the fields are on the character.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, StringProperty

from ...core import caches
from ...core.errors import TraverseError
from ...directing import edits, lengths
from ...directing.beats import Beat, described
from ...directing.outcomes import Solution
from ...formats.takes import Recording
from .. import units
from ..character import characters
from ..context import current, redraw_everywhere
from ..properties import TraverseCharacter
from ..takes import store
from ..takes.store import Take
from . import applying, solving

UNCHANGED = 0.002
"""In metres. A field holds a float32, so a value this near the old one is the old one."""


class TraverseBeat(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        is_boosted: bool
        is_pinned: bool
    else:
        is_boosted: BoolProperty()
        is_pinned: BoolProperty()


def _chosen(_beats: Any, _context: Any) -> None:
    applying.forget_refusal()
    redraw_everywhere()


class TraverseBeats(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        rows: Any
        active: int
        revision: str
    else:
        rows: CollectionProperty(type=TraverseBeat)
        active: IntProperty(name="Beat", update=_chosen)
        revision: StringProperty()


CLASSES = (TraverseBeat, TraverseBeats)


def _stored() -> TraverseBeats:
    return cast(TraverseBeats, cast(Any, current().window_manager).traverse_beats)


def listing(take: Take) -> TraverseBeats:
    """The list, filled for this take."""
    stored = _stored()
    revision = repr(
        (take.revision, take.item.pins, units.frame_rate(characters.scene_of(take.character)))
    )
    if stored.revision != revision:
        beats, stored.revision = take.beats, revision
        pins = take.pins
        stored.rows.clear()
        for index, beat in enumerate(beats):
            row = stored.rows.add()
            row.name, row.is_boosted = described(beats, index), beat.is_boosted
            row.is_pinned = beat.tick in pins
    return stored


def chosen_index(take: Take) -> int:
    return min(max(_stored().active, 0), len(take.beats) - 1)


def choose(index: int) -> None:
    _stored().active = index


def apply_to_beat(take: Take, solution: Solution, beat: Beat, old: Recording | None = None) -> Take:
    """That beat stays the chosen one, though a stop may have come or gone before it."""
    new = applying.apply(take, solution, old)
    choose(solving.same_beat(new.beats, solution.as_solved(beat)))
    return new


class _Drag(NamedTuple):
    """Values of one field in a row. Each is solved from the first take, so none loses anything."""

    field: tuple[str, object, int]
    original: Recording
    pins: frozenset[int]
    beat: Beat


_drags: list[_Drag] = caches.of_the_file([])


def _field(name: str, label: str, description: str, **options: Any) -> Any:
    def get(data: Any) -> float:
        try:
            take = store.take_for_a_field(data)
            return float(getattr(take.beats[chosen_index(take)], name) or 0.0)
        except TraverseError:
            return 0.0

    def key(take: Take) -> tuple[str, object, int]:
        return name, (take.key, take.revision), chosen_index(take)

    def put(data: Any, value: float) -> None:
        # A whole frame is shown, and a drag that has not left it must change nothing.
        if abs(value - get(data)) <= (0.5 if name == "frame" else UNCHANGED):
            return
        take = store.required_take(data.id_data)
        fresh = _Drag(key(take), take.recording, take.pins, take.beats[chosen_index(take)])
        _, original, pins, beat = next(
            (drag for drag in _drags if drag.field == fresh.field), fresh
        )
        with suppress(TraverseError), applying.showing_refusal(take):
            source = solving.source_of(take, (original.trace, pins))
            same = source.beats[solving.same_beat(source.beats, beat)]
            note: Any = lengths.set_length if name == "length" else edits.direct
            solution = solving.solve(take, note(source, same, **{name: value}))
            _drags[:] = [
                _Drag(key(apply_to_beat(take, solution, same, original)), original, pins, beat)
            ]
        redraw_everywhere()

    whole = name == "frame"
    kind: Any = bpy.props.IntProperty if whole else bpy.props.FloatProperty
    read = (lambda data: round(get(data))) if whole else get
    return kind(name=label, description=description, get=read, set=put, options=set(), **options)


def _is_pinned(data: Any) -> bool:
    try:
        take = store.take_for_a_field(data)
        return bool(listing(take).rows[chosen_index(take)].is_pinned)
    except TraverseError:
        return False


def _pin(data: Any, is_pinned: bool) -> None:
    with suppress(TraverseError):
        take = store.required_take(data.id_data)
        tick = take.beats[chosen_index(take)].tick
        take.pins = take.pins | {tick} if is_pinned else take.pins - {tick}


def attach() -> None:
    manager, character = cast(Any, bpy.types.WindowManager), cast(Any, TraverseCharacter)
    manager.traverse_beats = cast(Any, bpy.props).PointerProperty(type=TraverseBeats)
    character.beat_frame = _field("frame", "Frame", "The frame of the chosen beat")
    character.beat_is_pinned = cast(Any, bpy.props).BoolProperty(
        name="Pinned",
        description="Later notes keep the chosen beat on its frame, if they can",
        get=_is_pinned,
        set=_pin,
        options=set(),
    )
    character.beat_height = _field(
        "height", "Height (m)", "How far the chosen jump rises", min=0.01, max=100, step=5
    )
    character.beat_length = _field(
        "length", "Length", "The frames that the chosen move lasts", min=1, step=100, precision=1
    )


def detach() -> None:
    manager, character = cast(Any, bpy.types.WindowManager), cast(Any, TraverseCharacter)
    del manager.traverse_beats, character.beat_frame, character.beat_height
    del character.beat_is_pinned, character.beat_length
