"""The sidebar's state on the window manager: the job in hand, and the list of tests."""

from typing import Any, cast

import bpy
from bpy.props import EnumProperty

from ..addon.live import listed_tests
from ..addon.overlay.jobs import CHARACTER, LEVEL, SHOT, job_of
from ..addon.scene.context import redraw_everywhere

__all__ = ["CHARACTER", "LEVEL", "SHOT", "attach", "detach", "job_of"]

JOBS = (
    (SHOT, "Shot", "Takes: direct, bake and export them"),
    (LEVEL, "Level", "Maps, routes, tests and roles"),
    (CHARACTER, "Character", "How it moves, and its rig"),
)


def attach() -> None:
    cast(Any, bpy.types.WindowManager).traverse_job = cast(Any, EnumProperty)(
        name="Job",
        items=JOBS,
        options={"SKIP_SAVE"},
        update=lambda _, _context: redraw_everywhere(),
    )
    listed_tests.attach()


def detach() -> None:
    listed_tests.detach()
    del cast(Any, bpy.types.WindowManager).traverse_job
