"""Who sets out on a search, from where, and what counts as a way."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..collision.world import World
from ..core.checks import coordinates
from ..core.errors import TraverseError
from ..kinematics.inside_solid import enclosing_solid
from ..routes.targets import Volume, measure_from
from ..simulation.settings import Settings
from ..simulation.spawn import crouched_if_needed
from ..simulation.trace import Start
from .hazards import BERTH
from .moves import Moves, limited


@dataclass(frozen=True)
class Terms:
    settings: Settings
    start: Start
    moves: Moves
    frame: float
    avoid: Sequence[Volume] = ()
    window: float = 0.0
    """The least timing window of any press, in seconds."""
    before: float | None = None
    fall: float = math.inf
    """The highest, from the top of a flight to its landing."""
    may_die: bool = False

    def applied_to(self, world: World) -> "Terms":
        """With only the moves that are allowed, and crouched if that is how play would begin."""
        settings, start = limited(self.settings, self.moves), self.start
        if not (start.state or start.crouched):
            start = crouched_if_needed(start, settings, world.at(self.frame))
        return dataclasses.replace(self, settings=settings, start=start)

    def check_start(self, world: World) -> None:
        """From such a start nothing is reached, which would pass for an answer."""
        feet = self.start.position
        if block := enclosing_solid(world.at(self.frame), feet, self.settings):
            raise TraverseError(f'the start {coordinates(feet)} is inside "{block}"')
        for each in self.avoid:
            if measure_from(feet, each, self.settings, self.frame)[0] < BERTH:
                raise TraverseError(
                    f"the start {coordinates(feet)} touches {each.name}, which is to be avoided"
                )
