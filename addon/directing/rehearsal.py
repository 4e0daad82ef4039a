"""Play one leg on the real controller, and measure how far it ends from its goal."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..core.vectors import Floats, Vec3
from ..replay.stretches import keeping_lengths
from ..routes.effort import Effort
from ..simulation.commands import Command
from ..simulation.controller import Checkpoint, Controller
from ..simulation.state import State
from .beats import STAND, STOP, WAYPOINT, is_along_a_wall, is_cut_off
from .inputs import AIM, LAUNCH, Controls, Inputs
from .legs import Leg
from .plans import LOOSE, Plan
from .run_path import Ends, RunShape

NEGLIGIBLE = 0.02, 0.05
"""In m and m/s. A run that starts this near the old one is simply pulled back onto it."""
SHORT_HOP = 0.2
"""In seconds. A run that ends this soon before its beat goes where the beat goes."""


class Arrival(NamedTuple):
    type: str
    tick: int
    position: Vec3


class Played(NamedTuple):
    checkpoint: Checkpoint
    """Where the next leg begins."""
    commands: list[Command]
    path: list[Vec3]
    """After each command."""
    arrival: Arrival
    """At its beat. If that was not made, whatever came instead, at the nearest that it got."""
    miss: Floats
    """From the goal, times its weight."""
    is_made: bool = True
    later: tuple[Arrival, ...] = ()
    """Beats that came on the same tick."""
    sent: int = 0
    """As `Inputs` has it."""

    @property
    def error(self) -> float:
        return math.hypot(*self.miss)


class Rehearsal:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._old, world = plan, plan.source.trace, plan.source.world
        self._controller = Controller(world, plan.settings, plan.start, plan.frame, is_traced=False)
        self._inputs = Inputs(self._old, self._controller)
        self._legend = self._controller.trace.legend
        self.step = self._old.tick_rate / plan.settings.tick_rate
        self.effort, self.limit = Effort(world), math.inf
        """What has been played so far, and the effort at which a try is cut short."""
        began = Arrival("start", 0, self._controller.state.position)
        self.start = Played(self._controller.checkpoint(), [], [], began, np.zeros(3))

    @property
    def is_exhausted(self) -> bool:
        return self.effort.ticks > self.limit

    def recalled(self, index: int) -> Played:
        """As it was played, for a leg before any change."""
        old, leg = self._old, self._plan.legs[index]
        same_tick = itertools.takewhile(lambda n: n.end == leg.end, self._plan.legs[index + 1 :])
        return Played(
            Checkpoint(leg.end, old.states[leg.end], old.touches[leg.end]),
            old.commands[leg.first : leg.end],
            [state.position for state in old.states[leg.first + 1 : leg.end + 1]],
            Arrival(leg.beat.type, leg.beat.tick, leg.beat.position),
            np.zeros(3),
            later=tuple(
                Arrival(each.beat.type, each.beat.tick, each.beat.position)
                for each in same_tick
                if each.beat.event
            ),
            sent=leg.end,
        )

    def repeat(self, index: int, before: Played) -> Played:
        """With the old inputs."""
        leg = self._plan.legs[index]
        return self._play(index, before, self._old.commands[leg.first : leg.end])._replace(
            sent=leg.end
        )

    def play(self, index: int, before: Played, controls: Controls) -> Played:
        leg, commands = self._plan.legs[index], self._commands(index, controls)
        if leg.beat.type == STAND:
            commands = self._inputs.staying_down(commands)
        ticks = range(leg.first, leg.end)
        commands = keeping_lengths(commands, self._old, ticks, self._controller, self.effort.charge)
        return self._play(index, before, commands)

    def _commands(self, index: int, controls: Controls) -> Iterator[Command]:
        leg, goal, controller = self._plan.legs[index], self._plan.goals[index], self._controller
        yield from self._inputs.head(leg, controls.wait)
        if leg.run:
            now = len(controller.trace.commands)
            shape = self.shape(index, controller.state, leg.run.start, now, controls)
            yield from self._inputs.run(leg.run, shape.path(controls.ticks))
        is_bottomless = leg.beat.type == "respawn" or self._plan.source.world.movers
        level = -math.inf if is_bottomless else goal.place(controller.frame)[2]
        yield from self._inputs.tail(leg, goal, controls.values, level)

    def _play(self, index: int, before: Played, commands: Iterable[Command]) -> Played:
        controller, first = self._controller, before.checkpoint.tick
        done, events, legend = controller.trace.commands, controller.trace.events, self._legend
        # The controller tells the time by its commands, and another leg may have been played last.
        done += [Command()] * (first - len(done))
        controller.restore(before.checkpoint)
        self._inputs.sent = before.sent
        state, path, arrivals = (
            controller.state,
            [before.checkpoint.state.position],
            [*before.later],
        )
        for command in () if arrivals else commands:
            controller.tick(command)
            path.append(state.position)
            self.effort.charge(controller)
            if events:
                for event in legend.beats_among(events):
                    back = legend.events[event.type].at_start
                    arrivals.append(Arrival(event.type, event.tick - back, path[-1 - back]))
                events.clear()
                if arrivals:
                    break
        self.effort.ticks += 1  # For going back to the leg's start.
        arrival, is_made = self._outcome(index, first, path, arrivals)
        miss = self._miss(index, arrival, state)
        return Played(
            controller.checkpoint(),
            done[first:],
            path[1:],
            arrival,
            miss,
            is_made,
            (*arrivals[1:],),
            self._inputs.sent,
        )

    def _outcome(
        self, index: int, first: int, path: list[Vec3], arrivals: list[Arrival]
    ) -> tuple[Arrival, bool]:
        beat, last = self._plan.legs[index].beat, first + len(path) - 1
        if beat.event and arrivals and arrivals[0].type == beat.type:
            return arrivals[0], True
        is_footed = self._controller.state.grounded == self._old.states[beat.tick].grounded
        # A take that was cut off in a flight may now come down first.
        has_come_down = is_cut_off(self._old, beat) and [each.type for each in arrivals] == ["land"]
        if has_come_down or (not (beat.event or arrivals) and is_footed):
            return Arrival(beat.type, last, path[-1]), True
        goal = self._plan.goals[index].place(self._plan.frame_of(last))
        late = len(path) // 3  # It may well have begun near its goal.
        nearest = late + int(np.linalg.norm(np.subtract(path[late:], goal), axis=1).argmin())
        return Arrival(arrivals[0].type if arrivals else "", first + nearest, path[nearest]), False

    def _miss(self, index: int, arrival: Arrival, state: State) -> Floats:
        plan, goal, leg = self._plan, self._plan.goals[index], self._plan.legs[index]
        miss: Floats = np.subtract(arrival.position, goal.place(plan.frame_of(arrival.tick)))
        if plan.leeway and state.grounded and is_cut_off(self._old, leg.beat):
            return 0 * miss  # The end of a fall is not worth missing a new floor for.
        if is_along_a_wall(self._old.states[leg.beat.tick]):
            # The arc sets its height there, and the jump before it sets where that begins.
            level = goal.weight if goal.is_asked or leg.press is not None else LOOSE
            return np.asarray(miss * (level, level, LOOSE))
        if state.ledge and not goal.is_asked:
            # Its place is the part of the ledge that is held, however high it was caught.
            along = np.array([-state.ledge.normal[1], state.ledge.normal[0], 0.0])
            sideways = along * (miss @ along)
            return np.asarray(goal.weight * sideways + LOOSE * (miss - sideways))
        return goal.weight * miss

    def usual_pace(self, leg: Leg) -> float:
        """Of a run with the same inputs, at today's speeds."""
        middle = self._old.states[leg.run[len(leg.run) // 2] + 1]
        old, new = (
            settings.gait_speed(middle.buttons, middle.crouched)
            for settings in (self._old.settings, self._plan.settings)
        )
        return new / old if old and new else 1.0

    def shape(self, index: int, state: State, like: int, now: int, controls: Controls) -> RunShape:
        """Of a run that begins on tick `now`. `state` stands in for the old tick `like`."""
        plan, leg, goal = self._plan, self._plan.legs[index], self._plan.goals[index]
        offset = np.subtract(state.position[:2], self._old.states[like].position[:2])
        velocity = np.array(state.input_velocity) if like == leg.run.start else leg.velocities[0]
        slip = velocity - leg.velocities[0]
        is_near = math.hypot(*offset) < NEGLIGIBLE[0] and math.hypot(*slip) < NEGLIGIBLE[1]
        runs_on = leg.beat.type in (STOP, WAYPOINT) or not leg.beat.event
        last = leg.velocities[-1] * (0 if goal.stops else self.usual_pace(leg) if runs_on else 1)
        last = last + controls.values[LAUNCH]
        top = max(plan.settings.top_speed, math.hypot(*leg.velocities[-1]))
        ends = Ends(
            offset * (not is_near),
            self._last_offset(index, now, controls.ticks) + controls.values[AIM],
            velocity - slip * is_near,
            last * min(1.0, top / (math.hypot(*last) or 1)),
        )
        dt = 1 / plan.settings.tick_rate
        return RunShape(leg, ends, dt, self.step, controls.ease, controls.detour)

    def _last_offset(self, index: int, now: int, ticks: int) -> Floats:
        plan, leg, states = self._plan, self._plan.legs[index], self._old.states

        def shift(tick: int) -> Floats:
            frame = plan.frame_of(now + ticks * (tick - leg.run.start) / len(leg.run))
            return np.subtract(plan.source.anchors.of(tick)(frame)[:2], states[tick].position[:2])

        if leg.is_flight and len(leg.tail) > SHORT_HOP * self._old.tick_rate:
            offset = shift(leg.run.stop)
        else:
            place = plan.goals[index].place(plan.frame_of(now + ticks + len(leg.tail) / self.step))
            offset = np.subtract(place[:2], leg.beat.position[:2])
        # A platform carries it that much further than before, with no steps taken.
        stood = range(leg.run.start, leg.run.stop + 1) if plan.source.world.movers else ()
        for platform, group in itertools.groupby(stood, lambda tick: states[tick].platform):
            if platform and (ridden := list(group)):
                offset = offset - (shift(ridden[-1]) - shift(ridden[0]))
        return offset * (math.hypot(*offset) > 1e-4)
