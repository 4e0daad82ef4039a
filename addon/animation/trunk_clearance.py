"""Keep the trunk out of the level: the head tips, then the back, and the hips move by the rest."""

from mathutils import Quaternion, Vector

from .overlaps import Overlap
from .procedural_poses import ProceduralPoses
from .skeleton import PoseBuffer
from .skin_probe import ENOUGH, SkinProbe

ROUNDS = 5
MOST_TIP, TIP_SHARE = 0.7, 0.6
"""In radians; and the share of an overlap that each joint takes."""
MOST_SHIFT = 0.4
"""In heights of the shoulders, and twice that off its feet. Past it, a body does not fit."""
LOWEST, SHORTEST_LEVER = 0.25, 0.3
"""In leg lengths. The first is of the hips over the ground."""


class TrunkClearance:
    def __init__(self, poses: ProceduralPoses) -> None:
        self._poses, self._hips, self._shift = poses, poses.humanoid.hips, Vector()
        self._tips = {bone: Vector() for bone in (poses.humanoid.head, *poses.humanoid.spine[:1])}

    def relax(self, buffer: PoseBuffer, kept: float) -> None:
        """Start from a share of the last pose's corrections."""
        self._shift *= kept
        if self._shift.length > ENOUGH / 10:
            buffer.shift(self._hips, self._shift)
        for bone, tip in self._tips.items():
            tip *= kept
            if tip.length > ENOUGH / 10:
                buffer.turn(bone, Quaternion(tip))

    def clear(self, buffer: PoseBuffer, probe: SkinProbe) -> None:
        for _ in range(ROUNDS):
            if not (found := probe.deepest_in_trunk(buffer)):
                return
            self.give_way(buffer, *found, probe.is_on_feet)

    def give_way(
        self, buffer: PoseBuffer, overlap: Overlap, touched: int, is_on_feet: bool
    ) -> None:
        left, above = overlap.depth, buffer.skeleton.lineages[touched]
        for bone, tip in self._tips.items():
            lever = (overlap.point - buffer.at(bone)).cross(overlap.normal)
            if bone in above and lever.length > SHORTEST_LEVER * self._poses.leg:
                angle = max(0.0, min(TIP_SHARE * left / lever.length, MOST_TIP - tip.length))
                tip += lever.normalized() * angle
                buffer.turn(bone, Quaternion(lever, angle))
                left -= angle * lever.length
        self.move_hips(buffer, overlap.normal * left, is_on_feet)

    def move_hips(self, buffer: PoseBuffer, push: Vector, is_on_feet: bool) -> bool:
        """Gives whether they have moved."""
        shift = self._shift + push
        most = MOST_SHIFT * self._poses.shoulder_height * (1 if is_on_feet else 2)
        push = shift * min(1.0, most / max(shift.length, 1e-9)) - self._shift
        if is_on_feet:
            push.z = max(push.z, min(0.0, LOWEST * self._poses.leg - buffer.at(self._hips).z))
        if push.length < ENOUGH / 2:
            return False
        self._shift += push
        buffer.shift(self._hips, push)
        return True
