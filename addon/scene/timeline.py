"""Visit other frames of a scene, and leave no sign of it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from .context import current

CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")


def current_frame(scene: bpy.types.Scene) -> float:
    return scene.frame_current + scene.frame_subframe


def go_to(scene: bpy.types.Scene, frame: float) -> None:
    whole = math.floor(frame + 1e-6)
    scene.frame_set(whole, subframe=max(0.0, frame - whole))


def view_layer_of(scene: bpy.types.Scene) -> bpy.types.ViewLayer:
    return current().view_layer if scene == current().scene else scene.view_layers[0]


def depsgraph_of(scene: bpy.types.Scene) -> bpy.types.Depsgraph:
    """The scene as the viewport evaluates it, brought up to date."""
    if scene == current().scene:
        return bpy.context.evaluated_depsgraph_get()
    with bpy.context.temp_override(scene=scene, view_layer=view_layer_of(scene)):
        return bpy.context.evaluated_depsgraph_get()


class Bookmark:
    """A scene's frame, and the poses that a change of frame would overwrite.

    An animated object that was moved but not yet keyed snaps back when the frame changes.
    """

    def __init__(self, scene: bpy.types.Scene, also: tuple[bpy.types.Object, ...] = ()) -> None:
        self._scene = scene
        self._frame, self._subframe = scene.frame_current, scene.frame_subframe
        self._poses: dict[int, dict[str, list[tuple[float, ...]]]] = {
            obj.session_uid: {
                name: [tuple(getattr(item, channel)) for channel in CHANNELS]
                for name, item in _posable(obj)
            }
            for obj in scene.objects
            if obj.animation_data or obj in also
        }

    def restore(self) -> None:
        self._scene.frame_set(self._frame, subframe=self._subframe)
        for obj in self._scene.objects:
            if poses := self._poses.get(obj.session_uid):
                for name, item in _posable(obj):
                    for channel, value in zip(CHANNELS, poses.get(name, ()), strict=False):
                        if tuple(getattr(item, channel)) != value:
                            setattr(item, channel, value)
        depsgraph_of(self._scene)


def _posable(obj: bpy.types.Object) -> list[tuple[str, Any]]:
    return [("", obj), *(obj.pose.bones.items() if obj.pose else ())]


@contextmanager
def visiting(scene: bpy.types.Scene, frame: float) -> Iterator[None]:
    """Be on a frame for a while. The frame that is on screen is left just as it is."""
    if frame == current_frame(scene):
        depsgraph_of(scene)
        yield
        return
    with excursion(scene):
        go_to(scene, frame)
        yield


@contextmanager
def excursion(scene: bpy.types.Scene) -> Iterator[None]:
    bookmark = Bookmark(scene)
    try:
        yield
    finally:
        bookmark.restore()
