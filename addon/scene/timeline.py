"""Visit other frames of a scene, and leave no sign of it."""

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

import bpy

from .animated_values import AnimatedValues
from .context import current
from .profile import PACKAGE

Kept = TypeVar("Kept")

CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
DELTAS = ("delta_location", "delta_scale")
Pose = dict[str, list[tuple[float, ...]]]


def current_frame(scene: bpy.types.Scene) -> float:
    """The frame that keys are read on, which Time Stretching makes other than the timeline's."""
    return (scene.frame_current + scene.frame_subframe) / stretch(scene)


def stretch(scene: bpy.types.Scene) -> float:
    """The timeline's frames for each frame of the keys."""
    return scene.render.frame_map_new / scene.render.frame_map_old


def view_layer_of(scene: bpy.types.Scene) -> bpy.types.ViewLayer:
    return current().view_layer if scene == current().scene else scene.view_layers[0]


def depsgraph_of(scene: bpy.types.Scene) -> bpy.types.Depsgraph:
    """The scene as the viewport evaluates it, brought up to date."""
    if scene == current().scene:
        return bpy.context.evaluated_depsgraph_get()
    with bpy.context.temp_override(scene=scene, view_layer=view_layer_of(scene)):
        return bpy.context.evaluated_depsgraph_get()


@contextmanager
def without_frame_handlers() -> Iterator[bool]:
    """Gives whether any of them is someone else's."""
    lists: Any = bpy.app.handlers.frame_change_pre, bpy.app.handlers.frame_change_post
    saved = [list(handlers) for handlers in lists]
    for handlers in lists:
        handlers.clear()
    try:
        modules = (getattr(each, "__module__", None) or "" for its in saved for each in its)
        yield not all(module.startswith(f"{PACKAGE}.") for module in modules)
    finally:
        for handlers, kept in zip(lists, saved, strict=True):
            handlers[:0] = kept


class Excursion:
    """A spell of work on other frames of a scene, which ends with the file as it was."""

    def __init__(self, scene: bpy.types.Scene) -> None:
        self.scene = scene
        self.home = scene.frame_current + scene.frame_subframe
        self._before: tuple[int, float, int] | None = None
        self._values: AnimatedValues | None = None
        self._poses: dict[int, Pose] = {}
        self._kept: dict[Hashable, Any] = {}
        self._endings = ExitStack()

    def keep_pose(self, obj: bpy.types.Object) -> None:
        if obj.session_uid not in self._poses:
            self._poses[obj.session_uid] = pose_of(obj)

    def keep_values(self) -> None:
        """Call it before Blender evaluates animation in any active graph."""
        self._values = self._values or AnimatedValues()

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Something that is made once for the whole excursion."""
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]  # type: ignore[no-any-return]

    def on_end(self, undo: Callable[[], object]) -> None:
        self._endings.callback(undo)

    def go_to(self, frame: float) -> None:
        """Change the scene's own frame. An `Evaluator` is cheaper, if nobody is to see it."""
        scene = self.scene
        if self._before is None:
            self.keep_values()
            camera = scene.camera.session_uid if scene.camera else 0  # A marker may switch it.
            self._before = scene.frame_current, scene.frame_subframe, camera
        frame *= stretch(scene)
        whole = math.floor(frame + 1e-9)
        scene.frame_set(whole, subframe=max(0.0, frame - whole))

    def end(self) -> None:
        self._endings.close()
        scene = self.scene
        if self._before:
            frame, subframe, camera = self._before
            scene.frame_set(frame, subframe=subframe)
            if (scene.camera.session_uid if scene.camera else 0) != camera:
                scene.camera = next((o for o in bpy.data.objects if o.session_uid == camera), None)
        if self._values:
            self._values.restore()
        for obj in scene.objects if self._poses else ():
            if pose := self._poses.get(obj.session_uid):
                set_pose(obj, pose)
        if self._values or self._poses:
            depsgraph_of(scene)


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
    """Join the excursion that is under way, or make one. Setting out is what costs."""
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
