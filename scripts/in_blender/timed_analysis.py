"""Time maps and questions in any release, as CPU time. Linux only.

Arguments: pytest's folder, that release's tests, the output, and the jobs. Each job gives rows
of a name, a figure, its unit and what was found. A figure of None is one that ran out of time.
"""

import json
import signal
import sys
import time
from pathlib import Path

import bpy

pytest_folder, tests, output, *wanted = sys.argv[sys.argv.index("--") + 1 :]
sys.path += [str(Path(__file__).resolve().parent), tests, pytest_folder]

from benchmarks import empty_scene, megabytes, seconds, stages  # noqa: E402
from benchmarks.analysis import DOOR_SECONDS  # noqa: E402
from benchmarks.sizes import time_and_memory  # noqa: E402

from bl_ext.user_default.traverse import api  # noqa: E402
from bl_ext.user_default.traverse.addon.analysis.reach import NOT_REACHED  # noqa: E402
from bl_ext.user_default.traverse.addon.core import caches  # noqa: E402
from bl_ext.user_default.traverse.addon.live import findings  # noqa: E402
from bl_ext.user_default.traverse.addon.scene.level import level_files  # noqa: E402
from support import levels, wandering  # noqa: E402
from support.scenes import ASSETS, REAL_LEVELS, add_mesh, add_object, key_linear  # noqa: E402

ORIGIN = (0, 0, 0)
SEVERAL = [
    ("REACHABLE", "Exit"),
    ("REACHABLE", "Deck"),
    ("UNREACHABLE", "Tower Top"),
    ("NO_TRAPS", None),
    ("INSIDE", "Bounds"),
]
NINE = [*SEVERAL, *(("REACHABLE", f"Coin {n}") for n in range(3)), ("UNREACHABLE", "Outside")]
SHUT, OPEN = 0, 3
"""A door's height over the floor, in metres."""
CORRIDORS = {
    **{f"A door opens at {at} s": [{at: SHUT, at + 1: OPEN}] for at in (5, 41, 45, 50, 62, 300)},
    "One door shuts at 5 s, and the next opens at 9 s": [
        {4.5: OPEN, 5: SHUT},
        {9: SHUT, 9.5: OPEN},
    ],
}
"""The doors of each, as their heights at some seconds."""


def first_map(start):
    """Its seconds, with loading the level, the rise in memory, and the area that it reaches."""
    maps = []
    bpy.context.view_layer.update()
    spent, rise = time_and_memory(
        lambda: maps.append(wandering.reach_map(api.load_world(), start)), time.process_time
    )
    area = sum(spot.area for spot in maps[0].spots if spot.kind != NOT_REACHED)
    return spent, rise, f"{area:,.0f} m²"


def boxes():
    empty_scene()
    add_mesh("Floor", levels.floor(100))
    for shape, position in stages.scattered_boxes(2000, 200):
        add_mesh("Box", shape, location=position)
    spent, rise, area = first_map(ORIGIN)
    name = "2,000 boxes in a 200 m square"
    yield name, spent, "s", area
    yield f"{name}: Blender's peak memory", megabytes("VmHWM"), "MB", ""
    yield f"{name}: the rise in memory", rise, "MB", ""


def maps():
    for name, starts in REAL_LEVELS.items() if ASSETS.is_dir() else ():
        level_files.open_level(ASSETS / "levels" / name)
        caches.clear_all()
        spent, _, area = first_map(starts[0])
        yield f"A first reach map, `{Path(name).stem}`", spent, "s", area


def tested_yard(questions):
    """A walled yard of 20 boxes, where every test should pass. Gives one of the boxes."""
    empty_scene()
    # Or wall jumps between it and the tower would lead to the top.
    api.set_role(add_mesh("Yard", stages.walled_floor(20, 30)), "no_climb")
    crates = [add_mesh("Crate", shape, location=at) for shape, at in stages.scattered_boxes(20, 24)]
    add_mesh("Platform", levels.box(15, 20, -3, 3, 0, 2))
    add_mesh("Tower", levels.box(-18, -16, -1, 1, 0, 20))
    add_object("Bounds", empty_display_size=25)
    places = {"Exit": (17, 17, 0), "Deck": (17, 0, 2), "Tower Top": (-17, 0, 20)}
    places |= {"Coin 0": (-17, 17, 1), "Coin 1": (-17, -17, 1), "Coin 2": (0, -17, 2.5)}
    for name, (x, y, z) in (places | {"Outside": (24, 0, 0)}).items():
        add_object(name, location=(x, y, z + 0.25), empty_display_size=0.25)
    root = bpy.context.view_layer.objects.active = api.add_character(ORIGIN)
    for kind, place in questions:
        bpy.ops.traverse.add_question(kind=kind)
        root.traverse.questions[-1].place = place and bpy.data.objects[place]
    return crates[0]


def run_tests():
    bpy.context.view_layer.update()
    spent = seconds(bpy.ops.traverse.run_tests, time.process_time)
    cases = findings.of(bpy.context.scene).cases
    return spent, f"{sum(case.passed for case in cases)} of {len(cases)} pass"


def questions():
    alone = {}
    for question in SEVERAL:
        tested_yard([question])
        alone[question], _ = run_tests()
    slowest = max(alone, key=alone.get)
    tested_yard(SEVERAL)
    together, passes = run_tests()
    yield f"{len(SEVERAL)} questions from one start", together, "s", passes
    yield "The slowest of them alone", alone[slowest], "s", slowest[0].lower()
    yield "All of them, against the slowest", together / alone[slowest], "times", ""


def reruns():
    crate = tested_yard(NINE)
    first, passes = run_tests()
    yield f"{len(NINE)} tests on 20 boxes", first, "s", passes
    again, passes = run_tests()
    yield "Again, with no edit", again, "s", passes
    crate.location.x += 1.5
    edited, passes = run_tests()
    yield "Again, after moving one crate", edited, "s", passes
    yield "After moving it, against the first run", edited / first, "times", ""


class OutOfTime(BaseException):
    """Not an `Exception`, so that nothing on the way up takes it for its own."""


def give_up(*_):
    raise OutOfTime


def doors():
    signal.signal(signal.SIGPROF, give_up)
    for name, keyed in CORRIDORS.items():
        rate = empty_scene().render.fps
        add_mesh("Hall", levels.box(-3, 22, -1.5, 1.5, 0, 3)[:, ::-1])
        for index, heights in enumerate(keyed, 1):
            door = add_mesh("Door", levels.box(6 * index, 6 * index + 0.3, -2, 2, 0, 3.2))
            key_linear(door, "location", {rate * at: (0, 0, z) for at, z in heights.items()})
        began = time.process_time()
        try:
            signal.setitimer(signal.ITIMER_PROF, DOOR_SECONDS)
            route = {"start": list(ORIGIN), "expect": [{"reachable": [18, 0, 0]}]}
            [verdict] = api.run(route).verdicts
        except OutOfTime:
            yield name, None, "s", "no answer"
            continue
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        yield name, time.process_time() - began, "s", "a way" if verdict.passed else "no way"


results = {}
# The boxes come first, so that their peak memory holds nothing that another job left.
for job in (boxes, maps, questions, reruns, doors):
    if job.__name__ in wanted:
        results |= {name: row for name, *row in job()}
Path(output).write_text(json.dumps(results))
