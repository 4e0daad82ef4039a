"""The tick. Play, replay, checks and search all go through it."""

from ..collision.world import World
from ..core.errors import TraverseError
from ..core.vectors import ORIGIN
from ..kinematics.capsule import Capsule
from ..kinematics.ledges import Probe
from . import activity, climbing, jumps, locomotion, platforms, spawn, stance
from .commands import CLIMB, JUMP, Call, Command
from .context import TickContext
from .settings import Settings
from .state import CLIMBING, HANGING, State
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
        capsule = Capsule.of(settings, world.at(frame), state.height)
        self.context = context = TickContext(
            settings, state.copy(), capsule, 1 / settings.tick_rate
        )
        if not world.movers:
            context.state.carried = ORIGIN
        if start.state is None:
            spawn.enter(context, start.position)
            if context.state.platform:
                platforms.board(context, self._frame_of(1))
            activity.describe(context)
        elif obstacle := capsule.obstacle(state.position):
            raise TraverseError(f'the state to start from is inside "{obstacle}"')
        self._record(climbing.detect(context, settings.ledge_look_ahead))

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
        context, trace = self.context, self.trace
        del trace.commands[tick:], trace.states[tick + 1 :]
        del trace.probes[tick + 1 :], trace.touches[tick + 1 :]
        while trace.events and trace.events[-1].tick > tick:
            trace.events.pop()
        context.state = trace.states[tick].copy()
        context.tick = tick + 1
        context.touches = trace.touches[tick]
        context.capsule.height, context.capsule.level = (
            context.state.height,
            self.world.at(self.frame),
        )
        context.events.clear()
        self._calls = ()

    @property
    def state(self) -> State:
        """The last tick's state, with the calls since then applied."""
        return self.context.state

    @property
    def frame(self) -> float:
        """The scene frame of the last tick."""
        return self._frame_of(len(self.trace.commands))

    def call(self, call: Call) -> bool:
        """Make a move now. It is kept as part of the next tick's command."""
        context, arguments = self.context, call.arguments
        self._calls += (call,)
        happened = True
        if call.name == "jump":
            happened = jumps.jump(context, *arguments)
        elif call.name == "wall_jump":
            happened = jumps.wall_jump(context, *arguments)
        elif call.name == "set_height":
            stance.set_height(context, *arguments)
        elif context.state.activity == HANGING:
            climbing.climb_from_hang(context)
        else:
            probe = climbing.detect(context, context.settings.ledge_look_ahead)
            happened = not context.is_on_ledge and climbing.catch(context, probe, button=True)
            if happened and context.state.activity == HANGING:
                climbing.climb_from_hang(context)
        activity.describe(context)
        return happened

    def tick(self, command: Command) -> None:
        move, buttons, calls = command
        for call in calls:
            self.call(call)
        context, state = self.context, self.context.state
        pressed = buttons & ~state.buttons
        state.move = context.capsule.in_plane(*move) if context.capsule.locked else move
        state.buttons = buttons

        if state.activity == HANGING:
            climbing.on_buttons(context, pressed)
        elif state.activity != CLIMBING and (pressed or state.buffered_jump or state.can_cut_jump):
            jumps.on_button(context, bool(pressed & JUMP))
        if not self.world.movers or self._move_platforms():
            self._move()
        locomotion.turn(context)
        if not state.grounded and self._has_fallen_out():
            spawn.respawn(context, self.world)

        probe = climbing.detect(context, context.settings.ledge_look_ahead)
        if (state.buttons & CLIMB or not state.grounded) and not context.is_on_ledge:
            climbing.catch(context, probe, bool(state.buttons & CLIMB))
        activity.describe(context)

        if self._calls:
            command, self._calls = command._replace(calls=self._calls), ()
        self.trace.commands.append(command)
        self._record(probe)

    def _move_platforms(self) -> bool:
        """Bring the level to this tick's time. False if that crushed the character."""
        context = self.context
        try:
            platforms.advance(context, self._frame_of(context.tick))
        except platforms.Crushed as crushed:
            context.events.append(Event(context.tick, "crush", object=str(crushed)))
            spawn.respawn(context, self.world)
            return False
        return True

    def _move(self) -> None:
        context, state = self.context, self.context.state
        if state.activity == HANGING:
            climbing.hang(context)
        elif state.activity == CLIMBING:
            climbing.climb(context)
        else:
            stance.update(context)
            _count_down(state, context.dt)
            context.capsule.wall = state.wall_normal if state.on_wall else None
            if state.grounded:
                locomotion.walk_move(context)
            else:
                locomotion.air_move(context)
            context.capsule.wall = None

    def _has_fallen_out(self) -> bool:
        capsule, z = self.context.capsule, self.context.state.position[2]
        return self.world.is_all_above(capsule.level, z + spawn.FALL_LIMIT)

    def _frame_of(self, tick: int) -> float:
        return self.trace.frame_of(tick, self.world.frame_rate)

    def _record(self, probe: Probe | None) -> None:
        context, trace = self.context, self.trace
        trace.states.append(context.state.copy())
        trace.probes.append(probe)
        trace.touches.append(context.touches)
        if context.events:
            trace.events += context.events
            context.events.clear()
        context.tick += 1


def _count_down(state: State, dt: float) -> None:
    if state.ground_coyote and not state.grounded:
        state.ground_coyote = max(0.0, state.ground_coyote - dt)
    if state.wall_coyote:
        state.wall_coyote = max(0.0, state.wall_coyote - dt)
    if state.landing:
        state.landing = max(0.0, state.landing - dt)
    if state.no_grab:
        state.no_grab = max(0.0, state.no_grab - dt)
