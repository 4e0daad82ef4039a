"""Storing, baking and previewing takes."""

import json
import time

import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.core import caches
from bl_ext.user_default.traverse.addon.live import previews
from bl_ext.user_default.traverse.addon.replay.editing import part_of
from bl_ext.user_default.traverse.addon.scene.bake.planning import Options, plan_root
from bl_ext.user_default.traverse.addon.scene.bake.runs import Run
from bl_ext.user_default.traverse.addon.scene.samples import demo_course
from support import performances

from . import add_soup, empty_scene, seconds, stages, table


def key_rows():
    rows = []
    for name, make in performances.ALL.items():
        row = [name]
        for fps in (24, 30):
            scene = empty_scene()
            scene.render.fps = fps
            root, take = make(scene)
            run = Run.of(take, fps)
            plans = [plan_root(root, run, Options.of(scene, each), {}) for each in (0, None)]
            dense, sparse = (
                sum(len(p.root["location", n].frames) for n in range(3)) for p in plans
            )
            error = 1000 * plans[1].errors.max()
            row.append(f"{sparse:,} of {dense:,} ({sparse / dense:.0%}), {error:.1f} mm")
        rows.append(row)
    return rows


def long_take_rows():
    empty_scene()
    add_soup(stages.blockout())
    root = api.add_character()
    trace = api.simulate({"steps": performances.mouse_steps(600)})
    storing = seconds(lambda: api.add_take(root, trace))
    [take] = api.takes(root)
    caches.clear_all()
    baking = seconds(lambda: api.bake(root, take))
    return [
        [
            "Storing ten minutes steered by mouse",
            f"{storing:.1f} s, {len(take.item['data']) / 1e6:.1f} MB",
        ],
        ["Reading and baking them", f"{baking:.1f} s"],
    ]


def thirty_seconds_of_the_demo(scene):
    root = demo_course.add_demo_course(scene)
    whole = api.simulate(json.loads(demo_course.ROUTE.read_text()))
    return root, api.add_take(root, part_of(whole, 0, 30 * whole.tick_rate, scene.render.fps))


def live_row():
    scene = empty_scene()
    (root, take), times = thirty_seconds_of_the_demo(scene), []
    for step in range(20):
        scene.objects["High Ledge"].location.z -= 0.005
        root.traverse.settings.jump_speed = 7.5 + step / 500
        times.append(seconds(lambda: previews.update(scene, take)))
    label = f"A live update of {take.trace.duration:.0f} s on the demo course"
    return [label, f"{np.median(times[1:]):.3f} s median, {max(times[1:]):.3f} s worst"]


def note_row():
    empty_scene()
    root, take = performances.steered_take(None)
    api.add_mannequin(root)
    whole, again = (
        min(seconds(lambda: api.bake(root, take), time.process_time) for _ in range(3)),
        [],
    )
    for index in [n for n, beat in enumerate(take.beats) if beat.type == "land"][2:9]:
        take = api.direct(take, index, position=np.add(take.beats[index].position, (0.3, 0.2, 0)))
        again.append(seconds(lambda noted=take: api.bake(root, noted), time.process_time))
    label = "Baking 30 s of the mannequin again after a dragged landing, in CPU time"
    return [label, f"{np.median(again):.2f} s median, where a whole bake is {whole:.2f} s"]


def measure(folder):
    keys = table(["Location keys and worst error", "24 fps", "30 fps"], key_rows())
    rows = [*long_take_rows(), live_row(), note_row()]
    return [*keys, "", *table(["Measure", "Result"], rows)]
