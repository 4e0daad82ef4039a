"""Play a route."""

import math
from dataclasses import dataclass

from ..collision.world import World
from ..core import checks
from ..core.vectors import STILL
from ..core.work import quiet_collector
from ..simulation.commands import Buttons, Command, direction_to, rounded_move
from ..simulation.controller import Controller
from ..simulation.trace import Trace
from .expectations import Verdict
from .route import FLAG_BITS, Route, Step
from .targets import Bounds, Target

ARRIVED = 0.1


@dataclass(frozen=True)
class Outcome:
    trace: Trace
    verdicts: list[Verdict]
    """One for each `until`, then one for each expectation."""

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts)


@quiet_collector()
def run_route(route: Route, world: World) -> Outcome:
    with checks.error_context("start"):
        controller = Controller(world, route.settings, route.start, route.frame)
    trace, verdicts = controller.trace, []
    for index, step in enumerate(route.steps):
        came = run_step(controller, step)
        if step.until:
            detail = f"{'came at' if came else 'had not come by'} {trace.duration:.2f} s"
            name = f"steps[{index}] until {step.until}"
            verdicts.append(Verdict(name, came, detail, len(trace.commands)))
    verdicts += [expected.judge(trace, world) for expected in route.expectations]
    return Outcome(trace, verdicts)


def run_step(controller: Controller, step: Step) -> bool:
    """Run a step, and say whether its `until` ended it."""
    for call in step.command.calls:
        controller.call(call)
    command = step.command._replace(calls=())
    if not (step.toward or step.until or step.faced):
        for _ in range(step.ticks):
            controller.tick(command)
        return False
    events = controller.trace.events
    for _ in range(step.ticks):
        if step.toward:
            steered = _steer(controller, step.toward, command.buttons)
            if steered is None:
                break
            command = steered._replace(face=command.face)
        if step.faced:
            place = step.faced.top_on(controller.frame)
            command = command._replace(face=direction_to(place, controller.state.position))
        known = len(events)
        controller.tick(command)
        if step.until and (
            controller.state.flag_bits & FLAG_BITS.get(step.until, 0)
            or any(event.type == step.until for event in events[known:])
        ):
            return True
    return False


def _steer(controller: Controller, target: Target, buttons: Buttons) -> Command | None:
    state, settings = controller.state, controller.trace.settings
    distance, (x, y, z) = target.measure(state, settings.radius, controller.frame)
    if distance <= ARRIVED:
        return None
    dx, dy = x - state.position[0], y - state.position[1]
    away = math.hypot(dx, dy)
    # Ease off within a tick's travel, so that a fast character does not jump over the target.
    speed = settings.gait_speed(buttons)
    share = min(1.0, away * settings.tick_rate / speed) if speed else 1.0
    top = state.height if isinstance(target, Bounds) else 0.0
    if state.grounded and not -ARRIVED <= z - state.position[2] <= top + ARRIVED:
        # It is out of reach above or below. Stop there, or the character would circle it for ever.
        braking = math.sqrt(settings.least_acceleration * max(0.0, away - ARRIVED / 2))
        share = min(share, braking / speed) if speed else share
    return Command(rounded_move(dx * share / away, dy * share / away) if away else STILL, buttons)
