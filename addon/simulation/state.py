"""The whole of a character at one tick."""

import dataclasses
import enum
import operator
from dataclasses import dataclass

from ..core.vectors import ORIGIN, STILL, UP, Vec2, Vec3
from ..kinematics.climb_path import Ledge
from ..kinematics.ground import Footing

APEX_SPEED = 2.0
"""Slower than this, up or down, is neither jumping nor falling."""


class Flags(enum.IntFlag):
    """What the body is doing. Exactly one of the first four is set."""

    GROUNDED = 1
    JUMPING = 2
    FALLING = 4
    IN_AIR = 8
    WALL_CONTACT = 16


# What the player is doing. The order gives the numbers that a bake keys.
ACTIVITIES = ("STANDING", "WALKING", "CROUCHING", "JUMPING", "HANGING", "CLIMBING")
STANDING, WALKING, CROUCHING, JUMPING, HANGING, CLIMBING = ACTIVITIES
ON_LEDGE = (HANGING, CLIMBING)
CLIPS = (
    *("stand", "land", "walk", "sprint", "crouch", "crouch_walk"),
    *("jump", "fall", "wall_slide", "wall_jump", "hang", "climb"),
)


@dataclass(slots=True)
class State:
    """All that the next tick depends on. A state that is in a trace is never changed."""

    position: Vec3 = ORIGIN
    velocity: Vec3 = ORIGIN
    heading: float = 0.0
    height: float = 0.0
    activity: str = JUMPING
    clip: str = "fall"
    move: Vec2 = STILL
    buttons: int = 0

    grounded: bool = False
    ground_normal: Vec3 = UP
    ground_level: float = 0.0
    """The height of the point that is stood on, which steps are measured from."""
    is_on_face: bool = False
    """And not on an edge, from which a respawn might fall at once."""
    safe_position: Vec3 = ORIGIN
    safe_height: float = 0.0
    safe_platform: str = ""
    """The mover that `safe_position` is relative to, if any."""
    has_safe_ground: bool = False
    respawns: int = 0

    steered: Vec2 = STILL
    take_off: Vec2 = STILL
    impulse: Vec2 = STILL
    vertical_speed: float = 0.0
    can_cut_jump: bool = False
    rising_from_wall: bool = False
    on_wall: bool = False
    wall_normal: Vec2 = STILL
    """Of the walls touched last. Zero where they cancel."""
    turning_to: Vec2 = STILL
    """A direction that a wall jump or a grab is still turning the character to."""

    platform: str = ""
    """The moving object that is stood on or held."""
    carried: Vec3 = ORIGIN
    """The velocity that a platform gives, or gave at take-off."""

    standing_height: float = 0.0
    resize_speed: float = 0.0
    """How fast the height is going to `standing_height`. Zero is at once."""
    crouched: bool = False
    cramped: bool = False
    """Would be taller if there were room."""

    # Seconds left.
    ground_coyote: float = 0.0
    wall_coyote: float = 0.0
    buffered_jump: float = 0.0
    landing: float = 0.0
    no_grab: float = 0.0

    held: Ledge = Ledge()  # noqa: RUF009
    path_start: Vec3 = ORIGIN
    """Where the climb, or the ease into the hang, began."""
    path_time: float = 0.0
    hang_position: Vec3 = ORIGIN
    pushing_time: float = 0.0
    """How long the input has pointed at the wall while hanging."""

    def copy(self) -> "State":
        # Spelt out, it takes a third of the time of `State(*values_of(self))`, on every tick.
        new = object.__new__(State)
        new.position, new.velocity, new.heading = self.position, self.velocity, self.heading
        new.height, new.activity, new.clip = self.height, self.activity, self.clip
        new.move, new.buttons, new.grounded = self.move, self.buttons, self.grounded
        new.ground_normal, new.ground_level = self.ground_normal, self.ground_level
        new.is_on_face, new.safe_position = self.is_on_face, self.safe_position
        new.safe_height, new.safe_platform = self.safe_height, self.safe_platform
        new.has_safe_ground, new.respawns = self.has_safe_ground, self.respawns
        new.steered, new.take_off, new.impulse = self.steered, self.take_off, self.impulse
        new.vertical_speed, new.can_cut_jump = self.vertical_speed, self.can_cut_jump
        new.rising_from_wall, new.on_wall = self.rising_from_wall, self.on_wall
        new.wall_normal, new.turning_to = self.wall_normal, self.turning_to
        new.platform, new.carried = self.platform, self.carried
        new.standing_height, new.resize_speed = self.standing_height, self.resize_speed
        new.crouched, new.cramped = self.crouched, self.cramped
        new.ground_coyote, new.wall_coyote = self.ground_coyote, self.wall_coyote
        new.buffered_jump, new.landing, new.no_grab = self.buffered_jump, self.landing, self.no_grab
        new.held, new.path_start, new.path_time = self.held, self.path_start, self.path_time
        new.hang_position, new.pushing_time = self.hang_position, self.pushing_time
        return new

    @property
    def footing(self) -> Footing:
        return Footing(self.position, self.ground_normal, self.ground_level, bool(self.platform))

    @property
    def flag_bits(self) -> int:
        # Plain numbers: arithmetic on an IntFlag costs more than the rest of this put together.
        rise = self.velocity[2]
        capsule = 1 if self.grounded else 2 if rise > APEX_SPEED else 4 if rise < -APEX_SPEED else 8
        return capsule + 16 if self.on_wall else capsule


FIELDS = tuple(field.name for field in dataclasses.fields(State))
values_of = operator.attrgetter(*FIELDS)
