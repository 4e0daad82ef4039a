"""Where a character cannot stay on its feet: in a kill volume, on a pad, or in deep water."""

from collections.abc import Sequence

import numpy as np

from ..collision.mesh import Piece, boxes_of
from ..collision.results import Rays, capsule_box, ray_between
from ..collision.roles import KILL, LAUNCH, WATER
from ..collision.triggers import Triggers
from ..core.vectors import Floats, Vec3
from ..kinematics.ledges import chest_height
from ..simulation.settings import Settings
from .raster import Flags

BERTH = 0.05
"""In metres. The search keeps this far from what it must not touch, so that a route can too."""


class Hazards:
    """Of volumes that stand still."""

    def __init__(self, volumes: Sequence[Piece], roofs: Rays, settings: Settings) -> None:
        barring = [each for each in volumes if each.owner.role in (KILL, LAUNCH, WATER)]
        self.triggers, self._roofs, self._settings = Triggers(barring, [], {}), roofs, settings
        self._boxes = boxes_of(barring)
        # A sheet of water has no bottom.
        self._boxes[[each.owner.role == WATER for each in barring], 2] = -np.inf

    def bar(self, feet: Vec3, height: float) -> bool:
        if not len(self._boxes):
            return False
        radius = self._settings.radius
        near = self.triggers.near(0, capsule_box(feet, radius, height, BERTH), KILL, LAUNCH)
        if any(each.touches(feet, radius, height, BERTH) for each in near):
            return True
        chest = chest_height(self._settings.height, radius)
        probes = ((*feet[:2], feet[2] + up - BERTH) for up in (chest, min(chest, height)))
        return all(self.triggers.water_over(0, probe, self._roofs) is not None for probe in probes)

    def cut(self, start: Vec3, end: Vec3) -> bool:
        """Whether a line goes into a kill volume."""
        if not len(self._boxes):
            return False
        near = self.triggers.near(0, (*map(min, start, end), *map(max, start, end)), KILL)
        return any(ray_between(each.level, start, end) for each in near)

    def bar_each(self, feet: Floats, height: float) -> Flags:
        reach, found = self._settings.radius + BERTH, np.zeros(len(feet), bool)
        low, high = feet - (reach, reach, BERTH), feet + np.array((reach, reach, height + BERTH))
        for box in self._boxes[meets(self._boxes, low.min(axis=0), high.max(axis=0))]:
            found |= ((low <= box[3:]) & (high >= box[:3])).all(axis=1)
        found[found] = [self.bar(tuple(each), height) for each in feet[found].tolist()]
        return found


def meets(boxes: Floats, low: Floats, high: Floats) -> Flags:
    """Which of some boxes, each a low corner and a high one, touch another."""
    return np.asarray(((boxes[..., :3] <= high) & (boxes[..., 3:] >= low)).all(axis=-1))
