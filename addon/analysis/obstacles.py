"""The obstacles that a character is measured on, each of any size. The gym is built of the same."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..core.vectors import Vec3
from ..kinematics import ballistics
from ..simulation.settings import Settings

Profile = list[tuple[float, float]]


class Prism(NamedTuple):
    """An anticlockwise outline in X and Z, drawn from one Y to another."""

    profile: Profile
    across: tuple[float, float]
    is_cage: bool = False
    """It only keeps the character in its lane, so it is drawn as wire."""


class Lane(NamedTuple):
    """Runs along +X from the origin. Its obstacle begins at `front`."""

    prisms: list[Prism]
    width: float
    front: float
    goal: Vec3


@dataclass(frozen=True)
class Obstacle:
    name: str
    label: str
    moves: tuple[str, ...]
    shape: Callable[["Sizes", float], Lane]
    sizes: Callable[[Settings], tuple[float, float]]
    """One size that is sure to be easy, and one that is sure to be too hard."""
    unit: str = "m"
    sprints: bool = True

    @property
    def margin(self) -> float:
        """How far inside and outside its limit the gym builds it."""
        return 1.0 if self.unit == "°" else 0.02

    def shown(self, size: float) -> str:
        return f"{size:.0f}°" if self.unit == "°" else f"{size:.2f} m"


def block(x0: float, x1: float, z0: float, z1: float) -> Profile:
    return [(x0, z0), (x1, z0), (x1, z1), (x0, z1)]


def _rise(settings: Settings) -> float:
    return min(ballistics.jump_height(settings), 50 * settings.height)


def _reach(settings: Settings) -> float:
    """Higher than any ledge that can be taken without a wall jump."""
    grabs = _rise(settings) + settings.hand_reach, settings.height / 2 + settings.ledge_max
    return max(*grabs, _rise(settings) + settings.radius, settings.step_height) + settings.radius


def _range(settings: Settings) -> float:
    speed = max(settings.walk_speed, settings.sprint_speed, settings.wall_jump_push)
    return (
        min(speed * (ballistics.jump_time(settings) + settings.coyote_time + 0.2), 500)
        + 3 * settings.radius
    )


def _gaps(settings: Settings, speed: float) -> tuple[float, float]:
    """The easy one is still too wide to be run across with no jump."""
    half_a_jump = min(speed * ballistics.jump_time(settings), _range(settings)) / 2
    return max(2.2 * settings.radius, half_a_jump), _range(settings)


class Sizes:
    """The measures that all of a character's lanes share."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.unit = settings, settings.height
        speed = max(settings.walk_speed, settings.sprint_speed)
        self.front = min(speed * speed / (settings.acceleration or 1), 100) + 1.5 * self.unit
        self.shaft = _reach(settings) + 1.5 * self.unit
        self.roof = self.shaft + _rise(settings) + 1.5 * self.unit

    def lane(
        self,
        length: float,
        top: float,
        *parts: Prism | Profile,
        width: float = 0.0,
        gap: float = 0.0,
    ) -> Lane:
        half, thick = (width or 1.4 * self.unit) / 2, self.unit / 6
        end, across = self.front + length + 1.2 * self.unit, (-half, half)
        floors = [block(0, self.front, -thick, 0), block(self.front + gap, end, -thick, 0)]
        shapes = [
            part if isinstance(part, Prism) else Prism(part, across) for part in (*floors, *parts)
        ]
        side = block(0, end, -thick, self.roof)
        cage = [
            (side, (half, half + thick)),
            (side, (-half - thick, -half)),
            (block(end, end + thick, -thick, self.roof), across),
            (block(0, end, self.roof, self.roof + thick), across),
        ]
        shapes += [Prism(profile, span, True) for profile, span in cage]
        return Lane(shapes, 2 * (half + thick), self.front, (end - 0.5 * self.unit, 0.0, top))

    def raised(self, top: float, width: float = 0.0) -> Lane:
        return self.lane(
            0, top, block(self.front, self.front + 1.2 * self.unit, 0, top), width=width
        )

    def gap(self, size: float) -> Lane:
        # However narrow it is, the longest jump has to come down inside the lane.
        return self.lane(max(size, _range(self.settings)), 0, gap=size)

    def crawlspace(self, size: float) -> Lane:
        return self.lane(self.unit, 0, block(self.front, self.front + self.unit, size, self.roof))

    def door(self, size: float) -> Lane:
        jamb = block(self.front, self.front + self.unit / 6, 0, self.roof)
        half = 0.7 * self.unit + size
        return self.lane(
            self.unit / 6,
            0,
            Prism(jamb, (size / 2, half)),
            Prism(jamb, (-half, -size / 2)),
            width=2 * half,
        )

    def slope(self, degrees: float) -> Lane:
        top = self.unit + self.settings.step_height
        run = top / math.tan(math.radians(degrees))
        end = self.front + run + 1.2 * self.unit
        return self.lane(run, top, [(self.front, 0), (end, 0), (end, top), (self.front + run, top)])

    def shaft_of(self, width: float) -> Lane:
        return self.raised(self.shaft, width)


WALKING, JUMPING = ("walk",), ("walk", "jump")
OBSTACLES = (
    Obstacle(
        "step", "Highest step", WALKING, Sizes.raised, lambda s: (1e-3, s.step_height + s.height)
    ),
    Obstacle("jump", "Highest jump", JUMPING, Sizes.raised, lambda s: (1e-3, _reach(s))),
    Obstacle(
        "ledge", "Highest ledge", (*JUMPING, "climb"), Sizes.raised, lambda s: (1e-3, _reach(s))
    ),
    Obstacle(
        "walking_gap",
        "Widest gap, walking",
        JUMPING,
        Sizes.gap,
        lambda s: _gaps(s, s.walk_speed),
        sprints=False,
    ),
    Obstacle(
        "sprinting_gap",
        "Widest gap, sprinting",
        JUMPING,
        Sizes.gap,
        lambda s: _gaps(s, s.sprint_speed),
    ),
    Obstacle(
        "crawlspace",
        "Lowest crawlspace",
        ("walk", "crouch"),
        Sizes.crawlspace,
        lambda s: (1.1 * s.height, s.radius),
    ),
    Obstacle("door", "Narrowest door", WALKING, Sizes.door, lambda s: (3 * s.radius, s.radius)),
    Obstacle("slope", "Steepest slope", WALKING, Sizes.slope, lambda s: (1.5, 90 - 1e-3), "°"),
    Obstacle(
        "shaft",
        "Widest wall-jump shaft",
        (*JUMPING, "climb", "wall_jump"),
        Sizes.shaft_of,
        lambda s: (4 * s.radius, 2 * _range(s)),
    ),
)
