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


class Faces(NamedTuple):
    frames: Integers
    """In order."""
    corners: Floats
    normals: Floats
    """[faces, 4, 3]."""
    offsets: Floats

    def crossings(self, faces: Integers, starts: Floats, ends: Floats) -> Floats:
        """For lines that cross the planes of some faces, given the gaps at their ends.

        A row is 1 for a way in through the face, -1 for a way out and 0 for a miss; and then the
        face's normal, on the side that the line came from.
        """
        where = starts + (ends - starts) * starts[:, :1] / (starts[:, :1] - ends[:, :1])
        signs = np.sign(starts[:, :1]) * (where[:, 1:] <= 0).all(axis=1, keepdims=True)
        return np.hstack([signs, signs * self.normals[faces, 0]])

    def nearest(self, points: Floats, gaps: Floats) -> Floats:
        """The point of each face that is nearest to a point."""
        edges, offsets = self.corners[:, [1, 2, 0]] - self.corners, points[:, None] - self.corners
        offsets -= edges * np.clip(dot(offsets, edges) / (dot(edges, edges) + 1e-30), 0, 1)
        from_edge = offsets[np.arange(len(points)), dot(offsets, offsets)[..., 0].argmin(axis=1)]
        is_over = (gaps[:, 1:] <= 0).all(axis=1, keepdims=True)
        return np.asarray(points - np.where(is_over, self.normals[:, 0] * gaps[:, :1], from_edge))


def faces_near(path: BodyPath, centres: Floats, radii: Floats) -> Faces:
    """Those that may touch some spheres, which are [frames, spheres, 3] and [spheres, 1]."""
    low, high = (centres - radii).min(axis=1), (centres + radii).max(axis=1)
    middles = (low + high) / 2
    reaches = (lengths(centres - middles[:, None]) + radii).max(axis=(1, 2)).tolist()
    owners, found = list[int](), [np.empty((0, 3, 3))]
    for frame, (x, y, z) in enumerate(middles.tolist()):
        if level := path.stage.at(path.times[frame]):
            found += (near := level.triangles_near((x, y, z), reaches[frame]))
            owners += [frame] * sum(map(len, near))
    corners, frames = np.concatenate(found), np.array(owners, int)
    edges = corners[:, [1, 2, 0]] - corners
    own = normalized(cross(edges[:, :1], edges[:, 1:2]))
    overlaps = (corners.min(axis=1) < high[frames]) & (corners.max(axis=1) > low[frames])
    kept = overlaps.all(axis=1) & own.any(axis=(1, 2))
    normals = np.hstack([own[kept], normalized(cross(edges[kept], own[kept]))])
    offsets = dot(normals, corners[kept][:, [0, 0, 1, 2]])[..., 0]
    return Faces(frames[kept], corners[kept], normals, offsets)


def least_distances(gaps: Floats) -> Floats:
    """That points with these gaps can be from their faces."""
    own, *sides = np.moveaxis(gaps, -1, 0)
    return np.asarray(functools.reduce(np.maximum, sides, np.abs(own)))


def ends_inside(crossings: Floats) -> Marks:
    """From the sum of a line's crossings. One that is out again has only cut a corner, unless it
    left by a face within about 35 degrees of opposite to the first, and so went through a wall."""
    return np.asarray((crossings[..., 0] != 0) | (lengths(crossings[..., 1:])[..., 0] > 1.9))
