"""Where a character cannot stay on its feet: in a kill volume, on a pad, or in deep water."""

from collections.abc import Hashable

from ..collision.roles import KILL, LAUNCH, VOLUMES, WATER
from ..collision.triggers import capsule_box
from ..core.vectors import Vec3
from ..kinematics.ledges import chest_height
from ..simulation.settings import Settings
from .restrictions import BERTH, LOOKS
from .stage import HORIZON, STEP, Stage


class Hazards:
    def __init__(self, stage: Stage, settings: Settings) -> None:
        self._stage, self._settings, self._triggers = stage, settings, stage.still.triggers
        self._frames = [stage.frame_of(share * HORIZON / STEP) for share in LOOKS.tolist()]
        self._sweeping = stage.world.triggers if stage.sweepers else None
        self._roles = stage.still.roles
        self.are_any = bool(self._sweeping or self._roles & VOLUMES)

    @property
    def key(self) -> Hashable:
        """What they depend on, beside the still pieces."""
        paths = tuple(each.boxes.tobytes() for each in self._stage.sweepers)
        return paths, self._stage.still.aims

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
            chest = feet[2] + chest_height(self._settings.height, radius) - BERTH
            if still.water_over(0, (*feet[:2], chest), self._stage.still.solid) is not None:
                return True
        return bool(sweeping) and all(
            sweeping
            and any(each.touches(feet, radius, height) for each in sweeping.near(frame, box, KILL))
            for frame in self._frames
        )
