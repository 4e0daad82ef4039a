"""The takes that are stored on a character."""

import functools
import uuid
import zlib
from typing import Any

import bpy

from ..errors import TraverseError
from ..movement import checks
from ..movement.trace import Trace
from ..routes.recording import Recording, pack, unpack
from ..routes.route import route_of
from .characters import check_editable, checked_character, remember
from .context import custom
from .properties import TraverseTake, character_data

_unpack = functools.lru_cache(maxsize=4)(unpack)
_shown: dict[tuple[str, str], Trace | str] = {}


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
    def recording(self) -> Recording:
        blob = custom(self.item).get("data")
        with checks.place(f'the take "{self.name}" of "{self.character.name}" cannot be read'):
            return _unpack(blob if isinstance(blob, bytes) else b"")

    @property
    def trace(self) -> Trace:
        return self.recording.trace

    @property
    def shown_trace(self) -> Trace:
        """The trace for drawing, which cannot afford to read the bytes on each redraw."""
        key = (self.uid, self.item.checksum)
        if key not in _shown:
            _shown.clear()
            try:
                _shown[key] = self.trace
            except TraverseError as error:
                _shown[key] = str(error)
        found = _shown[key]
        if isinstance(found, str):
            raise TraverseError(found)
        return found

    def to_route(self) -> dict[str, Any]:
        """A route that gives this take's trace again."""
        return route_of(self.trace)


def takes_of(root: bpy.types.Object) -> list[Take]:
    return [Take(root, item.uid) for item in character_data(root).takes]


def active_take(root: bpy.types.Object) -> Take | None:
    takes, index = takes_of(root), character_data(root).active_take
    return takes[min(max(index, 0), len(takes) - 1)] if takes else None


def required_take(root: bpy.types.Object) -> Take:
    take = active_take(root)
    if take is None:
        raise TraverseError(f'"{root.name}" has no take yet: press Play')
    return take


def add_take(root: bpy.types.Object, recording: Recording, name: str = "") -> Take:
    """Store a take, and make it the active one."""
    check_editable(root)
    blob = pack(recording)
    data = character_data(root)
    data.takes_made += 1
    item = data.takes.add()
    item.name, item.uid = name or f"Take {data.takes_made}", uuid.uuid4().hex
    item["data"], item.seconds = blob, recording.trace.duration
    item.checksum = f"{zlib.crc32(blob):08x}"
    data.active_take = len(data.takes) - 1
    remember(root)
    return Take(root, item.uid)


def forget_recordings() -> None:
    _unpack.cache_clear()
    _shown.clear()
