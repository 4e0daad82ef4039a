"""Find where a posed body's skin is in the level, as planes that it must be put in front of.

The skin is a few small patches on each joint, which are tested against the faces near the body as
arrays. Faces have two sides, so inside is told from outside by counting the faces that the bones
pass through on their way out from the capsule, which is never in the level.
"""

import functools
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats, Integers
from ...curves.sampled_fit import Marks
from ..body import HIPS, Body, BodyPose
from ..path import BodyPath
from ..pose_arrays import cross, dot, inverted, lengths, normalized, rotated
from ..signals import joined, taken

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


class Faces(NamedTuple):
    """The triangles near the body, in the order of their frames."""

    frames: Integers
    corners: Floats
    normals: Floats
    """[faces, 4, 3]: its own, and those that point out across its edges."""
    offsets: Floats


NO_PLANES = Planes(*np.empty((2, 0), int), *np.empty((2, 0, 3)), np.empty(0))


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
        parts = [
            [
                body.skin_of(joint, part)
                for part in (*body.skeleton.patches.get(bone, ()), *flat.get(bone, ()))
            ]
            for joint, bone in enumerate(body.bones)
        ]
        self._counts = np.array([len(each) for each in parts])
        self._joints = np.repeat(joints, self._counts)
        self._points = _padded([part for each in parts for part in each])
        self._centres, self._radii = _spheres(self._points)
        whole = _padded([np.concatenate(each or [np.zeros((1, 3))]) for each in parts])
        self._middles, self._reaches = _spheres(whole)
        self._carries = np.array([np.isin(joints, below) for below in body.below])
        is_limb = self._carries[[limb.upper for limb in body.limbs]].any(axis=0)
        self._slacks = np.where(is_limb, SLACK, -2 * SLACK)
        self._is_foot = self._carries[[leg.end for leg in body.legs]].any(axis=0)
        self._seats = np.full(len(joints), np.inf)
        self._seats[HIPS] = SEAT * body.shoulder_height
        self._seats[[leg.upper for leg in body.legs]] = self._seats[HIPS] + body.leg / 2

    def faces_near(self, pose: BodyPose, path: BodyPath) -> Faces:
        middles = pose.positions + rotated(pose.rotations, self._middles)
        room = self._reaches[:, None] + 2 * DEPTH
        low, high = (middles - room).min(axis=1), (middles + room).max(axis=1)
        centres = (low + high) / 2
        reaches = (lengths(middles - centres[:, None]) + room).max(axis=(1, 2)).tolist()
        owners, found = list[int](), [np.empty((0, 3, 3))]
        for frame, (x, y, z) in enumerate(centres.tolist()):
            if level := path.stage.at(path.times[frame]):
                found += (near := level.triangles_near((x, y, z), reaches[frame]))
                owners += [frame] * sum(map(len, near))
        corners, frames = np.concatenate(found), np.array(owners, int)
        overlaps = (corners.min(axis=1) < high[frames]) & (corners.max(axis=1) > low[frames])
        corners, frames = corners[overlaps.all(axis=1)], frames[overlaps.all(axis=1)]
        edges = corners[:, [1, 2, 0]] - corners
        own = normalized(cross(edges[:, :1], edges[:, 1:2]))
        normals = np.hstack([own, normalized(cross(edges, own))])
        return Faces(frames, corners, normals, dot(normals, corners[:, [0, 0, 1, 2]])[..., 0])

    def moved(self, pose: BodyPose, before: BodyPose) -> Floats:
        """[frames, joints]: about how far the skin of each has gone."""
        turns = pose.rotations - before.rotations
        moves = lengths(pose.positions - before.positions + rotated(turns, self._middles))
        return np.asarray(
            moves[..., 0] + np.sqrt(dot(turns, turns).sum(axis=(2, 3))) * self._reaches / 2
        )

    def planes(
        self, pose: BodyPose, path: BodyPath, faces: Faces, tested: Marks, sinks: Floats
    ) -> Planes:
        """`tested` is [frames, joints], and `sinks` is how much further the feet may be in."""
        chosen, found = np.flatnonzero(tested.any(axis=1)[faces.frames]), [NO_PLANES]
        frames, slacks = faces.frames[chosen], self._slacks + np.outer(sinks, self._is_foot)
        for batch in np.split(chosen, np.unique(np.searchsorted(frames, frames[BATCH::BATCH]))):
            near = taken(faces, batch)
            found.append(self._planes(pose, near, self._pairs(pose, path, near, tested), slacks))
        planes = joined(found)
        cells = planes.frames, planes.joints
        skin = pose.positions[cells] + rotated(pose.rotations[cells], planes.points)
        reaches = lengths(skin - pose.positions[planes.frames, HIPS])[:, 0]
        return taken(planes, (reaches <= self._seats[planes.joints]) | (planes.normals[:, 2] < 0.5))

    def _pairs(self, pose: BodyPose, path: BodyPath, faces: Faces, tested: Marks) -> _Pairs:
        frames, slots = np.unique(faces.frames, return_inverse=True)
        middles = pose.positions[frames] + rotated(pose.rotations[frames], self._middles)
        # The capsule's centre comes last, and so it is the parent of the hips.
        nodes = np.hstack([middles, path.centres[frames, None]]).swapaxes(1, 2)[slots]
        gaps = (faces.normals @ nodes - faces.offsets[..., None]).swapaxes(1, 2)
        parents, tallies = np.array(self._body.parents), np.zeros((*middles.shape[:2], 4))
        face, joint = np.nonzero(gaps[:, :-1, 0] * gaps[:, parents, 0] < 0)
        crossings = _crossings(faces, face, gaps[face, parents[joint]], gaps[face, joint])
        np.add.at(tallies, (slots[face], joint), crossings)
        tallies = self._carries.T @ tallies

        reaches = np.where(
            tested[frames], self._reaches - self._slacks + DEPTH * _is_inside(tallies), -1
        )
        face, joint = np.nonzero(_apart(gaps[:, :-1]) < reaches[slots])
        own, counts = (
            faces.normals[face] @ pose.rotations[faces.frames[face], joint],
            self._counts[joint],
        )
        near = np.repeat(np.arange(len(face)), counts)
        patch = np.arange(len(near)) + (self._counts.cumsum()[joint] - counts.cumsum())[near]
        face, joint, starts = face[near], joint[near], gaps[face, joint][near]
        ends = starts + rotated(own[near], (self._centres - self._middles[self._joints])[patch])
        tallies, at = tallies[:, self._joints], np.flatnonzero(starts[:, 0] * ends[:, 0] < 0)
        np.add.at(
            tallies, (slots[face[at]], patch[at]), _crossings(faces, face[at], starts[at], ends[at])
        )

        is_inside, apart = (
            _is_inside(tallies[slots[face], patch]),
            _apart(ends) - self._radii[patch],
        )
        # It leaves on the capsule's side or over a top, and never by the far side of a wall.
        is_top = np.sign(ends[:, 0]) * faces.normals[face, 0, 2] < -0.5
        is_exit = (is_top | (ends[:, 0] * gaps[face, -1, 0] < 0)) & (apart < DEPTH)
        is_kept = np.where(is_inside, is_exit, apart < -self._slacks[joint])
        return taken(_Pairs(face, patch, ends, is_inside), is_kept)

    def _planes(self, pose: BodyPose, faces: Faces, pairs: _Pairs, slacks: Floats) -> Planes:
        faces, (_, patches, gaps, is_inside) = taken(faces, pairs.faces), pairs
        cells = frames, joints = faces.frames, self._joints[patches]
        origins, rotations = pose.positions[cells], pose.rotations[cells]
        centres = origins + rotated(rotations, self._centres[patches])
        nearest = _nearest(faces, centres, gaps)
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


skin_of = functools.lru_cache(maxsize=1)(Skin)
"""Play asks for it several times a second."""


def _padded(groups: list[Floats]) -> Floats:
    """[groups, points, 3], with the points of the smaller groups repeated."""
    size = max(map(len, groups), default=1)
    return np.reshape([np.resize(group, (size, 3)) for group in groups], (-1, size, 3))


def _spheres(points: Floats) -> tuple[Floats, Floats]:
    centres = (points.min(axis=1) + points.max(axis=1)) / 2
    return centres, lengths(points - centres[:, None]).max(axis=(1, 2))


def _apart(gaps: Floats) -> Floats:
    """The least that points can be from faces, given their heights over the faces' planes."""
    own, *sides = np.moveaxis(gaps, -1, 0)
    return np.asarray(functools.reduce(np.maximum, sides, np.abs(own)))


def _crossings(faces: Faces, face: Integers, starts: Floats, ends: Floats) -> Floats:
    """For lines that cross a face's plane: 1 in through the face, -1 out, and 0 beside it."""
    where = starts + (ends - starts) * starts[:, :1] / (starts[:, :1] - ends[:, :1])
    signs = np.sign(starts[:, :1]) * (where[:, 1:] <= 0).all(axis=1, keepdims=True)
    return np.hstack([signs, signs * faces.normals[face, 0]])


def _is_inside(tallies: Floats) -> Marks:
    """A line that has come out again has cut a corner, unless it went right through a wall."""
    return np.asarray((tallies[..., 0] != 0) | (lengths(tallies[..., 1:])[..., 0] > 1.9))


def _nearest(faces: Faces, points: Floats, gaps: Floats) -> Floats:
    """The point of each face that is nearest to a point."""
    edges, offsets = faces.corners[:, [1, 2, 0]] - faces.corners, points[:, None] - faces.corners
    offsets -= edges * np.clip(dot(offsets, edges) / (dot(edges, edges) + 1e-30), 0, 1)
    from_edge = offsets[np.arange(len(points)), dot(offsets, offsets)[..., 0].argmin(axis=1)]
    is_over = (gaps[:, 1:] <= 0).all(axis=1, keepdims=True)
    return np.asarray(points - np.where(is_over, faces.normals[:, 0] * gaps[:, :1], from_edge))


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
