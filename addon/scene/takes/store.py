"""The takes that are stored on a character."""

import dataclasses
import functools
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ...animation.matching.choices import Choices
from ...core import caches, checks
from ...core.errors import TraverseError
from ...directing.beats import Beat, beats_of
from ...directing.facing import faced_ticks
from ...formats.motion import pack_choices, unpack_choices
from ...formats.routes import route_of
from ...formats.takes import Recording, pack, unpack
from ...simulation import registry
from ...simulation.trace import Trace
from .. import units
from ..character.characters import check_local, checked_character, remember, scene_of
from ..context import custom
from ..properties import TraverseTake, character_data

KEPT_UNPACKED = 4
_OF_AN_AIM = ("offset", "length", "target", "has_point", "point")
DIRECTIONS = {
    "placed": (
        "action",
        "offset",
        "length",
        "speed",
        "trim_start",
        "trim_end",
        "loop",
        "upper_body",
    ),
    "styles": ("style", "offset", "length"),
    "looks": _OF_AN_AIM,
    "faces": _OF_AN_AIM,
}
"""A take's lists of what it asks of the body, and the fields of their rows."""

_unpack = caches.of_the_file(functools.lru_cache(maxsize=KEPT_UNPACKED)(unpack))


class Take:
    """A handle on a stored take. It stays valid while other takes come and go."""

    def __init__(self, character: bpy.types.Object, uid: str) -> None:
        self.character = character
        self.uid = uid

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Take) and (self.character, self.uid) == (
            other.character,
            other.uid,
        )

    def __hash__(self) -> int:
        return hash(self.uid)

    @property
    def key(self) -> tuple[int, str]:
        """Tells takes apart, and unlike the handle it outlives an undo."""
        return self.character.session_uid, self.uid

    @property
    def item(self) -> TraverseTake:
        items: list[TraverseTake] = character_data(checked_character(self.character)).takes
        for item in items:
            if item.uid == self.uid:
                return item
        raise TraverseError("the take has been deleted")

    @property
    def name(self) -> str:
        return self.item.name

    @name.setter
    def name(self, name: str) -> None:
        self.item.name = checks.text(name, "a take's name")

    @property
    def start_frame(self) -> int:
        return self.item.start_frame

    @start_frame.setter
    def start_frame(self, frame: int) -> None:
        self.item.start_frame = checks.whole_number(
            frame, "the start frame", -checks.LAST_FRAME, checks.LAST_FRAME
        )

    @property
    def revision(self) -> tuple[str, int]:
        """Changes whenever the motion or its place in time does."""
        item = self.item
        return item.checksum, item.start_frame

    @property
    def recording(self) -> Recording:
        item = self.item
        with checks.error_context(
            f'the take "{item.name}" of "{self.character.name}" cannot be read'
        ):
            return recording_in(custom(item).get("data"), item.start_frame)

    @property
    def origin(self) -> str:
        """The revision that notes have made it from. A trim or a move makes it its own origin."""
        origin, _, made = self.item.origin.partition("|")
        return origin if made == str(self.revision) else str(self.revision)

    @origin.setter
    def origin(self, origin: str) -> None:
        self.item.origin = f"{origin}|{self.revision}"

    @property
    def trace(self) -> Trace:
        return self.recording.trace

    @property
    def shown_trace(self) -> Trace:
        """The trace for drawing, which cannot afford to read the bytes on each redraw."""
        found = _shown(self, self.revision)
        if isinstance(found, str):
            raise TraverseError(found)
        return found

    @property
    def beats(self) -> list[Beat]:
        return list(_beats(self, self.revision, units.frame_rate(scene_of(self.character))))

    @property
    def pins(self) -> frozenset[int]:
        """The ticks of the beats that later notes keep on their frames."""
        return frozenset(int(word) for word in self.item.pins.split() if word.isdecimal())

    @pins.setter
    def pins(self, ticks: frozenset[int]) -> None:
        self.item.pins = " ".join(map(str, sorted(ticks)))

    @property
    def choices(self) -> Choices | None:
        """The capture that it was last baked from."""
        if not isinstance(blob := custom(self.item).get("choices"), bytes):
            return None
        with checks.error_context(f'the capture that "{self.name}" has chosen cannot be read'):
            return unpack_choices(blob)

    @choices.setter
    def choices(self, choices: Choices | None) -> None:
        _set_bytes(self.item, "choices", choices and pack_choices(choices))

    @property
    def needs(self) -> list[str]:
        """The abilities that it was made with, and that are not installed."""
        return list(registry.missing(self.shown_trace.settings.abilities))

    def to_route(self) -> dict[str, Any]:
        """A route that gives this take's trace again."""
        return route_of(self.trace)


@caches.of_the_file
@functools.lru_cache(maxsize=KEPT_UNPACKED)
def _shown(take: Take, _revision: object) -> Trace | str:
    """Or why it cannot be read, which is as slow to find."""
    try:
        return take.trace
    except TraverseError as error:
        return str(error)


@caches.of_the_file
@functools.lru_cache(maxsize=KEPT_UNPACKED)
def _beats(take: Take, _revision: object, frame_rate: float) -> list[Beat]:
    return beats_of(take.shown_trace, frame_rate)


def recording_in(blob: object, start_frame: int) -> Recording:
    """The start frame is a property of its own, so that dragging it rewrites no data."""
    stored = _unpack(blob if isinstance(blob, bytes) else b"")
    frame = stored.trace.frame + start_frame - round(stored.trace.frame)
    return dataclasses.replace(stored, trace=dataclasses.replace(stored.trace, frame=frame))


def takes_of(root: bpy.types.Object) -> list[Take]:
    return [Take(root, item.uid) for item in character_data(root).takes]


def active_take(root: bpy.types.Object) -> Take | None:
    data = character_data(root)
    count = len(data.takes)
    return Take(root, data.takes[min(max(data.active_take, 0), count - 1)].uid) if count else None


def take_for_a_field(data: Any) -> Take:
    """The active one, if it can be edited.

    As Blender saves a library override it reads every field from other threads, where filling a
    list for the panel would crash it.
    """
    check_local(data.id_data)
    return required_take(data.id_data)


def required_take(root: bpy.types.Object) -> Take:
    take = active_take(root)
    if take is None:
        raise TraverseError(f'"{root.name}" has no take yet: press Play')
    return take


def ghost_of(take: Take) -> Take | None:
    """The take that this one was run again from, while that is still there."""
    ghost = take.item.ghost
    return (
        next((other for other in takes_of(take.character) if other.uid == ghost), None)
        if ghost
        else None
    )


def add_take(root: bpy.types.Object, recording: Recording, name: str = "") -> Take:
    """Store a take, and make it the active one."""
    check_local(root)
    blob = pack(recording)
    data = character_data(root)
    data.takes_made += 1
    item = data.takes.add()
    item.name, item.uid = name or f"Take {data.takes_made}", uuid.uuid4().hex
    _write(item, blob, recording.trace)
    rate = units.frame_rate(scene_of(root))
    for ticks in faced_ticks(trace := recording.trace):
        row = item.faces.add()
        row.first_frame, row.last_frame = (round(trace.frame_of(ticks[n], rate)) for n in (0, -1))
    data.active_take = len(data.takes) - 1
    remember(root)
    return Take(root, item.uid)


def activate(take: Take) -> None:
    character_data(take.character).active_take = takes_of(take.character).index(take)


def free_name(root: bpy.types.Object, name: str) -> str:
    """With a number after it, if a take has it already."""
    taken = {item.name for item in character_data(root).takes}
    names = (name, *(f"{name} {number}" for number in range(2, len(taken) + 2)))
    return next(each for each in names if each not in taken)


def rewrite(take: Take, recording: Recording) -> None:
    """It keeps its origin, so its next bake moves what depends on its beats."""
    check_local(take.character)
    item, origin = take.item, take.origin
    start_frame, frame = item.start_frame, take.trace.frame
    _write(item, pack(recording), recording.trace)
    keep_frames_of_directions(take, start_frame, frame, recording.trace.frame)
    item.ghost = item.note = item.pins = ""
    take.origin = origin


def directions_in(take: Take) -> list[Any]:
    """The rows of all its lists."""
    return [row for name in DIRECTIONS for row in getattr(take.item, name)]


@contextmanager
def restored_on_error(root: bpy.types.Object) -> Iterator[None]:
    """If what is inside is refused, the character's takes are as they were."""
    fields = "checksum", "seconds", "start_frame", "origin", "pins", "note", "ghost"
    before, active = {}, character_data(root).active_take
    for take in takes_of(root):
        item, rows = take.item, directions_in(take)
        blobs = {name: custom(item).get(name) for name in ("data", "choices")}
        values = {name: getattr(item, name) for name in fields}
        before[take] = take.revision, blobs, values, [(row.offset, row.length) for row in rows]
    try:
        yield
    except TraverseError:
        for take in (each for each in takes_of(root) if each not in before):
            delete(take)
            character_data(root).active_take = active
        for take, (revision, blobs, values, ranges) in before.items():
            if take.revision != revision:
                for name, blob in blobs.items():
                    _set_bytes(take.item, name, blob)
                for name, value in values.items():
                    setattr(take.item, name, value)
            for row, (offset, length) in zip(directions_in(take), ranges, strict=False):
                row.offset, row.length = offset, length
        raise


def keep_frames_of_directions(take: Take, start_frame: int, frame: float, new_frame: float) -> None:
    """They are kept from its start, which has moved from a start frame and an exact frame."""
    for row in directions_in(take):
        row.offset += start_frame - take.start_frame
    if frame != new_frame and (choices := take.choices):
        delay = (frame - new_frame) / units.frame_rate(scene_of(take.character))
        take.choices = choices._replace(times=choices.times + delay)


def move_in_time(take: Take, recording: Recording) -> None:
    """For the same motion on other frames. All else about the take stays."""
    origin = take.origin
    _write(take.item, pack(recording), recording.trace)
    take.origin = origin


def _write(item: TraverseTake, blob: bytes, trace: Trace) -> None:
    _set_bytes(item, "data", blob)
    item.checksum = f"{zlib.crc32(blob):08x}{len(blob):x}"
    item.seconds, item.start_frame = trace.duration, round(trace.frame)


def _set_bytes(item: TraverseTake, name: str, blob: bytes | None) -> None:
    # Blender 4.3 cuts bytes at their first zero when they replace other bytes.
    custom(item).pop(name, None)
    if blob:
        item[name] = blob


def duplicate(take: Take) -> Take:
    copy = add_take(take.character, take.recording, f"{take.name} Copy")
    item, original = copy.item, take.item
    of_the_goal = "goal", "goal_name", "has_goal_point", "goal_point", "within", "before"
    for name in ("pins", "is_test", "is_exact", "window", *of_the_goal):
        setattr(item, name, getattr(original, name))
    for expected in original.expected:
        added = item.expected.add()
        # As they are stored, since the event's ability may not be installed.
        for name, value in custom(expected).items():
            added[name] = value
    copy_directions(take, copy)
    copy.origin = take.origin
    return copy


def copy_directions(take: Take, copy: Take) -> None:
    """All that it asks of the body."""
    for rows, names in DIRECTIONS.items():
        getattr(copy.item, rows).clear()
        for row in getattr(take.item, rows):
            added = getattr(copy.item, rows).add()
            for name in names:
                setattr(added, name, getattr(row, name))
    copy.item.performance = take.item.performance
    _set_bytes(copy.item, "choices", custom(take.item).get("choices"))


def delete(take: Take) -> None:
    check_local(take.character)
    data = character_data(take.character)
    index = takes_of(take.character).index(Take(take.character, take.item.uid))
    placed = {row.action for row in take.item.placed if row.action}
    data.takes.remove(index)
    for action in placed:
        action.use_fake_user |= not (action.users or action.library)  # Or saving would lose it.
    active = data.active_take - 1 if index < data.active_take else data.active_take
    data.active_take = max(0, min(active, len(data.takes) - 1))
