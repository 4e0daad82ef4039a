"""The last pass: the smoothest change to the pelvis, the back and the limbs that fits the level.

Each demand is an inequality on one frame: a limb reaches its goal, or some skin is in front of a
plane. They are linearised, and solved together for all frames, so the body starts to give way
before it must and comes back afterwards. Two-bone IK then bends the limbs. A few rounds take up
what the linearisation missed.
"""

from collections.abc import Sequence

import numpy as np

from ...core.vectors import Floats, Integers
from ...curves.sampled_fit import Marks
from ..body import LEFT, BodyPose
from ..path import BodyPath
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
from .centre_of_mass import Arc, centre_of_mass, offsets_to
from .contacts import Goal
from .skin import Plane, Skin

PELVIS, BEND, ENDS, SWIVELS, HEELS, WIDTH = slice(0, 3), slice(3, 6), 6, 18, 22, 24
"""The unknowns of a frame: a translation, a rotation vector at the waist, a translation of each
limb's end, an angle about each limb's axis, and an angle by which each heel is raised."""
COMPLIANCES = np.array([*[1.0] * 3, *[2.0] * 3, *[4.0] * 12, *[6.0] * 4, *[12.0] * 2])
"""How readily each gives way, with lengths in leg lengths."""
RESPONSE = 0.05
"""In seconds: the time constant with which a change comes and goes."""
STRAIGHTEST, TIGHTEST = 0.98, 0.3
"""In its own length: the range of a limb, unless its source goes further."""
ITERATIONS, ENOUGH = 80, 0.002


class Solver:
    def __init__(self, pose: BodyPose, path: BodyPath, goals: Sequence[Goal], arc: Arc) -> None:
        """The pose is in the world."""
        self._source, self._path, self._goals, self._arc = pose, path, goals, arc
        self._body = body = pose.body
        self._freedom = np.column_stack([goal.freedom for goal in goals])
        self._scales = np.tile(COMPLIANCES, (len(pose), 1))
        self._scales[:, ENDS:SWIVELS] *= np.repeat(self._freedom, 3, axis=1) * body.leg
        self._scales[:, HEELS:] *= 1 - self._freedom[:, :2]
        self._scales[:, PELVIS] *= body.leg * (1 - 0.9 * nearness(arc.is_known & path.is_flying, 2))[:, None]
        spans = np.column_stack([lengths(pose.span(limb)) for limb in body.limbs])
        self._longest = np.maximum(spans, STRAIGHTEST * np.array(body.lengths))
        self._shortest = np.minimum(spans, TIGHTEST * np.array(body.lengths))
        self.is_touching = np.zeros(len(pose), bool)

    def solve(self, skin: Skin, planes: list[Plane], rounds: int) -> BodyPose:
        path, held = self._path, np.column_stack([goal.is_held for goal in self._goals])
        changes, drift = np.zeros((len(path), WIDTH)), np.zeros((len(path), 3))
        pose, targets = self._posed(changes)
        faces, count = skin.faces_near(pose, path), len(planes)
        for _ in range(rounds):
            planes = planes + skin.planes(pose, path, faces, held)
            parts = [self._of_planes(pose, targets, planes), *self._of_limbs(pose, targets)]
            frames, rows, needs = (np.concatenate(each) for each in zip(*parts, strict=True))
            # The limbs' changes move the centre of mass, and in flight it must not move.
            off = offsets_to(self._arc, centre_of_mass(pose) - changes[:, PELVIS], path.rate)
            off *= nearness(self._arc.is_known & path.is_flying, 2)[:, None]
            if max(needs.max(initial=0), np.abs(off).max()) < ENOUGH:
                break
            drift += off
            needs += (rows * changes[frames]).sum(axis=1) - (rows[:, PELVIS] * off[frames]).sum(axis=1)
            changes = self._scales * _least_change(frames, rows * self._scales[frames], needs, len(path), RESPONSE * path.rate)
            total = changes.copy()
            total[:, PELVIS] += drift
            pose, targets = self._posed(total)
        self.is_touching[[plane.frame for plane in planes[count:]]] = True
        return pose

    def _posed(self, changes: Floats) -> tuple[BodyPose, Floats]:
        """Also gives where each limb's end was sent, which may be out of its reach."""
        body, source, pose = self._body, self._source, self._source.copy()
        pose.translate(changes[:, PELVIS])
        pose.rotate(body.waist, from_rotation_vectors(changes[:, BEND]))
        targets = np.empty((len(pose), 4, 3))
        for number, (limb, goal) in enumerate(zip(body.limbs, self._goals, strict=True)):
            carried = pose.positions[:, limb.upper] - source.positions[:, limb.upper]
            target = goal.positions + carried * goal.freedom[:, None]
            target += changes[:, ENDS + 3 * number :][:, :3]
            rotations = goal.rotations
            if number < 2:
                axes, instep = rotations @ LEFT, rotations @ self._instep(number)
                raised = from_rotation_vectors(axes * np.clip(changes[:, HEELS + number, None], 0, 1))
                target, rotations = target + instep - rotated(raised, instep), raised @ rotations
            pose.reach(limb, target)
            if (swivels := changes[:, SWIVELS + number, None]).any():
                pose.rotate(limb.upper, from_rotation_vectors(normalized(pose.span(limb)) * np.tanh(swivels)))
            turn = rotations @ inverted(pose.rotations[:, limb.end])
            if number >= 2:  # A hand that is free follows its forearm.
                weights = nearness(goal.is_held, self._path.rate / 4)[:, None]
                turn = from_rotation_vectors(to_rotation_vectors(turn) * weights)
            pose.rotate(limb.end, turn)
            if limb.tip != limb.end:
                pose.rotations[:, limb.tip] = goal.tip_rotations
            targets[:, number] = target
        return pose, targets

    def _instep(self, side: int) -> Floats:
        """From the ankle to the point that the heel is raised about."""
        body, leg = self._body, self._body.legs[side]
        pivot = body.soles[side].tip if leg.tip == leg.end else body.stance[leg.tip]
        return np.asarray(pivot - body.stance[leg.end])

    def _jacobian(
        self, pose: BodyPose, frames: Integers, number: int, along: Floats, points: Floats, normals: Floats
    ) -> Floats:
        """How far points move along normals with each unknown. They are on a limb, `along` the way
        from its root to its end."""
        body, limb, rows = self._body, self._body.limbs[number], np.zeros((len(frames), WIDTH))
        root, end = (pose.positions[frames, joint] for joint in (limb.upper, limb.end))
        rows[:, PELVIS] = normals * (1 - along + along * self._freedom[frames, number, None])
        if limb.upper in body.below[body.waist]:
            rows[:, BEND] = cross(root - pose.positions[frames, body.waist], rows[:, PELVIS])
        rows[:, ENDS + 3 * number :][:, :3] = normals * along
        swivel = dot(normals, cross(normalized(end - root), points - root))
        rows[:, SWIVELS + number] = (swivel * (along < 1))[:, 0]
        if number < 2:
            foot = pose.rotations[frames, limb.end]
            lift = dot(normals, cross(foot @ self._instep(number), foot @ LEFT))
            rows[:, HEELS + number] = np.maximum(lift * along, 0)[:, 0]
        return rows

    def _of_limbs(self, pose: BodyPose, targets: Floats) -> list[tuple[Integers, Floats, Floats]]:
        """The frames, the rows and what each still needs, for limbs near the ends of their range."""
        parts = []
        for number, limb in enumerate(self._body.limbs):
            roots = pose.positions[:, limb.upper]
            spans = targets[:, number] - roots
            distances = lengths(spans)[:, 0]
            for sign, limits in ((-1, self._longest), (1, self._shortest)):
                needs = sign * (limits[:, number] - distances)
                is_bound = self._freedom[:, number] < 1
                frames = np.flatnonzero(needs > np.where(is_bound, -self._body.leg / 8, 1e-4))
                normals, ones = sign * normalized(spans[frames]), np.ones((len(frames), 1))
                rows = self._jacobian(pose, frames, number, ones, targets[frames, number], normals)
                rows -= self._jacobian(pose, frames, number, 0 * ones, roots[frames], normals)
                parts.append((frames, rows, needs[frames]))
        return parts

    def _of_planes(self, pose: BodyPose, targets: Floats, planes: list[Plane]) -> tuple[Integers, Floats, Floats]:
        body, rows = self._body, np.zeros((len(planes), WIDTH))
        if not planes:
            return np.zeros(0, int), rows, np.zeros(0)
        frames, joints, levers, normals, offsets = map(np.array, zip(*planes, strict=True))
        points = pose.positions[frames, joints] + rotated(pose.rotations[frames, joints], levers)
        rows[:, PELVIS] = normals
        bends = np.isin(joints, body.below[body.waist])[:, None]
        rows[:, BEND] = cross(points - pose.positions[frames, body.waist], normals) * bends
        for number, limb in enumerate(body.limbs):
            own = np.flatnonzero(np.isin(joints, body.below[limb.upper]))
            root, end = (pose.positions[frames[own], joint] for joint in (limb.upper, limb.end))
            gone, left = lengths(points[own] - root), lengths(points[own] - end)
            along = np.where(np.isin(joints[own], body.below[limb.end])[:, None], 1, gone / (gone + left))
            points[own] += along * (targets[frames[own], number] - end)
            rows[own] = self._jacobian(pose, frames[own], number, along, points[own], normals[own])
        return frames, rows, offsets - dot(points, normals)[:, 0]


def _least_change(frames: Integers, rows: Floats, needs: Floats, count: int, response: float) -> Floats:
    """The smoothest [count, WIDTH] for which each row, times its frame's values, is at least its need.

    The answer is a sum of impulses, each spread over time as a critically damped spring would. They
    are found by accelerated projected gradient descent on the dual problem.
    """
    reach = int(8 * response) + 1
    size, lags = count + reach, np.arange(count + reach)
    lags = np.minimum(lags, size - lags) / response
    size_spectrum = np.fft.rfft((1 + lags) * np.exp(-lags) + 0.02 * (lags == 0)).real
    row, column = np.nonzero(rows)
    values, cells = rows[row, column], column * size + frames[row]

    def spread(impulses: Floats, entries: Floats) -> Floats:
        forces = np.bincount(cells, entries * impulses[row], WIDTH * size).reshape(WIDTH, size)
        return np.asarray(np.fft.irfft(np.fft.rfft(forces) * size_spectrum, size))

    def met(impulses: Floats, entries: Floats) -> Floats:
        return np.asarray(np.bincount(row, entries * spread(impulses, entries).ravel()[cells], len(needs)))

    # Demands that cannot all be met share the shortfall, since each is slightly soft.
    softness, impulses = 2e-3, np.zeros(len(needs))
    steps, ahead = 1 / (met(np.ones(len(needs)), np.abs(values)) + softness), impulses
    for number in range(ITERATIONS):
        lacks = needs - met(ahead, values) - softness * ahead
        before, impulses = impulses, np.maximum(ahead + steps * lacks, 0)
        ahead = impulses + (impulses - before) * number / (number + 3)
    return spread(impulses, values)[:, :count].T
