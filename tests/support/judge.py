"""Capsule-to-triangle distance by brute force, in float64. It shares no code with the product."""

import numpy as np

TICKS_AT_ONCE = 32


def dot(a, b):
    return (a * b).sum(axis=-1)


def point_to_segment(point, a, b):
    along = dot(point - a, b - a) / np.maximum(dot(b - a, b - a), 1e-300)
    return np.linalg.norm(point - a - (b - a) * np.clip(along, 0, 1)[..., None], axis=-1)


def segment_to_segment(p, q, a, b):
    """Either an end of one is nearest, or the lines' common perpendicular meets both."""
    ends = [point_to_segment(*three) for three in ((p, a, b), (q, a, b), (a, p, q), (b, p, q))]
    normal = np.cross(q - p, b - a)
    squared = np.maximum(dot(normal, normal), 1e-300)
    s, t = (dot(np.cross(a - p, other), normal) / squared for other in (b - a, q - p))
    meets = (squared > 1e-24) & (s >= 0) & (s <= 1) & (t >= 0) & (t <= 1)
    across = np.where(meets, np.abs(dot(a - p, normal)) / np.sqrt(squared), np.inf)
    return np.minimum.reduce([*ends, across])


def over_face(point, a, b, c):
    """The signed height of a point over a triangle's plane, and whether it is over the face."""
    normal = np.cross(b - a, c - a)
    area = np.linalg.norm(normal, axis=-1)
    sides = [dot(np.cross(v - u, point - u), normal) >= 0 for u, v in ((a, b), (b, c), (c, a))]
    return dot(point - a, normal) / np.maximum(area, 1e-300), np.all(sides, axis=0) & (area > 1e-13)


def pierces(p, q, triangles):
    a, b, c = triangles[:, 0], triangles[:, 1], triangles[:, 2]
    first, second = over_face(p, a, b, c)[0], over_face(q, a, b, c)[0]
    crosses = first * second < 0
    share = first / np.where(crosses, first - second, 1)
    return crosses & over_face(p + (q - p) * share[:, None], a, b, c)[1]


def segment_to_triangle(p, q, triangles):
    a, b, c = triangles[:, 0], triangles[:, 1], triangles[:, 2]
    distances = [segment_to_segment(p, q, u, v) for u, v in ((a, b), (b, c), (c, a))]
    for end in (p, q):
        height, inside = over_face(end, a, b, c)
        distances.append(np.where(inside, np.abs(height), np.inf))
    return np.where(pierces(p, q, triangles), 0.0, np.minimum.reduce(distances))


class Judge:
    def __init__(self, triangles):
        self.triangles = triangles[np.isfinite(triangles).all(axis=(1, 2))]
        self.low, self.high = self.triangles.min(axis=1), self.triangles.max(axis=1)

    def _pairs(self, starts, ends, reach):
        """Each segment with each triangle whose box is within reach of the segment's."""
        low, high = np.minimum(starts, ends) - reach, np.maximum(starts, ends) + reach
        rows, columns = [np.empty(0, int)], [np.empty(0, int)]
        for first in range(0, len(starts), TICKS_AT_ONCE):
            lo, hi = low[first : first + TICKS_AT_ONCE], high[first : first + TICKS_AT_ONCE]
            near = np.flatnonzero(((self.low <= hi.max(0)) & (self.high >= lo.min(0))).all(1))
            touching = (self.low[near] <= hi[:, None]) & (self.high[near] >= lo[:, None])
            row, column = np.nonzero(touching.all(axis=2))
            rows.append(row + first)
            columns.append(near[column])
        return np.concatenate(rows), self.triangles[np.concatenate(columns)]

    def gaps(self, feet, heights, radius, reach=0.05):
        """How far each capsule is from the level, negative if it overlaps, and at most `reach`."""
        feet = np.array(feet, float).reshape(-1, 3)
        lower, upper = feet.copy(), feet.copy()
        lower[:, 2] += radius
        upper[:, 2] += np.subtract(heights, radius)
        rows, triangles = self._pairs(lower, upper, radius + reach)
        gaps = np.full(len(feet), float(reach))
        np.minimum.at(gaps, rows, segment_to_triangle(lower[rows], upper[rows], triangles) - radius)
        return gaps

    def crossings(self, starts, ends):
        """Which of some straight moves go through a face."""
        starts, ends = (np.array(points, float).reshape(-1, 3) for points in (starts, ends))
        rows, triangles = self._pairs(starts, ends, 0.0)
        return np.unique(rows[pierces(starts[rows], ends[rows], triangles)])
