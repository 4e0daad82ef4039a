"""Blender's curves as tables of keys, read and written."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import bpy
import numpy as np

from ...core.vectors import Integers
from ...curves import key_table
from ...curves.key_table import CHANNEL, LEFT_TYPE, RIGHT_TYPE, WIDTH, Table
from ...curves.keys import Keys
from .. import compat

Channel = tuple[str, int]
"""A data path, and an index in it."""
Curves = Mapping[Channel, Keys]

_BONE = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')
_PROPERTIES = {
    "co": (key_table.POINT, "f4"),
    "handle_left": (key_table.LEFT, "f4"),
    "handle_right": (key_table.RIGHT, "f4"),
    "handle_left_type": (slice(7, 8), "i4"),
    "handle_right_type": (slice(8, 9), "i4"),
    "interpolation": (slice(9, 10), "i4"),
    "type": (slice(10, 11), "i4"),
    "easing": (slice(11, 12), "i4"),
    "back": (slice(12, 13), "f4"),
    "amplitude": (slice(13, 14), "f4"),
    "period": (slice(14, 15), "f4"),
}
_HANDLE_TYPES = ("FREE", "AUTO", "VECTOR", "ALIGNED", "AUTO_CLAMPED")


class Channels:
    """Gives each channel the number that it has in tables."""

    def __init__(self) -> None:
        self._numbers: dict[Channel, int] = {}

    @property
    def names(self) -> list[Channel]:
        return list(self._numbers)

    def numbers(self, channels: Iterable[Channel]) -> Integers:
        known = self._numbers
        return np.array([known.setdefault(each, len(known)) for each in channels], int)

    def table_of(self, curves: Curves) -> Table:
        numbers = self.numbers(curves).tolist()
        return key_table.table_of(dict(zip(numbers, curves.values(), strict=True)))

    def renumbered(self, table: Table, names: Iterable[Channel]) -> Table:
        """A table whose numbers stand for these names."""
        table[:, CHANNEL] = self.numbers(names)[table[:, CHANNEL].astype(int)]
        return key_table.merged([table])

    def read(self, fcurves: Iterable[Any]) -> Table:
        curves = list(fcurves)
        numbers = self.numbers((curve.data_path, curve.array_index) for curve in curves)
        table = read_keys(curves)
        table[:, CHANNEL] = numbers[table[:, CHANNEL].astype(int)]
        return np.asarray(table[np.argsort(table[:, CHANNEL], kind="stable")])

    def write(self, fcurves: Any, table: Table, old: Table = key_table.NO_KEYS) -> None:
        """Into an action's curves, which hold the `old` keys now."""
        names, was, now = self.names, key_table.by_channel(old), key_table.by_channel(table)
        existing = {(curve.data_path, curve.array_index): curve for curve in fcurves}
        for number in was.keys() - now.keys():
            fcurves.remove(existing[names[number]])
        for number, keys in now.items():
            (path, index), curve = names[number], existing.get(names[number])
            if number not in was or was[number].tobytes() != keys.tobytes():
                write_keys(curve or compat.new_fcurve(fcurves, path, index, _group_of(path)), keys)


def write_curves(action: bpy.types.Action, curves: Curves, kind: str = "OBJECT") -> None:
    channels = Channels()
    channels.write(compat.fcurves_of(action, "", kind), channels.table_of(curves))


def read_keys(curves: list[Any]) -> Table:
    """Each curve's channel is its place in the list."""
    points = [curve.keyframe_points for curve in curves]
    counts = [len(each) for each in points]
    table, stops = np.zeros((sum(counts), WIDTH)), np.cumsum(counts).tolist()
    table[:, CHANNEL] = np.repeat(np.arange(len(curves)), counts)
    for name, (columns, kind) in _PROPERTIES.items():
        width = columns.stop - columns.start
        values = np.zeros(len(table) * width, kind)
        for each, count, stop in zip(points, counts, stops, strict=True):
            each.foreach_get(name, values[(stop - count) * width : stop * width])
        table[:, columns] = values.reshape(-1, width)
    return table


def write_keys(curve: Any, keys: Table) -> None:
    points = curve.keyframe_points
    if len(points) != len(keys):
        points.clear()
        points.add(len(keys))
        for part in ("control_point", "left_handle", "right_handle"):
            points.foreach_set(f"select_{part}", np.zeros(len(keys), bool))
    if not compat.SETS_HANDLE_TYPES_AT_ONCE:
        types = keys[:, [LEFT_TYPE, RIGHT_TYPE]].astype(int).tolist()
        for point, (left, right) in zip(points, types, strict=True):
            point.handle_left_type = _HANDLE_TYPES[left]
            point.handle_right_type = _HANDLE_TYPES[right]
    for name, (columns, kind) in _PROPERTIES.items():
        points.foreach_set(name, keys[:, columns].astype(kind).ravel())
    curve.update()


def _group_of(path: str) -> str:
    """A bone's curves are listed under its name, as they are when Blender keys it."""
    if bone := _BONE.match(path):
        return str(bpy.utils.unescape_identifier(bone[1]))
    return "Traverse" if path.startswith("[") else "Object Transforms"
