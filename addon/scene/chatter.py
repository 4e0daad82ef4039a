"""What Blender's own operators print and raise, cut down to what a user needs."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def silence() -> Iterator[None]:
    """Importers and exporters print their progress, and tracebacks, from C as well as Python."""
    streams = {1: sys.stdout, 2: sys.stderr}
    saved = {number: os.dup(number) for number in streams}
    with Path(os.devnull).open("w") as nowhere:
        try:
            for number, stream in streams.items():
                stream.flush()
                os.dup2(nowhere.fileno(), number)
            yield
        finally:
            for number, stream in streams.items():
                stream.flush()
                os.dup2(saved[number], number)
                os.close(saved[number])


def cause_of(error: Exception) -> str:
    """The telling line of an operator's failure, which may hold a whole traceback."""
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ") if lines else "no reason given"
