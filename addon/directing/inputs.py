"""The inputs of a leg, made tick by tick from the old ones and a few numbers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..core.vectors import STILL, Floats, Vec2, facing, heading_of, turn_between
from ..simulation.commands import (
    NO_BUTTONS,
    Buttons,
    Call,
    Command,
    rounded_move,
    shared_buttons,
    tapped_buttons,
)
from ..simulation.controller import Controller
from ..simulation.trace import Trace
from .beats import CROUCH, STAND, STOP, is_at_rest, is_running
from .legs import Leg
from .plans import Goal
from .run_path import RunPath

AIM, LAUNCH, STEER, SWERVE, LAG = slice(0, 2), slice(2, 4), slice(4, 6), slice(6, 8), slice(8, 9)
ON_PATH = 1e-4
"""In metres. Any nearer, and the old input is used as it is."""
GAIN, BRAKING, PULL = 0.25, 0.3, 0.4
"""Shares: of the error that a tick takes out, of the acceleration, and of the speed."""
AT_WALL, WALL_TIME = 0.1, 0.15
"""In metres and seconds: how near a wall still counts as on it."""
ABOUT_TURN = 150.0
JUMP_CALLS = ("jump", "wall_jump", "jump_to")
SPRINT_MARGIN = 1.02
PATIENCE, LONGEST_FALL, PRESS_TIME = 0.5, 30.0, 0.15
"""Seconds for which a late event is waited for: on a surface, in the air, and after a press."""
FALLEN = 1.5
"""In metres. A fall that is this far under its goal has missed it."""


@dataclass(frozen=True)
class Controls:
    """The solver's choices for a leg."""

    wait: int
    ticks: int
    """Of the run."""
    ease: float
    detour: float = 0.0
    values: Floats = field(default_factory=lambda: np.zeros(LAG.stop))
    """`AIM` moves the run's end, and `LAUNCH` adds to its velocity there. `STEER` adds to the
    velocity that the input asks for after that, and `SWERVE` tips this from start to end. `LAG`
    delays a press in the air, in ticks."""


class Inputs:
    def __init__(self, old: Trace, controller: Controller) -> None:
        self._old, self._controller, self._settings = old, controller, controller.trace.settings
        self._step = old.tick_rate / self._settings.tick_rate
        self._tapped = tapped_buttons()
        self._is_same_gait = all(
            getattr(old.settings, name) == getattr(self._settings, name)
            for name in ("walk_speed", "sprint_speed", "crouch_speed")
        )
        self._is_sprinting, self._at_wall = False, 0
        self.sent = 0
        """How many old commands have had their calls made. Each is made once, however late."""

    def head(self, leg: Leg, wait: int) -> Iterator[Command]:
        self._is_sprinting, self._at_wall = False, 0
        yield from self._as_played(range(leg.head.start, leg.wait.start))
        state, old = self._controller.state, self._old.commands[leg.wait.start : leg.wait.start + 1]
        held = old[0].buttons if old and (leg.wait or state.grounded) else NO_BUTTONS
        if leg.beat.type in (CROUCH, STAND) and leg.wait.start == leg.end:
            held = self._old.states[leg.end].buttons  # The next command is the beat itself.
        for _ in range(wait):
            yield self._finished(Command(STILL, held), leg.wait.start)
        yield from self._as_played(range(leg.wait.stop, leg.head.stop))

    def staying_down(self, commands: Iterator[Command]) -> Iterator[Command]:
        """Until it stands up. A roof may have kept it down before, with the button let go."""
        for command in commands:
            state = self._controller.state
            if state.crouched and is_running(state) and CROUCH not in command.buttons:
                command = command._replace(
                    buttons=shared_buttons(*sorted({*command.buttons, CROUCH}))
                )
            yield command

    def _as_played(self, ticks: range) -> Iterator[Command]:
        for count in range(round(len(ticks) / self._step)):
            tick = ticks[int(count * self._step)]
            yield self._finished(self._old.commands[tick], tick + 1)

    def _finished(self, command: Command, done: int) -> Command:
        """With the calls that are due once so many old commands are done.

        A tapped button stays down as long as it did, but only a beat presses one.
        """
        wish, buttons, _, _ = command
        if fresh := (buttons & self._tapped) - self._controller.state.buttons:
            buttons = shared_buttons(*sorted(buttons - fresh))
        due, self.sent = self._old.commands[self.sent : done], max(self.sent, done)
        return Command(wish, buttons, tuple(call for each in due for call in each.calls))

    def run(self, run: range, path: RunPath, leans_on_walls: bool = True) -> Iterator[Command]:
        """Follow a path in place of some old ticks, by its velocity and a pull towards it.

        Leaning on a wall as it did keeps its heading, but takes some of its acceleration.
        """
        state, settings = self._controller.state, self._settings
        dt, ridden_x, ridden_y = 1 / settings.tick_rate, 0.0, 0.0
        ticks = run.start + np.minimum((path.phases + 1e-6).astype(int), len(run))
        is_plain = path.is_as_played[:-1] & path.is_as_played[1:] & self._is_same_gait
        rows = (ticks[:-1], ticks[1:], path.points[:-1], path.velocities[1:], is_plain)
        for tick, later, (x, y), (u, v), plain in zip(*(r.tolist() for r in rows), strict=True):
            command = old = self._old.commands[tick := min(tick, run.stop - 1)]
            dx, dy = x + ridden_x - state.position[0], y + ridden_y - state.position[1]
            away = math.hypot(dx, dy)
            self._is_sprinting &= not (plain and away < ON_PATH)
            if not (plain and away < ON_PATH):
                # No harder than it can brake, and never so hard as to turn it far.
                most = min(
                    math.sqrt(BRAKING * settings.least_acceleration * away), PULL * math.hypot(u, v)
                )
                pull = min(GAIN / dt, most / away) if away else 0.0
                may_push = leans_on_walls or not (u or v)
                push_x, push_y = self._push_on_wall(later, old, dx, dy) if may_push else STILL
                wanted = self._turning_as_before(
                    tick, u + pull * dx + push_x, v + pull * dy + push_y
                )
                command = self._asking_for(*wanted, old, self._will_crawl(tick))
            yield self._finished(command, later)
            ridden_x += state.base_velocity[0] * dt
            ridden_y += state.base_velocity[1] * dt

    def _turning_as_before(self, tick: int, x: float, y: float) -> Vec2:
        """Which way an about-turn goes hangs on a hair, and must not change."""
        turned = self._old.states[tick + 1].heading - self._old.states[tick].heading
        if abs(turned) < 1 or not (x or y):
            return x, y
        heading = self._controller.state.heading
        needed = turn_between(heading, heading_of(x, y))
        if abs(needed) < ABOUT_TURN or needed * turned > 0:
            return x, y
        u, v = facing(heading + math.copysign(179, turned))
        return u * math.hypot(x, y), v * math.hypot(x, y)

    def _push_on_wall(self, tick: int, old: Command, dx: float, dy: float) -> Vec2:
        """A path does not show it, yet it decides which way the character faces."""
        state, (nx, ny) = self._controller.state, self._controller.state.wall_normal
        # Contact comes and goes along a wall, and the push must not flicker with it.
        self._at_wall = (
            round(WALL_TIME * self._settings.tick_rate) if state.on_wall else self._at_wall - 1
        )
        if self._at_wall <= 0 or not self._old.states[tick].on_wall or dx * nx + dy * ny > AT_WALL:
            return STILL
        x, y = self._asked_by(old)
        into = min(0.0, x * nx + y * ny)
        return into * nx, into * ny

    def _is_crawling(self) -> bool:
        return self._controller.state.crouched and self._controller.state.grounded

    def _will_crawl(self, tick: int) -> bool:
        """With the old command of a tick, whose press or release already sets its speed."""
        is_held = CROUCH in self._old.commands[tick].buttons
        if is_held == (CROUCH in self._controller.state.buttons):
            return self._is_crawling()
        return self._old.states[tick + 1].crouched and self._controller.state.grounded

    def _asked_by(self, old: Command) -> Vec2:
        speed = self._old.settings.gait_speed(old.buttons, self._is_crawling())
        return old.wish_direction[0] * speed, old.wish_direction[1] * speed

    def _asking_for(self, x: float, y: float, old: Command, is_crawling: bool) -> Command:
        """Once it needs the sprint it keeps it, so that the button does not flicker."""
        settings, buttons = self._settings, old.buttons
        speed = settings.gait_speed(buttons, is_crawling)
        if not is_crawling and speed < settings.sprint_speed:
            self._is_sprinting |= math.hypot(x, y) > SPRINT_MARGIN * speed
            if self._is_sprinting:
                buttons, speed = (
                    shared_buttons(*sorted({*buttons, "sprint"})),
                    settings.sprint_speed,
                )
        return Command(rounded_move(x / speed, y / speed) if speed else STILL, buttons, old.calls)

    def _steered(self, tick: int, x: float, y: float) -> Command:
        old, state = self._old.commands[tick], self._controller.state
        is_braking = is_running(state) and old.wish_direction == STILL
        if state.ledge or is_braking or (self._is_same_gait and not (x or y)):
            return old
        u, v = self._asked_by(old)
        return self._asking_for(u + x, v + y, old, self._is_crawling())

    def tail(self, leg: Leg, goal: Goal, values: Floats, level: float) -> Iterator[Command]:
        """It goes on past its time while its event is awaited. The caller stops at that.

        `level` is the height of its goal, or -inf if no fall is too far.
        """
        state, rate = self._controller.state, self._settings.tick_rate
        launch, (x, y), (dx, dy) = (values[part].tolist() for part in (LAUNCH, STEER, SWERVE))
        usual, waited = round(len(leg.tail) / self._step), 0.0
        brakes = goal.stops or leg.beat.type == STOP
        awaits = goal.lands or (leg.beat.event and leg.press is None)
        count = max(0, usual + round(values[LAG][0]))
        for done in range(round(LONGEST_FALL * rate) + usual if brakes or awaits else count):
            is_falling = not (state.grounded or state.ledge) and state.vertical_speed < 0
            waited += done >= usual and bool(state.grounded or state.ledge)
            if (brakes and is_at_rest(state)) or (
                is_falling and state.position[2] < level - FALLEN
            ):
                return
            if waited > PATIENCE * rate and not brakes:
                return
            tick = min(leg.tail.start + int(done * self._step), max(leg.tail.stop - 1, 0))
            tilt = min(2 * done / max(count - 1, 1), 2) - 1
            more = launch if leg.run and state.grounded else (x + dx * tilt, y + dy * tilt)
            # Steering on the tick of a landing would turn the character on the ground.
            fall = -state.vertical_speed / rate
            is_landing = is_falling and -fall < state.position[2] - level < 1.2 * fall
            command = self._steered(tick, *(STILL if is_landing else more))
            yield self._finished(
                command._replace(wish_direction=STILL) if brakes else command, tick + 1
            )
        if leg.press is not None:
            more = launch if leg.run and not leg.is_flight else (x + dx, y + dy)
            yield from self._press(leg, leg.press, goal.rise, more)

    def _press(
        self, leg: Leg, press: Buttons, rise: float | None, more: Vec2 | list[float]
    ) -> Iterator[Command]:
        tick, is_pressed = leg.tail.stop, False
        moves = tuple(call for call in self._old.commands[tick].calls if call.name in JUMP_CALLS)
        if rise is not None:
            moves, press = (Call("jump_to", (rise,)),), NO_BUTTONS
        for _ in range(math.ceil(PRESS_TIME * self._settings.tick_rate)):
            wish, buttons, calls, _ = self._finished(self._steered(tick, *more), tick + 1)
            # A button that is still down from an earlier move must come up first.
            is_pressed |= not press & self._controller.state.buttons
            buttons = shared_buttons(*sorted(buttons | press if is_pressed else buttons - press))
            yield Command(wish, buttons, (*(c for c in calls if c.name not in JUMP_CALLS), *moves))
