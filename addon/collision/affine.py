"""3×4 matrices, worked term by term.

NumPy's products and inverses go through BLAS, whose rounding depends on the processor.
"""

import math
from typing import Any

import numpy as np

from ..core.vectors import Floats, Vec3

Affine = tuple[float, ...]
"""Twelve numbers, row by row."""
IDENTITY: Affine = (1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0)
SINGULAR = 1e-18


def from_array(matrix: Floats) -> Affine:
    return tuple(matrix[:3].ravel().tolist())


def from_axes(x: Vec3, y: Vec3, z: Vec3, origin: Vec3) -> Affine:
    return tuple(value for row in zip(x, y, z, origin, strict=True) for value in row)


def to_array(matrix: Affine) -> Floats:
    return np.array((*matrix, 0.0, 0.0, 0.0, 1.0)).reshape(4, 4)


def origin_of(matrix: Affine) -> Vec3:
    return matrix[3], matrix[7], matrix[11]


def apply(matrix: Affine, point: Vec3) -> Vec3:
    (a, b, c, d, e, f, g, h, i, j, k, m), (x, y, z) = matrix, point
    return a * x + b * y + c * z + d, e * x + f * y + g * z + h, i * x + j * y + k * z + m


def apply_to_all(matrix: Affine, points: Any) -> Floats:
    """A point comes out with the same bits wherever it is in the array."""
    x, y, z = np.ascontiguousarray(points.T, dtype=float)
    rows = (matrix[:4], matrix[4:8], matrix[8:])
    return np.stack([x * a + y * b + z * c + d for a, b, c, d in rows], axis=1)


def apply_to_normal(matrix: Affine, normal: Vec3) -> Vec3:
    a, b, c, _, e, f, g, _, i, j, k, _ = inverse(matrix) or IDENTITY
    x, y, z = normal
    x, y, z = a * x + e * y + i * z, b * x + f * y + j * z, c * x + g * y + k * z
    length = math.hypot(x, y, z)
    return x / length, y / length, z / length


def product(outer: Affine, inner: Affine) -> Affine:
    a, b, c, d, e, f, g, h, i, j, k, m = inner
    result: Affine = ()
    for x, y, z, w in (outer[:4], outer[4:8], outer[8:]):
        shift = x * d + y * h + z * m + w
        result += (x * a + y * e + z * i, x * b + y * f + z * j, x * c + y * g + z * k, shift)
    return result


def determinant(matrix: Affine) -> float:
    a, b, c, _, e, f, g, _, i, j, k, _ = matrix
    return a * (f * k - g * j) + b * (g * i - e * k) + c * (e * j - f * i)


def inverse(matrix: Affine) -> Affine | None:
    size = determinant(matrix)
    if not abs(size) >= SINGULAR:
        return None
    a, b, c, d, e, f, g, h, i, j, k, m = matrix
    result: Affine = ()
    for x, y, z in (
        (f * k - g * j, c * j - b * k, b * g - c * f),
        (g * i - e * k, a * k - c * i, c * e - a * g),
        (e * j - f * i, b * i - a * j, a * f - b * e),
    ):
        x, y, z = x / size, y / size, z / size
        result += (x, y, z, -(x * d + y * h + z * m))
    return result


def cross(first: Vec3, second: Vec3) -> Vec3:
    (a, b, c), (x, y, z) = first, second
    return b * z - c * y, c * x - a * z, a * y - b * x


def with_three_axes(matrix: Affine) -> Affine:
    """A plane that was flattened by a scale of zero still has a well-defined motion."""
    axes = [(matrix[axis], matrix[axis + 4], matrix[axis + 8]) for axis in range(3)]
    for axis in range(3):
        if not any(axes[axis]):
            axes[axis] = cross(axes[axis - 2], axes[axis - 1])
            matrix = from_axes(axes[0], axes[1], axes[2], origin_of(matrix))
    return matrix


def change_between(before: Affine, after: Affine) -> Affine | None:
    """The matrix that takes each point from one pose to another, if there is one."""
    undone, after = inverse(with_three_axes(before)), with_three_axes(after)
    return product(after, undone) if undone and abs(determinant(after)) >= SINGULAR else None


def furthest_move(before: Affine, after: Affine, centre: Vec3, extent: Vec3) -> float:
    """No point of a box is further apart than this under two matrices."""
    (x, y, z), (dx, dy, dz) = centre, extent
    shift = [now - then for then, now in zip(before, after, strict=True)]
    return math.hypot(
        *(
            abs(a * x + b * y + c * z + d) + abs(a) * dx + abs(b) * dy + abs(c) * dz
            for a, b, c, d in (shift[:4], shift[4:8], shift[8:])
        )
    )


def placed_boxes(low: Floats, high: Floats, matrices: Floats) -> Floats:
    """The low and high corners, side by side, of boxes under 4×4 matrices. They broadcast."""
    linear = matrices[..., :3, :3]
    centres = linear * ((low + high) / 2)[..., None, :]
    extents = np.abs(linear) * ((high - low) / 2)[..., None, :]
    centre = centres[..., 0] + centres[..., 1] + centres[..., 2] + matrices[..., :3, 3]
    extent = extents[..., 0] + extents[..., 1] + extents[..., 2]
    return np.concatenate([centre - extent, centre + extent], axis=-1)
