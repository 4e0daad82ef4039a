"""What the solver may change in a pose, and how each such change moves a point of the body."""

from collections.abc import Callable, Sequence

import numpy as np

from ...core.vectors import Floats, Integers
from ..body import LEFT, BodyPose
from ..pose_arrays import (
    cross,
    dot,
    from_rotation_vectors,
    inverted,
    lengths,
    normalized,
    rotated,
    to_rotation_vectors,
)
from ..signals import nearness
from .contacts import Goal

Gaze = Callable[[BodyPose, Integers], None]
"""Turns the head back to what it looks at, in the pose of some frames."""
_UNKNOWNS = (
    # Count, how readily each gives way, the seconds over which it does, and its limit in radians.
    (3, 1.0, 0.06, np.inf),  # The pelvis's translation.
    (3, 1.5, 0.09, 0.9),  # A rotation vector at the waist.
    (3, 3.0, 0.09, 0.9),  # The same at the head.
    (12, 4.0, 0.055, np.inf),  # The translation of each limb's end.
    (4, 3.0, 0.1, 1.2),  # An angle about each limb's axis.
    (2, 10.0, 0.045, 1.0),  # The angle by which each heel rises.
    (2, 16.0, 0.045, 0.6),  # The same for the toes.
)
_COUNTS = [count for count, *_ in _UNKNOWNS]
COMPLIANCES, RESPONSES, LIMITS = np.repeat([row[1:] for row in _UNKNOWNS], _COUNTS, axis=0).T
PELVIS, BEND, NECK, ENDS, SWIVELS, HEELS, TOES = np.split(
    np.arange(sum(_COUNTS)), np.cumsum(_COUNTS)[:-1]
)


class Adjustment:
    """A source pose in the world, with changes to it and its limbs bent to their goals."""

    def __init__(self, source: BodyPose, goals: Sequence[Goal], rate: float, gaze: Gaze) -> None:
        self._gaze = gaze
        self.source, self._goals, self._body = source, goals, source.body
        self.changes = np.zeros((len(source), len(COMPLIANCES)))
        self.freedom = np.column_stack([goal.freedom for goal in goals])
        self._holding = [nearness(goal.is_held, rate / 4)[:, None] for goal in goals]
        self.pose, self.targets = source.copy(), np.empty((len(source), 4, 3))
        """The last are where each limb's end was sent, which may be out of its reach."""
        self.add(np.arange(len(source)), self.changes)

    @property
    def compliances(self) -> Floats:
        """On each frame. A joint stiffens as it nears its limit, and a held limb cannot move."""
        scales = COMPLIANCES * (1 - (self.changes / LIMITS) ** 2)
        scales[:, ENDS] *= np.repeat(self.freedom, 3, axis=1)
        scales[:, TOES] *= self.freedom[:, :2]
        scales[:, np.isinf(LIMITS)] *= self._body.shoulder_height / 2
        return np.asarray(scales)

    def add(self, frames: Integers, changes: Floats) -> None:
        body, pose = self._body, self.source.copy(frames)
        self.changes[frames] = changes = np.clip(self.changes[frames] + changes, -LIMITS, LIMITS)
        pose.translate(changes[:, PELVIS])
        pose.rotate(body.waist, from_rotation_vectors(changes[:, BEND]))
        self._gaze(pose, frames)
        pose.rotate(body.head, from_rotation_vectors(changes[:, NECK]))
        for number, (limb, goal) in enumerate(zip(body.limbs, self._goals, strict=True)):
            carried = pose.positions[:, limb.upper] - self.source.positions[frames, limb.upper]
            targets = goal.positions[frames] + carried * goal.freedom[frames, None]
            targets += changes[:, ENDS.reshape(4, 3)[number]]
            rotations = goal.rotations[frames]
            if number < 2:
                raised = rotations @ from_rotation_vectors(LEFT * changes[:, HEELS[number], None])
                targets += rotated(rotations - raised, self._instep(number))
                rotations = raised
            pose.reach(limb, targets, swivels=changes[:, SWIVELS[number], None])
            turns = rotations @ inverted(pose.rotations[:, limb.end])
            if number >= 2:  # A hand that is free follows its forearm.
                weights = self._holding[number][frames]
                turns = from_rotation_vectors(to_rotation_vectors(turns) * weights)
            pose.rotate(limb.end, turns)
            if limb.tip != limb.end:
                raised = from_rotation_vectors(-LEFT * changes[:, TOES[number], None])
                pose.rotations[:, limb.tip] = goal.tip_rotations[frames] @ raised
            self.targets[frames, number] = targets
        self.pose.positions[frames], self.pose.rotations[frames] = pose.positions, pose.rotations

    def _instep(self, side: int) -> Floats:
        """From the ankle to the point that the heel is raised about."""
        body, leg = self._body, self._body.legs[side]
        pivot = body.soles[side].tip if leg.tip == leg.end else body.stance[leg.tip]
        return np.asarray(pivot - body.stance[leg.end])

    def of_span(self, number: int, frames: Integers, normals: Floats) -> Floats:
        """A row for each frame: how far a limb's end moves from its root, along a normal."""
        ones = np.ones((len(frames), 1))
        return self._of_limb(number, frames, -ones, ones, normals)

    def of_points(
        self, frames: Integers, joints: Integers, levers: Floats, normals: Floats
    ) -> tuple[Floats, Floats]:
        """For points that joints carry: where each is, and a row of how it moves along a normal."""
        body, pose = self._body, self.pose
        points = pose.positions[frames, joints] + rotated(pose.rotations[frames, joints], levers)
        rows = self._of_torso(frames, joints, points, normals)
        for number, limb in enumerate(body.limbs):
            if not len(own := np.flatnonzero(np.isin(joints, body.below[limb.upper]))):
                continue
            at, point, normal = frames[own], points[own], normals[own]
            root, end = pose.positions[at, limb.upper], pose.positions[at, limb.end]
            is_end, gone = np.isin(joints[own], body.below[limb.end]), lengths(point - root)
            along = np.where(is_end[:, None], 1, gone / (gone + lengths(point - end)))
            rows[own] = self._of_limb(number, at, 1 - along, along, normal)
            swivels = dot(normal, cross(normalized(end - root), point - root))[:, 0]
            rows[own, SWIVELS[number]] = swivels * ~is_end
            if number < 2:  # A foot's own skin gets out of the way as it turns about its ball.
                feet, is_toe = pose.rotations[at, limb.end], joints[own] != limb.end
                rises = dot(normal, cross(feet @ LEFT, point - end - feet @ self._instep(number)))
                rows[own[is_end], HEELS[number]] = (np.maximum(rises[:, 0], 0) * ~is_toe)[is_end]
                rows[own, TOES[number]] = np.maximum(-rises[:, 0], 0) * is_toe * is_end
            points[own] += along * (self.targets[at, number] - end)
        return points, rows

    def _of_torso(
        self, frames: Integers, joints: Integers, points: Floats, normals: Floats
    ) -> Floats:
        body, rows = self._body, np.zeros((len(frames), len(COMPLIANCES)))
        rows[:, PELVIS] = normals
        for unknowns, joint in ((BEND, body.waist), (NECK, body.head)):
            levers = points - self.pose.positions[frames, joint]
            rows[:, unknowns] = cross(levers, normals) * np.isin(joints, body.below[joint])[:, None]
        return rows

    def _of_limb(
        self, number: int, frames: Integers, of_root: Floats, of_end: Floats, normals: Floats
    ) -> Floats:
        """For points that move by some share of a limb's root, and some of its end."""
        limb, freedom = self._body.limbs[number], self.freedom[frames, number, None]
        roots, carried = self.pose.positions[frames, limb.upper], of_root + of_end * freedom
        rows = self._of_torso(frames, np.array([limb.upper]), roots, normals * carried)
        rows[:, ENDS.reshape(4, 3)[number]] = normals * of_end
        if number < 2:
            feet = self.pose.rotations[frames, limb.end]
            lifts = dot(normals, cross(feet @ self._instep(number), feet @ LEFT))
            rows[:, HEELS[number]] = (np.maximum(lifts * of_end, 0) * (1 - freedom))[:, 0]
        return rows
