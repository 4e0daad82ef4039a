"""Which of a scene's objects collide."""

from collections.abc import Iterator

import bpy

from .options import collision_mode, scene_options
from .properties import is_character

Objects = set[bpy.types.Object]


class Selection:
    """What is seen collides, less the characters and what the user left out, plus their proxies."""

    def __init__(self, scene: bpy.types.Scene, view_layer: bpy.types.ViewLayer) -> None:
        options = scene_options(scene) if scene.is_property_set("traverse") else None
        self._left_out = _members(options.leave_out if options else None)
        self._verdicts: dict[bpy.types.Object, bool] = {}
        proxies = _members(options.proxies if options else None)
        proxies |= {obj for obj in scene.objects if collision_mode(obj) == "ALWAYS"}
        shown = {
            obj
            for obj in _shown(view_layer.layer_collection)
            if not obj.hide_get(view_layer=view_layer)
        }
        if options and options.collide_only:
            shown &= _members(options.collide_only) | proxies
        self.shown = {obj for obj in shown if self.allows(obj)}
        self.hidden_proxies = sorted(
            (obj for obj in proxies - shown if self.allows(obj)), key=lambda obj: obj.name_full
        )

    def allows(self, obj: bpy.types.Object) -> bool:
        """Whether an object may collide, as itself or as an instance."""
        verdict = self._verdicts.get(obj)
        if verdict is None:
            refused = obj in self._left_out or collision_mode(obj) == "NEVER"
            verdict = self._verdicts[obj] = not refused and root_of(obj) is None
        return verdict


def root_of(obj: bpy.types.Object | None) -> bpy.types.Object | None:
    """The character that an object is, or is part of."""
    while obj is not None and not is_character(obj):
        obj = obj.parent
    return obj


def _members(collection: bpy.types.Collection | None) -> Objects:
    return set(collection.all_objects) if collection else set()


def _shown(layer: bpy.types.LayerCollection) -> Iterator[bpy.types.Object]:
    # Not visible_get(), which follows local view: a window's run must equal one with no window.
    if layer.hide_viewport or layer.collection.hide_viewport:
        return
    if not layer.exclude:
        yield from (obj for obj in layer.collection.objects if not obj.hide_viewport)
    for child in layer.children:
        yield from _shown(child)
