"""Seeded runs whose traces must be the same, bit for bit, on every processor and every Blender.

Their levels and inputs come from whole numbers and the four basic operations, so that only the
product can make a difference. `scripts/store_hashes.py` writes the expected hashes.
"""

import hashlib
import random
from pathlib import Path

import bpy
import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.collision.cell import BUILT

from . import levels
from .scenes import add_mesh, add_shape_key, key_linear

STORED = Path(__file__).parents[1] / "simulation" / "hashes.json"
SEEDS = range(24)
FIRST_WITH_MOVERS = 18
TURNS = [(1, 0), (0.8, 0.6), (0.6, -0.8), (0.28, 0.96)]
"""The cosines and sines of a few angles."""


def between(rng, low, high):
    """In 64ths, so that many things are level with each other and sorting meets ties."""
    return rng.randint(round(64 * low), round(64 * high)) / 64


def turned(triangles, rng, first, second):
    (cosine, sine), result = rng.choice(TURNS), triangles.copy()
    result[..., first] = triangles[..., first] * cosine - triangles[..., second] * sine
    result[..., second] = triangles[..., first] * sine + triangles[..., second] * cosine
    return result


def random_shape(rng):
    width, depth, height = between(rng, 0.3, 3), between(rng, 0.3, 3), between(rng, 0.1, 3.5)
    shape = levels.box(0, width, 0, depth, 0, height)
    kind = rng.randrange(5)
    if kind == 0:
        shape = levels.stairs(0, 6, 0.25, height / 8, 3, width)
    elif kind == 1:
        grid = [[(x / 2, y / 2, between(rng, 0, 0.5)) for y in range(8)] for x in range(8)]
        shape = levels.lattice(np.array(grid))
    elif kind == 2:
        shape = turned(shape, rng, 0, 2)
    shape = turned(shape, rng, 0, 1) + (between(rng, -8, 8), between(rng, -8, 8), 0)
    return levels.join(shape, shape[: rng.randrange(3)])


def add_movers(rng):
    """Keyed so that Blender's own float32 sums on whole frames and between are exact, or nearly."""
    for number in range(6):
        mover = add_mesh(f"Mover {number}", random_shape(rng))
        shift = between(rng, -4, 4), between(rng, -4, 4), between(rng, 0, 2)
        if number % 3 == 0:
            add_shape_key(mover, lambda points, by=shift: points * (1, 1, 2) + by, {1: 0, 513: 1})
        else:
            key_linear(mover, "location", {1: (0, 0, 0), 513: shift})
        if number % 3 == 1:
            key_linear(mover, "scale", {1: (1, 1, 1), 513: (1, 1.5, 1)})


def hash_of(seed):
    rng = random.Random(seed)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    BUILT.clear()
    add_mesh(
        "Room", levels.join(levels.box(-9, 9, -9, 9, 0, 8), *(random_shape(rng) for _ in range(30)))
    )
    if seed >= FIRST_WITH_MOVERS:
        bpy.context.scene.render.fps = 30
        add_movers(rng)
    steps = []
    for _ in range(60):
        move = [between(rng, -1.5, 1.5), between(rng, -1.5, 1.5)]
        hold = [name for name in ("jump", "crouch", "sprint", "climb") if rng.random() < 0.3]
        steps.append({"ticks": rng.choice([4, 12, 40]), "move": move, "hold": hold})
    whole = api.simulate({"start": [0, 0, 5.5], "steps": steps}).to_dict()
    return hashlib.sha256(repr((whole["ticks"], whole["events"])).encode()).hexdigest()[:16]
