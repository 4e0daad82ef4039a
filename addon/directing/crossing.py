"""A follower's way through one passage: the leader's inputs, with a pull towards its line."""

import contextlib
import math
from typing import NamedTuple

from ..core.errors import TraverseError
from ..core.vectors import ORIGIN, STILL, Vec2, between, blend, dot, unit
from ..navigation.rollout import steer_in_air
from ..simulation.commands import Call, Command, checked_call, rounded_move, shared_buttons
from .beats import is_flying, is_running
from .effort import CountedSteering
from .trails import REACTION, Passage, Trail

PULL = 10.0
"""In 1/s: the speed that is added for each metre that it is out of place."""


class Crossing(NamedTuple):
    steering: CountedSteering
    trail: Trail
    passage: Passage

    @property
    def now(self) -> int:
        return len(self.steering.trace.commands)

    def play(self, station: float, pull: float, early: int) -> int | None:
        """From a station, and `early` ticks further on in the inputs than that is.

        Gives the leader's tick at the place where it ends, or None if that is off the trail.
        """
        steering, trail, passage = self
        ticks = passage.ticks
        shifts = trail.end_shifts(passage, self.now)
        index = 0
        while trail.is_running[ticks[index + 1]] and ticks[index + 1] < ticks[-1]:
            middle = (trail.stations[ticks[index]] + trail.stations[ticks[index + 1]]) / 2
            if middle >= station or not passage.speed:
                break
            index += 1
        index, spare = min(max(index + early, 0), len(ticks) - 2), len(ticks)
        aside = trail.flight_of(passage) if passage.aside != ORIGIN else range(0)
        for _ in range(-early):
            self._repeat(ticks[index], STILL)
        while index < len(ticks) - 1:
            tick, state = ticks[index], steering.state
            if index and trail.commands[tick].calls:
                self._await_move(ticks[index - 1], tick)
            shift = blend(*shifts, index / (len(ticks) - 1))
            dx, dy, _ = between(between(shift, state.position), trail.positions[tick])
            if tick in aside:
                dx, dy = dx + passage.aside[0], dy + passage.aside[1]
                self._repeat(tick, (PULL * dx, PULL * dy), must_steer=True)
            else:
                is_free = is_running(state) or (not state.grounded and not state.ledge)
                self._repeat(tick, (pull * dx, pull * dy) if is_free else STILL)
            # One that is slower must not jump before it gets to the place.
            step = trail.steps[tick + 1]
            is_behind = pull and dot((dx, dy), step) > 2 * dot(step, step) > 0 and not state.on_wall
            if is_behind and spare and is_running(state) and trail.is_running[tick + 1]:
                spare -= 1
            else:
                index += 1
        return self._land()

    def _await_move(self, before: int, tick: int) -> None:
        """A call such as a move's length is lost unless the follower has begun that move too."""
        leader = self.trail.states[tick]
        for _ in range(
            0 if is_running(leader) or is_flying(leader) else self.steering.ticks(REACTION)
        ):
            if self.steering.state.activity == leader.activity:
                return
            self._repeat(before, STILL)

    def _repeat(self, tick: int, correction: Vec2, must_steer: bool = False) -> None:
        """The leader's command, scaled so as to ask for the same velocity."""
        trail, settings, state = self.trail, self.trail.settings, self.steering.state
        (x, y), buttons, calls, _ = trail.commands[min(tick, len(trail.commands) - 1)]
        theirs, leader = trail.leader.settings, trail.states[tick]
        if (x or y or must_steer) and not state.ledge:
            speed = theirs.gait_speed(buttons, leader.crouched and leader.grounded)
            if (must_steer or theirs.walk_speed > settings.walk_speed) and "crouch" not in buttons:
                buttons = shared_buttons(*buttons, *self.steering.fastest)
            top = self.steering.top_speed(*buttons) or 1.0
            is_crouched = leader.crouched and leader.grounded
            speed = top if is_crouched and not state.crouched else speed
            x, y = (x * speed + correction[0]) / top, (y * speed + correction[1]) / top
        self.steering.play(Command(rounded_move(x, y), buttons, self._allowed(calls)))

    def _allowed(self, calls: tuple[Call, ...]) -> tuple[Call, ...]:
        allowed = []
        for name, arguments in calls:
            with contextlib.suppress(TraverseError):
                allowed.append(checked_call(name, list(arguments), self.trail.settings))
        return tuple(allowed)

    def _land(self) -> int | None:
        """Its own move may take longer than the leader's."""
        steering, trail, passage = self
        last = passage.ticks[-1]
        state = steering.state.copy()
        for _ in range(steering.ticks(REACTION)):
            if is_running(steering.state):
                break
            steering.tick(state.wish_direction, *state.buttons)
        if not steering.state.grounded:
            onward = unit(state.wish_direction)
            steer_in_air(steering, onward, (*state.buttons, *steering.grab))
        feet = between(passage.aside, steering.state.position)
        further = math.dist(feet, trail.place(last, self.now))
        ticks = range(last, trail.tick_at(passage.exit + further) + 1)
        offsets = {n: between(feet, trail.place(n, self.now)) for n in ticks if trail.is_running[n]}
        nearest = min(offsets, key=lambda n: round(math.hypot(*offsets[n]), 2))
        dx, dy, dz = offsets[nearest]
        is_on_trail = abs(dz) < self.trail.settings.radius and math.hypot(dx, dy) < trail.leeway
        if not (is_on_trail and is_running(steering.state)):
            return None
        return nearest if further > trail.contact else last
