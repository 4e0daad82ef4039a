"""Small levels along +X, each of which takes one move, and all of them in a row."""

from typing import NamedTuple

import numpy as np

from .levels import box, piece, role, rungs, triangles_of

LENGTH, HALF = 30, 3


class Course(NamedTuple):
    parts: list
    rise: float = 0.0
    """Of its end."""
    needs: tuple = ()
    """Other moves."""


def slab(x0, x1, top=0):
    return role("no_climb", box(x0, x1, -HALF, HALF, top - 12, top))


def across(x0, x1, z0, z1):
    return box(x0, x1, -HALF - 3, HALF + 3, z0, z1)


LAVA = role("kill", box(0, LENGTH, -20, 20, -5, -3))
COURSES = {
    "slide": Course([slab(0, LENGTH), role("no_climb", across(12, 13.5, 1, 12))]),
    "vault": Course(
        [slab(0, LENGTH), across(12, 12.2, -1, 1.1), role("no_climb", across(9, 15, 2.25, 12))]
    ),
    "wall_run": Course(
        [slab(0, 9), slab(22, LENGTH), box(7, 21, 2, 2.5, -1, 12), LAVA], 0, ("jump",)
    ),
    "ladder": Course([slab(0, 12), slab(12, LENGTH, 8), rungs(11.9, 8, y=1)], 8),
    "swim": Course(
        [
            slab(0, 5),
            slab(5, 25, -6),
            box(25, LENGTH, -HALF, HALF, -12, 0),
            role("no_climb", across(14, 16, -1.5, 12)),
            role("water", box(5, 25, -HALF, HALF, -6, -0.3)),
        ]
    ),
    "launch": Course(
        [
            slab(0, 8),
            slab(24, LENGTH, 3),
            LAVA,
            role("launch", box(5, 6, 1, 2, 0, 0.1), target=(26, 0, 3)),
        ],
        3,
    ),
}


def in_a_row(names):
    """The parts of some courses, end to end, and the place where they end."""
    parts, offset = [], np.zeros(3)
    for name in names:
        for part in COURSES[name].parts:
            if isinstance(part, np.ndarray):
                parts.append(part + offset)
            else:
                label, _, kind, target = part.owner
                parts.append(
                    piece(
                        triangles_of(part) + offset,
                        label,
                        kind,
                        target and tuple((offset + target).tolist()),
                    )
                )
        offset = offset + (LENGTH, 0, COURSES[name].rise)
    return parts, tuple((offset - (2, 0, 0)).tolist())
