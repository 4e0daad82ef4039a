"""Keep the inputs of a play on disk as it goes, since Blender does not autosave during one.

A journal's name says which file it is of. It is held open and locked while its play goes on.
"""

import hashlib
import math
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import bpy

from ...core import checks
from ...core.errors import TraverseError
from ...formats import journals
from ...formats.takes import Recording
from ...replay.divergence import APART
from ...simulation.controller import Controller
from ...simulation.trace import Trace
from ..character import characters
from ..character.followers import root_of
from ..context import current
from ..frames import timeline
from ..level import loading
from ..level.names import SceneNames
from ..profile import user_folder
from . import store

if sys.platform != "win32":
    import fcntl

FOLDER = "recovery"
INTERVAL = 1.0
"""Seconds of play that can be lost."""
UNSAVED = "unsaved"
_PROCESS = uuid.uuid4().hex


class Journal:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._kept = self._last_try = 0
        key = (
            _key(bpy.data.filepath) if bpy.data.filepath else "-".join([UNSAVED, *_unsaved_keys()])
        )
        self._path = user_folder(FOLDER) / f"{key}-{uuid.uuid4().hex}.jsonl"
        self._file: IO[str] | None = None

    def keep_up(self) -> None:
        """Call it after each rewind, and as time passes."""
        ticks = len(self._trace.commands)
        self._kept, self._last_try = min(self._kept, ticks), min(self._last_try, ticks)
        if ticks - self._last_try >= INTERVAL * self._trace.tick_rate:
            self.write()

    def write(self) -> None:
        trace = self._trace
        self._last_try = len(trace.commands)
        # A full disk is no reason to stop a play, which is still kept when it ends.
        with suppress(OSError):
            if self._file is None:
                user_folder(FOLDER, create=True)
                self._file = self._path.open("a", encoding="utf-8")
                print(journals.first_line(trace), file=self._file)
                _lock(self._file)
            print(journals.line_from(trace, self._kept), file=self._file, flush=True)
            self._kept = len(trace.commands)

    def close(self) -> None:
        """Leave it to be recovered."""
        with suppress(OSError):
            if self._file:
                self._file.close()

    def discard(self) -> None:
        self.close()
        with suppress(OSError):
            self._path.unlink()


def interrupted() -> list[Path]:
    """The journals that plays of the open file have left behind."""
    journals, own = left_behind(), _key(bpy.data.filepath)
    if any(path.name.startswith(UNSAVED) for path in journals):
        return [path for path in journals if {own, *_unsaved_keys()} & {*path.name.split("-")}]
    return [path for path in journals if path.name.startswith(own)]


def left_behind() -> list[Path]:
    """Those of any file, but not of a play that is still going on in another Blender."""
    return [path for path in sorted(user_folder(FOLDER).glob("*.jsonl")) if not _is_in_use(path)]


def _lock(file: IO[Any]) -> None:
    if sys.platform != "win32":
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _is_in_use(path: Path) -> bool:
    try:
        if sys.platform == "win32":
            path.rename(path)  # Refused for any file that is open.
        with path.open("rb") as file:
            _lock(file)
    except (BlockingIOError, PermissionError, FileNotFoundError):
        return True
    except OSError:
        pass  # A file system with no locks.
    return False


def recover(root: bpy.types.Object, path: Path) -> store.Take:
    scene = characters.scene_of(root)
    with checks.error_context(f"{path} cannot be recovered"), timeline.preserve_frame(scene):
        try:
            route, commands, end = journals.read_journal(path.read_bytes(), SceneNames(scene))
        except OSError as error:
            raise TraverseError(f"it cannot be read: {error.strerror}") from None
        world = loading.load_world(scene)
        controller = Controller(world, route.settings, route.start, route.frame)
        for command in commands:
            controller.tick(command)
    take = store.add_take(root, Recording(controller.trace), "Recovered")
    if end and math.dist(end, controller.state.position) > APART:
        take.item.note = (
            f"The level is not as it was: the play ended at {checks.coordinates(end)}. "
            "Put back any edits that were lost, then use Run Again"
        )
    path.unlink()
    return take


def _unsaved_keys() -> tuple[str, str]:
    """An unsaved file is known by its scene until it closes, and after that by its level."""
    scene = current().scene
    meshes = (obj for obj in scene.objects if obj.type == "MESH" and not root_of(obj))
    level = sorted(
        (obj.name, len(getattr(obj.data, "vertices", ())), _place(obj)) for obj in meshes
    )
    return _key(f"{_PROCESS} {scene.session_uid}"), _key(repr(level))


def _place(obj: bpy.types.Object) -> list[float]:
    return (
        [] if obj.animation_data else [round(each, 3) for each in (*obj.location[:], *obj.scale[:])]
    )


def _key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
