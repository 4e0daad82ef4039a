"""What a baked action remembers, so that the next bake can tell our keys from the user's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..animation.reuse import Trail
from ..curves.key_table import WIDTH, Table
from .columns import damage_as_an_error, from_blob, to_blob

FORMAT = 1
QUICKLY = 1
"""The level of compression, since each note writes all of it again."""


class Original(NamedTuple):
    channels: Sequence[tuple[str, int]]
    """The path and the index that each number in the tables stands for."""
    keys: Table
    """As they were baked."""
    covered: Table
    """The user's own, which were on the frames that the bakes own."""


def pack_original(original: Original) -> bytes:
    columns = {name: getattr(original, name).astype("<f4") for name in ("keys", "covered")}
    return to_blob(FORMAT, {"channels": original.channels}, columns, QUICKLY)


def unpack_original(blob: bytes) -> Original:
    with damage_as_an_error():
        _, header, columns = from_blob(blob, FORMAT)
        keys, covered = (columns[n].astype(float).reshape(-1, WIDTH) for n in ("keys", "covered"))
        return Original(
            [(str(path), int(index)) for path, index in header["channels"]], keys, covered
        )


def pack_trail(trail: Trail) -> bytes:
    columns = {name: column.astype("<f4") for name, column in trail._asdict().items()}
    return to_blob(FORMAT, {}, {n: np.atleast_2d(c.T).T for n, c in columns.items()}, QUICKLY)


def unpack_trail(blob: bytes) -> Trail:
    with damage_as_an_error():
        _, _, columns = from_blob(blob, FORMAT)
        return Trail(*(columns[name].astype(float) for name in Trail._fields))
