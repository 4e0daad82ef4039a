"""Find what can change as the frames pass, by what Blender evaluates again on a change of frame."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from .. import timeline
from ..animated_values import drivers_of, keyed_curves_of, points_of
from ..evaluation import instanced_children, kit_of
from .selection import Objects, has_keyed_visibility

TRANSFORM_PATHS = ("location", "rotation_", "scale", "delta_")


@dataclass
class Changes:
    moved: Objects = field(default_factory=set)
    reshaped: Objects = field(default_factory=set)
    scripted: Objects = field(default_factory=set)
    """Changed by a script that runs on each change of frame."""
    _parts: dict[Any, Objects] = field(default_factory=dict)

    def watch(self, view_layer: bpy.types.ViewLayer, set_frame: Callable[[], object]) -> None:
        """Add what is evaluated again by a change of frame, in a graph that is up to date."""

        def listen(_scene: bpy.types.Scene, depsgraph: Any) -> None:
            for update in depsgraph.updates if depsgraph.view_layer.name == view_layer.name else ():
                obj = update.id.original
                if isinstance(obj, bpy.types.Object):
                    if update.is_updated_geometry or has_keyed_visibility(obj):
                        self.reshaped.add(obj)
                    if update.is_updated_transform:
                        self.moved.add(obj)

        handlers: Any = bpy.app.handlers.frame_change_post
        handlers.append(listen)
        try:
            set_frame()
        finally:
            handlers.remove(listen)

    def watch_scratch(self, scratch: bpy.types.Scene, frame: int) -> None:
        with timeline.without_frame_handlers():
            self.watch(scratch.view_layers[0], lambda: scratch.frame_set(frame))

    def moves(self, obj: bpy.types.Object) -> bool:
        return obj in self.scripted or (obj in self.moved and not stays_put(obj))

    def changes(self, obj: bpy.types.Object) -> bool:
        return obj in self.reshaped or self.moves(obj)

    def changing_parts(self, obj: bpy.types.Object) -> Objects:
        """Those of the objects that it instances which change apart from it."""
        key = obj if obj.instance_type != "COLLECTION" else obj.instance_collection
        if key not in self._parts:
            parts = [*kit_of(obj), *instanced_children(obj)]
            for system in obj.particle_systems:
                chosen: Any = system.settings
                parts += (
                    chosen.instance_collection.all_objects if chosen.instance_collection else ()
                )
                parts += filter(None, [chosen.instance_object])
            self._parts[key] = {p for p in parts if self.changes(p) or has_keyed_visibility(p)}
        return self._parts[key]


def changes_in(scene: bpy.types.Scene) -> Changes:
    """Of what the scene shows. This puts every animated value on its keys."""
    layer, changes, by_scripts = timeline.view_layer_of(scene), Changes(), Changes()
    timeline.depsgraph_of(scene)

    def set_frame() -> None:
        camera = scene.camera  # A marker may switch it.
        scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
        if scene.camera != camera:
            scene.camera = camera

    with timeline.without_frame_handlers() as scripts:
        changes.watch(layer, set_frame)
    if scripts:
        by_scripts.watch(layer, set_frame)
        changes.scripted = by_scripts.moved - changes.moved
        changes.scripted |= by_scripts.reshaped - changes.reshaped
        changes.scripted |= {each for obj in changes.scripted for each in obj.children_recursive}
        changes.reshaped |= by_scripts.reshaped
    return changes


def stays_put(obj: Any) -> bool:
    """Whether it is sure to, though Blender evaluates it again: one key is enough for that."""
    animation, body = obj.animation_data, obj.rigid_body
    if obj.constraints or (body and body.type == "ACTIVE") or (animation and animation.nla_tracks):
        return False
    keyed = (curve for curve in keyed_curves_of(obj) if curve.data_path.startswith(TRANSFORM_PATHS))
    is_driven = any(curve.data_path.startswith(TRANSFORM_PATHS) for curve in drivers_of(obj))
    return not (is_driven or any(map(_varies, keyed)) or is_carried(obj))


def is_carried(obj: Any) -> bool:
    """Whether its parent may move it."""
    parent = obj.parent
    is_plain = parent and obj.parent_type == "OBJECT" and parent.type != "CURVE"
    return bool(parent) and not (is_plain and stays_put(parent))


def _varies(curve: Any) -> bool:
    values = points_of(curve)[..., 1]
    return bool(curve.modifiers or curve.sampled_points or (values.size and np.ptp(values)))
