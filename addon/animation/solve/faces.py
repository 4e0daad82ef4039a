"""The level's triangles near the body on each frame, as arrays.

A point's gaps are its heights over a face's four planes: its own, and one across each edge.
"""

import functools
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats, Integers
from ...curves.sampled_fit import Marks
from ..path import BodyPath
from ..pose_arrays import cross, dot, lengths, normalized
from ..signals import joined, taken

MARGIN = 0.06
"""In metres, round each sphere."""


class Faces(NamedTuple):
    frames: Integers
    corners: Floats
    normals: Floats
    """[faces, 4, 3]."""
    offsets: Floats

    def tally(
        self, faces: Integers, lines: Integers, starts: Floats, ends: Floats, sums: Floats
    ) -> None:
        """Add the crossings of some faces by some lines, whose ends have these gaps, to `sums`.

        A line's four sums are its ways in less its ways out, and the normals that have faced it.
        """
        at = np.flatnonzero(starts[:, 0] * ends[:, 0] < 0)
        shares = starts[at, :1] / (starts[at, :1] - ends[at, :1])
        is_hit = (starts[at, 1:] * (1 - shares) + ends[at, 1:] * shares <= 0).all(axis=1)
        at, shares = at[is_hit], shares[is_hit, 0]
        # A face may have been found twice, and two faces that share an edge are one crossing.
        keys = np.round((2 * lines[at] + shares) * np.sign(starts[at, 0]), 3)
        at = at[np.unique(keys, return_index=True)[1]]
        rows = np.column_stack([np.ones(len(at)), self.normals[faces[at], 0]])
        np.add.at(sums.reshape(-1, 4), lines[at], rows * np.sign(starts[at, :1]))

    def nearest(self, points: Floats, gaps: Floats) -> Floats:
        """The point of each face that is nearest to a point."""
        edges, offsets = self.corners[:, [1, 2, 0]] - self.corners, points[:, None] - self.corners
        offsets -= edges * np.clip(dot(offsets, edges) / (dot(edges, edges) + 1e-30), 0, 1)
        from_edge = offsets[np.arange(len(points)), dot(offsets, offsets)[..., 0].argmin(axis=1)]
        is_over = (gaps[:, 1:] <= 0).all(axis=1, keepdims=True)
        return np.asarray(points - np.where(is_over, self.normals[:, 0] * gaps[:, :1], from_edge))


class Surroundings:
    """The faces near some spheres on each frame, looked for again where the spheres have moved."""

    def __init__(self, path: BodyPath) -> None:
        self._path, self._centres, self._faces = path, np.array(np.inf), list[Faces]()

    def of(self, centres: Floats, radii: Floats) -> Faces:
        """They are [frames, spheres, 3] and [frames, spheres, 1]."""
        is_stale = (lengths(centres - self._centres) > MARGIN).any(axis=(1, 2))
        self._centres = np.where(is_stale[:, None, None], centres, self._centres)
        at = np.flatnonzero(is_stale)
        found = _faces_near(self._path, at, centres[at], radii[at] + MARGIN)
        self._faces = [joined([*(taken(old, ~is_stale[old.frames]) for old in self._faces), found])]
        return self._faces[0]


def _faces_near(path: BodyPath, frames: Integers, centres: Floats, radii: Floats) -> Faces:
    boxes = np.hstack([(centres - radii).min(axis=1), (centres + radii).max(axis=1)]).tolist()
    spheres = np.dstack([centres, radii]).tolist()
    owners, found = list[int](), [np.empty((0, 3, 3))]
    for frame, own, box in zip(frames.tolist(), spheres, boxes, strict=True):
        if level := path.stage.at(path.times[frame]):
            found += (near := level.triangles_near(own, tuple(box)))
            owners += [frame] * sum(map(len, near))
    corners, frames = np.concatenate(found), np.array(owners, int)
    edges = corners[:, [1, 2, 0]] - corners
    own = normalized(cross(edges[:, :1], edges[:, 1:2]))
    normals = np.hstack([own, normalized(cross(edges, own))])
    faces = Faces(frames, corners, normals, dot(normals, corners[:, [0, 0, 1, 2]])[..., 0])
    return taken(faces, own.any(axis=(1, 2)))  # A sliver may have no area at all in 32 bits.


def least_distances(gaps: Floats) -> Floats:
    """That points with these gaps can be from their faces."""
    own, *sides = np.moveaxis(gaps, -1, 0)
    return np.asarray(functools.reduce(np.maximum, sides, np.abs(own)))


def ends_inside(sums: Floats) -> Marks:
    """From a line's sums. One that went in and out again has only cut a corner, unless the faces
    were within about 35 degrees of parallel, and so it went through a wall."""
    # A loose plane may face either way, so a line that has risen through one goes by parity.
    ways_in = np.where(sums[..., 3] < -0.5, sums[..., 0] % 2, sums[..., 0])
    return np.asarray((ways_in != 0) | (lengths(sums[..., 1:])[..., 0] > 1.9))
