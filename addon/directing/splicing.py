"""Put new commands in place of a part of a take, for notes that know their own inputs.

Only that part is simulated. The old states follow it as they were, later or earlier, so the
result says what the take should now do. The solver then replays it from the splice on, and mends
whatever no longer works, such as a jump to a platform that has moved on.
"""

import dataclasses
import math

import numpy as np

from ..core.errors import TraverseError
from ..kinematics.capsule import Surface
from ..simulation.controller import Controller
from ..simulation.trace import Trace
from .beats import moves_of
from .plans import Plan, Source, Splice
from .shooting import ACCEPTED


def controller_at(source: Source, tick: int) -> Controller:
    """To go on from a tick of the take. Its trace is a copy of the take's up to there."""
    old = source.trace
    before = dataclasses.replace(
        old,
        commands=old.commands[:tick],
        states=old.states[: tick + 1],
        events=old.events_in(0, tick + 1),
        probes=old.probes[: tick + 1],
        touches=old.touches[: tick + 1],
    )
    return Controller.after(source.world, before)


def spliced(
    source: Source, ticks: range, new: Trace, note: str = "", is_open: bool = False
) -> Plan:
    """`new` is from `controller_at`, and ends with the commands that replace those `ticks`.

    With `is_open` it ends somewhere else, and the solver brings the next run back from there.
    """
    old, splice = source.trace, Splice(ticks.start, ticks.stop, len(new.commands))
    _check_moves(source, splice, new)
    if not is_open:
        _rejoin(source, splice, new)
    shift, later = splice.new_stop - splice.old_stop, slice(ticks.stop + 1, None)
    events = old.events_in(ticks.stop + 1, len(old.states))
    trace = dataclasses.replace(
        new,
        commands=new.commands + old.commands[ticks.stop :],
        states=new.states + old.states[later],
        events=new.events + [each._replace(tick=each.tick + shift) for each in events],
        probes=new.probes + old.probes[later],
        touches=new.touches + old.touches[later],
    )
    said = ". ".join(filter(None, [source.note, note]))
    result = Source(trace, source.world, source.is_in_place, note=said, splice=splice)
    # The beats are the same ones in the same order, but for a stop that comes or goes.
    pins = (
        min((each.tick for each in alike), key=lambda tick: abs(splice.old_tick(tick) - beat.tick))
        for beat in source.beats
        if beat.tick in source.pins
        and (alike := [each for each in result.beats if each.type == beat.type])
    )
    return dataclasses.replace(result, pins=frozenset(pins)).plan()


def _check_moves(source: Source, splice: Splice, new: Trace) -> None:
    was, now = (
        [event.type for event in moves_of(trace) if splice.first < event.tick <= stop]
        for trace, stop in ((source.trace, splice.old_stop), (new, splice.new_stop))
    )
    if was != now:
        odd = [f"add a {each}" for each in now if each not in was]
        odd += [f"lose the {each}" for each in was if each not in now]
        what = odd[0].replace("_", " ") if odd else "make other moves"
        raise TraverseError(f"it would {what}")


def _rejoin(source: Source, splice: Splice, new: Trace) -> None:
    place = source.anchors.of(splice.old_stop)(
        new.frame_of(splice.new_stop, source.world.frame_rate)
    )
    away = math.dist(place, new.states[-1].position)
    # What moves may have carried it anywhere, and then only the solver can say.
    if away > ACCEPTED and not source.world.movers:
        cause = obstacle_met(new, range(splice.first, splice.new_stop))
        raise TraverseError(", and ".join(filter(None, [f"it would end {away:.2f} m off", cause])))
    # A platform is elsewhere by now. The solver allows for that, if the old path has no break.
    gap = np.subtract(source.trace.states[splice.old_stop].position, new.states[-1].position)
    for tick in range(splice.first + 1, splice.new_stop + 1):
        state, weight = new.states[tick], (tick - splice.first) / (splice.new_stop - splice.first)
        x, y, z = (state.position + weight * gap).tolist()
        state.position = x, y, z


def obstacle_met(trace: Trace, ticks: range) -> str:
    """In words: the first wall that it touches, if any."""
    touches = (touch for tick in ticks for touch in trace.touches[tick + 1])
    walls = (touch.object for touch in touches if touch.surface is Surface.WALL)
    return next((f'"{each}" is in the way' for each in walls), "")
