"""Have a take face some way on some of its ticks. Its path stays as it is."""

import math
from collections.abc import Sequence

import numpy as np

from ..collision.world import World
from ..core.errors import TraverseError
from ..core.vectors import BEHIND, STILL, Floats, Vec2, facing, heading_of, turn_between
from ..replay.divergence import APART
from ..replay.rerun import rerun
from ..simulation.commands import rounded_direction
from ..simulation.trace import Trace
from .beats import stretches_of


def faced_ticks(trace: Trace) -> list[range]:
    commands = trace.commands
    return list(stretches_of(range(len(commands)), lambda tick: commands[tick].face != STILL))


def towards(trace: Trace, ticks: range, points: Floats) -> list[Vec2]:
    """It keeps its last direction while a point is inside its capsule, or it would spin."""
    directions = [STILL]
    for tick, (x, y, _) in zip(ticks, points.tolist(), strict=True):
        u, v, _ = trace.states[tick].position
        is_clear = math.hypot(x - u, y - v) > trace.settings.radius
        directions.append(rounded_direction(x - u, y - v) if is_clear else directions[-1])
    directions, heading = directions[1:], trace.states[ticks.start].heading
    # It sets off to the left for long enough that the left is the shorter way round.
    if (
        directions[0] != STILL
        and (turn := turn_between(heading, heading_of(*directions[0]))) < -BEHIND
    ):
        step = trace.settings.turn_speed / trace.tick_rate
        count = min(math.ceil((360 - BEHIND + turn) / max(step, 1e-6)), len(directions))
        directions[:count] = [rounded_direction(*facing(heading + BEHIND))] * count
    return directions


def as_played(trace: Trace, ticks: Floats, slack: float) -> list[Vec2]:
    """The direction that it faced on the nearest tick to each of these on which it faced one.

    A range is on whole frames and a press is not. So an end that is within `slack` ticks of where
    the button went down or up stays there.
    """
    known = np.array([tick for each in faced_ticks(trace) for tick in each])
    if not len(known):
        return [STILL] * len(ticks)
    nearest = known[np.interp(ticks, known, range(len(known))).round().astype(int)]
    directions = [trace.commands[tick].face for tick in nearest.tolist()]
    if len(played := np.flatnonzero(np.abs(nearest - ticks) <= 0.5)):
        for margin in (range(played[0]), range(played[-1] + 1, len(ticks))):
            if len(margin) <= slack:
                directions[margin.start : margin.stop] = [STILL] * len(margin)
    return directions


def with_directions(trace: Trace, world: World, directions: Sequence[Vec2]) -> Trace:
    """There is one for each command."""
    commands = [c._replace(face=face) for c, face in zip(trace.commands, directions, strict=True)]
    if commands == trace.commands:
        return trace
    faced = rerun(trace, world, trace.settings, commands)
    for tick, (old, new) in enumerate(zip(trace.states, faced.states, strict=True)):
        if math.dist(old.position, new.position) > APART:
            raise TraverseError(
                f"it would leave its path on frame {trace.frame_of(tick, world.frame_rate):.0f}, "
                "where it makes a move that goes the way that it faces"
            )
    return faced
