"""How a character is on a frame, for a new take to go on from: its place, and how it is moving."""

import math
from typing import NamedTuple

import bpy
import numpy as np

from ...collision.world import World
from ...curves.clock import Clock
from ...replay.editing import part_of
from ...replay.rerun import start_for
from ...replay.sampler import Sampler
from ...simulation.commands import Command, rounded_move
from ...simulation.controller import Controller
from ...simulation.settings import Settings
from ...simulation.trace import Start, Trace
from .. import units
from ..bake import runs, sections
from ..character import characters
from ..frames import timeline
from ..frames.evaluation import evaluator_of
from ..level.names import SceneNames
from . import store

ON_THE_TAKE = 0.05
"""In metres. A root that is further from its bake's take has been edited or moved."""
SLOWEST, FASTEST = 0.05, 3.0
"""In m/s, and in top speeds. A root that is keyed to go faster than the second is being cut."""


class Entrance(NamedTuple):
    start: Start
    frame: float
    """It is on a tick of the take that it goes on from, so it may be between two frames."""
    command: Command = Command()
    """The input that would keep it going as it is."""


def after(trace: Trace, tick: int, world: World, settings: Settings) -> Entrance:
    rest = part_of(trace, tick, tick, world.frame_rate)
    last = trace.commands[tick - 1] if tick else Command()
    return Entrance(start_for(rest, world, settings), rest.frame, last._replace(calls=()))


def on_frame(root: bpy.types.Object, frame: float, world: World, settings: Settings) -> Entrance:
    """From the take that is baked there, or else from the root's own keys."""
    scene = characters.scene_of(root)
    is_shown = frame == timeline.current_frame(scene)
    # On the frame that is shown, the user may have moved the root and not keyed it.
    start = (
        characters.start_of(scene, root, world.at(frame))
        if is_shown
        else SceneNames(scene).start_of(root.name, frame)
    )
    for section in sections.in_use(root, with_blobs=True):
        trace = section.first < frame <= section.last and runs.trace_of(
            section, store.takes_of(root)
        )
        if trace:
            clock = Clock(trace, world.frame_rate)
            [place] = Sampler(trace).position(clock.times_at(np.array([frame])))
            if section.facts.get("stays") or math.dist(place, start.position) < ON_THE_TAKE:
                return after(trace, round(clock.tick_on(frame)), world, settings)
    return _as_keyed(root, Entrance(start, frame), world, settings)


def _as_keyed(
    root: bpy.types.Object, still: Entrance, world: World, settings: Settings
) -> Entrance:
    scene, frame = characters.scene_of(root), still.frame
    with evaluator_of(scene, [root]) as evaluator:
        before, now = (
            np.array(evaluator.evaluated(root, evaluator.go_to(at)).matrix_world.translation)
            * units.metres_per_unit(scene)
            for at in (frame - 1, frame)
        )
    velocity = (now - before) * world.frame_rate
    is_on_its_keys = math.dist(now, still.start.position) < ON_THE_TAKE
    if not (is_on_its_keys and SLOWEST < math.hypot(*velocity) < FASTEST * settings.top_speed):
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
