"""The mean CPU time of a tick through `api.simulate`, with ledges and the trace, beside Jolt's."""

import time

from bl_ext.user_default.traverse import api

from . import Job, add_soup, empty_scene, jolt_results, seconds, stages, table

PASSES = 4
HEADER = ["Level", "Triangles", "First pass", "Trees built", "Jolt (WASM)", "Ratio"]


def jobs():
    circle = stages.circling(60)
    return {
        "Blockout": Job(stages.blockout(), (0, 0, 0), stages.wandering(120), passes=PASSES),
        "Terrain": Job(stages.terrain(1_000_000), (4, 0, 0.7), circle, passes=PASSES),
        "Small terrain": Job(stages.terrain(100_000), (4, 0, 0.7), circle, passes=PASSES),
        "Cave": Job(stages.cave(), (-20, 0, -1.2), stages.weaving(60), passes=PASSES),
    }


def microseconds(job):
    empty_scene()
    add_soup(job.triangles)
    world, route = api.load_world(), job.route()
    runs = [seconds(lambda: api.simulate(route, world), time.process_time) for _ in range(PASSES)]
    return [run / len(job.inputs) * 1e6 for run in runs]


def beside_jolt(timed, folder):
    """A table's rows, each job's microseconds with its trees built, and their ratios to Jolt's."""
    jolt, rows, built, ratios = jolt_results(folder), [], {}, []
    for name, job in timed.items():
        first, *later = microseconds(job)
        built[name] = min(later)
        theirs = min(result["microseconds"] for result in jolt[name][1:])
        ratios.append(built[name] / theirs)
        figures = (f"{value:,.1f} µs" for value in (first, built[name], theirs))
        rows.append([name, f"{len(job.triangles):,}", *figures, f"{ratios[-1]:.2f}"])
    return rows, built, ratios


def measure(folder):
    rows, built, _ = beside_jolt(jobs(), folder)
    growth = built["Terrain"] / built["Small terrain"]
    return [*table(HEADER, rows), "", f"Ten times the triangles cost {growth:.2f} times as much."]
