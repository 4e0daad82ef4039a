"""The capsule between two ticks, for what is drawn while a trace is still growing."""

from typing import NamedTuple

from ..core.vectors import Vec3, blend
from ..simulation.trace import Trace


class CapsulePose(NamedTuple):
    position: Vec3
    heading: float
    height: float


def pose_at(trace: Trace, tick: float) -> CapsulePose:
    """The capsule part of the way from one tick to the next."""
    index = min(max(int(tick), 0), len(trace.commands))
    before, after = trace.states[index], trace.states[min(index + 1, len(trace.commands))]
    share = min(max(tick - index, 0.0), 1.0)
    if before.respawns != after.respawns:
        share = 0.0
    return CapsulePose(
        blend(before.position, after.position, share),
        before.heading + (after.heading - before.heading) * share,
        before.height + (after.height - before.height) * share,
    )
