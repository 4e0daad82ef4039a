"""Follow edits to the scene, with Live Update's preview of the active take and the jump arcs."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..collision.world import World
from ..core import caches
from ..core.errors import TraverseError
from ..directing import edits
from ..directing.outcomes import Shortfall, ShortfallError
from ..directing.solver import Solver
from ..play.session import Session
from ..replay.divergence import Divergence, divergence
from ..replay.rerun import rerun
from ..scene.character import characters
from ..scene.context import current
from ..scene.frames import timeline
from ..scene.level import loading
from ..scene.options import scene_options
from ..scene.takes import store
from ..scene.takes.store import Take
from ..simulation.settings import Settings
from ..simulation.trace import Trace
from . import findings, role_marks

MOST_TRIES = 16
"""Of the solver, for each change. Refit itself tries harder."""


@dataclass(frozen=True)
class Preview:
    take: str
    causes: object
    """All that went into it. Most changes to a scene, such as a selection, change none of it."""
    trace: Trace | None = None
    divergence: Divergence | None = None
    error: str = ""
    refit: str | Shortfall | None = None
    """The note of the refit that it is, or why it is not one."""


_previews: dict[int, Preview] = caches.of_the_file({})
_busy: list[bool] = []


def preview_of(scene: bpy.types.Scene, take: Take) -> Preview | None:
    preview = _previews.get(scene.session_uid) if scene_options(scene).live_update else None
    return preview if preview and preview.take == take.uid else None


def update(scene: bpy.types.Scene, take: Take) -> None:
    try:
        old, settings = take.shown_trace, characters.settings_of(take.character)
        with timeline.preserve_frame(scene):
            world = loading.load_world(scene)
            mode = scene_options(scene).live_mode
            causes = (take.revision, settings, mode, object() if world.is_timed else world.contents)
            last = _previews.get(scene.session_uid)
            if last is None or last.causes != causes:
                trace, refit = _refit(old, world, settings) if mode == "BEATS" else (None, None)
                trace = trace or rerun(old, world, settings)
                _previews[scene.session_uid] = Preview(
                    take.uid, causes, trace, divergence(old, trace), refit=refit
                )
    except TraverseError as error:
        _previews[scene.session_uid] = Preview(take.uid, None, error=str(error))


def _refit(
    old: Trace, world: World, settings: Settings
) -> tuple[Trace | None, str | Shortfall | None]:
    solver = Solver(edits.refit(old, world, settings))
    work = solver.solve()
    try:
        for _ in range(MOST_TRIES):
            next(work)
    except StopIteration as done:
        return done.value.trace(), done.value.note
    except ShortfallError as error:
        return None, error.shortfall
    return None, solver.shortfall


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
            update(context.scene, take)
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
