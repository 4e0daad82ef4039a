"""From where the character can be seen, and the calmest way round what hides it."""

import math

import numpy as np

from ..collision.results import Level, ray_between
from ..collision.world import World
from ..core.vectors import Floats, Vec3
from ..curves.easing import smoothed
from ..simulation.trace import Trace
from . import views

SWING_STEP, PITCH_STEP = 15.0, 15.0
SWINGS = np.arange(-6, 7) * SWING_STEP
PITCHES = np.array([0.0, views.FOLLOW_PITCH, -30.0, -45.0, -60.0])
"""In degrees: what may be added to the yaw, and the pitches. The first looks along a crawlspace."""
STEP_TIME = 0.4
"""Seconds between choices. Each is at most one step from the last, so the view cannot whip."""
LOOKS = 4
"""In each step. The worst of them counts, since the view must be close enough for that."""
CALM_STEPS = 7
"""With the usual view clear for this many steps either way, no other is looked at."""
ROOMY = 1.8
"""In standing heights: far enough back to see the whole body."""
CRAMPED_COST, NEAR_COST, STEP_COST, MOVE_COST = 4.0, 1.5, 0.12, 0.1
NEAREST = 1.25
"""In radii, from the capsule's axis. Even inside a wall, the eye comes no nearer."""
SHORTER = (1.0, 0.8, 0.6, 0.4)


class BoomClearance:
    """Of a stretch of a trace. A boom is the way from the head to the eye."""

    def __init__(self, trace: Trace, ticks: range, world: World) -> None:
        self.trace, self.ticks, self._world = trace, ticks, world
        self.heads: Floats = np.array([views.pivot_at(trace, tick) for tick in ticks])

    def rooms(self, booms: Floats, at: int | None = None) -> Floats:
        """How far along each the head can be seen, and the hips if they can at all.

        They are one for each tick, or all for the one `at` that index.
        """
        indices = range(len(booms)) if at is None else [at] * len(booms)
        rooms, level, last = [], self._world.at(0), -1
        for index, boom in zip(indices, booms.tolist(), strict=True):
            if index != last:
                frame = self.trace.frame_of(self.ticks[index], self._world.frame_rate)
                level, last = self._world.at(frame), index
            rooms.append(self._room(level, index, boom))
        return np.array(rooms)

    def _room(self, level: Level, index: int, boom: Vec3) -> float:
        state, (x, y, z) = self.trace.states[self.ticks[index]], self.heads[index].tolist()
        length = math.hypot(*boom)
        dx, dy, dz = (each / length for each in boom)
        longest = views.clear_length(level, self.trace, (x, y, z), (dx, dy, dz), length)
        hips = (x, y, state.position[2] + state.height / 2)
        for room in (share * longest for share in SHORTER):
            if not ray_between(level, hips, (x + dx * room, y + dy * room, z + dz * room)):
                break
        return room

    def shortest(self, booms: Floats) -> Floats:
        """The lengths that put the eye outside the capsule, through its side or its top."""
        states, radius = (
            self.trace.states[self.ticks.start : self.ticks.stop],
            self.trace.settings.radius,
        )
        above = self.heads[:, 2] - [state.position[2] + state.height - radius for state in states]
        rises, reach = booms[:, 2] / np.linalg.norm(booms, axis=1), NEAREST * radius
        levels = np.maximum(1 - rises * rises, 1e-6)
        sideways = reach / np.sqrt(levels)
        over = np.sqrt(np.maximum(reach * reach - above * above * levels, 0)) - above * rises
        return np.where(above + sideways * rises <= 0, sideways, over)


def clearest_angles(sight: BoomClearance, yaws: Floats, distance: float) -> tuple[Floats, Floats]:
    """Yaws and pitches for each tick: the cheapest path through a grid of them, smoothed."""
    step = max(1, round(STEP_TIME * sight.trace.tick_rate))
    indices = [*range(0, len(yaws) - 1, step), len(yaws) - 1]
    swings, pitches = (each.ravel() for each in np.meshgrid(SWINGS, PITCHES, indexing="ij"))
    places = np.column_stack([swings / SWING_STEP, (pitches - views.FOLLOW_PITCH) / PITCH_STEP])
    own: Floats = STEP_COST * np.abs(places).sum(axis=1)
    enough = min(ROOMY * sight.trace.settings.height, distance)

    def rooms_near(at: int, swings: Floats, pitches: Floats) -> Floats:
        spread = np.linspace(at - step / 2, at + step / 2, LOOKS + 1)
        looks = np.unique(np.clip(spread.round().astype(int), 0, len(yaws) - 1)).tolist()
        booms = ((distance * views.backwards(yaws[n] + swings, pitches), n) for n in looks)
        return np.asarray(np.min([sight.rooms(*each) for each in booms], axis=0))

    usual = own.argmin(keepdims=True)
    is_tight = [
        rooms_near(at, swings[usual], pitches[usual])[0] < 0.99 * distance for at in indices
    ]

    def costs(number: int) -> Floats:
        if not any(is_tight[max(0, number - CALM_STEPS) : number + CALM_STEPS + 1]):
            return own
        rooms = rooms_near(indices[number], swings, pitches)
        cramped = CRAMPED_COST * np.maximum(enough / np.maximum(rooms, enough / 12) - 1, 0)
        return np.asarray(own + cramped + NEAR_COST * (1 - rooms / distance))

    apart = np.abs(places[:, None] - places[None])
    moves = np.where(apart.max(axis=2) > 1.01, np.inf, MOVE_COST * apart.sum(axis=2))
    totals, came_from = costs(0), []
    for number in range(1, len(indices)):
        came_from.append((totals + moves).argmin(axis=1))
        totals = (totals + moves).min(axis=1) + costs(number)
    chosen = [int(totals.argmin())]
    for sources in reversed(came_from):
        chosen.append(int(sources[chosen[-1]]))
    swing, pitch = (
        smoothed(np.interp(np.arange(len(yaws)), indices, each[chosen[::-1]]), step)
        for each in (swings, pitches)
    )
    return yaws + swing, pitch
