"""Tint all that collides: what stands still in one colour, and what moves in another."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gpu_extras.batch import batch_for_shader

from ..collision import affine
from ..collision.mesh import Piece
from .paint import Color, gpu

STILL: Color = (0.1, 0.85, 0.75, 0.35)
MOVING: Color = (1.0, 0.55, 0.1, 0.45)
MOST_TRIANGLES = 5_000_000
"""In each colour. Past that the rest is left untinted, and the viewport says so."""
NEARER = 0.999
"""The tint is drawn at this share of its true distance, or the surface would hide half of it."""


class Tint:
    def __init__(self, color: Color) -> None:
        self._color = color
        self._pieces: Sequence[Piece] = ()
        self._keys: list[object] = []
        self._batch: Any = None
        self.is_cut_short = False

    def draw(self, pieces: Sequence[Piece]) -> None:
        if pieces is not self._pieces:
            self._pieces, keys = pieces, list[object](piece.key for piece in pieces)
            if keys != self._keys:
                self._keys, self._batch = keys, self._make_batch(pieces)
        if self._batch is None:
            return
        shader, projection = (
            gpu.shader.from_builtin("UNIFORM_COLOR"),
            gpu.matrix.get_projection_matrix(),
        )
        is_perspective = not projection[3][3]
        projection[2][3] = projection[2][3] / NEARER if is_perspective else projection[2][3] - 1e-5
        gpu.state.depth_test_set("LESS_EQUAL")
        with gpu.matrix.push_pop_projection():
            gpu.matrix.load_projection_matrix(projection)
            shader.bind()
            shader.uniform_float("color", self._color)
            self._batch.draw(shader)

    def _make_batch(self, pieces: Sequence[Piece]) -> Any:
        counts = np.cumsum([len(piece.mesh.triangles) for piece in pieces])
        shown = pieces[: int(np.searchsorted(counts, MOST_TRIANGLES, "right"))]
        self.is_cut_short = len(shown) < len(pieces)
        if not shown:
            return None
        points = [affine.apply_to_all(affine.from_array(p.matrix), p.mesh.vertices) for p in shown]
        firsts = np.cumsum([0, *map(len, points)])
        corners = [
            piece.mesh.triangles + first for piece, first in zip(shown, firsts, strict=False)
        ]
        content: Any = {"pos": np.concatenate(points, dtype=np.float32)}
        indices: Any = np.concatenate(corners).astype(np.int32)
        return batch_for_shader(
            gpu.shader.from_builtin("UNIFORM_COLOR"), "TRIS", content, indices=indices
        )
