"""Time a body's bake and its posing in Play, in any release. Linux only.

Arguments: pytest's folder, that release's tests, and the output.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

pytest_folder, tests, output = sys.argv[sys.argv.index("--") + 1 :]
sys.path += [str(Path(__file__).resolve().parent), tests, pytest_folder]

from benchmarks import add_soup, empty_scene, seconds, stages  # noqa: E402
from benchmarks.sizes import time_and_memory  # noqa: E402
from benchmarks.takes import thirty_seconds_of_the_demo  # noqa: E402

from bl_ext.user_default.traverse import api  # noqa: E402
from bl_ext.user_default.traverse.addon.replay.editing import part_of  # noqa: E402
from bl_ext.user_default.traverse.addon.scene.character.play_preview import (  # noqa: E402
    PlayPreview,
)
from bl_ext.user_default.traverse.addon.scene.frames import timeline  # noqa: E402
from bl_ext.user_default.traverse.addon.simulation.controller import Controller  # noqa: E402
from support import levels, performances, rigs, scenes  # noqa: E402
from support.runs import towards  # noqa: E402
from support.scenes import ASSETS  # noqa: E402

MINUTES = (1, 10)
CELLS = (0.25, 0.05)


def redraws(scene, root, trace):
    """The milliseconds of each, at one a tick. The trace grows, so Play must foresee the rest."""
    world, times = api.load_world(), []
    controller = Controller.after(world, part_of(trace, 0, 1, scene.render.fps))
    with timeline.preserve_frame(scene) as guard:
        preview = PlayPreview(guard, root, world)
        for tick, command in enumerate(trace.commands[1:], 2):
            controller.tick(command)
            began = time.process_time()
            preview.show(controller.trace, tick)
            times.append(1000 * (time.process_time() - began))
        preview.restore()
    return times


def on_the_demo(name):
    root, take = thirty_seconds_of_the_demo(scene := empty_scene())
    rigs.Capsule(name, root)
    times = redraws(scene, root, take.trace)
    bakes = [seconds(lambda: api.bake(root, take), time.process_time) for _ in range(5)]
    yield f"Bake 30 s, {name}", min(bakes), "s"
    yield f"A redraw in Play, {name}: the mean", np.mean(times), "ms"
    yield f"A redraw in Play, {name}: 99 in 100 are within", np.percentile(times, 99), "ms"


def steered_by_mouse(minutes):
    empty_scene()
    add_soup(stages.blockout())
    root = rigs.Capsule("Mannequin").root
    take = api.add_take(root, api.simulate({"steps": performances.mouse_steps(60 * minutes)}))
    spent, memory = time_and_memory(lambda: api.bake(root, take), time.process_time)
    yield f"Bake {minutes} min, Mannequin", spent, "s"
    yield f"Bake {minutes} min, Mannequin: the rise in memory", memory, "MB"


def over_terrain(cell):
    empty_scene()
    scenes.add_mesh("Ground", levels.terrain(30, cell, lambda x, y: 0.15 * np.sin(x) * np.sin(y)))
    root = rigs.Capsule("Mannequin").root
    take = scenes.add_take(root, *[(2.5, towards(90 * turn)) for turn in range(12)])
    bakes = [seconds(lambda: api.bake(root, take), time.process_time) for _ in range(3)]
    yield f"Bake 30 s, Mannequin, on ground with {100 * cell:.0f} cm triangles", min(bakes), "s"


names = ["Mannequin", "Rigify", *(rigs.FILES if ASSETS.exists() else ())]
# Memory comes first, since a process reuses what earlier work has freed.
cases = [*map(steered_by_mouse, MINUTES), *map(on_the_demo, names)]
cases += map(over_terrain, CELLS)
results = {label: (value, unit) for case in cases for label, value, unit in case}
Path(output).write_text(json.dumps(results))
