"""Seeded random play that explores, as Go-Explore does.

Every tick is kept, with the one before it, so each has a route from the start. A run sets out from
a tick in a cell that has seldom been seen, on that tick's own frame, and plays a random style for a
second or so.
"""

import bisect
import math
import random
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import bpy
import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.formats.traces import steps_of
from bl_ext.user_default.traverse.addon.scene.frames import timeline
from bl_ext.user_default.traverse.addon.simulation.commands import Command, rounded_move
from bl_ext.user_default.traverse.addon.simulation.controller import Checkpoint, Controller

CELL = 1.0
"""In metres."""
RIVALS = 10
"""A run sets out from the best of this many cells."""
KINDS = ["ground"] * 6 + ["wall", "held", "carried", "air"]
"""How often a run sets out from each kind of cell."""
LONGEST_FLIGHT = 8.0
"""In seconds. A run goes on until it is down, and a fall out of the level takes a few."""
LONGEST_WAIT = 10.0
"""In seconds, for a change in the level. Only the first run waits longer."""
WHOLE_FALLS = 3
"""After this many first lives have fallen out of the level, most such falls are cut short."""
IDLE = Command()


class Tick(NamedTuple):
    before: int
    """The index of the tick that it came from, or -1."""
    command: Command | None
    saved: Checkpoint
    events: tuple

    @property
    def state(self):
        return self.saved.state


@dataclass
class _Cell:
    position: tuple
    uses: float = 0
    ticks: dict = field(default_factory=dict)
    """An index for each history that may matter: the level's changes so far, and the deaths."""


def is_in_the_air(state):
    return state.activity in ("JUMPING", "DASHING", "WALL_RUNNING") and not state.grounded


class Play:
    def __init__(self, world, route, seed, changes=()):
        """It starts where `route` ends. `changes` are seconds from the route's start."""
        self.world, self.rng = world, random.Random(seed)
        self.route = {key: value for key, value in route.items() if key != "steps"}
        trace = api.simulate({"steps": [], **route}, world)
        self.settings, self._lead_in = trace.settings, trace.commands
        self._controller = Controller(world, trace.settings, trace.start, trace.frame, False)
        self._controller.trace.commands += trace.commands
        self._changes = [math.ceil(seconds * trace.tick_rate) for seconds in changes]
        self._cells, self._by_kind, self._falls = {}, defaultdict(list), 0
        first = Checkpoint(len(trace.commands), trace.states[-1], trace.touches[-1])
        self.ticks = [Tick(-1, None, first, ())]
        self._file(0)

    def explore(self, count, towards=None, is_done=None, is_void=None):
        """Play about so many ticks. Gives the index of the first that `is_done`, if one is.

        A run is dropped at a tick that `is_void`.
        """
        with timeline.preserve_frame(bpy.context.scene):
            wait = max(self._changes, default=0) - self.ticks[0].saved.tick
            index, commands = 0, [IDLE] * wait
            for _ in range(count):  # This ends it even if every run is dropped at once.
                self._resume(index)
                cell = None
                for command in commands:
                    tick = self._step(index, command)
                    if is_void and is_void(tick):
                        break
                    index = len(self.ticks)
                    self.ticks.append(tick)
                    if is_done and is_done(tick.state):
                        return index
                    cell = self._file(index, cell)
                if len(self.ticks) > count + wait:
                    break
                index = self._choose(towards)
                commands = self._run(towards)
        return None

    def lineage(self, index):
        """The ticks from the first to this one."""
        ticks = []
        while index >= 0:
            ticks.append(self.ticks[index])
            index = ticks[-1].before
        return ticks[::-1]

    def route_to(self, index):
        return {**self.route, "steps": steps_of(self._commands_to(index))}

    def all_along(self, holds):
        """For each tick, whether something holds of it and of all that led to it."""
        result = list(holds)
        for index, tick in enumerate(self.ticks[1:], 1):
            result[index] = result[index] and result[tick.before]
        return np.array(result)

    def dies_to_an_older_checkpoint(self, tick):
        """Whether a tick has a respawn, with no checkpoint entered since this play set out."""
        if not any(event.type == "respawn" for event in tick.events):
            return False
        earlier = (event for each in self.lineage(tick.before) for event in each.events)
        return not any(event.type == "checkpoint" for event in earlier)

    def _commands_to(self, index):
        return self._lead_in + [tick.command for tick in self.lineage(index)[1:]]

    def _resume(self, index):
        self._controller.trace.commands[:] = self._commands_to(index)
        self._controller.restore(self.ticks[index].saved)

    def _step(self, before, command):
        events = self._controller.trace.events
        events.clear()
        self._controller.tick(command)
        return Tick(before, command, self._controller.checkpoint(), tuple(events))

    def _file(self, index, last=None):
        """Count a tick in its cell, and perhaps keep it to set out from."""
        number, state, _ = self.ticks[index].saved
        if is_in_the_air(state):
            kind = "wall" if state.on_wall else "air"
            if kind == "air" and state.velocity[2] < 0:
                return None
        else:
            kind = "carried" if state.platform else "ground" if state.grounded else "held"
        x, y, z = state.position
        key = kind, x // CELL, y // CELL, z // CELL
        if (cell := self._cells.get(key)) is None:
            cell = self._cells[key] = _Cell(state.position)
            self._by_kind[kind].append(cell)
        history = bisect.bisect(self._changes, number), bool(state.respawns)
        kept = cell.ticks.setdefault(history, index)
        if cell is not last:
            cell.uses += 1
            # The earliest leaves the most time, and another now and then tries another phase.
            if number < self.ticks[kept].saved.tick or self.rng.random() < 0.15:
                cell.ticks[history] = index
        return cell

    def _choose(self, towards):
        rng = self.rng
        cells = self._by_kind[rng.choice([kind for kind in KINDS if self._by_kind[kind]] or [""])]
        if not cells:
            return 0
        pull = rng.choice([0, 0, 0.5])
        aim = towards if rng.random() < 0.5 else None

        def cost(cell):
            return cell.uses + (math.dist(cell.position, aim) if aim else -pull * cell.position[2])

        cell = min(rng.choices(cells, k=RIVALS), key=cost)
        cell.uses += 1
        return rng.choice(list(cell.ticks.values()))

    def _wait(self):
        """In ticks."""
        rng, rate, now = self.rng, self.settings.tick_rate, len(self._controller.trace.commands)
        coming = [tick - now for tick in self._changes if 0 < tick - now < LONGEST_WAIT * rate]
        if coming and rng.random() < 0.06:
            return coming[0]
        chance = 0.5 if self._controller.state.platform else 0.1 * self.world.is_timed
        return round(rng.uniform(0, 2) * rate) if rng.random() < chance else 0

    def _direction(self, towards):
        rng, (x, y, _) = self.rng, self._controller.state.position
        if towards and rng.random() < 0.4:
            angle = math.atan2(towards[1] - y, towards[0] - x)
        elif self.settings.lock_axis != "none":
            angle = rng.choice([0, math.pi]) + (self.settings.lock_axis == "y") * math.pi / 2
        else:
            angle = rng.uniform(0, 2 * math.pi)
        length = rng.choice([1] * 8 + [0.4, 0])
        return rounded_move(length * math.cos(angle), length * math.sin(angle))

    def _run(self, towards):
        """The commands of one run. Each is chosen when the one before has been played."""
        rng, controller, rate = self.rng, self._controller, self.settings.tick_rate
        if not is_in_the_air(controller.state):
            yield from [IDLE] * self._wait()
        chances = {"sprint": 0.75, "climb": 0.6, "crouch": 0.12}
        held = frozenset(name for name, chance in chances.items() if rng.random() < chance)
        # How often each happens, in a second.
        jumps, turns = rng.choice([0, 0, 1, 3]), rng.choice([0, 0, 1, 2])
        wall_jumps, dashes = rng.choice([0, 5, 30]), rng.choice([0, 1.5]) * self.settings.dash
        jumps_at_edges, length = rng.random() < 0.6, rng.uniform(0.5, 1.8) * rate
        move, buttons, stuck = self._direction(towards), held, 0
        position, was_grounded = controller.state.position, controller.state.grounded
        under = self.world.lowest - CELL
        for count in range(round(length + LONGEST_FLIGHT * rate)):
            state = controller.state
            stuck = stuck + 1 if math.dist(state.position, position) < 0.002 else 0
            is_busy = is_in_the_air(state) or state.activity in ("CLIMBING", "VAULTING")
            if (count > length and not is_busy) or stuck > rate / 4:
                return
            if state.position[2] < under <= position[2]:
                self._falls += not state.respawns
                if self._falls > WHOLE_FALLS and rng.random() < 0.85:
                    return
            is_off_an_edge = was_grounded and not state.grounded and state.velocity[2] <= 0
            position, was_grounded = state.position, state.grounded
            if rng.random() < turns / rate:
                move = self._direction(towards)
            often = wall_jumps if state.on_wall or stuck else jumps
            presses = set()
            if (is_off_an_edge and jumps_at_edges) or rng.random() < often / rate:
                presses.add("jump")
                if state.on_wall and not state.grounded and rng.random() < 0.6:
                    move = self._direction(towards)
            if rng.random() < dashes / rate:
                presses.add("dash")
            buttons = held | (presses - buttons)
            yield Command(move, buttons)
