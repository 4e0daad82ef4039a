"""Rotations and poses for many frames at once. The first axis of each array is the frame."""

from collections.abc import Iterable

import numpy as np

from ..core.vectors import Floats
from .skeleton import FULL_STRETCH, LOCATION, ROTATION, ROUNDING, SCALE, Skeleton

_IDENTITY = np.identity(3)
_SKEW = np.cross(_IDENTITY, _IDENTITY[:, None]).reshape(3, 9)
"""Takes a vector to the matrix of its cross product."""


def dot(first: Floats, second: Floats) -> Floats:
    """With a last axis of one, so that it scales vectors."""
    return np.asarray(np.einsum("...i,...i->...", first, second)[..., None])


def cross(first: Floats, second: Floats) -> Floats:
    """NumPy's own spends far longer on its arguments than on a short array."""
    return rotated((first @ _SKEW).reshape(*first.shape, 3), second)


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def normalized(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(dot(vectors, vectors) + 1e-30))


def across(vectors: Floats, lines: Floats) -> Floats:
    """The part of each vector that is at right angles to a line."""
    along = normalized(lines)
    return np.asarray(vectors - along * dot(vectors, along))


def rotated(rotations: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("...ij,...j->...i", rotations, vectors))


def transformed(matrices: Floats, points: Floats) -> Floats:
    return np.asarray(rotated(matrices[..., :3, :3], points) + matrices[..., :3, 3])


def inverted(rotations: Floats) -> Floats:
    return rotations.swapaxes(-1, -2)


def transforms(linear: Floats, translations: Floats) -> Floats:
    """[..., 4, 4] from [..., 3, 3] and [..., 3]."""
    made = np.zeros((*np.broadcast_shapes(linear.shape[:-2], translations.shape[:-1]), 4, 4))
    made[..., :3, :3], made[..., :3, 3], made[..., 3, 3] = linear, translations, 1
    return made


def rotations_of(matrices: Floats) -> Floats:
    """Without their scale. One that mirrors is negated, as Blender does it."""
    axes = normalized(inverted(matrices[..., :3, :3]))
    signs = np.sign(dot(axes[..., 0, :], cross(axes[..., 1, :], axes[..., 2, :])))
    return np.asarray(inverted(axes) * signs[..., None])


def from_quaternions(quaternions: Floats) -> Floats:
    unit = normalized(quaternions)
    skews = 2 * (unit[..., 1:] @ _SKEW).reshape(*unit.shape[:-1], 3, 3)
    return np.asarray(_IDENTITY + skews @ (skews / 2 + unit[..., :1, None] * _IDENTITY))


def _products(entries: Floats) -> Floats:
    """The products of a quaternion's parts, less the identity, from its matrix's entries."""
    a, b, c, d, e, f, g, h, i = entries
    return np.array(
        [
            [a + e + i, h - f, c - g, d - b],
            [h - f, a - e - i, b + d, c + g],
            [c - g, b + d, e - a - i, f + h],
            [d - b, c + g, f + h, i - a - e],
        ]
    )


_PRODUCTS = _products(np.identity(9)).reshape(16, 9).T.copy()


def to_quaternions(rotations: Floats) -> Floats:
    # Each row is the quaternion times one of its own parts. The largest is the best conditioned.
    rows = (rotations.reshape(-1, 9) @ _PRODUCTS).reshape(-1, 4, 4) + np.identity(4)
    best = rows.diagonal(axis1=1, axis2=2).argmax(axis=1)
    chosen = normalized(rows[np.arange(len(rows)), best]).reshape(*rotations.shape[:-2], 4)
    return np.asarray(chosen * np.where(chosen[..., :1] < 0, -1, 1))


def from_rotation_vectors(vectors: Floats) -> Floats:
    angles = lengths(vectors)[..., None] + 1e-30
    skews = (vectors @ _SKEW).reshape(*vectors.shape, 3) / angles
    return np.asarray(_IDENTITY + np.sin(angles) * skews + (1 - np.cos(angles)) * (skews @ skews))


def to_rotation_vectors(rotations: Floats) -> Floats:
    quaternions = to_quaternions(rotations)
    halves = np.arccos(np.minimum(quaternions[..., :1], 1))
    return np.asarray(2 * quaternions[..., 1:] / np.sinc(halves / np.pi))


def blended(first: Floats, second: Floats, weights: Floats) -> Floats:
    """Poses, [frames, bones, 10], with a weight of the second for each frame."""
    weights = weights[:, None, None]
    poses = first + (second - first) * weights
    signed = np.where(dot(first[..., ROTATION], second[..., ROTATION]) < 0, -weights, weights)
    poses[..., ROTATION] = normalized(
        first[..., ROTATION] * (1 - weights) + second[..., ROTATION] * signed
    )
    return np.asarray(poses)


def sampled(poses: Floats, places: Floats) -> Floats:
    """At indices that have fractions."""
    before = np.minimum(places.astype(int), len(poses) - 1)
    return blended(poses[before], poses[np.minimum(before + 1, len(poses) - 1)], places - before)


def without_flips(quaternions: Floats) -> Floats:
    """Each with the sign that is nearest to the one on the frame before."""
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(axis=-1) < 0, -1.0, 1.0)
    signs = np.concatenate([np.ones((1, *flips.shape[1:])), np.cumprod(flips, axis=0)])
    return np.asarray(quaternions * signs[..., None])


def between(first: Floats, second: Floats) -> Floats:
    """The least rotations that turn some directions to others."""
    first, second = np.broadcast_arrays(normalized(first), normalized(second))
    scalars = 1 + (first * second).sum(axis=-1, keepdims=True)
    # Any axis at right angles will do for a half turn.
    axes = np.cross(
        first, np.where(scalars < 1e-9, np.roll(first, 1, axis=-1) * (1, 2, -3), second)
    )
    return from_quaternions(np.concatenate([scalars, axes], axis=-1))


def yaws(angles: Floats) -> Floats:
    """Rotations about Z, in radians."""
    zero = np.zeros_like(angles)
    return from_quaternions(np.stack([np.cos(angles / 2), zero, zero, np.sin(angles / 2)], axis=-1))


def mean_rotation(rotations: Floats) -> Floats:
    """The rotation that is nearest to all of those along the first axis."""
    left, _, right = np.linalg.svd(rotations.mean(axis=0))
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return np.asarray(left @ right)


def two_bone_ik(targets: Floats, poles: Floats, upper: Floats, lower: Floats) -> Floats:
    """From the top of a limb to its joint, for its end to be as near as it goes to each target.

    `upper` and `lower` are the lengths of its halves, with a last axis of one.
    """
    nearest = np.abs(upper - lower) + (1 - FULL_STRETCH) * upper
    reach = np.clip(lengths(targets), nearest, FULL_STRETCH * (upper + lower))
    along = (upper**2 - lower**2 + reach**2) / (2 * reach)
    out = np.sqrt(np.maximum(upper**2 - along**2, 0))
    return np.asarray(normalized(targets) * along + normalized(across(poles, targets)) * out)


class PoseArray:
    """A skeleton in a series of poses, [frames, bones, 10], which its methods change."""

    def __init__(self, skeleton: Skeleton, poses: Floats) -> None:
        self.skeleton, self.poses = skeleton, poses.copy()
        self._matrices: dict[int, Floats] = {}

    @staticmethod
    def at_rest(skeleton: Skeleton, count: int = 1) -> "PoseArray":
        return PoseArray(skeleton, np.broadcast_to(skeleton.base, (count, *skeleton.base.shape)))

    def matrix(self, bone: int) -> Floats:
        """[frames, 4, 4], in the character's space."""
        if bone not in self._matrices:
            self._evaluate([bone])
        return self._matrices[bone]

    def matrices(self, bones: Iterable[int]) -> Floats:
        """[frames, bones, 4, 4]."""
        self._evaluate(bones := list(bones))
        rows = [self._matrices[bone] for bone in bones]
        return np.stack(rows, axis=1) if rows else np.empty((len(self.poses), 0, 4, 4))

    def _evaluate(self, bones: list[int]) -> None:
        """With all that they hang from, in one batch: on few frames, NumPy's calls are the cost."""
        skeleton, lineages = self.skeleton, self.skeleton.lineages
        needed = {above for bone in bones for above in lineages[bone]} - self._matrices.keys()
        if order := sorted(needed, key=lambda bone: len(lineages[bone])):
            rows = self.poses.swapaxes(0, 1)[order]
            linear = from_quaternions(rows[..., ROTATION]) * rows[..., None, SCALE]
            locations = rows[..., LOCATION] @ inverted(skeleton.location_axes[order])
            locations[[skeleton.is_pinned[bone] for bone in order]] = 0
            for bone, own in zip(order, transforms(linear, locations), strict=True):
                self._matrices[bone] = self._socket(bone) @ own

    def _socket(self, bone: int) -> Floats:
        parent, offset = self.skeleton.parents[bone], self.skeleton.offsets[bone]
        socket: Floats = offset if parent < 0 else self.matrix(parent) @ offset
        if bone in self.skeleton.hinges:
            return transforms(self.skeleton.hinges[bone], socket[..., :3, 3])
        return socket

    def at(self, bone: int) -> Floats:
        return self.matrix(bone)[:, :3, 3]

    def positions(self, bones: Iterable[int]) -> Floats:
        """[frames, bones, 3]."""
        return self.matrices(bones)[..., :3, 3].copy()

    def outline_of(self, bone: int) -> Floats:
        """[frames, points, 3]: the outermost of the skin that it moves."""
        points = self.skeleton.outline.get(bone, np.empty((0, 3)))
        return transformed(self.matrix(bone)[:, None], points)

    def top(self) -> float:
        """The greatest height, on any frame, of the skin that is on no limb of a humanoid."""
        skeleton, body = self.skeleton, self.skeleton.humanoid
        limbs = {limb.upper for limb in body.limbs} if body else set()
        self._evaluate(bones := [b for b in skeleton.outline if not limbs & skeleton.lineages[b]])
        return max((float(self.outline_of(bone)[..., 2].max()) for bone in bones), default=0.0)

    def rotation(self, bone: int) -> Floats:
        return rotations_of(self.matrix(bone))

    def place(self, bone: int, rotations: Floats, positions: Floats | None = None) -> None:
        """Give a bone rotations in the character's space, and positions if it is free to move."""
        socket, rows = self._socket(bone), self.poses[:, bone]
        flips = np.sign(self.skeleton.base[bone, SCALE])
        own = inverted(rotations_of(socket)) @ rotations * flips * flips.prod()
        rows[:, ROTATION] = to_quaternions(own)
        if positions is not None and not self.skeleton.is_pinned[bone]:
            moves = positions - socket[..., :3, 3]
            rows[:, LOCATION] = 0
            if np.abs(moves).max() > ROUNDING:
                self.shift(bone, moves)
        self.forget(bone)

    def set_matrix(self, bone: int, matrices: Floats) -> None:
        self.place(bone, rotations_of(matrices), matrices[..., :3, 3])

    def turn(self, bone: int, rotations: Floats) -> None:
        """About its own head, by rotations in the character's space."""
        self.place(bone, rotations @ self.rotation(bone))

    def shift(self, bone: int, by: Floats) -> None:
        """Translate a bone, or the nearest one above it that is free to move."""
        bone = self._nearest_free(bone)
        own = rotated(np.linalg.inv(self._socket(bone)[..., :3, :3]), by)
        self.poses[:, bone, LOCATION] += own @ self.skeleton.location_axes[bone]
        self.forget(bone)

    def _nearest_free(self, bone: int) -> int:
        while self.skeleton.is_pinned[bone]:
            bone = self.skeleton.parents[bone]
        return bone

    def move(self, bone: int, motions: Floats) -> None:
        """Move a bone rigidly by [frames, 4, 4], or the nearest one above it that is free to."""
        bone = self._nearest_free(bone)
        self.set_matrix(bone, motions @ self.matrix(bone))

    def forget(self, bone: int) -> None:
        """Call it after writing to a bone's rows of `poses`."""
        lineages = self.skeleton.lineages
        self._matrices = {i: m for i, m in self._matrices.items() if bone not in lineages[i]}

    def carry(self, main: int, motions: Floats) -> None:
        """Move the whole figure by [frames, 4, 4], with all of its travel on one bone.

        The bones above that one go to rest, so that any two clips can be blended.
        """
        skeleton, main = self.skeleton, self._nearest_free(main)
        above = skeleton.lineages[main] - {main}
        # Those beside it that the clip moves, such as IK targets, must keep their places by it.
        carried = {
            bone: motions @ self.matrix(bone)
            for bone, parent in enumerate(skeleton.parents)
            if bone not in above | skeleton.led and (parent < 0 or parent in above)
            if bone == main or not (skeleton.controls or self._is_at_rest(bone))
        }
        for bone in above:
            self.poses[:, bone, : ROTATION.stop] = skeleton.base[bone, : ROTATION.stop]
            self.forget(bone)
        for bone, matrices in carried.items():
            self.set_matrix(bone, matrices)

    def _is_at_rest(self, bone: int) -> bool:
        return bool(np.allclose(self.poses[:, bone], self.skeleton.base[bone], atol=ROUNDING))

    def move_controls(self) -> None:
        """Put a control rig's controls where the joints need them."""
        skeleton = self.skeleton
        for control, joint in skeleton.controls:
            self.set_matrix(control, self.matrix(joint) @ skeleton.mounts[control])
        self.poses[:, skeleton.followers] = skeleton.base[skeleton.followers]
        self._matrices.clear()
