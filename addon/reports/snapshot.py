"""A picture of the part of a level round some points, from above and aslant, made with no GPU."""

import math
from typing import NamedTuple

import numpy as np

from ..collision import roles
from ..collision.world import World
from ..core.vectors import Floats, Integers
from .picture import Pixels

WIDTH, HEIGHT = 880, 480
TURN, TILT = math.radians(20), math.radians(48)
AXES = np.array(
    [
        (math.cos(TURN), math.sin(TURN), 0),
        (math.sin(TURN) * math.sin(TILT), -math.cos(TURN) * math.sin(TILT), -math.cos(TILT)),
        (math.sin(TURN) * math.cos(TILT), -math.cos(TURN) * math.cos(TILT), math.sin(TILT)),
    ]
)
"""Rows: to the right, down the picture, and towards the eye."""
LIGHT = np.array([0.3, -0.45, 0.84])
SKY, STONE = (244, 245, 247), (226, 229, 235)
PAINT = {
    roles.KILL: (255, 130, 100),
    roles.WATER: (150, 200, 255),
    roles.LAUNCH: (255, 170, 225),
    roles.LADDER: (250, 220, 110),
}
MARGIN, HEADROOM = 4.0, 2.2
"""In metres. All that is further than the headroom over the points is cut away, as a roof is."""
FRAGMENTS_AT_ONCE = 1_000_000


class Snapshot(NamedTuple):
    pixels: Pixels
    centre: Floats
    scale: float
    """Pixels to a metre."""
    objects: list[tuple[str, float, float]]
    """The name of each that shows, the largest first, and a pixel of it."""

    def project(self, points: object) -> Floats:
        return _project(np.asarray(points, float), self.centre, self.scale)[..., :2]


def _project(points: Floats, centre: Floats, scale: float) -> Floats:
    return np.asarray((points @ AXES.T - centre) * scale + (WIDTH / 2, HEIGHT / 2, 0))


def snapshot(world: World, points: Floats) -> Snapshot:
    seen = points @ AXES.T
    centre, size = (seen.min(axis=0) + seen.max(axis=0)) / 2, np.ptp(seen, axis=0) + 2 * MARGIN
    scale, top = min(WIDTH / size[0], HEIGHT / size[1]), points[:, 2].max() + HEADROOM
    volumes = [piece for piece in world.volumes if piece.owner.role in PAINT]
    pieces = [piece for piece in (*world.pieces, *volumes) if len(piece.mesh.triangles)]
    parts = [piece.all_corners() for piece in pieces]
    corners = np.concatenate([np.zeros((1, 3, 3)), *parts])  # Face 0 stands for the sky.
    owners = np.repeat(np.arange(-1, len(parts)), [1, *map(len, parts)])
    faces, depths = _nearest_faces(_project(corners, centre, scale), corners[..., 2], top)

    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    normals *= np.sign(normals @ AXES[2])[:, None]
    shades, shown = (0.62 + 0.38 * normals @ LIGHT)[faces], owners[faces]
    for axis in (0, 1):
        bends = np.abs(
            np.diff(depths, 2, axis, np.take(depths, [0], axis), np.take(depths, [-1], axis))
        )
        is_edge = (bends > 0.2 * scale) | (shown != np.roll(shown, 1, axis))
        shades = np.where(is_edge, np.minimum(shades, 0.5), shades)
    colors = np.array([*(PAINT.get(piece.owner.role, STONE) for piece in pieces), SKY])[shown]
    pixels = np.where(faces[..., None] > 0, shades[..., None] * colors, SKY).astype(np.uint8)

    objects: dict[str, tuple[str, float, float]] = {}
    for owner in np.argsort(-np.bincount(shown[shown >= 0]), kind="stable")[:200].tolist():
        ys, xs = np.nonzero(shown == owner)
        if len(xs):
            name, at = pieces[owner].owner.name, np.hypot(xs - xs.mean(), ys - ys.mean()).argmin()
            objects.setdefault(name, (name, float(xs[at]), float(ys[at])))
    return Snapshot(pixels, centre, scale, list(objects.values()))


def _nearest_faces(corners: Floats, heights: Floats, top: float) -> tuple[Integers, Floats]:
    """A depth buffer. The corners are in pixels."""
    limits = (WIDTH, HEIGHT)
    low = np.clip(np.ceil(corners[..., :2].min(axis=1)), 0, limits).astype(np.intp)
    sizes = np.clip(np.floor(corners[..., :2].max(axis=1)) + 1, 0, limits).astype(np.intp) - low
    (ax, ay), (bx, by) = ((corners[:, n, :2] - corners[:, 0, :2]).T for n in (1, 2))
    areas = ax * by - ay * bx
    counts = np.maximum(sizes, 0).prod(axis=1) * (areas != 0) * (heights.min(axis=1) <= top)
    faces, depths = np.zeros(WIDTH * HEIGHT, np.intp), np.full(WIDTH * HEIGHT, -1e9)
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) // FRAGMENTS_AT_ONCE)) + 1
    for batch in np.split(np.arange(len(corners)), cuts):
        each = counts[batch]
        face = np.repeat(batch, each)
        rows, columns = np.divmod(
            np.arange(len(face)) - np.repeat(np.cumsum(each) - each, each), sizes[face, 0]
        )
        x, y = low[face, 0] + columns, low[face, 1] + rows
        dx, dy = x - corners[face, 0, 0], y - corners[face, 0, 1]
        u, v = (
            (dx * by[face] - dy * bx[face]) / areas[face],
            (ax[face] * dy - ay[face] * dx) / areas[face],
        )
        inside = np.flatnonzero((u >= 0) & (v >= 0) & (u + v <= 1 + 1e-9))
        weights = np.column_stack([1 - u[inside] - v[inside], u[inside], v[inside]])
        face, pixel = face[inside], (y * WIDTH + x)[inside]
        depth = (weights * corners[face, :, 2]).sum(axis=1)
        is_seen = ((weights * heights[face]).sum(axis=1) <= top) & (depth > depths[pixel])
        order = np.flatnonzero(is_seen)[np.argsort(depth[is_seen])]
        # Of those that go to one pixel, the last is kept.
        faces[pixel[order]], depths[pixel[order]] = face[order], depth[order]
    return faces.reshape(HEIGHT, WIDTH), depths.reshape(HEIGHT, WIDTH)
