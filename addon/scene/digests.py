"""Short strings that change when some of Blender's data is edited, in whatever way."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
import numpy as np

from . import compat
from .fcurves import drivers_of, keyed_curves_of, points_of

_NOT_EDITS = {
    *("rna_type", "original", "preview", "tag", "is_valid", "use_fake_user", "use_extra_user"),
    *("active", "is_active", "show_expanded", "use_pin", "hide"),
}
_BY_ARRAY = {"BOOLEAN": bool, "INT": np.int32, "FLOAT": np.float32}
_SIMPLE = {bool, int, float, str}
_WITH_CUSTOM = (bpy.types.ID, bpy.types.PoseBone, bpy.types.Bone)
OF_THE_FRAME = ("influence", "strip_time")
"""What a strip works out for the frame on screen."""
LONG_LIST = 16
"""A longer list is read a property at a time, which is far quicker."""


def of_settings(parts: Iterable[Any], skipped: Collection[str] = ()) -> str:
    """Of all that can be set in some structs, and in those inside them, less some properties.

    Only what differs from its default counts, so a property that a later Blender adds does not.
    """
    walk = _Walk(skipped)
    return _of_facts(fact for part in parts for fact in _facts(part, walk))


def has_settings(part: Any, digest: str, skipped: Collection[str] = ()) -> bool:
    """Whether `of_settings` gave this digest for an action or a track, in this Blender or an older.

    Blender moves the curves of an action that was saved before 4.4 into a slot, which is no edit.
    """
    return digest == of_settings([part], skipped) or digest == _of_facts(
        _facts_without_slots(part, skipped)
    )


def _facts_without_slots(part: Any, skipped: Collection[str]) -> Iterator[object]:
    walk = _Walk((*skipped, *compat.SLOT_PROPERTIES))
    yield from _facts(part, walk)
    for bag in compat.channelbags(part):
        for name in ("fcurves", "groups"):
            yield from _list_facts(name, getattr(bag, name), walk)


def _of_facts(facts: Iterable[object]) -> str:
    summary = hashlib.sha256()
    for fact in facts:
        summary.update(fact if isinstance(fact, bytes) else repr(fact).encode())
    return summary.hexdigest()


def of_animation(blocks: Iterable[Any]) -> str:
    """Of the keys, strips and drivers of some blocks."""
    summary = hashlib.sha256()
    for block in sorted(blocks, key=lambda block: (block.id_type, block.name_full)):
        if animation := getattr(block, "animation_data", None):
            parts = [*animation.nla_tracks, *drivers_of(block)]
            for curve in keyed_curves_of(block):
                ways = [point.interpolation for point in curve.keyframe_points[:LONG_LIST]]
                traits = curve.data_path, curve.array_index, curve.mute, curve.extrapolation, ways
                summary.update(repr(traits).encode() + points_of(curve).tobytes())
                parts += curve.modifiers
            summary.update(of_settings(parts, OF_THE_FRAME).encode())
    return summary.hexdigest()


class _Declared(NamedTuple):
    """What is needed of a property's declaration, which is slow to ask Blender for each time."""

    name: str
    kind: str
    width: int
    default: object
    is_runtime: bool


@dataclass
class _Walk:
    """One pass over some structs."""

    skipped: Collection[str]
    seen: set[Any] = field(default_factory=set)
    _by_type: dict[str, list[_Declared]] = field(default_factory=dict)

    def declared(self, struct: Any, kind: str) -> list[_Declared]:
        if kind not in self._by_type:
            self._by_type[kind] = list(_declared(struct, self.skipped))
        # Reading an add-on's group would make it.
        found = self._by_type[kind]
        return [each for each in found if not each.is_runtime or struct.is_property_set(each.name)]


def _declared(struct: Any, skipped: Collection[str]) -> Iterator[_Declared]:
    for declared in struct.bl_rna.properties:
        name, kind = declared.identifier, declared.type
        is_nested = kind in ("POINTER", "COLLECTION")
        is_an_edit = (
            name not in skipped and not name.startswith("select") and name not in _NOT_EDITS
        )
        is_an_edit &= not getattr(declared, "is_deprecated", False)
        if is_an_edit and (is_nested or not declared.is_readonly):
            width = max(declared.array_length, 1) if kind in _BY_ARRAY else 1
            default = None if is_nested else _default(declared)
            yield _Declared(name, kind, width, default, declared.is_runtime)


def _facts(struct: Any, walk: _Walk) -> Iterator[object]:
    address = struct.as_pointer(), struct.bl_rna.identifier
    if address in walk.seen:
        return
    walk.seen.add(address)
    for name, kind, _, default, _ in walk.declared(struct, address[1]):
        value = getattr(struct, name)
        if type(value) in _SIMPLE:
            if value != default:
                yield name, value
        elif isinstance(value, bpy.types.ID):
            yield name, value.name
        elif kind == "POINTER":
            yield from _facts(value, walk) if value else ()
        elif kind == "COLLECTION":
            yield from _list_facts(name, value, walk)
        elif (simple := plain(value)) != default:
            yield name, simple
    if isinstance(struct, _WITH_CUSTOM):
        custom: Any = struct
        keys = set(custom.keys()).difference(walk.skipped, struct.bl_rna.properties.keys())
        yield from ((key, plain(custom[key])) for key in sorted(keys))


def _list_facts(name: str, items: Any, walk: _Walk) -> Iterator[object]:
    if not (count := len(items)):
        return
    yield name, count
    declarations = walk.declared(items[0], items[0].bl_rna.identifier) if count > LONG_LIST else []
    if not declarations or any(each.kind not in (*_BY_ARRAY, "ENUM") for each in declarations):
        for item in items:
            is_block = isinstance(item, bpy.types.ID) or item is None
            yield from [item and item.name] if is_block else _facts(item, walk)
        return
    for declared in declarations:
        values = np.zeros(count * declared.width, _BY_ARRAY.get(declared.kind, np.int32))
        items.foreach_get(declared.name, values)
        if np.count_nonzero(values):
            yield declared.name.encode() + values.tobytes()


def plain(value: Any) -> object:
    """A property's value in Python's own types, which outlast it."""
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, bpy.types.ID):
        return value.name
    if isinstance(value, set):
        return sorted(value)
    return value if isinstance(value, int | float | str | bytes) else np.ravel(value).tolist()


def _default(declared: Any) -> object:
    if getattr(declared, "is_array", False):
        return list(declared.default_array)
    return (
        sorted(declared.default_flag)
        if getattr(declared, "is_enum_flag", False)
        else declared.default
    )
