"""The overlaps of a body's bones with the level, and which way each should be cleared."""

import math
from collections.abc import Sequence

from mathutils import Vector

from ..collision.results import Level
from .motion_samples import MotionSample
from .overlaps import Overlap, Patch, Surroundings
from .procedural_poses import ProceduralPoses
from .skeleton import UPWARD, PoseBuffer

ENOUGH = 0.002
"""In metres. A smaller overlap is left."""
FLOOR = 0.5
"""The least Z of a floor's normal."""
SEAT = 0.25
"""In heights of the shoulders: how far from the hips their skin is the body's own."""
HEADROOM = 0.05


class SkinProbe:
    """For one pose."""

    def __init__(
        self,
        poses: ProceduralPoses,
        patches: dict[int, Patch],
        sample: MotionSample,
        level: Level,
        is_on_feet: bool,
    ) -> None:
        self._poses, self._patches, self._sample = poses, patches, sample
        self.around, self.is_on_feet = Surroundings(level, sample), is_on_feet
        self.has_touched = False

    def deepest_in_trunk(self, buffer: PoseBuffer) -> tuple[Overlap, int] | None:
        """With its bone."""
        body, radius = self._poses.humanoid, self._sample.trace.settings.radius
        bones = list(dict.fromkeys((body.hips, *body.spine, body.head)))
        axis = UPWARD * min(max(buffer.at(body.hips).z, radius), self._sample.height - radius)
        found = zip(self.along(buffer, bones, axis), bones, strict=True)
        pairs = [(overlap, bone) for overlap, bone in found if overlap]
        return max(pairs, key=lambda pair: pair[0].depth, default=None)

    def along(
        self, buffer: PoseBuffer, bones: Sequence[int], outside: Vector
    ) -> list[Overlap | None]:
        """The deepest for each bone of a chain that starts at a point which is not in the level."""
        found, is_sure = list[Overlap | None](), False
        for bone in bones:
            patch, matrix, overlaps = self._patches.get(bone), buffer.matrix(bone), []
            if patch:
                # A ball that touches nothing is all on one side, and it holds the next joint.
                is_clear = self.around.is_clear(matrix, patch)
                if not (is_clear and is_sure):
                    overlaps = list(self.around.overlaps(matrix, patch, outside, is_clear))
                is_sure = is_clear and not overlaps
            wanted = filter(None, (self._as_wanted(buffer, bone, each) for each in overlaps))
            deepest = max(wanted, key=lambda each: each.depth, default=None)
            self.has_touched |= deepest is not None
            found.append(deepest if deepest and deepest.depth > ENOUGH else None)
            outside = matrix.translation + (deepest.push if deepest else Vector())
        return found

    def _as_wanted(self, buffer: PoseBuffer, bone: int, overlap: Overlap) -> Overlap | None:
        body, hips = self._poses.humanoid, buffer.at(self._poses.humanoid.hips)
        backing_off = overlap._replace(normal=-overlap.point.xy.to_3d().normalized())
        is_trunk = bone in (body.hips, *body.spine, body.head)
        if is_trunk and overlap.normal.z < -FLOOR:
            is_too_low = (overlap.point + overlap.push).z < self._sample.height - HEADROOM
            return backing_off if is_too_low else overlap
        if not self.is_on_feet or overlap.normal.z < FLOOR:
            return overlap
        if is_trunk and overlap.point.z > hips.z:  # It cannot rise off its feet to clear a top.
            return backing_off
        # A tail or a skirt may trail in the floor, or the body could not crouch.
        may_trail = bone in (body.hips, *(leg.upper for leg in body.legs))
        seat = SEAT * self._poses.shoulder_height if may_trail else math.inf
        return overlap if (overlap.point - hips).length < seat else None
