"""The controller as scripts use it: checked arguments, and a name for each move."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from .abilities.ledges import rules as ledges
from .collision.results import box_around
from .collision.world import World
from .core import checks
from .core.errors import AbilityError, TraverseError
from .core.vectors import Vec3
from .kinematics.climb_path import Ledge
from .kinematics.ground import stand_near
from .simulation.commands import Command, checked_buttons, checked_call, checked_move
from .simulation.controller import Controller
from .simulation.settings import LONGEST, Settings, with_values
from .simulation.state import Flags
from .simulation.trace import Start, Trace

TICKS_AHEAD, PREFETCH_REACH = 60, 15.0
"""Setting out to sample the movers costs far more than a sample, so do many ticks at once."""


class Character:
    """A character to step by hand. Each move takes effect at once, and joins the next tick."""

    def __init__(
        self,
        world: World,
        position: Sequence[float],
        settings: Mapping[str, Any] | None = None,
        heading: float = 0,
        frame: float | None = None,
    ) -> None:
        self._settings = with_values(Settings(), {} if settings is None else settings)
        start = Start(checks.point(position, "position"), checks.number(heading, "heading"))
        first = checked_world(world).first_frame if frame is None else checks.frame(frame)
        self._controller = Controller(checked_world(world), self._settings, start, first)

    def tick(self, move: Sequence[float] = (0, 0), hold: Iterable[str] = ()) -> None:
        """Run one tick, with a world XY input and the names of the buttons that are down."""
        command, controller = Command(checked_move(move), checked_buttons(hold)), self._controller
        world, now = controller.world, len(controller.trace.commands)
        if world.movers and now % TICKS_AHEAD == 0:
            ticks = range(now + 1, now + TICKS_AHEAD + 1)
            frames = [controller.trace.frame_of(tick, world.frame_rate) for tick in ticks]
            world.movers.prefetch(frames, box_around(self.position, PREFETCH_REACH))
        with self._all_or_nothing():
            controller.tick(command)

    @property
    def position(self) -> Vec3:
        return self._controller.state.position

    @property
    def velocity(self) -> Vec3:
        return self._controller.state.velocity

    @property
    def heading(self) -> float:
        return self._controller.state.heading

    @property
    def height(self) -> float:
        return self._controller.state.height

    @property
    def flags(self) -> Flags:
        return Flags(self._controller.state.flag_bits)

    @property
    def state(self) -> str:
        return self._controller.state.activity

    @property
    def clip(self) -> str:
        return self._controller.state.clip

    @property
    def is_grounded(self) -> bool:
        return self._controller.state.grounded

    @property
    def is_on_wall(self) -> bool:
        return self._controller.state.on_wall

    @property
    def trace(self) -> Trace:
        """Every tick so far. It grows as the character runs."""
        return self._controller.trace

    def jump(self, speed: float) -> bool:
        """Jump, if there is ground or coyote time."""
        return self.call("jump", speed)

    def wall_jump(self, speed: float, push: float) -> bool:
        """Jump off the wall that is touched, if there is one."""
        return self.call("wall_jump", speed, push)

    def climb_ledge(self) -> bool:
        """Climb the ledge that is held, or the one along the last tick's input."""
        return self.call("climb_ledge")

    def set_height(self, height: float, seconds: float = 0) -> float:
        """Make this the standing height, at once or over a time. Gives the height reached now."""
        self.call("set_height", height, seconds)
        return self.height

    def find_ledge(self, look_ahead: float) -> Ledge | None:
        """The ledge along the last tick's input."""
        distance = checks.number(look_ahead, "look_ahead", 0, LONGEST)
        probe = ledges.detect(self._controller.context, distance) if self._settings.climb else None
        return probe.ledge if probe else None

    def can_step_down(self, distance: float) -> bool:
        """Whether there is ground within a distance below the feet."""
        capsule = self._controller.context.capsule
        reach = checks.number(distance, "distance", 0, checks.FARTHEST)
        reach = min(
            reach,
            max(0.0, self.position[2] - self._controller.world.lowest_in(capsule.level))
            + self.height,
        )
        return self.is_grounded or stand_near(capsule, self.position, reach) is not None

    def call(self, name: str, *arguments: float) -> bool:
        """Any move that an ability lets scripts ask for. Whether it happened."""
        call = checked_call(name, list(arguments), self._settings)
        with self._all_or_nothing():
            return self._controller.call(call)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """An ability that fails leaves the character at its last whole tick."""
        try:
            yield
        except AbilityError:
            self._controller.rewind(len(self.trace.commands))
            raise


def checked_world(world: Any) -> World:
    if not isinstance(world, World):
        raise TraverseError(f"world must come from load_world(), not be {checks.shown(world)}")
    return world
