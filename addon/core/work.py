"""Long work as a generator, so that a window can show its progress and stop it."""

import gc
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import TypeVar

JOBS_A_REPORT = 16
"""For work whose single jobs are too short to be worth a yield each."""

Result = TypeVar("Result")
Work = Generator[str, None, Result]
"""Yields what to tell the user every few milliseconds, and returns the result."""


@contextmanager
def quiet_collector() -> Iterator[None]:
    """Pause Python's cycle collector, which takes tens of milliseconds over a long trace.

    A tick makes no cycles, so there is nothing of ours for it to find.
    """
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@quiet_collector()
def finish(work: Work[Result]) -> Result:
    try:
        while True:
            next(work)
    except StopIteration as done:
        result: Result = done.value
        return result
