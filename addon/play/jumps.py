"""How high and how far the last jump went, for a designer who is sizing a gap or a ledge."""

import math
from typing import NamedTuple

from ..simulation.state import JUMPING
from ..simulation.trace import Event, Trace


class Jump(NamedTuple):
    height: float
    """Of its highest point over the take-off, in metres."""
    length: float
    """Seen from above, in a straight line from the take-off to the landing."""


def last_jump(trace: Trace, tick: int) -> Jump | None:
    """The last that has ended by a tick, on the ground or on anything else that holds the body.

    Whatever is done in the air, such as a dash or a second jump, is part of it. A fall that began
    with no take-off is no jump, and nor is one that ends in a respawn.
    """
    end = take_off = None
    for event in reversed(trace.events_in(0, tick + 1)):
        if end and _is_take_off(trace, event):
            take_off = event
        if trace.legend.events[event.type].is_support:
            if take_off:
                break
            end = None if event.type == "respawn" else event
    if not (take_off and end):
        return None
    path = [state.position for state in trace.states[take_off.tick - 1 : end.tick + 1]]
    # A landing comes part of the way through its tick, and the run goes on for the rest.
    share = 1.0 if end.share is None else end.share
    landing = [a + (b - a) * share for a, b in zip(path[-2], path[-1], strict=True)]
    return Jump(max(z for *_, z in path) - path[0][2], math.dist(path[0][:2], landing[:2]))


def _is_take_off(trace: Trace, event: Event) -> bool:
    state = trace.states[event.tick]
    is_rising = state.activity == JUMPING and state.velocity[2] > state.base_velocity[2]
    return is_rising and trace.legend.events[event.type].is_beat
