"""Tell from how an object is set up whether it moves, or changes shape, as the frames pass."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from . import compat

TRANSFORM_PATHS = ("location", "rotation_", "scale", "delta_", "constraints[")
TIMED_CONSTRAINTS = {
    "FOLLOW_PATH",
    "TRANSFORM_CACHE",
    "CAMERA_SOLVER",
    "OBJECT_SOLVER",
    "FOLLOW_TRACK",
}
TIMED_MODIFIERS = {
    *("BUILD", "CLOTH", "DYNAMIC_PAINT", "EXPLODE", "FLUID", "MESH_CACHE"),
    *("MESH_SEQUENCE_CACHE", "OCEAN", "PARTICLE_SYSTEM", "SOFT_BODY", "WAVE"),
}
TIMED_NODES = {"GeometryNodeInputSceneTime", "GeometryNodeSimulationOutput"}


class Survey:
    """Remembers its answers, so make a new one after the scene changes."""

    def __init__(self) -> None:
        self._moves: dict[bpy.types.Object, bool] = {}
        self._scatters: dict[bpy.types.Object, bool] = {}
        self._deforms: dict[Any, bool] = {}

    def moves(self, obj: bpy.types.Object | None) -> bool:
        if obj is None:
            return False
        if obj not in self._moves:
            self._moves[obj] = False  # Ends a loop of constraints.
            self._moves[obj] = self._can_move(obj)
        return self._moves[obj]

    def _can_move(self, obj: Any) -> bool:
        if obj.animation_data and _changes(obj, TRANSFORM_PATHS):
            return True
        if (body := obj.rigid_body) and body.type == "ACTIVE" and not body.kinematic:
            # Physics can be asked about any frame only once it is baked.
            worlds = [scene.rigidbody_world for scene in obj.users_scene]
            return any(world and world.point_cache.is_baked for world in worlds)
        for constraint in obj.constraints:
            targets = [
                *_objects_of(constraint),
                *(t.target for t in getattr(constraint, "targets", ())),
            ]
            is_timed = constraint.type in TIMED_CONSTRAINTS
            if constraint.enabled and (is_timed or any(map(self._changes_at_all, targets))):
                return True
        return self.is_carried(obj)

    def is_carried(self, obj: Any) -> bool:
        """Whether its parent moves it."""
        parent = obj.parent
        if parent and (obj.parent_type != "OBJECT" or parent.type == "CURVE"):
            return self._changes_at_all(parent)
        return self.moves(parent)

    def _changes_at_all(self, obj: Any) -> bool:
        return obj is not None and (self.moves(obj) or self.deforms(obj))

    def deforms(self, obj: Any) -> bool:
        """Whether its shape, its bones or its instances can change."""
        if obj not in self._deforms:
            self._deforms[obj] = False
            self._deforms[obj] = self._can_deform(obj)
        return self._deforms[obj]

    def _can_deform(self, obj: Any) -> bool:
        if obj.animation_data and _changes(obj, ("modifiers[", "pose.", "hide_viewport")):
            return True
        if any(_changes(data) for data in (obj.data, getattr(obj.data, "shape_keys", None))):
            return True
        for bone in obj.pose.bones if obj.pose else ():
            if any(self.moves(target) for c in bone.constraints for target in _objects_of(c)):
                return True
        for modifier in obj.modifiers:
            if not modifier.show_viewport:
                continue
            # An armature that carries its mesh as a child does not bend it by moving.
            others = [
                other
                for other in _objects_of(modifier)
                if self.deforms(other) or (other != obj.parent and self.moves(other))
            ]
            tree = getattr(modifier, "node_group", None)
            if others or modifier.type in TIMED_MODIFIERS or (tree and self._is_timed(tree)):
                return True
        return False

    def has_moving_instances(self, obj: Any) -> bool:
        """Whether the things that it instances can move apart from it."""
        if obj not in self._scatters:
            self._scatters[obj] = False
            members = obj.instance_collection.all_objects if obj.instance_collection else ()
            self._scatters[obj] = (bool(obj.modifiers) and self.deforms(obj)) or any(
                self.moves(member) or self.has_moving_instances(member) for member in members
            )
        return self._scatters[obj]

    def _is_timed(self, tree: Any) -> bool:
        if tree not in self._deforms:
            self._deforms[tree] = False
            self._deforms[tree] = _changes(tree) or any(map(self._is_timed_node, tree.nodes))
        return self._deforms[tree]

    def _is_timed_node(self, node: Any) -> bool:
        inner = getattr(node, "node_tree", None)
        objects = (socket.default_value for socket in node.inputs if socket.type == "OBJECT")
        is_timed = node.bl_idname in TIMED_NODES or (inner and self._is_timed(inner))
        return bool(is_timed or any(map(self._changes_at_all, objects)))


def _objects_of(settings: Any) -> Iterator[bpy.types.Object]:
    for declared in settings.bl_rna.properties:
        is_object = declared.type == "POINTER" and declared.fixed_type.identifier == "Object"
        if is_object and (target := getattr(settings, declared.identifier)):
            yield target


def _changes(data: Any, paths: tuple[str, ...] = ("",)) -> bool:
    """Whether keys or drivers change any property under these paths."""
    animation = getattr(data, "animation_data", None)
    if animation is None:
        return False
    if any(driver.data_path.startswith(paths) and not driver.mute for driver in animation.drivers):
        return True
    tracks = [track for track in animation.nla_tracks if not track.mute]
    strips = [strip for track in tracks for strip in track.strips if not strip.mute]
    if any(strip.action is None for strip in strips):
        return True
    actions = [*(strip.action for strip in strips), *filter(None, [animation.action])]
    curves = (curve for action in actions for curve in compat.all_fcurves(action))
    # Strips blend in and out, so under them even a flat curve is a change.
    return any(
        c.data_path.startswith(paths) and not c.mute and (strips or _varies(c)) for c in curves
    )


def _varies(curve: Any) -> bool:
    points = curve.keyframe_points
    values = np.empty((3, 2 * len(points)), np.float32)
    for row, name in zip(values, ("co", "handle_left", "handle_right"), strict=True):
        points.foreach_get(name, row)
    return bool(
        curve.modifiers or curve.sampled_points or (len(points) and np.ptp(values[:, 1::2]))
    )
