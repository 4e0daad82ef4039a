"""Catching a ledge, hanging from it, and climbing onto it."""

import math
from collections.abc import Callable
from typing import NamedTuple, cast

from ...core.vectors import ORIGIN, Vec2, Vec3, blend, eased
from ...kinematics.capsule import TOUCH
from ...kinematics.climb_path import ARRIVED, ClimbPath, Ledge
from ...kinematics.depenetration import SUBSTEP
from ...kinematics.ground import settle
from ...kinematics.ledges import Probe, find_ledge, find_mantle, probe_lip
from ...kinematics.sweep import move_and_slide
from ...simulation.ability import Memory
from ...simulation.context import TickContext, check_hold
from ...simulation.locomotion import arrive, held_move
from ...simulation.settings import Settings
from ...simulation.state import CLIMBING, EXPIRED, HANGING, State
from ...simulation.trace import Event
from .. import crouch
from ..wall_jump import rules as wall_jump

SLOWEST_INPUT = 0.1
"""In m/s. A slower input looks for no ledge."""
GRAB_DISTANCE = 0.2
HANG_TIME = 0.2
"""How long the ease into a hang takes."""
PUSH_TIME = 0.25
FACING = 0.5
"""An input within 60 degrees of a direction points that way."""
HANG_TRIES = 3
NO_GRAB_TIME = 0.3


class _Hold(NamedTuple):
    no_grab: float = 0.0
    """Seconds left, after a drop or a wall jump."""
    path_start: Vec3 = ORIGIN
    """Where the climb, or the ease into the hang, began."""
    path_time: float = 0.0
    hang_position: Vec3 = ORIGIN
    pushing_time: float = 0.0
    """How long the input has pointed at the wall while hanging."""


MEMORY = Memory("climb", _Hold())


def on_start(context: TickContext) -> None:
    context.probe = detect(context, context.settings.ledge_look_ahead)


def before_move(context: TickContext) -> None:
    state = context.state
    if MEMORY.name in state.memory:
        no_grab = MEMORY.read(state).no_grab
        # The press that drops from a ledge is not a crouch too, unless it is held.
        if no_grab > 0 and not (state.grounded or wall_jump.MEMORY.read(state).is_in_flight):
            context.claimed |= {"crouch"}
        MEMORY.forget(state)  # The rest is of a hold that is over.
        MEMORY.update(state, no_grab=max(0.0, no_grab - context.dt))


def after_move(context: TickContext) -> None:
    state, settings = context.state, context.settings
    by_button = "climb" in state.buttons
    may_catch = not context.mode and (
        by_button or (not state.grounded and settings.auto_grab and state.vertical_speed <= 0)
    )
    if may_catch or context.is_traced:
        context.probe = detect(context, settings.ledge_look_ahead)
    if may_catch:
        _catch(context, context.probe, by_button)


def on_event(context: TickContext, event: Event) -> None:
    if event.type in ("drop", "wall_jump"):
        MEMORY.update(context.state, no_grab=NO_GRAB_TIME)


def on_call(context: TickContext) -> bool:
    if not context.settings.climb:
        return False
    if not context.mode:
        _catch(context, detect(context, context.settings.ledge_look_ahead), button=True)
    elif context.state.activity != HANGING:
        return False
    if context.state.activity == HANGING:
        _climb_from_hang(context)
    return context.state.activity == CLIMBING


def carry(state: State, moved: Callable[[Vec3], Vec3]) -> None:
    hold = MEMORY.read(state)
    MEMORY.update(state, path_start=moved(hold.path_start), hang_position=moved(hold.hang_position))


def check(state: State) -> None:
    check_hold(state, MEMORY.read(state).path_start)


def leap_time(state: State, settings: Settings) -> float:
    path = ClimbPath(MEMORY.read(state).path_start, _held(state), settings)
    return float(path.duration - settings.climb_time)


def _held(state: State) -> Ledge:
    return cast(Ledge, state.ledge)


def _direction(context: TickContext) -> Vec2 | None:
    x, y = context.state.wish_direction
    length = math.hypot(x, y)
    return (x / length, y / length) if length * context.gait_speed() > SLOWEST_INPUT else None


def detect(context: TickContext, look_ahead: float) -> Probe | None:
    direction = _direction(context)
    return direction and find_ledge(
        context.capsule, context.settings, context.state.position, direction, look_ahead
    )


def _catch(context: TickContext, probe: Probe | None, button: bool) -> None:
    """Take the ledge or the lower lip that is ahead, if it is in reach."""
    state, direction = context.state, _direction(context)
    if direction is None or (MEMORY.read(state).no_grab > EXPIRED and not state.grounded):
        return
    if probe and probe.ledge and _is_in_reach(context, probe.ledge, button):
        if state.grounded or not _grab(context, probe.ledge):
            start_climb(context, probe.ledge)
        return
    low = find_mantle(context.capsule, context.settings, state.position, direction)
    if low and _is_in_reach(context, low, button):
        start_climb(context, low)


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
            MEMORY.update(state, hang_position=position)
            context.emit("grab")
            return True
    return False


def _hold(context: TickContext, ledge: Ledge, mode: str) -> None:
    state = context.state
    context.take_hold(ledge, mode)
    MEMORY.update(state, path_start=state.position, path_time=0.0, pushing_time=0.0)


def start_climb(context: TickContext, ledge: Ledge) -> None:
    _hold(context, ledge, CLIMBING)
    context.emit("climb")
    if ledge.clearance < context.state.height:
        crouch.crouch(context)


def _climb_from_hang(context: TickContext) -> None:
    state, held = context.state, _held(context.state)
    # The height that fits was found at the grab, and the capsule may have been resized since.
    resized = state.height != held.clearance and _square_on(context, state.position, held)
    start_climb(context, resized or held)


def on_input_while_hanging(context: TickContext) -> None:
    """Afterwards the character may be climbing, or in the air."""
    state, pressed = context.state, context.pressed
    (x, y), (nx, ny, _) = state.wish_direction, _held(state).normal
    length, outward = math.hypot(x, y), x * nx + y * ny
    is_pushing = length > 0 and outward <= -FACING * length
    pushing_time = MEMORY.read(state).pushing_time + context.dt if is_pushing else 0.0
    MEMORY.update(state, pushing_time=pushing_time)
    jumps_away = "jump" in pressed and length > 0 and outward >= FACING * length
    if jumps_away and context.settings.wall_jump:
        wall_jump.jump_away(context, (nx, ny))
    elif jumps_away or "crouch" in pressed:
        _let_go(context)
    elif "climb" in state.buttons or "jump" in pressed or pushing_time > PUSH_TIME - EXPIRED:
        _climb_from_hang(context)


def hang(context: TickContext) -> None:
    state, settings, hold = context.state, context.settings, MEMORY.read(context.state)
    (x, y), (nx, ny, _) = state.wish_direction, _held(state).normal
    is_easing = hold.path_time < HANG_TIME - EXPIRED
    is_left_behind = math.dist(state.position, hold.hang_position) > 2 * settings.radius
    if _held(state).mover and ((is_left_behind and not is_easing) or not state.platform):
        _let_go(context)
    elif is_easing:
        MEMORY.update(state, path_time=(time := min(HANG_TIME, hold.path_time + context.dt)))
        held_move(context, [blend(hold.path_start, hold.hang_position, eased(time / HANG_TIME))])
    else:
        _shimmy(context, (y * nx - x * ny) * settings.shimmy_speed * context.dt)


def _shimmy(context: TickContext, distance: float) -> None:
    state = context.state
    position, points = state.position, []
    count = math.ceil(abs(distance) / (SUBSTEP * context.settings.radius))
    for _ in range(count if abs(distance) > TOUCH * context.dt else 0):
        (x, y, z), (nx, ny, _), step = position, _held(state).normal, distance / count
        # Round a corner the next hold is further than one step, and is still ahead.
        to_x, to_y, _ = MEMORY.read(state).hang_position
        is_needed = ((to_y - y) * nx - (to_x - x) * ny) * step < step * step / 2
        if is_needed and not _reach_aside(context, position, (x - ny * step, y + nx * step, z)):
            break
        goal = MEMORY.read(state).hang_position
        left = math.dist(position, goal)
        position = blend(position, goal, min(1.0, abs(step) / left) if left else 1.0)
        points.append(position)
    held_move(context, points or [position])


def _reach_aside(context: TickContext, position: Vec3, beside: Vec3) -> bool:
    """Move the hold along the ledge, if the ledge goes on there."""
    state = context.state
    aside = move_and_slide(context.capsule, position, beside).position
    ledge = _square_on(context, aside, _held(state))
    hung = ledge and _hang_position(context, aside, ledge)
    if not (ledge and hung) or math.dist(hung, aside) > context.settings.radius:
        return False
    MEMORY.update(state, hang_position=hung)
    context.move_hold(ledge)
    return True


def _let_go(context: TickContext) -> None:
    context.let_go()
    context.emit("drop")


def climb(context: TickContext) -> None:
    state, radius = context.state, context.settings.radius
    ledge, hold = _held(state), MEMORY.read(state)
    path = ClimbPath(hold.path_start, ledge, context.settings)
    later = hold.path_time + context.dt
    is_last = later > path.duration - EXPIRED
    points = path.between(hold.path_time, max(later, path.duration) if is_last else later)
    MEMORY.update(state, path_time=later)
    if state.crouched:
        crouch.duck_to(context, ledge.clearance, points[-1][2] - state.position[2])
    placed = held_move(context, points)
    if not is_last:
        return

    rested = settle(context.capsule, placed, placed.position[2] - radius)
    if rested is None or math.dist(placed.position, ledge.rest) > radius + ARRIVED:
        _let_go(context)
        return
    context.end_mode()
    arrive(context, rested)
    context.emit("climb_end")
