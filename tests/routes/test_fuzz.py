"""Whatever a reader is given, it gives a result or a TraverseError."""

import copy
import json
import math
import random
import tracemalloc
import zlib

import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.formats import columns, takes
from bl_ext.user_default.traverse.addon.formats.settings import preset_to_dict, read_preset
from bl_ext.user_default.traverse.addon.simulation.commands import Call
from support.scenes import add_floor, add_object, steps

ODD = [None, True, -1, 0, 0.5, 1e-320, 1e308, 10**400, math.nan, math.inf, "", "x", "Door", "\0"]
ODD += ["\ud800", [], [[]], [1], [1, 2], [1, 2, 3], ["jump"], [None] * 3, {}, {"": 0}, {"state": 1}]


def mutated(data, rng):
    data = copy.deepcopy(data)
    holders = [data]
    for holder in holders:
        inside = holder.values() if isinstance(holder, dict) else holder
        holders += [value for value in inside if value and isinstance(value, dict | list)]
    holder = rng.choice(holders)
    key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    if rng.random() < 0.15:
        del holder[key]
    else:
        holder[key] = rng.choice(ODD)
    return data


def refusals(read, inputs):
    count = 0
    for each in inputs:
        try:
            read(each)
        except api.TraverseError:
            count += 1
    return count


@pytest.fixture
def trace(scene):
    add_floor()
    add_object("Door", location=(3, 0, 0))
    return api.simulate({"steps": steps((0.1, (1, 0)), (0.1, (1, 0), "jump"))})


def test_routes(trace):
    root, rng, world = api.add_character(), random.Random(0), api.load_world()
    take = api.add_take(root, trace)
    api.trim_take(take, 4, 5)
    typed = {
        "format": 1,
        "character": root.name,
        "preset": "action",
        "frame": 2,
        "start": {"position": [0, 0, 0], "heading": 9, "crouched": False},
        "steps": [
            {"seconds": 0.05, "toward": "Door", "hold": ["jump"], "until": "land", "height": 1},
            {"ticks": 2, "move": [1, 0], "call": [["wall_jump", 5, 2]]},
        ],
        "expect": [{"reach": [1, 0, 0], "within": 1, "before": 2}, {"event": "jump", "count": 1}],
    }
    for route in (typed, take.to_route()):
        api.run(route, world)
        routes = (mutated(route, rng) for _ in range(1500))
        assert 0 < refusals(lambda each: api.run(each, world), routes) < 1500


def test_presets(trace):
    preset, rng = preset_to_dict(trace.settings), random.Random(0)
    assert 0 < refusals(read_preset, (mutated(preset, rng) for _ in range(1000))) < 1000


def test_takes(trace):
    blob, rng = takes.pack(takes.Recording(trace)), random.Random(0)

    def spoilt(data):
        at = rng.randrange(len(data))
        return data[:at] + rng.randbytes(rng.randrange(3)) + data[at + rng.choice([1, 2, 999]) :]

    blobs = [zlib.compress(b"{}"), *(spoilt(blob) for _ in range(1000))]
    assert refusals(takes.unpack, blobs) > 900


def test_takes_whose_insides_are_wrong(trace):
    """Such bytes pass the checksum, as those from a faulty writer would."""
    views = np.zeros((len(trace.states), takes.VIEW_WIDTH), "f4")
    trace.commands[1] = trace.commands[1]._replace(calls=(Call("jump", (2.0,)),))
    blob, rng = takes.pack(takes.Recording(trace, views)), random.Random(0)
    _, header, arrays = columns.from_blob(blob, takes.FORMAT)

    def spoilt():
        if rng.random() < 0.5:
            return columns.to_blob(takes.FORMAT, mutated(header, rng), arrays)
        name = rng.choice(list(arrays))
        array = arrays[name]
        odd = [array[1:], array[:, :1], np.hstack([array] * 2), array.astype("<f4"), -array - 9]
        odd += [np.full(array.shape, value) for value in (math.nan, 1e300)]
        return columns.to_blob(takes.FORMAT, header, arrays | {name: rng.choice(odd)})

    assert 0 < refusals(takes.unpack, (spoilt() for _ in range(2000))) < 2000


@pytest.mark.parametrize("where", ["header", "columns", "after"])
def test_a_take_that_inflates_hugely_is_refused_before_it_is_unpacked(trace, where):
    honest = zlib.decompress(takes.pack(takes.Recording(trace))[8:])
    promise = json.dumps({"columns": {"huge": ["<f8", [2**28, 1]]}}).encode()
    start = {
        "header": (2**31).to_bytes(4, "little"),
        "columns": len(promise).to_bytes(4, "little") + promise,
        "after": honest,
    }
    blob = columns.MAGIC + (1).to_bytes(4, "little") + zlib.compress(start[where] + bytes(2**26), 1)
    tracemalloc.start()
    with pytest.raises(api.TraverseError, match="damaged" if where == "after" else "limit is"):
        takes.unpack(blob)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**22
