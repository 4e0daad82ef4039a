"""How a character is on a frame, for a new take to go on from: its place, and how it is moving."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...collision.world import World
from ...core.vectors import Floats, turn_between
from ...curves.clock import Clock
from ...replay.editing import part_of
from ...replay.rerun import start_for
from ...replay.sampler import Sampler
from ...simulation import registry
from ...simulation.ability import Button
from ...simulation.commands import Command, rounded_move
from ...simulation.controller import Controller
from ...simulation.settings import Settings
from ...simulation.trace import Start, Trace
from .. import units
from ..bake import runs, sections, status
from ..character import characters
from ..frames import timeline
from ..frames.evaluation import evaluator_of
from ..level.names import SceneNames
from . import store
from .store import Take

ON_THE_TAKE = 0.05
"""In metres. A root that is further from its bake's take has been edited or moved."""
TURNED = 0.1
"""In degrees. A root that is further round from its keys has been turned by hand."""
SLOWEST, FASTEST = 0.05, 3.0
"""In m/s, and in top speeds. A root that is keyed to go faster than the second is being cut."""


class Entrance(NamedTuple):
    start: Start
    frame: float
    """It is on a tick of the take that it goes on from, so it may be between two frames."""
    command: Command = Command()
    """The input that would keep it going as it is. One that stands still needs none."""


def after(trace: Trace, tick: int, world: World, settings: Settings) -> Entrance:
    rest = part_of(trace, tick, tick, world.frame_rate)
    last = trace.commands[tick - 1] if tick else Command()
    start = start_for(rest, world, settings)
    is_moving = start.state and (any(last.wish_direction) or not start.state.grounded)
    buttons = last.buttons.intersection(registry.declared(Button, settings.abilities))
    command = last._replace(buttons=buttons, calls=()) if is_moving else Command()
    return Entrance(start, rest.frame, command)


def on_frame(root: bpy.types.Object, frame: float, world: World, settings: Settings) -> Entrance:
    """From the take that is baked there, or else from the root's own keys."""
    scene = characters.scene_of(root)
    is_shown = frame == timeline.current_frame(scene)
    start = (
        characters.start_of(scene, root, world.at(frame))
        if is_shown
        else SceneNames(scene).start_of(root.name, frame)
    )
    before, now = keyed_placements(root, (frame - 1, frame))
    # On the frame that is shown, the user may have moved the root and not keyed it.
    turn = turn_between(now[3], start.heading)
    if math.dist(now[:3], start.position) >= ON_THE_TAKE or abs(turn) > TURNED:
        return Entrance(start, frame)
    for section in sections.in_use(root, with_blobs=True):
        trace = section.first < frame <= section.last and runs.trace_of(
            section, store.takes_of(root)
        )
        if trace:
            clock = Clock(trace, world.frame_rate)
            [place] = Sampler(trace).position(clock.times_at(np.array([frame])))
            if section.facts.get("stays") or math.dist(place, start.position) < ON_THE_TAKE:
                return after(trace, round(clock.tick_on(frame)), world, settings)
    return _moving(Entrance(start, frame), (now - before)[:3] * world.frame_rate, world, settings)


def keyed_placements(root: bpy.types.Object, frames: Sequence[float]) -> Floats:
    """[frames, 4]: the position and the heading that its animation gives it."""
    scene, rows = characters.scene_of(root), []
    with evaluator_of(scene, [root]) as evaluator:
        for frame in frames:
            shown = evaluator.evaluated(root, evaluator.go_to(frame))
            rows.append(characters.position_and_heading(scene, shown))
    return np.array(rows)


def is_baked(take: Take) -> bool:
    """As it is now."""
    return status.is_of_take(sections.facts_of(take.character, take.uid), take)


def unbaked_up_to(take: Take) -> list[Take]:
    """In order: a take, and those whose ends lead to it, back to the last one that is baked."""
    takes, found = store.takes_of(take.character), list[Take]()
    rate = units.frame_rate(characters.scene_of(take.character))
    while take not in found and not is_baked(take):
        found.insert(0, take)
        meeting = [each for each in takes if runs.ends_at(each, take, rate)]
        take = max(reversed(meeting), key=is_baked, default=take)
    return found


def _moving(still: Entrance, velocity: Floats, world: World, settings: Settings) -> Entrance:
    frame = still.frame
    if not SLOWEST < math.hypot(*velocity) < FASTEST * settings.top_speed:
        return still
    state = Controller(world, settings, still.start, frame).state
    x, y, z = (velocity - state.base_velocity).tolist()
    x, y = (0.0 if settings.locked_index == axis else each for axis, each in enumerate((x, y)))
    state.input_velocity = state.take_off_velocity = x, y
    state.vertical_speed = 0.0 if state.grounded else z
    u, v, w = np.add((x, y, state.vertical_speed), state.base_velocity).tolist()
    state.velocity = u, v, w
    buttons = frozenset({"sprint"} if math.hypot(x, y) > 1.02 * settings.walk_speed else ())
    speed = settings.gait_speed(buttons) or 1.0
    command = Command(rounded_move(x / speed, y / speed), buttons)
    return Entrance(Start.from_state(state), frame, command)
