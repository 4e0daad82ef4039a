"""Visit other frames of a scene, and leave no sign of it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy

from .context import current

CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
DELTAS = ("delta_location", "delta_scale")
Pose = dict[str, list[tuple[float, ...]]]


def current_frame(scene: bpy.types.Scene) -> float:
    """The frame that keys are read on, which Time Stretching makes other than the timeline's."""
    return (scene.frame_current + scene.frame_subframe) / _stretch(scene)


def _stretch(scene: bpy.types.Scene) -> float:
    return scene.render.frame_map_new / scene.render.frame_map_old


def view_layer_of(scene: bpy.types.Scene) -> bpy.types.ViewLayer:
    return current().view_layer if scene == current().scene else scene.view_layers[0]


def depsgraph_of(scene: bpy.types.Scene) -> bpy.types.Depsgraph:
    """The scene as the viewport evaluates it, brought up to date."""
    if scene == current().scene:
        return bpy.context.evaluated_depsgraph_get()
    with bpy.context.temp_override(scene=scene, view_layer=view_layer_of(scene)):
        return bpy.context.evaluated_depsgraph_get()


class Excursion:
    """A spell away from the scene's frame, which ends with the scene as it was.

    That includes poses: an animated object that was moved but not yet keyed would otherwise snap
    back at the first change of frame.
    """

    def __init__(self, scene: bpy.types.Scene) -> None:
        self.scene = scene
        self._home: tuple[int, float] | None = None
        self._poses: dict[int, Pose] = {}
        self._stand_ins: dict[bpy.types.Object, bpy.types.Object] = {}

    def keep_pose(self, obj: bpy.types.Object) -> None:
        if obj.session_uid not in self._poses:
            self._poses[obj.session_uid] = pose_of(obj)

    def go_to(self, frame: float) -> None:
        scene = self.scene
        if self._home is None:
            self._home = scene.frame_current, scene.frame_subframe
            for obj in scene.objects:
                if obj.animation_data:
                    self.keep_pose(obj)
        frame *= _stretch(scene)
        whole = math.floor(frame + 1e-9)
        scene.frame_set(whole, subframe=max(0.0, frame - whole))

    def be_on(self, frame: float) -> None:
        """Go to a frame, unless it is the one on screen, which is then left just as it is."""
        if frame != current_frame(self.scene):
            self.go_to(frame)

    def stand_in(self, obj: bpy.types.Object) -> bpy.types.Object:
        """A copy of an object that Blender evaluates, as it does not one that is switched off."""
        if obj not in self._stand_ins:
            copy = self._stand_ins[obj] = obj.copy()
            copy.hide_viewport = False
            self.scene.collection.objects.link(copy)
        return self._stand_ins[obj]

    def shown(self, obj: bpy.types.Object) -> bpy.types.Object:
        """An object if it is in view, or else its stand-in. Only those have instances."""
        return obj if obj.visible_get(view_layer=view_layer_of(self.scene)) else self.stand_in(obj)

    def drop_stand_ins(self) -> None:
        copies, self._stand_ins = list(self._stand_ins.values()), {}
        if copies:
            bpy.data.batch_remove(copies)

    def evaluated(self, obj: bpy.types.Object, depsgraph: Any = None) -> bpy.types.Object:
        """An object as it is on this frame, whether or not it is switched on."""
        found = self._stand_ins.get(obj, obj).evaluated_get(depsgraph or depsgraph_of(self.scene))
        if found.is_evaluated:
            return found
        copy = self.stand_in(obj)
        depsgraph_of(self.scene)
        copy.hide_set(True, view_layer=view_layer_of(self.scene))
        return copy.evaluated_get(depsgraph_of(self.scene))

    def end(self) -> None:
        self.drop_stand_ins()
        if self._home is not None:
            self.scene.frame_set(self._home[0], subframe=self._home[1])
        for obj in self.scene.objects if self._poses else ():
            if pose := self._poses.get(obj.session_uid):
                set_pose(obj, pose)
        depsgraph_of(self.scene)


def pose_of(obj: bpy.types.Object) -> Pose:
    """The channels of an object, under the empty name, and of each of its bones."""
    return {
        name: [getattr(item, channel)[:] for channel in _channels(name)]
        for name, item in _posable(obj)
    }


def set_pose(obj: bpy.types.Object, pose: Pose) -> None:
    for name, item in _posable(obj):
        for channel, value in zip(_channels(name), pose.get(name, ()), strict=False):
            if getattr(item, channel)[:] != tuple(value):
                setattr(item, channel, value)


def _channels(bone: str) -> tuple[str, ...]:
    return CHANNELS if bone else (*CHANNELS, *DELTAS)


def _posable(obj: bpy.types.Object) -> list[tuple[str, Any]]:
    return [("", obj), *(obj.pose.bones.items() if obj.pose else ())]


_under_way: dict[int, Excursion] = {}


@contextmanager
def excursion(scene: bpy.types.Scene) -> Iterator[Excursion]:
    """Join the excursion that is under way, or make one. Coming back costs a change of frame."""
    key = scene.session_uid
    if key in _under_way:
        yield _under_way[key]
        return
    _under_way[key] = Excursion(scene)
    try:
        yield _under_way[key]
    finally:
        with suppress(ReferenceError):  # The file was closed on the way.
            _under_way.pop(key).end()
