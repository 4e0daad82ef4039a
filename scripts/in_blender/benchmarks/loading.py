"""Starting on a large level, the worst tick on it, and what it costs in memory. Linux only."""

import math
import time

import numpy as np
from mathutils.bvhtree import BVHTree

from bl_ext.user_default.traverse.addon.camera import views
from bl_ext.user_default.traverse.addon.collision.cell import BUILT
from bl_ext.user_default.traverse.addon.core.work import quiet_collector
from bl_ext.user_default.traverse.addon.play import prefetch
from bl_ext.user_default.traverse.addon.scene.level import loading
from bl_ext.user_default.traverse.addon.simulation.commands import (
    Command,
    rounded_move,
    shared_buttons,
)
from bl_ext.user_default.traverse.addon.simulation.controller import Controller
from bl_ext.user_default.traverse.addon.simulation.trace import Start
from support import levels
from support.runs import DEFAULTS
from support.scenes import add_object

from . import add_soup, empty_scene, megabytes, seconds, stages, table


class Play:
    """All that play does but draw: the tick, the follow view's ray, and building ahead."""

    def __init__(self, scene, position, heading=0):
        before = time.perf_counter()
        self.controller = Controller(loading.load_world(scene), DEFAULTS, Start(position), 1)
        self.view = views.View(views.Mode.FOLLOW, heading, views.FOLLOW_PITCH, math.inf)
        self.builder = prefetch.Prefetcher(self.controller)
        self.builder.build_all()
        self.tick(0, 0, False)
        self.start_up = time.perf_counter() - before

    def tick(self, x, y, jump):
        began = time.perf_counter()
        controller, trace = self.controller, self.controller.trace
        controller.tick(Command(rounded_move(x, y), shared_buttons("sprint", *["jump"] * jump)))
        pivot = views.pivot_at(trace, len(trace.commands))
        distance = views.boom_length(
            controller.context.capsule.level, trace, pivot, self.view, 1 / 60
        )
        self.view = self.view._replace(yaw=controller.state.heading, distance=distance)
        self.builder.build_next(began)

    def worst_tick(self, inputs):
        with quiet_collector():
            return max(
                seconds(lambda each=each: self.tick(*each), time.process_time) for each in inputs
            )


def terrain_rows():
    scene = empty_scene()
    triangles = np.random.default_rng(4).permutation(stages.terrain(1_000_000))
    level = add_soup(triangles)
    play = Play(scene, (14, 0, 0.7), 180)
    # A spiral, so that it is always running into ground that has not been built.
    worst = play.worst_tick(
        stages.steered(50, lambda time: 90 + math.degrees(-math.log(1 - time / 62) * 31))
    )
    kept = BUILT.triangles

    vertices, faces = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)
    lists = vertices.tolist(), faces.reshape(-1, 3).tolist()
    whole = seconds(lambda: BVHTree.FromPolygons(*lists, all_triangles=True))

    crate = add_soup(levels.box(20, 21, 0, 1, -1, 1), "Crate")
    Play(scene, (14, 0, 0.7), 180)
    crate.location.x, builds = -5.5, BUILT.builds
    again = Play(scene, (14, 0, 0.7), 180)
    count = f"{len(level.data.polygons):,} shuffled triangles"
    return [
        [f"Play to first tick, {count}", f"{play.start_up:.2f} s"],
        ["One `BVHTree.FromPolygons` of them, from ready lists", f"{whole:.2f} s"],
        [
            "Play again after moving a crate",
            f"{again.start_up:.2f} s, {BUILT.builds - builds} cells built",
        ],
        ["Worst tick in 50 s of sprinting over new ground", f"{1000 * worst:.1f} ms"],
        ["Triangles in built cells after that", f"{kept:,}"],
    ]


def cave_row():
    scene = empty_scene()
    add_soup(np.random.default_rng(5).permutation(stages.cave()))
    worst = Play(scene, (-24, 0, -1.2), 90).worst_tick(stages.weaving(8))
    return ["Worst tick sprinting through the cave, shuffled", f"{1000 * worst:.1f} ms"]


def instances_row():
    scene = empty_scene()
    tile = levels.terrain(2, 2 / 23, lambda x, y: 0.05 * np.cos(math.pi * x) * np.cos(math.pi * y))
    mesh = add_soup(tile, "Tile").data
    for index in range(1, 10_000):
        add_object("Tile", mesh, location=(2 * (index % 100), 2 * (index // 100), 0))
    scene.view_layers[0].update()
    before = megabytes()
    play = Play(scene, (2, 2, 0.2), 135)
    worst = play.worst_tick([(0.7, 0.7, False)] * 2000)
    figures = f"starts in {play.start_up:.2f} s; {megabytes() - before:.0f} MB more after 230 m"
    figures += f"; worst tick {1000 * worst:.1f} ms"
    return [f"10,000 instances of {len(tile):,} triangles", figures]


def measure(folder):
    # Memory first, while the process has none to spare from earlier work.
    rows = [instances_row(), *terrain_rows(), cave_row()]
    return table(["Measure", "Result"], rows)
