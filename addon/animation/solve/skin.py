"""Find where a posed body's skin is in the level, as planes that it must be put in front of.

The skin is a few small patches on each joint. The planes of all faces near the body are tested
against all patches as arrays. Only a patch that is behind one is looked at with rays, since a face
ends somewhere. Faces have two sides, so inside is told from outside by following the joints out
from the capsule, which is never in the level.
"""

from typing import NamedTuple

import numpy as np

from ...collision.results import Hit, Level, ray_between
from ...core.vectors import Floats, Vec3
from ...curves.sampled_fit import Marks
from ..body import HIPS, UP, Body, BodyPose
from ..path import BodyPath
from ..pose_arrays import lengths

SLACK = 0.005
"""In metres. A limb may be this far in, so that soles and palms can rest. The torso keeps as far
out."""
SOLE_SLACK = 0.015
"""A foot may be this far in, since many a clip's is, and lifting it would change the clip."""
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


class Skin:
    def __init__(self, body: Body) -> None:
        self._body, self._parts = body, list[tuple[int, Floats, Floats, float]]()
        for joint, bone in enumerate(body.bones):
            for part in body.skeleton.patches.get(bone, ()):
                points = body.skin_of(joint, part)
                centre = (points.min(axis=0) + points.max(axis=0)) / 2
                self._parts.append((joint, points, centre, float(lengths(points - centre).max())))
        self._limb_of = {j: n for n, limb in enumerate(body.limbs) for j in body.below[limb.upper]}

    def faces_near(self, pose: BodyPose, path: BodyPath) -> Floats:
        """Rows of a frame, a normal that faces the capsule, and an offset."""
        low, high = pose.positions.min(axis=1), pose.positions.max(axis=1)
        centres = (low + high) / 2
        reaches = lengths(pose.positions - centres[:, None]).max(axis=(1, 2))
        reaches += max((np.abs(points).max() for _, points, *_ in self._parts), default=0)
        rows = [np.empty((0, 5))]
        for frame, (time, centre, reach) in enumerate(zip(path.times.tolist(), centres.tolist(), reaches.tolist(), strict=True)):
            if (level := path.stage.at(time)) and (planes := level.planes_near(tuple(centre), reach)):
                rows.append(np.array([(frame, *plane) for plane in planes]))
        faces = np.concatenate(rows)
        frames = faces[:, 0].astype(int)
        middles = path.capsule[frames] + np.outer(path.heights[frames] / 2, UP)
        faces[:, 1:] *= np.where((middles * faces[:, 1:4]).sum(axis=1) < faces[:, 4], -1, 1)[:, None]
        return faces

    def planes(self, pose: BodyPose, path: BodyPath, faces: Floats, held: Marks) -> list[Plane]:
        """`held` is [frames, limbs]. A hand that has a contact is where it belongs."""
        body, found = self._body, list[Plane]()
        frames, normals, offsets = faces[:, 0].astype(int), faces[:, 1:4], faces[:, 4]
        inside, last = dict[tuple[int, int], Hit | None](), -1
        for joint, points, centre, radius in self._parts:
            limb = self._limb_of.get(joint)
            is_foot = any(joint in body.below[leg.end] for leg in body.legs)
            slack = -SLACK if limb is None else SOLE_SLACK if is_foot else SLACK
            if joint != last:
                local = np.einsum("nij,ni->nj", pose.rotations[frames, joint], normals)
                heights = (pose.positions[frames, joint] * normals).sum(axis=1) - offsets + slack
                if limb is not None and joint in body.below[body.limbs[limb].end] and not is_foot:
                    heights[held[frames, limb]] = np.inf
            last, near = joint, np.flatnonzero(heights + local @ centre < radius)
            clearances = heights[near, None] + local[near] @ points.T
            is_behind = (clearances.min(axis=1) < -SLACK / 5) & (clearances.max(axis=1) > -body.leg / 2)
            rows, deepest = near[is_behind], clearances[is_behind].argmin(axis=1)
            for frame in np.unique(frames[rows]).tolist():
                origin, rotation = pose.positions[frame, joint], pose.rotations[frame, joint]
                skin, own = origin + points @ rotation.T, frames[rows] == frame
                way_in = self._way_in(pose, path, frame, joint, inside)
                ends = skin[deepest[own]] + normals[rows[own]] * min(slack, 0)
                level = path.stage.at(path.times[frame])
                assert level
                for point, normal in _surfaces(level, way_in, origin, origin + rotation @ centre, radius, ends):
                    index = int((skin @ normal).argmin())
                    trails = joint in (HIPS, *(leg.upper for leg in body.legs)) and normal[2] > 0.5
                    if trails and np.linalg.norm(skin[index] - pose.positions[frame, HIPS]) > SEAT * body.shoulder_height * (1 + (joint != HIPS)):
                        continue
                    found.append(Plane(frame, joint, points[index], normal, float(np.dot(point, normal)) - slack))
        return found

    def _way_in(
        self, pose: BodyPose, path: BodyPath, frame: int, joint: int, known: dict[tuple[int, int], Hit | None]
    ) -> Hit | None:
        """The face that a joint has gone in through, if it is inside."""
        if (frame, joint) not in known:
            parent, level = self._body.parents[joint], path.stage.at(path.times[frame])
            assert level
            if parent < 0:
                start, before = path.capsule[frame] + UP * path.heights[frame] / 2, None
            else:
                start, before = pose.positions[frame, parent], self._way_in(pose, path, frame, parent, known)
            known[frame, joint] = _crossing(level, before, start, pose.positions[frame, joint])
        return known[frame, joint]


def _ray(level: Level, start: Floats, end: Floats) -> Hit | None:
    return ray_between(level, tuple(start.tolist()), tuple(end.tolist()))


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
        return [(top.point, (-top.normal[0], -top.normal[1], -top.normal[2]))] if top else [(way_in.point, way_in.normal)]
    hits = [hit for end in ends if (hit := _ray(level, centre, end))]
    edges = [(each.point, each.normal) for each in nearest if not each.on_face]
    if edges and not any(np.dot(hit.normal, edges[0][1]) < 0 for hit in hits):
        return edges
    return list({hit.normal: (hit.point, hit.normal) for hit in hits}.values())
