"""Which blocks of data the geometry and the places of others come from."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, cast

import bpy

from ..fcurves import drivers_of

_LOOKS_ONLY = {"MATERIAL", "WORLD", "LIGHT", "CAMERA", "SPEAKER", "SOUND", "LIGHT_PROBE"}
_CONTAINERS = {"SCENE", "WINDOWMANAGER", "WORKSPACE", "SCREEN"}


class Dependencies:
    """Make a new one after the file changes."""

    def __init__(self) -> None:
        self._users: dict[Any, list[Any]] = defaultdict(list)
        self._uses: dict[Any, list[Any]] = defaultdict(list)
        self._blocks = cast(Any, bpy.data).user_map()
        for used, users in self._blocks.items():
            for user in users if used.id_type not in _LOOKS_ONLY else ():
                if user.id_type not in _CONTAINERS:
                    self._users[used].append(user)
                    self._uses[user].append(used)

    def users_of(self, blocks: Iterable[Any]) -> set[Any]:
        return {user for block in blocks for user in self._blocks[block] if user.id_type != "SCENE"}

    def upstream(self, blocks: Iterable[Any]) -> set[Any]:
        """These, and all that they use."""
        return _closure(blocks, self._uses)

    def downstream(self, blocks: Iterable[Any]) -> set[Any]:
        """These, and all that use them."""
        return _closure(blocks, self._users)

    @functools.cached_property
    def tied_to_scene(self) -> set[Any]:
        """What comes out right only in its own scene, on that scene's frame."""
        return self.downstream([*bpy.data.scenes, *filter(_reads_its_scene, self._blocks)])


def _closure(blocks: Iterable[Any], edges: Mapping[Any, list[Any]]) -> set[Any]:
    found = set(blocks)
    waiting = list(found)
    while waiting:
        for block in edges.get(waiting.pop(), ()):
            if block not in found:
                found.add(block)
                waiting.append(block)
    return found


def _reads_its_scene(block: Any) -> bool:
    if block.id_type == "OBJECT" and (block.type == "META" or block.rigid_body):
        return True
    return any(
        is_python(curve) or any(each.type == "CONTEXT_PROP" for each in curve.driver.variables)
        for curve in drivers_of(block)
    )


def is_python(curve: Any) -> bool:
    """Whether a driver runs as Python, which can read anything."""
    return bool(curve.driver.type == "SCRIPTED" and not curve.driver.is_simple_expression)
