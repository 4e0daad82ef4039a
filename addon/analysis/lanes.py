"""The shapes of the obstacles that a character is measured on, each of any size."""

import math
from typing import NamedTuple

from ..collision.roles import SOLID
from ..core.vectors import Vec3
from ..kinematics import ballistics
from ..simulation.settings import Settings

HALF_WIDTH = 0.7
"""In heights."""
LEAD = 0.3
"""Seconds of run-up at full speed, so that a jump can be pressed early."""

Profile = list[tuple[float, float]]


class Prism(NamedTuple):
    """An anticlockwise outline in X and Z, drawn from one Y to another."""

    profile: Profile
    across: tuple[float, float]
    is_cage: bool = False
    """It only keeps the character in its lane, so it is hidden."""
    role: str = SOLID


class Lane(NamedTuple):
    """Runs along +X from the origin. Its obstacle begins at `front`."""

    prisms: list[Prism]
    width: float
    front: float
    goal: Vec3


def block(x0: float, x1: float, z0: float, z1: float) -> Profile:
    return [(x0, z0), (x1, z0), (x1, z1), (x0, z1)]


class Lanes:
    """Builds them to suit a character."""

    def __init__(self, settings: Settings, air_rise: float = 0.0, air_range: float = 0.0) -> None:
        """The last two are of its highest and its longest flight with any air moves."""
        self.settings, self.unit = settings, settings.height
        self.half_width, speed = HALF_WIDTH * self.unit, settings.top_speed
        rise = min(max(ballistics.jump_height(settings), air_rise), 50 * self.unit)
        reaches = (
            rise + max(settings.hand_reach, settings.radius),
            self.unit / 2 + settings.ledge_max,
        )
        self.out_of_reach = max(*reaches, settings.step_height) + settings.radius
        """Higher than any ledge that can be taken without a wall jump."""
        fastest = max(speed, settings.wall_jump_push)
        flight = max(fastest * ballistics.jump_time(settings), air_range)
        late = fastest * (settings.coyote_time + 0.2)
        self.longest_jump = min(flight + late, 500) + 3 * settings.radius
        """Wider than any gap that can be crossed."""
        self.front = (
            min(speed * (speed / (settings.least_acceleration or 1) + LEAD), 100) + 1.5 * self.unit
        )
        self._shaft_top = self.out_of_reach + 1.5 * self.unit
        self.roof = self._shaft_top + rise + 1.5 * self.unit

    def lane(
        self,
        length: float,
        top: float,
        *parts: Prism | Profile,
        width: float = 0.0,
        gap: float = 0.0,
        is_open: bool = False,
    ) -> Lane:
        """If it is open or has a gap, the cage stands well back from its sides."""
        half, thick = width / 2 or self.half_width, self.unit / 6
        end, across = self.front + length + 1.2 * self.unit, (-half, half)
        floors = [block(0, self.front, -thick, 0), block(self.front + gap, end, -thick, 0)]
        shapes = [
            part if isinstance(part, Prism) else Prism(part, across) for part in (*floors, *parts)
        ]
        # A wall lengthens a jump that slides along it, and its corner lifts one over an edge.
        if gap or is_open:
            half += self.unit
            across = -half, half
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
        raised = block(self.front, self.front + 1.2 * self.unit, 0, top)
        return self.lane(0, top, raised, width=width, is_open=not width)

    def gap(self, size: float) -> Lane:
        # However narrow it is, the longest jump has to come down inside the lane.
        return self.lane(max(size, self.longest_jump), 0, gap=size)

    def crawlspace(self, size: float) -> Lane:
        return self.lane(self.unit, 0, block(self.front, self.front + self.unit, size, self.roof))

    def door(self, size: float) -> Lane:
        jamb = block(self.front, self.front + self.unit / 6, 0, self.roof)
        half = self.half_width + size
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

    def shaft(self, width: float) -> Lane:
        lane, half, thick = self.raised(self._shaft_top, width), width / 2, self.unit / 6
        side = block(self.front - self.unit, self.front, 0, self._shaft_top)
        walls = [Prism(side, (half, half + thick)), Prism(side, (-half - thick, -half))]
        return lane._replace(prisms=lane.prisms + walls)
