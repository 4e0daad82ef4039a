"""Running along a wall, on a shallow arc, once for each wall."""

import math
from typing import NamedTuple

from ...collision import affine
from ...collision.results import Hit
from ...collision.roles import SOLID
from ...collision.world import mover_in
from ...core.vectors import ORIGIN, STILL, Vec2, Vec3, along, between, blend, dot, unit
from ...kinematics.capsule import TOUCH, WALL_NORMAL_Z
from ...kinematics.climb_path import Ledge
from ...kinematics.ground import stand_near
from ...kinematics.sweep import move_and_slide
from ...simulation.ability import Memory
from ...simulation.commands import tapped_buttons
from ...simulation.context import TickContext
from ...simulation.locomotion import held_move
from ...simulation.state import APEX_SPEED, EXPIRED
from ..wall_jump import rules as wall_jump

WALL_RUNNING = "WALL_RUNNING"
RUNNING = 0.6
"""The least share of the walking speed, along the wall."""
ALONG, AWAY = 0.65, 0.6
"""Cosines of the input: with the wall, to start; and with its normal, to let go."""
ARC = 0.25
"""The rise of the arc, in heights."""
FASTEST_FALL = 1.5
"""In jump speeds. A wall run breaks no longer fall than that."""
SHARPEST, TIGHTEST = 0.45, 1.0
"""The sine of the sharpest corner that is followed, and the tightest curve's radius in heights."""
WALLS, NO_WALL = 4, (0.0,) * 5
"""How many are remembered, each as a point and a normal."""
SAME_WALL = 0.9
"""The least cosine between its normals."""


class _Run(NamedTuple):
    speed: float = 0.0
    """Positive with the wall on the right."""
    time: float = 0.0
    bend: float = 0.0
    """How far it has turned lately, beyond what a gentle curve allows."""
    walls: tuple[float, ...] = NO_WALL * WALLS
    """Those that it has run on since it landed, the latest first."""
    is_on_last: bool = False
    """It has touched that one ever since."""


MEMORY = Memory("wall_run", _Run())


def tangent_of(normal: Vec2 | Vec3, speed: float) -> Vec2:
    return (normal[1], -normal[0]) if speed > 0 else (-normal[1], normal[0])


def _rise_speed(context: TickContext, time: float) -> float:
    whole = context.settings.wall_run_time
    speed = min(4 * ARC * context.settings.height / whole, APEX_SPEED)
    return float(speed * (1 - 2 * time / whole))


def _wall_at(context: TickContext, feet: Vec3, normal: Vec2 | Vec3) -> Hit | None:
    """It must be there at the knees and at the chest. A second look steps over a seam."""
    capsule, inward = context.capsule, (-normal[0], -normal[1], 0.0)
    reach = capsule.radius + capsule.height * WALL_NORMAL_Z
    for aside in (0.0, capsule.radius / 3):
        hits = [
            capsule.level.ray(along(feet, (normal[1], -normal[0]), aside, height), inward, reach)
            for height in (capsule.radius, capsule.height - capsule.radius)
        ]
        walls = [
            h for h in hits if h and h.owner.role == SOLID and abs(h.normal[2]) < WALL_NORMAL_Z
        ]
        nearest = min(walls, key=lambda hit: hit.distance, default=None)
        if nearest and len(walls) == 2 and nearest.distance < 1.6 * capsule.radius:
            return nearest
    return None


def _origin(context: TickContext, wall: Hit) -> Vec3:
    """A place on a wall that moves is remembered from there."""
    mover = mover_in(context.capsule.level, wall.owner.mover)
    return affine.origin_of(mover.matrix) if mover else ORIGIN


def _is_spent(context: TickContext, wall: Hit) -> bool:
    """Whether it is of one piece with a wall that has been run on, in one plane and with no gap."""
    walls, normal, radius = (
        MEMORY.read(context.state).walls,
        unit(wall.normal),
        context.capsule.radius,
    )
    (x, y, z), feet = _origin(context, wall), context.state.position
    for first in range(0, len(walls), len(NO_WALL)):
        u, v, w, nx, ny = walls[first : first + len(NO_WALL)]
        there = u + x, v + y, w + z
        if (
            dot(normal, (nx, ny)) > SAME_WALL
            and abs(dot(between(feet, there), normal)) < 2 * radius
        ):
            count = math.ceil(min(math.dist(feet, there) / (2 * radius), 100))
            if all(
                _wall_at(context, blend(feet, there, n / count), normal) for n in range(1, count)
            ):
                return True
    return False


def _note(context: TickContext, wall: Hit, is_new: bool) -> None:
    state, place = context.state, between(_origin(context, wall), context.state.position)
    older = MEMORY.read(state).walls
    older = older[: -len(NO_WALL)] if is_new else older[len(NO_WALL) :]
    MEMORY.update(state, walls=(*place, *unit(wall.normal), *older), is_on_last=True)


def after_move(context: TickContext) -> None:
    state, settings = context.state, context.settings
    if state.grounded or context.mode:
        return
    if not state.on_wall:
        if MEMORY.name in state.memory:
            MEMORY.update(state, is_on_last=False)
        return
    rise = state.vertical_speed - state.base_velocity[2]
    if not -FASTEST_FALL * settings.jump_speed <= rise <= APEX_SPEED or state.wall_normal == STILL:
        return
    right = tangent_of(state.wall_normal, 1)
    wish = dot(context.input_direction() or STILL, right)
    if abs(wish) < ALONG or not (wall := _wall_at(context, state.position, state.wall_normal)):
        return
    if dot(unit(wall.normal), state.wall_normal) < ALONG:
        return  # It is passing a corner, and the look found the face round that.
    memory = MEMORY.read(state)
    if memory.is_on_last and dot(unit(wall.normal), memory.walls[3:5]) > SAME_WALL:
        _note(context, wall, is_new=False)  # Round a curve it is still the same wall.
        return
    speed = dot(state.input_velocity, right) + dot(state.impulse, right)
    speed += dot(state.base_velocity, right) - dot(
        context.velocity_of(wall.point, wall.owner), right
    )
    is_running = speed * wish > 0 and abs(speed) >= max(RUNNING * settings.walk_speed, TOUCH)
    if is_running and not (state.crouched or _is_spent(context, wall)):
        context.take_hold(_hold_on(context, wall), WALL_RUNNING)
        MEMORY.update(state, speed=speed, time=0.0, bend=0.0)
        _note(context, wall, is_new=True)
        _head_along(context, wall.normal, speed)
        state.velocity = (*state.input_velocity, _rise_speed(context, 0.0))
        context.emit("wall_run")


def _hold_on(context: TickContext, wall: Hit) -> Ledge:
    return Ledge.at(wall.point, unit(wall.normal), context.state.height, wall.owner.mover)


def _head_along(context: TickContext, normal: Vec3, speed: float) -> None:
    x, y = context.state.turning_to = tangent_of(unit(normal), speed)
    context.state.input_velocity = x * abs(speed), y * abs(speed)


def on_input(context: TickContext) -> bool:
    state, (speed, time, *_) = context.state, MEMORY.read(context.state)
    assert state.ledge
    normal, wish = state.ledge.normal[:2], context.input_direction() or STILL
    if "jump" in context.pressed and context.settings.wall_jump:
        wall_jump.jump_away(context, normal)
        return False
    is_given_up = dot(wish, tangent_of(normal, speed)) <= 0 or dot(wish, normal) > AWAY
    is_other_move = context.pressed and not context.pressed.isdisjoint(
        {"crouch", *tapped_buttons(context.settings.abilities)}
    )
    if is_given_up or is_other_move:
        _fall_off(context, time)
        return True
    return False


def _fall_off(context: TickContext, time: float) -> None:
    """As at any wall, a late jump is still a wall jump."""
    context.let_go(_rise_speed(context, min(time, context.settings.wall_run_time)))
    context.state.wall_coyote = context.settings.coyote_time


def move(context: TickContext) -> None:
    state, capsule, (speed, time, bend, *_) = (
        context.state,
        context.capsule,
        MEMORY.read(context.state),
    )
    assert state.ledge
    count = math.ceil(abs(speed) * context.dt / capsule.radius) or 1
    stride, rise = abs(speed) * context.dt / count, _rise_speed(context, time + context.dt / 2)
    feet, normal, points, wall = state.position, state.ledge.normal[:2], [], None
    for done in range(count):
        way = tangent_of(normal, speed)
        ahead = along(feet, way, stride, rise * context.dt / count)
        moved = move_and_slide(capsule, feet, ahead).position
        wall = _wall_at(context, moved, normal)
        turn = abs(dot(unit(wall.normal), way)) if wall else 0.0
        bend = max(0.0, bend - stride / (TIGHTEST * capsule.height)) + turn
        if not wall or bend > SHARPEST or dot(between(feet, moved), way) < stride / 2:
            left = count - 1 - done
            points += [moved, along(moved, way, stride * left, rise * context.dt / count * left)]
            wall = None
            break
        normal = unit(wall.normal)
        gap = min(wall.distance - capsule.radius, capsule.radius / 2) + TOUCH
        feet = move_and_slide(capsule, moved, along(moved, normal, -max(gap, TOUCH))).position
        points.append(feet)
    held_move(context, points)
    MEMORY.update(state, time=(time := time + context.dt), bend=bend)
    if wall:
        context.move_hold(_hold_on(context, wall))
        _head_along(context, wall.normal, speed)
        _note(context, wall, is_new=False)
    is_over = time > context.settings.wall_run_time - EXPIRED
    if is_over or not wall or stand_near(capsule, state.position, TOUCH):
        _fall_off(context, time)
