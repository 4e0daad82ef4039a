"""The takes that key counts are measured on. Each maker gives a root and a take."""

import json

import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.samples import demo_course

from .runs import EAST, IDLE, NORTH, WEST, towards
from .scenes import add_floor, add_take, steps


def demo_take(scene):
    root = demo_course.add_demo_course(scene)
    return root, api.add_take(root, api.simulate(json.loads(demo_course.ROUTE.read_text())))


def plain_take(scene):
    add_floor()
    root, legs = api.add_character(), [EAST, NORTH, WEST, towards(45), towards(-70)] * 3
    return root, add_take(root, *(row for way in legs for row in ((1.1, way), (0.9, way, "jump"))))


def mouse_steps(seconds):
    """A hand that never stops: sweeps of about 100° a second, with a tremor on every tick."""
    rng, ticks = np.random.default_rng(9), 60 * seconds
    sweeps = np.convolve(rng.normal(0, 9, ticks), np.hanning(31) / 15, "same")
    yaws = (sweeps + rng.normal(0, 0.5, ticks)).cumsum().tolist()
    return steps(
        *((1 / 60, towards(yaw), *["jump"] * (n % 150 == 0)) for n, yaw in enumerate(yaws))
    )


def keyboard_steps(seconds, seed):
    """Walks, sprints, jumps and waits, each for a second or two."""
    rng, rows, yaw = np.random.default_rng(seed), [], 0
    while sum(row[0] for row in rows) < seconds:
        length, kind, yaw = rng.uniform(0.4, 2.2), rng.random(), yaw + rng.normal(0, 35)
        move = towards(yaw), *["sprint"] * (rng.random() < 0.25)
        if kind < 0.15:
            rows.append((length, IDLE))
        else:
            rows += (
                [(0.25, *move, "jump"), (length + 0.6, *move)] if kind < 0.5 else [(length, *move)]
            )
    return steps(*rows)


def steered_take(scene):
    add_floor()
    root = api.add_character()
    return root, api.add_take(root, api.simulate({"steps": mouse_steps(30)}))


ALL = {
    "The demo route": demo_take,
    "30 s of running and jumping": plain_take,
    "30 s steered by mouse": steered_take,
}
