"""The floors of a square tile of columns, from its triangles, all in NumPy.

Lengths in plan are in cells here, and heights in metres. Column `i` covers `i` to `i + 1`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.vectors import Floats, Integers

TILE, BORDER = 32, 3
"""In columns. The border tells what a tile's own floors lead on to."""
WIDTH = TILE + 2 * BORDER
DIRECTIONS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))
"""To the columns beside one. Each diagonal is between the side of its number and the next."""
SAMPLES = np.array([((n + 0.5137) / 8, (3 * n % 8 + 0.4871) / 8) for n in range(8)])
"""No two share an X or a Y, so a straight edge is placed to an eighth of a cell."""
UPRIGHT = 0.02
"""A normal's Z. No sample hits a face that is nearer to vertical."""
COINCIDENT = 1e-3
DEPTH_BIAS = 1e-5
"""In metres. Of two floors at one height, it picks that which is inside as many meshes."""
Flags = NDArray[np.bool_]


class Limits(NamedTuple):
    cell: float
    radius: float
    ground_z: float
    step: float
    """The most that is walked both up and down."""
    least_height: float
    height: float
    layer: float
    """Floors of a column that are nearer than this are one."""


class Floors(NamedTuple):
    """One row for each floor of each column."""

    columns: Integers
    """X times `WIDTH`, plus Y."""
    points: Floats
    """On the surface: the column's middle, or if the floor is only part of it, near that."""
    normal_z: Floats
    slopes: Floats
    areas: Floats
    depths: Integers
    """How many closed meshes it is inside."""
    is_covered: Flags
    """Some of it is under the back of a face, so it may be inside a mesh that is not closed."""
    is_roomy: Flags
    """There is room to stand up on all of it."""
    is_crowded: Flags
    """A face may be in the way of a capsule that stands on it."""
    is_whole: Flags
    """It fills its column."""
    beside: Integers
    """[4, floors]: the floor that is nearest in height in the column to each side, or -1."""
    steps: Floats
    """[4, floors]: how far over or under its own slope that floor is."""


class _Faces(NamedTuple):
    corners: Floats
    normal_z: Floats
    slopes: Floats
    """Metres of rise for a cell in X and in Y."""
    signs: Integers
    """1 if its front faces up."""
    owners: Integers

    def heights(self, which: Integers, points: Floats) -> Floats:
        away, slopes = points - self.corners[which, 0, :2], self.slopes[which]
        rises = away[:, 0] * slopes[:, 0] + away[:, 1] * slopes[:, 1]
        return np.asarray(self.corners[which, 0, 2] + rises)


class _Hits(NamedTuple):
    samples: Integers
    """The column's number times the count of samples, plus the sample's."""
    z: Floats
    faces: Integers


def floors_of(corners: Floats, owners: Integers, limits: Limits) -> Floors | None:
    """Corners go anticlockwise round their fronts. `owners` numbers the mesh of each triangle."""
    faces = _faces(corners, owners, limits.cell)
    which, cells = _overlaps(faces.corners[..., :2], limits.radius / limits.cell)
    hits = _hits(faces, which, cells)
    depths, covers = _depths(faces, hits)
    is_last = np.append(hits.samples[1:] != hits.samples[:-1], True)[: len(hits.z)]
    room = np.where(is_last, np.inf, np.roll(hits.z, -1) - hits.z)
    is_floor = faces.normal_z[hits.faces] >= limits.ground_z
    kept = np.flatnonzero(is_floor & (room >= limits.least_height - 2 * COINCIDENT))
    if not len(kept):
        return None
    columns = hits.samples // len(SAMPLES)
    kept = kept[np.lexsort((hits.z[kept], depths[kept], columns[kept]))]
    z, columns, depths, face = hits.z[kept], columns[kept], depths[kept], hits.faces[kept]
    is_new = (np.diff(columns) != 0) | (np.diff(depths) != 0) | (np.diff(z) > limits.layer)
    starts = np.flatnonzero(np.append(True, is_new))
    floor = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(z)))
    lows, highs = z[starts], np.maximum.reduceat(z, starts)
    is_crowded = _is_crowded(faces, which, cells, columns[starts], lows, highs, limits)
    # Beside a wall, the part that is under more faces is inside that wall.
    covers = covers[kept]
    weights = ~is_crowded[floor] | (covers == np.minimum.reduceat(covers, starts)[floor])
    counts = np.add.reduceat(weights.astype(int), starts)
    spots = np.column_stack(np.divmod(columns, WIDTH)) + SAMPLES[hits.samples[kept] % len(SAMPLES)]
    values = np.column_stack([spots, z, faces.slopes[face]]) * weights[:, None]
    means = np.add.reduceat(values, starts) / counts[:, None]
    # The mean of a part may be on no surface, so take the sample that is nearest to it.
    nearest = np.lexsort((np.abs(spots - means[floor, :2]).sum(axis=1), ~weights, floor))[starts]
    points, is_whole = np.column_stack([spots, z])[nearest], counts == len(SAMPLES)
    middles = np.floor(points[:, :2]) + 0.5
    is_even = is_whole & (np.abs(faces.heights(face[nearest], middles) - means[:, 2]) < 0.02)
    points[is_even] = np.column_stack([middles, faces.heights(face[nearest], middles)])[is_even]
    return Floors(
        columns[starts],
        points,
        faces.normal_z[face[nearest]],
        faces.slopes[face[nearest]] / limits.cell,
        np.add.reduceat(weights / faces.normal_z[face], starts) * limits.cell**2 / len(SAMPLES),
        depths[starts],
        np.maximum.reduceat(covers * weights, starts) > 0,
        np.minimum.reduceat(room[kept], starts) >= limits.height,
        is_crowded,
        is_whole,
        *_neighbours(columns[starts], means[:, 2] + DEPTH_BIAS * depths[starts], means[:, 3:]),
    )


def _faces(corners: Floats, owners: Integers, cell: float) -> _Faces:
    sides = (corners[:, 1:] - corners[:, :1]) * (cell, cell, 1)
    (a, b, c), (d, e, f) = sides[:, 0].T, sides[:, 1].T
    x, y, z = b * f - c * e, c * d - a * f, a * e - b * d
    normal_z = np.abs(z) / np.maximum(np.sqrt(x * x + y * y + z * z), 1e-30)
    slopes = -cell * np.column_stack([x, y]) / np.where(normal_z > UPRIGHT, z, np.inf)[:, None]
    return _Faces(corners, normal_z, slopes, np.where(z > 0, 1, -1), owners)


def _expanded(counts: Integers) -> tuple[Integers, Integers]:
    """For each of so many items in each group: its group, and its place in it."""
    groups = np.repeat(np.arange(len(counts)), counts)
    return groups, np.arange(len(groups)) - (np.cumsum(counts) - counts)[groups]


def _overlaps(plans: Floats, radius: float) -> tuple[Integers, Integers]:
    """Each pair of a triangle and a cell, where it meets the square round a capsule there."""
    low = np.clip(np.floor(plans.min(axis=1) + 0.5 - radius), 0, WIDTH).astype(np.intp)
    sizes = np.clip(np.floor(plans.max(axis=1) - 0.5 + radius) + 1, 0, WIDTH).astype(np.intp) - low
    which, places = _expanded(sizes[:, 0] * sizes[:, 1])
    cells = low[which] + np.column_stack(np.divmod(places, sizes[which, 1]))
    for corner in range(3):
        along = plans[:, corner - 1] - plans[:, corner]
        nx, ny = -along[:, 1], along[:, 0]
        ends = plans[..., 0] * nx[:, None] + plans[..., 1] * ny[:, None]
        middle = (ends.min(axis=1) + ends.max(axis=1)) / 2
        reach = np.ptp(ends, axis=1) / 2 + (np.abs(nx) + np.abs(ny)) * radius
        at = (cells[:, 0] + 0.5) * nx[which] + (cells[:, 1] + 0.5) * ny[which]
        meets = np.abs(at - middle[which]) <= reach[which]
        which, cells = which[meets], cells[meets]
    return which, cells


def _hits(faces: _Faces, which: Integers, cells: Integers) -> _Hits:
    """In order of sample, and then upwards. Where faces coincide, one that faces up is on top."""
    leans = faces.normal_z[which] > UPRIGHT
    which, cells = which[leans], cells[leans]
    inside = np.ones((len(which), len(SAMPLES)), bool)
    for corner in range(3):
        start = faces.corners[:, corner - 1, :2]
        dx, dy = ((faces.corners[:, corner, :2] - start) * faces.signs[:, None])[which].T
        x, y = (cells - start[which]).T
        inside &= (dx * y - dy * x)[:, None] + np.outer(dx, SAMPLES[:, 1]) >= np.outer(
            dy, SAMPLES[:, 0]
        )
    pair, sample = np.nonzero(inside)
    face, z = which[pair], faces.heights(which[pair], cells[pair] + SAMPLES[sample])
    samples = (cells[pair, 0] * WIDTH + cells[pair, 1]) * len(SAMPLES) + sample
    order = np.lexsort((z + COINCIDENT * (faces.signs[face] > 0), samples))
    return _Hits(samples[order], z[order], face[order])


def _depths(faces: _Faces, hits: _Hits) -> tuple[Integers, Integers]:
    """For each hit, the tops less the bottoms that are over it: of closed meshes, and of all."""
    signs, owners = faces.signs[hits.faces], faces.owners[hits.faces]
    lines = np.unique(hits.samples * (owners.max(initial=0) + 1) + owners, return_inverse=True)[1]
    is_closed = np.bincount(lines, signs)[lines] == 0
    tops = np.searchsorted(hits.samples, hits.samples, "right") - 1
    closed, every = np.cumsum(signs * is_closed), np.cumsum(signs)
    return np.maximum(closed[tops] - closed, 0), every[tops] - every


def _is_crowded(
    faces: _Faces,
    which: Integers,
    cells: Integers,
    columns: Integers,
    lows: Floats,
    highs: Floats,
    limits: Limits,
) -> Flags:
    """For each floor, whether a face is in the way of a standing capsule."""
    middles = faces.heights(which, cells + 0.5)
    spreads = np.abs(faces.slopes[which]).sum(axis=1) * limits.radius / limits.cell
    spreads[faces.normal_z[which] <= UPRIGHT] = np.inf
    heights = faces.corners[..., 2]
    bottoms = np.maximum(heights.min(axis=1)[which], middles - spreads)
    tops = np.minimum(heights.max(axis=1)[which], middles + spreads)
    numbers = cells[:, 0] * WIDTH + cells[:, 1]
    first = np.searchsorted(columns, numbers)
    pair, place = _expanded(np.searchsorted(columns, numbers, "right") - first)
    floor = first[pair] + place
    # A walkable face that the floor runs into is more of the floor, however far it rises.
    is_ground = (faces.normal_z[which[pair]] >= limits.ground_z) & (
        bottoms[pair] <= highs[floor] + COINCIDENT
    )
    blocks = (tops[pair] > lows[floor] + limits.step) & (
        bottoms[pair] < highs[floor] + limits.height
    )
    return np.bincount(floor[blocks & ~is_ground], minlength=len(columns)) > 0


def _neighbours(columns: Integers, z: Floats, slopes: Floats) -> tuple[Integers, Floats]:
    z = z - z.min()
    span, found, steps = z.max() + 100, np.full((4, len(z)), -1), np.full((4, len(z)), np.inf)
    order = np.argsort(columns * span + z, kind="stable")
    keys, (x, y) = (columns * span + z)[order], np.divmod(columns, WIDTH)
    for row, least, (dx, dy) in zip(found, steps, DIRECTIONS, strict=False):
        is_within = (np.minimum(x + dx, y + dy) >= 0) & (np.maximum(x + dx, y + dy) < WIDTH)
        beside, rises = columns + dx * WIDTH + dy, slopes[:, 0] * dx + slopes[:, 1] * dy
        after = np.searchsorted(keys, beside * span + z + rises)
        for other in (order[np.maximum(after - 1, 0)], order[np.minimum(after, len(z) - 1)]):
            step = np.abs(z[other] - z - (rises + rises[other]) / 2)
            is_better = is_within & (columns[other] == beside) & (step < least)
            row[is_better], least[is_better] = other[is_better], step[is_better]
    return found, steps
