"""One object's poses over time, and the times at which it is in a capsule's way."""

import math
from collections.abc import Sequence

import numpy as np

from ..collision import affine
from ..collision.movers import Mover
from ..collision.roles import SOLID
from ..collision.surface_tree import SurfaceTree, tree_for, without_heading
from ..core.vectors import Floats, Integers
from ..routes.steering import Meter
from .hazards import BERTH, meets
from .raster import Flags

AVOIDED, GOAL = "avoided", "goal"
"""The roles of what a question names."""
UNMOVED = 1e-4
GRAZING = 0.02
"""In metres. A solid that overlaps a capsule by less is one that it stands on."""
SAME_ATTITUDE = 0.3
"""About the sine of a tilt, or a share of its size. Floors that differ by less are the same."""
MOST_ATTITUDES = 24


class Track:
    """It has a pose for each step of time, and keeps the last for good."""

    def __init__(self, movers: Sequence[Mover | None], role: str) -> None:
        first = next(filter(None, movers))
        self.key, self.name, self.role = first.key, first.name, role
        self.movers = [each or first for each in movers]
        self.is_there = np.array([each is not None for each in movers])
        self.matrices = np.reshape([each.matrix for each in self.movers], (-1, 3, 4))
        self.boxes = np.array([each.box for each in self.movers])
        self.sweep = np.concatenate([self.boxes[:, :3].min(axis=0), self.boxes[:, 3:].max(axis=0)])
        self._cos, self._sin, self._linear = without_heading(self.matrices)
        numbers: dict[object, int] = {}
        shapes = np.array([numbers.setdefault(_meshes(each), len(numbers)) for each in self.movers])
        _, self._examples, forms = np.unique(
            np.column_stack([shapes, self._linear.reshape(-1, 9)]), True, True, axis=0
        )
        self._forms: Integers = forms.ravel()
        """Equal for the steps on which it has only travelled and turned about Z."""
        is_moved = np.abs(np.diff(self.matrices, axis=0)).max(axis=(1, 2), initial=0) > UNMOVED
        self.changes = np.flatnonzero(is_moved | (np.diff(shapes) != 0) | np.diff(self.is_there))
        """The steps after which it is not as it was."""
        bounds = np.array([self.movers[step].shape.bounds for step in self._examples])
        placed = np.pad(self._linear[self._examples], ((0, 0), (0, 1), (0, 1)))
        self._own_boxes = affine.placed_boxes(bounds[:, :3], bounds[:, 3:], placed)
        self._trees: dict[int, SurfaceTree] = {}

    @property
    def identity(self) -> object:
        return self.role, self.name, _meshes(self.movers[0]), self.matrices.tobytes()

    def clipped(self, steps: Integers) -> Integers:
        return np.minimum(steps, len(self.movers) - 1)

    def is_moving(self, firsts: Integers, lasts: Integers) -> Flags:
        """At any time between each of some pairs of steps."""
        return np.asarray(self.changes.searchsorted(firsts) != self.changes.searchsorted(lasts))

    def rest_around(self, first: int, last: int) -> tuple[float, float] | None:
        """The first and last steps of the time for which it stays as it is between two."""
        before, after = self.changes.searchsorted([first, last])
        if before != after:
            return None
        begins = self.changes[before - 1] + 1 if before else 0
        return float(begins), float(self.changes[after]) if after < len(self.changes) else math.inf

    def blocks(
        self, feet: Floats, steps: Integers, radius: float, heights: Floats, meter: Meter
    ) -> Flags:
        """For capsules, each at its step: whether it meets a solid, or is near anything else."""
        steps, margin = self.clipped(steps), -GRAZING if self.role == SOLID else BERTH
        x, y, z = (feet - self.matrices[steps, :, 3]).T
        cos, sin, forms = self._cos[steps], self._sin[steps], self._forms[steps]
        own = np.column_stack([x * cos + y * sin, y * cos - x * sin, z])
        low, high = own - (radius + margin, radius + margin, margin), own + radius + margin
        high[:, 2] += heights - radius
        found = self.is_there[steps] & meets(self._own_boxes[forms], low, high)
        # A fast face goes right past between two steps, and leaves the capsule inside. For a solid,
        # that is looked for only so near to the surface, since a room is a closed mesh too.
        depths = np.full(len(own), math.inf)
        if self.role == SOLID:
            strides = np.abs(np.diff(own, axis=0, prepend=own[:1])).sum(axis=1)
            depths = np.where(strides > radius, strides, 0)
        measured, measured_at, leeway, is_blocked, flags = (-1, 0.0), own[0], -1.0, False, []
        rows = (each[found].tolist() for each in (forms, own, heights, depths))
        for form, point, height, depth in zip(*rows, strict=True):
            # Nothing changes until it has gone as far as it was from the surface.
            if (form, height) != measured or math.dist(point, measured_at) > leeway:
                tree, middle = self._tree(form), (point[0], point[1], point[2] + height / 2)
                gap = tree.nearest(middle)[0] - height / 2
                gap = gap if gap > radius else tree.gap(point, radius, height)[0]
                is_blocked = gap < margin or (gap < depth and tree.encloses(middle))
                measured, measured_at, leeway = (form, height), point, abs(gap - margin)
                meter.ticks += 0.5
            flags.append(is_blocked)
        found[found] = flags
        meter.ticks += 2 + len(steps) / 200
        return np.asarray(found)

    def _tree(self, form: int) -> SurfaceTree:
        if form not in self._trees:
            step = self._examples[form]
            self._trees[form] = tree_for(
                self.movers[step], tuple(self._linear[step].ravel().tolist())
            )
        return self._trees[form]

    def attitudes(self, radius: float) -> list[tuple[int, Flags]]:
        """For each tilt, size or shape with floors of its own: a step, and all the steps like it.

        Those that it keeps longest come first, and some steps may be left over.
        """
        counts = np.bincount(self._forms, self.is_there)
        is_left, found = counts > 0, list[tuple[int, Flags]]()
        linear = self._linear[self._examples]
        sizes = np.maximum(np.abs(linear).max(axis=(0, 1)), UNMOVED)
        while is_left.any() and len(found) < MOST_ATTITUDES:
            form = int(np.where(is_left, counts, 0).argmax())
            is_like = is_left & (
                (np.abs(linear - linear[form]) / sizes).max((1, 2)) < SAME_ATTITUDE
            )
            shape, others = self.movers[self._examples[form]], self._examples[is_like]
            is_like[is_like] = [_deformation(shape, self.movers[n]) < radius for n in others]
            steps = is_like[self._forms] & self.is_there
            found.append((int((steps & (self._forms == form)).argmax()), steps))
            is_left &= ~is_like
        return found


def _meshes(mover: Mover) -> tuple[object, ...]:
    return tuple(piece.mesh.identity for piece in mover.shape.pieces)


def _deformation(one: Mover, other: Mover) -> float:
    """The furthest that any vertex is from where it is in another shape."""
    if _meshes(one) == _meshes(other):
        return 0.0
    first, second = one.shape.pieces[0].mesh, other.shape.pieces[0].mesh
    if first.topology is None or first.topology != second.topology:
        return math.inf
    scale = np.abs(np.reshape(one.matrix, (3, 4))[:, :3]).max()
    return float(np.abs(first.vertices - second.vertices).max() * scale)
