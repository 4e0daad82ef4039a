"""Steer a controller, and count the ticks that it takes."""

import math

from ..core.vectors import STILL, Place, Vec2, Vec3
from ..simulation.commands import Command, rounded_move, shared_buttons
from ..simulation.controller import Checkpoint, Controller
from ..simulation.state import State

EXACT = 5e-4
STUCK_TIME = 0.4


class Meter:
    """Work done, in ticks. Unlike seconds, they give a budget that is the same each time."""

    def __init__(self) -> None:
        self.ticks: float = 0


class Steering:
    def __init__(self, controller: Controller, meter: Meter) -> None:
        self.controller, self.meter = controller, meter
        self.trace, self.settings = controller.trace, controller.trace.settings
        self.is_crouching = False
        """Crouch is then held along with every other input."""
        is_faster = self.settings.sprint_speed > self.settings.walk_speed
        self.fastest = ("sprint",) if is_faster else ()
        """The buttons for its top speed."""
        self.grab = ("climb",) if self.settings.climb else ()
        """Those for catching a ledge."""

    @property
    def state(self) -> State:
        return self.controller.state

    def checkpoint(self) -> Checkpoint:
        return self.controller.checkpoint()

    def restore(self, checkpoint: Checkpoint) -> None:
        self.controller.restore(checkpoint)

    def ticks(self, seconds: float) -> int:
        return math.ceil(seconds * self.settings.tick_rate)

    def tick(self, wish: Vec2 = STILL, *held: str) -> State:
        buttons = shared_buttons(*held, "crouch") if self.is_crouching else shared_buttons(*held)
        self.play(Command(rounded_move(*wish), buttons))
        return self.controller.state

    def play(self, command: Command) -> None:
        self.meter.ticks += 1
        self.controller.tick(command)

    def wait(self, seconds: float) -> None:
        for _ in range(self.ticks(seconds)):
            self.tick()

    def top_speed(self, *held: str) -> float:
        return self.settings.gait_speed(held, self.state.crouched and self.state.grounded)

    def way_to(self, point: Vec3) -> tuple[float, float, float]:
        """The direction in plan to a point, and the distance."""
        dx, dy = point[0] - self.state.position[0], point[1] - self.state.position[1]
        away = math.hypot(dx, dy)
        return (dx / away, dy / away, away) if away else (0.0, 0.0, 0.0)

    def come_to_rest(self, may_fall: bool = True) -> bool:
        for _ in range(self.ticks(5)):
            if self.state.grounded and not any(self.state.input_velocity):
                return True
            if not (self.tick().grounded or may_fall):
                break
        return False

    def go_to(
        self, point: Vec3 | Place, within: float, stop: bool, held: tuple[str, ...] = ()
    ) -> bool:
        """Walk to a place in plan. False if the way is blocked, or leads off an edge."""
        settings, nearest, waited = self.settings, math.inf, 0
        patience = self.ticks(
            STUCK_TIME + 2 * settings.sprint_speed / (settings.least_acceleration or 1)
        )
        while waited < patience and self.state.grounded:
            x, y, away = self.way_to(point(self.controller.frame) if callable(point) else point)
            speed = math.hypot(*self.state.input_velocity)
            if away <= (within if stop else max(within, 0.6 * speed / settings.tick_rate)):
                if not (stop and speed):
                    return True
                self.tick()
                continue
            nearest, waited = (away, 0) if away < nearest - EXACT / 4 else (nearest, waited + 1)
            wanted = top = self.top_speed(*held) or 1.0
            if stop:
                wanted = min(
                    top,
                    math.sqrt(settings.least_acceleration * away),
                    away * settings.tick_rate / 2,
                )
            self.tick((x * wanted / top, y * wanted / top), *held)
        return False
