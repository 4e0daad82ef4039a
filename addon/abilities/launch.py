"""Launch pads, which throw the character to their targets."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..collision.roles import LAUNCH
from ..collision.triggers import Trigger
from ..core.vectors import STILL, Vec2, Vec3, along, between, dot, facing, unit
from ..kinematics.throws import throw_to
from ..navigation.drop_links import Drop
from ..navigation.jump_links import jump_range, jumps_at
from ..navigation.links import LONGEST_FLIGHT, steer_in_air
from ..navigation.moves import Move
from ..navigation.planner import Boundary, LinkCandidate, Planner
from ..routes.steering import Steering
from ..simulation.ability import Ability, EventType, Memory
from ..simulation.context import FASTEST, TickContext
from ..simulation.trace import Event

MOST_PASSES = 3
LEANS = (1.0, 0.7, 0.35)
"""The lengths of input that are tried in a flight, each in eight directions."""


class _Flight(NamedTuple):
    is_in_flight: bool = False
    is_on_pad: bool = False
    """It has not yet left the one that threw it."""
    time_left: float = 0.0
    held_back: Vec2 = STILL
    """Of the impulse, for the tick in which it gets to the target."""


MEMORY = Memory("launch", _Flight())


def _before_move(context: TickContext) -> None:
    """The rest of the tick in which it lands would take it past the target."""
    state, (is_in_flight, _, time_left, (u, v)) = context.state, MEMORY.read(context.state)
    if is_in_flight:
        context.impulse_drag, (x, y) = 0.0, state.impulse
        share = time_left / context.dt if 0 < time_left < context.dt else 1.0
        state.impulse = x * share + u, y * share + v
        held_back = x * (1 - share), y * (1 - share)
        MEMORY.update(state, time_left=max(0.0, time_left - context.dt), held_back=held_back)


def _after_move(context: TickContext) -> None:
    state, triggers = context.state, context.world.triggers
    pad = next((each for each in context.touched if each.owner.role == LAUNCH), None)
    if not (pad and triggers):
        MEMORY.update(state, is_on_pad=False)
    elif not MEMORY.read(state).is_on_pad:

        def target_after(seconds: float) -> Vec3:
            return triggers.target_of(pad, context.frame + seconds * context.world.frame_rate)

        throw = throw_to(state.position, target_after, pad.box[5], context.settings)
        if throw and math.hypot(*throw.velocity, throw.upward_speed) <= FASTEST:
            context.leave_ground()
            context.end_mode()
            context.stop()
            context.launch(throw.upward_speed)
            context.emit("launch", name=pad.owner.name)
            state.impulse = context.capsule.in_plane(*throw.velocity)
            state.turning_to = unit(state.impulse)
            MEMORY.update(state, is_in_flight=True, is_on_pad=True, time_left=throw.seconds)


def _on_event(context: TickContext, event: Event) -> None:
    """It lands at the speed of the input, or it would slide off a small target."""
    state = context.state
    if event.type == "land" and MEMORY.read(state).is_in_flight:
        (x, y), speed = state.wish_direction, context.gait_speed()
        state.input_velocity = x * speed, y * speed


@dataclass(frozen=True)
class Bend:
    """Step onto a pad, and lean on the input all the way."""

    start: Vec3
    way: Vec2
    lean: Vec2

    def play(self, steering: Steering) -> bool:
        was_thrown = False
        for _ in range(steering.ticks(LONGEST_FLIGHT)):
            state = steering.tick(self.lean, "sprint") if was_thrown else steering.tick(self.way)
            if was_thrown and not MEMORY.read(state).is_on_pad:
                return steer_in_air(steering, self.lean, ("sprint",))
            was_thrown = MEMORY.read(state).is_in_flight
        return False


def _pads_ahead(planner: Planner, boundary: Boundary) -> list[Trigger]:
    ahead = along(boundary.footing.position, boundary.way, planner.surfaces.cell)
    return planner.triggers_near(ahead, planner.settings.radius, LAUNCH)


def _candidates(planner: Planner, boundary: Boundary) -> Iterator[LinkCandidate]:
    start, triggers = boundary.footing.position, planner.surfaces.world.triggers
    ahead = _pads_ahead(planner, boundary)
    for pad in planner.triggers_near(start, jump_range(planner), LAUNCH):
        assert triggers
        target, (x0, y0, z0, x1, y1, z1) = triggers.target_of(pad, 0), pad.box
        aim = (x0 + x1) / 2, (y0 + y1) / 2, min(max(start[2], z0 - planner.settings.height / 2), z1)
        if pad in ahead and boundary.wall is None:
            step = planner.playing(boundary, Drop(start, boundary.way))
            yield LinkCandidate(boundary, ("launch",), target, [("step", step)])
            if planner.is_among_first(("bend", pad.box)):
                yield from _bends(planner, boundary, target)
        elif dot(between(start, aim), boundary.way) > 0:
            yield from jumps_at(planner, boundary, aim, "launch", target)


def _bends(planner: Planner, boundary: Boundary, target: Vec3) -> Iterator[LinkCandidate]:
    for share, angle in itertools.product(LEANS, range(0, 360, 45)):
        x, y = planner.capsule.in_plane(*facing(angle))
        bend = Bend(boundary.footing.position, boundary.way, (x * share, y * share))
        play = planner.playing(boundary, bend)
        yield LinkCandidate(boundary, ("launch",), target, [(bend, play)], 1.0, is_aimed=False)


def _passes(planner: Planner, boundary: Boundary, _goal: Vec3) -> Iterator[Drop]:
    for pad in _pads_ahead(planner, boundary):
        if planner.is_among_first(("pass", pad.box, boundary.way), MOST_PASSES):
            yield Drop(boundary.footing.position, boundary.way)


# fmt: off
PARTS = (
    MEMORY,
    EventType("launch", "A pad, the `object`, throws it", is_keyed=True, is_support=True),
    Move("launch", rank=3, color=(250, 215, 60), candidates=_candidates, passes=_passes),
)
# fmt: on

ABILITY = Ability(
    "launch",
    "Launch Pad",
    PARTS,
    role=LAUNCH,
    before_move=_before_move,
    after_move=_after_move,
    on_event=_on_event,
    on_support=lambda context: MEMORY.forget(context.state),
    on_reset=lambda context: MEMORY.update(context.state, is_in_flight=False),
)
