"""The levels that are timed, and the inputs to play on them."""

import math

import numpy as np

from support import levels
from support.runs import towards

TERRAIN_CELL = 0.05


def blockout():
    """A walled yard with a hundred boxes: steps, crates, ledges and walls. 1,248 triangles."""
    rng = np.random.default_rng(1)
    parts = [levels.box(-26, 26, -26, 26, -1, 0)]
    parts += [levels.box(-26, 26, 25, 26, 0, 6) @ levels.turn_z(90 * side).T for side in range(4)]
    while len(parts) < 104:
        x, y = rng.uniform(-23, 23, 2)
        width, depth = rng.uniform(0.5, 2, 2)
        if math.hypot(x, y) > 4:
            shape = levels.box(-width, width, -depth, depth, 0, rng.choice([0.2, 0.35, 1, 2, 3, 5]))
            parts.append(shape @ levels.turn_z(rng.choice([0, 0, 30])).T + (x, y, 0))
    return levels.join(*parts)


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
