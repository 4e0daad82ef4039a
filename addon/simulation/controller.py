"""The tick. Play, replay, checks and search all go through it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..collision.roles import KILL
from ..collision.world import World
from ..core.errors import TraverseError
from ..core.vectors import ORIGIN, STILL
from ..kinematics import ballistics
from ..kinematics.capsule import TOUCH, Capsule
from . import locomotion, platforms, registry, spawn, time_scale, volumes
from .ability import CallType
from .commands import NO_BUTTONS, Call, Command
from .context import TickContext, rules_of
from .settings import Settings
from .state import EXPIRED, JUMPING, STANDING, WALKING, State
from .trace import Start, Touch, Trace


class Checkpoint(NamedTuple):
    tick: int
    state: State
    touches: tuple[Touch, ...]


class Controller:
    """Runs commands in a world, and keeps the trace of them. It trusts its arguments."""

    def __init__(
        self, world: World, settings: Settings, start: Start, frame: float, is_traced: bool = True
    ) -> None:
        """One that is not traced, as in a search, keeps only its commands and its events."""
        self.world = world
        self.trace = Trace(
            start, settings, frame, frame_rate=world.frame_rate, unit_scale=world.unit_scale
        )
        self.trace.poses = world.poses
        self._calls: tuple[Call, ...] = ()
        is_crouched = start.crouched and settings.crouch
        state = start.state or State(
            heading=start.heading,
            height=settings.crouch_height if is_crouched else settings.height,
            standing_height=settings.height,
            crouched=is_crouched,
        )
        capsule = Capsule.of(settings, world.at(frame), state.height)
        rules, dt = rules_of(settings, world.roles), 1 / settings.tick_rate
        is_plain = not (settings.easing or settings.instant_direction)
        approach = ballistics.approach if is_plain else partial(ballistics.respond, settings)
        context = TickContext(
            settings, state.copy(), capsule, dt, rules, is_traced, world, approach, frame
        )
        self.context, context.mode = context, rules.modes.get(state.activity)
        context.hold(state.buttons)
        if not world.movers:
            context.state.base_velocity = ORIGIN
        if start.state is None:
            spawn.enter(context, start.position)
            if (hazard := spawn.hazard_at(context, context.state.position, TOUCH)) and (
                hazard.role == KILL
            ):
                raise TraverseError(f'the start touches "{hazard.name}", which kills')
            if context.state.platform:
                platforms.board(context, self._frame_of(1))
            self._describe()
        elif state.activity not in registry.activities(settings.abilities):
            raise TraverseError(
                f"the state to start from is {state.activity}, and that move is off"
            )
        elif obstacle := capsule.obstacle(state.position):
            raise TraverseError(f'the state to start from is inside "{obstacle}"')
        for hook in rules.on_start:
            hook(context)
        if is_traced:
            self._record()
        context.events.clear()  # An event belongs to a tick, and there has been none.
        context.tick = 1

    @classmethod
    def after(cls, world: World, trace: Trace) -> "Controller":
        """Go on from the end of a trace, and add to it."""
        state = trace.states[-1]
        frame = trace.frame_of(len(trace.commands), world.frame_rate)
        controller = cls(world, trace.settings, Start.from_state(state), frame)
        trace.frame_rate, trace.unit_scale = world.frame_rate, world.unit_scale
        trace.legend, trace.poses, controller.trace = controller.trace.legend, world.poses, trace
        controller.rewind(len(trace.commands))
        return controller

    @property
    def state(self) -> State:
        """The last tick's state, with the calls since then applied."""
        return self.context.state

    @property
    def frame(self) -> float:
        """The scene frame of the last tick."""
        return self._frame_of(len(self.trace.commands))

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(len(self.trace.commands), self.state.copy(), self.context.touches)

    def rewind(self, tick: int) -> None:
        """Forget all that came after a tick of the trace."""
        self.restore(Checkpoint(tick, self.trace.states[tick], self.trace.touches[tick]))

    def restore(self, checkpoint: Checkpoint) -> None:
        context, trace = self.context, self.trace
        tick, state, context.touches = checkpoint
        del trace.commands[tick:], trace.states[tick + 1 :]
        del trace.probes[tick + 1 :], trace.touches[tick + 1 :]
        while trace.events and trace.events[-1].tick > tick:
            trace.events.pop()
        context.state, context.tick = state.copy(), tick + 1
        context.mode = context.rules.modes.get(state.activity)
        context.hold(state.buttons)
        context.capsule.height, context.capsule.level = state.height, self.world.at(self.frame)
        context.events.clear()
        context.frame, context.touched, self._calls = self.frame, (), ()

    def call(self, call: Call) -> bool:
        """Make a move now. It is kept as part of the next tick's command."""
        self._calls += (call,)
        happened = registry.declared(CallType)[call.name].run(self.context, *call.arguments)
        self._describe()
        return happened

    def tick(self, command: Command) -> None:
        context, state = self.context, self.context.state
        for call in command.calls:
            self.call(call)
        self._read_input(command)
        if self.world.triggers:
            self._move_among_volumes()
        elif not self.world.movers or self._move_platforms():
            self._move()
        if (
            state.turning_to != STILL
            or command.face != STILL
            or context.faced != (state.wish_direction, state.heading)
        ):
            locomotion.turn(context, command.face)
        if not state.grounded and self._has_fallen_out():
            spawn.respawn(context)
        for hook in context.rules.after_move:
            hook(context)
        self._describe()

        if self._calls:
            command, self._calls = command._replace(calls=self._calls), ()
        self.trace.commands.append(command)
        if context.events:
            self.trace.events += context.events
            context.events.clear()
        if context.is_traced:
            self._record()
        context.tick += 1

    def _read_input(self, command: Command) -> None:
        context, state, (wish, buttons, _, _) = self.context, self.context.state, command
        if buttons is state.buttons:
            context.pressed = NO_BUTTONS
        else:
            context.hold(buttons)
        state.wish_direction = context.capsule.in_plane(*wish) if context.capsule.locked else wish
        if (mode := context.mode) and not (mode.on_input and self._ask(mode.on_input)):
            return
        if context.pressed:
            for button in sorted(context.pressed):
                if not context.mode:
                    context.press(button)
        for hook in () if context.mode else context.rules.on_input:
            hook(context)

    def _move_among_volumes(self) -> None:
        context, before, earlier = self.context, self.state.copy(), self.frame
        context.frame = self._frame_of(context.tick)
        if not self.world.movers or self._move_platforms():
            self._move()
            volumes.meet(context, before, earlier)

    def _move_platforms(self) -> bool:
        """Bring the level to this tick's time. False if that crushed the character."""
        context = self.context
        try:
            platforms.advance(context, self._frame_of(context.tick))
        except platforms.Crushed as crushed:
            context.emit("crush", name=str(crushed))
            spawn.respawn(context)
            return False
        return True

    def _move(self) -> None:
        context = self.context
        if not context.mode:
            context.fastest_fall, context.claimed = context.settings.terminal_speed, NO_BUTTONS
            context.impulse_drag = context.settings.impulse_drag
            for hook in context.rules.before_move:
                hook(context)
        if context.mode:
            self._ask(context.mode.move, ends_tick=True)
        elif context.state.grounded:
            locomotion.walk_move(context)
        else:
            locomotion.air_move(context)

    def _ask(self, rule: Callable[[TickContext], object], ends_tick: bool = False) -> object:
        """Call a rule of the mode, which may be slowed or hurried."""
        if time_scale.is_scaled(self.context.state):
            return time_scale.run(self.context, rule, ends_tick)
        return rule(self.context)

    def _describe(self) -> None:
        """Say what the state amounts to: its velocity, what the player is doing, and the clip."""
        context, state = self.context, self.context.state
        (x, y), (base_x, base_y, base_z) = state.input_velocity, state.base_velocity
        if state.grounded:
            # A trace of a steady walk then holds one tuple, and not one for each tick.
            if (velocity := (x + base_x, y + base_y, base_z)) != state.velocity:
                state.velocity = velocity
        elif not state.ledge:  # A climb follows a path, and gives its own.
            x, y = x + state.impulse[0] + base_x, y + state.impulse[1] + base_y
            state.velocity = (x, y, state.vertical_speed)
        if mode := context.mode:
            state.clip = (state.wish_direction == STILL and mode.idle_clip) or mode.clip
            return
        if not state.grounded:
            state.activity, state.clip = JUMPING, "jump" if state.vertical_speed > 0 else "fall"
        elif state.wish_direction != STILL and context.gait_speed() > 0:
            state.activity, state.clip = WALKING, "sprint" if "sprint" in state.buttons else "walk"
        else:
            state.activity, state.clip = STANDING, "land" if state.landing > EXPIRED else "stand"
        for hook in context.rules.describe:
            hook(context)

    def _has_fallen_out(self) -> bool:
        capsule, z = self.context.capsule, self.context.state.position[2]
        return self.world.is_all_above(capsule.level, z + spawn.FALL_LIMIT)

    def _frame_of(self, tick: int) -> float:
        return self.trace.frame_of(tick, self.world.frame_rate)

    def _record(self) -> None:
        context, trace = self.context, self.trace
        if context.state.platform:
            platforms.note_position(context)
        trace.states.append(context.state.copy())
        trace.probes.append(context.probe)
        trace.touches.append(context.touches)
