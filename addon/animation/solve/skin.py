"""Find where a posed body's skin is in the level, as planes that it must be put in front of.

The skin is a few small patches on each joint, which are tested against the faces near the body as
arrays. Faces have two sides, so inside is told from outside by counting the faces that the body
passes through on its way out from the capsule, which is never in the level.
"""

import functools
from typing import NamedTuple

import numpy as np

from ...core import caches
from ...core.vectors import Floats, Integers
from ...curves.sampled_fit import Marks
from ..body import HIPS, Body, BodyPose
from ..path import BodyPath
from ..pose_arrays import dot, inverted, lengths, normalized, rotated
from ..signals import joined, taken
from .faces import Faces, Surroundings, ends_inside, least_distances

SLACK = 0.005
"""In metres. A limb may be this far in, so that soles and palms can rest. The torso keeps twice
as far out."""
SINK = 0.011
"""A foot may be this much further in at a clip's own speed, since lifting it changes the clip."""
DEPTH = 0.1
"""In metres. Skin that is further under a face is left until what carries it has come out."""
SEAT = 0.25
"""In heights of the shoulders. Skin further than this from the hips is a tail or a skirt, which may
trail in the floor, or the body could not crouch."""
BATCH = 2000
"""About so many faces are tested at once, which bounds the memory."""


class Planes(NamedTuple):
    """On each frame, a point of a joint must have `normal @ point >= offset` in the world."""

    frames: Integers
    joints: Integers
    points: Floats
    """From the joint, in the stance."""
    normals: Floats
    offsets: Floats


NO_PLANES = Planes._make([*np.empty((2, 0), int), *np.empty((2, 0, 3)), np.empty(0)])


class _Pairs(NamedTuple):
    """Patches, each with a face that it may meet."""

    faces: Integers
    patches: Integers
    gaps: Floats
    """[pairs, 4]: the height of the patch's centre over each of the face's planes."""
    is_inside: Marks
    """Whether that centre is in the level."""


class Skin:
    def __init__(self, body: Body) -> None:
        self._body, joints = body, np.arange(len(body.bones))
        flat = body.skeleton.flat_hands[1] if body.skeleton.flat_hands else {}
        # Fingers open on their way to a contact, so a hand has both of its shapes.
        shapes = zip(body.patches(body.skeleton.patches), body.patches(flat), strict=True)
        parts = [own + opened for own, opened in shapes]
        self._counts = np.array([len(each) for each in parts])
        self._joints = np.repeat(joints, self._counts)
        self._points = _padded([part for each in parts for part in each])
        self._centres, self._radii = _spheres(self._points)
        # A joint's sphere holds both ends of its bone, so that the spheres leave no gaps.
        ends = [
            body.stance[(joints == j) | np.equal(body.parents, j)] - body.stance[j] for j in joints
        ]
        wholes = [np.vstack([bone, *own]) for bone, own in zip(ends, parts, strict=True)]
        self._middles, self._reaches = _spheres(_padded(wholes))
        self._carries = np.array([np.isin(joints, below) for below in body.below])
        is_limb = self._carries[[limb.upper for limb in body.limbs]].any(axis=0)
        self._slacks = np.where(is_limb, SLACK, -2 * SLACK)
        self._is_foot = self._carries[[leg.end for leg in body.legs]].any(axis=0)
        self._seats = np.full(len(joints), np.inf)
        self._seats[HIPS] = SEAT * body.shoulder_height
        self._seats[[leg.upper for leg in body.legs]] = self._seats[HIPS] + body.leg / 2

    def planes(
        self, pose: BodyPose, path: BodyPath, near: Surroundings, tested: Marks, sinks: Floats
    ) -> Planes:
        """`tested` is [frames, joints], and `sinks` is how much further the feet may be in."""
        # The lines that faces are counted along go from the capsule through the joints' middles.
        middles = pose.positions + rotated(pose.rotations, self._middles)
        nodes = np.hstack([middles, path.centres[:, None]])
        half = (nodes[:, -1:] - nodes[:, :1]) / 2
        radii = np.hstack([np.tile(self._reaches[:, None], (len(pose), 1, 1)), lengths(half)])
        faces = near.of(np.hstack([middles, nodes[:, :1] + half]), radii)
        chosen, found = np.flatnonzero(tested.any(axis=1)[faces.frames]), [NO_PLANES]
        chosen = chosen[np.argsort(faces.frames[chosen], kind="stable")]
        frames, slacks = faces.frames[chosen], self._slacks + np.outer(sinks, self._is_foot)
        for batch in np.split(chosen, np.unique(np.searchsorted(frames, frames[BATCH::BATCH]))):
            some = taken(faces, batch)
            found.append(self._planes(pose, some, self._pairs(pose, nodes, some, tested), slacks))
        planes = joined(found)
        cells = planes.frames, planes.joints
        skin = pose.positions[cells] + rotated(pose.rotations[cells], planes.points)
        reaches = lengths(skin - pose.positions[planes.frames, HIPS])[:, 0]
        return taken(planes, (reaches <= self._seats[planes.joints]) | (planes.normals[:, 2] < 0.5))

    def _pairs(self, pose: BodyPose, nodes: Floats, faces: Faces, tested: Marks) -> _Pairs:
        """First the joints' whole skins are tested, and then the patches of those that are near."""
        frames, slots = np.unique(faces.frames, return_inverse=True)
        heights = faces.normals @ nodes[frames].swapaxes(1, 2)[slots]
        gaps = (heights - faces.offsets[..., None]).swapaxes(1, 2)
        # The capsule's centre is the last node, and so it is the parent of the hips.
        parents = np.array(self._body.parents)
        crossed = np.zeros((len(frames), len(parents), 4))
        face, joint = np.nonzero(gaps[:, :-1, 0] * gaps[:, parents, 0] < 0)
        lines = slots[face] * len(parents) + joint
        faces.tally(face, lines, gaps[face, parents[joint]], gaps[face, joint], crossed)
        crossed = self._carries.T @ crossed
        reaches = (self._reaches - self._slacks + DEPTH * ends_inside(crossed)) * tested[frames]
        face, joint = np.nonzero(least_distances(gaps[:, :-1]) < reaches[slots])

        normals = faces.normals[face] @ pose.rotations[faces.frames[face], joint]
        near = np.repeat(np.arange(len(face)), counts := self._counts[joint])
        patch = np.arange(len(near)) + (self._counts.cumsum()[joint] - counts.cumsum())[near]
        face, joint, starts = face[near], joint[near], gaps[face, joint][near]
        ends = starts + rotated(normals[near], (self._centres - self._middles[self._joints])[patch])
        crossed = crossed.take(self._joints, axis=1)
        faces.tally(face, slots[face] * len(self._joints) + patch, starts, ends, crossed)
        is_inside = ends_inside(sums := crossed[slots[face], patch])
        apart = least_distances(ends) - self._radii[patch]
        # It leaves the way that it came or over a top, and never by the far side of a wall.
        out = faces.normals[face, 0] * -np.sign(ends[:, :1])
        is_exit = (np.maximum(out[:, 2], dot(out, sums[:, 1:])[:, 0]) > 0.5) & (apart < DEPTH)
        is_kept = np.where(is_inside, is_exit, apart < -self._slacks[joint])
        return taken(_Pairs(face, patch, ends, is_inside), is_kept)

    def _planes(self, pose: BodyPose, faces: Faces, pairs: _Pairs, slacks: Floats) -> Planes:
        faces, (_, patches, gaps, is_inside) = taken(faces, pairs.faces), pairs
        cells = frames, joints = faces.frames, self._joints[patches]
        origins, rotations = pose.positions[cells], pose.rotations[cells]
        centres = origins + rotated(rotations, self._centres[patches])
        nearest = faces.nearest(centres, gaps)
        # From inside, the way out is through the face. From outside, it is away from it.
        own = faces.normals[:, 0] * (np.sign(gaps[:, 0]) * np.where(is_inside, -1, 1))[:, None]
        away = np.where(is_inside[:, None], own, normalized(centres - nearest))
        is_tried = np.zeros((len(frames), 5), bool)
        groups = frames * len(self._joints) + patches
        is_tried[_outermost(groups, centres, nearest, away, is_inside), 0] = True
        # Beside an edge, several planes part the centre from the face. The least push wins.
        is_tried[:, 2:] = (gaps[:, 1:] > 0) & is_tried[:, :1] & ~is_inside[:, None]
        is_tried[:, 1] = is_tried[:, 2:].any(axis=1)
        normals = np.hstack([away[:, None], own[:, None], faces.normals[:, 1:]])
        offsets = np.hstack([dot(normals[:, :2], nearest[:, None])[..., 0], faces.offsets[:, 1:]])
        pair, _ = np.nonzero(is_tried)
        normals, offsets = normals[is_tried], offsets[is_tried] - slacks[cells][pair]
        heights = rotated(self._points[patches[pair]], rotated(inverted(rotations[pair]), normals))
        needs = offsets - dot(normals, origins[pair])[:, 0] - heights.min(axis=1)
        best = np.lexsort((needs, pair))[np.diff(pair, prepend=-1) != 0]
        best = best[needs[best] > SLACK / 5]
        deepest, pair = heights[best].argmin(axis=1), pair[best]
        points = self._points[patches[pair], deepest]
        return Planes(frames[pair], joints[pair], points, normals[best], offsets[best])


skin_of = caches.of_the_file(functools.lru_cache(maxsize=1)(Skin))
"""Play asks for it several times a second."""


def _padded(groups: list[Floats]) -> Floats:
    """[groups, points, 3], with the points of the smaller groups repeated."""
    size = max(map(len, groups), default=1)
    return np.reshape([np.resize(group, (size, 3)) for group in groups], (-1, size, 3))


def _spheres(points: Floats) -> tuple[Floats, Floats]:
    centres = (points.min(axis=1) + points.max(axis=1)) / 2
    return centres, lengths(points - centres[:, None]).max(axis=(1, 2))


def _outermost(
    groups: Integers, centres: Floats, nearest: Floats, normals: Floats, is_inside: Marks
) -> Integers:
    """Of each group: the nearest face, and those that stand out from it, as in a corner."""
    left, kept = np.lexsort((lengths(centres - nearest)[:, 0], groups)), []
    for _ in range(3):
        is_first = np.diff(groups[left], prepend=-1) != 0
        kept.append(firsts := left[is_first])
        first = firsts[np.cumsum(is_first) - 1]
        is_proud = dot(nearest[left] - nearest[first], normals[first])[:, 0] > SLACK / 5
        left = left[is_proud & ~is_inside[left]]
    return np.concatenate(kept)
