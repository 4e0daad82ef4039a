"""What a question rules out: objects to keep off, doors that never open, and tight presses."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from ..collision.affine import placed_boxes
from ..core.vectors import Floats, Vec3
from ..kinematics.capsule import Capsule
from ..routes.targets import Bounds
from ..simulation.settings import Settings
from ..simulation.state import State
from ..simulation.trace import Trace
from .stage import AT_REST, HORIZON, LOOKS, STEP, Stage

BERTH = 0.05
"""In metres. The search keeps this far from what is to be avoided, so that a route can too."""
TOUCHING = 0.005
"""In metres. A capsule that stands on a thing, or leans on it, is still a hair away."""
BEFORE_A_DOOR = 0.5
"""In radii. A capsule that only brushes a moving object is not stopped by it."""


class Restrictions:
    def __init__(
        self, stage: Stage, settings: Settings, avoid: Sequence[Bounds] = (), window: float = 0.0
    ) -> None:
        self._stage, self._settings, self._avoid, self.window = stage, settings, avoid, window
        self._frames = stage.looks
        paths = [self._boxes_of(each) for each in avoid]
        self._avoided = [[*path[:, :3].min(axis=0), *path[:, 3:].max(axis=0)] for path in paths]
        self._sweeps = [traveller.sweep.tolist() for traveller in stage.travellers]
        moved = (
            box for box, path in zip(self._avoided, paths, strict=True) if np.ptp(path, 0).any()
        )
        self._moving = [*self._sweeps, *moved, *(each.sweep.tolist() for each in stage.sweepers)]
        self.has_places = bool(self._avoided or self._sweeps)
        self.shut: dict[Vec3, str] = {}
        """The places that were barred by something that moves, and its name."""
        self.earliest = 0
        """The first of the stage's steps at which it could be anywhere."""
        self._level_at = functools.cache(lambda step: stage.world.at(stage.frame_of(step)))

    def _boxes_of(self, target: Bounds) -> Floats:
        placed = map(target.box_on, self._frames)
        return np.array([placed_boxes(np.array(low), np.array(high), m) for low, high, m in placed])

    def linger(self) -> None:
        """From now on it may have waited, so a door that shuts for good is shut."""
        self.earliest = round(HORIZON / STEP) + 1 - AT_REST

    def is_near(self, feet: Vec3, reach: float) -> bool:
        return any(self._touches(box, feet, reach) for box in (*self._avoided, *self._sweeps))

    def moves_near(self, feet: Vec3, reach: float) -> bool:
        return any(self._touches(box, feet, reach) for box in self._moving)

    def _touches(self, box: Sequence[float], feet: Vec3, reach: float) -> bool:
        (x, y, z), (x0, y0, z0, x1, y1, z1) = feet, box
        is_over = x0 - reach <= x <= x1 + reach and y0 - reach <= y <= y1 + reach
        return is_over and z0 - reach - self._settings.height <= z <= z1 + reach

    def bars(self, feet: Vec3, height: float, distance: float) -> bool:
        """For all time. `distance` is the way there, which says how soon it could be."""
        settings, state = self._settings, State(feet, height=height)
        for target, box in zip(self._avoid, self._avoided, strict=True):
            frames = self._frames if box in self._moving else self._frames[:1]
            if self._touches(box, feet, settings.radius + BERTH) and all(
                target.measure(state, settings.radius, frame)[0] < BERTH for frame in frames
            ):
                return True
        near = [
            n for n, box in enumerate(self._sweeps) if self._touches(box, feet, settings.radius)
        ]
        first = max(self.earliest, math.ceil(distance / (settings.top_speed or 1) / STEP))
        return bool(near) and self._is_shut(near, feet, height, first)

    def _is_shut(self, near: list[int], feet: Vec3, height: float, first: int) -> bool:
        """Whether something that moves is in the way at every step from one on."""
        settings, (x, y, z) = self._settings, feet
        radius, lift = settings.radius * (1 - BEFORE_A_DOOR), settings.step_height
        low, high = (x - radius, y - radius, z + lift), (x + radius, y + radius, z + height)
        boxes = np.array([self._stage.travellers[number].boxes for number in near])
        first = min(first, boxes.shape[1] - AT_REST)
        meets = ((boxes[..., :3] < high) & (boxes[..., 3:] > low)).all(axis=2).any(axis=0)
        if not meets[first:].all():
            return False
        # A box says too much of a frame or a spinning bar, so ask the shapes themselves.
        body, name = max(height - lift, 2 * settings.radius), None
        for step in np.unique((first + LOOKS * (len(meets) - 1 - first)).round()).tolist():
            name = Capsule.of(settings, self._level_at(step), body).obstacle((x, y, z + lift))
            if name is None:
                return False
        self.shut[feet] = str(name)
        return True

    def touching(self, state: State, frame: float) -> str | None:
        """The name of an object to avoid whose bounds the capsule touches."""
        radius = self._settings.radius
        for target, box in zip(self._avoid, self._avoided, strict=True):
            is_near = box in self._moving or self._touches(box, state.position, radius + BERTH)
            if is_near and target.measure(state, radius, frame)[0] <= TOUCHING:
                return target.object_name
        return None

    @property
    def avoids(self) -> bool:
        return bool(self._avoid)

    def bars_ride(self, trace: Trace) -> bool:
        """Whether it touches what no waiting would get it past: a still thing, or what it rides."""
        rate = self._stage.world.frame_rate
        rows = zip(self._avoid, self._avoided, strict=True)
        still = {target.object_name for target, box in rows if box not in self._moving}
        for tick, state in enumerate(trace.states if self._avoid else ()):
            name = self.touching(state, trace.frame_of(tick, rate))
            if name in still or any(touch.object == name for touch in trace.touches[tick]):
                return True
        return False

    def is_touched_by(self, trace: Trace, first: int = 0) -> bool:
        ticks, rate = (
            range(first, len(trace.states) if self._avoid else 0),
            self._stage.world.frame_rate,
        )
        return any(self.touching(trace.states[tick], trace.frame_of(tick, rate)) for tick in ticks)
