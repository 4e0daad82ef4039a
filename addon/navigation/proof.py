"""Prove that there is no way, where a ball of the character's radius could not fly there.

Space is a lattice so fine that the ball always holds the nearest point, and the line to the next as
it goes on. So the points that no face parts from a place hold all that the ball can get to from it.
Only what stands still counts, so what is proved holds at any time.
"""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from ..collision.mesh import boxes_of
from ..collision.results import ray_between
from ..collision.roles import CHECKPOINT
from ..core.vectors import STILL, UP, Floats, Vec3, along
from ..routes.targets import ON_SURFACE, measure_from
from .goals import Goal, Objective, Outside
from .hazards import meets
from .memo import Rectangle, around
from .nav_mesh import NavMesh
from .tracks import GOAL

MOST_POINTS = 60_000
OFFSET = np.array([0.0137, 0.0291, 0.0419])
"""In metres. It keeps the lattice off the round coordinates where levels have their faces."""
POINTS_A_TICK = 4
SKY = 1e4
_STEPS = np.array([*np.eye(3, dtype=int), *-np.eye(3, dtype=int)])

Index = tuple[int, ...]


def is_out_of_reach(mesh: NavMesh, feet: Vec3, objective: Objective) -> bool:
    """For a character that has come to rest at some feet."""
    if mesh.watch.may_move_later:
        return False
    lattice = _Lattice(mesh)
    start = lattice.index_of(along(feet, STILL, 0, mesh.settings.radius))
    if isinstance(objective, Outside):
        room = lattice.room_round((start,))
        return room is not None and all(map(objective.holds, lattice.points_of(room)))
    if not isinstance(objective, Goal) or GOAL in mesh.bodies:
        return False
    if not (seeds := lattice.in_sight_of(objective)):
        return False
    if (room := lattice.room_round(seeds)) is not None:
        return start not in room
    return (room := lattice.room_round((start,))) is not None and room.isdisjoint(seeds)


class _Lattice:
    def __init__(self, mesh: NavMesh) -> None:
        self._mesh, self._sight = mesh, mesh.surfaces.sight
        self._spacing = 1.98 * mesh.settings.radius / math.sqrt(3)

    def index_of(self, point: Sequence[float]) -> Index:
        return tuple(np.rint((point - OFFSET) / self._spacing).astype(int).tolist())

    def points_of(self, indices: Iterable[Index]) -> list[Vec3]:
        return [*map(tuple, (np.array(sorted(indices)) * self._spacing + OFFSET).tolist())]

    def in_sight_of(self, goal: Goal) -> tuple[Index, ...]:
        """The points from which a goal is near and can be seen. None if there are too many."""
        mesh, box = self._mesh, np.array(self._mesh.goal_box(goal.target))
        reach = goal.within + mesh.settings.radius + self._spacing
        corners = self.index_of(box[:3] - reach), self.index_of(box[3:] + reach)
        ranges = [range(low, high + 1) for low, high in zip(*corners, strict=True)]
        if math.prod(map(len, ranges)) > MOST_POINTS / 10:
            return ()
        indices = list(itertools.product(*ranges))
        mesh.meter.ticks += len(indices)
        is_seen = (self._sees(point, goal) for point in self.points_of(indices))
        return tuple(itertools.compress(indices, is_seen))

    def room_round(self, seeds: tuple[Index, ...]) -> set[Index] | None:
        """All that can be got to from some points. None if that is open, or has a checkpoint."""
        mesh = self._mesh
        room = mesh.surfaces.memo.get(("room", seeds), mesh.meter, lambda: self._flood(seeds))
        if room is None or any(track.role == CHECKPOINT for track in mesh.watch.tracks):
            return None
        # One that pokes through a wall takes a character that dies to the other side.
        points, reach = np.array(list(room)) * self._spacing, mesh.settings.height
        checkpoints = boxes_of(each for each in mesh.volumes if each.owner.role == CHECKPOINT)
        is_linked = meets(checkpoints, points.min(axis=0) - reach, points.max(axis=0) + reach).any()
        return None if is_linked else room

    def _sees(self, point: Vec3, goal: Goal) -> bool:
        settings, target = self._mesh.settings, goal.target
        feet = along(point, STILL, 0, -settings.height / 2)
        nearest = measure_from(feet, target, settings, self._mesh.terms.frame)[1]
        # One that is sunk in the ground is seen where it comes out.
        ends = (along(nearest, STILL, 0, up) for up in (ON_SURFACE, settings.radius))
        hits = (ray_between(self._sight, point, end, ON_SURFACE) for end in ends)
        own = {target.object_name, *target.children}
        return any(hit is None or hit.owner.name in own for hit in hits)

    def _flood(self, seeds: tuple[Index, ...]) -> tuple[set[Index] | None, Rectangle]:
        found, front, spacing = set(seeds), np.array(seeds), self._spacing
        while (
            len(front) and len(found) <= MOST_POINTS and self._is_roofed(front * spacing + OFFSET)
        ):
            sources = np.repeat(front, len(_STEPS), axis=0)
            others = (front[:, None] + _STEPS).reshape(-1, 3)
            is_new = np.array([each not in found for each in map(tuple, others.tolist())])
            sources, others = sources[is_new], others[is_new]
            is_open = ~self._sight.are_blocked(
                sources * spacing + OFFSET, others * spacing + OFFSET
            )
            front = np.unique(others[is_open], axis=0)
            found.update(map(tuple, front.tolist()))
            self._mesh.meter.ticks += 4 + len(front) / POINTS_A_TICK
        points = np.array(list(found)) * spacing
        return None if len(front) else found, around(
            [points.min(axis=0), points.max(axis=0)], 2 * spacing
        )

    def _is_roofed(self, points: Floats) -> bool:
        """By two samples. It only saves filling the open air up to the limit."""
        outermost = np.abs(points - points.mean(axis=0)).sum(axis=1).argmax()
        samples = points[[points[:, 2].argmax(), outermost]].tolist()
        return all(self._sight.ray(tuple(each), UP, SKY) for each in samples)
