"""The whole of a character at one tick."""

import dataclasses
import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ..core.checks import FARTHEST
from ..core.vectors import ORIGIN, STILL, UP, Vec2, Vec3
from ..kinematics.climb_path import Ledge
from ..kinematics.ground import Footing
from .commands import NO_BUTTONS, Buttons
from .settings import LONGEST

APEX_SPEED = 2.0
"""Slower than this, up or down, is neither jumping nor falling."""
EXPIRED = 1e-9
"""A timer with less than this left has run out: sums of ticks are not exact."""

STANDING, WALKING, CROUCHING, JUMPING = "STANDING", "WALKING", "CROUCHING", "JUMPING"
HANGING, CLIMBING = "HANGING", "CLIMBING"


class Flags(enum.IntFlag):
    """What the body is doing. Exactly one of the first four is set."""

    GROUNDED = 1
    JUMPING = 2
    FALLING = 4
    IN_AIR = 8
    WALL_CONTACT = 16


@dataclass(slots=True)
class State:
    """All that the next tick depends on. A state that is in a trace is never changed."""

    position: Vec3 = ORIGIN
    velocity: Vec3 = ORIGIN
    heading: float = 0.0
    height: float = 0.0
    standing_height: float = 0.0
    crouched: bool = False
    activity: str = JUMPING
    """What the player is doing. The manual calls it the state."""
    clip: str = "fall"
    wish_direction: Vec2 = STILL
    buttons: Buttons = NO_BUTTONS

    grounded: bool = False
    ground_normal: Vec3 = UP
    ground_level: float = 0.0
    """The height of the point that is stood on, which steps are measured from."""
    is_on_face: bool = False
    """And not on an edge, from which a respawn might fall at once."""
    on_wall: bool = False
    wall_normal: Vec2 = STILL
    """Of the walls touched last. Zero where they cancel."""
    is_wall_no_climb: bool = False
    """All of those have that role."""
    ledge: Ledge | None = None
    """What it holds, and goes along with. On a ladder or a wall, the lip is the point touched."""

    input_velocity: Vec2 = STILL
    take_off_velocity: Vec2 = STILL
    impulse: Vec2 = STILL
    vertical_speed: float = 0.0
    turning_to: Vec2 = STILL
    """A direction that an ability is still turning the character to."""
    platform: str = ""
    """The moving object that is stood on or held."""
    platform_position: Vec3 = ORIGIN
    """The feet in its space. No rule reads it: it lets a take follow a platform that is edited."""
    base_velocity: Vec3 = ORIGIN
    """The velocity that a platform gives, or gave at take-off."""

    safe_position: Vec3 = ORIGIN
    safe_height: float = 0.0
    safe_platform: str = ""
    """The mover that `safe_position` is relative to, if any."""
    has_safe_ground: bool = False
    respawns: int = 0

    # Seconds left.
    ground_coyote: float = 0.0
    wall_coyote: float = 0.0
    landing: float = 0.0

    memory: Mapping[str, Any] = field(default_factory=dict)
    """The abilities' own, less what is blank. Copies share it, so it is never changed."""

    copy: ClassVar[Callable[["State"], "State"]]

    @property
    def footing(self) -> Footing:
        return Footing(self.position, self.ground_normal, self.ground_level, bool(self.platform))

    @property
    def is_on_ledge(self) -> bool:
        return self.activity in (HANGING, CLIMBING)

    @property
    def flag_bits(self) -> int:
        # Plain numbers: arithmetic on an IntFlag costs more than the rest of this put together.
        rise = self.velocity[2]
        body = 1 if self.grounded else 2 if rise > APEX_SPEED else 4 if rise < -APEX_SPEED else 8
        return body + 16 if self.on_wall else body


_SPEEDS = "velocity", "input_velocity", "take_off_velocity", "base_velocity"
_LIMITS = {
    **dict.fromkeys((*_SPEEDS, "impulse", "vertical_speed"), 100_000.0),
    **dict.fromkeys(("height", "standing_height", "safe_height", "clearance"), LONGEST),
    **dict.fromkeys(("wish_direction", "turning_to"), 1.001),
    **dict.fromkeys(("ground_normal", "wall_normal", "normal"), 1.001),
}


def limit_of(name: str) -> float:
    """The largest number in a field, of a state or its ledge, that a take can be read with."""
    return _LIMITS.get(name, 1000 * FARTHEST)


def _generated_copy() -> Any:
    """Written out field by field, as dataclasses do. A loop takes five times as long."""
    lines = [f"new.{each.name} = self.{each.name}" for each in dataclasses.fields(State)]
    names = {"blank": object.__new__, "State": State}
    exec("\n    ".join(["def copy(self):", "new = blank(State)", *lines, "return new"]), names)
    return names["copy"]


State.copy = _generated_copy()
