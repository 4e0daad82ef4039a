"""The job in hand, which decides what the sidebar and the viewport show. No file keeps it."""

from typing import Any, cast

from ..scene.context import Context

SHOT, LEVEL, CHARACTER = "SHOT", "LEVEL", "CHARACTER"


def job_of(context: Context) -> str:
    return str(cast(Any, context.window_manager).traverse_job)
