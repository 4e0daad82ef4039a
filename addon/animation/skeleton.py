"""A rig's bones and skin, and the layout of a pose of them. `PoseArray` does the posing."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from mathutils import Matrix, Vector

from ..core.vectors import Floats
from .humanoid_map import HumanoidMap, Limb, lineage

Pose = Floats
"""A row for each bone: its own location, rotation as a quaternion, and scale."""
LOCATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
SIDEWAYS = Vector((1, 0, 0)).freeze()
FORWARD = Vector((0, -1, 0)).freeze()
UPWARD = Vector((0, 0, 1)).freeze()
KNEE, ELBOW = np.array(FORWARD, float), np.array(-FORWARD, float)
"""The ways that the joints point in a stance."""
FULL_STRETCH = 0.9995
ROUNDING = 1e-5
"""In metres. A move this small is only the error of 32-bit sums, and not worth a key."""
CLEAR_BEND = 0.04
"""In limb lengths. A joint any nearer to straight does not show which way it bends."""


class Eye(NamedTuple):
    control: int
    """The eye's own bone, or the target that it tracks."""
    is_tracking: bool
    centre: Floats
    """In the space of the head's joint."""
    anchor: int
    """A bone above the control that moves rigidly with the head."""
    mount: Floats
    """That bone's matrix in the space of the head's joint."""


@dataclass
class Skeleton:
    names: list[str]
    parents: list[int]
    rest: list[Matrix]
    """Each bone in the character's space, in the stance that poses are made from."""
    is_pinned: list[bool]
    """Connected to its parent, so that Blender ignores its location."""
    humanoid: HumanoidMap | None
    """None unless it is a humanoid that these sums can pose."""
    controls: list[tuple[int, int]] = field(default_factory=list)
    """A bone and the joint that it moves with, parents first. Where a rig's own bones are not one
    tree of joints, such a tree is added after them, and that is what is posed."""
    followers: list[int] = field(default_factory=list)
    """Those in `controls` that a constraint moves. They only carry the bones below them."""
    scales: Floats | None = None
    """Each bone's own in `rest`, if any is posed at a scale."""
    hinges: dict[int, Floats] = field(default_factory=dict)
    """For the bones that do not turn with their parents: the turn and scale that they keep."""
    led: set[int] = field(default_factory=set)
    """The bones that take their place from a constraint, in place of a parent."""
    fingers: tuple[list[int], list[int]] = ([], [])
    """For each hand of a humanoid, the bones under it that move skin and are free to be posed."""
    eyes: list[Eye] = field(default_factory=list)
    outline: dict[int, Floats] = field(default_factory=dict)
    """The outermost points of the skin, in the spaces of the bones that move them."""
    patches: dict[int, list[Floats]] = field(default_factory=dict)
    """A humanoid's skin in small patches, in the spaces of the joints that move them."""
    flat_hands: tuple[Pose, dict[int, list[Floats]]] | None = None
    """A pose with its hands laid flat, and their skin in it."""
    t_pose: dict[int, Floats] = field(default_factory=dict)
    """What `t_pose_rotations` has found for the present stance."""

    def __post_init__(self) -> None:
        self.base: Pose = rest_rows(len(self.names))
        """The stance, but for what the user has set and nothing animates."""
        if self.scales is not None:
            self.base[: len(self.scales), SCALE] = self.scales
        self._unscaled = [Matrix.Diagonal((*(1 / row[SCALE]), 1)) for row in self.base]
        offsets = [
            (Matrix() if parent < 0 else self.rest[parent].inverted_safe()) @ self.frame_of(bone)
            for bone, parent in enumerate(self.parents)
        ]
        self.offsets = np.array(offsets, float)
        self.location_axes = np.tile(np.identity(3), (len(self.names), 1, 1))
        """For each bone, the rotation that takes its location to its own axes."""
        self.lineages = [frozenset(lineage(self.parents, bone)) for bone in range(len(self.names))]
        self.mounts = {
            control: np.array(self.rest[joint].inverted_safe() @ self.rest[control], float)
            for control, joint in self.controls
        }

    def stand_in(self, stance: Pose, matrices: Floats) -> None:
        """Make poses from this one, in place of the armature's rest pose."""
        self.base, self.rest = stance, [Matrix(matrix) for matrix in matrices.tolist()]
        self.t_pose = {}

    def frame_of(self, bone: int) -> Matrix:
        """Its matrix in the stance, without its own scale."""
        return self.rest[bone] @ self._unscaled[bone]

    def rest_at(self, bone: int) -> Vector:
        return self.rest[bone].translation

    def instep(self, leg: Limb) -> Vector:
        """From the ankle to the toe, in the stance."""
        return self.rest_at(leg.tip) - self.rest_at(leg.end)

    def has_length(self, limb: Limb) -> bool:
        joint = self.rest_at(limb.lower)
        return all((joint - self.rest_at(end)).length > ROUNDING for end in (limb.upper, limb.end))

    def length(self, limb: Limb) -> float:
        joint = self.rest_at(limb.lower)
        return (joint - self.rest_at(limb.upper)).length + (self.rest_at(limb.end) - joint).length


def rest_rows(count: int) -> Pose:
    return np.tile([0.0, 0, 0, 1, 0, 0, 0, 1, 1, 1], (count, 1))
