"""A take's looks, faces, styles and placed clips as ranges of frames, changed from the window.

Each change takes effect at once: a face is simulated again, and a baked take is baked again.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import bpy

from ...core.errors import TraverseError
from ..bake import actions, sections
from ..character import characters
from ..motion import directing
from ..takes import aims, ranges
from ..takes.aims import Aim
from ..takes.store import Take
from . import applying, reactions, shots, solving

LOOKS, FACES, STYLES, PLACED = KINDS = "looks", "faces", "styles", "placed"
"""The names of a take's lists."""


class Span(NamedTuple):
    kind: str
    number: int
    """Of its row, in the list of that kind."""
    first: int
    last: int
    label: str


def spans_of(take: Take, kinds: Sequence[str] = KINDS) -> list[Span]:
    return [
        Span(kind, number, *_frames_of(take, kind, row), _label_of(kind, row))
        for kind in kinds
        for number, row in enumerate(getattr(take.item, kind))
        if kind != PLACED or row.action
    ]


def span_of(take: Take, kind: str, number: int) -> Span:
    for span in spans_of(take, [kind]):
        if span.number == number:
            return span
    raise TraverseError(f'"{take.name}" has no such range')


def _frames_of(take: Take, kind: str, row: Any) -> tuple[int, int]:
    if kind != PLACED:
        return row.first_frame, row.last_frame
    whole = ranges.clock_of(take).last - row.frame if row.loop else _length_of_clip(row)
    length = row.length if row.loop and row.length else min(row.length or whole, whole)
    return row.frame, row.frame + max(length, 0)


def _length_of_clip(row: Any) -> int:
    return round(float(row.out_point - row.in_point) / float(row.speed))


def _label_of(kind: str, row: Any) -> str:
    if kind in (LOOKS, FACES):
        return f"{'Look at' if kind == LOOKS else 'Face'} {target_name(kind, row)}"
    return str(row.action.name if kind == PLACED else row.style.capitalize())


def target_name(kind: str, row: Any) -> str:
    return aims.name_of(row) or ("as played" if kind == FACES else "nothing")


def add_aim(take: Take, kind: str, target: Any, first: int, last: int) -> str:
    aim = aims.checked(take, target, first, last)
    if kind == LOOKS:
        aims.check_can_look(take.character)
    rows = ranges.with_range(aims.read(getattr(take.item, kind)), aim)
    return _set_aims(take, kind, rows, _described(kind, aim))


def set_target(take: Take, span: Span, target: Any) -> str:
    rows = aims.read(getattr(take.item, span.kind))
    rows[span.number] = aim = Aim(aims.checked_target(take, target), span.first, span.last)
    return _set_aims(take, span.kind, rows, _described(span.kind, aim))


def remove_aim(take: Take, span: Span) -> str:
    rows = aims.read(getattr(take.item, span.kind))
    del rows[span.number]
    return _set_aims(take, span.kind, rows, f'Removed "{span.label}"')


def move(take: Take, span: Span, first: int, last: int) -> str:
    """What it then overlaps of others of its kind is cut out of them. Clips may overlap."""
    characters.check_local(take.character)
    inside = ranges.range_in(take, first, last)
    first, last = (first, last) if span.kind == PLACED else inside
    said = f'"{span.label}" is on frames {first} to {last}'
    if (first, last) == (span.first, span.last):
        return said
    if span.kind in (LOOKS, FACES):
        rows = aims.read(getattr(take.item, span.kind))
        moved = Aim(rows.pop(span.number).target, first, last)
        return _set_aims(take, span.kind, ranges.with_range(rows, moved), said)

    def change() -> str:
        if span.kind == PLACED:
            _move_clip(take.item.placed[span.number], span, first, last)
        else:
            _move_style(take, span, first, last)
        return said

    return performed(take, change)


def limits_of(take: Take, span: Span) -> tuple[int, int]:
    """The frames that its ends can be dragged out to."""
    clock = ranges.clock_of(take)
    low, high = min(clock.first, span.first), max(clock.last, span.last)
    if span.kind == PLACED and not (row := take.item.placed[span.number]).loop:
        low = span.first - int(row.trim_start / row.speed)
        high = span.first + _length_of_clip(row)
    return low, high


def _move_style(take: Take, span: Span, first: int, last: int) -> None:
    rows, style = take.item.styles, take.item.styles[span.number].style
    directing.set_style(take, style, first, last)
    # What is left of the old range is on one side of the new one, or on both.
    for number, row in reversed(list(enumerate(rows))):
        if span.first <= row.first_frame <= span.last and not first <= row.first_frame <= last:
            rows.remove(number)


def _move_clip(row: Any, span: Span, first: int, last: int) -> None:
    """Its start trims a clip that does not loop, so the rest of that stays on its frames."""
    if last - first != span.last - span.first:
        if not row.loop:
            row.in_point += (first - span.first) * row.speed
        is_whole = not row.loop and last - first >= _length_of_clip(row)
        row.length = 0 if is_whole else max(last - first, 1)
    elif row.loop:
        row.length = max(last - first, 1)
    row.frame = first


def _described(kind: str, aim: Aim) -> str:
    verb = "looks at" if kind == LOOKS else "faces"
    name = f'"{aim.target.name}"' if isinstance(aim.target, bpy.types.Object) else "that point"
    return f"It {verb} {name} on frames {aim.first_frame} to {aim.last_frame}"


def _set_aims(take: Take, kind: str, rows: list[Aim], said: str) -> str:
    characters.check_local(take.character)
    if rows == aims.read(getattr(take.item, kind)):
        return said
    if kind == FACES:
        if reactions.already_faces(take, solution := solving.unchanged(take), rows):
            aims.write(take.item.faces, rows)  # A bake of the same motion would drop edits to it.
            return said
        new = applying.apply(take, solution, faces=rows)
        return ". ".join(filter(None, [said, reactions.keep_leader(take, new).item.note]))

    def change() -> str:
        aims.write(take.item.looks, rows)
        return said

    return performed(take, change)


def performed(take: Take, change: Callable[[], str]) -> str:
    """Change what a take asks of its body, and bake it again if it is baked."""
    if is_baked := bool(sections.find(take.character, take.uid)):
        actions.check_assignable(take.character)
    said = change()
    try:
        if is_baked:
            shots.bake(take.character, take)
    except TraverseError as error:
        return f"{said}. It was not baked again: {error}"
    return said if is_baked else f"{said}. Bake to see it"
