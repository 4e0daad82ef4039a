"""The route search and the reach map on the demo course, and on the largest real level."""

import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.level import level_files
from bl_ext.user_default.traverse.addon.scene.samples import demo_course
from support import wandering
from support.scenes import ASSETS, REAL_LEVELS

from . import empty_scene, seconds, table

GOALS = [(7, 0, 1.44), (16.5, 0, 0), (28, 0, 2.2), (33, 1, 5.4), (42, 0, 5.4), demo_course.FINISH]


def measure(folder):
    demo_course.add_demo_course(empty_scene())
    world = api.load_world()
    times = [seconds(lambda g=goal: api.find_route((0, 0, 0), g, world=world)) for goal in GOALS]
    solves = f"{np.median(times):.2f} s median, {max(times):.2f} s worst"
    rows = [["A route to the end of each obstacle of the demo course", solves]]
    if ASSETS.is_dir():
        level_files.open_level(ASSETS / "levels" / "zdm2.blend")
        mapping = seconds(
            lambda: wandering.reach_map(api.load_world(), REAL_LEVELS["zdm2.blend"][0])
        )
        rows.append(["The reach map of zdm2", f"{mapping:.0f} s"])
    return table(["Measure", "Result"], rows)
