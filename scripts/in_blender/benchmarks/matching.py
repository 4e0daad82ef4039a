"""Adding capture to a library, and baking and playing a take from it."""

import math
import time
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.core import caches
from support import captures, scenes
from support.performances import mouse_steps
from support.rigs import Capsule

from . import empty_scene, megabytes, seconds, table

MINUTES = (1, 10, 100)
SPEED = 1.3


def wandering(seed):
    """A path of a minute, whose speed and heading never settle."""
    rng, times = np.random.default_rng(seed), np.arange(-5, 65, 0.01)
    speeds, turning = (
        np.convolve(rng.normal(size=len(times)), np.hanning(400), "same") / 12 for _ in range(2)
    )
    headings = np.cumsum(turning) * 0.01
    steps = SPEED * np.clip(1 + speeds / 3, 0, 1.5) * 0.01
    x, y = np.cumsum([steps * np.sin(headings), -steps * np.cos(headings)], axis=1)
    places = np.column_stack([x, y, 0 * x])

    def path(time):
        index = (time - times[0]) * 100
        low, share = math.floor(index), index % 1
        place = places[low] * (1 - share) + places[low + 1] * share
        return Vector(place), headings[low] * (1 - share) + headings[low + 1] * share

    return path


def row(folder, minutes):
    paths = [folder / f"{number}.bvh" for number in range(minutes)]
    for number, path in enumerate(paths):
        if not path.exists():
            captures.write_bvh(path, captures.gait(wandering(number)), 60)
    empty_scene()
    scenes.add_floor()
    root = Capsule("Mannequin").root
    adding = seconds(lambda: api.add_motion(root, paths), time.process_time)
    route = {"steps": mouse_steps(30), "settings": {"walk_speed": SPEED, "acceleration": 3}}
    take = api.add_take(root, api.simulate(route))
    caches.clear_all()
    before = megabytes()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    first = seconds(lambda: api.bake(root, take), time.process_time)
    peak = megabytes("VmHWM")
    again = seconds(lambda: api.bake(root, take), time.process_time)
    api.another_performance(take)
    another = seconds(lambda: api.bake(root, take), time.process_time)
    stored = sum(len(each["data"]) for each in bpy.data.texts[0].traverse.captures)
    weights = f"{stored / 2**20:.1f} of {sum(path.stat().st_size for path in paths) / 2**20:.0f} MB"
    times = (f"{each:.1f} s" for each in (adding, first, another, again))
    return [f"{minutes} min", *times, f"{peak:.0f} MB, from {before:.0f}", weights]


def measure(folder):
    header = ["Library", "Adding it", "First bake", "Another performance", "Same choices"]
    header += ["Blender's peak memory", "In the file, of its sources"]
    return table(header, [row(folder, minutes) for minutes in MINUTES])
