"""Climbs from the ground for the search, and for Measure. A jump's link grabs by itself."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...analysis.lanes import Lane
from ...analysis.obstacles import jump_onto
from ...core.vectors import Vec2, Vec3
from ...kinematics import ledges
from ...navigation.links import steer_in_air
from ...navigation.memo import Rectangle, around
from ...navigation.planner import Boundary, LinkCandidate, Planner
from ...routes.steering import EXACT, Steering
from ...simulation.state import CLIMBING


@dataclass(frozen=True)
class Climb:
    start: Vec3
    way: Vec2

    def play(self, steering: Steering) -> bool:
        for _ in range(steering.ticks(0.3)):
            if steering.tick(self.way, "climb").activity == CLIMBING:
                return steer_in_air(steering, self.way)
        return False


def candidates(planner: Planner, boundary: Boundary) -> Iterator[LinkCandidate]:
    if boundary.wall is None:
        return
    settings, start, capsule = planner.settings, boundary.footing.position, planner.capsule
    way = boundary.inward

    def find() -> tuple[Vec3 | None, Rectangle]:
        planner.surfaces.meter.ticks += 2
        body = capsule.resized(settings.crouch_height) if boundary.crouched else capsule
        probe = ledges.find_ledge(body, settings, start, way, settings.ledge_look_ahead)
        ledge = (probe and probe.ledge) or ledges.find_mantle(body, settings, start, way)
        reach = settings.ledge_look_ahead + 4 * settings.radius
        return ledge.rest if ledge else None, around([start], reach)

    if (top := planner.remembered(("ledge", boundary.key), find)) and planner.is_wanted(top):
        play = planner.playing(boundary, Climb(start, way))
        yield LinkCandidate(boundary, ("climb",), top, [("climb", play)])


def get_onto_ledge(steering: Steering, lane: Lane, moves: tuple[str, ...]) -> Iterator[None]:
    began = steering.checkpoint()
    yield from jump_onto(steering, lane, moves)
    steering.restore(began)
    steering.go_to(lane.goal, EXACT, stop=False)
    if Climb(steering.state.position, (1.0, 0.0)).play(steering):
        yield
