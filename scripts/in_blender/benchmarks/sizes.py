"""Time and memory at a usual size, and at ten times that. Linux only."""

import ctypes
import gc
import json
import time
from pathlib import Path

import bpy

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.core import caches, files
from support import levels, performances
from support.scenes import add_object

from . import add_soup, empty_scene, megabytes, seconds, stages, table


def time_and_memory(work, clock=time.perf_counter):
    """Its seconds, and the megabytes by which the process's memory rose while it ran."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, spent = megabytes(), seconds(work, clock)
    return spent, max(0, megabytes("VmHWM") - before)


def cost(work):
    return "{:.2f} s, {:,.0f} MB".format(*time_and_memory(work))


def triangles(count, folder):
    add_soup(stages.terrain(count))
    yield "Load {:,} triangles, and start", lambda: api.Character(api.load_world(), (4, 0, 0.7))


def objects(count, folder):
    mesh = add_soup(levels.box(0, 1, 0, 1, -1, 0)).data
    for index in range(1, count):
        add_object("Block", mesh.copy(), location=(index % 100, index // 100, 0))
    bpy.context.view_layer.update()
    yield (
        "Load {:,} separate objects, and start",
        lambda: api.Character(api.load_world(), (0, 0, 0)),
    )


def minutes(count, folder):
    add_soup(stages.blockout())
    root, path, traces = api.add_character(), folder / "route.json", []
    path.write_text(json.dumps({"steps": performances.mouse_steps(60 * count)}))
    yield (
        "Read and run a route of {} minutes",
        lambda: traces.append(api.simulate(files.read_json(path))),
    )
    yield "Store it as a take", lambda: api.add_take(root, traces.pop())
    caches.clear_all()
    yield "Read and bake that", lambda: api.bake(root, api.takes(root)[0])


def rigged_seconds(count, folder):
    add_soup(stages.blockout())
    root = api.add_character()
    api.add_mannequin(root)
    take = api.add_take(root, api.simulate({"steps": performances.mouse_steps(count)}))
    yield "Bake {} s of the mannequin", lambda: api.bake(root, take)
    yield "Export that as glTF", lambda: api.export(root, take, folder / "shot.glb")


USUAL = {triangles: 500_000, objects: 2000, minutes: 6, rigged_seconds: 30}


def measure(folder):
    rows = []
    for jobs, usual in USUAL.items():
        columns = []
        for count in (usual, 10 * usual):
            empty_scene()
            columns.append({label: cost(work) for label, work in jobs(count, folder)})
        rows += [[label.format(usual), *(each[label] for each in columns)] for label in columns[0]]
    return table(["Job", "At that size", "At ten times that"], rows)
