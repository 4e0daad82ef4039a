"""Somewhere to put a character in a level that nobody has chosen a start in, and a way to face."""

import itertools
import math

import numpy as np

from ..collision.mesh import boxes_of
from ..collision.world import World
from ..core.vectors import DOWN, ORIGIN, SIDES, Vec3, facing
from ..kinematics.inside_solid import enclosing_solid
from ..navigation.stage import Stage
from ..navigation.surfaces import Surfaces
from ..routes.steering import Meter
from ..simulation.settings import Settings

SAMPLES = 21
"""Along each side of the level."""
NEAR = 5.0
"""In metres. A floor further over or under the origin is weighed against its `RIVALS`."""
RIVALS = 16
ELBOW_ROOM, CLEAR_VIEW = 1.0, 2.0


def start_place(world: World, frame: float) -> Vec3:
    """The floor just under or over the origin, or an open one near it or the level's middle."""
    still, settings = world.frozen(frame), Settings()
    surfaces = Surfaces(
        Stage(still, frame, still, [], [], []), settings, settings.height, Meter(), ORIGIN
    )

    def floors(x: float, y: float) -> list[Vec3]:
        footings = map(surfaces.stand, surfaces.floors(surfaces.column_of(x, y)))
        found = [footing.position for footing in footings if footing]
        free = [feet for feet in found if not enclosing_solid(still.solid, feet, settings)]
        return sorted(free, key=lambda feet: (feet[2] > settings.step_height, abs(feet[2])))

    here = floors(0, 0)[:1]
    if here and abs(here[0][2]) < NEAR:
        return here[0]
    axes = [
        np.linspace(*ends, SAMPLES)[1:-1].tolist()
        for ends in zip(surfaces.low[:2], surfaces.high[:2], strict=True)
    ]
    is_off_the_level = not all(axis[0] <= 0 <= axis[-1] for axis in axes)
    middle = [axis[len(axis) // 2] if is_off_the_level else 0.0 for axis in axes]
    columns = sorted(itertools.product(*axes), key=lambda column: math.dist(column, middle))
    step = settings.step_height
    places = (feet for x, y in columns for feet in floors(x, y))
    rivals = itertools.islice((feet for feet in places if _is_open(still, feet, step)), RIVALS)
    return min([*here, *rivals], key=lambda feet: math.dist(feet, (*middle, 0)), default=ORIGIN)


def heading_into(world: World, frame: float, feet: Vec3) -> float:
    """Along the axis that has most of the level ahead, unless a wall is right there."""
    still, settings = world.frozen(frame), Settings()
    boxes = boxes_of(piece for piece in still.pieces if len(piece.mesh.triangles))
    x, y = (boxes[:, :2] + boxes[:, 3:5]).mean(axis=0) / 2 - feet[:2]
    eyes = feet[0], feet[1], feet[2] + settings.height

    def worth(heading: float) -> tuple[float, float]:
        u, v = facing(heading)
        wall = still.solid.ray(eyes, (u, v, 0.0), CLEAR_VIEW)
        return wall.distance if wall else CLEAR_VIEW, round(x * u + y * v)

    return max((0.0, 90.0, 180.0, -90.0), key=worth)


def _is_open(world: World, feet: Vec3, step: float) -> bool:
    """Whether the floor goes on to every side."""
    (x, y, z), level = feet, world.solid
    return all(
        level.ray((x, y, z + step), side, ELBOW_ROOM) is None
        and level.ray(
            (x + side[0] * ELBOW_ROOM, y + side[1] * ELBOW_ROOM, z + step), DOWN, 2 * step
        )
        for side in SIDES
    )
