"""Whether a search's objective is met from a node: by standing there, or on the way of a link."""

import dataclasses

import numpy as np

from ..core.vectors import Floats
from ..simulation.state import State
from .goals import MARGIN, Objective
from .hazards import meets
from .links import GROUNDED, Link
from .moves import hardest
from .nav_mesh import NavMesh
from .nodes import Edge, Node
from .surfaces import Patch
from .topology import BLOCK
from .tracks import GOAL

PASSING, DYING = 1.0, 10.0
"""In seconds: what they add to a way's cost, so that one that stands and lives is preferred."""


class Arrivals:
    def __init__(self, mesh: NavMesh, objective: Objective) -> None:
        self._mesh, self._objective = mesh, objective
        self._region = objective.region(mesh.goal_box(objective.target), mesh.settings)
        self._share = 1.0 if mesh.terms.may_die else MARGIN
        """A search for skips leaves no margin."""
        self._is_near: dict[Patch, bool] = {}
        self.is_possible = bool(self._region or objective.wants_deaths)

    def by_waiting(self, node: Node) -> Node | None:
        """It may have to wait there, for a goal that moves or for a ride to take it to one."""
        mesh, patch, times = self._mesh, node.patch, [node.time]
        if not self._may_meet(patch):
            return None
        if patch.body or GOAL in mesh.bodies:
            last = min(node.closes, mesh.lap_after(node.time))
            times += np.arange(node.time + mesh.watch.step, last, 2 * mesh.watch.step).tolist()
        height = mesh.settings.crouch_height if node.edge.crouched else mesh.settings.height
        feet = mesh.positions(patch.body, node.feet, np.array([*map(mesh.step_of, times)]))
        posture = np.tile((height, GROUNDED * (not patch.medium)), (len(feet), 1))
        if (time := self._first_met(np.column_stack([feet, posture]), times)) is None:
            return None
        edge = Edge(None, node.edge.footing, False, node.edge.crouched)
        cost = node.cost + time - node.time
        return dataclasses.replace(node, time=time, cost=cost, parent=node, opens=0.0, edge=edge)

    def by_link(self, node: Node, link: Link) -> Node | None:
        mesh, outcome, death = self._mesh, link.outcome, link.outcome.death
        is_over = outcome.support or (death and mesh.terms.may_die)
        if not (is_over and node.can_take(link, mesh.watch.step)):
            return None
        leaves, is_met = max(node.time, link.opens), death and self._objective.verdict_on(death)
        if is_met is None and self._region:
            times = leaves + np.arange(len(outcome.path)) / mesh.settings.tick_rate
            is_met = self._first_met(outcome.path, times.tolist()) is not None
        if not is_met:
            return None
        time, move = leaves + link.seconds, hardest((node.move, link.move))
        cost = node.cost + time - node.time + PASSING + DYING * bool(death)
        return Node(link.end or node.floor, time, cost, move, node, edge=Edge(link, link.footing))

    def _may_meet(self, patch: Patch) -> bool:
        if self._region and patch not in self._is_near:
            box, reach = self._mesh.box_of(patch), BLOCK * self._mesh.surfaces.cell
            low, high = np.subtract(box[:3], reach), np.add(box[3:], reach)
            self._is_near[patch] = bool(meets(np.array(self._region), low, high))
        return self._is_near.get(patch, False)

    def _first_met(self, rows: Floats, times: list[float]) -> float | None:
        """The rows are as an outcome's path has them."""
        mesh, region, radius = self._mesh, self._region, self._mesh.settings.radius
        assert region
        is_near = ((rows[:, :3] >= region[:3]) & (rows[:, :3] <= region[3:])).all(axis=1)
        for index in np.flatnonzero(is_near).tolist():
            x, y, z, height, support = rows[index].tolist()
            state = State((x, y, z), height=height, grounded=support == GROUNDED)
            mesh.meter.ticks += 0.5
            frame = mesh.watch.frame_of(times[index])
            if self._objective.is_met(mesh.world, state, radius, frame, self._share):
                return float(times[index])
        return None
