"""What to take out of a picture so that its subjects, which are places, can be seen.

A flat surface that lies between the eye and a subject is cut down to the subject's knees, as the
near wall of a doll's house is, and a roof over any place goes. A surface that is itself stood on,
such as an upper floor, has to stay, and a curved one has no flat part to take. In those, a hole is
opened round each subject that they hide.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.vectors import Floats, Integers
from .rasterizer import HEIGHT, WIDTH, Fragments

KNEE = 0.5
"""In metres. A place is in sight if this much over it is, so a kerb or a stair hides nothing."""
HOLE = 1.2
"""In metres: the radius of a hole. A flat part of less than its square counts as curved."""
SAME_PLANE = 0.05
"""In metres. Faces and feet that are this near to a plane are on it."""
ROUNDING = 2.0
"""In pixels: how much nearer than a point its own surface can come out, at the nearest pixel."""


class Faces(NamedTuple):
    corners: Floats
    """[faces, 3, 3] in metres."""
    normals: Floats
    areas: Floats
    owners: Integers
    """The number of each one's mesh."""


class Cutaway:
    """It must first look at all the fragments of a picture, and then plan."""

    def __init__(self, faces: Faces, places: Floats, knees: Floats, subjects: int) -> None:
        """`places` is [places, 3] in metres, the subjects first. `knees` is theirs in pixels."""
        self._faces, self._places, self._subjects = faces, places, subjects
        x, y = np.clip(knees[:, :2].round().astype(np.intp), 0, (WIDTH - 1, HEIGHT - 1)).T
        self._pixels, self._depths = y * WIDTH + x, knees[:, 2] + ROUNDING
        # A pixel stands for the furthest subject in it, or else for the furthest place.
        order = np.lexsort((-self._depths, np.arange(len(places)) < subjects))
        self._place_at = np.full(WIDTH * HEIGHT, -1)
        self._place_at[self._pixels[order]] = order
        self._hidings = [np.empty((0, 2), np.intp)]
        """Rows of a face, and a place that it hides."""
        self._tops = np.full(len(faces.owners), np.inf)
        self._is_holed = np.zeros(len(faces.owners), bool)
        self._hole_depths, self._hole_heights = np.full((2, HEIGHT, WIDTH), np.inf)

    def look_at(self, fragments: Fragments) -> None:
        place = self._place_at[fragments.pixel]
        hides = (place >= 0) & (fragments.depth > self._depths[place])
        self._hidings.append(np.column_stack([fragments.face[hides], place[hides]]))

    def plan(self, scale: float, is_solid: NDArray[np.bool_]) -> bool:
        """Whether anything is to be cut. `scale` is in pixels to a metre.

        A volume's colour is what tells of it, so a face that is not solid only gets holes.
        """
        faces, places = np.concatenate(self._hidings).T
        if not len(faces):
            return False
        parts = self._flat_parts(np.isin(self._faces.owners, self._faces.owners[faces]) & is_solid)
        members, hidden = _grouped(parts), _grouped(parts[faces])
        sizes = np.bincount(parts, self._faces.areas)
        for part in np.unique(parts[faces]).tolist():
            if part and sizes[part] >= HOLE**2:
                flat = members(part)
                self._tops[flat] = self._top_of(flat, places[hidden(part)])
        is_left = np.isinf(self._tops[faces]) & (places < self._subjects)
        self._is_holed = np.isin(self._faces.owners, self._faces.owners[faces[is_left]])
        for place in np.unique(places[is_left]).tolist():
            self._open_hole(place, max(3, round(HOLE * scale)))
        return bool(is_left.any() or np.isfinite(self._tops).any())

    def kept(self, fragments: Fragments) -> Fragments:
        face, pixel, depth, height = fragments
        is_in_hole = depth > self._hole_depths.ravel()[pixel]
        is_in_hole &= self._is_holed[face] & (height > self._hole_heights.ravel()[pixel])
        return fragments.only(~is_in_hole & (height <= self._tops[face]))

    def _flat_parts(self, is_wanted: NDArray[np.bool_]) -> Integers:
        """Numbers that are equal for faces in one plane of one mesh. The unwanted get 0."""
        corners, normals, _, owners = (each[is_wanted] for each in self._faces)
        offsets = ((corners[:, 0] - self._places[0]) * normals).sum(axis=1)
        # Round numbers are common, so the steps are shifted to have none of them on a boundary.
        planes = np.floor(np.column_stack([normals, offsets]) / SAME_PLANE + 1 / np.e)
        keys = np.column_stack([owners, planes])
        order = np.lexsort(keys.T)
        is_first = np.diff(keys[order], axis=0, prepend=np.nan).any(axis=1)
        parts = np.zeros(len(is_wanted), np.intp)
        parts[np.flatnonzero(is_wanted)[order]] = np.cumsum(is_first)
        return parts

    def _top_of(self, flat: Integers, hidden: Integers) -> float:
        """The height to cut a flat part down to, for the places that it hides."""
        corners, normals, areas, _ = self._faces
        low, high = corners[flat].min(axis=(0, 1)), corners[flat].max(axis=(0, 1))
        is_within = (low - SAME_PLANE < self._places) & (self._places < high + SAME_PLANE)
        normal = normals[flat[areas[flat].argmax()]]
        apart = (self._places[is_within.all(axis=1)] - corners[flat[0], 0]) @ normal
        if (np.abs(apart) < SAME_PLANE).any():
            return np.inf
        is_under = is_within[hidden, :2].all(axis=1) & (self._places[hidden, 2] < low[2])
        served = hidden[is_under | (hidden < self._subjects)]
        return float(self._places[served, 2].min(initial=np.inf)) + KNEE

    def _open_hole(self, place: int, radius: int) -> None:
        (y, x), (ys, xs) = divmod(int(self._pixels[place]), WIDTH), np.ogrid[:HEIGHT, :WIDTH]
        rows, columns = (slice(max(0, at - radius), at + radius + 1) for at in (y, x))
        is_in = np.hypot(xs[:, columns] - x, ys[rows] - y) <= radius
        for limits, own in (
            (self._hole_depths[rows, columns], self._depths[place]),
            (self._hole_heights[rows, columns], self._places[place, 2] + KNEE),
        ):
            np.minimum(limits, own, out=limits, where=is_in)


def _grouped(numbers: Integers) -> Callable[[int], Integers]:
    """Gives the indices at which a number is, without reading them all each time."""
    order = np.argsort(numbers, kind="stable")
    rising = numbers[order]
    return lambda number: order[slice(*rising.searchsorted([number, number + 1]))]
