"""A view of a trace on every tick, for a camera to follow."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..collision.results import is_blocked
from ..collision.world import World
from ..core.vectors import Floats
from ..curves.easing import smoothed
from ..simulation.trace import Trace
from . import views
from .views import Mode, View

TURN_TIME = 0.7
"""Seconds to each side over which a follow view takes a turn."""
LOOK_AHEAD = 0.6
"""Seconds to each side over which it comes closer, or rises, to keep clear of the level."""
PITCHES = (views.FOLLOW_PITCH, -30.0, -45.0, -60.0, 0.0)
"""In order of preference. The last looks along a crawlspace."""
NEAREST = 1.25
"""In radii, from the capsule's axis. Even inside a wall, the eye comes no nearer."""
ROOMY = 1.8
"""In standing heights: far enough back to see the whole body."""
SHORTER = (1.0, 0.8, 0.6, 0.4)


def views_of(rows: NDArray[np.float32]) -> list[View]:
    return [View(int(mode), yaw, pitch, distance) for mode, yaw, pitch, distance in rows.tolist()]


def follow_views(trace: Trace, world: World) -> list[View]:
    """A view from behind, for a take that nobody was looking at."""
    if trace.settings.lock_axis != "none":
        return [views.side_view(trace.settings, 0.0)] * len(trace.states)
    reach = round(TURN_TIME * trace.tick_rate)
    headings = np.pad([state.heading for state in trace.states], reach, "edge")
    yaws = smoothed(headings, reach)[reach:-reach].tolist()
    wanted = np.array([_roomy_pitch(trace, world, *row) for row in enumerate(yaws)])
    steep = _anticipated(np.minimum(wanted, views.FOLLOW_PITCH).tolist(), trace)
    headroom = _anticipated((wanted != 0).astype(float).tolist(), trace)
    pitches = np.multiply(steep, headroom).tolist()
    shot = [View(Mode.FOLLOW, *angles, math.inf) for angles in zip(yaws, pitches, strict=True)]
    distances = _anticipated([_room(trace, world, *row) for row in enumerate(shot)], trace)
    return [
        view._replace(distance=max(distances[tick], _out_of_the_capsule(trace, tick, view.pitch)))
        for tick, view in enumerate(shot)
    ]


def _out_of_the_capsule(trace: Trace, tick: int, pitch: float) -> float:
    """The shortest boom that puts the eye outside, through the side or through the top."""
    state, reach = trace.states[tick], NEAREST * trace.settings.radius
    top = state.position[2] + state.height - trace.settings.radius
    above, rise = views.pivot_at(trace, tick)[2] - top, -math.sin(math.radians(pitch))
    sideways = reach / math.cos(math.radians(pitch))
    if above + sideways * rise <= 0:
        return sideways
    return math.sqrt(reach * reach - above * above * (1 - rise * rise)) - above * rise


def _roomy_pitch(trace: Trace, world: World, tick: int, yaw: float) -> float:
    """Sooner than come too close, the view rises over a wall at its back, or sinks under a roof."""
    enough, rooms = ROOMY * trace.settings.height, {}
    for pitch in PITCHES:
        rooms[pitch] = _room(trace, world, tick, View(Mode.FOLLOW, yaw, pitch, math.inf))
        if rooms[pitch] >= enough:
            break
    return max(rooms, key=rooms.__getitem__)


def _room(trace: Trace, world: World, tick: int, view: View) -> float:
    """How far back the eye can be and still see the head, and the hips if it can at all."""
    level, pivot = world.at(trace.frame_of(tick, world.frame_rate)), views.pivot_at(trace, tick)
    longest = views.boom_length(level, trace, pivot, view, 0.0)
    (x, y, z), height = trace.states[tick].position, trace.states[tick].height
    hips = (x, y, z + height / 2)
    for share in SHORTER:
        if not is_blocked(level, hips, view._replace(distance=share * longest).eye(pivot)):
            break
    return share * longest


def _anticipated(limits: list[float], trace: Trace) -> list[float]:
    """A smooth curve that is never over its limits. Unlike play, a bake knows what is coming."""
    reach = round(LOOK_AHEAD * trace.tick_rate)
    windows = sliding_window_view(np.pad(limits, 2 * reach, "edge"), 2 * reach + 1)
    values: list[float] = smoothed(windows.min(axis=1), reach)[reach:-reach].tolist()
    return values


def poses(trace: Trace, shot: list[View]) -> Floats:
    """For each tick, the eye's position and its XYZ Euler rotation."""
    return np.array(
        [(*view.eye(views.pivot_at(trace, tick)), *view.euler) for tick, view in enumerate(shot)]
    )
