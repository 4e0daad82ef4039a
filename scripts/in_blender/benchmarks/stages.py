"""The levels that are timed, and the inputs to play on them."""

import math

import numpy as np

from support import levels
from support.runs import towards

TERRAIN_CELL = 0.05


def walled_floor(half, height):
    """A square floor that reaches `half` metres from the origin, with a wall round that."""
    edge = half + 1
    wall = levels.box(-edge, edge, half, edge, 0, height)
    walls = (wall @ levels.turn_z(90 * side).T for side in range(4))
    return levels.join(levels.box(-edge, edge, -edge, edge, -1, 0), *walls)


def blockout():
    """A walled yard with a hundred boxes: steps, crates, ledges and walls. 1,248 triangles."""
    rng = np.random.default_rng(1)
    parts = [walled_floor(25, 6)]
    while len(parts) < 100:
        x, y = rng.uniform(-23, 23, 2)
        width, depth = rng.uniform(0.5, 2, 2)
        if math.hypot(x, y) > 4:
            shape = levels.box(-width, width, -depth, depth, 0, rng.choice([0.2, 0.35, 1, 2, 3, 5]))
            parts.append(shape @ levels.turn_z(rng.choice([0, 0, 30])).T + (x, y, 0))
    return levels.join(*parts)


def scattered_boxes(count, side):
    """Each one's triangles and position, in a square round the origin, which is left clear."""
    rng, found = np.random.default_rng(5), []
    while len(found) < count:
        x, y = rng.uniform(-side / 2 + 2, side / 2 - 2, 2)
        width, depth = rng.uniform(0.5, 1.5, 2)
        if math.hypot(x, y) > 3:
            shape = levels.box(-width, width, -depth, depth, 0, rng.uniform(0.3, 3))
            found.append((shape, (x, y, 0)))
    return found


def cluttered_yard():
    """A walled yard 40 m across, with 40 each of boxes, ramps and stairs at any angle."""
    rng, parts = np.random.default_rng(6), []
    while len(parts) < 120:
        x, y = rng.uniform(-18, 18, 2)
        width, top = rng.uniform(0.5, 1.5), rng.uniform(0.3, 2)
        if math.hypot(x, y) > 4:
            shape = (
                levels.box(-1, 1, -width, width, 0, top),
                levels.ramp([(-2, 0), (1, top), (2, top), (2, 0)], -width, width),
                levels.stairs(-1.5, math.ceil(top / 0.2), 0.28, 0.2, 2, width),
            )[len(parts) % 3]
            parts.append(shape @ levels.turn_z(rng.uniform(0, 360)).T + (x, y, 0))
    return levels.join(walled_floor(20, 6), *parts)


def terrain(triangles):
    def height(x, y):
        return 0.6 * np.sin(x / 2) * np.cos(y / 3) + 0.03 * np.sin(5 * x + 2 * y) * np.sin(4 * y)

    return levels.terrain(TERRAIN_CELL * round(math.sqrt(triangles / 2)), TERRAIN_CELL, height)


def cave():
    """A rough tunnel along X, 3.2 m across, of 440,000 triangles of about 5 cm."""
    x, around = np.meshgrid(np.linspace(-27.5, 27.5, 1101), np.linspace(0, math.tau, 201))
    bore = 1.6 + 0.15 * np.sin(2.5 * x + 3 * around) + 0.08 * np.sin(8 * x) * np.cos(9 * around)
    bore += np.pad(
        np.random.default_rng(2).uniform(-0.01, 0.01, (200, 1101)), [(0, 1), (0, 0)], "wrap"
    )
    return levels.lattice(np.dstack([x, bore * np.cos(around), bore * np.sin(around)]))


def wandering(seconds):
    """A new direction every second, making for a random place in the yard. A jump every third."""
    rng, reckoned, moves = np.random.default_rng(3), np.zeros(2), []
    for _ in range(seconds):
        way = rng.uniform(-20, 20, 2) - reckoned
        moves.append((way / np.linalg.norm(way)).tolist())
        reckoned += 4 * np.array(moves[-1])
    return [(*moves[tick // 60], tick % 180 == 90) for tick in range(60 * seconds)]


def steered(seconds, heading):
    """A heading from the time, changed six times a second, with a jump every third second."""
    ticks = range(60 * seconds)
    return [(*towards(heading((tick // 10 * 10 + 5) / 60)), tick % 180 == 90) for tick in ticks]


def circling(seconds):
    """Anticlockwise from (4, 0), round the origin."""
    return steered(seconds, lambda time: 90 + math.degrees(time))


def weaving(seconds):
    """From side to side along X, turning back every ten seconds."""
    return steered(seconds, lambda time: 180 * (time // 10) + 30 * math.cos(2.4 * time))
