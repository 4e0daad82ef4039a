"""The note that gives a climb, a vault or any other mode a length."""

import math

import numpy as np

from ..core import checks
from ..core.errors import TraverseError
from ..core.vectors import Floats
from ..replay.stretches import clock_of, resampled, stretch_of, with_stretch
from ..simulation import registry, time_scale
from ..simulation.ability import Mode
from ..simulation.time_scale import Stretch
from ..simulation.trace import Trace
from .beats import SHORTEST_MOVE, Beat, end_of_move
from .holds import check_length
from .outcomes import frames_in_words
from .plans import Plan, Source
from .splicing import controller_at, spliced
from .timing import EASE_MARGIN

MOST_HURRIED = 10
"""Times as fast. The middle of the move goes faster still."""


def set_length(source: Source, beat: Beat, length: float) -> Plan:
    """In frames. All that follows moves in time, as after a hold."""
    if beat.length is None or beat.event is None:
        raise TraverseError(
            f"{beat.name} starts no climb, vault or like move, so it has no length to set"
        )
    trace, plan = source.trace, source.plan()
    rate, first = trace.tick_rate, beat.event.tick
    ticks = range(first, first + end_of_move(trace, beat, source.world.frame_rate) - beat.tick)
    commands, count = trace.commands[first : ticks.stop], plan.tick_on(plan.frame + length)
    old_clock = clock_of(stretch_of(commands[0]), len(ticks), rate)
    natural = round(old_clock[-1] * rate)
    name = f"{beat.name} cannot last {frames_in_words(length)}"
    if count < (least := max(SHORTEST_MOVE, math.ceil(natural / MOST_HURRIED))):
        shortest = math.ceil(10 * (plan.frame_of(least) - plan.frame) - 1e-6) / 10
        raise TraverseError(f"{name}: the shortest is {shortest:g}")
    check_length(plan, count - len(ticks))

    # The last tick is a natural one, so that the move ends on it. A rule that looks at where the
    # tick before that began, as a ladder's does for its top, may need two.
    for trail in (1, 2):
        stretch = _stretch(trace, ticks, old_clock, count, trail) if count != natural else None
        new = resampled(commands, old_clock, clock_of(stretch, count, rate))
        controller = controller_at(source, first)
        for command in [with_stretch(new[0], stretch), *new[1:]]:
            controller.tick(command)
        activities = [state.activity for state in controller.trace.states[first:]]
        if activities[-2:] == [trace.states[tick].activity for tick in (first, ticks.stop)]:
            with checks.error_context(name):
                return spliced(source, ticks, controller.trace)
    lasted = activities.count(activities[0])
    cause = (
        f"after {plan.frame_of(lasted) - plan.frame:.1f}" if lasted < count else "in another way"
    )
    raise TraverseError(f"{name}: at that pace it ends {cause}")


def _stretch(trace: Trace, ticks: range, clock: Floats, count: int, trail: int) -> Stretch:
    """Its ramps are as long as the character needs for such a change of speed."""
    rate, settings, began = trace.tick_rate, trace.settings, trace.states[ticks.start]
    natural, seconds = round(clock[-1] * rate) / rate, count / rate
    mode, lead = registry.declared(Mode)[began.activity], 0.0
    if mode.leap_time and seconds > natural:
        leap = checks.number(mode.leap_time(began, settings), "leap_time")
        lead = max(min(leap, natural - SHORTEST_MOVE / rate), 0.0)

    def ramp(tick: int) -> float:
        state = trace.states[min(tick, ticks.stop - 1)]
        speed = math.dist(state.velocity, state.base_velocity) / time_scale.MEMORY.read(state).scale
        change = speed * max(1.0, natural / seconds)
        return min(EASE_MARGIN * change / (settings.least_acceleration or 1), natural)

    led = ticks.start + int(np.searchsorted(clock, lead)) + 1
    return Stretch(natural, seconds, lead, ramp(led), ramp(ticks.stop), trail / rate)
