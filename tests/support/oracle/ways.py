"""Whether a way that an answer gives replays, and does what the answer says.

Where a meaning leaves room, the way has the benefit of the doubt.
"""

import math

import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.formats.settings import settings_to_dict
from bl_ext.user_default.traverse.addon.formats.traces import steps_of

from .play import LONGEST_FLIGHT, is_in_the_air
from .questions import WINDOW
from .shapes import capsule_gaps

SLACK = 0.02
"""In metres."""
NEAR_A_TRAP = 1.0
"""In metres."""
MOVE_EVENTS = {"jump", "climb", "ladder", "launch", "swim", "vault", "slide"}
MOVE_EVENTS |= {"wall_jump", "air_jump", "dash", "wall_run"}
"""Each has the name of its move."""


def faults_of(level, world, question, verdict):
    """Each is a kind and what is wrong."""
    way = verdict.trace
    route = {**level.route, "steps": steps_of(way.commands)}
    if "moves" in question.terms:  # Only a limit on the moves may change the settings.
        route |= settings_to_dict(way.settings)
    trace = api.simulate(route, world)
    if [each.position for each in trace.states] != [each.position for each in way.states]:
        yield "way does not replay", "its inputs give another path from the question's start"
    elif question.kind == "inside":
        yield from _way_out(level, world, route, trace)
    elif question.kind == "no_traps":
        ends = trace.states[min(verdict.tick, len(way.commands))], trace.states[-1]
        away = min(math.dist(end.position, each) for end in ends for each in verdict.places)
        if away > NEAR_A_TRAP:
            yield "way misses its place", f"it ends {away:.2f} m from any of the traps"
    else:
        yield from _way_there(world, question, route, trace, verdict.tick)


def _way_there(world, question, route, trace, tick):
    terms, radius = question.terms, trace.settings.radius
    there = np.flatnonzero(question.place.is_reached(trace.states, radius, SLACK))
    if not len(there):
        yield "way misses its place", "it never gets there"
        return
    # One that only shows a place to be reachable at all owes nothing after it gets there.
    states = trace.states if question.kind == "reachable" else trace.states[: there[0] + 1]
    if question.avoided and (gap := capsule_gaps(question.avoided, states, radius).min()) < -SLACK:
        yield "way touches what it avoids", f"by {-gap:.2f} m"
    made = {event.type for event in trace.events} & MOVE_EVENTS
    if barred := made.difference(terms.get("moves", made)):
        yield "way makes a barred move", ", ".join(sorted(barred))
    if question.kind != "reachable":
        return
    if trace.respawn_ticks:
        yield "way dies", f"on tick {trace.respawn_ticks[0]}"
    elif all(each.respawn_ticks for each in _endings(world, route, trace)):
        yield "way dies", "it ends in the air, and the fall from there kills"
    if (seconds := there[0] / trace.tick_rate) > terms.get("before", math.inf):
        yield "way is late", f"it gets there at {seconds:.2f} s"
    if (fall := _furthest_fall(trace)) > terms.get("fall", math.inf) + SLACK:
        yield "way falls too far", f"{fall:.2f} m"
    if wanted := terms.get("window", WINDOW):
        # The presses of a flight that passes the place are for passing it, and not for landing.
        left = max((n for n, state in enumerate(states[:tick]) if state.grounded), default=0)
        buffered = math.ceil(trace.settings.jump_buffer * trace.tick_rate) + 1
        passing = () if question.place.solid else range(left - buffered, tick)
        for window in api.timing_windows(trace, world):
            if window.tick not in passing and window.seconds < wanted - 1e-6:
                said = f"{window.type} on tick {window.tick} has {window.seconds:.3f} s"
                yield "way is too tight", said
                break


def _furthest_fall(trace):
    """From what last bore it up to the ground, which is the least that a fall can mean."""
    pushes = {event.tick for event in trace.events if event.type in MOVE_EVENTS}
    furthest, left = 0.0, trace.states[0].position[2]
    for tick, state in enumerate(trace.states):
        if state.grounded:
            furthest = max(furthest, left - state.position[2])
        if state.activity != "JUMPING" or state.clip == "wall_slide" or tick in pushes:
            left = state.position[2]
    return furthest


def _endings(world, route, trace):
    """The way until it is down, with its last input and with none."""
    if not is_in_the_air(trace.states[-1]):
        yield trace
        return
    for move in {trace.commands[-1].wish_direction if trace.commands else (0, 0), (0, 0)}:
        more = {"seconds": LONGEST_FLIGHT, "move": list(move), "until": "grounded"}
        yield api.simulate({**route, "steps": [*route["steps"], more]}, world)


def _way_out(level, world, route, trace):
    if any(event.type == "respawn" and not event.object for event in trace.events):
        return
    if level.bounds.distance([state.position for state in trace.states]).max() <= 0:
        yield "way stays inside", "its feet never leave the bounds"
        return
    for whole in _endings(world, route, trace):
        killed = {event.tick for event in whole.events if event.type == "respawn" and event.object}
        outside = level.bounds.distance([state.position for state in whole.states]) > 0
        is_doomed = False
        for tick in reversed(range(len(whole.states))):
            is_doomed = is_doomed and is_in_the_air(whole.states[tick])
            if outside[tick] and not is_doomed:
                return
            is_doomed = is_doomed or tick in killed
    yield "way stays inside", "it is outside only as it falls into a kill volume"
