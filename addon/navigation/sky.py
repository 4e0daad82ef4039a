"""Tell a level from the sky round it, which collides but is no place to go."""

import functools

import numpy as np

from ..collision.mesh import Mesh, Piece, boxes_of
from ..core import caches
from ..core.vectors import Floats, Vec3
from .hazards import meets
from .raster import Flags

SKY_GAP = 20.0
"""In metres. No face of a sky is this near to the rest."""
SKY_AREA = 1.5
"""Times that of the rest, seen from above."""
MOST_STEPS = 200


def without_skies(pieces: list[Piece], start: Vec3) -> tuple[list[Piece], list[str]]:
    """A sky is far wider than all else, lies over it, and is nowhere near it.

    It may be only a part of an object. The names are of the objects that have one.
    """
    names: list[str] = []
    while solid := [piece for piece in pieces if len(piece.mesh.triangles)]:
        boxes = boxes_of(solid)
        widest = int((boxes[:, 3:5] - boxes[:, :2]).prod(axis=1).argmax())
        name = solid[widest].owner.name
        is_its = np.array([piece.owner.name == name for piece in solid])
        inner = _box_round(np.vstack([boxes[~is_its], (*start, *start)]))
        if not _is_round(_box_round(boxes[is_its]), inner) or boxes[widest, 5] < inner[5] + SKY_GAP:
            break
        own = [piece for piece in solid if piece.owner.name == name]
        corners = [each.all_corners() for each in own]
        faces = np.concatenate(
            [np.hstack([each.min(axis=1), each.max(axis=1)]) for each in corners]
        )
        if not (is_sky := _shell_among(faces, inner)).any():
            break
        flags = np.split(is_sky, np.cumsum([len(each) for each in corners])[:-1])
        rest = (
            Piece(piece.owner, _part_of(piece.mesh, (~each).tobytes()), piece.matrix)
            for piece, each in zip(own, flags, strict=True)
            if not each.all()
        )
        pieces = [*(piece for piece in pieces if piece.owner.name != name), *rest]
        names.append(name)
    return pieces, names


def _shell_among(faces: Floats, inner: Floats) -> Flags:
    """Grow a box over the faces, the nearest first. What is left at the last wide gap is a sky."""
    is_left, shell = np.ones(len(faces), bool), np.zeros(len(faces), bool)
    for _ in range(MOST_STEPS):
        is_near = is_left & meets(faces, inner[:3] - SKY_GAP, inner[3:] + SKY_GAP)
        if not is_near.any():
            shell = is_left.copy() if _is_round(_box_round(faces[is_left]), inner) else shell
            gaps = np.maximum(faces[:, :3] - inner[3:], inner[:3] - faces[:, 3:]).max(axis=1)
            is_near = is_left & (gaps <= gaps[is_left].min() + SKY_GAP / 2)
        inner = _box_round(np.vstack([faces[is_near], inner]))
        if not (is_left := is_left & ~is_near).any():
            break
    return shell


def _box_round(boxes: Floats) -> Floats:
    return np.concatenate([boxes[:, :3].min(axis=0), boxes[:, 3:].max(axis=0)])


def _is_round(outer: Floats, inner: Floats) -> bool:
    areas = [(box[3:5] - box[:2]).prod() for box in (outer, inner)]
    is_over = (outer[:2] < inner[:2]).all() and (outer[3:] > inner[3:]).all()
    return bool(is_over and areas[0] >= SKY_AREA * areas[1])


@caches.of_the_file
@functools.lru_cache(maxsize=4)
def _part_of(mesh: Mesh, flags: bytes) -> Mesh:
    """The same mesh each time, so that what was built for it serves again."""
    triangles = mesh.runs.triangles[np.frombuffer(flags, bool)]
    used, corners = np.unique(triangles, return_inverse=True)
    return Mesh(mesh.vertices[used], corners.reshape(-1, 3))
