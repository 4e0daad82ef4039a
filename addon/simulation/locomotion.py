"""One tick of running, or of being in the air."""

import math

from ..collision.results import Contact
from ..collision.world import Moment
from ..core.vectors import ORIGIN, STILL, Vec2, heading_of
from ..kinematics import ballistics, walls
from ..kinematics.capsule import TOUCH, Surface
from ..kinematics.depenetration import Placement
from ..kinematics.ground import level_step, walk, walk_in_strides
from ..kinematics.planar import clipped
from ..kinematics.sweep import sweep
from .context import TickContext

RATTLE = 0.02
"""In radii."""
LANDING_TIME = 0.3
"""How long the `land` clip plays."""


def walk_move(context: TickContext) -> None:
    state, settings = context.state, context.settings
    speed, (x, y) = context.gait_speed(), state.move
    wanted = (x * speed, y * speed)
    state.steered, (dx, dy) = ballistics.approach(
        state.steered, wanted, settings.acceleration, context.dt
    )
    if state.ground_normal[2] == 1 and (
        support := level_step(context.capsule, state.position, dx, dy)
    ):
        x, y, z = state.position
        context.stand_on((x + dx, y + dy, z), support)
        context.touches = ((Surface.GROUND, support),)
    else:
        _walk(context, dx, dy)


def _walk(context: TickContext, dx: float, dy: float) -> None:
    state = context.state
    footing = state.footing
    placed, left = walk_in_strides(context.capsule, footing, dx, dy, context.settings.snap_distance)
    if barriers := placed.barriers:
        state.steered = clipped(state.steered, barriers)
        if _is_rattle(context, placed):
            placed = walk(context.capsule, footing, 0.0, 0.0, context.settings.snap_distance)
            state.steered = STILL
    if placed.support is None:
        context.leave_ground()
        state.vertical_speed = state.carried[2]
        if left:
            placed = sweep(context.capsule, placed.position, dx * left, dy * left, 0.0).placed
    arrive(context, placed)


def _is_rattle(context: TickContext, placed: Placement) -> bool:
    """Whether a pocket has turned a tiny move against the input, which could go on for ever."""
    state = context.state
    dx, dy = placed.position[0] - state.position[0], placed.position[1] - state.position[1]
    is_tiny = math.hypot(dx, dy) < RATTLE * context.capsule.radius
    return is_tiny and dx * state.move[0] + dy * state.move[1] < -1e-9


def air_move(context: TickContext) -> None:
    state, settings, dt = context.state, context.settings, context.dt
    dx, dy = _steer(context)
    fastest = settings.terminal_speed
    if is_wall_sliding(context):
        fastest = min(fastest, settings.wall_slide_speed)
    speed, z = state.vertical_speed, state.position[2] - context.drift[2] * dt
    state.vertical_speed, dz = ballistics.fall(speed, dt, settings, fastest)

    result = sweep(context.capsule, state.position, dx, dy, dz - context.drift[2] * dt)
    placed = result.placed
    rise = placed.position[2] - z
    if placed.barriers:
        lose_speed_to(context, placed.barriers)
    if result.ceiling and speed > 0:
        time = ballistics.time_of_rise(speed, rise, dt, settings, fastest, falling=False)
        context.emit("head_bump", time / dt)
        state.vertical_speed = min(0.0, state.vertical_speed)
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
        context.emit("land", time / dt, max(0.0, impact))
        _land(context)
        if result.left and (dx or dy):
            _walk(context, dx * result.left, dy * result.left)


def _impact(
    context: TickContext, ground: Contact, speed: float, time: float, fastest: float
) -> float:
    """How fast the feet and the ground met. On ground that stands still, that was at `time`."""
    rising, level = 0.0, context.capsule.level
    if ground.owner.mover and context.earlier and isinstance(level, Moment):
        before, (_, _, z) = context.earlier
        rising = -level.velocity_at(ground.point, ground.owner.mover, before, context.dt)[2]
        gap, closing = z - context.state.position[2] + rising * context.dt, rising - speed
        time = min(max(gap / closing, 0.0), context.dt) if rising and closing > 0 else time
    return rising - ballistics.fall(speed, time, context.settings, fastest)[0]


def _steer(context: TickContext) -> Vec2:
    """Update the level velocity in the air, and give the distance that it covers."""
    state, settings, dt = context.state, context.settings, context.dt
    kept, speed = 1 - settings.air_control, settings.air_control * context.gait_speed()
    (x, y), (take_off_x, take_off_y) = state.move, state.take_off
    wanted = (kept * take_off_x + speed * x, kept * take_off_y + speed * y)
    state.steered, (dx, dy) = ballistics.approach(state.steered, wanted, settings.acceleration, dt)
    x, y = state.impulse
    if x or y:
        left, reach = ballistics.decay(settings.impulse_drag, dt)
        state.impulse, dx, dy = (x * left, y * left), dx + x * reach, dy + y * reach
    return dx, dy


def lose_speed_to(context: TickContext, barriers: tuple[Vec2, ...]) -> None:
    state = context.state
    state.steered = clipped(state.steered, barriers)
    state.take_off = clipped(state.take_off, barriers)
    state.impulse = clipped(state.impulse, barriers)


def _land(context: TickContext) -> None:
    state = context.state
    (x, y), (impulse_x, impulse_y) = state.steered, state.impulse
    state.steered = (x + impulse_x, y + impulse_y)
    state.take_off = state.impulse = state.turning_to = STILL
    state.vertical_speed, state.wall_coyote, state.carried = 0.0, 0.0, ORIGIN
    state.can_cut_jump = state.rising_from_wall = False
    state.landing = LANDING_TIME


def is_wall_sliding(context: TickContext) -> bool:
    state = context.state
    (x, y), (nx, ny) = state.move, state.wall_normal
    pressing = state.on_wall and x * nx + y * ny < -TOUCH
    return pressing and context.settings.wall_slide and state.vertical_speed <= 0


def arrive(context: TickContext, placed: Placement) -> None:
    """Take up a placement: its position, its ground, and the walls that it touches."""
    state, capsule, support = context.state, context.capsule, placed.support
    state.position = placed.position
    if support:
        context.stand_on(placed.position, support)
        if not (state.on_wall or placed.blockers) and placed.contacts == [support]:
            context.touches = ((Surface.GROUND, support),)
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
    context.note_touches(support, touched, placed.blockers)


def turn(context: TickContext) -> None:
    """Turn the heading towards the input, or to where a wall jump or a ledge points it."""
    state, settings = context.state, context.settings
    x, y = state.turning_to
    if not (x or y):
        x, y = state.move
        if not (
            (x or y) and (state.grounded or (settings.turn_in_air and not context.is_on_ledge))
        ):
            return
    # The heading never wraps, so that its curve has no jumps.
    needed = (heading_of(x, y) - state.heading + 180) % 360 - 180
    most = settings.turn_speed * context.dt
    if -most <= needed <= most:
        state.turning_to = STILL
        if not -1e-9 <= needed <= 1e-9:
            state.heading += needed
    else:
        state.heading += math.copysign(most, needed)
