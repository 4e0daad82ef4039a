"""One tick of walking, of being in the air, or of going where a mode says."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..collision.results import Contact
from ..collision.roles import NO_CLIMB
from ..core.vectors import ORIGIN, STILL, Vec2, Vec3, heading_of, turn_between
from ..kinematics import ballistics, walls
from ..kinematics.capsule import TOUCH, Capsule
from ..kinematics.depenetration import Placement
from ..kinematics.ground import level_step, walk, walk_in_strides
from ..kinematics.planar import clipped
from ..kinematics.sweep import is_free_step, move_and_slide, sweep

if TYPE_CHECKING:
    from .context import TickContext

JITTER = 0.02
"""In radii: the longest move that is taken for one."""
LANDING_TIME = 0.3
"""How long the `land` clip plays."""


def _begin(context: TickContext) -> Capsule:
    """Run the timers down, and give the capsule to move."""
    state, dt = context.state, context.dt
    if state.ground_coyote and not state.grounded:
        state.ground_coyote = max(0.0, state.ground_coyote - dt)
    if state.wall_coyote:
        state.wall_coyote = max(0.0, state.wall_coyote - dt)
    if state.landing:
        state.landing = max(0.0, state.landing - dt)
    return context.capsule.along(state.wall_normal) if state.on_wall else context.capsule


def walk_move(context: TickContext) -> None:
    state, capsule = context.state, _begin(context)
    speed, (x, y), settings = context.gait_speed(), state.wish_direction, context.settings
    rate = settings.acceleration if x or y else settings.braking or settings.acceleration
    state.input_velocity, (dx, dy) = context.approach(
        state.input_velocity, (x * speed, y * speed), rate, context.dt
    )
    if state.ground_normal[2] == 1 and (support := level_step(capsule, state.position, dx, dy)):
        x, y, z = state.position
        context.stand_on((x + dx, y + dy, z), support)
        context.note_level_ground(support)
    else:
        _walk(context, capsule, dx, dy)


def driven_move(context: TickContext, velocity: Vec3) -> tuple[Vec2, ...]:
    """Along the ground unless it points up, and with no gravity. It is relative to any platform."""
    state, capsule, dt = context.state, _begin(context), context.dt
    (x, y), z = capsule.in_plane(velocity[0], velocity[1]), velocity[2]
    state.input_velocity = state.take_off_velocity = (x, y)
    state.impulse = STILL
    if state.grounded and z <= 0:
        return _walk(context, capsule, x * dt, y * dt)
    if state.grounded:
        context.leave_ground()
    state.vertical_speed = z
    result = sweep(capsule, state.position, x * dt, y * dt, (z - context.drift[2]) * dt)
    lose_speed_to(context, result.placed.barriers)
    if result.ceiling:
        state.vertical_speed = min(0.0, z)
    arrive(context, result.placed)
    if result.placed.support and _land(context, 1.0, -z) and result.left:
        return _walk(context, capsule, x * dt * result.left, y * dt * result.left)
    return result.placed.barriers


def held_move(context: TickContext, points: Iterable[Vec3]) -> Placement:
    """For a mode that follows a path: go through some points, and land on nothing."""
    state, before = context.state, context.state.position
    placed = Placement(before, [])
    for point in points:
        placed = move_and_slide(context.capsule, placed.position, point)
    placed.support = None
    arrive(context, placed)
    x, y, z = (
        (now - then) / context.dt + base
        for now, then, base in zip(state.position, before, state.base_velocity, strict=True)
    )
    state.velocity, state.wall_coyote = (x, y, z), 0.0
    return placed


def _walk(context: TickContext, capsule: Capsule, dx: float, dy: float) -> tuple[Vec2, ...]:
    state, snap = context.state, context.settings.snap_distance
    footing = state.footing
    placed, left = walk_in_strides(capsule, footing, dx, dy, snap)
    if barriers := placed.barriers:
        state.input_velocity = clipped(state.input_velocity, barriers)
        if _is_jitter(context, placed):
            placed = walk(capsule, footing, 0.0, 0.0, snap)
            state.input_velocity = STILL
    if placed.support is None:
        context.leave_ground()
        state.vertical_speed = state.base_velocity[2]
        if left:
            placed = sweep(capsule, placed.position, dx * left, dy * left, 0.0).placed
    arrive(context, placed)
    return barriers


def _is_jitter(context: TickContext, placed: Placement) -> bool:
    """Whether a corner has turned a tiny move against the input, which could go on for ever."""
    state = context.state
    dx, dy = placed.position[0] - state.position[0], placed.position[1] - state.position[1]
    is_tiny = math.hypot(dx, dy) < JITTER * context.capsule.radius
    return is_tiny and dx * state.wish_direction[0] + dy * state.wish_direction[1] < -1e-9


def air_move(context: TickContext) -> None:
    state, settings, dt = context.state, context.settings, context.dt
    capsule, (dx, dy), fastest = _begin(context), _steer(context), context.fastest_fall
    speed, z = state.vertical_speed, state.position[2] - context.drift[2] * dt
    state.vertical_speed, dz = ballistics.fall(speed, dt, settings, fastest)

    lift = dz - context.drift[2] * dt
    if state.vertical_speed * speed > 0 and is_free_step(capsule, state.position, dx, dy, lift):
        x, y, z = state.position
        state.position, state.on_wall, context.touches = (x + dx, y + dy, z + lift), False, ()
        return

    result = sweep(capsule, state.position, dx, dy, lift)
    placed = result.placed
    rise = placed.position[2] - z
    if placed.barriers:
        lose_speed_to(context, placed.barriers)
    if result.ceiling and speed > 0:
        time = ballistics.time_of_rise(speed, rise, dt, settings, fastest, falling=False)
        state.vertical_speed = min(0.0, state.vertical_speed)
        context.emit("head_bump", time / dt)
    elif speed > 0 >= state.vertical_speed:
        context.emit("apex", min(1.0, speed / settings.gravity / dt))

    arrive(context, placed)
    if placed.support:
        # Ground met from the side, such as a ramp, has no time on the way down.
        from_above = dz <= rise <= max(0.0, dz) + TOUCH and state.vertical_speed < 0
        time = (
            ballistics.time_of_rise(speed, rise, dt, settings, fastest, True) if from_above else dt
        )
        impact = _impact(context, placed.support, speed, time, fastest)
        if _land(context, time / dt, impact) and result.left and (dx or dy):
            _walk(context, capsule, dx * result.left, dy * result.left)


def _impact(
    context: TickContext, ground: Contact, speed: float, time: float, fastest: float
) -> float:
    """How fast the feet and the ground met. On ground that stands still, that was at `time`."""
    rising = context.velocity_of(ground.point, ground.owner)[2]
    if rising and rising > speed and context.earlier:
        gap = context.earlier[1][2] - context.state.position[2] + rising * context.dt
        time = min(max(gap / (rising - speed), 0.0), context.dt)
    return rising - ballistics.fall(speed, time, context.settings, fastest)[0]


def _steer(context: TickContext) -> Vec2:
    """Update the level velocity in the air, and give the distance that it covers."""
    state, settings, dt = context.state, context.settings, context.dt
    (x, y), (take_off_x, take_off_y) = state.wish_direction, state.take_off_velocity
    share, rate = settings.air_control, settings.acceleration
    if settings.air_acceleration:
        share, rate = 1.0, settings.air_acceleration if x or y else settings.air_braking
    kept, speed = 1 - share, share * context.gait_speed()
    wanted = (kept * take_off_x + speed * x, kept * take_off_y + speed * y)
    state.input_velocity, (dx, dy) = context.approach(state.input_velocity, wanted, rate, dt)
    x, y = state.impulse
    if x or y:
        left, reach = ballistics.decay(context.impulse_drag, dt)
        state.impulse, dx, dy = (x * left, y * left), dx + x * reach, dy + y * reach
    return dx, dy


def lose_speed_to(context: TickContext, barriers: tuple[Vec2, ...]) -> None:
    state = context.state
    state.input_velocity = clipped(state.input_velocity, barriers)
    state.take_off_velocity = clipped(state.take_off_velocity, barriers)
    state.impulse = clipped(state.impulse, barriers)


def _land(context: TickContext, share: float, impact: float) -> bool:
    """Whether it is to go on along the ground: an ability may answer the event with a bounce."""
    state, mode = context.state, context.mode
    (x, y), (impulse_x, impulse_y) = state.input_velocity, state.impulse
    state.input_velocity = (x + impulse_x, y + impulse_y)
    state.take_off_velocity = state.impulse = state.turning_to = STILL
    state.vertical_speed, state.wall_coyote, state.base_velocity = 0.0, 0.0, ORIGIN
    state.landing = LANDING_TIME
    context.emit("land", share, max(0.0, impact))
    return state.grounded and context.mode is mode


def arrive(context: TickContext, placed: Placement) -> None:
    """Take up a placement: its position, its ground, and the walls that it touches."""
    state, capsule, support = context.state, context.capsule, placed.support
    state.position = placed.position
    if support:
        context.stand_on(placed.position, support)
        if not (state.on_wall or placed.blockers) and placed.contacts == [support]:
            context.note_touches(support, [], ())
            return
    elif not (placed.contacts or placed.blockers):
        state.on_wall, context.touches = False, ()
        return
    level = state.ground_level if support else None
    touched = walls.touched(capsule, placed, level)
    if touched and not support:
        touched = walls.all_round(capsule, placed.position, touched)
    elif state.on_wall and support and not touched:
        # The ground hides a wall that only the foot touches.
        touched = walls.found_from(capsule, placed.position, state.wall_normal, level)
    state.on_wall = bool(touched)
    if touched:
        if not support:
            state.wall_coyote = context.settings.coyote_time
        state.wall_normal = walls.away_from(capsule, touched)
        state.is_wall_no_climb = touched[0].owner.role == NO_CLIMB and all(
            wall.owner.role == NO_CLIMB for wall in touched
        )
    context.note_touches(support, touched, placed.blockers)


def turn(context: TickContext, face: Vec2) -> None:
    """Turn the heading to where an ability points it, or to `face`, or else towards the input."""
    state, settings = context.state, context.settings
    x, y = state.turning_to
    if not (x or y or context.mode):
        x, y = face
    if not (x or y):
        x, y = state.wish_direction
        if not ((x or y) and (state.grounded or (settings.turn_in_air and not context.mode))):
            return
    # The heading never wraps, so that its curve has no jumps.
    needed = turn_between(state.heading, heading_of(x, y))
    most = settings.turn_speed * context.dt
    if -most <= needed <= most:
        state.turning_to = STILL
        if not -1e-9 <= needed <= 1e-9:
            state.heading += needed
        elif (x, y) == state.wish_direction:
            context.faced = state.wish_direction, state.heading
    else:
        state.heading += math.copysign(most, needed)
