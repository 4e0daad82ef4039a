"""Triangles from numbers, as arrays of triangle, corner and axis."""

import itertools
import math

import numpy as np

from bl_ext.user_default.traverse.addon.collision.mesh import Mesh, Piece
from bl_ext.user_default.traverse.addon.collision.results import Owner
from bl_ext.user_default.traverse.addon.collision.roles import VOLUMES
from bl_ext.user_default.traverse.addon.collision.world import World


def quad(a, b, c, d):
    return np.array([[a, b, c], [a, c, d]], float)


def sheet(x0, x1, y0, y1, z):
    return quad((x0, y0, z), (x1, y0, z), (x1, y1, z), (x0, y1, z))


def floor(size=200):
    return sheet(-size, size, -size, size, 0)


def wall(a, b, z0=0, z1=3):
    """Upright and with no thickness, between two points in plan."""
    return quad((*a, z0), (*b, z0), (*b, z1), (*a, z1))


def ramp(profile, y0=-20, y1=20):
    """An open surface through points in X and Z."""
    pairs = itertools.pairwise(profile)
    return join(*(quad((x, y0, z), (u, y0, w), (u, y1, w), (x, y1, z)) for (x, z), (u, w) in pairs))


def plane(degrees, size=60):
    """Through the origin, rising along X."""
    rise = size * math.tan(math.radians(degrees))
    return ramp([(-size, -rise), (size, rise)], -size, size)


def box(x0, x1, y0, y1, z0, z1):
    corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
    sides = [wall(corners[i - 1], corners[i], z0, z1) for i in range(4)]
    return join(sheet(x0, x1, y0, y1, z0)[:, ::-1], sheet(x0, x1, y0, y1, z1), *sides)


def block(x, top, depth=6, width=10):
    """A box on the floor, across the way along +X."""
    return box(x, x + depth, -width, width, 0, top)


def stairs(x, count, tread, rise, end, width=30):
    return join(*(box(x + tread * i, end, -width, width, 0, rise * (i + 1)) for i in range(count)))


def lattice(points):
    """Two triangles for each square of an array of row, column and axis."""
    a, b, c, d = points[:-1, :-1], points[1:, :-1], points[1:, 1:], points[:-1, 1:]
    halves = [np.stack(corners, axis=2) for corners in ((a, b, c), (a, c, d))]
    return np.stack(halves, axis=2).reshape(-1, 3, 3)


def terrain(size, cell, height):
    """A square about the origin, with its heights from a function of X and Y."""
    axis = np.linspace(-size / 2, size / 2, round(size / cell) + 1)
    x, y = np.meshgrid(axis, axis, indexing="ij")
    return lattice(np.dstack([x, y, height(x, y)]))


def join(*parts):
    return np.concatenate(parts)


def turn_z(degrees):
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])


def piece(triangles, name="Level", role="solid", target=""):
    corners = np.arange(3 * len(triangles)).reshape(-1, 3)
    return Piece(Owner(name, "", role, target), Mesh(triangles.reshape(-1, 3), corners))


def role(name, *parts, target=""):
    """A piece with a role, which is named for it. A pad's target is a point."""
    return piece(join(*parts), name.title(), name, target)


def rungs(x, top, bottom=0, width=0.5, y=0, lean=0.0, rails=0.0):
    """A ladder that faces -X, with its front at `x`, and rails that go on over the top."""
    sides = [
        box(x, x + 0.08, y + at - 0.02, y + at + 0.02, bottom, top + rails)
        for at in (-width / 2, width / 2)
    ]
    heights = np.arange(top, bottom + 0.1, -0.3)
    bars = [box(x + 0.02, x + 0.06, y - width / 2, y + width / 2, z - 0.04, z) for z in heights]
    whole = join(*sides, *bars)
    whole[..., 0] -= lean * (top - whole[..., 2])
    return role("ladder", whole)


def round_rails(x, top, width=0.5):
    """Two posts as a modeller makes them, with rungs that stop a little short."""
    rim = [(x + 0.03 * np.cos(a), 0.03 * np.sin(a)) for a in np.linspace(0, 2 * np.pi, 13)]
    posts = [
        wall((x0, y0 + at), (x1, y1 + at), 0, top)
        for at in (-width / 2, width / 2)
        for (x0, y0), (x1, y1) in itertools.pairwise(rim)
    ]
    heights = np.arange(top - 0.1, 0.1, -0.3)
    bars = [box(x - 0.02, x + 0.02, -width / 2, width / 2, z - 0.04, z) for z in heights]
    return role("ladder", *posts, *bars)


def triangles_of(piece):
    return piece.mesh.vertices[piece.mesh.triangles]


def solid_triangles(*parts):
    """Of arrays and of pieces with roles."""
    pieces = [each for each in parts if isinstance(each, Piece) and each.owner.role not in VOLUMES]
    return join(
        *(each for each in parts if not isinstance(each, Piece)), *map(triangles_of, pieces)
    )


def world_of(*parts):
    plain = [each for each in parts if not isinstance(each, Piece)]
    return World(
        [
            *(piece(join(*plain)) for _ in plain[:1]),
            *(each for each in parts if isinstance(each, Piece)),
        ]
    )
