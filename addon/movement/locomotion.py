"""One tick of running, or of being in the air."""

import math

from ..collision.results import Contact, Vec2
from ..collision.world import Moment
from . import ballistics, walls
from .actor import Actor
from .body import TOUCH, Surface
from .flight import fly
from .ground import Footing, level_step, walk, walk_in_strides
from .planar import clipped
from .solver import Placement
from .state import ORIGIN, STILL
from .vectors import heading_of

RATTLE = 0.02
"""In radii."""
LANDING_TIME = 0.3
"""How long the `land` clip plays."""


def run(actor: Actor) -> None:
    state, settings = actor.state, actor.settings
    speed, (x, y) = actor.gait_speed(), state.move
    wanted = (x * speed, y * speed)
    state.steered, (dx, dy) = ballistics.approach(
        state.steered, wanted, settings.acceleration, actor.dt
    )
    if state.ground_normal[2] == 1 and (support := level_step(actor.body, state.position, dx, dy)):
        x, y, z = state.position
        actor.stand_on((x + dx, y + dy, z), support)
        actor.touches = ((Surface.GROUND, support),)
    else:
        _walk(actor, dx, dy)


def _walk(actor: Actor, dx: float, dy: float) -> None:
    state = actor.state
    footing = Footing.of(state)
    placed, left = walk_in_strides(actor.body, footing, dx, dy, actor.settings.snap_distance)
    if barriers := placed.barriers:
        state.steered = clipped(state.steered, barriers)
        if _is_rattle(actor, placed):
            placed = walk(actor.body, footing, 0.0, 0.0, actor.settings.snap_distance)
            state.steered = STILL
    if placed.support is None:
        actor.leave_ground()
        state.vertical_speed = state.carried[2]
        if left:
            placed = fly(actor.body, placed.position, dx * left, dy * left, 0.0).placed
    arrive(actor, placed)


def _is_rattle(actor: Actor, placed: Placement) -> bool:
    """Whether a pocket has turned a tiny move against the input, which could go on for ever."""
    state = actor.state
    dx, dy = placed.position[0] - state.position[0], placed.position[1] - state.position[1]
    is_tiny = math.hypot(dx, dy) < RATTLE * actor.body.radius
    return is_tiny and dx * state.move[0] + dy * state.move[1] < -1e-9


def soar(actor: Actor) -> None:
    state, settings, dt = actor.state, actor.settings, actor.dt
    dx, dy = _steer(actor)
    fastest = settings.terminal_speed
    if is_wall_sliding(actor):
        fastest = min(fastest, settings.wall_slide_speed)
    speed, z = state.vertical_speed, state.position[2] - actor.drift[2] * dt
    state.vertical_speed, dz = ballistics.fall(speed, dt, settings, fastest)

    flight = fly(actor.body, state.position, dx, dy, dz - actor.drift[2] * dt)
    placed = flight.placed
    rise = placed.position[2] - z
    if placed.barriers:
        lose_speed_to(actor, placed.barriers)
    if flight.ceiling and speed > 0:
        time = ballistics.time_of_rise(speed, rise, dt, settings, fastest, falling=False)
        actor.announce("head_bump", time / dt)
        state.vertical_speed = min(0.0, state.vertical_speed)
    elif speed > 0 >= state.vertical_speed:
        actor.announce("apex", min(1.0, speed / settings.gravity / dt))

    arrive(actor, placed)
    if placed.support:
        # Ground met from the side, such as a ramp, has no time on the way down.
        from_above = dz <= rise <= max(0.0, dz) + TOUCH and state.vertical_speed < 0
        time = (
            ballistics.time_of_rise(speed, rise, dt, settings, fastest, True) if from_above else dt
        )
        impact = _impact(actor, placed.support, speed, time, fastest)
        actor.announce("land", time / dt, max(0.0, impact))
        _land(actor)
        if flight.left and (dx or dy):
            _walk(actor, dx * flight.left, dy * flight.left)


def _impact(actor: Actor, ground: Contact, speed: float, time: float, fastest: float) -> float:
    """How fast the feet and the ground met. On ground that stands still, that was at `time`."""
    rising, level = 0.0, actor.body.level
    if ground.owner.mover and actor.earlier and isinstance(level, Moment):
        before, (_, _, z) = actor.earlier
        rising = -level.velocity_at(ground.point, ground.owner.mover, before, actor.dt)[2]
        gap, closing = z - actor.state.position[2] + rising * actor.dt, rising - speed
        time = min(max(gap / closing, 0.0), actor.dt) if rising and closing > 0 else time
    return rising - ballistics.fall(speed, time, actor.settings, fastest)[0]


def _steer(actor: Actor) -> Vec2:
    """Update the level velocity in the air, and give the distance that it covers."""
    state, settings, dt = actor.state, actor.settings, actor.dt
    kept, speed = 1 - settings.air_control, settings.air_control * actor.gait_speed()
    (x, y), (take_off_x, take_off_y) = state.move, state.take_off
    wanted = (kept * take_off_x + speed * x, kept * take_off_y + speed * y)
    state.steered, (dx, dy) = ballistics.approach(state.steered, wanted, settings.acceleration, dt)
    x, y = state.impulse
    if x or y:
        left, reach = ballistics.decay(settings.impulse_drag, dt)
        state.impulse, dx, dy = (x * left, y * left), dx + x * reach, dy + y * reach
    return dx, dy


def lose_speed_to(actor: Actor, barriers: tuple[Vec2, ...]) -> None:
    state = actor.state
    state.steered = clipped(state.steered, barriers)
    state.take_off = clipped(state.take_off, barriers)
    state.impulse = clipped(state.impulse, barriers)


def _land(actor: Actor) -> None:
    state = actor.state
    (x, y), (impulse_x, impulse_y) = state.steered, state.impulse
    state.steered = (x + impulse_x, y + impulse_y)
    state.take_off = state.impulse = state.turning_to = STILL
    state.vertical_speed, state.wall_coyote, state.carried = 0.0, 0.0, ORIGIN
    state.can_cut_jump = state.rising_from_wall = False
    state.landing = LANDING_TIME


def is_wall_sliding(actor: Actor) -> bool:
    state = actor.state
    (x, y), (nx, ny) = state.move, state.wall_normal
    pressing = state.on_wall and x * nx + y * ny < -TOUCH
    return pressing and actor.settings.wall_slide and state.vertical_speed <= 0


def arrive(actor: Actor, placed: Placement) -> None:
    """Take up a placement: its position, its ground, and the walls that it touches."""
    state, body, support = actor.state, actor.body, placed.support
    state.position = placed.position
    if support:
        actor.stand_on(placed.position, support)
        if not (state.on_wall or placed.blockers) and placed.contacts == [support]:
            actor.touches = ((Surface.GROUND, support),)
            return
    elif not (placed.contacts or placed.blockers):
        state.on_wall, actor.touches = False, ()
        return
    level = state.ground_level if support else None
    touched = walls.touched(body, placed, level)
    if touched and not support:
        touched = walls.all_round(body, placed.position, touched)
    elif state.on_wall and support and not touched:
        # The ground hides a wall that only the foot touches.
        touched = walls.found_from(body, placed.position, state.wall_normal, level)
    state.on_wall = bool(touched)
    if touched:
        if not support:
            state.wall_coyote = actor.settings.coyote_time
        state.wall_normal = walls.away_from(body, touched)
    actor.note_touches(support, touched, placed.blockers)


def turn(actor: Actor) -> None:
    """Turn the heading towards the input, or to where a wall jump or a ledge points it."""
    state, settings = actor.state, actor.settings
    x, y = state.turning_to
    if not (x or y):
        x, y = state.move
        if not ((x or y) and (state.grounded or (settings.turn_in_air and not actor.is_on_ledge))):
            return
    # The heading never wraps, so that its curve has no jumps.
    needed = (heading_of(x, y) - state.heading + 180) % 360 - 180
    most = settings.turn_speed * actor.dt
    if -most <= needed <= most:
        state.turning_to = STILL
        if not -1e-9 <= needed <= 1e-9:
            state.heading += needed
    else:
        state.heading += math.copysign(most, needed)
