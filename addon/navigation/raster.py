"""The floors of a square tile of columns, from its triangles, all in NumPy.

Lengths in plan are in cells here, and heights in metres. Column `i` covers `i` to `i + 1`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.vectors import Floats, Integers

TILE, BLOCK = 32, 4
"""In columns. A block of open floor is one place to the search."""
WIDTH = TILE + 2
"""With a border, since a floor is open only if its neighbours are."""
SAMPLES = np.array([((n + 0.5137) / 8, (3 * n % 8 + 0.4871) / 8) for n in range(8)])
"""No two share an X or a Y, so a straight edge is placed to an eighth of a cell."""
UPRIGHT = 0.02
"""A normal's Z. No sample hits a face that is nearer to vertical."""
COINCIDENT = 1e-3
Flags = NDArray[np.bool_]


class Limits(NamedTuple):
    cell: float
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
    is_open: Flags
    """A standing capsule can walk from it to all its neighbours."""
    blocks: Integers
    """Rows of the numbers of the floors in each block."""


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


def floors_of(
    corners: Floats, owners: Integers, limits: Limits, are_barred: Callable[[Floats], Flags] | None
) -> Floors:
    """Corners go anticlockwise round their fronts. `owners` numbers the mesh of each triangle.

    No floor is open at a point that is barred, or beside one.
    """
    faces = _faces(corners, owners, limits.cell)
    which, cells = _overlaps(faces.corners[..., :2])
    hits = _hits(faces, which, cells)
    depths, covers = _depths(faces, hits)
    is_last = np.append(hits.samples[1:] != hits.samples[:-1], True)[: len(hits.z)]
    room = np.where(is_last, np.inf, np.roll(hits.z, -1) - hits.z)
    is_floor = faces.normal_z[hits.faces] >= limits.ground_z
    kept = np.flatnonzero(is_floor & (room >= limits.least_height - 2 * COINCIDENT))
    if not len(kept):
        none, no = np.empty(0, np.intp), np.empty(0, bool)
        return Floors(
            none, np.empty((0, 3)), np.empty(0), np.empty((0, 2)), np.empty(0), none, no, no, none
        )

    columns = hits.samples // len(SAMPLES)
    kept = kept[np.lexsort((hits.z[kept], depths[kept], columns[kept]))]
    z, columns, depths, face = hits.z[kept], columns[kept], depths[kept], hits.faces[kept]
    is_new = (np.diff(columns) != 0) | (np.diff(depths) != 0) | (np.diff(z) > limits.layer)
    starts = np.flatnonzero(np.append(True, is_new))
    counts = np.diff(starts, append=len(z))
    spots = np.column_stack(np.divmod(columns, WIDTH)) + SAMPLES[hits.samples[kept] % len(SAMPLES)]
    means = (
        np.add.reduceat(np.column_stack([spots, z, faces.slopes[face]]), starts) / counts[:, None]
    )
    # The mean of a part may be on no surface, so take the sample that is nearest to it.
    floor = np.repeat(np.arange(len(starts)), counts)
    nearest = np.lexsort((np.abs(spots - means[floor, :2]).sum(axis=1), floor))[starts]
    points, is_whole = np.column_stack([spots, z])[nearest], counts == len(SAMPLES)
    middles = np.floor(points[:, :2]) + 0.5
    is_even = is_whole & (np.abs(faces.heights(face[nearest], middles) - means[:, 2]) < 0.02)
    points[is_even] = np.column_stack([middles, faces.heights(face[nearest], middles)])[is_even]

    lows, highs = z[starts], z[starts + counts - 1]
    is_plain = is_whole & (np.minimum.reduceat(room[kept], starts) >= limits.height)
    is_plain &= ~_is_crowded(faces, which, cells, columns[starts], lows, highs, limits)
    if are_barred:
        is_plain &= ~are_barred(points)
    beside = _neighbours(columns[starts], means[:, 2:], is_plain, limits.step)
    is_open = is_plain & (beside >= 0).all(axis=0)
    return Floors(
        columns[starts],
        points,
        faces.normal_z[face[nearest]],
        faces.slopes[face[nearest]] / limits.cell,
        np.add.reduceat(1 / faces.normal_z[face], starts) * limits.cell**2 / len(SAMPLES),
        depths[starts],
        np.maximum.reduceat(covers[kept], starts) > 0,
        is_open,
        _blocks(columns[starts], is_open, beside),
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


def _overlaps(plans: Floats) -> tuple[Integers, Integers]:
    """Each pair of a triangle and a cell that meet."""
    low = np.clip(np.floor(plans.min(axis=1)), 0, WIDTH).astype(np.intp)
    sizes = np.clip(np.floor(plans.max(axis=1)) + 1, 0, WIDTH).astype(np.intp) - low
    which, places = _expanded(sizes[:, 0] * sizes[:, 1])
    cells = low[which] + np.column_stack(np.divmod(places, sizes[which, 1]))
    for corner in range(3):
        along = plans[:, corner - 1] - plans[:, corner]
        nx, ny = -along[:, 1], along[:, 0]
        ends = plans[..., 0] * nx[:, None] + plans[..., 1] * ny[:, None]
        middle = (ends.min(axis=1) + ends.max(axis=1)) / 2
        reach = (np.ptp(ends, axis=1) + np.abs(nx) + np.abs(ny)) / 2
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
    """For each floor, whether a face in its column is in the way of a standing capsule."""
    middles, spreads = (
        faces.heights(which, cells + 0.5),
        np.abs(faces.slopes[which]).sum(axis=1) / 2,
    )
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


WAYS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1))


def _neighbours(columns: Integers, planes: Floats, is_plain: Flags, step: float) -> Integers:
    """For each of `WAYS`, the plain floor that each floor goes on into, or -1."""
    plain, z, slopes = np.flatnonzero(is_plain), planes[:, 0] - planes[:, 0].min(), planes[:, 1:]
    found, span = np.full((len(WAYS), len(columns)), -1), z.max() + 100
    plain = plain[np.argsort(columns[plain] * span + z[plain], kind="stable")]
    keys = columns[plain] * span + z[plain]
    for row, (dx, dy) in zip(found, WAYS, strict=True) if len(plain) else ():
        beside, rises = columns + dx * WIDTH + dy, slopes[:, 0] * dx + slopes[:, 1] * dy
        after = np.searchsorted(keys, beside * span + z + rises)
        for other in (plain[np.maximum(after - 1, 0)], plain[np.minimum(after, len(plain) - 1)]):
            is_level = np.abs(z[other] - z - (rises + rises[other]) / 2) <= step + COINCIDENT / 10
            np.copyto(row, other, where=(columns[other] == beside) & is_level)
    return found


def _blocks(columns: Integers, is_open: Flags, beside: Integers) -> Integers:
    x, y = np.divmod(columns, WIDTH)
    is_corner = (x % BLOCK == 1) & (y % BLOCK == 1) & (x <= TILE) & (y <= TILE)
    members = [np.flatnonzero(is_open & is_corner)]
    for number in range(1, BLOCK * BLOCK):
        source, way = (number - 1, 1) if number % BLOCK else (number - BLOCK, 0)
        members.append(beside[way][members[source]])
    blocks = np.column_stack(members)
    return np.asarray(blocks[((blocks >= 0) & is_open[blocks]).all(axis=1)])


def near_ends(columns: Integers, z: Floats, way: tuple[int, int], rise: float) -> Flags:
    """Which floors begin, for one who comes that way: none before them is within a rise."""
    span = np.ptp(z) + 4 * rise
    keys, before = np.sort(columns * span + z), (columns - way[0] * WIDTH - way[1]) * span + z
    return np.asarray(keys.searchsorted(before - rise) == keys.searchsorted(before + rise, "right"))
