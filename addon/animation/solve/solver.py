"""The last pass: the smoothest change to the pelvis, the back and the limbs that fits the level.

Each demand is an inequality on one frame: a limb reaches its goal, or some skin is in front of a
plane. They are linearised, and solved together for all frames, so the body starts to give way
before it must and comes back afterwards. Two-bone IK then bends the limbs. A few rounds take up
what the linearisation missed.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats, Integers
from ...core.work import Work
from ..body import HIPS, LEFT, BodyPose
from ..path import POSING, BodyPath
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
from ..signals import averaged, dilated, nearness
from .centre_of_mass import Arc, centre_of_mass
from .contacts import Goal
from .skin import Faces, Plane, skin_of

PELVIS, BEND, NECK, ENDS, SWIVELS, HEELS, TOES, WIDTH = (
    slice(0, 3),
    slice(3, 6),
    slice(6, 9),
    9,
    21,
    25,
    27,
    29,
)
"""The unknowns of a frame: a translation, rotation vectors at the waist and the head, a translation
of each limb's end, an angle about each limb's axis, and the angles by which heels and toes rise."""
COMPLIANCES = np.array(
    [*[1.0] * 3, *[1.5] * 3, *[3.0] * 3, *[4.0] * 12, *[3.0] * 4, *[10.0] * 2, *[40.0] * 2]
)
"""How readily each gives way, with lengths in heights of the shoulders."""
LIMITS = np.array([*[np.inf] * 3, *[0.9] * 6, *[np.inf] * 12, *[1.2] * 4, *[1.0] * 4])
"""In radians. A joint stiffens as it nears its limit."""
SOFTNESS = {"skin": 5e-4, "foot": 1e-2, "hand": 2e-3}
"""Where demands cannot all be met, the softest gives way."""
RESPONSES = np.array([*[0.06] * 3, *[0.09] * 6, *[0.045] * 12, *[0.1] * 4, *[0.045] * 4])
"""In seconds: the time constant with which a change to each comes and goes."""
STRAIGHTEST, TIGHTEST = 0.98, 0.3
"""In its own length: the range of a limb, unless its source goes further."""
KNEE_PLAY, KNEE_GIVE = np.radians(2.5), 0.02
"""By how much a knee may bend past its source, and the most metres that are spent on that."""
ITERATIONS, ENOUGH, LARGEST_STEP = 36, 0.001, 0.2
"""For a round. The last two are in metres."""


class Demands(NamedTuple):
    """Each row, times the change on its frame, must be at least its need."""

    frames: Integers
    rows: Floats
    needs: Floats
    softness: Floats


class Solver:
    def __init__(self, pose: BodyPose, path: BodyPath, goals: Sequence[Goal], arc: Arc) -> None:
        """The pose is in the world."""
        self._source, self._path, self._goals, self._arc = pose, path, goals, arc
        self._body = body = pose.body
        self._freedom = np.column_stack([goal.freedom for goal in goals])
        self._scales, size = np.tile(COMPLIANCES, (len(pose), 1)), body.shoulder_height / 2
        self._scales[:, PELVIS] *= size
        self._scales[:, ENDS:SWIVELS] *= size * np.repeat(self._freedom, 3, axis=1)
        spans = np.column_stack([lengths(pose.span(limb)) for limb in body.limbs])
        self._longest = np.maximum(spans, STRAIGHTEST * np.array(body.lengths))
        self._shortest = np.minimum(spans, TIGHTEST * np.array(body.lengths))
        self._holding = [nearness(goal.is_held, path.rate / 4)[:, None] for goal in goals]
        self.pose, self._targets = pose.copy(), np.empty((len(pose), 4, 3))
        self.is_touching = np.zeros(len(pose), bool)

    def solve(self, floors: list[Plane], sinks: Floats, rounds: int) -> Work[None]:
        """Each round adds the least change that meets what is left, on the frames near that."""
        path, held = self._path, self._freedom < 0.05
        changes, drift = np.zeros((len(path), WIDTH)), np.zeros((len(path), WIDTH))
        active, earlier, response = (
            np.arange(len(path)),
            list[Plane](),
            RESPONSES.mean() * path.rate,
        )
        is_flying, is_blocked = self._arc.is_known & path.is_flying, np.zeros(len(path), bool)
        torso = {HIPS, *self._body.spine, self._body.head}
        self._apply(changes, active)
        skin = skin_of(self._body)
        faces = skin.faces_near(self.pose, path)
        for number in range(rounds):
            yield POSING
            if number == 1:  # By now the feet are clear of the ground.
                self._keep_knees()
            planes = skin.planes(
                self.pose,
                path,
                Faces(*(each[np.isin(faces.frames, active)] for each in faces)),
                held,
                sinks,
            )
            self.is_touching[[plane.frame for plane in planes]] = True
            parts = self._of_planes([*floors, *earlier, *planes]), *self._of_limbs()
            demands = Demands(*map(np.concatenate, zip(*parts, strict=True)))
            # In flight the centre of mass keeps to its arc, unless the torso is in the way.
            is_blocked[[plane.frame for plane in planes if plane.joint in torso]] = True
            flying = (is_flying * (1 - nearness(is_blocked, path.rate / 8)))[:, None]
            strays = (self._arc.positions - centre_of_mass(self.pose)) * flying
            is_wrong = lengths(strays)[:, 0] > 3 * ENOUGH
            is_wrong[demands.frames[demands.needs > ENOUGH * 1.3**number]] = True
            if not is_wrong.any():
                if number:
                    break
                continue
            yield POSING
            is_active = dilated(is_wrong, 6 * response, 6 * response) > 0
            active, earlier = np.flatnonzero(is_active), planes
            frames, rows, needs, softness = (each[is_active[demands.frames]] for each in demands)
            needs = np.minimum(needs - dot(rows[:, PELVIS], strays[frames])[:, 0], LARGEST_STEP)
            scales = self._scales * np.maximum(1 - (changes / LIMITS) ** 2, 0)
            scales[:, PELVIS] *= 1 - flying
            scaled = Demands(
                np.searchsorted(active, frames),
                rows * scales[frames],
                needs,
                softness * (1 + number),
            )
            step = scales[active] * _least_change(scaled, len(active), RESPONSES * path.rate)
            # Demands that fight ask for more than the linearisation is good for.
            sizes = np.abs(step / COMPLIANCES).max(axis=1) * (1 + number / 2) / LARGEST_STEP
            changes[active] += (
                step
                / averaged(dilated(np.maximum(sizes, 1), response, response), 2 * response)[:, None]
            )
            changes = np.clip(changes, -LIMITS, LIMITS)
            drift[active, PELVIS] += strays[active]
            self._apply(changes + drift, active)

    def _keep_knees(self) -> None:
        """Near straight, a centimetre bends a knee by 15 degrees, so the hips take that up."""
        for number, leg in enumerate(self._body.legs):
            spans, length = lengths(self._source.span(leg))[:, 0], self._body.lengths[number]
            bent = length * np.cos(np.arccos(np.minimum(spans / length, 1)) + KNEE_PLAY / 2)
            now = lengths(self._targets[:, number] - self.pose.positions[:, leg.upper])[:, 0]
            # A leg that is asked for much more than that is meant to bend.
            kept = now + KNEE_GIVE * np.exp(-np.square(np.maximum(bent - now, 0) / (4 * KNEE_GIVE)))
            self._shortest[:, number] = np.maximum(
                self._shortest[:, number], np.minimum(bent, kept)
            )

    def _apply(self, changes: Floats, frames: Integers) -> None:
        body, changes, pose = self._body, changes[frames], self._source.copy(frames)
        pose.translate(changes[:, PELVIS])
        pose.rotate(body.waist, from_rotation_vectors(changes[:, BEND]))
        pose.rotate(body.head, from_rotation_vectors(changes[:, NECK]))
        for number, (limb, goal) in enumerate(zip(body.limbs, self._goals, strict=True)):
            carried = pose.positions[:, limb.upper] - self._source.positions[frames, limb.upper]
            targets = goal.positions[frames] + carried * goal.freedom[frames, None]
            targets += changes[:, ENDS + 3 * number :][:, :3]
            rotations = goal.rotations[frames]
            if number < 2:
                axes, instep = rotations @ LEFT, rotations @ self._instep(number)
                raised = from_rotation_vectors(axes * changes[:, HEELS + number, None])
                targets, rotations = targets + instep - rotated(raised, instep), raised @ rotations
            pose.reach(limb, targets, swivels=changes[:, SWIVELS + number, None])
            turns = rotations @ inverted(pose.rotations[:, limb.end])
            if number >= 2:  # A hand that is free follows its forearm.
                turns = from_rotation_vectors(
                    to_rotation_vectors(turns) * self._holding[number][frames]
                )
            pose.rotate(limb.end, turns)
            if limb.tip != limb.end:
                raised = from_rotation_vectors(-LEFT * changes[:, TOES + number, None])
                pose.rotations[:, limb.tip] = goal.tip_rotations[frames] @ raised
            self._targets[frames, number] = targets
        self.pose.positions[frames], self.pose.rotations[frames] = pose.positions, pose.rotations

    def _instep(self, side: int) -> Floats:
        """From the ankle to the point that the heel is raised about."""
        body, leg = self._body, self._body.legs[side]
        pivot = body.soles[side].tip if leg.tip == leg.end else body.stance[leg.tip]
        return np.asarray(pivot - body.stance[leg.end])

    def _of_torso(
        self, frames: Integers, joints: Integers, points: Floats, normals: Floats
    ) -> Floats:
        """How far points that move with some joints go along normals, with each unknown."""
        body, rows = self._body, np.zeros((len(frames), WIDTH))
        rows[:, PELVIS] = normals
        for unknowns, joint in ((BEND, body.waist), (NECK, body.head)):
            is_carried = np.isin(joints, body.below[joint])[:, None]
            rows[:, unknowns] = (
                cross(points - self.pose.positions[frames, joint], normals) * is_carried
            )
        return rows

    def _of_limb(
        self, number: int, frames: Integers, carried: Floats, along: Floats, normals: Floats
    ) -> Floats:
        """The same for points that move by `carried` with a limb's root, and `along` with its end."""
        limb, pose = self._body.limbs[number], self.pose
        weights = carried + along * self._freedom[frames, number, None]
        rows = self._of_torso(
            frames, np.array([limb.upper]), pose.positions[frames, limb.upper], normals * weights
        )
        rows[:, ENDS + 3 * number :][:, :3] = normals * along
        if number < 2:
            foot = pose.rotations[frames, limb.end]
            lift = dot(normals, cross(foot @ self._instep(number), foot @ LEFT))
            rows[:, HEELS + number] = np.maximum(lift * along, 0)[:, 0] * (
                1 - self._freedom[frames, number]
            )
        return rows

    def _of_limbs(self) -> Iterator[Demands]:
        """For those near either end of their range."""
        for number, limb in enumerate(self._body.limbs):
            spans = self._targets[:, number] - self.pose.positions[:, limb.upper]
            distances = lengths(spans)[:, 0]
            over, under = (
                distances - self._longest[:, number],
                self._shortest[:, number] - distances,
            )
            is_near = (
                np.array([over, under])
                > -self._body.leg / 30 * ((self._freedom[:, number] < 1) | (number < 2)) + 1e-9
            )
            is_under, frames = np.nonzero(is_near)
            needs = np.where(is_under, under[frames], over[frames])
            normals, ones = (
                normalized(spans[frames]) * (2 * is_under - 1)[:, None],
                np.ones((len(frames), 1)),
            )
            rows = self._of_limb(number, frames, -ones, ones, normals)
            yield Demands(
                frames, rows, needs, ones[:, 0] * SOFTNESS["foot" if number < 2 else "hand"]
            )

    def _add_foot(
        self,
        rows: Floats,
        own: Integers,
        side: int,
        frames: Integers,
        joints: Integers,
        points: Floats,
        normals: Floats,
    ) -> None:
        """A foot's own skin gets out of the way as it turns about its ball."""
        leg, feet = (
            self._body.legs[side],
            self.pose.rotations[frames[own], self._body.legs[side].end],
        )
        pivots = self.pose.positions[frames[own], leg.end] + feet @ self._instep(side)
        rises = dot(normals[own], cross(feet @ LEFT, points[own] - pivots))[:, 0]
        is_toe = joints[own] != leg.end
        rows[own, HEELS + side] = np.maximum(rises, 0) * ~is_toe
        rows[own, TOES + side] = np.maximum(-rises, 0) * is_toe

    def _of_planes(self, planes: list[Plane]) -> Demands:
        body, pose = self._body, self.pose
        if not planes:
            return Demands(np.zeros(0, int), np.zeros((0, WIDTH)), np.zeros(0), np.zeros(0))
        frames, joints, levers, normals, offsets = map(np.array, zip(*planes, strict=True))
        points = pose.positions[frames, joints] + rotated(pose.rotations[frames, joints], levers)
        rows = self._of_torso(frames, joints, points, normals)
        for number, limb in enumerate(body.limbs):
            if len(own := np.flatnonzero(np.isin(joints, body.below[limb.upper]))):
                root, end = (pose.positions[frames[own], joint] for joint in (limb.upper, limb.end))
                gone, left = lengths(points[own] - root), lengths(points[own] - end)
                is_end = np.isin(joints[own], body.below[limb.end])[:, None]
                along = np.where(is_end, 1, gone / (gone + left))
                rows[own] = self._of_limb(number, frames[own], 1 - along, along, normals[own])
                swivels = dot(normals[own], cross(normalized(end - root), points[own] - root))
                rows[own, SWIVELS + number] = (swivels * ~is_end)[:, 0]
                if number < 2:
                    self._add_foot(rows, own[is_end[:, 0]], number, frames, joints, points, normals)
                points[own] += along * (self._targets[frames[own], number] - end)
        needs = offsets - dot(points, normals)[:, 0]
        return Demands(frames, rows, needs, np.full(len(needs), SOFTNESS["skin"]))


def _least_change(demands: Demands, count: int, responses: Floats) -> Floats:
    """The smoothest [count, WIDTH] that meets some demands.

    The answer is a sum of impulses, each spread over time as a critically damped spring would. They
    are found by accelerated projected gradient descent on the dual problem.
    """
    frames, rows, needs, softness = demands
    reach = int(7 * responses.max()) + 1
    size = 16 * -(-(count + reach) // 16)
    lags = np.arange(size)
    lags = np.minimum(lags, size - lags) / responses[:, None]
    spectrum = np.fft.rfft((1 + lags) * np.exp(-lags) + 0.02 * (lags == 0)).real
    used = np.flatnonzero(rows.any(axis=0))
    row, column = np.nonzero(rows[:, used])
    values, cells, spectrum = rows[row, used[column]], column * size + frames[row], spectrum[used]

    def spread(impulses: Floats, entries: Floats) -> Floats:
        forces = np.bincount(cells, entries * impulses[row], len(used) * size).reshape(-1, size)
        return np.asarray(np.fft.irfft(np.fft.rfft(forces) * spectrum, size))

    def met(impulses: Floats, entries: Floats) -> Floats:
        return np.asarray(
            np.bincount(row, entries * spread(impulses, entries).ravel()[cells], len(needs))
        )

    impulses = np.zeros(len(needs))
    steps, ahead = 1 / (met(np.ones(len(needs)), np.abs(values)) + softness), impulses
    for number in range(ITERATIONS):
        lacks = needs - met(ahead, values) - softness * ahead
        before, impulses = impulses, np.maximum(ahead + steps * lacks, 0)
        ahead = impulses + (impulses - before) * number / (number + 3)
    change = np.zeros((count, WIDTH))
    change[:, used] = spread(impulses, values)[:, :count].T
    return change
