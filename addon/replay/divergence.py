"""Where a new run of the same inputs leaves the path of the old one, and why."""

import math
from typing import NamedTuple

from ..kinematics.capsule import Surface
from ..simulation import registry
from ..simulation.ability import Setting
from ..simulation.trace import Trace

APART = 1e-3
DEATHS = {"crush": "crushes it", "respawn": "kills it"}


class Divergence(NamedTuple):
    tick: int
    """Of the new run."""
    cause: str
    object: str | None = None


def divergence(old: Trace, new: Trace) -> Divergence | None:
    """The first tick on which two runs are over a millimetre apart."""
    common = math.gcd(old.tick_rate, new.tick_rate)
    old_ticks, ticks = (range(0, len(run.states), run.tick_rate // common) for run in (old, new))
    for old_tick, tick in zip(old_ticks, ticks, strict=False):
        if math.dist(old.states[old_tick].position, new.states[tick].position) > APART:
            death = None if death_on(old, old_tick) else death_on(new, tick)
            return death or Divergence(tick, *_cause(old, old_tick, new, tick))
    return None


def death_on(trace: Trace, tick: int) -> Divergence | None:
    """It is put on the tick before, since this one has the place of the respawn."""
    for event in trace.events:
        if event.tick == tick and event.object and event.type in DEATHS:
            return Divergence(tick - 1, f'"{event.object}" {DEATHS[event.type]}', event.object)
    return None


def _cause(old: Trace, old_tick: int, new: Trace, tick: int) -> tuple[str, str | None]:
    before, now = old.settings.to_dict(), new.settings.to_dict()
    changed = ", ".join(
        declared.label
        for name, declared in registry.declared(Setting).items()
        if before.get(name, declared.default) != now.get(name, declared.default)
    )
    if difference := _difference(old, old_tick, new, tick):
        words, name = difference
        said = words.replace("{}", f'"{name}"', 1)
        return f"{said}, and {changed} changed" if changed else said, name
    name = ledge_taken(new, tick) or next((name for _, name in _touched(new, tick)[::-1]), "")
    if name and old.states[old_tick].base_velocity != new.states[tick].base_velocity:
        return f'"{name}" has moved or changed', name
    if changed:
        return f"{changed} changed", None
    return (f'"{name}" has moved or changed', name) if name else ("the level has changed", None)


def _difference(old: Trace, old_tick: int, new: Trace, tick: int) -> tuple[str, str] | None:
    """What one run meets and the other does not: words with a gap, and the object for it."""
    before, now = _touched(old, old_tick), _touched(new, tick)
    met = [touch for touch in now if touch not in before]
    gone = [touch for touch in before if touch not in now]
    if blockers := [name for surface, name in met if surface != Surface.GROUND]:
        return "{} is in the way", blockers[-1]
    old_ledge, ledge = ledge_taken(old, old_tick), ledge_taken(new, tick)
    if ledge:
        return None if ledge == old_ledge else ("it now climbs {}", ledge)
    if old_ledge:
        return "it no longer climbs {}", old_ledge
    if met:
        instead = "".join(f', not "{name}"' for surface, name in gone if surface == Surface.GROUND)
        return f"it now {_meeting(new, tick)} {{}}{instead}", met[-1][1]
    if gone:
        surface, name = gone[-1]
        verb = _meeting(old, old_tick) if surface == Surface.GROUND else "meets"
        return f"it no longer {verb} {{}}", name
    return None


def _meeting(trace: Trace, tick: int) -> str:
    return "stands on" if trace.states[max(tick - 1, 0)].grounded else "lands on"


def ledge_taken(trace: Trace, tick: int) -> str | None:
    """If it is on a ledge: what it climbs onto, or else the first thing that it touches."""
    names, state, kinds = list[str](), trace.states[tick], trace.legend.events
    if state.ledge and not state.is_on_ledge:
        holds = [e for e in trace.events if e.tick <= tick and kinds[e.type].is_support]
        if holds and holds[-1].object:
            return holds[-1].object
    for later in range(tick, len(trace.states)) if trace.states[tick].ledge else ():
        touched = [name for _, name in _touched(trace, later)]
        if trace.states[later].grounded and touched:
            return touched[0]
        if not trace.states[later].ledge:
            break
        names += touched
    return names[0] if names else None


def _touched(trace: Trace, tick: int) -> list[tuple[Surface, str]]:
    touches = [(touch.surface, touch.object) for touch in trace.touches[tick]]
    death = death_on(trace, tick)
    return touches + ([(Surface.WALL, death.object)] if death and death.object else [])
