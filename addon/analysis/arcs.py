"""Where a walking and a sprinting jump from a place come down, or how far short they fall."""

import dataclasses
import math
from typing import NamedTuple

from ..collision.world import World
from ..core.vectors import DOWN, Vec3, facing
from ..kinematics import ballistics
from ..routes.steering import Meter, Steering
from ..simulation.commands import Command, rounded_move
from ..simulation.controller import Controller
from ..simulation.settings import Settings
from ..simulation.trace import Start, Trace

LONGEST_ARC = 4.0
LOOK_BEYOND = 3.0
"""In heights: how far past a jump's range a floor still counts as what it was meant for."""


class Arc(NamedTuple):
    gait: str
    trace: Trace
    verdict: str
    mark: Vec3
    """The landing spot, or the edge that was missed."""
    short: float | None


def jump_arcs(world: World, settings: Settings, start: Start, frame: float) -> list[Arc]:
    still, way = world.frozen(frame), rounded_move(*facing(start.heading))
    dropping = Steering(Controller(still, settings, start, frame), Meter())
    dropping.come_to_rest()
    standing = dropping.state
    gaits = (("Walk", frozenset(["jump"])), ("Sprint", frozenset(["jump", "sprint"])))
    arcs = []
    for gait, buttons in gaits if standing.grounded else ():
        speed = settings.gait_speed(buttons)
        running = dataclasses.replace(standing, input_velocity=(way[0] * speed, way[1] * speed))
        controller = Controller(
            still, settings, Start(running.position, running.heading, running), frame
        )
        for _ in range(round(LONGEST_ARC * settings.tick_rate)):
            controller.tick(Command(way, buttons))
            state = controller.state
            is_over = state.grounded or state.respawns or controller.context.mode
            if is_over or state.position[2] < still.lowest:
                break
        arcs.append(_judge(gait, controller, speed))
    return arcs


def _judge(gait: str, controller: Controller, speed: float) -> Arc:
    trace, end = controller.trace, controller.state
    start = trace.states[0].position
    if end.respawns:
        killer = trace.events[-1].object
        return Arc(gait, trace, f'is killed by "{killer}"', trace.states[-2].position, None)
    if controller.context.mode and not end.is_on_ledge:
        doing = end.activity.lower().replace("_", " ")
        return Arc(gait, trace, f"ends up {doing}", end.position, None)
    distance = math.dist(start[:2], end.position[:2])
    has_fallen = end.position[2] < start[2] - trace.settings.snap_distance or not end.grounded
    if has_fallen and (missed := _missed_edge(controller, speed)):
        edge, short = missed
        caught = ", but grabs the ledge" if end.ledge else ""
        return Arc(gait, trace, f"{max(short, 0.1):.1f} m short{caught}", edge, short)
    verdict = "grabs the ledge" if end.ledge else "finds no ground"
    if end.grounded:
        verdict = f"lands after {distance:.1f} m"
    return Arc(gait, trace, verdict, end.position, None)


def _missed_edge(controller: Controller, speed: float) -> tuple[Vec3, float] | None:
    """The near edge of the first floor ahead that is above where the jump ended, and the miss."""
    trace, capsule = controller.trace, controller.context.capsule
    settings, (x, y, z), (dx, dy) = (
        trace.settings,
        trace.states[0].position,
        trace.commands[0].wish_direction,
    )
    top = z + min(ballistics.jump_height(settings), 100.0)
    bottom = max(controller.state.position[2], z - 2 * settings.height) + settings.radius / 10
    step = settings.radius / 6
    furthest = (
        max(speed, settings.sprint_speed) * min(ballistics.jump_time(settings), LONGEST_ARC)
        + LOOK_BEYOND * settings.height
    )
    was_over_floor = True
    for index in range(math.ceil(furthest / step)):
        hit = capsule.level.ray(
            (x + dx * index * step, y + dy * index * step, top), DOWN, top - bottom
        )
        is_over_floor = hit is not None and hit.normal[2] >= capsule.ground_z
        if hit and is_over_floor and not was_over_floor:
            time = ballistics.time_to_fall(settings.jump_speed, hit.point[2] - z, settings) or 0.0
            # The round foot lands on an edge from this far before it.
            overhang = settings.radius * math.tan(math.radians(settings.max_slope) / 2)
            short = (index - 0.5) * step - overhang - speed * time
            if short > 0:
                return hit.point, short
        was_over_floor = is_over_floor
    return None
