"""The moments of a take that can be directed, and what to call them."""

import itertools
import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..core.vectors import STILL, Vec3
from ..replay.divergence import ledge_taken
from ..simulation import registry, time_scale
from ..simulation.ability import Mode
from ..simulation.state import State
from ..simulation.trace import Event, Trace

START, STOP, END = "start", "stop", "end"
CROUCH, STAND = "crouch", "stand"
WAYPOINT = "waypoint"
"""A point of a run that an edit goes through. It is not listed with the beats."""
INVOLUNTARY = ("respawn", "crush")
"""Beats that follow from what comes before them, and so have no place of their own."""
SHORTEST_STOP = 0.05
"""In seconds. Anything shorter is a change of keys."""
SHORTEST_MOVE = 3
"""In ticks. A mode that is over sooner has no middle to slow or hurry."""
SHORTEST_BLOCK, STILL_SPEED = 0.5, 0.02
TITLES = {"climb_end": "Top of the climb", "land": "Landing", WAYPOINT: "Run"}


class Beat(NamedTuple):
    type: str
    frame: float
    position: Vec3
    """Of the feet."""
    object: str
    """What it stands on, holds or pushes off. Empty in mid-air."""
    tick: int
    """Of the state that is at `position`."""
    event: Event | None = None
    height: float | None = None
    """A jump's rise."""
    is_boosted: bool = False
    """It is higher or faster than the character can do."""
    length: float | None = None
    """In frames, of the climb, vault or other mode that starts here."""

    @property
    def title(self) -> str:
        return TITLES.get(self.type) or self.type.replace("_", " ").capitalize()

    @property
    def name(self) -> str:
        return f"the {self.title.lower()} on frame {round(self.frame)}"

    @property
    def excess(self) -> str:
        """What a boost gives it."""
        return "faster than a player can go" if self.length else "higher than a player can jump"


def beats_of(trace: Trace, frame_rate: float) -> list[Beat]:
    moves = [_of_event(trace, event, frame_rate) for event in moves_of(trace)]
    marked = [beat_on(trace, 0, frame_rate, START), *moves]
    marked.append(beat_on(trace, len(trace.commands), frame_rate, END))
    boosts = {event.tick - 1 for event in trace.events if event.type == "boost"}
    lengths, stances = _lengths(trace), list(_stances(trace))
    beats = []
    for beat, later in itertools.pairwise(marked):
        if (height := _rise(trace, beat, later)) is not None:
            beat = beat._replace(height=height, is_boosted=beat.tick in boosts)
        elif beat.event in lengths:
            length = lengths[beat.event] / trace.tick_rate * frame_rate
            beat = beat._replace(length=length, is_boosted=beat.event.tick in boosts)
        between = [(tick, STOP) for tick in _stops(trace, beat.tick, later.tick)]
        between += stances[bisect_left(stances, (beat.tick,)) : bisect_left(stances, (later.tick,))]
        between.sort(key=lambda each: each[0])
        beats += [beat, *(beat_on(trace, tick, frame_rate, kind) for tick, kind in between)]
    return [*beats, marked[-1]]


def end_of_move(trace: Trace, beat: Beat, frame_rate: float) -> int:
    """The tick that a beat's length takes it to."""
    return beat.tick + round((beat.length or 0) / frame_rate * trace.tick_rate)


def moves_of(trace: Trace) -> list[Event]:
    return trace.legend.beats_among(trace.events)


def beat_on(trace: Trace, tick: int, frame_rate: float, kind: str = WAYPOINT) -> Beat:
    frame, position = trace.frame_of(tick, frame_rate), trace.states[tick].position
    return Beat(kind, frame, position, object_at(trace, tick), tick)


def _of_event(trace: Trace, event: Event, frame_rate: float) -> Beat:
    tick = event.tick - trace.legend.events[event.type].at_start
    return beat_on(trace, tick, frame_rate, event.type)._replace(event=event)


def object_at(trace: Trace, tick: int) -> str:
    """In coyote time, that is what it has just left."""
    state = trace.states[tick]
    if state.ledge:
        return ledge_taken(trace, tick) or ""
    is_remembered = not state.grounded and (state.ground_coyote or state.wall_coyote)
    back = math.ceil(trace.settings.coyote_time * trace.tick_rate) if is_remembered else 0
    touched = (each for each in reversed(trace.touches[max(0, tick - back) : tick + 1]) if each)
    return next((touches[0].object for touches in touched), "")


def is_running(state: State) -> bool:
    """On the ground, and free to go where the input says."""
    return state.grounded and state.activity not in registry.declared(Mode)


def is_flying(state: State) -> bool:
    """In the air, and free to steer."""
    return not (state.grounded or state.activity in registry.declared(Mode))


def is_at_rest(state: State) -> bool:
    return state.input_velocity == STILL and is_running(state)


def is_holding(state: State) -> bool:
    """Still, in a state that it can stay in, such as a hang, and whose length is not set."""
    mode = registry.declared(Mode).get(state.activity)
    return bool(mode and mode.can_rest and not time_scale.is_scaled(state)) and (
        state.is_on_ledge or math.dist(state.velocity, state.base_velocity) < STILL_SPEED
    )


def is_along_a_wall(state: State) -> bool:
    """As in a wall run."""
    if not state.ledge or state.is_on_ledge:
        return False
    (x, y), (nx, ny, _) = state.input_velocity, state.ledge.normal
    return abs(x * ny - y * nx) > max(STILL_SPEED, 2 * abs(x * nx + y * ny))


def is_cut_off(trace: Trace, beat: Beat) -> bool:
    """Whether it is the end of a take, and off the ground."""
    return beat.type == END and not trace.states[beat.tick].grounded


def stretches_of(ticks: range, holds: Callable[[int], object]) -> Iterator[range]:
    """Over which it gives one true value."""
    for is_held, group in itertools.groupby(ticks, holds):
        if is_held:
            stretch = list(group)
            yield range(stretch[0], stretch[-1] + 1)


def blocked_among(trace: Trace, ticks: range) -> set[int]:
    """Those on which it pushes at a wall and gets nowhere, for long enough to be a stop."""

    def is_blocked(tick: int) -> bool:
        before, after = trace.states[tick : tick + 2]
        is_pushing = trace.commands[tick].wish_direction != STILL and is_running(before)
        return is_pushing and math.dist(after.velocity, after.base_velocity) < STILL_SPEED

    stretches = stretches_of(ticks, is_blocked)
    shortest = SHORTEST_BLOCK * trace.tick_rate
    return {tick for each in stretches if len(each) >= shortest for tick in each}


def _stops(trace: Trace, first: int, last: int) -> Iterator[int]:
    """Sliding to a halt after a landing is part of the landing."""
    has_run, rested = False, 0
    shortest = math.ceil(SHORTEST_STOP * trace.tick_rate)
    blocked = blocked_among(trace, range(first, last))
    for tick in range(first, last):
        state = trace.states[tick]
        if tick in blocked:
            yield from [tick] * has_run
            has_run = False
        elif trace.commands[tick].wish_direction != STILL:
            has_run, rested = has_run or is_running(state), 0
        elif has_run and is_at_rest(state) and (rested := rested + 1) == shortest:
            has_run = False
            yield tick - shortest + 1


def _stances(trace: Trace) -> Iterator[tuple[int, str]]:
    """The last tick before each crouch and each standing up that the button makes on the ground.

    A crouch on the take's first tick is part of its start.
    """
    states, since = trace.states, 0
    for event in (each for each in trace.events if each.type in (CROUCH, STAND)):
        tick = event.tick - 1
        crouched = (
            states[event.tick : event.tick + 1]
            if event.type == CROUCH
            else states[since : event.tick]
        )
        is_meant = any(is_running(each) and CROUCH in each.buttons for each in crouched)
        if tick and is_meant and is_running(states[tick]) and is_running(states[event.tick]):
            yield tick, event.type
        since = event.tick


def _lengths(trace: Trace) -> dict[Event, int]:
    """The ticks that each mode lasts, by the event that starts it: the last one on its tick."""
    states, modes = trace.states, registry.declared(Mode)
    starts: list[Event] = []
    for event in {event.tick: event for event in moves_of(trace)}.values():
        before, now = (state.activity for state in states[event.tick - 1 : event.tick + 1])
        # One dash can follow another with no tick between them.
        if now in modes and (now != before or (starts and starts[-1].type == event.type)):
            starts.append(event)
    lengths, stops = {}, [*(event.tick for event in starts[1:]), len(trace.commands)]
    for event, stop in zip(starts, stops, strict=False):
        mode = states[event.tick].activity
        end = next((n for n in range(event.tick, stop) if states[n].activity != mode), stop)
        if end - event.tick >= SHORTEST_MOVE:
            lengths[event] = end - event.tick
    return lengths


def _rise(trace: Trace, beat: Beat, later: Beat) -> float | None:
    """From the speed that it leaves with, since a ceiling or the next move may cut it short."""
    if not (beat.event and beat.event.tick > beat.tick and trace.settings.gravity):
        return None
    state, gravity = trace.states[beat.event.tick], trace.settings.gravity
    if state.grounded or state.vertical_speed <= 0 or state.activity in registry.declared(Mode):
        return None
    flight = trace.states[beat.event.tick : later.tick + 1] or [state]
    top = max(flight, key=lambda each: each.position[2])
    return top.position[2] - beat.position[2] + max(top.vertical_speed, 0) ** 2 / (2 * gravity)


def described(beats: Sequence[Beat], index: int) -> str:
    """In plain words, such as "Jump, 3.1 m, frames 41 to 59"."""
    beat, frame = beats[index], round(beats[index].frame)
    if beat.length is not None:
        return f"{beat.title}, frames {frame} to {round(beat.frame + beat.length)}"
    if beat.height is None:
        return f"{beat.title}{f' on {beat.object}' * (beat.type == 'land')}, frame {frame}"
    later = beats[index + 1]
    reach = math.dist(beat.position[:2], later.position[:2])
    return f"{beat.title}, {reach:.1f} m, frames {frame} to {round(later.frame)}"
