"""The one way in which anything is tried: play some phases of input until the character is down.

A move says what to try as an `Attempt`. Its phases steer by what happens, and not by a script, so
one that worked from a standstill mostly works at the end of a run too.
"""

import math
from collections.abc import Callable
from typing import Any, Concatenate, NamedTuple, ParamSpec

from ..collision.roles import LAUNCH
from ..core.vectors import ORIGIN, STILL, Vec2, Vec3, between, dot, unit
from ..kinematics import ballistics
from ..routes.steering import EXACT, Steering
from ..simulation.commands import Command, tapped_buttons
from .moves import media

LONGEST_FLIGHT, LONGEST = 6.0, 120.0
"""In seconds: of a phase unless it says otherwise, and of them all."""
STUCK, GOING_NOWHERE = 0.25, 3.0
"""In seconds off the ground: held still on a ladder, or within what it has already covered."""
REBOUND = 0.2
"""In seconds on the ground: the longest that a bounce is waited for."""
GROUND = "ground"

Held = tuple[str, ...]
Arguments = ParamSpec("Arguments")


class Rule(NamedTuple):
    """A function of the steering. Unlike a closure it is equal to its like, so it can be a key."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __call__(self, steering: Steering) -> Any:
        return self.function(steering, *self.arguments)


def rule(function: Callable[Concatenate[Steering, Arguments], Any]) -> Callable[Arguments, Rule]:
    return lambda *arguments, **_: Rule(function, arguments)


class Phase(NamedTuple):
    steer: Vec2 | Rule = STILL
    held: Held | Rule = ()
    until: Rule | None = None
    seconds: float = LONGEST_FLIGHT
    press: str = ""
    """It goes down anew as the phase begins."""
    is_raw: bool = False
    """Otherwise it plays as anyone would: it keeps a jump's button down while it rises, grabs only
    as it falls, goes on along what it has hold of, and leaves the aim to a pad."""


class Aim(NamedTuple):
    """A place for the feet, which may be moving."""

    point: Vec3
    velocity: Vec3 = ORIGIN
    frame: float = 0.0

    def after(self, steering: Steering, seconds: float) -> Vec3:
        if self.velocity == ORIGIN:
            return self.point
        controller, (x, y, z), (u, v, w) = steering.controller, self.point, self.velocity
        seconds += (controller.frame - self.frame) / controller.world.frame_rate
        return x + u * seconds, y + v * seconds, z + w * seconds


class Attempt(NamedTuple):
    start: Vec3
    phases: tuple[Phase, ...]
    shortcut: Rule | None = None
    """Once this holds in the air, it skips to the last phase."""
    lowest: float = -math.inf
    """It has failed if it falls below this."""
    commands: tuple[Command, ...] = ()
    """Played as they are, before the phases."""


def support_of(steering: Steering) -> str:
    """The ground, or the name of a mode in which it floats. Empty if it is on its way."""
    state = steering.state
    return GROUND if state.grounded else state.activity if state.activity in media() else ""


def come_to_rest(steering: Steering) -> bool:
    """On the ground, or afloat."""
    for _ in range(steering.ticks(LONGEST_FLIGHT)):
        if support_of(steering) and not any(steering.state.input_velocity):
            return True
        steering.tick()
    return False


def rollout(steering: Steering, attempt: Attempt, rebound: float = REBOUND) -> bool:
    """From at or near its start. Whether it ends alive, and on the ground or afloat."""
    respawns, began, has_left = steering.state.respawns, support_of(steering), False
    for command in attempt.commands:
        steering.play(command)
    phases = [*attempt.phases, Phase(*attempt.phases[-1][:2], seconds=LONGEST)]
    player, progress, index = _Player(steering), _Progress(steering), 0
    for _ in range(steering.ticks(LONGEST)):
        state, support = steering.state, support_of(steering)
        if state.respawns != respawns or progress.has_stalled(bool(support)):
            return False
        if not support and state.position[2] < attempt.lowest:
            return False
        has_left = has_left or not support or support != began
        if support and has_left and _stays_down(steering, player.direction, rebound):
            return True
        support = support_of(steering)
        shortcut = attempt.shortcut if index < len(phases) - 2 and not support else None
        if shortcut and shortcut(steering):
            index, player.spent = len(phases) - 2, 0
        while index < len(phases) and _has_ended(steering, phases[index], player.spent):
            index, player.spent = index + 1, 0
        # The phase that was added only sees it down, or through a move on the ground.
        is_idle = index == len(phases) - 1 and support and not _in_move(steering)
        if is_idle or index == len(phases):
            return bool(support)
        player.tick(phases[index], bool(support))
    return False


class _Player:
    """Plays a phase's input, a tick at a time."""

    def __init__(self, steering: Steering) -> None:
        self._steering, self._is_thrown = steering, False
        self._tapped = tapped_buttons(steering.settings.abilities)
        self._rising = 1.5 * steering.settings.gravity / steering.settings.tick_rate
        self.direction = STILL
        self.spent = 0
        """In ticks, of the phase that it is in."""

    def tick(self, phase: Phase, is_supported: bool) -> None:
        steering, (steer, buttons, _, _, press, is_raw) = self._steering, phase
        state, context = steering.state, steering.controller.context
        wish = steer(steering) if isinstance(steer, Rule) else steer
        held: Held = buttons(steering) if isinstance(buttons, Rule) else buttons
        for each in context.touched:
            self._is_thrown |= each.owner.role == LAUNCH
        if is_raw:
            self.direction = unit(wish)
        elif state.ledge and context.mode and context.mode.can_rest:
            steering.tick(self.direction, "climb")
            self.spent += state.velocity == state.base_velocity
            return
        elif self._is_thrown:
            wish, held, press = STILL, (), ""
        else:
            if any(wish) and not (state.on_wall and any(self.direction)):
                self.direction = unit(wish)
            if not is_supported and state.vertical_speed > self._rising:
                held = *_without(held, "climb"), *sorted(self._tapped & state.buttons)
        if press and not self.spent:
            # A button that is down has to come up for a tick first.
            if press in state.buttons:
                steering.tick(wish, *_without(held, press))
                return
            held = *_without(held, press), press
        self.spent += 1
        steering.tick(wish, *held)


class _Progress:
    def __init__(self, steering: Steering) -> None:
        self._steering, self._ticks, self._still = steering, 0, 0
        self._position = steering.state.position
        self._low: tuple[float, ...] = self._position
        self._high: tuple[float, ...] = self._position

    def has_stalled(self, is_supported: bool) -> bool:
        """It is asked once a tick."""
        steering, position = self._steering, self._steering.state.position
        mode, settings = steering.controller.context.mode, steering.settings
        is_held = mode and mode.can_rest and not (is_supported or steering.state.ledge)
        is_still = is_held and math.dist(position, self._position) < EXACT
        self._position, self._still = position, self._still + 1 if is_still else 0
        self._ticks += 1
        if is_supported or is_held:
            self._low, self._high, self._ticks = position, position, 0
        elif self._ticks % 4 == 0:
            beyond = (
                max(a - at, at - b)
                for a, at, b in zip(self._low, position, self._high, strict=True)
            )
            if max(beyond) > settings.radius / 2:
                self._low = tuple(map(min, self._low, position))
                self._high = tuple(map(max, self._high, position))
                self._ticks = 0
        return (
            self._still > STUCK * settings.tick_rate
            or self._ticks > GOING_NOWHERE * settings.tick_rate
        )


def _without(held: Held, button: str) -> list[str]:
    return [name for name in held if name != button]


def _in_move(steering: Steering) -> bool:
    return bool(steering.state.grounded and steering.controller.context.mode)


def _has_ended(steering: Steering, phase: Phase, spent: int) -> bool:
    if phase.press and not spent:
        return False
    is_late = spent >= phase.seconds * steering.settings.tick_rate - 1e-6
    return is_late or bool(phase.until and phase.until(steering))


@rule
def is_over(steering: Steering, aim: Aim) -> bool:
    dx, dy, dz = between(steering.state.position, aim.after(steering, 0.0))
    return dz <= 0 and math.hypot(dx, dy) < 2 * steering.settings.radius


def _stays_down(steering: Steering, direction: Vec2, rebound: float) -> bool:
    """A move may answer a landing with a bounce. A landing on the very edge is walked on from."""
    if not (steering.state.grounded and rebound):
        return True
    landed, is_on_edge = steering.checkpoint(), not steering.state.is_on_face
    held = _without(tuple(steering.state.buttons), "climb")
    for _ in range(steering.ticks(REBOUND) if is_on_edge else steering.ticks(rebound) - 1):
        state = steering.tick(direction if is_on_edge else STILL, *held)
        if state.respawns != landed.state.respawns:
            break
        if not state.grounded:
            if state.vertical_speed > state.base_velocity[2] and not support_of(steering):
                return False
            steering.restore(landed)
            return not is_on_edge or _pulls_up(steering)
        if is_on_edge and state.is_on_face:
            return _stays_down(steering, direction, rebound)
    steering.restore(landed)
    return True


def _pulls_up(steering: Steering) -> bool:
    """On a far edge. If it cannot, it is left to go over."""
    return all(steering.tick().grounded for _ in range(steering.ticks(REBOUND)))


def steer_in_air(steering: Steering, direction: Vec2, held: Held, aim: Vec3 | None = None) -> bool:
    """Go on through the air, and up any ledge that is caught. Whether it ends on the ground."""
    phase = Phase(towards(Aim(aim), direction) if aim else direction, held)
    while_afloat = Phase(direction, held, grounded())
    for each in (phase, while_afloat):
        if not steering.state.grounded and not rollout(steering, Attempt(ORIGIN, (each,)), 0.0):
            return False
    return steering.state.grounded


@rule
def towards(steering: Steering, aim: Aim, direction: Vec2, speed: float = math.inf) -> Vec2:
    """Stop at an aim, or in the air, come down on it. At a wall it keeps to a direction."""
    state, settings = steering.state, steering.settings
    top = steering.controller.context.gait_speed() or 1.0
    if support_of(steering):
        x, y, away = steering.way_to(aim.after(steering, 0.0))
        braking = min(math.sqrt(settings.least_acceleration * away), away * settings.tick_rate / 2)
        return x * min(speed, braking, top) / top, y * min(speed, braking, top) / top
    if state.on_wall:
        return direction
    rise = aim.after(steering, 0.0)[2] - state.position[2]
    left = ballistics.time_to_fall(state.vertical_speed - aim.velocity[2], rise, settings)
    x, y, away = steering.way_to(aim.after(steering, left or 0.0))
    if left is None or not settings.air_share or left < 2 / settings.tick_rate:
        return (x, y) if away > settings.radius / 2 else direction
    kept, control = 1 - settings.air_share, settings.air_share * top
    carried = state.take_off_velocity, state.impulse, state.base_velocity
    u, v = (
        (towards * away / left - kept * own - pushed - base) / control
        for towards, own, pushed, base in zip((x, y), *carried, strict=False)
    )
    return u, v


@rule
def grounded(steering: Steering, is_on: bool = True) -> bool:
    return steering.state.grounded == is_on


@rule
def arrived(steering: Steering, aim: Aim) -> bool:
    """Or it can go no further."""
    state = steering.state
    is_there = steering.way_to(aim.after(steering, 0.0))[2] < steering.settings.radius / 10
    is_stopped = state.on_wall and any(state.wish_direction) and not any(state.input_velocity)
    return (is_there or is_stopped) and bool(support_of(steering))


@rule
def passed(steering: Steering, point: Vec3, direction: Vec2) -> bool:
    """On the ground, to the nearest tick. An edge or a wall comes to the same."""
    state = steering.state
    stride = math.hypot(*state.input_velocity) / steering.settings.tick_rate
    is_past = dot(between(state.position, point), direction) < stride / 2 + EXACT
    is_stopped = state.on_wall and dot(state.wall_normal, direction) < -0.5
    return is_past or is_stopped or not state.grounded


@rule
def in_state(steering: Steering, activity: str, is_in: bool = True) -> bool:
    return (steering.state.activity == activity) == is_in


@rule
def tops_out(steering: Steering) -> bool:
    """It is at a wall, and has all but stopped rising."""
    state, settings = steering.state, steering.settings
    return state.on_wall and state.vertical_speed <= settings.gravity / settings.tick_rate / 2
