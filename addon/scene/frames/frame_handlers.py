"""Other people's scripts that run on each change of frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...core.vectors import Floats
from ..profile import PACKAGE


def _lists() -> Any:
    return bpy.app.handlers.frame_change_pre, bpy.app.handlers.frame_change_post


def has_scripts() -> bool:
    modules = (getattr(each, "__module__", None) or "" for its in _lists() for each in its)
    return not all(module.startswith(f"{PACKAGE}.") for module in modules)


@contextmanager
def without_frame_handlers() -> Iterator[None]:
    saved = [list(handlers) for handlers in _lists()]
    for handlers in _lists():
        handlers.clear()
    try:
        yield
    finally:
        for handlers, kept in zip(_lists(), saved, strict=True):
            handlers[:0] = kept


@contextmanager
def objects_written() -> Iterator[set[bpy.types.Object]]:
    """Gathers the objects that a script moves, hides or shows meanwhile."""
    written, before = set[bpy.types.Object](), [_looks()]

    def look(*_: object) -> None:
        before[0] = _looks()

    def compare(*_: object) -> None:
        objects, now = list(bpy.data.objects), _looks()
        if now.shape == before[0].shape:
            written.update(objects[i] for i in np.flatnonzero((now != before[0]).any(axis=1)))

    for handlers in _lists():
        handlers[:] = [look, *handlers, compare]
    try:
        yield written
    finally:
        for handlers in _lists():
            handlers[:] = [each for each in handlers if each not in (look, compare)]


def _looks() -> Floats:
    objects = bpy.data.objects
    matrices, hidden = np.empty((len(objects), 16), "f4"), np.empty(len(objects), bool)
    objects.foreach_get("matrix_basis", matrices.ravel())
    objects.foreach_get("hide_viewport", hidden)
    return np.column_stack([matrices, hidden])
