"""Short runs through both controllers: where each ends, and whether they reach the same verdict."""

import math

from bl_ext.user_default.traverse import api
from support import levels
from support.runs import towards

from . import Job, jolt_results, table

FLOOR = levels.floor(50)


def walk(*parts, start=(0, 0, 0), degrees=0, seconds=3, smooth_edges=True):
    move = (0, 0) if degrees is None else towards(degrees)
    return Job(levels.join(*parts), start, [(*move, False)] * round(60 * seconds), {}, smooth_edges)


def corner(half_angle):
    dx, dy = towards(half_angle, 9)
    return FLOOR, levels.wall((5, 0), (5 - dx, dy)), levels.wall((5, 0), (5 - dx, -dy))


def slope(degrees):
    return FLOOR, levels.ramp([(1, 0), (1 + 3 / math.tan(math.radians(degrees)), 3), (40, 3)])


RESTS = {
    "Fall onto a floor": walk(FLOOR, start=(0, 0, 3), degrees=None),
    "Walk up a 30° slope to a wall": walk(levels.plane(30), levels.block(3, 9), start=(0, 0, 0.1)),
    "Fall into a 60° V": walk(
        levels.ramp([(-3, 5.196), (0, 0), (3, 5.196)]), start=(0.2, 0, 2), degrees=None
    ),
    "Walk into a wall": walk(FLOOR, levels.block(3, 9)),
    "Walk into a 2 cm rail": walk(FLOOR, levels.box(3, 3.02, -20, 20, 1, 1.02)),
    "Walk into a 120° corner": walk(*corner(60), start=(0, 0.5, 0), smooth_edges=False),
    "Walk into a 40° wedge": walk(*corner(20), start=(0, 0.5, 0)),
    "Walk under a 20° ceiling": walk(FLOOR, levels.ramp([(-1, 3.184), (6, 0.636)])),
}
CLIMBS = {f"Slope of {degrees}°": walk(*slope(degrees)) for degrees in (20, 45, 49, 51, 55, 70)}
CLIMBS |= {
    f"Stairs of {rise} by {tread} m, at {degrees}°": walk(
        FLOOR, levels.stairs(1, 8, tread, rise, 40), degrees=degrees, smooth_edges=False
    )
    for rise, tread, degrees in ((0.18, 0.28, 0), (0.18, 0.28, 45), (0.25, 0.3, 0), (0.35, 0.5, 0))
}
CLIMBS |= {
    f"Block of {top} m": walk(FLOOR, levels.block(1, top, 40), smooth_edges=False)
    for top in (0.39, 0.5, 0.8)
}


def jobs():
    return RESTS | CLIMBS


def end_of(job):
    return api.simulate(job.route(), levels.world_of(job.triangles)).states[-1].position


def measure(folder):
    theirs = {name: passes[0]["position"] for name, passes in jolt_results(folder).items()}
    rests = [
        [name, f"{1000 * math.dist(end_of(job), theirs[name]):.2f} mm"]
        for name, job in RESTS.items()
    ]
    climbs = [
        [name, *("up" if end[2] > 0.3 else "stopped" for end in (end_of(job), theirs[name]))]
        for name, job in CLIMBS.items()
    ]
    return [
        *table(["Run", "Apart at rest"], rests),
        "",
        *table(["Run", "Traverse", "Jolt"], climbs),
    ]
