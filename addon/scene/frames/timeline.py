"""Visit other frames of a scene, and leave no sign of it."""

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

import bpy
import numpy as np

from ..context import current
from .animated_values import AnimatedValues
from .frame_handlers import has_scripts
from .poses import Pose, pose_of, set_pose

Kept = TypeVar("Kept")


def current_frame(scene: bpy.types.Scene) -> float:
    """The frame that keys are read on, which Time Stretching makes other than the timeline's."""
    return (scene.frame_current + scene.frame_subframe) / stretch(scene)


def set_frame(scene: bpy.types.Scene, frame: float) -> None:
    whole = math.floor(frame + 1e-9)
    scene.frame_set(whole, subframe=max(0.0, frame - whole))


def as_stored(frame: float) -> float:
    """Equal for frames that differ only by rounding, and that Blender cannot tell apart."""
    whole = math.floor(frame + 1e-9)
    return whole + float(np.float32(frame - whole)) if frame - whole > 1e-9 else whole


def stretch(scene: bpy.types.Scene) -> float:
    """The timeline's frames for each frame of the keys."""
    return scene.render.frame_map_new / scene.render.frame_map_old


def frame_range(scene: bpy.types.Scene) -> tuple[float, float]:
    """The scene's first and last, as frames of the keys. The first is a whole one."""
    return float(math.ceil(scene.frame_start / stretch(scene))), scene.frame_end / stretch(scene)


def view_layer_of(scene: bpy.types.Scene) -> bpy.types.ViewLayer:
    """The one that the window shows, or would on changing to that scene."""
    return scene.view_layers.get(current().view_layer.name) or default_view_layer(scene)


def default_view_layer(scene: bpy.types.Scene) -> bpy.types.ViewLayer:
    return next((layer for layer in scene.view_layers if layer.use), scene.view_layers[0])


def depsgraph_of(scene: bpy.types.Scene) -> bpy.types.Depsgraph:
    """The scene as the viewport evaluates it, brought up to date."""
    if scene == current().scene:
        return bpy.context.evaluated_depsgraph_get()
    with bpy.context.temp_override(scene=scene, view_layer=view_layer_of(scene)):
        return bpy.context.evaluated_depsgraph_get()


class FrameGuard:
    """Lets work visit other frames of a scene, and puts the file back as it was when it ends."""

    def __init__(self, scene: bpy.types.Scene) -> None:
        self.scene = scene
        self.home = scene.frame_current + scene.frame_subframe
        self.rekeyed: list[Any] = []
        self._before: tuple[int, float, int] | None = None
        self._values: AnimatedValues | None = None
        self._poses: dict[int, Pose] = {}
        self._hidden: dict[int, bool] = {}
        self._kept: dict[Hashable, Any] = {}
        self._endings = ExitStack()
        if scene != current().scene:
            self.keep_values()  # Its graph may be out of date, and be evaluated at any moment.

    def keep_pose(self, obj: bpy.types.Object) -> None:
        if obj.session_uid not in self._poses:
            self._poses[obj.session_uid] = pose_of(obj)

    def keep_values(self) -> None:
        """Call it before Blender evaluates animation in any active graph."""
        if self._values is None:
            self._values = AnimatedValues()
            for obj in self.scene.objects if has_scripts() else ():  # A script may write to any.
                self.keep_pose(obj)
                self._hidden[obj.session_uid] = obj.hide_viewport

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Something that is made once for as long as the guard lasts."""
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
        set_frame(scene, frame * stretch(scene))

    def end(self) -> None:
        try:
            self._endings.close()
        finally:
            self._go_home()

    def _go_home(self) -> None:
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
            if self._hidden.get(obj.session_uid, obj.hide_viewport) != obj.hide_viewport:
                obj.hide_viewport = not obj.hide_viewport
        for animation in filter(None, (block.animation_data for block in self.rekeyed)):
            animation.use_nla = animation.use_nla  # This has Blender evaluate its keys again.
        if self._values or self._poses or self.rekeyed:
            depsgraph_of(scene)


_under_way: dict[int, FrameGuard] = {}


@contextmanager
def preserve_frame(scene: bpy.types.Scene) -> Iterator[FrameGuard]:
    """Join the guard that is in force, or make one. Saving the file's values is what costs."""
    key = scene.session_uid
    if key in _under_way:
        yield _under_way[key]
        return
    with preserve_frame_within(scene) as _under_way[key]:
        try:
            yield _under_way[key]
        finally:
            del _under_way[key]


@contextmanager
def preserve_frame_within(scene: bpy.types.Scene) -> Iterator[FrameGuard]:
    """One that is over when this is, even if another is under way."""
    guard = FrameGuard(scene)
    try:
        yield guard
    finally:
        with suppress(ReferenceError):  # The file was closed on the way.
            guard.end()


def show_new_keys(scene: bpy.types.Scene, *blocks: Any) -> None:
    """Their keys have changed, so a guard must not leave them with the values that they had."""
    with preserve_frame(scene) as guard:
        guard.rekeyed += blocks
