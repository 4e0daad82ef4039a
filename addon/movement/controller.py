"""The tick. Play, replay, checks and search all go through it."""

from ..collision.world import World
from ..errors import TraverseError
from . import activity, climbing, jumps, locomotion, platforms, spawn, stance
from .actor import Actor
from .body import Body
from .commands import CLIMB, JUMP, Call, Command
from .ledges import Probe
from .settings import Settings
from .state import CLIMBING, HANGING, ORIGIN, State
from .trace import Event, Start, Trace


class Controller:
    """Runs commands in a world, and keeps the trace of them. It trusts its arguments."""

    def __init__(self, world: World, settings: Settings, start: Start, frame: float) -> None:
        self.world = world
        self.trace = Trace(
            start, settings, frame, frame_rate=world.frame_rate, unit_scale=world.unit_scale
        )
        self._calls: tuple[Call, ...] = ()
        state = start.state or State(
            heading=start.heading,
            height=settings.crouch_height if start.crouched else settings.height,
            standing_height=settings.height,
            crouched=start.crouched,
        )
        body = Body.of(settings, world.at(frame), state.height)
        self.actor = actor = Actor(settings, state.copy(), body, 1 / settings.tick_rate)
        if not world.movers:
            actor.state.carried = ORIGIN
        if start.state is None:
            spawn.enter(actor, start.position)
            if actor.state.platform:
                platforms.board(actor, self._frame_of(1))
            activity.describe(actor)
        elif obstacle := body.obstacle(state.position):
            raise TraverseError(f'the state to start from is inside "{obstacle}"')
        self._record(climbing.detect(actor, settings.ledge_look_ahead))

    @classmethod
    def after(cls, world: World, trace: Trace) -> "Controller":
        """Go on from the end of a trace, and add to it."""
        state = trace.states[-1]
        frame = trace.frame_of(len(trace.commands), world.frame_rate)
        controller = cls(world, trace.settings, Start(state.position, state.heading, state), frame)
        controller.trace, trace.frame_rate, trace.unit_scale = (
            trace,
            world.frame_rate,
            world.unit_scale,
        )
        controller.rewind(len(trace.commands))
        return controller

    def rewind(self, tick: int) -> None:
        """Forget all that came after a tick."""
        actor, trace = self.actor, self.trace
        del trace.commands[tick:], trace.states[tick + 1 :]
        del trace.probes[tick + 1 :], trace.touches[tick + 1 :]
        while trace.events and trace.events[-1].tick > tick:
            trace.events.pop()
        actor.state = trace.states[tick].copy()
        actor.tick = tick + 1
        actor.touches = trace.touches[tick]
        actor.body.height, actor.body.level = actor.state.height, self.world.at(self.frame)
        actor.events.clear()
        self._calls = ()

    @property
    def state(self) -> State:
        """The last tick's state, with the calls since then applied."""
        return self.actor.state

    @property
    def frame(self) -> float:
        """The scene frame of the last tick."""
        return self._frame_of(len(self.trace.commands))

    def call(self, call: Call) -> bool:
        """Make a move now. It is kept as part of the next tick's command."""
        actor, arguments = self.actor, call.arguments
        self._calls += (call,)
        happened = True
        if call.name == "jump":
            happened = jumps.jump(actor, *arguments)
        elif call.name == "wall_jump":
            happened = jumps.wall_jump(actor, *arguments)
        elif call.name == "set_height":
            stance.set_height(actor, *arguments)
        elif actor.state.activity == HANGING:
            climbing.climb_from_hang(actor)
        else:
            probe = climbing.detect(actor, actor.settings.ledge_look_ahead)
            happened = not actor.is_on_ledge and climbing.catch(actor, probe, button=True)
            if happened and actor.state.activity == HANGING:
                climbing.climb_from_hang(actor)
        activity.describe(actor)
        return happened

    def tick(self, command: Command) -> None:
        move, buttons, calls = command
        for call in calls:
            self.call(call)
        actor, state = self.actor, self.actor.state
        pressed = buttons & ~state.buttons
        state.move = actor.body.in_plane(*move) if actor.body.locked else move
        state.buttons = buttons

        if state.activity == HANGING:
            climbing.on_buttons(actor, pressed)
        elif state.activity != CLIMBING and (pressed or state.buffered_jump or state.can_cut_jump):
            jumps.on_button(actor, bool(pressed & JUMP))
        if not self.world.movers or self._move_platforms():
            self._move()
        locomotion.turn(actor)
        if not state.grounded and self._has_fallen_out():
            spawn.respawn(actor, self.world)

        probe = climbing.detect(actor, actor.settings.ledge_look_ahead)
        if (state.buttons & CLIMB or not state.grounded) and not actor.is_on_ledge:
            climbing.catch(actor, probe, bool(state.buttons & CLIMB))
        activity.describe(actor)

        if self._calls:
            command, self._calls = command._replace(calls=self._calls), ()
        self.trace.commands.append(command)
        self._record(probe)

    def _move_platforms(self) -> bool:
        """Bring the level to this tick's time. False if that crushed the character."""
        actor = self.actor
        try:
            platforms.advance(actor, self._frame_of(actor.tick))
        except platforms.Crushed as crushed:
            actor.events.append(Event(actor.tick, "crush", object=str(crushed)))
            spawn.respawn(actor, self.world)
            return False
        return True

    def _move(self) -> None:
        actor, state = self.actor, self.actor.state
        if state.activity == HANGING:
            climbing.hang(actor)
        elif state.activity == CLIMBING:
            climbing.climb(actor)
        else:
            stance.update(actor)
            _count_down(state, actor.dt)
            actor.body.wall = state.wall_normal if state.on_wall else None
            if state.grounded:
                locomotion.run(actor)
            else:
                locomotion.soar(actor)
            actor.body.wall = None

    def _has_fallen_out(self) -> bool:
        body, z = self.actor.body, self.actor.state.position[2]
        return self.world.is_all_above(body.level, z + spawn.FALL_LIMIT)

    def _frame_of(self, tick: int) -> float:
        return self.trace.frame_of(tick, self.world.frame_rate)

    def _record(self, probe: Probe | None) -> None:
        actor, trace = self.actor, self.trace
        trace.states.append(actor.state.copy())
        trace.probes.append(probe)
        trace.touches.append(actor.touches)
        if actor.events:
            trace.events += actor.events
            actor.events.clear()
        actor.tick += 1


def _count_down(state: State, dt: float) -> None:
    if state.ground_coyote and not state.grounded:
        state.ground_coyote = max(0.0, state.ground_coyote - dt)
    if state.wall_coyote:
        state.wall_coyote = max(0.0, state.wall_coyote - dt)
    if state.landing:
        state.landing = max(0.0, state.landing - dt)
    if state.no_grab:
        state.no_grab = max(0.0, state.no_grab - dt)
