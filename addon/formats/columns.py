"""Named arrays and a JSON header as one compact, versioned blob."""

import json
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import checks
from ..core.errors import TraverseError

MAGIC = b"TRVS"
LARGEST_HEADER, LARGEST_UNPACKED = 2**26, 5 * 2**28
"""An hour at the highest tick rate, with a ledge in sight on every tick, is about 1.1 GB."""
_PREFIX = struct.Struct("<4sI")
_LENGTH = struct.Struct("<I")
_TYPES = ("<f8", "<f4", "<i4")
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)

Columns = dict[str, NDArray[Any]]


def to_blob(version: int, header: Mapping[str, Any], columns: Columns, level: int = -1) -> bytes:
    layout = {name: [array.dtype.str, array.shape] for name, array in columns.items()}
    text = json.dumps({**header, "columns": layout}).encode()
    _check_size(len(text), LARGEST_HEADER)
    _check_size(sum(array.nbytes for array in columns.values()))
    # Byte by byte down each column: the high bytes of a smooth value repeat, and compress away.
    planes = (np.ascontiguousarray(array).view(np.uint8).T.tobytes() for array in columns.values())
    body = b"".join([_LENGTH.pack(len(text)), text, *planes])
    return _PREFIX.pack(MAGIC, version) + zlib.compress(body, level)


def from_blob(blob: bytes, newest: int) -> tuple[int, dict[str, Any], Columns]:
    """The version, the header and the columns. Damage raises whatever it leads to."""
    magic, version = _PREFIX.unpack_from(blob)
    if magic != MAGIC:
        raise TraverseError("its data is damaged")
    checks.format_version(version, newest)
    inflater = zlib.decompressobj()

    def inflate(size: int) -> bytes:
        """No more is unpacked than the header has promised, and that is checked first."""
        return inflater.decompress(inflater.unconsumed_tail, size) if size > 0 else b""

    [length] = _LENGTH.unpack(inflater.decompress(blob[_PREFIX.size :], _LENGTH.size))
    _check_size(length, LARGEST_HEADER)
    header = json.loads(inflate(length))
    layout = {
        name: (np.dtype(_TYPES[_TYPES.index(type_name)]), rows, width)
        for name, (type_name, (rows, width)) in header.pop("columns").items()
    }
    _check_size(sum(abs(kind.itemsize * rows * width) for kind, rows, width in layout.values()))
    columns = {}
    for name, (dtype, rows, width) in layout.items():
        planes = np.frombuffer(inflate(dtype.itemsize * rows * width), np.uint8)
        columns[name] = planes.reshape(width * dtype.itemsize, rows).T.copy().view(dtype)
    if inflate(1) or not inflater.eof:
        raise TraverseError("its data is damaged")
    return version, header, columns


@contextmanager
def damage_as_an_error() -> Iterator[None]:
    """For reading a blob, and making something of what it holds."""
    try:
        yield
    except (*_DAMAGE, struct.error, zlib.error):
        raise TraverseError("its data is damaged") from None


def _check_size(size: int, most: int = LARGEST_UNPACKED) -> None:
    if size > most:
        raise TraverseError(
            f"its data would take {size // 2**20:,} MB unpacked, and the limit is {most // 2**20:,}"
        )
