"""Catching a ledge, hanging from it, and climbing onto it."""

import math

from ..collision.results import Vec2, Vec3
from . import jumps, stance
from .actor import EXPIRED, Actor
from .body import TOUCH
from .climb_path import ARRIVED, ClimbPath
from .commands import CLIMB, CROUCH, JUMP
from .flight import slide
from .ground import settle
from .ledges import Probe, find_ledge, find_mantle, probe_lip
from .locomotion import arrive
from .solver import SUBSTEP, Placement
from .state import CLIMBING, HANGING, JUMPING, ORIGIN, STANDING, STILL, Ledge
from .vectors import blend, eased

SLOWEST_INPUT = 0.1
"""In m/s. A slower input looks for no ledge."""
GRAB_DISTANCE = 0.2
HANG_TIME = 0.2
"""How long the ease into a hang takes."""
PUSH_TIME = 0.25
FACING = 0.5
"""An input within 60 degrees of a direction points that way."""
HANG_TRIES = 3


def input_direction(actor: Actor) -> Vec2 | None:
    x, y = actor.state.move
    length = math.hypot(x, y)
    return (x / length, y / length) if length * actor.gait_speed() > SLOWEST_INPUT else None


def detect(actor: Actor, look_ahead: float) -> Probe | None:
    direction = input_direction(actor)
    return direction and find_ledge(
        actor.body, actor.settings, actor.state.position, direction, look_ahead
    )


def catch(actor: Actor, probe: Probe | None, button: bool) -> bool:
    """Take the ledge or the lower lip that is ahead, if the rules allow it now."""
    state, settings = actor.state, actor.settings
    if not (button or (settings.auto_grab and not state.grounded and state.vertical_speed <= 0)):
        return False
    direction = input_direction(actor)
    if direction is None or (state.no_grab > EXPIRED and not state.grounded):
        return False
    if probe and probe.ledge and _is_in_reach(actor, probe.ledge, button):
        if state.grounded or not _grab(actor, probe.ledge):
            _start_climb(actor, probe.ledge)
        return True
    low = find_mantle(actor.body, settings, state.position, direction)
    if low and _is_in_reach(actor, low, button):
        _start_climb(actor, low)
        return True
    return False


def _is_in_reach(actor: Actor, ledge: Ledge, button: bool) -> bool:
    if actor.state.grounded:
        return True
    (x, y, z), (lip_x, lip_y, lip_z), (nx, ny, _) = actor.state.position, ledge.lip, ledge.normal
    gap = (x - lip_x) * nx + (y - lip_y) * ny - actor.settings.radius
    return lip_z - z <= actor.settings.hand_reach and (button or gap <= GRAB_DISTANCE)


def _square_on(actor: Actor, position: Vec3, ledge: Ledge) -> Ledge | None:
    """The same ledge, as found by looking straight at its wall from a place."""
    direction = (-ledge.normal[0], -ledge.normal[1])
    probe = probe_lip(actor.body, actor.settings, position, direction, ledge.lip[2])
    return probe.ledge if probe else None


def _hang_position(actor: Actor, start: Vec3, ledge: Ledge) -> Vec3 | None:
    (x, y, z), (nx, ny, _), radius = ledge.lip, ledge.normal, actor.settings.radius
    goal = (x + nx * radius, y + ny * radius, z - actor.settings.hand_reach)
    placed = slide(actor.body, start, goal)
    for _ in range(HANG_TRIES):
        x, y, z = placed.position
        if abs(z - goal[2]) < TOUCH:
            return placed.position if math.dist(placed.position, goal) < radius else None
        placed = slide(actor.body, placed.position, (x, y, goal[2]))
    return None


def _grab(actor: Actor, seen: Ledge) -> bool:
    """Start to hang, unless there is no room to."""
    state = actor.state
    # A ledge that was seen at a slant is held where it is nearest.
    for ledge in (_square_on(actor, state.position, seen), seen):
        position = ledge and _hang_position(actor, state.position, ledge)
        if not (ledge and position):
            continue
        if ClimbPath(position, ledge, actor.settings).is_open(actor.body.resized(ledge.clearance)):
            _hold(actor, ledge, HANGING)
            state.hang_position = position
            actor.announce("grab")
            return True
    return False


def _hold(actor: Actor, ledge: Ledge, activity: str) -> None:
    state = actor.state
    actor.stop()
    actor.leave_ground()
    state.activity, state.held, state.platform = activity, ledge, ledge.mover
    state.path_start, state.path_time, state.pushing_time = state.position, 0.0, 0.0
    state.turning_to, state.velocity = (-ledge.normal[0], -ledge.normal[1]), ORIGIN


def _start_climb(actor: Actor, ledge: Ledge) -> None:
    _hold(actor, ledge, CLIMBING)
    actor.announce("climb")
    if ledge.clearance < actor.state.height:
        stance.crouch(actor)


def climb_from_hang(actor: Actor) -> None:
    state = actor.state
    # The height that fits was found at the grab, and the capsule may have been resized since.
    resized = state.height != state.held.clearance and _square_on(actor, state.position, state.held)
    _start_climb(actor, resized or state.held)


def on_buttons(actor: Actor, pressed: int) -> None:
    """Act on the input while hanging. Afterwards the character may be climbing, or in the air."""
    state, settings = actor.state, actor.settings
    (x, y), (nx, ny, _) = state.move, state.held.normal
    length, outward = math.hypot(x, y), x * nx + y * ny
    is_pushing = length > 0 and outward <= -FACING * length
    state.pushing_time = state.pushing_time + actor.dt if is_pushing else 0.0
    jumps_away = pressed & JUMP and length > 0 and outward >= FACING * length
    if jumps_away and settings.wall_jump:
        jumps.push_off(actor, (nx, ny), settings.wall_jump_speed, settings.wall_jump_push)
        state.can_cut_jump = True
    elif jumps_away or pressed & CROUCH:
        let_go(actor)
    elif state.buttons & CLIMB or pressed & JUMP or state.pushing_time > PUSH_TIME - EXPIRED:
        climb_from_hang(actor)


def hang(actor: Actor) -> None:
    state, settings = actor.state, actor.settings
    (x, y), (nx, ny, _) = state.move, state.held.normal
    is_easing = state.path_time < HANG_TIME - EXPIRED
    is_torn_off = (
        not is_easing and math.dist(state.position, state.hang_position) > 2 * settings.radius
    )
    if state.held.mover and (is_torn_off or not state.platform):
        let_go(actor)
    elif is_easing:
        state.path_time = min(HANG_TIME, state.path_time + actor.dt)
        share = eased(state.path_time / HANG_TIME)
        _follow(actor, [blend(state.path_start, state.hang_position, share)])
    else:
        _shimmy(actor, (y * nx - x * ny) * settings.shimmy_speed * actor.dt)


def _shimmy(actor: Actor, distance: float) -> None:
    state = actor.state
    position, points = state.position, []
    count = math.ceil(abs(distance) / (SUBSTEP * actor.settings.radius))
    for _ in range(count if abs(distance) > TOUCH * actor.dt else 0):
        (x, y, z), (nx, ny, _), step = position, state.held.normal, distance / count
        # Round a corner the next hold is further than one step, and is still ahead.
        ahead = (state.hang_position[1] - y) * nx - (state.hang_position[0] - x) * ny
        if ahead * step < step * step / 2 and not _reach_aside(
            actor, position, (x - ny * step, y + nx * step, z)
        ):
            break
        left = math.dist(position, state.hang_position)
        position = blend(position, state.hang_position, min(1.0, abs(step) / left) if left else 1.0)
        points.append(position)
    _follow(actor, points or [position])


def _reach_aside(actor: Actor, position: Vec3, beside: Vec3) -> bool:
    """Move the hold along the ledge, if the ledge goes on there."""
    state = actor.state
    aside = slide(actor.body, position, beside).position
    ledge = _square_on(actor, aside, state.held)
    hung = ledge and _hang_position(actor, aside, ledge)
    if not (ledge and hung) or math.dist(hung, aside) > actor.settings.radius:
        return False
    state.hang_position, state.held, state.platform = hung, ledge, ledge.mover
    state.turning_to = (-ledge.normal[0], -ledge.normal[1])
    return True


def let_go(actor: Actor) -> None:
    state = actor.state
    actor.leave_ground()
    state.activity, state.held, state.turning_to = JUMPING, Ledge(), STILL
    state.vertical_speed, state.no_grab = state.carried[2], jumps.NO_GRAB_TIME
    actor.announce("drop")


def climb(actor: Actor) -> None:
    state, ledge = actor.state, actor.state.held
    path = ClimbPath(state.path_start, ledge, actor.settings)
    later = state.path_time + actor.dt
    is_last = later > path.duration - EXPIRED
    points = path.between(state.path_time, max(later, path.duration) if is_last else later)
    state.path_time = later
    if state.crouched and state.height > ledge.clearance:
        # Duck at least as fast as the feet rise: the way was proved for a crouch only.
        least = stance.crouch_speed(actor) * actor.dt or math.inf
        shrink = max(least, points[-1][2] - state.position[2])
        actor.resize(max(ledge.clearance, state.height - shrink))
    placed = _follow(actor, points)
    if not is_last:
        return

    rested = settle(actor.body, placed, placed.position[2] - actor.settings.radius)
    if rested is None or math.dist(placed.position, ledge.rest) > actor.settings.radius + ARRIVED:
        let_go(actor)
        return
    state.activity, state.held, state.turning_to = STANDING, Ledge(), STILL
    arrive(actor, rested)
    actor.announce("climb_end")


def _follow(actor: Actor, points: list[Vec3]) -> Placement:
    state, before = actor.state, actor.state.position
    placed = Placement(before, [])
    for point in points:
        placed = slide(actor.body, placed.position, point)
    placed.support = None
    arrive(actor, placed)
    x, y, z = ((now - then) / actor.dt for now, then in zip(state.position, before, strict=True))
    state.velocity = (x + state.carried[0], y + state.carried[1], z + state.carried[2])
    state.wall_coyote = 0.0
    return placed
