"""The floors on a goal, and those round it."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from ..routes.targets import Volume
from .goals import Goal, Objective, stands_on
from .hazards import meets
from .nav_mesh import NavMesh
from .screening import Screen
from .surfaces import Floor, Patch
from .tracks import GOAL

ROOM = 3.5
"""In square radii: about what a capsule covers."""
LARGEST_REGION = 20_000
"""In floors: of those round a goal, any of which would do."""


def as_placed(mesh: NavMesh, goal: Objective) -> Objective:
    """A solid with room on top is reached by standing on it."""
    if isinstance(goal, Goal) and isinstance(goal.target, Volume):
        area, width = 0.0, 2 * mesh.settings.radius
        for floor in _floors_on(mesh, goal.target):
            # A clear floor stands for its rim too, which makes up the rest of a small top.
            area += floor.area if floor.layer else max(floor.area, width**2)
            if area >= ROOM * mesh.settings.radius**2:
                return dataclasses.replace(goal, is_on_top=True)
    return goal


def _floors_on(mesh: NavMesh, target: Volume) -> Iterator[Floor]:
    radius, name, frame = mesh.settings.radius, target.object_name, mesh.terms.frame
    keys = (key for key, body in mesh.bodies.items() if key != GOAL and body.track.name == name)
    patches: list[Patch] = []
    if key := next(keys, None):
        patches = mesh.patches_of(key)
        frame = mesh.watch.frame_of(mesh.bodies[key].step * mesh.watch.step)
    elif any(piece.owner.name == name for piece in mesh.solid_pieces):
        box = np.array(mesh.goal_box(target))
        for tile in map(mesh.surfaces.tile, mesh.surfaces.tiles_over(*box[:2], *box[3:5])):
            is_near = meets(tile.boxes, box[:3] - radius, box[3:] + radius)
            patches += itertools.compress(tile.patches, is_near)
    low, high, matrix = target.box_on(frame)
    if (np.abs(matrix[:2, :3]) @ np.subtract(high, low)).min() >= 2 * radius:
        floors = (floor for patch in patches for floor in patch.floors if not floor.depth)
        yield from (each for each in floors if stands_on(target, each.feet, radius, frame))


def patches_round(mesh: NavMesh, screen: Screen, goal: Objective) -> set[Patch]:
    """Those from which a goal may be walked to, or jumped for."""
    if (box := mesh.goal_box(goal.target)) is None:
        return set()
    reach = screen.reach.at(0) / 2
    low, high = np.subtract(box[:3], (reach, reach, screen.reach.top)), np.add(box[3:], reach)
    floors = [
        floor
        for tile in screen.tiles_near(box, reach)
        for patch in itertools.compress(tile.patches, meets(tile.boxes, low, high))
        for floor in patch.floors
    ]
    found = set(floors)
    for floor in floors:
        for other in (*floor.sure[:4], *floor.beside) if len(floors) < LARGEST_REGION else ():
            if (own := mesh.surfaces.own(other)) and own not in found:
                found.add(own)
                floors.append(own)
    return {*filter(None, (floor.patch for floor in floors)), *screen.carried_near(box, reach)}
