"""Prove that there is no way, where a ball of the character's radius could not fly there.

Space is a lattice so fine that the ball always holds the nearest point, and the line to the next as
it goes on. So the points that no face parts from a place hold all that the ball can get to from it.
Only what stands still counts, so what is proved holds at any time.
"""

import itertools
import math

import numpy as np

from ..collision.mesh import boxes_of
from ..collision.results import ray_between
from ..collision.roles import CHECKPOINT
from ..core.vectors import UP, Floats, Vec3
from ..routes.targets import ON_SURFACE, measure_from
from .goals import Goal, Objective, Outside
from .hazards import meets
from .memo import EVERYWHERE, Rectangle, around
from .nav_mesh import NavMesh
from .tracks import GOAL

MOST_POINTS = 60_000
OFFSET = np.array([0.0137, 0.0291, 0.0419])
"""In metres. It keeps the lattice off the round coordinates where levels have their faces."""
POINTS_A_TICK = 4
_STEPS = np.array([*np.eye(3, dtype=int), *-np.eye(3, dtype=int)])

Index = tuple[int, ...]


def is_out_of_reach(mesh: NavMesh, objective: Objective) -> bool:
    spacing, (x, y, z) = 1.98 * mesh.settings.radius / math.sqrt(3), mesh.terms.start.position
    start = tuple(
        np.rint(((x, y, z + mesh.settings.height / 2) - OFFSET) / spacing).astype(int).tolist()
    )
    if isinstance(objective, Outside):
        room = _sealed(mesh, (start,), spacing)
        points = np.array(sorted(room or ())) * spacing + OFFSET if room else ()
        # A point on the rim of the room stands for feet that are as far as a cell further out.
        return bool(room) and all(
            objective.holds(tuple(each)) for each in np.asarray(points).tolist()
        )
    if not isinstance(objective, Goal) or GOAL in mesh.bodies:
        return False
    if not (seeds := _in_sight(mesh, objective, spacing)):
        return False
    if (room := _sealed(mesh, seeds, spacing)) is not None:
        return start not in room
    return (room := _sealed(mesh, (start,), spacing)) is not None and room.isdisjoint(seeds)


def _in_sight(mesh: NavMesh, goal: Goal, spacing: float) -> tuple[Index, ...]:
    """The points from which a goal is near and can be seen. None if there are too many."""
    settings, frame, box = mesh.settings, mesh.terms.frame, mesh.goal_box(goal.target)
    assert box
    reach = goal.within + settings.radius + spacing
    low, high = (
        np.rint((np.add(at, by) - OFFSET) / spacing).astype(int)
        for at, by in ((box[:3], -reach), (box[3:], reach))
    )
    if (high - low + 1).prod() > MOST_POINTS / 10:
        return ()
    found, own = [], {goal.target.object_name, *goal.target.children}
    for index in itertools.product(*map(range, low.tolist(), (high + 1).tolist())):
        x, y, z = point = tuple((np.array(index) * spacing + OFFSET).tolist())
        u, v, w = measure_from((x, y, z - settings.height / 2), goal.target, settings, frame)[1]
        # One that is sunk in the ground is seen where it comes out.
        ends: list[Vec3] = [(u, v, w + ON_SURFACE), (u, v, w + settings.radius)]
        hits = [ray_between(mesh.surfaces.sight, point, end, ON_SURFACE) for end in ends]
        if any(hit is None or hit.owner.name in own for hit in hits):
            found.append(index)
    mesh.meter.ticks += (high - low + 1).prod()
    return tuple(found)


def _sealed(mesh: NavMesh, seeds: tuple[Index, ...], spacing: float) -> set[Index] | None:
    """All that can be got to from some points, unless that is the open air or has a checkpoint."""

    def make() -> tuple[set[Index] | None, Rectangle]:
        found, front, sight = set(seeds), np.array(seeds), mesh.surfaces.sight
        while len(front):
            points: Floats = front * spacing + OFFSET
            highest = tuple(points[points[:, 2].argmax()].tolist())
            outermost = tuple(
                points[np.abs(points - points.mean(axis=0)).sum(axis=1).argmax()].tolist()
            )
            if len(found) > MOST_POINTS or not all(
                sight.ray(each, UP, 1e4) for each in (highest, outermost)
            ):
                return None, around([*(np.array(list(found)) * spacing).tolist()], 1) if len(
                    found
                ) < 5000 else EVERYWHERE
            sources, others = (
                np.repeat(front, len(_STEPS), axis=0),
                (front[:, None] + _STEPS).reshape(-1, 3),
            )
            is_new = np.array([each not in found for each in map(tuple, others.tolist())])
            sources, others = sources[is_new], others[is_new]
            is_open = ~sight.are_blocked(sources * spacing + OFFSET, others * spacing + OFFSET)
            front = np.unique(others[is_open], axis=0)
            found.update(map(tuple, front.tolist()))
            mesh.meter.ticks += 4 + len(front) / POINTS_A_TICK
        return found, around((np.array(list(found)) * spacing).tolist(), 1)

    if (room := mesh.surfaces.memo.get(("sealed", seeds), mesh.meter, make)) is None:
        return None
    # One that pokes through a wall takes a character that dies to the other side.
    points, reach = np.array(list(room)) * spacing, mesh.settings.height
    checkpoints = boxes_of(each for each in mesh.volumes if each.owner.role == CHECKPOINT)
    low, high = points.min(axis=0) - reach, points.max(axis=0) + reach
    is_moving = any(track.role == CHECKPOINT for track in mesh.watch.tracks)
    return None if is_moving or meets(checkpoints, low, high).any() else room
