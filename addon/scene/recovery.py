"""Keep the inputs of a play on disk as it goes, since Blender does not autosave during one.

A journal is lines of JSON. The first is a route with no steps. Each later one gives the steps from
some tick on, replacing any that a rewind has taken back, and the place that they led to.
"""

import dataclasses
import hashlib
import json
import math
import uuid
from contextlib import suppress
from pathlib import Path

import bpy

from ..errors import TraverseError
from ..movement import checks
from ..movement.commands import Command
from ..movement.controller import Controller
from ..movement.parting import APART
from ..movement.trace import Trace
from ..routes.recording import Recording
from ..routes.route import read_route, route_of
from . import characters, takes, timeline
from .level import loading
from .names import SceneNames
from .profile import user_folder

FOLDER = "recovery"
INTERVAL = 1.0
"""Seconds of play that can be lost."""


class Journal:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._kept = self._last_try = 0
        self._path = user_folder(FOLDER) / f"{_file_key()}-{uuid.uuid4().hex}.jsonl"

    def keep_up(self) -> None:
        """Call it after each rewind, and as time passes."""
        ticks = len(self._trace.commands)
        self._kept, self._last_try = min(self._kept, ticks), min(self._last_try, ticks)
        if ticks - self._last_try >= INTERVAL * self._trace.tick_rate:
            self.write()

    def write(self) -> None:
        # Another Blender with the same file open may have taken the journal for a lost one.
        is_new = not self._path.exists()
        first, trace = 0 if is_new else self._kept, self._trace
        route = route_of(dataclasses.replace(trace, commands=trace.commands[first:]))
        lines: list[object] = [route | {"steps": []}] if is_new else []
        lines.append([first, route["steps"], trace.states[-1].position])
        self._last_try = len(trace.commands)
        # A full disk is no reason to stop a play, which is still kept when it ends.
        with suppress(OSError):
            user_folder(FOLDER, create=True)
            with self._path.open("a", encoding="utf-8") as file:
                file.writelines(json.dumps(line) + "\n" for line in lines)
            self._kept = len(trace.commands)

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def interrupted() -> list[Path]:
    """The journals that plays of the open file have left behind."""
    return sorted(user_folder(FOLDER).glob(f"{_file_key()}-*.jsonl"))


def recover(root: bpy.types.Object, path: Path) -> takes.Take:
    scene = characters.scene_of(root)
    with checks.place(f"{path} cannot be recovered"), timeline.excursion(scene):
        commands: list[Command] = []
        end = None
        try:
            # The last line is empty, or was cut short.
            head, *parts = map(json.loads, path.read_bytes().split(b"\n")[:-1])
            route = read_route(head, SceneNames(scene))
            for first, steps, *place in parts:
                end = checks.point(place[0], "its end") if place else None
                del commands[first:]
                for step in read_route(head | {"steps": steps}, SceneNames(scene)).steps:
                    plain = step.command._replace(calls=())
                    commands += [step.command, *[plain] * (step.ticks - 1)]
        except (OSError, TypeError, ValueError):
            raise TraverseError("it is damaged") from None
        world = loading.load_world(scene)
        controller = Controller(world, route.settings, route.start, route.frame)
        for command in commands:
            controller.tick(command)
    take = takes.add_take(root, Recording(controller.trace), "Recovered")
    if end and math.dist(end, controller.state.position) > APART:
        take.item.note = (
            f"The level is not as it was: the play ended at {checks.coordinates(end)}. "
            "Put back any edits that were lost, then use Run Again"
        )
    path.unlink()
    return take


def _file_key() -> str:
    return hashlib.sha256(bpy.data.filepath.encode(errors="replace")).hexdigest()[:16]
