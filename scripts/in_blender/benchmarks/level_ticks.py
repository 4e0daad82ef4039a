"""The tick beside Jolt's on each real level, and on a yard of boxes, ramps and stairs.

Blind inputs would run off most of these levels, and time a fall. So a walk is made of legs of a
second, each of which ends on the ground without a climb, since Jolt has none. Jolt's character
is put where ours is at the start of each leg, so that the two cover the same ground.
"""

from pathlib import Path

import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.level import level_files
from bl_ext.user_default.traverse.addon.simulation.commands import Command, rounded_move
from bl_ext.user_default.traverse.addon.simulation.controller import Controller
from bl_ext.user_default.traverse.addon.simulation.trace import Start
from support.runs import DEFAULTS, towards
from support.scenes import ASSETS, REAL_LEVELS, triangles_on

from . import Job, add_soup, empty_scene, stages, table, ticks

LEGS = 90
TRIES_A_LEG = 20
"""After so many headings fail, the leg before is taken back as well."""
JUMP_SECONDS = 0.2
"""Into a leg. The turn is over by then, since the two steer differently in the air."""
TURN_DEGREES = 60
"""The spread of a change of heading. With much more, the walk stays near its start."""


def walk(triangles, start):
    """A seeded walk that stays on the level, with a jump every third second."""
    empty_scene()
    add_soup(triangles)  # As it will be timed: the least rounding would send a replay astray.
    controller = Controller(api.load_world(), DEFAULTS, Start(start), 1)
    rng, rate, trace = np.random.default_rng(4), DEFAULTS.tick_rate, controller.trace
    heading, failures = 0.0, 0
    while (first := len(trace.commands)) < LEGS * rate:
        heading += rng.normal(0, TURN_DEGREES)
        move = rounded_move(*towards(heading))
        for tick in range(first, first + rate):
            is_jump = tick % (3 * rate) == round(JUMP_SECONDS * rate)
            controller.tick(Command(move, frozenset(["jump"] * is_jump)))
        leg = trace.states[first:]
        if leg[-1].grounded and not any(each.is_on_ledge or each.respawns for each in leg):
            failures = 0
        else:
            failures += 1
            controller.rewind(max(0, first - rate * (failures % TRIES_A_LEG == 0)))
    inputs = [(*each.wish_direction, "jump" in each.buttons) for each in trace.commands]
    waypoints = {tick: trace.states[tick].position for tick in range(0, len(inputs), rate)}
    return Job(triangles, start, inputs, passes=ticks.PASSES, waypoints=waypoints)


def jobs():
    walks = {"Cluttered yard": walk(stages.cluttered_yard(), (0, 0, 0))}
    for name, starts in REAL_LEVELS.items() if ASSETS.is_dir() else ():
        level_files.open_level(ASSETS / "levels" / name)
        walks[f"`{Path(name).stem}`"] = walk(triangles_on(), starts[0])
    return walks


def measure(folder):
    rows, _, ratios = ticks.beside_jolt(jobs(), folder)
    summary = f"A tick takes from {min(ratios):.2f} to {max(ratios):.2f} times as long as Jolt's."
    return [*table(ticks.HEADER, rows), "", summary]
