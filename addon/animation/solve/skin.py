"""Find where a posed body's skin is in the level, as planes that it must be put in front of.

The skin is a few small patches on each joint. Every face near the body is tested against every
patch as arrays, and only a patch that may be under one is looked at with rays. Faces have two
sides, so inside is told from outside by following the joints out from the capsule, which is never
in the level.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...collision.results import Hit, Level
from ...core.vectors import Floats, Integers, Vec3
from ...curves.sampled_fit import Marks
from ..body import HIPS, UP, Body, BodyPose
from ..path import BodyPath
from ..pose_arrays import cross, dot, lengths, normalized, rotated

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


class Plane(NamedTuple):
    """On one frame, a point of a joint must have `normal @ point >= offset` in the world."""

    frame: int
    joint: int
    point: Floats
    """From the joint, in the stance."""
    normal: Floats | Vec3
    offset: float


class Faces(NamedTuple):
    """The faces near the body, each as the five planes of a prism that is just under it."""

    frames: Integers
    normals: Floats
    """[faces, 5, 3], outwards. The first is the face's own, on the body's side."""
    offsets: Floats
    lows: Floats
    highs: Floats
    """The corners of each face's bounding box."""


class _Patch(NamedTuple):
    points: Floats
    centre: Floats
    radius: float


class Skin:
    def __init__(self, body: Body) -> None:
        self._body, self._patches = body, dict[int, list[_Patch]]()
        flat = body.skeleton.flat_hands[1] if body.skeleton.flat_hands else {}
        for joint, bone in enumerate(body.bones):
            # Fingers open on their way to a contact, so a hand has both of its shapes.
            for part in (*body.skeleton.patches.get(bone, ()), *flat.get(bone, ())):
                points = body.skin_of(joint, part)
                centre = (points.min(axis=0) + points.max(axis=0)) / 2
                patch = _Patch(points, centre, float(lengths(points - centre).max()))
                self._patches.setdefault(joint, []).append(patch)
        self._reaches = np.zeros(len(body.bones))
        for joint, patches in self._patches.items():
            self._reaches[joint] = max(lengths(patch.points).max() for patch in patches)

    def faces_near(self, pose: BodyPose, path: BodyPath) -> Faces:
        centres = path.capsule + np.outer(path.heights / 2, UP)
        reaches = (lengths(pose.positions - centres[:, None])[..., 0] + self._reaches).max(axis=1)
        owners, found = list[int](), [np.empty((0, 3, 3))]
        for frame, (time, (x, y, z)) in enumerate(
            zip(path.times.tolist(), centres.tolist(), strict=True)
        ):
            if level := path.stage.at(time):
                found += (near := level.triangles_near((x, y, z), float(reaches[frame])))
                owners += [frame] * sum(map(len, near))
        corners, frames = np.concatenate(found), np.array(owners, int)
        room = self._reaches[:, None] + DEPTH
        low, high = (pose.positions - room).min(axis=1), (pose.positions + room).max(axis=1)
        overlaps = (corners.min(axis=1) < high[frames]) & (corners.max(axis=1) > low[frames])
        corners, frames = corners[overlaps.all(axis=1)], frames[overlaps.all(axis=1)]
        edges = corners[:, [1, 2, 0]] - corners
        normals = normalized(cross(edges[:, :1], edges[:, 1:2]))
        sides = normalized(cross(edges, normals))
        normals *= np.where(dot(normals, centres[frames, None] - corners[:, :1]) < 0, -1, 1)
        normals = np.hstack([normals, -normals, sides])
        offsets = dot(normals, corners[:, [0, 0, 0, 1, 2]])[..., 0]
        offsets += (0, DEPTH, SLACK, SLACK, SLACK)
        return Faces(frames, normals, offsets, corners.min(axis=1), corners.max(axis=1))

    def moved(self, pose: BodyPose, before: BodyPose) -> Floats:
        """[frames, joints]: about how far the skin of each has gone."""
        turns = (pose.rotations - before.rotations).reshape(len(pose), -1, 9)
        moves = lengths(pose.positions - before.positions)[..., 0]
        return np.asarray(moves + lengths(turns)[..., 0] * self._reaches / 2)

    def planes(
        self, pose: BodyPose, path: BodyPath, faces: Faces, tested: Marks, sinks: Floats
    ) -> list[Plane]:
        """`tested` is [frames, joints].

        `sinks` is how much further than other skin the feet may be in, on each frame.
        """
        body, found, ways_in = self._body, list[Plane](), dict[tuple[int, int], Hit | None]()
        feet = {joint for leg in body.legs for joint in (leg.end, leg.tip)}
        limbs = {joint for limb in body.limbs for joint in body.below[limb.upper]}
        for joint, patches in self._patches.items():
            slacks = sinks * (joint in feet) + (SLACK if joint in limbs else -2 * SLACK)
            chosen, reach = np.flatnonzero(tested[faces.frames, joint]), self._reaches[joint]
            origins = pose.positions[faces.frames[chosen], joint]
            gaps = np.maximum(faces.lows[chosen] - origins, origins - faces.highs[chosen])
            chosen = chosen[lengths(np.maximum(gaps, 0))[:, 0] < reach + DEPTH]
            frames, normals = faces.frames[chosen], faces.normals[chosen]
            heights = rotated(normals, pose.positions[frames, joint]) - faces.offsets[chosen]
            heights[:, 0] += slacks[frames]
            own = normals @ pose.rotations[frames, joint]
            for patch in patches if len(frames) else ():
                near = np.flatnonzero((heights + own @ patch.centre).max(axis=1) < patch.radius)
                lowest = heights[near, 0] + (patch.points @ own[near, 0].T).min(axis=0)
                if not len(near := near[lowest < -SLACK / 5]):
                    continue
                clearances = (patch.points @ own[near].reshape(-1, 3).T).reshape(-1, len(near), 5)
                clearances += heights[near]
                is_behind = (clearances.min(axis=0) < -SLACK / 5).all(axis=1)
                deepest, near = clearances[:, is_behind].max(axis=2).argmin(axis=0), near[is_behind]
                for frame in dict.fromkeys(frames[near].tolist()):
                    way_in = self._way_in(pose, path, frame, joint, ways_in)
                    tried = set(deepest[frames[near] == frame].tolist())
                    found += self._planes_of(
                        pose, path, frame, joint, patch, tried, way_in, slacks[frame]
                    )
        return found

    def _planes_of(
        self,
        pose: BodyPose,
        path: BodyPath,
        frame: int,
        joint: int,
        patch: _Patch,
        tried: set[int],
        way_in: Hit | None,
        slack: float,
    ) -> Iterator[Plane]:
        body, level = self._body, path.stage.at(path.times[frame])
        origin, rotation = pose.positions[frame, joint], pose.rotations[frame, joint]
        skin, centre = origin + patch.points @ rotation.T, origin + rotation @ patch.centre
        assert level
        for point, normal in _surfaces(
            level, way_in, origin, centre, patch.radius, skin[sorted(tried)]
        ):
            deepest = int((skin @ normal).argmin())
            may_trail = joint == HIPS or any(joint == leg.upper for leg in body.legs)
            seat = SEAT * body.shoulder_height + (joint != HIPS) * body.leg / 2
            if not (
                may_trail
                and normal[2] > 0.5
                and math.dist(skin[deepest], pose.positions[frame, HIPS]) > seat
            ):
                yield Plane(
                    frame,
                    joint,
                    patch.points[deepest],
                    normal,
                    float(np.dot(point, normal)) - slack,
                )

    def _way_in(
        self,
        pose: BodyPose,
        path: BodyPath,
        frame: int,
        joint: int,
        known: dict[tuple[int, int], Hit | None],
    ) -> Hit | None:
        """The face that a joint has gone in through, if it is inside."""
        if (frame, joint) not in known:
            parent, level = self._body.parents[joint], path.stage.at(path.times[frame])
            assert level
            if parent < 0:
                start, before = path.capsule[frame] + UP * path.heights[frame] / 2, None
            else:
                start, before = (
                    pose.positions[frame, parent],
                    self._way_in(pose, path, frame, parent, known),
                )
            known[frame, joint] = _crossing(level, before, start, pose.positions[frame, joint])
        return known[frame, joint]


skin_of = functools.lru_cache(maxsize=1)(Skin)
"""Play asks for it several times a second."""


def _ray(level: Level, start: Floats, end: Floats) -> Hit | None:
    (x, y, z), (u, v, w) = start.tolist(), (end - start).tolist()
    length = math.hypot(u, v, w)
    return level.ray((x, y, z), (u / length, v / length, w / length), length) if length else None


def _crossing(level: Level, way_in: Hit | None, start: Floats, end: Floats) -> Hit | None:
    """The way in at the end of a line, from that at its start."""
    hit = _ray(level, start, end)
    if way_in:
        return None if hit and hit.is_back != way_in.is_back else way_in
    # A line may cut a corner, and come out again.
    back = hit and _ray(level, end, start)
    return None if hit and back and back.is_back == hit.is_back else hit


def _surfaces(
    level: Level, way_in: Hit | None, joint: Floats, centre: Floats, radius: float, ends: Floats
) -> list[tuple[Vec3, Vec3]]:
    """A point and a normal of each surface that a patch must be put in front of."""
    x, y, z = centre.tolist()
    nearest = level.contacts(x, y, z - radius, radius, 2 * radius, 0.0)
    if way_in := _crossing(level, way_in, joint, centre):
        # It may be just under a top, and then that is the shorter way out.
        depth = float(np.dot(way_in.point - centre, way_in.normal))
        top = level.ray((x, y, z), (0.0, 0.0, 1.0), max(depth, 0.0))
        return (
            [(top.point, (-top.normal[0], -top.normal[1], -top.normal[2]))]
            if top
            else [(way_in.point, way_in.normal)]
        )
    hits = [hit for end in ends if (hit := _ray(level, centre, end))]
    edges = [(each.point, each.normal) for each in nearest if not each.on_face]
    if edges and not any(np.dot(hit.normal, edges[0][1]) < 0 for hit in hits):
        return edges
    return list({hit.normal: (hit.point, hit.normal) for hit in hits}.values())
