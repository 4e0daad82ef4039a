"""What Blender's own operators print and raise, cut down to what a user needs."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path


@contextmanager
def silence() -> Iterator[None]:
    """Importers and exporters print their progress, and tracebacks, from C as well as Python."""
    streams = sys.stdout, sys.stderr
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere, ExitStack() as undo:
        # Python's own streams first: on Windows they write to the console, not to a descriptor,
        # and raise once that has been pointed elsewhere.
        for stream in filter(None, streams):
            stream.flush()
        undo.enter_context(redirect_stdout(nowhere))
        undo.enter_context(redirect_stderr(nowhere))
        for number in (1, 2):
            with suppress(OSError):  # A Blender with no console has none.
                saved = os.dup(number)
                undo.callback(os.close, saved)
                undo.callback(os.dup2, saved, number)
                os.dup2(nowhere.fileno(), number)
        yield


def cause_of(error: Exception) -> str:
    """The telling line of an operator's failure, which may hold a whole traceback."""
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ") if lines else "no reason given"
