"""A view of a trace on every tick, for a camera to follow."""

import math

import numpy as np
from numpy.typing import NDArray

from ..collision.results import Floats
from ..collision.world import World
from ..movement.trace import Trace
from . import views
from .easing import smoothed
from .views import Mode, View

TURN_TIME = 0.7
"""Seconds to each side over which a follow view takes a turn."""


def views_of(rows: NDArray[np.float32]) -> list[View]:
    return [View(int(mode), yaw, pitch, distance) for mode, yaw, pitch, distance in rows.tolist()]


def follow_views(trace: Trace, world: World) -> list[View]:
    """A view from behind, for a take that nobody was looking at."""
    if trace.settings.lock_axis != "none":
        return [views.side_view(trace.settings, 0.0)] * len(trace.states)
    reach = round(TURN_TIME * trace.tick_rate)
    headings = np.pad([state.heading for state in trace.states], reach, "edge")
    view, shot = View(Mode.FOLLOW, 0.0, views.FOLLOW_PITCH, math.inf), []
    for tick, yaw in enumerate(smoothed(headings, reach)[reach:-reach].tolist()):
        level = world.at(trace.frame_of(tick, world.frame_rate))
        view, pivot = view._replace(yaw=yaw), views.pivot_at(trace, tick)
        view = view._replace(
            distance=views.boom_length(level, trace, pivot, view, 1 / trace.tick_rate)
        )
        shot.append(view)
    return shot


def poses(trace: Trace, shot: list[View]) -> Floats:
    """For each tick, the eye's position and its XYZ Euler rotation."""
    return np.array(
        [(*view.eye(views.pivot_at(trace, tick)), *view.euler) for tick, view in enumerate(shot)]
    )
