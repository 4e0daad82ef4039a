"""Read and change the library of capture that a character has."""

import functools
import math
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import bpy

from ...animation.matching.captures import RATE
from ...animation.matching.database import Analysis, Database, Entry
from ...core import caches, checks
from ...core.errors import TraverseError
from ...formats.motion import unpack_capture
from ..character import characters
from ..context import custom, redraw_everywhere
from ..libraries import is_local
from ..properties import character_data
from .properties import FORMAT, TraverseCapture, is_library, library_data

LONGEST = 7200
"""In seconds, of all of a library's capture."""
READING = 0.05
"""The seconds of a redraw that go to reading it."""
EXPLANATION = (
    "This text block holds a library of motion capture for Traverse.\n"
    "It is listed in the sidebar, under Character > Motion Capture.\n"
    "Deleting it deletes the capture. Bakes that were made from it are not changed.\n"
)

_analyses: dict[str, Analysis] = caches.of_the_file({})


class Packed(NamedTuple):
    """A capture that is ready to be stored."""

    name: str
    key: str
    blob: bytes
    analysis: Analysis
    skipped: list[str]


def library_of(root: bpy.types.Object) -> bpy.types.Text | None:
    text = character_data(root).motion
    return text if text and is_library(text) else None


def captures_of(root: bpy.types.Object) -> Sequence[TraverseCapture]:
    return library_data(text).captures if (text := library_of(root)) else ()


def chosen_capture(root: bpy.types.Object) -> TraverseCapture | None:
    """The row that is active in the list."""
    text, rows = library_of(root), captures_of(root)
    return rows[index] if text and 0 <= (index := library_data(text).active) < len(rows) else None


def style_name(typed: str) -> str:
    """Case and spacing do not make another style."""
    return " ".join(typed.casefold().split())


def state_of(root: bpy.types.Object) -> tuple[tuple[Any, ...], ...]:
    """All about its library that decides a performance."""
    return tuple(
        (row.key, style_name(row.style), tuple((each.first, each.stop) for each in row.forbidden))
        for row in captures_of(root)
    )


def database_of(root: bpy.types.Object) -> Database | None:
    """None if it has no capture."""
    text = character_data(root).motion
    if text and text.is_missing:
        raise TraverseError(f'the library "{text.name}" is missing from {text.library.filepath}')
    if not (text and (rows := captures_of(root))):
        return None
    _read(text, math.inf)
    return _database(tuple(row.name for row in rows), state_of(root))


def read_soon(root: bpy.types.Object) -> bool:
    """For a panel, which cannot wait for an hour of capture. Gives whether it has all been read."""
    text = library_of(root)
    if text is None or _read(text, time.perf_counter() + READING):
        return True
    if not bpy.app.timers.is_registered(redraw_everywhere):
        bpy.app.timers.register(redraw_everywhere, first_interval=READING)
    return False


def _read(text: bpy.types.Text, deadline: float) -> bool:
    """Gives whether it got to the end."""
    library = library_data(text)
    with checks.error_context(f'the library "{text.name}" cannot be read'):
        checks.format_version(library.format, FORMAT)
        for row in (row for row in library.captures if row.key not in _analyses):
            if time.perf_counter() > deadline:
                return False
            with checks.error_context(f'"{row.name}"'):
                blob = custom(row).get("data")
                _analyses[row.key] = Analysis(unpack_capture(blob if type(blob) is bytes else b""))
    return True


@caches.of_the_file
@functools.lru_cache(maxsize=2)
def _database(names: tuple[str, ...], state: tuple[tuple[Any, ...], ...]) -> Database:
    rows = zip(names, state, strict=True)
    return Database(
        [Entry(key, name, style, cuts, _analyses[key]) for name, (key, style, cuts) in rows]
    )


def check_editable(root: bpy.types.Object) -> None:
    text = character_data(root).motion
    if text is None:
        characters.check_local(root)
    elif not is_local(text):
        raise TraverseError(f'the library "{text.name}" is from another file; change it there')


def check_room(root: bpy.types.Object, new: Iterable[Packed]) -> None:
    frames = {row.key: row.frames for row in captures_of(root)}
    frames |= {each.key: len(each.analysis.capture) for each in new}
    if sum(frames.values()) > LONGEST * RATE:
        raise TraverseError(
            f"that would be over {LONGEST // 3600} hours of capture, which is a library's limit"
        )


def store(root: bpy.types.Object, captures: Sequence[Packed], style: str) -> int:
    """Gives the number that were new. One that is there already only takes the style."""
    text = library_of(root)
    if text is None:
        text = character_data(root).motion = bpy.data.texts.new(f"{root.name} Motion")
        text.from_string(EXPLANATION)
        library_data(text).format = FORMAT
    rows = library_data(text).captures
    numbers = {row.key: number for number, row in enumerate(rows)}
    before = len(numbers)
    for each in captures:
        if (key := each.key) not in numbers:
            numbers[key], row = len(rows), rows.add()
            row.name, row.key, row.frames = each.name, key, len(each.analysis.capture)
            row["data"], row.skipped, _analyses[key] = (
                each.blob,
                "\n".join(each.skipped),
                each.analysis,
            )
        rows[numbers[key]].style = style or rows[numbers[key]].style
    return len(numbers) - before


def remove(root: bpy.types.Object, index: int) -> None:
    check_editable(root)
    if not (text := library_of(root)) or not 0 <= index < len(captures_of(root)):
        raise TraverseError("choose a capture in the list")
    library = library_data(text)
    library.captures.remove(index)
    library.active = min(library.active, max(len(library.captures) - 1, 0))


def forbid(root: bpy.types.Object, key: str, first: int, stop: int) -> None:
    """Ranges that meet become one."""
    row = next(row for row in captures_of(root) if row.key == key)
    for index in reversed(range(len(row.forbidden))):
        if (old := row.forbidden[index]).first <= stop and first <= old.stop:
            first, stop = min(first, old.first), max(stop, old.stop)
            row.forbidden.remove(index)
    added = row.forbidden.add()
    added.first, added.stop = first, stop


def others_than(root: bpy.types.Object) -> list[bpy.types.Text]:
    return [text for text in bpy.data.texts if is_library(text) and text != library_of(root)]
