"""A character's rig as it has been read: a skeleton that can be posed, and its clips."""

from dataclasses import dataclass, field
from typing import NamedTuple

import bpy
from mathutils import Matrix

from ...animation.capture.motion import Motion
from ...animation.control_rigs import BoneMap
from ...animation.pose_arrays import PoseArray
from ...animation.skeleton import Skeleton
from ...animation.sources.clips import Clip


class Excerpt(NamedTuple):
    """An action, or a part of one."""

    action: bpy.types.Action
    span: tuple[float, float] | None = None
    """Its first and last frames."""
    loops: bool = False


@dataclass
class Performer:
    skeleton: Skeleton
    bone_map: BoneMap
    """Empty unless it can be posed."""
    own_paths: set[str]
    """Those of the pose that are the user's."""
    held: list[int] = field(default_factory=list)
    """The bones of a control rig that are kept at rest, as they would fight its controls."""
    problem: str = ""
    """Why it cannot be posed."""
    found_map: BoneMap = field(default_factory=lambda: BoneMap({}))
    """As much of it as was found, whether or not it can be posed."""
    clips: dict[str, list[Clip]] = field(default_factory=dict)
    """Less any that do not move a humanoid."""
    extras: dict[Excerpt, Clip] = field(default_factory=dict)
    """The same for actions that are no clip of ours."""
    motions: dict[Excerpt, Motion] = field(default_factory=dict)
    """Of those actions, with their travel, if it is a humanoid."""
    has_knees_backwards: bool = False
    """In its rest pose."""
    own_pose: dict[str, list[float]] = field(default_factory=dict)
    """The values of the user's own that are not at rest."""
    height: float = 0.0
    space: Matrix = field(default_factory=Matrix)
    """From the armature's coordinates to the character's, in metres."""

    @property
    def standing(self) -> PoseArray:
        pose = self.clips["stand"][0].poses[0] if "stand" in self.clips else self.skeleton.base
        return PoseArray(self.skeleton, pose[None])
