"""What the rules of one tick work on."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..collision.results import Contact
from ..collision.world import Moment
from ..core.vectors import ORIGIN, STILL, UP, Vec3
from ..kinematics.capsule import Capsule, Surface
from .commands import SPRINT
from .settings import Settings
from .state import ON_LEDGE, State
from .trace import Event, Touch

EXPIRED = 1e-9
"""A timer with less than this left has run out: sums of ticks are not exact."""


@dataclass(slots=True)
class TickContext:
    settings: Settings
    state: State
    capsule: Capsule
    dt: float
    tick: int = 0
    """The number of the tick that is being made."""
    events: list[Event] = field(default_factory=list)
    touches: tuple[Touch, ...] = ()
    drift: Vec3 = ORIGIN
    """The part of this tick's velocity that was spent while the platforms moved."""
    is_near_mover: bool = False
    earlier: tuple[Moment, Vec3] | None = None
    """In a world with movers: the level and the feet as this tick began."""

    def emit(self, kind: str, share: float | None = None, speed: float | None = None) -> None:
        """Record an event. With `share`, it happened that far through the tick."""
        self.events.append(Event(self.tick, kind, share, speed))

    @property
    def is_on_ledge(self) -> bool:
        return self.state.activity in ON_LEDGE

    def resize(self, height: float) -> None:
        self.state.height = self.capsule.height = height

    def gait_speed(self) -> float:
        state, settings = self.state, self.settings
        if state.crouched and state.grounded:
            return settings.crouch_speed
        return settings.sprint_speed if state.buttons & SPRINT else settings.walk_speed

    def stand_on(self, position: Vec3, support: Contact) -> None:
        state = self.state
        state.position, state.grounded = position, True
        state.ground_normal, state.ground_level = support.normal, support.point[2]
        state.ground_coyote, state.platform = self.settings.coyote_time, support.owner.mover
        state.is_on_face = support.on_face
        if support.on_face and not (support.owner.mover or self.is_near_mover):
            state.safe_position, state.safe_height = position, state.height
            state.safe_platform, state.has_safe_ground = "", True

    def leave_ground(self) -> None:
        state = self.state
        state.grounded, state.take_off, state.platform = False, state.steered, ""
        state.ground_normal, state.ground_level = UP, 0.0

    def stop(self) -> None:
        """Take away all motion, and every chance of a jump."""
        state = self.state
        state.steered = state.take_off = state.impulse = state.turning_to = STILL
        state.vertical_speed, state.carried = 0.0, ORIGIN
        state.ground_coyote = state.wall_coyote = state.buffered_jump = 0.0
        state.can_cut_jump = state.rising_from_wall = False

    def note_touches(
        self, support: Contact | None, walls: list[Contact], others: Iterable[Contact]
    ) -> None:
        touches = [(Surface.GROUND, support)] if support else []
        for wall in walls:
            touches.append((Surface.WALL, wall))
        for contact in others:
            surface = self.capsule.classify(contact.normal[2])
            if surface in (Surface.CEILING, Surface.STEEP):
                touches.append((surface, contact))
        self.touches = tuple(touches)
