"""Live Update's preview of the active take."""

from dataclasses import dataclass

import bpy

from ..collision.world import World
from ..core import caches
from ..core.errors import TraverseError
from ..directing import edits
from ..directing.outcomes import Shortfall, ShortfallError
from ..directing.solver import Solver
from ..replay.divergence import Divergence, divergence
from ..replay.rerun import rerun
from ..scene.character import characters
from ..scene.frames import timeline
from ..scene.level import loading
from ..scene.options import scene_options
from ..scene.takes.store import Take
from ..simulation.settings import Settings
from ..simulation.trace import Trace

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


def preview_of(scene: bpy.types.Scene, take: Take) -> Preview | None:
    preview = _previews.get(scene.session_uid) if scene_options(scene).live_update else None
    return preview if preview and preview.take == take.uid else None


def update(scene: bpy.types.Scene, take: Take) -> None:
    try:
        old, settings = take.shown_trace, characters.settings_of(take.character)
        with timeline.preserve_frame(scene):
            world = loading.load_world(scene)
            mode = scene_options(scene).live_mode
            level = object() if world.is_timed else world.contents
            causes = take.key, take.revision, take.pins, settings, mode, level
            last = _previews.get(scene.session_uid)
            if last is None or last.causes != causes:
                trace, refit = _refit(take, world, settings) if mode == "BEATS" else (None, None)
                trace = trace or rerun(old, world, settings)
                _previews[scene.session_uid] = Preview(
                    take.uid, causes, trace, divergence(old, trace), refit=refit
                )
    except TraverseError as error:
        _previews[scene.session_uid] = Preview(take.uid, None, error=str(error))


def _refit(
    take: Take, world: World, settings: Settings
) -> tuple[Trace | None, str | Shortfall | None]:
    solver = Solver(edits.refit(take.shown_trace, world, settings, take.pins))
    work = solver.solve()
    try:
        for _ in range(MOST_TRIES):
            next(work)
    except StopIteration as done:
        return done.value.trace(), done.value.note
    except ShortfallError as error:
        return None, error.shortfall
    return None, solver.shortfall
