"""The job in hand, which decides the panels that the sidebar shows. No file keeps it."""

from typing import Any, cast

import bpy
from bpy.props import EnumProperty

from ..addon.scene.context import Context

SHOT, LEVEL, CHARACTER = "SHOT", "LEVEL", "CHARACTER"
JOBS = (
    (SHOT, "Shot", "Takes: direct, bake and export them"),
    (LEVEL, "Level", "Roles, maps, routes and tests"),
    (CHARACTER, "Character", "How it moves, and its rig"),
)


def job_of(context: Context) -> str:
    return str(cast(Any, context.window_manager).traverse_job)


def attach() -> None:
    job = cast(Any, EnumProperty)(name="Job", items=JOBS, options={"SKIP_SAVE"})
    cast(Any, bpy.types.WindowManager).traverse_job = job


def detach() -> None:
    del cast(Any, bpy.types.WindowManager).traverse_job
