"""Named arrays and a JSON header as one compact, versioned blob."""

import json
import math
import struct
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import TraverseError
from ..movement import checks

MAGIC = b"TRVS"
LARGEST_UNPACKED = 2**31
_PREFIX = struct.Struct("<4sI")
_LENGTH = struct.Struct("<I")
_TYPES = ("<f8", "<f4", "<i4")

Columns = dict[str, NDArray[Any]]


def to_blob(version: int, header: Mapping[str, Any], columns: Columns) -> bytes:
    layout = {name: [array.dtype.str, array.shape] for name, array in columns.items()}
    text = json.dumps({**header, "columns": layout}).encode()
    # Byte by byte down each column: the high bytes of a smooth value repeat, and compress away.
    planes = (np.ascontiguousarray(array).view(np.uint8).T.tobytes() for array in columns.values())
    body = b"".join([_LENGTH.pack(len(text)), text, *planes])
    return _PREFIX.pack(MAGIC, version) + zlib.compress(body)


def from_blob(blob: bytes, newest: int) -> tuple[dict[str, Any], Columns]:
    """The header and the columns. Damage raises whatever it leads to."""
    magic, version = _PREFIX.unpack_from(blob)
    if magic != MAGIC:
        raise TraverseError("its data is damaged")
    checks.format_version(version, newest)
    inflater = zlib.decompressobj()
    body = inflater.decompress(blob[_PREFIX.size :], LARGEST_UNPACKED)
    if not inflater.eof:
        raise TraverseError("its data is damaged")
    offset = _LENGTH.size + _LENGTH.unpack_from(body)[0]
    header = json.loads(body[_LENGTH.size : offset])
    columns = {}
    for name, (type_name, (rows, width)) in header.pop("columns").items():
        dtype = np.dtype(_TYPES[_TYPES.index(type_name)])
        shape = (width * dtype.itemsize, rows)
        planes = np.frombuffer(body, np.uint8, math.prod(shape), offset).reshape(shape)
        columns[name] = planes.T.copy().view(dtype)
        offset += planes.size
    return header, columns
