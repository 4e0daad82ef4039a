"""Play a route."""

import math
from dataclasses import dataclass

from ..collision.world import World
from ..movement import checks
from ..movement.commands import SPRINT, Command, rounded_move
from ..movement.controller import Controller
from ..movement.trace import Trace
from .expectations import Verdict
from .route import FLAG_BITS, Route, Step
from .targets import Target

ARRIVED = 0.1


@dataclass(frozen=True)
class Outcome:
    trace: Trace
    verdicts: list[Verdict]
    """One for each `until`, then one for each expectation."""

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts)


def run_route(route: Route, world: World) -> Outcome:
    with checks.place("start"):
        controller = Controller(world, route.settings, route.start, route.frame)
    trace, verdicts = controller.trace, []
    for index, step in enumerate(route.steps):
        came = run_step(controller, step)
        if step.until:
            detail = f"{'came at' if came else 'had not come by'} {trace.duration:.2f} s"
            name = f"steps[{index}] until {step.until}"
            verdicts.append(Verdict(name, came, detail, len(trace.commands)))
    verdicts += [expected.judge(trace, world.frame_rate) for expected in route.expectations]
    return Outcome(trace, verdicts)


def run_step(controller: Controller, step: Step) -> bool:
    """Run a step, and say whether its `until` ended it."""
    for call in step.command.calls:
        controller.call(call)
    command = Command(step.command.move, step.command.buttons)
    events = controller.trace.events
    for _ in range(step.ticks):
        if step.toward:
            steered = _steer(controller, step.toward, command.buttons)
            if steered is None:
                break
            command = steered
        known = len(events)
        controller.tick(command)
        if step.until and (
            controller.state.flag_bits & FLAG_BITS.get(step.until, 0)
            or any(event.type == step.until for event in events[known:])
        ):
            return True
    return False


def _steer(controller: Controller, target: Target, buttons: int) -> Command | None:
    state, settings = controller.state, controller.trace.settings
    distance, (x, y, _) = target.measure(state, settings.radius, controller.frame)
    if distance <= ARRIVED:
        return None
    dx, dy = x - state.position[0], y - state.position[1]
    # Ease off within a tick's travel, so that a fast character does not jump over the target.
    speed = settings.sprint_speed if buttons & SPRINT else settings.walk_speed
    scale = max(math.hypot(dx, dy), speed / settings.tick_rate, 1e-9)
    return Command(rounded_move(dx / scale, dy / scale), buttons)
