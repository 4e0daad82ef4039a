"""What the rules of one tick work on, and all that an ability may do to the character."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from ..collision.results import Contact, Owner, capsule_box
from ..collision.triggers import Trigger
from ..collision.world import Moment, World
from ..core import checks
from ..core.errors import TraverseError
from ..core.vectors import ORIGIN, STILL, UP, Vec2, Vec3
from ..kinematics.capsule import Capsule, Surface
from ..kinematics.climb_path import Ledge
from ..kinematics.ledges import Probe
from . import locomotion, registry, time_scale
from .ability import Ability, EventType, Mode
from .commands import NO_BUTTONS, Buttons
from .settings import LONGEST, TOP_SPEED, Settings
from .state import JUMPING, State
from .trace import Event, Touch

FASTEST = 10 * TOP_SPEED
"""What an ability may ask for. A move takes time in proportion to its length."""

Hooks = tuple[Callable[..., Any], ...]


@dataclass(frozen=True, slots=True)
class Rules:
    """Those of the abilities that are on."""

    modes: Mapping[str, Mode]
    on_press: Hooks
    on_input: Hooks
    before_move: Hooks
    after_move: Hooks
    describe: Hooks
    on_start: Hooks
    on_event: Hooks
    on_support: Hooks
    on_reset: Hooks


HOOKS = [each.name for each in fields(Rules)][1:]


def rules_of(settings: Settings, roles: frozenset[str]) -> Rules:
    registry.check_installed(settings.abilities)
    return _rules_of(settings.abilities, roles, *registry.active(settings.abilities))


@functools.lru_cache(maxsize=32)
def _rules_of(switched_on: tuple[str, ...], roles: frozenset[str], *abilities: Ability) -> Rules:
    states = registry.activities(switched_on).values()
    modes = {state.name: state for state in states if isinstance(state, Mode)}
    needed = [each for each in abilities if not each.role or each.role in roles]
    hooks = ([getattr(each, name) for each in needed] for name in HOOKS)
    return Rules(modes, *(tuple(filter(None, of_all)) for of_all in hooks))


@dataclass(slots=True)
class TickContext:
    settings: Settings
    state: State
    capsule: Capsule
    dt: float
    rules: Rules
    is_traced: bool
    """If not, nobody will look at the tick, and what is only for show can be left out."""
    world: World
    approach: Callable[[Vec2, Vec2, float, float], tuple[Vec2, Vec2]]
    """How a velocity follows the input's."""
    frame: float = 0.0
    """The scene's, after this tick. It is kept up only in a level with roles."""
    touched: Sequence[Trigger] = ()
    """The volumes that it met on this tick."""
    tick: int = 0
    """The number of the tick that is being made."""
    mode: Mode | None = None
    pressed: Buttons = NO_BUTTONS
    """The buttons that were up a tick ago."""
    claimed: Buttons = NO_BUTTONS
    """Buttons that an earlier ability's `before_move` asks later ones to take no notice of."""
    fastest_fall: float = 0.0
    """The terminal speed, unless a `before_move` lowers it for this tick."""
    impulse_drag: float = 0.0
    """The same, for the setting of that name."""
    events: list[Event] = field(default_factory=list)
    touches: tuple[Touch, ...] = ()
    probe: Probe | None = None
    drift: Vec3 = ORIGIN
    """The part of this tick's velocity that was spent while the platforms moved."""
    is_near_mover: bool = False
    earlier: tuple[Moment, Vec3] | None = None
    """In a world with movers: the level and the feet as this tick began."""
    faced: tuple[Vec2, float] | None = None
    """The last input and heading that were found to agree."""
    _upright: float = 0.0
    _level_ground: tuple[Owner | None, tuple[Touch, ...]] = (None, ())

    def emit(
        self,
        event: str,
        share: float | None = None,
        speed: float | None = None,
        name: str | None = None,
    ) -> None:
        """Record an event. With `share`, it happened that far through the tick."""
        declared = registry.declared(EventType)
        is_support = declared[kind := checks.choice(event, "event", declared)].is_support
        self.events.append(happened := Event(self.tick, kind, share, speed, name))
        for hook in self.rules.on_event:
            hook(self, happened)
        for hook in self.rules.on_support if is_support else ():
            hook(self)

    def press(self, button: str) -> bool:
        """Offer a press to each ability in turn. Whether one acted on it."""
        return any(hook(self, button) for hook in self.rules.on_press)

    def gait_speed(self) -> float:
        state = self.state
        return self.settings.crouch_speed if state.crouched and state.grounded else self._upright

    def hold(self, buttons: Buttons) -> None:
        """Make these the buttons that are down. What follows from them is worked out once."""
        self.pressed, self.state.buttons = buttons - self.state.buttons, buttons
        self._upright = self.settings.gait_speed(buttons)

    def input_direction(self) -> Vec2 | None:
        x, y = self.state.wish_direction
        length = math.hypot(x, y)
        return (x / length, y / length) if length else None

    def launch(self, speed: float) -> None:
        """Go into the air, from anywhere, at an upward speed."""
        state = self.state
        if state.grounded or state.ledge:
            self.leave_ground()
        self.end_mode()
        state.vertical_speed = speed
        self._reset()

    def start_mode(self, name: str) -> None:
        mode = self.rules.modes[checks.choice(name, "mode", self.rules.modes)]
        if self.state.ledge:
            self.leave_ground()
        self.end_mode()
        self.mode, self.state.activity, self.state.landing = mode, mode.name, 0.0
        self._reset()

    def take_hold(self, ledge: Ledge, mode: str) -> None:
        """Stop, and start a mode in which it goes along with what it holds."""
        self.end_mode()
        self.stop()
        self.leave_ground()
        self.start_mode(mode)
        self.move_hold(ledge)
        self.state.velocity = ORIGIN

    def move_hold(self, ledge: Ledge) -> None:
        """Hold another place, and turn to face it."""
        state = self.state
        state.ledge, state.platform = ledge, ledge.mover
        state.turning_to = -ledge.normal[0], -ledge.normal[1]

    def velocity_of(self, point: Vec3, owner: Owner) -> Vec3:
        """Of a point of the level, over this tick."""
        level = self.capsule.level
        if not (owner.mover and self.earlier and isinstance(level, Moment)):
            return ORIGIN
        x, y, z = level.velocity_at(point, owner.mover, self.earlier[0], self.dt)
        return -x, -y, -z  # That was towards the tick before.

    def let_go(self, speed: float = 0.0) -> None:
        """Leave a hold, at an upward speed relative to it."""
        self.leave_ground()
        self.end_mode()
        self.state.vertical_speed = self.state.base_velocity[2] + speed

    def near(self, feet: Vec3, margin: float, *roles: str) -> list[Trigger]:
        """The objects of some roles whose boxes are within a margin of the capsule at a place."""
        box = capsule_box(feet, self.capsule.radius, self.capsule.height, margin)
        return self.world.triggers.near(self.frame, box, *roles) if self.world.triggers else []

    def end_mode(self) -> None:
        state, ended = self.state, self.mode
        self.mode, state.activity, state.ledge, state.turning_to = None, JUMPING, None, STILL
        if ended:
            time_scale.MEMORY.forget(state)
            if ended.on_exit:
                ended.on_exit(self)

    def move_and_slide(self, velocity: Vec3) -> tuple[Vec2, ...]:
        """For a mode: go at a velocity for this tick. Gives the normals of what was in the way."""
        if not math.hypot(*velocity) <= FASTEST:
            raise ValueError(f"a velocity must be up to {FASTEST:g} m/s, not {velocity}")
        return locomotion.driven_move(self, velocity)

    def stop(self) -> None:
        """Take away all motion, and every chance of a jump."""
        state = self.state
        state.input_velocity = state.take_off_velocity = state.impulse = state.turning_to = STILL
        state.vertical_speed, state.base_velocity = 0.0, ORIGIN
        self._reset()

    def _reset(self) -> None:
        self.state.ground_coyote = self.state.wall_coyote = 0.0
        for hook in self.rules.on_reset:
            hook(self)

    def resize(self, height: float) -> None:
        self.state.height = self.capsule.height = height

    def stand_on(self, position: Vec3, support: Contact) -> None:
        state, (_, normal, point, is_on_face, (_, mover, _, _)) = self.state, support
        state.position, state.grounded, state.is_on_face = position, True, is_on_face
        state.ground_normal, state.ground_level = normal, point[2]
        state.ground_coyote, state.platform = self.settings.coyote_time, mover
        if is_on_face and not (mover or self.is_near_mover):
            state.safe_position, state.safe_height = position, state.height
            state.safe_platform, state.has_safe_ground = "", True

    def leave_ground(self) -> None:
        state = self.state
        state.grounded, state.take_off_velocity, state.platform = False, state.input_velocity, ""
        state.ground_normal, state.ground_level = UP, 0.0

    def note_level_ground(self, support: Contact) -> None:
        """That touch is the same from step to step, so a trace holds it once."""
        if support.owner is not self._level_ground[0]:
            touch = Touch(Surface.GROUND, UP, ORIGIN, support.owner.name)
            self._level_ground = support.owner, (touch,)
        self.touches = self._level_ground[1]

    def note_touches(
        self, support: Contact | None, walls: list[Contact], others: Iterable[Contact]
    ) -> None:
        if not self.is_traced:
            return
        position, touches = self.state.position, []
        if support:
            touches.append(Touch.of(Surface.GROUND, support, position))
        for wall in walls:
            touches.append(Touch.of(Surface.WALL, wall, position))
        for contact in others:
            surface = self.capsule.classify(contact.normal[2])
            if surface in (Surface.CEILING, Surface.STEEP):
                touches.append(Touch.of(surface, contact, position))
        self.touches = tuple(touches)


def check_hold(state: State, *places: Vec3) -> None:
    """For a mode that cannot go on without one, nor without some places being near."""
    if state.ledge is None:
        raise TraverseError("nothing is held")
    way = state.ledge.lip, state.ledge.rest, *places
    if max(math.dist(place, state.position) for place in way) > 4 * LONGEST:
        raise TraverseError("what is held is out of reach")
