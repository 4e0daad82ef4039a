"""Say how near a search came to a goal that it did not find, and what may be to blame."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..collision.roles import SOLID
from ..core.vectors import Vec3
from .goals import Goal
from .search import Search
from .surfaces import Floor
from .tracks import GOAL

NEAREST_PATCHES = 8
"""So many have all of their floors measured."""
WITHIN_A_STEP = 1.0
"""In metres. A mover that was boarded is named if it comes this near to being the nearest place."""


class Miss(NamedTuple):
    nearest: Vec3
    short: float
    """How far from the goal that is."""
    cause: str = ""
    """Empty if no one thing is to blame."""
    movers: str = ""
    """What came of those near the goal."""


def miss_of(search: Search, goal: Goal) -> Miss:
    return _Measures(search, goal).miss()


class _Measures:
    def __init__(self, search: Search, goal: Goal) -> None:
        self._search, self._goal, self._mesh = search, goal, search.mesh
        terms = self._terms = search.mesh.terms
        self._steps = np.arange(0, search.mesh.step_of(search.mesh.watch.ends) + 1, 2)
        self._aim = goal.aim_from(terms.start.position, terms.settings, terms.frame)

    def miss(self) -> Miss:
        search, start = self._search, self._terms.start.position
        patches = {node.patch: node.floor for node in search.sites.values()}
        ranked = sorted(patches, key=lambda patch: self._nearest(patches[patch]))
        floors = (
            f for patch in ranked[:NEAREST_PATCHES] for f in patch.floors if f in search.nodes
        )
        short, feet = min(map(self._nearest, floors), default=(self._short_of(start), start))
        said = list(self._movers(short, {patch.body for patch in patches}))
        return Miss(feet, short, self._door(short), said[0] if said else "")

    def _short_of(self, feet: Vec3) -> float:
        return self._goal.short_of(feet, self._terms.settings, self._terms.frame)

    def _nearest(self, floor: Floor) -> tuple[float, Vec3]:
        """How near to the goal a floor ever comes, and where."""
        mesh, feet = self._mesh, floor.feet
        if body := floor.patch and floor.patch.body:
            path = mesh.positions(body, feet, self._steps[mesh.bodies[body].is_there[self._steps]])
            if len(path):
                feet = tuple(path[((path - self._aim) ** 2).sum(axis=1).argmin()].tolist())
        return self._short_of(feet), feet

    def _movers(self, short: float, boarded: set[object]) -> Iterator[str]:
        mesh, watch = self._mesh, self._mesh.watch
        avoided = {each.object_name for each in self._terms.avoid}
        near = [
            t for t in mesh.tracks_near((*self._aim, *self._aim), short) if t.name not in avoided
        ]
        for key, body in mesh.bodies.items():
            patches = mesh.patches_of(key) if key != GOAL and body.track in near else []
            # The top of a door is no ride.
            patches = patches if any(not each.floors[0].layer for each in patches) else []
            away = min((self._nearest(each.floors[0])[0] for each in patches), default=math.inf)
            if away <= short + WITHIN_A_STEP * (key in boarded):
                verb = "can be" if key in boarded else "could not be"
                said = (
                    f'"{body.track.name}" {verb} boarded, and comes within {min(away, short):.2f} m'
                )
                if (last := (body.track.changes[-1] + 1) * watch.step) <= watch.settles:
                    said += f". It stops for good by frame {watch.frame_of(last):.0f}"
                yield said

    def _door(self, short: float) -> str:
        mesh, floor = self._mesh, min(self._search.shut, key=self._nearest, default=None)
        if not (floor and floor.patch) or self._nearest(floor)[0] >= short:
            return ""
        for track in mesh.obstacles_near(floor.patch):
            is_door = track.role == SOLID and len(track.changes)
            feet, last = np.array([floor.feet]), self._steps[-1:]
            if is_door and mesh.blocked([track], feet, last, mesh.settings.height)[0]:
                return f'"{track.name}" is in the way by the time that it gets there, and stays so'
        return ""
