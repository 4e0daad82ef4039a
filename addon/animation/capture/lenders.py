"""The motion of any figure's clips, read from where its joints go and from nothing else."""

import itertools
from collections.abc import Sequence

import numpy as np
from mathutils import Matrix

from ...core.errors import TraverseError
from ...core.vectors import Floats
from ..humanoid_map import JOINTS, LEG, SIDES, Joints, humanoid_of, other_side, parent_joint
from ..patches import add_outline
from ..pose_arrays import PoseArray, normalized, rotations_of, transforms
from ..recognition.figure import Figure
from ..recognition.joints import has_knees_backwards
from ..recognition.limbs import ARM_PARTS, LEG_PARTS, likeness
from ..skeleton import Skeleton
from ..stance import is_on_all_fours
from .motion import Motion
from .recordings import Recording, grounded, stand_up

LOPSIDED = 0.7
"""The length of a limb's bone against its twin's, below which one of them was badly tracked."""
LOCKED = 0.05
"""The sine of the angle that straight knees seem to bend backwards by, on average."""


class NoHumanoidError(TraverseError):
    """The message says why not."""


def joint_skeleton(figure: Figure, joints: Joints) -> Skeleton:
    """A tree of the joints alone, in the standard order, with the skin of the feet."""
    order = [joint for joint in JOINTS if joint in joints]
    numbers = {joint: number for number, joint in enumerate(order)}
    parents = [numbers.get(parent_joint(joint, joints) or "", -1) for joint in order]
    rest = [rigid(figure.matrices[joints[joint]]) for joint in order]
    skeleton = Skeleton(order, parents, rest, [False] * len(order), humanoid_of(numbers, parents))
    parts = (
        side + ("Foot" if figure.weights[joints[side + "Foot"]] else "LowerLeg") for side in SIDES
    )
    feet = {numbers[joint]: figure.points_under(joints[joint]) for joint in parts}
    add_outline(skeleton, {bone: points for bone, points in feet.items() if len(points)})
    return skeleton


def rigid(matrix: Floats) -> Matrix:
    """With no scale."""
    return Matrix(transforms(rotations_of(matrix), matrix[:3, 3]).tolist())


def lent_motions(
    figure: Figure, joints: Joints, axes: Floats, clips: Sequence[tuple[Floats, float]]
) -> list[Motion]:
    """Each clip is the matrices of the joints, [frames, joints, 4, 4], and its seconds.

    They are in the figure's space and units, whatever those are. `axes` is the rig's own matrix.
    """
    columns = {joint: number for number, joint in enumerate(joints)}
    if has_knees_backwards(figure, joints):
        raise NoHumanoidError("its knees bend backwards")
    if clips and _is_a_mirror_image(
        np.concatenate([each[..., :3, 3] for each, _ in clips]), columns
    ):
        joints, columns = (
            {other_side(joint): number for joint, number in each.items()}
            for each in (joints, columns)
        )
    # Lengths have tolerances in metres, so the figure is made about as large as a person.
    thigh = figure.distance(joints["leftUpperLeg"], joints["leftLowerLeg"])
    resize = np.diag([*[0.5 / max(thigh, 1e-30)] * 3, 1])
    skeleton = joint_skeleton(figure.moved(resize), joints)
    body, recordings = skeleton.humanoid, []
    if body is None or not all(map(skeleton.has_length, body.limbs)):
        raise NoHumanoidError("two joints of a limb are in one place")
    for top, end in (*itertools.pairwise(LEG_PARTS), *itertools.pairwise(ARM_PARTS)):
        halves = (figure.distance(joints[side + top], joints[side + end]) for side in SIDES)
        if likeness(*halves) < LOPSIDED:
            raise NoHumanoidError("its left and right limbs are of quite different lengths")
    if figure.body and is_on_all_fours(skeleton, body):
        raise NoHumanoidError("it stands on all fours")
    for matrices, seconds in clips:
        poses = PoseArray.at_rest(skeleton, len(matrices))
        sized = _at_full_size(matrices, columns["hips"])
        for joint, bone in body.joints.items():
            poses.set_matrix(bone, resize @ sized[:, columns[joint]])
        recordings.append(Recording(poses.poses, seconds))
    stages = stand_up(skeleton, body, rigid(resize @ axes), lambda: recordings)
    at_the_rig = transforms(np.identity(3), -(resize @ axes)[:3, 3])
    stages = stages._replace(matrices=[*stages.matrices, at_the_rig, np.identity(4)])
    return [grounded(skeleton, body, each, stages)[1] for each in recordings]


def _at_full_size(matrices: Floats, hips: int) -> Floats:
    """While a figure pops in or out, it takes the pose of a frame on which it has not shrunk."""
    volumes = np.abs(np.linalg.det(matrices[:, hips]))
    smaller, larger = np.sort(volumes[[0, -1]])
    whole = np.flatnonzero(volumes >= 0.9 * larger * (smaller < larger / 2))
    nearest = whole.take(np.searchsorted(whole, range(len(volumes))), mode="clip")
    return np.asarray(matrices[nearest])


def _is_a_mirror_image(positions: Floats, columns: Joints) -> bool:
    """Whether the knees and the toes point backwards."""
    left = normalized(
        positions[:, columns["leftUpperLeg"]] - positions[:, columns["rightUpperLeg"]]
    )
    total = 0.0
    for side in SIDES:
        chain = positions[:, [columns[side + part] for part in LEG if side + part in columns]]
        spans = normalized(np.diff(chain, axis=1))
        # A knee bends one way about the hips' axis, and an ankle the other.
        bends = (np.cross(spans[:, :-1], spans[:, 1:]) * left[:, None]).sum(axis=2)
        total += float((bends * (1, -1)[: bends.shape[1]]).sum(axis=1).mean()) / 2
    return total < -LOCKED
