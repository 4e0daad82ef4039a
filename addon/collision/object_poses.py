"""Where the still objects of a world are. A take keeps this, so that it can follow them later."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from . import affine
from .affine import Affine
from .mesh import Piece
from .movers import bounds_of
from .results import Box


class ObjectPose(NamedTuple):
    matrix: Affine
    bounds: Box
    """In its own space, so they stay the same until its mesh or its instances are edited."""

    @property
    def world_bounds(self) -> Box:
        low, high = np.reshape(self.bounds, (2, 3))
        return tuple(affine.placed_boxes(low, high, affine.to_array(self.matrix)).tolist())


class ObjectPoses(Mapping[str, ObjectPose]):
    """By name, and worked out when asked for: most objects are never touched."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self._known: dict[str, ObjectPose] = {}

    @functools.cached_property
    def _by_name(self) -> dict[str, list[Piece]]:
        groups: dict[str, list[Piece]] = {}
        for piece in self._pieces:
            if len(piece.mesh.triangles):
                groups.setdefault(piece.owner.name, []).append(piece)
        return groups

    def __getitem__(self, name: str) -> ObjectPose:
        if name not in self._known:
            pieces = self._by_name[name]
            matrix = affine.with_three_axes(affine.from_array(pieces[0].matrix))
            undone = affine.inverse(matrix) or affine.IDENTITY
            placings = (affine.product(undone, affine.from_array(each.matrix)) for each in pieces)
            rows = zip(pieces, placings, strict=True)
            own = [Piece(piece.owner, piece.mesh, affine.to_array(at)) for piece, at in rows]
            self._known[name] = ObjectPose(matrix, tuple(bounds_of(own).tolist()))
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)
