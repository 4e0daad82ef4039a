"""Steep faces that together hold the capsule up, as the sides of a V do."""

import itertools
import math
from typing import NamedTuple

from ..collision import affine
from ..collision.results import Contact

FLAT_PAIR = 1e-9


class Plane(NamedTuple):
    """A contact as a limit on the feet: `x nx + y ny + z nz >= offset`."""

    nx: float
    ny: float
    nz: float
    offset: float
    contact: Contact


def crease_between(new: Plane, others: list[Plane], ground_z: float) -> Plane | None:
    """The ground that a new plane makes with one or two others, if they make any.

    Planes that are all obeyed are obeyed in any positive mix, so they are ground if some mix of
    their normals is.
    """
    for other in others:
        shared = new.nx * other.nx + new.ny * other.ny + new.nz * other.nz
        apart = 1 - shared * shared
        if apart > FLAT_PAIR:
            weights = [(new.nz - shared * other.nz) / apart, (other.nz - shared * new.nz) / apart]
            if ground := _mix([new, other], weights, ground_z):
                return ground
    for pair in itertools.combinations(others, 2):
        planes = [new, *pair]
        normals = affine.from_axes(new[:3], pair[0][:3], pair[1][:3], (0.0, 0.0, 0.0))
        if abs(affine.determinant(normals)) > FLAT_PAIR and (undone := affine.inverse(normals)):
            weights = list(affine.apply(undone, (0.0, 0.0, 1.0)))
            if ground := _mix(planes, weights, ground_z):
                return ground
    return None


def _mix(planes: list[Plane], weights: list[float], ground_z: float) -> Plane | None:
    if min(weights) <= 0:
        return None
    nx, ny, nz, offset = (
        math.fsum(weight * value for weight, value in zip(weights, column, strict=True))
        for column in zip(*(plane[:4] for plane in planes), strict=True)
    )
    length = math.hypot(nx, ny, nz)
    if nz < ground_z * length:
        return None
    normal = (nx / length, ny / length, nz / length)
    lowest = min((plane.contact for plane in planes), key=lambda contact: contact.point[2])
    return Plane(*normal, offset / length, Contact(0.0, normal, lowest.point, True, lowest.owner))
