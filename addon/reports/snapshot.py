"""A picture of the part of a level round some points, from above and aslant, made with no GPU."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..collision import roles
from ..collision.world import World
from ..core.vectors import Floats, Integers
from .cutaway import KNEE, Cutaway, Faces
from .picture import Pixels
from .rasterizer import HEIGHT, WIDTH, DepthBuffer, fragments_of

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
NUDGE = 0.01
"""In pixels of depth."""
GHOST = 0.3
"""How strongly the edges of what was cut away for hiding a place are drawn."""


class Snapshot(NamedTuple):
    pixels: Pixels
    heights: Floats
    """Of what each pixel shows, in metres."""
    centre: Floats
    scale: float
    """Pixels to a metre."""
    objects: list[tuple[str, float, float]]
    """The name of each that shows, the largest first, and a pixel of it."""

    def project(self, points: object) -> Floats:
        return _project(np.asarray(points, float), self.centre, self.scale)[..., :2]


def _project(points: Floats, centre: Floats, scale: float) -> Floats:
    return np.asarray((points @ AXES.T - centre) * scale + (WIDTH / 2, HEIGHT / 2, 0))


def snapshot(world: World, subjects: Floats, others: Floats) -> Snapshot:
    """Both are [places, 3], and are in the picture. Only the subjects must all be seen."""
    points = np.concatenate([subjects, others])
    seen = points @ AXES.T
    centre, size = (seen.min(axis=0) + seen.max(axis=0)) / 2, np.ptp(seen, axis=0) + 2 * MARGIN
    scale, top = min(WIDTH / size[0], HEIGHT / size[1]), points[:, 2].max() + HEADROOM
    volumes = [piece for piece in world.volumes if piece.owner.role in PAINT]
    pieces = [piece for piece in (*world.pieces, *volumes) if len(piece.mesh.triangles)]
    parts = [piece.all_corners() for piece in pieces]
    corners = np.concatenate([np.zeros((1, 3, 3)), *parts])  # Face 0 stands for the sky.
    owners = np.repeat(np.arange(-1, len(parts)), [1, *map(len, parts)])
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1) / 2
    normals /= np.maximum(2 * areas, 1e-30)[:, None]
    facing = np.sign(normals @ AXES[2])
    normals *= facing[:, None]

    projected = _project(corners, centre, scale)
    # A box that is cut open has its bottom in the floor. One of them has to win at every pixel.
    projected[..., 2] += NUDGE * (facing + owners / len(corners))[:, None]
    knees = _project(np.add(points, (0, 0, KNEE)), centre, scale)
    cutaway = Cutaway(Faces(corners, normals, areas, owners), points, knees, len(subjects))
    whole = cut = DepthBuffer()
    for fragments in fragments_of(projected, corners[..., 2], top):
        whole.draw(fragments)
        cutaway.look_at(fragments)
    is_solid = np.array([*(piece.owner.role not in roles.VOLUMES for piece in pieces), False])
    if cutaway.plan(scale, is_solid[owners]):
        cut = DepthBuffer()
        for fragments in fragments_of(projected, corners[..., 2], top):
            cut.draw(cutaway.kept(fragments))

    faces = cut.faces.reshape(HEIGHT, WIDTH)
    shades, shown = (0.62 + 0.38 * normals @ LIGHT)[faces], owners[faces]
    shades = np.where(_edges(cut, owners, scale), np.minimum(shades, 0.5), shades)
    colors = np.array([*(PAINT.get(piece.owner.role, STONE) for piece in pieces), SKY])[shown]
    pixels = np.where(faces[..., None] > 0, shades[..., None] * colors, SKY)
    is_ghost = _edges(whole, owners, scale) & (whole.faces != cut.faces).reshape(HEIGHT, WIDTH)
    pixels[is_ghost] *= 1 - GHOST

    objects: dict[str, tuple[str, float, float]] = {}
    for owner in np.argsort(-np.bincount(shown[shown >= 0]), kind="stable")[:200].tolist():
        ys, xs = np.nonzero(shown == owner)
        if len(xs):
            name, at = pieces[owner].owner.name, np.hypot(xs - xs.mean(), ys - ys.mean()).argmin()
            objects.setdefault(name, (name, float(xs[at]), float(ys[at])))
    heights = cut.heights.reshape(HEIGHT, WIDTH)
    return Snapshot(pixels.astype(np.uint8), heights, centre, scale, list(objects.values()))


def _edges(buffer: DepthBuffer, owners: Integers, scale: float) -> NDArray[np.bool_]:
    """Where one mesh ends, or one surface passes behind another."""
    depths, shown = (each.reshape(HEIGHT, WIDTH) for each in (buffer.depths, owners[buffer.faces]))
    is_edge = np.zeros((HEIGHT, WIDTH), bool)
    for axis in (0, 1):
        ends = np.take(depths, [0], axis), np.take(depths, [-1], axis)
        is_edge |= np.abs(np.diff(depths, 2, axis, *ends)) > 0.2 * scale
        is_edge |= np.diff(shown, 1, axis, np.take(shown, [0], axis)) != 0
    return is_edge
