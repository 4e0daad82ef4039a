"""All that one rig can perform, as rows that can be blended with one another.

A pose's rows are those of the body's joints, and then those of any other bone that a clip moves.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from ...core.vectors import Floats
from ..body import Body, BodyPose
from ..hands import Hands
from ..matching.database import Database
from ..matching.warping import CapturePlayer
from ..skeleton import ROUNDING, Skeleton
from . import cycles
from .clip_types import POSED, source_of
from .clips import Clip
from .cycles import Cycle
from .posing import posed
from .shapes import Shape

STRETCH = 2.2
"""A built-in gait fills in where no clip is within this factor of its speed."""


class Library:
    def __init__(
        self,
        skeleton: Skeleton,
        clips: Mapping[str, Sequence[Clip]],
        extras: Sequence[Clip] = (),
        database: Database | None = None,
    ) -> None:
        self.skeleton, self.clips = skeleton, clips
        self.body = body = Body(skeleton, skeleton.humanoid) if skeleton.humanoid else None
        self.joints = len(body.bones) if body else 0
        self.capture = CapturePlayer(database, body) if database and body else None
        moves = np.zeros(len(skeleton.names), bool)
        for clip in (*extras, *(clip for group in clips.values() for clip in group)):
            moves |= np.abs(clip.poses - skeleton.base).max(axis=(0, 2)) > ROUNDING
        self.bones, self.hands = np.flatnonzero(moves), Hands(skeleton, moves)
        self._still = skeleton.base.copy()
        # The fingers of a rest pose are splayed, so built-in poses have those of the rig's idle.
        for idle in clips.get("stand", ())[:1]:
            for fingers in skeleton.fingers:
                self._still[fingers] = idle.poses[0, fingers]
        self._rows: dict[int, Floats] = {}

    def clip_for(self, name: str) -> Clip | None:
        """The rig's own, or a stand-in. None if it is posed by code."""
        source = source_of(name, self.clips, self.body is not None)
        return None if source in (None, POSED) else self.clips[source or ""][0]

    def rows_of(self, clip: Clip) -> Floats:
        if id(clip) not in self._rows:
            joints = [self.body.read(clip.poses).rows()] if self.body else []
            self._rows[id(clip)] = np.hstack([*joints, clip.poses[:, self.bones]])
        return self._rows[id(clip)]

    def winds_up(self, jump: Clip) -> bool:
        """Whether a clip swings its arms before it leaves the ground."""
        assert self.body
        pushed = int(jump.places(np.array(jump.flight()[0])))
        pose = self.body.from_rows(self.rows_of(jump)[: pushed + 1, : self.joints])
        return bool(np.ptp(pose.span(self.body.arms[0])[:, 1]) > self.body.arm * 0.8)

    def filled(self, pose: BodyPose) -> Floats:
        return np.hstack([pose.rows(), self.still(len(pose))])

    def still(self, count: int) -> Floats:
        return np.tile(self._still[self.bones], (count, 1, 1))

    def resting(self, name: str) -> Floats:
        """The rows of one pose: the first of a clip's, or the built-in stance."""
        if clip := self.clip_for(name):
            return np.asarray(self.rows_of(clip)[0])
        return self._stance

    @cached_property
    def _stance(self) -> Floats:
        rows = self.filled(posed(self.body, [Shape()])) if self.body else self.still(1)
        return np.asarray(rows[0])

    def rig_poses(self, rows: Floats) -> Floats:
        """[frames, bones, 10], before the body is written to them."""
        poses = np.tile(self.skeleton.base, (len(rows), 1, 1))
        poses[:, self.bones] = rows[:, self.joints :]
        return poses

    def gaits(self, name: str) -> list[Cycle]:
        """The cycles to choose among, from the slowest."""
        return (name == "crouch_walk" and self.crouches) or self._upright

    @cached_property
    def crouches(self) -> list[Cycle]:
        return self._cycles("crouch_walk")

    @cached_property
    def _upright(self) -> list[Cycle]:
        found = self._cycles("walk", "sprint")
        if body := self.body:
            found += [
                cycles.built_in(body, gait, self.filled)
                for gait in cycles.BUILT_IN.values()
                if all(
                    abs(math.log(gait["speed"] * body.pace / own.speed)) > math.log(STRETCH)
                    for own in found
                )
            ]
        return sorted(found, key=lambda cycle: cycle.speed)

    def _cycles(self, *names: str) -> list[Cycle]:
        clips = {c.name: c for name in names for c in self.clips.get(name, ()) if c.speed > 0}
        made = []
        for clip in sorted(clips.values(), key=lambda clip: clip.speed):
            rows = self.rows_of(clip)
            pose = self.body.from_rows(rows[:, : self.joints]) if self.body else None
            made.append(cycles.of_clip(clip, rows, pose))
        return made
