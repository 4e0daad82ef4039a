"""Where a place on an old run is now, since the object that it is on may have moved."""

import functools
import math
from collections.abc import Callable

import numpy as np

from ..collision import affine
from ..collision.object_poses import ObjectPose
from ..collision.results import Level
from ..collision.world import World
from ..core.vectors import ORIGIN, Place, Vec3, fixed
from ..kinematics.capsule import Capsule
from ..kinematics.ground import stand_near
from ..simulation.platforms import in_space_of
from ..simulation.settings import Settings
from ..simulation.trace import Trace
from .beats import object_at

SAME, RENAMED = 1e-3, 1.0
ON_THE_GROUND = 0.02
REGRADED = 2.0
"""In metres. Ground that was raised or lowered this far is still the ground that a beat was on."""


def shifted(anchor: Place, offset: Vec3) -> Place:
    def place(frame: float) -> Vec3:
        x, y, z = anchor(frame)
        return x + offset[0], y + offset[1], z + offset[2]

    return place


def standing_place(
    level: Level, settings: Settings, point: Vec3, reach: float
) -> tuple[Vec3, str] | None:
    """The feet on the ground nearest above or below a point, and the name of that ground."""
    capsule, (x, y, z) = Capsule.of(settings, level, 2 * settings.radius), point
    for lift in (settings.radius, reach):
        if capsule.obstacle(above := (x, y, z + lift)) is None:
            placed = stand_near(capsule, above, lift + reach)
            if placed and placed.support:
                return placed.position, placed.support.owner.name
    return None


class Anchors:
    def __init__(
        self,
        trace: Trace,
        world: World,
        is_in_place: bool,
        frame_of: Callable[[int], float] | None = None,
    ) -> None:
        """With `is_in_place`, the trace is known to be of this world as it is.

        `frame_of` gives the frame that a tick was played on, if that is not its own.
        """
        self._frame_of = frame_of or (lambda tick: trace.frame_of(tick, world.frame_rate))
        self._trace, self._world, self._is_in_place = trace, world, is_in_place
        self.of = functools.cache(self._of)

    def _of(self, tick: int) -> Place:
        state, name = self._trace.states[tick], object_at(self._trace, tick)
        if self._world.movers and name in self._world.movers.names:
            return self._on_mover(tick, state.platform or name)
        today = None if self._is_in_place else self._name_today(name)
        return fixed(self._on_still(tick, name, today) if today else state.position)

    def _name_today(self, name: str) -> str | None:
        """One that has been renamed is known by its shape, and by being about where it was."""
        now, then = self._world.poses, self._trace.poses
        if name in now or name not in then:
            return name if name in now else None
        old = then[name]
        alike = (
            each
            for each in now
            if each not in then and math.dist(now[each].bounds, old.bounds) < SAME
        )
        return next(
            (
                each
                for each in alike
                if math.dist(now[each].world_bounds, old.world_bounds) < RENAMED
            ),
            None,
        )

    def _on_mover(self, tick: int, key: str) -> Place:
        trace, movers = self._trace, self._world.movers
        assert movers
        state, then = trace.states[tick], self._frame_of(tick)
        own: Vec3 | None = state.platform_position
        if own == ORIGIN or not state.platform:  # It is on a wall, or from release 0.1.0.
            own = in_space_of(movers.find(then, key), state.position)

        def place(frame: float) -> Vec3:
            mover = movers.find(frame, key)
            if not (own and mover):
                return state.position
            return mover.to_world(own)

        return place

    def _on_still(self, tick: int, name: str, today: str) -> Vec3:
        state, now = self._trace.states[tick], self._world.poses[today]
        then = self._trace.poses.get(name, now)
        if change := _rigid_change(then, now):
            places = [affine.apply(change, state.position)]
        else:
            # A floor that was made wider must not stretch the run, so it stays if it can.
            held = state.ledge.lip if state.ledge else state.position
            places = [state.position, shifted(fixed(state.position), _stretch(then, now, held))(0)]
        for place in places if state.grounded else ():
            found = standing_place(self._world.solid, self._trace.settings, place, REGRADED)
            if found and found[1] == today:
                return place if math.dist(found[0], place) < ON_THE_GROUND else found[0]
        return places[-1]


def _rigid_change(then: ObjectPose, now: ObjectPose) -> affine.Affine | None:
    """None if the object was resized or reshaped."""
    change = affine.change_between(then.matrix, now.matrix)
    if not change or math.dist(then.bounds, now.bounds) > SAME:
        return None
    linear = affine.to_array(change)[:3, :3]
    return change if np.allclose(linear @ linear.T, np.eye(3), atol=SAME) else None


def _stretch(then: ObjectPose, now: ObjectPose, point: Vec3) -> Vec3:
    """How far the nearest point of an object's bounds has gone with them."""
    before, after = (np.reshape(pose.world_bounds, (2, 3)).T for pose in (then, now))
    x, y, z = (
        float(np.interp(at, old, new - old))
        for at, old, new in zip(point, before, after, strict=True)
    )
    return x, y, z
