"""Each part has `measure`, which gives lines of Markdown. One that Jolt runs too has `jobs`."""

import dataclasses
import json
import re
import time
import uuid
from pathlib import Path

import bpy
import numpy as np

from bl_ext.user_default.traverse.addon.core import caches
from bl_ext.user_default.traverse.addon.simulation.settings import with_values
from support.runs import DEFAULTS
from support.scenes import add_object


@dataclasses.dataclass
class Job:
    """One level and one list of inputs, for both controllers."""

    triangles: np.ndarray
    start: tuple
    inputs: list
    """For each tick: the move in X and Y, and whether jump is down."""
    settings: dict = dataclasses.field(default_factory=dict)
    smooth_edges: bool = False
    passes: int = 1
    waypoints: dict = dataclasses.field(default_factory=dict)
    """Where our character is before some ticks. Jolt's is put there too."""

    def for_jolt(self, folder):
        path = folder / uuid.uuid4().hex
        self.triangles.astype("f4").tofile(path)
        settings = with_values(DEFAULTS, self.settings).to_dict()
        return vars(self) | {"triangles": str(path), "settings": settings}

    def route(self):
        steps = []
        for x, y, jump in self.inputs:
            step = {"move": [x, y], "hold": ["jump"] * jump}
            if steps and steps[-1].items() >= step.items():
                steps[-1]["ticks"] += 1
            else:
                steps.append({"ticks": 1, **step})
        return {"start": list(self.start), "settings": self.settings, "steps": steps}


def jolt_results(folder):
    return json.loads((folder / "jolt.json").read_text())


def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    caches.clear_all()
    return bpy.context.scene


def add_soup(triangles, name="Level"):
    """A mesh of unwelded triangles, made quickly enough for a million."""
    mesh, count = bpy.data.meshes.new(name), len(triangles)
    mesh.vertices.add(3 * count)
    mesh.loops.add(3 * count)
    mesh.polygons.add(count)
    mesh.vertices.foreach_set("co", triangles.astype("f4").ravel())
    mesh.loops.foreach_set("vertex_index", np.arange(3 * count, dtype="i4"))
    mesh.polygons.foreach_set("loop_start", np.arange(0, 3 * count, 3, dtype="i4"))
    mesh.update()
    obj = add_object(name, mesh)
    bpy.context.view_layer.update()
    return obj


def seconds(work, clock=time.perf_counter):
    before = clock()
    work()
    return clock() - before


def megabytes(field="VmRSS"):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def table(header, rows):
    return [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
