"""What a question rules out: objects to keep off, doors that never open, and tight presses."""

import math
from collections.abc import Sequence

import numpy as np

from ..collision.affine import placed_boxes
from ..collision.world import World
from ..core.vectors import Vec3
from ..kinematics.capsule import Capsule
from ..replay.windows import is_tighter_than
from ..routes.targets import Bounds
from ..simulation.settings import Settings
from ..simulation.state import State
from ..simulation.trace import Trace
from .stage import STEP, Stage

BERTH = 0.05
"""In metres. The search keeps this far from what is to be avoided, so that a route can too."""
BEFORE_A_DOOR = 0.5
"""In radii. A capsule that only brushes a moving object is not stopped by it."""


class Restrictions:
    def __init__(
        self, stage: Stage, settings: Settings, avoid: Sequence[Bounds] = (), window: float = 0.0
    ) -> None:
        self._stage, self._settings, self._avoid, self.window = stage, settings, avoid, window
        placed = (each.box_on(stage.frame) for each in avoid)
        self._avoided = [
            placed_boxes(np.array(low), np.array(high), m).tolist() for low, high, m in placed
        ]
        self._sweeps = [traveller.sweep.tolist() for traveller in stage.travellers]
        self.shut: dict[Vec3, str] = {}
        """The places that were barred by something that moves, and its name."""
        self.has_places = bool(self._avoided or self._sweeps)

    def is_near(self, feet: Vec3, reach: float) -> bool:
        return any(self._touches(box, feet, reach) for box in (*self._avoided, *self._sweeps))

    def _touches(self, box: Sequence[float], feet: Vec3, reach: float) -> bool:
        (x, y, z), (x0, y0, z0, x1, y1, z1) = feet, box
        is_over = x0 - reach <= x <= x1 + reach and y0 - reach <= y <= y1 + reach
        return is_over and z0 - reach - self._settings.height <= z <= z1 + reach

    def bars(self, feet: Vec3, height: float, distance: float) -> bool:
        """`distance` is the way there, which says how soon it could be."""
        settings, state = self._settings, State(feet, height=height)
        for target, box in zip(self._avoid, self._avoided, strict=True):
            is_near = self._touches(box, feet, settings.radius + BERTH)
            if is_near and target.measure(state, settings.radius, self._stage.frame)[0] < BERTH:
                return True
        near = [
            n for n, box in enumerate(self._sweeps) if self._touches(box, feet, settings.radius)
        ]
        return bool(near) and self._is_shut(
            near, feet, height, distance / (settings.top_speed or 1)
        )

    def _is_shut(self, near: list[int], feet: Vec3, height: float, seconds: float) -> bool:
        """Whether something that moves is in the way at every time from then on."""
        settings, stage, (x, y, z) = self._settings, self._stage, feet
        radius, lift = settings.radius * (1 - BEFORE_A_DOOR), settings.step_height
        low, high = (x - radius, y - radius, z + lift), (x + radius, y + radius, z + height)
        boxes = np.array([stage.travellers[number].boxes for number in near])
        first = min(math.ceil(seconds / STEP), boxes.shape[1] - 1)
        meets = ((boxes[..., :3] < high) & (boxes[..., 3:] > low)).all(axis=2).any(axis=0)
        if not meets[first:].all():
            return False
        # A box says too much of a frame or a spinning bar, so ask the shapes themselves.
        for step in np.linspace(first, boxes.shape[1] - 1, 8).round().tolist():
            level = stage.world.at(stage.frame_of(step))
            capsule = Capsule.of(settings, level, max(height - lift, 2 * settings.radius))
            if (name := capsule.obstacle((x, y, z + lift))) is None:
                return False
        self.shut[feet] = str(name)
        return True

    def touched(self, trace: Trace, first: int = 0) -> str | None:
        """The name of an object to avoid whose bounds a trace touches, from a tick on."""
        radius, rate = trace.settings.radius, self._stage.world.frame_rate
        for tick, state in enumerate(trace.states[first:] if self._avoid else (), first):
            for target in self._avoid:
                if target.measure(state, radius, trace.frame_of(tick, rate))[0] <= 0:
                    return target.object_name
        return None

    def is_too_tight(self, trace: Trace, world: World) -> bool:
        return bool(self.window) and is_tighter_than(self.window, trace, world)
