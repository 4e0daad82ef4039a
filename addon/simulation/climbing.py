"""Catching a ledge, hanging from it, and climbing onto it."""

import math

from ..core.vectors import ORIGIN, STILL, Vec2, Vec3, blend, eased
from ..kinematics.capsule import TOUCH
from ..kinematics.climb_path import ARRIVED, ClimbPath, Ledge
from ..kinematics.depenetration import SUBSTEP, Placement
from ..kinematics.ground import settle
from ..kinematics.ledges import Probe, find_ledge, find_mantle, probe_lip
from ..kinematics.sweep import move_and_slide
from . import jumps, stance
from .commands import CLIMB, CROUCH, JUMP
from .context import EXPIRED, TickContext
from .locomotion import arrive
from .state import CLIMBING, HANGING, JUMPING, STANDING

SLOWEST_INPUT = 0.1
"""In m/s. A slower input looks for no ledge."""
GRAB_DISTANCE = 0.2
HANG_TIME = 0.2
"""How long the ease into a hang takes."""
PUSH_TIME = 0.25
FACING = 0.5
"""An input within 60 degrees of a direction points that way."""
HANG_TRIES = 3


def input_direction(context: TickContext) -> Vec2 | None:
    x, y = context.state.move
    length = math.hypot(x, y)
    return (x / length, y / length) if length * context.gait_speed() > SLOWEST_INPUT else None


def detect(context: TickContext, look_ahead: float) -> Probe | None:
    direction = input_direction(context)
    return direction and find_ledge(
        context.capsule, context.settings, context.state.position, direction, look_ahead
    )


def catch(context: TickContext, probe: Probe | None, button: bool) -> bool:
    """Take the ledge or the lower lip that is ahead, if the rules allow it now."""
    state, settings = context.state, context.settings
    if not (button or (settings.auto_grab and not state.grounded and state.vertical_speed <= 0)):
        return False
    direction = input_direction(context)
    if direction is None or (state.no_grab > EXPIRED and not state.grounded):
        return False
    if probe and probe.ledge and _is_in_reach(context, probe.ledge, button):
        if state.grounded or not _grab(context, probe.ledge):
            _start_climb(context, probe.ledge)
        return True
    low = find_mantle(context.capsule, settings, state.position, direction)
    if low and _is_in_reach(context, low, button):
        _start_climb(context, low)
        return True
    return False


def _is_in_reach(context: TickContext, ledge: Ledge, button: bool) -> bool:
    if context.state.grounded:
        return True
    (x, y, z), (lip_x, lip_y, lip_z), (nx, ny, _) = context.state.position, ledge.lip, ledge.normal
    gap = (x - lip_x) * nx + (y - lip_y) * ny - context.settings.radius
    return lip_z - z <= context.settings.hand_reach and (button or gap <= GRAB_DISTANCE)


def _square_on(context: TickContext, position: Vec3, ledge: Ledge) -> Ledge | None:
    """The same ledge, as found by looking straight at its wall from a place."""
    direction = (-ledge.normal[0], -ledge.normal[1])
    probe = probe_lip(context.capsule, context.settings, position, direction, ledge.lip[2])
    return probe.ledge if probe else None


def _hang_position(context: TickContext, start: Vec3, ledge: Ledge) -> Vec3 | None:
    (x, y, z), (nx, ny, _), radius = ledge.lip, ledge.normal, context.settings.radius
    goal = (x + nx * radius, y + ny * radius, z - context.settings.hand_reach)
    placed = move_and_slide(context.capsule, start, goal)
    for _ in range(HANG_TRIES):
        x, y, z = placed.position
        if abs(z - goal[2]) < TOUCH:
            return placed.position if math.dist(placed.position, goal) < radius else None
        placed = move_and_slide(context.capsule, placed.position, (x, y, goal[2]))
    return None


def _grab(context: TickContext, seen: Ledge) -> bool:
    """Start to hang, unless there is no room to."""
    state = context.state
    # A ledge that was seen at a slant is held where it is nearest.
    for ledge in (_square_on(context, state.position, seen), seen):
        position = ledge and _hang_position(context, state.position, ledge)
        if not (ledge and position):
            continue
        if ClimbPath(position, ledge, context.settings).is_open(
            context.capsule.resized(ledge.clearance)
        ):
            _hold(context, ledge, HANGING)
            state.hang_position = position
            context.emit("grab")
            return True
    return False


def _hold(context: TickContext, ledge: Ledge, activity: str) -> None:
    state = context.state
    context.stop()
    context.leave_ground()
    state.activity, state.held, state.platform = activity, ledge, ledge.mover
    state.path_start, state.path_time, state.pushing_time = state.position, 0.0, 0.0
    state.turning_to, state.velocity = (-ledge.normal[0], -ledge.normal[1]), ORIGIN


def _start_climb(context: TickContext, ledge: Ledge) -> None:
    _hold(context, ledge, CLIMBING)
    context.emit("climb")
    if ledge.clearance < context.state.height:
        stance.crouch(context)


def climb_from_hang(context: TickContext) -> None:
    state = context.state
    # The height that fits was found at the grab, and the capsule may have been resized since.
    resized = state.height != state.held.clearance and _square_on(
        context, state.position, state.held
    )
    _start_climb(context, resized or state.held)


def on_buttons(context: TickContext, pressed: int) -> None:
    """Act on the input while hanging. Afterwards the character may be climbing, or in the air."""
    state, settings = context.state, context.settings
    (x, y), (nx, ny, _) = state.move, state.held.normal
    length, outward = math.hypot(x, y), x * nx + y * ny
    is_pushing = length > 0 and outward <= -FACING * length
    state.pushing_time = state.pushing_time + context.dt if is_pushing else 0.0
    jumps_away = pressed & JUMP and length > 0 and outward >= FACING * length
    if jumps_away and settings.wall_jump:
        jumps.push_off(context, (nx, ny), settings.wall_jump_speed, settings.wall_jump_push)
        state.can_cut_jump = True
    elif jumps_away or pressed & CROUCH:
        let_go(context)
    elif state.buttons & CLIMB or pressed & JUMP or state.pushing_time > PUSH_TIME - EXPIRED:
        climb_from_hang(context)


def hang(context: TickContext) -> None:
    state, settings = context.state, context.settings
    (x, y), (nx, ny, _) = state.move, state.held.normal
    is_easing = state.path_time < HANG_TIME - EXPIRED
    is_torn_off = (
        not is_easing and math.dist(state.position, state.hang_position) > 2 * settings.radius
    )
    if state.held.mover and (is_torn_off or not state.platform):
        let_go(context)
    elif is_easing:
        state.path_time = min(HANG_TIME, state.path_time + context.dt)
        share = eased(state.path_time / HANG_TIME)
        _follow(context, [blend(state.path_start, state.hang_position, share)])
    else:
        _shimmy(context, (y * nx - x * ny) * settings.shimmy_speed * context.dt)


def _shimmy(context: TickContext, distance: float) -> None:
    state = context.state
    position, points = state.position, []
    count = math.ceil(abs(distance) / (SUBSTEP * context.settings.radius))
    for _ in range(count if abs(distance) > TOUCH * context.dt else 0):
        (x, y, z), (nx, ny, _), step = position, state.held.normal, distance / count
        # Round a corner the next hold is further than one step, and is still ahead.
        ahead = (state.hang_position[1] - y) * nx - (state.hang_position[0] - x) * ny
        if ahead * step < step * step / 2 and not _reach_aside(
            context, position, (x - ny * step, y + nx * step, z)
        ):
            break
        left = math.dist(position, state.hang_position)
        position = blend(position, state.hang_position, min(1.0, abs(step) / left) if left else 1.0)
        points.append(position)
    _follow(context, points or [position])


def _reach_aside(context: TickContext, position: Vec3, beside: Vec3) -> bool:
    """Move the hold along the ledge, if the ledge goes on there."""
    state = context.state
    aside = move_and_slide(context.capsule, position, beside).position
    ledge = _square_on(context, aside, state.held)
    hung = ledge and _hang_position(context, aside, ledge)
    if not (ledge and hung) or math.dist(hung, aside) > context.settings.radius:
        return False
    state.hang_position, state.held, state.platform = hung, ledge, ledge.mover
    state.turning_to = (-ledge.normal[0], -ledge.normal[1])
    return True


def let_go(context: TickContext) -> None:
    state = context.state
    context.leave_ground()
    state.activity, state.held, state.turning_to = JUMPING, Ledge(), STILL
    state.vertical_speed, state.no_grab = state.carried[2], jumps.NO_GRAB_TIME
    context.emit("drop")


def climb(context: TickContext) -> None:
    state, ledge = context.state, context.state.held
    path = ClimbPath(state.path_start, ledge, context.settings)
    later = state.path_time + context.dt
    is_last = later > path.duration - EXPIRED
    points = path.between(state.path_time, max(later, path.duration) if is_last else later)
    state.path_time = later
    if state.crouched and state.height > ledge.clearance:
        # Duck at least as fast as the feet rise: the way was proved for a crouch only.
        least = stance.crouch_speed(context) * context.dt or math.inf
        shrink = max(least, points[-1][2] - state.position[2])
        context.resize(max(ledge.clearance, state.height - shrink))
    placed = _follow(context, points)
    if not is_last:
        return

    rested = settle(context.capsule, placed, placed.position[2] - context.settings.radius)
    if rested is None or math.dist(placed.position, ledge.rest) > context.settings.radius + ARRIVED:
        let_go(context)
        return
    state.activity, state.held, state.turning_to = STANDING, Ledge(), STILL
    arrive(context, rested)
    context.emit("climb_end")


def _follow(context: TickContext, points: list[Vec3]) -> Placement:
    state, before = context.state, context.state.position
    placed = Placement(before, [])
    for point in points:
        placed = move_and_slide(context.capsule, placed.position, point)
    placed.support = None
    arrive(context, placed)
    x, y, z = ((now - then) / context.dt for now, then in zip(state.position, before, strict=True))
    state.velocity = (x + state.carried[0], y + state.carried[1], z + state.carried[2])
    state.wall_coyote = 0.0
    return placed
