"""A drag's update: from a new place for a handle to the new path."""

import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.core.errors import TraverseError
from bl_ext.user_default.traverse.addon.directing import edits
from bl_ext.user_default.traverse.addon.directing.solver import Solver
from bl_ext.user_default.traverse.addon.scene.directing import solving
from bl_ext.user_default.traverse.addon.scene.frames import timeline
from bl_ext.user_default.traverse.addon.scene.level import level_files
from support import notes, performances
from support.scenes import ASSETS, REAL_LEVELS

from . import empty_scene, seconds, table
from .takes import thirty_seconds_of_the_demo

UPDATES = 150


def update(scene, source, beat, position):
    """To its first answer: the new path, or the red one that is shown while it looks further."""
    with timeline.preserve_frame(scene):
        try:
            solver = Solver(edits.direct(source, beat, position), is_preview=True)
            next(solver.solve(), None)
        except TraverseError:
            return


def row(name, scene, take):
    rng, found = np.random.default_rng(0), []
    starting = seconds(lambda: found.append(solving.source_of(take)))
    asked = filter(None, (notes.random_note(found[0], rng) for _ in range(UPDATES)))
    times = [1000 * seconds(lambda note=note: update(scene, found[0], *note)) for note in asked]
    figures = np.median(times), np.percentile(times, 90), 1000 * starting
    return [name, *(f"{each:.0f} ms" for each in figures)]


def measure(folder):
    rows = [row("The demo course", scene := empty_scene(), thirty_seconds_of_the_demo(scene)[1])]
    scene = empty_scene()
    rows.append(row("Steered by mouse", scene, performances.steered_take(scene)[1]))
    for name in (
        "recast_undulating.obj",
        "kenney_kit_instances.blend",
        "zdm2.blend",
    ) * ASSETS.exists():
        level_files.open_level(ASSETS / "levels" / name)
        trace = notes.played_take(
            api.load_world(), REAL_LEVELS[name][0], np.random.default_rng(0), 30
        )
        take = api.add_take(root := api.add_character(), trace)
        rows.append(row(f"`{name.split('.')[0]}`", root.users_scene[0], take))
    return table(["A 30 s take", "Median update", "Nine in ten", "Picking it up"], rows)
