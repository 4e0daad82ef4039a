"""Follow edits to the scene and changes of frame, and bring what is drawn up to date."""

from contextlib import suppress
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..core.errors import TraverseError
from ..live import findings, previews
from ..play.session import Session
from ..scene.character import characters
from ..scene.context import current
from ..scene.frames import timeline
from ..scene.options import scene_options
from ..scene.takes import store
from . import role_marks

_busy: list[bool] = []


def _update_now() -> None:
    context = current()
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
    root = None
    with suppress(TraverseError):
        root = characters.active_character(context)
    if Session.current:
        return
    # Visiting other frames makes changes of its own, which must not ask for another update.
    _busy.append(True)
    try:
        if findings.follow_changes(context.scene):
            findings.refresh(context.scene, root)
        if scene_options(context.scene).live_update and root and (take := store.active_take(root)):
            previews.update(context.scene, take)
    finally:
        timeline.depsgraph_of(context.scene)
        _busy.clear()


@persistent  # type: ignore[untyped-decorator]
def _scene_changed(scene: bpy.types.Scene, depsgraph: Any = None) -> None:
    if not (depsgraph and role_marks.outlasts(scene, depsgraph.updates)):
        role_marks.forget()
    is_on = scene.is_property_set("traverse") and (
        scene_options(scene).live_update or findings.follow_changes(scene)
    )
    # A handler may not change the scene, and a drag sends many changes for each redraw.
    if is_on and not (_busy or Session.current or bpy.app.timers.is_registered(_update_now)):
        bpy.app.timers.register(_update_now)


@persistent  # type: ignore[untyped-decorator]
def _frame_changed(scene: bpy.types.Scene, _depsgraph: Any = None) -> None:
    """The arcs and the movers' tint are of one frame. They would slow playback, so sit it out."""
    role_marks.forget(only_movers=True)
    if scene.is_property_set("traverse") and findings.follow_frames(scene) and not _busy:
        if any(window.screen.is_animation_playing for window in current().window_manager.windows):
            findings.of(scene).arcs, findings.of(scene).moving_colliders = [], ()
        else:
            _scene_changed(scene)


@persistent  # type: ignore[untyped-decorator]
def _file_loaded(*_: object) -> None:
    _scene_changed(current().scene)


@persistent  # type: ignore[untyped-decorator]
def _undone(*_: object) -> None:
    role_marks.forget()  # It holds objects, which undo makes anew.


def _handlers() -> list[tuple[Any, Any]]:
    handlers = bpy.app.handlers
    return [
        (handlers.depsgraph_update_post, _scene_changed),
        (handlers.frame_change_post, _frame_changed),
        (handlers.animation_playback_post, _scene_changed),
        (handlers.undo_post, _undone),
        (handlers.redo_post, _undone),
        (handlers.load_post, _file_loaded),
    ]


def attach() -> None:
    for listeners, handler in _handlers():
        listeners.append(handler)


def detach() -> None:
    for listeners, handler in _handlers():
        if handler in listeners:  # Scripts often clear these lists.
            listeners.remove(handler)
    if bpy.app.timers.is_registered(_update_now):
        bpy.app.timers.unregister(_update_now)
