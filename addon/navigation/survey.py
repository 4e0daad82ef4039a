"""Look everywhere from a start, once for all the questions that need it, and say what was seen."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ..core.work import Work
from ..simulation import registry
from ..simulation.ability import EventType
from .exploring import Effort, explore
from .flights import flights_of
from .goals import Objective
from .hazards import meets
from .moves import OTHER, AirMove, abilities_of, buttons_of
from .nav_mesh import BUDGET, NavMesh
from .nodes import PLAINEST_FIRST, Node, soonest_first
from .screening import Screen
from .search import Search
from .surfaces import Floor, Surfaces
from .tries import Tries

GLANCE, THOROUGH = Effort(3, 8_000, 20), Effort(24, 60_000, 60)
"""Of random play: for a map, and for an answer that rests on finding nothing."""
LARGE_LEVEL = 10_000
"""In floors. A larger level gets more random play, in proportion."""


def survey(
    mesh: NavMesh, screen: Screen, effort: Effort, show: Callable[[Search], object] = id
) -> Work[Tries]:
    """It is kept until an edit touches the level."""
    terms, watch = mesh.terms, mesh.watch
    start = terms.start._replace(state=None), repr(terms.start.state)
    rules = terms.moves, terms.window, terms.fall, terms.before, terms.may_die
    movers = watch.step, watch.ends, *(each.identity for each in watch.tracks)
    key, work = ("survey", effort, start, rules, movers), _survey(mesh, screen, effort, show)
    tries = yield from mesh.surfaces.memo.of_the_whole(key, mesh.meter, work, BUDGET)
    return tries.fork(mesh, PLAINEST_FIRST, Objective())


def _survey(
    mesh: NavMesh, screen: Screen, effort: Effort, show: Callable[[Search], object]
) -> Work[Tries]:
    if effort != GLANCE:
        tries = yield from survey(mesh, screen, GLANCE, show)
    else:
        tries = Tries(Search(mesh, PLAINEST_FIRST, Objective()), screen)
        tries.search.start()
        for said in tries.run():
            show(tries.search)
            yield said
        if mesh.watch.settles:
            yield from _hurry(tries)
    # It is not taken from the meter, which depends on what the question had looked at before.
    share = max(len(tries.search.nodes) / LARGE_LEVEL, 1)
    yield from explore(tries, effort._replace(ticks=effort.ticks * share))
    return tries


def _hurry(tries: Tries) -> Work[None]:
    """The plainest way may come too late for what happens only once, so add the soonest ways."""
    search = tries.search
    hurried = search.anew(soonest_first(search.mesh.watch.settles), Objective())
    hurried.steps, hurried.counts, hurried.times_to_beat = search.steps, search.counts, search.held
    hurried.start()
    yield from Tries(hurried, tries.screen).run()
    for nodes in hurried.nodes.values():
        for node in nodes:
            search.enter(node)
    yield from tries.run()


def node_for(search: Search, surfaces: Surfaces, floor: Floor) -> Node | None:
    """Its own, or for a rim that no capsule's axis gets to, that of the floor beside it."""
    if nodes := search.nodes.get(floor):
        return nodes[0]
    step = surfaces.settings.step_height + 1e-3
    level = (each for each in floor.beside if each and abs(each.feet[2] - floor.feet[2]) <= step)
    for other in (
        (floor.owner, *(near := list(level)), *(each.owner for each in near)) if floor.layer else ()
    ):
        if (own := surfaces.own(other)) and (nodes := search.nodes.get(own)):
            return nodes[0]
    return None


def floors_of(search: Search) -> Iterator[tuple[Surfaces, Floor]]:
    """Of the tiles that it has been in, and of each mover in the attitude that was used most."""
    mesh, bodies = search.mesh, dict[object, int]()
    for floor in search.nodes:
        assert floor.patch
        bodies[floor.patch.body] = bodies.get(floor.patch.body, 0) + 1
        if floor.patch.body is None or not floor.patch.medium:
            mesh.surfaces_of(floor.patch.body).floors(floor.column)
    tracks = {key and mesh.bodies[key].track: key for key in sorted(bodies, key=bodies.__getitem__)}
    for surfaces in map(mesh.surfaces_of, dict.fromkeys([None, *tracks.values()])):
        for _, tile in sorted(surfaces.tiles.items()):
            yield from ((surfaces, floor) for floors in tile.floors.values() for floor in floors)


def doubts_of(search: Search, screen: Screen) -> list[str]:
    """All that could hide a way from it, in words."""
    mesh, reach = search.mesh, screen.reach.furthest
    boxes = np.reshape(
        [mesh.box_of(node.patch) for node in search.sites.values() if mesh.doubts], (-1, 6)
    )
    found = [
        each.words
        for each in mesh.doubts
        if meets(
            boxes, np.subtract(each.box[:3], reach), np.add(each.box[3:], (reach, reach, math.inf))
        ).any()
    ]
    if mesh.is_spent:
        found.append(f"It stopped at its limit of {BUDGET:,} ticks")
    made = {
        event.type
        for links in search.links.values()
        for link in links
        for event in link.outcome.events
    }
    for move in (*mesh.moves.values(), OTHER):
        if buttons_of(move, mesh.settings) and not move.reach:
            made.update(
                *(each.events for each in flights_of(mesh.settings, frozenset(mesh.moves), move))
            )
            for ability in abilities_of(move, mesh.settings):
                events = {event.name for event in registry.parts_of(ability, EventType)}
                if events and events.isdisjoint(made) and not isinstance(move, AirMove):
                    found.append(f'It never found how to make the move "{ability.label}"')
    return list(dict.fromkeys(found))


def effort_of(search: Search, doubts: list[str], area: float | None = None) -> str:
    """`area` is of what it got to, if that has been added up."""
    if area is None:
        area = sum(f.area for surfaces, f in floors_of(search) if node_for(search, surfaces, f))
    count, extent = search.counts["played"], "all " * (not search.mesh.is_spent)
    played = f"{count:,} {'try' if count == 1 else 'tries'}"
    said = f"It looked from {extent}{area:,.0f} m² that it got to, and played {played}"
    return ". ".join([*doubts, said, *search.mesh.notes])
