"""Somewhere to put a character in a level that nobody has chosen a start in, and a way to face."""

import itertools
import math

import numpy as np

from ..collision.mesh import Piece, boxes_of
from ..collision.results import Level
from ..collision.world import World
from ..core.vectors import DOWN, ORIGIN, SIDES, Floats, Vec3, facing
from ..kinematics.inside_solid import enclosing_solid
from ..navigation.hazards import Hazards
from ..navigation.memo import Memo
from ..navigation.sky import SKY_GAP, without_skies
from ..navigation.surfaces import Surfaces
from ..routes.steering import Meter
from ..simulation.settings import Settings

SAMPLES = 21
"""Along each side of the level."""
NEAR = 5.0
"""In metres. A floor further over or under the origin is weighed against its `RIVALS`."""
RIVALS = 16
RUNS_AT_ONCE = 4096
"""Of a mesh's triangles, so that a large one takes little memory."""
ELBOW_ROOM, CLEAR_VIEW = 1.0, 2.0


def start_place(world: World, frame: float) -> Vec3:
    """The floor just under or over the origin, or an open one near it or the level's middle.

    A floor with nothing on it, far under the rest of the level, is a backdrop and is passed over.
    """
    still, settings = world.frozen(frame), Settings()
    hazards = Hazards(still.volumes, still.solid, settings)
    surfaces = Surfaces(
        still.solid, hazards, settings, settings.height, ORIGIN, Memo(None), Meter()
    )
    place = _place_among(surfaces, np.array(surfaces.bounds), settings)
    if place is None:
        return ORIGIN
    box = _box_far_over(without_skies(list(still.pieces), place)[0], place[2] + settings.height)
    return place if box is None else _place_among(surfaces, box, settings, box[0, 2]) or place


def _place_among(
    surfaces: Surfaces, box: Floats, settings: Settings, lowest: float = -math.inf
) -> Vec3 | None:
    """`box` has a low corner and a high one, and only floors from `lowest` up count."""
    level, step = surfaces.level, settings.step_height

    def floors(x: float, y: float) -> list[Vec3]:
        footings = map(surfaces.stand, surfaces.floors(surfaces.column_of(x, y)))
        found = [each.position for each in footings if each and each.position[2] > lowest - step]
        free = [feet for feet in found if not enclosing_solid(level, feet, settings)]
        return sorted(free, key=lambda feet: (feet[2] > step, abs(feet[2])))

    here = floors(0, 0)[:1]
    if here and abs(here[0][2]) < NEAR:
        return here[0]
    axes = [np.linspace(low, high, SAMPLES)[1:-1].tolist() for low, high in box.T[:2]]
    is_off_the_level = not all(axis[0] <= 0 <= axis[-1] for axis in axes)
    middle = [axis[len(axis) // 2] if is_off_the_level else 0.0 for axis in axes]
    columns = sorted(itertools.product(*axes), key=lambda column: math.dist(column, middle))
    places = (feet for x, y in columns for feet in floors(x, y))
    rivals = itertools.islice((feet for feet in places if _is_open(level, feet, step)), RIVALS)
    return min([*here, *rivals], key=lambda feet: math.dist(feet, (*middle, 0)), default=None)


def _box_far_over(pieces: list[Piece], height: float) -> Floats | None:
    """The corners of the box round all that is over a height, unless some of that is near it."""
    lows, highs = [], []
    pieces = [piece for piece in pieces if len(piece.mesh.triangles)]
    for piece in itertools.compress(pieces, boxes_of(pieces)[:, 5] > height):
        for first in range(0, len(piece.mesh.runs.low), RUNS_AT_ONCE):
            corners = piece.corners(np.arange(first, first + RUNS_AT_ONCE))
            points = corners[corners[..., 2].max(axis=1) > height].reshape(-1, 3)
            if len(points):
                lows.append(points.min(axis=0))
                highs.append(points.max(axis=0))
                if lows[-1][2] < height + SKY_GAP:
                    return None
    return np.array([np.min(lows, axis=0), np.max(highs, axis=0)]) if lows else None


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


def _is_open(level: Level, feet: Vec3, step: float) -> bool:
    """Whether the floor goes on to every side."""
    x, y, z = feet
    return all(
        level.ray((x, y, z + step), side, ELBOW_ROOM) is None
        and level.ray(
            (x + side[0] * ELBOW_ROOM, y + side[1] * ELBOW_ROOM, z + step), DOWN, 2 * step
        )
        for side in SIDES
    )
