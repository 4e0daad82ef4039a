"""Array geometry for one cell: clipping, planes, and the outline as seen from above.

Triangles are arrays of triangle, corner and axis.
"""

import numpy as np

from ..core.vectors import Floats, Integers

DEGENERATE_AREA = 1e-13
"""Twice the area, in m², under which a triangle has no usable normal."""
VERTICAL_NORMAL_Z = 1e-9
SHORTEST_OUTLINE = 1e-5
"""An edge this short in plan is upright, and the edges at its ends stand in for it."""
_NEXT_CORNER = np.array([1, 2, 0])
_HASH = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], dtype=np.uint64)
_EDGE_HASH = np.uint64(0xD6E8FEB86659FD93)
_LEFT_AND_RIGHT, _ABOVE_AND_BELOW = 0b0011, 0b1100


def bounds(triangles: Floats) -> tuple[Floats, Floats]:
    a, b, c = triangles[:, 0], triangles[:, 1], triangles[:, 2]
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def clip_to_cube(triangles: Floats, labels: Integers, half: float) -> tuple[Floats, Integers]:
    """The parts inside a cube round the origin, each with the label of its whole."""
    for axis in range(3):
        for sign in (1.0, -1.0):
            room = half - sign * triangles[:, :, axis]
            if len(room) and room.min() < 0:
                triangles, labels = _clip(triangles, labels, room)
    return triangles, labels


def _clip(triangles: Floats, labels: Integers, room: Floats) -> tuple[Floats, Integers]:
    inside = room >= 0
    count = inside.sum(axis=1)
    cut = np.flatnonzero((count == 1) | (count == 2))
    tip = count[cut] == 1
    # Start each cut triangle at the corner that is alone on its side.
    lone = (inside[cut] == tip[:, None]).argmax(axis=1)
    order = cut[:, None], (lone[:, None] + np.arange(3)) % 3
    corners, depths = triangles[order], room[order]
    share = depths[:, :1] / (depths[:, :1] - depths[:, 1:])
    crossings = corners[:, :1] + (corners[:, 1:] - corners[:, :1]) * share[:, :, None]
    points = np.concatenate([corners, crossings], axis=1)
    tips, bases, whole = points[tip], points[~tip], count == 3
    parts = [triangles[whole], tips[:, [0, 3, 4]], bases[:, [3, 1, 2]], bases[:, [3, 2, 4]]]
    base_labels = labels[cut[~tip]]
    part_labels = [labels[whole], labels[cut[tip]], base_labels, base_labels]
    return np.concatenate(parts), np.concatenate(part_labels)


def planes(triangles: Floats) -> tuple[Floats, Integers]:
    """Unit normal and offset of the triangles that have an area, and which ones they are."""
    (ux, uy, uz), (vx, vy, vz) = ((triangles[:, i] - triangles[:, 0]).T for i in (1, 2))
    normals = np.array([uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx])
    areas = np.sqrt((normals * normals).sum(axis=0))
    kept = np.flatnonzero(areas > DEGENERATE_AREA)
    normals = normals[:, kept] / areas[kept]
    offsets = (normals * triangles[kept, 0].T).sum(axis=0)
    return np.column_stack([*normals, offsets]), kept


def outline(triangles: Floats, normals: Floats) -> tuple[Floats, Integers]:
    """The edges that an upright capsule's side can touch first, and the triangle of each.

    An edge is left out if it has faces on both sides in plan, or lies inside a vertical wall.
    Edges are matched by position, so winding and welding do not matter.
    """
    starts, ends = triangles, triangles[:, _NEXT_CORNER]
    dx, dy = ends[..., 0] - starts[..., 0], ends[..., 1] - starts[..., 1]
    nx, ny, nz = normals[:, :1], normals[:, 1:2], normals[:, 2:3]
    bits = (starts.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)
    start_keys = bits[..., 0] * _HASH[0] + bits[..., 1] * _HASH[1] + bits[..., 2] * _HASH[2]
    end_keys = start_keys[:, _NEXT_CORNER]
    keys = (
        np.minimum(start_keys, end_keys) * _EDGE_HASH + np.maximum(start_keys, end_keys)
    ).ravel()

    side_in_plan = 1 + ((nz > 0) ^ (start_keys < end_keys))
    side_in_wall = 4 + 4 * (nx * dy - ny * dx > 0)
    sides = np.where(np.abs(nz) < VERTICAL_NORMAL_Z, side_in_wall, side_in_plan).ravel()
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    firsts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    seen = np.bitwise_or.reduceat(sides[order], firsts)
    in_plan = (seen & _LEFT_AND_RIGHT) == _LEFT_AND_RIGHT
    in_wall = (seen & _ABOVE_AND_BELOW) == _ABOVE_AND_BELOW

    exposed = order[firsts[~(in_plan | in_wall)]]
    exposed = exposed[np.hypot(dx.ravel()[exposed], dy.ravel()[exposed]) > SHORTEST_OUTLINE]
    edges = np.stack([starts.reshape(-1, 3)[exposed], ends.reshape(-1, 3)[exposed]], axis=1)
    return edges, exposed // 3
