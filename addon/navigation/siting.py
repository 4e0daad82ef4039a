"""Make a pair of patches into one gap between two places, and ask a move how to try that."""

import math
from collections.abc import Iterator

from ..core.vectors import ORIGIN, Vec3, along, between
from ..routes.steering import Steering
from ..simulation.trace import Start
from . import flights
from .gaps import Gap, Site
from .links import NoRoomError, controller_at
from .memo import Rectangle, around
from .moves import Move
from .nav_mesh import NavMesh
from .nodes import Node
from .rollout import Aim, Attempt
from .screening import Mark
from .search import Search
from .surfaces import Floor, Patch
from .timing import LEAD, nearest_pair

INSET = 2.0
"""In heights: how far a floor is followed on from its near end."""


def site_of(mesh: NavMesh, node: Node, seconds: float | None) -> Site:
    """With no time, it is in the level that stands still, unless it is on a mover."""
    body = node.patch.body
    start = mesh.position(body, node.feet, node.time if seconds is None else seconds)
    when = node.time if body and seconds is None else seconds

    def new_steering() -> Steering:
        return Steering(controller_at(mesh, Start(start), when), mesh.meter)

    return Site(
        start,
        mesh.surfaces,
        mesh.move_names,
        new_steering,
        is_afloat=bool(node.patch.medium),
        is_timed=seconds is not None,
        is_carried=bool(body) and mesh.position(body, node.feet, (when or 0) + LEAD) != start,
        stopped=mesh.stopped_by(node.time if seconds is None else seconds, body),
    )


def attempts_at(
    search: Search, node: Node, target: Patch, move: Move, seconds: float | None
) -> tuple[Node, list[Attempt]]:
    """From the part of a node's patch that is nearest, with the node there."""
    mesh, is_mark = search.mesh, isinstance(target, Mark)
    now = node.time if seconds is None else seconds
    sources = [node] if move.origins else list(_standing(search, node, seconds)) or [node]
    floors = target.floors if is_mark else mesh.has_room(target, search.depth)
    if not is_mark and mesh.is_live(target):
        then = None if seconds is None else now + LEAD
        floors = [each for each in floors if mesh.is_free(each, then)]
    if not floors:
        return node, []
    starts = [mesh.position(node.patch.body, each.feet, now + LEAD) for each in sources]
    ends = [mesh.position(target.body, each.feet, now + LEAD) for each in floors]
    first, last = nearest_pair(starts, ends, mesh.settings.radius, not is_mark)
    site = site_of(mesh, sources[first], seconds)

    def make() -> tuple[list[Attempt], Rectangle]:
        gap, settings = _gap(mesh, site, starts[first], floors[last], now), mesh.settings
        try:
            hands = flights.hands_of(settings, move)
            found = list(
                move.attempts(gap) if move.attempts else flights.attempts(gap, move, hands)
            )
        except NoRoomError:
            found = []
        by_walls = 6 * settings.radius + settings.top_speed if move.origins else 0.0
        points = [site.start, ends[last], *(each.start for each in found)]
        plan = [*(each[:2] for each in points), *site.seen]
        return found, around(plan, INSET * settings.height + by_walls)

    state = site.is_afloat, site.is_carried, *(mover.key for mover in site.stopped)
    key = site.start, ends[last], move.name, seconds, is_mark, mesh.move_names, *state
    return sources[first], mesh.surfaces.memo.get(key, mesh.meter, make)


def _standing(search: Search, node: Node, seconds: float | None) -> Iterator[Node]:
    """A node for each floor of its patch that it can be on at a time, or while it is there."""
    earliest, latest = (node.time, math.inf) if seconds is None else (seconds, seconds)
    for floor in node.patch.floors:
        for each in reversed(search.nodes.get(floor, ())):
            if each.closes >= earliest and each.time <= latest:
                yield each
                break


def _gap(mesh: NavMesh, site: Site, later: Vec3, floor: Floor, now: float) -> Gap:
    """`later` is where the site will be by the time that the character gets across."""
    assert floor.patch
    patch, then, step = floor.patch, now + LEAD, mesh.watch.step
    end, next_end = (mesh.position(patch.body, floor.feet, then + by) for by in (0, step))
    u, v, w = (each / step for each in between(end, next_end))
    is_moving = math.hypot(u, v, w) > 1e-3
    aim = Aim(end, (u, v, w), mesh.watch.frame_of(then)) if is_moving else Aim(end, ORIGIN)
    x, y, z = (at + offset for at, offset in zip(site.start, between(later, end), strict=True))
    gap = Gap(site, (x, y, z), aim, 0.0, isinstance(patch, Mark))
    if gap.is_passed:
        return gap
    if patch.body:
        gap.depth = min(2 * math.dist(floor.feet, patch.floors[0].feet), INSET)
        return gap
    surfaces = mesh.surfaces
    while gap.depth < INSET * mesh.settings.height:
        ahead = surfaces.floor_at(along(end, gap.direction, gap.depth + surfaces.cell))
        if ahead is None or ahead.layer > 1:
            break
        gap.depth += surfaces.cell
    return gap
