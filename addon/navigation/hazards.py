"""Where a character cannot stay on its feet: in a kill volume, on a pad, or in deep water."""

import math
from collections.abc import Hashable

from ..collision.movers import stopped
from ..collision.results import capsule_box
from ..collision.roles import KILL, LAUNCH, VOLUMES, WATER
from ..core.vectors import Vec3
from ..kinematics.ledges import chest_height
from ..simulation.settings import Settings
from .restrictions import BERTH
from .stage import Stage


class Hazards:
    def __init__(self, stage: Stage, settings: Settings) -> None:
        self._stage, self._settings, self._triggers = stage, settings, stage.still.triggers
        self._frames = stage.looks
        self._sweeping = stage.world.triggers if stage.sweepers else None
        self._roles = stage.still.roles
        self.are_any = bool(self._sweeping or self._roles & VOLUMES)

    @property
    def key(self) -> Hashable:
        """What they depend on, beside the still pieces."""
        paths = tuple(each.boxes.tobytes() for each in self._stage.sweepers)
        shapes = stopped(self._stage.world.moving_volumes_on(self._stage.frame))
        return paths, tuple(piece.key for piece in shapes), self._stage.still.aims

    def unseen(self) -> list[str]:
        """In words: the water, pads, targets and solids that travel, yet count as still."""
        world, frame = self._stage.world, self._stage.frame
        keys, movers = {each.key for each in self._stage.sweepers}, world.moving_volumes_on(frame)
        owners = (piece.owner for piece in stopped([each for each in movers if each.key in keys]))
        names = [owner.name for owner in owners if owner.role in (WATER, LAUNCH)]
        for name, place in sorted(world.targets.items()):
            if any(math.dist(place(frame), place(f)) > self._settings.radius for f in self._frames):
                names.append(name)
        said = '"{}" moves, and was looked at only as it is at the start'
        return [*self._stage.left_out, *map(said.format, dict.fromkeys(names))]

    def are_near(self, x0: float, y0: float, x1: float, y1: float) -> bool:
        box = x0, y0, -1e9, x1, y1, 1e9
        return bool(self._sweeping or (self._triggers and self._triggers.near(0, box, *VOLUMES)))

    def bar(self, feet: Vec3, height: float) -> bool:
        """One that moves counts only if it is there at every time."""
        radius, still, sweeping = self._settings.radius, self._triggers, self._sweeping
        box = capsule_box(feet, radius, height, BERTH)
        near = still.near(0, box, KILL, LAUNCH) if still else ()
        if any(each.touches(feet, radius, height, BERTH) for each in near):
            return True
        if still and WATER in self._roles:
            chest, roofs = chest_height(self._settings.height, radius), self._stage.still.solid
            probes = ((*feet[:2], feet[2] + up - BERTH) for up in (chest, min(chest, height)))
            if all(still.water_over(0, probe, roofs) is not None for probe in probes):
                return True
        return bool(sweeping) and all(
            sweeping
            and any(each.touches(feet, radius, height) for each in sweeping.near(frame, box, KILL))
            for frame in self._frames
        )
