"""A mesh's shape on each frame as morph targets: its shape keys, and then whatever they miss."""

from typing import Any

import numpy as np

from ...core.errors import TraverseError
from ...core.vectors import Floats

TOLERANCE = 0.002
"""In metres."""
MOST_VERTICES = 20_000_000
"""Of one mesh, over all its targets. That makes about 500 MB of file."""


def vertices_of(mesh: Any) -> Floats:
    vertices = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", vertices.ravel())
    return vertices.astype(float)


class Morphs:
    def __init__(self, name: str, basis: Floats, frames: int) -> None:
        self._name, self.basis, self._frames = name, basis, frames
        self.offsets: dict[str, Floats] = {}
        self.weights: dict[str, Floats] = {}
        self._correction = ""

    def add(self, name: str, offsets: Floats) -> None:
        if (len(self.offsets) + 1) * len(self.basis) > MOST_VERTICES:
            raise TraverseError(
                f'"{self._name}" takes too many shapes to export: the limit is {MOST_VERTICES:,} '
                "vertices over them all. Trim the take, or hide the object from renders"
            )
        self.offsets[name], self.weights[name] = offsets, np.zeros(self._frames)

    def record(self, index: int, shape: Floats, values: dict[str, float], size: float) -> None:
        """Take a frame's vertices and its shape keys' values. `size` is their unit in metres."""
        missing = shape - self.basis
        for name, value in values.items():
            if value and name in self.offsets:
                self.weights[name][index] = value
                missing -= value * self.offsets[name]
        if np.abs(missing).max() * size <= TOLERANCE:
            return
        last = self.offsets.get(self._correction)
        if last is None or np.abs(missing - last).max() * size > TOLERANCE:
            self._correction = f"Traverse Frame {index}"
            self.add(self._correction, missing)
        self.weights[self._correction][index] = 1.0
